#!/bin/bash
# Fetches the node image, which has the kubelet, CRI-O and oc, and checks it out for node-image-overlay.service.
# It runs only where the boot image lacks those programs. OpenShift 4.18's has them.
SERVICE=node-image-pull
# shellcheck source-path=SCRIPTDIR source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh
# shellcheck source-path=SCRIPTDIR source=node-image-rebase.sh
source /usr/local/bin/node-image-rebase.sh

# Sets `image` to the node image of the OS stream. OKD has one, under a name of its own.
# The release's list names each stream's image, so this needs no registry.
choose_image() {
  local stream=$OS_STREAM component=rhel-coreos
  if [[ -z $stream ]] && release_is_at_least 5 0; then stream=rhel-10; fi
  if [[ $stream == rhel-10 ]]; then component=rhel-coreos-10; fi
  image=$(image_for stream-coreos "$component")
}

# os_field ROOT NAME: a field of that system's os-release, or nothing.
os_field() {
  if [[ -e $1/usr/lib/os-release ]]; then sed -n "s/^$2=//p" "$1/usr/lib/os-release" | tr -d '"'; fi
}

open_repository() {
  if [[ -e /run/ostree-live ]]; then
    # The system's repository is read-only on live media.
    repo=/var/ostreecontainer/repo link_flags=()
    ostree init --repo="$repo" --mode=bare
    if [[ -d /ostree/repo/refs/heads/ostree/container ]]; then
      ostree pull-local --repo="$repo" /ostree/repo
    fi
  else
    repo=/ostree/repo link_flags=(-H)
    mount -o rw,remount /sysroot
  fi
}

image_refs() {
  ostree refs --repo="$repo" | grep '^ostree/container/image/'
}

# A ref's name holds its image's digest. The boot image may have a ref of its own.
ref_by_digest() {
  image_refs | grep --fixed-strings "${image##*@sha256:}"
}

pull() {
  ref_by_digest >/dev/null ||
    ostree container image pull --authfile=/root/.docker/config.json "$repo" "ostree-unverified-image:docker://$image"
}

list_changes_in_etc() {
  if [[ -e /run/ostree-live ]]; then
    for deployment in /ostree/deploy/*/deploy/*/; do
      mount -o bind,ro /etc "${deployment}etc"
    done
  fi
  ostree admin config-diff | sed -E 's|^[A-Z] +|/usr/etc/|'
}

check_out() {
  local ref checkout
  ref=$(ref_by_digest || image_refs)
  if [[ $ref == *$'\n'* ]]; then
    echo "Of these refs in $repo, none is known to be $image: ${ref//$'\n'/ }" >&2
    return 1
  fi
  # After an interrupted copy, a folder that is half there would pass for a change, and never be filled.
  [[ -e $KEPT_IN_ETC ]] || save "$KEPT_IN_ETC" list_changes_in_etc
  checkout=$(node_image_checkout)
  rm -rf "$checkout"
  ostree checkout --repo="$repo" --skip-list="$KEPT_IN_ETC" "${link_flags[@]}" "$ref" "$checkout"
}

# The kernel, the running services and part of /etc stay the boot image's, and fit only their own major version.
check_boot_image() {
  local checkout booted wanted
  checkout=$(node_image_checkout)
  booted=$(os_field / PLATFORM_ID) wanted=$(os_field "$checkout" PLATFORM_ID)
  if [[ $booted == "$wanted" ]]; then return; fi
  echo "This host booted $(os_field / PRETTY_NAME), and the node image is $(os_field "$checkout" PRETTY_NAME)." >&2
  # OKD's hosts are often booted from Fedora CoreOS, which is of no RHEL version.
  if [[ $booted == platform:el* && $wanted == platform:el* ]]; then
    echo "Their major versions differ. Install this host again from a boot image of version ${wanted#platform:el}:" \
      "\`installer coreos print-stream-json\` lists those for the config's release and osImageStream." >&2
    return 1
  fi
}

fetch_release
stage choose-node-image choose_image
if needs_rebase; then
  rebase_and_reboot
  succeed
  exit
fi
stage open-repository open_repository
retried_stage pull-node-image 10 pull
stage check-out check_out
stage check-boot-image check_boot_image
if [[ -e /run/ostree-live ]] && grep -q 'coreos\.liveiso=' /proc/cmdline; then
  rm -rf "$repo"
fi
succeed
