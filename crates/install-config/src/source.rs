//! Finds a field's line in the config's text, and quotes that line with its secrets masked.

mod credentials;
mod excerpt;

use crate::{field_path::ancestors, fields::Field};
use diagnostic::Diagnostic;
use std::{collections::BTreeMap, ops::Range, path::Path};
use yaml::{Content, Place, Tree};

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

    /// Adds the file, the line number and the quoted line of its config field to a diagnostic. If
    /// the user did not write that field, the nearest field that contains it is used.
    pub(crate) fn place(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        if !self.origins.is_empty() {
            diagnostic.field = self.as_written(&diagnostic.field);
            let words = diagnostic.problem.split_inclusive([' ', ',', ';']);
            diagnostic.problem = words.map(|word| self.with_written_path(word)).collect();
        }
        let place = ancestors(&diagnostic.field).find_map(|path| self.places.get(path));
        diagnostic.excerpt =
            place.and_then(|place| excerpt::of_value(&self.text, &self.masked, &place.bytes));
        if let Some(place) = place
            && excerpt::continues_a_secret(&self.text, &self.masked, &place.bytes)
            && let Some(parent) = diagnostic
                .field
                .strip_suffix(&self.text[place.bytes.clone()])
        {
            diagnostic.field = format!("{parent}***");
            diagnostic.fix =
                "if a value on this line contains a comma, put the value in quotes".into();
            diagnostic.excerpt = None;
        }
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
}

/// Converts a YAML syntax error in `file`, whose content is `text`, to a diagnostic.
fn syntax_error(file: &str, text: &str, error: yaml::Error) -> Diagnostic {
    let excerpt = excerpt::of_unparsed_line(text, error.line);
    let mut diagnostic = error.in_file(file);
    diagnostic.excerpt = excerpt;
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
