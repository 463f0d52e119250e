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

/// One evaluation of a graph against a store.
pub(super) struct Run<'a> {
    pub(super) store: &'a Store,
    pub(super) graph: &'a Graph,
    pub(super) request: &'a Request,
    pub(super) reconciler: Reconciler<'a>,
    /// The identity that the run starts from.
    pub(super) secrets: Secrets,
    /// The guards that were tripped. Only a run that reads goes on with any.
    pub(super) guards: Vec<Guard>,
    /// The progress of each asset, by the index of its node.
    pub(super) slots: Vec<Slot>,
}

/// Everything that a run finds out about one asset.
#[derive(Default)]
pub(super) struct Slot {
    /// How the visit to the asset ended. It stays empty if the run is aborted first.
    pub(super) status: OnceLock<Status>,
    /// The asset's output. For a cached asset or an output of files, it stays empty until a child
    /// asks for it.
    pub(super) output: OnceLock<std::result::Result<AnyOutput, Box<Error>>>,
    /// Whether the asset's `generate` was called.
    pub(super) generated: AtomicBool,
    pub(super) explanation: Explanation,
}

/// The answers to why an asset has changed. Each is worked out once and kept, since an asset may
/// have thousands of parents, files or parts, and as many children that ask.
#[derive(Default)]
pub(super) struct Explanation {
    pub(super) has_changed: OnceLock<bool>,
    /// The changed inputs from which a path of changed assets leads to the asset.
    pub(super) changed_inputs: OnceLock<BTreeSet<NodeIndex>>,
    /// The changed assets on one such path, each with a note, ending with the asset itself.
    pub(super) chain: OnceLock<Vec<String>>,
    /// What has happened to the asset if none of its parents has changed.
    pub(super) first_cause: OnceLock<String>,
}

/// The way in which the visit to an asset ended.
pub(super) enum Status {
    /// The asset's output is known, at least by its fingerprint.
    Done(Box<AssetResult>),
    /// The asset could not run, because a parent is not done or the identity cannot be read.
    Blocked,
    /// The asset or the merge of its files returned an error.
    Failed(Box<Error>),
}

/// What a finished asset contributes to the outcome.
#[derive(Default)]
pub(super) struct AssetResult {
    /// The asset's new record for the cache.
    pub(super) record: AssetRecord,
    /// A report for each file in the output.
    pub(super) files: Vec<FileReport>,
    /// The new entry for the secrets file, or `None` if the entry stays. Null removes the old
    /// entry.
    pub(super) entry: Option<Value>,
    /// The reason why a kept output was replaced, if it was.
    pub(super) reason: Option<String>,
    /// Whether the output is, or depends on, a placeholder for a secret that cannot be read.
    pub(super) is_placeholder: bool,
}

impl<'a> Run<'a> {
    /// Checks the guards, and prepares a run. A run that may write fails at the first guard.
    pub(super) fn new(store: &'a Store, graph: &'a Graph, request: &'a Request) -> Result<Self> {
        if request.placeholders && store.access == Access::Write {
            return Err(Error::failed("a run with stand-ins cannot write"));
        }
        let (secrets, guards) = guards::check(store, request)?;
        if let (Access::Write, Some(guard)) = (store.access, guards.first()) {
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

    /// Returns the result of an asset, or `None` if it is not done.
    pub(super) fn result(&self, node: NodeIndex) -> Option<&AssetResult> {
        match self.slots[node.index()].status.get()? {
            Status::Done(result) => Some(result),
            Status::Blocked | Status::Failed(_) => None,
        }
    }

    pub(super) fn was_generated(&self, node: NodeIndex) -> bool {
        self.slots[node.index()].generated.load(Ordering::Relaxed)
    }

    /// Returns the asset's record from the last run, if that has the same `inputs`. These cover the
    /// parents' outputs and not the parents' inputs, so a parent that was generated again with the
    /// same output leaves its children unchanged.
    pub(super) fn unchanged(&self, node: NodeIndex, inputs: &Fingerprint) -> Option<&AssetRecord> {
        self.last_record(node)
            .filter(|record| record.inputs == *inputs)
    }

    /// Returns the asset's record from the last run, if the cache has one.
    pub(super) fn last_record(&self, node: NodeIndex) -> Option<&AssetRecord> {
        self.store.cache().records.get(&self.graph.dag[node].name)
    }
}
