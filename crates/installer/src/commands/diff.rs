//! `diff`: shows the user's edits and the changes that a rerun would make, value by value.

use super::preview::{Preview, action_name};
use crate::{
    cli::{Diff, Global, Rerun, Side},
    failure::Result,
    terminal, workspace,
};
use asset_graph::{Access, Action, Edit, Error, FileReport};
use cluster_assets::Targets;
use console::style;
use serde_json::json;

/// The number of characters after which `diff` cuts off each line of a changed value.
const MAX_LINE_CHARS: usize = 200;

/// Runs `diff`: prints the user's edits to the generated files, and then each file that running
/// `create` again would change, with the cause.
pub(super) fn run(global: &Global, options: &Diff) -> Result {
    if options.as_patches {
        return as_patches(global, options.prefer, options.show_secrets);
    }
    let preview = Preview::new(global, options.prefer)?;
    let mut text = String::new();
    for file in preview.with_edit(Edit::Edited) {
        text += &heading(&file.path, "edited by you");
        text += &changes(
            &preview,
            file,
            file.base().or(file.generated()),
            file.on_disk(),
        );
    }
    text.extend(
        preview
            .outcome
            .added
            .iter()
            .map(|path| heading(path, "added by you")),
    );
    text.extend(
        preview
            .with_edit(Edit::Deleted)
            .map(|file| heading(&file.path, "deleted by you")),
    );
    for file in preview.stale() {
        let is_conflict = file.action() == Action::Conflict;
        let what = if is_conflict {
            format!("conflict: {}", preview.conflicts(file).join("; "))
        } else {
            format!("a rerun would {} it", action_name(file))
        };
        text += &format!(
            "{}why: {}\n",
            heading(&file.path, &what),
            file.why.join(" -> ")
        );
        text += &if is_conflict {
            changes(&preview, file, file.base(), file.generated())
        } else {
            changes(&preview, file, file.on_disk(), file.result())
        };
    }
    terminal::print(text)?;
    tracing::info!("{}", preview.verdict());
    Ok(())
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
        tracing::info!("These go after the patches that the config already has.");
    }
    let text = yaml::to_string(&json!({"patches": patches})).map_err(Error::failed)?;
    terminal::print(yaml::thaw(&text).as_bytes())
}

fn heading(path: &str, what: &str) -> String {
    format!("{}\n", style(format!("=== {path}: {what}")).bold())
}

/// Formats the differences between the `old` and the `new` content of `file`, with secrets hidden.
/// The result is empty if either is `None`, as for a file that is created or removed.
fn changes(preview: &Preview, file: &FileReport, old: Option<&[u8]>, new: Option<&[u8]>) -> String {
    let (Some(old), Some(new)) = (old, new) else {
        return String::new();
    };
    let mut text = String::new();
    for change in preview.censor.changes(file, old, new) {
        let place = if change.place.is_empty() {
            "the text"
        } else {
            &change.place
        };
        let place = style(format!("@@ {place}")).cyan();
        let Some(lines) = change.lines else {
            text += &format!("{place} (not shown: it may be secret)\n");
            continue;
        };
        text += &format!("{place}\n");
        for line in lines {
            let shown = console::truncate_str(&line.text, MAX_LINE_CHARS, "...");
            let styled = if line.is_added {
                style(format!("+ {shown}")).green()
            } else {
                style(format!("- {shown}")).red()
            };
            text += &format!("{styled}\n");
        }
    }
    if text.is_empty() {
        "(only comments or layout differ)\n".into()
    } else {
        text
    }
}
