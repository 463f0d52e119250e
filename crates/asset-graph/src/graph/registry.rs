//! The [`register!`](crate::register) macro, with which an asset joins a group from anywhere in a
//! program.

use crate::{
    error::Result,
    graph::parents::Parents,
    graph::{asset::Asset, planner::Planner},
};
use petgraph::graph::NodeIndex;

/// Adds assets to a named group, which can be built as a target or used as a dependency. The
/// closure gets the program's input, such as its config, and returns an iterable of assets.
///
/// ```text
/// register!("manifests", |config: Config| config.is_openshift().then_some(Scheduler));
/// ```
#[macro_export]
macro_rules! register {
    ($group:expr, |$plan:ident: $type:ty| $assets:expr) => {
        $crate::inventory::submit! {
            $crate::Registration {
                group: $group,
                add: |planner| match planner.plan::<$type>() {
                    Some($plan) => planner.add_each($assets),
                    None => Ok(Vec::new()),
                },
            }
        }
    };
}

#[cfg(test)]
pub(crate) use register;

impl Planner<'_> {
    /// Adds `assets` and all that they depend on to the graph. Returns the node of each of
    /// `assets`.
    pub fn add_each<A: Asset>(
        &mut self,
        assets: impl IntoIterator<Item = A>,
    ) -> Result<Vec<NodeIndex>> {
        assets.into_iter().map(|asset| asset.plan(self)).collect()
    }
}
