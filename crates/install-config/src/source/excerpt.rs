//! Quotes a line of the config for a diagnostic, without revealing a secret.
//!
//! A value that may be secret is shown as stars, and text that is left out as `...`.

use super::credentials;
use crate::fields::{Field, ValueType};
use diagnostic::Excerpt;
use std::ops::Range;

/// The most bytes of a value that a diagnostic quotes from the config. The same limit applies to
/// the text before the value on its line.
const MAX_BYTES: usize = 120;
/// The mark for text that is left out.
const CUT: &str = "...";

/// Quotes the line of `text` on which the byte range `value` starts, and underlines that range.
/// `masked` has the sorted ranges that may be secret. Returns `None` if only stars would be
/// underlined.
///
/// Other values on the line are left out. A secret among them need not be in `masked`, since
/// validation may have skipped it, or it may be in a field of free text.
pub(super) fn of_value(
    text: &str,
    masked: &[Range<usize>],
    value: &Range<usize>,
) -> Option<Excerpt> {
    let start = value.start;
    let first_line = text.get(value.clone())?.lines().next().unwrap_or("");
    let end = start + first_line.floor_char_boundary(MAX_BYTES);
    let from = text.ceil_char_boundary(start.saturating_sub(MAX_BYTES));
    let from = text[from..start]
        .rfind('\n')
        .map_or(from, |index| from + index + 1);
    let from = text[from..start]
        .rfind(',')
        .map_or(from, |index| from + index + 1);
    let credentials = credentials::find(text, from..end);
    let is_line_start = from == 0 || text[..from].ends_with('\n');
    let shown = |range: Range<usize>| -> String {
        let characters = text[range.clone()].char_indices();
        let star = |(index, c)| {
            let index = range.start + index;
            if is_secret(text, masked, index) || credentials.iter().any(|at| at.contains(&index)) {
                '*'
            } else {
                c
            }
        };
        characters.map(star).collect()
    };

    let underlined = shown(start..end);
    if is_only_stars(&underlined) {
        return None;
    }
    let before = format!(
        "{}{}",
        if is_line_start { "" } else { CUT },
        shown(from..start)
    );
    let rest = text[end..].lines().next().unwrap_or("");
    let more = rest.trim_start_matches([' ', ':', ',', ']', '}']);
    let punctuation = &rest[..(rest.len() - more.len()).min(MAX_BYTES)];
    let is_comment = more.starts_with('#') && punctuation.ends_with(' ');
    let after = shown(end..end + punctuation.len());
    let after = if more.is_empty() || is_comment {
        after.trim_end().into()
    } else {
        after + CUT
    };
    let span = before.len()..before.len() + underlined.len();
    let line_start = text[..start].rfind('\n').map_or(0, |index| index + 1);
    Some(Excerpt {
        text: before + &underlined + &after,
        span,
        column: start - line_start,
    })
}

/// Returns whether `key` looks like the rest of a secret that has a comma and no quotes, as `b` does
/// in `{password: a,b}`. YAML reads such a rest as a key without a value.
pub(super) fn continues_a_secret(text: &str, masked: &[Range<usize>], key: &Range<usize>) -> bool {
    let earlier = masked.iter().rfind(|range| range.end < key.start);
    let between = earlier.and_then(|range| text.get(range.end..key.start));
    between.is_some_and(|between| between.starts_with(',') && !between.contains([' ', '\n']))
        && text
            .get(key.end..)
            .is_some_and(|rest| !rest.starts_with(':'))
}

/// Returns whether the byte at `index` must be shown as a star. Whole sections are masked if they
/// are in the wrong place, but a number or a boolean under a well-known key is no secret.
fn is_secret(text: &str, masked: &[Range<usize>], index: usize) -> bool {
    let range = masked.get(masked.partition_point(|range| range.end <= index));
    let Some(range) = range.filter(|range| range.contains(&index)) else {
        return false;
    };
    let value = text.get(range.clone()).unwrap_or("");
    if value.parse::<u16>().is_err() && value.parse::<bool>().is_err() {
        return true;
    }
    let key = text[..range.start].strip_suffix(": ");
    let key = key.and_then(|before| before.rsplit([' ', '\n', '{', ',']).next());
    !key.is_some_and(|key| {
        all_named(key, |field| {
            matches!(field.item_type, ValueType::Integer | ValueType::Boolean)
        })
    })
}

/// Quotes line `number` of `text`, which is not valid YAML. Without a parsed document, little is
/// known to be public, so most letters and digits after a leading key are shown as stars. Returns
/// `None` if nothing readable is left.
pub(super) fn of_unparsed_line(text: &str, number: usize) -> Option<Excerpt> {
    let lines = Vec::from_iter(text.lines().take(number));
    let (line, earlier) = lines.split_last().filter(|_| lines.len() == number)?;
    let key = line.split_once(':').map_or("", |(key, _)| key);
    let is_plain = without_indent(key).chars().all(|c| c.is_ascii_alphabetic());
    let public = match is_plain {
        true if has_public_value(line, earlier) => line,
        true => key,
        false => "",
    };
    let rest = line[public.len()..]
        .chars()
        .map(|c| if c.is_alphanumeric() { '*' } else { c });
    let mut shown: String = public.chars().chain(rest).take(MAX_BYTES).collect();
    if shown.is_empty() || is_only_stars(&shown) {
        return None;
    }
    let span = shown.len() - shown.trim_start_matches(' ').len()..shown.len();
    if line.chars().count() > MAX_BYTES {
        shown += CUT;
    }
    Some(Excerpt::new(shown, span))
}

/// Returns whether `line` is `key: word`, where neither the key nor any key that it is indented
/// below can hold a secret. `earlier` has the lines above it.
fn has_public_value(line: &str, earlier: &[&str]) -> bool {
    let has_public_key = |line: &str| {
        let key = without_indent(line).split_once(':');
        key.is_some_and(|(key, _)| all_named(key, |field| !field.is_hidden()))
    };
    let indent = |line: &str| line.len() - without_indent(line).len();
    let value = line.split_once(": ").map(|(_, value)| value.trim_end());
    let is_word = |value: &str| {
        value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-/".contains(c))
    };
    let mut depth = indent(line);
    let content = earlier
        .iter()
        .rev()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let mut parents = content.filter(|line| {
        let is_parent = indent(line) < depth;
        depth = depth.min(indent(line));
        is_parent
    });
    line.matches(':').count() == 1
        && value.is_some_and(is_word)
        && has_public_key(line)
        && parents.all(|parent| has_public_key(parent))
}

/// Returns `line` without its indentation and list dashes.
fn without_indent(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '-'])
}

/// Returns whether the config has fields named `key`, at any depth, and all of them pass `test`.
fn all_named(key: &str, test: impl Fn(&Field) -> bool) -> bool {
    let (mut named, mut pending) = (Vec::new(), vec![Field::root()]);
    while let Some(field) = pending.pop() {
        named.extend(field.child(key));
        pending.extend(
            field
                .children()
                .iter()
                .filter(|child| child.same_as().is_none()),
        );
    }
    !named.is_empty() && named.into_iter().all(test)
}

/// Returns whether `text` has stars, and no letter or digit.
fn is_only_stars(text: &str) -> bool {
    text.contains('*') && !text.chars().any(char::is_alphanumeric)
}
