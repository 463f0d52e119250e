//! Runs the check stage on an outcome, and asks git whether it would take a secret.

use super::{
    git::secret_files::{Scope, SecretFiles},
    open::Session,
};
use crate::shared::checks;
use asset_graph::{Error, Outcome, Result};
use install_config::Lint;

impl Session<'_> {
    /// Checks an outcome. Warnings go to the listener, and errors are returned together.
    pub(super) fn check(
        &self,
        outcome: &Outcome,
        secret_files: &SecretFiles,
        scope: Scope,
    ) -> Result<()> {
        let mut findings = checks::run_all(&self.plan, outcome);
        findings.extend(self.missing_manifests());
        findings.extend(self.repeated_secrets());
        for finding in &mut findings {
            // This warning quotes the keys of the user's maps, and a key may be a secret.
            if finding.name == Lint::KubeadmIgnores.name() {
                for text in [&mut finding.problem, &mut finding.fix, &mut finding.field] {
                    *text = self.known_secrets.censor().hide_in(text);
                }
            }
        }
        let mut errors = self.reporter.report(findings);

        let exposure = secret_files.exposure(&self.plan.environment.programs(), scope);
        self.reporter.warn(exposure.warnings);
        // A placeholder for the proxy makes files secret that the real proxy may leave public.
        let mut placeholders = self.placeholder_fields.iter();
        if !placeholders.any(|field| field.starts_with("proxy.")) {
            errors.extend(exposure.refusal);
        }
        if errors.is_empty() {
            return Ok(());
        }
        Err(self.reporter.locate(Error::Refused(errors)))
    }

    /// Returns the first error of the engine: a risk to the identity, a failed asset, or the
    /// conflicts between edits and generated values.
    pub(super) fn require_success(&self, outcome: &Outcome) -> Result<()> {
        let result = outcome.check();
        result.map_err(|error| self.without_secrets(self.reporter.locate(error)))
    }

    /// Hides the known secrets in the places that conflicts name, since a map's key may be one.
    pub(super) fn without_secrets(&self, mut error: Error) -> Error {
        if let Error::Conflicts(conflicts) = &mut error {
            for place in conflicts
                .iter_mut()
                .flat_map(|conflict| &mut conflict.values)
            {
                *place = self.known_secrets.censor().hide_in(place);
            }
        }
        error
    }
}
