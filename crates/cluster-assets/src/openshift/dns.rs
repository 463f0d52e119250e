use crate::{
    objects::{Manifests, cluster_config, with},
    platform::{Cloud, CloudAsset},
};
use asset_graph::{Files, Result};
use serde_json::json;

pub(super) const PATH: &str = "manifests/cluster-dns-02-config.yml";

manifest!(Dns = "dns", render(cloud: CloudAsset));

fn render(cloud: &Cloud) -> Result<Files> {
    let spec = with(
        json!({"baseDomain": cloud.config.cluster_domain(), "platform": {"type": ""}}),
        cloud.provider().dns(cloud),
    );
    Files::new().manifest(PATH, cluster_config("DNS", spec, json!({})))
}
