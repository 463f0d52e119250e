//! Compares two texts line by line, and hides the lines that may be secret.

use super::{censor::Censor, patterns::is_base64_line, public_fields::without_public_keys};
use imara_diff::{Algorithm, Diff, InternedInput};
use serde_json::Value;
use std::collections::HashSet;

/// The text that is shown in place of a line or a name that may be secret.
pub(super) const NOT_SHOWN: &str = "(not shown: it may be secret)";

/// One removed or added line of a changed value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Line {
    /// Whether the line was added (`true`) or removed (`false`).
    pub is_added: bool,
    /// The changed line without its line ending, or a "not shown" note if the line may be secret.
    pub text: String,
}

/// Returns a line of a diff without the white space around it, and without the quotes that
/// [`Censor::line_diff`] may have added.
pub(super) fn unquoted(line: &str) -> String {
    let text = serde_json::from_str::<String>(line);
    text.as_deref().unwrap_or(line).trim().into()
}

impl Censor {
    /// Returns the lines that were removed from `old` and added in `new`. Lines that differ only in
    /// the white space at their end are given as JSON strings, so that the difference is visible.
    pub(super) fn line_diff(&self, old: &str, new: &str) -> Vec<Line> {
        let diff = Diff::compute(Algorithm::Myers, &InternedInput::new(old, new));
        let (old, new) = (self.shown_lines(old), self.shown_lines(new));
        let mut lines = Vec::new();
        for hunk in diff.hunks() {
            let removed = &old[hunk.before.start as usize..hunk.before.end as usize];
            let added = &new[hunk.after.start as usize..hunk.after.end as usize];
            for (is_added, side, other) in [(false, removed, added), (true, added, removed)] {
                let other: HashSet<&str> = other.iter().map(|line| line.trim_end()).collect();
                for &line in side {
                    let text = if line != NOT_SHOWN && other.contains(line.trim_end()) {
                        Value::from(line).to_string()
                    } else {
                        line.trim_end().into()
                    };
                    lines.push(Line { is_added, text });
                }
            }
        }
        lines
    }

    /// Whether `text` may be secret, and the user has not asked to see secrets. Public SSH keys and
    /// certificates do not count.
    pub(super) fn hides(&self, text: &str) -> bool {
        let without_keys = || Vec::from_iter(text.lines().map(without_public_keys)).join("\n");
        !self.shows_secrets && self.may_be_secret(&without_keys())
    }

    /// Returns the lines of `text` with their line endings, and a "not shown" note in place of each
    /// that may be secret. A secret may continue on the next line and on the lines indented below
    /// it, so those are hidden too. The body of a certificate looks random, but is public.
    fn shown_lines<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut shown = Vec::new();
        let (mut follows_secret, mut is_in_certificate) = (false, false);
        let mut hidden_below = None;
        for whole_line in text.split_inclusive('\n') {
            let line = whole_line.trim_end_matches(['\r', '\n']);
            let depth = line.len() - line.trim_start().len();
            hidden_below = hidden_below.filter(|outer| depth > *outer || line.trim().is_empty());
            let is_public = is_in_certificate && is_base64_line(line.trim());
            is_in_certificate = is_public || line.trim() == "-----BEGIN CERTIFICATE-----";
            let is_secret = !is_public && self.hides(line);
            let is_hidden = is_secret || follows_secret || hidden_below.is_some();
            shown.push(if is_hidden { NOT_SHOWN } else { whole_line });
            follows_secret = is_secret || is_hidden && line.ends_with('\\');
            if is_secret {
                hidden_below.get_or_insert(depth);
            }
        }
        shown
    }
}
