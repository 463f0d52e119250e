# shellcheck shell=bash
# The order of an update, and of the restore that follows a failure.
# Reads: RUNTIME, KUBELET and CONTROL_PLANE, each empty or `yes`; ADDONS and UPGRADE.
# shellcheck disable=SC2154,SC2034,SC2004

# An update that was never committed stays the pending one, so that a restore goes back to the last accepted state.
begin_update() {
  local name
  say 'saving the current state'
  # After an upgrade by hand, the saved static pods would be a downgrade.
  if [[ -d $pending && ! -e $pending/packages && $(<"$pending/kubeadm-version") != "$(kubeadm_version)" ]]; then keep_as backup; fi
  if [[ ! -d $pending ]]; then
    rm -rf "$pending.part"
    mkdir "$pending.part"
    touch "$pending.part/changed"
    kubeadm_version >"$pending.part/kubeadm-version"
    resource_settings >"$pending.part/resource-settings"
    for name in $(local_services) $(local_components); do echo "$name $(identity_of "$name")"; done >"$pending.part/processes"
    sync "$pending.part"/* "$pending.part"
    move_into_place "$pending.part" "$pending"
  fi
  load_changes
  put_lost_manifests_back
}

# The services come first, so that a kubelet which does not start leaves the static pods untouched.
settle_services() {
  activate_system
  restart_services
  wait_for_services
}

settle_static_pods() {
  restart_static_pods
  wait_for_node
  forget_changes
}

update() {
  begin_update
  deliver_files
  # kubeadm copies the proxy's variables into the static pods.
  if has_changed /etc/installer/proxy.env; then CONTROL_PLANE=yes; fi
  if has_changed '/etc/containerd/*'; then RUNTIME=yes; fi
  if [[ -n $CONTROL_PLANE$UPGRADE ]]; then check_edited_pods; fi
  update_trust
  if [[ -n $RUNTIME ]]; then configure_runtime; fi

  if [[ -n $UPGRADE ]]; then
    # The downloads may need the new proxy or mirrors.
    settle_services
    note_static_pods
    settle_static_pods
    upgrade
    configure_runtime
  fi

  if [[ -n $KUBELET ]]; then write_kubelet_files; fi
  settle_services
  note_static_pods
  if [[ -n $CONTROL_PLANE ]] && is_control_plane; then
    write_static_pods
    put_static_pods
    remove_unwanted_files
  fi
  settle_static_pods
  if [[ -n $ADDONS ]] && is_control_plane; then write_addons; fi
}

# go_on_after FUNCTION: its failure is reported, but does not keep the rest of the node from being restored.
go_on_after() {
  ("$1") || true
  load_changes
}

restore() {
  local name identity
  say 'restoring the previous state'
  load_changes
  while read -r name identity; do spared[$name]=$identity; done <"$pending/processes"
  keep_what_is_upgraded
  note_static_pods
  # The files come first, since a wrong proxy or a missing CA can be why apt failed. apt writes its own again.
  put_files_back
  go_on_after update_trust
  go_on_after put_packages_back
  put_files_back
  go_on_after activate_system
  restart_services
  restart_static_pods
  # The kubelet waits longer and longer before it starts a crashed container again, and forgets that in a restart.
  if ((${#stop_at[@]})) && [[ ! -v 'replaced[kubelet]' ]]; then restart_unit kubelet; fi
  wait_for_node
  [[ -e $error_file ]] || keep_as discarded
}
