#!/bin/bash
# With arguments, it installs only those packages of Kubernetes, for an upgrade.
# Reads from node.env: KEY_FINGERPRINT, KUBERNETES_VERSION, NEWEST_MINOR, PACKAGE_URL, ROLE, VIP.
set -o pipefail
export DEBIAN_FRONTEND=noninteractive
site=${PACKAGE_URL:-https://pkgs.k8s.io}/core:/stable:
key=/etc/apt/keyrings/kubernetes.asc
list=/etc/apt/sources.list.d/kubernetes.list
config=/etc/containerd/config.toml
apt=(apt-get install -y -o Dpkg::Options::=--force-confold -o DPkg::Lock::Timeout=300)
packages=(kubelet kubeadm kubectl)
[[ $ROLE != kubelet ]] || packages=(kubelet)
tools=(ca-certificates curl conntrack iptables procps)
# Debian's would remove Docker's.
command -v containerd >/dev/null || tools+=(containerd)
[[ -z $VIP ]] || tools+=(keepalived)

# An earlier attempt may have been cut short in dpkg, or have left a list that apt cannot verify.
dpkg --force-confold --configure -a || true
rm -f $list
if (($#)); then
  packages=("$@")
  apt+=(--allow-downgrades)
else
  apt-get update
  "${apt[@]}" --fix-broken
  "${apt[@]}" "${tools[@]}"
fi

# One key signs every minor's packages, but a minor that has ended keeps serving a copy that expires.
trust_key_of() {
  curl -fsSL --create-dirs -o $key "$site/v$1/deb/Release.key" && chmod a+rx "${key%/*}" &&
    apt-get update --error-on=any --no-list-cleanup -o Dir::Etc::SourceList=$list -o Dir::Etc::SourceParts=-
}
# With a fingerprint, apt trusts no other key that the site serves. The site's URL may hold a password.
(umask 077 && echo "deb [signed-by=$key${KEY_FINGERPRINT:+,$KEY_FINGERPRINT}] $site/v${KUBERNETES_VERSION%.*}/deb/ /" >$list)
if ! trust_key_of "${KUBERNETES_VERSION%.*}" && ! trust_key_of "$NEWEST_MINOR"; then
  echo "cannot fetch or verify the packages of Kubernetes $KUBERNETES_VERSION; if it has ended, use a later one"
  [[ -z $KEY_FINGERPRINT ]] || echo "if the mirror signs with a key of its own, set kubernetes.packageKeyFingerprint"
  exit 1
fi
"${apt[@]}" --allow-change-held-packages "${packages[@]/%/=$KUBERNETES_VERSION-*}"
apt-mark hold "${packages[@]}"
(($# == 0)) || exit 0

# Only the package's own config is replaced.
packaged=$(dpkg-query --show --showformat='${Conffiles}\n' 'containerd*')
if [[ ! -s $config || $packaged == *"$config $(md5sum <$config | cut -d' ' -f1)"* ]]; then
  install -D -m 644 /etc/installer/containerd.toml $config
fi
