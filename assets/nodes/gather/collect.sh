# shellcheck shell=bash
# Collects a host's logs and state, the most telling first. It changes nothing on the host, and goes on after any error.
# It needs only bash, systemd, tar and the usual text tools, since a host may fail before it has anything else.
# Reads: IS_BOOTSTRAP.
# shellcheck source=assets/nodes/gather/common.sh
source ./common.sh

units=(approve-csr bootkube check-machine crio crio-configure install-to-disk node-image-{pull,overlay} progress release-image
  ironic ironic-{dnsmasq,httpd,ramdisk-logs} machine-config-daemon-{firstboot,pull} metal3-baremetal-operator
  openshift-{azure,gcp}-routes cloud-{config,final,init,init-local,init-main,init-network} containerd installer-node
  corosync keepalived kubelet pacemaker pcsd sssd)

# Only units that systemd lists are asked for by name. Asking for another would load it, which can change the boot.
collect_units() {
  local unit
  save failed-units.txt systemctl list-units --no-pager --full --plain --state=failed
  save starting-units.txt systemctl list-units --no-pager --full --plain --state=activating --type=service
  while read -r unit; do
    save "unit-status/$unit.txt" systemctl status --no-pager --full -- "$unit"
    journal "unit-status/$unit.log" --lines=2000 --unit="$unit"
  done < <(awk '$3 == "failed" || $3 == "activating" {print $1}' out/{failed,starting}-units.txt)
}

# OpenShift's bootstrap services record their stages, and a Kubernetes node marks each step that is done.
collect_progress() {
  local file state
  for file in /var/log/openshift/*.json; do copy "services/${file##*/}" "$file"; done
  for file in /etc/installer/steps/*.sh; do
    [[ -e $file ]] || continue
    if [[ -e /var/lib/installer/done/${file##*/} ]]; then state='done'; else state=pending; fi
    echo "$state ${file##*/}" >>out/steps.txt
  done
}

collect_journals() {
  local unit
  for unit in "${units[@]}"; do journal "journals/$unit.log" --unit="$unit"; done
  journal journals/ignition.log --identifier=ignition
}

collect_system() {
  save network/ip-addr.txt ip address
  save network/ip-route.txt sh -c 'ip route; ip -6 route'
  save network/hostname.txt uname -n
  save network/netstat.txt ss --all --numeric --processes --tcp --udp
  copy network/resolv.conf /etc/resolv.conf
  copy system/os-release /etc/os-release
  save system/date.txt date --utc
  save system/df.txt df --human-readable --local
  save system/free.txt free --mebi
  copy cloud-init/cloud-init.log /var/log/cloud-init.log
  copy cloud-init/cloud-init-output.log /var/log/cloud-init-output.log
  copy cloud-init/result.json /run/cloud-init/result.json
  save rpm-ostree/status rpm-ostree status
  save rpm-ostree/history rpm-ostree ex history
  # pacemaker.log stays on the host, since it may hold the passwords of the fencing devices.
  copy pacemaker/corosync.log /var/log/cluster/corosync.log
  copy pacemaker/pcsd.log /var/log/pcsd/pcsd.log
}

# The logs are read from the kubelet's files, which works without crictl and while the runtime is down.
# A full `inspect` is not taken, since it lists a container's variables.
collect_containers() {
  local link name folder=containers id
  for link in /var/log/containers/*.log; do
    # The link is named POD_NAMESPACE_CONTAINER-ID.log. Only a static pod has a UID without hyphens.
    [[ $link == *_kube-system_* || $link == *_openshift* || $(readlink "$link") =~ _[0-9a-f]{32}/ ]] || continue
    name=${link##*_} name=${name%.log}
    copy "containers/$name.log" "$link"
    save "containers/$name.inspect" crictl --timeout=2s inspect --quiet "${name##*-}"
    send
  done
  for link in /var/log/bootstrap-control-plane/*; do
    copy "containers/bootstrap-control-plane/${link##*/}" "$link"
    send
  done
  has podman || return 0
  if $IS_BOOTSTRAP; then folder=pods; fi
  while read -r id name; do
    save "$folder/$name-$id.log" podman logs "$id"
    save "$folder/$name-$id.inspect" podman inspect --format '{{json .State}}' "$id"
    send
  done < <(limited podman ps --all --format '{{.ID}} {{.Names}}')
}

# may_hold_secrets FILE: by its name or by its content. A file that is no text cannot be searched, and so counts.
may_hold_secrets() {
  case ${1#/opt/openshift/} in
    auth/* | *secret* | *kubeconfig* | *.kube/* | *.key | *.ign) return 0 ;;
  esac
  [[ -s $1 ]] || return 1
  if ! grep -qI '' "$1" || grep -qE 'PRIVATE KEY-----|client-key-data|"auths"' "$1"; then return 0; fi
  # A file without data only refers to a Secret.
  grep -qE 'kind.? *: *.?Secret(List)?\b' "$1" && grep -qE '\b(data|stringData).? *:' "$1"
}

collect_rendered_assets() {
  local file
  [[ -d /opt/openshift ]] || return 0
  mkdir out/rendered-assets
  while IFS= read -r -d '' file; do
    if may_hold_secrets "$file"; then
      echo "$file" >>out/rendered-assets/left-out.txt
    else
      printf '%s\0' "${file#/opt/}"
    fi
  done < <(find /opt/openshift/ -type f -size -${max_file_bytes}c -print0) >assets
  tar -C /opt -cz --hard-dereference --transform='s|^|rendered-assets/|' --null --files-from="$PWD/assets"
}

# Secrets and MachineConfigs are only listed, since the latter are Ignition configs.
collect_resources() {
  local kubeconfig kind oc=()
  has oc || return 0
  for kubeconfig in /opt/openshift/auth/kubeconfig{-loopback,} /etc/kubernetes/bootstrap-secrets/kubeconfig; do
    [[ -f $kubeconfig ]] || continue
    oc=(oc --kubeconfig="$kubeconfig" --cache-dir="$PWD/cache" --request-timeout=5s get)
    if limited "${oc[@]}" --raw=/version >/dev/null; then break; fi
    oc=()
  done
  ((${#oc[@]})) || return 0
  for kind in nodes apiservices clusteroperators clusterversion configmaps csr endpoints events kubeapiserver \
    kubecontrollermanager machineconfigpools machines namespaces openshiftapiserver pods rolebindings roles services; do
    # A warning must not get into the JSON.
    save "resources/$kind.json" sh -c '"$@" 2>&3' - "${oc[@]}" "$kind" --all-namespaces --output=json
    send
  done
  local names=(nodes --no-headers --output=custom-columns=:.metadata.name)
  save resources/nodes.list "${oc[@]}" "${names[@]}"
  save resources/masters.list "${oc[@]}" "${names[@]}" --selector=node-role.kubernetes.io/master
  save resources/secrets-names.txt "${oc[@]}" secrets --all-namespaces
  save resources/machineconfigs-names.txt "${oc[@]}" machineconfigs
}

collect_whole_journal() {
  journal journals/journal.log --output=with-unit
}

parts=(progress units journals system whole_journal containers)
if $IS_BOOTSTRAP; then parts+=(rendered_assets resources); fi
for part in "${parts[@]}"; do
  echo "Collecting ${part//_/ }" >&2
  "collect_$part"
  send
done
