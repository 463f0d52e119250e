//! Corrects the Nodes' records after a restore, so that `apply` sees what each machine lacks.
//!
//! A restore takes the Node objects back in time, but not the machines. A record describes both: its
//! labels and taints are those that the Node object was given, and the rest is the machine's.

use super::{restore_plan::RestorePlan, snapshot::SavedNode};
use crate::{
    cluster::{Api, Error},
    live::nodes::LiveNode,
};
use cluster_assets::desired::{
    CLUSTER_CONFIG_ANNOTATION, KUBELET_CONFIG_ANNOTATION, NodeRecord, Part, RECORD_ANNOTATION,
};
use k8s_openapi::api::core::v1::Node;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

/// Patches each Node of the restored cluster whose record is not true.
pub(super) fn correct(api: &Api, plan: &RestorePlan) -> Result<(), Error> {
    let mut patches = Vec::new();
    let visit = |node: Node| {
        let uid = node.metadata.uid.clone();
        let node = LiveNode::from(node);
        let saved = plan.contents.nodes.get(&node.name);
        let saved = saved.filter(|saved| Some(&saved.uid) == uid.as_ref());
        let mut machine = node.clone();
        if let Some(host) = plan.hosts().find(|host| host.node_name == node.name) {
            // The kubelet has got the directory's flags, which the machine's record may not name.
            let kubelet = |record: &NodeRecord| record.parts.get(&Part::Kubelet).cloned();
            if node.record.as_ref().and_then(kubelet) != kubelet(&host.desired) {
                machine.kubelet_config = None;
            }
            // It was started with the directory's configs, and has recorded the snapshot's.
            if plan.contents.is_opaque && host.name == plan.first.name {
                (machine.cluster_config, machine.kubelet_config) = (None, None);
            }
        } else if let Some(before) = plan
            .nodes_before
            .iter()
            .flatten()
            .find(|before| before.name == node.name)
        {
            machine = before.clone();
        }
        patches.extend(patch(&node, machine, saved).map(|patch| (node.name, patch)));
    };
    api.for_each(None, "", visit)
        .map_err(|error| api.error("list the nodes", error))?;
    for (name, patch) in &patches {
        let (parameters, patch) = (PatchParams::default(), Patch::Merge(patch));
        api.call(|client| async {
            kube::Api::<Node>::all(client)
                .patch(name, &parameters, &patch)
                .await
        })
        .map_err(|error| {
            api.error(
                &format!("correct the config record on the Node {name}"),
                error,
            )
        })?;
    }
    Ok(())
}

/// Returns the merge patch that makes the record of `node` true, or `None` if it is. `machine` has
/// the machine's latest record, and `saved` is the same Node object in the snapshot.
fn patch(node: &LiveNode, mut machine: LiveNode, saved: Option<&SavedNode>) -> Option<Value> {
    if let (Some(record), Some(saved)) = (
        &mut machine.record,
        saved.and_then(|saved| saved.record.as_ref()),
    ) {
        record.labels = saved.labels.clone();
        record.taints = saved.taints.clone();
    }
    // The restore has erased the mark of an unfinished update. Without the hashes, `apply` redoes it.
    if machine.update.is_some() && machine.update != node.update {
        (machine.cluster_config, machine.kubelet_config) = (None, None);
    }
    let annotations = |node: &LiveNode| {
        json!({
            RECORD_ANNOTATION: node.record.as_ref().map(|record| json!(record).to_string()),
            CLUSTER_CONFIG_ANNOTATION: node.cluster_config,
            KUBELET_CONFIG_ANNOTATION: node.kubelet_config,
        })
    };
    let wanted = annotations(&machine);
    (wanted != annotations(node)).then(|| json!({"metadata": {"annotations": wanted}}))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(machine: &str, label: &str) -> NodeRecord {
        NodeRecord {
            version: machine.into(),
            labels: [("team".into(), label.into())].into(),
            ..NodeRecord::default()
        }
    }

    fn node(record: NodeRecord) -> LiveNode {
        LiveNode {
            kubelet_config: Some(record.version.clone()),
            record: Some(record),
            ..LiveNode::default()
        }
    }

    #[test]
    fn a_record_has_the_machines_state_and_the_restored_labels() {
        let (old, new) = (node(record("old", "old")), node(record("new", "new")));
        let saved = SavedNode {
            uid: String::new(),
            record: old.record.clone(),
        };
        let interrupted = LiveNode {
            update: Some(Default::default()),
            ..old.clone()
        };
        let expect = |record: Option<NodeRecord>, kubelet: Option<&str>| {
            Some(json!({"metadata": {"annotations": {
                RECORD_ANNOTATION: record.map(|record| json!(record).to_string()),
                CLUSTER_CONFIG_ANNOTATION: null,
                KUBELET_CONFIG_ANNOTATION: kubelet,
            }}}))
        };
        let merged = expect(Some(record("new", "old")), Some("new"));
        for (case, now, machine, saved, expected) in [
            ("nothing changed", &old, &old, Some(&saved), None),
            (
                "a worker was updated",
                &old,
                &new,
                Some(&saved),
                merged.clone(),
            ),
            (
                "a newer machine took part",
                &new,
                &new,
                Some(&saved),
                merged,
            ),
            ("its Node is new", &new, &new, None, None),
            (
                "the machine has no record",
                &old,
                &LiveNode::default(),
                Some(&saved),
                expect(None, None),
            ),
            (
                "an update was under way",
                &old,
                &interrupted,
                Some(&saved),
                expect(old.record.clone(), None),
            ),
        ] {
            assert_eq!(patch(now, machine.clone(), saved), expected, "{case}");
        }
    }
}
