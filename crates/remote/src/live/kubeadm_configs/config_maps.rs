//! Reads and writes kubeadm's ConfigMaps.

use super::{Component, ConfigChange, StoredConfigs};
use crate::cluster::{Api, ApiError, Error};
use k8s_openapi::api::{
    apps::v1::DaemonSet,
    core::v1::{ConfigMap, PodSpec},
};
use kube::{
    Resource, ResourceExt,
    api::{Patch, PatchParams},
    core::Request,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The namespace of kubeadm's ConfigMaps and of kube-proxy.
pub(crate) const NAMESPACE: &str = "kube-system";
/// The name of kube-proxy's DaemonSet, and of its container.
pub(crate) const PROXY: &str = "kube-proxy";
/// The annotation that kube-proxy's ConfigMap has from a change until every pod runs with it. By it,
/// the next run finishes the work of one that was killed.
pub(crate) const RESTART_PENDING: &str = "installer/restart-pending";

/// Reads what kubeadm has stored in the cluster.
pub(crate) fn read(api: &Api) -> Result<StoredConfigs, Error> {
    let required = |component: Component| {
        let config_map = api.get(Some(NAMESPACE), component.config_map());
        let doing = format!("read the ConfigMap {NAMESPACE}/{}", component.config_map());
        let config_map = config_map.map_err(|error| api.error(&doing, error))?;
        Ok(text(&config_map, component).unwrap_or_default())
    };
    let mut stored = StoredConfigs {
        cluster: required(Component::Cluster)?,
        kubelet: required(Component::Kubelet)?,
        ..StoredConfigs::default()
    };
    let failed = |error| api.error("read kube-proxy's ConfigMap and DaemonSet", error);
    let config_map = api.find::<ConfigMap>(Some(NAMESPACE), Component::Proxy.config_map());
    let daemon_set = api.find::<DaemonSet>(Some(NAMESPACE), PROXY);
    if let Some(config_map) = config_map.map_err(failed)?
        && let Some(daemon_set) = daemon_set.map_err(failed)?
        && let Some(text) = text(&config_map, Component::Proxy)
    {
        let pod = daemon_set.spec.and_then(|spec| spec.template.spec);
        stored.proxy = Some(text);
        stored.proxy_image = proxy_image(pod.as_ref()).map(String::from);
        stored.proxy_needs_restart = config_map.annotations().contains_key(RESTART_PENDING);
    }
    Ok(stored)
}

/// Stores the changed document. A second call changes nothing.
pub(crate) fn write(api: &Api, change: &ConfigChange) -> Result<(), Error> {
    let name = change.component.config_map();
    let changes = json!({"data": {change.component.key(): change.text}});
    let doing = format!("update the ConfigMap {NAMESPACE}/{name}");
    patch::<ConfigMap>(api, name, changes).map_err(|error| api.error(&doing, error))?;
    Ok(())
}

/// Returns the image of the container `kube-proxy` in a pod.
pub(crate) fn proxy_image(pod: Option<&PodSpec>) -> Option<&str> {
    let container = pod?
        .containers
        .iter()
        .find(|container| container.name == PROXY);
    container?.image.as_deref()
}

fn text(config_map: &ConfigMap, component: Component) -> Option<String> {
    config_map.data.as_ref()?.get(component.key()).cloned()
}

/// Merges `changes` into the object `name`, and returns the result. The server's message is left
/// out of an error, since it may quote the document.
pub(crate) fn patch<K>(api: &Api, name: &str, changes: Value) -> Result<K, ApiError>
where
    K: Resource<DynamicType = ()> + DeserializeOwned,
{
    let options = PatchParams {
        field_manager: Some("installer".into()),
        ..PatchParams::default()
    };
    let collection = Request::new(K::url_path(&(), Some(NAMESPACE)));
    let request = collection.patch(name, &options, &Patch::Strategic(changes));
    api.send(request).map_err(|error| match error {
        ApiError::Rejected { code, .. } => ApiError::Rejected {
            code,
            message: String::new(),
        },
        other => other,
    })
}
