#!/bin/bash
# Renders a temporary control plane, runs it until the real one takes over, and hands the cluster back.
# systemd restarts this after any failure, and it goes on at the first stage that is not marked done.
SERVICE=bootkube
# shellcheck source-path=SCRIPTDIR source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh
# shellcheck source-path=SCRIPTDIR source=bootkube-render.sh
source /usr/local/bin/bootkube-render.sh
# shellcheck source-path=SCRIPTDIR source=bootkube-konnectivity.sh
source /usr/local/bin/bootkube-konnectivity.sh
# shellcheck source=/dev/null
[[ -z $INSTALLATION_DISK ]] || source /usr/local/bin/bootkube-in-place.sh
cd "$ASSETS"

# run_container [OPTION...] IMAGE ARGUMENT...
# A container outlives a service that is stopped, so one of an earlier attempt is replaced.
run_container() {
  run_podman --name="$open_stage" --replace --network=host --volume="$ASSETS:/assets:z" "$@"
}

# once NAME COMMAND...
once() {
  local dir=$1 out=/assets/$1
  if [[ ! -e $dir.done ]]; then
    stage "$@"
    mark "$dir.done"
  fi
}

# render [OPTION...] IMAGE ARGUMENT...: fills the stage's directory, unless an earlier attempt did.
# What follows it only copies, and so can be repeated. A second rendering would give a running etcd new certificates.
render() {
  if [[ ! -e $dir.rendered ]]; then
    rm -rf "$dir"
    run_container "$@"
    mark "$dir.rendered"
  fi
}

# oc asks the registry itself, and does not read registries.conf. The first file exists if the generated
# mirror set lacks some of the release's mirrors.
print_release_info() {
  local mirrors=()
  if [[ -f /etc/installer/release-mirrors.yaml ]]; then
    mirrors=(--idms-file=/etc/installer/release-mirrors.yaml)
  elif [[ -f manifests/image-content-source-policy.yaml ]]; then
    mirrors=(--icsp-file="$ASSETS/manifests/image-content-source-policy.yaml")
  elif [[ -f manifests/image-digest-mirror-set.yaml ]]; then
    mirrors=(--idms-file="$ASSETS/manifests/image-digest-mirror-set.yaml")
  fi
  oc adm release info "$release" --output=json "${mirrors[@]}"
}

read_release() {
  local list name image
  release=$(pinned_release)
  list=$(jq -r '.spec.tags[] | "\(.name) \(.from.name)"' "$IMAGE_LIST")
  while read -r name image; do images[$name]=$image; done <<<"$list"

  [[ -e release-info.json ]] || save release-info.json print_release_info
  version=$(jq -er .metadata.version release-info.json)
  kubernetes_version=$(jq -er .displayVersions.kubernetes.Version release-info.json)
  if [[ $version != "$RELEASE_MINOR".* ]]; then
    echo "Warning: the release is $version, and this host's files were made for $RELEASE_MINOR." >&2
  fi
}

# With userProvisionedDNS, the cluster answers for the API's names itself, and needs their addresses.
lacks_balancer_addresses() {
  local file=manifests/cluster-infrastructure-02-config.yml
  grep -qsE '^[^#]*dnsType"?: *"?ClusterHosted' "$file" && ! grep -q apiIntLoadBalancerIPs "$file"
}

refuse_unknown_balancers() {
  echo "userProvisionedDNS needs the addresses of the API's load balancers, and this host's files lack them." >&2
  echo "Add apiIntLoadBalancerIPs to platform-facts.yaml, rerun the installer, and boot from the new files." >&2
  return 1
}

gather_manifests() {
  copy_files openshift manifests
}

# The commonest cause of a stuck install, so it is noted in the journal. It is never fatal.
note_dns() {
  local name
  for name in {api,api-int}."$CLUSTER_DOMAIN"; do
    getent hosts "$name" >/dev/null || echo "$name does not resolve from this host" >&2
  done
}

etcd_is_healthy() {
  run_podman --network=host --entrypoint=etcdctl --env=ETCDCTL_API=3 \
    --volume="$ASSETS/tls:$ASSETS/tls:ro,z" "${images[etcd]}" endpoint health \
    --endpoints=https://localhost:2379 --dial-timeout=10m --cacert="$ASSETS/tls/etcd-ca-bundle.crt" \
    --cert="$ASSETS/tls/etcd-client.crt" --key="$ASSETS/tls/etcd-client.key"
}

run_control_plane() {
  local file pods=openshift-kube-apiserver/kube-apiserver
  pods+=,openshift-kube-scheduler/openshift-kube-scheduler
  pods+=,openshift-kube-controller-manager/kube-controller-manager
  pods+=,openshift-cluster-version/cluster-version-operator
  # A single node's own pods start only after the reboot.
  [[ -z $INSTALLATION_DISK ]] || pods=
  # cluster-bootstrap refuses to replace the pods of an attempt that was cut short.
  for file in bootstrap-manifests/*; do rm -f "$kubernetes/manifests/${file##*/}"; done
  run_container --volume="$kubernetes:$kubernetes:z" "${images[cluster-bootstrap]}" start \
    --asset-dir=/assets --tear-down-early=false --required-pods="$pods"
}

restore_overrides() {
  oc --kubeconfig="$ASSETS/auth/kubeconfig" patch clusterversion.config.openshift.io version \
    --type=merge --patch-file="$ASSETS/original_cvo_overrides.patch"
}

hand_over() {
  if [[ ! -e cvo-overrides.done ]]; then
    retried_stage cvo-overrides 10 restore_overrides
    mark cvo-overrides.done
  fi
  rm -f "$kubernetes/manifests/machineconfigoperator-bootstrap-pod.yaml"
  stage wait-for-ceo run_container "${images[cluster-etcd-operator]}" /usr/bin/cluster-etcd-operator wait-for-ceo \
    --kubeconfig=/assets/auth/kubeconfig
  if has_konnectivity; then retried_stage konnectivity-cleanup 10 remove_konnectivity; fi
}

declare -A images
mkdir -p "$kubernetes"/{manifests,bootstrap-configs,bootstrap-manifests} bootstrap-manifests
if lacks_balancer_addresses; then stage check-load-balancers refuse_unknown_balancers; fi
stage read-release read_release

once openshift-manifests gather_manifests
once api-bootstrap render_api
if release_is_at_least 4 19; then once auth-api-bootstrap render_authentication; fi
once config-bootstrap render_config
once cvo-bootstrap render_cluster_version
once etcd-bootstrap render_etcd
if needs_konnectivity; then once "$konnectivity" render_konnectivity; fi
once kube-apiserver-bootstrap render_api_server
once kube-controller-manager-bootstrap render_controller_manager
once kube-scheduler-bootstrap render_scheduler
once ingress-operator-manifests render_ingress
once node-tuning-bootstrap render_node_tuning
[[ -z $INSTALLATION_DISK ]] || once cmdbootline-nto-bootstrap render_kernel_arguments
once mco-bootstrap render_machine_config
once cco-bootstrap render_cloud_credential
if has_konnectivity; then once konnectivity-start start_konnectivity; fi
note_dns

[[ -e cb-bootstrap.done ]] || retried_stage wait-for-etcd 5 etcd_is_healthy
once cb-bootstrap run_control_plane
if [[ -n $INSTALLATION_DISK ]]; then prepare_own_disk; else hand_over; fi
mark .bootkube.done
succeed
