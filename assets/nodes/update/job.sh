#!/bin/bash
# job.sh FOLDER: updates this node from FOLDER/input, and restores it if that fails. Or only restores it.
# Reads: TASK (update or roll-back), TIMEOUT (seconds), and what update.sh reads.
#
# It writes its progress to FOLDER/progress. FOLDER/report gets the outcome and, after a failure, the errors:
#   updated | restored | partly-restored | not-restored | unchanged
#   update: LINE
#   restore: LINE
job=$1
cd "$job/input" || exit
# shellcheck source=/dev/null
source ./variables
# shellcheck source=assets/nodes/update/common.sh
source ./common.sh
for library in commands files health restart runtime kubeadm upgrade edits deliver update; do
  # shellcheck source=/dev/null
  source "./$library.sh"
done
trap 'rm -rf "$job/input" "$job/staged" "$job/output" /etc/installer/kubeadm-update.yaml' EXIT

# attempt FUNCTION: runs it until its first error, which is left in the file FUNCTION.error.
attempt() {
  local status
  error_file=$job/$1.error
  # In a condition, bash would ignore errors inside the function too.
  set +e
  (set -e && "$1")
  status=$?
  set -e
  if ((status != 0)) && [[ ! -e $error_file ]]; then
    { echo "an error occurred while $(tail -n 1 "$job/progress")" && tail -n 3 $state/log; } >"$error_file"
  fi
}

report() {
  local stage
  {
    echo "$1"
    for stage in update restore; do
      if [[ -e $job/$stage.error ]]; then sed "s/^/$stage: /" "$job/$stage.error"; fi
    done
  } >"$job/report"
  exit 0
}

# refuse STAGE PROBLEM
refuse() {
  echo "$2" >"$job/$1.error"
  report unchanged
}

take_lock || refuse update 'another task has held the lock on /var/lib/installer for ten minutes'
install -d -m 700 $state
# With the API down, `installer apply` cannot run. These let an administrator go back by hand.
install -D -m 600 -t $state/scripts ./*.sh units.list
[[ ! -e $state/log ]] || mv $state/log $state/log.previous
install -m 600 /dev/null $state/log
exec &>>$state/log

if [[ $TASK == update ]]; then
  step=$(unfinished_step)
  [[ -z $step ]] || refuse update "installer-node.service has not finished: $step has not succeeded yet"
  attempt update
  [[ -e $job/update.error ]] || report updated
  [[ -d $pending ]] || report unchanged
fi
[[ -d $pending ]] || refuse restore 'no update is pending, so there is nothing to roll back'
attempt restore
[[ ! -e $job/restore.error ]] || report not-restored
[[ ! -e $job/keeps-upgrade ]] || report partly-restored
report restored
