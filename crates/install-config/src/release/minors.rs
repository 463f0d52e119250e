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
const ROWS: [Row; 5] = [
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
        changes: &[Change::NoVSphereIni, Change::NodeImage],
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
        changes: &[Change::GcpZonePaths],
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
            Change::IpFamily,
            Change::KubeletLogLevelZero,
            Change::MoreBootImageUpdates,
            Change::NoWasmExtension,
            Change::StackPrivateZone,
            Change::WholeVSphereCopy,
        ],
        previews: &["OSStreams"],
        defaults: &[
            "AzureClusterHostedDNSInstall",
            "DualReplica",
            "VSphereHostVMGroupZonal",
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

/// Returns the oldest and the newest supported minor version.
pub(crate) fn supported_range() -> (Minor, Minor) {
    (ROWS[0].minor, ROWS[ROWS.len() - 1].minor)
}

/// Returns what each OpenShift version up to and including `minor` introduced. An unsupported
/// version is treated as the nearest supported one.
fn rows_up_to(minor: Minor) -> impl Iterator<Item = &'static Row> {
    ROWS.iter()
        .filter(move |row| row.minor <= minor.max(supported_range().0))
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
