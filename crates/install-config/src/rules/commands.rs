//! Checks the shell commands in `node` for characters that come from a web page or a word
//! processor, and that a shell does not treat as the spaces and quotes they look like.

use crate::{
    config::node::Os,
    draft::Draft,
    lint::Lint,
    syntax::{CURLY_QUOTES, NON_BREAKING_SPACE},
};

/// Warns of each command that has a non-breaking space or a curly quote outside quotes and
/// comments. Windows nodes are exempt, since PowerShell accepts both characters.
pub(super) fn apply(draft: &mut Draft) {
    for owner in draft.node_owners() {
        if draft.os(&owner) == Some(Os::Windows) {
            continue;
        }
        for list in ["preBootstrapCommands", "postBootstrapCommands"] {
            for path in draft.items(&format!("{owner}.node.{list}")) {
                check(draft, &path);
            }
        }
    }
}

fn check(draft: &mut Draft, path: &str) {
    let Some((line, character)) = first_lookalike(&draft.text(path)) else {
        return;
    };
    let (name, plain) = match character {
        NON_BREAKING_SPACE => ("a non-breaking space (U+00A0)", "space"),
        _ => ("a curly quote", "quote"),
    };
    let problem = format!("has {name} in line {line}, which the shell does not treat as a {plain}");
    let problem = draft.with_source_file(path, problem);
    let fix = format!("replace it with a plain {plain}");
    draft.warn(Lint::InvalidUserData, path, problem, fix);
}

/// Returns the first non-breaking space or curly quote in `command` that is not quoted, escaped or
/// in a comment, with the number of its line.
fn first_lookalike(command: &str) -> Option<(usize, char)> {
    let mut open_quote = None;
    for (index, line) in command.lines().enumerate() {
        let (mut characters, mut previous) = (line.chars(), ' ');
        while let Some(character) = characters.next() {
            match (open_quote, character) {
                (None | Some('"'), '\\') => _ = characters.next(),
                (Some(quote), _) if quote == character => open_quote = None,
                (Some(_), _) => {}
                (None, '"' | '\'') => open_quote = Some(character),
                (None, '#') if previous.is_ascii_whitespace() => break,
                _ if character == NON_BREAKING_SPACE || CURLY_QUOTES.contains(&character) => {
                    return Some((index + 1, character));
                }
                _ => {}
            }
            previous = character;
        }
    }
    None
}
