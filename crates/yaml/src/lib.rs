//! The one place where people's files become values, and values become YAML.
//!
//! ```
//! let text = yaml::decode(b"\xef\xbb\xbfmode: 0644\r\nanswer: 'no'\r\n")?;
//! let value = &yaml::documents(&text)?[0];
//! assert_eq!(yaml::to_string(value)?, "answer: \"no\"\nmode: 420\n");
//! # Ok::<(), yaml::Error>(())
//! ```
//!
//! Scalars follow YAML 1.1, as they do for Kubernetes and cloud-init.

mod error;
mod loose;
mod patch;
mod size;
mod spelling;
mod text;
mod tree;
mod write;

pub use error::Error;
pub use patch::{list_key, patch};
pub use size::Size;
pub use spelling::{end_last_line, freeze, spelt_key, thaw, without_spelling};
pub use text::{
    MAX_FILE_BYTES, conflict_marker, decode, is_absence, may_exist, read_file, read_limited, split,
};
pub use tree::{Content, Place, Tree, tree};
pub use write::to_string;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 2_000_000;
const MAX_ALIAS_EVENTS: usize = 500_000;

/// The documents of `text`, less the empty ones.
pub fn documents(text: &str) -> Result<Vec<Value>, Error> {
    if text.contains(error::CURLY_QUOTES) {
        tree::trees(text)?;
    }
    parse_values(text, DuplicateKeyPolicy::Error)
}

/// The documents as cloud-init reads them: of two equal keys the last wins, and curly quotes are text.
pub fn lenient_documents(text: &str) -> Result<Vec<Value>, Error> {
    parse_values(text, DuplicateKeyPolicy::LastWins)
}

fn parse_values(text: &str, duplicates: DuplicateKeyPolicy) -> Result<Vec<Value>, Error> {
    Ok(parse::<loose::Loose>(text, duplicates)?
        .into_iter()
        .map(|document| document.0)
        .filter(|document| !document.is_null())
        .collect())
}

fn parse<T: DeserializeOwned>(text: &str, duplicates: DuplicateKeyPolicy) -> Result<Vec<T>, Error> {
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
