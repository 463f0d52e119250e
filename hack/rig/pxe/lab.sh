# shellcheck shell=bash
# The virtual machines and the steps that this suite's scenarios share. It leaves the shell in the install directory.
# QEMU runs in a root folder that has no block device, so a machine sees only the image files that it is given.
suite=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=hack/common.sh
source "$suite/../../common.sh"
# shellcheck source=hack/rig/scenario.sh
source "$suite/../scenario.sh"
rig=/run/rig root=$tools/pxe/root

in_root() {
  chroot "$root" env PATH=/usr/sbin:/usr/bin "$@"
}

prepare_root() {
  mount --bind -o ro "$root" "$root"
  mount --rbind /run "$root/run"
  mount -t proc proc "$root/proc"
  mount -t tmpfs tmpfs "$root/dev"
  mkdir "$root/dev/net"
  cp -a /dev/{null,urandom} "$root/dev"
  cp -a /dev/net/tun "$root/dev/net"
}

# archive FOLDER: prints it as an archive that the kernel unpacks over the ones before it.
archive() {
  bsdtar -C "$1" --format newc -cf - .
}

# Adds the files of `guest` to the cached initramfs.
prepare_live_system() {
  local files=$rig/guest units=$rig/guest/usr/lib/systemd/system
  install -D -t $files "$suite/guest/init"
  install -D -t $files/usr/bin "$suite"/guest/{coreos-installer,report}
  install -D -m 644 -t $units "$suite"/guest/*.service
  mkdir $units/multi-user.target.wants
  ln -s ../{power-off,report}.service $units/multi-user.target.wants
  # Debian's Ignition always calls SELinux's setfiles.
  install /dev/stdin $files/usr/bin/setfiles <<<$'#!/bin/sh\nexec cat >/dev/null'
  install -D -m 644 /dev/stdin $files/etc/selinux/config <<<SELINUXTYPE=targeted
  cp "$tools/pxe/kernel" $rig/kernel
  cat "$tools/pxe/initramfs" <(archive $files) >$rig/initramfs
}

render() {
  "$INSTALLER" --log-level error create ignition-configs
}

# add_disk MACHINE SERIAL SIZE [PROPERTIES]: an empty SCSI disk, with those properties of QEMU's scsi-hd.
# A disk that exists keeps its content, and gets the new properties.
add_disk() {
  mkdir -p "$rig/$1"
  truncate --size "$3" "$rig/$1/$2.disk"
  echo "serial=$2,vendor=RIG${4:+,$4}" >"$rig/$1/$2.properties"
}

# power_on MACHINE MAC[,MAC]... [QEMU_OPTION...]: starts a machine, which ends when it reboots or powers off.
# Its firmware may boot only from the last network card, and then from the disks.
power_on() {
  local folder=$rig/$1 options=("${@:3}") mac firmware disk serial index=0
  mkdir -p "$folder"
  for mac in ${2//,/ }; do
    index=$((index + 1))
    ip tuntap add "$1-$index" mode tap
    ip link set "$1-$index" up master bridge
    options+=(-netdev "tap,id=nic$index,ifname=$1-$index,script=no,downscript=no")
    if [[ $2 == *"$mac" ]]; then firmware=bootindex=1; else firmware=romfile=; fi
    options+=(-device "virtio-net-pci,netdev=nic$index,mac=$mac,$firmware")
  done
  for disk in "$folder"/*.disk; do
    [[ -e $disk ]] || continue
    # With this date, `written_disks` sees any write, even one of the same bytes.
    touch --date @0 "$disk"
    serial=$(basename "$disk" .disk)
    options+=(-drive "if=none,id=$serial,format=raw,file=$disk")
    options+=(-device "scsi-hd,drive=$serial,$(<"$folder/$serial.properties")")
  done
  in_root timeout "${E2E_SECONDS:-300}" qemu-system-x86_64 -accel tcg -machine q35,graphics=off,sata=off,smm=off -m 768 -nodefaults -no-reboot -display none \
    -serial "file:$folder/console" -serial "file:$folder/report" -device virtio-scsi-pci -device virtio-rng-pci "${options[@]}" &
  machines[$1]=$!
}

# wait_until_off MACHINE
wait_until_off() {
  local link
  wait "${machines[$1]}" || fail "$1 neither rebooted nor powered off"
  for link in $(ip -json link | jq -r --arg name "$1" '.[].ifname | select(test("^\($name)-\\d$"))'); do ip link delete "$link"; done
}

# reported MACHINE KIND: prints the facts of that kind from the machine's report.
reported() {
  tr -d '\r' <"$rig/$1/report" | sed -n "s/^$2: //p"
}

# on_console MACHINE TEXT: prints the text if the console showed it.
on_console() {
  grep -aoF -- "$2" "$rig/$1/console" | sort -u
}

# written_disks MACHINE: prints the serial numbers of the disks that its last boot wrote to.
written_disks() {
  find "$rig/$1" -name '*.disk' -newermt @1 -printf '%f\n' | sed 's/.disk$//' | sort | xargs
}

# on_boot_partition MACHINE SERIAL REQUEST [OPTION]: runs a request of debugfs on the disk's third partition.
on_boot_partition() {
  local disk=$rig/$1/$2.disk start
  start=$(in_root sfdisk --json "$disk" | jq '.partitiontable.partitions[2].start * 512')
  in_root debugfs "${@:4}" -R "$3" "$disk?offset=$start" 2>/dev/null
}

# expect_installed MACHINE SERIAL HOST: checks that the last boot put that host on that disk, and then rebooted.
expect_installed() {
  local name folder
  folder=$(mktemp -d -p $rig)
  mkdir "$folder/wanted"
  for name in $(jq -r '.storage.files[].path | select(endswith(".nmconnection"))' "hosts/$3.ign"); do
    "$INSTALLER" show --show-secrets "hosts/$3.ign" "$name" >"$folder/wanted/${name##*/}"
  done
  expect_now "$1 writes only to the disk $2" "$2" written_disks "$1"
  expect_now "the disk has $3's file, byte for byte" '' cmp "hosts/$3.ign" <(on_boot_partition "$1" "$2" 'cat /ignition/config.ign')
  on_boot_partition "$1" "$2" "rdump /coreos-firstboot-network $folder"
  expect_now "the disk has $3's keyfiles" '' diff -r "$folder/wanted" "$folder/coreos-firstboot-network"
  expect_now "$1 reboots" reboot.target reported "$1" ending
}

explain_failure() {
  local name
  for name in "${!machines[@]}"; do
    echo "--- $name"
    tail -n 25 "$rig/$name"/{console,report} | tr -d '\033\r'
  done
  tail -n 20 $rig/*.log 2>/dev/null || true
}

prepare_root
prepare_live_system
ip link add bridge up type bridge
mkdir $rig/install
cd $rig/install || exit
cp "$suite/install-config.yaml" .
