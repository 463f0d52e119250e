//! Finds the mistakes that pasting leaves in a script that is given as user-data.

/// Returns a script without the blank lines before its `#!` line. Fails if that line is indented or
/// has a non-breaking space, since the kernel could not start the interpreter. Indentation is not
/// removed, because the other lines may be indented too, which would break a here-document.
pub(super) fn from_shebang(text: &str) -> Result<&str, yaml::Error> {
    let script = text.trim_ascii_start();
    let before = &text[..text.len() - script.len()];
    let shebang = script.lines().next().unwrap_or_default();
    let (problem, fix) = if !before.is_empty() && !before.ends_with('\n') {
        (
            "the #! line is indented, so cloud-init cannot run the script",
            "remove the script's indentation",
        )
    } else if shebang.contains('\u{a0}') {
        (
            "the #! line has a non-breaking space, so cloud-init cannot run the script",
            "replace it with a regular space",
        )
    } else {
        return Ok(script);
    };
    let line = before.matches('\n').count() + 1;
    Err(yaml::Error::with_fix(line, problem, fix))
}

/// Returns the number of the first line of a script that has a non-breaking space or an opening
/// curly quote outside quotes and comments. Returns `None` if `text` is not a script. The result is
/// a guess, since each line is read alone, and a line may be a part of a here-document.
pub fn line_with_typography(text: &str) -> Option<usize> {
    if text.is_ascii() || !text.trim_ascii_start().starts_with("#!") {
        return None;
    }
    let has_typography = |line: &str| {
        let mut open_quote = None;
        for character in line.chars() {
            match (open_quote, character) {
                (None, '#') => break,
                (None, '\u{a0}' | '“' | '‘') => return true,
                (None, '"' | '\'') => open_quote = Some(character),
                (Some(quote), _) if quote == character => open_quote = None,
                _ => {}
            }
        }
        false
    };
    Some(text.lines().position(has_typography)? + 1)
}
