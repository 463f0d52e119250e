//! Derives the strings by which a value that the user keeps encrypted with sops can be recognised
//! in generated files.
//!
//! Such a value is secret in every generated file that it reaches, even through a field that is
//! usually public. `asset_graph` marks each file that holds one of these strings as secret.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

/// The minimum length of a piece of a decrypted value that is searched for in generated files. A
/// shorter one would match by chance.
const MIN_LENGTH: usize = 8;

/// Returns the strings to search generated files for, to detect the secret `text`: its longest
/// piece that quoting cannot change, and that piece in base64 at each of the three alignments. The
/// list is empty if the piece is shorter than [`MIN_LENGTH`].
pub(in crate::session) fn of(text: &str) -> Vec<String> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && !" +/=_.:@-".contains(c));
    let Some(piece) = pieces.map(str::trim).max_by_key(|piece| piece.len()) else {
        return Vec::new();
    };
    if piece.len() < MIN_LENGTH {
        return Vec::new();
    }
    let mut traces = vec![piece.to_owned()];
    for offset in 0..3 {
        let rest = &piece[offset..];
        traces.push(BASE64_STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3]));
    }
    traces
}
