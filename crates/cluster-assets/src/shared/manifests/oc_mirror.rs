//! Tells which objects of oc-mirror's output cannot be created during an install.
//!
//! cluster-bootstrap retries each object until it is created, so one whose kind or namespace never
//! appears stops the install. oc-mirror's objects are known by their kind and their file's name.

use super::split::{Manifest, file_name};
use install_config::{Capabilities, Capability};
use serde::Deserialize;

/// The namespace of the catalogs, which exists only with the capability `marketplace`.
pub(crate) const MARKETPLACE: &str = "openshift-marketplace";

/// Why an object is left out of the install, for the user to apply afterwards.
#[derive(Clone, Copy)]
pub(crate) enum Obstacle {
    /// The kind UpdateService comes with an optional operator.
    NoUpdateServiceOperator,
    /// The kind ClusterCatalog comes only once an operator runs on the nodes. So does a webhook for
    /// it, which the bootstrap host's API server cannot reach.
    NoCatalogServer,
    /// The object's kind or namespace comes with this capability, which is off.
    CapabilityOff(Capability),
}

/// What the shipped objects say about the kinds and namespaces that an install will have.
#[derive(Default)]
pub(crate) struct Install {
    is_openshift: bool,
    /// The optional components. `None` means all of them.
    capabilities: Option<Capabilities>,
    has_marketplace_namespace: bool,
    has_update_service_operator: bool,
}

impl Install {
    /// Describes the install that has these objects.
    pub(crate) fn of<'a>(objects: impl IntoIterator<Item = &'a Manifest>) -> Self {
        let mut install = Self::default();
        for Manifest { id, value, .. } in objects {
            match id.kind.as_str() {
                "ClusterVersion" if id.group == "config.openshift.io" => {
                    install.is_openshift = true;
                    install.capabilities =
                        Capabilities::deserialize(&value["spec"]["capabilities"]).ok();
                }
                "Namespace" if id.name == MARKETPLACE => install.has_marketplace_namespace = true,
                "Subscription" if value["spec"]["name"] == "cincinnati-operator" => {
                    install.has_update_service_operator = true;
                }
                _ => {}
            }
        }
        install
    }

    /// Returns what keeps an object of oc-mirror's from being created during the install. Returns
    /// `None` if nothing does, or if the object is not oc-mirror's.
    pub(crate) fn obstacle(&self, manifest: &Manifest) -> Option<Obstacle> {
        if !self.is_openshift {
            return None;
        }
        let (id, file) = (&manifest.id, file_name(&manifest.file));
        match id.kind.as_str() {
            "UpdateService" if file == "updateService.yaml" => {
                let can_be_created = self.has_update_service_operator && !id.namespace.is_empty();
                (!can_be_created).then_some(Obstacle::NoUpdateServiceOperator)
            }
            "ClusterCatalog" if file.starts_with("cc-") => self
                .lacks(Capability::OperatorLifecycleManagerV1)
                .or(Some(Obstacle::NoCatalogServer)),
            "CatalogSource" if file.starts_with("cs-") || file.starts_with("catalogSource-") => {
                let needs_marketplace =
                    id.namespace == MARKETPLACE && !self.has_marketplace_namespace;
                let namespace = self.lacks(Capability::Marketplace);
                self.lacks(Capability::OperatorLifecycleManager)
                    .or(namespace.filter(|_| needs_marketplace))
            }
            _ => None,
        }
    }

    fn lacks(&self, capability: Capability) -> Option<Obstacle> {
        let is_on = self.capabilities.as_ref()?.contains(capability);
        (!is_on).then_some(Obstacle::CapabilityOff(capability))
    }
}
