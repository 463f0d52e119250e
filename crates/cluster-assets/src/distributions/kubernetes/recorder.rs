//! Makes the record of each machine of a pool: what it was made from.
//!
//! Anyone who can read Nodes can read the record, and a part may hold a password. So each part is
//! hashed with a secret key, which no worker gets.

use super::{authorities::Authorities, fixed_parts, kubeadm::KubeadmConfig};
use crate::{
    foundation::{declare::promised, json::has_content},
    shared::nodes::{
        addresses::node_ips,
        linux::Linux,
        proxy::Variable,
        record::{NodeRecord, Part},
    },
};
use asset_graph::{Error, Result};
use install_config::{Config, Host, Os, Pool};
use ipnet::IpNet;
use pki::{HashKey, Key, folder::ClusterPki};
use serde_json::{Value, json};

/// The number of hex digits that a record keeps of each hash. They need only tell two versions of a
/// part apart, and user-data is short of room.
const HASH_DIGITS: usize = 12;

/// What all of a cluster's records are made with.
#[derive(Hash)]
pub(crate) struct RecordKeys {
    /// The key with which each part is hashed.
    hash_key: HashKey,
    /// The description of a worker's [`Part::Keys`].
    of_workers: Value,
}

asset!(
    /// Derives the key for the hashes in the nodes' records from the service-account key, which
    /// lasts as long as the cluster, even if a CA is replaced.
    RecordKeysAsset = "record-key", derive_keys(pki: Authorities) -> RecordKeys
);

fn derive_keys(pki: &ClusterPki) -> Result<RecordKeys> {
    let hash_key = HashKey::derive(&pki.service_account, "installer node record");
    Ok(RecordKeys {
        hash_key: hash_key.map_err(Error::failed)?,
        of_workers: fixed_parts::worker_keys(pki),
    })
}

/// Makes the records of a pool's machines. The parts that they share are hashed only once.
#[derive(Hash)]
pub(crate) struct Recorder {
    key: HashKey,
    /// The record of a machine that boots from the pool's own file.
    shared: NodeRecord,
    os: Option<Os>,
    /// The pool's `node.network`, to which a host adds its own settings.
    links: Value,
    /// The cluster's service networks, which decide the IP families of a node's addresses.
    services: Vec<IpNet>,
    /// The description of [`Part::ControlPlaneAddress`] for a control-plane host with a static
    /// address. That address replaces the one in kubeadm's config, and is in [`Part::Network`].
    with_static_address: Option<Value>,
}

impl Recorder {
    /// Hashes the fixed parts of a worker of `pool`, and takes its labels and taints from
    /// `kubeadm`. `management_key` is the key of the pool's `managementUser`.
    pub(super) fn new(
        keys: &RecordKeys,
        config: &Config,
        pool: &Pool,
        management_key: Option<&Key>,
        kubeadm: &KubeadmConfig,
    ) -> Result<Self> {
        let version = config.kubernetes.version.clone();
        let mut recorder = Self {
            key: keys.hash_key.clone(),
            shared: NodeRecord {
                pool: pool.name.clone(),
                version: promised(version, "the nodes have a version")?,
                labels: kubeadm.labels(),
                taints: kubeadm.taints(),
                ..NodeRecord::default()
            },
            os: pool.node.os,
            links: pool.node.network.clone(),
            services: config.networking.service_network.clone(),
            with_static_address: None,
        };
        let network = fixed_parts::network(recorder.os, &recorder.links, None);
        recorder.set(Part::Network, network);
        recorder.set(Part::Keys, keys.of_workers.clone());
        recorder.set(Part::ControlPlaneAddress, fixed_parts::endpoint(config));
        for (part, settings) in fixed_parts::of_node(&pool.node, &config.ssh_keys(), management_key)
        {
            recorder.set(part, settings);
        }
        Ok(recorder)
    }

    /// Replaces the fixed parts in which a control-plane node differs from a worker.
    pub(super) fn add_control_plane(
        &mut self,
        config: &Config,
        kubeadm: &KubeadmConfig,
        pki: &ClusterPki,
        encryption_key: Option<&String>,
    ) {
        let keys = fixed_parts::control_plane_keys(pki, encryption_key);
        self.set(Part::Keys, keys);
        let address =
            |advertised| fixed_parts::control_plane_address(config, kubeadm.api_port(), advertised);
        self.set(
            Part::ControlPlaneAddress,
            address(kubeadm.advertise_address()),
        );
        self.with_static_address = Some(address(None));
    }

    /// Hashes the parts that can change in place: the files and variables of `linux`, the kubelet's
    /// settings in `kubeadm`, and on the control plane the `proxy`, which kubeadm copies into the
    /// static pods.
    pub(super) fn add_contents(
        &mut self,
        linux: &Linux,
        kubeadm: &KubeadmConfig,
        proxy: &[Variable],
    ) -> Result<()> {
        let mut contents = linux.contents()?;
        let kubelet = kubeadm.kubelet_settings();
        if !kubelet.is_null() {
            contents.entry(Part::Kubelet).or_default()["registration"] = kubelet;
        }
        if kubeadm.is_control_plane() && !proxy.is_empty() {
            contents.entry(Part::ControlPlane).or_default()["proxy"] = json!(proxy);
        }
        for (part, content) in contents {
            self.set(part, content);
        }
        Ok(())
    }

    /// Hashes `settings` as the content of `part` for all of the pool's machines.
    fn set(&mut self, part: Part, settings: Value) {
        set_part(&mut self.shared, &self.key, part, settings);
    }

    /// Returns the record of `host`, or with `None` of a machine that boots from the pool's file.
    pub(super) fn record(&self, host: Option<&Host>) -> NodeRecord {
        let mut record = self.shared.clone();
        if let Some(host) = host {
            record.is_host = true;
            let network = fixed_parts::network(self.os, &self.links, Some(host));
            set_part(&mut record, &self.key, Part::Network, network);
            if let Some(address) = &self.with_static_address
                && !node_ips(host, &self.services).is_empty()
            {
                let part = Part::ControlPlaneAddress;
                set_part(&mut record, &self.key, part, address.clone());
            }
        }
        record
    }
}

/// Puts the hash of `settings` into `record` as `part`, or leaves the part out if they are empty.
fn set_part(record: &mut NodeRecord, key: &HashKey, part: Part, settings: Value) {
    if has_content(&settings) {
        let text = fixed_parts::canonical(json!([part, settings]));
        let mut hash = key.hash_hex(text.as_bytes());
        hash.truncate(HASH_DIGITS);
        record.parts.insert(part, hash);
    } else {
        record.parts.remove(&part);
    }
}
