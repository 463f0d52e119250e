#!/bin/bash
SERVICE=kubelet
# shellcheck source-path=SCRIPTDIR source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh

pods=/etc/kubernetes/manifests plugins=/etc/kubernetes/kubelet-plugins/volume/exec
mkdir -p "$pods" "$plugins"
pause_image=$(image_for pod)

flags=(
  --anonymous-auth=false
  --cgroup-driver=systemd
  --cluster-domain=cluster.local
  --container-runtime-endpoint=/var/run/crio/crio.sock
  --minimum-container-ttl-duration=6m0s
  --pod-manifest-path="$pods"
  --runtime-request-timeout=10m
  --serialize-image-pulls=false
  --v=2
  --volume-plugin-dir="$plugins"
)
if [[ -n $NODE_IP ]]; then
  flags+=(--node-ip="$NODE_IP" --address="$NODE_IP")
elif [[ $IPV6_FIRST == true ]]; then
  flags+=(--node-ip=::)
fi

# Kubernetes 1.35, which OpenShift has from 4.22, removed --pod-infra-container-image.
if release_is_at_least 4 22; then
  /usr/bin/kubelet "${flags[@]}"
elif ! /usr/bin/kubelet "${flags[@]}" --pod-infra-container-image="$pause_image"; then
  # A custom release may have any name, or a newer kubelet. With an older one the failure is real, and stands.
  is_at_least "$(/usr/bin/kubelet --version)" 1 35
  /usr/bin/kubelet "${flags[@]}"
fi
succeed
