# shellcheck shell=bash
# What the Kubernetes scenarios share. It leaves the shell in a copy of the scenario's folder in testdata/e2e.
suite=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
repository=$suite/../../..
# shellcheck source=hack/rig/scenario.sh
source "$suite/../scenario.sh"
ip link add bridge up type bridge
ip address add 192.0.2.1/24 dev bridge
cp -r "$repository/testdata/e2e/${0##*/}" /run/rig/install
cd /run/rig/install || exit

# A user's edits, for machines that share a kernel and have Debian's etcd and no CoreDNS.
edit_init_for_rig() {
  sed -i -e '/^kind: ClusterConfiguration/a etcd: {local: {imageTag: 3.5.16-0}}\ndns: {disabled: true}' \
    -e '/^kind: KubeletConfiguration/a imageGCHighThresholdPercent: 100\nevictionHard: {nodefs.available: 1Mi}' \
    -e '$a ---\napiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\nconntrack: {maxPerCore: 0}' \
    kubeadm/init.yaml
}

# never_pull FILE...: for machines with no registry.
never_pull() {
  sed -i '/^nodeRegistration:/a\  imagePullPolicy: Never' "$@"
}

# boot FILE...: the machine of each file's name. The user-data is booted as it is written.
boot() {
  local file name
  for file; do
    name=$(basename "${file%.*}")
    "$suite/boot-node" "$name" "$(realpath "$file")" >>"/run/rig/$name.log" 2>&1 &
    machines[$name]=$!
  done
}

explain_failure() {
  local name
  for name in "${!machines[@]}"; do
    echo "--- $name"
    tail -n 5 "/run/rig/$name.log"
    on "$name" journalctl --no-pager -n 40 -u installer-node || true
    on "$name" journalctl --no-pager -n 15 -u kubelet -u keepalived -u containerd -u systemd-networkd || true
  done
}

field() {
  kubectl get "$1" -o json | jq -r "$2"
}

ready_nodes() {
  field nodes '[.items[] | select(.status.conditions[] | .type == "Ready" and .status == "True")
    | .metadata.name + "=" + .status.addresses[0].address] | join(" ")'
}

# step_is_done MACHINE STEP: read from its disk, so that it may be off.
step_is_done() {
  if [[ -e /run/rig/$1/changes/var/lib/installer/done/$2 ]]; then echo yes; else echo no; fi
}
