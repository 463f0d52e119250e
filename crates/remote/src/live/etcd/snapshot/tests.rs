//! Tests the reading of snapshots, on small ones that are built here. The `restore` scenario of
//! `hack/e2e` reads those of a real etcd.

use super::*;
use std::io::Write;

const PAGE: usize = 512;

/// Encodes a message whose fields are all strings or messages.
fn message(fields: &[(u8, &[u8])]) -> Vec<u8> {
    // It starts with a number in field 15, which readers must skip.
    let mut bytes = vec![15 << 3, 0x81, 1];
    for (number, value) in fields {
        bytes.extend([
            number << 3 | 2,
            value.len() as u8 | 0x80,
            (value.len() >> 7) as u8,
        ]);
        bytes.extend(*value);
    }
    bytes
}

fn stored(object: &[u8]) -> Vec<u8> {
    [b"k8s\0", &message(&[(2, object)])[..]].concat()
}

fn config_map(key: &str, value: &str) -> Vec<u8> {
    let entry = message(&[(1, key.as_bytes()), (2, value.as_bytes())]);
    stored(&message(&[(2, &entry)]))
}

/// Pads `body` to whole pages, after a header.
fn page(flags: u16, count: usize, body: &[u8]) -> Vec<u8> {
    let pages = (16 + body.len()).div_ceil(PAGE);
    let mut page = vec![0; 8];
    page.extend(flags.to_le_bytes());
    page.extend((count as u16).to_le_bytes());
    page.extend((pages as u32 - 1).to_le_bytes());
    page.extend(body);
    page.resize(pages * PAGE, 0);
    page
}

fn leaf(key: &[u8], value: &[u8]) -> Vec<u8> {
    let element = [0, 16, key.len() as u32, value.len() as u32].map(u32::to_le_bytes);
    page(2, 1, &[element.as_flattened(), key, value].concat())
}

/// Builds a database with a page for each change to an object, below one branch.
fn database(changes: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let meta = |root: u64, transaction: u64| {
        let numbers = [0xED0C_DAED, PAGE as u64, root, 0, 0, 0, transaction];
        page(4, 0, numbers.map(u64::to_le_bytes).as_flattened())
    };
    let (mut branch, mut leaves) = (Vec::new(), Vec::new());
    for (revision, (key, object)) in (1u64..).zip(changes) {
        branch.extend(
            [0, 4 + (leaves.len() / PAGE) as u64]
                .map(u64::to_le_bytes)
                .concat(),
        );
        let key = format!("/registry/{key}");
        let entry = message(&[(1, key.as_bytes()), (5, object)]);
        leaves.extend(leaf(&revision.to_be_bytes(), &entry));
    }
    let buckets = leaf(b"key", [3u64, 0].map(u64::to_le_bytes).as_flattened());
    let branch = page(1, changes.len(), &branch);
    [meta(99, 1), meta(2, 2), buckets, branch, leaves].concat()
}

fn with_hash(database: &[u8]) -> Vec<u8> {
    [database, &Sha256::digest(database)[..]].concat()
}

fn read(bytes: &[u8]) -> io::Result<Contents> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    Snapshot::verify(file)?.contents()
}

fn sample() -> Vec<u8> {
    let record = serde_json::to_vec(&NodeRecord::default()).unwrap();
    let annotation = message(&[(1, RECORD_ANNOTATION.as_bytes()), (2, &record)]);
    let node = stored(&message(&[(1, &message(&[(5, b"id"), (12, &annotation)]))]));
    let kubeadm = "configmaps/kube-system/kubeadm-config";
    database(&[
        (kubeadm, config_map("ClusterConfiguration", "old")),
        ("minions/a", node.clone()),
        ("minions/deleted", node),
        (kubeadm, config_map("ClusterConfiguration", "new")),
        (
            "configmaps/kube-system/kube-root-ca.crt",
            config_map("ca.crt", &"c".repeat(PAGE)),
        ),
        (
            "configmaps/default/kubelet-config",
            config_map("kubelet", "another's"),
        ),
        ("minions/deleted", Vec::new()),
    ])
}

#[test]
fn the_latest_version_of_each_object_counts() {
    let node = SavedNode {
        uid: "id".into(),
        record: Some(NodeRecord::default()),
    };
    let expected = Contents {
        revision: 7,
        is_opaque: false,
        ca: Some("c".repeat(PAGE)),
        cluster_config: Some("new".into()),
        kubelet_config: None,
        nodes: [("a".into(), node)].into(),
    };
    assert_eq!(read(&with_hash(&sample())).unwrap(), expected);
}

#[test]
fn encrypted_config_maps_are_noticed() {
    let encrypted = b"k8s:enc:secretbox:v1:key:text".to_vec();
    let database = database(&[("configmaps/kube-system/kubeadm-config", encrypted)]);
    let contents = read(&with_hash(&database)).unwrap();
    assert!(contents.is_opaque && contents.cluster_config.is_none());
}

#[test]
fn a_file_that_is_no_whole_snapshot_is_refused() {
    let whole = with_hash(&sample());
    let mut changed = whole.clone();
    changed[5 * PAGE] ^= 1;
    let mut cycle = sample();
    cycle[3 * PAGE + 24] = 3;
    for (bytes, problem) in [
        (&[][..], "truncated"),
        (&whole[..whole.len() - 1], "truncated"),
        (&sample(), "truncated"),
        (&whole[..PAGE + 32], "does not match"),
        (&changed, "does not match"),
        (&with_hash(&[0; 4 * PAGE]), "an etcd database"),
        (&with_hash(&cycle), "an etcd database"),
    ] {
        let error = read(bytes).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn damage_under_a_right_hash_gives_an_error_or_contents_but_no_panic() {
    let sample = sample();
    let starts_of_pages = (0..sample.len()).filter(|index| index % PAGE < 72);
    let is_refused = |index: &usize| {
        let mut damaged = sample.clone();
        damaged[*index] ^= 0xff;
        read(&with_hash(&damaged)).is_err()
    };
    assert!(starts_of_pages.filter(is_refused).count() > 100);
}
