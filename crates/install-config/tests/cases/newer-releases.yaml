# The fields and values that OpenShift 4.22 and 5.0 have added.
--- # the newest release
release: 5.0.0
platform: {none: {}}
# nothing: release
--- # a release between two that are served
release: 4.23.0
platform: {none: {}}
# warning: release: the release is 4.23, but this installer supports OpenShift and OKD 4.18, 4.19, 4.20, 4.21, 4.22 and 5.0
--- # a release after the newest
release: 5.1.0
platform: {none: {}}
# warning: release: the release is 5.1
--- # the stream that is not the default, on 5.0
release: 5.0.0
osImageStream: rhel-9
platform: {none: {}}
# nothing: osImageStream
--- # the default stream, without the feature gate
release: 4.22.9
osImageStream: rhel-9
platform: {none: {}}
# nothing: osImageStream
--- # RHEL 10 in a release without streams
release: 4.21.0
osImageStream: rhel-10
platform: {none: {}}
# error: osImageStream: OpenShift 4.21 has no OS image streams
--- # OKD's stream on OpenShift
release: 5.0.0
osImageStream: centos-10
platform: {none: {}}
# error: osImageStream: write rhel-10 or rhel-9
--- # OpenShift's stream on OKD
release: 5.0.0-okd-scos.8
osImageStream: rhel-10
platform: {none: {}}
# error: osImageStream: is not an OS image stream of OKD 5.0; write centos-10
--- # OKD's feature set on OpenShift
release: 5.0.0
featureSet: OKD
platform: {none: {}}
# error: featureSet: the release is an OpenShift
--- # OKD's feature set before it existed
release: 4.21.0-okd-scos.11
featureSet: OKD
platform: {none: {}}
# error: featureSet: is not available in release
--- # a component of 5.0 in 4.22
release: 4.22.9
capabilities: {baselineCapabilitySet: v4.18, additionalEnabledCapabilities: [CompatibilityRequirements]}
platform: {none: {}}
# error: capabilities.additionalEnabledCapabilities[0]: is not available in release
--- # Cluster API without what it needs
release: 5.0.0
capabilities: {baselineCapabilitySet: v4.18, additionalEnabledCapabilities: [ClusterAPI]}
platform: {none: {}}
# error: capabilities.additionalEnabledCapabilities[0]: ClusterAPIMachineManagement=true
# error: capabilities: ClusterAPI needs CompatibilityRequirements
--- # pools that Cluster API manages
release: 5.0.0
featureSet: TechPreviewNoUpgrade
controlPlane: {management: MachineAPI}
compute: [{name: worker, management: ClusterAPI}]
platform: {aws: {region: us-east-1}}
# error: compute[0].management: does not generate
# nothing: controlPlane.management
--- # fields of 4.22 in 4.21
release: 4.21.0
featureSet: TechPreviewNoUpgrade
compute: [{name: worker, management: MachineAPI, platform: {aws: {hostPlacement: {affinity: AnyAvailable}}}}]
platform: {aws: {region: us-east-1, ipFamily: IPv4}}
# error: compute[0].management: is not available in release
# error: compute[0].platform.aws.hostPlacement: is not available in release
# error: platform.aws.ipFamily: is not available in release
--- # fields of 5.0 in 4.22
release: 4.22.9
featureSet: TechPreviewNoUpgrade
pki: {signerCertificates: {key: {algorithm: RSA, rsa: {keySize: 4096}}}}
controlPlane:
  replicas: 2
  fencing:
    credentials:
    - {macAddress: "52:54:00:00:00:0a", address: "redfish://a", username: u, password: p}
    - {hostName: b, address: "redfish://b", username: u, password: p}
platform: {none: {}}
# error: pki.signerCertificates: is not available in release
# error: controlPlane.fencing.credentials[0].macAddress: is not available in release
--- # an arbiter without a platform
release: 4.22.9
controlPlane: {replicas: 2}
arbiter: {replicas: 1}
platform: {none: {}}
# nothing: arbiter
--- # an arbiter without a platform in 4.21
release: 4.21.0
controlPlane: {replicas: 2}
arbiter: {replicas: 1}
platform: {none: {}}
# warning: arbiter: is not supported on platform none
--- # one MAC address in two spellings
release: 5.0.0
controlPlane:
  replicas: 2
  fencing:
    credentials:
    - {macAddress: "52:54:00:00:00:0a", address: "redfish://a", username: u, password: p}
    - {macAddress: 52-54-00-00-00-0A, address: "ipmi://b", username: u, password: p}
platform: {none: {}}
# error: controlPlane.fencing.credentials[1].macAddress: is the same as
# error: controlPlane.fencing.credentials[1].address: is not a Redfish address
# nothing: controlPlane.fencing.credentials[0].hostName
--- # fencing entries that name no machine
release: 5.0.0
controlPlane:
  replicas: 2
  fencing:
    credentials:
    - {macAddress: eno1, address: "redfish://a", username: u, password: p}
    - {address: "redfish://b", username: u, password: p}
platform: {none: {}}
# error: controlPlane.fencing.credentials[0].macAddress: is not a MAC address
# error: controlPlane.fencing.credentials[1].hostName: is required
--- # the CAs' keys without the feature gate
release: 5.0.0
pki: {signerCertificates: {key: {algorithm: ECDSA, ecdsa: {curve: P384}}}}
platform: {none: {}}
# error: pki.signerCertificates: ConfigurablePKI=true
--- # the CAs' keys without an algorithm
release: 5.0.0
featureSet: TechPreviewNoUpgrade
pki: {signerCertificates: {key: {ecdsa: {curve: P384}}}}
platform: {none: {}}
# error: pki.signerCertificates.key.algorithm: is required
--- # the parameters of the other algorithm
release: 5.0.0
featureSet: TechPreviewNoUpgrade
pki: {signerCertificates: {key: {algorithm: RSA, ecdsa: {curve: P384}}}}
platform: {none: {}}
# error: pki.signerCertificates.key.rsa.keySize: is required
# error: pki.signerCertificates.key.ecdsa: does not apply to the selected algorithm
--- # a size of key that cannot be generated
release: 5.0.0
featureSet: TechPreviewNoUpgrade
pki: {signerCertificates: {key: {algorithm: RSA, rsa: {keySize: 8192}}}}
platform: {none: {}}
# error: pki.signerCertificates.key.rsa.keySize: use 2048, 3072 or 4096
--- # kubeadm's PKI settings on OpenShift
release: 5.0.0
pki: {keyAlgorithm: rsa-4096}
platform: {none: {}}
# error: pki.keyAlgorithm: does not apply to distribution openshift
--- # dual-stack on AWS as a preview
release: 4.22.9
networking:
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
platform: {aws: {region: us-east-1, ipFamily: DualStackIPv4Primary}}
# error: platform.aws.ipFamily: AWSDualStackInstall=true
--- # dual-stack on AWS without the IPv6 network of the VPC
release: 5.0.0
networking:
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
platform: {aws: {region: us-east-1, ipFamily: DualStackIPv4Primary}}
# nothing: platform.aws.ipFamily
# nothing: networking
# error: networking.machineNetwork: needs both IP families
# nothing: networking.serviceNetwork
--- # dual-stack networks on AWS without ipFamily
release: 5.0.0
networking:
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
platform: {aws: {region: us-east-1}}
# error: platform.aws.ipFamily: write DualStackIPv4Primary
--- # a dual-stack ipFamily with IPv4 networks
release: 5.0.0
platform: {aws: {region: us-east-1, ipFamily: DualStackIPv4Primary}}
# error: networking.serviceNetwork: must have both IP families
--- # what dual-stack on AWS does not work with
release: 5.0.0
networking:
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
compute: [{name: edge}]
platform: {aws: {region: us-east-1, ipFamily: DualStackIPv6Primary, lbType: Classic}}
# error: networking.serviceNetwork: must start with IPv6
# error: networking.clusterNetwork: must start with IPv6
# error: platform.aws.lbType: write NLB
# error: platform.aws.vpc.subnets: edge pool requires existing subnets
--- # the European Sovereign Cloud as a preview
release: 5.0.0
platform: {aws: {region: eusc-de-east-1}}
# error: platform.aws.region: AWSEuropeanSovereignCloudInstall=true
--- # dedicated hosts as a preview
release: 5.0.0
compute: [{name: worker, platform: {aws: {hostPlacement: {affinity: AnyAvailable}}}}]
platform: {aws: {region: us-east-1}}
# error: compute[0].platform.aws.hostPlacement: AWSDedicatedHosts=true
--- # dedicated hosts in the wrong places, or not listed
release: 5.0.0
featureSet: TechPreviewNoUpgrade
controlPlane: {platform: {aws: {hostPlacement: {affinity: AnyAvailable}}}}
compute: [{name: worker, platform: {aws: {hostPlacement: {affinity: DedicatedHost}}}}]
platform: {aws: {region: us-east-1, defaultMachinePlatform: {hostPlacement: {affinity: AnyAvailable}}}}
# error: controlPlane.platform.aws.hostPlacement: only to the pool named worker
# error: platform.aws.defaultMachinePlatform.hostPlacement: only to the pool named worker
# error: compute[0].platform.aws.hostPlacement.dedicatedHost: is required
--- # dedicated hosts that would not be used
release: 5.0.0
featureSet: TechPreviewNoUpgrade
compute: [{name: worker, platform: {aws: {hostPlacement: {affinity: AnyAvailable, dedicatedHost: [{id: h-1}]}}}}]
platform: {aws: {region: us-east-1}}
# error: compute[0].platform.aws.hostPlacement.dedicatedHost: only with affinity: DedicatedHost
--- # dual-stack on Azure in 4.22
release: 4.22.9
featureSet: TechPreviewNoUpgrade
networking:
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
platform: {azure: {region: eastus, baseDomainResourceGroupName: g, ipFamily: DualStackIPv4Primary}}
# error: platform.azure.ipFamily: is not available in release
--- # dual-stack on Azure without an IPv6 machine network
release: 5.0.0
networking:
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
platform: {azure: {region: eastus, baseDomainResourceGroupName: g, ipFamily: DualStackIPv4Primary}}
# error: platform.azure.ipFamily: AzureDualStackInstall=true
# error: networking.machineNetwork: needs both IP families
--- # networks that Azure does not take
release: 5.0.0
featureSet: TechPreviewNoUpgrade
networking:
  machineNetwork: [{cidr: 10.0.0.0/16}, {cidr: "fd00::/64"}]
  serviceNetwork: ["fd02::/112", 172.30.0.0/16]
platform: {azure: {region: eastus, baseDomainResourceGroupName: g, ipFamily: DualStackIPv6Primary}}
# error: networking.serviceNetwork: must start with IPv4 on platform azure
# error: networking.machineNetwork[1].cidr: use a prefix length such as /56
--- # tags in Azure's US Government cloud
release: 4.22.9
platform: {azure: {region: eastus, baseDomainResourceGroupName: g, cloudName: AzureUSGovernmentCloud, userTags: {team: a}}}
# nothing: platform.azure.userTags
--- # the user's DNS on Azure Stack Hub
release: 4.22.9
platform: {azure: {region: eastus, baseDomainResourceGroupName: g, cloudName: AzureStackCloud, armEndpoint: "https://a.test", userProvisionedDNS: Enabled}}
# error: platform.azure.userProvisionedDNS: is not a supported value here
--- # a project in Google Cloud Dedicated
release: 5.0.0
platform: {gcp: {projectID: "eu0:project", region: u-germany-northeast1}}
# error: platform.gcp.projectID: does not support
--- # the cluster's load balancer on PowerVC
release: 4.22.9
platform: {powervc: {cloud: own, loadBalancer: {type: OpenShiftManagedDefault}}}
# error: platform.powervc.loadBalancer.type: write UserManaged
--- # a gateway in the provisioning network
release: 4.22.9
networking: {machineNetwork: [{cidr: 192.0.2.0/24}]}
platform: {baremetal: {apiVIPs: [192.0.2.5], ingressVIPs: [192.0.2.7], provisioningNetworkGateway: 172.22.0.1}}
# nothing: platform.baremetal.provisioningNetworkGateway
--- # a gateway outside the provisioning network
release: 4.22.9
networking: {machineNetwork: [{cidr: 192.0.2.0/24}]}
platform: {baremetal: {apiVIPs: [192.0.2.5], ingressVIPs: [192.0.2.7], provisioningNetworkGateway: 192.0.2.1}}
# error: platform.baremetal.provisioningNetworkGateway: an address in 172.22.0.0/24
--- # a gateway of the provisioning network in 4.21
release: 4.21.0
networking: {machineNetwork: [{cidr: 192.0.2.0/24}]}
platform: {baremetal: {apiVIPs: [192.0.2.5], ingressVIPs: [192.0.2.7], provisioningNetworkGateway: 172.22.0.1}}
# error: platform.baremetal.provisioningNetworkGateway: is not available in release
--- # Network Observability before 5.0, whose Network object lacks the field
release: 4.18.1
platform: {none: {}}
networking: {networkObservability: {installationPolicy: NoAction}}
# error: networking.networkObservability: is not available in release
