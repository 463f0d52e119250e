# The rules for the cluster as a whole.
--- # the required fields of OpenShift
apiVersion:
metadata:
baseDomain:
pullSecret:
capabilities: {}
platform: {none: {}}
# error: apiVersion: add apiVersion: v1
# error: metadata.name: add the cluster's name
# error: baseDomain: add the cluster's parent DNS domain:
# error: pullSecret: with the file from console.redhat.com/openshift
# error: capabilities.baselineCapabilitySet: add the baseline set of components
--- # a kubeadm cluster with no name for its API
distribution: kubernetes
baseDomain:
# error: baseDomain: or set kubernetes.endpoint or kubernetes.vip
--- # nodes with no cluster to join
distribution: eks
# error: existingCluster: add the endpoint and certificateAuthority
--- # a cluster domain of 254 characters
metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
baseDomain: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
platform: {none: {}}
# error: baseDomain: is longer than 253 characters
--- # a cluster domain of 253 characters
metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
baseDomain: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
platform: {none: {}}
# nothing: baseDomain
--- # a name with a dot on premises
metadata: {name: a.b}
platform: {baremetal: {apiVIPs: [10.0.0.5], ingressVIPs: [10.0.0.7]}}
# error: metadata.name: must not contain a dot on platform baremetal
--- # a misspelt warning
allow: [unknwon-key]
platform: {none: {}}
# warning: allow[0]: is not the name of a warning; did you mean unknown-key?
--- # mixed publishing without a strategy
publish: Mixed
platform: {azure: {region: eastus, baseDomainResourceGroupName: g}}
# error: operatorPublishingStrategy: set apiserver or ingress to Internal
--- # mixed publishing with nothing public
publish: Mixed
operatorPublishingStrategy: {apiserver: Internal, ingress: Internal}
platform: {azure: {region: eastus, baseDomainResourceGroupName: g}}
# error: operatorPublishingStrategy: makes both the API and the ingress internal
--- # a private SSH key
sshKey: "-----BEGIN OPENSSH PRIVATE KEY-----"
platform: {none: {}}
# error: sshKey: is a private key
--- # a stream on OKD
release: 4.22.0-okd-scos.1
osImageStream: rhel-10
platform: {none: {}}
# error: osImageStream: OKD 4.22 has no OS image streams
--- # an IPv6 join subnet
networking: {ovnKubernetesConfig: {ipv4: {internalJoinSubnet: "fd10::/64"}}}
platform: {none: {}}
# error: networking.ovnKubernetesConfig.ipv4.internalJoinSubnet: is not an IPv4 network
--- # IPv6 first where it may only be second
networking:
  machineNetwork: [{cidr: "fd00::/64"}, {cidr: 10.0.0.0/16}]
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
platform: {ovirt: {api_vips: [10.0.0.5], ingress_vips: ["fd00::7"]}}
# error: networking.machineNetwork: must start with IPv4 on platform ovirt
# error: platform.ovirt.api_vips: is not in the IP family of the first machine network
--- # a proxy without a URL, and a bundle with a key
proxy: {noProxy: a.test}
additionalTrustBundle: "-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n"
platform: {none: {}}
# error: proxy: has neither httpProxy nor httpsProxy
# error: additionalTrustBundle: its PEM block 1 is not a certificate
--- # fencing where it does not belong
controlPlane: {fencing: {credentials: [{hostName: a, address: a, username: u, password: p}]}}
compute: [{name: worker, fencing: {}}]
platform: {none: {}}
# error: controlPlane.fencing.credentials: applies only to a control plane of two machines
# error: compute[0].fencing: applies only to the control plane
--- # malformed patches
distribution: kubernetes
patches:
- {delete: true}
- {target: auth/kubeconfig, delete: true}
- {target: manifests/a, merge: {}, delete: true}
- {target: manifests/a, merge: [a]}
- {target: manifests/a, jsonPatch: [{op: frob}]}
- {target: manifests/a, merge: {data: {a: "{env://A}"}}}
# error: patches[0].target: add the path of a generated file
# error: patches[1].target: is not a path or pattern under manifests/, openshift/ or kubeadm/
# error: patches[2]: must have exactly one of merge, jsonPatch and delete: true
# error: patches[3].merge: must be a mapping
# error: patches[4].jsonPatch: is not a list of operations
# error: patches[5].merge: contains a file or variable reference, which is not expanded in a patch
--- # allow lets an error with a name pass
distribution: kubernetes
allow: [unused-setting]
patches: [{target: manifests/a, merge: {data: {a: "{env://A}"}}}]
# nothing: patches[0].merge
--- # a proxy on OpenShift, with the default machine network
platform: {none: {}}
proxy: {httpsProxy: "http://proxy.example.com:3128"}
# warning: proxy: go through the proxy
--- # a proxy on OpenShift that exempts the nodes
platform: {none: {}}
proxy: {httpsProxy: "http://proxy.example.com:3128", noProxy: 192.168.0.0/16}
# nothing: proxy
--- # a deprecated network beside its successor
platform: {none: {}}
networking: {serviceCIDR: 10.201.0.0/16, serviceNetwork: [172.30.0.0/16]}
# warning: networking.serviceCIDR: has no effect when networking.serviceNetwork
--- # a fenced host whose name could not be part of a Secret's
platform: {none: {}}
controlPlane: {replicas: 2, fencing: {credentials: [{hostName: "m-1:"}]}}
# error: controlPlane.fencing.credentials[0].hostName: is not a DNS name
--- # PowerVC beside OpenStack
platform: {openstack: {cloud: a}, powervc: {cloud: b}}
# error: platform.powervc: cannot be set together with platform.openstack
--- # the oldest release
release: 4.18.30
platform: {none: {}}
# nothing: release
--- # a release before it
release: 4.17.30
platform: {none: {}}
# error: release: the release is 4.17
--- # an arbiter in 4.18
release: 4.18.30
featureSet: TechPreviewNoUpgrade
controlPlane: {replicas: 2}
arbiter: {replicas: 1}
platform: {none: {}}
# error: arbiter: is not available in release 4.18; remove it, or set `release` to a later release
--- # fencing in 4.18
release: 4.18.30
featureSet: DevPreviewNoUpgrade
controlPlane:
  replicas: 2
  fencing:
    credentials:
    - {hostName: a, address: "redfish+https://a.test", username: u, password: p}
    - {hostName: b, address: "redfish+https://b.test", username: u, password: p}
platform: {none: {}}
# error: controlPlane.fencing: is not available in release 4.18
--- # IPv6 first in 4.18
release: 4.18.30
networking:
  machineNetwork: [{cidr: "fd00::/64"}, {cidr: 10.0.0.0/24}]
  serviceNetwork: ["fd02::/112", 172.30.0.0/16]
  clusterNetwork: [{cidr: "fd01::/48", hostPrefix: 64}, {cidr: 10.128.0.0/14, hostPrefix: 23}]
platform: {none: {}}
# error: networking.serviceNetwork: must start with IPv4 on platform none in release 4.18
--- # IPv6 first in 4.19
release: 4.19.30
networking:
  machineNetwork: [{cidr: "fd00::/64"}, {cidr: 10.0.0.0/24}]
  serviceNetwork: ["fd02::/112", 172.30.0.0/16]
  clusterNetwork: [{cidr: "fd01::/48", hostPrefix: 64}, {cidr: 10.128.0.0/14, hostPrefix: 23}]
platform: {none: {}}
# nothing: networking.serviceNetwork
