#!/bin/bash
# block-metadata.sh ADDRESS...: keeps pods from the metadata service, which serves this machine's user-data.
# Only forwarded traffic is dropped, so the node and the pods on its network still reach the service.
set -eu

# rule ACTION ADDRESS. The mangle table comes before the rules by which a CNI accepts its pods' traffic.
# On GCE the same address is the name server.
rule() {
  local match=(-d "$2" -p tcp '!' --dport 53 -j DROP)
  if [[ $2 != *:* ]]; then
    iptables -w -t mangle "$1" FORWARD "${match[@]}"
  elif [[ -e /proc/net/if_inet6 ]]; then
    ip6tables -w -t mangle "$1" FORWARD "${match[@]}"
  fi
}

for address; do rule -C "$address" 2>/dev/null || rule -I "$address"; done
