# The rules of the on-premises platforms.
--- # baremetal's malformed fields
platform:
  baremetal:
    apiVIPs: [10.0.0.5]
    ingressVIPs: [10.0.0.7]
    clusterOSImage: https://a.test/image
    bootstrapExternalStaticIP: 10.0.0.4
    bootstrapExternalStaticDNS: dns.test
    externalMACAddress: "52:54"
    provisioningNetworkCIDR: "fd00::/48"
    provisioningDHCPRange: "fd00::10"
# error: platform.baremetal.clusterOSImage: write https://HOST/PATH?sha256=DIGEST
# error: platform.baremetal.bootstrapExternalStaticDNS: write IP addresses, separated by commas
# error: platform.baremetal.externalMACAddress: write a MAC address, such as 52:54:00:00:00:0a
# error: platform.baremetal.provisioningNetworkCIDR: is too large for DHCPv6
# error: platform.baremetal.provisioningDHCPRange: write FIRST,LAST, both in fd00::/48
--- # a baremetal host that cannot be provisioned
controlPlane: {replicas: 1}
compute: [{name: worker, replicas: 0}]
platform:
  baremetal:
    apiVIPs: [10.0.0.5]
    ingressVIPs: [10.0.0.7]
    provisioningNetwork: Disabled
    hosts:
    - name: a
      bootMACAddress: "52:54:00:00:00:0a"
      bmc: {address: "ipmi://10.0.0.99", username: u, password: p}
      networkConfig: {interfaces: [{name: eno1, mtu: "9000"}]}
# error: platform.baremetal.hosts[0].bmc.address: requires the provisioning network, which is disabled
# error: platform.baremetal.hosts[0].networkConfig.interfaces[0].mtu: is not a number
--- # nutanix with no time to answer
platform: {nutanix: {prismAPICallTimeout: 0}}
# error: platform.nutanix.prismAPICallTimeout: is 0
--- # powervc with an external network
platform: {powervc: {cloud: c, externalNetwork: n}}
# error: platform.powervc.externalNetwork: is not supported on PowerVC
--- # four vCenters, and a short thumbprint
distribution: kubernetes
platform:
  vsphere:
    vcenters: [{server: a, thumbprint: "AB:CD"}, {server: b}, {server: c}, {server: d}]
# error: platform.vsphere.vcenters[0].thumbprint: is not a SHA-1 fingerprint
# error: platform.vsphere.vcenters[1].thumbprint: the password would be sent without verifying
# error: platform.vsphere.vcenters[3]: exceeds the limit of three vCenters
--- # two vCenters in a release that can have one
release: 4.18.0
featureSet: CustomNoUpgrade
featureGates: [VSphereMultiVCenters=false]
platform: {vsphere: {vcenters: [{server: a}, {server: b}]}}
# error: platform.vsphere.vcenters: can have only one vCenter with VSphereMultiVCenters=false
--- # vsphere's failure domains that contradict the rest
platform:
  vsphere:
    clusterOSImage: https://a.test/image
    vcenters: [{server: v.test, user: u, password: p, datacenters: [d]}]
    failureDomains:
    - {name: a, region: r, zone: z, server: v.test, topology: {datacenter: d, computeCluster: c, datastore: s, networks: [n], template: t}}
    - {name: b, region: r, zone: z, server: v.test, topology: {datacenter: d, computeCluster: c, datastore: s, networks: [n], resourcePool: /d/host/other/Resources}}
# error: platform.vsphere.failureDomains[0].topology.template: cannot be set together with clusterOSImage
# error: platform.vsphere.failureDomains[1].zone: appears twice in the same region
# error: platform.vsphere.failureDomains[1].topology.resourcePool: write a path under /d/host/c
--- # vSphere's host groups and data disks in 4.18, whose preview has several networks
release: 4.18.30
featureSet: TechPreviewNoUpgrade
machineAPI: true
compute: [{name: worker, platform: {vsphere: {dataDisks: [{name: data, sizeGiB: 10}]}}}]
platform:
  vsphere:
    vcenters: [{server: v.test, user: u, password: p, datacenters: [d]}]
    failureDomains:
    - name: a
      region: r
      regionType: ComputeCluster
      zone: z
      zoneType: HostGroup
      server: v.test
      topology: {datacenter: d, computeCluster: c, datastore: s, networks: [lan, wan], hostGroup: g}
# error: platform.vsphere.failureDomains[0].topology.hostGroup: is not available in release 4.18
# error: compute[0].platform.vsphere.dataDisks: is not available in release 4.18
# nothing: platform.vsphere.failureDomains[0].topology.networks[1]
