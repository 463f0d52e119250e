//! States OpenShift's rules for one part of the config, with paths that start there.

use crate::{
    config::inheritance::Inheritance, draft::Draft, field_path::descend, fields,
    gates::expect_gate, lint::Lint,
};
use serde_json::Value;
use std::{collections::BTreeSet, fmt::Display, ops::RangeInclusive};

/// A broken rule is a warning, unless the section is `fatal`.
pub(crate) struct Section<'a> {
    pub(crate) draft: &'a mut Draft,
    at: String,
    /// Where an absent value is looked for: the platform's defaults for machines.
    defaults: Option<String>,
    lint: Option<Lint>,
}

impl<'a> Section<'a> {
    pub(crate) fn platform(draft: &'a mut Draft, at: &str) -> Self {
        Self {
            draft,
            at: at.into(),
            defaults: None,
            lint: Some(Lint::PlatformSetting),
        }
    }

    pub(crate) fn machines(draft: &'a mut Draft, at: &str, defaults: &str) -> Self {
        let has_machines = draft.is_true("machineAPI");
        Self {
            draft,
            at: at.into(),
            defaults: Some(defaults.into()),
            lint: (!has_machines).then_some(Lint::MachineSetting),
        }
    }

    pub(crate) fn below(&mut self, field: &str) -> Section<'_> {
        Section {
            at: self.path(field),
            defaults: self.defaults.as_ref().map(|at| format!("{at}.{field}")),
            lint: self.lint,
            draft: self.draft,
        }
    }

    /// For rules without which no cluster comes up.
    pub(crate) fn fatal_if(&mut self, is_fatal: bool) -> Section<'_> {
        let mut section = self.below("");
        section.lint = section.lint.filter(|_| !is_fatal);
        section
    }

    pub(crate) fn path(&self, field: &str) -> String {
        if field.is_empty() {
            self.at.clone()
        } else {
            format!("{}.{field}", self.at)
        }
    }

    pub(crate) fn has(&self, field: &str) -> bool {
        self.draft.has(&self.path(field))
    }

    pub(crate) fn is_on(&self, field: &str) -> bool {
        self.draft.is_true(&self.path(field))
    }

    pub(crate) fn text(&self, field: &str) -> String {
        self.draft.text(&self.path(field))
    }

    /// The section's own value, or else the platform's default.
    fn inherited_value(&self, field: &str) -> Value {
        fields::debug_assert_in_table(&self.path(field));
        let defaults = self
            .defaults
            .as_ref()
            .map_or(&Value::Null, |at| self.draft.get(at));
        let settings = Inheritance::Validation.apply(self.draft.get(&self.at), defaults);
        descend(&settings, field).clone()
    }

    pub(crate) fn inherited(&self, field: &str) -> String {
        self.inherited_value(field)
            .as_str()
            .unwrap_or_default()
            .into()
    }

    pub(crate) fn inherited_number(&self, field: &str) -> u64 {
        self.inherited_value(field).as_u64().unwrap_or(0)
    }

    pub(crate) fn number(&self, field: &str) -> u64 {
        self.draft.number(&self.path(field))
    }

    /// The paths of a list's items, from this section.
    pub(crate) fn items(&self, list: &str) -> Vec<String> {
        (0..self.count(list))
            .map(|index| format!("{list}[{index}]"))
            .collect()
    }

    /// The value at `field` in each item of a list. An empty `field` is the item itself.
    pub(crate) fn texts(&self, list: &str, field: &str) -> Vec<String> {
        self.items(list)
            .iter()
            .map(|item| self.text(&format!("{item}.{field}")))
            .collect()
    }

    pub(crate) fn count(&self, field: &str) -> usize {
        let value = self.draft.get(&self.path(field));
        let items = value.as_array().map(Vec::len);
        items
            .or(value.as_object().map(|map| map.len()))
            .unwrap_or(0)
    }

    /// States a rule that is broken if `is_broken`.
    pub(crate) fn report_if(
        &mut self,
        is_broken: bool,
        field: &str,
        problem: impl Display,
        fix: impl Display,
    ) {
        let path = self.path(field);
        if !is_broken || self.draft.has_error(&path) {
            return;
        }
        match self.lint {
            Some(lint) => self.draft.warn(lint, &path, problem, fix),
            None => self.draft.error(&path, problem, fix),
        }
    }

    /// If the section is there at all.
    pub(crate) fn needs(&mut self, fields: &[&str]) {
        for field in fields {
            let is_missing = self.has("") && !self.has(field);
            self.report_if(is_missing, field, "is required", format!("add {field}"));
        }
    }

    /// `when` says why, such as "on Azure Stack Hub".
    pub(crate) fn forbids(&mut self, field: &str, when: &str) {
        let is_set = self.has(field) && self.draft.get(&self.path(field)) != false;
        self.report_if(is_set, field, format!("cannot be set {when}"), "remove it");
    }

    /// If there is a text, it must be of the shape that `shape` describes.
    pub(crate) fn check_form(&mut self, field: &str, is_valid: impl Fn(&str) -> bool, shape: &str) {
        let is_broken = self.has(field) && !is_valid(&self.text(field));
        self.report_if(
            is_broken,
            field,
            "is not usable as it is",
            format!("write {shape}"),
        );
    }

    pub(crate) fn check_form_of_each(
        &mut self,
        list: &str,
        is_valid: impl Fn(&str) -> bool,
        shape: &str,
    ) {
        for item in self.items(list) {
            self.check_form(&item, &is_valid, shape);
        }
    }

    pub(crate) fn one_of(&mut self, field: &str, allowed: &[&str]) {
        let is_broken = self.has(field) && !allowed.contains(&self.text(field).as_str());
        let fix = format!("use one of: {}", allowed.join(", "));
        self.report_if(is_broken, field, "is not possible here", fix);
    }

    /// 0 stands for the default.
    pub(crate) fn within(&mut self, field: &str, range: RangeInclusive<u64>) {
        let number = self.number(field);
        let fix = format!("use {} to {}", range.start(), range.end());
        self.report_if(
            number != 0 && !range.contains(&number),
            field,
            "is out of range",
            fix,
        );
    }

    pub(crate) fn at_most(&mut self, field: &str, most: usize) {
        let problem = format!("has more than {most} entries");
        self.report_if(self.count(field) > most, field, problem, "remove some");
    }

    pub(crate) fn distinct(&mut self, list: &str, field: &str) {
        let mut seen = BTreeSet::new();
        for item in self.items(list) {
            let path = if field.is_empty() {
                item
            } else {
                format!("{item}.{field}")
            };
            let value = self.draft.get(&self.path(&path)).to_string();
            let is_repeated = self.has(&path) && !seen.insert(value);
            self.report_if(is_repeated, &path, "is there twice", "give each its own");
        }
    }

    pub(crate) fn gated(&mut self, field: &str, gate: &str) {
        let path = self.path(field);
        expect_gate(self.draft, &path, gate);
    }
}
