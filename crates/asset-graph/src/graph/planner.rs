//! Builds the dependency graph, starting from the requested groups of assets (the targets) and
//! following each asset to its parents.

use crate::{
    error::{Error, Result},
    fingerprint::Fingerprint,
    graph::{
        dag::{Graph, Vertex, Work},
        job::{Job, Lifecycle},
    },
};
use petgraph::graph::NodeIndex;
use std::{
    any::Any,
    collections::{BTreeMap, btree_map::Entry},
};

impl Graph {
    /// Builds the graph of the assets that [`register!`](crate::register) adds to the groups
    /// `targets`, and of all their dependencies. `plan` is the program's input, such as its config.
    /// Fails on an unknown group, a cycle, or two different assets with one name.
    pub fn plan(plan: &impl Any, targets: &[impl AsRef<str>]) -> Result<Self> {
        let mut planner = Planner {
            plan,
            graph: Self::default(),
            children: Vec::new(),
            groups: BTreeMap::new(),
        };
        for target in targets {
            planner.graph.targets.insert(target.as_ref().into());
            planner.add_group(target.as_ref())?;
        }
        planner.graph.check_for_cycles()?;
        Ok(planner.graph)
    }
}

/// The record that one call of [`register!`](crate::register) creates: a group's name, and a
/// function that adds assets to that group. It is public only for that macro.
#[doc(hidden)]
pub struct Registration {
    /// The name of the group that the assets join.
    pub group: &'static str,
    /// The function that adds the registered assets to the graph, and returns their nodes.
    pub add: fn(&mut Planner) -> Result<Vec<NodeIndex>>,
}

inventory::collect!(Registration);

/// A graph under construction. It is public only for [`register!`](crate::register) and
/// [`Parents`](crate::Parents).
#[doc(hidden)]
pub struct Planner<'a> {
    plan: &'a dyn Any,
    graph: Graph,
    /// The stack of assets whose parents are being added. A new node becomes a parent of the last.
    children: Vec<NodeIndex>,
    /// The nodes of each group that is already in the graph, by group name, so that no group is
    /// added twice.
    groups: BTreeMap<String, Vec<NodeIndex>>,
}

impl<'a> Planner<'a> {
    /// Returns the program's input that was passed to [`Graph::plan`], or `None` if its type is not
    /// `Plan`.
    pub fn plan<Plan: 'static>(&self) -> Option<&'a Plan> {
        self.plan.downcast_ref()
    }

    /// Adds an asset's vertex unless the graph has it already, and returns its node. For a new
    /// vertex, calls `plan_job`, which adds the asset's parents and returns the [`Job`] that
    /// generates it.
    pub(super) fn add_asset(
        &mut self,
        vertex: Vertex,
        plan_job: impl FnOnce(&mut Self) -> Result<Box<dyn Job>>,
    ) -> Result<NodeIndex> {
        let (node, is_new) = self.insert(vertex)?;
        if is_new {
            self.children.push(node);
            let job = plan_job(self)?;
            self.children.pop();
            self.graph.dag[node].work = Work::Job(job);
        }
        Ok(node)
    }

    /// Adds the vertex for an [`Added`](crate::Added) or [`Edited`](crate::Edited) dependency,
    /// unless the graph has it already, and returns its node. `work` says which folder to read.
    pub(super) fn add_folder_input(&mut self, name: String, work: Work) -> Result<NodeIndex> {
        Ok(self
            .insert(Vertex {
                name,
                lifecycle: Lifecycle::Input,
                value_fingerprint: Fingerprint::default(),
                type_name: "listing",
                work,
            })?
            .0)
    }

    /// Adds every asset that is registered in `group`, and returns their nodes sorted by name.
    pub(crate) fn add_group(&mut self, group: &str) -> Result<Vec<NodeIndex>> {
        if let Some(nodes) = self.groups.get(group) {
            if let Some(child) = self.children.last() {
                for node in nodes {
                    self.graph.dag.add_edge(*node, *child, ());
                }
            }
            return Ok(nodes.clone());
        }
        let mut nodes = Vec::new();
        let mut is_registered = false;
        for registration in inventory::iter::<Registration> {
            if registration.group == group {
                is_registered = true;
                nodes.extend((registration.add)(self)?);
            }
        }
        if !is_registered {
            return Err(Error::failed(format!(
                "no asset is registered in the group {group}"
            )));
        }
        // Sort, because the order of registrations depends on the linker.
        nodes.sort_by_key(|node| &self.graph.dag[*node].name);
        nodes.dedup();
        self.groups.insert(group.into(), nodes.clone());
        Ok(nodes)
    }

    /// Adds the asset `new` to the graph, unless it is already there. Also records that the last
    /// asset in `self.children`, if any, depends on it. Returns its node, and whether the node was
    /// just created. Fails if a different asset has the same name.
    fn insert(&mut self, new: Vertex) -> Result<(NodeIndex, bool)> {
        let Graph { dag, by_name, .. } = &mut self.graph;
        let (node, is_new) = match by_name.entry(new.name.clone()) {
            Entry::Vacant(free) => (*free.insert(dag.add_node(new)), true),
            Entry::Occupied(known) => {
                let first = &dag[*known.get()];
                if (first.type_name, &first.value_fingerprint)
                    != (new.type_name, &new.value_fingerprint)
                {
                    return Err(Error::DuplicateName {
                        name: new.name,
                        first: first.type_name,
                        second: new.type_name,
                    });
                }
                (*known.get(), false)
            }
        };
        if let Some(child) = self.children.last() {
            dag.add_edge(node, *child, ());
        }
        Ok((node, is_new))
    }
}
