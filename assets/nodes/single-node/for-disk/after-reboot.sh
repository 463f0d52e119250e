#!/bin/bash
# Runs on the installed node, which has none of the live host's files. It is safe to run again.
set -euo pipefail
assets=/opt/openshift kubernetes=/etc/kubernetes

# until_done NAME SECONDS COMMAND...: skipped if an earlier attempt got that far.
until_done() {
  if [[ -e $assets/$1.done ]]; then return 0; fi
  echo "Stage $1"
  until "${@:3}"; do sleep "$2"; done
  touch "$assets/$1.done"
}

ask() {
  oc --request-timeout=30s "$@"
}

report_complete() {
  ask apply --filename=- <<'END'
{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "kube-system", "name": "bootstrap"},
 "data": {"status": "complete"}}
END
}

# Their holders ran on the live host, and would be waited for until they expire.
release_leases() {
  ask delete --ignore-not-found --namespace=openshift-cluster-version {lease,configmap}/version &&
    ask delete --ignore-not-found --namespace=kube-system {lease,configmap}/cluster-policy-controller-lock
}

restore_overrides() {
  ask patch clusterversion.config.openshift.io version --type=merge --patch-file=$assets/original_cvo_overrides.patch
}

# any_is CONDITION ARGUMENT...: whether one of the objects that `get` lists has it.
any_is() {
  ask get "${@:2}" --output=json |
    jq -e --arg type "$1" 'any(.items[].status.conditions[]?; .type == $type and .status == "True")' >/dev/null
}

approve_pending() {
  ask get csr --output=json | jq -r '.items[] | select((.status.conditions // []) == []) | .metadata.name' |
    xargs --no-run-if-empty oc adm certificate approve --request-timeout=30s
}

node_is_ready() {
  approve_pending && any_is Ready nodes --selector=node-role.kubernetes.io/master
}

# The drop-in that has the node's address appears only after the kubelet has started.
restart_for_operator() {
  any_is Ready pods --namespace=openshift-kube-apiserver-operator --selector=app=kube-apiserver-operator &&
    systemctl daemon-reload && systemctl restart kubelet
}

restart_for_api_server() {
  local pod=$kubernetes/manifests/kube-apiserver-pod.yaml
  [[ -s $pod ]] && ! grep -q bootstrap-kube-apiserver $pod && systemctl restart kubelet
}

mkdir -p $assets
until_done api 5 ask get csr --output=name
until_done report-complete 5 report_complete
until_done release-leases 5 release_leases
until_done restore-overrides 10 restore_overrides
until_done node-ready 10 node_is_ready
until_done first-restart 10 restart_for_operator
until_done second-restart 10 restart_for_api_server
until_done available 20 any_is Available clusterversion.config.openshift.io

# The unit runs for as long as the kubeconfig is there, so the markers go after it.
rm -rf $kubernetes/bootstrap-*
rm -rf $assets
systemctl disable bootkube.service
