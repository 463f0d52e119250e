//! The config of the platform's cloud controller manager.

use crate::shared::{
    manifests::generated::ManifestFile,
    objects::config_map,
    platforms::{assets::CloudAsset, cloud::Cloud, registry::platform},
};
use asset_graph::Result;

pub(super) const PATH: &str = "manifests/cloud-provider-config.yaml";
/// The name of the ConfigMap with the cloud provider's config. The Infrastructure object refers to
/// it by this name.
pub(super) const NAME: &str = "cloud-provider-config";

manifest!(
    /// Generates the ConfigMap with the cloud provider's config, on platforms that have one.
    CloudProviderConfig = "cloud-provider-config", render(cloud: CloudAsset)
);

fn render(cloud: &Cloud) -> Result<Vec<ManifestFile>> {
    let Some(data) = platform(&cloud.config)?
        .openshift()
        .provider_config(cloud)?
    else {
        return Ok(Vec::new());
    };
    Ok(vec![ManifestFile::new(
        PATH,
        config_map(&format!("openshift-config/{NAME}"), data),
    )])
}
