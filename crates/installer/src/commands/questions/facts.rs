//! Asks for the platform facts: the values from the user's cloud account that the config requires.

use super::{
    Asked, Errors, Stop, answers::Answers, kind::Kind, prompt::Terminal, question::Question,
};
use crate::{cli::Global, failure::Failure, terminal::say};
use cluster_assets::{Environment, FACTS_FILE_NAME, facts_to_ask};

/// Asks for each fact that the finished config uses, unless the user has a facts file already.
pub(super) fn ask(terminal: &Terminal, global: &Global, answers: &mut Answers) -> Asked {
    let loaded = answers.load()?;
    let Some(config) = loaded.config else {
        let error = loaded.errors.into_iter().next();
        return error.map_or(Ok(()), |error| Err(Stop::Unresolved(Box::new(error))));
    };
    let facts = facts_to_ask(&config, &Environment::of_process()).map_err(Failure::from)?;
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
        let kind = if fact.is_list { Kind::List } else { Kind::Text };
        let mut question =
            Question::without_field(fact.key, kind).help(format!("Run: {}", fact.command));
        if !fact.is_required {
            question = question.optional();
        }
        question.introduce();
        let mut errors = Errors::default();
        let value = loop {
            let typed = question.read(terminal, answers)?;
            let error = match question.parse(&typed, answers) {
                Ok(value) => match fact.check(&value) {
                    Some(error) => error,
                    None => break value,
                },
                Err(error) => *error,
            };
            errors.show(terminal, &typed, error.in_field(fact.key))?;
        };
        if !value.is_null() {
            answers.facts[config.platform.name.name()][fact.key] = value;
        }
    }
    Ok(())
}
