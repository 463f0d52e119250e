//! Reads Kubernetes label selectors, and matches labels against them.

use super::inspector::{Inspector, Type};
use serde_json::Value;

/// A label selector. One without requirements matches nothing, as in the machine config operator.
pub(super) struct Selector<'a>(Vec<Requirement<'a>>);

/// One condition on one label.
struct Requirement<'a> {
    key: &'a str,
    /// The values of which the label must have one. If there are none, any value will do.
    values: Vec<&'a str>,
    is_negated: bool,
}

impl<'a> Selector<'a> {
    /// Returns a selector for the objects that have the label `key` with one of `values`, or with
    /// any value if there are none.
    pub(super) fn of_label(key: &'a str, values: Vec<&'a str>) -> Self {
        Self(vec![Requirement {
            key,
            values,
            is_negated: false,
        }])
    }

    /// Reads the selector at the pointer `at`. If it is malformed, records why and returns `None`.
    pub(super) fn read(object: &mut Inspector<'a>, at: &str) -> Option<Self> {
        let errors_before = object.errors.len();
        object.fields(
            at,
            &[("matchLabels", Type::Map), ("matchExpressions", Type::List)],
        );
        let mut requirements = Vec::new();
        let labels = format!("{at}/matchLabels");
        for (key, value) in object.get(&labels).as_object().into_iter().flatten() {
            if !value.is_string() && !value.is_null() {
                let problem = format!("the value of the label {key} is not a string");
                object.refuse(&labels, problem, "put it in quotes");
            }
            requirements.push(Requirement {
                key,
                values: vec![value.as_str().unwrap_or("")],
                is_negated: false,
            });
        }
        for expression in object.items(&format!("{at}/matchExpressions")) {
            requirements.push(Requirement::read(object, &expression));
        }
        (object.errors.len() == errors_before).then_some(Self(requirements))
    }

    /// Returns whether an object with these labels is selected.
    pub(super) fn matches(&self, labels: &Value) -> bool {
        !self.0.is_empty() && self.0.iter().all(|wanted| wanted.is_met_by(labels))
    }

    /// Returns the keys of the labels that the selector looks at.
    pub(super) fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|requirement| requirement.key)
    }
}

impl<'a> Requirement<'a> {
    /// Reads the item of `matchExpressions` at the pointer `at`, and records its errors.
    fn read(object: &mut Inspector<'a>, at: &str) -> Self {
        let fields = [
            ("key", Type::Text),
            ("operator", Type::Text),
            ("values", Type::Texts),
        ];
        object.fields(at, &fields);
        let key = object.text(&format!("{at}/key"));
        let operator = object.text(&format!("{at}/operator"));
        let values = object.texts(&format!("{at}/values"));
        let is_valid = match operator {
            "In" | "NotIn" => !values.is_empty(),
            "Exists" | "DoesNotExist" => values.is_empty(),
            _ => false,
        };
        if !is_valid || key.is_empty() {
            object.refuse(
                at,
                "is not a valid expression",
                "set a key, and either the operator In or NotIn with values, or Exists or \
                 DoesNotExist without values",
            );
        }
        Self {
            key,
            values,
            is_negated: ["NotIn", "DoesNotExist"].contains(&operator),
        }
    }

    fn is_met_by(&self, labels: &Value) -> bool {
        let has_value = labels.get(self.key).is_some_and(|value| {
            self.values.is_empty() || self.values.contains(&value.as_str().unwrap_or(""))
        });
        has_value != self.is_negated
    }
}
