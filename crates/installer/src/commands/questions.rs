//! Asks the questions of `create install-config`, and checks each answer at once.
//!
//! The distribution and the platform select a fixed list of questions from `table`. After each
//! answer the config is loaded. Errors in fields that a later question sets are ignored until then.

mod answers;
mod document;
mod facts;
mod kind;
mod paths;
mod platforms;
mod prompt;
mod question;
mod table;

use super::install_config::NewFile;
use crate::{
    cli::Global,
    failure::{Failure, Result, Status},
    terminal::say,
};
use answers::Answers;
use asset_graph::Diagnostic;
use kind::{Kind, not_a_choice};
use prompt::Terminal;
use question::Question;
use serde_json::Value;
use table::Product;

/// How many times in a row a question may get the same wrong answer before the questions stop.
const MAX_REPEATS: usize = 3;

/// The result of the questions.
pub(super) struct Interview {
    /// The config, and the other files that the answers make.
    pub(super) files: Vec<NewFile>,
    /// The cloud credentials that the platform requires, as a sentence for the user.
    pub(super) credentials: Option<&'static str>,
    /// The error that stopped the questions early. `files` then has the answers up to that point.
    pub(super) error: Option<Diagnostic>,
}

/// Why the questions ended early.
enum Stop {
    /// The user pressed Ctrl-C or Ctrl-D, or the terminal failed.
    Failed(Failure),
    /// The config has an error that the answers did not correct.
    Unresolved(Box<Diagnostic>),
}

/// The result of asking one or more questions.
type Asked = std::result::Result<(), Stop>;

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// Asks the questions in the terminal, and returns the files to write.
pub(super) fn ask(global: &Global) -> Result<Interview> {
    let terminal = Terminal::open()?;
    say("Press Enter to accept the default in [brackets]. Press Ctrl-C to cancel.\n");
    let mut answers = Answers::new(global);

    let products = Product::ALL.map(|product| (product.name(), product));
    let product = select(&terminal, "Distribution", &products, &mut answers)?;
    let platforms = product.platforms();
    let platform = if platforms.is_empty() {
        None
    } else {
        Some(select(&terminal, "Platform", &platforms, &mut answers)?)
    };

    let form = table::form(product, platform, &global.dir)?;
    for (path, value) in form.fixed {
        answers.set(&path, value);
    }
    let asked = ask_all(&terminal, &form.questions, &mut answers)
        .and_then(|()| facts::ask(&terminal, global, &mut answers));
    let error = match asked {
        Ok(()) => None,
        Err(Stop::Unresolved(error)) => Some(*error),
        Err(Stop::Failed(failure)) => return Err(failure),
    };
    Ok(Interview {
        files: answers.into_files(form.credentials)?,
        credentials: form.credentials,
        error,
    })
}

/// Asks for one of `choices`, which are pairs of name and value. The first is the default.
fn select<T: Copy>(
    terminal: &Terminal,
    prompt: &str,
    choices: &[(&'static str, T)],
    answers: &mut Answers,
) -> Result<T> {
    let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
    let question = Question::without_field(prompt, Kind::Choice(names.clone())).default(names[0]);
    let mut errors = Errors::default();
    question.introduce();
    loop {
        let typed = question.read(terminal, answers)?;
        let chosen = choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&typed));
        match chosen {
            Some((_, value)) => return Ok(*value),
            None if errors.show(terminal, &typed, not_a_choice(&names)).is_ok() => {}
            None => {
                let problem = format!("no valid {} was chosen", prompt.to_lowercase());
                let fix = "run `installer create install-config` again, or add --example NAME";
                return Err(Failure::new(Status::Invalid, problem, fix));
            }
        }
    }
}

/// Asks each of `questions` that applies.
fn ask_all(terminal: &Terminal, questions: &[Question], answers: &mut Answers) -> Asked {
    for index in 0..questions.len() {
        if questions[index].applies(answers) {
            ask_until_valid(terminal, questions, index, answers)?;
        }
    }
    Ok(())
}

/// Asks the question at `index` until the config has no error that the answers so far cause. If the
/// answer reveals an error in an earlier answer, the earlier question is asked again.
fn ask_until_valid(
    terminal: &Terminal,
    questions: &[Question],
    index: usize,
    answers: &mut Answers,
) -> Asked {
    let (earlier, newest) = (&questions[..index], &questions[index]);
    let remaining = &questions[index + 1..];
    let mut errors = Errors::default();
    let mut question = newest;
    question.introduce();
    loop {
        let typed = question.read(terminal, answers)?;
        match question.parse(&typed, answers) {
            Ok(value) => question.store(value, answers),
            Err(error) => {
                errors.show(terminal, &typed, *error)?;
                continue;
            }
        }
        if !newest.applies(answers) {
            newest.store(Value::Null, answers);
        }
        let Some(error) = error_to_correct(question, remaining, answers)? else {
            return Ok(());
        };
        if !question.affects(&error.field) {
            let cause = position_of(&error.field, earlier, answers);
            question = match cause {
                Some(cause) if !newest.affects(&error.field) => &earlier[cause],
                _ => newest,
            };
        }
        let related = question.to_revisit(&error);
        errors.show(terminal, &typed, error)?;
        if let Some(related) = related.and_then(|path| position_of(path, earlier, answers)) {
            ask_until_valid(terminal, questions, related, answers)?;
            question.introduce();
        }
    }
}

/// Returns an error in the config that none of the `remaining` questions can correct. An error in
/// the answer to `answered` comes first, since it may cause the others.
fn error_to_correct(
    answered: &Question,
    remaining: &[Question],
    answers: &Answers,
) -> Result<Option<Diagnostic>> {
    let errors = answers.load()?.errors.into_iter();
    Ok(errors
        .filter(|error| position_of(&error.field, remaining, answers).is_none())
        .min_by_key(|error| !answered.affects(&error.field)))
}

/// Returns the index of the first of `questions` that applies and sets the config field at `path`.
fn position_of(path: &str, questions: &[Question], answers: &Answers) -> Option<usize> {
    questions
        .iter()
        .position(|question| question.applies(answers) && question.affects(path))
}

/// The errors that one question has got so far.
#[derive(Default)]
struct Errors {
    /// The last wrong answer, and the text of its error.
    last: (String, String),
    repeats: usize,
}

impl Errors {
    /// Prints the `error` that the answer `typed` got. Fails if the same answer has got the same
    /// error [`MAX_REPEATS`] times in a row.
    fn show(&mut self, terminal: &Terminal, typed: &str, error: Diagnostic) -> Asked {
        // The rest of a paste must not answer the next prompt.
        terminal.discard_input();
        let error = Diagnostic::error(error.problem, error.fix).in_field(error.field);
        let text = format!("error: {}\n help: {}\n", error.headline(), error.fix);
        let attempt = (typed.to_owned(), text.clone());
        self.repeats = if attempt == self.last {
            self.repeats + 1
        } else {
            1
        };
        if self.repeats == MAX_REPEATS {
            return Err(Stop::Unresolved(Box::new(error)));
        }
        say(&text);
        self.last = attempt;
        Ok(())
    }
}
