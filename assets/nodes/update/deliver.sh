# shellcheck shell=bash
# Writes the files that the node should have, and removes those that it should have no longer.
# Reads: the file `files.list`, with a mode and a path for each of files/0, files/1 and so on, each ended by a NUL.
# shellcheck disable=SC2154,SC2034

# The files that were delivered: an origin and a path, each ended by a NUL. The origin is `created` if nothing was there
# before, `replaced` if something was, and `booted` for one of node.files from the first boot, of which that is not known.
delivered_list=$state/delivered
# A line for each of node.files as it was last delivered: the start of its SHA-256, its mode and its path.
user_files=/etc/installer/user-files
# By path: the source of its content; its origin; its hash and mode in that list, before and after the update.
declare -A wanted=() delivered=() listed_before=() listed_now=()
# The paths that this run has given the directory's content.
declare -A written=()

# Prints the files that a first boot can have written under names that are ours alone.
own_files() {
  printf '%s\n' /etc/installer/patches/* /etc/installer/{kubelet-flags,proxy.env,registry-logins.toml,user-files} \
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

# read_user_files ARRAY FILE
read_user_files() {
  local -n listed=$1
  local hash mode path
  [[ -e $2 ]] || return 0
  while IFS=' ' read -r hash mode path; do
    while IFS= read -r -d '' path; do listed["$path"]="$hash $mode"; done < <(destinations "$path")
  done <"$2"
}

# Whether the OS has a file of its own at that path, so that the machine may need one there.
belongs_to_os() {
  case $1 in
    /etc/@(hosts|hostname|fstab|crypttab|resolv.conf|nsswitch.conf|environment|machine-id|localtime|timezone)) return 0 ;;
    /etc/@(passwd|group|shadow|gshadow|subuid|subgid|sudoers|modules|profile|locale.conf|default/locale)) return 0 ;;
    /etc/@(apt/sources.list|containerd/config.toml*|netplan/*|network/interfaces*|systemd/network/*)) return 0 ;;
    /etc/NetworkManager/system-connections/* | /etc/pam.d/* | /etc/ssh/ssh_host_* | */.ssh/*) return 0 ;;
  esac
  # ostree and Flatcar keep the image's /etc below /usr, and ucf manages files that no Debian package lists.
  exists "/usr$1" || exists "/usr/share/flatcar$1" || grep -qsF "  $1" /var/lib/ucf/hashfile ||
    dpkg-query --search "$1" &>/dev/null || rpm --query --file "$1" &>/dev/null
}

# Fills `wanted` with the source of each path, and `delivered` with the origin of each that is or was ours.
read_lists() {
  local index=0 mode origin path
  if [[ -e $delivered_list ]]; then
    while IFS= read -r -d '' origin && IFS= read -r -d '' path; do delivered[$path]=$origin; done <"$delivered_list"
  fi
  read_user_files listed_before "$(earlier_file $user_files)"
  for path in "${!listed_before[@]}"; do : "${delivered[$path]:=booted}"; done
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
  read_user_files listed_now "${wanted[$user_files]:-}"
}

store_delivered() {
  local path
  while IFS= read -r -d '' path; do
    printf '%s\0' "${delivered[$path]}" "$path"
  done < <(printf '%s\0' "${!delivered[@]}" | sort -z) >delivered
  put "$delivered_list" delivered
}

# One of node.files is written only if it has changed in the directory, since a command of the first boot or an
# administrator may have changed it on the machine.
deliver_user_file() {
  local path=$1 earlier hash
  earlier=$(earlier_file "$path")
  if [[ ${listed_before[$path]:-} == "${listed_now[$path]}" ]]; then
    # An interrupted update may have written what the directory has dropped again since.
    if [[ $earlier != "$path" && -f $earlier && $(fingerprint "$path") != "$(fingerprint "$earlier")" ]]; then replace "$path" "$earlier"; fi
    return 0
  fi
  hash=$(hash_of "$earlier")
  if [[ -n $hash && $hash != "$(hash_of "${wanted[$path]}")" ]]; then
    if [[ -n ${listed_before[$path]:-} && ${listed_before[$path]} != "${hash:0:16} "* ]]; then
      warn_of_loss "$path was changed on the machine, and is replaced with the new content from the install directory"
    elif ! had_record; then
      warn_of_loss "$path differs from the file in the install directory, and is replaced"
    fi
  fi
  put "$path" "${wanted[$path]}"
  written[$path]=1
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
  for path in "${!wanted[@]}"; do
    if [[ -n ${listed_now[$path]:-} ]]; then deliver_user_file "$path"; else put "$path" "${wanted[$path]}"; fi
  done
  remove_unwanted_files
}

# A file that a static pod names stays until that pod's manifest has changed.
remove_unwanted_files() {
  local path
  for path in "${!delivered[@]}"; do
    if [[ -n ${wanted[$path]:-} ]] || grep -qsF -- "$path" /dev/null "$manifests"/{etcd,kube-*}.yaml; then continue; fi
    if [[ ${delivered[$path]} == created ]] || { [[ ${delivered[$path]} == booted ]] && ! belongs_to_os "$path"; }; then
      remove "$path"
    elif exists "$path"; then
      say "warning: $path was removed from the config, but is kept because it may belong to the OS"
    fi
    unset 'delivered[$path]'
  done
  store_delivered
}
