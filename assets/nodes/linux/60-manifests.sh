#!/bin/bash
# In name order. An object whose CRD or namespace comes later fails now, and is applied in the next round.
# A founder that has only rejoined would put back the first day's.
if [[ -e /var/lib/installer/rejoins ]]; then exit 0; fi
export KUBECONFIG=/etc/kubernetes/admin.conf
pending=(/etc/installer/manifests/*)
while ((${#pending[@]})); do
  failed=()
  for file in "${pending[@]}"; do
    applied+=$(kubectl apply --server-side --force-conflicts --filename="$file" \
      -o 'jsonpath={.apiVersion} {.kind} {.metadata.namespace} {.metadata.name}')$'\n' || failed+=("$file")
  done
  pending=("${failed[@]}")
  ((${#pending[@]} == 0)) || sleep 3
done
# `installer apply` reads this list.
grep . <<<"$applied" | kubectl -n kube-system create configmap installer-objects --from-file=objects=/dev/stdin ||
  kubectl -n kube-system get configmap installer-objects
