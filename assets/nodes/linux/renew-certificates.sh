#!/bin/bash
# renew-certificates.sh [--now]: renews kubeadm's certificates once half of their life is over, or at once.
set -euo pipefail
export PATH=$PATH:/opt/bin
cd /etc/kubernetes
# This copy exists while a renewal is under way, since a power cut can leave the new files empty.
backup=/var/lib/installer/before-renewal.tar
exec 9</var/lib/installer
flock 9

# A certificate from the future was issued by a wrong clock.
is_due() {
  local now issued expiry
  now=$(date +%s)
  issued=$(date -r "pki/$1.crt" +%s)
  expiry=$(date -d "$(openssl x509 -enddate -noout -in "pki/$1.crt" | cut -d= -f2)" +%s)
  ((now > (issued + expiry) / 2 || now < issued - 86400))
}

if [[ -e $backup ]]; then
  # Only what is empty is restored, since an administrator may have changed other files meanwhile.
  tar -tf $backup | while read -r file; do
    if [[ -f $file && ! -s $file ]]; then tar -xpf $backup "$file"; fi
  done
elif [[ ${1:-} != --now ]] && ! is_due apiserver && ! is_due apiserver-kubelet-client && ! is_due front-proxy-client; then
  exit 0
fi
[[ -s pki/ca.key ]] || { echo 'the key of the CA is gone, so nothing can be renewed' && exit 1; }
(umask 077 && tar -cf $backup.part pki ./*.conf)
sync $backup.part
mv $backup.part $backup
sync
kubeadm certs renew all
sync
# The kubelet starts them again. etcd reads its new certificates without a restart.
mapfile -t processes < <(pgrep -f '^kube-(apiserver|controller-manager|scheduler) ')
# An API server would wait a minute for its watches to end, and take no new request meanwhile.
kill "${processes[@]}" || true
sleep 5
kill -KILL "${processes[@]}" 2>/dev/null || true
rm $backup
