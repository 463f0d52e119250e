# shellcheck shell=bash
# The network, the mirror and the steps that the bootstrap host's scenarios share. The caller sets `suite`.
# Until the node image is in place, only read files: asking systemd about a unit loads it, which changes the boot.
# shellcheck source=hack/rig/scenario.sh
source "${suite:?}/../scenario.sh"

rig=/run/rig registry=registry.rig.test:5000
var=$rig/disk/ostree/deploy/host/var
# shellcheck disable=SC2034  # The scenarios read it.
assets=$var/opt/openshift

in_root() {
  chroot "$BOOTSTRAP_CACHE/root" "$@"
}

prepare_disk() {
  local path
  mount --mkdir -t tmpfs -o size=12g,mode=755 tmpfs $rig/disk
  mount --bind -o ro "$BOOTSTRAP_CACHE/root" "$BOOTSTRAP_CACHE/root"
  mount --mkdir --bind -o ro "$BOOTSTRAP_CACHE/registry" $rig/storage
  for path in dev proc run; do mount --rbind /$path "$BOOTSTRAP_CACHE/root/$path"; done
  cp -a "$BOOTSTRAP_CACHE/disk/." $rig/disk
  # A user manager that stops while the node image is laid over can hang, and the next login with it.
  for path in "$rig"/disk/ostree/deploy/host/deploy/*.0; do
    install -D -m 644 /dev/stdin "$path/etc/systemd/logind.conf.d/rig.conf" <<<$'[Login]\nUserStopDelaySec=infinity'
  done
}

# add_to_boot_image kubelet|rhel-10|fedora: adds the kubelet with its runtime and oc, or renames the system.
add_to_boot_image() {
  local deployment=("$rig"/disk/ostree/deploy/host/deploy/*.0)
  tar -C "${deployment[0]}" -xf "$BOOTSTRAP_CACHE/os/$1.tar"
  tar -C "${deployment[0]}" -xf "$BOOTSTRAP_CACHE/os/$1.tar" --strip-components=2 --exclude=./usr/{bin,lib,libexec}
}

prepare_network() {
  ip netns add host
  ip link add wire up type veth peer eth0 netns host
  ip address add 192.0.2.1/24 dev wire
  in_root dnsmasq --conf-file=/dev/null --no-resolv --no-hosts --no-ping --local=/#/ --pid-file= --leasefile-ro \
    --dhcp-range=192.0.2.10,192.0.2.10 --host-record=${registry%:*},192.0.2.1 \
    --host-record=api.demo.rig.test,api-int.demo.rig.test,192.0.2.10
  printf '%s\n' '192.0.2.10 api.demo.rig.test' "192.0.2.1 ${registry%:*}" >$rig/hosts
  mount --bind $rig/hosts /etc/hosts
}

prepare_registry() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry \
    -addext "subjectAltName=DNS:${registry%:*}" -keyout $rig/registry.key -out $rig/registry.crt 2>/dev/null
  password=$(openssl rand -hex 12)
  in_root htpasswd -Bbn puller "$password" >$rig/passwords
  cat >$rig/registry.yaml <<END
version: 0.1
storage:
  filesystem: {rootdirectory: $rig/storage}
  maintenance: {readonly: {enabled: true}, uploadpurging: {enabled: false}}
http: {addr: "192.0.2.1:${registry#*:}", tls: {certificate: $rig/registry.crt, key: $rig/registry.key}}
auth: {htpasswd: {realm: rig, path: $rig/passwords}}
END
}

start_registry() {
  in_root docker-registry serve $rig/registry.yaml >$rig/registry.log 2>&1 &
}

# by_digest VERSION: that release's image.
by_digest() {
  echo "source.rig.test/ocp/release@$(<"$BOOTSTRAP_CACHE/releases/$1")"
}

# write_config RELEASE_IMAGE: the source is blocked, and the release's first mirror does not have it.
write_config() {
  ssh-keygen -q -t ed25519 -N '' -f $rig/ssh.key
  cat >install-config.yaml <<END
apiVersion: v1
baseDomain: rig.test
metadata: {name: demo}
controlPlane: {name: master, replicas: 3}
compute: [{name: worker, replicas: 0}]
networking: {machineNetwork: [{cidr: 192.0.2.0/24}]}
allow: [reserved-network]
platform: {none: {}}
releaseImage: $1
sshKey: $(<$rig/ssh.key.pub)
pullSecret: '{"auths": {"$registry": {"auth": "$(printf %s "puller:$password" | base64)"}}}'
imageDigestSources:
- {source: source.rig.test/ocp/release, mirrors: ["$registry/empty/release", "$registry/ocp/release"],
  sourcePolicy: NeverContactSource}
- {source: source.rig.test/ocp/components, mirrors: ["$registry/ocp/components"], sourcePolicy: NeverContactSource}
additionalTrustBundle: |
$(sed 's/^/  /' $rig/registry.crt)
END
}

render() {
  "$INSTALLER" --log-level error create manifests
  command kubectl create configmap added --namespace=default --from-literal=text=hello --dry-run=client \
    --output=yaml >manifests/added.yaml
  "$INSTALLER" --log-level error create ignition-configs
}

power_on() {
  "$suite/boot-host" >>$rig/boot.log 2>&1 &
  machines[host]=$!
}

journal() {
  in_root journalctl --directory=$var/log/journal --no-pager --quiet --no-hostname "$@"
}

# record SERVICE FILTER
record() {
  jq -r "$2" "$var/log/openshift/$1.json"
}

login_message() {
  ssh -F none -i $rig/ssh.key -tt -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
    -o LogLevel=error core@192.0.2.10 <<<exit
}

# count PATTERN COMMAND...: the lines of its output that match.
count() {
  local output
  output=$("${@:2}") || return
  grep -cE -- "$1" <<<"$output" || true
}

explain_failure() {
  local unit
  tail -n 5 $rig/boot.log || true
  for unit in node-image-{pull,overlay} release-image crio kubelet bootkube progress; do
    echo "--- $unit"
    journal --unit "$unit" | grep -v ' podman\[' | tail -n 8 | cut -c-300 || true
  done
}

# expect_finished_bootstrap FAILURES: how often the scenario has made a unit fail in this boot.
expect_finished_bootstrap() {
  wait_for bootstrap-complete
  expect_now 'auth/kubeconfig is admin' yes kubectl auth can-i '*' '*' --all-namespaces
  expect_now 'an added manifest is applied' hello kubectl get configmap added -o 'jsonpath={.data.text}'
  expect_now "a master's certificate request is approved" Approved \
    kubectl get csr master -o 'jsonpath={.status.conditions[0].type}'
  expect "the cluster version's overrides are gone" '' kubectl get clusterversion version -o 'jsonpath={.spec.overrides}'
  expect_now 'no unit has failed by itself' "$1" count 'Failed with result|ordering cycle' \
    on host journalctl --boot _PID=1
  expect 'the login message names no stage' 0 count '\.service (is at|has failed)' login_message
}

prepare_disk
prepare_network
prepare_registry
mkdir $rig/install
cd $rig/install || exit
