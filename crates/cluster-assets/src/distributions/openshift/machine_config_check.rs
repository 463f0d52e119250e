//! The check for MachineConfigs that Ignition rejects. Such an object would stop the bootstrap,
//! long after the files were written.

use super::roles::OpenShiftRole;
use crate::{
    foundation::plan::Plan,
    shared::checks::{Object, RunResult, check},
};
use asset_graph::Diagnostic;
use serde::Deserialize;
use serde_json::{Value, json};
use user_data::ignition;

/// A MachineConfig that belongs to a pool and has an Ignition config.
#[derive(Deserialize)]
struct ShippedMachineConfig {
    metadata: MachineConfigMetadata,
    spec: MachineConfigSpec,
}

#[derive(Deserialize)]
struct MachineConfigMetadata {
    labels: MachineConfigLabels,
}

#[derive(Deserialize)]
struct MachineConfigLabels {
    #[serde(rename = "machineconfiguration.openshift.io/role")]
    role: String,
}

#[derive(Deserialize)]
struct MachineConfigSpec {
    /// The Ignition config, which is not known to be valid.
    config: Value,
}

impl Object for ShippedMachineConfig {
    const KIND: &str = "MachineConfig";
}

check!(invalid_ignition, if Plan::is_openshift);

/// Refuses each MachineConfig that the bootstrap host reads and whose config Ignition rejects.
fn invalid_ignition(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (manifest, object) in result.objects::<ShippedMachineConfig>() {
        let config = &object.spec.config;
        // The bootstrap reads only the built-in roles, and converts a config of version 2 itself.
        if OpenShiftRole::named(&object.metadata.labels.role).is_none()
            || config.is_null()
            || *config == json!({})
            || config["ignition"]["version"] == "2.2.0"
        {
            continue;
        }
        let problems = ignition::problems(config);
        if !problems.is_empty() {
            let problem = format!(
                "Ignition refuses its spec.config, so the bootstrap would stop: {}",
                problems.join("; ")
            );
            errors.push(manifest.error(problem, "correct it"));
        }
    }
    errors
}
