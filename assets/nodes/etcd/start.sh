#!/bin/bash
# The third step of a restore, on one host: starts a control plane on the snapshot's data.
# It runs only those phases of `kubeadm init` that concern this machine, so the cluster's ConfigMaps and add-ons stay.
# shellcheck source=assets/nodes/etcd/restore.sh
source ./restore.sh
# shellcheck source=assets/nodes/etcd/unpack.sh
source ./unpack.sh
exec >&2
lock
require_own_run

phase() {
  kubeadm init phase "$@" --config kubeadm.yaml >/dev/null
}

# is_up COMPONENT COMMAND...: while the command fails, it prints why the component may be down.
is_up() {
  if "${@:2}"; then return 0; fi
  log_of "$1" "$1" | grep -E '^(Error|panic|flag provided)|^[EF][0-9]{4} |"level":"(error|fatal|panic)"' | tail -n 3 ||
    log_of "$1" "$1" | tail -n 3 || start_error "$1"
  return 1
}

# A snapshot holds the alarms of its time, and with one etcd refuses every write.
clear_alarms() {
  local etcd=https://localhost:2379 alarms alarm
  alarms=$(ask_etcd $etcd maintenance/alarm '{"action": "GET"}')
  [[ $alarms == *'"alarms"'* ]] || return 0
  say "clearing the snapshot's alarms"
  # It goes on after the request has timed out, and the next one waits for it.
  ask_etcd $etcd maintenance/defragment >/dev/null || true
  while read -r alarm; do
    wait_for 'etcd to clear an alarm' ask_etcd $etcd maintenance/alarm "{\"action\": \"DEACTIVATE\", ${alarm#\{}"
  done < <(grep -o '{"memberID"[^}]*}' <<<"$alarms")
}

phase certs all
phase kubeconfig all
systemctl enable kubelet
phase kubelet-start
if [[ -e $work/snapshot.db ]]; then
  render_etcd_manifest
  unpack
fi
mv -T "$work/data/member" "$ETCD_DATA/member"
rm -r "$work"
sync

phase etcd local
issue etcd etcd/ca
wait_for etcd is_up etcd ask_etcd https://localhost:2379 cluster/member/list '{"linearizable": true}'
clear_alarms
phase control-plane all
# The scheduler's kubeconfig names this machine's own API server.
wait_for 'the API server' is_up kube-apiserver \
  kubectl --kubeconfig /etc/kubernetes/scheduler.conf --request-timeout 5s get --raw /readyz
wait_for "the endpoint ${servers[0]} to lead to this API server" \
  kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 5s get --raw /readyz
wait_for 'the API' log_in

take_over_node
if ! is_marked; then
  # The kubelet creates its Node only when it starts.
  systemctl restart kubelet
  phase mark-control-plane
  # Before 1.34, `kubeadm upgrade` reads the runtime's socket from the Node.
  if socket=$(grep -oE 'container-runtime-endpoint=[^ "]+' /var/lib/kubelet/kubeadm-flags.env); then
    api annotate --overwrite node "$node_name" "kubeadm.alpha.kubernetes.io/cri-socket=${socket#*=}"
  fi
fi
if grep -qx 'rotateCertificates: true' /var/lib/kubelet/config.yaml; then
  wait_for "the kubelet's certificate" test -s /var/lib/kubelet/pki/kubelet-client-current.pem
  phase kubelet-finalize all
fi
finish_steps
