//! `validate`: reports what `create` would reject, as text or as JSON, and writes nothing.

use super::json::{Collector, diagnostic};
use crate::{
    cli::{Global, Output, Validate},
    failure::{Failure, Result},
    terminal::{self, Terminal},
    workspace,
};
use cluster_assets::{Access, Diagnostic, Error, Listener, Target};
use install_config::Lint;
use serde_json::{Value, json};

pub(super) fn run(global: &Global, options: &Validate) -> Result {
    let output = options.output;
    match output {
        Output::Text => {
            let is_whole = validate(global, &Terminal)?;
            terminal::check_warnings(global.deny_warnings)?;
            if is_whole {
                tracing::info!("Valid.");
            } else {
                tracing::info!("Valid, but the checks that need the missing secrets were skipped.");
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
    for warning in partly_checked(validation.unchecked) {
        session.warn(warning);
    }
    match Failure::of_all(validation.errors) {
        Some(failure) => Err(failure),
        None => Ok(is_whole),
    }
}

/// Returns a warning for each of the `errors` that only mean that secrets are unavailable.
pub(super) fn partly_checked(errors: Vec<Error>) -> Vec<Diagnostic> {
    let faults = Failure::of_all(errors).map(|failure| failure.faults);
    let as_warning = |mut fault: Diagnostic| {
        if fault.name == "identity" {
            fault.fix =
                "this is expected in CI; elsewhere, pass the secrets file with --secrets".into();
        }
        fault.into_warning(Lint::PartlyChecked.name())
    };
    faults.into_iter().flatten().map(as_warning).collect()
}

/// Runs `validate`, and prints its warnings and errors as JSON on standard output, with nothing on
/// standard error. The exit status is the same as with text output.
fn as_json(global: &Global) -> Result {
    let collector = Collector::silent();
    let mut failure = validate(global, &collector).err();
    let mut faults = collector.warnings();
    if failure.is_none() && global.deny_warnings && !faults.is_empty() {
        failure = Some(Lint::denied().into());
    }
    if let Some(failure) = &mut failure {
        faults.append(&mut failure.faults);
    }
    let faults: Value = faults.iter().map(diagnostic).collect();
    terminal::print(format!(
        "{:#}\n",
        json!({"valid": failure.is_none(), "faults": faults})
    ))?;
    failure.map_or(Ok(()), Err)
}
