#!/bin/bash
# Records on the Node what this machine was made from, for `installer status --live` and `installer apply`.
set -o pipefail
command -v kubectl >/dev/null || { echo 'the image has no kubectl, so this node records nothing' && exit 0; }
api() {
  kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 10s "$@"
}
# The kubelet's user is named after its Node, wherever that name came from.
node=$(api auth whoami --output 'jsonpath={.status.userInfo.username}')
annotations=("installer/made-from=$(</etc/installer/record.json)")
for config in kubeadm-config.ClusterConfiguration kubelet-config.kubelet; do
  sum=$(api get --namespace kube-system configmap ${config%.*} --output "jsonpath={.data.${config#*.}}" | sha256sum)
  [[ $sum != "$(sha256sum </dev/null)" ]] || { echo "$config is empty" && exit 1; }
  annotations+=("installer/${config%.*}=${sum:0:64}")
done
api annotate --overwrite node "${node#system:node:}" "${annotations[@]}"
