//! Parses YAML text into JSON values, and refuses a text that is too large or too deeply nested.

use crate::{
    error::{CURLY_QUOTES, Error},
    loose::Loose,
    parser::{check_indentation, parse},
    tree::trees,
};
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

/// Parses the documents of `text`, and leaves out the empty ones. Fails on a duplicate key, a
/// value in curly quotes, and indentation with non-breaking spaces.
pub fn documents(text: &str) -> Result<Vec<Value>, Error> {
    check_indentation(text)?;
    if text.contains(CURLY_QUOTES) {
        trees(text)?;
    }
    parse_values(text, DuplicateKeyPolicy::Error)
}

/// Parses the documents of `text` as cloud-init does: of two equal keys the last wins, and curly
/// quotes are ordinary text.
pub fn lenient_documents(text: &str) -> Result<Vec<Value>, Error> {
    parse_values(text, DuplicateKeyPolicy::LastWins)
}

/// Parses the documents that are not empty, with a policy for duplicate keys.
fn parse_values(text: &str, duplicates: DuplicateKeyPolicy) -> Result<Vec<Value>, Error> {
    Ok(parse::<Loose>(text, duplicates)?
        .into_iter()
        .map(|document| document.0)
        .filter(|document| !document.is_null())
        .collect())
}
