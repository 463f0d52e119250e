#!/bin/bash
SERVICE=progress
# shellcheck source-path=SCRIPTDIR source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh

export KUBECONFIG=$ASSETS/auth/kubeconfig

read_topology() {
  topology=$(oc get infrastructures cluster --output=json | jq -r '.status.controlPlaneTopology // ""') &&
    [[ -n $topology ]]
}

two_api_servers_run() {
  local count
  count=$(oc get kubeapiservers cluster --output=json |
    jq '[(.status.nodeStatuses // [])[] | select(.currentRevision > 0)] | length') && ((count >= 2))
}

# Applied and not created, since an attempt that timed out may have succeeded.
report_complete() {
  oc apply --filename=- <<'END'
{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "kube-system", "name": "bootstrap"},
 "data": {"status": "complete"}}
END
}

if [[ $PLATFORM == gcp ]]; then
  # These routes turn this host's traffic for the API's load balancer back to itself.
  retry 5 test -e "$ASSETS/cb-bootstrap.done"
  systemctl stop gcp-routes.service || echo 'gcp-routes.service could not be stopped' >&2
fi
retry 5 test -e "$ASSETS/.bootkube.done"
retry 5 read_topology
if [[ $topology == HighlyAvailable ]]; then
  retry 5 two_api_servers_run
fi
retry 5 report_complete
