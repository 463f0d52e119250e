//! [`Kind`]: the type of an answer, and how the typed text becomes a value in the config.

use super::{
    answers::Answers,
    paths,
    prompt::{Echo, MAX_VISIBLE_LINE},
};
use crate::terminal::say;
use asset_graph::Diagnostic;
use serde_json::Value;

/// The answer that leaves out the SSH key.
pub(super) const NO_KEY: &str = "none";

/// How a PEM block starts.
const PEM_BEGIN: &str = "-----BEGIN";

/// A field's value, or the reason why the answer is rejected.
pub(super) type Parsed = Result<Value, Box<Diagnostic>>;

/// The type of an answer.
pub(super) enum Kind {
    Text,
    Number,
    /// Values that are separated by commas.
    List,
    Choice(Vec<&'static str>),
    /// The path of a file, or a certificate as PEM or base64.
    Certificate,
    /// The number of one of these public key files, a path, or the key itself.
    SshKey(Vec<String>),
    /// A reference, or a password, which is saved in `file`. Any text can be a password, so the
    /// answer is never read as a path.
    Password {
        file: &'static str,
    },
    /// The path of a file, a reference, or a JSON object, which is saved in `file`.
    JsonSecret {
        file: &'static str,
    },
}

impl Kind {
    pub(super) fn echo(&self) -> Echo {
        match self {
            Self::Password { .. } | Self::JsonSecret { .. } => Echo::Hidden,
            _ => Echo::Visible,
        }
    }

    /// Returns false if `typed` is the start of a JSON object or a PEM block that has more lines.
    pub(super) fn is_complete(&self, typed: &str) -> bool {
        let typed = typed.trim_start();
        match self {
            Self::JsonSecret { .. } => {
                let json = typed.trim_start_matches('\'');
                !json.starts_with('{')
                    || !serde_json::from_str::<Value>(json).is_err_and(|error| error.is_eof())
            }
            Self::Certificate | Self::SshKey(_) => {
                typed.matches(PEM_BEGIN).count() <= typed.matches("-----END").count()
            }
            _ => true,
        }
    }

    /// Converts the answer `typed`, which is not empty, to the field's value.
    pub(super) fn parse(&self, typed: &str, answers: &mut Answers) -> Parsed {
        self.check_typing(typed)?;
        let file = |path: &str| paths::reference(path, &answers.dir);
        let no_file = || {
            let fix = "enter the path of an existing file, or the value itself";
            error("there is no such file", fix)
        };
        Ok(match self {
            Self::Text => typed.into(),
            Self::Number => typed
                .parse::<u32>()
                .map_err(|_| error("the answer is not a whole number", "enter digits only"))?
                .into(),
            Self::List => typed
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .collect(),
            Self::Choice(choices) => {
                let chosen = choices.iter().find(|name| name.eq_ignore_ascii_case(typed));
                (*chosen.ok_or_else(|| not_a_choice(choices))?).into()
            }
            _ if is_reference(typed.trim()) => typed.trim().into(),
            Self::SshKey(_) if typed.eq_ignore_ascii_case(NO_KEY) => Value::Null,
            Self::SshKey(keys) => {
                let numbered = (1..)
                    .zip(keys)
                    .find(|(number, _)| typed.parse() == Ok(*number));
                match file(numbered.map_or(typed, |(_, key)| key)) {
                    Some(reference) => reference.into(),
                    None if is_meant_as_key(typed) => unquoted(typed).into(),
                    None => return Err(no_file()),
                }
            }
            Self::Certificate => match file(typed) {
                Some(reference) => reference.into(),
                None if typed.contains(PEM_BEGIN) => format!("{typed}\n").into(),
                // Base64 text has no dot, and most file names have one.
                None if typed.contains('.') => return Err(no_file()),
                None => unquoted(typed).into(),
            },
            Self::Password { file: name } => keep(name, typed, answers),
            Self::JsonSecret { file: name } => match file(typed) {
                Some(reference) => reference.into(),
                None if unquoted(typed).starts_with('{') => keep(name, unquoted(typed), answers),
                None => {
                    return Err(error(
                        "the answer is neither JSON nor the path of a file",
                        "enter the path of an existing file, or paste the file's content",
                    ));
                }
            },
        })
    }

    /// Rejects an answer that is probably not what the user meant to type.
    fn check_typing(&self, typed: &str) -> Result<(), Box<Diagnostic>> {
        let is_stray = |key: char| {
            key.is_control() && !matches!(key, '\t' | '\n') || key == char::REPLACEMENT_CHARACTER
        };
        let is_cut_off = |line: &str| line.len() >= MAX_VISIBLE_LINE;
        if typed.contains(is_stray) {
            Err(error(
                "the answer contains an arrow key or another key that is not text",
                "type the answer again. To correct it, use Backspace, Ctrl-W or Ctrl-U",
            ))
        } else if self.echo() == Echo::Visible && typed.lines().any(is_cut_off) {
            Err(error(
                "the answer is longer than one line of the terminal can be",
                "save the value in a file, and enter {file://PATH}",
            ))
        } else {
            Ok(())
        }
    }
}

fn error(problem: &str, fix: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(problem, fix))
}

/// Returns the error for an answer that is not one of `choices`.
pub(super) fn not_a_choice(choices: &[&str]) -> Diagnostic {
    let fix = format!("enter one of: {}", choices.join(", "));
    Diagnostic::error("the answer is not one of the choices", fix)
}

/// Keeps `secret` for the file `name`, and returns a reference to the file. The input was hidden,
/// so a message says how the answer was understood.
fn keep(name: &str, secret: &str, answers: &mut Answers) -> Value {
    let name = answers.keep_secret(name, secret);
    say(&format!(
        "The text that you entered will be saved in {name}.\n"
    ));
    format!("{{file://{name}}}").into()
}

/// Returns whether `typed` is `{file://PATH}` or `{env://NAME}`.
fn is_reference(typed: &str) -> bool {
    (typed.starts_with("{file://") || typed.starts_with("{env://")) && typed.ends_with('}')
}

/// Returns whether `typed` is an SSH key, valid or not, and not a mistyped path. The base64 text of
/// every public key starts with `AAAA`.
fn is_meant_as_key(typed: &str) -> bool {
    typed.contains(" AAAA") || typed.contains(PEM_BEGIN) || typed.starts_with("ssh-")
}

/// Removes one pair of quotes around `typed`, which a value has if it is copied from a config.
fn unquoted(typed: &str) -> &str {
    let inside = |quote| typed.strip_prefix(quote)?.strip_suffix(quote);
    inside('\'').or(inside('"')).unwrap_or(typed)
}
