#!/bin/bash
SERVICE=node-image-overlay
# shellcheck source-path=SCRIPTDIR source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh

checkout=$(node_image_checkout)
# The running kernel keeps its own modules.
mount -o bind,ro /usr/lib/modules "$checkout/usr/lib/modules"
mount -o rbind,ro "$checkout/usr" /usr
rsync -a /usr/etc/ /etc
semodule -R
