//! The Ignition config of a single-node cluster. A machine boots a live ISO with this config,
//! bootstraps the cluster in memory, and then installs itself to disk as the only node.

use super::bootstrap::{BootstrapNode, ignition_file};
use crate::foundation::{
    declare::{node_file, node_files, promised},
    groups::{BOOT_FILES, SINGLE_NODE, USER_DATA},
    inputs::InstallConfig,
    plan::Plan,
};
use crate::shared::checks::check_each_file;
use asset_graph::{Diagnostic, Error, FileReport, Files, Group, Result, register};
use install_config::{Change, Config, Distribution, Lint, Release};
use serde_json::Value;
use user_data::{Node, live_iso::CAPACITY, quote};

pub(super) const PATH: &str = "bootstrap-in-place-for-live-iso.ign";
/// The path, on the system booted from the live ISO, of an Ignition config with the host's name,
/// network and other settings. They are meant for the system that is installed to disk.
pub(super) const HOST_PATH: &str = "/opt/openshift/bootstrap-in-place/host.ign";
const DISK_FIELD: &str = "bootstrapInPlace.installationDisk";

asset!(
    /// Depends on every user-data file, so that asking for the `single-node` target builds those
    /// files too. It generates nothing itself.
    SingleNodeTarget = "single-node", gather(files: Group<Files> = |_| Group::named(USER_DATA)) -> ()
);
register!(SINGLE_NODE, |_plan: Plan| [SingleNodeTarget]);

fn gather(_: Vec<&Files>) -> Result<()> {
    Ok(())
}

asset!(
    /// Generates `bootstrap-in-place-for-live-iso.ign`, the Ignition config with which a live ISO
    /// installs a single-node cluster.
    LiveIso = "single-node-ignition", render(config: InstallConfig, node: BootstrapNode) -> Files
);
register!(BOOT_FILES, |plan: Plan| is_wanted(plan).then_some(LiveIso));

/// Returns whether this run writes `bootstrap-in-place-for-live-iso.ign`: the `single-node` target
/// is asked for, and the cluster is not yet installed.
pub(super) fn is_wanted(plan: &Plan) -> bool {
    plan.bootstraps_in_place()
}

/// Returns the disk to install a single-node cluster on (`bootstrapInPlace.installationDisk`), if
/// set.
fn disk(config: &Config) -> Option<&str> {
    config.bootstrap_in_place.installation_disk.as_deref()
}

/// Checks that the config describes a single-node OpenShift cluster: one control-plane machine, an
/// installation disk, no bootstrap host, and a release whose live ISO can run the bootstrap. Fails
/// with all the problems found.
pub(crate) fn check(config: &Config) -> Result<()> {
    let mut errors = Vec::new();
    let mut refuse = |field: &str, problem: &str, fix: &str| {
        errors.push(
            Diagnostic::error(problem, fix)
                .named("invalid-config")
                .in_field(field),
        )
    };
    if config.distribution != Distribution::Openshift {
        refuse(
            "distribution",
            "does not support a single-node live ISO",
            "set `controlPlane.replicas: 1`, and run `installer create user-data`",
        );
        return Err(Error::Refused(errors));
    }
    if config
        .control_plane
        .as_ref()
        .is_none_or(|pool| pool.replicas != 1 || pool.hosts.len() > 1)
    {
        refuse(
            "controlPlane.replicas",
            "must be 1 for a single node, with at most one host",
            "set `replicas: 1`",
        );
    }
    if !disk(config)
        .is_some_and(|disk| disk.starts_with("/dev/") && !disk.contains(char::is_whitespace))
    {
        refuse(
            DISK_FIELD,
            "must name the disk that the node is installed on",
            "use a path such as /dev/disk/by-id/wwn-0x5000c500a1b2c3d4, or add `live` to \
             `outputs` to use the host's install disk",
        );
    }
    if config.bootstrap_host.is_some() {
        refuse(
            "bootstrapHost",
            "does not apply to a single node that bootstraps in place",
            "remove it",
        );
    }
    let boots_fedora = |release: &Release| release.is_okd && !release.has(Change::NodeImage);
    if config.release.as_ref().is_some_and(boots_fedora) {
        refuse(
            "release",
            "cannot bootstrap in place: OKD 4.18 must replace its Fedora CoreOS boot image, which \
             is not possible on a live ISO",
            "use OKD 4.19 or later, or run `installer create ignition-configs` and boot a separate bootstrap host",
        );
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Error::Refused(errors))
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
    ignition_file(PATH, &node, Value::Null)
}

/// Warns if `file` is the Ignition config to embed in the live ISO and is too large for it, unless
/// `pointerURL` is set. The size is estimated with gzip; coreos-installer uses xz, which compresses
/// a little better.
fn too_large(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !is_wanted(plan) {
        return None;
    }
    let host = plan.config.control_plane.as_ref()?.hosts.first();
    let host_path = host.map(|host| format!("hosts/{}.ign", host.name));
    if file.path != host_path.as_deref().unwrap_or(PATH) {
        return None;
    }
    let size = user_data::compressed_size(file.result()?);
    let problem = format!(
        "is about {size} bytes when compressed, but the live ISO has room for only {CAPACITY}"
    );
    let fix = "set pointerURL and embed the node's file from pointers/, or apply the large \
        manifests after the install";
    (size > CAPACITY && plan.config.pointer_url.is_none())
        .then(|| Lint::UserDataTooLarge.warning(problem, fix))
}

check_each_file!(too_large);
