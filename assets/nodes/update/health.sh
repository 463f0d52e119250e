# shellcheck shell=bash
# Waits until the node's services and static pods are healthy, and finds the error of one that is not.
# It needs neither the API nor crictl: it reads /proc, the logs, and each component's own health endpoint.
# shellcheck disable=SC2154,SC2034

# Each depends on those before it.
components=(etcd kube-apiserver kube-controller-manager kube-scheduler)
# By component: what it had before its manifest was written.
declare -A noted_process=() noted_pod=() noted_manifest=()
# By service or component: the process and the pod that must go, and when that process is told to stop.
declare -A replaced=() replaced_pod=() stop_at=()
# By service: its count of restarts when the watch began. By log file: the component, or `old` if it was there before.
declare -A restarts=() logs=()
has_restarted_services='' watching_since=0 serving_process='' serving_until=0

is_control_plane() { [[ -e $manifests/kube-apiserver.yaml ]]; }
is_service() { [[ $1 == @(kubelet|containerd|crio) ]]; }

local_services() {
  if [[ $(systemctl show --property LoadState --value "$runtime") == loaded ]]; then echo "$runtime"; fi
  echo kubelet
}

local_components() {
  local name
  for name in "${components[@]}"; do
    if [[ -e $manifests/$name.yaml ]]; then echo "$name"; fi
  done
}

# pod_of PROCESS: prints the UID of its static pod. That of any other pod has dashes or underscores.
pod_of() {
  [[ -z $1 ]] || sed -nE '/pod[0-9a-f]{32}/ { s/.*pod([0-9a-f]{32}).*/\1/p; q }' "/proc/$1/cgroup" 2>/dev/null || true
}

# process_of NAME: prints the ID of a service's or a component's process, if it has one.
process_of() {
  local process
  if is_service "$1"; then
    systemctl show --property MainPID --value "$1" | sed '/^0$/d'
    return 0
  fi
  # An ordinary pod may run the same program.
  for process in $(pgrep -x "${1:0:15}"); do
    if [[ -n $(pod_of "$process") ]]; then echo "$process" && return 0; fi
  done
}

# identity_of NAME: prints a text that no other process has, in this boot or another.
identity_of() {
  local process
  process=$(process_of "$1")
  [[ -z $process ]] || echo "$(</proc/sys/kernel/random/boot_id)/$process/$(cut -d' ' -f22 "/proc/$process/stat" 2>/dev/null)"
}

# flag_of PROCESS NAME DEFAULT
flag_of() {
  local value
  value=$(sed -zn "s/^--$2=//p" "/proc/$1/cmdline" 2>/dev/null | tail -zn 1 | tr -d '\0') || true
  echo "${value:-$3}"
}

# kubelet_setting NAME DEFAULT
kubelet_setting() {
  local value
  value=$(sed -n "s/^$1: //p" /var/lib/kubelet/config.yaml 2>/dev/null | tr -d "\"'") || true
  echo "${value:-$2}"
}

# local_host ADDRESS: prints the host of a URL that reaches a server which listens on that address.
local_host() {
  case $1 in
    0.0.0.0 | ::) echo 127.0.0.1 ;;
    *:*) echo "[$1]" ;;
    *) echo "$1" ;;
  esac
}

# ask CURL_ARGUMENT...: succeeds if the answer has status 200, and otherwise prints the checks that fail.
# The server is a process of this machine, and some have self-signed certificates.
ask() {
  local answer
  answer=$(curl -sSk --globoff --noproxy '*' --max-time 5 --write-out '\nHTTP status %{http_code}' "$@" 2>&1) || true
  [[ $answer != *'HTTP status 200' ]] || return 0
  grep -v -e '^\[+\]' -e '^$' -e 'status 000$' <<<"$answer" | head -n 4 || true
  return 1
}

# has_kubelet_started PROCESS: its health endpoint answers long before it has checked its settings against the machine.
# It creates the socket for device plugins after that. One that has run for 90 s has got that far in any case.
has_kubelet_started() {
  [[ ! -e $job/kubelet-restarted || /var/lib/kubelet/device-plugins/kubelet.sock -nt $job/kubelet-restarted ]] ||
    (($(ps -o etimes= -p "$1" || echo 0) >= 90))
}

# answers NAME PROCESS. With a client certificate, since a server may refuse anonymous requests.
answers() {
  local port host url
  case $1 in
    kubelet)
      has_kubelet_started "$2" || { echo 'it has not finished starting' && return 1; }
      port=$(flag_of "$2" healthz-port "$(kubelet_setting healthzPort 10248)")
      host=$(local_host "$(flag_of "$2" healthz-bind-address "$(kubelet_setting healthzBindAddress 127.0.0.1)")")
      [[ $port == 0 ]] || ask "http://$host:$port/healthz"
      ;;
    etcd)
      url=$(flag_of "$2" listen-client-urls https://127.0.0.1:2379)
      ask --cert "$pki/etcd/healthcheck-client.crt" --key "$pki/etcd/healthcheck-client.key" "${url%%,*}/health"
      ;;
    kube-*)
      host=$(local_host "$(flag_of "$2" bind-address 0.0.0.0)")
      case $1 in
        kube-apiserver)
          ask --cert "$pki/apiserver-kubelet-client.crt" --key "$pki/apiserver-kubelet-client.key" \
            "https://$host:$(flag_of "$2" secure-port 6443)/readyz"
          ;;
        kube-controller-manager) ask "https://$host:$(flag_of "$2" secure-port 10257)/healthz" ;;
        kube-scheduler) ask "https://$host:$(flag_of "$2" secure-port 10259)/healthz" ;;
      esac
      ;;
    *) systemctl is-active --quiet "$1" ;;
  esac
}

# is_healthy NAME PROCESS: prints the reason if it is not.
is_healthy() {
  [[ -n $2 ]] || { echo 'it is not running' && return 1; }
  if [[ $2 == "${replaced[$1]:-}" ]] ||
    { [[ -n ${replaced_pod[$1]:-} && $(pod_of "$2") == "${replaced_pod[$1]}" ]] && ((SECONDS < stop_at[$1])); }; then
    echo 'its previous process has not stopped'
    return 1
  fi
  answers "$1" "$2"
}

# log_files COMPONENT: one for each start of its container, the newest first.
log_files() {
  find "$(kubelet_setting podLogsDir /var/log/pods)" -maxdepth 3 -regextype posix-extended \
    -regex ".*/kube-system_$1-[^/]*_[0-9a-f]{32}/$1/[0-9]+\.log" -printf '%T@ %p\n' 2>/dev/null | sort -rn | cut -d' ' -f2- || true
}

# ignore_earlier_starts COMPONENT
ignore_earlier_starts() {
  local file
  while read -r file; do logs[$file]=old; done < <(log_files "$1")
}

start_watching() {
  local name
  watching_since=$(date +%s) logs=()
  for name in $(local_services); do restarts[$name]=$(systemctl show --property NRestarts --value "$name"); done
  for name in "${components[@]}"; do ignore_earlier_starts "$name"; done
}

# journal_of SERVICE [EARLIER_SECONDS [FORMAT]]: what it has logged since the watch began.
journal_of() {
  journalctl --quiet --no-pager --all --output "${3:-cat}" --since "@$((watching_since - ${2:-0}))" --lines 2000 "_SYSTEMD_UNIT=$1.service" || true
}

# Prints the kubelet's reasons for not starting a component's container.
start_errors() {
  journal_of kubelet | grep -E "pod[= ]\\\\?\"(kube-system/)?$1-|/$1\.yaml" |
    grep -E 'ErrImage|InvalidImageName|CreateContainer|RunContainerError|CreatePodSandbox|MountVolume.SetUp failed|process manifest file' || true
}

# is_crashing NAME: whether it has failed twice since the watch began, and is down now.
is_crashing() {
  local file starts=0
  if is_service "$1"; then
    systemctl is-failed --quiet "$1" || (($(systemctl show --property NRestarts --value "$1") >= restarts[$1] + 2))
    return
  fi
  while read -r file; do : "${logs[$file]:=$1}"; done < <(log_files "$1")
  for file in "${!logs[@]}"; do
    [[ ${logs[$file]} != "$1" ]] || starts=$((starts + 1))
  done
  [[ -z $(process_of "$1") ]] || return 1
  # A log is empty between the creation of its container and its start.
  if ((starts >= 2)) && [[ -s $(log_files "$1" | head -n 1) ]]; then return 0; fi
  (($(date +%s) >= watching_since + 30 && $(start_errors "$1" | wc -l) >= 3))
}

errors_of() {
  local file errors running=''
  if is_service "$1"; then
    # If it has crashed, the cause is the last error of an earlier process.
    if is_crashing "$1"; then running=$(process_of "$1"); fi
    journal_of "$1" 10 short-unix | sed -nE "/\[$running\]: /d; s/^[^[]*\[[0-9]+\]: //p" | error_lines | tail -n 1
    return 0
  fi
  errors=$(start_errors "$1" | tail -n 1)
  file=$(log_files "$1" | head -n 1) || true
  if [[ -s $file && ${logs[$file]:-} != old ]] || [[ -z $errors && -s $file ]]; then
    # Each line starts with a time, a stream and a flag.
    tail -n 2000 "$file" | cut -d' ' -f4- | error_lines
  else
    echo "${errors:0:1500}"
  fi
}

# Stops the processes whose time has come, and cuts short the end of an API server. One that has closed its port takes
# no new request, but would keep its successor from starting for as long as it waits for its watches to end.
watch_processes() {
  local name process port
  for name in "${!stop_at[@]}"; do
    process=${replaced[$name]}
    if [[ -z $process || $(process_of "$name") != "$process" ]] || ((SECONDS < stop_at[$name])); then continue; fi
    if ((SECONDS >= stop_at[$name] + 30)); then
      kill -KILL "$process" || true
    elif [[ ! -e $job/stopped-$process ]]; then
      # A second signal would end it at once.
      touch "$job/stopped-$process"
      kill "$process" || true
    fi
  done
  process=$(process_of kube-apiserver)
  [[ -n $process ]] || return 0
  port=$(printf %04X "$(flag_of "$process" secure-port 6443)")
  if grep -qsE ":$port 0+:0000 0A " /proc/net/tcp6 /proc/net/tcp; then
    serving_process=$process serving_until=$SECONDS
  elif [[ $process == "$serving_process" ]] && ((SECONDS > serving_until + 3)); then
    kill -KILL "$process" || true
  fi
}

# wait_until_healthy SECONDS NAME...: waits until all have been healthy for that long, each with one process.
wait_until_healthy() {
  local name process processes last='' reason waiting_for shown='' since=$SECONDS deadline=$((SECONDS + TIMEOUT))
  start_watching
  if (($1 > 0)); then say "waiting for the node to stay healthy"; fi
  while true; do
    watch_processes
    processes='' waiting_for=''
    for name in "${@:2}"; do
      process=$(process_of "$name")
      processes+=" $process"
      reason=$(is_healthy "$name" "$process") || { waiting_for=$name && break; }
    done
    if [[ -n $waiting_for || $processes != "$last" ]]; then since=$SECONDS last=$processes; fi
    if [[ -n $waiting_for && $waiting_for != "$shown" ]]; then
      say "waiting for $waiting_for"
      # It may have crashed only because the one before it was down.
      [[ -z $shown ]] || ignore_earlier_starts "$waiting_for"
      shown=$waiting_for
    fi
    if [[ -z $waiting_for ]]; then
      ((SECONDS < since + $1)) || return 0
      ((SECONDS < deadline + $1 + 10)) || fail "one of ${*:2} keeps restarting"
    elif is_crashing "$waiting_for"; then
      fail "$waiting_for does not start" "$(errors_of "$waiting_for")"
    elif ((SECONDS >= deadline)); then
      fail "$waiting_for is not healthy after $TIMEOUT s" "$reason" "$(errors_of "$waiting_for")"
    fi
    sleep 1
  done
}

wait_for_services() {
  # shellcheck disable=SC2046
  ((${#replaced[@]} == 0)) || wait_until_healthy 8 $(local_services)
  has_restarted_services=${!replaced[*]}
  replaced=()
}

wait_for_node() {
  local seconds=0
  ((${#replaced[@]} == 0)) || seconds=8
  # It starts its controllers, and can fail in one, only once the lease of its earlier process has run out.
  [[ ! -v 'replaced[kube-controller-manager]' ]] || seconds=20
  # A kubelet takes a while to look at its pods, and may then replace them, etcd included.
  if [[ -n $has_restarted_services ]] && is_control_plane; then seconds=20; fi
  # shellcheck disable=SC2046
  wait_until_healthy $seconds $(local_services) $(local_components)
  replaced=() replaced_pod=() stop_at=()
}
