//! Checks the API versions and names of objects, by which the bootstrap's programs find them.

use super::{CONFIG_GROUP, MACHINE_CONFIG_GROUP, will_bootstrap};
use crate::shared::{
    checks::{RunResult, check_content},
    manifests::split::Manifest,
};
use asset_graph::Diagnostic;
use install_config::Lint;

/// The kinds of `config.openshift.io` of which only the object named `cluster` counts.
const SINGLETONS: [&str; 16] = [
    "APIServer",
    "Authentication",
    "Build",
    "Console",
    "DNS",
    "FeatureGate",
    "Image",
    "Infrastructure",
    "Ingress",
    "Network",
    "Node",
    "OAuth",
    "OperatorHub",
    "Project",
    "Proxy",
    "Scheduler",
];
const MACHINE_CONFIG_KINDS: [&str; 4] = [
    "ContainerRuntimeConfig",
    "KubeletConfig",
    "MachineConfig",
    "MachineConfigPool",
];
/// The kind, namespace and name of objects that the renderers add to the manifests. The next
/// renderer stops if it finds two versions of one object.
const RENDERED: [(&str, &str, &str); 8] = [
    ("ConfigMap", "openshift-config", "admin-acks"),
    (
        "ConfigMap",
        "openshift-config",
        "admin-kubeconfig-client-ca",
    ),
    ("ConfigMap", "openshift-etcd", "etcd-endpoints"),
    (
        "Deployment",
        "openshift-cluster-version",
        "cluster-version-operator",
    ),
    ("Namespace", "", "openshift-cluster-version"),
    ("Namespace", "", "openshift-etcd"),
    ("Namespace", "", "openshift-kube-apiserver"),
    ("Namespace", "", "openshift-kube-apiserver-operator"),
];

check_content!(misnamed_objects, if will_bootstrap);

/// Refuses each object that the bootstrap would pass over, or that clashes with one of its own.
fn misnamed_objects(result: &RunResult) -> Vec<Diagnostic> {
    result.all_objects().filter_map(misnamed).collect()
}

fn misnamed(manifest: &Manifest) -> Option<Diagnostic> {
    let id = &manifest.id;
    let (group, kind, name) = (id.group.as_str(), id.kind.as_str(), id.name.as_str());
    let current = format!("{MACHINE_CONFIG_GROUP}/v1");
    // Other vendors use these kinds in groups of their own.
    let is_openshifts = group.is_empty() || group.ends_with(".openshift.io");
    let (pointer, problem, fix) = if MACHINE_CONFIG_KINDS.contains(&kind)
        && is_openshifts
        && manifest.value["apiVersion"] != current
    {
        (
            "/apiVersion",
            format!("OpenShift has no {kind} in this apiVersion"),
            format!("write {current}"),
        )
    } else if group == CONFIG_GROUP && SINGLETONS.contains(&kind) && name != "cluster" {
        (
            "/metadata/name",
            format!("OpenShift reads only the {kind} that is named cluster"),
            "rename it".into(),
        )
    } else if RENDERED.contains(&(kind, &id.namespace, name)) {
        let problem = format!(
            "the bootstrap creates the {kind} {name} itself, and fails if there is a second one"
        );
        (
            "/metadata/name",
            problem,
            "remove it, and make the change after the install".into(),
        )
    } else {
        return None;
    };
    Some(manifest.error_at(Lint::BootstrapWouldFail, pointer, problem, fix))
}
