//! What `node` puts on a Linux machine, whatever joins it to its cluster: the network, files and time servers.

use super::{addresses::host_network, pools::NodeField};
use crate::shared::manifests::split::holds_a_secret;
use asset_graph::{Diagnostic, Error, Result};
use install_config::{Host, NodeFile, Os};
use user_data::{Node, links::Links};

/// RHCOS, which is no value of `os`, is set up as Fedora CoreOS is.
pub(crate) const OPENSHIFT_OS: Os = Os::FedoraCoreos;

/// A pool's links, with the host's addresses on one of them.
pub(crate) fn links_of(shared: &Links, host: &Host) -> Links {
    shared
        .clone()
        .with_host(&host_network(host), host.mac.as_deref())
}

pub(crate) fn add_network(node: &mut Node, os: Os, shared: &Links, host: Option<&Host>) {
    let goes_by_mac =
        |host: &Host| host.mac.is_some() && host.interface.is_none() && !host.addresses.is_empty();
    match (host, os) {
        (Some(host), _) if !shared.is_empty() || goes_by_mac(host) => {
            add_network(node, os, &links_of(shared, host), None)
        }
        (Some(host), Os::FedoraCoreos) => {
            let mac = host.mac.as_deref().filter(|_| host.interface.is_none());
            host_network(host).add_for_network_manager_by_mac(node, mac);
        }
        (Some(host), _) => host_network(host).add_for_networkd(node),
        (None, Os::FedoraCoreos) => shared.add_for_network_manager(node),
        (None, _) => shared.add_for_networkd(node),
    }
}

pub(crate) fn links(network: &serde_json::Value) -> Result<Links> {
    Links::new(network).map_err(Error::failed)
}

/// Debian's and Ubuntu's images have either timesyncd or chrony.
pub(crate) fn add_time_servers(node: &mut Node, os: Os, servers: &[String]) {
    if servers.is_empty() {
        return;
    }
    let sources: String = servers
        .iter()
        .map(|server| format!("server {server} iburst\n"))
        .collect();
    match os {
        Os::FedoraCoreos => {
            let rest = "driftfile /var/lib/chrony/drift\nmakestep 1.0 3\nrtcsync\n";
            node.file("/etc/chrony.conf", 0o644, sources + rest);
        }
        Os::Al2023 => {
            node.file(
                "/etc/chrony.d/installer.sources",
                0o644,
                sources.replace("iburst", "iburst prefer"),
            );
            node.restart_if_running("chronyd.service");
        }
        _ => {
            node.file(
                "/etc/systemd/timesyncd.conf.d/installer.conf",
                0o644,
                format!("[Time]\nNTP={}\n", servers.join(" ")),
            );
            node.restart_if_running("systemd-timesyncd.service");
            if os != Os::Flatcar {
                node.file(
                    "/etc/chrony/sources.d/installer.sources",
                    0o644,
                    sources.replace("iburst", "iburst prefer"),
                );
                node.restart_if_running("chrony.service");
            }
        }
    }
}

/// Last of all, so that a clash with any generated file is seen.
pub(crate) fn add_files<'a>(
    node: &mut Node,
    files: impl IntoIterator<Item = &'a NodeFile>,
    field: &NodeField,
) -> Result<()> {
    for file in files {
        if node.has_path(&file.path) {
            let problem = format!("has {}, which clashes with a generated file", file.path);
            let fault =
                Diagnostic::error(problem, "choose another path, such as a drop-in beside it");
            return Err(fault.in_field(field.below("files")).into());
        }
        node.file(&file.path, file.mode, file.content.as_slice());
    }
    Ok(())
}

pub(crate) fn is_secret(file: &NodeFile) -> bool {
    file.is_confidential || is_secret_on_node(file.mode, &file.content)
}

/// Whether a file on a machine may be secret: others may not read it, or it has a key, a Secret or a password.
pub fn is_secret_on_node(mode: u32, content: &[u8]) -> bool {
    const NAMES: [&str; 7] = [
        "password", "passwd", "secret", "token", "key-data", "auth", "apikey",
    ];
    let sets_a_secret = |line: &str| {
        let (name, value) = line.split_once([':', '=']).unwrap_or_default();
        let (name, value) = (
            name.trim_matches([' ', '"']).to_lowercase(),
            value.trim_matches([' ', '"', '\'']),
        );
        (NAMES.iter().any(|end| name.ends_with(end))
            || name.contains("secret") && name.ends_with("key"))
            && !value.is_empty()
            && !value.starts_with('$')
    };
    let has_login = |line: &str| {
        line.split("://").skip(1).any(|rest| {
            rest.split(['/', ' '])
                .next()
                .is_some_and(|host| host.contains('@'))
        })
    };
    let text = String::from_utf8_lossy(content);
    mode & 0o004 == 0
        || holds_a_secret(content)
        || text
            .lines()
            .any(|line| has_login(line) || line.split([',', '{']).any(sets_a_secret))
}
