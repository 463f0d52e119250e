//! What several clouds share.

use crate::{
    foundation::{json::unless_empty, sections::read_section},
    shared::{manifests::generated::ManifestFile, objects::object},
};
use asset_graph::Result;
use install_config::{Config, Pool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub(super) const METADATA_SERVICE: &str = "169.254.169.254";

sections! {
    pub(super) struct ServiceEndpoint {
        pub(super) name: String,
        pub(super) url: String,
    }
}

/// A pool's own settings for its machines.
pub(super) fn pool_section<T: DeserializeOwned>(config: &Config, pool: &Pool) -> Result<Option<T>> {
    pool.platform
        .get(config.platform.name.name())
        .map(read_section)
        .transpose()
}

pub(super) fn key_value_list(map: &BTreeMap<String, String>) -> Value {
    let entries = map
        .iter()
        .map(|(key, value)| json!({"key": key, "value": value}));
    unless_empty(entries.collect::<Value>())
}

/// Has the default storage class encrypt its volumes with the machines' key.
pub(super) fn csi_driver(name: &str, driver_config: Value) -> ManifestFile {
    let body = json!({
        "spec": {"driverConfig": driver_config, "managementState": "Managed"},
        "status": {"readyReplicas": 0},
    });
    let driver = object("operator.openshift.io/v1", "ClusterCSIDriver", name, body);
    ManifestFile::new("manifests/cluster-csi-driver-config.yaml", driver)
}

/// Whether the platform's defaults, or any of the pools, set this field for their machines.
pub(super) fn any_sets(config: &Config, pools: &[Pool], field: &str) -> bool {
    let is_set = |section: &Value| !section[field].is_null();
    is_set(config.platform.machine_defaults())
        || pools
            .iter()
            .any(|pool| is_set(&pool.platform[config.platform.name.name()]))
}
