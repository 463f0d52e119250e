//! Looks up the kinds that the cluster serves, and whether their objects have a namespace.

use super::ObjectId;
use crate::cluster::{Api, ApiError};
use kube::{
    Client,
    api::DynamicObject,
    discovery::{ApiResource, Discovery, Scope},
};
use std::collections::{BTreeMap, BTreeSet};

/// The kinds that the cluster serves.
#[derive(Default)]
pub(super) struct Catalog {
    /// Each kind's versions, by its name. Several API groups may use one name.
    kinds: BTreeMap<String, Vec<Served>>,
    /// The API groups that list no kind, because the server to which they are delegated is down.
    unavailable_groups: BTreeSet<String>,
}

/// One version of a kind that the cluster serves.
pub(super) struct Served {
    resource: ApiResource,
    pub(super) has_namespaces: bool,
}

impl Catalog {
    /// Reads all kinds by aggregated discovery, which takes two requests.
    pub(super) fn read(api: &Api) -> Result<Self, ApiError> {
        let discovery = api.call(|client| Discovery::new(client).run_aggregated())?;
        let mut catalog = Self::default();
        for group in discovery.groups() {
            for version in group.versions() {
                let resources = group.versioned_resources(version);
                if resources.is_empty() {
                    catalog.unavailable_groups.insert(group.name().into());
                }
                for (resource, capabilities) in resources {
                    catalog.add(resource, capabilities.scope == Scope::Namespaced);
                }
            }
        }
        Ok(catalog)
    }

    /// Adds one version of a kind.
    pub(super) fn add(&mut self, resource: ApiResource, has_namespaces: bool) {
        let versions = self.kinds.entry(resource.kind.clone()).or_default();
        versions.push(Served {
            resource,
            has_namespaces,
        });
    }

    /// Returns the object's kind in the object's own API version.
    pub(super) fn exact(&self, id: &ObjectId) -> Option<&Served> {
        let mut versions = self.kinds.get(&id.kind)?.iter();
        versions.find(|served| served.resource.api_version == id.api_version)
    }

    /// Returns the object's kind in the newest version of its API group.
    pub(super) fn newest(&self, id: &ObjectId) -> Option<&Served> {
        let mut versions = self.kinds.get(&id.kind)?.iter();
        versions.find(|served| served.resource.group == id.group())
    }

    /// Returns whether the object's API group exists, but cannot be asked at present.
    pub(super) fn is_unavailable(&self, id: &ObjectId) -> bool {
        self.unavailable_groups.contains(id.group())
    }

    /// Returns `id` with the namespace that the cluster gives the object, if its kind is known.
    pub(super) fn locate(&self, id: ObjectId) -> ObjectId {
        match self.newest(&id) {
            Some(served) => in_scope(id, served.has_namespaces),
            None => id,
        }
    }
}

impl Served {
    /// Returns a client for this kind's objects in the namespace of `id`.
    pub(super) fn objects(&self, client: Client, id: &ObjectId) -> kube::Api<DynamicObject> {
        match in_scope(id.clone(), self.has_namespaces).namespace {
            Some(namespace) => kube::Api::namespaced_with(client, &namespace, &self.resource),
            None => kube::Api::all_with(client, &self.resource),
        }
    }
}

/// Returns `id` with the namespace that kubectl would use: `default` if the object needs one and
/// names none, and none if its kind has no namespaces.
pub(super) fn in_scope(mut id: ObjectId, has_namespaces: bool) -> ObjectId {
    let named = id.namespace.take();
    id.namespace = has_namespaces.then(|| named.unwrap_or_else(|| "default".into()));
    id
}
