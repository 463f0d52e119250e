//! Builds a config from the user's answers in a terminal.
//!
//! Only the first few questions are fixed. After them the config is loaded, and each error in it
//! leads to a question about that field.

use super::install_config::example_config;
use crate::{
    failure::{Failure, Result, Status},
    terminal::say,
};
use asset_graph::Error;
use install_config::{Context, Field};
use serde_json::{Value, json};
use std::{io, path::Path};

/// The limit on the questions asked while building a config. It prevents an endless loop if the
/// config has an error that no answer can correct.
const MAX_QUESTIONS: usize = 200;

/// Asks the user questions until the answers make a valid config for `dir`, and returns that config
/// as YAML.
pub(super) fn ask(dir: &Path) -> Result<String> {
    let mut config = first_questions()?;

    for _ in 0..MAX_QUESTIONS {
        if let Some(fields) = config.as_object_mut() {
            fields.retain(|_, value| value != "");
        }
        let text = yaml::to_string(&config).map_err(Error::failed)?;
        let loaded = install_config::load(text.as_bytes(), &Context::new(dir));
        let Some(fault) = loaded.errors.first() else {
            return Ok(text);
        };
        let field = Field::find(&fault.field).map_err(|_| Failure::from(fault.clone()))?;
        let answer = if field.children().is_empty() {
            say(&format!("{fault}: {}\n", fault.fix));
            answer(&fault.field, field)?
        } else if field.is_list() {
            json!([{}])
        } else {
            json!({})
        };
        set(&mut config, &fault.field, answer);
    }
    Err(Failure::new(
        Status::Invalid,
        "the answers do not add up to a valid config",
        "Start from --example instead.",
    ))
}

/// Asks for the distribution, the cluster's name, an SSH key and, where they apply, the base domain
/// and the platform. Returns the partial config that the answers make.
fn first_questions() -> Result<Value> {
    let mut config = json!({"apiVersion": "v1"});
    let chosen = choose(
        "Distribution",
        &["openshift", "okd", "kubernetes", "eks", "aks"],
    )?;
    // OKD is OpenShift with another release.
    let distribution = if chosen == "okd" { "openshift" } else { chosen };
    if distribution == "openshift" {
        let example = example_config(chosen, Path::new("."))?;
        config["release"] = example.release.map(|release| release.version).into();
    } else {
        config["distribution"] = distribution.into();
    }
    config["metadata"] = json!({"name": line("Cluster name", "demo")?});
    if matches!(distribution, "openshift" | "kubernetes") {
        config["baseDomain"] = line("Base domain", "example.com")?.into();
        let platform = choose("Platform", &platforms(distribution))?;
        config["platform"] = json!({platform: {}});
    } else {
        config["compute"] = json!([{"name": "worker"}]);
    }
    config["sshKey"] = content_of(line("SSH public key, or its file; empty for none", "")?);
    Ok(config)
}

/// Lists the platforms that a distribution supports. The platform `none` comes first, so that the
/// prompt offers it as the default.
fn platforms(distribution: &str) -> Vec<&'static str> {
    let mut names = vec!["none"];
    for field in Field::find("platform").map_or(&[][..], Field::children) {
        let applies = field.only_on.is_empty() || field.only_on.contains(&distribution);
        if applies && field.name() != "none" {
            names.push(field.name());
        }
    }
    names
}

/// Asks for the value of one field, in the way that fits its type.
fn answer(path: &str, field: &Field) -> Result<Value> {
    Ok(if field.is_secret() {
        secret(path)?
    } else if field.is_list() && !path.ends_with(']') {
        let typed = line(&format!("{path}, joined by commas"), "")?;
        typed.split(',').map(str::trim).collect()
    } else if !field.allowed.is_empty() {
        choose(path, &field.allowed)?.into()
    } else if field.type_name == "integer" {
        line(path, "")?.parse::<u32>().ok().into()
    } else if path == "sshKey" || path.ends_with("certificateAuthority") {
        content_of(line(&format!("{path}, or its file"), "")?)
    } else {
        line(path, "")?.into()
    })
}

/// Asks for the secret config field at `path`, without echoing the answer. An answer that names a
/// file is returned as `{file://PATH}`.
fn secret(path: &str) -> Result<Value> {
    say(&format!(
        "{path} (a file's name, {{env://NAME}} or the secret itself; not shown): "
    ));
    let typed = console::Term::stderr()
        .read_secure_line()
        .map_err(unanswered)?;
    let is_file = Path::new(typed.trim()).is_file() || typed.starts_with("~/");
    Ok(if is_file {
        reference(typed.trim())
    } else {
        typed.into()
    })
}

/// Returns `{file://PATH}` if the user's answer `typed` names a file, and otherwise the answer
/// itself.
fn content_of(typed: String) -> Value {
    if Path::new(&typed).is_file() || typed.starts_with("~/") {
        reference(&typed)
    } else {
        typed.into()
    }
}

/// Returns `{file://PATH}` for a path that the user has typed. The path is made absolute, since the
/// config resolves a relative one from its own folder.
fn reference(path: &str) -> Value {
    let path = if path.starts_with("~/") {
        path.into()
    } else {
        std::path::absolute(path).unwrap_or(path.into())
    };
    format!("{{file://{}}}", path.display()).into()
}

/// Sets the value at a path such as `compute[0].name`, and creates the maps and lists on the way.
fn set(config: &mut Value, path: &str, answer: Value) {
    let mut slot = config;
    for segment in path.split(['.', '[']) {
        slot = match segment
            .strip_suffix(']')
            .and_then(|index| index.parse::<usize>().ok())
        {
            Some(index) => {
                let mut items = slot.as_array().cloned().unwrap_or_default();
                items.resize(items.len().max(index + 1), json!({}));
                *slot = items.into();
                &mut slot[index]
            }
            None => {
                *slot = slot.as_object().cloned().unwrap_or_default().into();
                &mut slot[segment]
            }
        };
    }
    *slot = answer;
}

/// Asks until the answer is one of the choices. The first choice is the default.
fn choose<'a>(question: &str, choices: &[&'a str]) -> Result<&'a str> {
    loop {
        let typed = line(&format!("{question} ({})", choices.join(", ")), choices[0])?;
        match choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(&typed))
        {
            Some(choice) => return Ok(choice),
            None => say("That is not one of the choices.\n"),
        }
    }
}

/// Asks for one line of text. An empty answer gives the default.
fn line(question: &str, default: &str) -> Result<String> {
    say(&if default.is_empty() {
        format!("{question}: ")
    } else {
        format!("{question} [{default}]: ")
    });
    let typed = io::stdin()
        .lines()
        .next()
        .unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
        .map_err(unanswered)?;
    let typed = typed.trim();
    Ok(if typed.is_empty() { default } else { typed }.into())
}

fn unanswered(error: io::Error) -> Failure {
    Failure::new(
        Status::Failed,
        format!("no answer came ({error}); nothing was written"),
        "Run it again, or start from --example.",
    )
}
