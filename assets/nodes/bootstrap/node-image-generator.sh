#!/bin/bash
# The boot image has no CRI-O, kubelet or oc. Until they are laid over it, boot into the target that does so.
if ! rpm -q openshift-clients >/dev/null 2>&1; then
  ln -sf /etc/systemd/system/node-image-overlay.target "$1/default.target"
fi
