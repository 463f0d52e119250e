//! Applies patches to the objects of one file, in the config's order.
//!
//! Each object is queued for the next patch that selects it, and is queued again once that patch
//! has run, since a patch may rename it. So a patch never looks at objects that it does not select.

use super::{
    change::{self, ListMerge, OperationError},
    set::{FilePatches, PatchSet, PreparedPatch, selects},
};
use crate::shared::manifests::split::is_list;
use asset_graph::{Diagnostic, Error};
use install_config::PatchAction;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use yaml::Size;

/// The kinds of kubeadm's main documents. A patch may not add one to, or remove one from, a file
/// that the cluster needs in order to start.
const REQUIRED_KINDS: [&str; 3] = [
    "InitConfiguration",
    "ClusterConfiguration",
    "JoinConfiguration",
];

/// The position of a Kubernetes object in a file: the index of its YAML document, followed by its
/// index in each enclosing `List`, outermost first.
type Location = Vec<usize>;

/// Why a patch cannot be applied.
struct PatchError {
    /// The patch's field at which the error is reported, such as `target` or `merge`.
    field: &'static str,
    problem: String,
    fix: &'static str,
}

/// The state of one file while its patches are applied.
struct Patcher<'a> {
    documents: &'a mut [Value],
    patches: FilePatches<'a>,
    /// For each patch's index, the locations of the objects to which that patch is the next to
    /// apply. A location may be out of date after a `List` has changed, so it is checked again
    /// before use.
    queue: BTreeMap<usize, BTreeSet<Location>>,
    list_merge: ListMerge,
    /// The total size of the values that JSON Patch `copy` operations have added to the file.
    copied: Size,
    /// Whether a patch has deleted an object and left a null in its place. Nulls stay in a `List`
    /// for as long as possible, since removing one shifts the index of every later item.
    has_gaps: bool,
    /// Whether all objects in the file, including the items of `List`s, are known to have the same
    /// `kind`. It saves comparing them again for each patch.
    has_one_kind: bool,
}

/// Applies each patch whose `target` matches `path` to that file's `documents`, and returns the
/// indexes of the patches that matched an object. A deleted document becomes null. If
/// `is_required`, a patch fails if it empties the file or changes which [`REQUIRED_KINDS`] it has.
pub(super) fn apply_all(
    set: &PatchSet,
    path: &str,
    documents: &mut [Value],
    is_required: bool,
) -> Result<Vec<usize>, Error> {
    let mut applied = Vec::new();
    let patches = set.for_file(path);
    if patches.is_empty() {
        return Ok(applied);
    }
    let mut patcher = Patcher {
        documents,
        patches,
        queue: BTreeMap::new(),
        list_merge: if path.starts_with("kubeadm/") {
            ListMerge::JoinKubeadmLists
        } else {
            ListMerge::Replace
        },
        copied: Size::default(),
        has_gaps: false,
        has_one_kind: false,
    };
    let required_kinds = is_required.then(|| patcher.required_kinds());
    patcher.enqueue_all(0);
    while let Some((index, locations)) = patcher.queue.pop_first() {
        let prepared = &set.patches[index];
        let selected = patcher.select(prepared, index, locations);
        if selected.is_empty() {
            continue;
        }
        applied.push(index);
        let mut result = patcher.apply(prepared, index, selected);
        if let Some(kinds) = required_kinds {
            result = result.and_then(|()| patcher.check_required(prepared, index, kinds));
        }
        result.map_err(
            |PatchError {
                 field,
                 problem,
                 fix,
             }| {
                Diagnostic::error(format!("cannot apply to {path}: {problem}"), fix)
                    .named("invalid-patch")
                    .in_field(format!("patches[{index}].{field}"))
            },
        )?;
    }
    patcher.close_gaps(set.patches.len());
    Ok(applied)
}

impl Patcher<'_> {
    /// Queues each object in the file for the earliest patch that selects it, among the patches
    /// with an index of at least `first`.
    fn enqueue_all(&mut self, first: usize) {
        for document in 0..self.documents.len() {
            self.enqueue_with_items(vec![document], first);
        }
    }

    /// Calls [`Self::enqueue`] for the object at `location`, and for each of its items if it is a
    /// `List`.
    fn enqueue_with_items(&mut self, location: Location, first: usize) {
        let object = object_at(self.documents, &location);
        for item in 0..object.map_or(0, |object| items(object).len()) {
            self.enqueue_with_items([&location[..], &[item]].concat(), first);
        }
        self.enqueue(location, first);
    }

    /// Queues the object at `location` for the earliest patch that selects it, among the patches
    /// with an index of at least `first`.
    fn enqueue(&mut self, location: Location, first: usize) {
        let object = object_at(self.documents, &location);
        if let Some(next) = object.and_then(|object| self.patches.next_for(object, first)) {
            self.queue.entry(next).or_default().insert(location);
        }
    }

    /// Returns the locations in `queued` whose objects the patch `prepared`, number `index`,
    /// selects. The other objects are queued for later patches.
    fn select(
        &mut self,
        prepared: &PreparedPatch,
        index: usize,
        mut queued: BTreeSet<Location>,
    ) -> Vec<Location> {
        // A patch of a whole list counts its items, so it must not see the deleted ones.
        let changes_a_list = queued.iter().any(|location| {
            object_at(self.documents, location)
                .is_some_and(|object| is_list(object) && prepared.is_for_whole_list(object))
        });
        if changes_a_list && self.has_gaps {
            self.close_gaps(index);
            queued = self.queue.remove(&index).unwrap_or_default();
        }
        let (selected, skipped): (Vec<_>, _) = queued
            .into_iter()
            .partition(|location| self.is_selected(prepared, location));
        for location in skipped {
            self.enqueue(location, index + 1);
        }
        selected
    }

    /// Returns whether a patch selects the object at `location`. A patch selects either a `List` or
    /// its items, never both.
    fn is_selected(&self, prepared: &PreparedPatch, location: &[usize]) -> bool {
        let is_split = |object: &Value| is_list(object) && !prepared.is_for_whole_list(object);
        let mut lists = (1..location.len()).map(|end| object_at(self.documents, &location[..end]));
        lists.all(|list| list.is_some_and(is_split))
            && object_at(self.documents, location)
                .is_some_and(|object| !is_split(object) && selects(&prepared.patch, object))
    }

    /// Applies the patch `prepared`, number `index`, to the objects at the `selected` locations.
    /// Each object that is not deleted is then queued for later patches.
    fn apply(
        &mut self,
        prepared: &PreparedPatch,
        index: usize,
        selected: Vec<Location>,
    ) -> Result<(), PatchError> {
        self.refuse_mixed_kinds(prepared)?;
        for location in selected {
            let Some(object) = object_at_mut(self.documents, &location) else {
                continue;
            };
            if prepared.patch.deletes() {
                *object = Value::Null;
                self.has_gaps = true;
            } else {
                let kind = object["kind"].clone();
                change_object(object, prepared, self.list_merge, &mut self.copied)?;
                self.has_one_kind &= object["kind"] == kind && !prepared.refers_to_items;
                self.enqueue_with_items(location, index + 1);
            }
        }
        Ok(())
    }

    /// Fails if a `merge` or `jsonPatch` patch has neither `kind` nor `name`, and the file has
    /// objects of several kinds, since it is then unclear which are meant.
    fn refuse_mixed_kinds(&mut self, prepared: &PreparedPatch) -> Result<(), PatchError> {
        let patch = &prepared.patch;
        let is_specific = patch.deletes() || patch.kind.is_some() || patch.name.is_some();
        if is_specific || self.has_one_kind && !prepared.refers_to_items {
            return Ok(());
        }
        let objects = objects_in(self.documents, prepared);
        if objects
            .windows(2)
            .any(|pair| pair[0]["kind"] != pair[1]["kind"])
        {
            return Err(PatchError {
                field: "target",
                problem: "the file contains objects of several kinds".into(),
                fix: "set `kind` in the patch to select the object",
            });
        }
        self.has_one_kind = !prepared.refers_to_items;
        Ok(())
    }

    /// Removes the nulls that deleted objects have left in `List`s. That shifts the other items, so
    /// all objects are queued again, for the patches with an index of at least `first`.
    fn close_gaps(&mut self, first: usize) {
        if std::mem::take(&mut self.has_gaps) {
            self.documents.iter_mut().for_each(drop_deleted_items);
            self.enqueue_all(first);
        }
    }

    /// Returns, for each of [`REQUIRED_KINDS`], whether a document has that kind.
    fn required_kinds(&self) -> [bool; REQUIRED_KINDS.len()] {
        REQUIRED_KINDS.map(|kind| self.documents.iter().any(|object| object["kind"] == kind))
    }

    /// Fails if the patch at `index` has emptied the file, or has changed which of
    /// [`REQUIRED_KINDS`] it has.
    fn check_required(
        &mut self,
        prepared: &PreparedPatch,
        index: usize,
        kinds_before: [bool; REQUIRED_KINDS.len()],
    ) -> Result<(), PatchError> {
        self.close_gaps(index + 1);
        if self.required_kinds() == kinds_before && !self.documents.iter().all(Value::is_null) {
            return Ok(());
        }
        Err(PatchError {
            field: prepared.patch.action.field(),
            problem: "the patch removes an object that the cluster needs in order to start".into(),
            fix: if prepared.patch.deletes() {
                "use a more specific target"
            } else {
                "do not change the object's kind"
            },
        })
    }
}

/// Returns the items of a `List`. Any other object has none.
fn items(object: &Value) -> &[Value] {
    match &object["items"] {
        Value::Array(items) if is_list(object) => items,
        _ => &[],
    }
}

/// Returns the object at a location, or `None` if there is none or it is deleted.
fn object_at<'a>(documents: &'a [Value], location: &[usize]) -> Option<&'a Value> {
    let (document, rest) = location.split_first()?;
    let mut object = documents.get(*document)?;
    for item in rest {
        object = items(object).get(*item)?;
    }
    (!object.is_null()).then_some(object)
}

/// Returns a mutable reference to the object at `location`, or `None` if there is no such position.
fn object_at_mut<'a>(documents: &'a mut [Value], location: &[usize]) -> Option<&'a mut Value> {
    let (document, rest) = location.split_first()?;
    let mut object = documents.get_mut(*document)?;
    for item in rest {
        object = object.get_mut("items")?.get_mut(*item)?;
    }
    Some(object)
}

/// Returns the objects that a patch chooses from: the documents, with each `List` replaced by its
/// items unless the patch is for the whole list.
fn objects_in<'a>(documents: &'a [Value], prepared: &PreparedPatch) -> Vec<&'a Value> {
    let mut objects = Vec::new();
    for document in documents {
        if is_list(document) && !prepared.is_for_whole_list(document) {
            objects.extend(objects_in(items(document), prepared));
        } else if !document.is_null() {
            objects.push(document);
        }
    }
    objects
}

/// Removes the null (deleted) items of a `List`, at any depth. A `List` that is left empty becomes
/// null itself.
fn drop_deleted_items(document: &mut Value) {
    if is_list(document)
        && let Some(Value::Array(items)) = document.get_mut("items")
    {
        items.iter_mut().for_each(drop_deleted_items);
        items.retain(|item| !item.is_null());
        if items.is_empty() {
            *document = Value::Null;
        }
    }
}

/// Applies a patch's `merge` or `jsonPatch` to one object, and fails if that removes its
/// `apiVersion`, `kind` or name. `copied` adds up the size of what `copy` operations add.
fn change_object(
    object: &mut Value,
    prepared: &PreparedPatch,
    list_merge: ListMerge,
    copied: &mut Size,
) -> Result<(), PatchError> {
    let field = prepared.patch.action.field();
    let had_name = !object["metadata"]["name"].is_null();
    if let PatchAction::Merge(fields) = &prepared.patch.action {
        change::merge(object, fields, list_merge);
    }
    for (number, operation) in (1..).zip(&prepared.operations) {
        change::apply_operation(object, operation.clone(), copied).map_err(|error| {
            let (reason, fix) = match error {
                OperationError::Mismatch(kind) => (
                    kind.to_string(),
                    "compare the operation's path with the generated file. For `add`, the parent \
                     must already exist",
                ),
                OperationError::Limit(limit) => (
                    format!("the result would exceed the limit of {limit}"),
                    "make the object smaller",
                ),
            };
            let problem = format!("operation {number} fails at {}: {reason}", operation.path());
            PatchError {
                field,
                problem,
                fix,
            }
        })?;
    }
    if !object["kind"].is_string()
        || !object["apiVersion"].is_string()
        || had_name && object["metadata"]["name"].is_null()
    {
        return Err(PatchError {
            field,
            problem: "the patched object would be missing its apiVersion, kind or name".into(),
            fix: "to remove the object, use `delete: true`",
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use install_config::Patch;
    use serde_json::json;

    fn object(kind: &str, name: &str) -> Value {
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}})
    }

    fn list(items: &[Value]) -> Value {
        json!({"apiVersion": "v1", "kind": "List", "items": items})
    }

    /// Applies patches, written as in the config, to one file. The result is the documents and the
    /// indexes of the applied patches.
    fn patch(
        mut documents: Vec<Value>,
        patches: &[Value],
    ) -> Result<(Vec<Value>, Vec<usize>), Error> {
        let parse = |fields: &Value| {
            let mut fields = fields.clone();
            fields["target"] = "manifests/*".into();
            serde_json::from_value::<Patch>(fields).unwrap()
        };
        let set = PatchSet::new(&Vec::from_iter(patches.iter().map(parse)));
        let applied = apply_all(&set, "manifests/a.yaml", &mut documents, false)?;
        Ok((documents, applied))
    }

    #[test]
    fn a_renamed_object_gets_only_the_later_patches_of_its_new_name() {
        let patches = [
            json!({"name": "new", "merge": {"early": 1}}),
            json!({"name": "old", "merge": {"metadata": {"name": "new"}}}),
            json!({"name": "old", "merge": {"stale": 1}}),
            json!({"name": "new", "kind": "Pod", "merge": {"late": 1}}),
            json!({"name": "new", "namespace": "other", "delete": true}),
        ];
        let mut expected = object("Pod", "new");
        expected["late"] = 1.into();
        let result = patch(vec![object("Pod", "old")], &patches).unwrap();
        assert_eq!(result, (vec![expected], vec![1, 3]));
    }

    #[test]
    fn a_patch_of_a_whole_list_sees_it_without_the_deleted_items() {
        let [a, b, c, d, e] = ["a", "b", "c", "d", "e"].map(|name| object("Pod", name));
        let patches = [
            json!({"name": "a", "delete": true}),
            json!({"jsonPatch": [{"op": "remove", "path": "/items/0"}]}),
            json!({"jsonPatch": [{"op": "add", "path": "/items/0", "value": e}]}),
            json!({"name": "b", "delete": true}),
            json!({"name": "c", "delete": true}),
            json!({"name": "e", "merge": {"metadata": {"name": "f"}}}),
        ];
        let result = patch(vec![list(&[a, b, c, d.clone()])], &patches).unwrap();
        assert_eq!(
            result,
            (vec![list(&[object("Pod", "f"), d])], vec![0, 1, 2, 4, 5])
        );
    }

    #[test]
    fn a_list_is_deleted_with_its_last_item() {
        let nested = list(&[list(&[object("Pod", "a")])]);
        let patches = [
            json!({"name": "a", "delete": true}),
            json!({"kind": "List", "delete": true}),
        ];
        assert_eq!(
            patch(vec![nested], &patches).unwrap(),
            (vec![Value::Null], vec![0])
        );
    }

    #[test]
    fn a_patch_without_kind_or_name_is_refused_once_the_kinds_differ() {
        let pods = vec![object("Pod", "a"), object("Pod", "b")];
        let for_all = json!({"merge": {"x": 1}});
        let patches = [
            for_all.clone(),
            json!({"name": "b", "merge": {"kind": "Job"}}),
            for_all,
        ];
        assert_eq!(patch(pods.clone(), &patches[..2]).unwrap().1, [0, 1]);
        let error = patch(pods, &patches).unwrap_err();
        assert!(
            format!("{error:?}").contains("patches[2].target"),
            "{error:?}"
        );
    }
}
