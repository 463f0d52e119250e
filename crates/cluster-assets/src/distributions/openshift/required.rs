//! Checks that the manifests which OpenShift cannot install without are still there: those that the
//! bootstrap opens by name, and those that nodes need in order to join.

use super::{cloud_provider_config, infrastructure};
use crate::{
    foundation::{groups::REQUIRED, plan::Plan},
    shared::{
        checks::{RunResult, check},
        manifests::split::Manifest,
    },
};
use asset_graph::Diagnostic;

check!(required_manifests, if Plan::is_openshift);

/// Returns an error for each manifest file that OpenShift needs, and that the user has deleted,
/// emptied, or given more than one object.
fn required_manifests(result: &RunResult) -> Vec<Diagnostic> {
    let is_required =
        |path: &str| path == cloud_provider_config::PATH && lacks_provider_config(result);
    let files = result.outcome.files.iter();
    files
        .filter(|file| file.has_label(REQUIRED) || is_required(&file.path))
        .filter_map(|file| wrong_count(&file.path, result.manifests_in(&file.path)?))
        .collect()
}

/// Returns whether the Infrastructure refers to the cloud provider's ConfigMap although no manifest
/// defines it. The user may delete the ConfigMap together with that reference.
fn lacks_provider_config(result: &RunResult) -> bool {
    let name = cloud_provider_config::NAME;
    let infrastructure = result
        .manifests_in(infrastructure::PATH)
        .unwrap_or_default();
    infrastructure
        .iter()
        .any(|manifest| manifest.text.contains(name))
        && result
            .manifests_mentioning(&[name])
            .all(|manifest| manifest.id.name != name)
}

/// Returns an error if the file `path` does not hold exactly one object. `manifests` are the
/// objects in that file.
fn wrong_count(path: &str, manifests: &[Manifest]) -> Option<Diagnostic> {
    match manifests {
        [] => {
            let problem = "is deleted or empty, and the cluster cannot start without it";
            let error = Diagnostic::error(problem, format!("run: installer reset {path}"));
            Some(error.named("invalid-manifest").in_file(path))
        }
        [_] => None,
        [.., last] => Some(last.error(
            "the bootstrap reads one object from this file",
            "move the others to a file of their own",
        )),
    }
}
