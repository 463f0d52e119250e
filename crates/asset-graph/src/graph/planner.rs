//! Builds the graph, starting from the targets and following each asset to its parents.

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
    /// Plans the registered groups named by `targets`. A group that nothing registers is an error.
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

/// One use of [`register!`](crate::register). It is public only for that macro.
#[doc(hidden)]
pub struct Registration {
    /// The name of the group that the assets join.
    pub group: &'static str,
    /// Adds the assets to the graph, and returns their nodes.
    pub add: fn(&mut Planner) -> Result<Vec<NodeIndex>>,
}

inventory::collect!(Registration);

/// A graph under construction. It is public only for [`register!`](crate::register) and
/// [`Parents`](crate::Parents).
#[doc(hidden)]
pub struct Planner<'a> {
    plan: &'a dyn Any,
    graph: Graph,
    /// The assets whose parents are being planned, innermost last.
    children: Vec<NodeIndex>,
    /// The members of each group that has been planned, so that no group is planned twice.
    groups: BTreeMap<String, Vec<NodeIndex>>,
}

impl<'a> Planner<'a> {
    /// Returns what the graph is planned from, or `None` if that is not a `Plan`.
    pub fn plan<Plan: 'static>(&self) -> Option<&'a Plan> {
        self.plan.downcast_ref()
    }

    /// Adds an asset's vertex, unless the graph has it already. For a new vertex, `plan_job` is
    /// called to add the parents.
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

    /// Adds a vertex whose output the engine reads from a folder, unless the graph has it already.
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

    /// Adds a vertex unless an equal one exists, and makes it a parent of the asset that is being
    /// planned. Returns its node, and whether it is new. Fails if a different asset has its name.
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
