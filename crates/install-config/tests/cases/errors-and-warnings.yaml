--- # an unknown key outside OpenShift
distribution: kubernetes
x-defaults: &defaults {os: ubuntu}
compute: [{name: w, node: {taint: []}}]
# error: compute[0].node.taint: did you mean taints?
# warning: x-defaults: is an unknown key
--- # an unknown key that is allowed further down
distribution: kubernetes
colour: blue
allow: [unknown-key]
# nothing: colour
--- # unknown keys on OpenShift
platform: {none: {}}
sshKye: a
bootstrapHost: {name: b, adresses: []}
controlPlane: {replica: 3, node: {ntps: []}, hosts: [{name: a, gatway: 10.0.0.1}]}
# warning: sshKye: is an unknown key
# warning: controlPlane.replica: is an unknown key
# error: bootstrapHost.adresses: is an unknown key
# error: controlPlane.node.ntps: is an unknown key
# error: controlPlane.hosts[0].gatway: is an unknown key
--- # two logins that cannot be read
platform: {none: {}}
pullSecret: '{"auths": {"a.test": {"auth": "bar"}, "b.test": {"auth": "YWJj"}}}'
# error: pullSecret: its auth for a.test
# error: pullSecret: its auth for b.test
--- # a login with unused bits at its end
platform: {none: {}}
pullSecret: '{"auths": {"a.test": {"auth": "YTpiYx=="}}}'
# nothing: pullSecret
--- # two warnings of one name on one field
platform: {none: {}}
installed: true
outputs: [haproxy]
controlPlane: {replicas: 3, hosts: [{name: a, addresses: [10.0.0.11/24]}]}
# warning: outputs[0]: list every machine in controlPlane.hosts
# warning: outputs[0]: list every machine in compute[0].hosts
--- # haproxy without the machines that install the cluster
platform: {none: {}}
outputs: [haproxy]
controlPlane: {replicas: 3, hosts: [{name: a, addresses: [10.0.0.11/24]}]}
# error: outputs[0]: list every machine in controlPlane.hosts
# error: outputs[0]: add bootstrapHost
# warning: outputs[0]: list every machine in compute[0].hosts
--- # a field behind a feature gate
release: 4.22.0
platform: {none: {}}
osImageStream: rhel-10
# error: osImageStream: is a preview feature
--- # a release that is too old
release: 4.16.3
platform: {none: {}}
# error: release: the release is 4.16
--- # a release that is too old, and runs already
release: 4.16.3
installed: true
platform: {none: {}}
# warning: release: the release is 4.16
--- # a release that is too new
release: 4.40.0
platform: {none: {}}
# warning: release: the release is 4.40
--- # an image of another version and architecture
release: 4.20.1
releaseImage: r.test/ocp:4.21.0-aarch64
platform: {none: {}}
# error: release: the release image's tag says 4.21.0
# error: controlPlane.architecture: is for arm64
--- # a VIP of another family than the first machine network
networking:
  machineNetwork: [{cidr: "fd00::/64"}, {cidr: 10.0.0.0/24}]
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
platform: {baremetal: {apiVIPs: [10.0.0.5, "fd00::5"], ingressVIPs: [10.0.0.7, "fd00::7"]}}
# error: platform.baremetal.apiVIPs: a different IP family than networking.machineNetwork
# warning: networking.machineNetwork: a different IP family than serviceNetwork
--- # node IPs of the wrong family
distribution: kubernetes
controlPlane: {hosts: [{name: a, interface: eth0, addresses: ["fd00::1/64", 192.0.2.1/24]}]}
compute: [{name: w, hosts: [{name: b, interface: eth0, addresses: ["fd00::2/64"]}]}]
# error: controlPlane.hosts[0].addresses[0]: becomes the node IP
# warning: compute[0].hosts[0].addresses[0]: becomes the node IP
--- # a host in the service network, and its name server in the pod network
distribution: kubernetes
controlPlane: {hosts: [{name: a, interface: eth0, addresses: [10.100.0.5/24], nameservers: [10.244.0.2]}]}
# error: controlPlane.hosts[0].addresses[0]: overlaps the service network
# error: controlPlane.hosts[0].nameservers[0]: overlaps the pod network
--- # a host in the service network of an installed cluster
distribution: kubernetes
installed: true
controlPlane: {hosts: [{name: a, node: {network: {ethernets: {eth0: {addresses: [10.100.0.5/24]}}}}}]}
# warning: controlPlane.hosts[0].node.network.ethernets.eth0.addresses[0]: overlaps the service network
--- # a host that asks the cluster's own name server
distribution: kubernetes
controlPlane: {hosts: [{name: a, nameservers: [10.96.0.10]}]}
# nothing: controlPlane.hosts[0].nameservers[0]
--- # a proxy whose exceptions hold no node
distribution: kubernetes
proxy: {httpsProxy: "http://p.test", noProxy: "127.0.0.0/8,10.96.0.0/12"}
# error: proxy: connects to the nodes through the proxy
--- # a proxy whose exceptions may hold the nodes
distribution: kubernetes
proxy: {httpsProxy: "http://p.test", noProxy: 10.0.0.0/8}
# nothing: proxy
--- # a proxy with an exception for each control-plane machine
distribution: kubernetes
proxy: {httpsProxy: "http://p.test", noProxy: "192.0.2.1,192.0.2.2,192.0.2.3"}
# warning: proxy: connects to the nodes through the proxy
--- # a proxy with only the workers' addresses unknown
distribution: kubernetes
proxy: {httpsProxy: "http://p.test"}
controlPlane: {hosts: [{name: a, interface: eth0, addresses: [192.0.2.1/24]}]}
# warning: proxy: connects to the nodes through the proxy
--- # links that nothing or something else makes
distribution: kubernetes
compute:
- {name: a, hosts: [{name: a, interface: bond0.100, addresses: [192.0.2.1/24]}]}
- name: b
  node: {files: [{path: /etc/systemd/network/bond0.netdev, content: a}]}
  hosts: [{name: b, interface: bond0, addresses: [192.0.2.2/24]}]
# error: compute[0].hosts[0].interface: looks like the name of a bond
# warning: compute[1].hosts[0].interface: looks like the name of a bond
--- # node settings that OpenShift would drop
platform: {none: {}}
controlPlane: {node: {network: {ethernets: {eno1: {dhcp4: true}}}}}
compute: [{name: worker, node: {kernelArguments: [a]}, hosts: [{name: w, node: {kernelArguments: [b]}}]}]
# error: controlPlane.node.network: is not used
# error: compute[0].hosts[0].node.kernelArguments: cannot replace the pool's list
--- # joining a cluster of an unknown version
distribution: kubernetes
existingCluster: {endpoint: api.test}
# error: kubernetes.version: is not set
--- # a version that Flatcar lacks
distribution: kubernetes
kubernetes: {version: 1.34.0}
# error: kubernetes.version: Flatcar has no system extension
--- # the last patch of 1.31, which Flatcar never got
distribution: kubernetes
kubernetes: {version: 1.31.14}
# error: kubernetes.version: Flatcar has no system extension for 1.31.14; write 1.31.13
--- # Debian without a version
distribution: kubernetes
compute: [{name: w, node: {os: debian}}]
# nothing: compute[0].node.os
--- # a VIP on a routed cloud
distribution: kubernetes
platform: {aws: {region: us-east-1}}
kubernetes: {vip: 10.0.0.5}
# error: kubernetes.vip: cannot move between machines on aws
--- # machine settings outside OpenShift
distribution: kubernetes
platform: {aws: {region: us-east-1, defaultMachinePlatform: {type: m5.large}}}
compute: [{name: a, platform: {aws: {type: m5.large}}}, {name: b, platform: {aws: {}}}]
# warning: platform.aws.defaultMachinePlatform: only OpenShift creates machines
# warning: compute[0].platform.aws: only OpenShift creates machines
# nothing: compute[1].platform.aws
--- # machine settings in a config without a platform
distribution: aks
compute: [{name: a, platform: {aws: {type: m5.large}}}]
# warning: compute[0].platform.aws: only OpenShift creates machines
--- # a login for a registry at an IPv6 address
distribution: kubernetes
pullSecret: '{"auths":{"[2001:db8::5]:5000":{"auth":"YTpi"}}}'
# error: pullSecret: containerd 1 fail to read its config
--- # a mirror at an IPv6 address
distribution: kubernetes
imageDigestSources: [{source: registry.k8s.io, mirrors: ["[2001:db8::5]:5000/a"]}]
# error: imageDigestSources[0].mirrors[0]: containerd 1 fail to read its list of mirrors
--- # AWS settings that only OpenShift acts on
distribution: kubernetes
platform:
  aws: {region: us-east-1, lbType: NLB, userTags: {a: b}, serviceEndpoints: [{name: ec2, url: "https://a.test"}]}
# warning: platform.aws.lbType: only OpenShift uses it
# warning: platform.aws.userTags: only OpenShift uses it
# error: platform.aws.serviceEndpoints: has no effect
# nothing: platform.aws.region
--- # AWS's endpoints in a cluster that is installed
distribution: kubernetes
installed: true
platform: {aws: {region: us-east-1, userTags: {}, serviceEndpoints: [{name: ec2, url: "https://a.test"}]}}
# warning: platform.aws.serviceEndpoints: has no effect
# nothing: platform.aws.userTags
--- # vSphere's settings outside OpenShift
distribution: kubernetes
platform: {vsphere: {network: n, nodeNetworking: {internal: {networkSubnetCidr: [10.0.0.0/24, 10.0.0.1]}}}}
# warning: platform.vsphere.network: only OpenShift uses it
# error: platform.vsphere.nodeNetworking.internal.networkSubnetCidr[1]: is not a network
# nothing: platform.vsphere.nodeNetworking.internal.networkSubnetCidr[0]
--- # vSphere's flat form without a compute cluster
platform: {vsphere: {vCenter: v.test, datacenter: d, defaultDatastore: s, network: n, folder: /d/vm/f}}
# warning: platform.vsphere.network: has no effect without platform.vsphere.cluster
# warning: platform.vsphere.folder: has no effect without platform.vsphere.cluster
--- # vSphere's flat form with a compute cluster
platform: {vsphere: {vCenter: v.test, datacenter: d, defaultDatastore: s, network: n, cluster: c}}
# nothing: platform.vsphere.network
# nothing: platform.vsphere.datacenter
--- # vSphere's flat datacenter beside both lists
platform: {vsphere: {datacenter: d, vcenters: [{server: v.test}], failureDomains: [{name: a}]}}
# warning: platform.vsphere.datacenter: has no effect when vcenters and failureDomains
--- # fencing for the arbiter
platform: {none: {}}
arbiter: {replicas: 1, fencing: {credentials: [{hostName: a}]}}
# warning: arbiter.fencing: has no effect
--- # settings that need another
platform: {aws: {region: us-east-1, propagateUserTags: true}}
additionalTrustBundlePolicy: Always
# warning: platform.aws.propagateUserTags: has no effect without platform.aws.userTags
# warning: additionalTrustBundlePolicy: has no effect without additionalTrustBundle
--- # vSphere's flat form beside the lists
additionalTrustBundlePolicy: Proxyonly
platform: {vsphere: {username: a, folder: /d/vm/f, vcenters: [{server: v.test}], failureDomains: [{name: a}]}}
# warning: platform.vsphere.username: has no effect when vcenters
# warning: platform.vsphere.folder: has no effect when failureDomains
# nothing: additionalTrustBundlePolicy
