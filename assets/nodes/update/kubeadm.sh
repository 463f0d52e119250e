# shellcheck shell=bash
# Has kubeadm write the kubelet's files, the static pods, their certificates and the addons again.
# kubeadm writes into a staging folder, from which only what differs is put in place.
# Reads: ADDONS, and the file kubeadm.yaml.
# shellcheck disable=SC2154

# 45-aws.sh fills in the files that are named like this.
kubeadm_config=/etc/installer/kubeadm-update.yaml
staged=$job/staged

kubeadm_version() {
  kubeadm version --output short
}

# prepare_kubeadm [VERSION]: by default for the version that the node should have.
prepare_kubeadm() {
  local installed wanted_version
  installed=$(kubeadm_version) wanted_version=${1:-v$(node_setting KUBERNETES_VERSION)}
  [[ ${installed%.*} == "${wanted_version%.*}" ]] ||
    fail "the node has kubeadm $installed, which cannot write the files of Kubernetes $wanted_version"
  install -m 600 kubeadm.yaml $kubeadm_config
  [[ -z ${1:-} ]] || sed -i "s/^kubernetesVersion: .*/kubernetesVersion: $1/" $kubeadm_config
  if [[ -e $steps/45-aws.sh ]]; then run 45-aws.sh 60 bash -e "$steps/45-aws.sh"; fi
  rm -rf "$staged"
  mkdir "$staged"
}

write_kubelet_files() {
  local file flags
  say "writing the kubelet's settings"
  prepare_kubeadm
  # A dry run writes the files to this folder or, before 1.32, below it, and does not restart the kubelet.
  KUBEADM_INIT_DRYRUN_DIR=$staged run 'kubeadm init phase kubelet-start' 120 \
    kubeadm init phase kubelet-start --dry-run --config $kubeadm_config
  flags=$(find "$staged" -name kubeadm-flags.env)
  [[ -f $flags ]] || fail "kubeadm has not written the kubelet's files to $staged"
  keep_own_flags "$flags"
  for file in "${flags%/*}"/*; do put "/var/lib/kubelet/${file##*/}" "$file"; done
}

# staged_phase PHASE...: runs a phase of `kubeadm init` that sees the staging folders in place of the real ones.
staged_phase() {
  # shellcheck disable=SC2016
  run "kubeadm init phase $*" 120 unshare --mount sh -c \
    'mount --bind "$0/manifests" /etc/kubernetes/manifests && mount --bind "$0/pki" /etc/kubernetes/pki && exec "$@"' \
    "$staged" kubeadm init phase "$@" --config $kubeadm_config
}

certificate_names() {
  openssl x509 -noout -ext subjectAltName -in "$1" | tail -n +2 | tr -d ' ' | tr , '\n' | sort -u
}

# write_certificate NAME: replaces a certificate such as etcd/peer, and its key, if it should have other names.
write_certificate() {
  local name=$1
  rm -f "$staged/pki/$name".{crt,key}
  staged_phase certs "${name/\//-}"
  if [[ $(certificate_names "$staged/pki/$name.crt") == "$(certificate_names "$pki/$name.crt")" ]] &&
    [[ $(openssl pkey -pubout -in "$pki/$name.key") == "$(openssl x509 -noout -pubkey -in "$pki/$name.crt")" ]]; then
    return 0
  fi
  save "$pki/$name.crt"
  put "$pki/$name.key" "$staged/pki/$name.key"
  put "$pki/$name.crt" "$staged/pki/$name.crt"
}

# kubeadm writes the flags of a first member. A member that joined must keep its own: if it ever lost its data,
# it would otherwise start a second cluster.
keep_initial_cluster() {
  local flag='^ *- --initial-cluster(-state)?='
  grep -E -e "$flag" "$manifests/etcd.yaml" >initial-cluster || return 0
  sed -E -i -e '/^ *- --initial-cluster=/r initial-cluster' -e "/$flag/d" "$staged/manifests/etcd.yaml"
}

advertised_address() {
  sed -nE 's/^ *kubeadm\.kubernetes\.io\/(kube-apiserver\.advertise-address\.endpoint|etcd\.advertise-client-urls): //p' "$1"
}

# stage_static_pods VERSION: with an empty one, for the version that the node should have.
stage_static_pods() {
  prepare_kubeadm "$1"
  mkdir "$staged/manifests"
  cp -rL "$pki" "$staged/pki"
  staged_phase control-plane all
  if [[ -e $manifests/etcd.yaml ]]; then
    staged_phase etcd local
    keep_initial_cluster
  fi
}

write_static_pods() {
  local file now next
  say "writing the control plane's static pods"
  stage_static_pods ''
  for file in "$staged"/manifests/*.yaml; do
    now=$(advertised_address "$manifests/${file##*/}") || continue
    next=$(advertised_address "$file")
    [[ -z $now || $now == "$next" ]] || fail "${file##*/} would move from $now to $next, which requires a new machine"
  done
  # With an external CA, its owner issues the certificates.
  if [[ -s $pki/ca.key ]]; then write_certificate apiserver; fi
  if [[ -s $pki/etcd/ca.key && -e $manifests/etcd.yaml ]]; then
    write_certificate etcd/server
    write_certificate etcd/peer
  fi
}

put_static_pods() {
  local file
  for file in "$staged"/manifests/*.yaml; do
    if [[ $(hash_of "$file") != "$(hash_of "$manifests/${file##*/}")" ]]; then
      if [[ $file == */@(etcd|kube-apiserver).yaml ]]; then hand_over_vip; fi
      put "$manifests/${file##*/}" "$file"
    fi
    put "$written_pods/${file##*/}" "$file"
  done
}

admin() {
  kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 10s --namespace kube-system "$@"
}

# Waits for the cluster's endpoint, which may be moving to another node.
wait_for_endpoint() {
  local deadline=$((SECONDS + TIMEOUT))
  until admin get --raw /readyz &>"$job/output"; do
    ((SECONDS < deadline)) || fail "the cluster's endpoint does not respond" "$(error_lines <"$job/output")"
    sleep 1
  done
}

# An addon that an administrator has deleted stays away, unless this update is the one that turns it on.
write_addons() {
  local addon stored object section found
  say 'updating the addons'
  prepare_kubeadm
  wait_for_endpoint
  stored=$(admin get configmap kubeadm-config --output 'jsonpath={.data.ClusterConfiguration}')
  for addon in $ADDONS; do
    object=daemonset/kube-proxy section=proxy
    [[ $addon != coredns ]] || object=deployment/coredns section=dns
    found=$(admin get $object --ignore-not-found --output name)
    if [[ -n $found || $(top_level_settings "^$section:" <<<"$stored") == *'disabled: true'* ]]; then
      run "kubeadm init phase addon $addon" "$TIMEOUT" kubeadm init phase addon "$addon" --config $kubeadm_config
    fi
  done
}
