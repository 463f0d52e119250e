//! The checks for patches in the config that match no object, or that write a secret.

use super::label;
use crate::{
    foundation::plan::Plan,
    shared::checks::{RunResult, check},
};
use asset_graph::{Diagnostic, FileReport, Outcome};
use install_config::{Lint, Patch, PatchAction, nearest};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeSet;

check!(unused_patches);

/// Refuses each patch that matches no object, unless it is `optional`. It is silent if nothing has
/// been generated or the run has failed, since the object might then be in a file that was not
/// generated.
fn unused_patches(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    if plan.targets.is_empty()
        || outcome.errors().next().is_some()
        || !outcome.guards.is_empty() && !plan.lacks_secrets
    {
        return Vec::new();
    }
    let labels = outcome.labels();
    let mut errors = Vec::new();
    for (index, patch) in plan.config.patches.iter().enumerate() {
        if !patch.optional && !labels.contains(&*label(index)) {
            let fix = advice_for_unused(patch, outcome);
            let error = Lint::PatchMatchesNothing.error("matches no generated object", fix);
            errors.push(error.in_field(format!("patches[{index}].target")));
        }
    }
    errors
}

/// Returns how to correct a patch that matches no object.
fn advice_for_unused(patch: &Patch, outcome: &Outcome) -> String {
    let paths = outcome.files.iter().map(|file| file.path.as_str());
    let advice = if outcome.added_files().get(&patch.target).is_some() {
        "patches do not apply to files that you added: edit the file directly, or move it to \
         extraManifests"
            .into()
    } else if let Some(path) = nearest(&patch.target, paths)
        .filter(|path| *path != patch.target && !patch.target.contains(['*', '?', '[']))
    {
        format!("compare the target with the generated files, such as {path}")
    } else {
        "compare the patch's target, kind and name with the generated files".into()
    };
    advice + ". If the patch does not have to match, add `optional: true`"
}

check!(secrets_in_patches, if |plan| !plan.config.patches.is_empty() && plan.is_in_git());

/// Warns of each patch that writes a secret, since git must then ignore the config.
fn secrets_in_patches(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let warning = Lint::InlineSecret.warning(
        "contains a secret, so git ignores this file (unless it is already tracked)",
        "move the object to a file encrypted with sops, and list that file in extraManifests",
    );
    let fields = fields_with_secrets(plan, outcome).into_iter();
    fields
        .map(|field| warning.clone().in_field(field))
        .collect()
}

/// Returns the config field, such as `patches[0].merge`, of each patch that writes a secret.
pub(crate) fn fields_with_secrets(plan: &Plan, outcome: &Outcome) -> Vec<String> {
    let patches = &plan.config.patches;
    let secret_files = outcome.files.iter().filter(|file| file.is_secret());
    let secret_labels: BTreeSet<&str> = secret_files.flat_map(FileReport::labels).collect();
    let mut fields = Vec::new();
    for (index, patch) in patches.iter().enumerate() {
        if has_private_key(patch) || secret_labels.contains(&*label(index)) && writes_data(patch) {
            fields.push(format!("patches[{index}].{}", patch.action.field()));
        }
    }
    fields
}

/// Returns whether a patch contains a private key in PEM.
fn has_private_key(patch: &Patch) -> bool {
    match &patch.action {
        PatchAction::Merge(change) | PatchAction::JsonPatch(change) => {
            change.to_string().contains("PRIVATE KEY-----")
        }
        PatchAction::Delete => false,
    }
}

/// The fields of any `jsonPatch` operation that say what it writes, and where.
#[derive(Deserialize)]
struct Operation {
    path: String,
    #[serde(default)]
    value: Value,
}

/// Returns whether a patch sets a value in `data` or `stringData`, where a Secret or a ConfigMap
/// has its content.
pub(crate) fn writes_data(patch: &Patch) -> bool {
    let is_data =
        |name: &str, value: &Value| ["data", "stringData"].contains(&name) && !value.is_null();
    match &patch.action {
        PatchAction::Merge(fields) => fields
            .as_object()
            .into_iter()
            .flatten()
            .any(|(name, value)| is_data(name, value)),
        PatchAction::JsonPatch(operations) => operations
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(Operation::deserialize)
            .any(|Operation { path, value }| {
                let field = path.split('/').nth(1);
                field.is_some_and(|field| is_data(field, &value))
            }),
        PatchAction::Delete => false,
    }
}
