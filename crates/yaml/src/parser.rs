//! Calls the YAML parser with this crate's options and limits.

use crate::{
    error::Error,
    limits::{MAX_ALIAS_EVENTS, MAX_DEPTH, MAX_NODES},
};
use serde::de::DeserializeOwned;
use serde_saphyr::{
    DuplicateKeyPolicy,
    granit_parser::{Event, Parser, ScalarStyle},
};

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

/// Fails at the first line that is indented with a non-breaking space, as text from a web page
/// often is. The parser would read the character as a part of a key.
pub(crate) fn check_indentation(text: &str) -> Result<(), Error> {
    if !text.contains('\u{a0}') {
        return Ok(());
    }
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if let Event::Scalar { value, style, .. } = event
            && matches!(style, ScalarStyle::Plain { .. })
            && value.trim_start_matches('-').starts_with('\u{a0}')
            && let Some(before) = span.byte_range().and_then(|range| text.get(..range.start))
            && matches!(
                before.trim_end_matches(' ').chars().last(),
                None | Some('\n')
            )
        {
            let problem = "this line is indented with non-breaking spaces (U+00A0)";
            let fix = "replace them with regular spaces";
            return Err(Error::with_fix(span.start.line(), problem, fix));
        }
    }
    Ok(())
}
