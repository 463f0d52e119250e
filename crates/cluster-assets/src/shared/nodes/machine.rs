//! Applies the `node` settings that are the same on a Linux machine of any distribution: the
//! network, the time servers and the user's files.

use super::{addresses::host_network, pools::NodeField};
use crate::shared::manifests::split::holds_a_secret;
use asset_graph::{Diagnostic, Error, Result};
use install_config::{DescribedNetwork, Host, NodeFile, Os};
use user_data::{Node, links::Links};

/// The `Os` value to use when configuring OpenShift's nodes. They run RHCOS, which has no `Os`
/// value and is configured like Fedora CoreOS.
pub(crate) const OPENSHIFT_OS: Os = Os::FedoraCoreos;

/// Returns a host's network interfaces: those of its pool, with the host's static addresses added
/// to one of them. It is not for a host that has a `networkConfig`.
pub(crate) fn links_of(pool_links: &Links, host: &Host) -> Links {
    // The MAC address of such a host only tells which machine it is.
    let is_unspecified = matches!(host.described_network, Some(DescribedNetwork::Unspecified));
    let mac = host.mac.as_deref().filter(|_| !is_unspecified);
    pool_links.clone().with_host(&host_network(host), mac)
}

/// Adds the network configuration files of `host` to `node`, or with `None` those of the pool. They
/// are for NetworkManager on Fedora CoreOS, and for systemd-networkd on any other OS.
pub(crate) fn add_network(node: &mut Node, os: Os, pool_links: &Links, host: Option<&Host>) {
    if let Some(state) = host.and_then(Host::network_state) {
        for keyfile in &state.keyfiles {
            let path = format!("/etc/NetworkManager/system-connections/{}", keyfile.name);
            // NetworkManager ignores a keyfile that other users can read.
            node.file(path, 0o600, keyfile.text.as_str());
        }
        return;
    }
    let is_matched_by_mac =
        |host: &Host| host.mac.is_some() && host.interface.is_none() && !host.addresses.is_empty();
    match (host, os) {
        (Some(host), _) if !pool_links.is_empty() || is_matched_by_mac(host) => {
            add_network(node, os, &links_of(pool_links, host), None)
        }
        (Some(host), Os::FedoraCoreos) => {
            let mac = host.mac.as_deref().filter(|_| host.interface.is_none());
            host_network(host).add_for_network_manager_by_mac(node, mac);
        }
        (Some(host), _) => {
            host_network(host).add_for_networkd(node);
            if host.interface.is_none() && !host.addresses.is_empty() {
                add_link_choice(node, host);
            }
        }
        (None, Os::FedoraCoreos) => pool_links.add_for_network_manager(node),
        (None, _) => pool_links.add_for_networkd(node),
    }
}

/// Has the node choose one link for the addresses of `host`, which names none, before networkd
/// starts. networkd would give them to every Ethernet link.
fn add_link_choice(node: &mut Node, host: &Host) {
    const SCRIPT: &str = "/etc/installer/pick-link.sh";
    node.file(SCRIPT, 0o644, embedded::PICK_LINK);
    let addresses: Vec<String> = host.addresses.iter().map(ToString::to_string).collect();
    let drop_in = format!(
        "[Unit]\nAfter=systemd-udev-trigger.service\n\n[Service]\nExecStartPre=-+/bin/bash {SCRIPT} {}\n",
        addresses.join(" ")
    );
    node.drop_in("systemd-networkd.service", "installer.conf", &drop_in);
}

/// Parses a `node.network` section.
pub(crate) fn links(network: &serde_json::Value) -> Result<Links> {
    Links::new(network).map_err(Error::failed)
}

/// Configures the OS's NTP client to use `servers`. Debian and Ubuntu get files for both timesyncd
/// and chrony, since an image may have either.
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
        Os::Flatcar | Os::Ubuntu | Os::Debian => {
            node.file(
                "/etc/systemd/timesyncd.conf.d/installer.conf",
                0o644,
                format!("[Time]\nNTP={}\n", servers.join(" ")),
            );
            node.restart_if_running("systemd-timesyncd.service");
            if os != Os::Flatcar {
                // Ubuntu's own sources use NTS, which makes chrony trust and require them. While
                // they cannot be reached, it selects only a source that has these options too.
                node.file(
                    "/etc/chrony/sources.d/installer.sources",
                    0o644,
                    sources.replace(" iburst", " iburst prefer trust require"),
                );
                node.restart_if_running("chrony.service");
            }
        }
        // These are not configured through files.
        Os::Windows | Os::Bottlerocket => {}
    }
}

/// Adds the user's `node.files`, and fails if one clashes with a generated file. Call this after
/// all generated files are added, so that every clash is found.
pub(crate) fn add_files<'a>(
    node: &mut Node,
    files: impl IntoIterator<Item = &'a NodeFile>,
    field: &NodeField,
) -> Result<()> {
    for file in files {
        if node.has_path(&file.path) {
            let problem = format!(
                "includes {}, which conflicts with a generated file",
                file.path
            );
            let error = Diagnostic::error(problem, "choose another path, such as a drop-in file");
            return Err(error.in_field(field.below("files")).into());
        }
        node.file(&file.path, file.mode, file.content.as_slice());
    }
    Ok(())
}

/// Returns whether one of the user's `node.files` must be treated as a secret.
pub(crate) fn is_secret(file: &NodeFile) -> bool {
    file.is_confidential || is_secret_on_node(file.mode, &file.content)
}

/// Returns whether a file on a machine should be treated as secret: its `mode` is not
/// world-readable, or it seems to hold a private key, a Kubernetes Secret or a password.
pub fn is_secret_on_node(mode: u32, content: &[u8]) -> bool {
    /// A setting whose name ends in one of these words is taken to hold a secret.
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
    let has_url_credentials = |line: &str| {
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
            .any(|line| has_url_credentials(line) || line.split([',', '{']).any(sets_a_secret))
}
