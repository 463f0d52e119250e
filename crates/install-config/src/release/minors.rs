//! What differs between the releases that are served. The next release is one row.

use super::version::Minor;

/// Something that a release does, and those before it did not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A GCP zone is named by its path, and may lie in another project.
    GcpZonePaths,
    /// GCP's provider is told who manages the firewall.
    GcpFirewallSetting,
    /// The Infrastructure says who makes the DNS records.
    DnsRecordsType,
    /// A mirrored source can be blocked.
    SourcePolicy,
    /// The platform `powervc` exists.
    PowerVc,
    /// Bare metal's controllers can be given a CA.
    BmcAuthority,
    /// The Infrastructure of AWS and Azure names an IP family.
    IpFamily,
    /// The boot images of Azure and vSphere are updated, unless they are the user's own.
    MoreBootImageUpdates,
    /// Azure Stack Hub's one zone is the private zone too.
    StackPrivateZone,
    /// The cluster's copy of the config has all of vSphere's section but the logins.
    WholeVSphereCopy,
}

struct Row {
    minor: Minor,
    changes: &'static [Change],
    /// The feature gates that are new, and on only in the preview sets.
    previews: &'static [&'static str],
    /// Those that are now on by default.
    defaults: &'static [&'static str],
}

/// Each row says what has changed since the one before.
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

/// A feature gate's state, if the config says nothing of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gate {
    Absent,
    Preview,
    On,
}

/// The oldest and the newest.
pub(crate) fn served() -> (Minor, Minor) {
    (ROWS[0].minor, ROWS[ROWS.len() - 1].minor)
}

/// A release that is not served is taken for the nearest that is.
fn rows_up_to(minor: Minor) -> impl Iterator<Item = &'static Row> {
    ROWS.iter()
        .filter(move |row| row.minor <= minor.max(served().0))
}

pub(super) fn has(minor: Minor, change: Change) -> bool {
    rows_up_to(minor).any(|row| row.changes.contains(&change))
}

pub(super) fn gate(minor: Minor, name: &str) -> Gate {
    if rows_up_to(minor).any(|row| row.defaults.contains(&name)) {
        Gate::On
    } else if rows_up_to(minor).any(|row| row.previews.contains(&name)) {
        Gate::Preview
    } else {
        Gate::Absent
    }
}
