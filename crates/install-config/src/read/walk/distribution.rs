//! Finds the config's distribution, which decides which other fields are allowed.

use crate::{
    config::Distribution,
    fields::{Field, ValueType},
    read::merge::member,
};
use serde::Deserialize;
use yaml::{Content, Tree};

/// What a config says about its distribution.
pub(super) enum Found {
    /// The config names this distribution, or names none and can be for OpenShift.
    Known(Distribution),
    /// The config names a distribution that does not exist.
    Unknown,
    /// The config names no distribution, but has a field that OpenShift does not support.
    Forgotten {
        /// The config path of the first such field.
        path: String,
        /// The distributions that support every field in the config.
        candidates: Vec<&'static str>,
    },
}

/// Returns the distribution of the parsed config `tree`.
pub(super) fn find(tree: &Tree) -> Found {
    let name = member(tree, "distribution").map(Tree::as_typed);
    if let Some(name) = name.filter(|name| !name.is_null() && name != "") {
        return Distribution::deserialize(&name).map_or(Found::Unknown, Found::Known);
    }
    let mut evidence = Evidence {
        path: None,
        candidates: Field::find("distribution").map_or(Vec::new(), |field| field.allowed.clone()),
    };
    // A config with a pull secret is almost certainly for OpenShift, whatever else it has.
    if member(tree, "pullSecret").is_none() {
        evidence.collect("", Field::root(), tree);
    }
    match evidence {
        Evidence {
            path: Some(path),
            candidates,
        } if !candidates.is_empty() => Found::Forgotten { path, candidates },
        _ => Found::Known(Distribution::Openshift),
    }
}

/// What a config's fields reveal about its distribution.
struct Evidence {
    /// The config path of the first field that OpenShift does not support.
    path: Option<String>,
    /// The distributions that support every field so far.
    candidates: Vec<&'static str>,
}

impl Evidence {
    /// Adds the fields below `tree`, which is the value of `parent` at the config path `path`.
    fn collect(&mut self, path: &str, parent: &Field, tree: &Tree) {
        match &tree.content {
            Content::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.collect(&format!("{path}[{index}]"), parent, item);
                }
            }
            Content::Map(entries) if parent.item_type == ValueType::Object => {
                for (key, _, value) in entries {
                    if let Some(field) = parent.child(key)
                        && !matches!(value.content, Content::Null)
                    {
                        let path = format!("{path}.{}", field.name());
                        let path = path.trim_start_matches('.');
                        self.add(path, field);
                        self.collect(path, field, value);
                    }
                }
            }
            Content::Map(_) | Content::Null | Content::Scalar { .. } => {}
        }
    }

    fn add(&mut self, path: &str, field: &Field) {
        if field.only_on.is_empty() {
            return;
        }
        self.candidates.retain(|name| field.only_on.contains(name));
        if !field.only_on.contains(&Distribution::Openshift.name()) {
            self.path.get_or_insert_with(|| path.into());
        }
    }
}
