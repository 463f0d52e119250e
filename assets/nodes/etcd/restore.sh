# shellcheck shell=bash disable=SC2034
# What the steps of a restore share. RUN names the restore, and TIMEOUT bounds each wait, in seconds.
# Reads from node.env: API_PORT, ETCD_DATA, NODE_NAME, SERVERS.
# shellcheck source=assets/nodes/etcd/common.sh
source ./common.sh
state=/var/lib/installer
manifests=/etc/kubernetes/manifests
# shellcheck source=/dev/null
source /etc/installer/node.env
[[ -n ${API_PORT:-} && -n ${ETCD_DATA:-} ]] ||
  refuse 'it is not set up as a control-plane node that has a local etcd and can rejoin' 'reinstall the machine from its current user-data'
# shellcheck source=assets/nodes/linux/control-plane.sh
source ./control-plane.sh
# installer-node.service may be using the usual folder.
own=$PWD
# The installer sends it along: for `kubeadm init` on the first host, and for `kubeadm join` on the others.
config=$PWD/kubeadm.yaml
# On etcd's own disk, so that a rename puts the new data in place.
work=$ETCD_DATA/restore

# kubeadm passes the proxy on to the static pods. Without -r, read undoes systemd's escapes.
if [[ -e /etc/installer/proxy.env ]]; then
  # shellcheck disable=SC2162
  while read line; do
    value=${line#*=\"}
    export "${line%%=*}=${value%\"}"
  done </etc/installer/proxy.env
fi

# Updates, certificate renewals and the scripts of a restore that was killed hold the same lock.
lock() {
  exec 9<$state
  flock --wait "${TIMEOUT:?}" 9 || { say "another script has held the lock on $state for $TIMEOUT s" && exit 1; }
}

require_own_run() {
  [[ $(<$state/restore-run) == "${RUN:?}" ]] || { say 'another restore has taken over this machine' && exit 1; }
}

# require_space FOLDER BYTES
require_space() {
  (($(stat -fc '%a*%S' "$1") > $2)) || refuse "$1 has less than $(($2 / 1048576 + 1)) MiB free" 'free some disk space'
}

# wait_for WHAT COMMAND...: on a timeout, it shows the command's last output and fails.
wait_for() {
  local deadline=$((SECONDS + TIMEOUT))
  say "waiting for $1"
  until "${@:2}" &>last-attempt; do
    if ((SECONDS >= deadline)); then
      tail -n 3 last-attempt >&2
      say "timed out after $TIMEOUT s waiting for $1"
      return 1
    fi
    sleep 1
  done
}

# log_of POD CONTAINER: the messages of the container's latest run since this script began. POD is the start of a pod's name.
log_of() {
  local folder file
  folder=$(sed -n 's/^podLogsDir: *//p' /var/lib/kubelet/config.yaml)
  file=$(find "${folder:-/var/log/pods}" -path "*/kube-system_$1-*/$2/*.log" -newer variables -printf '%T@ %p\n' 2>/dev/null | sort -n | tail -n 1)
  [[ -n $file ]] && cut -d' ' -f4- "${file#* }"
}

# start_error POD: the kubelet's latest reason for not starting it.
start_error() {
  journalctl --no-pager --output cat --since "@$(date -r variables +%s)" --unit kubelet | grep -F "$1-" |
    grep -E 'ErrImage|InvalidImageName|CreateContainer|RunContainerError|CreatePodSandbox|MountVolume.SetUp failed' | tail -n 1
}

# The Node of the snapshot stays, with its labels, its pods and their network. Its record may be of another machine.
# A cloud's ID of the machine cannot be changed, so there a new machine needs a new Node.
take_over_node() {
  local node
  node=$(api get node "$node_name" --ignore-not-found --output 'jsonpath={.status.nodeInfo.machineID} {.spec.providerID}')
  if [[ $node == *' '?* && ${node%% *} != "$(</etc/machine-id)" ]]; then
    api delete node "$node_name"
  elif [[ -n $node ]]; then
    api annotate node "$node_name" installer/{made-from,kubeadm-config,kubelet-config}-
  fi
}

# kubeadm need not mark such a Node again, which would bring back a taint that the user has removed.
is_marked() {
  [[ -n $(api get nodes --field-selector "metadata.name=$node_name" --selector node-role.kubernetes.io/control-plane --output name) ]]
}

# Writes the Node's record, and has the machine's own service run the steps that are left.
finish_steps() {
  if [[ -e /etc/installer/record.json ]]; then wait_for "the Node's record" bash -e ./55-record.sh; fi
  sync
  touch $state/done/{50-kubeadm,55-record}.sh
  if systemctl is-enabled --quiet installer-node; then systemctl restart installer-node; fi
}

# The directory may have got its first patch since the machine was last updated.
make_patches_folder() {
  local folder
  folder=$(sed -n 's/^  directory: //p' "$config" | tr -d "\"'")
  [[ -z $folder ]] || mkdir -p "$folder"
}
