//! A config on its way to being checked: its values, their places in the text, and the faults found
//! so far.

mod finish;
pub(crate) mod machines;
mod report;

use crate::{
    config::Distribution,
    field_path::{self, ancestors, descend},
    fields,
    lint::Lint,
    loaded::Referenced,
    release::Release,
};
use diagnostic::Diagnostic;
use ipnet::IpNet;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    str::FromStr,
};
use yaml::Place;

/// Values are addressed by paths such as `compute[0].name`. An empty string counts as absent, and a
/// value of the wrong type is null, with its fault already recorded.
#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) value: Value,
    /// `None` if the text names an unknown distribution.
    pub(crate) distribution: Option<Distribution>,
    /// Empty but on OpenShift.
    pub(crate) release: Release,
    pub(crate) places: BTreeMap<String, Place>,
    pub(crate) masked: Vec<Range<usize>>,
    pub(crate) inline_secrets: Vec<String>,
    /// The fields whose value is kept elsewhere, each with whether it is kept as a secret is.
    pub(crate) is_confidential: BTreeMap<String, bool>,
    pub(crate) references: Vec<Referenced>,
    pub(crate) secrets: Vec<String>,
    pub(crate) placeholders: Vec<String>,
    pub(crate) allowed: BTreeSet<Lint>,
    /// The errors, by field. Several faults of one field are joined.
    errors: BTreeMap<String, Diagnostic>,
    warnings: BTreeMap<(String, Lint), Diagnostic>,
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
}

impl Draft {
    pub(crate) fn is_openshift(&self) -> bool {
        self.distribution == Some(Distribution::Openshift)
    }

    /// Whether the files make a kubeadm control plane, as opposed to joining one.
    pub(crate) fn creates_kubeadm_cluster(&self) -> bool {
        self.distribution == Some(Distribution::Kubernetes) && !self.has("existingCluster")
    }

    /// Whether the text itself has the machines' network, in either spelling.
    pub(crate) fn names_machine_network(&self) -> bool {
        ["networking.machineNetwork[0]", "networking.machineCIDR"]
            .iter()
            .any(|path| self.places.contains_key(*path))
    }

    pub(crate) fn get(&self, path: &str) -> &Value {
        fields::debug_assert_in_table(path);
        descend(&self.value, path)
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        is_set(self.get(path))
    }

    /// Returns whether the value at `path` is `true`.
    pub(crate) fn is_true(&self, path: &str) -> bool {
        *self.get(path) == true
    }

    /// Deserializes the value at `path`, or returns the default if there is none.
    ///
    /// The walk has given each value its type, so this cannot fail as long as `T` agrees with the
    /// field table, needs no field, and admits null for each item of a list.
    pub(crate) fn section<T: DeserializeOwned + Default>(&self, path: &str) -> T {
        let section = Option::<T>::deserialize(self.get(path));
        debug_assert!(
            section.is_ok(),
            "the struct for {path} disagrees with the field table"
        );
        section.ok().flatten().unwrap_or_default()
    }

    pub(crate) fn text(&self, path: &str) -> String {
        self.get(path).as_str().unwrap_or_default().into()
    }

    pub(crate) fn number(&self, path: &str) -> u64 {
        self.get(path).as_u64().unwrap_or(0)
    }

    pub(crate) fn parsed<T: FromStr>(&self, path: &str) -> Option<T> {
        self.get(path).as_str()?.parse().ok()
    }

    /// The paths of a list's items.
    pub(crate) fn items(&self, path: &str) -> Vec<String> {
        (0..self.get(path).as_array().map_or(0, Vec::len))
            .map(|index| format!("{path}[{index}]"))
            .collect()
    }

    pub(crate) fn texts(&self, path: &str) -> Vec<String> {
        self.items(path)
            .iter()
            .map(|item| self.text(item))
            .collect()
    }

    pub(crate) fn entries(&self, path: &str) -> Vec<(String, String)> {
        let entries = self.get(path).as_object().into_iter().flatten();
        entries
            .map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into()))
            .collect()
    }

    /// The path and value of each network in a list of `networking`.
    pub(crate) fn networks(&self, list: &str) -> Vec<(String, IpNet)> {
        let suffix = if list == "serviceNetwork" {
            ""
        } else {
            ".cidr"
        };
        let paths = self
            .items(&format!("networking.{list}"))
            .into_iter()
            .map(|item| item + suffix);
        paths
            .filter_map(|path| self.parsed(&path).map(|network| (path, network)))
            .collect()
    }

    pub(crate) fn set(&mut self, path: &str, new: impl Into<Value>) {
        fields::debug_assert_in_table(path);
        let slot = field_path::segments(path).try_fold(&mut self.value, |value, segment| {
            match field_path::index(segment) {
                Some(index) => value.get_mut(index),
                None => (value.is_object() || value.is_null()).then(|| &mut value[segment]),
            }
        });
        if let Some(slot) = slot {
            *slot = new.into();
        }
    }

    /// Sets `key` in the mapping at `parent`. Unlike a path, the key may contain dots, and need not
    /// be in the field table.
    pub(crate) fn set_key(&mut self, parent: &str, key: &str, value: impl Into<Value>) {
        let mut fields = self.get(parent).as_object().cloned().unwrap_or_default();
        fields.insert(key.into(), value.into());
        self.set(parent, fields);
    }

    /// A field whose own value was refused gets no default, which could only cause further faults.
    pub(crate) fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) && !self.has_error(path) {
            self.set(path, value);
        }
    }

    pub(crate) fn remove(&mut self, path: &str) -> Value {
        fields::debug_assert_in_table(path);
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        let parent = field_path::segments(parent).try_fold(&mut self.value, |value, segment| {
            match field_path::index(segment) {
                Some(index) => value.get_mut(index),
                None => value.get_mut(segment),
            }
        });
        parent
            .and_then(Value::as_object_mut)
            .and_then(|map| map.remove(key))
            .unwrap_or_default()
    }

    /// Fills `new`, unless it is set, from the old spelling. Its faults then point at the old one's
    /// line.
    pub(crate) fn convert(&mut self, old: &str, new: &str, reshape: impl FnOnce(Value) -> Value) {
        if self.has(old) && !self.has(new) {
            self.set(new, reshape(self.get(old).clone()));
            let moved = self
                .places
                .range(old.to_owned()..)
                .take_while(|(path, _)| path.starts_with(old))
                .filter(|(path, _)| ancestors(path).any(|ancestor| ancestor == old));
            let moved: Vec<_> = moved
                .map(|(path, place)| (path.replacen(old, new, 1), place.clone()))
                .collect();
            self.places.extend(moved);
        }
    }
}

pub(crate) fn as_list(value: Value) -> Value {
    json!([value])
}
