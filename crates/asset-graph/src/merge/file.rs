//! The three-way merge of one file's last generated, user-edited and newly generated versions: by
//! value where its format allows, and by line otherwise.

use crate::sides::{ConflictingValue, Prefer, Sides};
use crate::{
    error::Result,
    merge::{check::check_edit, documents, format::Format, line_ends::restore, lines, patch, text},
};
use serde_json::Value;

/// The result of merging one file.
#[derive(Default)]
pub(crate) struct Merged {
    pub(crate) bytes: Vec<u8>,
    /// The locations at which the user and the generator have made different changes. Empty if the
    /// caller has chosen which side wins.
    pub(crate) conflicts: Vec<ConflictingValue>,
    /// Whether the result lacks something that the user wrote, even just a comment. The file is
    /// then backed up.
    pub(crate) drops_something: bool,
    /// Whether the result has lost the user's layout or one of the user's comments.
    pub(crate) loses_layout: bool,
}

/// Returns whether the user's version `mine` differs from `generated` in layout at most: it has the
/// same parsed values and comments. Always false for plain text.
pub(crate) fn is_only_reformatted(path: &str, generated: &[u8], mine: &[u8]) -> bool {
    let format = Format::of(path, generated);
    format != Format::Text
        && text::comments(mine) == text::comments(generated)
        && format.parse(mine) == format.parse(generated)
}

/// Merges the generator's change, from `base` to `new`, into the user's edited version `mine`.
/// Where the two changes conflict, `prefer` picks the winner, or `None` reports the conflict. Fails
/// if `mine` is broken, for example if it no longer parses.
pub(crate) fn merge_file(
    path: &str,
    base: &[u8],
    mine: &[u8],
    new: &[u8],
    prefer: Option<Prefer>,
) -> Result<Merged> {
    check_edit(path, base, mine)?;
    let sides = Sides { base, mine, new };
    let format = Format::of(path, new);
    let mut merged =
        if format == Format::Text || format != Format::of(path, base) || text::is_template(mine) {
            by_line(sides, prefer)
        } else if base == new {
            Merged {
                bytes: mine.into(),
                ..Merged::default()
            }
        } else {
            by_value(format, sides, prefer).map_err(|error| error.in_file(path))?
        };
    if base != new
        && let Some(reason) = whole_file_conflict(path, sides, &merged)
    {
        let side = if prefer == Some(Prefer::Generated) {
            new
        } else {
            mine
        };
        merged.bytes = side.into();
        merged.loses_layout = false;
        merged.conflicts.push(ConflictingValue::described(reason));
    }
    merged.drops_something =
        merged.loses_layout || prefer == Some(Prefer::Generated) && !merged.conflicts.is_empty();
    if prefer.is_some() {
        merged.conflicts.clear();
    }
    Ok(merged)
}

/// Does a three-way merge line by line, after undoing any CRLF or LF conversion by git or an
/// editor.
fn by_line(sides: Sides<&[u8]>, prefer: Option<Prefer>) -> Merged {
    let base = restore(sides.base, sides.new);
    let mine = restore(sides.mine, sides.new);
    let mut merged = Merged::default();
    if *base == *sides.new {
        merged.bytes = mine.into();
    } else {
        merged.bytes = lines::merge(&base, &mine, sides.new, prefer, &mut merged.conflicts);
    }
    merged
}

/// Does a three-way merge of a file's parsed values. The merged values are edited into the user's
/// text if possible, which keeps its layout, and the file is serialized anew otherwise.
fn by_value(
    format: Format,
    sides: Sides<&[u8]>,
    prefer: Option<Prefer>,
) -> std::result::Result<Merged, yaml::Error> {
    let (base, mine, new) = (
        format.parse(sides.base)?,
        format.parse(sides.mine)?,
        format.parse(sides.new)?,
    );
    let mut merged = Merged::default();
    let parsed = Sides {
        base: &base[..],
        mine: &mine[..],
        new: &new[..],
    };
    let wanted = documents::merge(parsed, prefer, &mut merged.conflicts);
    if let Some(bytes) = edit_users_text(format, sides, &mine, &wanted, prefer) {
        merged.loses_layout = format != Format::Json && text::drops_a_comment(sides, &bytes);
        merged.bytes = bytes;
    } else if let Some(bytes) = format.write(&wanted, sides.mine) {
        merged.loses_layout = format != Format::Json;
        merged.bytes = bytes;
    } else {
        let side = if prefer == Some(Prefer::Generated) {
            sides.new
        } else {
            sides.mine
        };
        merged.bytes = side.into();
        merged.conflicts.push(ConflictingValue::described(
            "the whole file, because writing the merged values would change some of them",
        ));
    }
    Ok(merged)
}

/// Edits the user's text, which parses to the documents `mine`, so that it parses to `wanted`.
/// Returns `None` if that fails. A line-based merge is tried first, since it also brings in the
/// generator's comments.
fn edit_users_text(
    format: Format,
    sides: Sides<&[u8]>,
    mine: &[Value],
    wanted: &[Value],
    prefer: Option<Prefer>,
) -> Option<Vec<u8>> {
    if wanted == mine {
        return Some(sides.mine.into());
    }
    let mut line_conflicts = Vec::new();
    let by_line = lines::merge(
        sides.base,
        sides.mine,
        sides.new,
        prefer,
        &mut line_conflicts,
    );
    if (line_conflicts.is_empty() || format != Format::Yaml) && format.holds(&by_line, wanted) {
        return Some(by_line);
    }
    if format != Format::Yaml {
        return None;
    }
    patch::apply(sides.mine, mine, wanted).filter(|bytes| format.holds(bytes, wanted))
}

/// Returns a reason to reject a merge's result as a whole: it no longer parses, or a changed Jinja
/// header alters its meaning. Returns `None` if neither applies.
fn whole_file_conflict(path: &str, sides: Sides<&[u8]>, merged: &Merged) -> Option<&'static str> {
    if text::changes_what_jinja_means(sides, &merged.bytes) {
        Some(
            "adding or removing the Jinja header changes the meaning of {{, {% or {# in the other version",
        )
    } else if parses(path, &merged.bytes) == Some(false)
        && [sides.mine, sides.new]
            .iter()
            .all(|side| parses(path, side) == Some(true))
    {
        Some("the merged text would not parse")
    } else {
        None
    }
}

/// Returns whether a text parses in the format that its file name implies, or `None` for a Jinja
/// template whose structure is unknown until it is rendered.
fn parses(path: &str, bytes: &[u8]) -> Option<bool> {
    Some(
        Format::by_name(path)
            .parse(&text::without_jinja(bytes)?)
            .is_ok(),
    )
}
