//! Shows the differences between two versions of a file without showing a secret.
//!
//! Only changed values are shown, with no lines around them. So a reformatted file shows no
//! change, and an unchanged secret never appears as context.

use super::{
    censor::Censor,
    patterns::{embeds_a_secret, is_secret_path},
};
use asset_graph::{Difference, FileReport, differences};
use imara_diff::{Algorithm, Diff, InternedInput};
use serde_json::Value;
use std::collections::HashSet;

/// The text that is shown in place of a line or a name that may be secret.
const NOT_SHOWN: &str = "(not shown: it may be secret)";

/// One value that differs between two versions of a file.
pub struct ValueChange {
    /// The changed value's path in its file, such as `spec.domain`. Empty if the file is compared
    /// as plain text.
    pub place: String,
    /// The removed and added lines of the changed value, or `None` if the whole value is hidden
    /// because it may be secret.
    pub lines: Option<Vec<Line>>,
}

/// One removed or added line of a changed value.
pub struct Line {
    /// Whether the line was added (`true`) or removed (`false`).
    pub is_added: bool,
    /// The changed line without its line ending, or a "not shown" note if the line may be secret.
    pub text: String,
}

impl Censor {
    /// Returns the values that differ between the `old` and `new` content of `file`, with possible
    /// secrets hidden. If `file` is marked secret, only the values' paths are shown.
    pub fn changes(&self, file: &FileReport, old: &[u8], new: &[u8]) -> Vec<ValueChange> {
        self.changes_in(&file.path, file.is_secret(), old, new)
    }

    pub(super) fn changes_in(
        &self,
        path: &str,
        is_secret: bool,
        old: &[u8],
        new: &[u8],
    ) -> Vec<ValueChange> {
        let may_be_secret_object = [old, new]
            .iter()
            .any(|text| String::from_utf8_lossy(text).contains("Secret"));
        let differences = differences(path, old, new);
        // A YAML alias can repeat a secret under a harmless name, so equal values are hidden too.
        let mut secret_values = HashSet::new();
        for difference in &differences {
            if is_secret_path(&difference.place, may_be_secret_object) {
                secret_values.extend(difference.old.iter().chain(&difference.new));
            }
        }
        let mut changes = Vec::new();
        for difference in &differences {
            let mut values = difference.old.iter().chain(&difference.new);
            let is_hidden = is_secret || values.any(|value| secret_values.contains(value));
            changes.push(ValueChange {
                lines: if is_hidden {
                    None
                } else {
                    self.lines(difference)
                },
                place: self.shown_name(&difference.place).into(),
            });
        }
        changes
    }

    /// Returns `name` (a field's path or a conflict's description) unchanged, or a "not shown" note
    /// if it contains one of the cluster's secrets.
    pub fn shown_name<'a>(&self, name: &'a str) -> &'a str {
        if self.holds_a_known_secret(name) {
            NOT_SHOWN
        } else {
            name
        }
    }

    /// Returns a line diff of one changed value, or `None` if the whole value must be hidden as a
    /// possible secret.
    fn lines(&self, difference: &Difference) -> Option<Vec<Line>> {
        let old = self.as_text(difference.old.as_ref())?;
        let new = self.as_text(difference.new.as_ref())?;
        let diff = Diff::compute(
            Algorithm::Myers,
            &InternedInput::new(old.as_str(), new.as_str()),
        );
        let (old, new) = (self.shown_lines(&old), self.shown_lines(&new));
        let mut lines = Vec::new();
        for hunk in diff.hunks() {
            for (is_added, side, range) in [(false, &old, hunk.before), (true, &new, hunk.after)] {
                for index in range {
                    lines.push(Line {
                        is_added,
                        text: side[index as usize].into(),
                    });
                }
            }
        }
        Some(lines)
    }

    /// Formats a value for a line diff, or returns `None` if it must be hidden as a possible
    /// secret. An absent value gives an empty string. A list or a map is shown whole or not at all,
    /// since the key that marks a secret may be on any of its lines.
    fn as_text(&self, value: Option<&Value>) -> Option<String> {
        match value {
            None => Some(String::new()),
            Some(Value::String(text)) if !text.is_empty() => {
                (!embeds_a_secret(text)).then(|| format!("{}\n", text.trim_end_matches('\n')))
            }
            Some(other) => yaml::to_string(other)
                .ok()
                .filter(|text| !self.may_be_secret(text)),
        }
    }

    /// Returns the lines of `text`, with a "not shown" note in place of each that may be secret. A
    /// secret may continue on the next line and on the lines indented below it, so those are hidden
    /// too.
    fn shown_lines<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut shown = Vec::new();
        let mut follows_secret = false;
        let mut hidden_below = None;
        for line in text.lines() {
            let depth = line.len() - line.trim_start().len();
            hidden_below = hidden_below.filter(|outer| depth > *outer || line.trim().is_empty());
            let is_secret = self.may_be_secret(line);
            let is_hidden = is_secret || follows_secret || hidden_below.is_some();
            shown.push(if is_hidden {
                NOT_SHOWN
            } else {
                line.trim_end()
            });
            follows_secret = is_secret || is_hidden && line.ends_with('\\');
            if is_secret {
                hidden_below.get_or_insert(depth);
            }
        }
        shown
    }
}
