//! Applies a host's own `node` settings to the `nodeRegistration` in its pool's kubeadm config.
//!
//! A host has no file of its own in `kubeadm/`. Only its differences from the pool are applied to
//! the pool's file, so that the user's edits to that file reach the host too.

use super::registration::{Registration, taint_value};
use crate::foundation::json::{items, without_nulls};
use asset_graph::Result;
use install_config::{Config, NodeSettings, Pool, Taint};
use serde_json::{Value, json};
use std::{
    collections::{BTreeSet, HashSet},
    hash::Hash,
};

/// The kubelet's flag that holds all of the node's labels.
pub(super) const LABELS_FLAG: &str = "node-labels";

/// How a host's kubeadm `nodeRegistration` (CRI socket, taints, kubelet flags and labels) differs
/// from its pool's.
pub(super) struct HostRegistration {
    /// The host's `criSocket`, or `None` if it equals the pool's. A JSON null removes the field.
    cri_socket: Option<Value>,
    /// How the host's taints differ from its pool's, or `None` if they are the same.
    taints: Option<ListChange<Value>>,
    flags: ListChange<Value>,
    /// How the host's node labels (the `KEY=VALUE` items of `--node-labels`) differ from its
    /// pool's.
    labels: ListChange<String>,
}

impl HostRegistration {
    /// Computes how a host's `nodeRegistration` differs from that of `pool`. `variant` is the pool
    /// with the host's `node` settings applied. Returns `None` if there is no difference.
    pub(super) fn new(config: &Config, pool: &Pool, variant: &Pool) -> Result<Option<Self>> {
        let (old, new) = (
            Registration::new(config, pool)?,
            Registration::new(config, variant)?,
        );
        if old.to_value() == new.to_value() {
            return Ok(None);
        }
        let [old_taints, new_taints] =
            [&old, &new].map(|side| Vec::from_iter(side.taints.iter().map(keyed_taint)));
        let [old_flags, new_flags] = [&old, &new].map(|side| {
            let flags = side.kubelet_flags.iter();
            Vec::from_iter(flags.map(|flag| (flag.name.clone(), json!(flag))))
        });
        Ok(Some(Self {
            cri_socket: (old.cri_socket != new.cri_socket).then(|| json!(new.cri_socket)),
            taints: (old_taints != new_taints).then(|| ListChange::new(old_taints, new_taints)),
            flags: ListChange::new(old_flags, new_flags),
            labels: ListChange::new(keyed_labels(&pool.node), keyed_labels(&variant.node)),
        }))
    }

    /// Returns the host's `nodeRegistration`: `edited`, which is the pool's with the user's edits,
    /// with the host's differences applied.
    pub(super) fn apply(&self, edited: &Value) -> Value {
        let mut result = Value::Object(edited.as_object().cloned().unwrap_or_default());
        if let Some(socket) = &self.cri_socket {
            result["criSocket"] = socket.clone();
        }
        if let Some(change) = &self.taints {
            let key =
                |taint: &Value| Some(taint_key(taint["key"].as_str()?, taint["effect"].as_str()?));
            result["taints"] = change.apply(items(&edited["taints"]).to_vec(), key).into();
        }
        let edited_flags = items(&edited["kubeletExtraArgs"]);
        let edited_labels = edited_flags
            .iter()
            .filter(|flag| flag["name"] == LABELS_FLAG)
            .filter_map(|flag| flag["value"].as_str())
            .flat_map(|text| text.split(',').map(String::from));
        let labels = self
            .labels
            .apply(edited_labels.collect(), |label| Some(label_key(label)));
        let mut flags = self.flags.apply(edited_flags.to_vec(), |flag| {
            flag["name"].as_str().map(String::from)
        });
        flags.retain(|flag| flag["name"] != LABELS_FLAG);
        if !labels.is_empty() {
            flags.push(json!({"name": LABELS_FLAG, "value": labels.join(",")}));
        }
        result["kubeletExtraArgs"] = flags.into();
        without_nulls(result)
    }
}

/// Returns `KEY:EFFECT`, which identifies a taint: a node has at most one for each key and effect.
fn taint_key(key: &str, effect: &str) -> String {
    format!("{key}:{effect}")
}

fn keyed_taint(taint: &Taint) -> (String, Value) {
    (
        taint_key(&taint.key, taint.effect.name()),
        taint_value(taint),
    )
}

/// Returns the `KEY` of `KEY=VALUE`.
fn label_key(label: &str) -> String {
    label.split_once('=').map_or(label, |(key, _)| key).into()
}

/// Returns a node's labels as pairs of `KEY` and `KEY=VALUE`. They come from `node-labels` in
/// `kubeletExtraArgs` if that is set, and otherwise from `labels`.
fn keyed_labels(node: &NodeSettings) -> Vec<(String, String)> {
    match node.kubelet_extra_args.get(LABELS_FLAG) {
        Some(text) => text
            .split(',')
            .map(|label| (label_key(label), label.into()))
            .collect(),
        None => node
            .labels
            .iter()
            .map(|(key, value)| (key.clone(), format!("{key}={value}")))
            .collect(),
    }
}

/// How a host's list of taints, flags or labels differs from its pool's. Each item is identified by
/// a string key, such as a flag's name.
struct ListChange<T> {
    /// The keys (such as flag names) of the list items that a host drops, replaces or adds,
    /// compared with its pool.
    changed_keys: BTreeSet<String>,
    /// The list items that a host has and its pool lacks, including new values for existing keys.
    added: Vec<T>,
}

impl<T: Clone + Eq + Hash> ListChange<T> {
    /// Computes how the `host` list differs from the `pool` list. Both hold `(key, item)` pairs.
    fn new(pool: Vec<(String, T)>, host: Vec<(String, T)>) -> Self {
        let (in_pool, in_host): (HashSet<_>, HashSet<_>) =
            (pool.iter().collect(), host.iter().collect());
        let changed = in_pool.symmetric_difference(&in_host);
        let added = host.iter().filter(|entry| !in_pool.contains(entry));
        Self {
            changed_keys: changed.map(|(key, _)| key.clone()).collect(),
            added: added.map(|(_, item)| item.clone()).collect(),
        }
    }

    /// Applies a host's differences to `edited`, its pool's list with the user's edits. Removes the
    /// items whose `key` the host changes, and appends the host's own items.
    fn apply(&self, mut edited: Vec<T>, key: impl Fn(&T) -> Option<String>) -> Vec<T> {
        edited.retain(|item| key(item).is_none_or(|key| !self.changed_keys.contains(&key)));
        edited.extend(self.added.iter().cloned());
        edited
    }
}
