//! Parses YAML text into values, and refuses a text that exceeds the limits.

use crate::{
    error::{CURLY_QUOTES, Error},
    loose::Loose,
    parser::parse,
    tree::trees,
};
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

/// The documents of `text`, less the empty ones.
pub fn documents(text: &str) -> Result<Vec<Value>, Error> {
    if text.contains(CURLY_QUOTES) {
        trees(text)?;
    }
    parse_values(text, DuplicateKeyPolicy::Error)
}

/// The documents as cloud-init reads them: of two equal keys the last wins, and curly quotes are text.
pub fn lenient_documents(text: &str) -> Result<Vec<Value>, Error> {
    parse_values(text, DuplicateKeyPolicy::LastWins)
}

fn parse_values(text: &str, duplicates: DuplicateKeyPolicy) -> Result<Vec<Value>, Error> {
    Ok(parse::<Loose>(text, duplicates)?
        .into_iter()
        .map(|document| document.0)
        .filter(|document| !document.is_null())
        .collect())
}
