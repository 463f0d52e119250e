//! Collects what `diff` reports: one section for each file that the user has changed, and one for
//! each file that `create` would change.

use crate::commands::{
    json,
    preview::{Preview, action_name},
};
use asset_graph::{Action, ConflictingValue, Edit, FileReport};
use cluster_assets::ValueChange;
use serde_json::{Value, json};

/// The changes that either the user has made, or `create` would make, to one file.
pub(super) struct Section<'a> {
    pub(super) path: &'a str,
    pub(super) kind: Kind<'a>,
    /// The differences, or `None` if the file is created or removed as a whole.
    pub(super) changes: Option<Vec<ValueChange>>,
    pub(super) conflicts: Vec<ConflictingValue<String>>,
}

/// Who changes a file, and how.
#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    Edited,
    Added,
    Deleted,
    /// `create` would change the file, or stop at a conflict in it.
    Stale(&'a FileReport),
}

/// Returns the sections for the user's changes, and then those for the stale files.
pub(super) fn of(preview: &Preview) -> Vec<Section<'_>> {
    let censor = &preview.censor;
    let edited = Vec::from_iter(
        preview
            .with_edit(Edit::Edited)
            .map(|file| (file, both(file.base().or(file.generated()), file.on_disk()))),
    );
    let stale = Vec::from_iter(preview.stale().map(|file| match file.action() {
        Action::Conflict => (file, both(file.base(), file.generated())),
        _ => (file, both(file.on_disk(), file.result())),
    }));
    let mut sections = Vec::new();
    for ((file, _), changes) in edited.iter().zip(censor.changes_of_all(&edited)) {
        sections.push(Section {
            changes,
            ..Section::new(&file.path, Kind::Edited)
        });
    }
    for path in &preview.outcome.added {
        sections.push(Section::new(path, Kind::Added));
    }
    for file in preview.with_edit(Edit::Deleted) {
        sections.push(Section::new(&file.path, Kind::Deleted));
    }
    for ((file, _), changes) in stale.iter().zip(censor.changes_of_all(&stale)) {
        sections.push(Section {
            changes,
            conflicts: censor.conflicts(file),
            ..Section::new(&file.path, Kind::Stale(file))
        });
    }
    sections
}

/// Returns the `old` and `new` content of a file, if it has both.
fn both<'a>(old: Option<&'a [u8]>, new: Option<&'a [u8]>) -> Option<[&'a [u8]; 2]> {
    Some([old?, new?])
}

impl<'a> Section<'a> {
    fn new(path: &'a str, kind: Kind<'a>) -> Self {
        Self {
            path,
            kind,
            changes: None,
            conflicts: Vec::new(),
        }
    }

    /// Whether a value or an embedded file is hidden because it may be secret.
    pub(super) fn hides_something(&self) -> bool {
        self.changes
            .iter()
            .flatten()
            .any(|change| !change.is_fully_shown())
    }

    pub(super) fn as_json(&self) -> Value {
        let (action, why) = match self.kind {
            Kind::Edited => ("edited", &[][..]),
            Kind::Added => ("added", &[][..]),
            Kind::Deleted => ("deleted", &[][..]),
            Kind::Stale(file) => (action_name(file), &file.why[..]),
        };
        json!({
            "path": self.path,
            "action": action,
            "why": why,
            "changes": Value::from_iter(self.changes.iter().flatten().map(change_as_json)),
            "conflictingValues": json::conflicting_values(&self.conflicts),
        })
    }
}

fn change_as_json(change: &ValueChange) -> Value {
    let lines = |is_added: bool| {
        let lines = change
            .lines
            .iter()
            .flatten()
            .filter(|line| line.is_added == is_added);
        Value::from_iter(lines.map(|line| line.text.as_str()))
    };
    json!({
        "embeddedIn": change.embedded,
        "place": change.place,
        "hidden": !change.is_fully_shown(),
        "removed": lines(false),
        "added": lines(true),
    })
}
