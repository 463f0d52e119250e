//! Compares two versions of user-data, file by file and field by field, without showing a secret.
//!
//! The config says what is secret in the new version only. So a removed file is never shown, and
//! neither are the old lines of a file that the user has supplied.

use super::{
    censor::Censor,
    changes::{Secrecy, ValueChange, binary_diff},
    lines::{Line, NOT_SHOWN, unquoted},
    patterns::is_secret_file_name,
};
use crate::shared::nodes::machine::is_secret_on_node;
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};
use user_data::{contents::Entry, unpack::Unpacked};

/// The file in which a node lists its `node.files`, each as a line `HASH MODE PATH`.
const USER_FILES_LIST: &str = "/etc/installer/user-files";

/// The hashes that a node keeps of its own settings: each one's file, and the start of its place.
const CHECKSUMS: [(&str, &str); 2] = [
    ("/etc/installer/record.json", "parts."),
    (USER_FILES_LIST, ""),
];

impl Censor {
    /// Returns the changes to the embedded files and the fields of `[old, new]` user-data.
    pub(super) fn unpacked_changes(
        &self,
        sides: [Unpacked; 2],
        is_secret: bool,
        nesting: usize,
    ) -> Vec<ValueChange> {
        let [old, new] = &sides;
        let mut changes = Vec::new();
        for path in BTreeSet::from_iter(old.files.keys().chain(new.files.keys())) {
            let entries = [old.files.get(path), new.files.get(path)];
            let contents = entries.map(|entry| entry?.content.as_deref());
            if contents[0] == contents[1] {
                continue;
            }
            let is_user_data =
                new.is_medium || path.ends_with(".ign") && !self.user_files.contains(path);
            let unpack =
                |content: Option<&[u8]>| content.map_or(Some(Unpacked::default()), Unpacked::of);
            let inner = (is_user_data && nesting > 0 && contents[1].is_some())
                .then(|| unpack(contents[0]).zip(unpack(contents[1])));
            let found = match inner.flatten() {
                Some(inner) => self.unpacked_changes(inner.into(), is_secret, nesting - 1),
                None if contents[1].is_some() && self.hides_dropped_file(old, path) => {
                    vec![ValueChange::of_whole_file(None)]
                }
                None => self.file_changes(path, entries),
            };
            for mut change in found {
                change.embedded.insert(0, self.shown_name(path).into());
                changes.push(change);
            }
        }
        changes.extend(self.field_changes(sides, is_secret));
        let named = named_entries(&changes);
        changes.retain(|change| !repeats_a_path(change, &named));
        // A checksum changes with the settings that it covers, so it is listed only by itself.
        if !changes.iter().all(is_checksum) {
            changes.retain(|change| !is_checksum(change));
        }
        changes
    }

    /// Whether the file at `path` is hidden because `old` has it from `node.files`, but the config
    /// does not list it, and so cannot say whether it is confidential.
    fn hides_dropped_file(&self, old: &Unpacked, path: &str) -> bool {
        let list = old.files.get(USER_FILES_LIST);
        let list = list.and_then(|entry| entry.content.as_deref());
        let list = String::from_utf8_lossy(list.unwrap_or_default());
        let names_path = |line: &str| line.splitn(3, ' ').nth(2) == Some(path);
        !self.shows_secrets && !self.user_files.contains(path) && list.lines().any(names_path)
    }

    /// Returns the changes to what remains of `[old, new]` user-data without its embedded files.
    fn field_changes(&self, sides: [Unpacked; 2], is_secret: bool) -> Vec<ValueChange> {
        if sides[0].fields == sides[1].fields {
            return Vec::new();
        }
        let [old, new] = sides.map(|side| Value::from(side.fields).to_string());
        let secrecy = if is_secret {
            Secrecy::UserData
        } else {
            Secrecy::Public
        };
        let mut changes = self.changes_in("fields.json", secrecy, old.as_bytes(), new.as_bytes());
        for change in &mut changes {
            if self.user_files.is_confidential_field(&change.place) {
                change.lines = None;
            }
        }
        changes
    }

    /// Returns the changes between the `[old, new]` versions of an embedded file.
    fn file_changes(&self, path: &str, entries: [Option<&Entry>; 2]) -> Vec<ValueChange> {
        let note = |is_added, text: &str| {
            let text = text.into();
            vec![ValueChange::of_whole_file(Some(vec![Line {
                is_added,
                text,
            }]))]
        };
        let [old, new] = match entries.map(|entry| entry?.content.as_deref()) {
            [Some(old), None] if old.is_empty() || !self.shows_secrets => {
                return note(false, "(content removed)");
            }
            [None, Some([])] => return note(true, "(empty file)"),
            contents => contents.map(Option::unwrap_or_default),
        };
        if !self.shows_secrets && self.is_secret_file(path, entries) {
            return vec![ValueChange::of_whole_file(None)];
        }
        let (Ok(old), Ok(new)) = (str::from_utf8(old), str::from_utf8(new)) else {
            return vec![ValueChange::of_whole_file(Some(binary_diff(old, new)))];
        };
        // JSON is often one long line, and a copy of a manifest must not show more than the diff of
        // the manifest itself does.
        let mut changes = if path.ends_with(".json") || is_manifest(old) || is_manifest(new) {
            self.changes_by_value(path, old, new)
        } else {
            vec![ValueChange::of_whole_file(Some(self.line_diff(old, new)))]
        };
        if self.user_files.contains(path) {
            changes.iter_mut().for_each(hide_old_lines);
        }
        changes
    }

    /// Whether the source, the name, or either version of an embedded file marks it as secret.
    fn is_secret_file(&self, path: &str, entries: [Option<&Entry>; 2]) -> bool {
        let is_secret = |entry: &Entry| {
            let content = entry.content.as_deref().unwrap_or_default();
            is_secret_on_node(entry.mode, content)
                || self.holds_a_known_secret(&String::from_utf8_lossy(content))
        };
        self.user_files.is_confidential(path)
            || is_secret_file_name(path)
            || entries.into_iter().flatten().any(is_secret)
    }

    /// Returns the changed values of an embedded YAML or JSON file. A new or removed file, for which
    /// one text is empty, is shown as lines unless one of its values is hidden.
    fn changes_by_value(&self, path: &str, old: &str, new: &str) -> Vec<ValueChange> {
        let [before, after] = [old, new].map(|text| if text.is_empty() { "{}" } else { text });
        let changes = self.changes_in(path, Secrecy::Public, before.as_bytes(), after.as_bytes());
        let is_whole = old.is_empty() || new.is_empty();
        if is_whole && changes.iter().all(ValueChange::is_fully_shown) {
            return vec![ValueChange::of_whole_file(Some(self.line_diff(old, new)))];
        }
        changes
    }
}

/// Replaces the removed lines of `change` with one "not shown" note. A line stays if it is added
/// again with other white space or quotes.
fn hide_old_lines(change: &mut ValueChange) {
    let Some(lines) = &mut change.lines else {
        return;
    };
    let added = lines.iter().filter(|line| line.is_added);
    let added: HashSet<String> = added.map(|line| unquoted(&line.text)).collect();
    for line in lines.iter_mut() {
        if !line.is_added && !added.contains(&unquoted(&line.text)) {
            line.text = NOT_SHOWN.into();
        }
    }
    lines.dedup_by(|line, previous| line == previous && line.text == NOT_SHOWN);
}

/// Returns the path of each embedded file or list entry that `changes` name, other than by a change
/// to its `path` field.
fn named_entries(changes: &[ValueChange]) -> HashSet<String> {
    let mut paths = HashSet::new();
    for change in changes {
        let entry = entry_of(change).filter(|(_, field)| *field != "path");
        let entry = entry.map(|(path, _)| path.to_owned());
        paths.extend(change.embedded.first().cloned().or(entry));
    }
    paths
}

/// Whether `change` is to the `path` field of a list entry that is in `named`.
fn repeats_a_path(change: &ValueChange, named: &HashSet<String>) -> bool {
    change.embedded.is_empty()
        && entry_of(change).is_some_and(|(path, field)| field == "path" && named.contains(path))
}

/// Splits a place such as `storage.files[/etc/motd].mode` into `/etc/motd` and `mode`.
fn entry_of(change: &ValueChange) -> Option<(&str, &str)> {
    change.place.split_once('[')?.1.rsplit_once("].")
}

fn is_checksum(change: &ValueChange) -> bool {
    CHECKSUMS
        .iter()
        .any(|(path, place)| change.embedded == [*path] && change.place.starts_with(place))
}

/// Whether `text` looks like a Kubernetes object in YAML or JSON.
fn is_manifest(text: &str) -> bool {
    text.contains("apiVersion") && text.contains("metadata")
}
