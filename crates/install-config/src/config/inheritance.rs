//! How a machine pool inherits settings from the platform's `defaultMachinePlatform`.

use serde_json::Value;

/// A way to merge the platform's `defaultMachinePlatform` into a pool's machine settings. As in
/// openshift-install, what counts as unset and which nested maps are merged depend on the purpose.
///
/// | Purpose | Unset, besides absent | Nested maps that are merged key by key |
/// |---|---|---|
/// | `Validation` | `[]` | all |
/// | `ClusterCopy` | `[]`, `0`, `false` | only the root disk's |
/// | `MachineApi` | `0`, and `[]` except in `tags` | all but `identity`, `osImage`, `project`, `settings` |
#[derive(Clone, Copy)]
pub enum Inheritance {
    /// Inheriting defaults in order to validate a pool's machine settings.
    Validation,
    /// Inheriting defaults for the copy of the install config that is stored in the cluster.
    ClusterCopy {
        /// The key of the root disk's settings on this platform, such as `rootVolume`.
        disk: &'static str,
    },
    /// Inheriting defaults in order to generate Machine and MachineSet manifests.
    MachineApi,
}

/// The keys of machine settings whose fields belong together. When Machines are generated, a pool's
/// map under such a key replaces the default map instead of merging with it.
const REPLACED_WHOLE: [&str; 4] = ["identity", "osImage", "project", "settings"];

impl Inheritance {
    /// Returns a pool's machine settings, with each unset field taken from `defaults`.
    /// Either argument may be null.
    pub fn apply(self, pool: &Value, defaults: &Value) -> Value {
        self.merge(pool, defaults, true)
    }

    fn merge(self, pool: &Value, defaults: &Value, is_top_level: bool) -> Value {
        let fields = match pool {
            Value::Object(fields) => fields,
            Value::Null => return defaults.clone(),
            _ => return pool.clone(),
        };
        let mut merged = defaults.as_object().cloned().unwrap_or_default();
        for (key, value) in fields {
            if !self.is_unset(key, value) {
                let default = if self.merges_map(key, is_top_level) {
                    &defaults[key]
                } else {
                    &Value::Null
                };
                merged.insert(key.clone(), self.merge(value, default, false));
            } else if self.keeps_unset_fields() {
                merged.entry(key).or_insert_with(|| value.clone());
            }
        }
        merged.into()
    }

    /// Returns whether a pool's `value` for the setting `key` counts as unset, so that the value in
    /// `defaultMachinePlatform` applies.
    fn is_unset(self, key: &str, value: &Value) -> bool {
        let is_empty_list = value.as_array().is_some_and(Vec::is_empty);
        match self {
            Self::Validation => is_empty_list,
            Self::ClusterCopy { .. } => is_empty_list || *value == 0 || *value == false,
            // On GCP, `tags: []` clears the default tags.
            Self::MachineApi => is_empty_list && key != "tags" || *value == 0,
        }
    }

    /// Returns whether a pool's map under `key` is merged key by key with the default map, instead
    /// of replacing it. `is_top_level` says that `key` is directly in the machine settings.
    fn merges_map(self, key: &str, is_top_level: bool) -> bool {
        match self {
            Self::Validation => true,
            Self::ClusterCopy { disk } => is_top_level && key == disk,
            Self::MachineApi => !(is_top_level && REPLACED_WHOLE.contains(&key)),
        }
    }

    /// Returns `true` if a pool's field that counts as unset (such as `[]`) and has no default
    /// stays in the merged settings, and `false` if it is dropped.
    fn keeps_unset_fields(self) -> bool {
        match self {
            Self::Validation | Self::ClusterCopy { .. } => true,
            Self::MachineApi => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Inheritance;
    use serde_json::json;

    #[test]
    fn each_purpose_inherits_by_its_row_of_the_table() {
        let pool = json!({
            "count": 0, "lun": 0, "flag": false, "zones": [], "tags": [],
            "disk": {"size": 1}, "other": {"a": 1}, "osImage": {"a": 1},
        });
        let defaults = json!({
            "type": "large", "count": 2, "flag": true, "zones": ["z"], "tags": ["t"],
            "disk": {"kind": 2}, "other": {"b": 2}, "osImage": {"b": 2},
        });
        let validation = json!({
            "type": "large", "count": 0, "lun": 0, "flag": false, "zones": ["z"], "tags": ["t"],
            "disk": {"size": 1, "kind": 2}, "other": {"a": 1, "b": 2}, "osImage": {"a": 1, "b": 2},
        });
        let cluster_copy = json!({
            "type": "large", "count": 2, "lun": 0, "flag": true, "zones": ["z"], "tags": ["t"],
            "disk": {"size": 1, "kind": 2}, "other": {"a": 1}, "osImage": {"a": 1},
        });
        let machine_api = json!({
            "type": "large", "count": 2, "flag": false, "zones": ["z"], "tags": [],
            "disk": {"size": 1, "kind": 2}, "other": {"a": 1, "b": 2}, "osImage": {"a": 1},
        });
        for (purpose, expected) in [
            (Inheritance::Validation, validation),
            (Inheritance::ClusterCopy { disk: "disk" }, cluster_copy),
            (Inheritance::MachineApi, machine_api),
        ] {
            assert_eq!(purpose.apply(&pool, &defaults), expected);
            assert_eq!(purpose.apply(&json!(null), &defaults), defaults);
        }
    }
}
