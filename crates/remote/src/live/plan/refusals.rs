//! Finds the changes that an installed cluster cannot take, for which `apply` does nothing at all.

use super::host::image_decides_patch;
use crate::live::{nodes::LiveNode, objects::ObjectState, observed::Observed};
use cluster_assets::desired::Machine;

/// How many minor versions a kubelet may be older than the API server.
const MAX_KUBELET_SKEW: u32 = 3;

/// Returns a sentence for each change to the whole cluster that is impossible.
pub(super) fn of_cluster(cluster: &Observed) -> Vec<String> {
    let mut refusals = cluster.configs.refusals.clone();
    let (from, to) = (cluster.version, cluster.desired_version);
    if to < from {
        refusals.push(format!(
            "the cluster runs Kubernetes {from}, but the install directory has the older {to}; \
             set kubernetes.version to {from}, or use a newer git checkout"
        ));
    } else if to.minor - from.minor > 1 {
        refusals.push(format!(
            "the cluster runs Kubernetes {from}, and cannot skip a minor version to reach {to}; \
             upgrade to 1.{} first",
            from.minor + 1
        ));
    }
    for change in &cluster.objects {
        if let ObjectState::Rejected(why) = &change.state {
            refusals.push(format!(
                "the cluster rejects {} in {}: {why}",
                change.id, change.file
            ));
        }
    }
    refusals
}

/// Returns a sentence if the version of `node` rules out the directory's version. `machine` is what
/// the directory has for that node, if anything.
pub(super) fn of_node(
    node: &LiveNode,
    machine: Option<&Machine>,
    cluster: &Observed,
) -> Option<String> {
    let (name, running, wanted) = (&node.name, node.kubelet_version?, cluster.desired_version);
    // A directory that is behind the whole cluster is refused once, and not for each node.
    if wanted < cluster.version || wanted.minor - cluster.version.minor > 1 {
        return None;
    }
    let would_go_back = |machine: &Machine| {
        running.minor > wanted.minor || running > wanted && !image_decides_patch(machine)
    };
    if machine.is_some_and(would_go_back) {
        return Some(format!(
            "{name} runs Kubernetes {running}, but the install directory has the older {wanted}; \
             raise kubernetes.version, or replace that host"
        ));
    }
    let skew = if node.is_control_plane {
        1
    } else {
        MAX_KUBELET_SKEW
    };
    let is_too_old = wanted.minor.saturating_sub(running.minor) > skew;
    (is_too_old && wanted.minor > cluster.version.minor).then(|| {
        format!(
            "{name} still runs Kubernetes {running}, which is too old for {wanted}; first \
             upgrade it to {}",
            cluster.version
        )
    })
}
