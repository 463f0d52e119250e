//! Compares one object with its kind's rows in the table. No message quotes a value of the object,
//! since that may be a secret.

use super::{
    table::{Base, Bounds, Container, Field},
    variant::Variant,
};
use crate::foundation::json::child;
use asset_graph::{Diagnostic, Severity};
use install_config::{Lint, nearest};
use serde_json::{Map, Value};
use std::{collections::HashSet, fmt::Display};

/// Returns a diagnostic, with its JSON pointer, for each value of `object` that the API server
/// would refuse or drop. `kind` is the object's definition in the table, and `lost_field` is how
/// serious a dropped field is.
pub(super) fn validate(
    kind: &Field,
    object: &Value,
    variant: &Variant,
    lost_field: Severity,
) -> Vec<Diagnostic> {
    let (_, group) = kind.name.split_once('.').unwrap_or_default();
    let mut validator = Validator::new(variant, lost_field);
    let api_version = format!("{group}/{}", kind.version);
    if !variant.has(kind) {
        let problem = format!("is not available in {variant}");
        let fix = format!("remove it, or {}", variant.how_to_get(kind));
        validator.refuse("/kind", problem, fix);
    } else if object["apiVersion"] == api_version {
        validator.value(kind, &[], object);
    } else if variant.is_known_release() {
        let fix = format!("use {api_version}");
        validator.refuse("/apiVersion", "is not served for this kind", fix);
    }
    validator.found
}

/// Walks through one object, and collects the diagnostics.
struct Validator<'a> {
    variant: &'a Variant,
    /// How serious it is that the server drops a field.
    lost_field: Severity,
    /// The JSON pointer of the value that is being checked.
    pointer: String,
    found: Vec<Diagnostic>,
}

impl<'a> Validator<'a> {
    fn new(variant: &'a Variant, lost_field: Severity) -> Self {
        Self {
            variant,
            lost_field,
            pointer: String::new(),
            found: Vec::new(),
        }
    }

    /// Records an error for the value at the JSON pointer `below`, which is relative to the current
    /// value.
    fn refuse(&mut self, below: &str, problem: impl Display, fix: impl Display) {
        self.report(true, below, problem, fix);
    }

    /// Records a diagnostic as [`Self::refuse`] does, but only a warning unless `is_error`.
    fn report(&mut self, is_error: bool, below: &str, problem: impl Display, fix: impl Display) {
        let diagnostic = if is_error {
            Lint::InvalidObject.error(problem, fix)
        } else {
            Lint::InvalidObject.warning(problem, fix)
        };
        let pointer = format!("{}{below}", self.pointer);
        self.found.push(diagnostic.at_value(pointer));
    }

    /// Calls `check` with the pointer moved to the key or index `step` of the current value.
    fn within(&mut self, step: &str, check: impl FnOnce(&mut Self)) {
        let length = self.pointer.len();
        self.pointer += &child("", step);
        check(self);
        self.pointer.truncate(length);
    }

    /// Checks a value of `field`. `containers` are those of the field's containers that have not
    /// been entered yet.
    fn value(&mut self, field: &Field, containers: &[Container], value: &Value) {
        match (containers, field.base, value) {
            ([Container::List, inner @ ..], _, Value::Array(items)) => {
                self.list(field, items);
                for (index, item) in items.iter().enumerate() {
                    self.within(&index.to_string(), |it| it.value(field, inner, item));
                }
            }
            ([Container::Map, inner @ ..], _, Value::Object(entries)) => {
                for (key, entry) in entries.iter().filter(|(_, entry)| !entry.is_null()) {
                    self.within(key, |it| it.value(field, inner, entry));
                }
            }
            ([], Base::Object | Base::Any, Value::Object(entries)) => {
                self.mapping(field, entries, value);
            }
            ([], Base::String, Value::String(text)) => self.string(field, text),
            ([], Base::Boolean, Value::Bool(_)) => {}
            ([], Base::Int32 | Base::Int64, _) => match as_integer(value) {
                Some(number) => self.integer(field, number),
                None => self.wrong_type(field, containers),
            },
            _ => self.wrong_type(field, containers),
        }
    }

    fn wrong_type(&mut self, field: &Field, containers: &[Container]) {
        let wanted = match (containers, field.base) {
            ([Container::List, ..], _) => "a list",
            ([Container::Map, ..], _) | (_, Base::Object | Base::Any) => "a mapping",
            (_, Base::String) => "a string, in quotes if it looks like a number or a boolean",
            (_, Base::Boolean) => "true or false, without quotes",
            (_, Base::Int32 | Base::Int64) => "an integer, without quotes",
        };
        self.refuse("", "has the wrong type", format!("write {wanted}"));
    }

    /// Checks the number of a list's items, and that none is repeated.
    fn list(&mut self, field: &Field, items: &[Value]) {
        if !field.items.contains(items.len()) {
            let problem = format!("has {} items, which the API server rejects", items.len());
            self.refuse("", problem, format!("list {}", field.items));
        }
        if !field.is_unique && field.key.is_empty() {
            return;
        }
        let mut seen = HashSet::new();
        for (index, item) in items.iter().enumerate() {
            let key: Vec<&Value> = field.key.iter().map(|part| &item[part]).collect();
            if field.is_unique && !seen.insert(vec![item]) {
                self.refuse(&format!("/{index}"), "is in the list twice", "remove one");
            } else if key.iter().any(|part| !part.is_null()) && !seen.insert(key) {
                let parts = field.key.join(" and ");
                let problem = format!("has the same {parts} as an earlier item");
                self.refuse(&format!("/{index}"), problem, "change or remove one");
            }
        }
    }

    fn string(&mut self, field: &Field, text: &str) {
        self.choice(field, text);
        let length = text.chars().count();
        if let Some(form) = field.form.filter(|form| !(form.accepts)(text)) {
            let problem = "has a format that OpenShift rejects";
            self.refuse("", problem, format!("write {}", form.description));
        } else if !field.length.contains(length) {
            let problem = format!("has {length} characters, which the API server rejects");
            self.refuse("", problem, format!("use {}", field.length));
        }
    }

    fn integer(&mut self, field: &Field, number: i64) {
        self.choice(field, &number.to_string());
        let mut range = field.range;
        if field.base == Base::Int32 && i32::try_from(number).is_err() {
            range = Bounds {
                min: range.min.or(Some(i32::MIN.into())),
                max: range.max.or(Some(i32::MAX.into())),
            };
        }
        if !range.contains(number) {
            self.refuse("", "is out of range", format!("use {range}"));
        }
    }

    /// Checks that `text` is one of the field's allowed values, if the field has such a list.
    fn choice(&mut self, field: &Field, text: &str) {
        if field.choices.is_empty() || field.choices.contains(&text) {
            return;
        }
        let choices = field.choices.iter().copied().filter(|it| !it.is_empty());
        let fix = match Vec::from_iter(choices.clone()).as_slice() {
            [only] => format!("use {only}"),
            all => format!("use one of: {}", all.join(", ")),
        };
        let is_certain = text.is_empty() || self.variant.is_known_release();
        let problem = format!("is not a known value in {}", self.variant);
        self.report(is_certain, "", problem, fix);
    }

    /// Checks the mapping `value`, whose entries are `entries`. The server treats a null as absent.
    fn mapping(&mut self, field: &Field, entries: &Map<String, Value>, value: &Value) {
        let known_before = self.found.len();
        for (key, entry) in entries.iter().filter(|(_, entry)| !entry.is_null()) {
            match self.variant.field(field, key) {
                Some(row) => self.within(key, |it| it.entry(field, row, entry)),
                None if field.base == Base::Any => {}
                None => self.dropped(field, key, entry),
            }
        }
        for row in self.variant.fields(field) {
            self.presence(row, value);
        }
        if field.needs_content && entries.values().all(Value::is_null) {
            self.refuse("", "is empty", "fill it in, or remove it");
        }
        // A rule would often only repeat what is wrong with one of its fields.
        let is_sound = self.found.len() == known_before;
        if let Some(broken) = field.rule.filter(|_| is_sound).and_then(|rule| rule(value)) {
            self.refuse(broken.pointer, broken.problem, broken.fix);
        }
    }

    /// Checks the value of the field `row` of the mapping `parent`. If it is refused, and another
    /// release or feature set would accept it, the advice says so.
    fn entry(&mut self, parent: &Field, row: &Field, value: &Value) {
        let first = self.found.len();
        self.value(row, &row.containers, value);
        if self.found.len() == first {
            return;
        }
        // A feature set that the table does not describe may have what later releases have.
        let all = parent.fields.iter();
        let mut newer = all.take_while(|other| !std::ptr::eq(*other, row));
        if newer.any(|other| {
            other.name == row.name && self.variant.has(other) && self.accepts(other, value)
        }) {
            return self.found.truncate(first);
        }
        let mut others = parent.fields.iter().rev();
        let accepting = others.find(|other| {
            other.name == row.name && !self.variant.has(other) && self.accepts(other, value)
        });
        if let Some(other) = accepting {
            self.found[first].fix += &format!("; or {}", self.variant.how_to_get(other));
        }
    }

    /// Returns whether `value` meets the constraints of `row`, and records nothing.
    fn accepts(&self, row: &Field, value: &Value) -> bool {
        let mut trial = Validator::new(self.variant, self.lost_field);
        trial.value(row, &row.containers, value);
        trial.found.is_empty()
    }

    /// Checks that the field `row` of the mapping `parent` is set if it must be, and only if it may
    /// be.
    fn presence(&mut self, row: &Field, parent: &Value) {
        let name = row.name;
        let is_set = !parent[name].is_null();
        let mut refuse = |problem, fix| self.refuse(&format!("/{name}"), problem, fix);
        if row.is_required && !is_set {
            refuse("is required".to_string(), format!("add {name}"));
        }
        let Some(condition) = row.condition else {
            return;
        };
        let (sibling, value) = (condition.sibling, condition.value);
        let is_met = parent[sibling] == value;
        if is_set && !is_met {
            let problem = format!("is allowed only if {sibling} is {value}");
            refuse(problem, format!("remove it, or change {sibling}"));
        } else if !is_set && is_met && condition.requires {
            let problem = format!("is required if {sibling} is {value}");
            refuse(problem, format!("add it, or change {sibling}"));
        }
    }

    /// Reports the entry `key`, which the server drops from the mapping `parent`, unless nothing is
    /// lost by that.
    fn dropped(&mut self, parent: &Field, key: &str, value: &Value) {
        let (variant, is_error) = (self.variant, self.lost_field == Severity::Error);
        if let Some(row) = parent.fields.iter().find(|row| row.name == key) {
            if !holds_only(value, row.default) {
                let problem =
                    format!("is not available in {variant}, so the setting would be lost");
                let fix = format!("remove it, or {}", self.variant.how_to_get(row));
                self.within(key, |it| it.report(is_error, "", problem, fix));
            }
            return;
        }
        let name = yaml::without_value(key);
        let names = self.variant.fields(parent).map(|row| row.name);
        let similar = nearest(name, names);
        // An empty value may be the setting itself, as in the label `node-role.kubernetes.io/infra`.
        let is_label = key.contains(['/', '.', '-']);
        if similar.is_none() && !is_label && holds_only(value, "") {
            return;
        }
        let fix = match similar {
            Some(known) => format!("did you mean {known}?"),
            None => "check its indentation, or remove it".into(),
        };
        let problem = format!("is not a known field in {variant}, so the setting would be lost");
        let is_error = is_error && self.variant.is_known_release();
        self.within(name, |it| it.report(is_error, "", problem, fix));
    }
}

/// Returns a number that has no fraction as an integer. One that is too large becomes the largest.
fn as_integer(value: &Value) -> Option<i64> {
    let whole = value.as_f64().filter(|number| number.fract() == 0.0);
    value.as_i64().or(whole.map(|number| number as i64))
}

/// Returns whether `value` holds no scalar other than empty strings and `default`.
fn holds_only(value: &Value, default: &str) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty() || text == default,
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.values().all(|entry| holds_only(entry, default)),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
