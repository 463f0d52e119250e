//! Checks that no manifest needs an optional component that the install lacks.

use super::{CONFIG_GROUP, of_kind, will_bootstrap};
use crate::shared::{
    checks::{Object, RunResult, check_content},
    manifests::{
        oc_mirror::{MARKETPLACE, Obstacle},
        split::ObjectId,
    },
};
use asset_graph::Diagnostic;
use install_config::{Capabilities, Capability, Lint};
use serde::Deserialize;
use std::collections::BTreeSet;

/// The API groups that exist only with an optional component.
const GROUPS: [(&str, Capability); 6] = [
    ("machine.openshift.io", Capability::MachineApi),
    ("metal3.io", Capability::Baremetal),
    (
        "olm.operatorframework.io",
        Capability::OperatorLifecycleManagerV1,
    ),
    ("operators.coreos.com", Capability::OperatorLifecycleManager),
    ("performance.openshift.io", Capability::NodeTuning),
    ("tuned.openshift.io", Capability::NodeTuning),
];

/// The fields of a ClusterVersion that choose the optional components. One without such a choice does
/// not deserialize.
#[derive(Deserialize)]
struct ClusterVersion {
    spec: ClusterVersionSpec,
}

#[derive(Deserialize)]
struct ClusterVersionSpec {
    capabilities: Capabilities,
}

impl Object for ClusterVersion {
    const KIND: &str = "ClusterVersion";
}

check_content!(disabled_apis, if will_bootstrap);

/// Refuses each object whose API or namespace the cluster will not have. The bootstrap ends only
/// when it has created every object.
fn disabled_apis(result: &RunResult) -> Vec<Diagnostic> {
    let Some((_, version)) = result.objects::<ClusterVersion>().pop() else {
        return Vec::new();
    };
    let enabled = version.spec.capabilities;
    let definitions = of_kind(result, "apiextensions.k8s.io", "CustomResourceDefinition");
    let defined =
        BTreeSet::from_iter(definitions.filter_map(|crd| crd.value["spec"]["group"].as_str()));
    let has_marketplace = enabled.contains(Capability::Marketplace)
        || of_kind(result, "", "Namespace").any(|namespace| namespace.id.name == MARKETPLACE);
    let mut errors = Vec::new();
    for manifest in result.all_objects() {
        if let Some(capability) = serving_capability(&manifest.id)
            && !enabled.contains(capability)
            && !defined.contains(manifest.id.group.as_str())
        {
            errors.push(manifest.error_at(
                Lint::BootstrapWouldFail,
                "/kind",
                format!(
                    "a {} requires the capability {capability}, which is disabled, so the \
                     bootstrap would never finish",
                    manifest.id.kind
                ),
                "add the capability to capabilities.additionalEnabledCapabilities, or remove the \
                 object",
            ));
        } else if manifest.id.namespace == MARKETPLACE && !has_marketplace {
            errors.push(manifest.error_at(
                Lint::BootstrapWouldFail,
                "/metadata/namespace",
                "is a namespace that the marketplace capability creates, but that capability is \
                 disabled, so the bootstrap would never finish",
                "add marketplace to capabilities.additionalEnabledCapabilities, or add the \
                 Namespace to the manifests",
            ));
        }
    }
    errors
}

/// Returns the optional component without which an object's kind does not exist.
fn serving_capability(id: &ObjectId) -> Option<Capability> {
    if id.group == CONFIG_GROUP && id.kind == "OperatorHub" {
        return Some(Capability::Marketplace);
    }
    let (_, capability) = GROUPS.iter().find(|(group, _)| *group == id.group)?;
    Some(*capability)
}

check_content!(left_out_objects, if will_bootstrap);

/// Warns of each object from oc-mirror that is left out of the install, and says how to apply it.
fn left_out_objects(result: &RunResult) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (manifest, obstacle) in result.objects_with_obstacles() {
        let Some(obstacle) = obstacle else {
            continue;
        };
        let (kind, file) = (&manifest.id.kind, &manifest.file);
        let (reason, fix) = match obstacle {
            Obstacle::NoUpdateServiceOperator => (
                "requires the OpenShift Update Service operator".into(),
                format!(
                    "after the install, add that operator and run `oc apply -n \
                     openshift-update-service -f {file}`"
                ),
            ),
            Obstacle::NoNodeYet => (
                "requires a running node, which does not exist during bootstrap in place".into(),
                format!("after the install, run `oc apply -f {file}`"),
            ),
            Obstacle::CapabilityOff(capability) => (
                format!("requires the capability {capability}, which is disabled"),
                format!(
                    "add the capability to capabilities.additionalEnabledCapabilities, or enable \
                     it later and run `oc apply -f {file}`"
                ),
            ),
        };
        let problem = format!("this {kind} {reason}, so it is left out of the install");
        warnings.push(
            Lint::ApplyAfterInstall
                .warning(problem, fix)
                .at(file, manifest.line),
        );
    }
    warnings
}
