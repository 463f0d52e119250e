//! Tells which objects of oc-mirror's output cannot be created during an install, and prepares
//! its ClusterCatalogs for one.
//!
//! cluster-bootstrap retries each object until it is created, so one whose kind or namespace never
//! appears stops the install. oc-mirror's objects are known by their kind and their file's name.

use super::{
    notation::{Notation, frozen_documents},
    split::{Manifest, file_name},
};
use install_config::{Capabilities, Capability, Config, is_label_value};
use serde::Deserialize;

/// The namespace of the catalogs, which exists only with the capability `marketplace`.
pub(crate) const MARKETPLACE: &str = "openshift-marketplace";
/// The label in which a ClusterCatalog repeats its name.
const CATALOG_LABEL: &str = "olm.operatorframework.io/metadata.name";

/// Why an object is left out of the install, for the user to apply afterwards.
#[derive(Clone, Copy)]
pub(crate) enum Obstacle {
    /// The kind UpdateService comes with an optional operator.
    NoUpdateServiceOperator,
    /// The kind ClusterCatalog comes only once an operator runs on a node, and a bootstrap in place
    /// must end before there is one.
    NoNodeYet,
    /// The object's kind or namespace comes with this capability, which is off.
    CapabilityOff(Capability),
}

/// What the shipped objects say about the kinds and namespaces that an install will have.
#[derive(Default)]
pub(crate) struct Install {
    is_openshift: bool,
    is_in_place: bool,
    /// The optional components. `None` means all of them.
    capabilities: Option<Capabilities>,
    has_marketplace_namespace: bool,
    has_update_service_operator: bool,
}

impl Install {
    /// Describes the install that has these objects. `is_in_place` is what [`is_in_place`] returns.
    pub(crate) fn of<'a>(
        objects: impl IntoIterator<Item = &'a Manifest>,
        is_in_place: bool,
    ) -> Self {
        let mut install = Self {
            is_in_place,
            ..Self::default()
        };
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
                .or(self.is_in_place.then_some(Obstacle::NoNodeYet)),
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

    /// Gives a ClusterCatalog the label with its name, and leaves any other object as it is. Without
    /// the label, the API server calls a webhook to add it, which the bootstrap host cannot reach.
    pub(super) fn label_catalog(&self, manifest: &mut Manifest) -> Result<(), yaml::Error> {
        let Manifest {
            id, text, value, ..
        } = manifest;
        let is_catalog = id.kind == "ClusterCatalog" && id.group == "olm.operatorframework.io";
        if !self.is_openshift || !is_catalog || !is_label_value(&id.name) {
            return Ok(());
        }
        let mut frozen = frozen_documents(text)?.pop().unwrap_or_default();
        for object in [&mut frozen, value] {
            let labels = &mut object["metadata"]["labels"];
            if labels.is_object() || labels.is_null() {
                labels[CATALOG_LABEL] = id.name.as_str().into();
            }
        }
        *text = Notation::of(text).rewrite(text, &frozen)?;
        Ok(())
    }

    fn lacks(&self, capability: Capability) -> Option<Obstacle> {
        let is_on = self.capabilities.as_ref()?.contains(capability);
        (!is_on).then_some(Obstacle::CapabilityOff(capability))
    }
}

/// Returns whether the cluster's only node is its own bootstrap host.
pub(crate) fn is_in_place(config: &Config) -> bool {
    config.bootstrap_in_place.installation_disk.is_some()
}
