//! Checks a program's flags: that its version has them, and that it can parse their values.

use super::{
    names::{self, Version},
    place::{Located, Place},
    schema::{self, Type},
    settings::Settings,
};
use asset_graph::Diagnostic;
use install_config::Lint;
use serde_json::{Value, json};

/// One flag that the user gives to a program.
#[derive(Clone)]
pub(crate) struct GivenFlag {
    /// The flag's name, as it follows the two dashes.
    pub(crate) name: String,
    pub(crate) value: String,
    pub(crate) place: Place,
}

impl GivenFlag {
    pub(crate) fn new(name: &str, value: &str, place: Place) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            place: place.of_flag(name.trim_start_matches('-')),
        }
    }

    /// Reads a word of a command line, such as `--v=2`. Returns `None` if it is not a flag.
    pub(crate) fn from_word(word: &str, place: Place) -> Option<Self> {
        let word = word.strip_prefix("--")?;
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        Some(Self::new(name, value, place))
    }

    /// Reads a list of kubeadm's, such as `extraArgs`, whose items have a `name` and a `value`.
    pub(crate) fn from_list(list: &Located) -> Vec<Self> {
        let mut flags = Vec::new();
        for item in list.items() {
            let value = item.get("value");
            if let Some(name) = item.get("name").text()
                && (value.value.is_string() || value.value.is_null())
            {
                let text = value.text().unwrap_or_default();
                flags.push(Self::new(name, text, item.place));
            }
        }
        flags
    }
}

/// A program that takes flags.
#[derive(Clone, Copy)]
pub(crate) struct Program {
    /// The program's list in `kubernetes-names.tsv`, such as `kubelet`.
    pub(crate) name: &'static str,
    pub(crate) version: Version,
}

impl Program {
    /// Checks `flags`, and applies the sound ones to `settings`. A kubelet's flag that stands for a
    /// field of its config file replaces that field.
    pub(crate) fn apply(self, flags: &[GivenFlag], settings: &mut Settings) -> Vec<Diagnostic> {
        let mut findings = Vec::new();
        let mut given = Settings::default();
        for flag in flags {
            let (setting, type_name) = match self.look_up(flag) {
                Ok(found) => found,
                Err(finding) => {
                    findings.push(flag.place.locate(*finding));
                    continue;
                }
            };
            if let Some(separator) = separator(type_name)
                && items(&flag.value).any(|item| !item.contains(separator))
            {
                let problem = format!("must be comma-separated KEY{separator}VALUE pairs");
                findings.push(flag.place.error(problem, "correct it"));
                continue;
            }
            if type_name.starts_with("list of name")
                && !flag.value.is_empty()
                && flag.value.split(',').any(str::is_empty)
            {
                findings.push(
                    flag.place
                        .error("has an empty item", "remove the extra comma"),
                );
                continue;
            }
            let value = parse(&flag.value, type_name);
            let located = Located {
                value: &value,
                place: flag.place.clone(),
            };
            let problems = schema::check(&located, type_name, self.version);
            if problems.is_empty() {
                // Feature gates add to those of the config file, and other flags only to themselves.
                let earlier = match Type::named(type_name) {
                    Type::FeatureGates => settings.get(&setting),
                    _ => given.get(&setting),
                };
                let value = joined(earlier, value);
                given.set(&setting, value.clone(), flag.place.clone());
                settings.set(&setting, value, flag.place.clone());
            }
            findings.extend(problems);
        }
        findings
    }

    /// Returns the name and the type of the setting that a flag sets.
    fn look_up(self, flag: &GivenFlag) -> Result<(String, &'static str), Box<Diagnostic>> {
        if flag.name.starts_with('-') || flag.name.contains(['=', ' ']) {
            return Err(Box::new(Lint::InvalidFlag.error(
                "has a name that starts with dashes or includes a value",
                "write only the name, without the leading dashes",
            )));
        }
        // Kubernetes' programs read an underscore in a flag's name as a dash.
        let name = match self.name {
            "etcd" => flag.name.clone(),
            _ => flag.name.replace('_', "-"),
        };
        if let Some(finding) = names::check(self.name, &name, self.version, Lint::InvalidFlag) {
            return Err(Box::new(finding));
        }
        let type_name = names::find(self.name, &name).map_or("string", |entry| entry.type_name);
        Ok(match type_name.strip_prefix("sets ") {
            Some(field) => {
                let type_name = schema::type_below("KubeletConfiguration", field);
                (field.into(), type_name.unwrap_or("string"))
            }
            None => (name, type_name),
        })
    }
}

/// Returns the value of a flag that is given twice. Lists and maps grow, and others are replaced.
fn joined(earlier: &Value, later: Value) -> Value {
    match (earlier, later) {
        (Value::Array(earlier), Value::Array(later)) => {
            earlier.iter().cloned().chain(later).collect()
        }
        (Value::Object(earlier), Value::Object(later)) => {
            earlier.clone().into_iter().chain(later).collect()
        }
        (_, later) => later,
    }
}

/// Converts a flag's text to a value of the type `type_name`. Text that does not parse stays a
/// string, which the schema then refuses.
fn parse(text: &str, type_name: &'static str) -> Value {
    let parsed = match Type::named(type_name) {
        Type::Boolean => match text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true.into()),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false.into()),
            _ => None,
        },
        Type::Integer(..) => match text.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16).ok().map(Value::from),
            None => text.replace('_', "").parse::<i64>().ok().map(Value::from),
        },
        Type::Number => text.parse::<f64>().ok().map(Value::from),
        Type::List("MemoryReservation") => Some(text.split(';').map(reservation).collect()),
        Type::List("Taint") => Some(items(text).map(taint).collect()),
        Type::List(item) => Some(items(text).map(|text| parse(text, item)).collect()),
        Type::Map(_, value) => separator(type_name).map(|sign| pairs(text, sign, value)),
        // The control plane's gates may be prefixed with the component that they belong to.
        Type::FeatureGates => Some(pairs(&text.replace("kube:", ""), '=', "boolean")),
        Type::NodeLabels => Some(items(text).map(label).collect()),
        _ => None,
    };
    parsed.unwrap_or_else(|| text.into())
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').filter(|item| !item.is_empty())
}

/// Returns the character between a key and its value, if a flag of this type must have pairs.
fn separator(type_name: &'static str) -> Option<char> {
    match Type::named(type_name) {
        Type::Map(_, "threshold") => Some('<'),
        Type::Map(..) | Type::FeatureGates => Some('='),
        _ => None,
    }
}

/// Parses `KEY=VALUE,...`, with `separator` in place of the equals sign.
fn pairs(text: &str, separator: char, value_type: &'static str) -> Value {
    let pairs = items(text).filter_map(|item| item.split_once(separator));
    pairs
        .map(|(key, value)| (key.trim(), parse(value.trim(), value_type)))
        .collect()
}

/// Parses a label, which is `KEY[=VALUE]`.
fn label(text: &str) -> (&str, &str) {
    let (key, value) = text.split_once('=').unwrap_or((text, ""));
    (key.trim(), value.trim())
}

/// Parses a taint, which is `KEY[=VALUE]:EFFECT`.
fn taint(text: &str) -> Value {
    let (pair, effect) = text.split_once(':').unwrap_or((text, ""));
    let (key, value) = label(pair);
    json!({"key": key, "value": value, "effect": effect})
}

/// Parses the memory that is reserved on one NUMA node, such as `0:memory=1Gi`.
fn reservation(text: &str) -> Value {
    let (node, limits) = text.split_once(':').unwrap_or(("", text));
    json!({"numaNode": parse(node, "integer"), "limits": pairs(limits, '=', "resource")})
}
