//! Verifies a snapshot file, and reads from it which cluster it is of, and that cluster's settings.

use super::{bolt::Database, protobuf::Message};
use cluster_assets::desired::{NodeRecord, RECORD_ANNOTATION};
use sha2::{Digest, Sha256};
use std::{collections::BTreeMap, fs::File, io, os::unix::fs::FileExt};

const HASH_LENGTH: u64 = 32;
const CONFIG_MAPS: &[u8] = b"/registry/configmaps/kube-system/";
const NODES: &[u8] = b"/registry/minions/";
/// The ConfigMaps that are read: the cluster's CA, and kubeadm's two configs.
const WANTED_CONFIG_MAPS: [&[u8]; 3] = [b"kube-root-ca.crt", b"kubeadm-config", b"kubelet-config"];

/// A snapshot file whose hash is right.
pub(super) struct Snapshot {
    pub(super) file: File,
    pub(super) size: u64,
    /// The SHA-256 of the whole file, in hex.
    pub(super) sha256: String,
}

/// What a snapshot says about its cluster.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Contents {
    /// etcd's revision when the snapshot was taken.
    pub(super) revision: u64,
    /// Whether the API server has encrypted the ConfigMaps, so that the next three are unknown.
    pub(super) is_opaque: bool,
    /// The cluster's CAs, as PEM.
    pub(super) ca: Option<String>,
    /// The text of the ClusterConfiguration.
    pub(super) cluster_config: Option<String>,
    /// The text of the KubeletConfiguration.
    pub(super) kubelet_config: Option<String>,
    /// The Nodes, by name.
    pub(super) nodes: BTreeMap<String, SavedNode>,
}

/// A Node as the snapshot has it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct SavedNode {
    pub(super) uid: String,
    pub(super) record: Option<NodeRecord>,
}

impl Snapshot {
    /// Checks that `file` ends with the SHA-256 of the rest, as every snapshot of etcd does.
    pub(super) fn verify(file: File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        let invalid = |problem| io::Error::new(io::ErrorKind::InvalidData, problem);
        // The database before the hash consists of whole pages.
        if size % 512 != HASH_LENGTH {
            return Err(invalid("it is truncated, or is not an etcd snapshot"));
        }
        let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 20]);
        let (mut position, end) = (0, size - HASH_LENGTH);
        while position < end {
            let chunk = &mut buffer[..(end - position).min(1 << 20) as usize];
            file.read_exact_at(chunk, position)?;
            hash.update(&*chunk);
            position += chunk.len() as u64;
        }
        let mut stored = [0; HASH_LENGTH as usize];
        file.read_exact_at(&mut stored, end)?;
        if hash.clone().finalize()[..] != stored {
            return Err(invalid("it is damaged: its SHA-256 does not match"));
        }
        hash.update(stored);
        let sha256 = hex::encode(hash.finalize());
        Ok(Self { file, size, sha256 })
    }

    /// Reads the latest versions of the Nodes and of kubeadm's ConfigMaps.
    pub(super) fn contents(&self) -> io::Result<Contents> {
        let mut contents = Contents::default();
        let mut latest = BTreeMap::new();
        let database = Database::open(&self.file, self.size - HASH_LENGTH)?;
        // The bucket has an entry for each change, in order. Its key starts with the revision, and
        // its value holds the object's key and the object. A deletion has no object.
        database.for_each(b"key", &mut |revision, entry| {
            if let Some(revision) = revision.first_chunk() {
                contents.revision = u64::from_be_bytes(*revision);
            }
            let key = Message(entry).field(1).0;
            let name = key.strip_prefix(CONFIG_MAPS);
            if key.starts_with(NODES) || name.is_some_and(|name| WANTED_CONFIG_MAPS.contains(&name))
            {
                latest.insert(key.to_vec(), Message(entry).field(5).0.to_vec());
            }
        })?;
        latest.retain(|_, stored| !stored.is_empty());
        for (key, stored) in &latest {
            contents.add(key, stored);
        }
        Ok(contents)
    }
}

impl Contents {
    /// Takes what is needed from one object, as the API server has stored it.
    fn add(&mut self, key: &[u8], stored: &[u8]) {
        let envelope = stored.strip_prefix(b"k8s\0");
        let object = Message(envelope.unwrap_or_default()).field(2);
        if let Some(name) = key.strip_prefix(NODES) {
            let metadata = object.field(1);
            let record = metadata.map(12).remove(RECORD_ANNOTATION);
            let node = SavedNode {
                uid: metadata.field(5).text(),
                record: record.and_then(|text| serde_json::from_str(&text).ok()),
            };
            self.nodes.insert(Message(name).text(), node);
            return;
        }
        self.is_opaque |= envelope.is_none();
        let mut data = object.map(2);
        match key.strip_prefix(CONFIG_MAPS) {
            Some(b"kube-root-ca.crt") => self.ca = data.remove("ca.crt"),
            Some(b"kubeadm-config") => self.cluster_config = data.remove("ClusterConfiguration"),
            _ => self.kubelet_config = data.remove("kubelet"),
        }
    }
}

#[cfg(test)]
mod tests;
