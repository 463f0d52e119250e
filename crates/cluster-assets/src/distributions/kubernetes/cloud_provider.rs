//! The config of the cloud controller manager: as manifests, and on some platforms also as a file
//! on the control-plane nodes.

use crate::{
    foundation::{groups::MANIFEST_FILES, plan::Plan},
    shared::{
        manifests::{
            edited::{bad_edit, read_fields},
            generated::{ManifestFile, Written},
        },
        platforms::{
            assets::{CloudAsset, Credentials},
            cloud::{Cloud, PlatformData},
            registry::platform,
        },
    },
};
use asset_graph::{Files, Result, register};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::Config;
use serde::Deserialize;
use std::collections::BTreeMap;

const CONFIG_PATH: &str = "manifests/cloud-provider-config.yaml";
const CREDENTIALS_PATH: &str = "manifests/cloud-provider-credentials.yaml";

asset!(
    /// Generates the manifests that hold the cloud controller manager's config and credentials.
    /// Generates nothing on a platform without a cloud controller manager.
    CloudProvider = "cloud-provider-config", render(
        cloud: CloudAsset,
        credentials: Credentials,
    ) -> Vec<ManifestFile>
);
register!(MANIFEST_FILES, |plan: Plan| plan
    .creates_kubeadm_cluster()
    .then_some(Written(CloudProvider)));

fn render(cloud: &Cloud, credentials: &PlatformData) -> Result<Vec<ManifestFile>> {
    let platform = platform(&cloud.config)?;
    let Some(manager) = platform.controller_manager() else {
        return Ok(Vec::new());
    };
    let objects = manager.objects(cloud, credentials)?;
    let mut files = Vec::new();
    if let Some(config) = objects.config {
        let is_secret = config["kind"] == "Secret";
        files.push(ManifestFile::new(CONFIG_PATH, config).secret_if(is_secret));
    }
    if let Some(secret) = objects.credentials {
        files.push(ManifestFile::new(CREDENTIALS_PATH, secret).secret());
    }
    Ok(files)
}

/// The ConfigMap or Secret in `manifests/cloud-provider-config.yaml`, read back with the user's
/// edits.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConfigObject {
    kind: String,
    #[serde(default)]
    data: BTreeMap<String, String>,
    #[serde(default)]
    string_data: BTreeMap<String, String>,
}

impl ConfigObject {
    /// Returns the value of `key` in `stringData`, or else in `data`, which is decoded from base64
    /// for a Secret. Returns `None` if the key is missing or does not decode.
    fn take(mut self, key: &str) -> Option<Vec<u8>> {
        if let Some(text) = self.string_data.remove(key) {
            return Some(text.into());
        }
        let text = self.data.remove(key)?;
        if self.kind == "Secret" {
            BASE64_STANDARD.decode(text.trim()).ok()
        } else {
            Some(text.into())
        }
    }
}

/// Returns the path of the cloud provider's config file on a control-plane node, or `None` if the
/// platform's cloud controller manager reads no such file.
pub(super) fn host_path(config: &Config) -> Option<&'static str> {
    Some(platform(config).ok()?.controller_manager()?.file()?.path)
}

/// Returns the path and content of the cloud provider's config file for a control-plane node. The
/// content comes from the manifest, with the user's edits. Returns `None` if the platform reads no
/// such file, or the manifest is deleted.
pub(super) fn host_file(
    config: &Config,
    manifests: &Files,
) -> Result<Option<(&'static str, Vec<u8>)>> {
    let file = platform(config)?
        .controller_manager()
        .and_then(|manager| manager.file());
    let (Some(file), Some(bytes)) = (file, manifests.get(CONFIG_PATH)) else {
        return Ok(None);
    };
    let text = yaml::decode(bytes).map_err(|error| error.in_file(CONFIG_PATH))?;
    let edited: ConfigObject = read_fields(
        CONFIG_PATH,
        &text,
        "one ConfigMap or Secret whose data values are strings",
    )?;
    let content = edited.take(file.key).ok_or_else(|| {
        let (key, path) = (file.key, file.path);
        bad_edit(
            CONFIG_PATH,
            0,
            format!("data.{key} is missing or is not base64, but it is needed to generate {path}"),
        )
    })?;
    Ok(Some((file.path, content)))
}
