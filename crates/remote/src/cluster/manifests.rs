//! Finds out which objects of the install directory's manifests do not exist in the cluster yet.

use super::{Api, ApiError, optional};
use crate::lenient::{self, lenient_structs};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResource;
use kube::{
    Resource,
    api::{ApiResource, DynamicObject, GetParams},
    core::{GroupVersion, Request},
};
use serde::de::IgnoredAny;
use serde_json::Value;
use std::collections::BTreeMap;

lenient_structs! {
    /// An object of any kind in a user's manifest, with the fields that are needed to look it up.
    #[serde(rename_all = "camelCase")]
    struct Manifest {
        api_version: String,
        kind: String,
        metadata: Metadata,
        spec: Spec,
    }

    struct Metadata {
        name: String,
        namespace: String,
    }

    #[serde(rename_all = "camelCase")]
    struct Spec {
        /// How long after a Job has finished the cluster deletes it.
        ttl_seconds_after_finished: Option<u64>,
    }
}

impl Manifest {
    /// Returns whether the object's absence shows that it has not been applied. That is not so for
    /// a Job that deletes itself, or for an object whose name the server generates.
    fn can_be_awaited(&self) -> bool {
        let deletes_itself = self.api_version == "batch/v1"
            && self.kind == "Job"
            && self.spec.ttl_seconds_after_finished.is_some();
        !deletes_itself && !self.metadata.name.is_empty()
    }
}

/// The objects that have not been seen in the cluster yet.
pub(super) struct AwaitedObjects(Vec<Manifest>);

impl AwaitedObjects {
    pub(super) fn new(objects: Vec<Value>) -> Self {
        let manifests = objects.into_iter().map(lenient::from_value);
        Self(manifests.filter(Manifest::can_be_awaited).collect())
    }

    /// Looks each object up, and returns a status message for each that does not exist. One that
    /// exists is not looked up again.
    pub(super) fn poll(&mut self, api: &Api) -> Result<Vec<String>, ApiError> {
        let mut groups = BTreeMap::new();
        for index in (0..self.0.len()).rev() {
            let object = &self.0[index];
            if !groups.contains_key(&object.api_version) {
                let resources = resources(api, &object.api_version)?;
                groups.insert(object.api_version.clone(), resources);
            }
            if exists(api, object, &groups[&object.api_version])? {
                self.0.remove(index);
            }
        }
        let message =
            |object: &Manifest| format!("{} {} is not applied", object.kind, object.metadata.name);
        Ok(self.0.iter().map(message).collect())
    }
}

/// Returns the resources in one version of an API group, or none if the server does not know it.
fn resources(api: &Api, api_version: &str) -> Result<Vec<APIResource>, ApiError> {
    let list = api.call(|client| async move {
        if api_version.contains('/') {
            client.list_api_group_resources(api_version).await
        } else {
            client.list_core_api_resources(api_version).await
        }
    });
    Ok(optional(list)?.unwrap_or_default().resources)
}

/// Returns whether `object` exists in the cluster. `resources` are those of its API group.
fn exists(api: &Api, object: &Manifest, resources: &[APIResource]) -> Result<bool, ApiError> {
    // A name with a slash, such as `pods/log`, is a subresource's.
    let is_its_own = |entry: &&APIResource| entry.kind == object.kind && !entry.name.contains('/');
    let resource = resources.iter().find(is_its_own);
    let (Some(resource), Ok(group)) = (resource, object.api_version.parse::<GroupVersion>()) else {
        return Ok(false);
    };
    let namespace = match object.metadata.namespace.as_str() {
        "" => "default",
        named => named,
    };
    let kind = ApiResource::from_gvk_with_plural(&group.with_kind(&object.kind), &resource.name);
    let path = DynamicObject::url_path(&kind, resource.namespaced.then_some(namespace));
    let request = Request::new(path).get(&object.metadata.name, &GetParams::default());
    Ok(optional(api.send::<IgnoredAny>(request))?.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn only_an_object_that_stays_and_has_a_name_is_awaited() {
        let (named, expiring) = (json!({"name": "a"}), json!({"ttlSecondsAfterFinished": 0}));
        let cases = [
            ("batch/v1", &named, &json!({}), true),
            (
                "batch/v1",
                &named,
                &json!({"ttlSecondsAfterFinished": null}),
                true,
            ),
            ("batch/v1", &named, &expiring, false),
            ("example.com/v1", &named, &expiring, true),
            (
                "batch/v1",
                &json!({"generateName": "a-"}),
                &json!({}),
                false,
            ),
        ];
        for (version, metadata, spec, is_awaited) in cases {
            let job =
                json!({"apiVersion": version, "kind": "Job", "metadata": metadata, "spec": spec});
            let awaited = AwaitedObjects::new(vec![job.clone()]);
            assert_eq!(!awaited.0.is_empty(), is_awaited, "{job}");
        }
    }
}
