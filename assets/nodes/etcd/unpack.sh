# shellcheck shell=bash
# Turns the snapshot in $work into the data of a new etcd of one member. kubeadm.yaml is the config for `kubeadm init`.
# etcd's tools are only in its image, so the kubelet runs them. That works with every runtime.

# etcd_setting PREFIX: a value from the manifest that kubeadm will write for etcd.
etcd_setting() {
  find rendered -name etcd.yaml -exec sed -n "s/^ *\(- \)\?$1//p" {} + | sed -n 1p
}

render_etcd_manifest() {
  mkdir -p rendered
  KUBEADM_INIT_DRYRUN_DIR=$PWD/rendered kubeadm init phase etcd local --config kubeadm.yaml --dry-run >/dev/null
  [[ $(etcd_setting --data-dir=) == "${ETCD_DATA:?}" ]] ||
    refuse "its etcd is in $ETCD_DATA, and the snapshot's is in $(etcd_setting --data-dir=)" \
      'set etcd.local.dataDir in kubeadm/init.yaml to the directory that the snapshot uses, and reinstall the machine'
}

# The second container starts only if the first has succeeded.
write_pod() {
  local image name peer tool=etcdutl
  image=$(etcd_setting 'image: ') name=$(etcd_setting --name=) peer=$(etcd_setting --initial-advertise-peer-urls=)
  # Kubernetes' images of etcd 3.5 long lacked etcdutl, and the etcdctl of 3.6 cannot restore.
  if [[ $image =~ :v?3\.5\. ]]; then tool=etcdctl; fi
  cat >"${manifests:?}/restore-etcd.yaml" <<END
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "$1", "namespace": "kube-system"},
 "spec": {"hostNetwork": true, "restartPolicy": "Never", "priority": 2000001000, "priorityClassName": "system-node-critical",
  "securityContext": {"runAsUser": 0, "seLinuxOptions": {"type": "spc_t"}},
  "volumes": [{"name": "work", "hostPath": {"path": "${work:?}", "type": "Directory"}}],
  "initContainers": [{"name": "restore", "image": "$image", "imagePullPolicy": "IfNotPresent",
   "volumeMounts": [{"name": "work", "mountPath": "/work"}],
   "command": ["$tool", "snapshot", "restore", "/work/snapshot.db", "--data-dir=/work/data", "--name=$name",
    "--initial-cluster=$name=$peer", "--initial-advertise-peer-urls=$peer", "--initial-cluster-token=${RUN:?}",
    "--bump-revision=${REVISION_BUMP:?}", "--mark-compacted"]}],
  "containers": [{"name": "done", "image": "$image", "imagePullPolicy": "IfNotPresent", "command": ["etcd", "--version"]}]}}
END
}

has_pod_ended() {
  if log_of "$1" 'done' || log_of "$1" restore | grep -E '^(Error|panic|fatal error): '; then return 0; fi
  start_error "$1"
  return 1
}

unpack() {
  local pod=restore-etcd-${RUN,,}
  mkdir -p "${manifests:?}"
  write_pod "$pod"
  wait_for 'the kubelet to unpack the snapshot' has_pod_ended "$pod" || true
  rm "$manifests/restore-etcd.yaml"
  if ! log_of "$pod" 'done' >/dev/null; then
    log_of "$pod" restore | tail -n 3 >&2 || true
    exit 1
  fi
  rm "$work/snapshot.db"
}
