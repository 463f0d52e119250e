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

pub(super) struct Run<'a> {
    pub(super) store: &'a Store,
    pub(super) graph: &'a Graph,
    pub(super) request: &'a Request,
    pub(super) reconciler: Reconciler<'a>,
    pub(super) secrets: Secrets,
    pub(super) guards: Vec<Guard>,
    /// By the index of each asset's node.
    pub(super) slots: Vec<Slot>,
}

#[derive(Default)]
pub(super) struct Slot {
    /// Stays empty if the run is given up first.
    pub(super) state: OnceLock<Status>,
    /// Stays empty for an unchanged asset, unless a child that has changed asks for it.
    pub(super) output: OnceLock<std::result::Result<AnyOutput, Box<Error>>>,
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

/// How the visit to an asset ended.
pub(super) enum Status {
    /// Its output is known, at least by fingerprint.
    Done(Box<AssetResult>),
    /// A parent is not done, or the asset is part of an identity that is out of reach.
    Blocked,
    /// The asset or the merge of its files returned an error.
    Failed(Box<Error>),
}

/// What an asset that is done adds to the outcome.
#[derive(Default)]
pub(super) struct AssetResult {
    pub(super) record: AssetRecord,
    pub(super) files: Vec<FileReport>,
    /// The new entry for the secrets file. Null removes the old one.
    pub(super) entry: Option<Value>,
    /// Why a kept output was replaced.
    pub(super) reason: Option<String>,
    /// Whether the output rests on something that was made up.
    pub(super) is_placeholder: bool,
}

impl<'a> Run<'a> {
    pub(super) fn new(store: &'a Store, graph: &'a Graph, request: &'a Request) -> Result<Self> {
        if request.stand_ins && store.access == Access::Write {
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

    pub(super) fn result(&self, node: NodeIndex) -> Option<&AssetResult> {
        match self.slots[node.index()].state.get()? {
            Status::Done(result) => Some(result),
            Status::Blocked | Status::Failed(_) => None,
        }
    }

    pub(super) fn was_generated(&self, node: NodeIndex) -> bool {
        self.slots[node.index()].generated.load(Ordering::Relaxed)
    }

    /// Early cut-off. `inputs` covers the parents' outputs and not their inputs, so a parent that
    /// was redone to the same result leaves its children unchanged.
    pub(super) fn unchanged(&self, node: NodeIndex, inputs: &Fingerprint) -> Option<&AssetRecord> {
        self.last_record(node)
            .filter(|record| record.inputs == *inputs)
    }

    pub(super) fn last_record(&self, node: NodeIndex) -> Option<&AssetRecord> {
        self.store.cache().records.get(&self.graph.dag[node].name)
    }
}
