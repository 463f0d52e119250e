//! Reads a node's labels, taints and other kubelet settings from the final `nodeRegistration` of
//! its kubeadm config, as kubeadm and the kubelet would.

use super::{host_registration::LABELS_FLAG, registration::CONTROL_PLANE_TAINT};
use crate::{
    foundation::json::{items, text},
    shared::nodes::record::NodeTaint,
};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// The kubelet's flag that holds the taints with which it registers its node.
const TAINTS_FLAG: &str = "register-with-taints";

/// Returns the labels with which the kubelet registers the node.
pub(super) fn labels(registration: &Value) -> BTreeMap<String, String> {
    let pairs = flag_items(registration, LABELS_FLAG).map(|label| {
        let (key, value) = label.split_once('=').unwrap_or((label, ""));
        (key.trim().into(), value.trim().into())
    });
    pairs.collect()
}

/// Returns the taints that the node has once it has joined, sorted.
pub(super) fn taints(registration: &Value, is_control_plane: bool) -> Vec<NodeTaint> {
    let mut taints = BTreeSet::from_iter(flag_items(registration, TAINTS_FLAG).map(parse_taint));
    // On a worker, kubeadm passes the listed taints by the same flag, and the user's flag wins.
    if is_control_plane || !has_flag(registration, TAINTS_FLAG) {
        taints.extend(listed_taints(registration));
    }
    if is_control_plane && registration["taints"].is_null() {
        taints.insert(parse_taint(&format!("{CONTROL_PLANE_TAINT}:NoSchedule")));
    }
    taints.into_iter().collect()
}

/// Describes what the kubelet is started with, apart from its labels and taints, which are changed
/// through the API. Returns null if there is nothing else.
pub(super) fn kubelet_settings(registration: &Value) -> Value {
    let mut flags: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for flag in items(&registration["kubeletExtraArgs"]) {
        let values = flags.entry(text(&flag["name"])).or_default();
        values.push(text(&flag["value"]));
    }
    flags.retain(|name, _| ![LABELS_FLAG, TAINTS_FLAG].contains(name));
    let socket = text(&registration["criSocket"]);
    if flags.is_empty() && socket.is_empty() {
        return Value::Null;
    }
    json!({"criSocket": socket, "flags": flags})
}

/// Returns the name that the kubelet's `hostname-override` flag gives the Node, if it is set.
pub(super) fn overridden_name(registration: &Value) -> Option<String> {
    let name = flag_items(registration, "hostname-override").last()?;
    Some(name.trim().to_lowercase())
}

/// Adds the kubelet's flag for the listed taints, as `kubeadm join` does on a worker.
pub(super) fn add_taints_flag(registration: &mut Value) {
    let taints = listed_taints(registration).map(|taint| match taint.value.as_str() {
        "" => format!("{}:{}", taint.key, taint.effect),
        value => format!("{}={value}:{}", taint.key, taint.effect),
    });
    let taints = Vec::from_iter(taints);
    if !taints.is_empty() && !has_flag(registration, TAINTS_FLAG) {
        let mut flags = items(&registration["kubeletExtraArgs"]).to_vec();
        flags.push(json!({"name": TAINTS_FLAG, "value": taints.join(",")}));
        registration["kubeletExtraArgs"] = flags.into();
    }
}

fn has_flag(registration: &Value, name: &str) -> bool {
    let mut flags = items(&registration["kubeletExtraArgs"]).iter();
    flags.any(|flag| flag["name"] == name)
}

/// Returns the comma-separated items in the values of each kubelet flag called `name`.
fn flag_items<'a>(registration: &'a Value, name: &'a str) -> impl Iterator<Item = &'a str> {
    let flags = items(&registration["kubeletExtraArgs"]).iter();
    flags
        .filter(move |flag| flag["name"] == name)
        .flat_map(|flag| text(&flag["value"]).split(','))
        .filter(|item| !item.is_empty())
}

fn listed_taints(registration: &Value) -> impl Iterator<Item = NodeTaint> {
    items(&registration["taints"])
        .iter()
        .map(|taint| NodeTaint {
            key: text(&taint["key"]).into(),
            value: text(&taint["value"]).into(),
            effect: text(&taint["effect"]).into(),
        })
}

/// Parses `KEY=VALUE:EFFECT` or `KEY:EFFECT`.
fn parse_taint(taint: &str) -> NodeTaint {
    let (pair, effect) = taint.split_once(':').unwrap_or((taint, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    NodeTaint {
        key: key.into(),
        value: value.into(),
        effect: effect.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_taints_are_those_that_kubeadm_and_the_kubelet_set() {
        let listed = json!([{"key": "a", "value": "1", "effect": "NoExecute"}]);
        let flag = json!([{"name": TAINTS_FLAG, "value": "b:NoSchedule"}]);
        let usual = "node-role.kubernetes.io/control-plane:NoSchedule";
        let both = json!({"taints": listed, "kubeletExtraArgs": flag});
        let cases: [(Value, bool, &[&str]); 6] = [
            (json!({}), false, &[]),
            (json!({}), true, &[usual]),
            (json!({"taints": []}), true, &[]),
            (json!({"taints": listed}), false, &["a=1:NoExecute"]),
            (both.clone(), false, &["b:NoSchedule"]),
            (both, true, &["a=1:NoExecute", "b:NoSchedule"]),
        ];
        for (registration, is_control_plane, expected) in cases {
            let expected = Vec::from_iter(expected.iter().copied().map(parse_taint));
            let found = taints(&registration, is_control_plane);
            assert_eq!(found, expected, "{registration}");
        }
    }

    #[test]
    fn labels_add_up_over_several_flags() {
        let flags = ["a=1,b=", "a=2"].map(|value| json!({"name": LABELS_FLAG, "value": value}));
        let registration = json!({"kubeletExtraArgs": flags});
        assert_eq!(json!(labels(&registration)), json!({"a": "2", "b": ""}));
        assert!(kubelet_settings(&registration).is_null());
    }
}
