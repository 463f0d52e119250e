#!/bin/bash
# Accepts the pending update. The files that it replaced stay in a backup until the next one that replaces any.
# shellcheck source=assets/nodes/update/common.sh
source ./common.sh
take_lock || { echo 'another task holds the lock on /var/lib/installer' >&2 && exit 1; }
keep_as backup
