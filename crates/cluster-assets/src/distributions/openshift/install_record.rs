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
use serde::{Deserialize, Serialize};
use serde_json::json;

const PATH: &str = "openshift/openshift-install-manifests.yaml";

/// The part of the ConfigMap that a later run reads back.
#[derive(Deserialize)]
struct Record {
    data: RecordData,
}

/// The ConfigMap's `data`.
#[derive(Serialize, Deserialize)]
struct RecordData {
    invoker: String,
    /// The release's version, after a `v`.
    version: String,
}

manifest!(
    /// Generates the ConfigMap `openshift-install-manifests`, which records the release's version
    /// and the invoker: the name of the tool that ran the install, by default `user`.
    InstallRecord = "install-record", render(config: InstallConfig, overrides: OverridesInput)
);

fn render(config: &Config, overrides: &Overrides) -> Result<Vec<ManifestFile>> {
    let release = promised(config.release.as_ref(), "OpenShift has a release")?;
    let data = RecordData {
        invoker: overrides.invoker().into(),
        version: format!("v{}", release.version),
    };
    let record = config_map("openshift-config/openshift-install-manifests", json!(data));
    Ok(vec![ManifestFile::new(PATH, record)])
}

/// Returns the version of the release for which the last run made the manifests.
pub(crate) fn last_version(store: &Store) -> Option<String> {
    let text = yaml::decode(&store.last_generated(PATH)?).ok()?;
    let record = Record::deserialize(yaml::documents(&text).ok()?.pop()?).ok()?;
    record.data.version.strip_prefix('v').map(String::from)
}
