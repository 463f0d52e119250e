//! The file for a live ISO that bootstraps the cluster in memory, and then installs itself as its only node.

use super::bootstrap::{BootstrapNode, as_file};
use crate::foundation::{
    declare::{node_file, node_files, promised},
    groups::{BOOT_FILES, SINGLE_NODE, USER_DATA},
    inputs::InstallConfig,
    plan::Plan,
    targets::Target,
};
use crate::shared::checks::check_each_file;
use asset_graph::{Diagnostic, Error, FileReport, Files, Group, Result, register};
use install_config::{Config, Distribution, Lint};
use serde_json::Value;
use user_data::{Node, quote};

pub(super) const PATH: &str = "bootstrap-in-place-for-live-iso.ign";
/// What the live host's own file has for the installed node.
pub(super) const HOST_PATH: &str = "/opt/openshift/bootstrap-in-place/host.ign";
const DISK: &str = "bootstrapInPlace.installationDisk";
const ROOM_IN_ISO: usize = 256 * 1024;

asset!(Everything = "single-node", gather(files: Group<Files> = |_| Group::named(USER_DATA)) -> ());
register!(SINGLE_NODE, |_plan: Plan| [Everything]);

fn gather(_: Vec<&Files>) -> Result<()> {
    Ok(())
}

asset!(LiveIso = "single-node-ignition", render(config: InstallConfig, node: BootstrapNode) -> Files);
register!(BOOT_FILES, |plan: Plan| is_wanted(plan).then_some(LiveIso));

pub(super) fn is_wanted(plan: &Plan) -> bool {
    plan.targets.contains(Target::SingleNode) && !plan.config.is_installed()
}

fn disk(config: &Config) -> Option<&str> {
    config.bootstrap_in_place.installation_disk.as_deref()
}

/// Whether the config is one for this target.
pub(crate) fn check(config: &Config) -> Result<()> {
    let mut faults = Vec::new();
    let mut refuse = |field: &str, problem: &str, fix: &str| {
        faults.push(
            Diagnostic::error(problem, fix)
                .named("invalid-config")
                .in_field(field),
        )
    };
    if config.distribution != Distribution::Openshift {
        refuse(
            "distribution",
            "has no live ISO",
            "run `installer create user-data`, with controlPlane.replicas: 1",
        );
        return Err(Error::Refused(faults));
    }
    if config
        .control_plane
        .as_ref()
        .is_none_or(|pool| pool.replicas != 1 || pool.hosts.len() > 1)
    {
        refuse(
            "controlPlane.replicas",
            "must be 1 for a single node, with at most one host",
            "write replicas: 1",
        );
    }
    if !disk(config)
        .is_some_and(|disk| disk.starts_with("/dev/") && !disk.contains(char::is_whitespace))
    {
        refuse(
            DISK,
            "must name the disk that the node is installed on",
            "write one such as /dev/disk/by-id/wwn-0x5000c500a1b2c3d4",
        );
    }
    if config.bootstrap_host.is_some() {
        refuse(
            "bootstrapHost",
            "does not apply to a node that bootstraps itself",
            "remove it",
        );
    }
    if faults.is_empty() {
        Ok(())
    } else {
        Err(Error::Refused(faults))
    }
}

fn render(config: &Config, node: &Node) -> Result<Files> {
    let mut node = node.clone();
    let disk = promised(disk(config), "a single node has a disk")?;
    node.file(
        "/etc/installer/single-node.env",
        0o644,
        quote::shell_variables([("INSTALLATION_DISK", disk)]),
    );
    for (name, text) in node_files("single-node/bin")? {
        node.file(format!("/usr/local/bin/{name}"), 0o555, text);
    }
    for (name, text) in node_files("single-node/for-disk")? {
        node.file(
            format!("/opt/openshift/bootstrap-in-place/{name}"),
            0o644,
            text,
        );
    }
    node.unit(
        "install-to-disk.service",
        node_file("single-node/install-to-disk.service")?,
    );
    for unit in ["node-image-pull.service", "bootkube.service"] {
        node.drop_in(
            unit,
            "check-machine.conf",
            node_file("single-node/check-machine.conf")?,
        );
    }
    as_file(PATH, &node, Value::Null)
}

/// coreos-installer packs it with xz, which does a little better than gzip does here.
fn too_large(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !is_wanted(plan) {
        return None;
    }
    let host = plan.config.control_plane.as_ref()?.hosts.first();
    let host_path = host.map(|host| format!("hosts/{}.ign", host.name));
    if file.path != host_path.as_deref().unwrap_or(PATH) {
        return None;
    }
    let size = user_data::packed_size(file.result()?);
    let problem =
        format!("packs to about {size} bytes, and the live ISO has room for {ROOM_IN_ISO}");
    let fix = "set pointerURL and embed its file from pointers/, or apply the large manifests after the install";
    (size > ROOM_IN_ISO && plan.config.pointer_url.is_none())
        .then(|| Lint::UserDataTooLarge.warning(problem, fix))
}

check_each_file!(too_large);
