//! The directed acyclic graph of assets, and the queries on it.

use crate::{
    error::{Error, Result},
    fingerprint::Fingerprint,
    graph::job::{Job, Lifecycle},
};
use petgraph::{
    Direction,
    algo::tarjan_scc,
    graph::{DiGraph, NodeIndex},
};
use std::collections::{BTreeMap, BTreeSet};

/// One asset in the graph.
pub(crate) struct Vertex {
    pub(crate) name: String,
    pub(crate) lifecycle: Lifecycle,
    /// The hash of the asset's own fields, as opposed to the output that it generates.
    pub(crate) value_fingerprint: Fingerprint,
    /// The name of the asset's Rust type, used to detect two different assets with the same name.
    pub(super) type_name: &'static str,
    pub(crate) work: Work,
}

/// How a node of the graph gets its output: by running an asset, or by reading a folder.
pub(crate) enum Work {
    /// A temporary value, which a vertex has while its parents are still being added to the graph.
    Unplanned,
    /// The output comes from calling the asset's `generate`.
    Job(Box<dyn Job>),
    /// The output is the list of files that the user has added to the named folder.
    Listing(&'static str),
    /// The output is the user's edits to the generated files in the named folder.
    Edits {
        folder: &'static str,
        /// Whether the files that the user has left as they were are listed too.
        lists_unedited: bool,
    },
}

/// The dependency graph of the assets that the requested build targets need. Each edge runs from a
/// dependency (the parent) to the asset that uses it (the child).
#[derive(Default)]
pub struct Graph {
    pub(crate) dag: DiGraph<Vertex, ()>,
    pub(crate) by_name: BTreeMap<String, NodeIndex>,
    /// The build targets: the names of the asset groups that were passed to [`Graph::plan`].
    pub(crate) targets: BTreeSet<String>,
}

impl Graph {
    /// Fails with the names of the assets in a cycle, if there is one.
    pub(super) fn check_for_cycles(&self) -> Result<()> {
        for nodes in tarjan_scc(&self.dag) {
            if nodes.len() > 1 || self.dag.contains_edge(nodes[0], nodes[0]) {
                let mut names: Vec<String> = nodes
                    .iter()
                    .map(|node| self.dag[*node].name.clone())
                    .collect();
                names.sort();
                return Err(Error::Cycle(names));
            }
        }
        Ok(())
    }

    /// Returns each asset's name with its parents' names, both sorted.
    pub fn assets(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        self.by_name.iter().map(|(name, node)| {
            (
                name.as_str(),
                self.parents(*node)
                    .into_iter()
                    .map(|parent| self.dag[parent].name.as_str())
                    .collect(),
            )
        })
    }

    /// Returns the sorted names of the assets whose output is stored in the secrets file, such as
    /// keys and certificates. These are the names that the user can rotate.
    pub fn identity(&self) -> impl Iterator<Item = &str> {
        let vertices = self.by_name.values().map(|node| &self.dag[*node]);
        vertices
            .filter(|vertex| vertex.lifecycle.is_kept())
            .map(|vertex| vertex.name.as_str())
    }

    /// Returns the sorted names of the assets that read something from outside the graph, such as
    /// the config or the files that the user has added.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        let vertices = self.by_name.values().map(|node| &self.dag[*node]);
        vertices
            .filter(|vertex| vertex.lifecycle == Lifecycle::Input)
            .map(|vertex| vertex.name.as_str())
    }

    /// Returns the parents of `node`, each once, sorted by name.
    pub(crate) fn parents(&self, node: NodeIndex) -> Vec<NodeIndex> {
        let mut parents: Vec<_> = self
            .dag
            .neighbors_directed(node, Direction::Incoming)
            .collect();
        parents.sort_by_key(|parent| &self.dag[*parent].name);
        parents.dedup();
        parents
    }

    /// Returns the folders to which the user may add files, which are those that an
    /// [`Added`](crate::Added) parent names.
    pub(crate) fn listed_folders(&self) -> impl Iterator<Item = &'static str> {
        self.dag.node_weights().filter_map(|node| match node.work {
            Work::Listing(folder) => Some(folder),
            _ => None,
        })
    }
}
