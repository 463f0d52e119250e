//! Builds the Ignition config with which CoreOS's live system installs a host. The `live` output has
//! one for all hosts, and the `ipxe` output has one for each.
//!
//! `assets/nodes/live/installer-live.sh` reads what is written here.

use super::{host_files::HostFile, machines::Role};
use crate::{foundation::declare::node_file, shared::manifests::edited::bad_edit};
use asset_graph::{Error, Result};
use install_config::{Config, Os, RootDeviceHints};
use serde::Serialize;
use std::collections::BTreeMap;
use user_data::{Node, contents::Contents, ignition};

const FOLDER: &str = "/etc/installer/live";
const KEYFILES: &str = "/etc/NetworkManager/system-connections/";
/// The units of a single OpenShift node that must not run on another machine, or on one that is
/// already installed.
const IN_PLACE_UNITS: [&str; 3] = [
    "node-image-pull.service",
    "bootkube.service",
    "install-to-disk.service",
];

/// The content of `hosts.json` in the live system.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HostList<'a> {
    #[serde(rename = "clusterID")]
    cluster_id: &'a str,
    /// Whether the cluster exists, so that any CoreOS on a disk may be one of its nodes.
    is_running: bool,
    hosts: &'a [LiveHost<'a>],
}

/// A host that the live system can install, as an entry of `hosts.json`.
#[derive(Serialize)]
pub(super) struct LiveHost<'a> {
    pub(super) name: &'a str,
    pub(super) macs: Vec<&'a str>,
    disk: RootDeviceHints,
    /// The NetworkManager keyfiles in the host's file, by their file names.
    keyfiles: BTreeMap<String, String>,
    #[serde(skip)]
    pub(super) file: &'a HostFile<'a>,
}

/// Returns the hosts that the live system can install: those that run CoreOS, and have a MAC address
/// and an install disk. The config's validation has reported the others.
pub(super) fn live_hosts<'a>(
    config: &Config,
    files: &'a [HostFile<'a>],
) -> Result<Vec<LiveHost<'a>>> {
    let mut hosts = Vec::new();
    for file in files {
        let host = file.machine.host;
        let macs: Vec<&str> = host.macs().collect();
        let runs_coreos = matches!(file.machine.node().os, None | Some(Os::FedoraCoreos));
        if let Some(disk) = disk(config, file).filter(|_| runs_coreos && !macs.is_empty()) {
            hosts.push(LiveHost {
                name: &host.name,
                keyfiles: keyfiles(file)?,
                macs,
                disk,
                file,
            });
        }
    }
    Ok(hosts)
}

/// Returns what the host's install disk must match, or `None` if the config names none.
fn disk(config: &Config, file: &HostFile) -> Option<RootDeviceHints> {
    let node = file.machine.node();
    let in_place = config.bootstrap_in_place.installation_disk.as_ref();
    let in_place = in_place.filter(|_| file.machine.role == Role::ControlPlane);
    node.root_device_hints.clone().or_else(|| {
        Some(RootDeviceHints {
            device_name: Some(node.install_disk.as_ref().or(in_place)?.clone()),
            ..RootDeviceHints::default()
        })
    })
}

/// Returns the NetworkManager keyfiles that the host's file writes. They are taken from the file,
/// and not from the config, so that they have the user's edits.
fn keyfiles(file: &HostFile) -> Result<BTreeMap<String, String>> {
    let contents =
        Contents::of(text(file)?.as_bytes()).map_err(|error| bad_edit(file.path, 0, error))?;
    let keyfiles = contents.files.into_iter().filter_map(|(path, entry)| {
        let name = path.strip_prefix(KEYFILES)?;
        let text = String::from_utf8(entry.content?).ok()?;
        (!name.contains(['/', '\n'])).then(|| (name.into(), text))
    });
    Ok(keyfiles.collect())
}

/// Returns the text of the host's file, whichever encoding the user's editor has saved it in.
fn text(file: &HostFile) -> Result<String> {
    Ok(yaml::decode(file.content).map_err(|error| error.in_file(file.path))?)
}

/// Returns the Ignition config with which the live system installs whichever of `hosts` it runs on.
///
/// A single OpenShift node must be alone in `hosts`. Its own file is the live system's config, and
/// gets the checks of the machine added.
pub(super) fn ignition(config: &Config, cluster_id: &str, hosts: &[LiveHost]) -> Result<String> {
    let list = HostList {
        cluster_id,
        is_running: config.is_installed() || config.existing_cluster.is_some(),
        hosts,
    };
    let mut list = serde_json::to_value(list).map_err(Error::failed)?;
    ignition::strip_nulls(&mut list);
    let mut node = Node::default();
    node.file(format!("{FOLDER}/hosts.json"), 0o600, list.to_string());
    node.file(
        format!("{FOLDER}/match-disks.jq"),
        0o644,
        node_file("live/match-disks.jq")?,
    );
    node.file(
        "/usr/local/bin/installer-live.sh",
        0o555,
        node_file("live/installer-live.sh")?,
    );
    let mut live = match hosts {
        [LiveHost { file, .. }] if file.is_for_live_system => {
            for unit in IN_PLACE_UNITS {
                node.drop_in(unit, "00-live.conf", node_file("live/check-first.conf")?);
            }
            let own =
                ignition::parse(file.content).map_err(|error| bad_edit(file.path, 0, error))?;
            ignition::merge(own, ignition::render(&node).map_err(Error::failed)?)
        }
        _ => {
            for host in hosts {
                let path = format!("{FOLDER}/hosts/{}.ign", host.name);
                node.file(path, 0o600, text(host.file)?);
            }
            node.unit(
                "installer-live.service",
                node_file("live/installer-live.service")?,
            );
            node.ssh_keys = config.ssh_keys();
            ignition::render(&node).map_err(Error::failed)?
        }
    };
    ignition::make_compressible(&mut live);
    Ok(live.to_string())
}
