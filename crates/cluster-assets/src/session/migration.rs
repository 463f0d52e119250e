//! Recovers a cluster's settings from its generated files, when `state/lock.json` does not record
//! them.
//!
//! Version 0.1 recorded no settings, and its directories must open in every later release.

use crate::{
    distributions::kubernetes::kubeadm_files::{ENCRYPTION_FLAG, INIT_PATH},
    foundation::history::{FixedSettings, Remembered, comma_separated},
};
use asset_graph::Store;
use install_config::Distribution;
use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};
use std::collections::BTreeMap;

/// The fields of kubeadm's ClusterConfiguration from which a cluster's version and immutable
/// settings are recovered.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClusterConfiguration {
    cluster_name: String,
    control_plane_endpoint: String,
    kubernetes_version: String,
    networking: KubeadmNetworking,
    #[serde(default)]
    api_server: ApiServer,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KubeadmNetworking {
    pod_subnet: String,
    service_subnet: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ApiServer {
    extra_args: Vec<Named>,
}

/// Any YAML mapping with a `name` field. Its other fields are ignored.
#[derive(Deserialize)]
struct Named {
    name: String,
}

/// The ConfigMap in which an OpenShift cluster keeps its install config.
#[derive(Deserialize)]
struct ClusterConfigMap {
    data: ClusterConfigData,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct ClusterConfigData {
    install_config: String,
}

/// The immutable settings in the copy of the install config that `manifests/cluster-config.yaml`
/// holds.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InstallConfigCopy {
    metadata: Named,
    base_domain: String,
    platform: BTreeMap<String, IgnoredAny>,
    networking: OpenShiftNetworking,
    #[serde(default)]
    fips: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpenShiftNetworking {
    cluster_network: Vec<Network>,
    service_network: Vec<String>,
}

#[derive(Deserialize)]
struct Network {
    cidr: String,
}

/// Recovers the cluster's settings from the last generated kubeadm config or
/// `manifests/cluster-config.yaml`. Returns empty settings if neither can be read.
pub(super) fn from_generated_files(store: &Store) -> Remembered {
    from_kubeadm_files(store)
        .or_else(|| from_cluster_config(store))
        .unwrap_or_default()
}

fn from_kubeadm_files(store: &Store) -> Option<Remembered> {
    let cluster: ClusterConfiguration = first_fitting(&generated_text(store, INIT_PATH)?)?;
    let mut flags = cluster.api_server.extra_args.iter();
    let encrypts = flags.any(|flag| flag.name == ENCRYPTION_FLAG);
    Some(Remembered {
        fixed: FixedSettings {
            name: Some(cluster.cluster_name),
            endpoint: Some(cluster.control_plane_endpoint),
            pod_networks: Some(cluster.networking.pod_subnet),
            service_networks: Some(cluster.networking.service_subnet),
            encrypt_secrets: Some(encrypts.into()),
            ..FixedSettings::default()
        },
        kubernetes_version: Some(cluster.kubernetes_version.trim_start_matches('v').into()),
        first_node: first_node(store),
        ..Remembered::default()
    })
}

/// Returns the name of the host that runs `kubeadm init`: the one whose generated file in `hosts/`
/// equals `user-data/init.*`.
fn first_node(store: &Store) -> Option<String> {
    let init = store
        .generated()
        .find(|path| path.starts_with("user-data/init."))?;
    let init = store.last_generated(init)?;
    let mut hosts = store.generated().filter(|path| path.starts_with("hosts/"));
    let path = hosts.find(|path| store.last_generated(path).as_ref() == Some(&init))?;
    Some(path.strip_prefix("hosts/")?.rsplit_once('.')?.0.into())
}

fn from_cluster_config(store: &Store) -> Option<Remembered> {
    let text = generated_text(store, "manifests/cluster-config.yaml")?;
    let config_map: ClusterConfigMap = first_fitting(&text)?;
    let config: InstallConfigCopy = first_fitting(&config_map.data.install_config)?;
    let pods = config.networking.cluster_network.iter();
    Some(Remembered {
        fixed: FixedSettings {
            name: Some(config.metadata.name),
            base_domain: Some(config.base_domain.trim_end_matches('.').into()),
            distribution: Some(Distribution::Openshift.name().into()),
            platform: config.platform.into_keys().next(),
            pod_networks: Some(comma_separated(pods.map(|network| &network.cidr))),
            service_networks: Some(comma_separated(&config.networking.service_network)),
            fips: Some(config.fips.into()),
            ..FixedSettings::default()
        },
        ..Remembered::default()
    })
}

fn generated_text(store: &Store, path: &str) -> Option<String> {
    yaml::decode(&store.last_generated(path)?).ok()
}

/// Returns the first YAML document of a text that has the fields of `T`.
fn first_fitting<T: DeserializeOwned>(text: &str) -> Option<T> {
    let mut documents = yaml::documents(text).ok()?.into_iter();
    documents.find_map(|document| serde_json::from_value(document).ok())
}
