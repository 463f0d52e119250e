# shellcheck shell=bash
# What the scenarios that change a running cluster share. A scenario sources it after lab.sh.

# Everything that the installer has printed about the running cluster.
transcript=/run/rig/transcript

# configure FILTER: changes the config by a jq filter, and writes the files again.
configure() {
  edit_config "$1"
  quietly "$INSTALLER" create user-data || fail "the config is refused after: $1"
}

# edit_config FILTER. The result is JSON, which is YAML too.
edit_config() {
  /usr/bin/python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' <install-config.yaml |
    jq "$1" >../edited.json
  mv ../edited.json install-config.yaml
}

# expect_exit WHAT STATUS PATTERN ARGUMENT...: runs the installer, which must exit so and print a line that matches.
expect_exit() {
  local status=0
  "$INSTALLER" "${@:4}" </dev/null &>/run/rig/output || status=$?
  cat /run/rig/output >>$transcript
  if ((status != $2)) || ! grep -qE -- "$3" /run/rig/output; then
    fail "$1"$'\n'"wanted: status $2, and $3"$'\n'"got: status $status, and"$'\n'"$(</run/rig/output)"
  fi
  printf 'ok after %3d s: %s\n' "$SECONDS" "$1"
}

# live FILTER: applies a jq filter to what `status --live` says of the cluster.
live() {
  "$INSTALLER" status --live --output json | tee -a $transcript | jq -r ".live | $1"
}

# Prints each host that is not current and each object that differs, with its state.
differences() {
  live '[(.hosts | to_entries[] | select(.value.state != "current") | "\(.key)=\(.value.state)"),
    (.objects[] | "\(.kind)/\(.name)=\(.state)")] | join(" ")'
}

# expect_clean WHEN
expect_clean() {
  expect_now "$1, status --live finds no difference" '' differences
  expect_now 'and says that all four hosts are up to date' 'true 4' live '"\(.upToDate) \(.hosts | length)"'
  expect_now 'and no node is cordoned' '' cordoned_nodes
}

cordoned_nodes() {
  field nodes '.items[] | select(.spec.unschedulable) | .metadata.name'
}

# machine_state MACHINE...: the processes, files and Node of each, so that any restart or update shows.
machine_state() {
  local name program
  for name; do
    {
      # The oldest, since a child has its parent's name until it runs another program.
      for program in containerd etcd keepalived kubelet kube-{apiserver,controller,proxy,scheduler}; do
        on "$name" pgrep --list-name --oldest --exact "$program" || true
      done
      machine_settings "$name"
    } | sed "s/^/$name: /"
  done
}

# machine_settings MACHINE: the files that `apply` may change, and what it may change of the Node.
machine_settings() {
  on "$1" find /etc/{containerd,installer,kubernetes} /var/lib/kubelet/{config.yaml,kubeadm-flags.env} -type f -exec md5sum {} + | sort -k2
  field "node/$1" '(.metadata.labels, .metadata.annotations | to_entries[] | "\(.key)=\(.value)"), "cordoned: \(.spec.unschedulable)"'
}

# expect_unchanged WHAT BEFORE COMMAND...: the command prints what it did before. A failure shows only the difference.
expect_unchanged() {
  local now
  now=$("${@:3}") || fail "$1: cannot run $3"
  expect_now "$1" '' diff <(echo "$2") <(echo "$now")
}

# expect_no_secret_printed [TEXT...]: the transcript has none of these, no private key, and neither the token nor the encryption key.
# shellcheck disable=SC2120
expect_no_secret_printed() {
  {
    printf '%s\n' 'PRIVATE KEY' "$@"
    jq -r '.identity | .["bootstrap-token"], .["encryption-key"] | . // error("a secret is missing")' state/secrets.json
  } >/run/rig/secrets
  expect_now 'no secret was printed' 0 count_printed_secrets
}

count_printed_secrets() {
  grep -cFf /run/rig/secrets $transcript || true
}
