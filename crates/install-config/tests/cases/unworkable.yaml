--- # addresses that no machine can have
distribution: kubernetes
compute:
- name: w
  hosts:
  - {name: a, addresses: [192.0.2.0/24, 198.51.100.255/24, 127.0.0.2/8, 203.0.113.1/0]}
  - {name: b, addresses: [169.254.1.1/16], mac: "01:00:5e:00:00:01", nameservers: [0.0.0.0, 127.0.0.1]}
  - {name: c, addresses: [192.0.2.3/24], gateway: 192.0.2.3}
  - {name: d, addresses: [192.0.2.4/24], gateway: 192.0.2.255}
  - {name: e, addresses: [203.0.113.8/31, 10.1.1.0/16, "fd00::/64"], gateway: 203.0.113.9}
# error: compute[0].hosts[0].addresses[0]: is the first or last address of 192.0.2.0/24
# error: compute[0].hosts[0].addresses[1]: is the first or last address of 198.51.100.0/24
# error: compute[0].hosts[0].addresses[2]: is not an address that a machine can use
# error: compute[0].hosts[0].addresses[3]: would make every address part of the local network
# error: compute[0].hosts[1].addresses[0]: is link-local
# error: compute[0].hosts[1].mac: multicast
# error: compute[0].hosts[1].nameservers[0]: is not an address that a machine can use
# nothing: compute[0].hosts[1].nameservers[1]
# error: compute[0].hosts[2].gateway: is the host's own address
# error: compute[0].hosts[3].gateway: is the first or last
# nothing: compute[0].hosts[4].addresses[0]
# nothing: compute[0].hosts[4].addresses[1]
# nothing: compute[0].hosts[4].addresses[2]
# nothing: compute[0].hosts[4].gateway
--- # VIPs that are taken
controlPlane: {hosts: [{name: a, addresses: [10.0.0.5/24], gateway: 10.0.0.1}]}
platform: {baremetal: {apiVIPs: [10.0.0.5], ingressVIPs: [10.0.0.1]}}
# error: platform.baremetal.apiVIPs[0]: is the same as controlPlane.hosts[0].addresses[0]
# error: platform.baremetal.ingressVIPs[0]: is the same as controlPlane.hosts[0].gateway
--- # a VIP in the pod network
platform: {vsphere: {apiVIPs: [10.128.0.5], ingressVIPs: [10.0.0.7]}}
# error: platform.vsphere.apiVIPs[0]: is inside networking.clusterNetwork[0].cidr
--- # the user's own load balancer on the router
controlPlane: {hosts: [{name: a, addresses: [10.0.0.5/24], gateway: 10.0.0.1}]}
platform: {baremetal: {apiVIPs: [10.0.0.1], ingressVIPs: [10.0.0.1], loadBalancer: {type: UserManaged}}}
# nothing: platform.baremetal.apiVIPs[0]
--- # OpenShift's networks are too small
platform: {none: {}}
compute: [{name: worker, replicas: 2}]
networking:
  machineNetwork: [{cidr: 10.0.0.0/30}]
  serviceNetwork: [172.30.0.0/27]
  clusterNetwork: [{cidr: 10.128.0.0/26, hostPrefix: 28}]
# error: networking.machineNetwork[0].cidr: only 4 of the 5 nodes
# error: networking.serviceNetwork[0]: too small for OpenShift's own services
# error: networking.clusterNetwork[0].cidr: only 4 of the 5 nodes
# error: networking.clusterNetwork[0].hostPrefix: too few addresses for its pods
--- # a single node with just enough room
platform: {none: {}}
controlPlane: {replicas: 1}
networking: {machineNetwork: [{cidr: 10.0.0.1/32}], clusterNetwork: [{cidr: 10.128.0.0/23, hostPrefix: 23}]}
# nothing: networking.machineNetwork[0].cidr
# nothing: networking.clusterNetwork[0].cidr
--- # a pod network for one node
distribution: kubernetes
controlPlane: {replicas: 3}
networking: {clusterNetwork: [{cidr: 10.244.0.0/24}]}
# error: networking.clusterNetwork[0].cidr: only 1 of the 3 nodes
--- # IPv6 services beside the default networks
platform: {none: {}}
networking: {serviceNetwork: ["fd02::/112"]}
# error: networking.clusterNetwork: has an IP family that serviceNetwork
# error: networking.machineNetwork: has no IPv6 network
--- # a multicast pod network
distribution: kubernetes
networking: {clusterNetwork: [{cidr: 224.1.0.0/16}]}
# error: networking.clusterNetwork[0].cidr: multicast
--- # names that OpenShift cannot use
platform: {none: {}}
baseDomain: cluster.local
controlPlane:
  replicas: 1
  hosts: [{name: localhost}, {name: a123456789.123456789.123456789.123456789.123456789.123456789.123}]
imageDigestSources: [{source: quay.io/a, mirrors: [mirror/a, "mirror:5000/a", localhost/a]}]
# error: baseDomain: under cluster.local
# error: controlPlane.replicas: controlPlane.hosts lists 2
# error: controlPlane.hosts[0].name: is treated as unset
# error: controlPlane.hosts[1].name: longer than the 63 characters
# error: imageDigestSources[0].mirrors[0]: does not start with a registry
# nothing: imageDigestSources[0].mirrors[1]
# nothing: imageDigestSources[0].mirrors[2]
--- # a domain with a long part
distribution: kubernetes
baseDomain: a123456789-123456789-123456789-123456789-123456789-123456789-123.test
# error: baseDomain: longer than the 63 characters
--- # MTUs that do not fit
distribution: kubernetes
compute:
- name: w
  node:
    network:
      ethernets: {eno1: {mtu: 1500}, eno2: {mtu: 1200, dhcp6: true}}
      vlans: {storage: {id: 4, link: eno1, mtu: 9000}}
# error: compute[0].node.network.vlans.storage.mtu: is larger than the MTU of eno1, 1500
# error: compute[0].node.network.ethernets.eno2.mtu: 1280
--- # a taint twice
distribution: kubernetes
compute: [{name: w, node: {taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}, {key: a, value: b, effect: NoSchedule}]}}]
# nothing: compute[0].node.taints[1]
# error: compute[0].node.taints[2]: as an earlier taint
--- # logins that Go's parser does not take
platform: {none: {}}
proxy: {httpProxy: 'http://corp\me:a@p.test:3128', httpsProxy: "http://me:100%@p.test:3128"}
# error: proxy.httpProxy: has a special character
# error: proxy.httpsProxy: has a special character
--- # a login that Go's parser takes, and no port
platform: {none: {}}
proxy: {httpProxy: "http://corp%5Cme:p@ss!$@p.test:3128/", httpsProxy: "http://p.test:0"}
# nothing: proxy.httpProxy
# error: proxy.httpsProxy: has port 0
--- # bond parameters that do not fit the mode
distribution: kubernetes
compute:
- name: a
  node:
    os: fedora-coreos
    network: &network
      ethernets: {a: {}, b: {}}
      bonds:
        bond0: {interfaces: [a], parameters: {lacp-rate: fast, primary: a, mii-monitor-interval: 0, up-delay: 200}}
        bond1: {interfaces: [b], parameters: {mode: balance-alb, lacp-rate: slow, primary: b, up-delay: 200}}
- {name: b, node: {os: ubuntu, network: *network}}
# error: compute[0].node.network.bonds.bond0.parameters.lacp-rate: applies only with mode: 802.3ad
# error: compute[0].node.network.bonds.bond0.parameters.primary: applies only with mode: active-backup
# error: compute[0].node.network.bonds.bond0.parameters.up-delay: mii-monitor-interval above 0
# nothing: compute[0].node.network.bonds.bond1.parameters.lacp-rate
# nothing: compute[0].node.network.bonds.bond1.parameters.primary
# nothing: compute[0].node.network.bonds.bond1.parameters.up-delay
# warning: compute[1].node.network.bonds.bond0.parameters.lacp-rate: applies only with mode: 802.3ad
--- # a link's pattern in guestinfo
distribution: kubernetes
outputs: [guestinfo]
compute:
- {name: a, node: {network: {ethernets: {lan: {match: {name: "ens*"}, dhcp4: true}}}}, hosts: [{name: a}]}
- {name: b, node: {os: ubuntu, network: {ethernets: {lan: {match: {name: "ens*"}, dhcp4: true}}}}, hosts: [{name: b}]}
# error: compute[0].node.network.ethernets.lan.match.name: is a pattern
# nothing: compute[1].node.network.ethernets.lan.match.name
--- # an API at addresses that nothing can have
distribution: kubernetes
kubernetes: {endpoint: "0.0.0.0:6443"}
loadBalancerIP: 192.0.2.255
controlPlane: {hosts: [{name: a, addresses: [192.0.2.1/24]}]}
# error: kubernetes.endpoint: is not an address that a machine can use
# error: loadBalancerIP: is the first or last address of 192.0.2.0/24
--- # an address as the domain
platform: {none: {}}
baseDomain: 198.51.100.1
# error: baseDomain: ends in a number
