#!/bin/bash
# snapshot-etcd.sh [FOLDER COUNT]: prints a snapshot of this node's etcd.
# With arguments, it saves the snapshot in that folder, keeps the newest COUNT there, and prints the path.
set -euo pipefail
pki=/etc/kubernetes/pki/etcd

# ask_etcd METHOD FIELD: the values of a field, from etcd's JSON gateway.
ask_etcd() {
  curl -fsS --noproxy '*' --max-time 3600 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt \
    --key $pki/healthcheck-client.key --data '{}' "https://localhost:2379/v3/maintenance/$1" |
    sed -n "s/.*\"$2\": *\"//p" | cut -d'"' -f1
}

snapshot() { ask_etcd snapshot blob | base64 -d; }
(($#)) || { snapshot; exit; }

umask 077
mkdir -p "$1"
cd "$1"
exec 9<.
flock 9
trap 'rm -f .part' EXIT
# etcd may be on the same disk, so it keeps room to double, and a tenth of the disk stays free.
size=$(ask_etcd status dbSize)
(($(stat -fc '(%a-%b/10)*%S' .) > 2 * size)) || { echo "too little space in $1" >&2 && exit 1; }
snapshot >.part
# A snapshot ends with the SHA-256 of the rest.
sum=$(head -c -32 .part | openssl sha256 -binary | base64)
[[ $sum == "$(tail -c 32 .part | base64)" ]] || { echo 'the snapshot is incomplete' >&2 && exit 1; }
sync .part
# The older ones go first, so that a wrong clock cannot make the new one look old.
printf '%s\n' ./*.db | head -n "-$(($2 - 1))" | xargs rm -f
file=$PWD/$(date -u +%Y%m%dT%H%M%SZ).db
mv .part "$file"
sync .
echo "$file"
