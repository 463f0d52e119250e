//! Finds credentials inside values that are otherwise public, such as URLs and kernel arguments.

use std::ops::Range;

/// The words, in lower case, that mark the value of `NAME=VALUE` as secret if they are in its name.
const SECRET_NAMES: [&str; 6] = ["pass", "secret", "token", "key", "sig", "credential"];

/// Returns the byte ranges of the credentials in the words of `text` that `range` touches: the user
/// and password of a URL, and the value of a setting such as `rd.iscsi.password=VALUE`.
pub(super) fn find(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let is_in_word = |c: char| !c.is_whitespace() && c != '"';
    let mut start = text[..range.start].trim_end_matches(is_in_word).len();
    let end = text.len() - text[range.end..].trim_start_matches(is_in_word).len();
    let mut found = Vec::new();
    for piece in text[start..end].split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        let ranges = user_info(word).into_iter().chain(secret_value(word));
        found.extend(ranges.map(|range| start + range.start..start + range.end));
        start += piece.len();
    }
    found
}

/// Returns the range of the user and password, if `word` has a URL with them. A password may have a
/// slash that the user has not escaped.
fn user_info(word: &str) -> Option<Range<usize>> {
    let start = word.find("://")? + "://".len();
    let end = start + word[start..].rfind('@')?;
    let user = word[start..end].split([':', '@']).next()?;
    let is_digest = word[end..].starts_with("@sha256:") && !word[start..end].contains('@');
    (!user.contains('/') && !is_digest).then_some(start..end)
}

/// Returns the range of all that follows the first `NAME=` in `word` whose name suggests a secret.
fn secret_value(word: &str) -> Option<Range<usize>> {
    let (index, _) = word.match_indices('=').find(|(index, _)| {
        let name = word[..*index].rsplit(['=', '/', '?', '&', ',']).next();
        let name = name.unwrap_or_default().to_lowercase();
        SECRET_NAMES.iter().any(|secret| name.contains(secret))
    })?;
    Some(index + 1..word.len())
}
