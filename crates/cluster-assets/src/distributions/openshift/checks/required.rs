//! Checks that the manifests which OpenShift cannot install without are still there: those that the
//! bootstrap opens by name, and those that nodes need in order to join.

use super::{cluster_settings, will_bootstrap};
use crate::{
    distributions::openshift::{
        cloud_provider_config, cluster_version, infrastructure, proxy, pull_secret,
    },
    foundation::{groups::REQUIRED, plan::Plan},
    shared::{
        checks::{RunResult, check_content},
        manifests::split::Manifest,
    },
};
use asset_graph::Diagnostic;
use install_config::Lint;

/// The files that the bootstrap's programs open by name, each with the `apiVersion` and `kind` that
/// they expect in it.
const OPENED_BY_NAME: [(&str, &str, &str); 10] = [
    (cloud_provider_config::PATH, "v1", "ConfigMap"),
    ("manifests/cluster-config.yaml", "v1", "ConfigMap"),
    ("manifests/cluster-dns-02-config.yml", CONFIG_V1, "DNS"),
    (infrastructure::PATH, CONFIG_V1, "Infrastructure"),
    (
        "manifests/cluster-network-02-config.yml",
        CONFIG_V1,
        "Network",
    ),
    (proxy::PATH, CONFIG_V1, "Proxy"),
    (cluster_version::PATH, CONFIG_V1, "ClusterVersion"),
    (pull_secret::PATH, "v1", "Secret"),
    ("manifests/user-ca-bundle-config.yaml", "v1", "ConfigMap"),
    ("openshift/99_feature-gate.yaml", CONFIG_V1, "FeatureGate"),
];
const CONFIG_V1: &str = "config.openshift.io/v1";

check_content!(required_manifests, if Plan::is_openshift);

/// Returns an error for each manifest file that OpenShift needs, and that the user has deleted,
/// emptied, or given more than one object.
fn required_manifests(result: &RunResult) -> Vec<Diagnostic> {
    let files = result.outcome.files.iter();
    files
        .filter(|file| file.has_label(REQUIRED) || file.path == cloud_provider_config::PATH)
        .filter_map(|file| {
            let error = wrong_count(&file.path, result.manifests_in(&file.path)?)?;
            (file.has_label(REQUIRED) || refers_to_provider_config(result)).then_some(error)
        })
        .collect()
}

/// Returns whether the Infrastructure refers to a cloud provider's ConfigMap. The user may delete
/// the ConfigMap together with that reference.
fn refers_to_provider_config(result: &RunResult) -> bool {
    cluster_settings(result, "Infrastructure").is_some_and(|manifest| {
        let name = manifest.value["spec"]["cloudConfig"]["name"].as_str();
        name.is_some_and(|name| !name.is_empty())
    })
}

/// Returns an error if the file `path` does not hold exactly one object. `manifests` are the
/// objects in that file.
fn wrong_count(path: &str, manifests: &[Manifest]) -> Option<Diagnostic> {
    match manifests {
        [] => {
            let problem = "is deleted or empty, and the cluster cannot start without it";
            let error = Diagnostic::error(
                problem,
                format!("run `{}`", asset_graph::reset_command(path)),
            );
            Some(error.named("invalid-manifest").in_file(path))
        }
        [_] => None,
        [.., last] => Some(last.error(
            "the bootstrap reads only one object from this file",
            "move the other objects to a separate file",
        )),
    }
}

check_content!(expected_objects, if will_bootstrap);

/// Refuses each file that the bootstrap opens by name, if it holds another kind of object.
fn expected_objects(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (path, api_version, kind) in OPENED_BY_NAME {
        let Some([manifest]) = result.manifests_in(path) else {
            continue;
        };
        let mut expected = vec![("apiVersion", api_version), ("kind", kind)];
        if path == pull_secret::PATH {
            expected.push(("type", "kubernetes.io/dockerconfigjson"));
        }
        expected.retain(|(field, value)| manifest.value[field] != *value);
        if let Some((field, value)) = expected.first() {
            errors.push(manifest.error_at(
                Lint::BootstrapWouldFail,
                format!("/{field}"),
                format!("the bootstrap requires this file's {field} to be {value}"),
                "restore the value, and put any other object in a separate file",
            ));
        }
    }
    errors
}
