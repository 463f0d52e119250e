//! Generates the files for `distribution: openshift`: the manifests, certificates and Ignition
//! configs that openshift-install would write.

/// Declares an asset that generates manifest files, and registers it to run for OpenShift clusters.
/// Its function returns `Result<Vec<ManifestFile>>`. The arguments name the assets that it depends
/// on, as in `asset!`:
///
/// ```text
/// manifest!(
///     /// Generates the Banner object.
///     Type = "name", function(config: InstallConfig)
/// );
/// ```
macro_rules! manifest {
    ($(#[$attribute:meta])* $type:ident = $name:literal, $generate:ident($($parents:tt)*)) => {
        asset!($(#[$attribute])* $type = $name, $generate($($parents)*)
            -> Vec<crate::shared::manifests::generated::ManifestFile>);
        asset_graph::register!(
            crate::foundation::groups::MANIFEST_FILES,
            |plan: crate::foundation::plan::Plan| plan
                .is_openshift()
                .then_some(crate::shared::manifests::generated::Written($type))
        );
    };
}

mod api_names;
mod bootstrap;
mod bootstrap_file;
mod bootstrap_mirrors;
pub(crate) mod bound_key;
pub(crate) mod certificates;
mod checks;
mod cloud_credentials;
mod cloud_provider_config;
mod cluster_config;
mod cluster_version;
mod crds;
mod disk_setup;
mod dns;
mod feature_gate;
mod fencing;
mod hosts;
mod infrastructure;
mod ingress;
pub(crate) mod install_record;
mod kube_cloud_config;
mod kubeadmin;
pub(crate) mod kubeconfigs;
mod machine_config_server;
mod machine_configs;
mod metadata;
pub(crate) mod mirror_sets;
pub(crate) mod mirrors;
mod network;
mod os_images;
mod pki_settings;
pub(crate) mod pointer;
pub(crate) mod proxy;
mod pull_secret;
mod role_edits;
pub(crate) mod role_ignition;
mod roles;
mod scheduler;
mod signers;
pub(crate) mod single_node;
mod tls;
mod var_partition;
