#!/bin/bash
SERVICE=kubelet
# shellcheck source-path=SCRIPTDIR source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh

pods=/etc/kubernetes/manifests plugins=/etc/kubernetes/kubelet-plugins/volume/exec
mkdir -p "$pods" "$plugins"
pause_image=$(image_for pod)

address=()
if [[ -n $NODE_IP ]]; then
  address=(--node-ip="$NODE_IP" --address="$NODE_IP")
elif [[ $IPV6_FIRST == true ]]; then
  address=(--node-ip=::)
fi

/usr/bin/kubelet \
  --anonymous-auth=false \
  --cgroup-driver=systemd \
  --cluster-domain=cluster.local \
  --container-runtime-endpoint=/var/run/crio/crio.sock \
  --minimum-container-ttl-duration=6m0s \
  --pod-infra-container-image="$pause_image" \
  --pod-manifest-path="$pods" \
  --runtime-request-timeout=10m \
  --serialize-image-pulls=false \
  --v=2 \
  --volume-plugin-dir="$plugins" \
  "${address[@]}"
