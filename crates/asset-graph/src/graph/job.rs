//! An asset with its types erased, which is how the graph holds it and a run calls it.

use crate::{
    error::{Error, Result},
    fingerprint::Fingerprint,
};
use petgraph::graph::NodeIndex;
use serde_json::Value;
use std::{any::Any, collections::BTreeMap};

/// In the order in which ready assets are started: inputs fail fast, and the identity is slow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lifecycle {
    Input,
    Identity,
    Renewable,
    Derived,
}

impl Lifecycle {
    /// Whether the output is kept in the secrets file.
    pub(crate) fn is_kept(self) -> bool {
        matches!(self, Self::Identity | Self::Renewable)
    }
}

pub(crate) type AnyOutput = Box<dyn Any + Send + Sync>;

/// Gives a job the outputs of its parents.
pub trait Outputs {
    fn output(&self, node: NodeIndex) -> Result<&AnyOutput>;
}

/// An asset with its parents resolved and its types erased.
pub(crate) trait Job: Send + Sync {
    fn generate(&self, outputs: &dyn Outputs) -> Result<AnyOutput>;
    fn renewal(&self, kept: &AnyOutput, outputs: &dyn Outputs) -> Result<Option<String>>;
    fn fingerprint(&self, output: &AnyOutput) -> Result<Fingerprint>;
    fn parts(&self, output: &AnyOutput) -> Result<BTreeMap<String, Fingerprint>>;
    fn save(&self, output: &AnyOutput) -> Result<Value>;
    fn load(&self, saved: &Value) -> Option<AnyOutput>;
}

pub(crate) fn downcast<T: 'static>(output: &AnyOutput) -> Result<&T> {
    output
        .downcast_ref()
        .ok_or_else(|| Error::failed(format!("an output is not a {}", std::any::type_name::<T>())))
}
