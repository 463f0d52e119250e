//! `platform-facts.yaml`: what only a cloud knows.

use crate::foundation::{inputs::Untracked, plan::Plan};
use asset_graph::{Diagnostic, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::{io::ErrorKind, net::IpAddr, path::PathBuf};
use yaml::{Content, Tree};

pub(crate) const FILE_NAME: &str = "platform-facts.yaml";

pub(crate) struct Fact {
    key: &'static str,
    /// The command of the cloud's own CLI that gives it. An optional fact has none.
    command: Option<String>,
    shape: Shape,
}

impl Fact {
    pub(super) fn required(key: &'static str, shape: Shape, command: impl Into<String>) -> Self {
        Self {
            key,
            command: Some(command.into()),
            shape,
        }
    }

    pub(super) fn optional(key: &'static str, shape: Shape) -> Self {
        Self {
            key,
            command: None,
            shape,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    List,
    /// A list, which may be empty.
    PossiblyEmptyList,
    Addresses,
    Map,
}

impl Shape {
    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::List | Self::PossiblyEmptyList => value
                .as_array()
                .is_some_and(|list| list.iter().all(Value::is_string)),
            Self::Addresses => Vec::<IpAddr>::deserialize(value).is_ok(),
            Self::Map => value.is_object(),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Text => "a single value",
            Self::List | Self::PossiblyEmptyList => "a list of names",
            Self::Addresses => "a list of IP addresses",
            Self::Map => "a mapping",
        }
    }

    fn sample(self) -> &'static str {
        match self {
            Self::Text => "...",
            Self::List | Self::PossiblyEmptyList | Self::Addresses => "[...]",
            Self::Map => "{...}",
        }
    }
}

#[derive(Hash)]
pub(super) struct FactsFile {
    path: PathBuf,
    is_named_by_user: bool,
    /// Its content, if it is not on the disk yet.
    unwritten: Untracked<Option<Vec<u8>>>,
}

impl FactsFile {
    pub(super) fn of(plan: &Plan) -> Self {
        let usual = plan.dir.join(FILE_NAME);
        Self {
            path: plan.facts.clone().unwrap_or(usual),
            is_named_by_user: plan.facts.is_some(),
            unwritten: Untracked(plan.unwritten_facts.clone()),
        }
    }

    /// The wanted facts that the file has, by key. Every scalar is a string.
    pub(super) fn look_up(&self, platform: &str, wanted: &[Fact]) -> Result<Map<String, Value>> {
        let mut facts = Map::new();
        if wanted.is_empty() {
            return Ok(facts);
        }
        let tree = self.read()?;
        let section = tree.as_ref().and_then(|tree| member(tree, platform));
        let mut missing = String::new();
        for Fact {
            key,
            command,
            shape,
        } in wanted
        {
            let found = section.and_then(|section| member(section, key));
            let is_given = |value: Value| {
                !is_blank(&value) || value.is_array() && matches!(shape, Shape::PossiblyEmptyList)
            };
            if let Some(found) = found.filter(|found| is_given(found.as_typed())) {
                if !shape.fits(&found.as_typed()) {
                    let problem = format!("{platform}.{key} must be {}", shape.noun());
                    let fault =
                        Diagnostic::error(problem, format!("write {key}: {}", shape.sample()));
                    return Err(fault.at(self.path.display(), found.place.line).into());
                }
                facts.insert((*key).into(), found.as_typed());
            } else if let Some(command) = command
                .as_ref()
                .filter(|_| !missing.contains(&format!(" {key}: ")))
            {
                let hint = typo_hint(section, key);
                missing += &format!("\n  # {command}\n  {key}: {}{hint}", shape.sample());
            }
        }
        if !missing.is_empty() {
            let fix =
                format!("add these lines; the commands give the values:\n\n{platform}:{missing}");
            return Err(self
                .fault("lacks facts that only the cloud knows", fix)
                .into());
        }
        Ok(facts)
    }

    fn read(&self) -> Result<Option<Tree>> {
        let unwritten = self.unwritten.0.clone();
        let error = match unwritten.map_or_else(|| yaml::read_file(&self.path), Ok) {
            Ok(bytes) => {
                let tree = yaml::decode(&bytes).and_then(|text| yaml::tree(&text));
                return Ok(Some(
                    tree.map_err(|error| error.in_file(self.path.display()))?,
                ));
            }
            Err(error) => error,
        };
        let misnamed = self.path.with_extension("yml");
        if !self.is_named_by_user && misnamed.exists() {
            let fault = Diagnostic::error(
                "is not read",
                format!("rename it to {}", self.path.display()),
            );
            Err(fault.in_file(misnamed.display()).into())
        } else if !self.is_named_by_user && error.kind() == ErrorKind::NotFound {
            Ok(None)
        } else {
            let problem = format!("cannot read the facts file: {error}");
            Err(self
                .fault(problem, "correct the path or the file")
                .caused_by(error)
                .into())
        }
    }

    fn fault(&self, problem: impl ToString, fix: impl ToString) -> Diagnostic {
        Diagnostic::error(problem, fix).in_file(self.path.display())
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || *value == json!([])
}

fn entries(tree: &Tree) -> &[(String, yaml::Place, Tree)] {
    match &tree.content {
        Content::Map(entries) => entries,
        _ => &[],
    }
}

fn member<'a>(tree: &'a Tree, key: &str) -> Option<&'a Tree> {
    let entry = entries(tree)
        .iter()
        .find(|(own, ..)| own.eq_ignore_ascii_case(key));
    entry.map(|(.., value)| value)
}

fn typo_hint(section: Option<&Tree>, key: &str) -> String {
    let keys = section
        .into_iter()
        .flat_map(entries)
        .map(|(own, ..)| own.as_str());
    match install_config::nearest(key, keys) {
        Some(similar) if similar != key => format!("    # the file has {similar}"),
        _ => String::new(),
    }
}
