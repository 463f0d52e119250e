//! Finds the faults for which a Windows node runs none of its script: a missing tag or first line,
//! the syntax errors that show in quotes and brackets, and text that a code page would change.

use crate::shared::nodes::pools::NodeField;
use asset_graph::Diagnostic;
use install_config::{Lint, NodeSettings};
use user_data::problem::Problem;

/// The characters that PowerShell takes as a single quote, and as a double quote.
const SINGLE_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];
const DOUBLE_QUOTES: [char; 4] = ['"', '\u{201c}', '\u{201d}', '\u{201e}'];

/// Returns an error for each of the commands in `node`, the section at `field`, that Windows
/// PowerShell cannot parse.
pub(super) fn command_errors(node: &NodeSettings, field: &NodeField) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (name, commands) in [
        ("preBootstrapCommands", &node.pre_bootstrap_commands),
        ("postBootstrapCommands", &node.post_bootstrap_commands),
    ] {
        // On EKS the commands become lines of one script, so a block may span several.
        if syntax_problem(&commands.join("\n")).is_none() {
            continue;
        }
        let mut problems = commands
            .iter()
            .map(|command| syntax_problem(command))
            .enumerate();
        if let Some((index, Some(problem))) = problems.find(|(_, problem)| problem.is_some()) {
            let error = Lint::InvalidUserData.error(&problem, &problem.fix);
            errors.push(error.in_field(field.below(&format!("{name}[{index}]"))));
        }
    }
    errors
}

/// Returns the first problem in an edited script. `generated`, the script without the edits, tells
/// whether EC2Launch or cloudbase-init runs it.
pub(super) fn script_problem(script: &[u8], generated: &[u8]) -> Option<Problem> {
    let text = String::from_utf8_lossy(script);
    if !generated.starts_with(b"<powershell>") {
        if !text.starts_with("#ps1") {
            let text = "does not start with #ps1_sysnative, so cloudbase-init would not run it";
            let fix = "put that line first, and save the file without a byte order mark";
            return Some(Problem::new("", text, fix));
        }
        return syntax_problem(&text).or_else(|| encoding_problem(&text));
    }
    let parts = text.split_once("<powershell>").and_then(|(before, rest)| {
        let (body, after) = rest.split_once("</powershell>")?;
        Some((before, body, after))
    });
    // Only other tags, such as `<persist>`, mean something outside the script.
    let has_only_tags = |outside: &str| {
        let mut lines = outside
            .lines()
            .map(|line| line.trim_matches([' ', '\t', '\u{feff}']));
        outside.contains("<script>") || lines.all(|line| line.is_empty() || line.starts_with('<'))
    };
    match parts {
        Some((before, body, after)) if has_only_tags(before) && has_only_tags(after) => {
            let body = "\n".repeat(before.matches('\n').count()) + body;
            syntax_problem(&body).or_else(|| encoding_problem(&body))
        }
        _ => Some(Problem::new(
            "",
            "has text outside <powershell> and </powershell>, which EC2Launch does not run",
            "move the text between those tags",
        )),
    }
}

/// Returns the first line of `script` whose meaning depends on the machine's code page. That of a
/// comment does not, unless a double-byte code page could join its last byte with the line end.
fn encoding_problem(script: &str) -> Option<Problem> {
    let is_safe = |line: &str| {
        let is_comment = line.trim_start_matches([' ', '\t']).starts_with('#');
        line.is_ascii() || is_comment && line.ends_with(|c: char| c.is_ascii())
    };
    let line = script.lines().position(|line| !is_safe(line))? + 1;
    let text = format!(
        "line {line} has non-ASCII characters, which Windows PowerShell would decode with the \
         machine's code page"
    );
    let fix = "escape each such character, as in $([char]0xD3), or move the command into \
        preBootstrapCommands";
    Some(Problem::new("", text, fix))
}

/// Returns the first quote or bracket of `script` that does not pair up, or the first operator that
/// Windows PowerShell 5 lacks.
pub(super) fn syntax_problem(script: &str) -> Option<Problem> {
    let error = |rest: &str, text: &str, fix: &str| {
        let line = script[..script.len() - rest.len()].matches('\n').count() + 1;
        let text = format!("line {line} {text}, so PowerShell would not run the script");
        Some(Problem::new("", text, fix))
    };
    let unclosed = |rest| {
        error(
            rest,
            "has a quote, bracket or comment that is never closed",
            "close it",
        )
    };
    // The character that closes each open bracket or double quote, with the text from its start.
    let mut open: Vec<(char, &str)> = Vec::new();
    let (mut rest, mut previous) = (script, '\n');
    while let Some(c) = rest.chars().next() {
        let mut after = &rest[c.len_utf8()..];
        let starts_word = previous.is_whitespace() || ";|(){}=,".contains(previous);
        if c == '`' {
            after = &after[after.chars().next().map_or(0, char::len_utf8)..];
        } else if matches!(open.last(), Some(('"', _))) {
            if DOUBLE_QUOTES.contains(&c) {
                open.pop();
            } else if let Some(inside) = rest.strip_prefix("$(") {
                open.push((')', rest));
                after = inside;
            }
        } else if let Some(skipped) = skip_literal(rest, starts_word) {
            let Some(skipped) = skipped else {
                return unclosed(rest);
            };
            after = skipped;
        } else if DOUBLE_QUOTES.contains(&c) {
            open.push(('"', rest));
        } else if let '(' | '{' = c {
            open.push((if c == '(' { ')' } else { '}' }, rest));
        } else if matches!(c, ')' | '}') && open.pop().is_none_or(|(closer, _)| closer != c) {
            return error(
                rest,
                "closes a bracket that is not open",
                "correct the brackets",
            );
        } else if rest.starts_with("&&") || rest.starts_with("||") {
            let text = "uses && or ||, which Windows PowerShell 5 does not support";
            return error(
                rest,
                text,
                "separate the commands with `;`, and test `$?` with `if`",
            );
        }
        (rest, previous) = (after, c);
    }
    unclosed(open.pop()?.1)
}

/// If `text` starts with a comment or a literal in which quotes and brackets mean nothing, returns
/// the text after it, or `Some(None)` if it never ends.
fn skip_literal(text: &str, starts_word: bool) -> Option<Option<&str>> {
    let after = |end: &str| text[2..].split_once(end).map(|(_, after)| after);
    let is_here_string = |start: &str| {
        let rest = text.strip_prefix(start);
        rest.is_some_and(|rest| rest.trim_start_matches([' ', '\t', '\r']).starts_with('\n'))
    };
    Some(if is_here_string("@'") {
        after("\n'@")
    } else if is_here_string("@\"") {
        after("\n\"@")
    } else if text.starts_with("<#") {
        after("#>")
    } else if text.starts_with("${") {
        after("}")
    } else if starts_word && (text.starts_with('#') || text.starts_with("--% ")) {
        Some(&text[text.find('\n').unwrap_or(text.len())..])
    } else {
        let inside = text.strip_prefix(SINGLE_QUOTES)?;
        inside.split_once(SINGLE_QUOTES).map(|(_, after)| after)
    })
}
