//! Reads `platform-facts.yaml`. This program does not query the cloud, so the user writes in that
//! file the values ("facts") that only the cloud's API could tell, such as a DNS zone's ID.

use crate::foundation::{environment::Environment, inputs::Untracked, plan::Plan};
use asset_graph::{Diagnostic, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::{io::ErrorKind, net::IpAddr, path::PathBuf};
use yaml::{Content, Tree};

/// The name of the file, in the install directory, in which the user writes values that only the
/// cloud's API could tell.
pub const FILE_NAME: &str = "platform-facts.yaml";

/// Describes one value that a platform needs from `platform-facts.yaml`: its key, its expected
/// type, and whether it is required.
pub(crate) struct Fact {
    key: &'static str,
    /// The cloud CLI command that prints the value. Every required value has one.
    command: Option<String>,
    is_required: bool,
    shape: Shape,
    /// Returns whether the environment has another source for an optional value that is needed.
    has_fallback: fn(&Environment) -> bool,
}

impl Fact {
    /// Returns the question for this fact, unless it is a mapping or a list of addresses.
    pub(super) fn into_question(self, environment: &Environment) -> Option<FactToAsk> {
        Some(FactToAsk {
            key: self.key,
            command: self.command?,
            is_list: match self.shape {
                Shape::Text | Shape::Guid | Shape::TenantId | Shape::HostedZoneId => false,
                Shape::List | Shape::PossiblyEmptyList => true,
                Shape::Addresses | Shape::Map => return None,
            },
            is_required: !(self.has_fallback)(environment),
            shape: self.shape,
        })
    }

    /// Describes a value that `platform-facts.yaml` must have under `key`. If the value is missing,
    /// the error tells the user to get it by running `command`.
    pub(super) fn required(key: &'static str, shape: Shape, command: impl Into<String>) -> Self {
        Self {
            key,
            command: Some(command.into()),
            is_required: true,
            shape,
            has_fallback: |_| false,
        }
    }

    pub(super) fn optional(key: &'static str, shape: Shape) -> Self {
        Self {
            key,
            command: None,
            is_required: false,
            shape,
            has_fallback: |_| true,
        }
    }

    /// Names the command that prints an optional value. `create install-config` then asks for the
    /// value.
    pub(super) fn printed_by(mut self, command: &str) -> Self {
        self.command = Some(command.into());
        self
    }

    /// Makes `create install-config` require an optional value, unless `has_fallback` finds another
    /// source for the value.
    pub(super) fn required_unless(mut self, has_fallback: fn(&Environment) -> bool) -> Self {
        self.has_fallback = has_fallback;
        self
    }
}

/// A platform fact that the user can look up and type on one line.
pub struct FactToAsk {
    /// The fact's key in the platform's section of `platform-facts.yaml`.
    pub key: &'static str,
    /// The cloud CLI command that prints the value.
    pub command: String,
    /// Whether the value is a list of names, and not one name.
    pub is_list: bool,
    /// Whether no file can be generated without the value.
    pub is_required: bool,
    shape: Shape,
}

impl FactToAsk {
    /// Returns an error if `value` has the wrong form for this fact. Null is no value, and passes.
    pub fn check(&self, value: &Value) -> Option<Diagnostic> {
        (!value.is_null() && !self.shape.fits(value)).then(|| {
            let fix = format!("enter the value that this command prints: {}", self.command);
            Diagnostic::error(format!("must be {}", self.shape.noun()), fix)
        })
    }
}

/// The type that a value in `platform-facts.yaml` must have. Null and `""` count as missing, and so
/// does `[]` except for [`Shape::PossiblyEmptyList`].
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// One scalar, such as an ID, which is read as a string.
    Text,
    /// A GUID, such as an Azure subscription's ID.
    Guid,
    /// An Azure tenant: a GUID, a domain name, or `adfs` on Azure Stack Hub with AD FS.
    TenantId,
    /// The ID of a Route 53 hosted zone, with or without `/hostedzone/` in front.
    HostedZoneId,
    /// A list of at least one name.
    List,
    /// A list of names that may be empty: `[]` is a valid value, and is not reported as missing.
    PossiblyEmptyList,
    /// A list of IP addresses.
    Addresses,
    /// A YAML mapping. Its entries are not checked when the file is read.
    Map,
}

impl Shape {
    fn fits(self, value: &Value) -> bool {
        // A name with brackets or quotes is a piece of the JSON that a cloud's CLI printed.
        let is_name = |value: &Value| {
            value
                .as_str()
                .is_some_and(|text| !text.starts_with(['[', '{', '"']))
        };
        let text = value.as_str().unwrap_or_default();
        match self {
            Self::Text => is_name(value),
            Self::Guid => text.parse::<uuid::fmt::Hyphenated>().is_ok(),
            Self::TenantId => {
                let name = text.to_lowercase();
                Self::Guid.fits(value)
                    || name == "adfs"
                    || name.contains('.') && install_config::is_subdomain(&name)
            }
            Self::HostedZoneId => {
                let id = text.trim_start_matches("/hostedzone/");
                !id.is_empty() && id.chars().all(|letter| letter.is_ascii_alphanumeric())
            }
            Self::List | Self::PossiblyEmptyList => value
                .as_array()
                .is_some_and(|list| list.iter().all(is_name)),
            Self::Addresses => Vec::<IpAddr>::deserialize(value).is_ok(),
            Self::Map => value.is_object(),
        }
    }

    /// Returns the name of the expected type for an error message, such as "a list of names".
    fn noun(self) -> &'static str {
        match self {
            Self::Text => "a single value",
            Self::Guid => "a GUID, such as 3f2504e0-4f89-41d3-9a0c-0305e82c3301",
            Self::TenantId => "a GUID, the tenant's domain name, or adfs",
            Self::HostedZoneId => "the ID of one hosted zone, such as Z0123456789ABCDEFGHIJ",
            Self::List | Self::PossiblyEmptyList => "a list of names",
            Self::Addresses => "a list of IP addresses",
            Self::Map => "a mapping",
        }
    }

    /// Returns the YAML that an error message shows where the user should write a value, such as
    /// `[...]` for a list.
    fn sample(self) -> &'static str {
        match self {
            Self::Text | Self::Guid | Self::TenantId | Self::HostedZoneId => "...",
            Self::List | Self::PossiblyEmptyList | Self::Addresses => "[...]",
            Self::Map => "{...}",
        }
    }
}

/// A handle for reading `platform-facts.yaml`, or the file that `--facts` names. The file need not
/// exist.
#[derive(Hash)]
pub(super) struct FactsFile {
    path: PathBuf,
    /// Whether the path came from the `--facts` option. If so, a missing file is an error.
    is_named_by_user: bool,
    /// The content of `platform-facts.yaml`, if an import is about to write that file. It is read
    /// instead of the file on disk.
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

    /// Reads the `wanted` values from the section `platform` of `platform-facts.yaml`. Returns them
    /// by key, with every scalar as a string. Section and key names are matched case-insensitively.
    /// If required values are missing, a single error lists them all.
    pub(super) fn look_up(&self, platform: &str, wanted: &[Fact]) -> Result<Map<String, Value>> {
        let mut facts = Map::new();
        if wanted.is_empty() {
            return Ok(facts);
        }
        let tree = self.read()?;
        let section = tree.as_ref().and_then(|tree| member(tree, platform));
        if let Some(section) = section
            && !matches!(section.content, Content::Map(_) | Content::Null)
        {
            let problem = format!("{platform} must be a mapping");
            let fix = "write each fact as `key: value`, with a space after the colon";
            let error = Diagnostic::error(problem, fix);
            return Err(error.at(self.path.display(), section.place.line).into());
        }
        let mut missing = String::new();
        for Fact {
            key,
            command,
            is_required,
            shape,
            ..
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
                .filter(|_| *is_required && !missing.contains(&format!(" {key}: ")))
            {
                let hint = typo_hint(section, key);
                missing += &format!("\n  # {command}\n  {key}: {}{hint}", shape.sample());
            }
        }
        if !missing.is_empty() {
            let fix = format!(
                "add these lines to the file; each command prints the value below it:\n\n{platform}:{missing}"
            );
            return Err(self
                .error("is missing required values from your cloud account", fix)
                .into());
        }
        Ok(facts)
    }

    /// Parses `platform-facts.yaml`. Returns `None` if the file does not exist, unless `--facts`
    /// named it or a misnamed `platform-facts.yml` exists: both are errors.
    fn read(&self) -> Result<Option<Tree>> {
        let unwritten = self.unwritten.0.clone();
        let read_error = match unwritten.map_or_else(|| yaml::read_file(&self.path), Ok) {
            Ok(bytes) => {
                let tree = yaml::decode(&bytes).and_then(|text| yaml::tree(&text));
                let tree = tree.map_err(|error| error.in_file(self.path.display()))?;
                if let Some(line) = line_with_no_break_space(&tree) {
                    let error = Diagnostic::error(
                        "this line has a non-breaking space, which YAML does not treat as a space",
                        "replace the character with a normal space",
                    );
                    return Err(error.at(self.path.display(), line).into());
                }
                return Ok(Some(tree));
            }
            Err(error) => error,
        };
        let misnamed = self.path.with_extension("yml");
        if !self.is_named_by_user && misnamed.exists() {
            let error = Diagnostic::error(
                "is ignored because of its name",
                format!("rename the file to {}", self.path.display()),
            );
            Err(error.in_file(misnamed.display()).into())
        } else if !self.is_named_by_user && read_error.kind() == ErrorKind::NotFound {
            Ok(None)
        } else {
            let problem = format!("cannot read the facts file: {read_error}");
            Err(self
                .error(problem, "check that the file exists and is readable")
                .caused_by(read_error)
                .into())
        }
    }

    fn error(&self, problem: impl ToString, fix: impl ToString) -> Diagnostic {
        Diagnostic::error(problem, fix).in_file(self.path.display())
    }
}

/// Returns the path of the facts file and its section for the config's platform. Returns `None` if
/// there is no such section, or the file cannot be read, which the assets that need it report.
pub(crate) fn section(plan: &Plan) -> Option<(PathBuf, Tree)> {
    let file = FactsFile::of(plan);
    let tree = file.read().ok()??;
    let section = member(&tree, plan.config.platform.name.name())?.clone();
    Some((file.path, section))
}

/// Returns the line of the first key or value that has a non-breaking space. Text that is pasted
/// from a web page often has one, and YAML then reads `key: value` as a single word.
fn line_with_no_break_space(tree: &Tree) -> Option<usize> {
    let line = |text: &str, place: &yaml::Place| text.contains('\u{a0}').then_some(place.line);
    match &tree.content {
        Content::Scalar { text, .. } => line(text, &tree.place),
        Content::List(items) => items.iter().find_map(line_with_no_break_space),
        Content::Map(entries) => entries.iter().find_map(|(key, place, value)| {
            line(key, place).or_else(|| line_with_no_break_space(value))
        }),
        Content::Null => None,
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || *value == json!([])
}

/// Returns the entries of a YAML mapping, or an empty slice if `tree` is not a mapping.
fn entries(tree: &Tree) -> &[(String, yaml::Place, Tree)] {
    match &tree.content {
        Content::Map(entries) => entries,
        _ => &[],
    }
}

/// Looks up `key` in a YAML mapping, ignoring ASCII case.
fn member<'a>(tree: &'a Tree, key: &str) -> Option<&'a Tree> {
    let entry = entries(tree)
        .iter()
        .find(|(name, ..)| name.eq_ignore_ascii_case(key));
    entry.map(|(.., value)| value)
}

/// If `section` has a key that looks like a misspelling of `key`, returns a YAML comment that names
/// it, for an error message. Otherwise returns an empty string.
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
