# The rules of the cloud platforms.
--- # aws without a region, and with subnets in both spellings
platform: {aws: {subnets: [a], vpc: {subnets: [{id: b}]}}}
# error: platform.aws.region: add the region, such as us-east-1
# error: platform.aws.subnets: cannot be set together with vpc.subnets
--- # aws with 26 tags to propagate
platform:
  aws:
    region: us-east-1
    propagateUserTags: true
    userTags: {k0: v, k1: v, k2: v, k3: v, k4: v, k5: v, k6: v, k7: v, k8: v, k9: v, k10: v, k11: v, k12: v, k13: v, k14: v, k15: v, k16: v, k17: v, k18: v, k19: v, k20: v, k21: v, k22: v, k23: v, k24: v, k25: v}
# error: platform.aws.userTags: has more than the 25 tags that can be propagated
--- # aws with 26 tags
platform:
  aws:
    region: us-east-1
    userTags: {k0: v, k1: v, k2: v, k3: v, k4: v, k5: v, k6: v, k7: v, k8: v, k9: v, k10: v, k11: v, k12: v, k13: v, k14: v, k15: v, k16: v, k17: v, k18: v, k19: v, k20: v, k21: v, k22: v, k23: v, k24: v, k25: v}
# error: platform.aws.userTags: has more than 25 entries
--- # aws with machines that it cannot make
platform: {aws: {region: us-east-1}}
compute: [{name: worker, architecture: s390x, platform: {aws: {additionalSecurityGroupIDs: [sg-1]}}}]
# warning: compute[0].architecture: is not available on aws
# warning: compute[0].platform.aws.additionalSecurityGroupIDs: without existing subnets
--- # aws with a subnet that has no role
platform:
  aws:
    region: us-east-1
    vpc:
      subnets:
      - {id: a, roles: [{type: ClusterNode}, {type: BootstrapNode}, {type: ControlPlaneInternalLB}]}
      - {id: b, roles: [{type: IngressControllerLB}, {type: ControlPlaneExternalLB}]}
      - {id: c}
# error: platform.aws.vpc.subnets: has roles on some subnets but not on others; set roles on every subnet
--- # aws with a public load balancer in a private cluster
publish: Internal
platform: {aws: {region: us-east-1, vpc: {subnets: [{id: a, roles: [{type: ControlPlaneExternalLB}]}]}}}
# error: platform.aws.vpc.subnets: has the role ControlPlaneExternalLB, but the cluster is private
--- # aws with 11 subnets for the ingress
platform:
  aws:
    region: us-east-1
    vpc:
      subnets:
      - {id: s, roles: &roles [{type: IngressControllerLB}]}
      - {id: s0, roles: *roles}
      - {id: s1, roles: *roles}
      - {id: s2, roles: *roles}
      - {id: s3, roles: *roles}
      - {id: s4, roles: *roles}
      - {id: s5, roles: *roles}
      - {id: s6, roles: *roles}
      - {id: s7, roles: *roles}
      - {id: s8, roles: *roles}
      - {id: s9, roles: *roles}
# error: platform.aws.vpc.subnets: has more than 10 subnets for IngressControllerLB
--- # azure with the user's routing and no network
platform: {azure: {region: eastus, baseDomainResourceGroupName: g, outboundType: UserDefinedRouting}}
# error: platform.azure.virtualNetwork: add the name of an existing network, which UserDefinedRouting requires
--- # Azure Stack Hub with what only the public cloud has
credentialsMode: Passthrough
platform: {azure: {region: eastus, baseDomainResourceGroupName: g, cloudName: AzureStackCloud, userTags: {a: b}}}
# error: platform.azure.armEndpoint: add the Stack Hub's Resource Manager endpoint:
# error: credentialsMode: must be Manual on Azure Stack Hub
# error: platform.azure.userTags: cannot be set outside AzurePublicCloud
--- # azure's tags, key and outbound type
publish: Internal
platform:
  azure:
    region: eastus
    userTags: {Team: a, team: b}
    customerManagedKey: {userAssignedIdentityKey: "-"}
    outboundType: NATGatewaySingleZone
# error: platform.azure.userTags.team: appears twice, in different letter case
# error: platform.azure.customerManagedKey.userAssignedIdentityKey: write the identity's name
# error: platform.azure.outboundType: is not supported with an internal ingress
--- # azure's machine settings that contradict each other
platform: {azure: {region: eastus, baseDomainResourceGroupName: g, defaultMachinePlatform: {dataDisks: [{lun: 0}]}}}
controlPlane:
  platform:
    azure:
      encryptionAtHost: true
      osDisk: {securityProfile: {securityEncryptionType: DiskWithVMGuestState}}
      settings: {securityType: ConfidentialVM}
compute:
- name: worker
  diskSetup: [{type: user-defined, userDefined: {platformDiskID: thirteen-long}}]
  platform:
    azure:
      identity: {type: None, userAssignedIdentities: [{name: a}]}
      osDisk: {securityProfile: {securityEncryptionType: VMGuestStateOnly}}
      settings: {trustedLaunch: {}}
featureSet: TechPreviewNoUpgrade
# warning: platform.azure.defaultMachinePlatform.dataDisks: cannot be set in defaultMachinePlatform
# warning: controlPlane.platform.azure.encryptionAtHost: cannot be set with DiskWithVMGuestState
# warning: compute[0].diskSetup[0].userDefined.platformDiskID: write at most 12 characters
# warning: compute[0].platform.azure.identity.userAssignedIdentities: cannot be set with type None
# warning: compute[0].platform.azure.osDisk.securityProfile.securityEncryptionType: unless settings.securityType is ConfidentialVM
# warning: compute[0].platform.azure.settings.trustedLaunch: unless securityType is TrustedLaunch
--- # gcp with an endpoint and the user's DNS
platform:
  gcp: {projectID: p, region: r, network: n, controlPlaneSubnet: a, computeSubnet: b, userProvisionedDNS: Enabled, endpoint: {name: e}}
# error: platform.gcp.endpoint: cannot be set with userProvisionedDNS
--- # ibmcloud with a dedicated host of another family
platform:
  ibmcloud:
    region: us-south
    defaultMachinePlatform: {type: bx2-4x16, zones: [us-south-1], dedicatedHosts: [{profile: cx2-host-152x304}]}
# warning: platform.ibmcloud.defaultMachinePlatform.dedicatedHosts[0].profile: a profile of the same family as bx2-4x16
--- # powervs with a machine network that is not a /24
networking: {machineNetwork: [{cidr: 192.168.0.0/24}, {cidr: 192.168.2.0/23}]}
platform: {powervs: {zone: dal10, powervsResourceGroup: g}}
# error: networking.machineNetwork[1].cidr: must be a /24 network
--- # openstack with an external network and only IPv6
networking:
  machineNetwork: [{cidr: 'fd00::/64'}]
  serviceNetwork: ['fd02::/112']
  clusterNetwork: [{cidr: 'fd01::/48', hostPrefix: 64}]
platform: {openstack: {cloud: c, externalNetwork: public}}
# error: platform.openstack.externalNetwork: if the only machine network is IPv6
--- # a disconnected cluster on powervs
publish: Internal
imageDigestSources: [{source: quay.io, mirrors: [mirror.test]}]
platform: {powervs: {zone: dal10, powervsResourceGroup: g}}
# warning: publish: is Internal and registry mirrors are set, which implies a disconnected cluster
--- # powervs with a resource group that the cluster does not take
platform: {powervs: {zone: dal10, powervsResourceGroup: team.a}}
# error: platform.powervs.powervsResourceGroup: up to 40 letters
--- # GCP's kinds of memory encryption in 4.18
release: 4.18.30
machineAPI: true
controlPlane: {platform: {gcp: {confidentialCompute: Enabled, onHostMaintenance: Terminate}}}
compute: [{name: worker, platform: {gcp: {confidentialCompute: IntelTrustedDomainExtensions, onHostMaintenance: Terminate}}}]
platform: {gcp: {projectID: p, region: europe-west1}}
# error: compute[0].platform.gcp.confidentialCompute: is not available in release 4.18
# nothing: controlPlane.platform.gcp.confidentialCompute
--- # AWS's CPU options and throughput in 4.20
release: 4.20.8
machineAPI: true
compute: [{name: worker, platform: {aws: {cpuOptions: {confidentialCompute: AMDEncryptedVirtualizationNestedPaging}, rootVolume: {throughput: 200}}}}]
platform: {aws: {region: us-east-1}}
# error: compute[0].platform.aws.cpuOptions: is not available in release 4.20
# error: compute[0].platform.aws.rootVolume.throughput: is not available in release 4.20
--- # the cluster's own DNS on Azure in 4.19
release: 4.19.30
featureSet: TechPreviewNoUpgrade
platform: {azure: {region: eastus, userProvisionedDNS: Enabled}}
# error: platform.azure.userProvisionedDNS: is not available in release 4.19
