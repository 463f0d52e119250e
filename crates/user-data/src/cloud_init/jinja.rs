//! Finds the syntax errors for which cloud-init drops a Jinja template.

use super::document::find_jinja_opener;
use crate::problem::Problem;

/// The Jinja statements that open a block, which a statement starting with `end` closes.
pub(super) const BLOCK_KEYWORDS: [&str; 9] = [
    "if",
    "for",
    "macro",
    "call",
    "filter",
    "block",
    "with",
    "raw",
    "autoescape",
];

/// Returns the first tag of `template` that is not closed, does not pair up, or is not Jinja's.
pub(super) fn syntax_error(template: &str) -> Option<Problem> {
    let error = |offset: usize, text: &str| {
        let line = template[..offset].matches('\n').count() + 1;
        Some(Problem::new(
            "",
            format!("line {line} {text}, so cloud-init would ignore the template"),
            "correct it; put text that is not meant for Jinja between {% raw %} and {% endraw %}",
        ))
    };
    let mut open_blocks = Vec::new();
    let mut position = 0;
    while let Some((distance, opener)) = find_jinja_opener(&template[position..]) {
        let start = position + distance;
        let inside = &template[start + opener.len()..];
        let content = inside.trim_start_matches(['-', '+']).trim_start();
        let keyword = content.split(|c: char| !c.is_alphabetic()).next()?;
        let is_raw = matches!(open_blocks.last(), Some(("raw", _)));
        if is_raw && (opener, keyword) != ("{%", "endraw") {
            position = start + 1;
            continue;
        }
        let closer = match opener {
            "{{" => "}}",
            "{%" => "%}",
            _ => "#}",
        };
        let Some(length) = inside.find(closer) else {
            return error(start, &format!("has {opener} without {closer}"));
        };
        position = start + opener.len() + length + closer.len();
        if opener == "{{" && content.starts_with(['.', '$', '}']) {
            return error(start, "has an expression that is not valid Jinja");
        } else if opener != "{%" {
            continue;
        }
        if BLOCK_KEYWORDS.contains(&keyword) || keyword == "set" && !inside[..length].contains('=')
        {
            open_blocks.push((keyword, start));
        } else if let Some(closed) = keyword.strip_prefix("end")
            && open_blocks.pop().is_none_or(|(open, _)| open != closed)
        {
            return error(start, "closes a block that is not open");
        }
    }
    let (_, start) = open_blocks.pop()?;
    error(start, "opens a block that is never closed")
}
