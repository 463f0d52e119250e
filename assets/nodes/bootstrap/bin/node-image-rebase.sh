# shellcheck shell=bash
# OKD 4.18 boots Fedora CoreOS, and its node image is CentOS Stream CoreOS. So the host installs that image and
# reboots into it. It then has oc, and does not come here again.
# shellcheck disable=SC2154 # node-image-pull.sh sets the variables.

# Has a line for each reboot into the node image.
reboots=$ASSETS/node-image-reboots

needs_rebase() {
  [[ $(os_field / ID) == fedora ]] && ! release_is_at_least 4 19
}

check_can_rebase() {
  if [[ -e /run/ostree-live ]]; then
    echo "OKD 4.18 must replace this host's system, which cannot be done on live media." >&2
    echo 'Install Fedora CoreOS on a disk with coreos-installer, and boot from there.' >&2
    return 1
  fi
  # One reboot may have been lost to a power cut.
  if [[ -e $reboots ]] && (($(wc -l <"$reboots") > 1)); then
    echo 'This host has rebooted twice for the node image, and still runs Fedora CoreOS.' >&2
    echo "Turn Secure Boot off, and read \`journalctl -u ostree-finalize-staged\`. To try again, remove $reboots and reboot." >&2
    return 1
  fi
}

rebase() {
  # rpm-ostree does not look for the pull secret where podman does.
  install -D -m 600 /root/.docker/config.json /run/ostree/auth.json &&
    rpm-ostree rebase --experimental "ostree-unverified-registry:$image"
}

rebase_and_reboot() {
  stage check-rebase check_can_rebase
  retried_stage rebase-to-node-image 10 rebase
  echo "$image" >>"$reboots"
  # The shutdown stops this service at once, which must not be recorded as a failure.
  trap '' TERM
  # Unlike `systemctl reboot`, this has always cancelled the start of node-image-overlay.service when it returns.
  stage reboot systemctl start --no-block --job-mode=replace-irreversibly reboot.target
}
