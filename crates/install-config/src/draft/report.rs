//! The methods of [`Draft`] that record errors and warnings, and make the most common checks.

use super::Draft;
use crate::{field_path::ancestors, lint::Lint};
use diagnostic::Diagnostic;
use std::{
    collections::{HashMap, hash_map::Entry},
    fmt::Display,
    str::FromStr,
};

/// The name of each error in the config that `allow` cannot let pass.
const INVALID: &str = "invalid-config";

impl Draft {
    /// Returns whether the field at `path`, or a field that contains it, has an error.
    pub(crate) fn has_error(&self, path: &str) -> bool {
        ancestors(path).any(|ancestor| self.errors.contains_key(ancestor))
    }

    /// Returns whether the field at `path`, or a field inside it, has an error.
    pub(crate) fn has_error_within(&self, path: &str) -> bool {
        let later = self.errors.range(path.to_owned()..).map(|(other, _)| other);
        later
            .take_while(|other| other.starts_with(path))
            .any(|other| ancestors(other).any(|ancestor| ancestor == path))
    }

    /// Returns whether the field at `path`, or a field that contains it, has an error that `allow`
    /// cannot let pass.
    pub(crate) fn has_fatal_error(&self, path: &str) -> bool {
        let mut errors = ancestors(path).filter_map(|ancestor| self.errors.get(ancestor));
        errors.any(|error| error.name == INVALID)
    }

    /// Records an error for the field at `path`. If the field has an error already, `problem` and
    /// `fix` are appended to that error's, and `allow` can no longer let it pass.
    pub(crate) fn error(&mut self, path: &str, problem: impl Display, fix: impl Display) {
        let error = Diagnostic::error(problem, fix).in_field(path);
        let known = self.errors.entry(path.into()).or_insert(error.clone());
        join(known, &error);
        known.name = INVALID;
    }

    /// Records a warning for the field at `path`. If the field has a warning named `lint` already,
    /// `problem` and `fix` are appended to that warning's.
    pub(crate) fn warn(
        &mut self,
        lint: Lint,
        path: &str,
        problem: impl Display,
        fix: impl Display,
    ) {
        let warning = lint.warning(problem, fix).in_field(path);
        let known = self.warnings.entry((path.into(), lint));
        join(known.or_insert(warning.clone()), &warning);
    }

    /// Records an error named `lint` for the field at `path`, unless the config's `allow` lists
    /// `lint` or the field has an error of another name already.
    pub(crate) fn allowable_error(
        &mut self,
        lint: Lint,
        path: &str,
        problem: impl Display,
        fix: impl Display,
    ) {
        if self.allowed.contains(&lint) {
            return;
        }
        let error = lint.error(problem, fix).in_field(path);
        let known = self.errors.entry(path.into()).or_insert(error.clone());
        if known.name == error.name {
            join(known, &error);
        }
    }

    /// Records an [allowable error](Self::allowable_error) if `is_error`, and otherwise a warning.
    pub(crate) fn error_or_warning(
        &mut self,
        is_error: bool,
        lint: Lint,
        path: &str,
        problem: impl Display,
        fix: impl Display,
    ) {
        if is_error {
            self.allowable_error(lint, path, problem, fix);
        } else {
            self.warn(lint, path, problem, fix);
        }
    }

    /// Returns `problem` with the name of the file before it, if the value at `path` comes from a
    /// `{file://PATH}`. A diagnostic's excerpt hides the reference in a field that may be secret.
    pub(crate) fn with_source_file(&self, path: &str, problem: impl Display) -> String {
        match self.source_files.get(path) {
            Some(file) => format!("{} {problem}", file.display()),
            None => problem.to_string(),
        }
    }

    /// Records an error if the field at `path` is not set, as [`Self::require`] does, but shows the
    /// line of the field at `cause`, which makes it required.
    pub(crate) fn require_for(&mut self, cause: &str, path: &str, fix: impl Display) {
        if let Some(place) = self.places.get(cause).cloned() {
            self.places.entry(path.into()).or_insert(place);
        }
        self.require(path, fix);
    }

    /// Records an "is required" error if the field at `path` is not set, unless it or a field that
    /// contains it has an error already.
    pub(crate) fn require(&mut self, path: &str, fix: impl Display) {
        if !self.has(path) && !self.has_error(path) {
            self.error(path, "is required", fix);
        }
    }

    /// Records an error for each of `fields` that is not set in the section at the path `parent`.
    pub(crate) fn require_all(&mut self, parent: &str, fields: &[&str]) {
        for field in fields {
            self.require(&format!("{parent}.{field}"), format!("add {field}"));
        }
    }

    /// If `field` is set, records an error for each of `others` that is not. All are fields of the
    /// section at the path `parent`.
    pub(crate) fn needs(&mut self, parent: &str, field: &str, others: &[&str]) {
        if !self.has(&[parent, field].join(".")) {
            return;
        }
        for other in others {
            let fix = format!("{field} requires {other}: add {other}, or remove {field}");
            self.require(&format!("{parent}.{other}"), fix);
        }
    }

    /// Records an error if the field at `path` is set.
    pub(crate) fn forbid(&mut self, path: &str, problem: impl Display) {
        if self.has(path) {
            self.error(path, problem, "remove it");
        }
    }

    /// Records an error if `path` holds a string and `is_valid` rejects it.
    pub(crate) fn check(
        &mut self,
        path: &str,
        is_valid: impl FnOnce(&str) -> bool,
        problem: impl Display,
        fix: impl Display,
    ) {
        if self.get(path).as_str().is_some_and(|text| !is_valid(text)) {
            self.error(path, problem, fix);
        }
    }

    /// Records an error if the string at `path` parses as a `T` that `is_valid` rejects.
    pub(crate) fn check_choice<T: FromStr>(
        &mut self,
        path: &str,
        is_valid: impl FnOnce(T) -> bool,
        problem: impl Display,
        fix: impl Display,
    ) {
        if self.parsed(path).is_some_and(|choice| !is_valid(choice)) {
            self.error(path, problem, fix);
        }
    }

    /// Records an error for each field in `paths` that has the same string value as an earlier one.
    pub(crate) fn unique(&mut self, paths: impl IntoIterator<Item = String>) {
        let mut seen = HashMap::new();
        let mut repeated = Vec::new();
        for path in paths {
            let value = self.get(&path);
            if !super::is_set(value) {
                continue;
            }
            match seen.entry(value.as_str().unwrap_or_default()) {
                Entry::Occupied(mut last) => repeated.push((last.insert(path.clone()), path)),
                Entry::Vacant(free) => {
                    free.insert(path);
                }
            }
        }
        for (first, path) in repeated {
            self.error(
                &path,
                format!("is the same as {first}"),
                "use a different value for each",
            );
        }
    }

    /// Checks that no two items of `list` have the same value in `field`.
    pub(crate) fn unique_in(&mut self, list: &str, field: &str) {
        self.unique(
            self.items(list)
                .into_iter()
                .map(|item| format!("{item}.{field}")),
        );
    }
}

/// Adds the problem and the fix of `new` to those of `known`.
fn join(known: &mut Diagnostic, new: &Diagnostic) {
    append_if_new(&mut known.problem, &new.problem);
    append_if_new(&mut known.fix, &new.fix);
}

/// Appends `new` to `known` after a semicolon, unless `known` contains it already.
fn append_if_new(known: &mut String, new: &str) {
    if !known.contains(new) {
        *known = format!("{known}; {new}");
    }
}
