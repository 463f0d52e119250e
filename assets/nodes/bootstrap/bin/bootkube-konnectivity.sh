# shellcheck shell=bash
# Runs Konnectivity, a tunnel through which the temporary API server reaches webhooks in the pod network. An agent on
# each node connects to a server on this host. From 5.0, two feature gates bring webhooks that the install needs.
# shellcheck disable=SC2154 # bootkube.sh sets the variables.

# The stage that renders the tunnel's files, and its directory.
konnectivity='konnectivity-bootstrap'
agents_namespace=openshift-bootstrap-konnectivity
tunnel_port=8091 tunnel_socket=konnectivity-server.socket

# The first renderer has rewritten the FeatureGate as JSON, with every gate in its status.
# A node that bootstraps itself runs no pod before its reboot.
needs_konnectivity() {
  [[ -z $INSTALLATION_DISK ]] && release_is_at_least 4 23 &&
    jq -e 'any(.status.featureGates[]?.enabled[]?.name;
      . == "ClusterAPIMachineManagement" or . == "CRDCompatibilityRequirementOperator")' \
      manifests/99_feature-gate.yaml >/dev/null
}

has_konnectivity() {
  [[ -e $konnectivity.done ]]
}

# The first address of the link with the default route, or of any link if there is no such route.
own_address() {
  local family=-4 link
  [[ $IPV6_FIRST != true ]] || family=-6
  link=$(ip $family -json route show default | jq -r '.[0].dev // ""')
  ip $family -json address show ${link:+dev "$link"} scope global | jq -er 'first(.[].addr_info[]?.local | values)' || {
    echo "This host has no IPv${family#-} address for the Konnectivity agents to connect to." >&2
    return 1
  }
}

# new_certificate NAME OPTION...: with its key, in the stage's directory.
new_certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 7 -subj "/CN=konnectivity-$1" \
    -keyout "$dir/tls/$1.key" -out "$dir/tls/$1.crt" "${@:2}"
}

# make_tunnel_certificates ADDRESS
make_tunnel_certificates() {
  local signed=(-CA "$dir/tls/ca.crt" -CAkey "$dir/tls/ca.key" -addext basicConstraints=CA:FALSE)
  new_certificate ca
  new_certificate server "${signed[@]}" -addext extendedKeyUsage=serverAuth -addext "subjectAltName=IP:$1"
  new_certificate agent "${signed[@]}" -addext extendedKeyUsage=clientAuth
  rm "$dir/tls/ca.key"
}

# tunnel_container server|agent FLAG...: with the volume `tls` at /tls.
tunnel_container() {
  printf '%s\n' "${@:2}" | jq -Rn --arg role "$1" --arg image "${images[apiserver-network-proxy]}" '{
    name: "konnectivity-\($role)", $image, command: ["/usr/bin/proxy-\($role)"], args: [inputs, "--keepalive-time=30s"],
    resources: {requests: {cpu: "40m", memory: "50Mi"}}, volumeMounts: [{name: "tls", mountPath: "/tls", readOnly: true}]}'
}

print_server_pod() {
  tunnel_container server --mode=grpc --server-port=0 --uds-name="/sockets/$tunnel_socket" --agent-port=$tunnel_port \
    --health-port=2041 --proxy-strategies=destHost,defaultRoute --frontend-keepalive-time=30s \
    --cluster-ca-cert=/tls/ca.crt --cluster-cert=/tls/server.crt --cluster-key=/tls/server.key |
    jq --arg tls "$ASSETS/$dir/tls" --arg sockets "$kubernetes/bootstrap-configs" '{
      apiVersion: "v1", kind: "Pod", metadata: {namespace: "kube-system", name},
      spec: {hostNetwork: true, priorityClassName: "system-node-critical",
        containers: [.volumeMounts += [{name: "sockets", mountPath: "/sockets"}]],
        volumes: [{name: "tls", hostPath: {path: $tls}}, {name: "sockets", hostPath: {path: $sockets}}]}}'
}

# print_agents ADDRESS
print_agents() {
  tunnel_container agent --proxy-server-host="$1" --proxy-server-port=$tunnel_port --health-server-port=2041 \
    --agent-identifiers=default-route=true --{probe,sync}-interval=5s --sync-interval-cap=30s \
    --ca-cert=/tls/ca.crt --agent-cert=/tls/tls.crt --agent-key=/tls/tls.key |
    jq --arg namespace $agents_namespace '{app: .name} as $labels | {
      apiVersion: "apps/v1", kind: "DaemonSet", metadata: {$namespace, name},
      spec: {selector: {matchLabels: $labels}, template: {metadata: {$labels},
        spec: {priorityClassName: "system-node-critical", tolerations: [{operator: "Exists"}],
          containers: [.], volumes: [{name: "tls", secret: {secretName: .name}}]}}}}'
}

print_agents_secret() {
  jq -n --arg namespace $agents_namespace --rawfile ca "$dir/tls/ca.crt" --rawfile certificate "$dir/tls/agent.crt" \
    --rawfile key "$dir/tls/agent.key" '{apiVersion: "v1", kind: "Secret", metadata: {$namespace, name: "konnectivity-agent"},
      data: {"ca.crt": $ca, "tls.crt": $certificate, "tls.key": $key} | map_values(@base64)}'
}

# The API server's pod has bootstrap-configs at /etc/kubernetes/config. Traffic of any other kind stays direct.
configure_api_server_egress() {
  jq -n --arg udsName "/etc/kubernetes/config/$tunnel_socket" '{
    apiVersion: "apiserver.k8s.io/v1beta1", kind: "EgressSelectorConfiguration",
    egressSelections: [{name: "cluster", connection: {proxyProtocol: "GRPC", transport: {uds: {$udsName}}}},
      {name: ("controlplane", "etcd"), connection: {proxyProtocol: "Direct"}}]}' >"$kubernetes/bootstrap-configs/egress.json"
  jq -n '{apiVersion: "kubecontrolplane.config.openshift.io/v1", kind: "KubeAPIServerConfig",
    apiServerArguments: {"egress-selector-config-file": ["/etc/kubernetes/config/egress.json"]}}' \
    >"$dir/api-server-overrides.json"
}

# This starts nothing, so a second attempt may make new certificates.
render_konnectivity() {
  local address
  address=${NODE_IP:-$(own_address)}
  mkdir -p "$dir"/{tls,manifests}
  make_tunnel_certificates "$address"
  configure_api_server_egress
  print_server_pod >"$dir/konnectivity-server-pod.yaml"
  jq -n --arg name $agents_namespace '{apiVersion: "v1", kind: "Namespace", metadata: {$name}}' \
    >"$dir/manifests/konnectivity-namespace.yaml"
  print_agents "$address" >"$dir/manifests/konnectivity-agents.yaml"
  (umask 077 && print_agents_secret >"$dir/manifests/konnectivity-secret.yaml")
}

start_konnectivity() {
  copy_files $konnectivity/manifests manifests
  cp $konnectivity/konnectivity-server-pod.yaml "$kubernetes/manifests"
}

remove_konnectivity() {
  oc --kubeconfig="$ASSETS/auth/kubeconfig" delete namespace $agents_namespace --ignore-not-found --wait=false &&
    rm -f "$kubernetes/manifests/konnectivity-server-pod.yaml"
}
