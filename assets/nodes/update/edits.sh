# shellcheck shell=bash
# Finds what was changed on the machine itself, so that an update keeps it or says that it is lost.
# shellcheck disable=SC2154

# The directory's kubelet flags, as the first boot or the last update delivered them.
kubelet_flags=/etc/installer/kubelet-flags
# A copy of each static pod's manifest as an update last wrote it.
written_pods=$state/static-pods

# A node that an earlier release made has nothing that says what it got.
had_record() {
  [[ -e $(earlier_file /etc/installer/record.json) ]]
}

warn_of_loss() {
  local backup=backup
  if [[ -n $UPGRADE ]] && is_control_plane; then backup=before-upgrade; fi
  say "warning: $1; the previous file is saved in $state/$backup"
}

kubelet_flag_names() {
  grep -oE '[" ]--[^ ="]+' "$1" | cut -c 2- | sort -u || true
}

# keep_own_flags FILE: merges the machine's own flags into the kubeadm-flags.env that kubeadm has generated.
keep_own_flags() {
  local kept
  bash merge-flags.sh "$(earlier_file $kubelet_flags)" $kubelet_flags "$(earlier_file "${kubelet_files[1]}")" "$1" >merged 2>lost
  kept=$(comm -23 <(kubelet_flag_names merged) <(kubelet_flag_names "$1") | paste -sd' ')
  # Without a record, they may as well be flags that the directory once had.
  if [[ -n $kept ]] && ! had_record; then
    say "warning: the kubelet keeps flags that are not in the install directory: $kept; to drop them, edit ${kubelet_files[1]}"
  fi
  cat merged >"$1"
  if [[ -s lost ]]; then warn_of_loss "the install directory overrides these kubelet settings, which were changed on the machine: $(paste -sd' ' lost)"; fi
}

# Without a copy, only its time tells whether a manifest is as kubeadm wrote it.
is_pod_edited() {
  if [[ -e $written_pods/$1.yaml ]]; then
    [[ $(hash_of "$manifests/$1.yaml") != "$(hash_of "$written_pods/$1.yaml")" ]]
  else
    [[ $manifests/$1.yaml -nt $done_steps/50-kubeadm.sh ]]
  fi
}

# flags_in MANIFEST...
flags_in() {
  sed -nE "s/^ *- ['\"]?(--[^'\"]*).*/\1/p" "$@" 2>/dev/null | sort -u || true
}

# Names the flags that were put into the static pods by hand, and that the directory does not have. Before records, that
# was the only way to change a running node, so such a node is left alone rather than lose one.
check_edited_pods() {
  local name edited=() own gone
  for name in $(local_components); do
    if is_pod_edited "$name"; then edited+=("$name"); fi
  done
  # After kubeadm has begun an upgrade, the edits are gone already.
  if ((${#edited[@]} == 0)) || [[ -e $pending/kubeadm-started ]]; then return 0; fi
  say 'looking for flags that were set by hand'
  # In the installed version, so that no flag differs only because of an upgrade.
  stage_static_pods "$(kubeadm_version)"
  for name in "${edited[@]}"; do
    own=$(comm -23 <(flags_in "$manifests/$name.yaml") <(flags_in {"$staged/manifests","$written_pods"}/"$name.yaml") | cut -d= -f1 | sort -u)
    [[ -n $own ]] || continue
    gone=$(comm -23 <(echo "$own") <(flags_in "$staged/manifests/$name.yaml" | cut -d= -f1 | sort -u) | paste -sd' ')
    if [[ -n $gone ]] && ! had_record; then
      fail "$manifests/$name.yaml has flags that are not in the install directory, and an update would drop them" "$gone" \
        'add them to kubeadm/init.yaml, or remove them from that file on the node'
    fi
    warn_of_loss "$manifests/$name.yaml was edited on the machine, and this update removes or changes its ${own//$'\n'/ }"
  done
}
