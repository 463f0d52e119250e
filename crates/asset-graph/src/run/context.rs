//! The state that the threads of a run share: its inputs, and the result of each asset so far.

use crate::{
    error::{Error, Result, guard::Guard},
    fingerprint::Fingerprint,
    graph::{dag::Graph, job::AnyOutput},
    run::{guards, reconcile::Reconciler, report::FileReport, request::Request},
    secrets::identity::Secrets,
    store::{cache::AssetRecord, directory::Store, locking::Access},
};
use petgraph::graph::NodeIndex;
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::{
    OnceLock,
    atomic::{AtomicBool, Ordering},
};

/// The state of one evaluation of an asset graph for an output directory, shared by its threads.
pub(super) struct Run<'a> {
    pub(super) store: &'a Store,
    pub(super) graph: &'a Graph,
    pub(super) request: &'a Request,
    pub(super) reconciler: Reconciler<'a>,
    /// The stored keys and IDs as they were at the start of the run. Empty if all are being
    /// rotated.
    pub(super) secrets: Secrets,
    /// The safety checks on the stored keys that have failed. Only a read-only run continues with
    /// any.
    pub(super) guards: Vec<Guard>,
    /// The progress of each asset, by the index of its node.
    pub(super) slots: Vec<Slot>,
}

/// Everything that a run finds out about one asset.
#[derive(Default)]
pub(super) struct Slot {
    /// Whether the asset succeeded, failed or was blocked. Unset until it has been evaluated, and
    /// for good if the run is aborted first.
    pub(super) status: OnceLock<Status>,
    /// The asset's output. If the asset is up to date in the cache or outputs files, this is
    /// usually filled in only when a dependent asset asks for it.
    pub(super) output: OnceLock<std::result::Result<AnyOutput, Box<Error>>>,
    /// Whether the asset's `generate` was called.
    pub(super) generated: AtomicBool,
    pub(super) explanation: Explanation,
}

/// Memoized results on whether and why one asset has changed since the last run. They are cached
/// since an asset may have thousands of parents or files, and as many children that ask.
#[derive(Default)]
pub(super) struct Explanation {
    pub(super) has_changed: OnceLock<bool>,
    /// The changed input assets, such as the config, whose change reaches this asset through a path
    /// of changed assets.
    pub(super) changed_inputs: OnceLock<BTreeSet<NodeIndex>>,
    /// The names of the changed assets along one dependency path that ends at this asset, each with
    /// an optional note such as `(rotated)`.
    pub(super) chain: OnceLock<Vec<String>>,
    /// A short note on why the asset has changed although none of its parents has, such as "new".
    pub(super) first_cause: OnceLock<String>,
}

/// The result of evaluating one asset in a run.
pub(super) enum Status {
    /// The asset succeeded. If it was up to date, only the hash of its output may be in memory.
    Done(Box<AssetResult>),
    /// The asset was skipped, because a parent did not succeed or the stored secrets cannot be
    /// read.
    Blocked,
    /// The asset or the merge of its files returned an error.
    Failed(Box<Error>),
}

/// The result of one successful asset: its cache entry, its files, and any new stored secret.
#[derive(Default)]
pub(super) struct AssetResult {
    /// The hashes of the asset's inputs and output, to be saved in `state/cache.json`.
    pub(super) record: AssetRecord,
    /// A report on each file that the asset generates.
    pub(super) files: Vec<FileReport>,
    /// The asset's new entry for the secrets file, or `None` to leave the file as it is. JSON
    /// `null` removes the existing entry.
    pub(super) entry: Option<Value>,
    /// Why the asset's entry in the secrets file was replaced, such as "rotated", or `None` if it
    /// was not.
    pub(super) reason: Option<String>,
    /// Whether the output is, or depends on, a throwaway value that stands in for an unreadable
    /// secret.
    pub(super) is_placeholder: bool,
}

impl<'a> Run<'a> {
    /// Prepares a run, after the safety checks on the stored keys. If a check fails, that is an
    /// error for a writable store; a read-only run records it and continues.
    pub(super) fn new(store: &'a Store, graph: &'a Graph, request: &'a Request) -> Result<Self> {
        if request.placeholders && store.access == Access::Write {
            return Err(Error::failed("a run with placeholder keys cannot write"));
        }
        let (secrets, guards) = guards::check(store, request)?;
        if let (Access::Write | Access::DryRun, Some(guard)) = (store.access, guards.first()) {
            return Err(guard.clone().into());
        }
        Ok(Self {
            store,
            graph,
            request,
            reconciler: Reconciler::new(store, request, graph)?,
            secrets,
            guards,
            slots: graph.dag.node_indices().map(|_| Slot::default()).collect(),
        })
    }

    /// Returns the result of the asset at `node`, or `None` if it has not finished successfully.
    pub(super) fn result(&self, node: NodeIndex) -> Option<&AssetResult> {
        match self.slots[node.index()].status.get()? {
            Status::Done(result) => Some(result),
            Status::Blocked | Status::Failed(_) => None,
        }
    }

    pub(super) fn was_generated(&self, node: NodeIndex) -> bool {
        self.slots[node.index()].generated.load(Ordering::Relaxed)
    }

    /// Returns the cache entry of the asset at `node`, if its input hash at the last run equals
    /// `inputs`. That hash covers the parents' outputs, not their inputs, so a parent that is
    /// generated again with the same output leaves its children up to date.
    pub(super) fn unchanged(&self, node: NodeIndex, inputs: &Fingerprint) -> Option<&AssetRecord> {
        self.last_record(node)
            .filter(|record| record.inputs == *inputs)
    }

    /// Returns the input and output hashes that the asset at `node` had at the last run, if cached.
    pub(super) fn last_record(&self, node: NodeIndex) -> Option<&AssetRecord> {
        self.store.cache().records.get(&self.graph.dag[node].name)
    }
}
