//! The cluster-wide DNS settings.

use crate::{
    foundation::json::overlay,
    shared::{
        manifests::generated::ManifestFile,
        objects::cluster_config,
        platforms::{assets::CloudAsset, cloud::Cloud, registry::platform},
    },
};
use asset_graph::Result;
use serde_json::json;

manifest!(
    /// Generates the DNS object, with the cluster's domain and the platform's DNS zones.
    Dns = "dns", render(cloud: CloudAsset)
);

fn render(cloud: &Cloud) -> Result<Vec<ManifestFile>> {
    let common = json!({"baseDomain": cloud.config.cluster_domain(), "platform": {"type": ""}});
    let spec = overlay(common, platform(&cloud.config)?.openshift().dns(cloud)?);
    let dns = cluster_config("DNS", spec, json!({}));
    Ok(vec![
        ManifestFile::new("manifests/cluster-dns-02-config.yml", dns).required(),
    ])
}
