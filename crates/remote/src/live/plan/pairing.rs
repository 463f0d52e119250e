//! Finds the host or the pool of the directory that each Node belongs to.

use crate::live::nodes::LiveNode;
use cluster_assets::desired::{DesiredCluster, Machine};
use install_config::Os;
use std::collections::BTreeMap;

const OS_LABEL: &str = "kubernetes.io/os";

/// A host of the directory, a Node of the cluster, or both.
#[derive(Clone, Copy)]
pub(super) enum Pair<'a, 'n> {
    /// A listed host without a Node, with the name that its Node would have.
    Absent(&'a str, &'a Machine),
    /// A Node, with the host or the pool that it belongs to, if any.
    Running(&'n LiveNode, Option<&'a Machine>),
}

/// Pairs each listed host with the Node of its name, and each other Node with the pool from whose
/// file it has booted.
pub(super) fn pair_up<'a, 'n>(
    desired: &'a DesiredCluster,
    nodes: &'n [LiveNode],
) -> Vec<Pair<'a, 'n>> {
    let mut unpaired = BTreeMap::from_iter(nodes.iter().map(|node| (node.name.as_str(), node)));
    let mut pairs = Vec::new();
    for host in &desired.hosts {
        let Some(name) = host.node_name.as_deref() else {
            continue;
        };
        pairs.push(match unpaired.remove(name) {
            Some(node) => Pair::Running(node, Some(host)),
            None => Pair::Absent(name, host),
        });
    }
    let has_hosts = |pool: &&Machine| {
        let mut hosts = desired.hosts.iter();
        hosts.any(|host| host.record.pool == pool.record.pool)
    };
    let without_hosts = Vec::from_iter(desired.pools.iter().filter(|pool| !has_hosts(pool)));
    for node in unpaired.into_values() {
        let mut pools = desired.pools.iter();
        let pool = match &node.record {
            Some(record) if record.is_host => None,
            Some(record) => pools.find(|pool| pool.record.pool == record.pool),
            None => likely_pool(node, &without_hosts),
        };
        pairs.push(Pair::Running(node, pool));
    }
    pairs
}

/// Returns the one pool that fits a Node without a record: it has the Node's role and OS, and of
/// several, it alone has the most labels that are all on the Node.
fn likely_pool<'a>(node: &LiveNode, pools: &[&'a Machine]) -> Option<&'a Machine> {
    let is_windows = node.labels.get(OS_LABEL).is_some_and(|os| os == "windows");
    let mut fitting = pools.to_vec();
    fitting.retain(|pool| {
        pool.is_control_plane == node.is_control_plane && (pool.os == Os::Windows) == is_windows
    });
    if fitting.len() > 1 {
        let is_on_node = |(key, value)| node.labels.get(key) == Some(value);
        fitting.retain(|pool| pool.record.labels.iter().all(is_on_node));
        let most = fitting.iter().map(|pool| pool.record.labels.len()).max();
        fitting.retain(|pool| Some(pool.record.labels.len()) == most);
    }
    (fitting.len() == 1).then(|| fitting[0])
}
