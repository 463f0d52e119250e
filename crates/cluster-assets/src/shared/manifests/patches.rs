//! Applies the config's `patches` to a file's objects, before any hand edit is merged.

mod change;
pub(crate) mod checks;

use super::{notation::Notation, split::is_list};
use crate::foundation::{inputs::InstallConfig, json::items_mut, plan::Plan};
use asset_graph::{Asset, Diagnostic, Error, Files, Result, Values};
use change::{Failure, Lists};
use install_config::{Patch, PatchAction};
use serde::Deserialize;
use serde_json::Value;
use yaml::Size;

/// The label of a file with content of the user's, from a patch or from `extraManifests`.
pub(crate) const CUSTOMIZED: &str = "customized";
const VITAL_KINDS: [&str; 3] = [
    "InitConfiguration",
    "ClusterConfiguration",
    "JoinConfiguration",
];

/// An asset of their own, so that no other field of the config makes every manifest stale.
#[derive(Hash)]
pub struct Patches;

impl Asset for Patches {
    type Plan = Plan;
    type Output = Vec<Patch>;
    type Parents = (InstallConfig,);

    fn name(&self) -> String {
        "patches".into()
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        (InstallConfig::of(plan),)
    }

    fn generate(&self, (config,): Values<'_, Self>) -> Result<Vec<Patch>> {
        Ok(config.patches.clone())
    }
}

/// Marks a file to which the patch of this index has applied, even if that has deleted it.
pub(crate) fn label(index: usize) -> String {
    format!("patch-{index}")
}

/// The same, if the file is a MachineSet's. A deleted file has no report that would tell.
pub(crate) fn machine_set_label(index: usize) -> String {
    format!("patch-{index}-machine-set")
}

/// The documents of one file, after its patches.
pub(crate) struct Patched {
    /// Each is frozen, and is null if a patch has deleted it.
    pub(crate) documents: Vec<Value>,
    applied: Vec<usize>,
    is_machine_set: bool,
    lists: Lists,
    /// The size of all that `copy` operations have added.
    copied: Size,
}

impl Patched {
    /// Applies each patch that targets `path`. A file that `is_needed` may not be left out.
    pub(crate) fn new(
        path: &str,
        documents: Vec<Value>,
        patches: &[Patch],
        is_needed: bool,
    ) -> Result<Self> {
        let mut patched = Self {
            is_machine_set: documents
                .iter()
                .any(|object| object["kind"] == "MachineSet"),
            documents,
            applied: Vec::new(),
            lists: if path.starts_with("kubeadm/") {
                Lists::JoinKubeadmLists
            } else {
                Lists::Replace
            },
            copied: Size::default(),
        };
        for (index, patch) in patches.iter().enumerate() {
            let is_selected = |object: &&mut Value| selects(patch, object);
            if !targets(patch, path)
                || !objects_in(&mut patched.documents, patch)
                    .iter()
                    .any(is_selected)
            {
                continue;
            }
            patched.applied.push(index);
            let fault = |(field, problem, fix): Fault| -> Error {
                Diagnostic::error(format!("cannot apply to {path}: {problem}"), fix)
                    .named("invalid-patch")
                    .in_field(format!("patches[{index}].{field}"))
                    .into()
            };
            let vital = patched.vital_kinds();
            patched.apply(patch).map_err(fault)?;
            if is_needed && (patched.vital_kinds() != vital || patched.is_left_out()) {
                return Err(fault((
                    patch.action.field(),
                    "the cluster cannot start without it".into(),
                    if patch.deletes() {
                        "narrow the target"
                    } else {
                        "leave its kind as it is"
                    },
                )));
            }
        }
        Ok(patched)
    }

    fn vital_kinds(&self) -> [bool; VITAL_KINDS.len()] {
        VITAL_KINDS.map(|kind| self.documents.iter().any(|object| object["kind"] == kind))
    }

    fn apply(&mut self, patch: &Patch) -> std::result::Result<(), Fault> {
        let mut objects = objects_in(&mut self.documents, patch);
        let is_mixed = objects
            .iter()
            .any(|object| object["kind"] != objects[0]["kind"]);
        if is_mixed && !patch.deletes() && patch.kind.is_none() && patch.name.is_none() {
            return Err((
                "target",
                "it holds objects of several kinds".into(),
                "say which with kind",
            ));
        }
        objects.retain(|object| selects(patch, object));
        for object in objects {
            if patch.deletes() {
                *object = Value::Null;
            } else {
                change_object(object, patch, self.lists, &mut self.copied)?;
            }
        }
        if patch.deletes() {
            self.documents.iter_mut().for_each(drop_deleted_items);
        }
        Ok(())
    }

    /// Whether the file has no object, and so is not written.
    pub(super) fn is_left_out(&self) -> bool {
        self.documents.iter().all(Value::is_null)
    }

    pub(super) fn is_changed(&self) -> bool {
        !self.applied.is_empty()
    }

    pub(super) fn label(&self, mut files: Files, path: &str) -> Files {
        for index in &self.applied {
            files = files
                .with_label(path, &label(*index))
                .with_label(path, CUSTOMIZED);
            if self.is_machine_set {
                files = files.with_label(path, &machine_set_label(*index));
            }
        }
        files
    }

    /// The documents, written anew as YAML.
    pub(super) fn text(&self) -> Result<String> {
        let mut texts = Vec::new();
        for document in self.documents.iter().filter(|own| !own.is_null()) {
            texts.push(Notation::Yaml.write(document).map_err(Error::failed)?);
        }
        Ok(texts.join("---\n"))
    }
}

/// The objects that a patch chooses from: the documents, with each `List` replaced by its items.
fn objects_in<'a>(documents: &'a mut [Value], patch: &Patch) -> Vec<&'a mut Value> {
    let mut objects = Vec::new();
    for document in documents {
        if is_list(document) && !is_for_whole_list(patch, document) {
            objects.extend(objects_in(items_mut(document, "/items"), patch));
        } else if !document.is_null() {
            objects.push(document);
        }
    }
    objects
}

/// Whether a patch names a list's `items`, or deletes it by its kind.
fn is_for_whole_list(patch: &Patch, list: &Value) -> bool {
    let is_in_items = |path: &str| path.split('/').nth(1) == Some("items");
    match &patch.action {
        PatchAction::Merge(fields) => fields.get("items").is_some(),
        PatchAction::JsonPatch(operations) => {
            let mut operations = operations.as_array().into_iter().flatten();
            operations.any(|operation| operation["path"].as_str().is_some_and(is_in_items))
        }
        PatchAction::Delete => patch.kind.as_deref() == list["kind"].as_str(),
    }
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

fn change_object(
    object: &mut Value,
    patch: &Patch,
    lists: Lists,
    copied: &mut Size,
) -> std::result::Result<(), Fault> {
    let field = patch.action.field();
    let had_name = !object["metadata"]["name"].is_null();
    let mut operations = Vec::new();
    match &patch.action {
        PatchAction::Merge(fields) => change::merge(object, fields, lists),
        PatchAction::JsonPatch(list) => {
            operations = json_patch::Patch::deserialize(list).unwrap_or_default().0
        }
        PatchAction::Delete => {}
    }
    for (number, operation) in (1..).zip(operations) {
        let place = format!("operation {number} fails at {}", operation.path());
        change::operate(object, operation, copied).map_err(|failure| match failure {
            Failure::Mismatch(kind) => (
                field,
                format!("{place}: {kind}"),
                "compare its path with the generated file; `add` needs the parent to be there",
            ),
            Failure::Limit(limit) => (
                field,
                format!("{place}: it would pass the limit of {limit}"),
                "make the object smaller",
            ),
        })?;
    }
    if !object["kind"].is_string()
        || !object["apiVersion"].is_string()
        || had_name && object["metadata"]["name"].is_null()
    {
        return Err((
            field,
            "it would leave no apiVersion, kind or name".into(),
            "to leave the object out, use delete: true",
        ));
    }
    Ok(())
}

/// The field of the patch, the problem and the fix.
type Fault = (&'static str, String, &'static str);

pub(crate) fn targets(patch: &Patch, path: &str) -> bool {
    glob::Pattern::new(&patch.target).is_ok_and(|pattern| pattern.matches(path))
}

pub(crate) fn selects(patch: &Patch, object: &Value) -> bool {
    let metadata = &object["metadata"];
    [
        (&patch.kind, &object["kind"]),
        (&patch.name, &metadata["name"]),
        (&patch.namespace, &metadata["namespace"]),
    ]
    .into_iter()
    .all(|(wanted, found)| wanted.as_ref().is_none_or(|text| *text == as_typed(found)))
}

/// The text of a frozen scalar. A name such as `1.10` or `2024` is a string to the cluster.
fn as_typed(scalar: &Value) -> String {
    match scalar {
        Value::Null => String::new(),
        Value::String(text) => yaml::thaw(text).into(),
        other => other.to_string(),
    }
}
