//! Formats the sections of `diff` as text, and prints each distinct change only once.

use super::sections::{Kind, Section};
use crate::{
    commands::preview::{action_name, why},
    failure::labelled_sides,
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

/// Formats `sections`. Files with the same reason and the same changes share one section.
pub(super) fn of(sections: &[Section]) -> String {
    let mut groups: Vec<Vec<&Section>> = Vec::new();
    let mut positions = HashMap::new();
    for section in sections {
        let own_conflicts = (!section.conflicts.is_empty()).then_some(section.path);
        let key = (
            title(section),
            reason(section),
            &section.changes,
            own_conflicts,
        );
        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(section),
            None => groups.push(vec![section]),
        }
    }
    let (mut text, mut printed) = (String::new(), Printed::new());
    for group in groups {
        for section in &group {
            let heading = format!("=== {}: {}", printable(section.path), title(section));
            text += &format!("{}\n", style(heading).bold());
        }
        text += &body(group[0], &mut printed);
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

fn reason(section: &Section) -> Option<String> {
    match section.kind {
        Kind::Stale(file) => Some(why(file)),
        Kind::Edited | Kind::Added | Kind::Deleted => None,
    }
}

/// Formats all that follows a section's heading.
fn body<'a>(section: &'a Section, printed: &mut Printed<'a>) -> String {
    let mut text = String::from_iter(reason(section).map(|why| format!("why: {why}\n")));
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
    if !section.conflicts.is_empty() {
        text += "All changes from base to generated:\n";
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
