//! The parts that the JSON output of `create`, `validate`, `status` and `diff` has in common.

use crate::{
    failure::Result,
    suggested_commands,
    terminal::{self, Terminal},
};
use asset_graph::{ConflictingValue, Progress};
use cluster_assets::Listener;
use diagnostic::{Diagnostic, Severity};
use serde_json::{Value, json};
use std::sync::{Mutex, PoisonError};

/// A [`Listener`] that collects warnings for the JSON output.
pub(super) struct Collector {
    warnings: Mutex<Vec<Diagnostic>>,
    /// The listener that also gets the warnings and the progress.
    next: &'static dyn Listener,
}

impl Collector {
    /// Returns a collector that prints nothing.
    pub(super) fn silent() -> Self {
        Self {
            warnings: Mutex::default(),
            next: &(),
        }
    }

    /// Returns a collector that also shows the warnings and the progress on standard error.
    pub(super) fn printing() -> Self {
        Self {
            next: &Terminal,
            ..Self::silent()
        }
    }

    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        self.warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}

impl Listener for Collector {
    fn warning(&self, warning: &Diagnostic) {
        self.next.warning(warning);
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        warnings.push(warning.clone());
    }

    fn progress(&self, progress: Progress) {
        self.next.progress(progress);
    }

    fn finished(&self) {
        self.next.finished();
    }
}

/// Prints `document` with the errors of `result` and the collected warnings added, and returns
/// `result`.
pub(super) fn print(mut document: Value, collector: &Collector, result: Result) -> Result {
    let errors = result
        .as_ref()
        .err()
        .into_iter()
        .flat_map(|failure| &failure.faults);
    document["errors"] = errors.map(diagnostic).collect();
    document["warnings"] = collector.warnings().iter().map(diagnostic).collect();
    terminal::print(format!("{document:#}\n")).and(result)
}

/// Returns the JSON of one error or warning.
pub(super) fn diagnostic(fault: &Diagnostic) -> Value {
    json!({
        "severity": if fault.severity == Severity::Warning { "warning" } else { "error" },
        "name": fault.name,
        "file": Some(&fault.file).filter(|file| !file.is_empty()),
        "line": Some(fault.line).filter(|line| *line > 0),
        "field": Some(&fault.field).filter(|field| !field.is_empty()),
        "problem": fault.problem,
        "fix": suggested_commands::complete(&fault.fix),
    })
}

/// Returns the JSON of a file's conflicts. A version is `null` where the value is absent, and a
/// conflict of the whole file has only a `place`.
pub(super) fn conflicting_values(values: &[ConflictingValue<String>]) -> Value {
    let entry = |ConflictingValue { place, sides }: &ConflictingValue<String>| match sides {
        Some(sides) => {
            json!({"place": place, "base": sides.base, "yours": sides.mine, "generated": sides.new})
        }
        None => json!({"place": place}),
    };
    values.iter().map(entry).collect()
}
