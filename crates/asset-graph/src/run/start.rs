//! The entry point of a run: evaluates every asset of a graph, and returns what would change on
//! disk.

use crate::{
    error::Result,
    graph::{dag::Graph, schedule},
    run::{
        context::{Run, Status},
        outcome::Outcome,
        outputs::AssetOutputs,
        request::{Progress, Request},
    },
    store::{directory::Store, locking::Access},
};
use std::sync::atomic::{AtomicBool, Ordering};

impl Store {
    /// Works out what building `graph` would change, and writes nothing. `progress` is called after
    /// each asset, from any thread.
    pub fn run(
        &self,
        graph: &Graph,
        request: &Request,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome> {
        let (outcome, ()) = self.run_and_read(graph, request, progress, |_| ())?;
        Ok(outcome)
    }

    /// Does what [`Store::run`] does, and also returns what `read` makes of the assets' outputs.
    pub fn run_and_read<T>(
        &self,
        graph: &Graph,
        request: &Request,
        progress: &(dyn Fn(Progress) + Sync),
        read: impl FnOnce(&AssetOutputs) -> T,
    ) -> Result<(Outcome, T)> {
        let run = Run::new(self, graph, request)?;
        run.check_secrets_are_not_added()?;
        // A run that may write stops at the first failure. One that only reads reports all that it
        // can.
        let is_aborted = AtomicBool::new(false);
        schedule::visit(graph, |node| {
            if is_aborted.load(Ordering::Relaxed) {
                return;
            }
            if let (Status::Failed(_), Access::Write | Access::DryRun) =
                (run.visit(node), self.access)
            {
                is_aborted.store(true, Ordering::Relaxed);
            }
            progress(Progress {
                asset: &graph.dag[node].name,
                total: run.slots.len(),
            });
        });
        let value = read(&AssetOutputs(&run));
        Ok((run.into_outcome()?, value))
    }
}
