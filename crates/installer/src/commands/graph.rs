//! `graph`: prints the graph of assets for Graphviz or Mermaid.

use super::install_config::example_config;
use crate::{
    cli::{Global, GraphFormat, GraphTarget},
    failure::Result,
    terminal, workspace,
};
use asset_graph::{Access, Error, Graph};
use cluster_assets::{Target, Targets, graph_of_new_directory, has_config};
use install_config::{Config, FILE_NAME};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

/// Prints the dependency graph of the assets that `target` needs (by default, the user-data), or
/// writes it to `file`. Assets that are out of date are marked.
pub(super) fn run(
    global: &Global,
    target: Option<GraphTarget>,
    format: GraphFormat,
    file: Option<&Path>,
) -> Result {
    let target = match target {
        Some(GraphTarget::Manifests) => Target::Manifests,
        Some(GraphTarget::SingleNodeIgnitionConfig) => Target::SingleNode,
        Some(GraphTarget::IgnitionConfigs) | None => Target::UserData,
    };
    let (stale, graph) = if has_config(&global.dir)? {
        let session = workspace::open(global, Access::Read, Targets::none())?;
        (session.stale_assets()?, session.graph(target)?)
    } else {
        let graph = graph_of_new_directory(example(&global.dir)?, &global.dir, target)?;
        (BTreeSet::new(), graph)
    };
    let text = match format {
        GraphFormat::Dot => dot(&graph, &stale),
        GraphFormat::Mermaid => mermaid(&graph, &stale),
    };
    terminal::check_warnings(global.deny_warnings)?;
    match file {
        Some(path) => {
            Ok(std::fs::write(path, text).map_err(|error| Error::cannot("write", path, error))?)
        }
        None => terminal::print(text),
    }
}

/// Loads the `openshift` example's config, for a directory that has none.
fn example(dir: &Path) -> Result<Config> {
    tracing::info!("There is no {FILE_NAME} here, so this is the graph of the example openshift.");
    example_config("openshift", dir)
}

/// Formats the asset graph for Graphviz, and highlights the assets named in `stale`. Names need no
/// escaping, since they are made of DNS names and fixed words.
fn dot(graph: &Graph, stale: &BTreeSet<String>) -> String {
    let mut text = String::from("digraph assets {\n  rankdir=LR;\n  node [shape=box];\n");
    for (name, parents) in graph.assets() {
        let mark = if stale.contains(name) {
            " [class=stale, xlabel=stale, style=filled, fillcolor=orange]"
        } else {
            ""
        };
        text += &format!("  \"{name}\"{mark};\n");
        text.extend(
            parents
                .iter()
                .map(|parent| format!("  \"{parent}\" -> \"{name}\";\n")),
        );
    }
    text + "}\n"
}

/// Formats the asset graph as a Mermaid flowchart, and highlights the assets named in `stale`.
fn mermaid(graph: &Graph, stale: &BTreeSet<String>) -> String {
    let ids: BTreeMap<&str, usize> = graph.assets().map(|(name, _)| name).zip(0..).collect();
    let mut text = String::from("flowchart LR\n");
    for (name, parents) in graph.assets() {
        text += &format!(
            "  n{}[\"{name}\"]{}\n",
            ids[name],
            if stale.contains(name) { ":::stale" } else { "" }
        );
        text.extend(
            parents
                .iter()
                .map(|parent| format!("  n{} --> n{}\n", ids[parent], ids[name])),
        );
    }
    text + if stale.is_empty() {
        ""
    } else {
        "  classDef stale fill:orange\n"
    }
}
