//! The MachineConfigs that wipe, format and mount a pool's data disks.

use super::names::roles;
use crate::shared::checks::{RunResult, check};
use crate::{
    foundation::{inputs::InstallConfig, json::overlay},
    shared::{
        manifests::generated::ManifestFile, objects::MachineConfig, platforms::registry::platform,
    },
};
use asset_graph::{Diagnostic, Result};
use install_config::{Config, DiskPurpose, Distribution, Lint, Pool};
use serde_json::{Value, json};

/// GPT's type for Linux swap.
const SWAP_GUID: &str = "0657FD6D-A4AB-43C4-84E5-0933C84B4F4F";

struct Disk {
    device: String,
    label: String,
    /// Absent for swap.
    path: Option<String>,
}

/// Each entry of a pool's list: its field, and its disk or why it has none.
type Entries = Vec<(String, std::result::Result<Disk, &'static str>)>;

manifest!(DiskSetup = "disk-setup", render(config: InstallConfig));

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let mut files = Vec::new();
    for pool in roles(config) {
        for disk in entries(config, pool)?
            .into_iter()
            .flat_map(|(_, disk)| disk)
        {
            let name = format!("disk-setup-{}-{}", disk.label.to_lowercase(), pool.name);
            let machine_config = MachineConfig::early(name, json!({"config": ignition(&disk)}));
            files.push(machine_config.into_file(&pool.name));
        }
    }
    Ok(files)
}

check!(ignored_entries, if |plan| plan.generates_for(Distribution::Openshift));

/// Warns of each `diskSetup` entry for which no MachineConfig can be written.
fn ignored_entries(result: &RunResult) -> Vec<Diagnostic> {
    let config = result.plan.config();
    let mut warnings = Vec::new();
    for pool in config.pools() {
        for (field, disk) in entries(config, pool).unwrap_or_default() {
            if let Err(problem) = disk {
                let fix = "correct it, or add a MachineConfig of your own to openshift/";
                warnings.push(Lint::DiskSetupIgnored.warning(problem, fix).in_field(field));
            }
        }
    }
    warnings
}

fn entries(config: &Config, pool: &Pool) -> Result<Entries> {
    let at = match config.compute.iter().position(|own| own.name == pool.name) {
        Some(index) => format!("compute[{index}]"),
        None if pool.name == "arbiter" => "arbiter".into(),
        None => "controlPlane".into(),
    };
    let mut entries = Entries::new();
    for (index, entry) in pool.disk_setup.iter().enumerate() {
        let platform = platform(config)?;
        let find_device = |name: &str| platform.openshift().data_disk(pool, index, name);
        let mut disk = disk(entry, find_device);
        let mut earlier = entries.iter().flat_map(|(_, disk)| disk);
        if let Ok(own) = &disk
            && earlier.any(|other| {
                other.label.eq_ignore_ascii_case(&own.label)
                    || other.device == own.device
                    || other.path == own.path
            })
        {
            disk = Err("repeats the disk, the name or the path of an earlier entry");
        }
        if !config.has_gate("MultiDiskSetup") {
            disk = Err("is not known to this release");
        }
        entries.push((format!("{at}.diskSetup[{index}]"), disk));
    }
    Ok(entries)
}

fn disk(
    entry: &install_config::DiskSetup,
    find_device: impl Fn(&str) -> Option<String>,
) -> std::result::Result<Disk, &'static str> {
    const INCOMPLETE: &str = "needs a type, and the section of that type with a platformDiskID";
    let purpose = entry.purpose.ok_or(INCOMPLETE)?;
    let target = match purpose {
        DiskPurpose::Etcd => &entry.etcd,
        DiskPurpose::Swap => &entry.swap,
        DiskPurpose::UserDefined => &entry.user_defined,
    };
    let target = target.as_ref().ok_or(INCOMPLETE)?;
    let name = target.platform_disk_id.as_ref().ok_or(INCOMPLETE)?;
    let device =
        find_device(name).ok_or("names none of the pool's dataDisks, so nothing is mounted")?;
    let (label, path) = match purpose {
        DiskPurpose::Etcd => (purpose.to_string(), Some("/var/lib/etcd".into())),
        DiskPurpose::Swap => (purpose.to_string(), None),
        DiskPurpose::UserDefined => {
            let path = target.mount_path.clone().filter(|path| is_plain_path(path));
            let path =
                path.ok_or("needs a mountPath that is absolute, of letters, digits and -_.")?;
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

/// systemd refuses a mount whose unit is not named so after its path.
fn unit_name(path: &str) -> String {
    path.trim_matches('/')
        .replace('-', r"\x2d")
        .replace('/', "-")
}
