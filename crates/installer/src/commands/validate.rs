//! `validate`: reports what `create` would refuse, as text or as JSON, and writes nothing.

use crate::{
    cli::{Global, Output, Validate},
    failure::{Failure, Result},
    terminal::{self, Terminal},
    workspace,
};
use cluster_assets::{Access, Diagnostic, Listener, Target};
use diagnostic::Severity;
use install_config::Lint;
use serde_json::{Value, json};
use std::sync::{Mutex, PoisonError};

pub(super) fn run(global: &Global, options: &Validate) -> Result {
    let output = options.output;
    match output {
        Output::Text => {
            let is_whole = validate(global, &Terminal)?;
            terminal::check_warnings(global.deny_warnings)?;
            if is_whole {
                tracing::info!("Valid.");
            } else {
                tracing::info!("Valid, as far as it can be checked without the missing secrets.");
            }
            Ok(())
        }
        Output::Json => as_json(global),
    }
}

/// Validates the install directory, and fails if `create` would. Returns `false` if some parts
/// could not be checked, as in a git clone that lacks the secrets file.
fn validate(global: &Global, listener: &dyn Listener) -> Result<bool> {
    let session = workspace::open_with(global, Access::Read, Target::UserData.into(), listener)?;
    let validation = session.validate()?;
    let is_whole = validation.unchecked.is_empty();
    for mut fault in Failure::of_all(validation.unchecked)
        .into_iter()
        .flat_map(|failure| failure.faults)
    {
        if fault.name == "identity" {
            fault.fix = "in CI that is as it should be; elsewhere, supply the secrets".into();
        }
        session.warn(fault.into_warning(Lint::PartlyChecked.name()));
    }
    match Failure::of_all(validation.errors) {
        Some(failure) => Err(failure),
        None => Ok(is_whole),
    }
}

/// A [`Listener`] that collects warnings instead of printing them, for the JSON output.
#[derive(Default)]
struct Collector(Mutex<Vec<Diagnostic>>);

impl Listener for Collector {
    fn warning(&self, warning: &Diagnostic) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(warning.clone());
    }
}

/// Runs `validate`, and prints its warnings and errors as JSON on standard output, with nothing on
/// standard error. The exit status is the same as with text output.
fn as_json(global: &Global) -> Result {
    let collector = Collector::default();
    let mut failure = validate(global, &collector).err();
    let mut faults = collector
        .0
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    if failure.is_none() && global.deny_warnings && !faults.is_empty() {
        failure = Some(Lint::denied().into());
    }
    if let Some(failure) = &mut failure {
        faults.append(&mut failure.faults);
    }
    let faults: Value = faults.iter().map(fault_as_json).collect();
    terminal::print(format!(
        "{:#}\n",
        json!({"valid": failure.is_none(), "faults": faults})
    ))?;
    failure.map_or(Ok(()), Err)
}

fn fault_as_json(fault: &Diagnostic) -> Value {
    json!({
        "severity": if fault.severity == Severity::Warning { "warning" } else { "error" },
        "name": fault.name,
        "file": Some(&fault.file).filter(|file| !file.is_empty()),
        "line": Some(fault.line).filter(|line| *line > 0),
        "field": Some(&fault.field).filter(|field| !field.is_empty()),
        "problem": fault.problem,
        "fix": fault.fix,
    })
}
