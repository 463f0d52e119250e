# env: INSTALLER_STREAM=stream.json
release: 5.0.0
featureSet: TechPreviewNoUpgrade
osImageStream: rhel-9
credentialsMode: Manual
machineAPI: true
capabilities:
  baselineCapabilitySet: v4.18
  additionalEnabledCapabilities: [ClusterAPI, CompatibilityRequirements]
networking:
  machineNetwork: [{cidr: 10.0.0.0/16}, {cidr: "fd00::/56"}]
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
controlPlane: {replicas: 1}
platform: {azure: {region: westus, baseDomainResourceGroupName: dns, ipFamily: DualStackIPv4Primary}}
