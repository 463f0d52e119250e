# shellcheck shell=bash
# Changes files so that each can be put back, even after a power cut. The folder of the pending update holds:
#   files/PATH    the file as it was
#   absent/PATH   an empty file, if there was none
#   changed       the paths that have changed since the node was last seen healthy, each ended by a NUL
# Both are written before the file is touched. A run that follows an interrupted one therefore restarts what it must,
# although it finds the new files in place.
# shellcheck disable=SC2154

declare -A changed=()

load_changes() {
  local path
  while IFS= read -r -d '' path; do changed[$path]=1; done <"$pending/changed"
}

store_changes() {
  local path
  for path in "${!changed[@]}"; do printf '%s\0' "$path"; done | write_state changed
}

forget_changes() {
  changed=()
  store_changes
}

# write_state NAME: replaces a file of the pending update by standard input.
write_state() {
  cat >"$pending/part"
  sync "$pending/part"
  mv "$pending/part" "$pending/$1"
  sync "$pending"
}

mark_changed() {
  changed[$1]=1
  store_changes
}

# has_changed PATTERN...
has_changed() {
  local path pattern
  for path in "${!changed[@]}"; do
    for pattern; do
      # shellcheck disable=SC2053
      [[ $path != $pattern ]] || return 0
    done
  done
  return 1
}

exists() { [[ -e $1 || -L $1 ]]; }
is_saved() { exists "$pending/files$1" || [[ -f $pending/absent$1 ]]; }

# saved_paths files|absent: each ended by a NUL.
saved_paths() {
  [[ ! -d $pending/$1 ]] || find "$pending/$1" ! -type d -printf '/%P\0'
}

# earlier_file PATH: prints where to read the file as it was before the update. Nothing may be there.
earlier_file() {
  if is_saved "$1"; then echo "$pending/files$1"; else echo "$1"; fi
}

hash_of() {
  if [[ -f $1 ]]; then sha256sum <"$1"; fi
}

# Prints a text that differs if a file's content or mode does.
fingerprint() {
  if [[ -f $1 ]]; then echo "$(stat -L -c %a "$1") $(hash_of "$1")"; fi
}

# move_into_place TEMPORARY PATH: both are in one file system.
move_into_place() {
  [[ -L $1 ]] || sync "$1"
  mv -fT "$1" "$2"
  sync "${2%/*}/"
}

save() {
  local path=$1 copy
  if is_saved "$path"; then return 0; fi
  [[ ! -d $path ]] || fail "$path is a directory, so it cannot be replaced by a file"
  rm -f "$pending/part"
  if exists "$path"; then
    copy=$pending/files$path
    cp -P --preserve=mode,ownership,timestamps "$path" "$pending/part"
  else
    copy=$pending/absent$path
    touch "$pending/part"
  fi
  mkdir -p "${copy%/*}"
  move_into_place "$pending/part" "$copy"
}

# replace PATH SOURCE: replaces a file atomically by a copy of the source, with its mode, owner and time.
# The temporary file's name starts with a dot, so the kubelet does not take it for a static pod.
replace() {
  local part=${1%/*}/.installer-part
  mark_changed "$1"
  mkdir -p "${1%/*}/"
  rm -f "$part"
  cp -P --preserve=mode,ownership,timestamps "$2" "$part"
  move_into_place "$part" "$1"
  if [[ -e /sys/fs/selinux/enforce ]] && command -v restorecon >/dev/null; then restorecon "$1" || true; fi
}

# put PATH SOURCE: gives a file the source's content and mode, unless it has them. An existing file keeps its owner.
put() {
  local mode
  [[ $(fingerprint "$1") != "$(fingerprint "$2")" ]] || return 0
  save "$1"
  if [[ -f $1 ]]; then
    # chown clears the setuid bit.
    mode=$(stat -c %a "$2")
    chown --reference "$1" "$2"
    chmod "$mode" "$2"
  fi
  echo "writing $1"
  replace "$1" "$2"
}

remove() {
  exists "$1" || return 0
  save "$1"
  mark_changed "$1"
  if [[ $1 == /etc/systemd/system/installer-*.@(service|timer) ]]; then systemctl disable --now "${1##*/}" || true; fi
  echo "removing $1"
  rm -f "$1"
  sync "${1%/*}/"
}

# changing PATH... -- COMMAND...: runs a command that may write those files itself.
changing() {
  local path paths=()
  local -A before=()
  while [[ $1 != -- ]]; do paths+=("$1") && shift; done
  for path in "${paths[@]}"; do
    save "$path"
    [[ -n ${changed[$path]:-} ]] || before[$path]=$(hash_of "$path")
    changed[$path]=1
  done
  store_changes
  "${@:2}"
  for path in "${!before[@]}"; do
    [[ $(hash_of "$path") != "${before[$path]}" ]] || unset 'changed[$path]'
  done
  sync
  store_changes
}

# Puts every saved file back. Static pods come last, since they may need the others.
put_files_back() {
  local path saved pods=()
  while IFS= read -r -d '' path; do
    saved=$pending/files$path
    if [[ ! -L $saved && $(fingerprint "$path") == "$(fingerprint "$saved")" ]]; then continue; fi
    # An update can stay pending for months, in which the certificate has been renewed.
    if [[ $path == "$pki"/*.@(crt|key) ]] && has_expired "${saved%.*}.crt" && ! has_expired "${path%.*}.crt"; then continue; fi
    if [[ $path == "$manifests"/* ]]; then pods+=("$path"); else replace "$path" "$saved"; fi
  done < <(saved_paths files)
  for path in "${pods[@]}"; do replace "$path" "$pending/files$path"; done
  while IFS= read -r -d '' path; do remove "$path"; done < <(saved_paths absent)
}

has_expired() {
  openssl x509 -noout -in "$1" &>/dev/null && ! openssl x509 -checkend 0 -noout -in "$1" >/dev/null
}
