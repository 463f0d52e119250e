//! The error for text that cannot be decoded or parsed as YAML, worded for the person who typed it.

use crate::limits::{MAX_ALIAS_EVENTS, MAX_DEPTH, MAX_NODES};
use diagnostic::Diagnostic;
use serde_saphyr::{
    Error::{AliasReplayLimitExceeded, DuplicateMappingKey, UnknownAnchor},
    granit_parser::{Event, Parser},
};

/// The typographic quotes that word processors put in place of straight ones.
pub(crate) const CURLY_QUOTES: [char; 4] = ['“', '”', '‘', '’'];

/// A decoding or syntax error in a file, with its line and a suggested fix. The message includes no
/// value from the file, since that might be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}; {fix}")]
pub struct Error {
    /// The number of the line with the error, counted from 1.
    pub line: usize,
    problem: String,
    fix: String,
}

impl Error {
    /// Returns an error at `line`, with the generic advice to check that line and the one before
    /// it.
    pub fn new(line: usize, problem: impl Into<String>) -> Self {
        Self::with_fix(line, problem, "check this line and the one before it")
    }

    /// Returns an error at `line`, counted from 1. `problem` says what is wrong, and `fix` what the
    /// user should do.
    pub fn with_fix(line: usize, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            line,
            problem: problem.into(),
            fix: fix.into(),
        }
    }

    /// Makes the error's line number relative to the whole file, given that the parsed text was a
    /// part of the file that starts at `first_line`.
    pub fn starting_at(self, first_line: usize) -> Self {
        Self {
            line: self.line + first_line - 1,
            ..self
        }
    }

    /// Converts the error to a diagnostic named `syntax`, which points into `file`.
    pub fn in_file(self, file: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(&self.problem, &self.fix)
            .named("syntax")
            .at(file, self.line)
            .caused_by(self)
    }

    /// Returns the error for a value in typographic quotes.
    pub(crate) fn curly_quotes(line: usize) -> Self {
        let fix = "replace them with straight quotes (' or \")";
        Self::with_fix(line, "curly quotes are not quotes in YAML", fix)
    }

    /// Converts the YAML parser's `error` in `text` to an error with a plain explanation and a fix.
    pub(crate) fn explain(error: &serde_saphyr::Error, text: &str) -> Self {
        let line = error
            .location()
            .map_or(1, |location| location.line().max(1) as usize);
        match error.original_error() {
            DuplicateMappingKey { key, .. } => {
                let key = key.as_deref().unwrap_or("?");
                let fix = if holds_collection(text, line, key) {
                    "merge the two sections into one"
                } else {
                    "keep one of the two"
                };
                Self::with_fix(line, format!("duplicate key `{key}`"), fix)
            }
            AliasReplayLimitExceeded { .. } => {
                let problem = format!("aliases expand past the limit of {MAX_ALIAS_EVENTS} values");
                Self::with_fix(line, problem, "use fewer nested aliases")
            }
            UnknownAnchor { .. } => {
                let problem =
                    "a value that starts with * is an alias, but no matching anchor is defined";
                Self::with_fix(line, problem, "quote it")
            }
            _ if error.budget_breach().is_some() => {
                let problem = format!(
                    "the file exceeds the limits of {MAX_DEPTH} levels of nesting or {MAX_NODES} \
                     values, or its aliases expand too far"
                );
                Self::with_fix(line, problem, "flatten or split the file")
            }
            other => Self::common_mistake(text, line).unwrap_or_else(|| {
                let message = other.to_string();
                Self::new(line, format!("not valid YAML: {}", without_place(&message)))
            }),
        }
    }

    /// Returns a specific error if a common mistake explains why the parser stopped at `line`:
    /// conflict markers, curly quotes, a Markdown fence, an indented `---`, a non-breaking space
    /// or a tab.
    fn common_mistake(text: &str, line: usize) -> Option<Self> {
        if let Some(conflict) = conflict_marker(text.as_bytes()) {
            return Some(conflict);
        }
        let source = text.lines().nth(line - 1).unwrap_or_default();
        if source.contains(CURLY_QUOTES) {
            return Some(Self::curly_quotes(line));
        }
        if source.starts_with("```") {
            return Some(Self::with_fix(
                line,
                "this is a Markdown code fence",
                "remove it",
            ));
        }
        let earlier = Vec::from_iter((1..=line).zip(text.lines().map(str::trim_end)));
        let content = earlier
            .iter()
            .rev()
            .filter(|(_, near)| !near.is_empty() && !near.trim_start().starts_with('#'));
        for (line, near) in content.take(2) {
            if near.starts_with(' ') && near.trim_start() == "---" {
                let problem = "`---` separates documents only at the start of a line";
                let fix = "remove the spaces before `---`";
                return Some(Self::with_fix(*line, problem, fix));
            }
        }
        let mut up_to_here = text.lines().skip(line.saturating_sub(2)).take(2);
        if up_to_here.any(|near| near.contains('\u{a0}')) {
            let problem = "this line or the one before it has a non-breaking space";
            return Some(Self::with_fix(
                line,
                problem,
                "replace it with a regular space",
            ));
        }
        for (index, near) in text.lines().enumerate().skip(line - 1).take(2) {
            if near.trim_start_matches([' ', '-']).starts_with('\t') {
                let problem = "YAML cannot be indented with tabs";
                return Some(Self::with_fix(index + 1, problem, "use spaces"));
            }
        }
        None
    }
}

/// Returns whether the value of `key`, which is on `line` of `text`, is a mapping or a list.
fn holds_collection(text: &str, line: usize, key: &str) -> bool {
    let mut events = Parser::new_from_str(text).map_while(Result::ok);
    events.find(|(event, span)| {
        span.start.line() == line && matches!(event, Event::Scalar { value, .. } if value == key)
    });
    let is_collection = events.find_map(|(event, _)| match event {
        Event::MappingStart { .. } | Event::SequenceStart { .. } => Some(true),
        Event::Scalar { .. } | Event::Alias { .. } => Some(false),
        _ => None,
    });
    is_collection == Some(true)
}

/// Returns a parser's message without its position, and without anything that it quotes, which may
/// be a value.
fn without_place(message: &str) -> &str {
    let message = message.split(" at line ").next().unwrap_or(message);
    message.split('`').next().unwrap_or(message).trim_end()
}

/// Returns an error at the first of git's conflict markers in a text, or `None` if it has no
/// conflict.
pub fn conflict_marker(bytes: &[u8]) -> Option<Error> {
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let index = lines.position(|line| line.starts_with(b"<<<<<<< "))?;
    lines.find(|line| line.starts_with(b">>>>>>> "))?;
    let fix = "resolve the conflict, and remove the lines with <<<<<<<, ======= and >>>>>>>";
    Some(Error::with_fix(
        index + 1,
        "there is an unresolved git merge conflict here",
        fix,
    ))
}
