#!/usr/bin/busybox sh
# The program of the pause image. `kubeadm upgrade` runs it with -v, and waits for it to end.
[ "$1" != -v ] || exit 0
trap 'exit 0' INT TERM
busybox sleep inf &
wait
