# shellcheck shell=bash
# The stages of bootkube.sh that only a single node has.
# shellcheck disable=SC2154 # bootkube.sh sets the variables.

# TuneD works out the kernel's arguments on this very machine, through overlays that take whatever it writes.
render_kernel_arguments() {
  local path layers layer mounts=()
  layers=$(mktemp -d)
  for path in /run /sys /lib/modules /usr/lib/tuned /var/lib/kubelet \
    /etc/{modprobe.d,sysconfig,kubernetes,sysctl.d,systemd,tuned}; do
    [[ -d $path ]] || continue
    layer=$layers/${#mounts[@]}
    mkdir -p "$layer"/{upper,work}
    mounts+=(--volume="$path:$path:O,upperdir=$layer/upper,workdir=$layer/work")
  done
  render "${mounts[@]}" --env=CLUSTER_NODE_TUNED_BOOTSTRAP_SAFE_ENV=true \
    "${images[cluster-node-tuning-operator]}" render-bootcmd-mc \
    --asset-input-dir="$manifests" --asset-output-dir="$out" --mcp-name=master
  rm -rf "$layers"
  copy_files_if_any "$dir" manifests
}

etcd_has_stopped() {
  crictl ps --state running -o json | jq -e 'all(.containers[]?; .metadata.name != "etcd")' >/dev/null
}

stop_etcd() {
  local pod=$kubernetes/manifests/etcd-member-pod.yaml
  if [[ -e $pod ]]; then mv "$pod" "$kubernetes"; fi
  retry 10 etcd_has_stopped
}

print_master_config() {
  curl --silent --show-error --fail --noproxy '*' --max-time 120 \
    --header 'Accept: application/vnd.coreos.ignition+json;version=3.2.0' http://localhost:22624/config/master |
    jq -ec 'select(.ignition.version)'
}

# Adds the control plane and its data to the master's config.
write_master_config() {
  local host=bootstrap-in-place/host.ign
  [[ -e $host ]] || echo '{"ignition": {"version": "3.2.0"}}' >$host
  run_container --privileged --volume=/var/lib/etcd:/assets/etcd-data --volume="$kubernetes:/assets/kubernetes" \
    --volume=/usr/local/bin:/assets/bin "${images[cluster-bootstrap]}" bootstrap-in-place --asset-dir=/assets \
    --input=/assets/bootstrap-in-place/master-update.fcc --output=/assets/master.ign
  chmod 600 master.ign
}

prepare_own_disk() {
  once stop-etcd stop_etcd
  [[ -e original-master.ign ]] || retried_stage fetch-master-config 5 save original-master.ign print_master_config
  once master-ignition write_master_config
}
