//! The ways in which a value can fail its OpenAPI schema, and the message for each.

use super::formats::Format;
use crate::foundation::json::child;
use install_config::nearest;
use jsonschema::{ValidationError, error::ValidationErrorKind};
use serde_json::{Map, Value};

/// The prefix of the format that stands for a pattern. The pattern follows it.
pub(super) const PATTERN_FORMAT: &str = "pattern:";

/// One way in which a value does not fit its schema. It never quotes the value.
pub(super) struct Violation {
    /// The JSON pointer of the bad value, or of the missing one.
    pub(super) pointer: String,
    pub(super) kind: ViolationKind,
    pub(super) problem: String,
    pub(super) fix: String,
}

/// The kinds of [`Violation`]. Whether the first three stop a request depends on the client.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ViolationKind {
    /// A field that the schema lacks. A plain create drops it, and server-side apply refuses it.
    UnknownField,
    /// A null in a field that is not nullable and has no default. A plain create drops it, and
    /// server-side apply refuses it in a custom resource.
    Null,
    /// A list item with the same key as an earlier one.
    RepeatedKey,
    /// A required field that is absent.
    Missing,
    WrongType,
    /// Any other bad value.
    Invalid,
}

impl Violation {
    pub(super) fn new(
        pointer: &str,
        kind: ViolationKind,
        problem: impl ToString,
        fix: impl ToString,
    ) -> Self {
        Self {
            pointer: pointer.into(),
            kind,
            problem: problem.to_string(),
            fix: fix.to_string(),
        }
    }
}

pub(super) fn unknown_field(pointer: &str, key: &str, properties: &Value) -> Violation {
    let names = properties.as_object().into_iter().flat_map(Map::keys);
    let fix = match nearest(key, names.map(String::as_str)) {
        Some(name) => format!("did you mean {name}? Otherwise check its indentation, or remove it"),
        None => "check its spelling and its indentation, or remove it".into(),
    };
    let problem = "is an unknown field";
    Violation::new(pointer, ViolationKind::UnknownField, problem, fix)
}

/// Returns the violation for an error of the validator. Its own messages quote the value, which may
/// be a secret.
pub(super) fn explain(error: &ValidationError) -> Option<Violation> {
    use ValidationErrorKind as Kind;
    let pointer = error.instance_path().as_str();
    let problem = match error.kind() {
        Kind::Required { property } => {
            let pointer = child(pointer, property.as_str()?);
            let kind = ViolationKind::Missing;
            return Some(Violation::new(&pointer, kind, "is missing", "add it"));
        }
        Kind::Type { kind } => return Some(wrong_type(pointer, kind, error.instance())),
        Kind::Format { format } => match Format::find(format) {
            Some(Format { problem, fix, .. }) => {
                let kind = ViolationKind::Invalid;
                return Some(Violation::new(pointer, kind, problem, fix));
            }
            None => format!("must match {}", format.strip_prefix(PATTERN_FORMAT)?),
        },
        Kind::Enum { options } => {
            let options = options.as_array()?.iter().filter(|option| *option != "");
            let words = options.map(|one| one.as_str().map_or(one.to_string(), String::from));
            format!("must be one of: {}", Vec::from_iter(words).join(", "))
        }
        Kind::Minimum { limit } => format!("must be at least {limit}"),
        Kind::Maximum { limit } => format!("must be at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("must be more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("must be less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("must be a multiple of {multiple_of}"),
        Kind::MinLength { limit: 1 }
        | Kind::MinItems { limit: 1 }
        | Kind::MinProperties { limit: 1 } => "must not be empty".into(),
        Kind::MinLength { limit } => format!("must have at least {limit} characters"),
        Kind::MaxLength { limit } => format!("must have at most {limit} characters"),
        Kind::MinItems { limit } | Kind::MinProperties { limit } => {
            format!("must have at least {limit} entries")
        }
        Kind::MaxItems { limit } | Kind::MaxProperties { limit } => {
            format!("must have at most {limit} entries")
        }
        // Strings are told apart by formats and patterns, and those that are not checked all match.
        Kind::OneOfMultipleValid { .. } | Kind::Not { .. } if error.instance().is_string() => {
            return None;
        }
        Kind::OneOfMultipleValid { .. } => {
            "matches several alternatives in its schema, but must match exactly one".into()
        }
        Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } => {
            "matches none of the alternatives in its schema".into()
        }
        _ => "has a value that its schema does not allow".into(),
    };
    let kind = ViolationKind::Invalid;
    Some(Violation::new(pointer, kind, problem, "correct it"))
}

fn wrong_type(pointer: &str, wanted: &jsonschema::error::TypeKind, value: &Value) -> Violation {
    let wanted: Vec<String> = match wanted {
        jsonschema::error::TypeKind::Single(one) => vec![one.to_string()],
        jsonschema::error::TypeKind::Multiple(all) => all.iter().map(|t| t.to_string()).collect(),
    };
    let nouns = wanted.iter().map(|name| match name.as_str() {
        "array" => "a list",
        "object" => "a mapping",
        "integer" => "an integer",
        "number" => "a number",
        "boolean" => "a boolean",
        _ => "a string",
    });
    let nouns: Vec<&str> = nouns.collect();
    let (found, fix) = match (value, &nouns[..]) {
        (Value::Bool(_), ["a string"]) => ("a boolean", "put it in quotes"),
        (Value::Number(_), ["a string"]) => ("a number", "put it in quotes"),
        (Value::String(_), ["an integer" | "a number" | "a boolean"]) => {
            ("a string", "write the value without quotes")
        }
        (Value::Object(_), ["a string"]) => (
            "a mapping",
            "check its indentation; to keep it as text, put it in quotes or after a |",
        ),
        (Value::Object(_), ["a list"]) => ("a mapping", "start each item with a dash"),
        (Value::Null, _) => ("null", "give it a value, or remove it"),
        (Value::Bool(_), _) => ("a boolean", "correct it"),
        (Value::Number(_), _) => ("this number", "correct it"),
        (Value::String(_), _) => ("a string", "correct it"),
        (Value::Array(_), _) => ("a list", "correct it"),
        (Value::Object(_), _) => ("a mapping", "correct it"),
    };
    let problem = format!("must be {}, not {found}", nouns.join(" or "));
    Violation::new(pointer, ViolationKind::WrongType, problem, fix)
}
