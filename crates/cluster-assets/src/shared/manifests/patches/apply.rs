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

/// The kinds of kubeadm's documents that a patch may neither remove from a required file nor add.
const REQUIRED_KINDS: [&str; 3] = [
    "InitConfiguration",
    "ClusterConfiguration",
    "JoinConfiguration",
];

/// Where an object is: the index of its document, and then its index in each `List` around it.
type Location = Vec<usize>;

/// Why a patch cannot be applied.
struct PatchError {
    /// The field of the patch that the user must correct.
    field: &'static str,
    problem: String,
    fix: &'static str,
}

/// The state of one file while its patches are applied.
struct Patcher<'a> {
    documents: &'a mut [Value],
    patches: FilePatches<'a>,
    /// The objects that wait for each patch, by the patch's index. A location may be out of date
    /// after a `List` has changed, so it is checked again before use.
    queue: BTreeMap<usize, BTreeSet<Location>>,
    list_merge: ListMerge,
    /// The size of all that `copy` operations have added to the file.
    copied: Size,
    /// Whether deleted objects have left nulls in lists. They stay there for as long as possible,
    /// since removing one moves every later item.
    has_gaps: bool,
    /// Whether all objects, including the items of lists, are known to be of one kind.
    has_one_kind: bool,
}

/// Applies each patch that targets `path` to the file's frozen documents, and returns the indexes
/// of the patches that selected an object. A deleted document becomes null. If the file
/// `is_required`, a patch that would leave it out is an error.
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
    /// Queues every object of the file for its next patch, from the index `first` on.
    fn enqueue_all(&mut self, first: usize) {
        for document in 0..self.documents.len() {
            self.enqueue_with_items(vec![document], first);
        }
    }

    /// Queues an object, and each of its items if it is a `List`.
    fn enqueue_with_items(&mut self, location: Location, first: usize) {
        let object = object_at(self.documents, &location);
        for item in 0..object.map_or(0, |object| items(object).len()) {
            self.enqueue_with_items([&location[..], &[item]].concat(), first);
        }
        self.enqueue(location, first);
    }

    /// Queues one object for the next patch that selects it, from the index `first` on.
    fn enqueue(&mut self, location: Location, first: usize) {
        let object = object_at(self.documents, &location);
        if let Some(next) = object.and_then(|object| self.patches.next_for(object, first)) {
            self.queue.entry(next).or_default().insert(location);
        }
    }

    /// Returns the queued objects that the patch at `index` changes. The others are queued again.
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

    /// Returns whether a patch changes the object at a location. A patch is either for a `List` or
    /// for its items, never for both.
    fn is_selected(&self, prepared: &PreparedPatch, location: &[usize]) -> bool {
        let is_split = |object: &Value| is_list(object) && !prepared.is_for_whole_list(object);
        let mut lists = (1..location.len()).map(|end| object_at(self.documents, &location[..end]));
        lists.all(|list| list.is_some_and(is_split))
            && object_at(self.documents, location)
                .is_some_and(|object| !is_split(object) && selects(&prepared.patch, object))
    }

    /// Changes or deletes the selected objects, and queues them for their next patches.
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

    /// Refuses a change that names neither a kind nor a name, if the file has several kinds.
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
                problem: "it holds objects of several kinds".into(),
                fix: "say which with kind",
            });
        }
        self.has_one_kind = !prepared.refers_to_items;
        Ok(())
    }

    /// Removes the deleted items from every `List`, and queues all objects again from `first` on.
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
            problem: "the cluster cannot start without it".into(),
            fix: if prepared.patch.deletes() {
                "narrow the target"
            } else {
                "leave its kind as it is"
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

/// Returns the object at a location, for changing it.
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

/// Removes the deleted items of a `List`, and the list itself with its last item.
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

/// Applies a patch's `merge` or `jsonPatch` to one object, which must remain a Kubernetes object.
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
                    "compare its path with the generated file; `add` needs the parent to be there",
                ),
                OperationError::Limit(limit) => (
                    format!("it would pass the limit of {limit}"),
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
            problem: "it would leave no apiVersion, kind or name".into(),
            fix: "to leave the object out, use delete: true",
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
