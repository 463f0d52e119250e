//! [`Draft`]: a config while it is being checked, and the methods that read and change its values.

mod additions;
pub(crate) mod described;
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
use described::Described;
use diagnostic::Diagnostic;
use ipnet::IpNet;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::PathBuf,
    str::FromStr,
};
use yaml::Place;

/// A config during validation: its values as JSON, their positions in the text, and the errors and
/// warnings so far. Values are addressed by paths such as `compute[0].name`. A field that is empty,
/// or that was rejected when read, is absent; a rejected list item is null.
#[derive(Default)]
pub(crate) struct Draft {
    /// The whole config as JSON, with each key in the letter case that `assets/fields.tsv` gives
    /// it.
    pub(crate) value: Value,
    /// The config's distribution, or `None` if it names an unknown one.
    pub(crate) distribution: Option<Distribution>,
    /// The OpenShift release to install. It is `Release::default()` on other distributions, and
    /// until validation has chosen one.
    pub(crate) release: Release,
    /// The position in the config's text of each key and list item, by its path. Fields that were
    /// filled in with a default have no entry.
    pub(crate) places: BTreeMap<String, Place>,
    /// The byte ranges of the config's text that may be secret. They are shown as `*` when a
    /// diagnostic quotes a line.
    pub(crate) masked: Vec<Range<usize>>,
    /// The paths of the fields whose secret is written in the config itself.
    pub(crate) inline_secrets: Vec<String>,
    /// The path of each field whose value is `{file://PATH}` or `{env://NAME}`. It maps to `true`
    /// for a variable or an encrypted file, and to `false` for a plain file.
    pub(crate) from_secret_store: BTreeMap<String, bool>,
    /// The file of each field whose value is `{file://PATH}`, by the field's path.
    pub(crate) source_files: BTreeMap<String, PathBuf>,
    /// The files that the config refers to or extends.
    pub(crate) references: Vec<Referenced>,
    /// The config's secret values, and the text of each encrypted file that it refers to.
    pub(crate) secrets: Vec<String>,
    /// The paths of the fields whose secret could not be read, and was replaced by a dummy value.
    pub(crate) placeholders: Vec<String>,
    /// The kinds of warning that the config's `allow` field silences.
    pub(crate) allowed: BTreeSet<Lint>,
    /// The checked values of each `networkConfig`, by its path.
    pub(crate) network_states: BTreeMap<String, Value>,
    /// What `agent-config.yaml` and `platform.baremetal.hosts` have added to the pools.
    pub(crate) described: Described,
    /// The errors, by path. Several errors of one field are joined into one.
    errors: BTreeMap<String, Diagnostic>,
    /// The warnings, by path and lint. Several warnings with the same key are joined into one.
    warnings: BTreeMap<(String, Lint), Diagnostic>,
}

/// Returns whether a value is neither null nor an empty list.
fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
}

impl Draft {
    pub(crate) fn is_openshift(&self) -> bool {
        self.distribution == Some(Distribution::Openshift)
    }

    /// Returns whether the config is for a new kubeadm cluster, as opposed to joining an existing
    /// one.
    pub(crate) fn creates_kubeadm_cluster(&self) -> bool {
        self.distribution == Some(Distribution::Kubernetes) && !self.has("existingCluster")
    }

    /// Returns whether the cluster exists already, by the config or by the record of an earlier run.
    pub(crate) fn is_installed(&self) -> bool {
        self.is_true("installed")
    }

    /// Returns whether the user wrote a machine network in the config, as `machineNetwork` or as
    /// the deprecated `machineCIDR`.
    pub(crate) fn names_machine_network(&self) -> bool {
        ["networking.machineNetwork[0]", "networking.machineCIDR"]
            .iter()
            .any(|path| self.places.contains_key(*path))
    }

    /// Returns the value at `path`, or null if there is none.
    pub(crate) fn get(&self, path: &str) -> &Value {
        fields::debug_assert_in_table(path);
        descend(&self.value, path)
    }

    /// Returns whether the value at `path` is present and not an empty list.
    pub(crate) fn has(&self, path: &str) -> bool {
        is_set(self.get(path))
    }

    /// Returns whether the value at `path` is `true`.
    pub(crate) fn is_true(&self, path: &str) -> bool {
        *self.get(path) == true
    }

    /// Deserializes the value at `path`, or returns `T::default()` if there is none.
    ///
    /// The values' types were checked on reading. So this cannot fail if `T` agrees with
    /// `assets/fields.tsv`, has no required field, and accepts null for each item of a list.
    pub(crate) fn section<T: DeserializeOwned + Default>(&self, path: &str) -> T {
        let section = Option::<T>::deserialize(self.get(path));
        debug_assert!(
            section.is_ok(),
            "the struct for {path} disagrees with the field table"
        );
        section.ok().flatten().unwrap_or_default()
    }

    /// Returns the string at `path`, or an empty string if there is none.
    pub(crate) fn text(&self, path: &str) -> String {
        self.get(path).as_str().unwrap_or_default().into()
    }

    /// Returns the whole number at `path`, or 0 if there is none.
    pub(crate) fn number(&self, path: &str) -> u64 {
        self.get(path).as_u64().unwrap_or(0)
    }

    /// Parses the string at `path`. Returns `None` if there is none or it does not parse.
    pub(crate) fn parsed<T: FromStr>(&self, path: &str) -> Option<T> {
        self.get(path).as_str()?.parse().ok()
    }

    /// Returns the path of each item of the list at `path`.
    pub(crate) fn items(&self, path: &str) -> Vec<String> {
        (0..self.get(path).as_array().map_or(0, Vec::len))
            .map(|index| format!("{path}[{index}]"))
            .collect()
    }

    /// Returns each item of the list at `path` as a string. An invalid item gives an empty string.
    pub(crate) fn texts(&self, path: &str) -> Vec<String> {
        self.items(path)
            .iter()
            .map(|item| self.text(item))
            .collect()
    }

    /// Returns the keys and values of the mapping at `path`. A value that is not a string gives an
    /// empty string.
    pub(crate) fn entries(&self, path: &str) -> Vec<(String, String)> {
        let entries = self.get(path).as_object().into_iter().flatten();
        entries
            .map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into()))
            .collect()
    }

    /// Returns the path and the value of each valid network in a list below `networking`, such as
    /// `machineNetwork`.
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

    /// Sets the value at `path`, and creates the mappings on the way. It does nothing if the path
    /// leads through a list item that does not exist.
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

    /// Sets `key` to `value` in the mapping at the path `parent`. Unlike with [`Draft::set`], the
    /// key may contain dots, and need not be a known field.
    pub(crate) fn set_key(&mut self, parent: &str, key: &str, value: impl Into<Value>) {
        let mut fields = self.get(parent).as_object().cloned().unwrap_or_default();
        fields.insert(key.into(), value.into());
        self.set(parent, fields);
    }

    /// Sets the field at `path` to the default `value`, unless it is set already. A field with an
    /// error gets no default, since that could only cause further errors.
    pub(crate) fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) && !self.has_error(path) {
            self.set(path, value);
        }
    }

    /// Removes the field at `path`, and returns its value or null.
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

    /// Does what [`Draft::convert`] does, and warns if `old` is lost because `new` has another value.
    pub(crate) fn convert_or_warn(&mut self, old: &str, new: &str, reshape: fn(Value) -> Value) {
        if self.has(old) && self.has(new) && reshape(self.get(old).clone()) != *self.get(new) {
            let problem = format!("has no effect when {new} is also set");
            self.warn(Lint::UnusedSetting, old, problem, "remove it");
        }
        self.convert(old, new, reshape);
    }

    /// Sets the field at the path `new` to `reshape` of the deprecated field at `old`, if `old` is
    /// set and `new` is not. Diagnostics for `new` then point at the lines of `old`.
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

/// Wraps a value in a list, for [`Draft::convert`].
pub(crate) fn as_list(value: Value) -> Value {
    json!([value])
}
