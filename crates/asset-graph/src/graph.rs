use crate::{
    Asset, Error, Parents, Result,
    asset::{Job, Planned, Role},
    hash::Fingerprint,
    registry::Registration,
};
use petgraph::{
    Direction,
    algo::tarjan_scc,
    graph::{DiGraph, NodeIndex},
};
use std::{
    any::{Any, type_name},
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
};

pub(crate) struct Vertex {
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) own_value: Fingerprint,
    type_name: &'static str,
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

    fn check_for_cycles(&self) -> Result<()> {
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
            .filter(|vertex| vertex.role.is_kept())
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

    pub(crate) fn open_folders(&self) -> impl Iterator<Item = &'static str> {
        self.dag.node_weights().filter_map(|node| match node.work {
            Work::Listing(folder) => Some(folder),
            _ => None,
        })
    }
}

#[doc(hidden)]
pub struct Planner<'a> {
    plan: &'a dyn Any,
    graph: Graph,
    /// The assets whose parents are being planned, innermost last.
    children: Vec<NodeIndex>,
    /// The members of each group so far, so that a group of thousands is planned only once.
    groups: BTreeMap<String, Vec<NodeIndex>>,
}

impl<'a> Planner<'a> {
    pub fn plan<Plan: 'static>(&self) -> Option<&'a Plan> {
        self.plan.downcast_ref()
    }

    pub fn add_each<A: Asset>(
        &mut self,
        assets: impl IntoIterator<Item = A>,
    ) -> Result<Vec<NodeIndex>> {
        assets.into_iter().map(|asset| self.add(asset)).collect()
    }

    pub(crate) fn add<A: Asset>(&mut self, asset: A) -> Result<NodeIndex> {
        let (name, own_value) = (asset.name(), Fingerprint::of(&asset));
        let plan = self
            .plan()
            .ok_or_else(|| Error::failed(format!("{name} belongs to another kind of plan")))?;
        let (node, is_new) = self.insert(Vertex {
            name,
            role: A::KIND.role,
            own_value,
            type_name: type_name::<A>(),
            work: Work::Unplanned,
        })?;
        if is_new {
            self.children.push(node);
            let parents = asset.parents(plan).plan(self)?;
            self.children.pop();
            self.graph.dag[node].work = Work::Job(Box::new(Planned { asset, parents }));
        }
        Ok(node)
    }

    pub(crate) fn add_listing(&mut self, folder: &'static str) -> Result<NodeIndex> {
        let (name, work) = (format!("added/{folder}"), Work::Listing(folder));
        Ok(self
            .insert(Vertex {
                name,
                role: Role::Input,
                own_value: Fingerprint::default(),
                type_name: "listing",
                work,
            })?
            .0)
    }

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
        // The linker decides the order of registrations.
        nodes.sort_by_key(|node| &self.graph.dag[*node].name);
        nodes.dedup();
        self.groups.insert(group.into(), nodes.clone());
        Ok(nodes)
    }

    fn insert(&mut self, new: Vertex) -> Result<(NodeIndex, bool)> {
        let Graph { dag, by_name, .. } = &mut self.graph;
        let (node, is_new) = match by_name.entry(new.name.clone()) {
            Entry::Vacant(free) => (*free.insert(dag.add_node(new)), true),
            Entry::Occupied(known) => {
                let first = &dag[*known.get()];
                if (first.type_name, &first.own_value) != (new.type_name, &new.own_value) {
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
