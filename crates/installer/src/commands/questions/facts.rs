//! Asks for the platform facts: the values from the user's cloud account that the config requires.

use super::{
    Asked, Errors, Stop,
    answers::Answers,
    prompt::Terminal,
    question::{list, text},
};
use crate::{cli::Global, failure::Failure, terminal::say};
use cluster_assets::{FACTS_FILE_NAME, facts_to_ask};

/// Asks for each fact that the finished config uses, unless the user has a facts file already.
pub(super) fn ask(terminal: &Terminal, global: &Global, answers: &mut Answers) -> Asked {
    let loaded = answers.load()?;
    let Some(config) = loaded.config else {
        let error = loaded.errors.into_iter().next();
        return error.map_or(Ok(()), |error| Err(Stop::Unresolved(Box::new(error))));
    };
    let facts = facts_to_ask(&config).map_err(Failure::from)?;
    if facts.is_empty() {
        return Ok(());
    }
    let default = global.dir.join(FACTS_FILE_NAME);
    if let Some(path) = global.facts().or(default.exists().then_some(&default)) {
        let path = path.display();
        say(&format!(
            "\nThe values from your cloud account are read from {path}.\n"
        ));
        return Ok(());
    }
    say(&format!(
        "\nThe installer does not contact the cloud. Look up the next values for {FACTS_FILE_NAME}.\n"
    ));
    for fact in facts {
        let question = if fact.is_list { list } else { text }(fact.key, "");
        let mut question = question.help(format!("Run: {}", fact.command));
        if !fact.is_required {
            question = question.optional();
        }
        question.introduce();
        let mut errors = Errors::default();
        let value = loop {
            match question.parse(&question.read(terminal, answers)?, answers) {
                Ok(value) => break value,
                Err(error) => errors.show(error.in_field(fact.key))?,
            }
        };
        if !value.is_null() {
            answers.facts[config.platform.name.name()][fact.key] = value;
        }
    }
    Ok(())
}
