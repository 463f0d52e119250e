//! Finds where a bad value in a final file came from: an added file, a hand edit, a patch, a file
//! of `extraManifests`, or a field of the config.
//!
//! A check only says which value is bad. The user must be sent to the place where it can be
//! corrected, and for a generated file that is usually not the file itself.

use super::{
    config_field::field_with,
    document::{Document, field_path},
    run_result::RunResult,
};
use crate::shared::manifests::{added, extra, original::Original, patches};
use asset_graph::{Diagnostic, FileReport};
use install_config::{Patch, PatchAction};
use serde_json::Value;
use std::{collections::HashSet, path::Path};

/// The most findings of one run that are traced to their origin. Tracing one parses its file and
/// searches the config, so tracing thousands would take long. The others keep their file and line.
const MAX_TRACED: usize = 200;

/// The place at which the user can correct a value.
enum Origin {
    /// A file that the user has added.
    AddedFile,
    /// The user's edit of a generated file.
    HandEdit,
    /// The patch at this path of the config, such as `patches[0].merge`.
    Patch(String),
    /// The field at this path of the config.
    Field(String),
    /// A file that `extraManifests` names, with the value's line in it.
    ExtraManifest { path: String, line: usize },
    /// A Butane config or a kustomization, in which the value has no known line.
    Built(String),
    /// A generated file, for a value that no field of the config is found to have.
    Generated,
}

/// Points each finding that names a value at that value's origin. A field of the config often
/// reaches many files, and is then reported once.
pub(super) fn trace_all(result: &RunResult, findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut reported = HashSet::new();
    let mut traced = Vec::new();
    let mut remaining = MAX_TRACED;
    for mut finding in findings {
        if finding.pointer.is_empty() || remaining == 0 {
            traced.push(finding);
            continue;
        }
        remaining -= 1;
        let Some(document) = final_document(result, &finding) else {
            traced.push(finding);
            continue;
        };
        let path = field_path(&document.value, &finding.pointer);
        finding.line = document.line_of(&finding.pointer);
        let origin = origin(result, &finding, &document);
        if let Some(file) = result.file(&finding.file) {
            finding.fix += &other_changes(result, file, &origin);
        }
        match origin {
            Origin::AddedFile | Origin::HandEdit | Origin::Generated => finding.field = path,
            Origin::ExtraManifest { path: file, line } => {
                finding = finding.at(file, line).in_field(path);
            }
            Origin::Built(source) => {
                let object = &document.value;
                let [kind, name] = [&object["kind"], &object["metadata"]["name"]]
                    .map(|text| text.as_str().unwrap_or_default());
                finding.problem = format!("{path} of its {kind} {name}: {}", finding.problem);
                finding = finding.at(source, 0).in_field("");
            }
            Origin::Patch(field) | Origin::Field(field) => {
                if !reported.insert((field.clone(), finding.problem.clone())) {
                    continue;
                }
                finding.problem = format!("{path} in {}: {}", finding.file, finding.problem);
                // The session finds the field's line in the config.
                finding = finding.at("", 0).in_field(field);
            }
        }
        traced.push(finding);
    }
    traced
}

/// Returns advice to add to a finding's fix, on the edits and patches of `file`. A fault often lies
/// between two values, and the user may have changed the one that the check does not name.
fn other_changes(result: &RunResult, file: &FileReport, origin: &Origin) -> String {
    let mut advice = String::new();
    if matches!(origin, Origin::Field(_) | Origin::Generated)
        && let Some((index, _)) = patches_of(result, file).last()
    {
        advice += &format!("; or check patches[{index}], which changes {}", file.path);
    }
    if file.generated() != file.result() {
        advice += &format!(
            "; or undo your edits with `{}`",
            asset_graph::reset_command(&file.path)
        );
    }
    advice
}

/// Returns the config's patches that were applied to `file`, each with its index.
fn patches_of<'a>(
    result: &RunResult<'a>,
    file: &FileReport,
) -> impl Iterator<Item = (usize, &'a Patch)> {
    let all = result.plan.config.patches.iter().enumerate();
    all.filter(|(index, _)| file.has_label(&patches::label(*index)))
}

/// Returns the document that a finding is about, as the run would write it. Returns `None` if its
/// file is not YAML or JSON.
fn final_document(result: &RunResult, finding: &Diagnostic) -> Option<Document> {
    let bytes = match result.file(&finding.file) {
        Some(file) => file.result(),
        None => result.outcome.added_files().get(&finding.file),
    };
    Document::at_line(bytes?, finding.line)
}

/// Returns the last step that gave the value of a finding, going back from hand edits through
/// patches to the config.
fn origin(result: &RunResult, finding: &Diagnostic, document: &Document) -> Origin {
    let pointer = &*finding.pointer;
    let Some(file) = result.file(&finding.file) else {
        return Origin::AddedFile;
    };
    let value = document.value.pointer(pointer);
    if file.generated() != file.result() {
        let generated = file.generated().and_then(|bytes| document.find_in(bytes));
        if generated.is_none_or(|generated| generated.value.pointer(pointer) != value) {
            return Origin::HandEdit;
        }
    }
    if let Some((index, patch)) = last_patch(result, file, &document.value, pointer) {
        return Origin::Patch(format!("patches[{index}].{}", patch.action.field()));
    }
    let plan = result.plan;
    let mut sources = Vec::new();
    if file.has_label(patches::CUSTOMIZED) {
        let mut originals = extra::originals_of(plan).unwrap_or_default();
        originals.extend(added::originals(plan));
        sources = originals.remove(&file.path).unwrap_or_default();
    }
    if let [built @ (Original::Butane(_) | Original::Kustomization(_))] = &sources[..] {
        return Origin::Built(built.path().display().to_string());
    }
    if let Some((source, original)) = original_of(document, &sources) {
        return Origin::ExtraManifest {
            path: source.display().to_string(),
            line: original.map_or(0, |original| original.line_of(pointer)),
        };
    }
    let field = field_with(&result.plan.config.values, value, pointer);
    field.map_or(Origin::Generated, Origin::Field)
}

/// Returns which of the files that were joined into a copy has `document`, with the document as it
/// is there, if that can be read.
fn original_of<'a>(
    document: &Document,
    sources: &'a [Original],
) -> Option<(&'a Path, Option<Document>)> {
    let originals = sources.iter().map(Original::path).map(|source| {
        let bytes = yaml::read_file(source).ok();
        (source, bytes.and_then(|bytes| document.find_in(&bytes)))
    });
    originals.min_by_key(|(_, original)| {
        original
            .as_ref()
            .map_or([true; 3], |it| document.differences(it))
    })
}

/// Returns the config's last patch that sets or removes the value at `pointer` of `object`, a
/// document of `file`, with the patch's index.
fn last_patch<'a>(
    result: &RunResult<'a>,
    file: &FileReport,
    object: &Value,
    pointer: &str,
) -> Option<(usize, &'a Patch)> {
    let touching = patches_of(result, file).filter(|(_, patch)| touches(patch, object, pointer));
    // A patch that renames its object no longer selects it, so selecting is only preferred.
    touching.max_by_key(|(index, patch)| (patches::selects(patch, object), *index))
}

/// Returns whether a patch changes the value at `pointer` of `object`, or a value in it or around it.
fn touches(patch: &Patch, object: &Value, pointer: &str) -> bool {
    match &patch.action {
        PatchAction::Delete => false,
        PatchAction::Merge(changes) => merge_touches(&yaml::unfreeze(changes), object, pointer),
        PatchAction::JsonPatch(operations) => {
            let operations = operations.as_array().into_iter().flatten();
            let mut changes = operations.filter(|operation| operation["op"] != "test");
            changes.any(|operation| {
                let path = operation["path"].as_str().unwrap_or_default();
                let path = path.strip_suffix("/-").unwrap_or(path);
                path.split('/').zip(pointer.split('/')).all(|(a, b)| a == b)
            })
        }
    }
}

/// Returns whether the merge patch `changes` reaches the value at `pointer` of `object`.
fn merge_touches(changes: &Value, object: &Value, pointer: &str) -> bool {
    let Some(rest) = pointer.strip_prefix('/') else {
        return true;
    };
    let (step, rest) = pointer.split_at(rest.find('/').map_or(pointer.len(), |end| end + 1));
    let inner = object.pointer(step).unwrap_or(&Value::Null);
    match changes {
        Value::Object(_) => changes
            .pointer(step)
            .is_some_and(|changes| merge_touches(changes, inner, rest)),
        // kubeadm's lists are joined by name, and so keep items that the patch does not have.
        Value::Array(items) => {
            inner["name"].is_null() || items.iter().any(|item| item["name"] == inner["name"])
        }
        _ => true,
    }
}
