//! `diff --as-patches`: turns the hand edits of a directory into items for the config's `patches`.

use super::{preview::Preview, secrets::censor::Censor};
use crate::shared::manifests::notation::frozen_documents;
use asset_graph::{Diagnostic, Edit, FileReport};
use install_config::Lint;
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::collections::{BTreeSet, HashMap};

/// The subfolders of the install directory whose files the config's `patches` can change.
const FOLDERS: [&str; 3] = ["manifests/", "openshift/", "kubeadm/"];

/// The reason why an edit cannot be written as a patch, and what the user can do instead.
struct Obstacle {
    problem: &'static str,
    fix: &'static str,
}

/// One item of the config's `patches` list. It serializes as a user would write it.
#[derive(Serialize)]
struct Patch {
    target: String,
    #[serde(flatten)]
    selector: Selector,
    #[serde(flatten)]
    action: Action,
}

/// The fields by which a patch picks objects in a file. A field that is `None` matches any object.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
struct Selector {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<Value>,
}

/// What a patch does to the Kubernetes objects that it selects.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Action {
    Merge(Value),
    JsonPatch(Value),
    Delete(bool),
}

/// An index of the objects in one YAML file: maps each selector to the positions of the objects
/// that it matches.
struct Index(HashMap<Selector, BTreeSet<usize>>);

impl Preview {
    /// Converts the user's hand edits of generated files into items for the config's `patches`,
    /// with a warning for each file whose edits are left out. Patches that may hold a secret are
    /// left out unless `shows_secrets` is set.
    ///
    /// [`yaml::freeze`] has replaced ambiguous YAML scalars with placeholder strings, so the caller
    /// must pass the serialized items through [`yaml::thaw`] to restore them.
    pub fn as_patches(&self, shows_secrets: bool) -> (Vec<Value>, Vec<Diagnostic>) {
        let (mut shown, mut warnings) = (Vec::new(), Vec::new());
        let mut leave_out = |path: &str, problem: &str, fix: &str| {
            let warning = Lint::EditNotAPatch.warning(format!("is left out: {problem}"), fix);
            warnings.push(warning.in_file(path));
        };
        for file in self
            .outcome
            .files
            .iter()
            .filter(|file| file.edit != Edit::None)
        {
            match patches_for(file) {
                Ok(mut patches) => {
                    let count = patches.len();
                    patches
                        .retain(|patch| shows_secrets || !patch.may_be_secret(file, &self.censor));
                    if patches.len() < count {
                        leave_out(
                            &file.path,
                            "an edit to it may hold a secret",
                            "add --show-secrets",
                        );
                    }
                    shown.extend(patches.iter().map(|patch| json!(patch)));
                }
                Err(Obstacle { problem, fix }) => leave_out(&file.path, problem, fix),
            }
        }
        for path in &self.outcome.added {
            let fix = "move the file to a directory that is listed in extraManifests";
            leave_out(
                path,
                "you added this file, and patches only change generated files",
                fix,
            );
        }
        (shown, warnings)
    }
}

/// Returns the patches that turn a generated file into the edited one.
fn patches_for(file: &FileReport) -> Result<Vec<Patch>, Obstacle> {
    if !FOLDERS.iter().any(|folder| file.path.starts_with(folder)) {
        return Err(Obstacle {
            problem: "patches apply only to manifests and kubeadm configs",
            fix: "make the change in the config, for example with node.files or node.userData",
        });
    }
    let patch = |(selector, action)| Patch {
        target: glob::Pattern::escape(&file.path),
        selector,
        action,
    };
    if file.edit == Edit::Deleted {
        return Ok(vec![patch((Selector::default(), Action::Delete(true)))]);
    }
    let objects = |bytes: Option<&[u8]>| frozen_documents(&yaml::decode(bytes?).ok()?).ok();
    let (generated, edited) = objects(file.generated())
        .zip(objects(file.result()))
        .filter(|_| file.conflicts.is_empty())
        .ok_or(Obstacle {
            problem: "the file is not valid YAML, or has a conflict",
            fix: "run `installer create manifests` first",
        })?;
    Ok(changes(&generated, &edited)?
        .into_iter()
        .map(patch)
        .collect())
}

/// Pairs each generated object with its edited version, and returns a patch's selector and action
/// for each object that was changed or deleted. Fails if an object was added, or if a changed one
/// cannot be selected alone.
fn changes(generated: &[Value], edited: &[Value]) -> Result<Vec<(Selector, Action)>, Obstacle> {
    let (all_generated, mut unpaired) = (Index::of(generated), Index::of(edited));
    let mut changes = Vec::new();
    for object in generated {
        let selector = all_generated.shortest_selector(object);
        let unchanged = unpaired
            .picked_by(&Selector::of(object))
            .find(|index| edited[*index] == *object);
        if unchanged.is_none() && all_generated.picks_several(&selector) {
            return Err(Obstacle {
                problem: "two of its objects have the same kind and name, so a patch cannot select just one",
                fix: "give each object a namespace",
            });
        }
        let Some(index) = unchanged.or_else(|| unpaired.picked_by(&selector).next()) else {
            changes.push((selector, Action::Delete(true)));
            continue;
        };
        let new = &edited[index];
        unpaired.remove(index, new);
        if unchanged.is_none() {
            let operations = || Action::JsonPatch(json!(json_patch::diff(object, new)));
            changes.push((
                selector,
                merge_patch(object, new).map_or_else(operations, Action::Merge),
            ));
        }
    }
    if unpaired.picked_by(&Selector::default()).next().is_some() {
        return Err(Obstacle {
            problem: "you added an object to this file, and a patch cannot add objects",
            fix: "move the object to a new file, and run `installer diff --as-patches` again",
        });
    }
    Ok(changes)
}

impl Patch {
    fn may_be_secret(&self, file: &FileReport, censor: &Censor) -> bool {
        match &self.action {
            Action::Merge(change) | Action::JsonPatch(change) => {
                file.is_secret() || censor.may_be_secret(&yaml::thaw(&change.to_string()))
            }
            Action::Delete(_) => false,
        }
    }
}

impl Selector {
    /// Returns the most specific selector for `object`: its kind, name and namespace.
    fn of(object: &Value) -> Self {
        Self {
            kind: object.pointer("/kind").cloned(),
            name: object.pointer("/metadata/name").cloned(),
            namespace: object.pointer("/metadata/namespace").cloned(),
        }
    }

    /// Returns four selectors that match `object`: the empty one, by kind, by kind and name, and by
    /// kind, name and namespace.
    fn all_for(object: &Value) -> [Self; 4] {
        let whole = Self::of(object);
        let by_name = Self {
            namespace: None,
            ..whole.clone()
        };
        let by_kind = Self {
            name: None,
            ..by_name.clone()
        };
        [Self::default(), by_kind, by_name, whole]
    }
}

impl Index {
    fn of(objects: &[Value]) -> Self {
        let mut positions: HashMap<Selector, BTreeSet<usize>> = HashMap::new();
        for (index, object) in objects.iter().enumerate() {
            for selector in Selector::all_for(object) {
                positions.entry(selector).or_default().insert(index);
            }
        }
        Self(positions)
    }

    fn picked_by(&self, selector: &Selector) -> impl Iterator<Item = usize> + use<'_> {
        self.0.get(selector).into_iter().flatten().copied()
    }

    fn picks_several(&self, selector: &Selector) -> bool {
        self.picked_by(selector).nth(1).is_some()
    }

    /// Returns the selector with the fewest fields that matches no other object in the file. If
    /// every selector matches several, returns the most specific one.
    fn shortest_selector(&self, object: &Value) -> Selector {
        let mut selectors = Selector::all_for(object).into_iter();
        let unique = selectors.find(|selector| !self.picks_several(selector));
        unique.unwrap_or_else(|| Selector::of(object))
    }

    fn remove(&mut self, index: usize, object: &Value) {
        for selector in Selector::all_for(object) {
            self.0.entry(selector).or_default().remove(&index);
        }
    }
}

/// Returns the JSON merge patch (RFC 7386) from one value to another.
///
/// The result is `None` if the change sets a null, which a merge patch cannot express. It is also
/// `None` if a list changes: a merge patch would repeat the whole list, and its other items may
/// belong to this cluster alone.
fn merge_patch(old: &Value, new: &Value) -> Option<Value> {
    match (old, new) {
        (Value::Array(_), Value::Array(_)) | (_, Value::Null) => None,
        (_, Value::Object(fields)) => {
            let mut patch = Map::new();
            for key in old
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .filter(|key| !fields.contains_key(*key))
            {
                patch.insert(key.clone(), Value::Null);
            }
            for (key, value) in fields
                .iter()
                .filter(|(key, value)| old.get(key) != Some(value))
            {
                patch.insert(key.clone(), merge_patch(&old[key], value)?);
            }
            Some(patch.into())
        }
        _ => Some(new.clone()),
    }
}
