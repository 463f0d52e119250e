# shellcheck shell=bash
# What the Kubernetes scenarios share. It leaves the shell in a copy of the scenario's folder in testdata/e2e.
suite=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
repository=$suite/../../..
# shellcheck source=hack/rig/scenario.sh
source "$suite/../scenario.sh"
ip link add bridge up type bridge
ip address add 192.0.2.1/24 dev bridge
cp -r "$repository/testdata/e2e/${0##*/}" /run/rig/install
cd /run/rig/install || exit

# A user's edits, for machines that share a kernel and have Debian's etcd and no CoreDNS.
edit_init_for_rig() {
  sed -i -e '/^kind: ClusterConfiguration/a etcd: {local: {imageTag: 3.5.16-0}}\ndns: {disabled: true}' \
    -e '/^kind: KubeletConfiguration/a imageGCHighThresholdPercent: 100\nevictionHard: {nodefs.available: 1Mi}' \
    -e '$a ---\napiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\nconntrack: {maxPerCore: 0}' \
    kubeadm/init.yaml
}

# never_pull FILE...: for machines with no registry.
never_pull() {
  sed -i '/^nodeRegistration:/a\  imagePullPolicy: Never' "$@"
}

# boot FILE...: the machine of each file's name. The user-data is booted as it is written.
boot() {
  local file name
  for file; do
    name=$(basename "${file%.*}")
    "$suite/boot-node" "$name" "$(realpath "$file")" >>"/run/rig/$name.log" 2>&1 &
    machines[$name]=$!
  done
}

# wipe MACHINE: cuts its power, and gives it an empty disk.
wipe() {
  cut_power "$1"
  rm -r "/run/rig/$1"
}

explain_failure() {
  local name
  for name in "${!machines[@]}"; do
    echo "--- $name"
    tail -n 5 "/run/rig/$name.log"
    on "$name" journalctl --no-pager -n 40 -u installer-node || true
    on "$name" journalctl --no-pager -n 15 -u kubelet -u keepalived -u containerd -u systemd-networkd || true
    on "$name" tail -n 20 /var/lib/installer/update/log 2>/dev/null || true
  done
  tail -n 30 /run/rig/transcript 2>/dev/null || true
}

field() {
  kubectl get "$1" -o json | jq -r "$2"
}

ready_nodes() {
  field nodes '[.items[] | select(.status.conditions[] | .type == "Ready" and .status == "True")
    | .metadata.name + "=" + .status.addresses[0].address] | join(" ")'
}

# step_is_done MACHINE STEP: read from its disk, so that it may be off.
step_is_done() {
  if [[ -e /run/rig/$1/changes/var/lib/installer/done/$2 ]]; then echo yes; else echo no; fi
}

# etcd MACHINE METHOD [JSON]: calls the etcd of that machine.
etcd() {
  local pki=/etc/kubernetes/pki/etcd
  on "$1" curl -fsS --max-time 5 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt \
    --key $pki/healthcheck-client.key --data "${3:-{\}}" "https://127.0.0.1:2379/v3/$2"
}

# members MACHINE: the names of etcd's members. A learner's ends in a question mark.
members() {
  etcd "$1" cluster/member/list | jq -r '[.members[] | .name + if .isLearner then "?" else "" end] | sort | join(" ")'
}

# address_of MACHINE: its own address, which it has before any VIP.
address_of() {
  ip -n "$1" -j -4 address show eth0 | jq -r '.[0].addr_info[0].local'
}

# Prints the machines that hold the VIP.
holders() {
  local name
  for name in "${!machines[@]}"; do
    if [[ -n $(ip -n "$name" -o address show to 192.0.2.10) ]]; then echo "$name"; fi
  done
}

# Gives the user a home of the scenario's own, with an SSH key and a config that checks host keys strictly.
# A config that has `sshKey: "{file://../home/.ssh/id.pub}"` lets that key log in to Debian's default account.
set_up_ssh() {
  export HOME=/run/rig/home
  unset SSH_AUTH_SOCK
  # ssh takes the home from the account, and not from HOME.
  awk -F: -v OFS=: -v home=$HOME '$3 == 0 {$6 = home} 1' /etc/passwd >/run/rig/passwd
  mount --bind /run/rig/passwd /etc/passwd
  install -d -m 700 $HOME/.ssh
  ssh-keygen -q -t ed25519 -N '' -f $HOME/.ssh/id
  printf '%s\n' 'StrictHostKeyChecking yes' 'UpdateHostKeys no' 'User debian' 'IdentityFile ~/.ssh/id' >$HOME/.ssh/config
  touch $HOME/.ssh/known_hosts
}

# trust_host_keys MACHINE...: puts the key from each machine's disk into known_hosts, in place of an earlier one.
trust_host_keys() {
  local name
  for name; do
    # cloud-init makes the host keys before the first step runs.
    expect "$name has its host key" yes step_is_done "$name" 10-system.sh
    forget_host_key "$name"
    echo "$name,$(address_of "$name") $(on "$name" cat /etc/ssh/ssh_host_ed25519_key.pub)" >>/run/rig/home/.ssh/known_hosts
  done
}

# forget_host_key MACHINE
forget_host_key() {
  sed -i "/^$1,/d" /run/rig/home/.ssh/known_hosts
}

# Starts a client that creates ConfigMaps through the endpoint. It notes each acknowledged one in /run/rig/writes.
start_writer() {
  expect 'the writer has its namespace' namespace/writes kubectl create namespace writes -o name
  /usr/bin/python3 "$suite/writer.py" auth/kubeconfig writes >/run/rig/writes &
  writer=$!
}

count_writes() {
  wc -l </run/rig/writes
}

has_more_writes_than() {
  (($(count_writes) > $1)) && echo yes
}

# Stops the writer after one more write, so that a gap at the end counts too.
stop_writer() {
  expect 'the writer still writes' yes has_more_writes_than "$(count_writes)"
  kill "$writer"
  wait "$writer" 2>/dev/null || true
}

lost_writes() {
  kubectl -n writes get configmaps -o 'jsonpath={range .items[*]}{.metadata.name} {.metadata.uid}{"\n"}{end}' |
    sort | comm -13 - <(cut -d' ' -f1,2 "$1" | sort)
}

# expect_no_lost_write [FILE]: every write that the file notes is in the cluster. By default that is all of them.
# shellcheck disable=SC2120
expect_no_lost_write() {
  local file=${1:-/run/rig/writes} count
  count=$(wc -l <"$file")
  ((count >= 100)) || fail "only $count writes were acknowledged"
  expect "all $count acknowledged writes are there" '' lost_writes "$file"
  awk 'NR > 1 && $3 - last > gap {gap = $3 - last} {last = $3}
    END {printf "the longest gap between two writes was %.1f s\n", gap}' "$file"
}

# Boots cp-0, cp-1, cp-2 and worker-0, and waits until they have finished and are Ready.
boot_cluster() {
  local name
  boot hosts/{cp-0,cp-1,worker-0}.yaml
  # Two joins at once can collide in etcd, and kubeadm gives up on one only after two minutes.
  expect 'etcd has a second member' 'cp-0 cp-1' members cp-0
  boot hosts/cp-2.yaml
  wait_for install-complete
  for name in cp-{0,1,2} worker-0; do expect "$name has run every step" '' pending_steps "$name"; done
}

# pending_steps MACHINE
pending_steps() {
  comm -23 <(on "$1" ls /etc/installer/steps) <(on "$1" ls /var/lib/installer/done)
}
