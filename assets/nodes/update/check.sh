#!/bin/bash
# Prints a word for what stands in the way of an update on this machine, or nothing. It changes nothing.
# Reads: MACHINE_ID, NODE, and the file ca.crt.
# shellcheck source=assets/nodes/update/common.sh
source ./common.sh
client=/var/lib/kubelet/pki/kubelet-client-current.pem

refuse() { echo "$@" && exit 0; }
public_key() { openssl x509 -noout -pubkey -in "$1"; }

[[ -e /etc/installer/node.env ]] || refuse not-installed
[[ -e $pki/ca.crt ]] || refuse not-joined
[[ $(public_key $pki/ca.crt) == "$(public_key ca.crt)" ]] || refuse other-cluster
[[ -z $MACHINE_ID || $(</etc/machine-id) == "$MACHINE_ID" ]] || refuse other-machine
# Machines that were cloned from one image can share their ID.
if [[ -s $client ]]; then
  subject=$(openssl x509 -noout -subject -nameopt RFC2253 -in $client)
  [[ ,${subject#subject=}, == *",CN=system:node:$NODE,"* ]] || refuse other-machine
fi
wait_for_earlier_job
# A Node can be Ready a moment before its last step ends.
for _ in {1..15}; do
  step=$(unfinished_step)
  [[ -n $step ]] || exit 0
  sleep 1
done
refuse unfinished "$step"
