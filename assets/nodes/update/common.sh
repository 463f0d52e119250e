# shellcheck shell=bash
# What an SSH session and the detached job of an update share.
# shellcheck disable=SC2034
set -euo pipefail
shopt -s extglob nullglob
export LC_ALL=C HOME=/root PATH=$PATH:/opt/bin

state=/var/lib/installer/update
# The files as they were before the update. This folder exists until the update is committed or undone.
pending=$state/pending
# The unit of the detached job.
unit=installer-update.service
manifests=/etc/kubernetes/manifests
pki=/etc/kubernetes/pki
steps=/etc/installer/steps
done_steps=/var/lib/installer/done

is_job_running() {
  [[ $(systemctl show --property ActiveState --value $unit) == @(active|activating|deactivating) ]]
}

# Waits for a job that an earlier session has left running.
wait_for_earlier_job() {
  local waited=0
  while is_job_running; do
    ((waited < 1800)) || { echo "an earlier update is still running; see $state/log" >&2 && exit 1; }
    ((waited++ % 30)) || echo 'waiting for an earlier update to finish' >&2
    sleep 1
  done
}

# Takes the lock that the renewal of certificates takes too. It is held until this shell exits.
take_lock() {
  exec 9</var/lib/installer
  flock --timeout 600 9
}

# Prints the first step of the first boot that has yet to succeed, if there is one.
# An administrator who finishes a node by hand disables the service.
unfinished_step() {
  local step
  systemctl is-enabled --quiet installer-node.service || systemctl is-active --quiet installer-node.service || return 0
  for step in "$steps"/*.sh; do
    [[ -e $done_steps/${step##*/} ]] || { echo "${step##*/}" && return 0; }
  done
}

# keep_as NAME: ends the pending update. If it replaced any file, its saved files become the backup of that name.
keep_as() {
  local destination=$state/discarded
  [[ -d $pending ]] || return 0
  [[ ! -d $pending/files ]] || destination=$state/$1
  # The new files must be on the disk before the way back is given up.
  sync
  rm -rf "$destination"
  mv -T $pending "$destination"
  sync $state
  rm -rf $state/discarded
}
