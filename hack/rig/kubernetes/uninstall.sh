# shellcheck shell=bash
# Makes a plain Debian of the node image, whose own packages come from the scenario's site.
dpkg --purge containerd keepalived >/dev/null
rm -r /usr/bin/kube{adm,ctl,let} /usr/lib/systemd/system/kubelet.service /opt/cni /images /packages
rm -rf /etc/containerd /etc/systemd/system/containerd.service.d /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*proxy*
echo 'deb [trusted=yes] http://packages.example.com:8080/debian /' >/etc/apt/sources.list
