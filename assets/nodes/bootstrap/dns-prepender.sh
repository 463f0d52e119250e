#!/bin/bash
# Puts this host's own CoreDNS pod first among the name servers. NetworkManager gives the event as $2.
set -euo pipefail
learned=/var/run/NetworkManager/resolv.conf

case ${2-} in
  dhcp4-change | dhcp6-change)
    for _ in {1..45}; do
      grep -qs '^nameserver' "$learned" && break
      sleep 1
    done
    ;;
  up | dns-change) ;;
  *) exit 0 ;;
esac

if systemctl -q is-enabled systemd-resolved 2>/dev/null; then
  drop_in=/etc/systemd/resolved.conf.d/60-bootstrap.conf
  if [[ ! -e $drop_in ]]; then
    mkdir -p "${drop_in%/*}"
    printf '[Resolve]\nDNS=127.0.0.1\n' >"$drop_in"
    systemctl restart systemd-resolved
  fi
  exit 0
fi

next=$(mktemp /etc/resolv.conf.XXXXXX)
trap 'rm -f "$next"' EXIT
{
  echo 'nameserver 127.0.0.1'
  grep -sv '^nameserver 127\.0\.0\.1$' "$learned" || true
} >"$next"
chmod 644 "$next"
if ! cmp -s "$next" /etc/resolv.conf; then
  mv -Z "$next" /etc/resolv.conf
fi
