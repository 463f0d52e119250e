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

choices! {
    /// The IP families of a cluster on AWS or Azure, and which of them comes first.
    pub(super) enum IpFamily {
        IPv4,
        DualStackIPv4Primary,
        DualStackIPv6Primary,
    }
}

sections! {
    /// A URL that overrides the default endpoint of one of the cloud's services.
    pub(super) struct ServiceEndpoint {
        pub(super) name: String,
        pub(super) url: String,
    }
}

/// Deserializes a machine pool's `platform.NAME` section, or returns `None` if the pool has none.
/// `defaultMachinePlatform` is not merged in.
pub(super) fn pool_settings<S: DeserializeOwned>(
    pool: &Pool,
    platform: PlatformName,
) -> Result<Option<S>> {
    pool.platform
        .get(platform.name())
        .map(read_section)
        .transpose()
}

/// Returns `tags` as a JSON array of `{"key": ..., "value": ...}` objects, or null if `tags` is
/// empty.
pub(super) fn key_value_list<'a>(
    tags: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Value {
    let entries = tags
        .into_iter()
        .map(|(key, value)| json!({"key": key, "value": value}));
    unless_empty(entries.collect::<Value>())
}

/// Returns the manifest of the ClusterCSIDriver called `name`. Callers put the machines' disk
/// encryption key in `driver_config`, so that the default storage class encrypts volumes with it.
pub(super) fn csi_driver(name: &str, driver_config: Value) -> ManifestFile {
    let body = json!({
        "spec": {"driverConfig": driver_config, "managementState": "Managed"},
        "status": {"readyReplicas": 0},
    });
    let driver = object("operator.openshift.io/v1", "ClusterCSIDriver", name, body);
    ManifestFile::new("manifests/cluster-csi-driver-config.yaml", driver)
}

/// Returns whether `is_set` is true of `defaults` (the config's `defaultMachinePlatform`), or of
/// the platform settings of any compute pool.
pub(super) fn any_compute_pool<S: DeserializeOwned>(
    config: &Config,
    defaults: &S,
    is_set: impl Fn(&S) -> bool,
) -> bool {
    let pools = config.compute.iter();
    let mut settings = pools.filter_map(|pool| pool_settings(pool, config.platform.name).ok()?);
    is_set(defaults) || settings.any(|settings| is_set(&settings))
}
