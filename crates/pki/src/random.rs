//! Generates random identifiers and passwords, and hashes passwords.

use crate::{Error, failed};

/// Returns bytes from a cryptographically secure generator.
pub fn bytes<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

/// Returns `length` characters drawn uniformly and securely at random from `alphabet`. The alphabet
/// must be ASCII and not empty: with an empty one this never returns.
pub fn text(alphabet: &str, length: usize) -> Result<String, Error> {
    let mut text = String::new();
    let mask = alphabet.len().next_power_of_two() - 1;
    while text.len() < length {
        let drawn = bytes::<32>()?
            .into_iter()
            .filter_map(|byte| alphabet.chars().nth(usize::from(byte) & mask));
        text.extend(drawn.take(length - text.len()));
    }
    Ok(text)
}

/// Returns a password's bcrypt hash, with a fresh salt. It has the `$2a$` form and the cost 10,
/// which are the defaults of Go's library.
pub fn bcrypt(password: &str) -> Result<String, Error> {
    Ok(bcrypt::hash_with_result(password, 10)
        .map_err(failed)?
        .format_for_version(bcrypt::Version::TwoA))
}
