//! Compares the documents of `kubeadm/init.yaml` with the copies that kubeadm keeps in ConfigMaps,
//! and updates those copies. Nodes read them when they join, and `kubeadm upgrade` does too.

mod config_maps;
mod defaults;
mod refusals;
mod settings;

pub(crate) use config_maps::{NAMESPACE, PROXY, RESTART_PENDING, patch, proxy_image, read, write};

use crate::cluster::{Error, Kind};
use cluster_assets::desired::{DesiredCluster, DesiredObject};
use serde_json::Value;
use settings::Settings;

/// The subject of one of kubeadm's ConfigMaps in `kube-system`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Component {
    /// The ClusterConfiguration: the control plane, etcd and the add-ons.
    Cluster,
    /// The KubeletConfiguration that all nodes share.
    Kubelet,
    /// The KubeProxyConfiguration.
    Proxy,
}

/// What kubeadm has stored in the cluster.
#[derive(Clone, Default)]
pub(crate) struct StoredConfigs {
    /// The exact text of the ClusterConfiguration.
    pub cluster: String,
    /// The exact text of the KubeletConfiguration.
    pub kubelet: String,
    /// The exact text of the KubeProxyConfiguration, or `None` if the cluster lacks kube-proxy's
    /// ConfigMap or its DaemonSet.
    pub proxy: Option<String>,
    /// The image of kube-proxy's DaemonSet, or `None` if `proxy` is.
    pub proxy_image: Option<String>,
    /// Whether a run was killed after it changed kube-proxy's config, before it restarted the pods.
    pub proxy_needs_restart: bool,
}

/// A ConfigMap of kubeadm's that differs from the install directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfigChange {
    /// Which ConfigMap differs.
    pub component: Component,
    /// The settings that differ, such as `apiServer.extraArgs[audit-policy-file]`, without values.
    pub fields: Vec<String>,
    /// The document to store: the directory's, with kubeadm's defaults.
    pub text: String,
}

/// How kubeadm's ConfigMaps differ from the install directory.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct ConfigComparison {
    /// The ConfigMaps that differ.
    pub changes: Vec<ConfigChange>,
    /// The cluster's Kubernetes version according to kubeadm, such as `1.34.3`.
    pub version: String,
    /// A sentence for each change that would break the running cluster.
    pub refusals: Vec<String>,
}

impl Component {
    /// Returns the name of the component's ConfigMap.
    pub fn config_map(self) -> &'static str {
        match self {
            Self::Cluster => "kubeadm-config",
            Self::Kubelet => "kubelet-config",
            Self::Proxy => "kube-proxy",
        }
    }

    /// Returns the key under which the ConfigMap holds the document.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Cluster => "ClusterConfiguration",
            Self::Kubelet => "kubelet",
            Self::Proxy => "config.conf",
        }
    }
}

impl ConfigChange {
    /// Returns whether kubeadm must install CoreDNS and kube-proxy again for the change to take
    /// effect.
    pub fn changes_addons(&self) -> bool {
        let is_of_addons = |field: &String| {
            field == "imageRepository" || field.starts_with("dns.") || field.starts_with("proxy.")
        };
        self.component == Component::Cluster && self.fields.iter().any(is_of_addons)
    }
}

/// Compares the directory's kubeadm documents with the stored ones. kubeadm's defaults and its
/// spelling of a value make no difference, and a setting that was removed from the directory does.
pub(crate) fn compare(
    desired: &DesiredCluster,
    stored: &StoredConfigs,
) -> Result<ConfigComparison, Error> {
    let old_cluster = defaults::cluster(parse(Component::Cluster, &stored.cluster)?);
    let new_cluster = defaults::cluster(desired.cluster_config.clone());
    let old_kubelet = defaults::kubelet(parse(Component::Kubelet, &stored.kubelet)?, &old_cluster);
    let new_kubelet = defaults::kubelet(desired.kubelet_config.clone(), &new_cluster);
    let old_proxy = match &stored.proxy {
        Some(text) if has_kubeadms_proxy(desired) => Some(parse(Component::Proxy, text)?),
        _ => None,
    };
    let old_proxy = old_proxy.map(|document| defaults::proxy(document, &old_cluster));
    let new_proxy = desired.proxy_config.clone().unwrap_or_default();
    let new_proxy = defaults::proxy(new_proxy, &new_cluster);

    let version = old_cluster["kubernetesVersion"].as_str();
    let mut comparison = ConfigComparison {
        version: version.unwrap_or_default().trim_start_matches('v').into(),
        ..ConfigComparison::default()
    };
    comparison.add(Component::Cluster, &old_cluster, new_cluster, false)?;
    comparison.add(Component::Kubelet, &old_kubelet, new_kubelet, false)?;
    if let Some(old) = old_proxy {
        comparison.add(
            Component::Proxy,
            &old,
            new_proxy,
            stored.proxy_needs_restart,
        )?;
    }
    Ok(comparison)
}

impl ConfigComparison {
    /// Adds the change from the stored document `old` to the directory's `new`, and its refusals.
    /// With `is_unfinished`, there is a change even if they are the same.
    fn add(
        &mut self,
        component: Component,
        old: &Value,
        new: Value,
        is_unfinished: bool,
    ) -> Result<(), Error> {
        let new = defaults::with_choices_of(component, old, new);
        let (before, after) = (Settings::of(old), Settings::of(&new));
        self.refusals
            .extend(refusals::of(component, &before, &after));
        let mut fields = before.differences(&after);
        if fields.is_empty() && is_unfinished {
            fields.push("pod restart not finished".into());
        }
        if !fields.is_empty() {
            let text = yaml::to_string(&new).map_err(|_| {
                let problem = format!("cannot write {} as YAML", component.config_map());
                Error::new(Kind::Failed, problem, "check kubeadm/init.yaml")
            })?;
            self.changes.push(ConfigChange {
                component,
                fields,
                text,
            });
        }
        Ok(())
    }
}

/// Returns whether kube-proxy's ConfigMap follows `kubeadm/init.yaml`. It does not if the add-on is
/// disabled, or if `manifests/` has a ConfigMap of that name.
fn has_kubeadms_proxy(desired: &DesiredCluster) -> bool {
    let is_its_config_map = |DesiredObject { value, .. }: &DesiredObject| {
        value["kind"] == "ConfigMap"
            && value["metadata"]["namespace"] == config_maps::NAMESPACE
            && value["metadata"]["name"] == Component::Proxy.config_map()
    };
    desired.cluster_config["proxy"]["disabled"] != true
        && !desired.objects.iter().any(is_its_config_map)
}

/// Parses a stored document. The parser's message is left out, since it may quote a value.
fn parse(component: Component, text: &str) -> Result<Value, Error> {
    let documents = yaml::lenient_documents(text).unwrap_or_default();
    let document = documents.into_iter().next().filter(Value::is_object);
    document.ok_or_else(|| {
        let (name, key) = (component.config_map(), component.key());
        Error::new(
            Kind::Failed,
            format!("the ConfigMap kube-system/{name} has no YAML document under {key}"),
            format!("repair it with `kubectl edit configmap {name} --namespace kube-system`"),
        )
    })
}

#[cfg(test)]
mod tests;
