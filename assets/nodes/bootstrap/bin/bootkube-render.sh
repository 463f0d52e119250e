# shellcheck shell=bash
# The payload's operators render the temporary control plane. Each function is one stage; it finds its own directory
# as $dir on the host and as $out in the container.
# shellcheck disable=SC2154 # bootkube.sh sets the variables.

manifests=/assets/manifests tls=/assets/tls kubernetes=/etc/kubernetes
infrastructure=$manifests/cluster-infrastructure-02-config.yml
network=$manifests/cluster-network-02-config.yml

# copy_files FROM TO: the files, and not the folders.
copy_files() {
  find -L "$1" -maxdepth 1 -type f -exec cp --preserve=mode --target-directory="$2" {} +
}

copy_files_if_any() {
  if [[ -d $1 ]]; then copy_files "$1" "$2"; fi
}

copy_tree() {
  mkdir -p "$2"
  cp --recursive --dereference --preserve=mode "$1/." "$2"
}

# render_component COMPONENT ARGUMENT...
render_component() {
  render "${images[$1]}" "${@:2}"
}

# render_api_types COMPONENT COMMAND OUTPUT
render_api_types() {
  render_component "$1" "$2" --asset-output-dir="$3" --rendered-manifest-dir="$manifests" \
    --cluster-profile=self-managed-high-availability --payload-version="$version"
  copy_files "$dir/manifests" manifests
}

render_api() {
  render_api_types cluster-config-api /usr/bin/render "$out"
}

render_authentication() {
  render_api_types cluster-authentication-operator render "$out/manifests"
}

render_config() {
  local cloud=()
  if [[ -f manifests/cloud-provider-config.yaml ]]; then
    cloud=(--cloud-provider-config-input-file="$manifests/cloud-provider-config.yaml")
  fi
  render_component cluster-config-operator /usr/bin/cluster-config-operator render --skip-api-rendering \
    --cluster-infrastructure-input-file="$infrastructure" \
    --cloud-provider-config-output-file="$out/cloud-provider-config-generated.yaml" \
    --config-output-file="$out/config" --asset-input-dir="$tls" --asset-output-dir="$out" \
    --rendered-manifest-files="$manifests" --payload-version="$version" "${cloud[@]}"
}

render_cluster_version() {
  local newer=()
  if release_is_at_least 4 22; then
    newer=(--cluster-version-manifest-path="$manifests/cvo-overrides.yaml")
  fi
  render ${CLUSTER_PROFILE:+"--env=CLUSTER_PROFILE=$CLUSTER_PROFILE"} "$release" render --output-dir="$out" \
    --release-image="$release" "${newer[@]}" --feature-gate-manifest-path="$manifests/99_feature-gate.yaml"
  copy_files "$dir/bootstrap" bootstrap-manifests
  copy_files "$dir/manifests" manifests
  cp --preserve=mode auth/kubeconfig-loopback "$kubernetes/kubeconfig"
}

render_etcd() {
  local newer=()
  # 4.23 is built from the same source as 5.0.
  if release_is_at_least 4 23; then
    newer=(--rendered-manifest-files="$manifests" --payload-version="$version")
  fi
  render_component cluster-etcd-operator /usr/bin/cluster-etcd-operator render --asset-output-dir="$out" \
    --cluster-configmap-file="$manifests/cluster-config.yaml" --etcd-image="${images[etcd]}" \
    --infra-config-file="$infrastructure" --network-config-file="$network" "${newer[@]}"
  copy_files "$dir/manifests" manifests
  copy_files "$dir/tls" tls
  # Last, since this starts etcd.
  copy_tree "$dir/etc-kubernetes" "$kubernetes"
}

# render_control_plane NAME FLAG...
render_control_plane() {
  local name=$1
  shift
  render_component "cluster-$name-operator" "/usr/bin/cluster-$name-operator" render \
    --manifest-image="${images[hyperkube]}" --asset-input-dir="$tls" --asset-output-dir="$out" \
    --config-output-file="$out/config" "$@"
  cp --preserve=mode "$dir/config" "$kubernetes/bootstrap-configs/$name-config.yaml"
  copy_files "$dir/bootstrap-manifests" bootstrap-manifests
  copy_files "$dir/manifests" manifests
}

render_api_server() {
  local tunnel=()
  if has_konnectivity; then
    tunnel=(--config-override-files="/assets/$konnectivity/api-server-overrides.json")
  fi
  render_control_plane kube-apiserver --manifest-operator-image="${images[cluster-kube-apiserver-operator]}" \
    --manifest-etcd-serving-ca=etcd-ca-bundle.crt --manifest-etcd-server-urls=https://localhost:2379 \
    --cluster-config-file="$network" --infra-config-file="$infrastructure" \
    --cluster-auth-file="$manifests/cluster-authentication-02-config.yaml" --rendered-manifest-files="$manifests" \
    --payload-version="$version" --operand-kubernetes-version="$kubernetes_version" "${tunnel[@]}"
}

render_controller_manager() {
  render_control_plane kube-controller-manager \
    --cluster-policy-controller-image="${images[cluster-policy-controller]}" \
    --cpc-config-output-file="$out/cpc-config" --cluster-config-file="$network" \
    --rendered-manifest-files="$manifests" --payload-version="$version"
  cp --preserve=mode "$dir/cpc-config" "$kubernetes/bootstrap-configs/cluster-policy-controller-config.yaml"
  copy_files_if_any "$dir/tls" tls
}

render_scheduler() {
  render_control_plane kube-scheduler
}

render_ingress() {
  render_component cluster-ingress-operator render --prefix=cluster-ingress- --output-dir="$out"
  copy_files "$dir" manifests
}

render_node_tuning() {
  render_component cluster-node-tuning-operator render --asset-input-dir="$manifests" --asset-output-dir="$out"
  copy_files_if_any "$dir" manifests
}

render_machine_config() {
  local cloud=() source platform
  if [[ -f tls/cloud-ca-cert.pem ]]; then
    cloud+=(--cloud-provider-ca-file="$tls/cloud-ca-cert.pem")
  fi
  if [[ -f manifests/cloud-provider-config.yaml ]]; then
    cloud+=(--cloud-config-file=/assets/config-bootstrap/cloud-provider-config-generated.yaml)
  fi
  render --user=0 "${images[machine-config-operator]}" bootstrap --dest-dir="$out" \
    --root-ca="$tls/root-ca.crt" --kube-ca="$tls/kube-apiserver-complete-client-ca-bundle.crt" \
    --config-file="$manifests/cluster-config.yaml" --pull-secret="$manifests/openshift-config-secret-pull-secret.yaml" \
    --release-image="$release" --payload-version="$version" --image-references=/assets/image-references "${cloud[@]}"

  mkdir -p /etc/mcc/bootstrap /etc/mcs/bootstrap /etc/ssl/mcs
  for source in "$dir/bootstrap/manifests" openshift manifests image-references; do
    copy_files "$source" /etc/mcc/bootstrap
  done
  cp --preserve=mode auth/kubeconfig-kubelet /etc/mcs/kubeconfig
  cp --preserve=mode tls/machine-config-server.crt /etc/ssl/mcs/tls.crt
  cp --preserve=mode tls/machine-config-server.key /etc/ssl/mcs/tls.key
  # This starts the server from which the control plane's machines get their Ignition.
  cp --preserve=mode "$dir/bootstrap/machineconfigoperator-bootstrap-pod.yaml" "$kubernetes/manifests"
  for platform in "$dir"/{aws,azure,baremetal,gcp,nutanix,openstack,ovirt,vsphere}; do
    if [[ -d $platform/manifests ]]; then
      copy_tree "$platform/static-pod-resources" "$kubernetes/static-pod-resources"
      copy_files "$platform/manifests" "$kubernetes/manifests"
    fi
  done
  copy_files "$dir/manifests" manifests
}

render_cloud_credential() {
  local image=${images[cloud-credential-operator]}
  render --user=0 "$image" render --dest-dir="$out" --manifests-dir="$manifests" \
    --cloud-credential-operator-image="$image"
  copy_files_if_any "$dir/manifests" manifests
  if [[ -f $dir/bootstrap-manifests/cloud-credential-operator-pod.yaml ]]; then
    copy_files "$dir/bootstrap-manifests" bootstrap-manifests
  fi
}
