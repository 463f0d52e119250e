//! Calls the YAML parser with this crate's options and limits.

use crate::{
    error::Error,
    limits::{MAX_ALIAS_EVENTS, MAX_DEPTH, MAX_NODES},
};
use serde::de::DeserializeOwned;
use serde_saphyr::DuplicateKeyPolicy;

/// Deserializes each YAML document of `text`, within this crate's limits on size and depth. An
/// error includes no value from the text, since that might be a secret.
pub(crate) fn parse<T: DeserializeOwned>(
    text: &str,
    duplicates: DuplicateKeyPolicy,
) -> Result<Vec<T>, Error> {
    let options = serde_saphyr::options! {
        duplicate_keys: duplicates,
        // A snippet would print the neighbouring lines, and so perhaps a secret.
        with_snippet: false,
        legacy_octal_numbers: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIAS_EVENTS },
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_NODES,
            max_events: 2 * MAX_NODES,
            max_documents: MAX_NODES,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_multiple_with_options(text, options)
        .map_err(|error| Error::explain(&error, text))
}
