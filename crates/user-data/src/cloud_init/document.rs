//! Edits one top-level key of a cloud-config in its text, and preserves the formatting and comments
//! of the rest. Only a flow-style (JSON-like) document is reformatted as a whole.
//!
//! The edits work on lines, because the file may be a Jinja template, which is not YAML. Each edit
//! is checked by parsing the result.

use super::{JINJA_OPENERS, jinja::BLOCK_KEYWORDS};
use crate::Error;
use serde_json::{Map, Value, json};
use std::ops::Range;

/// The word that stands in for each `{{ ... }}` expression, so that a Jinja template can be parsed
/// as YAML.
pub const EXPRESSION_PLACEHOLDER: &str = "__jinja__";

/// One item of the list that [`Document::set_list`] writes.
pub(super) enum Item {
    /// An item to keep unchanged, given as its index in the list that the cloud-config has before
    /// the edit.
    Kept(usize),
    /// An item to add, as unindented YAML text with its leading dash, such as `- name: admin`.
    New(String),
}

impl Item {
    /// Returns an [`Item::New`] that adds `value` to a list.
    pub(super) fn from_value(value: &Value) -> Result<Self, Error> {
        Ok(Self::New(yaml::to_string(&[value])?))
    }
}

/// One line of a cloud-config.
#[derive(Clone, Hash)]
struct Line {
    /// The line as the user wrote it, with its line end.
    text: String,
    /// The line's text as the YAML parser sees it. In a Jinja template, each expression is replaced
    /// by [`EXPRESSION_PLACEHOLDER`], and Jinja statements and comments are removed.
    yaml: String,
    /// Whether the line holds a Jinja statement, or lies inside a block such as `{% if %}`.
    is_conditional: bool,
}

impl Line {
    fn indentation(&self) -> usize {
        self.yaml.len() - self.yaml.trim_start_matches(' ').len()
    }

    /// Returns whether the line is something other than a blank, a comment or a document marker.
    fn has_content(&self) -> bool {
        let content = self.yaml.trim();
        !content.is_empty()
            && !content.starts_with('#')
            && !self.yaml.starts_with("---")
            && !self.is_end_marker()
    }

    fn is_end_marker(&self) -> bool {
        self.yaml.trim_end() == "..."
    }

    /// Returns whether the line starts an item of a block list.
    fn is_item(&self) -> bool {
        self.yaml
            .trim_start()
            .strip_prefix('-')
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
    }
}

/// An editable cloud-config, held both as lines of text and as parsed values.
#[derive(Clone, Hash)]
pub(super) struct Document {
    lines: Vec<Line>,
    /// The cloud-config's top-level keys and their values. The text went through [`yaml::freeze`]
    /// before parsing, so that a scalar such as `0644` or `no` keeps its spelling when written
    /// back.
    values: Map<String, Value>,
    /// Whether the cloud-config is a Jinja template.
    is_template: bool,
}

impl Document {
    /// Parses a cloud-config. Fails unless it is a single YAML document that is a mapping or empty.
    pub(super) fn parse(text: &str, is_template: bool) -> Result<Self, Error> {
        let lines = lines(text, is_template);
        let plain: String = lines.iter().map(|line| line.yaml.as_str()).collect();
        let plain = yaml::freeze(&yaml::end_last_line(&plain.replace("\r\n", "\n")));
        if let Some((line, _)) = yaml::split(&plain)
            .get(1)
            .filter(|(_, rest)| yaml::lenient_documents(rest) != Ok(Vec::new()))
        {
            return Err(yaml::Error::new(
                *line,
                "a second document starts here; cloud-init reads only one",
            )
            .into());
        }
        let values = match yaml::lenient_documents(&plain)?.pop() {
            None => Map::new(),
            Some(Value::Object(values)) => values,
            Some(_) => {
                let line = lines.iter().position(Line::has_content).unwrap_or(0) + 1;
                return Err(yaml::Error::new(
                    line,
                    "a cloud-config must be a mapping; write `key: value` at its top",
                )
                .into());
            }
        };
        Ok(Self {
            lines,
            values,
            is_template,
        })
    }

    /// Parses a cloud-config that is not a template. Also fails on a duplicate key, since cloud-init
    /// would drop the first value, and on a tab that cloud-init cannot parse.
    pub(super) fn parse_strictly(text: &str) -> Result<Self, Error> {
        yaml::documents(&yaml::freeze(text))?;
        let document = Self::parse(text, false)?;
        document.check_tabs()?;
        Ok(document)
    }

    /// Fails on a tab that cloud-init cannot parse. Lines with Jinja are not checked, since
    /// rendering may remove their tabs.
    pub(super) fn check_tabs(&self) -> Result<(), yaml::Error> {
        let mut text = String::new();
        for line in &self.lines {
            if line.is_conditional || self.is_template && line.yaml != line.text {
                text += &line.yaml.replace('\t', " ");
            } else {
                text += &line.yaml;
            }
        }
        yaml::check_tabs_for_cloud_init(&text)
    }

    /// Returns the value of a top-level key.
    pub(super) fn get(&self, key: &str) -> Option<&Value> {
        self.values.get(key)
    }

    /// Returns the top-level keys and their values, in which ambiguous scalars are frozen.
    pub(super) fn values(&self) -> &Map<String, Value> {
        &self.values
    }

    pub(super) fn to_text(&self) -> String {
        self.text(0..self.lines.len())
    }

    /// Returns the text of a range of lines.
    fn text(&self, range: Range<usize>) -> String {
        self.lines[range]
            .iter()
            .map(|line| line.text.as_str())
            .collect()
    }

    /// Returns the indentation of the top-level keys.
    fn top_indentation(&self) -> usize {
        self.lines
            .iter()
            .find(|line| line.has_content())
            .map_or(0, Line::indentation)
    }

    /// Returns the range of lines that hold the top-level `key` and its value, without trailing
    /// blank lines and comments, or `None` if the key is absent. If the key occurs twice, the last
    /// is used. Fails if any of the lines has a Jinja statement or is inside a Jinja block.
    fn entry(&self, key: &str) -> Result<Option<Range<usize>>, Error> {
        let top_indentation = self.top_indentation();
        let is_key = |line: &Line| {
            line.has_content() && line.indentation() == top_indentation && !line.is_item()
        };
        let has_key = |line: &Line| {
            line.yaml
                .split_once(':')
                .is_some_and(|(name, _)| name.trim().trim_matches(['"', '\'']) == key)
        };
        let Some(start) = self
            .lines
            .iter()
            .rposition(|line| is_key(line) && has_key(line))
        else {
            return Ok(None);
        };
        let rest = self.lines[start + 1..]
            .iter()
            .position(|line| is_key(line) || line.is_end_marker());
        let entry = self.trim_trailing_comments(
            start..rest.map_or(self.lines.len(), |length| start + 1 + length),
            top_indentation + 2,
        );
        if self.lines[entry.clone()]
            .iter()
            .any(|line| line.is_conditional)
        {
            return Err(self.edit_error(
                start,
                key,
                "the key or part of its value is inside a Jinja block; move it out of the block",
            ));
        }
        Ok(Some(entry))
    }

    /// Returns a range of lines without its trailing blank lines and comments. A comment indented
    /// by more than `depth` spaces stays, since it may really be the end of a block scalar.
    fn trim_trailing_comments(&self, range: Range<usize>, depth: usize) -> Range<usize> {
        let belongs = |line: &Line| {
            let is_blank = line.yaml.trim_matches([' ', '\r', '\n']).is_empty();
            line.has_content() || line.indentation() > depth && !is_blank
        };
        range.start..range.start + 1 + self.lines[range].iter().rposition(belongs).unwrap_or(0)
    }

    /// Builds the error "cannot change `key`: reason" for the line with the zero-based index
    /// `line`.
    fn edit_error(&self, line: usize, key: &str, reason: &str) -> Error {
        yaml::Error::new(line + 1, format!("cannot change `{key}`: {reason}")).into()
    }

    /// Prepares YAML `text` for insertion into this document: undoes [`yaml::freeze`], indents each
    /// line by `indentation` spaces, and uses the document's line endings (LF or CRLF).
    fn format_lines(&self, text: &str, indentation: usize) -> String {
        let line_end = if self
            .lines
            .first()
            .is_some_and(|line| line.text.contains('\r'))
        {
            "\r\n"
        } else {
            "\n"
        };
        yaml::thaw(text)
            .lines()
            .map(|line| {
                format!(
                    "{:width$}{line}{line_end}",
                    "",
                    width = if line.is_empty() { 0 } else { indentation }
                )
            })
            .collect()
    }

    /// Returns a copy of the document with the lines in `range` replaced by `text`. Returns `None`
    /// unless the copy parses, has the value `expected` at `key`, and has every other key
    /// unchanged.
    fn splice(&self, range: Range<usize>, text: &str, key: &str, expected: &Value) -> Option<Self> {
        let whole = self.text(0..range.start) + text + &self.text(range.end..self.lines.len());
        let mut values = self.values.clone();
        values.insert(key.into(), expected.clone());
        Self::parse(&whole, self.is_template)
            .ok()
            .filter(|changed| changed.values == values)
    }

    /// Returns the document with a top-level key set to `value`.
    pub(super) fn set(&self, key: &str, value: &Value) -> Result<Self, Error> {
        match self.with_final_newline(key)? {
            Some(terminated) => terminated.set(key, value),
            None => self.rewrite(key, &yaml::to_string(&json!({key: value}))?, value),
        }
    }

    /// Returns a copy of the document with a final newline added, if it lacks one and editing `key`
    /// could append text after the last line. Returns `None` if no newline needs adding.
    fn with_final_newline(&self, key: &str) -> Result<Option<Self>, Error> {
        let lacks_newline = self
            .lines
            .last()
            .is_some_and(|line| !line.text.ends_with('\n'));
        if !lacks_newline
            || self
                .entry(key)?
                .is_some_and(|entry| entry.end < self.lines.len())
        {
            return Ok(None);
        }
        Self::parse(&yaml::end_last_line(&self.to_text()), self.is_template).map(Some)
    }

    /// Returns a copy of the document in which the YAML text `entry` replaces the top-level `key`
    /// and its value, or is appended if the key is absent. Fails unless `key` then parses as
    /// `value`.
    fn rewrite(&self, key: &str, entry: &str, value: &Value) -> Result<Self, Error> {
        let end = self
            .lines
            .iter()
            .position(Line::is_end_marker)
            .unwrap_or(self.lines.len());
        let range = self.entry(key)?.unwrap_or(end..end);
        let is_from_template =
            |value: &Value| self.is_template && value.to_string().contains(EXPRESSION_PLACEHOLDER);
        if is_from_template(value) {
            return Err(self.edit_error(
                range.start,
                key,
                "its value contains a Jinja expression; write it as a plain list",
            ));
        }
        // A document in flow style, such as JSON, cannot be edited by lines, so all of it is
        // rewritten.
        let first = self
            .lines
            .iter()
            .position(Line::has_content)
            .filter(|first| self.lines[*first].yaml.trim_start().starts_with('{'));
        let mut others = self.values.clone();
        others.remove(key);
        let changed = match first {
            Some(first) if !is_from_template(&json!(others)) => {
                let others = if others.is_empty() {
                    String::new()
                } else {
                    yaml::to_string(&others)?
                };
                self.splice(
                    first..self.lines.len(),
                    &self.format_lines(&(others + entry), 0),
                    key,
                    value,
                )
            }
            _ => self.splice(
                range.clone(),
                &self.format_lines(entry, self.top_indentation()),
                key,
                value,
            ),
        };
        let changed = changed.ok_or_else(|| {
            self.edit_error(
                range.start,
                key,
                "other keys share its value through a YAML anchor; give this key its own list",
            )
        })?;
        match changed.entry(key) {
            Ok(_) => Ok(changed),
            Err(_) => Err(self.edit_error(
                end.saturating_sub(1),
                key,
                "a Jinja block is still open here; close the block",
            )),
        }
    }

    /// Returns a copy of the document with the top-level `key` set to the list `items`. An existing
    /// block list (`- item` lines) is edited in place, which keeps its comments. Any other value is
    /// replaced as a whole.
    pub(super) fn set_list(&self, key: &str, items: Vec<Item>) -> Result<Self, Error> {
        if let Some(terminated) = self.with_final_newline(key)? {
            return terminated.set_list(key, items);
        }
        let old = self
            .get(key)
            .and_then(Value::as_array)
            .map_or(&[][..], Vec::as_slice);
        let (mut expected, mut rewritten) = (Vec::new(), String::new());
        for item in &items {
            let (value, text) = match item {
                Item::Kept(index) => (old[*index].clone(), yaml::to_string(&[&old[*index]])?),
                Item::New(text) if self.is_template && find_jinja_opener(text).is_some() => {
                    return Err(self.edit_error(
                        0,
                        key,
                        "the text to add contains {{, {% or {#, which Jinja would evaluate; \
                         remove those characters",
                    ));
                }
                Item::New(text) => (
                    yaml::lenient_documents(&yaml::freeze(text))?
                        .pop()
                        .map(|mut list| list[0].take())
                        .unwrap_or_default(),
                    text.clone(),
                ),
            };
            expected.push(value);
            rewritten.extend(text.lines().map(|line| {
                if line.is_empty() {
                    "\n".into()
                } else {
                    format!("  {line}\n")
                }
            }));
        }
        let expected = Value::from(expected);
        let in_place = self.entry(key)?.and_then(|entry| {
            let (range, text) = self.edit_items(entry, old.len(), &items)?;
            self.splice(range, &text, key, &expected)
        });
        in_place.map_or_else(
            || self.rewrite(key, &format!("{key}:\n{rewritten}"), &expected),
            Ok,
        )
    }

    /// Works out the text edit that turns a YAML block list into `items`, keeping the comments
    /// between items. `entry` is the range of lines with the list and its key. Returns the lines to
    /// replace and their new text, or `None` if `entry` is not a block list of `count` items.
    fn edit_items(
        &self,
        entry: Range<usize>,
        count: usize,
        items: &[Item],
    ) -> Option<(Range<usize>, String)> {
        let indentation = self.lines[entry.start + 1..entry.end]
            .iter()
            .find(|line| line.has_content())?
            .indentation();
        let starts: Vec<usize> = entry
            .clone()
            .filter(|line| {
                self.lines[*line].is_item() && self.lines[*line].indentation() == indentation
            })
            .collect();
        if starts.len() != count || count == 0 {
            return None;
        }
        let mut text = String::new();
        let mut items = items.iter().peekable();
        for (index, start) in starts.iter().enumerate() {
            let next = starts.get(index + 1).copied().unwrap_or(entry.end);
            let item_lines = self.trim_trailing_comments(*start..next, indentation);
            if items
                .next_if(|item| matches!(item, Item::Kept(kept) if *kept == index))
                .is_some()
            {
                text += &self.text(item_lines.clone());
            }
            while let Some(Item::New(new)) = items.next_if(|item| matches!(item, Item::New(_))) {
                text += &self.format_lines(new, indentation);
            }
            text += &self.text(item_lines.end..next);
        }
        Some((starts[0]..entry.end, text))
    }
}

/// Splits a cloud-config into [`Line`]s. If it is a Jinja template, also works out each line's text
/// without the Jinja, and whether the line is inside a Jinja block.
fn lines(text: &str, is_template: bool) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut depth = 0usize;
    // The delimiter that will close the open Jinja tag, which may have begun on an earlier line.
    let mut closer: Option<&str> = None;
    for line in text.split_inclusive('\n') {
        let (mut yaml, mut is_conditional) = (String::new(), depth > 0 || closer == Some("%}"));
        let (mut rest, line_end) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
        while !rest.is_empty() {
            if let Some(delimiter) = closer {
                (rest, closer) = rest
                    .split_once(delimiter)
                    .map_or(("", closer), |(_, after)| (after, None));
                continue;
            }
            let opening = if is_template {
                find_jinja_opener(rest)
            } else {
                None
            };
            let (at, delimiter) = opening.unwrap_or((rest.len(), ""));
            yaml += &rest[..at];
            rest = &rest[at + delimiter.len()..];
            closer = match delimiter {
                "{{" => {
                    yaml += EXPRESSION_PLACEHOLDER;
                    Some("}}")
                }
                "{%" => {
                    let word = rest
                        .trim_start_matches(['-', '+', ' '])
                        .split(|c: char| !c.is_alphabetic())
                        .next()
                        .unwrap_or_default();
                    depth = if word.starts_with("end") {
                        depth.saturating_sub(1)
                    } else {
                        depth + usize::from(BLOCK_KEYWORDS.contains(&word))
                    };
                    is_conditional = true;
                    Some("%}")
                }
                "{#" => Some("#}"),
                _ => None,
            };
        }
        lines.push(Line {
            text: line.into(),
            yaml: yaml + line_end,
            is_conditional,
        });
    }
    lines
}

/// Returns the byte offset of the first `{{`, `{%` or `{#` in `text`, and which of these it is.
pub(super) fn find_jinja_opener(text: &str) -> Option<(usize, &'static str)> {
    text.match_indices('{').find_map(|(at, _)| {
        let delimiter = JINJA_OPENERS
            .into_iter()
            .find(|delimiter| text[at..].starts_with(delimiter))?;
        Some((at, delimiter))
    })
}
