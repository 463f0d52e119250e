//! Derives search texts from a value that the user keeps encrypted with sops.
//!
//! Such a value is secret in every generated file that it reaches, even through a field that is
//! usually public. The engine marks each file that holds one of its traces as secret.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

/// The shortest piece to search for. A shorter one would match by chance.
const MIN_LENGTH: usize = 8;

/// Returns the texts that reveal a value in a generated file: its longest piece that no quoting
/// changes, and that piece in base64 at each of the three possible offsets.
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
