//! Reads and writes kubeadm's ConfigMaps, and updates kube-proxy's DaemonSet.

use super::{Component, ConfigChange, StoredConfigs};
use crate::cluster::{Api, ApiError, Error, optional};
use k8s_openapi::api::{apps::v1::DaemonSet, core::v1::ConfigMap};
use kube::{
    Resource, ResourceExt,
    api::{Patch, PatchParams},
    core::Request,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The namespace of kubeadm's ConfigMaps and of kube-proxy.
pub(super) const NAMESPACE: &str = "kube-system";
/// The name of kube-proxy's DaemonSet, and of its container.
const PROXY: &str = "kube-proxy";
/// The annotation that kube-proxy's ConfigMap has from a change until the pods' restart has begun.
const RESTART_PENDING: &str = "installer/restart-pending";
/// The annotation of kube-proxy's pods that holds the version of the ConfigMap that they started with.
const CONFIG_VERSION: &str = "installer/config-version";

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
        let mut containers = pod.into_iter().flat_map(|pod| pod.containers);
        let container = containers.find(|container| container.name == PROXY);
        stored.proxy = Some(text);
        stored.proxy_image = container.and_then(|container| container.image);
        stored.proxy_needs_restart = config_map.annotations().contains_key(RESTART_PENDING);
    }
    Ok(stored)
}

/// Stores the changed document. For kube-proxy, which reads its config only when it starts, this
/// also has the DaemonSet replace its pods. A second call changes nothing.
pub(crate) fn write(api: &Api, change: &ConfigChange) -> Result<(), Error> {
    let name = change.component.config_map();
    let written = match change.component {
        Component::Proxy => write_proxy(api, &change.text),
        component => {
            let changes = json!({"data": {component.key(): change.text}});
            patch::<ConfigMap>(api, name, changes).map(drop)
        }
    };
    let doing = format!("update the ConfigMap {NAMESPACE}/{name}");
    written.map_err(|error| api.error(&doing, error))
}

/// Stores kube-proxy's config and restarts its pods. Between the two the ConfigMap is marked, so
/// that the next run finishes the work of one that was killed.
fn write_proxy(api: &Api, new_text: &str) -> Result<(), ApiError> {
    let name = Component::Proxy.config_map();
    let old: ConfigMap = api.get(Some(NAMESPACE), name)?;
    let is_stored = text(&old, Component::Proxy).as_deref() == Some(new_text);
    if is_stored && !old.annotations().contains_key(RESTART_PENDING) {
        return Ok(());
    }
    let annotated = |key: &str, value: Value| json!({"metadata": {"annotations": {key: value}}});
    let mut changes = annotated(RESTART_PENDING, "true".into());
    changes["data"] = json!({Component::Proxy.key(): new_text});
    let new: ConfigMap = patch(api, name, changes)?;
    let template = annotated(CONFIG_VERSION, new.resource_version().into());
    optional(patch::<DaemonSet>(
        api,
        PROXY,
        json!({"spec": {"template": template}}),
    ))?;
    patch::<ConfigMap>(api, name, annotated(RESTART_PENDING, Value::Null)).map(drop)
}

/// Sets the image of kube-proxy's DaemonSet, which then replaces its pods one at a time.
pub(crate) fn set_proxy_image(api: &Api, image: &str) -> Result<(), Error> {
    let pod = json!({"spec": {"containers": [{"name": PROXY, "image": image}]}});
    patch::<DaemonSet>(api, PROXY, json!({"spec": {"template": pod}}))
        .map(drop)
        .map_err(|error| api.error("update the image of kube-proxy", error))
}

fn text(config_map: &ConfigMap, component: Component) -> Option<String> {
    config_map.data.as_ref()?.get(component.key()).cloned()
}

/// Merges `changes` into the object `name`, and returns the result. The server's message is left
/// out of an error, since it may quote the document.
fn patch<K>(api: &Api, name: &str, changes: Value) -> Result<K, ApiError>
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
