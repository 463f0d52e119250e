#!/bin/bash
# Prints etcd's list of members, and then the status of each member that answers, as JSON documents.
# Prints nothing if the cluster has an external etcd.
set -euo pipefail
cd /etc/kubernetes
if [[ -e manifests/kube-apiserver.yaml && ! -e manifests/etcd.yaml && ! -e pki/etcd/healthcheck-client.crt ]]; then exit 0; fi

# ask URL METHOD JSON
ask() {
  local answer
  answer=$(curl -fsS --globoff --noproxy '*' --max-time 5 --cacert pki/etcd/ca.crt --cert pki/etcd/healthcheck-client.crt \
    --key pki/etcd/healthcheck-client.key --data "$3" "$1/v3/$2") && echo "$answer"
}

# The members that the API knows, and those in this member's database, since the API may be down with it.
# Other data there can look like a member, so the number is limited. An address without etcd's certificate gets no request.
other_members() {
  local data
  # shellcheck source=/dev/null
  data=$(source /etc/installer/node.env && echo "${ETCD_DATA:-/var/lib/etcd}")
  {
    kubectl --kubeconfig admin.conf --request-timeout 5s get pods --namespace kube-system --selector component=etcd \
      --output 'jsonpath={.items[*].metadata.annotations.kubeadm\.kubernetes\.io/etcd\.advertise-client-urls} ' | tr ' ,' '\n' || true
    grep -aoE '\{"id":[0-9]+,"peerURLs":\["https://[][0-9a-f.:]+:2380' "$data/member/snap/db" | sed 's/.*"//; s/2380$/2379/'
  } 2>/dev/null | awk 'NF && !seen[$0]++ && count++ < 9'
}

# A member without a quorum may have an old list, so it is the last choice.
list_members() {
  local url others own=https://localhost:2379
  if ask $own cluster/member/list '{"linearizable": true}'; then return 0; fi
  mapfile -t others < <(other_members)
  for url in "${others[@]}"; do
    if ask "$url" cluster/member/list '{"linearizable": true}'; then return 0; fi
  done
  for url in $own "${others[@]}"; do
    if ask "$url" cluster/member/list '{}'; then return 0; fi
  done
  echo 'no etcd member responds' >&2
  return 1
}

members=$(list_members)
echo "$members"
while read -r url; do
  ask "$url" maintenance/status '{}' || true
done < <(grep -oE '"clientURLs": *\[ *"[^"]*' <<<"$members" | cut -d'"' -f4)
