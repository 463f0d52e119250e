//! Keeps the modules of this crate free of cycles, and on their floors.

use petgraph::{algo::tarjan_scc, graphmap::DiGraphMap};
use std::{collections::BTreeMap, fs, path::Path};
use syn::{UseTree, visit::Visit};

const FLOORS: [&str; 4] = ["foundation", "shared", "distributions", "session"];

type Module = Vec<String>;

/// Every path that a file names, in a `use` or elsewhere.
#[derive(Default)]
struct Paths(Vec<Module>);

impl Paths {
    fn add_tree(&mut self, mut prefix: Module, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                return self.add_tree(prefix, &path.tree);
            }
            UseTree::Group(group) => {
                for item in &group.items {
                    self.add_tree(prefix.clone(), item);
                }
                return;
            }
            UseTree::Name(name) => prefix.push(name.ident.to_string()),
            UseTree::Rename(rename) => prefix.push(rename.ident.to_string()),
            UseTree::Glob(_) => {}
        }
        self.0.push(prefix);
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(
            path.segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
        );
        syn::visit::visit_path(self, path);
    }
}

fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        if let Some(stem) = name.strip_suffix(".rs") {
            let module = stem
                .split('/')
                .filter(|part| *part != "lib")
                .map(String::from)
                .collect();
            sources.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
    sources
}

/// The innermost module that a path leads into.
fn resolve<'a>(
    from: &Module,
    path: &[String],
    sources: &'a BTreeMap<Module, String>,
) -> &'a Module {
    let mut full = from.clone();
    for segment in path {
        match segment.as_str() {
            "crate" => full.clear(),
            "super" => drop(full.pop()),
            "self" => {}
            _ => full.push(segment.clone()),
        }
    }
    while !sources.contains_key(&full) {
        full.pop();
    }
    sources.get_key_value(&full).unwrap().0
}

fn faults(sources: &BTreeMap<Module, String>) -> Vec<String> {
    let mut graph = DiGraphMap::<&Module, ()>::new();
    for (module, text) in sources {
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(text).unwrap());
        for path in paths.0 {
            graph.add_edge(module, resolve(module, &path, sources), ());
        }
    }
    let mut faults = Vec::new();
    for cycle in tarjan_scc(&graph)
        .into_iter()
        .filter(|modules| modules.len() > 1)
    {
        faults.push(format!("a cycle: {cycle:?}"));
    }
    for (from, to, ()) in graph.all_edges().filter(|(from, ..)| !from.is_empty()) {
        let is_sideways = floor(from) == 2 && floor(to) == 2 && from.get(1) != to.get(1);
        if floor(from) < floor(to) || is_sideways {
            faults.push(format!("{from:?} may not use {to:?}"));
        }
    }
    faults
}

/// The crate's root is above all.
fn floor(module: &Module) -> usize {
    match module.first() {
        Some(name) => FLOORS.iter().position(|floor| floor == name).unwrap(),
        None => FLOORS.len(),
    }
}

#[test]
fn modules_keep_to_their_floors() {
    assert_eq!(faults(&sources()), Vec::<String>::new());
}

#[test]
fn a_cycle_a_way_up_and_a_way_across_are_found() {
    for (module, import, fault) in [
        ("foundation/plan", "super::inputs::Clock", "a cycle"),
        (
            "foundation/groups",
            "crate::session::changes",
            "may not use",
        ),
        (
            "distributions/eks/nodes",
            "crate::distributions::aks::nodes",
            "may not use",
        ),
    ] {
        let mut sources = sources();
        let module: Module = module.split('/').map(String::from).collect();
        *sources.get_mut(&module).unwrap() += &format!("use {import};");
        assert!(faults(&sources).concat().contains(fault), "{import}");
    }
}
