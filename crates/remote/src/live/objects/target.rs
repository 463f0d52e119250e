//! The install directory's objects, each with the ID that it has in the cluster.

use super::{
    FIELD_MANAGER, ObjectId,
    catalog::{Catalog, in_scope},
    difference::items,
    failure::Failure,
};
use cluster_assets::desired::DesiredObject;
use kube::api::{DynamicObject, Patch, PatchParams};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// An object of the install directory.
pub(super) struct Target<'a> {
    /// The object's ID, with the namespace that it has in the cluster.
    pub(super) id: ObjectId,
    pub(super) file: &'a str,
    pub(super) value: &'a Value,
}

/// The result of a request about one object. The outer error is that of the connection, and the
/// inner one is the server's answer.
pub(super) type Answer<T> = kube::Result<Result<T, Failure>>;

impl<'a> Target<'a> {
    /// Returns an object with the ID that its file gives.
    pub(super) fn new(file: &'a str, value: &'a Value) -> Self {
        let id = ObjectId::of(value);
        Self { id, file, value }
    }

    /// Returns the directory's objects in order. Of two files for one object only the later one
    /// counts, as it did on the first node.
    pub(super) fn all(desired: &'a [DesiredObject], catalog: &Catalog) -> Vec<Self> {
        let as_written = |object: &'a DesiredObject| Self::new(&object.file, &object.value);
        let mut definitions: Vec<Self> = desired.iter().map(as_written).collect();
        definitions.retain(Self::is_definition);
        let mut targets = Vec::new();
        let mut seen = BTreeSet::new();
        for mut target in desired.iter().rev().map(as_written) {
            target.id = match definitions.iter().find(|crd| crd.defines(&target.id)) {
                Some(crd) => in_scope(target.id, crd.value["spec"]["scope"] == "Namespaced"),
                None => catalog.locate(target.id),
            };
            let id = target.id.clone();
            if seen.insert((id.group().to_owned(), id.kind, id.namespace, id.name)) {
                targets.push(target);
            }
        }
        targets.reverse();
        targets
    }

    fn is_definition(&self) -> bool {
        self.id
            .is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Returns whether this is a CustomResourceDefinition that serves the kind and version of `id`.
    pub(super) fn defines(&self, id: &ObjectId) -> bool {
        let spec = &self.value["spec"];
        let version = id.api_version.rsplit('/').next().unwrap_or_default();
        self.is_definition()
            && spec["group"] == id.group()
            && spec["names"]["kind"] == id.kind
            && items(&spec["versions"])
                .iter()
                .any(|entry| entry["name"] == version && entry["served"] == true)
    }

    /// Returns whether this is a Job that the cluster deletes once it has finished.
    pub(super) fn deletes_itself(&self) -> bool {
        self.id.is("batch", "Job") && self.value["spec"]["ttlSecondsAfterFinished"].is_number()
    }
}

/// Fetches the object `name`, or returns `None` if the cluster does not have it.
pub(super) async fn fetch(objects: &kube::Api<DynamicObject>, name: &str) -> Answer<Option<Value>> {
    match objects.get(name).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(Ok(None)),
        other => Ok(answer(other)?.map(Some)),
    }
}

/// Applies `body` server-side as the first node did, and returns the resulting object.
pub(super) async fn send(
    objects: &kube::Api<DynamicObject>,
    name: &str,
    body: &Value,
    is_dry_run: bool,
) -> Answer<Value> {
    let mut options = PatchParams::apply(FIELD_MANAGER)
        .force()
        .validation_strict();
    options.dry_run = is_dry_run;
    answer(objects.patch(name, &options, &Patch::Apply(body)).await)
}

/// Separates the server's refusal of one object from an error that would hit any request.
fn answer(result: kube::Result<DynamicObject>) -> Answer<Value> {
    match result {
        Ok(object) => Ok(Ok(json!(object))),
        Err(kube::Error::Api(status)) if status.code != 401 => Ok(Err(Failure::of(&status))),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kube::{api::GroupVersionKind, discovery::ApiResource};

    #[test]
    fn objects_get_the_namespace_that_they_have_in_the_cluster() {
        let mut catalog = Catalog::default();
        for (kind, has_namespaces) in [("Secret", true), ("Namespace", false)] {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", kind));
            catalog.add(resource, has_namespaces);
        }
        let files = yaml::documents(
            "[{apiVersion: v1, kind: Secret, metadata: {name: twice, namespace: default}},
              {apiVersion: v1, kind: Namespace, metadata: {name: a, namespace: ignored}},
              {apiVersion: v1, kind: Secret, metadata: {name: twice}},
              {apiVersion: a.io/v1, kind: Thing, metadata: {name: a}},
              {apiVersion: b.io/v1, kind: Thing, metadata: {name: a}},
              {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
               metadata: {name: things.a.io},
               spec: {group: a.io, scope: Namespaced, names: {kind: Thing},
                      versions: [{name: v1, served: true}]}}]",
        );
        let mut desired = Vec::new();
        for (index, value) in items(&files.unwrap()[0]).iter().cloned().enumerate() {
            let file = index.to_string();
            desired.push(DesiredObject { file, value });
        }
        let targets = Target::all(&desired, &catalog);
        let shown = |target: &Target| format!("{} {}", target.file, target.id);
        let expected = [
            "1 Namespace a",
            "2 Secret default/twice",
            "3 Thing default/a",
            "4 Thing a",
            "5 CustomResourceDefinition things.a.io",
        ];
        assert_eq!(targets.iter().map(shown).collect::<Vec<_>>(), expected);
    }
}
