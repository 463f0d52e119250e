#!/bin/bash
# Layered packages arrive with the next boot, in which this step finds them and succeeds.
if ! command -v kubeadm >/dev/null; then
  # Zincati would hold rpm-ostree now, and later reboot nodes without draining them.
  systemctl mask --now zincati.service
  minor=${KUBERNETES_VERSION%.*}
  rpm-ostree install -y --idempotent --allow-inactive "cri-o$minor" "kubernetes$minor"{,-kubeadm,-client}
  systemctl reboot
  sleep infinity
fi
