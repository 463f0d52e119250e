#!/bin/bash
# Reads from node.env: KUBERNETES_VERSION, PACKAGE_URL, VIP.
# Layered packages arrive with the next boot, in which this step finds them and succeeds.
if ! command -v kubeadm >/dev/null; then
  minor=${KUBERNETES_VERSION%.*}
  if [[ -n $PACKAGE_URL ]]; then
    sed -i 's/^enabled=1/enabled=0/' /etc/yum.repos.d/fedora*.repo
    # shellcheck disable=SC2016
    for part in 'releases/$releasever/Everything/$basearch/os' 'updates/$releasever/Everything/$basearch'; do
      printf '%s\n' "[installer-${part%%/*}]" 'name=kubernetes.packageURL' "baseurl=$PACKAGE_URL/pub/fedora/linux/$part/" \
        gpgcheck=1 'gpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-fedora-$releasever-$basearch'
    done | (umask 077 && cat >/etc/yum.repos.d/installer.repo)
  fi
  rpm-ostree install -y --idempotent --allow-inactive "cri-o$minor" "kubernetes$minor"{,-kubeadm,-client} ${VIP:+keepalived}
  systemctl reboot
  sleep infinity
fi
# With CRI-O's own network, pods would get addresses that no other node reaches.
rm -f /etc/cni/net.d/{100-crio-bridge,200-loopback}.conflist
