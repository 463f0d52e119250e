//! Writes values as YAML that every parser reads back as the same values.

use crate::{
    error::{CURLY_QUOTES, Error},
    spelling::is_ambiguous,
};
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::DoubleQuoted;

/// Writes a value as YAML, with sorted keys, two spaces of indentation, lists level with their key,
/// and no folded lines.
pub fn to_string(value: &impl Serialize) -> Result<String, Error> {
    let failed = |error: &dyn ToString| Error::new(1, error.to_string());
    let value = serde_json::to_value(value).map_err(|error| failed(&error))?;
    let options =
        serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, compact_list_indent: true };
    serde_saphyr::to_string_with_options(&Unambiguous(&value), options)
        .map_err(|error| failed(&error))
}

/// A value that is serialized with quotes around each string that some parser would misread without
/// them.
struct Unambiguous<'a>(&'a Value);

impl Serialize for Unambiguous<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) if needs_quotes(text) => DoubleQuoted(text).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self)),
            Value::Object(fields) => {
                serializer.collect_map(fields.iter().map(|(key, value)| (key, Self(value))))
            }
            other => other.serialize(serializer),
        }
    }
}

/// Returns whether a string must be quoted: it looks like another type, or it is one line that
/// starts with a curly quote, which this crate's parser may refuse as a mistake.
fn needs_quotes(text: &str) -> bool {
    is_ambiguous(text) || text.starts_with(CURLY_QUOTES) && !text.contains('\n')
}
