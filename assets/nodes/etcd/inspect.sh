#!/bin/bash
# Checks that this machine can take part in a restore, and prints what the installer must know of it, as JSON.
# LEFT_OUT holds the addresses of the control-plane hosts that take no part, as in a URL.
# The file needed-paths lists what the snapshot's static pods read from the host. Nothing is changed.
# shellcheck source=assets/nodes/etcd/restore.sh
source ./restore.sh

if [[ ! -e $state/done/50-kubeadm.sh && ! -e /etc/kubernetes/kubelet.conf ]] && systemctl is-active --quiet installer-node; then
  for step in /etc/installer/steps/[0-4]*.sh; do
    [[ -e $state/done/${step##*/} ]] ||
      refuse "it is still being set up, at the step ${step##*/}" 'wait, or see why with: journalctl -u installer-node'
  done
fi
for key in ca etcd/ca front-proxy-ca sa; do
  [[ -s $pki/$key.key || -e $state/given.tar ]] || refuse "$pki/$key.key is missing" 'restore the key, or reinstall the machine from its user-data'
done

mapfile -t paths <needed-paths
missing=()
for path in "${paths[@]}"; do
  [[ -e $path ]] || missing+=("$path")
done
((${#missing[@]} == 0)) ||
  refuse "it lacks ${missing[*]}, without which the snapshot's control plane cannot start" \
    'restore the missing files on each control-plane host, as they were when the snapshot was taken; or use a later snapshot'

# The old data is hard-linked if it is on the same file system, and copied otherwise.
if [[ -d $ETCD_DATA/member && $(stat -c %m "$ETCD_DATA") != "$(stat -c %m $state)" ]]; then
  require_space $state "$(du -sb "$ETCD_DATA/member" | cut -f1)"
fi

for address in ${LEFT_OUT?}; do
  probe ca "$address:$API_PORT" &
  probe etcd/ca "$address:2379" &
  wait
  if [[ -e $own/found ]]; then
    refuse "it reaches etcd or an API server at $address, which is left out" \
      'add that host with --host, or shut it down; otherwise it keeps running with the old data'
  fi
done

is_endpoint=false
endpoint=${servers[0]%:*}
while read -r address _; do
  if is_own_address "$address"; then is_endpoint=true; fi
done < <(getent ahosts "${endpoint//[][]/}")

booted=/etc/installer/kubeadm-join.yaml
[[ -e $booted ]] || booted=/etc/installer/kubeadm.yaml
printf '{"node_name": "%s", "version": "%s", "is_endpoint": %s, "has_data": %s, "join_config": "%s"}\n' \
  "$node_name" "$(kubeadm version --output short)" $is_endpoint \
  "$([[ -d $ETCD_DATA/member ]] && echo true || echo false)" "$(base64 -w0 $booted)"
