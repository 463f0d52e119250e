# shellcheck shell=bash
# How the job of an update shows progress, runs other programs and fails.
# shellcheck disable=SC2154

say() {
  echo "$1" >>"$job/progress"
  echo "$(date -u +%FT%TZ) $1"
}

# fail PROBLEM [QUOTE]
fail() {
  printf '%s\n' "$@" | grep . | tee -a "$error_file"
  exit 1
}

# Prints the last lines of a program's log that report an error, or else just its last lines.
error_lines() {
  local log
  log=$(grep -v -e '^ *$' -e 'stack trace of this error' | tail -n 2000) || true
  {
    grep -E '^(Error|error|panic|fatal)|^[EF][0-9]{4} |^E: |\[ERROR |level=(error|fatal)|"level":"(error|fatal|panic)"|"err":' <<<"$log" ||
      echo "$log"
  } | uniq | tail -n 3 | cut -c 1-1500
}

# Gives this shell the variables that a step of the first boot has, from the files as they are now.
load_environment() {
  local line value
  set -a
  # shellcheck source=/dev/null
  source /etc/installer/node.env
  set +a
  [[ -e /etc/installer/proxy.env ]] || return 0
  # The file is in systemd's syntax, in which only the backslash is special inside quotes.
  while IFS= read -r line; do
    [[ $line == [A-Za-z]*=\"*\" ]] || continue
    value=${line#*=\"}
    # shellcheck disable=SC2162
    IFS= read value <<<"${value%\"}"
    export "${line%%=*}=$value"
  done </etc/installer/proxy.env
}

# node_setting NAME: prints a variable of node.env.
node_setting() {
  (load_environment && echo "${!1:-}")
}

# try SECONDS COMMAND...: runs it with the node's variables. Its output goes to the log, and to the file `output`.
try() {
  local status=0
  (load_environment && exec timeout --kill-after 10 "$@") &>"$job/output" 9<&- || status=$?
  ((status != 124)) || echo "error: it did not finish within $1 s" >>"$job/output"
  cat "$job/output"
  return $status
}

# run NAME SECONDS COMMAND...: like `try`, but a failure ends the stage, and quotes the command's error.
run() {
  try "${@:2}" || fail "$1 failed" "$(error_lines <"$job/output")"
}
