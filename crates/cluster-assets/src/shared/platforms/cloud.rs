//! What a platform's methods are given: the config, the facts and the credentials.

use crate::foundation::environment::Environment;
use asset_graph::{Error, Result};
use install_config::Config;
use serde::{Serialize, de::DeserializeOwned};
use std::sync::Arc;

/// A platform's facts, credentials or account, with their type erased. An asset has one output type
/// for all platforms, so each platform stores its struct in this and reads it back.
#[derive(Clone, Default, Hash)]
pub(crate) struct PlatformData(serde_yaml::Value);

impl PlatformData {
    pub(crate) fn of(value: &impl Serialize) -> Result<Self> {
        serde_yaml::to_value(value).map(Self).map_err(Error::failed)
    }

    /// Reads the data as a `T`. A failure is a bug, since user input was checked before it was
    /// stored.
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
    /// The facts that the platform asked for.
    pub(super) facts: PlatformData,
    /// The part of the credentials that is not secret.
    pub(super) account: PlatformData,
}

impl Cloud {
    /// Returns the user's name for a resource, or else the infra ID with a suffix.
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
