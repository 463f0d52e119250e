//! `diff`: shows the user's edits and the changes that `create` would make, value by value.

mod sections;
mod text;

use super::{
    create::below,
    json::{self, Collector},
    preview::Preview,
};
use crate::{
    cli::{Diff, Global, Output, Rerun, Side},
    failure::Result,
    terminal, workspace,
};
use asset_graph::{Access, Diagnostic, Error};
use cluster_assets::{Censor, Target, Targets};
use serde_json::json;
use std::path::{Path, PathBuf};

/// Runs `diff`: prints the user's edits to the generated files, and then each file that running
/// `create` again would change, with the cause.
pub(super) fn run(global: &Global, options: &Diff) -> Result {
    if options.as_patches {
        return as_patches(global, options.prefer, options.show_secrets);
    }
    let collector = Collector::printing();
    let preview = match (preview(global, options, &collector), options.output) {
        (Ok(preview), _) => preview,
        (Err(failure), Output::Text) => return Err(failure),
        (Err(failure), Output::Json) => {
            return json::print(
                json!({"upToDate": false, "files": []}),
                &collector,
                Err(failure),
            );
        }
    };
    let mut result = terminal::check_warnings(global.deny_warnings);
    if options.exit_code {
        result = result.and(preview.exit_code(global));
    }
    let sections = sections::of(&preview);
    if let Output::Json = options.output {
        let files = Vec::from_iter(sections.iter().map(sections::Section::as_json));
        let document = json!({"upToDate": preview.is_up_to_date(), "files": files});
        return json::print(document, &collector, result);
    }
    terminal::print(text::of(&sections))?;
    if sections.iter().any(sections::Section::hides_something) {
        tracing::info!("To see the hidden values, add --show-secrets.");
    }
    tracing::info!("{}", preview.verdict());
    result
}

/// Works out what `create` would do to the files that the user has asked for. In a directory where
/// nothing has been generated, that is the first run of `create ignition-configs`.
fn preview(global: &Global, options: &Diff, collector: &Collector) -> Result<Preview> {
    let mut session = workspace::open_with(global, Access::Read, Targets::none(), collector)?;
    let is_new = session.plan().targets().is_empty();
    if is_new {
        session.assume_target(Target::UserData);
    }
    let mut preview = Preview::new(&session, options.prefer)?;
    preview.is_new = is_new;
    if options.show_secrets {
        preview.censor = Censor::showing_secrets();
    }
    if !options.paths.is_empty() {
        let wanted = matching_paths(&preview, &global.dir, &options.paths)?;
        preview.keep_only(|path| {
            wanted
                .iter()
                .any(|start| Path::new(path).starts_with(start))
        });
    }
    Ok(preview)
}

/// Returns each of `paths` relative to the install directory `dir`. Fails if a path has no
/// generated or added file at or below it.
fn matching_paths(preview: &Preview, dir: &Path, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let outcome = &preview.outcome;
    let known = outcome
        .files
        .iter()
        .map(|file| &file.path)
        .chain(&outcome.added);
    let matches = |start: &PathBuf| known.clone().any(|path| Path::new(path).starts_with(start));
    let mut found = Vec::new();
    for path in paths {
        // The second candidate is for a path with `..` or a symbolic link in it.
        let resolved = asset_graph::real_path(path)
            .ok()
            .zip(dir.canonicalize().ok());
        let resolved = resolved.and_then(|(path, dir)| Some(path.strip_prefix(dir).ok()?.into()));
        let mut candidates = [below(dir, path).into(), path.clone()]
            .into_iter()
            .chain(resolved);
        found.push(candidates.find(matches).ok_or_else(|| {
            Diagnostic::error(
                format!("{} matches no generated or added file", path.display()),
                "use a path relative to the install directory, or run `installer diff` to see all changes",
            )
        })?);
    }
    Ok(found)
}

/// Prints the user's edits to the generated manifests as a `patches` section for the config.
/// Patches that may hold a secret are printed only if `shows_secrets`.
fn as_patches(global: &Global, prefer: Option<Side>, shows_secrets: bool) -> Result {
    let session = workspace::open(global, Access::Read, Targets::none())?;
    let preview = session.preview(&workspace::choices(&Rerun {
        prefer,
        keep_identity: false,
    }))?;
    let (patches, warnings) = preview.as_patches(shows_secrets);
    for warning in warnings {
        session.warn(warning);
    }
    if !session.plan().config().patches.is_empty() {
        tracing::info!("Add these patches after the ones that the config already has.");
    }
    let text = yaml::to_string(&json!({"patches": patches})).map_err(Error::failed)?;
    terminal::print(yaml::thaw(&text).as_bytes())
}
