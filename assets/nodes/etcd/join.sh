#!/bin/bash
# The last step of a restore, on each further host: joins the restored control plane, as a reimaged machine does.
# shellcheck source=assets/nodes/etcd/restore.sh
source ./restore.sh
exec >&2
lock
require_own_run

wait_for 'the API' log_in
take_over_node
if [[ -n $(api get node "$node_name" --ignore-not-found --output name) ]]; then
  # kubeadm refuses to join in the place of a Node that is Ready, as this one is in the snapshot.
  api patch node "$node_name" --subresource status --patch '{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}'
fi
options=()
if is_marked; then options=(--skip-phases control-plane-join/mark-control-plane); fi
make_patches_folder
systemctl enable kubelet
join_with_new_token "${options[@]}"
finish_steps
