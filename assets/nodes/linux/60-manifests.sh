#!/bin/bash
# In name order. An object whose CRD or namespace comes later fails now, and is applied in the next round.
# A founder that has only rejoined would put back the first day's.
if [[ -e /var/lib/installer/rejoins ]]; then exit 0; fi
export KUBECONFIG=/etc/kubernetes/admin.conf
pending=(/etc/installer/manifests/*)
while ((${#pending[@]})); do
  failed=()
  for file in "${pending[@]}"; do
    kubectl apply --server-side --force-conflicts --filename="$file" || failed+=("$file")
  done
  pending=("${failed[@]}")
  ((${#pending[@]} == 0)) || sleep 3
done
