use crate::{
    Overrides,
    inputs::Environment,
    objects::{Manifests, config_map},
    overrides::OPENSHIFT_MINOR,
};
use asset_graph::{Files, Result};
use serde_json::json;

manifest!(InstallRecord = "install-record", render(overrides: Environment));

fn render(overrides: &Overrides) -> Result<Files> {
    let data = json!({"invoker": overrides.invoker(), "version": format!("v{OPENSHIFT_MINOR}.0")});
    Files::new().manifest(
        "openshift/openshift-install-manifests.yaml",
        config_map("openshift-config/openshift-install-manifests", data),
    )
}
