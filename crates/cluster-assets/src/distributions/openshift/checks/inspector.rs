//! [`Inspector`]: reads the values of one document by JSON pointer, and collects errors about them.

use crate::{
    foundation::json::{at, child, entries, has_content, item_pointers, text, texts},
    shared::{components::place::Place, manifests::split::Manifest},
};
use asset_graph::Diagnostic;
use install_config::{Lint, did_you_mean};
use serde_json::Value;

/// Reads a document that the user may have written, and collects the errors found in it. A value
/// that is absent or has another type reads as empty.
pub(crate) struct Inspector<'a> {
    document: &'a Value,
    file: &'a str,
    /// The line of `file` at which the document starts.
    line: usize,
    /// The JSON pointer of `document` within the `List` that it is an item of, or else empty.
    prefix: &'a str,
    /// The name that the errors get.
    lint: Lint,
    /// The errors and warnings so far.
    pub(crate) errors: Vec<Diagnostic>,
}

/// The type that a field must have. Null fits every type.
#[derive(Clone, Copy)]
pub(super) enum Type {
    Boolean,
    Integer,
    Text,
    Texts,
    List,
    Map,
    /// Any value, for a field that another rule checks.
    Any,
}

impl<'a> Inspector<'a> {
    /// Makes an inspector for a Kubernetes object, whose errors are named `lint`.
    pub(super) fn of(manifest: &'a Manifest, lint: Lint) -> Self {
        Self {
            prefix: &manifest.pointer,
            ..Self::new(&manifest.value, &manifest.file, manifest.line, lint)
        }
    }

    /// Makes an inspector for the document that starts at `line` of `file`.
    pub(crate) fn new(document: &'a Value, file: &'a str, line: usize, lint: Lint) -> Self {
        Self {
            document,
            file,
            line,
            prefix: "",
            lint,
            errors: Vec::new(),
        }
    }

    pub(super) fn get(&self, pointer: &str) -> &'a Value {
        at(self.document, pointer)
    }

    pub(super) fn text(&self, pointer: &str) -> &'a str {
        text(self.get(pointer))
    }

    /// Returns whether a value is there, and is not an empty string, list or map.
    pub(super) fn has(&self, pointer: &str) -> bool {
        has_content(self.get(pointer))
    }

    /// Returns the pointer of each item of a list.
    pub(super) fn items(&self, pointer: &str) -> Vec<String> {
        item_pointers(self.document, pointer)
    }

    /// Returns the strings in a list.
    pub(super) fn texts(&self, pointer: &str) -> Vec<&'a str> {
        texts(self.get(pointer))
    }

    /// Returns the place of the value at `pointer`, for the checks of Kubernetes' components.
    pub(super) fn place(&self, pointer: &str) -> Place {
        Place::value(self.file, self.line, &[self.prefix, pointer].concat())
    }

    /// Records an error about the value at `pointer`.
    pub(super) fn refuse(&mut self, pointer: &str, problem: impl ToString, fix: impl ToString) {
        let error = self.lint.error(problem, fix).at(self.file, self.line);
        self.errors
            .push(error.at_value([self.prefix, pointer].concat()));
    }

    /// Records a warning named `lint` about the value at `pointer`.
    pub(super) fn warn(&mut self, lint: Lint, pointer: &str, problem: &str, fix: String) {
        let warning = lint.warning(problem, fix).at(self.file, self.line);
        self.errors
            .push(warning.at_value([self.prefix, pointer].concat()));
    }

    /// Records an error if the string at `pointer` is neither empty nor one of `choices`. `subject`
    /// says what the value is, such as `kernel type`.
    pub(super) fn one_of(&mut self, pointer: &str, subject: &str, choices: &[&str]) {
        let text = self.text(pointer);
        if !text.is_empty() && !choices.contains(&text) {
            let problem = format!("is not a valid {subject} in this OpenShift release");
            self.refuse(pointer, problem, format!("use {}", choices.join(", ")));
        }
    }

    /// Records an error for each field of the map at `pointer` that is not in `known`, or has
    /// another type. The API server drops the former, and the bootstrap stops at the latter.
    pub(super) fn fields(&mut self, pointer: &str, known: &[(&str, Type)]) {
        let map = self.get(pointer);
        if !Type::Map.fits(map) {
            return self.refuse(pointer, "is not a mapping", "correct it");
        }
        for (key, value) in entries(map) {
            let field = child(pointer, key);
            match known.iter().find(|(name, _)| name == key) {
                Some((_, wanted)) if wanted.fits(value) => {}
                Some((_, wanted)) => {
                    let problem = format!("is not {}", wanted.description());
                    self.refuse(&field, problem, "correct it");
                }
                None if !self.has(&field) => {}
                None => {
                    let fix = did_you_mean(key, known.iter().map(|(name, _)| *name))
                        .unwrap_or_else(|| "check its indentation, or remove it".into());
                    self.refuse(&field, "is an unknown field, which would be dropped", fix);
                }
            }
        }
    }
}

impl Type {
    fn fits(self, value: &Value) -> bool {
        let is_text = |item: &Value| item.is_string() || item.is_null();
        value.is_null()
            || match self {
                Self::Boolean => value.is_boolean(),
                Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
                Self::Text => value.is_string(),
                Self::Texts => value
                    .as_array()
                    .is_some_and(|list| list.iter().all(is_text)),
                Self::List => value.is_array(),
                Self::Map => value.is_object(),
                Self::Any => true,
            }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Boolean => "true or false",
            Self::Integer => "an integer",
            Self::Text => "a string",
            Self::Texts => "a list of strings",
            Self::List => "a list",
            Self::Map => "a mapping",
            Self::Any => "a value",
        }
    }
}
