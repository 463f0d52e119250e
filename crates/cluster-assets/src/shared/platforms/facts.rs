//! Reads `platform-facts.yaml`, in which the user writes what only the cloud's API could tell.

use crate::foundation::{inputs::Untracked, plan::Plan};
use asset_graph::{Diagnostic, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::{io::ErrorKind, net::IpAddr, path::PathBuf};
use yaml::{Content, Tree};

/// The facts file's name in an install directory.
pub(crate) const FILE_NAME: &str = "platform-facts.yaml";

/// A request for one key of the platform's section in the facts file.
pub(crate) struct Fact {
    key: &'static str,
    /// The command of the cloud's CLI that prints the value. It is `None` for an optional fact.
    command: Option<String>,
    shape: Shape,
}

impl Fact {
    /// Requests a fact whose absence is an error. That error tells the user to run `command`.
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

/// The form that a fact's value must have. A blank value counts as absent.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// A single value.
    Text,
    /// A list of at least one name.
    List,
    /// A list of names, for which `[]` is an answer and does not count as absent.
    PossiblyEmptyList,
    /// A list of IP addresses.
    Addresses,
    /// A mapping, whose content is not checked here.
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

    /// Returns how an error describes the shape.
    fn noun(self) -> &'static str {
        match self {
            Self::Text => "a single value",
            Self::List | Self::PossiblyEmptyList => "a list of names",
            Self::Addresses => "a list of IP addresses",
            Self::Map => "a mapping",
        }
    }

    /// Returns the placeholder for a value in an error's advice.
    fn sample(self) -> &'static str {
        match self {
            Self::Text => "...",
            Self::List | Self::PossiblyEmptyList | Self::Addresses => "[...]",
            Self::Map => "{...}",
        }
    }
}

/// The location of the facts file, which need not exist.
#[derive(Hash)]
pub(super) struct FactsFile {
    path: PathBuf,
    /// Whether `--facts` gave the path. The file must then exist.
    is_named_by_user: bool,
    /// The file's content, if this run is yet to write it to the disk.
    unwritten: Untracked<Option<Vec<u8>>>,
}

impl FactsFile {
    pub(super) fn of(plan: &Plan) -> Self {
        let default = plan.dir.join(FILE_NAME);
        Self {
            path: plan.facts.clone().unwrap_or(default),
            is_named_by_user: plan.facts.is_some(),
            unwritten: Untracked(plan.unwritten_facts.clone()),
        }
    }

    /// Returns the wanted facts that the file has, by key, with every scalar as a string. The
    /// platform and the keys may be in any case. One error lists all required facts that are
    /// missing.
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
                    let error =
                        Diagnostic::error(problem, format!("write {key}: {}", shape.sample()));
                    return Err(error.at(self.path.display(), found.place.line).into());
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
                .error("lacks facts that only the cloud knows", fix)
                .into());
        }
        Ok(facts)
    }

    /// Parses the file. It returns `None` if the file is at its default path and does not exist.
    fn read(&self) -> Result<Option<Tree>> {
        let unwritten = self.unwritten.0.clone();
        let read_error = match unwritten.map_or_else(|| yaml::read_file(&self.path), Ok) {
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
            let error = Diagnostic::error(
                "is not read",
                format!("rename it to {}", self.path.display()),
            );
            Err(error.in_file(misnamed.display()).into())
        } else if !self.is_named_by_user && read_error.kind() == ErrorKind::NotFound {
            Ok(None)
        } else {
            let problem = format!("cannot read the facts file: {read_error}");
            Err(self
                .error(problem, "correct the path or the file")
                .caused_by(read_error)
                .into())
        }
    }

    fn error(&self, problem: impl ToString, fix: impl ToString) -> Diagnostic {
        Diagnostic::error(problem, fix).in_file(self.path.display())
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || *value == json!([])
}

/// Returns the entries of a mapping, or none for any other value.
fn entries(tree: &Tree) -> &[(String, yaml::Place, Tree)] {
    match &tree.content {
        Content::Map(entries) => entries,
        _ => &[],
    }
}

/// Returns the value of a key, which may be in any case.
fn member<'a>(tree: &'a Tree, key: &str) -> Option<&'a Tree> {
    let entry = entries(tree)
        .iter()
        .find(|(name, ..)| name.eq_ignore_ascii_case(key));
    entry.map(|(.., value)| value)
}

/// Returns a YAML comment that names a similar key of the section, or nothing if there is none.
fn typo_hint(section: Option<&Tree>, key: &str) -> String {
    let keys = section
        .into_iter()
        .flat_map(entries)
        .map(|(name, ..)| name.as_str());
    match install_config::nearest(key, keys) {
        Some(similar) if similar != key => format!("    # the file has {similar}"),
        _ => String::new(),
    }
}
