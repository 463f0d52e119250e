//! [`Section`]: a view of one part of the config, such as `platform.aws`, with helpers for checking
//! its fields.

use crate::{
    config::inheritance::Inheritance,
    draft::Draft,
    field_path::descend,
    fields,
    gates::{NEWER_FIX, expect_gate, newer_than_release},
    lint::Lint,
    release::minors::{Change, Gate},
};
use serde_json::Value;
use std::{collections::BTreeSet, fmt::Display, ops::RangeInclusive};

/// A view of one part of the config, such as `platform.aws`, with helpers for checking its fields.
/// Their paths are relative to that part, and `""` is the part itself. A failed check is a warning
/// or an error, depending on the constructor.
pub(crate) struct Section<'a> {
    pub(crate) draft: &'a mut Draft,
    /// The section's full path in the config, such as `compute[0].platform.aws`.
    at: String,
    /// The path in `defaultMachinePlatform` from which this section inherits unset fields, or
    /// `None` if the section is not part of a pool's machine settings.
    defaults: Option<String>,
    /// The name that a failed check is reported under, or `None` if `allow` cannot let it pass.
    lint: Option<Lint>,
    /// Whether a failed check that has a name is an error, and not a warning.
    is_error: bool,
}

impl<'a> Section<'a> {
    /// Returns the platform's section at `at`, in which a failed check is an error that
    /// `allow` can let pass.
    pub(crate) fn platform(draft: &'a mut Draft, at: &str) -> Self {
        Self {
            draft,
            at: at.into(),
            defaults: None,
            lint: Some(Lint::PlatformSetting),
            is_error: true,
        }
    }

    /// Returns a view for checking the machine settings at the config path `at`, whose unset fields
    /// are inherited from the path `defaults`. A failed check is an error if the config sets
    /// `machineAPI: true`, and otherwise a warning. A run that writes Machines without that field
    /// turns those warnings into errors.
    pub(crate) fn machines(draft: &'a mut Draft, at: &str, defaults: &str) -> Self {
        Self {
            is_error: draft.is_true("machineAPI"),
            draft,
            at: at.into(),
            defaults: Some(defaults.into()),
            lint: Some(Lint::MachineSetting),
        }
    }

    /// Returns the section at `field` below this one.
    pub(crate) fn below(&mut self, field: &str) -> Section<'_> {
        Section {
            at: self.path(field),
            defaults: self.defaults.as_ref().map(|at| format!("{at}.{field}")),
            lint: self.lint,
            is_error: self.is_error,
            draft: self.draft,
        }
    }

    /// Returns a view of this section in which failed checks are errors if `is_fatal`, and
    /// otherwise are reported as before. Use it for mistakes that would keep the cluster from
    /// starting.
    pub(crate) fn fatal_if(&mut self, is_fatal: bool) -> Section<'_> {
        let mut section = self.below("");
        section.lint = section.lint.filter(|_| !is_fatal);
        section
    }

    /// Returns the full config path of `field`, which is relative to this section.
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

    /// Returns whether `field` is `true`.
    pub(crate) fn is_on(&self, field: &str) -> bool {
        self.draft.is_true(&self.path(field))
    }

    pub(crate) fn text(&self, field: &str) -> String {
        self.draft.text(&self.path(field))
    }

    /// Returns the value of `field` in this section, or else in `defaultMachinePlatform`, or else
    /// null.
    fn inherited_value(&self, field: &str) -> Value {
        fields::debug_assert_in_table(&self.path(field));
        let defaults = self
            .defaults
            .as_ref()
            .map_or(&Value::Null, |at| self.draft.get(at));
        let settings = Inheritance::Validation.apply(self.draft.get(&self.at), defaults);
        descend(&settings, field).clone()
    }

    /// Returns the string at `field` in this section, or else in `defaultMachinePlatform`, or else
    /// an empty string.
    pub(crate) fn inherited(&self, field: &str) -> String {
        self.inherited_value(field)
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// Returns the number at `field` in this section, or else in `defaultMachinePlatform`, or else
    /// 0.
    pub(crate) fn inherited_number(&self, field: &str) -> u64 {
        self.inherited_value(field).as_u64().unwrap_or(0)
    }

    pub(crate) fn number(&self, field: &str) -> u64 {
        self.draft.number(&self.path(field))
    }

    /// Returns the path of each item of the field `list`, relative to this section, such as
    /// `hosts[0]`.
    pub(crate) fn items(&self, list: &str) -> Vec<String> {
        (0..self.count(list))
            .map(|index| format!("{list}[{index}]"))
            .collect()
    }

    /// Returns the string at `field` in each item of `list`. An empty `field` is the item itself.
    pub(crate) fn texts(&self, list: &str, field: &str) -> Vec<String> {
        self.items(list)
            .iter()
            .map(|item| self.text(&format!("{item}.{field}")))
            .collect()
    }

    /// Returns the number of items or keys at `field`.
    pub(crate) fn count(&self, field: &str) -> usize {
        let value = self.draft.get(&self.path(field));
        let items = value.as_array().map(Vec::len);
        items
            .or(value.as_object().map(|map| map.len()))
            .unwrap_or(0)
    }

    /// Reports a problem with `field` if `is_broken`, unless the field has an error already that
    /// `allow` cannot let pass.
    pub(crate) fn report_if(
        &mut self,
        is_broken: bool,
        field: &str,
        problem: impl Display,
        fix: impl Display,
    ) {
        let path = self.path(field);
        if !is_broken || self.draft.has_fatal_error(&path) {
            return;
        }
        match self.lint {
            Some(lint) => self
                .draft
                .error_or_warning(self.is_error, lint, &path, problem, fix),
            None => self.draft.error(&path, problem, fix),
        }
    }

    /// Reports each of `fields` that is missing, if the section itself is present.
    pub(crate) fn needs(&mut self, fields: &[&str]) {
        for field in fields {
            let is_missing = self.has("") && !self.has(field);
            self.report_if(is_missing, field, "is required", format!("add {field}"));
        }
    }

    /// Reports `field` if it is set to anything but `false`. `when` completes the message, such as
    /// "on Azure Stack Hub".
    pub(crate) fn forbids(&mut self, field: &str, when: &str) {
        let is_set = self.has(field) && self.draft.get(&self.path(field)) != false;
        self.report_if(is_set, field, format!("cannot be set {when}"), "remove it");
    }

    /// Reports `field` if it is set and `is_valid` rejects its text. `form` describes a valid
    /// value, such as "an IP address", for the advice "write FORM".
    pub(crate) fn check_form(&mut self, field: &str, is_valid: impl Fn(&str) -> bool, form: &str) {
        let is_broken = self.has(field) && !is_valid(&self.text(field));
        self.report_if(is_broken, field, "is not valid", format!("write {form}"));
    }

    /// Applies [`Self::check_form`] to each item of `list`.
    pub(crate) fn check_form_of_each(
        &mut self,
        list: &str,
        is_valid: impl Fn(&str) -> bool,
        form: &str,
    ) {
        for item in self.items(list) {
            self.check_form(&item, &is_valid, form);
        }
    }

    /// Reports `field` if it is set to a value that is not in `allowed`.
    pub(crate) fn one_of(&mut self, field: &str, allowed: &[&str]) {
        let is_broken = self.has(field) && !allowed.contains(&self.text(field).as_str());
        let fix = format!("use one of: {}", allowed.join(", "));
        self.report_if(is_broken, field, "is not a supported value here", fix);
    }

    /// Reports `field` if its number is outside `range`. 0 stands for the default, and is accepted.
    pub(crate) fn within(&mut self, field: &str, range: RangeInclusive<u64>) {
        let number = self.number(field);
        let fix = format!("use a value from {} to {}", range.start(), range.end());
        self.report_if(
            number != 0 && !range.contains(&number),
            field,
            "is out of range",
            fix,
        );
    }

    /// Reports `field` if it has more than `most` items or keys.
    pub(crate) fn at_most(&mut self, field: &str, most: usize) {
        let problem = format!("has more than {most} entries");
        self.report_if(
            self.count(field) > most,
            field,
            problem,
            "remove some entries",
        );
    }

    /// Reports each item of `list` whose `field` repeats that of an earlier item. An empty `field`
    /// is the item itself.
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
            self.report_if(
                is_repeated,
                &path,
                "appears twice",
                "use a different value for each",
            );
        }
    }

    /// Reports `field` if it is set while its feature gate is off, or the release lacks that gate.
    pub(crate) fn gated(&mut self, field: &str, gate: &str) {
        if self.draft.release.gate(gate) == Gate::Absent {
            self.report_as_newer(field);
        } else {
            expect_gate(self.draft, &self.path(field), gate);
        }
    }

    /// Reports `field` if it is set, and the release is too old to have `change`.
    pub(crate) fn needs_change(&mut self, field: &str, change: Change) {
        if !self.draft.release.has(change) {
            self.report_as_newer(field);
        }
    }

    /// Reports that `field` is newer than the release, if it is set.
    fn report_as_newer(&mut self, field: &str) {
        if self.has(field) {
            self.report_if(true, field, newer_than_release(self.draft), NEWER_FIX);
        }
    }
}
