//! Checks OpenShift's configuration objects as its API server would, by the constraints of its
//! CRDs.
//!
//! The bootstrap retries an object that the server refuses until the install times out. A field
//! that the server does not know is dropped without a message, and the setting is lost.
//!
//! The constraints are in `assets/openshift-fields.txt`. `table` reads that file, and `validator`
//! applies it. `forms` and `rules` hold the constraints that need code.

mod forms;
mod rules;
mod table;
#[cfg(test)]
mod tests;
mod validator;
mod variant;

use super::checks::will_bootstrap;
use crate::shared::{
    checks::{RunResult, check_content},
    manifests::split::Manifest,
};
use asset_graph::{Diagnostic, Severity};
use std::collections::BTreeMap;
use variant::Variant;

check_content!(invalid_objects, if will_bootstrap);

/// Returns a diagnostic for each value that OpenShift's API server would refuse or drop.
fn invalid_objects(result: &RunResult) -> Vec<Diagnostic> {
    let release = result.plan.config.release.as_ref();
    let Some(variant) = release.and_then(|it| Variant::new(&it.minor(), feature_set(result)))
    else {
        return Vec::new();
    };
    // openshift-install ships a field that the server drops, and the cluster comes up without it.
    let lost_field = if result.plan.is_drop_in {
        Severity::Warning
    } else {
        Severity::Error
    };
    let mut kinds = BTreeMap::new();
    let mut diagnostics = Vec::new();
    for manifest in result.all_objects() {
        let id = &manifest.id;
        let kind = kinds
            .entry((&id.kind, &id.group))
            .or_insert_with(|| variant.kind(&id.kind, &id.group));
        if let Some(kind) = kind {
            let found =
                validator::validate(kind, &manifest.value, &variant, lost_field).into_iter();
            let found = found.filter(|one| !repeats_network_config(result, manifest, &one.pointer));
            for one in found {
                let pointer = format!("{}{}", manifest.pointer, one.pointer);
                diagnostics.push(one.at(&manifest.file, manifest.line).at_value(pointer));
            }
        }
    }
    diagnostics
}

/// Returns whether the value at `pointer` of the network operator's object only repeats a field of
/// the cluster's Network config. Users make the first object from a copy of the second, and lose
/// nothing when the server drops those fields.
fn repeats_network_config(result: &RunResult, manifest: &Manifest, pointer: &str) -> bool {
    let is_network = |it: &Manifest, group| it.id.kind == "Network" && it.id.group == group;
    let copied = [
        "/spec/externalIP",
        "/spec/networkDiagnostics",
        "/spec/networkType",
    ];
    is_network(manifest, "operator.openshift.io")
        && copied.contains(&pointer)
        && result.all_objects().any(|config| {
            is_network(config, "config.openshift.io")
                && config.value.pointer(pointer) == manifest.value.pointer(pointer)
        })
}

/// Returns the `featureSet` of the final FeatureGate object, which decides which CRDs the cluster
/// gets. It is empty for the default set.
fn feature_set<'a>(result: &'a RunResult) -> &'a str {
    result
        .all_objects()
        .filter(|manifest| manifest.id.kind == "FeatureGate")
        .filter_map(|manifest| manifest.value["spec"]["featureSet"].as_str())
        .find(|name| !name.is_empty())
        .unwrap_or("")
}
