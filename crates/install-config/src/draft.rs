//! [`Draft`]: a config while it is being checked, and the methods that read and change its values.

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

/// A config while it is being checked: its values, their places in the text, and the diagnostics so
/// far. Rules address values by paths such as `compute[0].name`. A field that is empty or that the
/// walk rejected is absent, and a rejected list item is null.
#[derive(Default)]
pub(crate) struct Draft {
    /// The whole config, with each key in the letter case of the field table.
    pub(crate) value: Value,
    /// The config's distribution, or `None` if it names an unknown one.
    pub(crate) distribution: Option<Distribution>,
    /// The chosen OpenShift release. It keeps its default value on other distributions, and until
    /// the rules have chosen one.
    pub(crate) release: Release,
    /// The place in the text of each key and list item, by its path. A default has none.
    pub(crate) places: BTreeMap<String, Place>,
    /// The byte ranges of the text that may be secret, which excerpts hide.
    pub(crate) masked: Vec<Range<usize>>,
    /// The paths of the fields whose secret is written in the config itself.
    pub(crate) inline_secrets: Vec<String>,
    /// The paths of the fields that are references, each with whether it refers to a variable or an
    /// encrypted file, as opposed to a plain file.
    pub(crate) from_secret_store: BTreeMap<String, bool>,
    /// The files that the config refers to or extends.
    pub(crate) references: Vec<Referenced>,
    /// The values that are secret, or that came from an encrypted file.
    pub(crate) secrets: Vec<String>,
    /// The paths of the fields whose secret could not be read and got a placeholder.
    pub(crate) placeholders: Vec<String>,
    /// The lints that the config's `allow` lists.
    pub(crate) allowed: BTreeSet<Lint>,
    /// The errors, by path. Several errors of one field are joined into one.
    errors: BTreeMap<String, Diagnostic>,
    /// The warnings, by path and lint. A later warning replaces an earlier one with the same key.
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

    /// Returns whether the files create a kubeadm cluster, as opposed to joining one.
    pub(crate) fn creates_kubeadm_cluster(&self) -> bool {
        self.distribution == Some(Distribution::Kubernetes) && !self.has("existingCluster")
    }

    /// Returns whether the config's text sets the machine network, in either spelling.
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

    /// Returns each item of the list at `path` as a string, which is empty for a rejected item.
    pub(crate) fn texts(&self, path: &str) -> Vec<String> {
        self.items(path)
            .iter()
            .map(|item| self.text(item))
            .collect()
    }

    /// Returns each key of the mapping at `path`, with its value if that is a string, or else an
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

    /// Sets `key` in the mapping at `parent`. Unlike a path, the key may contain dots, and need not
    /// be in the field table.
    pub(crate) fn set_key(&mut self, parent: &str, key: &str, value: impl Into<Value>) {
        let mut fields = self.get(parent).as_object().cloned().unwrap_or_default();
        fields.insert(key.into(), value.into());
        self.set(parent, fields);
    }

    /// Sets the value at `path` to a default if it is not set. A field with an error gets no
    /// default, since that could only cause further errors.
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

    /// Copies the deprecated field `old` to `new` through `reshape`, unless `new` is set.
    /// Diagnostics for `new` then point at the lines of `old`.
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
