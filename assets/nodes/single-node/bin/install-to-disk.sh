#!/bin/bash
# Writes the system, with all that the bootstrap has made, and reboots into it.
# shellcheck disable=SC2034 # The record is kept under this name.
SERVICE=install-to-disk
# shellcheck source-path=SCRIPTDIR/../../bootstrap/bin source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh

# The outputs live and ipxe add a script, which marks the disk so that it is not overwritten at the next boot.
write_disk() {
  if [[ -x /usr/local/bin/installer-live.sh ]]; then
    /usr/local/bin/installer-live.sh write "$@"
  else
    coreos-installer install "$@" "$INSTALLATION_DISK"
  fi
}

retry 5 test -e .bootkube.done
if [[ ! -e coreos-installer.done ]]; then
  stage write-disk write_disk -n -i "$ASSETS/master.ign"
  mark coreos-installer.done
fi
stage reboot shutdown -r +1 'The bootstrap is over. Rebooting into the installed node.'
mark .install-to-disk.done
succeed
