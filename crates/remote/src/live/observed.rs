//! Reads from the API everything that the plan needs to know about a cluster.

use super::{
    kubeadm_configs::{self, Component, ConfigComparison, StoredConfigs},
    nodes::{LiveNode, config_hash},
    objects::{self, ObjectChange},
    version::Version,
};
use crate::cluster::{Api, Error, Kind};
use cluster_assets::desired::DesiredCluster;
use k8s_openapi::api::core::v1::Node;

/// What a running cluster reports, beside its install directory.
pub(crate) struct Observed {
    /// The Nodes, sorted by name.
    pub(crate) nodes: Vec<LiveNode>,
    /// The objects of `manifests/` that differ from the cluster's.
    pub(crate) objects: Vec<ObjectChange>,
    /// How kubeadm's ConfigMaps differ from the directory.
    pub(crate) configs: ConfigComparison,
    /// The hash of the cluster's ClusterConfiguration.
    pub(crate) cluster_config: String,
    /// The hash of the cluster's KubeletConfiguration.
    pub(crate) kubelet_config: String,
    /// The image of kube-proxy, if the cluster has that add-on.
    pub(crate) proxy_image: Option<String>,
    /// The version in the cluster's ClusterConfiguration.
    pub(crate) version: Version,
    /// The version in the directory.
    pub(crate) desired_version: Version,
}

impl Observed {
    /// Reads the cluster, and changes nothing.
    pub(crate) fn read(api: &Api, desired: &DesiredCluster) -> Result<Self, Error> {
        let stored = kubeadm_configs::read(api)?;
        let configs = kubeadm_configs::compare(desired, &stored)?;
        let StoredConfigs {
            cluster,
            kubelet,
            proxy_image,
            ..
        } = stored;
        let mut nodes = Vec::new();
        api.for_each(None, "", |node: Node| nodes.push(LiveNode::from(node)))
            .map_err(|error| api.error("list the nodes", error))?;
        nodes.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(Self {
            nodes,
            objects: objects::compare(api, &desired.objects)?,
            cluster_config: config_hash(&cluster),
            kubelet_config: config_hash(&kubelet),
            proxy_image,
            version: version(&configs.version, "the ConfigMap kubeadm-config")?,
            desired_version: version(&desired.version, "kubeadm/init.yaml")?,
            configs,
        })
    }

    /// Returns whether the directory differs from the ConfigMap of `component`.
    pub(crate) fn differs(&self, component: Component) -> bool {
        let mut changes = self.configs.changes.iter();
        changes.any(|change| change.component == component)
    }
}

/// Parses the `kubernetesVersion` that `place` holds.
fn version(text: &str, place: &str) -> Result<Version, Error> {
    Version::parse(text).ok_or_else(|| {
        let problem =
            format!("kubernetesVersion in {place} is {text:?}, which is not a valid version");
        Error::new(Kind::Refused, problem, "use a version such as v1.34.3")
    })
}
