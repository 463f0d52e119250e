//! `INSTALLER_NOW`, with which tests set the program's clock.

use crate::foundation::environment::Environment;
use asset_graph::{Diagnostic, Result};
use install_config::Lint;
use jiff::Timestamp;

/// Returns the time that `INSTALLER_NOW` sets and a warning that says so, or `None` if it is unset.
pub(super) fn overridden(environment: &Environment) -> Result<Option<(Timestamp, Diagnostic)>> {
    let Some(text) = environment.get("INSTALLER_NOW") else {
        return Ok(None);
    };
    let now: Timestamp = text.parse().map_err(|cause| {
        let fix = "use a timestamp such as 2030-01-31T12:00:00Z";
        Diagnostic::error("INSTALLER_NOW is not a valid timestamp", fix).caused_by(cause)
    })?;
    let problem = format!("INSTALLER_NOW is set, so {now} is used as the current time");
    let warning = Lint::ClockOverridden.warning(problem, "unset INSTALLER_NOW outside tests");
    Ok(Some((now, warning)))
}
