# Cases for the check of OpenShift's objects. The Rust tests compare them with the program's verdict,
# and hack/consumers/test_crds.py with that of a real API server.
#
# Each value of a case is put at the path `at` of its kind's `base`. `in` names the release and the
# feature set, and is "4.21" by default.
#
#   good      both accept it
#   bad       the program refuses it, and the server refuses it or drops a field
#   harmless  the program accepts it, since the field that the server drops holds no setting
#   useless   the program refuses it although the server accepts it, since no operator could use it
Scheduler.config.openshift.io:
  base: {metadata: {name: cluster}, spec: {}}
  cases:
  - {at: apiVersion, bad: [config.openshift.io/v1beta1]}
  - {at: spec, bad: [null, [], text]}
  - {at: mastersSchedulable, bad: [true]}
  - {at: spec.mastersSchedulable, good: [true, yes, null], bad: ["true", 1]}
  - {at: spec.masterSchedulable, bad: [true, ""], harmless: [null]}
  - {at: spec.profile, good: ["", NoScoring], bad: [noscoring, 3]}
  - {at: spec.policy, good: [{name: ""}], bad: [{}, {name: null}]}
  - {at: spec.profileCustomizations.dynamicResourceAllocation, harmless: [""], bad: [Enabled]}
  - {at: spec.profileCustomizations.dynamicResourceAllocation, in: 4.21 CustomNoUpgrade, good: [Enabled]}

ClusterVersion.config.openshift.io:
  base: {metadata: {name: version}, spec: {clusterID: id}}
  cases:
  - at: spec.capabilities
    good:
    - {baselineCapabilitySet: v4.11, additionalEnabledCapabilities: [marketplace]}
    - {baselineCapabilitySet: None, additionalEnabledCapabilities: [marketplace, OperatorLifecycleManager]}
    - {additionalEnabledCapabilities: [Console]}
    bad:
    - {baselineCapabilitySet: None, additionalEnabledCapabilities: [marketplace]}
    - {additionalEnabledCapabilities: [marketplace]}
    - {additionalEnabledCapabilities: [null]}
  - {at: spec.capabilities.additionalEnabledCapabilities, in: "5.0", bad: [&cluster-api [ClusterAPI, CompatibilityRequirements]]}
  - {at: spec.capabilities.additionalEnabledCapabilities, in: 5.0 TechPreviewNoUpgrade, good: [*cluster-api], bad: [[ClusterAPI]]}
  - at: spec.desiredUpdate
    good: [{architecture: Multi, version: 4.21.1}, {architecture: "", image: a}]
    bad: [{architecture: Multi}, {architecture: Multi, version: 4.21.1, image: a}]
  - at: spec.overrides
    good: [[&override {group: apps, kind: Deployment, namespace: a, name: b, unmanaged: true}]]
    bad: [[*override, *override], [{kind: Deployment, namespace: a, name: b, unmanaged: true}]]
  - {at: spec.signatureStores, bad: [[{url: "https://a.example"}]]}
  - {at: spec.signatureStores, in: 4.22 TechPreviewNoUpgrade, good: [[{url: "https://a.example"}]], bad: [[{url: a}]]}

DNS.config.openshift.io:
  base: {metadata: {name: cluster}, spec: {platform: {type: AWS, aws: {}}}}
  cases:
  - {at: spec.platform, good: [{type: ""}], bad: [{type: AWS}, {type: "", aws: {}}, {type: GCP}]}
  - at: spec.platform.aws.privateZoneIAMRole
    good: ["arn:aws-us-gov:iam::123456789012:role/a/b"]
    bad: ["arn:aws:iam::123:role/a", "", &sovereign-role "arn:aws-eusc:iam::123456789012:role/a"]
  - {at: spec.platform.aws.privateZoneIAMRole, in: 4.22 TechPreviewNoUpgrade, good: [*sovereign-role]}
  - {at: spec.publicZone.tags, good: [{a: b, c: null}], bad: [{a: 1}]}

FeatureGate.config.openshift.io:
  base: {metadata: {name: cluster}, spec: {}}
  cases:
  - {at: spec.featureSet, good: [TechPreviewNoUpgrade], bad: [TechPreview, Default, OKD]}
  - {at: status, good: [{featureGates: []}], bad: [{featureGate: [{version: a}]}, {featureGates: a}]}
  - {at: spec.customNoUpgrade.enabled, good: [[Gate, a.b-c]], bad: [[Gate=true], [a..b], [a_b], [""]]}

ImageDigestMirrorSet.config.openshift.io:
  base: {metadata: {name: a}, spec: {imageDigestMirrors: [{source: quay.io}]}}
  cases:
  - {at: spec.imageDigestMirrors.0.source, good: ["*.example.com"], bad: [null]}
  - {at: spec.imageDigestMirrors.0.mirrors, good: [[a.example, b.example]], bad: [[a.example, a.example], a.example]}

Infrastructure.config.openshift.io:
  base:
    metadata: {name: cluster}
    spec:
      platformSpec:
        nutanix:
          prismCentral: {address: a, port: 9440}
          prismElements: [{name: a, endpoint: {address: a, port: 9440}}]
          failureDomains: [{name: a, cluster: {type: Name, name: a}, subnets: [&subnet {type: UUID, uuid: a}]}]
        vsphere:
          vcenters: [{server: vc.example.com, datacenters: [dc]}]
          failureDomains:
          - {name: a, region: a, zone: a, server: 10.0.0.1,
             topology: {datacenter: dc, computeCluster: /dc/host/c, datastore: /dc/datastore/d, networks: [a]}}
    status:
      platformStatus:
        aws: {resourceTags: [{key: a, value: b}]}
        azure: {resourceTags: [{key: a, value: b}]}
        gcp: {resourceLabels: [{key: a, value: b}], resourceTags: [{key: a, value: b, parentID: "1"}]}
  cases:
  - {at: spec.platformSpec.type, good: [oVirt], bad: [Ovirt]}
  - at: spec.platformSpec.baremetal.ingressIPs
    good: [[10.0.0.1, "fd00::1"], []]
    bad: [[10.0.0.1, 10.0.0.2], [10.0.0.01], ["::ffff:10.0.0.1"], [10.0.0.1/24]]
  - {at: spec.platformSpec.baremetal.machineNetworks, good: [[10.0.0.0/8, 10.0.0.1/8]], bad: [[10.0.0.0], [10.0.0.0/8, 10.0.0.0/8]]}
  - {at: spec.platformSpec.nutanix.prismElements.0.endpoint.port, good: [1, 65535.0], bad: [0, 65536, 1.5, "9440"]}
  - {at: spec.platformSpec.nutanix.failureDomains.0.name, good: [Zone_1], bad: [ZONE]}
  - {at: spec.platformSpec.nutanix.failureDomains.0.subnets, bad: [&subnets [*subnet, {type: UUID, uuid: b}], [{type: Name, uuid: a}]]}
  - {at: spec.platformSpec.nutanix.failureDomains.0.subnets, in: 4.22 TechPreviewNoUpgrade, good: [*subnets], bad: [[*subnet, *subnet]]}
  - at: spec.platformSpec.vsphere.vcenters.0.server
    good: [vcenter, v-center, VC-01.Example.com, "fd00::1", 1.example.com]
    bad: [vcenter-01, vc.lab01, vc.my-lab, vc.example.com., "vc.example.com:443", vc_1.example.com]
  - {at: spec.platformSpec.vsphere.vcenters, in: "4.22", good: [[]]}
  - at: spec.platformSpec.vsphere.vcenters
    in: "5.0"
    good: [[&vcenter {server: vc.example.com, datacenters: [a]}]]
    bad: [[], [*vcenter, {server: vc.example.com, datacenters: [b]}]]
  - {at: spec.platformSpec.vsphere.vcenters.0.server, in: 5.0 TechPreviewNoUpgrade, good: [10.0.0.1], bad: [10.0.0.2]}
  - at: spec.platformSpec.vsphere
    in: 5.0 TechPreviewNoUpgrade
    good: [{ingressIPs: [10.0.0.1]}]
    bad: [{ingressIPs: [10.0.0.1, 10.0.0.2]}]
  - {at: spec.platformSpec.vsphere.failureDomains.0.regionAffinity, good: [{type: Datacenter}]}
  - {at: spec.platformSpec.vsphere.failureDomains.0.regionAffinity, in: 4.18 TechPreviewNoUpgrade, bad: [{type: Datacenter}]}
  - {at: spec.platformSpec.vsphere.failureDomains.0.topology.computeCluster, good: [/a/dc/host/b/c], bad: [c, /host/c, dc/host/c]}
  - {at: spec.platformSpec.vsphere.failureDomains.0.topology.datastore, bad: [/dc/d]}
  - {at: spec.platformSpec.vsphere.failureDomains.0.topology.folder, good: [/dc/vm/a], bad: [/dc/vm, ""]}
  - {at: spec.platformSpec.vsphere.failureDomains.0.topology.resourcePool, good: [/dc/host/c//Resources], bad: [/dc/host/c]}
  - {at: spec.platformSpec.vsphere.failureDomains.0.zoneAffinity, in: 4.22 TechPreviewNoUpgrade, bad: [{type: ComputeCluster}]}
  - at: spec.platformSpec.ibmcloud.serviceEndpoints
    in: 4.22 TechPreviewNoUpgrade
    good: [[{name: VPC, url: "https://a.example/api/v1/"}]]
    bad: [[{name: VPC, url: "https://a.example"}], [{name: VPC, url: "http://a.example/v1"}]]
  - {at: spec.platformSpec.aws.serviceEndpoints, good: [[{name: ec2, url: "https://a"}]], bad: [[{name: EC2}], [{url: a.example}]]}
  - {at: spec.platformSpec.powervs.serviceEndpoints, good: [[{name: Power, url: "https://a"}]], bad: [[{name: Power, url: "http://a"}]]}
  - {at: status.controlPlaneTopology, good: [HighlyAvailableArbiter], bad: [DualReplica]}
  - {at: status.controlPlaneTopology, in: 4.21 CustomNoUpgrade, good: [DualReplica]}
  - {at: status.platformStatus.aws.resourceTags.0.value, good: ["a b,c?@"], bad: ["", a&b, é]}
  - {at: status.platformStatus.aws.cloudLoadBalancerConfig.dnsType, harmless: [PlatformDefault], bad: [ClusterHosted]}
  - {at: status.platformStatus.aws.ipFamily, harmless: [IPv4], bad: [DualStackIPv4Primary]}
  - {at: status.platformStatus.aws.ipFamily, in: "5.0", good: [DualStackIPv4Primary]}
  - {at: status.platformStatus.azure.resourceTags.0.key, good: [a.b_], bad: [1a, a.]}
  - {at: status.platformStatus.azure.resourceTags.0.value, good: ["a/b;c"], bad: [a b]}
  - {at: status.platformStatus.gcp.resourceLabels.0.key, bad: [A, 1a, openshift-io-a]}
  - {at: status.platformStatus.gcp.resourceLabels.0.value, good: [1_a], bad: [A]}
  - {at: status.platformStatus.gcp.resourceTags.0.key, good: [A.b], bad: [a b, a_]}
  - {at: status.platformStatus.gcp.resourceTags.0.value, good: ["a [b] {c} & d"], bad: [a/b, (a)]}
  - {at: status.platformStatus.gcp.resourceTags.0.parentID, good: [my-project], bad: ["01", short, organizations/1]}
  - {at: status.platformStatus.gcp.cloudLoadBalancerConfig, good: [{dnsType: ClusterHosted}], bad: [{clusterHosted: {}}]}
  - {at: status.platformStatus.powervs.resourceGroup, good: [My group_1], bad: [a.b, ""]}
  - {at: status.platformStatus.vsphere.dnsRecordsType, harmless: [Internal], bad: [External]}
  - at: status.platformStatus.vsphere
    in: 4.22 TechPreviewNoUpgrade
    good: [{dnsRecordsType: External, loadBalancer: {type: UserManaged}}]
    bad: [{dnsRecordsType: External}]

Ingress.config.openshift.io:
  base: {metadata: {name: cluster}, spec: {componentRoutes: [{name: a, namespace: b, hostname: c}]}}
  cases:
  - {at: spec.componentRoutes.0.hostname, good: [a-b.lab01, Console.Example.com], bad: ["https://a.example", A.lab01, "*.example.com"]}
  - {at: spec.componentRoutes.0.namespace, bad: [a.b]}
  - at: spec.componentRoutes.0.labels
    in: 5.0 TechPreviewNoUpgrade
    good: [{a: ""}, {node.kubernetes.io/a: B_c}]
    bad:
    - {}
    - {a: b c}
    - {a b: c}
    - {openshift.io/a: b}
    - {a-prefix-of-thirty-two-characters.example.com/and-a-name-that-is-too-long: b}
    - {a: a, b: a, c: a, d: a, e: a, f: a, g: a, h: a, i: a}
  - {at: spec.loadBalancer.platform.aws.type, good: [NLB], bad: [nlb]}

Network.config.openshift.io:
  base: {metadata: {name: cluster}, spec: {}}
  cases:
  - {at: spec.serviceNodePortRange, good: [30000-65535], bad: [30000-65536, "30000", "30000:40000"]}
  - {at: spec.networkDiagnostics, good: [{mode: Disabled}], bad: [{mode: Disabled, sourcePlacement: {}}]}
  - {at: spec.defaultNetwork, bad: [{type: OVNKubernetes}]}

MachineSet.machine.openshift.io:
  base: {metadata: {name: a}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}}}}
  cases:
  - {at: spec.replicas, good: [0], bad: [-1, "3", 3000000000]}
  - {at: spec.selector.matchLabels.a, useless: [c]}
  - {at: spec.template.metadata.creationTimestamp, harmless: [null]}
  - {at: spec.template.spec.versions, harmless: [{kubelet: ""}]}
  - {at: spec.template.spec.metadata.labels, good: [{infra: ""}], bad: [{infra: true}]}
  - {at: spec.template.spec.providerSpec.value, good: [{anything: [1]}], bad: [[]]}
  - at: spec.template.spec.taints
    good: [[{key: a, effect: NoSchedule, timeAdded: "2030-01-01T00:00:00Z"}]]
    bad: [[{key: a}], [{key: a, effect: NoSchedule, timeAdded: today}]]
  - {at: spec.template.spec.lifecycleHooks.preDrain, good: [[{name: a.b/Hook, owner: own}]], bad: [[{name: a hook, owner: own}]]}

ControlPlaneMachineSet.machine.openshift.io:
  base:
    metadata: {name: cluster}
    spec:
      selector: {}
      template:
        machineType: machines_v1beta1_machine_openshift_io
        machines_v1beta1_machine_openshift_io:
          spec: {}
          metadata:
            labels:
              machine.openshift.io/cluster-api-cluster: a
              machine.openshift.io/cluster-api-machine-role: master
              machine.openshift.io/cluster-api-machine-type: master
  cases:
  - {at: metadata.name, useless: [master]}
  - {at: spec.replicas, good: [3, 5], bad: [1, 4]}
  - {at: spec.machineNamePrefix, good: [a.b], bad: [A]}
  - {at: spec.template.machines_v1beta1_machine_openshift_io.metadata.labels, bad: [{a: b}]}
  - at: spec.template.machines_v1beta1_machine_openshift_io.failureDomains
    good:
    - {platform: ""}
    - {platform: AWS, aws: [{subnet: {type: ID, id: a}}]}
    - {platform: Azure, azure: [{zone: "1", subnet: a.b_}]}
    - {platform: OpenStack, openstack: [{rootVolume: {volumeType: a}}]}
    bad:
    - {platform: AWS}
    - {platform: AWS, aws: [{}]}
    - {platform: Azure, azure: [{zone: 1}]}
    - {platform: Azure, azure: [{zone: "1", subnet: a.}]}
    - {platform: OpenStack, openstack: [{availabilityZone: "a:b"}]}
    - {platform: OpenStack, openstack: [{rootVolume: {volumeType: a, availabilityZone: a b}}]}
    - {platform: OpenStack, openstack: [{availabilityZone: a, rootVolume: {volumeType: a}}]}

ClusterCSIDriver.operator.openshift.io:
  base:
    metadata: {name: ebs.csi.aws.com}
    spec:
      driverConfig:
        driverType: IBMCloud
        azure: {diskEncryptionSet: {name: a, resourceGroup: b, subscriptionID: 00000000-0000-0000-0000-00000000000a}}
        gcp: {kmsKey: {name: a, keyRing: b, projectID: project}}
        ibmcloud:
          encryptionKeyCRN: crn:v1:bluemix:public:kms:eu-gb:a/0123456789abcdef0123456789abcdef:00000000-0000-0000-0000-000000000001:key:00000000-0000-0000-0000-000000000002
  cases:
  - {at: metadata.name, good: [smb.csi.k8s.io], bad: [cluster]}
  - at: spec.driverConfig.aws.kmsKeyARN
    good: ["arn:aws-iso-b:kms:us-east-1:123456789012:alias/a"]
    bad: [alias/a, &sovereign-key "arn:aws-eusc:kms:eusc-de-east-1:123456789012:key/a"]
  - {at: spec.driverConfig.aws.kmsKeyARN, in: 4.22 TechPreviewNoUpgrade, good: [*sovereign-key]}
  - {at: spec.driverConfig.azure.diskEncryptionSet.name, bad: [a.b]}
  - {at: spec.driverConfig.azure.diskEncryptionSet.resourceGroup, good: [a.(b)], bad: [a.]}
  - {at: spec.driverConfig.azure.diskEncryptionSet.subscriptionID, bad: [subscription]}
  - {at: spec.driverConfig.gcp.kmsKey.projectID, bad: [short, "example.com:project"]}
  - {at: spec.driverConfig.ibmcloud.encryptionKeyCRN, bad: ["crn:key"]}
  - {at: metadata.name, in: "4.22", good: [secrets-store.csi.k8s.io]}
  - {at: metadata.name, in: "5.0", good: [smb.csi.k8s.io], bad: [secrets-store.csi.k8s.io]}
  - {at: spec.driverConfig, in: "5.0", bad: [{driverType: SecretsStore, secretsStore: {secretRotation: {type: None}}}]}

IngressController.operator.openshift.io:
  base:
    metadata: {name: default}
    spec:
      endpointPublishingStrategy:
        type: LoadBalancerService
        loadBalancer: {scope: External, providerParameters: {type: AWS, aws: {type: NLB}}}
      httpHeaders:
        actions:
          request: [{name: a, action: {type: Set, set: {value: a}}}]
          response: [{name: a, action: {type: Set, set: {value: a}}}]
  cases:
  - {at: spec, good: [{}], bad: [null]}
  - {at: spec.domain, good: [apps.lab01], bad: [Apps.example.com, apps.example.com., "*.example.com"]}
  - {at: spec.nodePlacement.nodeSelector, good: [{matchLabels: {infra: ""}}], bad: [{infra: "true"}, {node-role.kubernetes.io/infra: ""}]}
  - {at: spec.endpointPublishingStrategy.type, good: [HostNetwork], bad: [NodePort, null]}
  - {at: spec.endpointPublishingStrategy.loadBalancer.allowedSourceRanges, good: [[10.0.0.1/8, "fd00::/8"]], bad: [[10.0.0.1]]}
  - at: spec.endpointPublishingStrategy.loadBalancer
    good: [{scope: External, providerParameters: &floating {type: OpenStack, openstack: {floatingIP: 10.0.0.1}}}]
    bad: [{scope: Internal, providerParameters: *floating}, {}, {scope: External, providerParameters: {type: AWS, openstack: {}}}]
  - at: spec.endpointPublishingStrategy.loadBalancer.providerParameters.aws.networkLoadBalancer
    good: [{subnets: {ids: [subnet-0123456789abcdef0]}, eipAllocations: [eipalloc-0123456789abcdef0]}]
    bad:
    - {subnets: {}}
    - {subnets: {ids: [subnet-01234567]}}
    - {subnets: {names: [subnet-0123456789abcdef0]}}
    - {subnets: {names: [a, b]}, eipAllocations: [eipalloc-0123456789abcdef0]}
    - {eipAllocations: [eipalloc-0123456789abcdefg]}
  - at: spec.httpCompression.mimeTypes
    good: [[text/html, "text/css; charset=utf-8", "text/*", X-custom/a+b, 'text/a;b="c. d"']]
    bad: [[html], [font/woff], [application/vnd.api+json], ["text/css; charset"]]
  - {at: spec.httpHeaders.actions.request.0.name, good: [X-A_b], bad: [Host, set-cookie, "a:"]}
  - at: spec.httpHeaders.actions.request.0.action.set.value
    good: ["100%%", "a %{+Q}[ssl_c_der,base64] b", "%[req.hdr(host),lower]"]
    bad: ["100%", "%[res.hdr(a)]", "%[src]", "a\nb"]
  - {at: spec.httpHeaders.actions.response.0.action.set.value, good: ["%[res.hdr(a)]"], bad: ["%[req.hdr(a)]"]}
  - {at: spec.httpHeaders.uniqueId.format, good: ["", '%{+X}o\ %ci:%cp', "%[a.b(c),d]"], bad: ["%", "%[a"]}
  - {at: spec.httpHeaders.headerNameCaseAdjustments, good: [[Host, ""]], bad: [[a b]]}
  - {at: spec.logging.access.destination, good: [{type: Syslog, syslog: {address: "fd00::1", port: 514}}], bad: [{type: Syslog, syslog: {address: log.example.com, port: 514}}]}
  - {at: spec.tuningOptions.maxConnections, good: [-1, 0, 2000], bad: [1999, -2]}
  - {at: spec.tuningOptions.maxConnections, in: "5.0", good: [-1, 0, 2000], bad: [1999, -2]}
  - {at: spec.tuningOptions.clientTimeout, good: ["0", 1m30s, 1.5h], bad: [30, "30"], useless: [1d]}
  - {at: spec.tuningOptions.httpKeepAliveTimeout, good: [15m, 1ms, 1m30s], bad: [16m, 901s, 0s, 1h]}

Network.operator.openshift.io:
  base: {metadata: {name: cluster}, spec: {}}
  cases:
  - {at: spec.defaultNetwork.ovnKubernetesConfig.mtu, good: [1400], bad: ["1400", -1]}
  - {at: spec.defaultNetwork.ovnKubernetesConfig.routingViaHost, bad: [true]}
  - {at: spec.defaultNetwork.ovnKubernetesConfig.ipv4.internalJoinSubnet, good: [100.65.0.0/30], bad: [100.65.0.0/31, 0.1.0.0/16, "fd00::/64"]}
  - {at: spec.defaultNetwork.ovnKubernetesConfig.gatewayConfig.ipv4.internalMasqueradeSubnet, good: [169.254.0.0/29], bad: [169.254.0.0/30]}
  - {at: spec.defaultNetwork.ovnKubernetesConfig.ipv6.internalJoinSubnet, good: ["fd98::/125"], bad: ["fd98::/126", 10.0.0.0/8]}
  - at: spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig
    good: [{}, {mode: Full, full: {encapsulation: Always}}]
    bad: [{mode: Full, full: {}}, {mode: External, full: {encapsulation: Always}}]
  - at: spec
    good: [{additionalRoutingCapabilities: {providers: [FRR]}, defaultNetwork: &advertised {ovnKubernetesConfig: {routeAdvertisements: Enabled}}}]
    bad: [{defaultNetwork: *advertised}, {migration: {mtu: {}, networkType: OVNKubernetes}}]
  - at: spec.defaultNetwork.ovnKubernetesConfig
    in: 4.22 TechPreviewNoUpgrade
    good: [{transport: Geneve}]
    bad: [{transport: NoOverlay}, {transport: NoOverlay, noOverlayConfig: {outboundSNAT: Enabled, routing: Unmanaged}}]
  - {at: spec.defaultNetwork.ovnKubernetesConfig.routeAdvertisements, in: "4.18", harmless: [Disabled], bad: [Enabled]}
  - {at: spec.exportNetworkFlows.sFlow.collectors, good: [["10.0.0.1:6343"]], bad: [[], [10.0.0.1], ["a.example:6343"]]}
  - {at: spec.kubeProxyConfig.proxyArguments, good: [{a: [b]}], bad: [{a: b}]}

MachineConfiguration.operator.openshift.io:
  base: {metadata: {name: cluster}, spec: {}}
  cases:
  - at: spec.nodeDisruptionPolicy.sshkey.actions
    good: [[{type: None}], [{type: Drain}, {type: Restart, restart: {serviceName: crio.service}}]]
    bad:
    - [{type: None}, {type: Drain}]
    - [{type: Restart}]
    - [{type: Restart, restart: {serviceName: crio}}]
    - [{type: Restart, restart: {serviceName: getty@tty1.service}}]
  - at: spec.managedBootImages.machineManagers
    in: 4.22 TechPreviewNoUpgrade
    good: [[{apiGroup: machine.openshift.io, resource: controlplanemachinesets, selection: {mode: All}}]]
    bad: [[{apiGroup: machine.openshift.io, resource: controlplanemachinesets, selection: {mode: Partial, partial: {machineResourceSelector: {}}}}]]
  - {at: spec.managedBootImages.machineManagers, good: [&none [{apiGroup: machine.openshift.io, resource: machinesets, selection: {mode: None}}]]}
  - {at: spec.managedBootImages.machineManagers, in: "4.18", good: [[]], bad: [*none]}
  - at: spec.bootImageSkewEnforcement
    in: 4.22 TechPreviewNoUpgrade
    good: [{mode: Manual, manual: {mode: OCPVersion, ocpVersion: 4.21.0}}, {mode: Manual, manual: {mode: RHCOSVersion, rhcosVersion: 9.6.20250523-0}}]
    bad: [{mode: Manual, manual: {mode: OCPVersion, ocpVersion: v4.21.0}}, {mode: Manual, manual: {mode: RHCOSVersion, rhcosVersion: 9.6.2025052300-0}}]

OSImageStream.machineconfiguration.openshift.io:
  base: {metadata: {name: cluster}, spec: {defaultStream: rhel-9}}
  cases:
  - {at: spec.defaultStream, bad: [rhel-10]}
  - {at: spec.defaultStream, in: "4.22", bad: [rhel-10]}
  - {at: spec.defaultStream, in: 4.22 TechPreviewNoUpgrade, good: [rhel-10, null], bad: [RHEL 10]}
  - {at: spec.defaultStream, in: "5.0", good: [rhel-10], bad: [RHEL 10, null]}
  - {at: apiVersion, in: 4.22 TechPreviewNoUpgrade, good: [&alpha machineconfiguration.openshift.io/v1alpha1], bad: [&v1 machineconfiguration.openshift.io/v1]}
  - {at: apiVersion, in: "5.0", good: [*v1], bad: [*alpha]}
