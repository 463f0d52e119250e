//! What a Node object tells about its machine, and the patches with which `apply` changes a Node.

use super::{node_update::Actions, version::Version};
use cluster_assets::desired::{
    CLUSTER_CONFIG_ANNOTATION, KUBELET_CONFIG_ANNOTATION, NodeRecord, NodeTaint, RECORD_ANNOTATION,
};
use k8s_openapi::api::core::v1::{Node, Taint};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::{collections::BTreeMap, net::IpAddr};

/// The annotation that holds an [`UpdateMark`].
const UPDATE_ANNOTATION: &str = "installer/updating";
const CONTROL_PLANE_LABEL: &str = "node-role.kubernetes.io/control-plane";

/// The facts of a Node object that the plan needs. The rest is dropped, since a large cluster's
/// Nodes would take much memory.
#[derive(Clone, Default)]
pub(crate) struct LiveNode {
    pub(crate) name: String,
    pub(crate) is_control_plane: bool,
    pub(crate) is_ready: bool,
    pub(crate) is_cordoned: bool,
    pub(crate) kubelet_version: Option<Version>,
    pub(crate) machine_id: String,
    /// The first `InternalIP` that the kubelet reports.
    pub(crate) address: Option<IpAddr>,
    pub(crate) labels: BTreeMap<String, String>,
    /// What the machine was made from. It is `None` if the Node has no record that can be read.
    pub(crate) record: Option<NodeRecord>,
    /// The [`config_hash`] of the ClusterConfiguration that the machine follows.
    pub(crate) cluster_config: Option<String>,
    /// The [`config_hash`] of the KubeletConfiguration that the machine follows.
    pub(crate) kubelet_config: Option<String>,
    /// The mark of an update that is under way, or was interrupted.
    pub(crate) update: Option<UpdateMark>,
}

/// The note that `apply` keeps on a Node while it updates the machine. If `apply` is killed, the
/// next one learns from it what to finish.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct UpdateMark {
    pub(crate) actions: Actions,
    /// Whether `apply` has cordoned the Node. One that the user has cordoned stays so.
    pub(crate) uncordon: bool,
}

impl From<Node> for LiveNode {
    fn from(node: Node) -> Self {
        let mut annotations = node.metadata.annotations.unwrap_or_default();
        let labels = node.metadata.labels.unwrap_or_default();
        let status = node.status.unwrap_or_default();
        let system = status.node_info.unwrap_or_default();
        let mut conditions = status.conditions.iter().flatten();
        let addresses = status.addresses.iter().flatten();
        let record = annotations.get(RECORD_ANNOTATION);
        let update = annotations.get(UPDATE_ANNOTATION);
        Self {
            name: node.metadata.name.unwrap_or_default(),
            is_control_plane: labels.contains_key(CONTROL_PLANE_LABEL),
            is_ready: conditions.any(|entry| entry.type_ == "Ready" && entry.status == "True"),
            is_cordoned: node.spec.and_then(|spec| spec.unschedulable) == Some(true),
            kubelet_version: Version::parse(&system.kubelet_version),
            machine_id: system.machine_id,
            address: addresses
                .filter(|entry| entry.type_ == "InternalIP")
                .find_map(|entry| entry.address.parse().ok()),
            labels,
            record: record.and_then(|text| serde_json::from_str(text).ok()),
            update: update.map(|text| serde_json::from_str(text).unwrap_or_default()),
            cluster_config: annotations.remove(CLUSTER_CONFIG_ANNOTATION),
            kubelet_config: annotations.remove(KUBELET_CONFIG_ANNOTATION),
        }
    }
}

/// Returns the hash by which a Node names the text of one of kubeadm's ConfigMaps.
pub(crate) fn config_hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// Returns the merge patch that marks a Node as being updated, and cordons it if the mark says so.
pub(crate) fn start_patch(mark: UpdateMark) -> Value {
    let text = json!(mark).to_string();
    let mut patch = json!({"metadata": {"annotations": {UPDATE_ANNOTATION: text}}});
    if mark.uncordon {
        patch["spec"]["unschedulable"] = true.into();
    }
    patch
}

/// Returns the merge patch that undoes [`start_patch`].
pub(crate) fn end_patch(mark: UpdateMark) -> Value {
    let mut patch = json!({"metadata": {"annotations": {UPDATE_ANNOTATION: null}}});
    if mark.uncordon {
        patch["spec"]["unschedulable"] = Value::Null;
    }
    patch
}

/// What a machine follows after an update.
pub(crate) struct Updated<'a> {
    pub(crate) record: &'a NodeRecord,
    pub(crate) cluster_config: String,
    pub(crate) kubelet_config: String,
}

/// Returns the merge patch that completes the update of `node`: it sets the record, the labels and
/// the taints, and undoes [`start_patch`]. One request does all of it, so a kill cannot split it.
///
/// The kubelet sets labels and taints only when it creates its Node, so a change needs the API.
pub(crate) fn completion_patch(node: &Node, mark: UpdateMark, updated: &Updated) -> Value {
    let after = updated.record;
    // Without a record, a taint that the Node lacks may have been removed on purpose.
    let before = LiveNode::from(node.clone())
        .record
        .unwrap_or_else(|| after.clone());
    let mut patch = end_patch(mark);
    let metadata = &mut patch["metadata"];
    // The list of taints is replaced whole, so the patch must fail if a controller has changed it.
    metadata["resourceVersion"] = json!(node.metadata.resource_version);
    metadata["annotations"][RECORD_ANNOTATION] = json!(after).to_string().into();
    if mark.actions.control_plane {
        metadata["annotations"][CLUSTER_CONFIG_ANNOTATION] = json!(updated.cluster_config);
    }
    if mark.actions.kubelet {
        metadata["annotations"][KUBELET_CONFIG_ANNOTATION] = json!(updated.kubelet_config);
    }
    for key in before.labels.keys().chain(after.labels.keys()) {
        metadata["labels"][key] = json!(after.labels.get(key));
    }
    let present = node.spec.as_ref().and_then(|spec| spec.taints.clone());
    let taints = changed_taints(present.unwrap_or_default(), &before.taints, &after.taints);
    patch["spec"]["taints"] = json!(taints);
    patch
}

/// Returns the keys of the taints of `record` that `node` lacks.
pub(crate) fn missing_taints<'a>(node: &Node, record: &'a NodeRecord) -> Vec<&'a str> {
    let present = || {
        node.spec
            .iter()
            .flat_map(|spec| spec.taints.iter().flatten())
    };
    let missing = record.taints.iter().filter(|wanted| {
        !present().any(|taint| taint.key == wanted.key && taint.effect == wanted.effect)
    });
    missing.map(|taint| taint.key.as_str()).collect()
}

/// Returns `taints` with the change from `before` to `after` made. A taint that both have is not
/// put back, since some are there for a controller to remove once the node is set up.
fn changed_taints(mut taints: Vec<Taint>, before: &[NodeTaint], after: &[NodeTaint]) -> Vec<Taint> {
    let removed = before.iter().filter(|taint| !after.contains(taint));
    let added = after.iter().filter(|taint| !before.contains(taint));
    for changed in removed.chain(added.clone()) {
        taints.retain(|taint| taint.key != changed.key || taint.effect != changed.effect);
    }
    taints.extend(added.map(|taint| Taint {
        key: taint.key.clone(),
        value: Some(taint.value.clone()).filter(|value| !value.is_empty()),
        effect: taint.effect.clone(),
        time_added: None,
    }));
    taints
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(labels: &[(&str, &str)], taints: &[(&str, &str)]) -> NodeRecord {
        let taint = |(key, value): &(&str, &str)| NodeTaint {
            key: key.to_string(),
            value: value.to_string(),
            effect: "NoSchedule".into(),
        };
        NodeRecord {
            labels: BTreeMap::from_iter(labels.iter().map(|(k, v)| (k.to_string(), v.to_string()))),
            taints: taints.iter().map(taint).collect(),
            ..NodeRecord::default()
        }
    }

    #[test]
    fn the_first_update_of_a_node_without_a_record_adds_no_taint() {
        let (node, after) = (Node::default(), record(&[], &[("removed", "")]));
        let updated = Updated {
            record: &after,
            cluster_config: String::new(),
            kubelet_config: String::new(),
        };
        let patch = completion_patch(&node, UpdateMark::default(), &updated);
        assert_eq!(patch["spec"]["taints"], json!([]));
        assert_eq!(missing_taints(&node, &after), ["removed"]);
    }

    #[test]
    fn an_update_changes_only_the_labels_and_taints_that_the_directory_has_changed() {
        let before = record(
            &[("old", "1"), ("team", "a")],
            &[("starting", ""), ("old", ""), ("team", "a")],
        );
        let after = record(&[("team", "b")], &[("starting", ""), ("team", "b")]);
        let node = json!({
            "metadata": {
                "resourceVersion": "7",
                "annotations": {RECORD_ANNOTATION: json!(before).to_string()},
                "labels": {"old": "1", "team": "a", "theirs": "x"},
            },
            "spec": {"taints": [
                {"key": "old", "effect": "NoSchedule"},
                {"key": "team", "value": "a", "effect": "NoSchedule"},
                {"key": "theirs", "effect": "NoExecute"},
            ]},
        });
        let updated = Updated {
            record: &after,
            cluster_config: "c".into(),
            kubelet_config: "k".into(),
        };
        let mut mark = UpdateMark::default();
        mark.actions.kubelet = true;
        let patch = completion_patch(&serde_json::from_value(node).unwrap(), mark, &updated);
        let expected = json!({
            "metadata": {
                "resourceVersion": "7",
                "annotations": {
                    UPDATE_ANNOTATION: null,
                    RECORD_ANNOTATION: json!(after).to_string(),
                    KUBELET_CONFIG_ANNOTATION: "k",
                },
                "labels": {"old": null, "team": "b"},
            },
            "spec": {"taints": [
                {"key": "theirs", "effect": "NoExecute"},
                {"key": "team", "value": "b", "effect": "NoSchedule"},
            ]},
        });
        assert_eq!(patch, expected);
    }
}
