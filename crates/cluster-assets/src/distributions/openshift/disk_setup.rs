//! The MachineConfigs that wipe, format and mount a pool's data disks.

use super::roles::{pools_with_paths, roles};
use crate::{
    foundation::{inputs::InstallConfig, json::overlay},
    shared::{
        checks::{RunResult, check},
        manifests::generated::ManifestFile,
        objects::MachineConfig,
        platforms::registry::platform,
    },
};
use asset_graph::{Diagnostic, Result};
use install_config::{Config, DiskPurpose, Distribution, Lint, PlatformName, Pool};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The GUID that a swap partition is given. It is GPT's partition type for Linux swap.
const SWAP_GUID: &str = "0657FD6D-A4AB-43C4-84E5-0933C84B4F4F";

/// A data disk that gets one partition, for a file system or for swap.
struct Disk {
    /// The disk's absolute device path, which starts with `/dev/`.
    device: String,
    /// The label of the partition and of its file system.
    label: String,
    /// The mount point, or `None` for swap.
    path: Option<String>,
}

/// The disk that an entry of `diskSetup` describes, or the reason why the entry is ignored.
type DiskEntry = std::result::Result<Disk, &'static str>;

manifest!(
    /// Generates a MachineConfig that formats and mounts a data disk, for each valid `diskSetup`
    /// entry of the master, arbiter and worker pools.
    DiskSetup = "disk-setup", render(config: InstallConfig)
);

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let mut files = Vec::new();
    for (role, pool) in roles(config) {
        for disk in entries(config, pool)?.into_iter().flatten() {
            let name = format!("disk-setup-{}-{}", disk.label.to_lowercase(), role.name());
            let machine_config = MachineConfig::early(name, json!({"config": ignition(&disk)}));
            files.push(machine_config.into_file(role.name()));
        }
    }
    Ok(files)
}

check!(ignored_entries, if |plan| plan.generates_for(Distribution::Openshift));

/// Reports each `diskSetup` entry for which no MachineConfig can be written. That is an error where
/// the field works: for a new cluster on Azure or vSphere. Elsewhere openshift-install drops it too.
fn ignored_entries(result: &RunResult) -> Vec<Diagnostic> {
    let config = result.plan.config();
    let is_error = (config.is_on(PlatformName::Azure) || config.is_on(PlatformName::VSphere))
        && config.has_gate("MultiDiskSetup")
        && !config.is_installed();
    let report = if is_error { Lint::error } else { Lint::warning };
    let mut found = Vec::new();
    for (path, pool) in pools_with_paths(config) {
        for (index, disk) in entries(config, pool).into_iter().flatten().enumerate() {
            if let Err(problem) = disk {
                let fix = "correct the entry, or add your own MachineConfig to openshift/";
                let field = format!("{path}.diskSetup[{index}]");
                found.push(report(Lint::DiskSetupIgnored, problem, fix).in_field(field));
            }
        }
    }
    found
}

/// Returns, for each entry of a pool's `diskSetup` in order, the disk to set up or the reason why
/// the entry is ignored.
fn entries(config: &Config, pool: &Pool) -> Result<Vec<DiskEntry>> {
    let platform = platform(config)?;
    let (mut labels, mut devices, mut paths) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut entries = Vec::new();
    for (index, entry) in pool.disk_setup.iter().enumerate() {
        let find_device = |name: &str| platform.openshift().data_disk(pool, index, name);
        entries.push(match disk(entry, find_device) {
            _ if !config.has_gate("MultiDiskSetup") => {
                Err("is not supported by this OpenShift release")
            }
            Ok(disk)
                if labels.contains(&disk.label.to_ascii_lowercase())
                    || devices.contains(&disk.device)
                    || paths.contains(&disk.path) =>
            {
                Err("repeats the disk, the name or the path of an earlier entry")
            }
            Ok(disk) => {
                labels.insert(disk.label.to_ascii_lowercase());
                devices.insert(disk.device.clone());
                paths.insert(disk.path.clone());
                Ok(disk)
            }
            Err(problem) => Err(problem),
        });
    }
    Ok(entries)
}

/// Returns the disk that one `diskSetup` entry describes, or the reason why the entry is ignored.
/// `find_device` maps the entry's `platformDiskID` to a device path.
fn disk(
    entry: &install_config::DiskSetup,
    find_device: impl Fn(&str) -> Option<String>,
) -> DiskEntry {
    const INCOMPLETE: &str =
        "requires `type`, and a section named after that type with a platformDiskID";
    let purpose = entry.purpose.ok_or(INCOMPLETE)?;
    let target = match purpose {
        DiskPurpose::Etcd => &entry.etcd,
        DiskPurpose::Swap => &entry.swap,
        DiskPurpose::UserDefined => &entry.user_defined,
    };
    let target = target.as_ref().ok_or(INCOMPLETE)?;
    let name = target.platform_disk_id.as_ref().ok_or(INCOMPLETE)?;
    let device = find_device(name)
        .ok_or("does not match any of the pool's dataDisks, so nothing is mounted")?;
    let (label, path) = match purpose {
        DiskPurpose::Etcd => (purpose.to_string(), Some("/var/lib/etcd".into())),
        DiskPurpose::Swap => (purpose.to_string(), None),
        DiskPurpose::UserDefined => {
            let path = target.mount_path.clone().filter(|path| is_plain_path(path));
            let path = path.ok_or(
                "requires an absolute mountPath that uses only letters, digits, hyphens, \
                 underscores and dots",
            )?;
            (
                name.replace(|c: char| !c.is_ascii_alphanumeric(), ""),
                Some(path),
            )
        }
    };
    Ok(Disk {
        device,
        label,
        path,
    })
}

/// Returns whether a path is absolute and normalized, and has only characters that [`unit_name`]
/// handles.
fn is_plain_path(path: &str) -> bool {
    let is_plain = |part: &str| {
        !["", ".", ".."].contains(&part)
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    path.strip_prefix('/')
        .is_some_and(|rest| rest.trim_end_matches('/').split('/').all(is_plain))
}

/// Returns the Ignition config that partitions and formats a disk, and mounts it or swaps on it.
fn ignition(disk: &Disk) -> Value {
    let label = &disk.label;
    let partition = format!("/dev/disk/by-partlabel/{label}");
    let partition_unit = unit_name(&partition);
    let (file_system, name, unit) = match &disk.path {
        Some(path) => (
            json!({"format": "xfs", "path": path, "mountOptions": ["defaults", "prjquota"], "wipeFilesystem": true}),
            format!("{}.mount", unit_name(path)),
            format!(
                "\n[Unit]\nRequires=systemd-fsck@{partition_unit}.service\n\
                 After=systemd-fsck@{partition_unit}.service\n\n\
                 [Mount]\nWhere={path}\nWhat={partition}\nType=xfs\nOptions=defaults,prjquota\n\n\
                 [Install]\nRequiredBy=local-fs.target\n"
            ),
        ),
        None => (
            json!({"format": "swap"}),
            format!("{partition_unit}.swap"),
            format!("\n[Swap]\nWhat={partition}\n\n[Install]\nWantedBy=swap.target\n"),
        ),
    };
    let guid = disk.path.is_none().then_some(SWAP_GUID);
    json!({
        "storage": {
            "disks": [{
                "device": disk.device,
                "wipeTable": true,
                "partitions": [{"label": label, "startMiB": 0, "sizeMiB": 0, "guid": guid}],
            }],
            "filesystems": [overlay(file_system, json!({"device": partition, "label": label}))],
        },
        "systemd": {"units": [{"name": name, "enabled": true, "contents": unit}]},
    })
}

/// Escapes a path as systemd does for a unit's name. systemd refuses a mount unit that is not named
/// after its path.
fn unit_name(path: &str) -> String {
    path.trim_matches('/')
        .replace('-', r"\x2d")
        .replace('/', "-")
}
