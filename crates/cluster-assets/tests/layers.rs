//! Checks that the modules of the three large crates keep to their layers: no import goes up a
//! layer, round in a cycle, or between two modules that must be independent.

use petgraph::{algo::tarjan_scc, graphmap::DiGraphMap};
use std::{collections::BTreeMap, fs, path::Path};
use syn::{UseTree, visit::Visit};

/// The rules for the imports within one crate.
struct Layers {
    /// The crate's folder in `crates/`.
    folder: &'static str,
    /// The top-level modules, from the lowest layer to the highest. A module may import from its
    /// layer and from lower ones. `lib.rs` is above all, so nothing may import through it.
    layers: &'static [&'static [&'static str]],
    /// A top-level module whose children may not import from each other, other than from a child
    /// named `common`.
    independent_children: Option<&'static str>,
}

const CLUSTER_ASSETS: Layers = Layers {
    folder: "cluster-assets",
    layers: &[
        &["foundation"],
        &["shared"],
        &["distributions"],
        &["session"],
    ],
    independent_children: Some("distributions"),
};

const INSTALL_CONFIG: Layers = Layers {
    folder: "install-config",
    layers: &[
        &[
            "field_path",
            "fields",
            "image_name",
            "lint",
            "syntax",
            "versions",
        ],
        &["config", "release"],
        &["context", "loaded", "schema", "source"],
        &["draft"],
        &["gates", "read"],
        &["platform"],
        &["rules"],
        &["table_check"],
    ],
    independent_children: Some("platform"),
};

const ASSET_GRAPH: Layers = Layers {
    folder: "asset-graph",
    layers: &[
        &["advice"],
        &["sides"],
        &["migrations"],
        &["error"],
        &["paths"],
        &["fingerprint"],
        &["bytes"],
        &["disk"],
        &["state"],
        &["merge"],
        &["graph"],
        &["secrets"],
        &["store"],
        &["run"],
        &["model_test"],
    ],
    independent_children: None,
};

/// The path of a module from the crate's root, which is the empty path.
type Module = Vec<String>;

/// The text of each source file of a crate, by its module.
type Sources = BTreeMap<Module, String>;

/// A visitor that collects every path that a file names, in a `use` or elsewhere.
#[derive(Default)]
struct Paths {
    /// The paths, each relative to the file's module.
    found: Vec<Vec<String>>,
    /// The inline modules, such as `tests`, that enclose the item being visited.
    inline_modules: Vec<String>,
}

impl Paths {
    /// Adds each path of a `use` tree, after `prefix`.
    fn add_tree(&mut self, mut prefix: Vec<String>, tree: &UseTree) {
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
        self.found.push(prefix);
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(self.inline_modules.clone(), &item.tree);
    }

    /// Visits an inline module. A declaration such as `#[cfg(test)] mod tests;` imports nothing.
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.content.is_none() {
            return;
        }
        self.inline_modules.push(item.ident.to_string());
        syn::visit::visit_item_mod(self, item);
        self.inline_modules.pop();
    }

    /// Skips `pub(crate)` and `pub(super)`, which import nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string());
        self.found.push(
            self.inline_modules
                .iter()
                .cloned()
                .chain(segments)
                .collect(),
        );
        syn::visit::visit_path(self, path);
    }
}

/// Reads the source files of the crate in `crates/FOLDER`.
fn sources(folder: &str) -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../{folder}/src"));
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

/// Returns the file that a path in the module `from` leads into. A path of another crate gives
/// `from` itself.
fn resolve<'a>(from: &Module, path: &[String], sources: &'a Sources) -> &'a Module {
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

impl Layers {
    /// Returns a description of each cycle and each forbidden import in `sources`.
    fn violations(&self, sources: &Sources) -> Vec<String> {
        let mut graph = DiGraphMap::<&Module, ()>::new();
        for (module, text) in sources {
            let mut paths = Paths::default();
            paths.visit_file(&syn::parse_file(text).unwrap());
            for path in paths.found {
                graph.add_edge(module, resolve(module, &path, sources), ());
            }
        }
        let mut violations = Vec::new();
        for modules in tarjan_scc(&graph) {
            if modules.len() > 1 {
                violations.push(format!("a cycle: {modules:?}"));
            }
        }
        for (from, to, ()) in graph.all_edges() {
            if self.layer(from) < self.layer(to) || self.must_be_independent(from, to) {
                violations.push(format!("{from:?} may not use {to:?}"));
            }
        }
        violations
    }

    /// Returns the number of a module's layer, counted from the lowest.
    fn layer(&self, module: &Module) -> usize {
        let Some(name) = module.first() else {
            return self.layers.len();
        };
        let layer = self
            .layers
            .iter()
            .position(|layer| layer.contains(&name.as_str()));
        layer.unwrap_or_else(|| panic!("{name} of {} is in no layer", self.folder))
    }

    /// Returns whether an import from `from` to `to` leaves one of the independent children for a
    /// sibling or for their parent.
    fn must_be_independent(&self, from: &Module, to: &Module) -> bool {
        let is_inside = |module: &Module| {
            module
                .first()
                .is_some_and(|name| Some(name.as_str()) == self.independent_children)
        };
        is_inside(from)
            && is_inside(to)
            && from.get(1).is_some_and(|child| to.get(1) != Some(child))
            && to.get(1).is_none_or(|child| child != "common")
    }
}

#[test]
fn modules_keep_to_their_layers() {
    for layers in [CLUSTER_ASSETS, INSTALL_CONFIG, ASSET_GRAPH] {
        let violations = layers.violations(&sources(layers.folder));
        assert!(violations.is_empty(), "{}: {violations:#?}", layers.folder);
    }
}

#[test]
fn a_cycle_and_each_kind_of_forbidden_import_are_found() {
    for (module, import, expected) in [
        ("rules/endpoint", "super::kubernetes::apply", "a cycle"),
        ("syntax", "crate::context::Context", "may not use"),
        ("syntax", "crate::Config", "may not use []"),
        ("platform/aws", "super::gcp::Gcp", "may not use"),
    ] {
        let mut sources = sources(INSTALL_CONFIG.folder);
        let module: Module = module.split('/').map(String::from).collect();
        *sources.get_mut(&module).unwrap() += &format!("use {import};");
        let violations = INSTALL_CONFIG.violations(&sources);
        assert!(violations.concat().contains(expected), "{import}");
    }
}
