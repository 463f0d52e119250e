//! Turns the hand edits of a directory into `patches`.

use super::{censor::Censor, inspect::Preview};
use crate::shared::manifests::notation::frozen_documents;
use asset_graph::{Diagnostic, Edit, FileReport};
use install_config::Lint;
use serde_json::{Map, Value, json};

const FOLDERS: [&str; 3] = ["manifests/", "openshift/", "kubeadm/"];

impl Preview {
    /// The items of `patches` that equal the edits, and a warning for each edit that is left out.
    /// The items are frozen, so their text must go through [`yaml::thaw`].
    pub fn as_patches(&self, shows_secrets: bool) -> (Vec<Value>, Vec<Diagnostic>) {
        let (mut patches, mut warnings) = (Vec::new(), Vec::new());
        let mut leave_out = |path: &str, (problem, fix): Reason| {
            warnings.push(
                Lint::EditNotAPatch
                    .warning(format!("is left out: {problem}"), fix)
                    .in_file(path),
            );
        };
        for file in self
            .outcome
            .files
            .iter()
            .filter(|file| file.edit != Edit::None)
        {
            match of_file(file) {
                Ok(own) => {
                    let (held, shown): (Vec<_>, _) = own.into_iter().partition(|patch| {
                        !shows_secrets && may_be_secret(patch, file, &self.censor)
                    });
                    patches.extend(shown);
                    if !held.is_empty() {
                        leave_out(
                            &file.path,
                            ("an edit to it may hold a secret", "add --show-secrets"),
                        );
                    }
                }
                Err(reason) => leave_out(&file.path, reason),
            }
        }
        for path in &self.outcome.added {
            leave_out(
                path,
                (
                    "it is a file of your own",
                    "move it to a folder that extraManifests names",
                ),
            );
        }
        (patches, warnings)
    }
}

/// The problem and the fix.
type Reason = (&'static str, &'static str);

fn may_be_secret(patch: &Value, file: &FileReport, censor: &Censor) -> bool {
    [&patch["merge"], &patch["jsonPatch"]].iter().any(|change| {
        !change.is_null()
            && (file.is_secret() || censor.may_be_secret(&yaml::thaw(&change.to_string())))
    })
}

fn of_file(file: &FileReport) -> Result<Vec<Value>, Reason> {
    if !FOLDERS.iter().any(|folder| file.path.starts_with(folder)) {
        return Err((
            "only manifests and kubeadm's configs take patches",
            "make the change in the config, as with node.files or node.userData",
        ));
    }
    let target = json!({"target": glob::Pattern::escape(&file.path)});
    if file.edit == Edit::Deleted {
        return Ok(vec![with(&target, "delete", true.into())]);
    }
    let objects = |bytes: Option<&[u8]>| frozen_documents(&yaml::decode(bytes?).ok()?).ok();
    let unreadable = (
        "it is not YAML, or is in conflict",
        "run `installer create manifests` first",
    );
    let (old, mut new) = objects(file.generated())
        .zip(objects(file.result()))
        .filter(|_| file.conflicts.is_empty())
        .ok_or(unreadable)?;
    let is_one_for_one = old.len() == 1 && new.len() == 1;
    let mut patches = Vec::new();
    for object in &old {
        let selector = selector(&target, object, &old);
        let is_same = |other: &Value| is_one_for_one || selects(&selector, other);
        let is_unique = is_one_for_one || old.iter().filter(|other| is_same(other)).count() == 1;
        if !is_unique && !new.contains(object) {
            return Err((
                "no patch can tell two of its objects apart",
                "give each a namespace",
            ));
        }
        let found = new
            .iter()
            .position(|other| other == object)
            .or_else(|| new.iter().position(is_same));
        match found.map(|index| new.remove(index)) {
            None => patches.push(with(&selector, "delete", true.into())),
            Some(edited) if edited == *object => {}
            Some(edited) => patches.push(match merge_patch(object, &edited) {
                Some(merge) => with(&selector, "merge", merge),
                None => with(
                    &selector,
                    "jsonPatch",
                    json!(json_patch::diff(object, &edited)),
                ),
            }),
        }
    }
    if !new.is_empty() {
        return Err((
            "you have added an object to it, which no patch can",
            "give that a file of its own, and run this again",
        ));
    }
    Ok(patches)
}

fn with(patch: &Value, key: &str, value: Value) -> Value {
    let mut patch = patch.clone();
    patch[key] = value;
    patch
}

/// A patch's fields that pick objects, each with where an object has it.
const SELECTORS: [(&str, &str); 3] = [
    ("kind", "/kind"),
    ("name", "/metadata/name"),
    ("namespace", "/metadata/namespace"),
];

fn selects(selector: &Value, object: &Value) -> bool {
    SELECTORS.iter().all(|(field, at)| {
        selector[field].is_null() || object.pointer(at) == Some(&selector[field])
    })
}

/// As much as tells the object from the others in its file.
fn selector(target: &Value, object: &Value, all: &[Value]) -> Value {
    let mut selector = target.clone();
    for (field, at) in SELECTORS {
        if all.iter().filter(|other| selects(&selector, other)).count() > 1
            && let Some(value) = object.pointer(at)
        {
            selector[field] = value.clone();
        }
    }
    selector
}

/// `None` where RFC 7386 cannot say it: a null that is meant. Also where it would repeat a whole
/// list, whose other items may be this cluster's alone.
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
