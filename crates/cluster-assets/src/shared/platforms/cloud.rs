//! What a platform's methods are given.

use crate::foundation::environment::Environment;
use asset_graph::{Error, Result};
use install_config::Config;
use serde::{Serialize, de::DeserializeOwned};
use std::sync::Arc;

/// Carries a platform's own struct through the graph, whose assets have one type for all platforms.
#[derive(Clone, Default, Hash)]
pub(crate) struct PlatformData(serde_yaml::Value);

pub(crate) use PlatformData as Record;

impl PlatformData {
    pub(crate) fn of(value: &impl Serialize) -> Result<Self> {
        serde_yaml::to_value(value).map(Self).map_err(Error::failed)
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T> {
        // The parser's own message may quote a secret.
        serde_yaml::from_value(self.0.clone())
            .map_err(|_| Error::failed(format!("a record is no {}", std::any::type_name::<T>())))
    }
}

/// All that is known of the cloud, and is no secret of it.
#[derive(Hash)]
pub(crate) struct Cloud {
    pub(crate) config: Arc<Config>,
    pub(crate) infra_id: String,
    /// Those that the platform asked for.
    pub(super) facts: PlatformData,
    /// What the platform took from its credentials.
    pub(super) account: PlatformData,
}

impl Cloud {
    /// The user's name for a resource, or else the infra ID with a suffix.
    pub(super) fn name_or(&self, name: Option<&String>, suffix: &str) -> String {
        match name {
            Some(name) => name.clone(),
            None => format!("{}{suffix}", self.infra_id),
        }
    }
}

/// What a platform needs to find its credentials.
pub(crate) struct CredentialSources<'a> {
    pub(super) config: &'a Config,
    pub(super) facts: &'a PlatformData,
    pub(super) environment: &'a Environment,
}
