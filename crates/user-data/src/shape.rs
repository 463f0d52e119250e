//! Compares a document with a table of the keys and types that its reader knows.
//!
//! A JSON Schema validator would quote the values, which may be secret.

use crate::problem::{Problem, child};
use serde_json::{Map, Value};

/// What a value in a document must look like. A null fits every shape.
pub enum Shape {
    /// Any value.
    Any,
    /// A string.
    Text,
    /// A whole number.
    Integer,
    /// `true` or `false`.
    Boolean,
    /// One of these strings, which are separated by spaces.
    Choice(&'static str),
    /// A string that the function accepts. The second field says what it must be, such as "a URL".
    Matching(fn(&str) -> bool, &'static str),
    /// A list whose items have this shape.
    List(&'static Shape),
    /// A map whose keys have the first shape, and whose values have the second.
    Entries(&'static Shape, &'static Shape),
    /// A map with only these keys. Keys of one shape share a row, separated by spaces.
    Fields(&'static [(&'static str, Shape)]),
    /// A map with these keys, and perhaps others that are not misspellings of them.
    SomeFields(&'static [(&'static str, Shape)]),
    /// The first of these shapes that has the value's type.
    Either(&'static [Shape]),
}

/// A list of strings.
pub const TEXTS: Shape = Shape::List(&Shape::Text);
/// A map with any keys and values.
pub const MAP: Shape = Shape::Entries(&Shape::Any, &Shape::Any);

/// The program that reads a document.
pub struct Reader {
    /// The program's name, for messages.
    pub name: &'static str,
    /// Whether the program refuses an unknown key. Otherwise it drops the key's value.
    pub refuses_unknown_keys: bool,
    /// Whether the program takes a key in any letter case.
    pub ignores_case: bool,
}

impl Shape {
    /// Returns whether this is the shape of a map that has the field `key`.
    pub(crate) fn has_field(&self, key: &str) -> bool {
        let (Self::Fields(rows) | Self::SomeFields(rows)) = self else {
            return false;
        };
        let mut names = rows.iter().flat_map(|(names, _)| names.split_whitespace());
        names.any(|name| name == key)
    }

    fn has_type_of(&self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Text | Self::Choice(_) | Self::Matching(..) => value.is_string(),
            Self::Integer => value.is_i64() || value.is_u64(),
            Self::Boolean => value.is_boolean(),
            Self::List(_) => value.is_array(),
            Self::Entries(..) | Self::Fields(_) | Self::SomeFields(_) => value.is_object(),
            Self::Either(shapes) => shapes.iter().any(|shape| shape.has_type_of(value)),
        }
    }

    /// Returns what a value of this shape is, for messages.
    fn description(&self) -> String {
        match self {
            Self::Any => "a value".into(),
            Self::Text => "a string".into(),
            Self::Integer => "a whole number".into(),
            Self::Boolean => "true or false".into(),
            Self::Choice(words) => {
                let words = Vec::from_iter(words.split_whitespace());
                format!("one of: {}", words.join(", "))
            }
            Self::Matching(_, description) => (*description).into(),
            Self::List(_) => "a list".into(),
            Self::Entries(..) | Self::Fields(_) | Self::SomeFields(_) => "a map".into(),
            Self::Either(shapes) => {
                Vec::from_iter(shapes.iter().map(Self::description)).join(" or ")
            }
        }
    }

    fn accepts_text(&self, text: &str) -> bool {
        match self {
            Self::Choice(words) => words.split_whitespace().any(|word| word == text),
            Self::Matching(accepts, _) => accepts(text),
            _ => true,
        }
    }
}

impl Reader {
    /// Returns a problem for each value of `document` that does not fit `shape`.
    pub fn check(&self, shape: &Shape, document: &Value) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.check_value(shape, document, "", &mut problems);
        problems
    }

    fn check_value(&self, shape: &Shape, value: &Value, pointer: &str, found: &mut Vec<Problem>) {
        match (shape, value) {
            (_, Value::Null) => {}
            _ if !shape.has_type_of(value) => found.push(Self::mismatch(shape, value, pointer)),
            (Shape::Either(shapes), _) => {
                if let Some(shape) = shapes.iter().find(|shape| shape.has_type_of(value)) {
                    self.check_value(shape, value, pointer, found);
                }
            }
            (_, Value::String(text)) if !shape.accepts_text(text) => {
                found.push(Self::mismatch(shape, value, pointer));
            }
            (Shape::List(shape), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.check_value(shape, item, &format!("{pointer}/{index}"), found);
                }
            }
            (Shape::Entries(keys, values), Value::Object(entries)) => {
                for (key, value) in entries {
                    let pointer = child(pointer, key);
                    if keys.accepts_text(key) {
                        self.check_value(values, value, &pointer, found);
                    } else {
                        let text = format!("has a name that {} rejects", self.name);
                        let fix = format!("use {}", keys.description());
                        found.push(Problem::new(pointer, text, fix));
                    }
                }
            }
            (Shape::Fields(rows), Value::Object(entries)) => {
                self.check_fields(rows, true, entries, pointer, found);
            }
            (Shape::SomeFields(rows), Value::Object(entries)) => {
                self.check_fields(rows, false, entries, pointer, found);
            }
            _ => {}
        }
    }

    /// Checks the `entries` of a map against `rows`. `is_complete` says whether the reader knows
    /// only the keys in `rows`.
    fn check_fields(
        &self,
        rows: &'static [(&'static str, Shape)],
        is_complete: bool,
        entries: &Map<String, Value>,
        pointer: &str,
        found: &mut Vec<Problem>,
    ) {
        let known = || {
            rows.iter()
                .flat_map(|(names, shape)| names.split_whitespace().map(move |name| (name, shape)))
        };
        for (key, value) in entries {
            let pointer = child(pointer, key);
            let is_key =
                |name: &str| name == key || self.ignores_case && name.eq_ignore_ascii_case(key);
            if let Some((_, shape)) = known().find(|(name, _)| is_key(name)) {
                self.check_value(shape, value, &pointer, found);
                continue;
            }
            let meant = misspelling_of(key, known().map(|(name, _)| name));
            let does_harm = self.refuses_unknown_keys || !is_empty(value);
            if does_harm && (is_complete || meant.is_some()) {
                let effect = match self.refuses_unknown_keys {
                    true => "rejects",
                    false => "ignores",
                };
                let text = format!("is unknown to {}, which {effect} it", self.name);
                let fix = match meant {
                    Some(name) => format!("write {name}"),
                    None => "check its spelling and indentation, or remove it".into(),
                };
                found.push(Problem::new(pointer, text, fix));
            }
        }
    }

    fn mismatch(shape: &Shape, value: &Value, pointer: &str) -> Problem {
        let text = format!("must be {}", shape.description());
        let needs_quotes = !value.is_array() && shape.has_type_of(&"".into());
        let fix = match value {
            Value::String(_) => "correct it",
            _ if needs_quotes => "put it in quotes, or correct it",
            _ => "correct it",
        };
        Problem::new(pointer, text, fix)
    }
}

/// Returns whether a value sets nothing: it is null, or an empty list, or a map of such values.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.values().all(is_empty),
        _ => false,
    }
}

/// Returns the name from which `typed` differs by at most one slip of the keyboard, apart from
/// letter case, hyphens and underscores.
pub fn misspelling_of<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    let typed = plain(typed);
    let distances = names
        .map(|name| (plain(name), name))
        .filter(|(name, _)| name.len().abs_diff(typed.len()) <= 1)
        .map(|(plain, name)| (strsim::osa_distance(&plain, &typed), name));
    let (distance, name) = distances.min()?;
    (distance <= 1).then_some(name)
}
