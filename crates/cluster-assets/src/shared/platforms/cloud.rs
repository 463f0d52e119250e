//! The inputs to a platform's methods: the config, the values from `platform-facts.yaml` and the
//! cloud credentials.

use crate::foundation::environment::Environment;
use asset_graph::{Error, Result};
use install_config::Config;
use serde::{Serialize, de::DeserializeOwned};
use std::sync::Arc;

/// A platform-specific struct with its type erased. It holds values from `platform-facts.yaml`,
/// cloud credentials, or their non-secret part. An asset has one output type for all platforms, so
/// each platform serializes its own struct into this and reads it back.
#[derive(Clone, Default, Hash)]
pub(crate) struct PlatformData(serde_yaml::Value);

impl PlatformData {
    pub(crate) fn of(value: &impl Serialize) -> Result<Self> {
        serde_yaml::to_value(value).map(Self).map_err(Error::failed)
    }

    /// Deserializes the stored value as a `T`. A failure is a bug, since user input was checked
    /// before it was stored.
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T> {
        // The parser's message is dropped, since it may quote a secret.
        serde_yaml::from_value(self.0.clone())
            .map_err(|_| Error::failed(format!("a record is no {}", std::any::type_name::<T>())))
    }
}

/// Everything that is known about the cluster's cloud, except for its secret credentials.
#[derive(Hash)]
pub(crate) struct Cloud {
    pub(crate) config: Arc<Config>,
    pub(crate) infra_id: String,
    /// The values that the platform requested from `platform-facts.yaml`.
    pub(super) facts: PlatformData,
    /// The non-secret part of the cloud credentials, such as Azure's subscription ID.
    pub(super) account: PlatformData,
}

impl Cloud {
    /// Returns a cloud resource's name: `name` if the config sets one, or else the infra ID (the
    /// cluster's unique prefix for resource names) followed by `suffix`.
    pub(super) fn name_or(&self, name: Option<&String>, suffix: &str) -> String {
        match name {
            Some(name) => name.clone(),
            None => format!("{}{suffix}", self.infra_id),
        }
    }
}

/// What a platform may read to find its credentials.
pub(crate) struct CredentialSources<'a> {
    pub(super) config: &'a Config,
    pub(super) facts: &'a PlatformData,
    pub(super) environment: &'a Environment,
}
