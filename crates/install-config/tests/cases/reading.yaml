# Errors that are found while the files are read and checked against the field table.
--- # a base that is empty
extends: empty.yaml
# error: extends: names a file that is empty
--- # a base that is encrypted
extends: encrypted.yaml
# error: extends: names a file that is encrypted
--- # a base that is not a path
extends: [{a: b}]
# error: extends: must be a path, or a list of paths
--- # a base that extends itself
extends: loop.yaml
# error: extends: creates a cycle, because loop.yaml leads back
--- # null removes a base's key, and a label's letter case matters
extends: base.yaml
pullSecret:
Compute: [{name: worker, Node: {labels: {removed: null}}}]
# error: compute[0].node.labels.kept: is not a valid label
# error: compute[0].node.labels.Removed: is not a valid label
# nothing: compute[0].node.labels.removed
--- # values of the wrong type
distribution: kubernetes
baseDomain: [a]
networking: 3
outputs: [null]
loadBalancerIP: 10.0.0
compute: [{name: w, node: {labels: {a: [b]}, network: {ethernets: {eth0: 3}}}}]
# error: baseDomain: must be a single value
# error: networking: must be a mapping
# error: outputs[0]: is an empty item
# error: loadBalancerIP: is not a valid address or network
# error: compute[0].node.labels.a: must be a single value
# error: compute[0].node.network.ethernets.eth0: must be a mapping
--- # a key in two letter cases
platform: {none: {}}
fips: false
FIPS: false
# error: fips: is a duplicate key, in another letter case
--- # a referenced file that is not UTF-8
platform: {none: {}}
sshKey: "{file://latin-1.txt}"
# error: sshKey: is not UTF-8 text
--- # an address without its prefix length, and an IP address with one
platform: {none: {}}
loadBalancerIP: 192.0.2.5/24
compute:
- {name: worker, hosts: [{name: a, addresses: [192.0.2.12]}]}
# error: loadBalancerIP: must not have a prefix length
# error: compute[0].hosts[0].addresses[0]: has no prefix length
