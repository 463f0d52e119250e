#!/bin/bash
# Starts job.sh as a systemd unit, so that it outlives the SSH session, and follows it.
# Progress goes to standard error, and the job's report to standard output.
# shellcheck source=assets/nodes/update/common.sh
source ./common.sh

wait_for_earlier_job
# A session that was cut off has left its folder.
find /run -maxdepth 1 -name 'installer-update.*' -mmin +10 -exec rm -rf {} +
job=$(mktemp -d /run/installer-update.XXXXXXXX)
mkdir "$job/input"
cp -r . "$job/input"
touch "$job/progress"
systemd-run --quiet --collect --unit $unit --description 'Update this Kubernetes node' \
  /bin/bash "$job/input/job.sh" "$job" || { rm -rf "$job" && exit 1; }

exec 3<"$job/progress"
doing=starting since=$SECONDS shown=$SECONDS
show_progress() {
  local line
  while read -r -u 3 line; do
    echo "$line" >&2
    [[ $line == warning:* ]] || doing=$line since=$SECONDS shown=$SECONDS
  done
  if ((SECONDS - shown >= 30)); then
    echo "still $doing ($((SECONDS - since)) s)" >&2
    shown=$SECONDS
  fi
}
while is_job_running; do
  show_progress
  sleep 0.5
done
show_progress
if [[ -e $job/report ]]; then cat "$job/report"; fi
rm -rf "$job"
