//! The ConfigMap that records which tool and release installed the cluster.

use crate::{
    foundation::{
        declare::promised,
        inputs::{InstallConfig, OverridesInput},
        overrides::Overrides,
    },
    shared::{manifests::generated::ManifestFile, objects::config_map},
};
use asset_graph::{Result, Store};
use install_config::Config;
use serde_json::json;

const PATH: &str = "openshift/openshift-install-manifests.yaml";

manifest!(
    /// Generates the ConfigMap `openshift-install-manifests`, which records the release's version
    /// and the invoker: the name of the tool that ran the install, by default `user`.
    InstallRecord = "install-record", render(config: InstallConfig, overrides: OverridesInput)
);

fn render(config: &Config, overrides: &Overrides) -> Result<Vec<ManifestFile>> {
    let release = promised(config.release.as_ref(), "OpenShift has a release")?;
    let data = json!({"invoker": overrides.invoker(), "version": format!("v{}", release.version)});
    let record = config_map("openshift-config/openshift-install-manifests", data);
    Ok(vec![ManifestFile::new(PATH, record)])
}

/// Returns the version of the release for which the last run made the manifests.
pub(crate) fn last_version(store: &Store) -> Option<String> {
    let text = yaml::decode(&store.last_generated(PATH)?).ok()?;
    let record = yaml::documents(&text).ok()?.pop()?;
    Some(
        record["data"]["version"]
            .as_str()?
            .strip_prefix('v')?
            .into(),
    )
}
