//! Asks the questions of `create install-config`, and checks each answer at once.
//!
//! The distribution and the platform select a fixed list of questions from `table`. After each
//! answer the config is loaded. Errors in fields that a later question sets are ignored until then.

mod answers;
mod document;
mod facts;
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
use prompt::Terminal;
use question::{Question, choice};
use table::Product;

/// How many times in a row a question may get the same error before the questions stop.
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
    let question = choice(prompt, "", &names);
    let mut errors = Errors::default();
    question.introduce();
    loop {
        let typed = question.read(terminal, answers)?;
        let chosen = choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&typed));
        match chosen {
            Some((_, value)) => return Ok(*value),
            None if errors.show(question::not_a_choice(&names)).is_ok() => {}
            None => {
                let problem = format!("no valid {} was chosen", prompt.to_lowercase());
                let fix = "run `installer create install-config` again, or add --example NAME";
                return Err(Failure::new(Status::Invalid, problem, fix));
            }
        }
    }
}

/// Asks each of `questions` that applies. If an answer reveals an error in an earlier answer, the
/// earlier question is asked again.
fn ask_all(terminal: &Terminal, questions: &[Question], answers: &mut Answers) -> Asked {
    for (index, current) in questions.iter().enumerate() {
        if !current.applies(answers) {
            continue;
        }
        let (earlier, later) = (&questions[..index], &questions[index + 1..]);
        let mut errors = Errors::default();
        let mut question = current;
        question.introduce();
        loop {
            let typed = question.read(terminal, answers)?;
            match question.parse(&typed, answers) {
                Ok(value) => question.store(value, answers),
                Err(error) => {
                    errors.show(*error)?;
                    continue;
                }
            }
            let mut found = answers.load()?.errors.into_iter();
            let is_for_later = |error: &Diagnostic| {
                later
                    .iter()
                    .any(|later| later.applies(answers) && later.affects(&error.field))
            };
            let Some(error) = found.find(|error| !is_for_later(error)) else {
                break;
            };
            let mut asked = [current].into_iter().chain(earlier);
            question = asked
                .find(|asked| asked.applies(answers) && asked.affects(&error.field))
                .unwrap_or(current);
            errors.show(error)?;
        }
    }
    Ok(())
}

/// The errors that one question has got so far.
#[derive(Default)]
struct Errors {
    last: String,
    repeats: usize,
}

impl Errors {
    /// Prints `error`, or fails if the same error has now come [`MAX_REPEATS`] times in a row.
    fn show(&mut self, error: Diagnostic) -> Asked {
        let error = Diagnostic::error(error.problem, error.fix).in_field(error.field);
        let text = format!("error: {}\n help: {}\n", error.headline(), error.fix);
        self.repeats = if text == self.last {
            self.repeats + 1
        } else {
            1
        };
        if self.repeats == MAX_REPEATS {
            return Err(Stop::Unresolved(Box::new(error)));
        }
        say(&text);
        self.last = text;
        Ok(())
    }
}
