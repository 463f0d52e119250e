# The rules for the distributions other than OpenShift.
--- # malformed settings
distribution: kubernetes
kubernetes: {version: latest, packageKeyFingerprint: ABCD}
# error: kubernetes.version: is not a Kubernetes version
# error: kubernetes.packageKeyFingerprint: is not a key's fingerprint
--- # plain http for Flatcar's downloads
distribution: kubernetes
kubernetes: {packageURL: "http://mirror.test"}
controlPlane: {node: {os: ubuntu}}
# error: kubernetes.packageURL: could replace both the software that compute[0] (flatcar) runs as root
--- # a download site that no pool uses
distribution: kubernetes
kubernetes: {packageURL: "https://mirror.test"}
controlPlane: {node: {preinstalled: true}}
compute: [{name: w, node: {preinstalled: true}}]
# warning: kubernetes.packageURL: is not used, since every pool is preinstalled
--- # a token for a new cluster
distribution: kubernetes
compute: [{name: w, node: {bootstrapToken: abcdef.0123456789abcdef}}]
# error: compute[0].node.bootstrapToken: applies only with existingCluster
--- # manifests for an existing cluster
distribution: kubernetes
existingCluster: {endpoint: "https://a.test", certificateAuthority: "{file://ca.crt}"}
extraManifests: [a.yaml]
# error: extraManifests: because workers do not apply manifests
--- # an installed cluster whose encryption is unknown
distribution: kubernetes
installed: true
pki: {folder: pki}
# error: installed: has no record of whether the cluster encrypts its Secrets
--- # a loopback address as the VIP
distribution: kubernetes
kubernetes: {vip: 127.0.0.1}
# error: kubernetes.vip: is not an address that a machine can use
--- # a broadcast address as the VIP
distribution: kubernetes
kubernetes: {vip: 10.0.0.255}
controlPlane: {hosts: [{name: a, interface: eth0, addresses: [10.0.0.9/24]}]}
# error: kubernetes.vip: is the first or last address of 10.0.0.0/24
--- # a VIP on a cloud
distribution: kubernetes
kubernetes: {vip: 10.0.0.5}
platform: {aws: {region: us-east-1}}
# error: kubernetes.vip: cannot move between machines on aws
--- # incomplete authentication on AKS
distribution: aks
kubernetes: {version: 1.35.6, bootstrapTokenTTL: 30s}
networking: {serviceNetwork: [10.0.0.0/16]}
existingCluster: {endpoint: "https://a.test", certificateAuthority: "{file://ca.crt}"}
compute:
- {name: a, node: {bootstrappingMethod: UseSecureTLSBootstrapping, serverAppID: "a b"}}
- {name: b, node: {bootstrappingMethod: UseTLSBootstrapToken}}
# error: kubernetes.bootstrapTokenTTL: is not a duration between one minute and ten years
# warning: compute[0].node.managedIdentity.clientID: AKS's bootstrap client needs it to select a user-assigned identity
# error: compute[0].node.serverAppID: is not an application ID or URI
# error: compute[1].node.bootstrapToken: add the token
