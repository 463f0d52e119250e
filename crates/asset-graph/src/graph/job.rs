//! An asset with its types erased, which is how the graph holds it and a run calls it.

use crate::{
    error::{Error, Result},
    fingerprint::Fingerprint,
};
use petgraph::graph::NodeIndex;
use serde_json::Value;
use std::{any::Any, collections::BTreeMap};

/// An asset's [`Kind`](crate::Kind) without its output type. Ready assets are started in the order
/// of these variants, since inputs fail early and the identity is slow to make.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lifecycle {
    /// The asset is generated on every run.
    Input,
    /// The asset is generated once, and then kept.
    Identity,
    /// The asset is kept until it asks to be renewed.
    Renewable,
    /// The asset is generated when something that it depends on changes.
    Derived,
}

impl Lifecycle {
    /// Returns whether the output is kept in the secrets file.
    pub(crate) fn is_kept(self) -> bool {
        matches!(self, Self::Identity | Self::Renewable)
    }
}

/// An asset's output with its type erased.
pub(crate) type AnyOutput = Box<dyn Any + Send + Sync>;

/// Access to the outputs of a run's assets, through which a job reads its parents.
pub trait Outputs {
    /// Returns the output of the asset at `node`. A cached asset is generated at this point, if its
    /// output is not in memory.
    fn output(&self, node: NodeIndex) -> Result<&AnyOutput>;
}

/// An asset with its parents resolved and its types erased.
pub(crate) trait Job: Send + Sync {
    /// Makes the asset's output from its parents' outputs.
    fn generate(&self, outputs: &dyn Outputs) -> Result<AnyOutput>;
    /// Returns the reason to replace the `kept` output, or `None` to keep it.
    fn renewal(&self, kept: &AnyOutput, outputs: &dyn Outputs) -> Result<Option<String>>;
    /// Hashes an output of this asset.
    fn fingerprint(&self, output: &AnyOutput) -> Result<Fingerprint>;
    /// Returns the fingerprint of each named part of an output.
    fn parts(&self, output: &AnyOutput) -> Result<BTreeMap<String, Fingerprint>>;
    /// Converts an output to its entry in the secrets file. Fails for an asset that is not kept.
    fn save(&self, output: &AnyOutput) -> Result<Value>;
    /// Converts an entry of the secrets file to an output. Returns `None` if the entry is damaged
    /// or the asset is not kept.
    fn load(&self, saved: &Value) -> Option<AnyOutput>;
}

/// Returns an output as a `T`, or an error if it has another type.
pub(crate) fn downcast<T: 'static>(output: &AnyOutput) -> Result<&T> {
    output
        .downcast_ref()
        .ok_or_else(|| Error::failed(format!("an output is not a {}", std::any::type_name::<T>())))
}
