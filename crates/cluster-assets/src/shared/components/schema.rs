//! Checks a value against a type of `assets/kubeadm-fields.yaml`: its fields, their types and
//! formats, and the names that it uses.

use super::{
    formats,
    names::{self, Version},
    place::{Located, Place},
};
use asset_graph::Diagnostic;
use install_config::{Lint, did_you_mean, is_settable_by_kubelet};
use serde_json::{Map, Value};
use std::{collections::BTreeMap, sync::LazyLock};

/// The first version of Kubernetes that may have fields which the table lacks.
const FIRST_UNKNOWN: u32 = 38;

/// The fields of each type, by name. The embedded YAML is read line by line, since a YAML parser
/// would take longer than the checks do.
static TYPES: LazyLock<BTreeMap<&str, Fields>> = LazyLock::new(|| {
    let mut types: BTreeMap<_, Fields> = BTreeMap::new();
    let mut owner = "";
    for line in embedded::KUBEADM_FIELDS.lines() {
        if let Some((name, text)) = line.strip_prefix("  ").and_then(|row| row.split_once(": ")) {
            let field = Field::parse(text);
            types.entry(owner).or_default().insert(name, field);
        } else if let Some(name) = line.strip_suffix(':') {
            owner = name;
        }
    }
    types
});

type Fields = BTreeMap<&'static str, Field>;

/// One field of a type in the table.
pub(crate) struct Field {
    type_name: &'static str,
    is_required: bool,
    /// The minor version of Kubernetes that added the field, or 0.
    since: u32,
}

impl Field {
    fn parse(text: &'static str) -> Self {
        let (text, since) = text.split_once(" since ").unwrap_or((text, ""));
        let required = text.strip_prefix("required ");
        Self {
            type_name: required.unwrap_or(text),
            is_required: required.is_some(),
            since: since.parse().unwrap_or(0),
        }
    }
}

/// A type that the tables of fields and flags name. Its inner types are given by their names.
pub(crate) enum Type {
    Any,
    Boolean,
    /// An integer from the first to the second number.
    Integer(i64, i64),
    Number,
    /// A quantity of a pod's resources, which may be written as a number.
    Resource,
    List(&'static str),
    /// A map, with the types of its keys and of its values.
    Map(&'static str, &'static str),
    /// A map from the names of feature gates to booleans.
    FeatureGates,
    /// The labels with which a kubelet registers its node.
    NodeLabels,
    Struct(&'static Fields),
    /// One of some strings, which are joined by `|`.
    OneOf(&'static str),
    /// A name in this list of `kubernetes-names.tsv`.
    Name(&'static str),
    /// An item of the controller manager's `--controllers`.
    Controller,
    /// A string in the format with this name.
    Text(&'static str),
}

impl Type {
    pub(crate) fn named(name: &'static str) -> Self {
        let after = |prefix| name.strip_prefix(prefix);
        if let Some(item) = after("list of ") {
            Self::List(item)
        } else if let Some(value) = after("map of ") {
            Self::Map("string", value)
        } else if let Some((key, value)) = after("map from ").and_then(|s| s.split_once(" to ")) {
            Self::Map(key, value)
        } else if let Some(range) = after("integer from ") {
            let (least, most) = range.split_once(" to ").unwrap_or((range, ""));
            Self::Integer(least.parse().unwrap_or(0), most.parse().unwrap_or(i64::MAX))
        } else if let Some(choices) = after("one of ") {
            Self::OneOf(choices)
        } else if let Some(list) = after("name in ") {
            Self::Name(list)
        } else {
            match name {
                "any" => Self::Any,
                "boolean" => Self::Boolean,
                "controller" => Self::Controller,
                "feature gates" => Self::FeatureGates,
                "integer" => Self::Integer(i64::MIN, i64::MAX),
                "node labels" => Self::NodeLabels,
                "number" => Self::Number,
                "resource" => Self::Resource,
                _ => TYPES.get(name).map_or(Self::Text(name), Self::Struct),
            }
        }
    }

    /// Returns what a value of this type is, to complete "must be".
    fn description(&self) -> String {
        match self {
            Self::Boolean => "true or false".into(),
            Self::Integer(i64::MIN, _) => "an integer".into(),
            Self::Integer(least, i64::MAX) => format!("an integer of at least {least}"),
            Self::Integer(least @ -1.., most) if *most == i64::from(i32::MAX) => {
                format!("an integer of at least {least} that fits into 32 bits")
            }
            Self::Integer(least, most) => format!("an integer from {least} to {most}"),
            Self::Number => "a number".into(),
            Self::Resource => "a quantity, such as 500m or 2Gi".into(),
            Self::List("Arg") => "a list of items with a name and a value".into(),
            Self::List(_) => "a list".into(),
            Self::OneOf(choices) => format!("one of: {}", choices.replace('|', ", ")),
            Self::Text("duration") => "a duration with a unit, such as 90s".into(),
            Self::Name(_) | Self::Controller | Self::Text(_) => {
                "a string, in quotes if it looks like a number or a boolean".into()
            }
            Self::Any | Self::Map(..) | Self::FeatureGates | Self::NodeLabels | Self::Struct(_) => {
                "a mapping".into()
            }
        }
    }
}

/// Returns the type of the field, entry or item `step` of a value of the type `parent`, or `None`
/// if such a value cannot have it.
pub(crate) fn type_below(parent: &'static str, step: &str) -> Option<&'static str> {
    match Type::named(parent) {
        Type::Any => Some("any"),
        Type::Struct(fields) => Some(fields.get(step)?.type_name),
        Type::Map(_, value) => Some(value),
        Type::FeatureGates => Some("boolean"),
        Type::List(item) => (step == "-" || step.parse::<usize>().is_ok()).then_some(item),
        _ => None,
    }
}

/// Returns what is wrong with `located` as a value of the type `type_name`, for a program of this
/// version.
pub(crate) fn check(
    located: &Located,
    type_name: &'static str,
    version: Version,
) -> Vec<Diagnostic> {
    let mut checker = Checker {
        version,
        findings: Vec::new(),
    };
    checker.value(located.value, type_name, &located.place);
    checker.findings
}

/// Walks through a value, and collects errors and warnings.
struct Checker {
    version: Version,
    findings: Vec<Diagnostic>,
}

impl Checker {
    fn value(&mut self, value: &Value, type_name: &'static str, place: &Place) {
        match (Type::named(type_name), value) {
            (Type::Any, _)
            | (_, Value::Null)
            | (Type::Boolean, Value::Bool(_))
            | (Type::Number | Type::Resource, Value::Number(_)) => {}
            (Type::Integer(least, most), _) if is_integer_in(value, least, most) => {}
            (Type::List(item_type), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.value(item, item_type, &place.item(index));
                }
            }
            (Type::Map(key_type, value_type), Value::Object(entries)) => {
                for (key, value) in entries {
                    self.entry((key, key_type), (value, value_type), place);
                }
            }
            (Type::FeatureGates, Value::Object(gates)) => self.feature_gates(gates, place),
            (Type::NodeLabels, Value::Object(labels)) => self.node_labels(labels, place),
            (Type::Struct(fields), Value::Object(entries)) => self.fields(fields, entries, place),
            (Type::OneOf(choices), Value::String(text))
                if text.is_empty() || choices.split('|').any(|choice| choice == text) => {}
            (Type::Name(list), Value::String(name)) => self.name(list, name, place),
            (Type::Controller, Value::String(name)) => {
                if name != "*" {
                    self.name("controller", name.trim_start_matches('-'), place);
                }
            }
            (Type::Resource, Value::String(text)) => self.text("quantity", text, place),
            (Type::Text(format), Value::String(text)) => self.text(format, text, place),
            (wanted, _) => self.refuse(&wanted.description(), place),
        }
    }

    fn refuse(&mut self, wanted: &str, place: &Place) {
        let error = place.error(format!("must be {wanted}"), "correct it");
        self.findings.push(error);
    }

    /// Checks a string's format. An empty string stands for the default, except for a duration.
    fn text(&mut self, format: &str, text: &str, place: &Place) {
        if let Some(known) = formats::find(format)
            && (!text.is_empty() || ["duration", "threshold"].contains(&format))
            && !(known.accepts)(text)
        {
            self.refuse(known.description, place);
        }
    }

    fn name(&mut self, list: &str, name: &str, place: &Place) {
        if let Some(mut finding) = names::check(list, name, self.version, place.lint()) {
            finding.problem = format!(
                "names {}, which {}",
                yaml::without_value(name),
                finding.problem
            );
            self.findings.push(place.locate(finding));
        }
    }

    /// Checks the key and the value of one entry of the map at `map`.
    fn entry(
        &mut self,
        (key, key_type): (&str, &'static str),
        (value, value_type): (&Value, &'static str),
        map: &Place,
    ) {
        let place = map.key(key);
        let earlier = self.findings.len();
        self.value(&key.into(), key_type, &place);
        if let Some(finding) = self.findings.get_mut(earlier) {
            finding.problem = finding
                .problem
                .replacen("must be", "has a key that must be", 1);
        } else {
            self.value(value, value_type, &place);
        }
    }

    fn feature_gates(&mut self, gates: &Map<String, Value>, place: &Place) {
        for (name, value) in gates {
            self.entry((name, "name in feature-gate"), (value, "boolean"), place);
            let list = match value.as_bool() {
                Some(true) => "gate-locked-off",
                Some(false) => "gate-locked-on",
                None => continue,
            };
            if names::is_listed(list, name, self.version)
                && names::check("feature-gate", name, self.version, place.lint()).is_none()
            {
                let problem = format!("is locked in this version, and cannot be {value}");
                let error = place.key(name).error(problem, "remove it");
                self.findings.push(error);
            }
        }
    }

    fn node_labels(&mut self, labels: &Map<String, Value>, place: &Place) {
        for (key, value) in labels {
            self.entry((key, "label key"), (value, "label value"), place);
            if !is_settable_by_kubelet(key) {
                self.findings.push(place.key(key).error(
                    "is a label that a kubelet may not set on its own node, so the node would \
                     fail to start",
                    "use your own label prefix, or set the label with kubectl after the node has \
                     joined",
                ));
            }
        }
    }

    fn fields(&mut self, fields: &Fields, entries: &Map<String, Value>, place: &Place) {
        for (key, value) in entries {
            match fields.get(key.as_str()) {
                Some(field) if self.version.is_before(field.since) => {
                    let problem = format!("is ignored before Kubernetes 1.{}", field.since);
                    let error = Lint::KubeadmIgnores.error(problem, "remove it");
                    self.findings.push(place.key(key).locate(error));
                }
                Some(field) => self.value(value, field.type_name, &place.key(key)),
                None => self.unknown_field(fields, key, place),
            }
        }
        for (name, _) in fields.iter().filter(|(_, field)| field.is_required) {
            let value = entries.get(*name).unwrap_or(&Value::Null);
            if value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty) {
                let error = place.error(format!("has no {name}"), "add it");
                self.findings.push(error);
            }
        }
    }

    fn unknown_field(&mut self, fields: &Fields, key: &str, parent: &Place) {
        let name = yaml::without_value(key);
        let problem = format!("the unknown field {name} would be ignored");
        let fix = did_you_mean(name, fields.keys().copied()).unwrap_or_else(|| {
            "remove the field, or move it to the document and section where it belongs".into()
        });
        let finding = if self.version.is_before(FIRST_UNKNOWN) {
            Lint::KubeadmIgnores.error(problem, fix)
        } else {
            Lint::KubeadmIgnores.warning(
                format!("{problem}, unless your Kubernetes version added it"),
                fix,
            )
        };
        self.findings.push(parent.key(key).locate(finding));
    }
}

fn is_integer_in(value: &Value, least: i64, most: i64) -> bool {
    let range = least as f64..=most as f64;
    let number = value.as_f64();
    number.is_some_and(|number| number.fract() == 0.0 && range.contains(&number))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_is_defined(name: &'static str) {
        match Type::named(name) {
            Type::List(item) => assert_is_defined(item),
            Type::Map(key, value) => [key, value].into_iter().for_each(assert_is_defined),
            Type::Name(list) => assert!(names::all(list, Version::UNKNOWN).count() > 0, "{list}"),
            Type::Text(format) => assert!(formats::find(format).is_some(), "{format}"),
            _ => {}
        }
    }

    #[test]
    fn the_tables_define_every_type_that_they_name() {
        for field in TYPES.values().flat_map(BTreeMap::values) {
            assert_is_defined(field.type_name);
        }
        for name in names::flag_types() {
            assert_is_defined(match name.strip_prefix("sets ") {
                Some(field) => type_below("KubeletConfiguration", field).unwrap(),
                None => name,
            });
        }
    }

    #[test]
    fn reading_the_table_by_lines_agrees_with_a_yaml_parser() {
        let parsed = yaml::documents(embedded::KUBEADM_FIELDS).unwrap().remove(0);
        assert_eq!(parsed.as_object().unwrap().len(), TYPES.len());
        for (name, fields) in TYPES.iter() {
            assert_eq!(parsed[name].as_object().unwrap().len(), fields.len());
        }
    }
}
