//! The parts of the user-data that only a control-plane node gets: the cluster's keys, certificate
//! renewal, daily snapshots of etcd, the virtual IP, and the settings with which it rejoins its
//! cluster.

use super::{
    authorities::{self, Authorities},
    cloud_provider::{self, CloudProvider},
    kubeadm::KubeadmConfig,
    kubeadm_files::ENCRYPTION_PATH,
};
use crate::{
    foundation::{
        declare::node_file,
        json::{items, to_yaml},
        plan::Plan,
    },
    shared::{
        manifests::generated::Written,
        nodes::{linux::Linux, record::Part},
    },
};
use asset_graph::{Error, Files, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Host};
use pki::{folder::ClusterPki, random};
use serde_json::{Value, json};
use std::{
    collections::BTreeSet,
    net::{IpAddr, SocketAddr},
};

asset!(
    /// Generates the key, in base64, with which the API server encrypts Secrets in etcd. It is
    /// saved in the secrets file and reused by later runs.
    EncryptionKey as IDENTITY = "encryption-key", generate_key() -> String
);

fn generate_key() -> Result<String> {
    let key: [u8; 32] = random::bytes().map_err(Error::failed)?;
    Ok(BASE64_STANDARD.encode(key))
}

/// The assets that produce a control-plane node's secrets: the CAs, the cloud provider's config,
/// and the key that encrypts Secrets in etcd, if any. [`add_secrets`] puts their outputs on a node.
pub(super) type SecretAssets = (Authorities, Written<CloudProvider>, Option<EncryptionKey>);

/// Returns the assets that produce a control-plane node's secrets: the CAs, the cloud provider's
/// config and, if `kubernetes.encryptSecrets` is on, the encryption key.
pub(super) fn secrets(plan: &Plan) -> SecretAssets {
    let encrypts = plan.config.kubernetes.encrypt_secrets;
    (
        Authorities,
        Written(CloudProvider),
        encrypts.then_some(EncryptionKey),
    )
}

/// Adds the CAs, the cloud provider's config file and the API server's encryption config to a node.
pub(super) fn add_secrets(
    linux: &mut Linux,
    config: &Config,
    (pki, cloud, encryption_key): (&ClusterPki, &Files, Option<&String>),
) -> Result<()> {
    linux.add(Part::Keys, |node| authorities::add_files(node, pki));
    if let Some((path, content)) = cloud_provider::host_file(config, cloud)? {
        linux.file(Part::ControlPlane, path, 0o600, content);
    }
    if let Some(key) = encryption_key {
        // The second provider reads unencrypted Secrets, such as those in a backup from before the
        // key.
        let providers = json!([
            {"secretbox": {"keys": [{"name": "installer", "secret": key}]}},
            {"identity": {}},
        ]);
        let settings = json!({
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "EncryptionConfiguration",
            "resources": [{"resources": ["secrets"], "providers": providers}],
        });
        linux.file(Part::Keys, ENCRYPTION_PATH, 0o600, to_yaml(&settings)?);
    }
    Ok(())
}

/// Adds a timer that renews kubeadm's certificates, which otherwise expire after a year.
pub(super) fn add_renewal(linux: &mut Linux) -> Result<()> {
    add_timer(linux, "renew-certificates")
}

/// Adds the script `JOB.sh`, with the service and the timer `installer-JOB` that run it.
fn add_timer(linux: &mut Linux, job: &str) -> Result<()> {
    for kind in ["service", "timer"] {
        let name = format!("installer-{job}.{kind}");
        linux.node.unit(&name, node_file(&format!("linux/{name}"))?);
    }
    linux.script("/etc/installer", &format!("{job}.sh"))
}

/// Adds the script and variables with which a control-plane node detects that its cluster already
/// exists, and rejoins it after a reinstall. Unless etcd is external, also adds its daily snapshot.
/// `cluster` is the ClusterConfiguration with the user's edits. `peers` are the control-plane hosts
/// to probe besides the cluster's endpoint.
pub(super) fn add_rejoining(
    linux: &mut Linux,
    config: &Config,
    cluster: &Value,
    kubeadm: &KubeadmConfig,
    peers: &[Host],
) -> Result<()> {
    linux.script("/etc/installer", "control-plane.sh")?;
    let port = kubeadm.api_port();
    let servers = servers(config, cluster, peers, port).join(" ");
    linux.set_in(Part::ControlPlaneAddress, "API_PORT", port);
    linux.set_in(Part::ControlPlaneAddress, "SERVERS", servers);
    if let Some(name) = kubeadm.node_name() {
        linux.set("NODE_NAME", name);
    }
    let etcd = &cluster["etcd"];
    if items(&etcd["external"]["endpoints"]).is_empty() {
        let folder = etcd["local"]["dataDir"]
            .as_str()
            .filter(|folder| !folder.is_empty());
        linux.set("ETCD_DATA", folder.unwrap_or("/var/lib/etcd"));
        add_timer(linux, "snapshot-etcd")?;
    }
    Ok(())
}

/// Returns the API server addresses that a node probes to learn whether the cluster exists. The
/// cluster's endpoint comes first. The IPs of `peers` and the virtual IP follow with `port`, sorted
/// so that reordering the hosts changes no file.
fn servers(config: &Config, cluster: &Value, peers: &[Host], port: u64) -> Vec<String> {
    let mut members = BTreeSet::new();
    for host in peers {
        members.extend(host.addresses.iter().map(|address| address.addr()));
    }
    members.extend(config.kubernetes.vip);
    let mut servers = Vec::from_iter(config.kubernetes.endpoint.clone());
    let edited = cluster["controlPlaneEndpoint"].as_str().map(String::from);
    let port = u16::try_from(port).unwrap_or(6443);
    let others = members
        .into_iter()
        .map(|address| SocketAddr::new(address, port).to_string());
    servers.extend(edited.into_iter().chain(others));
    let mut seen = BTreeSet::new();
    servers.retain(|server| seen.insert(server.clone()));
    servers
}

/// Configures keepalived to move the API's virtual IP between the control-plane nodes.
pub(super) fn add_vip(linux: &mut Linux, vip: IpAddr) -> Result<()> {
    linux.set_in(Part::ControlPlaneAddress, "VIP", vip);
    // Clusters on one link need different VRRP router IDs, and their VIPs differ in the last byte.
    let router_id = match vip {
        IpAddr::V4(address) => address.octets()[3],
        IpAddr::V6(address) => address.octets()[15],
    };
    let settings = node_file("linux/keepalived.conf")?
        .replace("$ROUTER", &router_id.max(1).to_string())
        .replace("$VIP", &vip.to_string());
    let path = "/etc/keepalived/keepalived.conf";
    linux.file(Part::ControlPlaneAddress, path, 0o644, settings);
    linux.node.drop_in(
        "keepalived.service",
        "99-installer.conf",
        node_file("linux/vip.conf")?,
    );
    linux.program("/etc/installer", "vip.sh")?;
    linux.step("45-vip.sh")
}
