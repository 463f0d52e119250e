//! The copy of the install config that is stored in the cluster, in the ConfigMap
//! `cluster-config-v1`.

use crate::{
    foundation::{
        inputs::InstallConfig,
        json::{items_mut, remove_fields, to_yaml},
    },
    shared::{
        manifests::generated::ManifestFile, nodes::proxy::has_credentials, objects::config_map,
        platforms::registry::platform,
    },
};
use asset_graph::Result;
use install_config::{Change, Config};
use serde_json::json;

/// The top-level config fields that this installer adds to openshift-install's format. They are
/// left out of the copy of the config that is stored in the cluster.
const EXTENSION_FIELDS: [&str; 14] = [
    "extraManifests",
    "patches",
    "machineAPI",
    "bootArtifactsBaseURL",
    "bootstrapHost",
    "loadBalancerIP",
    "outputs",
    "release",
    "allow",
    "installed",
    "distribution",
    "infraID",
    "releaseImage",
    "pointerURL",
];
/// The pool fields that this installer adds to openshift-install's format. They are left out of the
/// copy of the config that is stored in the cluster.
const EXTENSION_POOL_FIELDS: [&str; 2] = ["hosts", "node"];

manifest!(
    /// Generates the ConfigMap `cluster-config-v1`, which holds the install config without the pull
    /// secret and the platform's credentials.
    ClusterConfig = "cluster-config", render(config: InstallConfig)
);

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let mut copy = config.values.clone();
    remove_fields(&mut copy, &EXTENSION_FIELDS);
    for pool in items_mut(&mut copy, "/compute") {
        remove_fields(pool, &EXTENSION_POOL_FIELDS);
    }
    for name in ["controlPlane", "arbiter"] {
        if let Some(pool) = copy.get_mut(name) {
            remove_fields(pool, &EXTENSION_POOL_FIELDS);
        }
    }
    copy["pullSecret"] = "".into();
    if config.release_has(Change::OsStreamInCopy) {
        copy["osImageStream"] = json!(config.os_stream());
    }
    platform(config)?
        .openshift()
        .redact(config, &mut copy["platform"][config.platform.name.name()]);

    let is_secret = has_credentials(config) || config.fencing().is_some();
    let object = config_map(
        "kube-system/cluster-config-v1",
        json!({"install-config": to_yaml(&copy)?}),
    );
    let file = ManifestFile::new("manifests/cluster-config.yaml", object);
    Ok(vec![file.required().secret_if(is_secret)])
}
