//! What differs between the supported minor versions of OpenShift. To add one, add a row to `ROWS`.

use super::version::Minor;

/// A behaviour or a field that OpenShift has from some minor version on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// The boot image lacks the kubelet, CRI-O and `oc`, so the bootstrap host lays the release's
    /// node image over it.
    NodeImage,
    /// vSphere's cloud provider config is always YAML. Before, turning the feature gate
    /// `VSphereMultiVCenters` off selects the INI format.
    NoVSphereIni,
    /// The machine config operator rotates the machine config server's CA, and so is given its key.
    ServerCaRotation,
    /// A control plane can have two machines, with an arbiter or with fencing. CoreOS has the
    /// extension `two-node-ha` for that.
    TwoNodeTopologies,
    /// The machine config operator and the boot images read version 3.5.0 of Ignition's format.
    Ignition35,
    /// The nodes can no longer use cgroup v1.
    NoCgroupV1,
    /// A dual-stack cluster on the platforms `none` and `external` may list IPv6 first.
    Ipv6FirstWithoutPlatform,
    /// The cluster updates the boot images on AWS and GCP, unless the user supplies them.
    BootImageUpdates,
    /// Azure keeps the boot log of the control plane's machines by default.
    AzureBootLog,
    /// The load balancers on Azure Stack Hub are of the kind Standard, instead of Basic.
    StackStandardBalancer,
    /// The availability set on Azure Stack Hub is `INFRA_ID_control-plane-as`, instead of
    /// `INFRA_ID-cluster`.
    StackControlPlaneSet,
    /// GCP's `confidentialCompute` can name the kind of memory encryption.
    GcpConfidentialKinds,
    /// The Secret with OpenStack's credentials also holds the cloud's CA.
    OpenStackCaInSecret,
    /// The cloud provider's config on Power VS can override the resource manager's endpoint.
    PowerVsManagerEndpoint,
    /// vSphere's default VM template is named after its failure domain, instead of the region and
    /// the zone.
    VSphereTemplateNames,
    /// On vSphere, the Infrastructure object lists each VIP among the machine networks.
    VSphereVipNetworks,
    /// On vSphere, the Infrastructure object no longer has the deprecated fields for a single VIP.
    VSphereVipListsOnly,
    /// The release's boot images include those in the Azure Marketplace.
    AzureMarketplaceImages,
    /// The nodes of a dual-stack cluster get the kernel argument `ip=dhcp,dhcp6` on every platform,
    /// and not only on OpenStack and vSphere.
    DualStackArgumentEverywhere,
    /// A Machine on AWS has CPU options, and a throughput for its root volume.
    AwsCpuAndThroughputSettings,
    /// OKD's nodes run CentOS Stream 10.
    OkdOnCentos10,
    /// A GCP DNS zone is named by its full resource path, and may be in another project.
    GcpZonePaths,
    /// GCP's cloud provider config says whether the cluster or the user manages firewall rules.
    GcpFirewallSetting,
    /// OpenShift's Infrastructure object says whether the cluster or the user provides the DNS
    /// records.
    DnsRecordsType,
    /// A registry mirror can have a `sourcePolicy`, which can forbid pulling from the original
    /// registry.
    SourcePolicy,
    /// The platform `powervc` exists.
    PowerVc,
    /// A CA can be given for the management controllers of bare-metal hosts.
    BmcAuthority,
    /// The Infrastructure object names an IP family on AWS and Azure.
    IpFamily,
    /// The cluster updates the boot images on Azure and vSphere, unless the user supplies them.
    MoreBootImageUpdates,
    /// On Azure Stack Hub, the base domain's DNS zone is also given as the cluster's private zone.
    StackPrivateZone,
    /// The copy of the install config that is stored in the cluster keeps all of `platform.vsphere`
    /// except the credentials. Older releases also drop fields such as `hosts`.
    WholeVSphereCopy,
    /// A KubeletConfig may not set `failSwapOn` or `swapBehavior`.
    FixedSwapSettings,
    /// The bootstrap reads MachineOSConfigs, and needs each to name a finished image.
    PrebuiltOsImages,
    /// A KubeletConfig's `logLevel` may be 0.
    KubeletLogLevelZero,
    /// CoreOS no longer has the extension `wasm`.
    NoWasmExtension,
    /// OpenShift has OS image streams, and the bootstrap host takes the node image of the chosen one.
    OsStreams,
    /// The Network object has `networkObservability`.
    NetworkObservability,
    /// OKD has an OS image stream too, `centos-10`.
    OkdOsStream,
    /// The OSImageStream object has the API version `v1`, instead of `v1alpha1`.
    OsImageStreamV1,
    /// An arbiter is supported on the platforms `none` and `external`, besides `baremetal`.
    ArbiterWithoutBareMetal,
    /// AWS workers can run on dedicated hosts.
    AwsDedicatedHosts,
    /// Azure's `userTags` also work in the US Government cloud.
    AzureGovernmentTags,
    /// A pool's `management` says whether the Machine API or Cluster API manages its machines.
    MachineManagement,
    /// The feature set `OKD` exists.
    OkdFeatureSet,
    /// PowerVC needs the user's own load balancer for the API and the ingress.
    PowerVcUserBalancer,
    /// Bare metal's provisioning network can have a gateway.
    ProvisioningGateway,
    /// Fencing needs a Redfish address for each machine.
    RedfishFencing,
    /// Azure supports dual-stack networks.
    AzureDualStack,
    /// Azure's default VM sizes for amd64 are of the series Dasv5, instead of Dsv3.
    AzureV5Sizes,
    /// The optional components `ClusterAPI` and `CompatibilityRequirements` exist.
    ClusterApiCapabilities,
    /// A fencing entry can name its machine by MAC address, and its Secret says which way it does.
    FencingByMac,
    /// A GCP project can be in the sovereign cloud Google Cloud Dedicated.
    GcpSovereignCloud,
    /// The copy of the install config that is stored in the cluster always names the OS image stream.
    OsStreamInCopy,
    /// `pki.signerCertificates` chooses the type of the CAs' keys.
    SignerKeys,
    /// vSphere's cloud provider config names the nodes' networks, and leaves out unset fields.
    VSphereNodesInConfig,
}

/// The behaviours and feature gates that one minor version of OpenShift introduces.
struct Row {
    minor: Minor,
    changes: &'static [Change],
    /// The feature gates that this OpenShift version adds. They are off unless the config selects a
    /// preview feature set or names them.
    previews: &'static [&'static str],
    /// The feature gates that are on by default from this version on.
    defaults: &'static [&'static str],
}

/// The supported minor versions in order, each with what has changed since the one before.
const ROWS: [Row; 6] = [
    Row {
        minor: Minor(4, 18),
        changes: &[],
        previews: &[
            "AWSClusterHostedDNS",
            "GCPClusterHostedDNS",
            "VSphereMultiNetworks",
        ],
        defaults: &[],
    },
    Row {
        minor: Minor(4, 19),
        changes: &[
            Change::AzureBootLog,
            Change::BootImageUpdates,
            Change::GcpConfidentialKinds,
            Change::Ignition35,
            Change::Ipv6FirstWithoutPlatform,
            Change::NoCgroupV1,
            Change::NoVSphereIni,
            Change::NodeImage,
            Change::OpenStackCaInSecret,
            Change::PowerVsManagerEndpoint,
            Change::ServerCaRotation,
            Change::StackControlPlaneSet,
            Change::StackStandardBalancer,
            Change::TwoNodeTopologies,
            Change::VSphereTemplateNames,
            Change::VSphereVipListsOnly,
            Change::VSphereVipNetworks,
        ],
        previews: &[
            "DualReplica",
            "HighlyAvailableArbiter",
            "MachineAPIMigration",
            "VSphereHostVMGroupZonal",
            "VSphereMultiDisk",
        ],
        defaults: &[],
    },
    Row {
        minor: Minor(4, 20),
        changes: &[
            Change::AzureMarketplaceImages,
            Change::DualStackArgumentEverywhere,
            Change::GcpZonePaths,
            Change::OkdOnCentos10,
        ],
        previews: &[
            "AWSClusterHostedDNSInstall",
            "AzureClusterHostedDNSInstall",
            "AzureMultiDisk",
            "GCPClusterHostedDNSInstall",
            "MultiDiskSetup",
        ],
        defaults: &[
            "HighlyAvailableArbiter",
            "VSphereMultiDisk",
            "VSphereMultiNetworks",
        ],
    },
    Row {
        minor: Minor(4, 21),
        changes: &[
            Change::AwsCpuAndThroughputSettings,
            Change::BmcAuthority,
            Change::DnsRecordsType,
            Change::FixedSwapSettings,
            Change::GcpFirewallSetting,
            Change::PowerVc,
            Change::PrebuiltOsImages,
            Change::SourcePolicy,
        ],
        previews: &["OnPremDNSRecords"],
        defaults: &["GCPClusterHostedDNSInstall"],
    },
    Row {
        minor: Minor(4, 22),
        changes: &[
            Change::ArbiterWithoutBareMetal,
            Change::AwsDedicatedHosts,
            Change::AzureGovernmentTags,
            Change::IpFamily,
            Change::KubeletLogLevelZero,
            Change::MachineManagement,
            Change::MoreBootImageUpdates,
            Change::NoWasmExtension,
            Change::OkdFeatureSet,
            Change::OsStreams,
            Change::PowerVcUserBalancer,
            Change::ProvisioningGateway,
            Change::RedfishFencing,
            Change::StackPrivateZone,
            Change::WholeVSphereCopy,
        ],
        previews: &[
            "AWSDedicatedHosts",
            "AWSDualStackInstall",
            "AWSEuropeanSovereignCloudInstall",
            "AzureDualStackInstall",
            "OSStreams",
        ],
        defaults: &[
            "AzureClusterHostedDNSInstall",
            "DualReplica",
            "VSphereHostVMGroupZonal",
        ],
    },
    Row {
        minor: Minor(5, 0),
        changes: &[
            Change::AzureDualStack,
            Change::AzureV5Sizes,
            Change::ClusterApiCapabilities,
            Change::FencingByMac,
            Change::GcpSovereignCloud,
            Change::NetworkObservability,
            Change::OkdOsStream,
            Change::OsImageStreamV1,
            Change::OsStreamInCopy,
            Change::SignerKeys,
            Change::VSphereNodesInConfig,
        ],
        previews: &[
            "CRDCompatibilityRequirementOperator",
            "ClusterAPIMachineManagement",
            "ConfigurablePKI",
            "NetworkObservabilityInstall",
        ],
        defaults: &[
            "AWSClusterHostedDNSInstall",
            "AWSDualStackInstall",
            "OSStreams",
        ],
    },
];

/// The default state of a feature gate in an OpenShift release.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gate {
    /// The feature gate does not exist in the release.
    Absent,
    /// The feature gate is off, unless the config selects a preview feature set or names the gate.
    Preview,
    /// The feature gate is on by default.
    On,
}

/// Returns the supported minor versions, oldest first.
pub(crate) fn supported() -> [Minor; ROWS.len()] {
    ROWS.map(|row| row.minor)
}

/// Returns the supported minor version whose files `minor` gets: itself, or else the next supported
/// one, or else the newest. So 4.23 gets the files of 5.0, which is built from the same source.
pub(crate) fn nearest_supported(minor: Minor) -> Minor {
    let [.., newest] = supported();
    let next = supported().into_iter().find(|known| *known >= minor);
    next.unwrap_or(newest)
}

/// Returns what each OpenShift version up to and including `minor` introduced. An unsupported
/// version is treated as its [`nearest_supported`] one.
fn rows_up_to(minor: Minor) -> impl Iterator<Item = &'static Row> {
    let last = nearest_supported(minor);
    ROWS.iter().filter(move |row| row.minor <= last)
}

/// Returns whether the OpenShift version `minor` is new enough to have `change`.
pub(super) fn has(minor: Minor, change: Change) -> bool {
    rows_up_to(minor).any(|row| row.changes.contains(&change))
}

/// Returns the default state of a feature gate in a minor version.
pub(super) fn gate(minor: Minor, name: &str) -> Gate {
    if rows_up_to(minor).any(|row| row.defaults.contains(&name)) {
        Gate::On
    } else if rows_up_to(minor).any(|row| row.previews.contains(&name)) {
        Gate::Preview
    } else {
        Gate::Absent
    }
}
