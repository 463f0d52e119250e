//! Formats the three versions of each conflicting value, without showing a secret.
//!
//! A line of a value is shown only if the file's diff shows the same line. So a conflict cannot
//! reveal what a diff hides, although the value is cut out of its context.

use super::{
    censor::Censor,
    changes::ValueChange,
    lines::{NOT_SHOWN, unquoted},
};
use asset_graph::{ConflictingValue, FileReport, Sides};
use serde_json::Value;
use std::collections::HashSet;
use user_data::{ignition, unpack::Unpacked};

/// The most characters of a value that are shown.
const MAX_CHARS: usize = 400;
/// The mark at the end of a value that is longer than [`MAX_CHARS`].
const CUT: &str = "... (truncated)";

/// What the diffs from a file's merge base to its two other versions show.
struct Shown<'a> {
    censor: &'a Censor,
    changes: &'a [ValueChange],
    /// The lines of `changes`, without white space around them.
    lines: HashSet<String>,
    /// Whether the file is secret or is user-data, so that a map in it may hold what no diff lists.
    hides_maps: bool,
}

impl Censor {
    /// Returns the conflicts in `file`, with secrets hidden and long values truncated.
    pub fn conflicts(&self, file: &FileReport) -> Vec<ConflictingValue<String>> {
        if file.conflicts.is_empty() {
            return Vec::new();
        }
        let base = file.base().unwrap_or_default();
        let mut changes = Vec::new();
        for side in [file.on_disk(), file.generated()].into_iter().flatten() {
            changes.extend(self.changes(file, base, side));
        }
        let lines = changes
            .iter()
            .flat_map(|change| change.lines.iter().flatten());
        let shown = Shown {
            censor: self,
            changes: &changes,
            lines: lines
                .flat_map(|line| [line.text.trim().into(), unquoted(&line.text)])
                .collect(),
            hides_maps: file.is_secret() || Unpacked::of(base).is_some(),
        };
        let mut conflicts = Vec::new();
        for ConflictingValue { place, sides } in &file.conflicts {
            let texts = |Sides { base, mine, new }: &Sides<Option<Value>>| {
                let values =
                    without_common_lines([base, mine, new].map(|side| side.as_ref().map(decoded)));
                values
                    .map(|value| Some(truncated(shown.text(place, &value?))))
                    .into()
            };
            conflicts.push(ConflictingValue {
                place: self.shown_name(&self.hide_in(place)).into(),
                sides: sides.as_ref().map(texts),
            });
        }
        conflicts
    }
}

impl Shown<'_> {
    /// Formats one version of the value at `place`.
    fn text(&self, place: &str, value: &Value) -> String {
        match value {
            Value::String(text) => self.shown_lines(text),
            Value::Array(_) | Value::Object(_) if !self.shows_whole(place, value) => {
                NOT_SHOWN.into()
            }
            Value::Array(_) | Value::Object(_) => value.to_string(),
            scalar => self.shown_lines(&scalar.to_string()),
        }
    }

    fn shown_lines(&self, text: &str) -> String {
        let is_shown =
            |line: &str| self.censor.shows_secrets || line.is_empty() || self.lines.contains(line);
        let lines = text.trim_end().lines();
        let mut lines = Vec::from_iter(lines.map(|line| {
            if is_shown(line.trim()) {
                line
            } else {
                NOT_SHOWN
            }
        }));
        lines.dedup_by(|line, previous| line == previous && *line == NOT_SHOWN);
        lines.join("\n")
    }

    /// Whether the list or map at `place` may be shown: the diffs list it, and hide no part of it.
    fn shows_whole(&self, place: &str, value: &Value) -> bool {
        let is_flat = value
            .as_array()
            .is_some_and(|items| items.iter().all(Value::is_string));
        let mut parts = self
            .changes
            .iter()
            .filter(|change| change.place.starts_with(place))
            .peekable();
        self.censor.shows_secrets
            || (is_flat || !self.hides_maps)
                && parts.peek().is_some()
                && parts.all(ValueChange::is_fully_shown)
                && yaml::to_string(value).is_ok_and(|text| !self.censor.hides(&text))
    }
}

/// Returns the text of an Ignition file's `contents`, or else `value` itself.
fn decoded(value: &Value) -> Value {
    let text = ignition::content(value).and_then(|bytes| String::from_utf8(bytes).ok());
    text.map_or_else(|| value.clone(), Value::from)
}

/// If all three versions are texts, removes the lines that all of them start with or end with.
fn without_common_lines(values: [Option<Value>; 3]) -> [Option<Value>; 3] {
    let [
        Some(Value::String(base)),
        Some(Value::String(mine)),
        Some(Value::String(new)),
    ] = &values
    else {
        return values;
    };
    let all = [base, mine, new].map(|text| Vec::from_iter(text.lines()));
    let mut rest = all.each_ref().map(Vec::as_slice);
    // Each version keeps at least one line, so that none appears to be empty.
    while rest
        .iter()
        .all(|lines| lines.len() > 1 && lines[0] == rest[0][0])
    {
        rest = rest.map(|lines| &lines[1..]);
    }
    while rest
        .iter()
        .all(|lines| lines.len() > 1 && lines.last() == rest[0].last())
    {
        rest = rest.map(|lines| &lines[..lines.len() - 1]);
    }
    rest.map(|lines| Some(lines.join("\n").into()))
}

fn truncated(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARS) {
        text.replace_range(end.., CUT);
    }
    text
}
