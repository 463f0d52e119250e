//! What differs between the supported minor versions of OpenShift. To add one, add a row to `ROWS`.

use super::version::Minor;

/// A behaviour or a field that OpenShift has from some minor version on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A GCP zone is named by its path, and may lie in another project.
    GcpZonePaths,
    /// GCP's cloud provider is told who manages the firewall.
    GcpFirewallSetting,
    /// The Infrastructure object says who makes the DNS records.
    DnsRecordsType,
    /// A mirrored source can be blocked.
    SourcePolicy,
    /// The platform `powervc` exists.
    PowerVc,
    /// A CA can be given for the management controllers of bare-metal hosts.
    BmcAuthority,
    /// The Infrastructure object names an IP family on AWS and Azure.
    IpFamily,
    /// The cluster updates the boot images on Azure and vSphere, unless the user supplies them.
    MoreBootImageUpdates,
    /// Azure Stack Hub's one zone is the private zone too.
    StackPrivateZone,
    /// The cluster's copy of the config has all of vSphere's section but the logins.
    WholeVSphereCopy,
}

/// What is new in one minor version.
struct Row {
    minor: Minor,
    changes: &'static [Change],
    /// The feature gates that are new, and on only in the preview sets.
    previews: &'static [&'static str],
    /// The feature gates that are on by default from this version on.
    defaults: &'static [&'static str],
}

/// The supported minor versions in order, each with what has changed since the one before.
const ROWS: [Row; 4] = [
    Row {
        minor: Minor(4, 19),
        changes: &[],
        previews: &[
            "AWSClusterHostedDNS",
            "DualReplica",
            "GCPClusterHostedDNS",
            "HighlyAvailableArbiter",
            "MachineAPIMigration",
            "VSphereHostVMGroupZonal",
            "VSphereMultiDisk",
            "VSphereMultiNetworks",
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
            Change::GcpFirewallSetting,
            Change::PowerVc,
            Change::SourcePolicy,
        ],
        previews: &["OnPremDNSRecords"],
        defaults: &["GCPClusterHostedDNSInstall"],
    },
    Row {
        minor: Minor(4, 22),
        changes: &[
            Change::IpFamily,
            Change::MoreBootImageUpdates,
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

/// The state of a feature gate in a release, before the config changes it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gate {
    /// The release does not know the gate.
    Absent,
    /// The gate is off, unless the config selects a preview feature set.
    Preview,
    /// The gate is on.
    On,
}

/// Returns the oldest and the newest supported minor version.
pub(crate) fn supported_range() -> (Minor, Minor) {
    (ROWS[0].minor, ROWS[ROWS.len() - 1].minor)
}

/// Returns the rows up to and including `minor`. An unsupported version is treated as the nearest
/// supported one.
fn rows_up_to(minor: Minor) -> impl Iterator<Item = &'static Row> {
    ROWS.iter()
        .filter(move |row| row.minor <= minor.max(supported_range().0))
}

/// Returns whether a minor version has `change`.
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
