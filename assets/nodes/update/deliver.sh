# shellcheck shell=bash
# Writes the files that the node should have, and removes those that it should have no longer.
# Reads: the file `files.list`, with a mode and a path for each of files/0, files/1 and so on, each ended by a NUL.
# shellcheck disable=SC2154

# The files that updates have delivered: `created` or `replaced`, and the path, each ended by a NUL. A replaced file may
# be one that the OS needs, such as /etc/hosts, so only a created one is ever removed.
delivered_list=$state/delivered
declare -A wanted=() delivered=()

# Prints the files that a first boot can have written under names that are ours alone.
own_files() {
  printf '%s\n' /etc/installer/patches/* /etc/installer/{proxy.env,registry-logins.toml} \
    /etc/installer/{add-logins,block-metadata,convert-mirrors}.sh \
    "$steps"/{11-trust,35-registries,36-check-mirrors,45-aws}.sh \
    /etc/systemd/system/*.service.d/installer-{metadata,proxy}.conf \
    {/etc/ssl/certs,/etc/pki/ca-trust/source/anchors,/usr/local/share/ca-certificates}/installer-[0-9]*.{crt,pem} \
    /etc/containers/registries.conf.d/50-installer.conf \
    /etc/systemd/timesyncd.conf.d/installer.conf /etc/chrony/sources.d/installer.sources
  [[ ! -e /etc/installer/registry-logins.toml ]] || echo /var/lib/kubelet/config.json
  grep -lxF '# Written by installer.' /dev/null /etc/containerd/certs.d{,.original}/*/hosts.toml || true
}

# Prints where a file goes, ended by a NUL. 35-registries.sh derives containerd's files from copies named `.original`.
destinations() {
  if [[ $1 == "$containerd_config" && -e $1.original ]]; then
    printf '%s\0' "$1.original"
    return 0
  fi
  printf '%s\0' "$1"
  if [[ $1 == /etc/containerd/certs.d/* && -d /etc/containerd/certs.d.original ]]; then
    printf '%s\0' "${1/certs.d/certs.d.original}"
  fi
}

# Fills `wanted` with the source of each path, and `delivered` with the origin of each that is or was ours.
read_lists() {
  local index=0 mode origin path
  if [[ -e $delivered_list ]]; then
    while IFS= read -r -d '' origin && IFS= read -r -d '' path; do delivered[$path]=$origin; done <"$delivered_list"
  fi
  while IFS= read -r path; do
    # Debian's links to the trusted certificates have our names too.
    if [[ -f $path && ! -L $path ]]; then delivered[$path]=created; fi
  done < <(own_files)
  while IFS= read -r -d '' mode && IFS= read -r -d '' path; do
    chmod "$mode" "files/$index"
    while IFS= read -r -d '' path; do
      wanted[$path]=files/$index
      if ! exists "$path"; then delivered[$path]=created; else : "${delivered[$path]:=replaced}"; fi
    done < <(destinations "$path")
    index=$((index + 1))
  done <files.list
}

store_delivered() {
  local path
  while IFS= read -r -d '' path; do
    printf '%s\0' "${delivered[$path]}" "$path"
  done < <(printf '%s\0' "${!delivered[@]}" | sort -z) >delivered
  put "$delivered_list" delivered
}

deliver_files() {
  local path
  say 'writing the files'
  read_lists
  store_delivered
  # A step of the first boot must not run at the next boot, so it is marked as done before it exists.
  mkdir -p "$done_steps"
  for path in "${!wanted[@]}"; do
    if [[ $path == "$steps"/* && ! -e $path ]]; then touch "$done_steps/${path##*/}" && sync "$done_steps"; fi
  done
  for path in "${!wanted[@]}"; do put "$path" "${wanted[$path]}"; done
  remove_unwanted_files
}

# A file that a static pod names stays until that pod's manifest has changed.
remove_unwanted_files() {
  local path
  for path in "${!delivered[@]}"; do
    if [[ -n ${wanted[$path]:-} ]] || grep -qsF -- "$path" /dev/null "$manifests"/{etcd,kube-*}.yaml; then continue; fi
    if [[ ${delivered[$path]} == created ]]; then
      remove "$path"
    elif exists "$path"; then
      say "warning: $path stays, although the config no longer has it, since it may belong to the OS"
    fi
    unset 'delivered[$path]'
  done
  store_delivered
}
