#!/bin/bash
# Reads from node.env: KUBERNETES_VERSION, PACKAGE_URL, VIP.
# Programs come as system extensions, since /usr is read-only.
architecture=$(uname -m | sed 's/x86_64/x86-64/; s/aarch64/arm64/')
site=${PACKAGE_URL:-https://extensions.flatcar.org}/extensions

# add_extension NAME VERSION
add_extension() {
  local image=/opt/extensions/$1/$1-v$2-$architecture.raw sum
  mkdir -p "${image%/*}" /etc/extensions
  sum=$(curl -fsSL "$site/$1/SHA256SUMS" | awk -v name="${image##*/}" '$2 == name || $2 == "*" name {print $1}')
  [[ -n $sum ]] || { echo "extensions/$1/SHA256SUMS cannot be fetched, or does not list ${image##*/}" && exit 1; }
  curl -fsSL -o "$image.part" "$site/${image##*/}"
  sha256sum --check <<<"${sum:0:64}  $image.part"
  sync "$image.part"
  mv "$image.part" "$image"
  ln -sf "$image" "/etc/extensions/$1.raw"
}
add_extension kubernetes "$KUBERNETES_VERSION"
[[ -z $VIP ]] || add_extension keepalived 2.3.4
systemctl restart systemd-sysext

[[ -s /etc/containerd/config.toml ]] || install -D -m 644 /etc/installer/containerd.toml /etc/containerd/config.toml
