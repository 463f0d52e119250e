//! What only a control-plane node gets: the keys, the VIP, and the means to find its cluster again.

use super::{
    authorities::{self, Authorities},
    cloud_provider::{self, CloudProvider},
    documents::items,
    kubeadm::Kubeadm,
    kubeadm_files::ENCRYPTION_PATH,
};
use crate::{
    foundation::{declare::node_file, json::to_yaml, plan::Plan},
    shared::{manifests::generated::Written, nodes::linux::Linux},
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

asset!(EncryptionKey as IDENTITY = "encryption-key", draw_key() -> String);

fn draw_key() -> Result<String> {
    let key: [u8; 32] = random::bytes().map_err(Error::failed)?;
    Ok(BASE64_STANDARD.encode(key))
}

pub(super) type Secrets = (Authorities, Written<CloudProvider>, Option<EncryptionKey>);

pub(super) fn secrets(plan: &Plan) -> Secrets {
    let encrypts = plan.config.kubernetes.encrypt_secrets;
    (
        Authorities,
        Written(CloudProvider),
        encrypts.then_some(EncryptionKey),
    )
}

pub(super) fn add_secrets(
    linux: &mut Linux,
    config: &Config,
    (pki, cloud, encryption_key): (&ClusterPki, &Files, Option<&String>),
) -> Result<()> {
    authorities::add_files(&mut linux.node, pki);
    if let Some((path, content)) = cloud_provider::host_file(config, cloud)? {
        linux.node.file(path, 0o600, content);
    }
    if let Some(key) = encryption_key {
        // The second provider only reads, as from a restored backup that is older than the key.
        let providers = json!([
            {"secretbox": {"keys": [{"name": "installer", "secret": key}]}},
            {"identity": {}},
        ]);
        let settings = json!({
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "EncryptionConfiguration",
            "resources": [{"resources": ["secrets"], "providers": providers}],
        });
        linux.node.file(ENCRYPTION_PATH, 0o600, to_yaml(&settings)?);
    }
    Ok(())
}

/// A timer that renews kubeadm's certificates, which otherwise expire after a year.
pub(super) fn add_renewal(linux: &mut Linux) -> Result<()> {
    for name in [
        "installer-renew-certificates.service",
        "installer-renew-certificates.timer",
    ] {
        linux.node.unit(name, node_file(&format!("linux/{name}"))?);
    }
    linux.script("/etc/installer", "renew-certificates.sh")
}

/// `cluster` is the edited ClusterConfiguration. `peers` are asked beside the endpoint whether the cluster exists.
pub(super) fn add_rejoining(
    linux: &mut Linux,
    config: &Config,
    cluster: &Value,
    kubeadm: &Kubeadm,
    peers: &[Host],
) -> Result<()> {
    linux.script("/etc/installer", "control-plane.sh")?;
    let port = kubeadm.api_port();
    linux.set("API_PORT", port);
    linux.set("SERVERS", servers(config, cluster, peers, port).join(" "));
    if let Some(name) = kubeadm.node_name() {
        linux.set("NODE_NAME", name);
    }
    let etcd = &cluster["etcd"];
    if items(&etcd["external"]["endpoints"]).is_empty() {
        let folder = etcd["local"]["dataDir"]
            .as_str()
            .filter(|folder| !folder.is_empty());
        linux.set("ETCD_DATA", folder.unwrap_or("/var/lib/etcd"));
    }
    Ok(())
}

/// The endpoint, and then each of `peers`. Their order in the list changes no file.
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

pub(super) fn add_vip(linux: &mut Linux, vip: IpAddr) -> Result<()> {
    linux.set("VIP", vip);
    // Two clusters on one link need two IDs, and their VIPs differ in the last byte.
    let router = match vip {
        IpAddr::V4(address) => address.octets()[3],
        IpAddr::V6(address) => address.octets()[15],
    };
    let settings = node_file("linux/keepalived.conf")?
        .replace("$ROUTER", &router.max(1).to_string())
        .replace("$VIP", &vip.to_string());
    let node = &mut linux.node;
    node.file("/etc/keepalived/keepalived.conf", 0o644, settings);
    node.file("/etc/installer/vip.sh", 0o644, node_file("linux/vip.sh")?);
    node.drop_in(
        "keepalived.service",
        "99-installer.conf",
        node_file("linux/vip.conf")?,
    );
    linux.step("45-vip.sh")
}
