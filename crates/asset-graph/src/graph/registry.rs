//! The [`register!`](crate::register) macro, with which an asset joins a group from anywhere in a
//! program.

use crate::{
    error::Result,
    graph::parents::Parents,
    graph::{asset::Asset, planner::Planner},
};
use petgraph::graph::NodeIndex;

/// Adds the assets that an expression yields, given the plan, to a named group. A target is such a group.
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
    /// Adds `assets` and their ancestors to the graph, and returns the assets' nodes.
    pub fn add_each<A: Asset>(
        &mut self,
        assets: impl IntoIterator<Item = A>,
    ) -> Result<Vec<NodeIndex>> {
        assets.into_iter().map(|asset| asset.plan(self)).collect()
    }
}
