//! Follows a text through the escaping of shells, JSON, YAML, XML and URLs.

use regex::Regex;
use std::ops::Range;

/// Any XML entity. Its `&` may be escaped in turn.
const ENTITY: &str = r"(?:&|\\+u0026)(?:amp;)*#?[[:alnum:]]{2,7};";
/// The length of an escape such as `\u003c`.
const UNICODE_ESCAPE_LENGTH: usize = 6;

/// Returns a pattern that matches `text` however it is escaped, even several times.
pub(super) fn pattern_for(text: &str) -> Result<Regex, regex::Error> {
    Regex::new(&String::from_iter(text.chars().map(pattern_for_letter)))
}

/// Returns the pattern of one character. Escaping leaves ASCII letters and digits alone. Any other
/// character may follow backslashes, or be replaced by its code.
fn pattern_for_letter(letter: char) -> String {
    let text = letter.to_string();
    let literal = match letter {
        _ if letter.is_ascii_alphanumeric() => return text,
        ' ' => r"\\*[ +]".into(),
        '\t' => r"\\*\t|\\+t".into(),
        // Pairs come first, so that the backslash of a following escape is left.
        '\\' => r"(?:\\\\)+|\\".into(),
        // YAML doubles it, and a shell writes '\'' or '"'"'.
        '\'' => r#"\\*'(?:[\\'"]*')?"#.into(),
        _ => format!(r"\\*{}", regex::escape(&text)),
    };
    let of_byte = |byte: u8| format!(r"(?:(?:%(?:25)*|\\+x){byte:02x}|\\+{byte:03o})");
    let bytes = String::from_iter(text.bytes().map(of_byte));
    let units = String::from_iter(text.encode_utf16().map(|unit| format!(r"\\+u{unit:04x}")));
    format!("(?:(?i-u:{bytes}|{units})|{ENTITY}|{literal})")
}

/// Returns `place` with its ends moved out of any backslash escape, so that a JSON string is still
/// valid once the place is replaced.
pub(super) fn with_whole_escapes(text: &str, place: Range<usize>) -> Range<usize> {
    let start = end_of_unicode_escape(text, place.start)
        .unwrap_or(text[..place.start].trim_end_matches('\\').len());
    let backslashes = place.end - text[..place.end].trim_end_matches('\\').len();
    let is_cut = backslashes % 2 == 1
        && text[place.end..].starts_with(|letter| r#""\/bfnrt"#.contains(letter));
    let end = end_of_unicode_escape(text, place.end).unwrap_or(place.end + usize::from(is_cut));
    start..end
}

/// Returns the end of the escape such as `\u003c` that `index` is inside of, if there is one.
fn end_of_unicode_escape(text: &str, index: usize) -> Option<usize> {
    let starts = index.saturating_sub(UNICODE_ESCAPE_LENGTH - 1)..index;
    let mut places = starts.map(|start| start..start + UNICODE_ESCAPE_LENGTH);
    let place = places.find(|place| text.get(place.clone()).is_some_and(is_unicode_escape))?;
    Some(place.end)
}

fn is_unicode_escape(text: &str) -> bool {
    let digits = text.strip_prefix(r"\u");
    digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Whether `place` is only a part of a longer word, or of a name with dots or hyphens.
pub(super) fn is_inside_a_name(text: &str, place: &Range<usize>) -> bool {
    let joints = ['-', '_', '.'];
    let (before, after) = (&text[..place.start], &text[place.end..]);
    let follows_escape = [r"\n", r"\t"].iter().any(|end| before.ends_with(end))
        || end_of_unicode_escape(text, place.start.saturating_sub(1)) == Some(place.start);
    let before = before.strip_suffix(joints).unwrap_or(before);
    let after = after.strip_prefix(joints).unwrap_or(after);
    before.ends_with(char::is_alphanumeric) && !follows_escape
        || after.starts_with(char::is_alphanumeric)
}

/// Decodes the percent-encoded ASCII in `word`, which must be ASCII itself. Also returns the index
/// in `word` of each byte of the result, and of its end.
pub(super) fn percent_decoded_with_indices(word: &str) -> (String, Vec<usize>) {
    let (mut decoded, mut indices, mut index) = (String::new(), Vec::new(), 0);
    while let Some(&byte) = word.as_bytes().get(index) {
        let digits = word.get(index + 1..index + 3).filter(|_| byte == b'%');
        let code = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let code = code.filter(u8::is_ascii);
        decoded.push(code.unwrap_or(byte).into());
        indices.push(index);
        index += if code.is_some() { 3 } else { 1 };
    }
    indices.push(index);
    (decoded, indices)
}
