//! The DNS names and URLs of the cluster's API server.

use install_config::Config;

/// Returns the name by which users reach the API server.
pub(super) fn external_host(config: &Config) -> String {
    format!("api.{}", config.cluster_domain())
}

/// Returns the name by which nodes reach the API server and the machine config server.
pub(super) fn internal_host(config: &Config) -> String {
    format!("api-int.{}", config.cluster_domain())
}

/// Returns the API server's URL for users.
pub(super) fn external_url(config: &Config) -> String {
    format!("https://{}:6443", external_host(config))
}

/// Returns the API server's URL for nodes.
pub(super) fn internal_url(config: &Config) -> String {
    format!("https://{}:6443", internal_host(config))
}
