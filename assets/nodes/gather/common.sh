# shellcheck shell=bash
# Collects files in the folder `out`, and sends them to standard output. Each part is a .tar.gz of its own, so that what
# was sent is of use even if the host hangs later. Standard error becomes gather.log.
# Reads: TIME_LIMIT, in seconds.

max_file_bytes=$((16 << 20))
mkdir out

has() {
  command -v "$1" >/dev/null
}

# limited COMMAND...: runs it for at most 30 seconds, and not at all once the time is up.
limited() {
  local status=0
  if ((SECONDS >= TIME_LIMIT)); then
    echo "Skipped because of the timeout: $*" >&3
    return 1
  fi
  timeout --kill-after=2 30 "$@" </dev/null || status=$?
  if ((status == 124 || status == 137)); then echo "Timed out: $*" >&3; fi
  return $status
}

# save FILE COMMAND...: the end of its output and its errors. A program that the host lacks leaves no file.
save() {
  local file=out/$1
  has "$2" || return 0
  mkdir -p "${file%/*}"
  limited "${@:2}" 2>&1 | tail -c $max_file_bytes >"$file"
  # The cut may have gone through a secret, whose rest would not be recognised.
  if (($(stat -c %s "$file") == max_file_bytes)); then sed -i '1c [The start of this file is left out.]' "$file"; fi
}

# copy FILE PATH: the end of a file, if the host has it.
copy() {
  if [[ -f $2 ]]; then save "$1" tail -c $max_file_bytes "$2"; fi
}

# journal FILE OPTION...: leaves no file if the journal has no such entry.
journal() {
  save "$1" journalctl --no-pager --quiet --lines=100000 "${@:2}"
  [[ -s out/$1 ]] || rm -f "out/$1"
}

# Sends what has been collected, and frees its memory.
send() {
  tar -C out -cz . || exit
  rm -rf out
  mkdir out
}

exec 3>&2
