//! `graph`: prints what each generated file is built from, for Graphviz or Mermaid.

mod dot;
mod mermaid;
mod picture;
mod style;

use super::install_config::example_config;
use crate::{
    cli::{
        Global,
        graph::{Graph, GraphFormat, GraphTarget},
    },
    failure::Result,
    parent_config,
    terminal::{self, abridged},
    workspace,
};
use asset_graph::{Access, Diagnostic, Error};
use clap::ValueEnum;
use cluster_assets::{AssetOverview, Target, Targets, graph_of_new_directory, has_config};
use install_config::{FILE_NAME, nearest};
use picture::{Assets, Picture, ancestors};
use std::{
    collections::BTreeSet,
    path::{Path, absolute},
};

pub(super) fn run(global: &Global, options: &Graph) -> Result {
    let mut assets = assets(global, options)?;
    if let Some(file) = &options.file {
        keep_sources_of(&mut assets, &global.dir, file, options.target)?;
    }
    let picture = Picture::of(assets);
    let text = match options.format {
        GraphFormat::Dot => dot::render(&picture),
        GraphFormat::Mermaid => mermaid::render(&picture),
    };
    terminal::check_warnings(global.deny_warnings)?;
    match &options.output_file {
        Some(path) => {
            Ok(std::fs::write(path, text).map_err(|error| Error::cannot("write", path, error))?)
        }
        None => terminal::print(text),
    }
}

/// Returns the assets that the target needs. The default target is the files that machines boot
/// from. A directory without a config gets the assets of the `openshift` example.
fn assets(global: &Global, options: &Graph) -> Result<Assets> {
    let target = options.target.map(|target| match target {
        GraphTarget::Manifests => Target::Manifests,
        GraphTarget::IgnitionConfigs => Target::UserData,
        GraphTarget::SingleNodeIgnitionConfig => Target::SingleNode,
    });
    let dir = &global.dir;
    if has_config(dir)? || options.file.is_some() {
        // Opening the directory for the single-node target checks that the config supports it.
        let checked = match target {
            Some(Target::SingleNode) => Target::SingleNode.into(),
            _ => Targets::none(),
        };
        let session = workspace::open(global, Access::Read, checked)?;
        let default = match session.plan().targets().contains(Target::SingleNode) {
            true => Target::SingleNode,
            false => Target::UserData,
        };
        return Ok(session.asset_overview(target.unwrap_or(default))?);
    }
    let advice = parent_config::advice(global).map(|advice| format!("; {advice}"));
    tracing::info!(
        "There is no {FILE_NAME} here, so this is the graph of the openshift example{}.",
        advice.unwrap_or_default()
    );
    let config = example_config("openshift", dir)?;
    let graph = graph_of_new_directory(config, dir, target.unwrap_or(Target::UserData))?;
    Ok(AssetOverview::all_in(&graph))
}

/// Keeps only the assets that generate `wanted`, a file or a directory, and those that they are
/// built from. `wanted` may be relative to the install directory `dir`, or to the current one.
fn keep_sources_of(
    assets: &mut Assets,
    dir: &Path,
    wanted: &Path,
    target: Option<GraphTarget>,
) -> Result {
    let in_dir = |path: &Path| absolute(dir.join(path)).unwrap_or_default();
    let spellings = [in_dir(wanted), absolute(wanted).unwrap_or_default()];
    let is_wanted = |file: &String| {
        let file = in_dir(file.as_ref());
        spellings.iter().any(|wanted| file.starts_with(wanted))
    };
    let generators = assets
        .iter()
        .filter(|(_, asset)| asset.files.iter().any(is_wanted));
    let generators = BTreeSet::from_iter(generators.map(|(name, _)| name.clone()));
    if generators.is_empty() {
        return Err(unknown_file(assets, wanted, target).into());
    }
    let sources = BTreeSet::from_iter(ancestors(assets, &generators).into_iter().cloned());
    assets.retain(|name, asset| {
        if generators.contains(name) {
            asset.files.retain(is_wanted);
        }
        generators.contains(name) || sources.contains(name)
    });
    Ok(())
}

/// Returns the error for a `--file` that no asset generates, with the nearest file as a suggestion.
fn unknown_file(assets: &Assets, wanted: &Path, target: Option<GraphTarget>) -> Diagnostic {
    let files = assets.values().flat_map(|asset| &asset.files);
    let files = BTreeSet::from_iter(files.map(String::as_str));
    let same_name = files
        .iter()
        .find(|file| Path::new(file).file_name() == wanted.file_name());
    let wanted = wanted.display().to_string();
    let top_level = files
        .iter()
        .filter_map(|file| file.split_inclusive('/').next());
    let top_level = Vec::from_iter(BTreeSet::from_iter(top_level));
    let mut fix = match top_level.as_slice() {
        [] => "run `installer validate` to see why no files are generated".into(),
        paths => format!("use a path in: {}", abridged(paths, 12)),
    };
    if let Some(guess) = same_name
        .copied()
        .or(nearest(&wanted, files.iter().copied()))
    {
        fix = format!("did you mean {guess}? If not, {fix}");
    }
    let problem = match target.and_then(|target| target.to_possible_value()) {
        Some(target) => format!("{wanted} is not generated by {}", target.get_name()),
        None => format!("{wanted} is not a generated file"),
    };
    Diagnostic::error(problem, fix)
}
