//! Writes values as YAML that every reader takes for the same values.

use crate::{
    error::{CURLY_QUOTES, Error},
    spelling::is_doubtful,
};
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::DoubleQuoted;

/// The value as YAML: sorted keys, two-space blocks, lists level with their key and no folded lines.
pub fn to_string(value: &impl Serialize) -> Result<String, Error> {
    let failed = |error: &dyn ToString| Error::new(1, error.to_string());
    let value = serde_json::to_value(value).map_err(|error| failed(&error))?;
    let options =
        serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, compact_list_indent: true };
    serde_saphyr::to_string_with_options(&Unambiguous(&value), options)
        .map_err(|error| failed(&error))
}

/// A value whose strings get quotes wherever some reader would misread them without.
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

/// Bare text in curly quotes is refused by our own reader, which takes it for a word processor's work.
fn needs_quotes(text: &str) -> bool {
    is_doubtful(text) || text.starts_with(CURLY_QUOTES) && !text.contains('\n')
}
