# shellcheck shell=bash
# How a control-plane machine finds its cluster, and takes the place of what it used to be.
# It has the CAs' keys, so it needs no other credential.
# Reads from node.env: ETCD_DATA, NODE_NAME, SERVERS.
pki=/etc/kubernetes/pki
own=/run/installer
mkdir -p $own
chmod 700 $own
read -ra servers <<<"${SERVERS:?}"
node_name=${NODE_NAME:-$(uname -n | tr '[:upper:]' '[:lower:]')}
# Without these, a cluster that exists would not be found.
hash curl openssl timeout

# issue NAME CA: a client certificate for a day. It is kept, since another machine's clock may be behind.
issue() {
  if openssl x509 -checkend 600 -noout -in "$own/$1.crt" &>/dev/null; then return 0; fi
  [[ -s $pki/$2.key ]] || tar -C / -xpf /var/lib/installer/given.tar "${pki#/}"
  openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$own/$1.key" \
    -subj /O=system:masters/CN=installer-node 2>/dev/null |
    openssl x509 -req -CA "$pki/$2.crt" -CAkey "$pki/$2.key" -set_serial "0x$(openssl rand -hex 15)" -days 1 \
      -extfile <(echo extendedKeyUsage=clientAuth) -out "$own/$1.crt" 2>/dev/null
}

# ask_etcd URL METHOD [JSON]
ask_etcd() {
  curl -fsS --globoff --noproxy '*' --max-time 10 --cacert $pki/etcd/ca.crt --cert $own/etcd.crt --key $own/etcd.key \
    --data "${3:-{\}}" "$1/v3/$2"
}

# probe CA HOST:PORT: whether what listens there has a certificate from our CA. It may have expired, or our clock be wrong.
probe() {
  local answer
  answer=$(timeout 4 openssl s_client -connect "$2" </dev/null 2>/dev/null) || true
  if openssl verify -no_check_time -partial_chain -trusted "$pki/$1.crt" <<<"$answer" &>/dev/null; then touch $own/found; fi
}

# etcd answers even where no API server can, as without a quorum. A link may take a moment to come up.
does_cluster_exist() {
  local server
  for _ in 1 2 3; do
    for server in "${servers[@]}"; do
      probe ca "$server" &
      probe etcd/ca "${server%:*}:2379" &
    done
    wait
    if [[ -e $own/found ]]; then return 0; fi
    sleep 2
  done
  return 1
}

api() {
  kubectl --kubeconfig $own/kubeconfig --request-timeout 10s "$@"
}

# Writes a kubeconfig for the first server that answers.
log_in() {
  local server
  issue admin ca
  issue etcd etcd/ca
  for server in "${servers[@]}"; do
    cat >$own/kubeconfig <<END
{"apiVersion": "v1", "kind": "Config", "current-context": "a",
 "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
 "clusters": [{"name": "a", "cluster": {"server": "https://$server", "tls-server-name": "kubernetes", "certificate-authority": "$pki/ca.crt"}}],
 "users": [{"name": "a", "user": {"client-certificate": "$own/admin.crt", "client-key": "$own/admin.key"}}]}
END
    if api get --namespace kube-public configmap cluster-info &>/dev/null; then return 0; fi
  done
  echo "waiting for the cluster at ${servers[0]}"
  return 1
}

is_own_address() {
  [[ -n $1 && -n $(ip -o address show to "${1//[][]/}" 2>/dev/null) ]]
}

host_of() {
  sed -E 's|https://||; s|:[0-9]+$||' <<<"$1"
}

# field NAME JSON: the first string of that name.
field() {
  sed -nE "s/.*\"$1\":\[?\"([^\"]*)\".*/\1/p" <<<"$2"
}

refuse_second_machine() {
  echo "another machine is $1 and is running, at $2; shut it down, or give this one its own name"
  exit 1
}

# etcd itself refuses to remove a member on which its quorum rests.
remove_own_member() {
  local name=$1 urls url members member peer
  urls=$(api get pods --namespace kube-system --selector component=etcd \
    --output 'jsonpath={.items[*].metadata.annotations.kubeadm\.kubernetes\.io/etcd\.advertise-client-urls}')
  for url in ${urls//,/ }; do
    if is_own_address "$(host_of "$url")"; then continue; fi
    members=$(ask_etcd "$url" cluster/member/list '{"linearizable": true}') || continue
    while read -r member; do
      peer=$(host_of "$(field peerURLs "$member")")
      if ! is_own_address "$peer"; then
        [[ $(field name "$member") == "$name" ]] || continue
        if ask_etcd "$(field clientURLs "$member")" maintenance/status &>/dev/null; then
          refuse_second_machine "$name" "$peer"
        fi
      fi
      echo "removing the etcd member that this machine used to be, at $peer"
      ask_etcd "$url" cluster/member/remove "{\"ID\": \"$(field ID "$member")\"}" >/dev/null
    done < <(grep -o '{"ID":[^}]*}' <<<"$members")
    return 0
  done
  echo 'waiting for another member of etcd that has a quorum'
  return 1
}

# The label is the last thing that kubeadm sets.
has_finished_joining() {
  api get nodes --selector node-role.kubernetes.io/control-plane --output name | grep -xF "node/$node_name" >/dev/null &&
    [[ -z $(find /etc/kubernetes -type f -empty ! -name '.*') ]]
}

forget_former_self() {
  local name=$node_name node
  [[ -z $ETCD_DATA ]] || remove_own_member "$name"
  node=$(api get node "$name" --ignore-not-found --output \
    'jsonpath={.status.conditions[?(@.type=="Ready")].status} {.status.addresses[?(@.type=="InternalIP")].address}')
  read -r ready address _ <<<"$node"
  if [[ $ready == True && -n $address ]] && ! is_own_address "$address"; then refuse_second_machine "$name" "$address"; fi
  api delete node "$name" --ignore-not-found
}

# join_with_new_token [OPTION...]: the token in the user-data lasts a day, and a machine may be replaced years later.
join_with_new_token() {
  local token
  token=$(kubeadm token create --kubeconfig $own/kubeconfig --ttl 30m --description 'for one control-plane machine')
  sed -E "/[tT]oken\"?:/ s/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/$token/" "${config:?}" >$own/join.yaml
  kubeadm join --config $own/join.yaml "$@"
}
