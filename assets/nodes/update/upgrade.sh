# shellcheck shell=bash
# Upgrades Kubernetes with apt and `kubeadm upgrade`, and undoes as much of that as is safe.
# Reads: UPGRADE (apply or node), and the files upgrade.json and 20-install-apt.sh.
# shellcheck disable=SC2154

installed_version() {
  dpkg-query --show --showformat '${db:Status-Status} ${Version}' "$1" 2>/dev/null | sed -n 's/^installed \([^-]*\).*/\1/p' || true
}

# install_packages VERSION NAME...
install_packages() {
  local name is_needed=
  for name in "${@:2}"; do
    # A run that was cut short may have installed the package, but not held it.
    [[ $(installed_version "$name") == "$1" && -n $(apt-mark showhold "$name") ]] || is_needed=1
  done
  [[ -n $is_needed ]] || return 0
  say "installing ${*:2} $1"
  if [[ " ${*:2} " == *' kubelet '* ]]; then mark_changed /usr/bin/kubelet; fi
  run apt 1800 env KUBERNETES_VERSION="$1" NEEDRESTART_SUSPEND=1 bash -e 20-install-apt.sh "${@:2}"
}

save_packages() {
  local name
  save /etc/apt/sources.list.d/kubernetes.list
  save /etc/apt/keyrings/kubernetes.asc
  [[ ! -e $pending/packages ]] || return 0
  for name in kubeadm kubectl kubelet; do echo "$name $(installed_version $name)"; done | write_state packages
}

put_packages_back() {
  local name version
  [[ -e $pending/packages ]] || return 0
  while read -r -u 3 name version; do
    if [[ -n $version && $(installed_version "$name") != "$version" ]]; then install_packages "$version" "$name"; fi
  done 3<"$pending/packages"
}

image_of() {
  sed -n 's/^ *image: //p' "$1" 2>/dev/null || true
}

# has_new_image COMPONENT: whether `kubeadm upgrade` has left that static pod with another image.
has_new_image() {
  local file=$manifests/$1.yaml
  [[ -e $pending/kubeadm-started && -s $file && $(image_of "$file") != "$(image_of "$(earlier_file "$file")")" ]]
}

upgrade() {
  local version running
  version=$(node_setting KUBERNETES_VERSION)
  command -v apt-get >/dev/null || fail 'the node has no apt, so it cannot be upgraded in place'
  running=$(image_of "$manifests/kube-apiserver.yaml" | sed -nE '1s/.*:v([0-9]+\.[0-9]+)\..*/\1/p')
  printf '%s\n' "$running" "${version%.*}" | sort -CV || fail "the node runs Kubernetes $running, and cannot be downgraded to $version"
  save_packages
  install_packages "$version" kubeadm
  run_kubeadm_upgrade "$version"
  if is_control_plane; then keep_upgrade; fi
  install_packages "$version" kubelet kubectl
}

run_kubeadm_upgrade() {
  local name file process command=(kubeadm upgrade "$UPGRADE" --config upgrade.json)
  [[ $UPGRADE != apply ]] || command+=("v$1")
  for name in "${components[@]}"; do
    file=$manifests/$name.yaml
    if [[ -s $file ]]; then save "$file"; fi
  done
  write_state kubeadm-started </dev/null
  if is_control_plane; then
    hand_over_vip
    wait_for_endpoint
  fi
  say "running kubeadm upgrade $UPGRADE"
  for file in "${kubelet_files[@]}"; do save "$file"; done
  start_watching
  # Older versions refuse --yes beside --config, so the answer goes to the question. The time is enough for kubeadm to
  # pull the images, to wait for each static pod, and to put them back by itself.
  try 3600 "${command[@]}" <<<y &
  process=$!
  # The kubelet deletes a pod's log with the pod, so the errors are collected while kubeadm runs.
  while kill -0 $process 2>/dev/null; do
    watch_processes
    for name in $(local_components); do
      if is_crashing "$name"; then errors_of "$name" >"$job/$name.crash"; fi
    done
    if is_new_api_server_crashing; then stop_kubeadm $process; fi
    sleep 1
  done
  if ! wait $process; then
    for name in "${components[@]}"; do
      if [[ -s $job/$name.crash ]]; then fail "kubeadm upgrade $UPGRADE failed, and $name has crashed" "$(<"$job/$name.crash")"; fi
    done
    fail "kubeadm upgrade $UPGRADE failed" "$(error_lines <"$job/output")"
  fi
  mark_changed "${kubelet_files[0]}"
  sync
}

# Only the starts of the new version count, and only those at which etcd was there for it.
is_new_api_server_crashing() {
  if has_new_image kube-apiserver && { [[ ! -e $manifests/etcd.yaml ]] || is_healthy etcd "$(process_of etcd)" >/dev/null; }; then
    is_crashing kube-apiserver
  else
    ignore_earlier_starts kube-apiserver
    return 1
  fi
}

# stop_kubeadm PARENT_PROCESS: kubeadm would wait five minutes before it gave up and put its static pods back, so the
# restore does that now. The scheduler is its last pod, after which it changes the cluster's own record.
stop_kubeadm() {
  if has_new_image kube-scheduler; then return 0; fi
  touch "$job/has-stopped-kubeadm"
  pkill -P "$1" || true
  wait "$1" || true
  fail 'the new version of kube-apiserver does not start' "$(errors_of kube-apiserver)"
}

# kubeadm moves a manifest away before it moves the new one in, and does not sync it.
put_lost_manifests_back() {
  local name file
  [[ -e $pending/kubeadm-started ]] || return 0
  for name in "${components[@]}"; do
    file=$manifests/$name.yaml
    if [[ ! -s $file && -s $pending/files$file ]]; then replace "$file" "$pending/files$file"; fi
  done
}

# Makes the upgraded control plane the state to go back to, with the files that it may need. From here on, only the
# kubelet goes back to what it was before the upgrade.
keep_upgrade() {
  local kind path
  sync
  if [[ ! -e $pending/is-copied ]]; then
    rm -rf "$state/before-upgrade"
    cp -a "$pending" "$state/before-upgrade"
    sync
    write_state is-copied </dev/null
  fi
  for kind in files absent; do
    while IFS= read -r -d '' path; do
      [[ $path == @("${kubelet_files[0]}"|"${kubelet_files[1]}"|"$kubelet_flags") ]] || rm "$pending/$kind$path"
    done < <(saved_paths $kind)
  done
  sed '/^kubelet /!d' "$pending/packages" | write_state packages
  write_state keeps-upgrade </dev/null
}

# Decides what a restore must leave as it is. Neither etcd nor an API server that has run can safely be downgraded.
keep_what_is_upgraded() {
  if has_new_image kube-apiserver && [[ ! -e $job/has-stopped-kubeadm ]]; then keep_upgrade; fi
  # It may have been cut short.
  if [[ -e $pending/is-copied && ! -e $pending/keeps-upgrade ]]; then keep_upgrade; fi
  if [[ -e $pending/keeps-upgrade ]]; then
    touch "$job/keeps-upgrade"
  elif has_new_image etcd; then
    touch "$job/keeps-upgrade"
    rm "$pending/files$manifests/etcd.yaml"
  fi
}
