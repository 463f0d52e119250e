//! [`Question`]: one prompt, its default, and the config fields that get the answer.

use super::{
    answers::Answers,
    kind::{Kind, NO_KEY, Parsed},
    paths,
    prompt::Terminal,
};
use crate::{failure::Result, terminal::say};
use asset_graph::Diagnostic;
use serde_json::Value;

/// A function of the earlier answers.
type FromAnswers<T> = Box<dyn Fn(&Answers) -> T>;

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
    default: FromAnswers<Option<String>>,
    is_optional: bool,
    /// Returns whether the question is asked, given the earlier answers.
    condition: FromAnswers<bool>,
    /// Returns an error for an answer that the config allows, but that does not fit this question.
    check: fn(&str) -> Option<Diagnostic>,
    /// The field of an earlier question that may be the real cause of an error in this answer.
    related: Option<&'static str>,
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

/// Returns a question for a certificate or the path of its file.
pub(super) fn certificate(prompt: &str, path: &str) -> Question {
    Question::new(prompt, path, Kind::Certificate)
}

/// Returns a question for a password or a token. The answer is not shown, and is saved in `file`
/// and never in the config.
pub(super) fn password(prompt: &str, path: &str, file: &'static str) -> Question {
    Question::new(prompt, path, Kind::Password { file }).help(
        "Enter the secret itself. To read it from a file or a variable, enter {file://PATH} or {env://NAME}.",
    )
}

/// Returns a question for a secret that is a JSON object. The answer is not shown, and pasted JSON
/// is saved in `file` and never in the config.
pub(super) fn json_secret(prompt: &str, path: &str, file: &'static str) -> Question {
    Question::new(prompt, path, Kind::JsonSecret { file })
        .help("Enter a file's path or {env://NAME}, or paste the JSON.")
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
    /// Returns a question whose answer is stored in the config field at `path`.
    fn new(prompt: &str, path: &str, kind: Kind) -> Self {
        Self::without_field(prompt, kind).also(path)
    }

    /// Returns a question whose answer is not stored in the config.
    pub(super) fn without_field(prompt: &str, kind: Kind) -> Self {
        Self {
            prompt: prompt.into(),
            help: String::new(),
            paths: Vec::new(),
            reported_as: None,
            kind,
            default: Box::new(|_| None),
            is_optional: false,
            condition: Box::new(|_| true),
            check: |_| None,
            related: None,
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

    /// Stores the answer in this field too.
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
    pub(super) fn when(mut self, condition: impl Fn(&Answers) -> bool + 'static) -> Self {
        self.condition = Box::new(condition);
        self
    }

    /// Rejects an answer for which `check` returns an error.
    pub(super) fn checked_by(mut self, check: fn(&str) -> Option<Diagnostic>) -> Self {
        self.check = check;
        self
    }

    /// Asks the earlier question for the field at `path` again, if an error in this answer advises
    /// to correct that field.
    pub(super) fn or_revisit(mut self, path: &'static str) -> Self {
        self.related = Some(path);
        self
    }

    /// Returns the path that was given to [`Self::or_revisit`], if `error` advises to correct it.
    pub(super) fn to_revisit(&self, error: &Diagnostic) -> Option<&'static str> {
        self.related.filter(|path| error.fix.contains(path))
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
        let mut prompt = self.prompt.clone();
        match &self.kind {
            Kind::Choice(choices) => prompt += &format!(" ({})", choices.join(", ")),
            Kind::List => prompt += " (comma-separated)",
            Kind::Password { .. } | Kind::JsonSecret { .. } => prompt += " (input is hidden)",
            Kind::Text | Kind::Number | Kind::Certificate | Kind::SshKey(_) => {}
        }
        let default = (self.default)(answers);
        match &default {
            Some(default) => prompt += &format!(" [{default}]"),
            None if self.is_optional => prompt += " [optional]",
            None => {}
        }
        let typed = terminal.read(&prompt, self.kind.echo(), |text| {
            self.kind.is_complete(text)
        })?;
        Ok(match typed.trim() {
            "" => default.unwrap_or_default(),
            // A password may start or end with a space.
            _ if matches!(self.kind, Kind::Password { .. }) => typed,
            trimmed => trimmed.into(),
        })
    }

    /// Converts the answer `typed` to the field's value. Null leaves the field unset.
    pub(super) fn parse(&self, typed: &str, answers: &mut Answers) -> Parsed {
        let is_empty = match self.kind {
            Kind::List => typed.trim_matches([',', ' ']).is_empty(),
            _ => typed.is_empty(),
        };
        if is_empty && self.is_optional {
            return Ok(Value::Null);
        } else if is_empty {
            let fix = format!("enter a value for \"{}\"", self.prompt);
            return Err(Diagnostic::error("an answer is required", fix).into());
        }
        let value = self.kind.parse(typed, answers)?;
        (self.check)(typed).map_or(Ok(value), |error| Err(error.into()))
    }

    /// Stores `value` in each of the question's config fields.
    pub(super) fn store(&self, value: Value, answers: &mut Answers) {
        for path in &self.paths {
            answers.set(path, value.clone());
        }
    }
}
