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

pub(crate) struct Vertex {
    pub(crate) name: String,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) value_fingerprint: Fingerprint,
    pub(super) type_name: &'static str,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    /// Its parents are still being planned.
    Unplanned,
    Job(Box<dyn Job>),
    Listing(&'static str),
}

/// The assets that some targets need. Edges run from parent to child.
#[derive(Default)]
pub struct Graph {
    pub(crate) dag: DiGraph<Vertex, ()>,
    pub(crate) by_name: BTreeMap<String, NodeIndex>,
    pub(crate) targets: BTreeSet<String>,
}

impl Graph {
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

    /// Each asset's name with its parents' names, sorted.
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

    /// The names that can be rotated.
    pub fn identity(&self) -> impl Iterator<Item = &str> {
        let vertices = self.by_name.values().map(|node| &self.dag[*node]);
        vertices
            .filter(|vertex| vertex.lifecycle.is_kept())
            .map(|vertex| vertex.name.as_str())
    }

    pub(crate) fn parents(&self, node: NodeIndex) -> Vec<NodeIndex> {
        let mut parents: Vec<_> = self
            .dag
            .neighbors_directed(node, Direction::Incoming)
            .collect();
        parents.sort_by_key(|parent| &self.dag[*parent].name);
        parents.dedup();
        parents
    }

    pub(crate) fn listed_folders(&self) -> impl Iterator<Item = &'static str> {
        self.dag.node_weights().filter_map(|node| match node.work {
            Work::Listing(folder) => Some(folder),
            _ => None,
        })
    }
}
