//! Formats the sections of `diff` as text, and prints each distinct change only once.

use super::sections::{Kind, Section};
use crate::{
    commands::preview::action_name, failure::labelled_sides, suggested_commands::complete,
    text::printable,
};
use cluster_assets::{Line, ValueChange};
use console::style;
use std::collections::HashMap;

/// The number of characters after which a line of a changed value is truncated.
const MAX_LINE_CHARS: usize = 4000;

/// Remembers the changes that have been printed, each with the first file that had it. A change is
/// identified by its innermost embedded file, its place and its lines.
type Printed<'a> = HashMap<(Option<&'a String>, &'a str, &'a [Line]), &'a str>;

/// Formats `sections`. A file with the same changes as an earlier file only refers to that file.
pub(super) fn of(sections: &[Section]) -> String {
    let (mut text, mut printed) = (String::new(), Printed::new());
    let mut first_paths = HashMap::new();
    for section in sections {
        let heading = format!("=== {}: {}", printable(section.path), title(section));
        text += &format!("{}\n", style(heading).bold());
        if let Kind::Stale(file) = section.kind {
            text += &format!("why: {}\n", printable(&complete(&file.cause())));
        }
        let changes = section.changes.as_ref();
        let changes = changes.filter(|changes| !changes.is_empty() && section.conflicts.is_empty());
        let first = changes.map(|changes| *first_paths.entry(changes).or_insert(section.path));
        text += &match first.filter(|first| *first != section.path) {
            Some(first) => format!("(same changes as in {})\n", printable(first)),
            None => body(section, &mut printed),
        };
    }
    text
}

fn title(section: &Section) -> String {
    match section.kind {
        Kind::Edited => "edited by you".into(),
        Kind::Added => "added by you".into(),
        Kind::Deleted => "deleted by you".into(),
        Kind::Stale(_) if !section.conflicts.is_empty() => "conflict".into(),
        Kind::Stale(file) => format!("stale (to {})", action_name(file)),
    }
}

/// Formats a section's conflicts and changes.
fn body<'a>(section: &'a Section, printed: &mut Printed<'a>) -> String {
    let mut text = String::new();
    for conflict in &section.conflicts {
        text += &format!(
            "{}\n",
            style(format!("!! {}", printable(&conflict.place))).yellow()
        );
        text.extend(
            labelled_sides(conflict)
                .iter()
                .map(|line| format!("   {line}\n")),
        );
    }
    let Some(changes) = &section.changes else {
        return text;
    };
    if changes.is_empty() {
        return text + "(only comments, layout or encoding differ)\n";
    }
    let is_conflict = |change: &ValueChange| {
        let mut conflicts = section.conflicts.iter();
        change.embedded.is_empty()
            && conflicts.any(|conflict| conflict.sides.is_some() && conflict.place == change.place)
    };
    let changes = Vec::from_iter(changes.iter().filter(|change| !is_conflict(change)));
    if !section.conflicts.is_empty() && !changes.is_empty() {
        text += "Other changes from base to generated:\n";
    }
    for change in changes {
        let place = style(format!("@@ {}", location(change))).cyan();
        let Some(lines) = &change.lines else {
            text += &format!("{place} (not shown: it may be secret)\n");
            continue;
        };
        let is_on_machine = |name: &&String| name.starts_with('/') || change.place.is_empty();
        let embedded = change.embedded.last().filter(is_on_machine);
        let key = (embedded, change.place.as_str(), lines.as_slice());
        let first = *printed.entry(key).or_insert(section.path);
        if first == section.path {
            text += &format!("{place}\n");
            text.extend(lines.iter().map(changed_line));
        } else {
            text += &format!("{place} (same change as in {})\n", printable(first));
        }
    }
    text
}

/// Returns where a change is, such as `user-data > /etc/hostname`.
fn location(change: &ValueChange) -> String {
    let parts = change.embedded.iter().chain([&change.place]);
    let parts = Vec::from_iter(
        parts
            .filter(|part| !part.is_empty())
            .map(|part| printable(part)),
    );
    if parts.is_empty() {
        "file content".into()
    } else {
        parts.join(" > ")
    }
}

fn changed_line(line: &Line) -> String {
    let text = printable(&line.text);
    let shown = console::truncate_str(&text, MAX_LINE_CHARS, "... (truncated)");
    let styled = if line.is_added {
        style(format!("+ {shown}")).green()
    } else {
        style(format!("- {shown}")).red()
    };
    format!("{styled}\n")
}
