//! The formats in which files are merged, and how each is parsed and written.

use crate::merge::text;
use serde_json::{Map, Value};

/// The start of the key under which the `toml` crate puts a date into a JSON value.
const TOML_DATE: &str = "$__toml_private";

/// The file format, which decides how a file is parsed for merging.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    /// YAML. Ambiguous scalars are protected by [`yaml::freeze`] before parsing, so that each is
    /// compared and written back exactly as it was typed.
    Yaml,
    Json,
    Toml,
    /// Plain text or any other content, which is not parsed and is merged line by line.
    Text,
}

impl Format {
    /// Returns the format that a file's extension or name implies.
    pub(super) fn by_name(path: &str) -> Self {
        match path.rsplit(['.', '/']).next() {
            Some("yaml" | "yml" | "kubeconfig") => Self::Yaml,
            Some("json" | "ign") => Self::Json,
            Some("toml") => Self::Toml,
            _ => Self::Text,
        }
    }

    /// Returns the format in which a generated file is merged. A Jinja template is text, whatever
    /// its name.
    pub(super) fn of(path: &str, generated: &[u8]) -> Self {
        if text::is_template(generated) {
            Self::Text
        } else {
            Self::of_content(path, generated)
        }
    }

    /// Returns the format that the extension of `path` implies, if `generated` parses in that
    /// format and every document is a map. Otherwise returns `Text`.
    pub(super) fn of_content(path: &str, generated: &[u8]) -> Self {
        let format = Self::by_name(path);
        match format.parse(generated) {
            Ok(documents) if documents.iter().all(Value::is_object) => format,
            _ => Self::Text,
        }
    }

    /// Parses `bytes` in this format, and returns one value per document. For `Text` the list is
    /// empty.
    pub(super) fn parse(self, bytes: &[u8]) -> Result<Vec<Value>, yaml::Error> {
        match self {
            Self::Text => Ok(Vec::new()),
            Self::Yaml => yaml::documents(&frozen(bytes)?),
            Self::Json => Ok(vec![parse_json(bytes)?]),
            Self::Toml => Ok(vec![parse_toml(&yaml::decode(bytes)?)?]),
        }
    }

    /// Returns whether `bytes` parse to exactly `documents`.
    pub(super) fn holds(self, bytes: &[u8], documents: &[Value]) -> bool {
        self.parse(bytes).is_ok_and(|parsed| parsed == documents)
    }

    /// Serializes `documents` in this format, or returns `None` if that would change a value. The
    /// comments at the top of the user's text `mine` are kept, since one like `#cloud-config`
    /// decides how the file is read.
    pub(super) fn write(self, documents: &[Value], mine: &[u8]) -> Option<Vec<u8>> {
        let mut parts = Vec::new();
        for document in documents {
            parts.push(match self {
                Self::Json if has_rounded_number(document) => return None,
                Self::Json if mine.trim_ascii().contains(&b'\n') => format!("{document:#}\n"),
                Self::Json => document.to_string(),
                Self::Toml => toml::to_string(document)
                    .ok()
                    .filter(|text| !text.contains(TOML_DATE))?,
                Self::Yaml | Self::Text => yaml::thaw(&yaml::to_string(document).ok()?).into(),
            });
        }
        let mine = yaml::decode(mine).ok()?;
        let lines = mine.trim_start().split_inclusive('\n');
        let header: String = lines
            .take_while(|line| line.starts_with('#') && line.ends_with('\n'))
            .collect();
        Some((header + &parts.join("---\n")).into_bytes())
    }
}

/// Decodes a YAML file, adds a final line end if it lacks one, and applies [`yaml::freeze`], so
/// that parsing keeps ambiguous scalars as they were typed.
pub(super) fn frozen(bytes: &[u8]) -> Result<String, yaml::Error> {
    Ok(yaml::freeze(&yaml::end_last_line(&yaml::decode(bytes)?)))
}

/// Undoes [`yaml::freeze`] in every key and string of `value`, so that they display as they were
/// typed.
pub(super) fn thawed(value: Value) -> Value {
    match value {
        Value::String(text) => yaml::thaw(&text).into(),
        Value::Array(items) => items.into_iter().map(thawed).collect(),
        Value::Object(fields) => {
            let mut readable = Map::new();
            for (key, value) in fields {
                readable.insert(yaml::thaw(&key).into(), thawed(value));
            }
            readable.into()
        }
        other => other,
    }
}

/// Returns whether a value holds a number that may have lost digits. An integer beyond 64 bits is
/// read as a float.
fn has_rounded_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            number.is_f64() && number.as_f64().is_some_and(|n| n.abs() >= i64::MAX as f64)
        }
        Value::Array(items) => items.iter().any(has_rounded_number),
        Value::Object(fields) => fields.values().any(has_rounded_number),
        _ => false,
    }
}

/// Parses a JSON file. If only its encoding is wrong, the error says so.
fn parse_json(bytes: &[u8]) -> Result<Value, yaml::Error> {
    serde_json::from_slice(bytes).map_err(|error| {
        let (line, problem) = (error.line().max(1), format!("not valid JSON: {error}"));
        if yaml::decode(bytes).is_ok_and(|text| serde_json::from_str::<Value>(&text).is_ok()) {
            yaml::Error::with_fix(line, problem, "save it as UTF-8 without a byte order mark")
        } else {
            yaml::Error::new(line, problem)
        }
    })
}

/// Parses a TOML file into a JSON value.
fn parse_toml(text: &str) -> Result<Value, yaml::Error> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text.get(..start).unwrap_or("").matches('\n').count() + 1;
        yaml::Error::new(line, format!("not valid TOML: {}", error.message()))
    })
}
