//! Checks the FeatureGate, from which the first renderer works out every gate's state.

use super::{cluster_settings, inspector::Inspector, will_bootstrap};
use crate::shared::checks::{RunResult, check_content};
use asset_graph::Diagnostic;
use install_config::Lint;
use std::collections::BTreeSet;

const CUSTOM: &str = "/spec/customNoUpgrade";

check_content!(custom_gates, if will_bootstrap);

/// Refuses a custom feature set that lacks its lists, or that has a gate in both.
fn custom_gates(result: &RunResult) -> Vec<Diagnostic> {
    let Some(manifest) = cluster_settings(result, "FeatureGate") else {
        return Vec::new();
    };
    let mut object = Inspector::of(manifest, Lint::BootstrapWouldFail);
    if object.text("/spec/featureSet") != "CustomNoUpgrade" {
        if object.has(&format!("{CUSTOM}/enabled")) || object.has(&format!("{CUSTOM}/disabled")) {
            let problem =
                "the gates in customNoUpgrade apply only with the CustomNoUpgrade feature set";
            object.refuse(CUSTOM, problem, "set featureSet: CustomNoUpgrade");
        }
        return object.errors;
    }
    if object.get(CUSTOM).is_null() {
        let problem = "the feature set CustomNoUpgrade requires the customNoUpgrade field";
        object.refuse(
            "/spec/featureSet",
            problem,
            "add customNoUpgrade, with the gates to enable or disable",
        );
    }
    let enabled = BTreeSet::from_iter(object.texts(&format!("{CUSTOM}/enabled")));
    for item in object.items(&format!("{CUSTOM}/disabled")) {
        let gate = object.text(&item);
        if enabled.contains(gate) {
            object.refuse(
                &item,
                format!("the gate {gate} is both enabled and disabled"),
                "keep one",
            );
        }
    }
    object.errors
}
