//! [`Question`]: one prompt, and how its answer becomes a value in the config.

use super::{answers::Answers, paths, prompt::Terminal};
use crate::{failure::Result, terminal::say};
use asset_graph::Diagnostic;
use serde_json::Value;

/// The answer that leaves out the SSH key.
const NO_KEY: &str = "none";

/// One question of `create install-config`.
pub(super) struct Question {
    prompt: String,
    /// The lines that are printed above the prompt.
    help: String,
    /// The config fields that get the answer.
    paths: Vec<String>,
    /// Another path under which errors in the answer are reported.
    reported_as: Option<&'static str>,
    kind: Kind,
    /// Returns the default answer, if there is one.
    default: Box<dyn Fn(&Answers) -> Option<String>>,
    is_optional: bool,
    /// Returns whether the question is asked, given the earlier answers.
    condition: fn(&Answers) -> bool,
}

/// The type of an answer.
enum Kind {
    Text,
    Number,
    /// Values that are separated by commas.
    List,
    Choice(Vec<&'static str>),
    /// The path of a file, or the content itself.
    FileOrText,
    /// The number of one of these public key files, a path, or the key itself.
    SshKey(Vec<String>),
    /// The path of a file, a reference, or the secret itself, which is then saved in `file`.
    Secret {
        file: &'static str,
    },
}

/// Returns a question for one line of text, which is stored in the config field at `path`.
pub(super) fn text(prompt: &str, path: &str) -> Question {
    Question::new(prompt, path, Kind::Text)
}

/// Returns a question for a whole number.
pub(super) fn number(prompt: &str, path: &str) -> Question {
    Question::new(prompt, path, Kind::Number)
}

/// Returns a question for a list.
pub(super) fn list(prompt: &str, path: &str) -> Question {
    Question::new(prompt, path, Kind::List)
}

/// Returns a question for one of `choices`. The first choice is the default.
pub(super) fn choice(prompt: &str, path: &str, choices: &[&'static str]) -> Question {
    Question::new(prompt, path, Kind::Choice(choices.into())).default(choices[0])
}

/// Returns a question for a file's path or its content.
pub(super) fn file_or_text(prompt: &str, path: &str) -> Question {
    Question::new(prompt, path, Kind::FileOrText)
}

/// Returns a question whose answer is not shown. A secret that the user types is saved in `file`,
/// and never in the config.
pub(super) fn secret(prompt: &str, path: &str, file: &'static str) -> Question {
    Question::new(prompt, path, Kind::Secret { file }).help(format!(
        "Enter a file's path, {{env://NAME}}, or the secret itself, which is then saved in {file}."
    ))
}

/// Returns the question for `sshKey`, which offers the public keys in `~/.ssh`.
pub(super) fn ssh_key() -> Question {
    let keys = paths::public_keys();
    let mut question = Question::new("SSH public key", "sshKey", Kind::SshKey(keys.clone()));
    for (number, key) in (1..).zip(&keys) {
        question = question.help(format!("  {number}) {key}"));
    }
    let number = if keys.is_empty() { "" } else { "a number, " };
    question
        .help(format!(
            "To log in to the nodes, enter {number}the path of a public key, or the key itself."
        ))
        .help(format!("Enter {NO_KEY} for no key."))
        .default(keys.first().map_or(NO_KEY, String::as_str))
}

impl Question {
    fn new(prompt: &str, path: &str, kind: Kind) -> Self {
        Self {
            prompt: prompt.into(),
            help: String::new(),
            paths: vec![path.into()],
            reported_as: None,
            kind,
            default: Box::new(|_| None),
            is_optional: false,
            condition: |_| true,
        }
    }

    /// Adds a line of help above the prompt.
    pub(super) fn help(mut self, line: impl AsRef<str>) -> Self {
        self.help += &format!("{}\n", line.as_ref());
        self
    }

    /// Sets the answer that an empty line gives.
    pub(super) fn default(self, answer: &str) -> Self {
        let answer = answer.to_owned();
        self.default_from(move |_| Some(answer.clone()))
    }

    /// Sets a default that depends on earlier answers.
    pub(super) fn default_from(
        mut self,
        default: impl Fn(&Answers) -> Option<String> + 'static,
    ) -> Self {
        self.default = Box::new(default);
        self
    }

    /// Lets an empty answer leave the field unset.
    pub(super) fn optional(mut self) -> Self {
        self.is_optional = true;
        self
    }

    /// Stores the answer in a second field too.
    pub(super) fn also(mut self, path: &str) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Names the field that the answer's field is converted to before it is checked.
    pub(super) fn reported_as(mut self, path: &'static str) -> Self {
        self.reported_as = Some(path);
        self
    }

    /// Asks the question only if the earlier answers meet `condition`.
    pub(super) fn when(mut self, condition: fn(&Answers) -> bool) -> Self {
        self.condition = condition;
        self
    }

    /// Returns whether the question is asked, given the earlier answers.
    pub(super) fn applies(&self, answers: &Answers) -> bool {
        (self.condition)(answers)
    }

    /// Returns whether the answer sets the config field at `path`, or a field above or below it.
    pub(super) fn affects(&self, path: &str) -> bool {
        let contains = |outer: &str, inner: &str| {
            let rest = inner.strip_prefix(outer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let mut own = self
            .paths
            .iter()
            .map(String::as_str)
            .chain(self.reported_as);
        own.any(|own| contains(own, path) || contains(path, own))
    }

    /// Prints the help.
    pub(super) fn introduce(&self) {
        say(&format!("\n{}", self.help));
    }

    /// Prints the prompt, and returns what the user types, or else the default.
    pub(super) fn read(&self, terminal: &Terminal, answers: &Answers) -> Result<String> {
        let is_hidden = matches!(self.kind, Kind::Secret { .. });
        let mut prompt = self.prompt.clone();
        match &self.kind {
            Kind::Choice(choices) => prompt += &format!(" ({})", choices.join(", ")),
            Kind::List => prompt += " (comma-separated)",
            Kind::Secret { .. } => prompt += " (input is hidden)",
            Kind::Text | Kind::Number | Kind::FileOrText | Kind::SshKey(_) => {}
        }
        let default = (self.default)(answers);
        match &default {
            Some(default) => prompt += &format!(" [{default}]"),
            None if self.is_optional => prompt += " [optional]",
            None => {}
        }
        let typed = terminal.read_line(&prompt, is_hidden)?;
        Ok(match typed.trim() {
            "" => default.unwrap_or_default(),
            // A password may start or end with a space.
            _ if is_hidden => typed,
            trimmed => trimmed.into(),
        })
    }

    /// Converts the answer `typed` to the field's value. Null leaves the field unset.
    pub(super) fn parse(
        &self,
        typed: &str,
        answers: &mut Answers,
    ) -> std::result::Result<Value, Box<Diagnostic>> {
        let error = |problem: &str, fix: &str| Box::new(Diagnostic::error(problem, fix));
        let no_file = || {
            let fix = "enter the path of an existing file, or the value itself";
            error("there is no such file", fix)
        };
        let is_empty = match self.kind {
            Kind::List => typed.trim_matches([',', ' ']).is_empty(),
            _ => typed.is_empty(),
        };
        if is_empty && self.is_optional {
            return Ok(Value::Null);
        } else if is_empty {
            let fix = format!("enter a value for \"{}\"", self.prompt);
            return Err(error("an answer is required", &fix));
        }
        let file = |path: &str| paths::reference(path.trim(), &answers.dir);
        Ok(match &self.kind {
            Kind::Text => typed.into(),
            Kind::Number => typed
                .parse::<u32>()
                .map_err(|_| error("the answer is not a whole number", "enter digits only"))?
                .into(),
            Kind::List => typed
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .collect(),
            Kind::Choice(choices) => {
                let chosen = choices.iter().find(|name| name.eq_ignore_ascii_case(typed));
                (*chosen.ok_or_else(|| not_a_choice(choices))?).into()
            }
            Kind::SshKey(_) if typed.eq_ignore_ascii_case(NO_KEY) => Value::Null,
            Kind::SshKey(keys) => {
                let numbered = (1..)
                    .zip(keys)
                    .find(|(number, _)| typed.parse() == Ok(*number));
                match file(numbered.map_or(typed, |(_, key)| key)) {
                    Some(reference) => reference.into(),
                    None if typed.contains(' ') || is_reference(typed) => typed.into(),
                    None => return Err(no_file()),
                }
            }
            Kind::FileOrText => match file(typed) {
                Some(reference) => reference.into(),
                // Base64 text has no dot, and most file names have one.
                None if typed.contains('.') && !is_reference(typed) => return Err(no_file()),
                None => typed.into(),
            },
            Kind::Secret { .. } if is_reference(typed.trim()) => typed.trim().into(),
            Kind::Secret { file: name } => match file(typed) {
                Some(reference) => reference.into(),
                None if is_meant_as_path(typed.trim(), name) => return Err(no_file()),
                None => answers.keep_secret(name, typed).into(),
            },
        })
    }

    /// Stores `value` in each of the question's config fields.
    pub(super) fn store(&self, value: Value, answers: &mut Answers) {
        for path in &self.paths {
            answers.set(path, value.clone());
        }
    }
}

/// Returns the error for an answer that is not one of `choices`.
pub(super) fn not_a_choice(choices: &[&str]) -> Diagnostic {
    let fix = format!("enter one of: {}", choices.join(", "));
    Diagnostic::error("the answer is not one of the choices", fix)
}

/// Returns whether `typed` is `{file://PATH}` or `{env://NAME}`.
fn is_reference(typed: &str) -> bool {
    (typed.starts_with("{file://") || typed.starts_with("{env://")) && typed.ends_with('}')
}

/// Returns whether `typed` is a mistyped path, and not a secret to be saved in `file`.
fn is_meant_as_path(typed: &str, file: &str) -> bool {
    let is_not_json = file.ends_with(".json") && !typed.starts_with('{');
    is_not_json
        || ["~/", "./", "../"]
            .iter()
            .any(|start| typed.starts_with(start))
}
