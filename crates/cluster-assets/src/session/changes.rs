//! What may be shown of a change to a file: values without context, so that neither a reformatting
//! nor a neighbouring secret shows.

use super::censor::{Censor, has_sensitive_word};
use asset_graph::{Difference, FileReport, differences};
use imara_diff::{Algorithm, Diff, InternedInput};
use serde_json::Value;
use std::collections::HashSet;

/// The names of whole files, of other opaque content, and of secrets that no word gives away.
const OPAQUE: [&str; 7] = [
    "auth",
    "key",
    "binarydata",
    "contents",
    "append",
    "httpheaders",
    "stringdata",
];
const HIDDEN: &str = "(not shown: it may be secret)";

/// One value that differs between two versions of a file.
pub struct Change {
    /// Such as `spec.domain`. Empty for the whole text.
    pub place: String,
    /// Absent if the value may be secret.
    pub lines: Option<Vec<Line>>,
}

/// A line of a value that has changed. One that may be secret is replaced by a note.
pub struct Line {
    /// Whether it is of the new value, and not of the old.
    pub is_added: bool,
    /// Without its line end.
    pub text: String,
}

impl Censor {
    /// The differences between two versions of a file, such as its base and what is on disk.
    pub fn changes(&self, file: &FileReport, old: &[u8], new: &[u8]) -> Vec<Change> {
        let may_be_secret_object = [old, new]
            .iter()
            .any(|text| String::from_utf8_lossy(text).contains("Secret"));
        let differences = differences(&file.path, old, new);
        // An alias repeats a value under another name.
        let mut secret_values = HashSet::new();
        for difference in &differences {
            if is_secret_place(&difference.place, may_be_secret_object) {
                secret_values.extend(difference.old.iter().chain(&difference.new));
            }
        }
        let mut changes = Vec::new();
        for difference in &differences {
            let mut values = difference.old.iter().chain(&difference.new);
            let is_hidden = file.is_secret() || values.any(|value| secret_values.contains(value));
            changes.push(Change {
                lines: if is_hidden {
                    None
                } else {
                    self.lines(difference)
                },
                place: self.name(&difference.place).into(),
            });
        }
        changes
    }

    /// A place or a conflict, unless a secret is part of it.
    pub fn name<'a>(&self, name: &'a str) -> &'a str {
        if self.holds_a_known_secret(name) {
            HIDDEN
        } else {
            name
        }
    }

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

    /// `None` if no line of it may be shown. In a collection, the name that gives a secret away
    /// may stand anywhere beside it.
    fn as_text(&self, value: Option<&Value>) -> Option<String> {
        match value {
            None => Some(String::new()),
            Some(Value::String(text)) if !text.is_empty() => {
                let is_secret = text.contains("PRIVATE KEY") || text.contains("kind: Secret");
                (!is_secret).then(|| format!("{}\n", text.trim_end_matches('\n')))
            }
            Some(other) => yaml::to_string(other)
                .ok()
                .filter(|text| !self.may_be_secret(text)),
        }
    }

    /// A secret may go on in the next line, and in all that are indented below its own.
    fn shown_lines<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut shown = Vec::new();
        let mut follows_secret = false;
        let mut hidden_below = None;
        for line in text.lines() {
            let depth = line.len() - line.trim_start().len();
            hidden_below = hidden_below.filter(|outer| depth > *outer || line.trim().is_empty());
            let is_secret = self.may_be_secret(line);
            let is_hidden = is_secret || follows_secret || hidden_below.is_some();
            shown.push(if is_hidden { HIDDEN } else { line.trim_end() });
            follows_secret = is_secret || is_hidden && line.ends_with('\\');
            if is_secret {
                hidden_below.get_or_insert(depth);
            }
        }
        shown
    }
}

fn is_secret_place(place: &str, may_be_secret_object: bool) -> bool {
    let lower = place.to_lowercase();
    let mut keys = lower.split(['.', '[']);
    has_sensitive_word(place)
        || keys.any(|key| OPAQUE.contains(&key) || may_be_secret_object && key == "data")
}
