# file: platform-facts.yaml=aws: {publicZoneID: Z0PUBLIC, dedicatedHosts: {h-0123456789abcdef0: eusc-de-east-1b}}
release: 4.22.9
featureSet: TechPreviewNoUpgrade
credentialsMode: Manual
machineAPI: true
networking:
  machineNetwork: [{cidr: "fd00::/56"}, {cidr: 10.0.0.0/16}]
  serviceNetwork: ["fd02::/112", 172.30.0.0/16]
  clusterNetwork: [{cidr: "fd01::/48", hostPrefix: 64}, {cidr: 10.128.0.0/14, hostPrefix: 23}]
controlPlane: {replicas: 1}
compute:
- name: worker
  management: MachineAPI
  platform: {aws: {hostPlacement: {affinity: DedicatedHost, dedicatedHost: [{id: h-0123456789abcdef0}]}}}
platform:
  aws:
    region: eusc-de-east-1
    ipFamily: DualStackIPv6Primary
    defaultMachinePlatform: {amiID: ami-2, zones: [eusc-de-east-1a, eusc-de-east-1b]}
