//! Preserves ambiguous scalars exactly as they were typed, while a document is parsed, changed and
//! written.
//!
//! Parsers disagree on `y`, `1e3`, `12:30` or a date, and a JSON value holds neither `!!binary` nor
//! a large integer. [`freeze`] replaces each such scalar with a placeholder word that encodes its
//! text, and [`thaw`] puts the text back. A text or a value with placeholders is called frozen.

use regex_lite::{Captures, Regex};
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span};
use std::{borrow::Cow, ops::Range, sync::LazyLock};

/// The prefix of the placeholder words that [`freeze`] puts in place of ambiguous scalars.
pub(crate) const PREFIX: &str = "__installer_frozen_";
/// The comment line that [`freeze`] adds as padding when it replaces a scalar of several lines with
/// one word, so that later lines keep their numbers.
const FILLER: &str = "#__installer_frozen__\n";

/// The booleans and nulls that every parser reads alike.
const UNAMBIGUOUS: [&str; 9] = [
    "true", "True", "TRUE", "false", "False", "FALSE", "null", "Null", "NULL",
];

/// The words that some parser reads as a boolean or a null, in any letter case.
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
/// Matches an unquoted scalar that some parser reads as a number or a date.
static NUMBER_OR_DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:(?i:[-+]?\.inf|\.nan)",
        r"|[-+]?0[xXoObB][0-9a-fA-F_]+",
        r"|[-+]?(?:\d[\d_]*(?::\d\d?)*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?",
        r"|\d{4}-\d\d?-\d\d?(?:[Tt ]\d\d?:\d\d:[-+:.\dZ ]+)?)$",
    ))
});
/// Matches a placeholder word from [`freeze`], with or without double quotes, and captures the
/// hexadecimal digits that encode the original scalar.
static FROZEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#""__installer_frozen_([0-9a-f]+)__"|__installer_frozen_([0-9a-f]+)__"#)
});

/// Compiles one of this module's constant patterns.
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// Replaces each YAML scalar that parsing could alter, such as `1.10`, `no` or `!!binary ...`, with
/// a placeholder word that encodes its exact text. [`thaw`] reverses this. Line numbers stay the
/// same, and the text after a syntax error is left as it is.
pub fn freeze(text: &str) -> String {
    let mut frozen = String::new();
    let mut copied = 0;
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let Some((range, spelling)) = ambiguous_scalar(&event, &span, text) else {
            continue;
        };
        let (Some(before), Some(scalar)) = (text.get(copied..range.start), text.get(range.clone()))
        else {
            continue;
        };
        frozen += before;
        frozen += &placeholder_for(&spelling);
        let scalar = scalar.trim_end();
        copied = range.start + scalar.len();
        if scalar.contains('\n') && text[copied..].starts_with('\n') {
            frozen += "\n";
            frozen += &FILLER.repeat(scalar.matches('\n').count());
            copied += 1;
        }
    }
    frozen + &text[copied..]
}

/// If `event` is a scalar that [`freeze`] must replace, returns its byte range in `text` and its
/// spelling on one line, including any tag.
fn ambiguous_scalar(event: &Event, span: &Span, text: &str) -> Option<(Range<usize>, String)> {
    let Event::Scalar {
        value, style, tag, ..
    } = event
    else {
        return None;
    };
    let range = span.byte_range()?;
    let is_plain = matches!(style, ScalarStyle::Plain { .. });
    if let Some(tag) = tag {
        let range = span.tag_start()?.byte_offset()?..range.end;
        if tag.suffix() == "binary" {
            let encoded: String = value.split_whitespace().collect();
            return Some((range, format!("!!binary {encoded}")));
        }
        let spelling = text
            .get(range.clone())
            .filter(|typed| is_plain && !typed.contains(['\n', '&']))?;
        return Some((range, spelling.into()));
    }
    // The keys of a JSON value are all strings.
    let is_key = text
        .get(range.end..)?
        .trim_start_matches(' ')
        .starts_with(':');
    (is_plain && needs_freezing(value, is_key)).then(|| (range, value.to_string()))
}

/// Returns whether [`freeze`] must replace the unquoted scalar `typed` to preserve its spelling.
/// Ordinary integers, `true`, `false` and `null` are replaced only as map keys.
pub(crate) fn needs_freezing(typed: &str, is_key: bool) -> bool {
    let is_unambiguous = UNAMBIGUOUS.contains(&typed)
        || typed
            .parse::<i64>()
            .is_ok_and(|number| number.to_string() == typed);
    (is_key || !is_unambiguous) && is_ambiguous(typed)
}

/// Returns whether some parser reads `text`, without quotes, as anything but a string.
pub(crate) fn is_ambiguous(text: &str) -> bool {
    if text.starts_with(|c: char| c.is_ascii_digit() || "-+.".contains(c)) {
        NUMBER_OR_DATE.is_match(text)
    } else {
        KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
    }
}

/// Returns the word that [`freeze`] puts in place of a scalar: [`PREFIX`], `spelling` in
/// hexadecimal, and `__`.
pub(crate) fn placeholder_for(spelling: &str) -> String {
    format!("{PREFIX}{}__", hex::encode(spelling))
}

/// Finds `key` in a map that was parsed after [`freeze`], where an unquoted key such as `80` or
/// `on` has become a placeholder word. Returns the form that `fields` has, placeholder or plain, or
/// `key` itself if it has neither.
pub fn frozen_key(fields: &Map<String, Value>, key: &str) -> String {
    let text = thaw(key);
    let candidates = [placeholder_for(&text), text.into_owned()];
    let found = candidates
        .into_iter()
        .find(|candidate| fields.contains_key(candidate));
    found.unwrap_or_else(|| key.into())
}

/// Reverses [`freeze`]: replaces each placeholder word in `text` with the original scalar. It also
/// works on YAML or JSON that was serialized from values with such placeholders.
pub fn thaw(text: &str) -> Cow<'_, str> {
    if !text.contains(PREFIX) {
        return text.into();
    }
    let text = text.replace(FILLER, "");
    let thawed = FROZEN.replace_all(&text, |found: &Captures| {
        let digits = found
            .get(1)
            .or(found.get(2))
            .map_or("", |digits| digits.as_str());
        match hex::decode(digits).map(String::from_utf8) {
            Ok(Ok(spelling)) => spelling,
            _ => found[0].into(),
        }
    });
    thawed.into_owned().into()
}
