#!/bin/bash
modprobe -a overlay br_netfilter || echo 'going on: the kernel may have these built in'
sysctl -e -p /etc/sysctl.d/90-kubernetes.conf
# The kubelet refuses to run with swap. In a container, the swap is not ours.
if ! systemd-detect-virt -qc; then
  swapoff -a
  systemctl mask swap.target
fi
