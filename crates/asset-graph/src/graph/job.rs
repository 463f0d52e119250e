//! An asset with its types erased, which is how the graph holds it and a run calls it.

use crate::{
    error::{Error, Result},
    fingerprint::Fingerprint,
};
use petgraph::graph::NodeIndex;
use serde_json::Value;
use std::{any::Any, collections::BTreeMap};

/// When an asset is generated: its [`Kind`](crate::Kind) without the output type. The scheduler
/// starts assets in the order of these variants, since inputs fail early and keys are slow to make.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lifecycle {
    /// The asset is generated on every run.
    Input,
    /// The asset's output, such as a key, is stored in the secrets file and reused until rotated.
    Identity,
    /// The asset's output, such as a certificate, is stored in the secrets file and reused until it
    /// is due for renewal or is rotated.
    Renewable,
    /// The asset is generated when something that it depends on changes.
    Derived,
}

impl Lifecycle {
    /// Returns whether an asset with this lifecycle has its output stored in the secrets file.
    pub(crate) fn is_kept(self) -> bool {
        matches!(self, Self::Identity | Self::Renewable)
    }
}

/// An asset's output with its type erased.
pub(crate) type AnyOutput = Box<dyn Any + Send + Sync>;

/// Looks up the outputs of the assets in a run. An asset reads its parents' outputs through this.
pub trait Outputs {
    /// Returns the output of the asset at `node`. If the asset was skipped as up to date, so that
    /// its output is not in memory, the output is produced now.
    fn output(&self, node: NodeIndex) -> Result<&AnyOutput>;
}

/// The type-erased form of an [`Asset`](crate::Asset) in a graph, through which a run calls it.
pub(crate) trait Job: Send + Sync {
    /// Makes the asset's output from its parents' outputs.
    fn generate(&self, outputs: &dyn Outputs) -> Result<AnyOutput>;
    /// Returns why `kept`, the output stored by an earlier run, must be generated again, or `None`
    /// to reuse it.
    fn renewal(&self, kept: &AnyOutput, outputs: &dyn Outputs) -> Result<Option<String>>;
    /// Hashes an output of this asset.
    fn fingerprint(&self, output: &AnyOutput) -> Result<Fingerprint>;
    /// Returns the hash of each part of `output` that
    /// [`Asset::name_parts`](crate::Asset::name_parts) names, by the part's name.
    fn parts(&self, output: &AnyOutput) -> Result<BTreeMap<String, Fingerprint>>;
    /// Converts an output to JSON for the secrets file. Fails if this kind of asset is not stored
    /// there.
    fn save(&self, output: &AnyOutput) -> Result<Value>;
    /// Converts a JSON entry of the secrets file back to an output. Returns `None` if the entry is
    /// damaged, or if this kind of asset is not stored there.
    fn load(&self, saved: &Value) -> Option<AnyOutput>;
}

/// Returns an output as a `T`, or an error if it has another type.
pub(crate) fn downcast<T: 'static>(output: &AnyOutput) -> Result<&T> {
    output
        .downcast_ref()
        .ok_or_else(|| Error::failed(format!("an output is not a {}", std::any::type_name::<T>())))
}
