//! Shows the differences between two versions of a file without showing a secret.
//!
//! Only changed values are shown, with no lines around them. So a reformatted file shows no
//! change, and an unchanged secret never appears as context. User-data is unpacked first, and each
//! file that it embeds is judged and compared separately.

use super::{
    censor::Censor,
    lines::{Line, NOT_SHOWN},
    patterns::{base64_decoded, embeds_a_secret, is_secret_path},
    public_fields::{is_public_field, lists_ssh_keys},
};
use asset_graph::{Difference, FileReport, differences};
use rayon::prelude::*;
use serde_json::Value;
use std::collections::HashSet;
use user_data::unpack::Unpacked;

/// One value or embedded file that differs between two versions of a file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ValueChange {
    /// The embedded files that hold the change, outermost first, such as `user-data` in an ISO image
    /// and then `/etc/hostname`. Empty for a change to the file's own fields.
    pub embedded: Vec<String>,
    /// The changed value's path, such as `spec.domain`. Empty if the file is compared as plain text.
    pub place: String,
    /// The removed and added lines of the changed value, or `None` if the whole value is hidden
    /// because it may be secret.
    pub lines: Option<Vec<Line>>,
}

/// How many levels of user-data inside user-data are unpacked.
const MAX_NESTING: usize = 4;

/// Which values of a file may be shown, provided that they do not look like secrets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Secrecy {
    /// All values.
    Public,
    /// Only those in the fields of Ignition and cloud-init that have no secret by design.
    UserData,
    /// No value.
    Secret,
}

impl Secrecy {
    fn hides(self, place: &str) -> bool {
        self == Self::Secret || self == Self::UserData && !is_public_field(place)
    }
}

impl Censor {
    /// Returns what differs between the `old` and `new` content of `file`, with possible secrets
    /// hidden. Of a secret file that is not user-data, only the values' paths are shown.
    pub fn changes(&self, file: &FileReport, old: &[u8], new: &[u8]) -> Vec<ValueChange> {
        if let Some(sides) = Unpacked::of(old).zip(Unpacked::of(new)) {
            return self.unpacked_changes(sides.into(), file.is_secret(), MAX_NESTING);
        }
        let secrecy = if file.is_secret() {
            Secrecy::Secret
        } else {
            Secrecy::Public
        };
        let decoded = |bytes: &[u8]| base64_decoded(bytes.trim_ascii());
        if let Some(path) = file.path.strip_suffix(".b64")
            && let Some((old, new)) = decoded(old).zip(decoded(new))
        {
            return self.changes_in(path, secrecy, old.as_bytes(), new.as_bytes());
        }
        self.changes_in(&file.path, secrecy, old, new)
    }

    /// Returns [`Censor::changes`] for each file and its `[old, new]` content, computed in parallel.
    pub fn changes_of_all(
        &self,
        files: &[(&FileReport, Option<[&[u8]; 2]>)],
    ) -> Vec<Option<Vec<ValueChange>>> {
        let files = files.par_iter();
        files
            .map(|(file, sides)| sides.map(|[old, new]| self.changes(file, old, new)))
            .collect()
    }

    /// Returns the values that differ between two versions of a file that is not unpacked. `path`
    /// selects the format.
    pub(super) fn changes_in(
        &self,
        path: &str,
        secrecy: Secrecy,
        old: &[u8],
        new: &[u8],
    ) -> Vec<ValueChange> {
        if yaml::decode(old).is_err() || yaml::decode(new).is_err() {
            return vec![ValueChange::of_whole_file(Some(binary_diff(old, new)))];
        }
        let may_be_secret_object = [old, new]
            .iter()
            .any(|text| String::from_utf8_lossy(text).contains("Secret"));
        let differences = differences(path, old, new);
        // A YAML alias can repeat a secret under a harmless name, so equal values are hidden too.
        let mut secret_values = HashSet::new();
        for difference in &differences {
            // Ignition calls its section of users `passwd`.
            let place = difference.place.replace("passwd.users", "users");
            if is_secret_path(&place, may_be_secret_object) && !lists_ssh_keys(&place) {
                secret_values.extend(difference.old.iter().chain(&difference.new));
            }
        }
        let mut changes = Vec::new();
        for difference in &differences {
            let mut values = difference.old.iter().chain(&difference.new);
            let is_hidden = !self.shows_secrets
                && (secrecy.hides(&difference.place)
                    || values.any(|value| secret_values.contains(value)));
            changes.push(ValueChange {
                embedded: Vec::new(),
                place: self.shown_name(&difference.place).into(),
                lines: if is_hidden {
                    None
                } else {
                    self.lines(difference)
                },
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
        if old.trim_end() != new.trim_end() {
            return Some(self.line_diff(&old, &new));
        }
        // Only JSON shows the difference between `"1"` and `1`, or a newline at the end.
        let [old_json, new_json] = [&difference.old, &difference.new]
            .map(|value| value.as_ref().map(Value::to_string).unwrap_or_default());
        (!self.hides(&old)).then(|| self.line_diff(&old_json, &new_json))
    }

    /// Formats a value for a line diff, or returns `None` if it must be hidden as a possible
    /// secret. An absent value gives an empty string. A list or a map is shown whole or not at all,
    /// since the key that marks a secret may be on any of its lines.
    fn as_text(&self, value: Option<&Value>) -> Option<String> {
        match value {
            None => Some(String::new()),
            Some(Value::String(text)) if !text.is_empty() => {
                let is_shown = self.shows_secrets || !embeds_a_secret(text);
                is_shown.then(|| format!("{}\n", text.trim_end_matches('\n')))
            }
            Some(other) => yaml::to_string(other).ok().filter(|text| !self.hides(text)),
        }
    }
}

impl ValueChange {
    /// Whether no part of the change is hidden.
    pub fn is_fully_shown(&self) -> bool {
        let lines = self.lines.as_ref();
        lines.is_some_and(|lines| lines.iter().all(|line| line.text != NOT_SHOWN))
    }

    pub(super) fn of_whole_file(lines: Option<Vec<Line>>) -> Self {
        Self {
            embedded: Vec::new(),
            place: String::new(),
            lines,
        }
    }
}

/// Describes a change to content that is not text, by the sizes of the two versions.
pub(super) fn binary_diff(old: &[u8], new: &[u8]) -> Vec<Line> {
    let line = |(is_added, bytes): (bool, &[u8])| {
        let text = format!("(binary content, {} bytes)", bytes.len());
        (!bytes.is_empty()).then_some(Line { is_added, text })
    };
    [(false, old), (true, new)]
        .into_iter()
        .filter_map(line)
        .collect()
}
