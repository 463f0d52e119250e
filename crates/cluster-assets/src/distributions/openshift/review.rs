//! Finds in the manifests what would stop the bootstrap, or the cluster, long after the run.

use super::bound_key;
use crate::{
    foundation::{groups::MANIFESTS, plan::Plan},
    shared::manifests::{shipped::ShippedManifests, split::Manifest},
};
use asset_graph::{Diagnostic, Error, Outcome, Result, register};
use install_config::Lint;
use serde_json::{Value, json};
use user_data::ignition;

asset!(MachineConfigCheck = "machine-config-check", check(manifests: ShippedManifests) -> ());
register!(MANIFESTS, |plan: Plan| plan
    .is_openshift()
    .then_some(MachineConfigCheck));

fn check(manifests: &[Manifest]) -> Result<()> {
    let mut faults = Vec::new();
    for manifest in manifests
        .iter()
        .filter(|manifest| manifest.id.kind == "MachineConfig")
    {
        for object in yaml::documents(&manifest.text).unwrap_or_default() {
            let flaws = flaws(&object);
            if !flaws.is_empty() {
                let problem = format!(
                    "Ignition refuses its spec.config, so the bootstrap would stop: {}",
                    flaws.join("; ")
                );
                faults.push(manifest.fault(problem, "correct it"));
            }
        }
    }
    if faults.is_empty() {
        Ok(())
    } else {
        Err(Error::Refused(faults))
    }
}

/// The bootstrap reads only those of its own pools, and converts spec 2 by rules of its own.
fn flaws(machine_config: &Value) -> Vec<String> {
    let role =
        machine_config["metadata"]["labels"]["machineconfiguration.openshift.io/role"].as_str();
    let is_read = role.is_some_and(|role| ["master", "worker", "arbiter"].contains(&role));
    let config = &machine_config["spec"]["config"];
    if !is_read
        || config.is_null()
        || *config == json!({})
        || config["ignition"]["version"] == "2.2.0"
    {
        return Vec::new();
    }
    ignition::flaws(config)
}

/// `ccoctl` writes the issuer into `manifests/` and its key into `tls/`, and users copy only the first.
pub(crate) fn issuer_without_key(plan: &Plan, outcome: &Outcome) -> Option<Diagnostic> {
    let has_key = plan.dir.join(bound_key::PATH).exists()
        || outcome.identity().any(|(name, _)| name == bound_key::NAME);
    if has_key || plan.lacks_secrets || plan.config.is_installed() {
        return None;
    }
    let (path, _) = outcome
        .added_files()
        .iter()
        .find(|(_, bytes)| names_issuer(bytes))?;
    let warning = Lint::BoundKeyMissing.warning(
        format!(
            "names a serviceAccountIssuer, but there is no {}",
            bound_key::PATH
        ),
        "copy the tls/ folder that ccoctl made into this directory",
    );
    Some(warning.in_file(path))
}

fn names_issuer(bytes: &[u8]) -> bool {
    let Some(text) = yaml::decode(bytes)
        .ok()
        .filter(|text| text.contains("serviceAccountIssuer"))
    else {
        return false;
    };
    yaml::documents(&text)
        .unwrap_or_default()
        .iter()
        .any(|object| {
            let issuer = object["spec"]["serviceAccountIssuer"].as_str();
            object["kind"] == "Authentication" && issuer.is_some_and(|issuer| !issuer.is_empty())
        })
}
