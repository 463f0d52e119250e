//! Carries scalars through a change as they are spelt.
//!
//! Readers disagree on `y`, `1e3`, `12:30` or a date, and a JSON value holds neither `!!binary` nor a
//! large integer. [`freeze`] puts a plain word in the place of each, and [`thaw`] puts it back.

use regex_lite::{Captures, Regex};
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span};
use std::{borrow::Cow, ops::Range, sync::LazyLock};

pub(crate) const PREFIX: &str = "__installer_frozen_";
/// Keeps the number of lines where a block has become one word.
const FILLER: &str = "#__installer_frozen__\n";

/// Every reader takes these alike.
const AGREED: [&str; 9] = [
    "true", "True", "TRUE", "false", "False", "FALSE", "null", "Null", "NULL",
];

static DOUBTFUL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:(?i:y|n|yes|no|on|off|true|false|null|[-+]?\.inf|\.nan)",
        r"|[-+]?0[xXoObB][0-9a-fA-F_]+",
        r"|[-+]?(?:\d[\d_]*(?::\d\d?)*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?",
        r"|\d{4}-\d\d?-\d\d?(?:[Tt ]\d\d?:\d\d:[-+:.\dZ ]+)?)$",
    ))
});
static FROZEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#""__installer_frozen_([0-9a-f]+)__"|__installer_frozen_([0-9a-f]+)__"#)
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// The text with the same lines, and a word for each scalar that only its spelling describes.
/// What follows a syntax error is left as it is.
pub fn freeze(text: &str) -> String {
    let mut frozen = String::new();
    let mut copied = 0;
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let Some((range, spelling)) = doubtful_scalar(&event, &span, text) else {
            continue;
        };
        let (Some(before), Some(scalar)) = (text.get(copied..range.start), text.get(range.clone()))
        else {
            continue;
        };
        frozen += before;
        frozen += &word_for(&spelling);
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

/// Its bytes, and how to write it on one line.
fn doubtful_scalar(event: &Event, span: &Span, text: &str) -> Option<(Range<usize>, String)> {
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

/// Whether only its spelling describes a scalar that was typed without quotes.
pub(crate) fn needs_freezing(typed: &str, is_key: bool) -> bool {
    let is_agreed = AGREED.contains(&typed)
        || typed
            .parse::<i64>()
            .is_ok_and(|number| number.to_string() == typed);
    (is_key || !is_agreed) && is_doubtful(typed)
}

/// Whether some reader takes this text, without quotes, for anything but a string.
pub(crate) fn is_doubtful(text: &str) -> bool {
    // Most text is ruled out here, which is much faster than the pattern.
    let could_be = text.len() <= "false".len()
        || text.starts_with(|c: char| c.is_ascii_digit() || "-+.".contains(c));
    could_be && DOUBTFUL.is_match(text)
}

/// The word that stands for a spelling.
pub(crate) fn word_for(spelling: &str) -> String {
    format!("{PREFIX}{}__", hex::encode(spelling))
}

/// The key by which a frozen mapping holds `key`, with or without quotes. It is `key` if there is none.
pub fn spelt_key(fields: &Map<String, Value>, key: &str) -> String {
    let text = thaw(key);
    let candidates = [word_for(&text), text.into_owned()];
    let found = candidates.into_iter().find(|own| fields.contains_key(own));
    found.unwrap_or_else(|| key.into())
}

/// Undoes [`freeze`], in its text or in any that was written from its values.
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
