#!/bin/bash
# Installs this machine from CoreOS's live system, if it is one of the hosts in hosts.json.
#
#   installer-live.sh install            checks the machine, writes its host's system, and reboots
#   installer-live.sh check              only checks the machine, and links $DISK_LINK to its install disk
#   installer-live.sh write OPTION...    writes the system to that disk, with these options of coreos-installer
#
# A single OpenShift node uses the last two, since it bootstraps its cluster in between.
set -euo pipefail
shopt -s inherit_errexit

FOLDER=/etc/installer/live
HOSTS=$FOLDER/hosts.json
DISK_LINK=/dev/installer-disk
# How long a network card or a disk may take to appear.
DEVICE_SECONDS=20

# The installed system boots with this kernel argument, by which a later live system recognises it.
cluster_argument=installer.cluster=$(jq -r .clusterID $HOSTS)

# refuse TEXT...: says why nothing is written, in the journal and above the console's login prompt.
refuse() {
  mkdir -p /etc/issue.d /run/motd.d
  printf '%s\n' "This machine is not being installed, and no disk was written to." "$@" '' |
    tee /etc/issue.d/90-installer.issue /run/motd.d/90-installer >&2
  agetty --reload || true
  exit 1
}

# wait_for_output COMMAND...: repeats the command until it prints something, or until the timeout.
wait_for_output() {
  local output deadline=$((SECONDS + DEVICE_SECONDS))
  while true; do
    udevadm settle --timeout=$DEVICE_SECONDS || true
    output=$("$@")
    if [[ -n $output ]] || ((SECONDS >= deadline)); then break; fi
    sleep 1
  done
  printf '%s' "$output"
}

# Prints this machine's MAC addresses as a JSON list. A bond's member has its own in `permaddr`.
own_macs() {
  ip -json link | jq -c '[.[] | select(.link_type == "ether") | .permaddr // .address] | unique'
}

matching_hosts() {
  jq -r --argjson own "$(own_macs)" '.hosts[] | select(.macs - $own != .macs) | .name' $HOSTS
}

# Sets `name` to the name of this machine's host, and `host` to its entry in hosts.json.
find_host() {
  name=$(wait_for_output matching_hosts)
  local macs
  macs=$(own_macs | jq -r 'join(" ")')
  if [[ -z $name ]]; then
    refuse "None of its MAC addresses is listed for the cluster: $macs"
  elif [[ $name == *$'\n'* ]]; then
    refuse "Its MAC addresses are listed for several hosts (${name//$'\n'/, }): $macs"
  fi
  host=$(jq -c --arg name "$name" '.hosts[] | select(.name == $name)' $HOSTS)
}

matching_disks() {
  local device
  device=$(jq -r '.disk.deviceName // ""' <<<"$host")
  lsblk --json --bytes --paths --nodeps --output NAME,TYPE,SIZE,RO,FSTYPE,HCTL,MODEL,VENDOR,SERIAL,WWN,ROTA |
    jq -r --argjson hints "$(jq -c .disk <<<"$host")" --arg device "$(realpath -qm -- "$device")" -f $FOLDER/match-disks.jq
}

# Sets `disk` to the path of the one disk that matches the host's hints.
find_disk() {
  disk=$(wait_for_output matching_disks)
  if [[ -z $disk || $disk == *$'\n'* ]]; then
    local found=${disk//$'\n'/, }
    refuse "It is $name, whose install disk must match $(jq -c .disk <<<"$host")." \
      "Exactly one disk must match. Matching: ${found:-none}. This machine has:" \
      "$(lsblk --paths --nodeps --output NAME,SIZE,HCTL,ROTA,VENDOR,MODEL,SERIAL,WWN)"
  fi
}

# Prints the path and the file system's type of each boot partition, and of each half of a mirrored one, on any disk.
boot_partitions() {
  lsblk --json --list --paths --output NAME,FSTYPE,LABEL,PARTLABEL |
    jq -r '.blockdevices[] | select(.label == "boot" or (.partlabel // "" | test("^boot-[0-9]+$"))) | "\(.name) \(.fstype)"'
}

# boot_entries PARTITION: prints the boot loader's entries for CoreOS. It fails if the partition cannot be mounted.
# `noload` keeps the kernel from writing to the journal.
boot_entries() {
  local folder
  folder=$(mktemp -d)
  mount -t ext4 -o ro,noload "$1" "$folder" 2>/dev/null || return
  cat "$folder"/loader/entries/ostree-*.conf 2>/dev/null || true
  umount "$folder"
}

# check_not_node PARTITION TYPE: refuses a machine whose boot partition may be that of a node of the cluster.
check_not_node() {
  local entries advice="To install it again, boot once with the kernel argument installer.overwrite, or erase that disk with wipefs -a."
  if ! entries=$(boot_entries "$1"); then
    [[ $2 != ext4 ]] || refuse "$1 cannot be mounted, and may hold this cluster's system." "$advice"
  elif [[ $entries == *"$cluster_argument"* ]]; then
    refuse "$1 already holds this cluster's system. Remove the ISO or change the boot order, and reboot." "$advice"
  elif [[ -n $entries ]] && jq -e .isRunning $HOSTS >/dev/null; then
    # A node that was installed in another way has no such kernel argument.
    refuse "$1 holds a CoreOS system, which may be a node of the running cluster." "$advice"
  fi
}

# Checks the boot partitions of every disk, since a name such as /dev/sda may mean another disk after a reboot.
check_boot_partitions() {
  local partitions partition type own
  partitions=$(boot_partitions)
  own=$(lsblk --list --noheadings --paths --output NAME "$disk")
  while read -r partition type && [[ -n $partition ]]; do
    grep -qwF installer.overwrite /proc/cmdline || check_not_node "$partition" "$type"
    grep -qxF "$partition" <<<"$own" ||
      refuse "$partition is a boot partition outside the install disk $disk, and CoreOS does not start with two." \
        "Erase it with wipefs -a, or install on its disk."
  done <<<"$partitions"
}

check() {
  find_host
  find_disk
  check_boot_partitions
  ln -sfn "$disk" $DISK_LINK
}

# Puts the disk first in UEFI's boot order, so that the machine boots from it although the ISO or PXE is still offered.
prefer_disk() {
  local loader='\EFI\BOOT\BOOTX64.EFI'
  [[ -d /sys/firmware/efi ]] || return 0
  [[ $(uname -m) != aarch64 ]] || loader='\EFI\BOOT\BOOTAA64.EFI'
  efibootmgr --quiet --create --disk "$1" --part 2 --label CoreOS --loader "$loader" ||
    echo "The boot order could not be changed. Set the firmware to boot from $1." >&2
}

write() {
  local disk
  disk=$(realpath -e $DISK_LINK)
  coreos-installer install --offline --append-karg "$cluster_argument" "$@" "$disk"
  prefer_disk "$disk"
}

# The installed system needs its network in the initramfs already, where Ignition may fetch the rest of its config.
write_host() {
  local folder keyfiles keyfile options=()
  folder=$(mktemp -d)
  readarray -t keyfiles < <(jq -r '.keyfiles | keys[]' <<<"$host")
  for keyfile in "${keyfiles[@]}"; do
    (umask 077 && jq -j --arg name "$keyfile" '.keyfiles[$name]' <<<"$host" >"$folder/$keyfile")
    options=(--copy-network --network-dir "$folder")
  done
  write --ignition-file "$FOLDER/hosts/$name.ign" "${options[@]}"
}

case $1 in
  install)
    check
    echo "Installing $name on $disk."
    write_host
    systemctl --no-block reboot
    ;;
  # Several units ask, also after the disk has been written.
  check) [[ -e $DISK_LINK ]] || check ;;
  write) write "${@:2}" ;;
esac
