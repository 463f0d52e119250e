# shellcheck shell=bash
# Makes changed files take effect. It decides by the changed paths alone, so an update and a restore share it.
# Reads: the files units.list and activation.sh, and 11-trust.sh.
# shellcheck disable=SC2154,SC2034,SC2004

kubelet_files=(/var/lib/kubelet/{config.yaml,kubeadm-flags.env})
trust_files=('/usr/local/share/ca-certificates/*' '/etc/pki/ca-trust/*' '/etc/ssl/certs/*')
# During a restore, the processes from before the update. One that still runs has never seen the new files.
declare -A spared=()

# is_spared NAME
is_spared() {
  [[ -n ${spared[$1]:-} && ${spared[$1]} == "$(identity_of "$1")" ]]
}

has_unit_changed() {
  has_changed "/etc/systemd/system/$1" "/etc/systemd/system/$1.d/*"
}

update_trust() {
  if has_changed "${trust_files[@]}"; then run 'updating the trusted certificates' 300 bash -e 11-trust.sh; fi
}

activate_system() {
  local path name
  if has_changed '/etc/systemd/system/*'; then systemctl daemon-reload; fi
  while read -r -u 3 name; do
    # installer-node.service belongs to the first boot.
    if [[ $name != installer-node.service ]] && has_changed "/etc/systemd/system/$name"; then
      systemctl enable "$name"
      if [[ $name == *.timer ]]; then systemctl restart "$name"; fi
    fi
  done 3<units.list
  for path in "${!changed[@]}"; do
    if [[ $path == /etc/sysctl.d/*.conf && -e $path ]]; then run "sysctl -p $path" 60 sysctl -e -p "$path"; fi
  done
  if has_changed '/etc/chrony*' '/etc/systemd/timesyncd*'; then run 'restarting the time service' 120 bash -e activation.sh; fi
  if has_changed '/etc/keepalived/*' /etc/installer/vip.sh || has_unit_changed keepalived.service; then
    run 'restarting keepalived' 120 systemctl try-restart keepalived
  fi
}

# containerd reads certs.d at each pull.
must_restart_runtime() {
  has_changed "$containerd_config" /etc/containerd/installer-cri.toml '/etc/containerd/conf.d/*' '/etc/crio/*' \
    '/etc/containers/*' /etc/installer/proxy.env "${trust_files[@]}" || has_unit_changed "$runtime.service"
}

must_restart_kubelet() {
  local path
  if has_changed "${kubelet_files[@]}" /var/lib/kubelet/config.json /usr/bin/kubelet /etc/{default,sysconfig}/kubelet \
    /etc/installer/{proxy.env,block-metadata.sh} || has_unit_changed kubelet.service; then return 0; fi
  for path in "${!changed[@]}"; do
    # Its settings may name the file, or the folder of its drop-ins.
    if grep -qsF -e "$path" -e "--config-dir=${path%/*} " -e "--config-dir=${path%/*}\"" "${kubelet_files[@]}"; then return 0; fi
  done
  return 1
}

# top_level_settings PATTERN: prints the keys of a YAML document that match, with their values.
top_level_settings() {
  awk -v pattern="$1" '/^[A-Za-z]/ { matches = $0 ~ pattern } matches'
}

# Prints the settings on which the checkpoints of the kubelet's CPU and memory managers depend.
resource_settings() {
  top_level_settings '^((cpu|memory)ManagerPolicy|reserved|(kube|system)Reserved:)' <"${kubelet_files[0]}" || true
  grep -oE -e '--((cpu|memory)-manager-policy|reserved-|(kube|system)-reserved=)[^ "]*' "${kubelet_files[1]}" || true
}

restart_unit() {
  say "restarting $1"
  replaced[$1]=$(process_of "$1")
  touch "$job/$1-restarted"
  systemctl reset-failed "$1" || true
  # The wait that follows reports a failure, with the service's own error.
  timeout "$TIMEOUT" systemctl restart "$1" || true
}

# The kubelet refuses to start with checkpoints that other settings have made.
restart_kubelet() {
  if [[ $(resource_settings) != "$(<"$pending/resource-settings")" ]]; then
    timeout "$TIMEOUT" systemctl stop kubelet
    rm -f /var/lib/kubelet/{cpu,memory}_manager_state
    resource_settings | write_state resource-settings
  fi
  restart_unit kubelet
}

# Restarts the runtime and the kubelet if their files have changed. Running containers are not affected.
restart_services() {
  if must_restart_runtime && ! is_spared "$runtime"; then
    restart_unit "$runtime"
    # A kubelet that starts shows that the runtime's CRI works.
    restart_kubelet
  elif must_restart_kubelet && ! is_spared kubelet; then
    restart_kubelet
  fi
}

# has_mounted_file_changed COMPONENT
has_mounted_file_changed() {
  local manifest=$manifests/$1.yaml path mount
  for path in "${!changed[@]}"; do
    if [[ $path == "$pki"/@(apiserver|etcd/server|etcd/peer).@(crt|key) ]]; then
      # Other components mount the same folder, and do not read these.
      if grep -qF "=$path" "$manifest"; then return 0; fi
      continue
    fi
    while read -r mount; do
      if [[ $path == "$mount" || $path == "${mount%/}"/* ]]; then return 0; fi
    done < <(sed -nE "/hostPath:/,/path:/ s/^ *path: ['\"]?([^'\"]*).*/\1/p" "$manifest")
  done
  return 1
}

# Lets another node take the VIP now, and not only once keepalived has noticed that this API server is gone.
hand_over_vip() {
  local vip
  vip=$(node_setting VIP)
  if [[ -n $vip && -n $(ip -o address show to "$vip") ]]; then systemctl try-restart keepalived; fi
}

# Notes which process and pod each component has, before any manifest is replaced.
note_static_pods() {
  local name
  for name in $(local_components); do
    noted_process[$name]=$(process_of "$name")
    noted_pod[$name]=$(pod_of "${noted_process[$name]}")
    noted_manifest[$name]=$(hash_of "$manifests/$name.yaml")
  done
  watch_processes
}

# The kubelet replaces a pod whose manifest has changed. Any other that must restart is stopped here, and the kubelet
# starts it again.
restart_static_pods() {
  local name
  for name in $(local_components); do
    if [[ $(hash_of "$manifests/$name.yaml") != "${noted_manifest[$name]:-}" ]]; then
      if is_spared "$name"; then continue; fi
      replaced_pod[$name]=${noted_pod[$name]:-}
      # The kubelet reads the folder every 20 s. If the pod still runs then, it has found no difference.
      stop_at[$name]=$((SECONDS + 25))
    elif has_changed "$manifests/$name.yaml" || has_mounted_file_changed "$name"; then
      if is_spared "$name"; then continue; fi
      if [[ $name == @(etcd|kube-apiserver) ]]; then hand_over_vip; fi
      stop_at[$name]=$SECONDS
    else
      continue
    fi
    say "restarting $name"
    replaced[$name]=${noted_process[$name]:-}
  done
}
