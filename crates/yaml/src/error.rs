//! The error for a text that cannot be read, worded for the person who typed it.

use crate::limits::{MAX_ALIAS_EVENTS, MAX_DEPTH, MAX_NODES};
use diagnostic::Diagnostic;
use serde_saphyr::Error::{AliasReplayLimitExceeded, DuplicateMappingKey, UnknownAnchor};

pub(crate) const CURLY_QUOTES: [char; 4] = ['“', '”', '‘', '’'];

/// Why a text could not be read. It quotes no value, which might be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}; {fix}")]
pub struct Error {
    /// From 1.
    pub line: usize,
    problem: String,
    fix: String,
}

impl Error {
    /// An error for which no better fix is known than to look at the line.
    pub fn new(line: usize, problem: impl Into<String>) -> Self {
        Self::with_fix(line, problem, "check this line and the one before it")
    }

    /// An error with its fix.
    pub fn with_fix(line: usize, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            line,
            problem: problem.into(),
            fix: fix.into(),
        }
    }

    /// The same error in a file where the text that was read starts at `first_line`.
    pub fn starting_at(self, first_line: usize) -> Self {
        Self {
            line: self.line + first_line - 1,
            ..self
        }
    }

    /// The error as a fault of the file that held the text.
    pub fn in_file(self, file: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(&self.problem, &self.fix)
            .named("syntax")
            .at(file, self.line)
            .caused_by(self)
    }

    pub(crate) fn curly_quotes(line: usize) -> Self {
        let fix = "replace them with straight ones (' or \")";
        Self::with_fix(line, "curly quotes are not quotes in YAML", fix)
    }

    pub(crate) fn explain(error: &serde_saphyr::Error, text: &str) -> Self {
        let line = error
            .location()
            .map_or(1, |location| location.line().max(1) as usize);
        match error.original_error() {
            DuplicateMappingKey { key, .. } => {
                let problem = format!("duplicate key `{}`", key.as_deref().unwrap_or("?"));
                Self::with_fix(line, problem, "keep one of the two")
            }
            AliasReplayLimitExceeded { .. } => {
                let problem = format!("aliases expand past the limit of {MAX_ALIAS_EVENTS} values");
                Self::with_fix(line, problem, "use fewer nested aliases")
            }
            UnknownAnchor { .. } => {
                let problem = "a value that starts with * is an alias, and has no anchor";
                Self::with_fix(line, problem, "quote it")
            }
            _ if error.budget_breach().is_some() => {
                let problem = format!(
                    "past the limits of {MAX_DEPTH} levels of nesting, {MAX_NODES} values or \
                     their alias expansion"
                );
                Self::with_fix(line, problem, "flatten or split the file")
            }
            other => Self::typing_slip(text, line).unwrap_or_else(|| {
                let message = other.to_string();
                Self::new(line, format!("not valid YAML: {}", without_place(&message)))
            }),
        }
    }

    /// What an editor or a web page commonly leaves near the line at which the parser stopped.
    fn typing_slip(text: &str, line: usize) -> Option<Self> {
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
                "this is a Markdown fence",
                "remove it",
            ));
        }
        let mut up_to_here = text.lines().skip(line.saturating_sub(2)).take(2);
        if up_to_here.any(|near| near.contains('\u{a0}')) {
            let problem = "this line or the one before it has a non-breaking space";
            return Some(Self::with_fix(line, problem, "replace it with a plain one"));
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

/// Also without what the parser quotes, which may be a value.
fn without_place(message: &str) -> &str {
    let message = message.split(" at line ").next().unwrap_or(message);
    message.split('`').next().unwrap_or(message).trim_end()
}

/// The fault of a text in which git has left a conflict.
pub fn conflict_marker(bytes: &[u8]) -> Option<Error> {
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let index = lines.position(|line| line.starts_with(b"<<<<<<< "))?;
    lines.find(|line| line.starts_with(b">>>>>>> "))?;
    let fix = "settle it, and remove the lines with <<<<<<<, ======= and >>>>>>>";
    Some(Error::with_fix(
        index + 1,
        "git has left a conflict here",
        fix,
    ))
}
