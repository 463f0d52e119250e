# shellcheck shell=bash
# Gives the container runtime its mirrors, logins and pause image again, by the steps of the first boot.
# shellcheck disable=SC2154

containerd_config=/etc/containerd/config.toml
# The hash of that file as an update last wrote it.
written_hash=$state/containerd-config.sha256
runtime=containerd
if command -v crio >/dev/null; then runtime=crio; fi

configure_runtime() {
  [[ -e $steps/35-registries.sh || -e $containerd_config.original ]] || return 0
  say "configuring $runtime"
  changing "$containerd_config"{,.original} /etc/containerd/installer-cri.toml /etc/crio/crio.conf.d/50-installer.conf \
    /etc/systemd/system/containerd.service.d/99-installer.conf -- run_registry_steps
  hash_of "$containerd_config" >config.sha256
  put "$written_hash" config.sha256
}

run_registry_steps() {
  local step
  if [[ -e $containerd_config.original ]]; then
    if [[ -z ${written[$containerd_config.original]:-} ]] && was_edited; then adopt_edits; fi
    # The step leaves the config alone if it has nothing to add, so what it added last time must go first.
    if [[ $(hash_of "$containerd_config") != "$(hash_of "$containerd_config.original")" ]]; then
      replace "$containerd_config" "$containerd_config.original"
    fi
  fi
  for step in "$steps"/{35-registries,36-check-mirrors}.sh; do
    if [[ -e $step ]]; then run "${step##*/}" 300 bash -e "$step"; fi
  done
}

# Whether somebody else has changed containerd's config since it was written, as the installer of a GPU's runtime does.
was_edited() {
  [[ -s $containerd_config ]] || return 1
  if [[ -e $written_hash ]]; then
    [[ $(hash_of "$containerd_config") != "$(<"$written_hash")" ]]
  else
    [[ $containerd_config -nt $done_steps/35-registries.sh ]]
  fi
}

# Makes the edited config the one that the step starts from, without the logins and the pause image that the step added.
adopt_edits() {
  local logins repository
  logins=$(earlier_file /etc/installer/registry-logins.toml)
  [[ -e $logins ]] || logins=/dev/null
  # shellcheck source=/dev/null
  repository=$(source "$(earlier_file /etc/installer/node.env)" && echo "${IMAGE_REPOSITORY:-registry.k8s.io}")
  install -m 600 /dev/null config.toml
  awk -v logins="$logins" '
    function bare(text) { gsub(/[ \t"\047]/, "", text); return text }
    function end_table() { if (!is_ours) printf "%s", table; table = ""; is_ours = 0 }
    BEGIN { while ((getline line <logins) > 0) if (line ~ /^auth = /) ours[bare(line)] }
    /^[ \t]*\[/ { end_table() }
    bare($0) in ours { is_ours = 1 }
    { table = table $0 "\n" }
    END { end_table() }' "$containerd_config" |
    sed -E -e "s#^( *sandbox(_image)? = .)$repository/pause:#\1registry.k8s.io/pause:#" \
      -e "s#./etc/containerd/installer-cri\.toml.,?##" >config.toml
  replace "$containerd_config.original" config.toml
}
