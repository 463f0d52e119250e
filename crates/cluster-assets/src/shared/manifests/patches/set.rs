//! The config's patches, indexed by the files and the objects that they select.

use super::targets::PatchTargets;
use install_config::{Patch, PatchAction};
use json_patch::PatchOperation;
use serde::Deserialize;
use serde_json::Value;
use std::{
    collections::HashMap,
    hash::{Hash, Hasher},
};

/// The kind, name and namespace that an object must have for a patch to apply. `None` matches any
/// value.
type Selector = [Option<String>; 3];

/// The config's `patches`, parsed and indexed so that those for a file and an object are found
/// quickly.
pub struct PatchSet {
    /// The patches in the config's order.
    pub(super) patches: Vec<PreparedPatch>,
    targets: PatchTargets,
    /// The ascending indexes into `patches`, grouped by the ID of their `target` glob, and then by
    /// the kind, name and namespace that they select.
    by_target: HashMap<usize, HashMap<Selector, Vec<usize>>>,
}

/// A patch with its `jsonPatch` parsed.
pub(super) struct PreparedPatch {
    pub(super) patch: Patch,
    /// The operations of `jsonPatch`. The list is empty for any other action.
    pub(super) operations: Vec<PatchOperation>,
    /// Whether the patch refers to the top-level field `items`, which a `List` has.
    pub(super) refers_to_items: bool,
}

/// The indexes of the patches whose `target` matches one file, grouped by the kind, name and
/// namespace that they select.
pub(super) struct FilePatches<'a>(Vec<&'a HashMap<Selector, Vec<usize>>>);

impl PatchSet {
    /// Prepares and indexes a config's patches.
    pub(crate) fn new(patches: &[Patch]) -> Self {
        let mut target_ids = HashMap::new();
        let mut by_target: HashMap<usize, HashMap<Selector, Vec<usize>>> = HashMap::new();
        for (index, patch) in patches.iter().enumerate() {
            let id = *target_ids.entry(&patch.target).or_insert(index);
            let selector = [&patch.kind, &patch.name, &patch.namespace].map(Clone::clone);
            let by_selector = by_target.entry(id).or_default();
            by_selector.entry(selector).or_default().push(index);
        }
        Self {
            patches: patches.iter().map(PreparedPatch::new).collect(),
            targets: PatchTargets::new(patches),
            by_target,
        }
    }

    /// Returns the patches whose target matches `path`.
    pub(super) fn for_file(&self, path: &str) -> FilePatches<'_> {
        let targets = self.targets.matching(path).into_iter();
        FilePatches(
            targets
                .filter_map(|target| self.by_target.get(&target.id))
                .collect(),
        )
    }
}

/// Hashes only the patches, since the indexes follow from them.
impl Hash for PatchSet {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Vec::from_iter(self.patches.iter().map(|prepared| &prepared.patch)).hash(hasher);
    }
}

impl FilePatches<'_> {
    /// Returns whether no patch targets the file.
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the index of the earliest patch that matches `object`'s current kind, name and
    /// namespace, among the patches with an index of at least `first`.
    pub(super) fn next_for(&self, object: &Value, first: usize) -> Option<usize> {
        let [kinds, names, namespaces] = selected_fields(object).map(|text| [None, Some(text)]);
        let mut candidates = Vec::new();
        for kind in &kinds {
            for name in &names {
                for namespace in &namespaces {
                    let selector = [kind, name, namespace].map(Clone::clone);
                    for indexes in self.0.iter().filter_map(|target| target.get(&selector)) {
                        candidates.extend(indexes.get(indexes.partition_point(|at| *at < first)));
                    }
                }
            }
        }
        candidates.into_iter().min()
    }
}

impl PreparedPatch {
    fn new(patch: &Patch) -> Self {
        let (operations, refers_to_items) = match &patch.action {
            PatchAction::Merge(fields) => (Vec::new(), fields.get("items").is_some()),
            PatchAction::JsonPatch(list) => {
                // The config's rules refuse a list that does not parse.
                let operations = json_patch::Patch::deserialize(list).unwrap_or_default().0;
                let refers_to_items = operations.iter().any(|operation| {
                    let field = operation.path().first();
                    field.is_some_and(|field| field.encoded() == "items")
                });
                (operations, refers_to_items)
            }
            PatchAction::Delete => (Vec::new(), false),
        };
        Self {
            patch: patch.clone(),
            operations,
            refers_to_items,
        }
    }

    /// Returns whether the patch applies to the Kubernetes `List` object `list` itself, and not to
    /// its items. That is so if the patch refers to `items`, or deletes objects of the list's kind.
    pub(super) fn is_for_whole_list(&self, list: &Value) -> bool {
        self.refers_to_items
            || self.patch.deletes() && self.patch.kind.as_deref() == list["kind"].as_str()
    }
}

/// Returns whether an object has the kind, the name and the namespace that a patch asks for.
pub(crate) fn selects(patch: &Patch, object: &Value) -> bool {
    [&patch.kind, &patch.name, &patch.namespace]
        .into_iter()
        .zip(selected_fields(object))
        .all(|(wanted, found)| wanted.as_ref().is_none_or(|text| *text == found))
}

/// Returns an object's kind, name and namespace as the user typed them, since a name such as `1.10`
/// is a string to the cluster. A missing field gives an empty string, which no patch can select.
fn selected_fields(object: &Value) -> [String; 3] {
    let metadata = &object["metadata"];
    [&object["kind"], &metadata["name"], &metadata["namespace"]].map(|scalar| match scalar {
        Value::Null => String::new(),
        Value::String(text) => yaml::thaw(text).into(),
        other => other.to_string(),
    })
}
