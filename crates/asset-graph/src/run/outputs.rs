//! Lets the caller of a run read the outputs of its assets, such as those that are no files.

use crate::{
    error::{Error, Result},
    graph::{
        asset::Asset,
        job::{Outputs, downcast},
    },
    run::context::Run,
};

/// The outputs of a run's assets, as [`Store::run_and_read`](crate::Store::run_and_read) lends
/// them.
pub struct AssetOutputs<'a, 'run>(pub(super) &'a Run<'run>);

impl AssetOutputs<'_, '_> {
    /// Returns the output of `asset`, and generates it now if the run skipped it as up to date.
    /// Fails if the asset is not in the graph, or has not succeeded.
    pub fn get<A: Asset>(&self, asset: &A) -> Result<&A::Output> {
        let name = asset.name();
        match self.0.graph.by_name.get(&name) {
            Some(node) if self.0.result(*node).is_some() => downcast(self.0.output(*node)?),
            _ => Err(Error::failed(format!("the run has no output of {name}"))),
        }
    }
}
