//! Reads and writes manifests so that each scalar keeps its exact text.
//!
//! A frozen value (see [`yaml::freeze`]) has a placeholder for each scalar that a YAML parser would
//! change or that parsers disagree on, such as `1.10` or `NO`. Writing it puts the text back.

use super::quoting::quote_strings;
use serde::de::IgnoredAny;
use serde_json::Value;

/// The syntax in which a manifest is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    Yaml,
    Json,
}

/// Parses YAML or JSON text into its documents. Ambiguous scalars such as `1.10` become placeholder
/// strings (see [`yaml::freeze`]), so that they can be written back unchanged.
pub(crate) fn frozen_documents(text: &str) -> Result<Vec<Value>, yaml::Error> {
    yaml::documents(&yaml::freeze(text))
}

impl Notation {
    /// Returns `Json` if `text` is valid JSON, and `Yaml` otherwise.
    pub(super) fn of(text: &str) -> Self {
        if is_json(text) {
            Self::Json
        } else {
            Self::Yaml
        }
    }

    /// Serializes one document as YAML or JSON. Each placeholder from [`yaml::freeze`] is written
    /// as the scalar that it stands for.
    pub(super) fn write(self, frozen: &Value) -> Result<String, yaml::Error> {
        if self == Self::Yaml {
            return Ok(yaml::thaw(&yaml::to_string(frozen)?).into());
        }
        let text = yaml::thaw(&format!("{frozen:#}\n")).into_owned();
        if is_json(&text) {
            return Ok(text);
        }
        // A patch has added a scalar that is not valid JSON, such as `yes` or `0644`.
        let value = yaml::unfreeze(frozen);
        let quoted = quote_strings(&text, &value)?.map(|(_, value)| value);
        Ok(format!("{:#}\n", quoted.unwrap_or(value)))
    }

    /// Returns `text`, which is one document, changed to have the value `new`. `new` may hold
    /// placeholders from [`yaml::freeze`]. YAML keeps its layout and comments where possible.
    pub(super) fn rewrite(self, text: &str, new: &Value) -> Result<String, yaml::Error> {
        let frozen = yaml::freeze(&yaml::end_last_line(text));
        let old = yaml::documents(&frozen)?.pop().unwrap_or_default();
        if old == *new {
            return Ok(yaml::end_last_line(text).into());
        }
        match (self == Self::Yaml)
            .then(|| yaml::patch(&frozen, &old, new))
            .flatten()
        {
            Some(edited) => Ok(yaml::end_last_line(&yaml::thaw(&edited)).into()),
            None => self.write(new),
        }
    }
}

/// Returns the JSON syntax error in `text` if it starts with `{`. kubectl parses such a text as
/// JSON, whatever the file's extension is.
pub(super) fn json_error(text: &str) -> Option<yaml::Error> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    Some(yaml::json_error(text, &error))
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
