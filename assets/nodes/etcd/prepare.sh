#!/bin/bash
# The first step of a restore, on the host that starts first: receives the snapshot, of SIZE bytes and with the hash SHA256.
# If the kubelet is running, it also unpacks the snapshot, so that a failure there leaves the control plane as it is.
# shellcheck source=assets/nodes/etcd/restore.sh
source ./restore.sh
# shellcheck source=assets/nodes/etcd/unpack.sh
source ./unpack.sh
lock
make_patches_folder
render_etcd_manifest

trap 'rm -rf "$work"' EXIT
rm -rf "$work" $manifests/restore-etcd.yaml
install -d -m 700 "$ETCD_DATA" "$work"
# The snapshot, its unpacked copy, and etcd's log.
require_space "$work" $((2 * ${SIZE:?} + 200 * 1048576))
say 'receiving the snapshot'
cat >"$work/snapshot.db"
[[ $(sha256sum <"$work/snapshot.db") == "${SHA256:?}  -" ]] || { say 'the snapshot was damaged in the transfer' && exit 1; }
if [[ -s /etc/kubernetes/kubelet.conf ]] && curl -fs --noproxy '*' --max-time 5 -o /dev/null http://localhost:10248/healthz; then
  unpack
fi
trap - EXIT
