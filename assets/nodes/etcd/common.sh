# shellcheck shell=bash
# What the scripts of `installer etcd` share. The file ca.crt holds the install directory's CA.
set -euo pipefail

say() {
  echo "$1" >&2
}

# refuse PROBLEM FIX: status 3 tells the installer to show the last two lines as its error.
refuse() {
  printf '%s\n' "$1" "$2" >&2
  exit 3
}

# A machine that is retrying its join has its CA only in given.tar for a moment.
require_own_cluster() {
  local ca=etc/kubernetes/pki/ca.crt key
  key=$({ tar -xOf /var/lib/installer/given.tar $ca || cat /$ca; } 2>/dev/null | openssl x509 -noout -pubkey 2>/dev/null) || true
  [[ $key == "$(openssl x509 -noout -pubkey -in ca.crt)" ]] ||
    refuse "/$ca is not this install directory's CA" 'check --dir, and that SSH reaches the right machine'
}

require_own_cluster
