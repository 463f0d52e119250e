//! Types and helpers that several platforms share.

use crate::{
    foundation::{json::unless_empty, sections::read_section},
    shared::{manifests::generated::ManifestFile, objects::object},
};
use asset_graph::Result;
use install_config::{Config, PlatformName, Pool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The link-local address of the clouds' instance metadata services.
pub(super) const METADATA_SERVICE: &str = "169.254.169.254";

sections! {
    /// A URL that overrides the default endpoint of one of the cloud's services.
    pub(super) struct ServiceEndpoint {
        pub(super) name: String,
        pub(super) url: String,
    }
}

/// Returns the machine settings that a pool has for a platform, without the platform's defaults.
pub(super) fn pool_settings<S: DeserializeOwned>(
    pool: &Pool,
    platform: PlatformName,
) -> Result<Option<S>> {
    pool.platform
        .get(platform.name())
        .map(read_section)
        .transpose()
}

/// Returns tags as a list of `key` and `value`, or null if there are none.
pub(super) fn key_value_list<'a>(
    tags: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Value {
    let entries = tags
        .into_iter()
        .map(|(key, value)| json!({"key": key, "value": value}));
    unless_empty(entries.collect::<Value>())
}

/// Returns the ClusterCSIDriver that makes the default storage class encrypt volumes with the
/// machines' key.
pub(super) fn csi_driver(name: &str, driver_config: Value) -> ManifestFile {
    let body = json!({
        "spec": {"driverConfig": driver_config, "managementState": "Managed"},
        "status": {"readyReplicas": 0},
    });
    let driver = object("operator.openshift.io/v1", "ClusterCSIDriver", name, body);
    ManifestFile::new("manifests/cluster-csi-driver-config.yaml", driver)
}

/// Returns whether `is_set` holds for the default machine settings, or for those of any compute pool.
pub(super) fn any_compute_pool<S: DeserializeOwned>(
    config: &Config,
    defaults: &S,
    is_set: impl Fn(&S) -> bool,
) -> bool {
    let pools = config.compute.iter();
    let mut settings = pools.filter_map(|pool| pool_settings(pool, config.platform.name).ok()?);
    is_set(defaults) || settings.any(|settings| is_set(&settings))
}
