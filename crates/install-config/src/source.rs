//! Finds a field's line in the config's text, and quotes that line with its secrets masked.

use crate::{field_path::ancestors, fields::Field};
use diagnostic::{Diagnostic, Excerpt};
use std::{collections::BTreeMap, ops::Range, path::Path};
use yaml::{Content, Place, Tree};

/// The most bytes of a value that a diagnostic quotes from the config. The same limit applies to
/// the text before the value on its line.
const MAX_EXCERPT_BYTES: usize = 120;

/// The concatenated text of a config and of those that it `extends`, with each field's position. It
/// gives diagnostics their file, line number and quoted line.
#[derive(Default)]
pub struct Source {
    /// For each config file, the line of `text` at which it starts, and its name. The main config
    /// comes first.
    files: Vec<(usize, String)>,
    text: String,
    /// The position in `text` of each key and list item, by its config path, such as
    /// `compute[0].name`.
    pub(crate) places: BTreeMap<String, Place>,
    /// The config path that each copied value came from, by the path of its copy.
    pub(crate) origins: BTreeMap<String, String>,
    /// The byte ranges of `text` that may be secret. [`Source::mask`] sorts and joins them.
    pub(crate) masked: Vec<Range<usize>>,
}

impl Source {
    /// Adds the file, the line number and the quoted line to a diagnostic about a config field. A
    /// diagnostic that names no field, or has a file already, is returned unchanged.
    pub fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        if diagnostic.field.is_empty() || !diagnostic.file.is_empty() {
            return diagnostic;
        }
        self.place(diagnostic)
    }

    /// Parses `bytes`, the YAML file at `path`, and appends its text to `self.text`. Positions in
    /// the returned tree count from the start of `self.text`, and not of the file.
    pub(crate) fn parse(&mut self, path: &Path, bytes: &[u8]) -> Result<Tree, Box<Diagnostic>> {
        let file = path.display().to_string();
        let text = yaml::decode(bytes).map_err(|error| syntax_error(&file, "", error))?;
        let mut tree = yaml::tree(&text).map_err(|error| syntax_error(&file, &text, error))?;
        let lines = self.text.matches('\n').count();
        if lines > 0 {
            shift(&mut tree, lines, self.text.len());
        }
        self.files.push((lines + 1, file));

        self.text += &text;
        self.text.push('\n');
        Ok(tree)
    }

    /// Marks the possibly secret values in `tree`, a config that another one `extends`, so that
    /// diagnostics show `*` for them. `field` describes `tree`. This must happen before merging: a
    /// value that is overridden is never validated, yet may be on a line that a diagnostic quotes.
    pub(crate) fn hide_secrets(&mut self, tree: &Tree, field: &Field) {
        match &tree.content {
            Content::Scalar { .. } if field.is_hidden() => {
                self.masked.push(tree.place.bytes.clone())
            }
            Content::List(items) => items.iter().for_each(|item| self.hide_secrets(item, field)),
            Content::Map(entries) => {
                for (key, _, value) in entries {
                    self.hide_secrets(
                        value,
                        field
                            .child(key)
                            .filter(|_| !field.is_hidden())
                            .unwrap_or(field),
                    );
                }
            }
            Content::Null | Content::Scalar { .. } => {}
        }
    }

    /// Converts a line number in the concatenated text of all config files to a file's name and a
    /// line number in that file.
    pub(crate) fn file_and_line(&self, line: usize) -> (&str, usize) {
        let file = self
            .files
            .iter()
            .rfind(|(first, _)| *first <= line)
            .or(self.files.first());
        file.map_or(("", line), |(first, file)| (file, line + 1 - first))
    }

    /// Marks byte ranges of the config's text as secret, so that diagnostics show `*` for them.
    /// `self.masked` ends up sorted and without overlaps.
    pub(crate) fn mask(&mut self, mut ranges: Vec<Range<usize>>) {
        ranges.append(&mut self.masked);
        ranges.sort_by_key(|range| range.start);
        for range in ranges {
            match self.masked.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => self.masked.push(range),
            }
        }
    }

    fn is_masked(&self, byte: usize) -> bool {
        let index = self.masked.partition_point(|range| range.end <= byte);
        self.masked
            .get(index)
            .is_some_and(|range| range.contains(&byte))
    }

    /// Adds the file, the line number and the quoted line of its config field to a diagnostic. If
    /// the user did not write that field, the nearest field that contains it is used.
    pub(crate) fn place(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        if !self.origins.is_empty() {
            diagnostic.field = self.as_written(&diagnostic.field);
            let words = diagnostic.problem.split_inclusive([' ', ',', ';']);
            diagnostic.problem = words.map(|word| self.with_written_path(word)).collect();
        }
        let place = ancestors(&diagnostic.field).find_map(|path| self.places.get(path));
        diagnostic.excerpt = place.and_then(|place| self.excerpt(place));
        let (file, line) = self.file_and_line(place.map_or(1, |place| place.line));
        diagnostic.at(file, line)
    }

    /// Returns the path at which the user wrote the value that is at `path`.
    fn as_written(&self, path: &str) -> String {
        let copied = ancestors(path).find_map(|copy| self.origins.get_key_value(copy));
        copied.map_or_else(
            || path.into(),
            |(copy, origin)| format!("{origin}{}", &path[copy.len()..]),
        )
    }

    /// Returns `word`, a word of a message with the sign that follows it. If it is the path of a
    /// host's field, it becomes the path at which the user wrote that.
    fn with_written_path(&self, word: &str) -> String {
        let path = word.trim_end_matches([' ', ',', ';']);
        if path.contains(".hosts[") {
            self.as_written(path) + &word[path.len()..]
        } else {
            word.into()
        }
    }

    /// Returns the config's line at `place` for a diagnostic to quote, with `place` underlined and
    /// secrets masked. The rest of the line is cut off, since a comment there might hold a secret.
    fn excerpt(&self, place: &Place) -> Option<Excerpt> {
        let text = &self.text;
        let start = place.bytes.start;
        let first_line = text.get(place.bytes.clone())?.lines().next().unwrap_or("");
        let end = start + first_line.floor_char_boundary(MAX_EXCERPT_BYTES);
        let from = text.ceil_char_boundary(start.saturating_sub(MAX_EXCERPT_BYTES));
        let from = text[from..start]
            .rfind('\n')
            .map_or(from, |index| from + index + 1);
        let (before, underlined) = (self.shown(from..start), self.shown(start..end));
        let span = before.len()..before.len() + underlined.len();
        Some(Excerpt::new(before + &underlined, span))
    }

    /// Returns a byte range of the config's text, with `*` for each character that may be secret.
    fn shown(&self, range: Range<usize>) -> String {
        let mut shown = String::new();
        for (index, character) in self.text[range.clone()].char_indices() {
            let is_secret = self.is_masked(range.start + index);
            shown.push(if is_secret { '*' } else { character });
        }
        shown
    }
}

/// Converts a YAML syntax error in `file`, whose content is `text`, to a diagnostic. It is not
/// known which values are secret, so the quoted line shows `*` for all letters and digits except
/// those of a leading key.
fn syntax_error(file: &str, text: &str, error: yaml::Error) -> Diagnostic {
    let line = text.lines().nth(error.line - 1).unwrap_or("");
    let key = line
        .split_once(':')
        .map(|(key, _)| key)
        .filter(|key| is_plain_key(key))
        .unwrap_or("");
    let rest = line[key.len()..]
        .chars()
        .map(|c| if c.is_alphanumeric() { '*' } else { c });
    let masked: String = key.chars().chain(rest).take(MAX_EXCERPT_BYTES).collect();
    let mut diagnostic = error.in_file(file);
    if !masked.is_empty() {
        let span = masked.len() - masked.trim_start_matches(' ').len()..masked.len();
        diagnostic.excerpt = Some(Excerpt::new(masked, span));
    }
    diagnostic
}

/// Adds `lines` and `bytes` to every position in `tree`, for a file whose text is appended to that
/// of others.
fn shift(tree: &mut Tree, lines: usize, bytes: usize) {
    let moved = |place: &Place| Place {
        line: place.line + lines,
        bytes: place.bytes.start + bytes..place.bytes.end + bytes,
    };
    tree.place = moved(&tree.place);
    match &mut tree.content {
        Content::List(items) => items.iter_mut().for_each(|item| shift(item, lines, bytes)),
        Content::Map(entries) => {
            for (_, place, value) in entries {
                *place = moved(place);
                shift(value, lines, bytes);
            }
        }
        Content::Null | Content::Scalar { .. } => {}
    }
}

/// Returns whether `text` has only letters, after any indentation and list dashes.
fn is_plain_key(text: &str) -> bool {
    text.trim_start_matches([' ', '\t', '-'])
        .chars()
        .all(|c| c.is_ascii_alphabetic())
}
