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
    /// The fingerprint of the asset's value, as opposed to its output.
    pub(crate) value_fingerprint: Fingerprint,
    /// The name of the asset's Rust type, which tells apart two assets with the same name.
    pub(super) type_name: &'static str,
    pub(crate) work: Work,
}

/// The way in which a vertex gets its output.
pub(crate) enum Work {
    /// There is no way yet, because the asset's parents are still being planned.
    Unplanned,
    /// The asset generates the output.
    Job(Box<dyn Job>),
    /// The engine lists the files that the user has added to this folder.
    Listing(&'static str),
    /// The engine lists the user's edits to the generated files in this folder.
    Edits(&'static str),
}

/// The assets that some targets need. Edges run from parent to child.
#[derive(Default)]
pub struct Graph {
    pub(crate) dag: DiGraph<Vertex, ()>,
    pub(crate) by_name: BTreeMap<String, NodeIndex>,
    /// The names of the groups that the graph was planned for.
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

    /// Returns the sorted names of the assets that are kept in the secrets file, and so can be
    /// rotated.
    pub fn identity(&self) -> impl Iterator<Item = &str> {
        let vertices = self.by_name.values().map(|node| &self.dag[*node]);
        vertices
            .filter(|vertex| vertex.lifecycle.is_kept())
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
