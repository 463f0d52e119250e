//! The three-way merge of one file. Where it cannot be sure of the meaning, it is a conflict.

use crate::{
    error::Result,
    merge::{
        check::check_edit,
        documents,
        format::Format,
        line_ends::restore,
        lines, patch,
        sides::{Prefer, Sides},
        text,
    },
};
use serde_json::Value;

#[derive(Default)]
pub(crate) struct Merged {
    pub(crate) bytes: Vec<u8>,
    /// The values that both sides changed, unless a preference settled them.
    pub(crate) conflicts: Vec<String>,
    /// Whether something of the user's, be it a comment, is not in the result.
    pub(crate) drops_something: bool,
    /// Whether the user's values are all there, but not their layout or all their comments.
    pub(crate) loses_layout: bool,
}

pub(crate) fn is_only_reformatted(path: &str, generated: &[u8], mine: &[u8]) -> bool {
    let format = Format::of(path, generated);
    format != Format::Text
        && text::comments(mine) == text::comments(generated)
        && format.parse(mine) == format.parse(generated)
}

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
        && let Some(doubt) = doubt(path, sides, &merged)
    {
        let side = if prefer == Some(Prefer::Generated) {
            new
        } else {
            mine
        };
        merged.bytes = side.into();
        merged.loses_layout = false;
        merged.conflicts.push(doubt.into());
    }
    merged.drops_something =
        merged.loses_layout || prefer == Some(Prefer::Generated) && !merged.conflicts.is_empty();
    if prefer.is_some() {
        merged.conflicts.clear();
    }
    Ok(merged)
}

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
    if let Some(bytes) = in_my_text(format, sides, &mine, &wanted, prefer) {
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
        merged
            .conflicts
            .push("the whole file, whose values could not be written as they are".into());
    }
    Ok(merged)
}

/// The user's text, changed to have the `wanted` documents. The generator's own lines come first,
/// since they bring its comments along.
fn in_my_text(
    format: Format,
    sides: Sides<&[u8]>,
    mine: &[Value],
    wanted: &[Value],
    prefer: Option<Prefer>,
) -> Option<Vec<u8>> {
    if wanted == mine {
        return Some(sides.mine.into());
    }
    let mut clashes = Vec::new();
    let by_line = lines::merge(sides.base, sides.mine, sides.new, prefer, &mut clashes);
    if (clashes.is_empty() || format != Format::Yaml) && format.holds(&by_line, wanted) {
        return Some(by_line);
    }
    if format != Format::Yaml {
        return None;
    }
    patch::apply(sides.mine, mine, wanted).filter(|bytes| format.holds(bytes, wanted))
}

/// Why the result may not mean what either side meant.
fn doubt(path: &str, sides: Sides<&[u8]>, merged: &Merged) -> Option<&'static str> {
    if text::changes_what_jinja_means(sides, &merged.bytes) {
        Some("the Jinja header changes what {{, {% or {# means in the other side's text")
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

/// `None` for a template that cannot be judged.
fn parses(path: &str, bytes: &[u8]) -> Option<bool> {
    Some(
        Format::by_name(path)
            .parse(&text::without_jinja(bytes)?)
            .is_ok(),
    )
}
