#!/bin/bash
# Prints a snapshot of this node's etcd. With NEEDS_LEADER=true, it exits with status 4 if that member has no leader.
# shellcheck source=assets/nodes/etcd/common.sh
source ./common.sh
pki=/etc/kubernetes/pki/etcd
[[ -e $pki/healthcheck-client.crt ]] || { say 'it has not joined the cluster' && exit 1; }
status=$(curl -fsS --noproxy '*' --max-time 10 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt \
  --key $pki/healthcheck-client.key --data '{}' https://localhost:2379/v3/maintenance/status)
if [[ ${NEEDS_LEADER:?} == true && $status != *'"leader"'* ]]; then
  say 'its etcd has no leader'
  exit 4
fi
bash ./snapshot-etcd.sh
