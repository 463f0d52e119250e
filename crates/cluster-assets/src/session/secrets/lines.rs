//! Compares two texts line by line, and hides the lines that may be secret.

use super::{
    censor::Censor, changes::Line, known::is_pem_body, patterns::has_sensitive_word,
    public_fields::without_public_keys,
};
use imara_diff::{Algorithm, Diff, InternedInput};

/// The text that is shown in place of a line or a name that may be secret.
pub(super) const NOT_SHOWN: &str = "(not shown: it may be secret)";

/// The test that decides whether a line is hidden.
#[derive(Clone, Copy)]
pub(super) enum LineTest {
    /// Hides every line that holds a secret, or looks like one.
    Strict,
    /// Hides only lines with a word such as "password". It is for an embedded file that is known to
    /// be public as a whole, so that its hashes and certificates are shown.
    Words,
}

impl Censor {
    /// Returns the lines that were removed from `old` and added in `new`.
    pub(super) fn line_diff(&self, old: &str, new: &str, test: LineTest) -> Vec<Line> {
        let diff = Diff::compute(Algorithm::Myers, &InternedInput::new(old, new));
        let (old, new) = (self.shown_lines(old, test), self.shown_lines(new, test));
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
        lines
    }

    /// Whether `text` may be secret, and the user has not asked to see secrets. Public SSH keys and
    /// certificates do not count.
    pub(super) fn hides(&self, text: &str) -> bool {
        let without_keys = || Vec::from_iter(text.lines().map(without_public_keys)).join("\n");
        !self.shows_secrets && self.may_be_secret(&without_keys())
    }

    /// Returns the lines of `text`, with a "not shown" note in place of each that may be secret. A
    /// secret may continue on the next line and on the lines indented below it, so those are hidden
    /// too.
    fn shown_lines<'a>(&self, text: &'a str, test: LineTest) -> Vec<&'a str> {
        let mut shown = Vec::new();
        let mut follows_secret = false;
        let mut hidden_below = None;
        for line in text.lines() {
            let depth = line.len() - line.trim_start().len();
            hidden_below = hidden_below.filter(|outer| depth > *outer || line.trim().is_empty());
            let is_secret = match test {
                LineTest::Strict => self.hides(line),
                LineTest::Words if self.shows_secrets || is_pem_body(line) => false,
                LineTest::Words => has_sensitive_word(&without_public_keys(line)),
            };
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
