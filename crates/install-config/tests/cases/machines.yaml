# The rules for hosts, their links, their files, and the outputs that are made from them.
--- # a long host name, and a gateway of the other IP family
distribution: kubernetes
compute:
- name: w
  hosts: [{name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, addresses: [10.0.0.9/24], gateway: "fd00::1"}]
# error: compute[0].hosts[0].name: is longer than the 63 characters
# error: compute[0].hosts[0].gateway: is in an IP family in which the host has no address
--- # pointers without Ignition
distribution: kubernetes
pointerURL: https://a.test/files
controlPlane: {node: {os: ubuntu}}
compute: [{name: w, node: {os: debian}}]
# error: pointerURL: applies only to nodes that boot with Ignition
--- # malformed links
distribution: kubernetes
compute:
- name: w
  node:
    network:
      ethernets:
        eth0: {}
        eth1.5:
          mtu: 67
          addresses: [10.0.0.9/24]
          nameservers: {search: ["a b"]}
          routes: [{to: "fd00::/64", via: 10.0.0.1}, {to: default, via: 10.1.0.1}, {to: default, via: 10.1.0.1, on-link: true}]
        twice: {}
      bonds:
        bond0: {interfaces: [eth0], parameters: {primary: eth9}}
        bond1: {interfaces: [null, eth0]}
      vlans:
        twice: {id: 5, link: eth9}
# error: compute[0].node.network.ethernets.eth1.5.mtu: must be from 68 to 65535
# error: compute[0].node.network.ethernets.eth1.5.addresses[0]: would be shared by every machine in the pool
# error: compute[0].node.network.ethernets.eth1.5.nameservers.search[0]: is not a domain
# error: compute[0].node.network.ethernets.eth1.5.routes[0]: is not a valid route
# error: compute[0].node.network.ethernets.eth1.5.routes[1].via: is outside all of the interface's networks
# nothing: compute[0].node.network.ethernets.eth1.5.routes[2].via
# error: compute[0].node.network.ethernets.twice: is the ID of two interfaces
# error: compute[0].node.network.bonds.bond0.parameters.primary: is not one of the bond's interfaces
# error: compute[0].node.network.bonds.bond1.interfaces[1]: is already a member of bond0
# error: compute[0].node.network.vlans.twice.link: is not declared in ethernets or bonds
--- # node settings that OpenShift cannot use
platform: {aws: {region: us-east-1}}
controlPlane: {node: {ntp: [ntp.test], files: [{path: /etc/chrony.conf}, {content: a}]}}
compute:
- {name: edge, node: {ntp: [ntp.test]}}
- {name: worker, node: {network: {ethernets: {eth0: {dhcp4: true}}}}}
# error: controlPlane.node.files[0].path: is also generated from `ntp`
# error: controlPlane.node.files[1].path: add the file's absolute path
# error: compute[0].node.ntp: does not apply to the edge pool
# error: compute[1].node.network: only for listed hosts
--- # an output without hosts
distribution: kubernetes
outputs: [nocloud]
# error: outputs[0]: is generated from the hosts, but no hosts are listed
--- # dnsmasq without a base domain
distribution: kubernetes
baseDomain:
kubernetes: {vip: 10.0.0.5}
outputs: [dnsmasq]
controlPlane: {hosts: [{name: a, interface: eth0, addresses: [10.0.0.9/24]}]}
# error: baseDomain: the dnsmasq output puts each host's name in the cluster's domain
--- # dnsmasq with oVirt's VIPs needs no load balancer
platform: {ovirt: {api_vip: 10.0.0.5, ingress_vip: 10.0.0.7}}
outputs: [dnsmasq]
controlPlane: {hosts: [{name: a, interface: eth0, addresses: [10.0.0.9/24]}]}
# nothing: loadBalancerIP
--- # haproxy on a node, and a host without an address
platform: {none: {}}
outputs: [haproxy]
loadBalancerIP: 10.0.0.9
controlPlane: {hosts: [{name: a, interface: eth0, addresses: [10.0.0.9/24]}]}
compute: [{name: worker, hosts: [{name: b}]}]
# error: loadBalancerIP: is the same as controlPlane.hosts[0].addresses[0], where the ports that haproxy needs are already in use
# error: networking.machineNetwork: is required, because a host has no address
--- # a name pattern in kernel arguments
distribution: kubernetes
outputs: [kernel-arguments]
controlPlane: {hosts: [{name: a}], node: {network: {ethernets: {lan: {match: {name: "en*"}}}}}}
# error: controlPlane.node.network.ethernets.lan.match.name: is a pattern, which kernel arguments do not support
