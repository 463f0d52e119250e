#!/bin/bash
# Undoes the pending update. An administrator can run it too: bash /var/lib/installer/update/scripts/roll-back.sh
set -e
cd "$(dirname "$0")"
# The update has left the list of units and the commands that make files take effect.
for file in units.list activation.sh; do
  [[ -e $file ]] || cp "/var/lib/installer/update/scripts/$file" . 2>/dev/null || touch $file
done
printf 'TASK=roll-back\nTIMEOUT=%d\n' "${TIMEOUT:-300}" >variables
exec bash session.sh
