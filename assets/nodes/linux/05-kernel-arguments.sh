#!/bin/bash
# Reboots once, so that the node joins with its kernel arguments.
# Reads from node.env: KERNEL_ARGUMENTS.
set -euo pipefail
# shellcheck source=/dev/null
source /etc/installer/node.env
read -ra wanted <<<"$KERNEL_ARGUMENTS"
missing=()
for word in "${wanted[@]}"; do
  [[ " $(</proc/cmdline) " == *" $word "* ]] || missing+=("$word")
done
((${#missing[@]})) || exit 0

marker=/var/lib/installer/rebooted-from
boot=$(</proc/sys/kernel/random/boot_id)
if [[ -e $marker && $(<$marker) != "$boot" ]]; then
  echo "The kernel lacks ${missing[*]} after a reboot: this machine does not boot by GRUB's config." >&2
  exit 1
fi
# cloud-init does not finish what a reboot has cut short.
if command -v cloud-init >/dev/null; then cloud-init status --wait >/dev/null || true; fi
update-grub
echo "$boot" >$marker
systemctl reboot
exit 1
