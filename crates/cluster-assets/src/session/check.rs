//! Checks a run's generated files for mistakes, and checks that git would not commit a secret.

use super::{
    git::secret_files::{Scope, SecretFiles},
    open::Session,
};
use crate::shared::checks::{self, Findings};
use asset_graph::{Error, Outcome, Result};
use install_config::Lint;

impl Session<'_> {
    /// Runs every check on the generated files in `outcome`, and asks git whether any of
    /// `secret_files` could be committed. Warnings go to the session's listener, and all errors are
    /// returned as one. The result says whether the checks of the files' content found nothing,
    /// not even something that is allowed.
    pub(super) fn check(
        &self,
        outcome: &Outcome,
        secret_files: &SecretFiles,
        scope: Scope,
    ) -> Result<bool> {
        let Findings {
            diagnostics: mut findings,
            is_content_clean,
        } = checks::run_all(&self.plan, outcome);
        findings.extend(self.missing_manifests());
        findings.extend(self.repeated_secrets());
        // A finding may quote the keys of the user's maps, and a key may be a secret.
        for finding in &mut findings {
            if !finding.pointer.is_empty() || finding.name == Lint::KubeadmIgnores.name() {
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
            return Ok(is_content_clean);
        }
        Err(self.reporter.locate(Error::Refused(errors)))
    }

    /// Fails if generating the files did not succeed. It reports the first of: a problem with the
    /// cluster's stored keys and IDs, a failed asset, and conflicts between the user's edits and
    /// newly generated values.
    pub(super) fn require_success(&self, outcome: &Outcome) -> Result<()> {
        outcome.check().map_err(|error| match error {
            Error::Conflicts(_) => self.conflict_error(outcome),
            other => self.reporter.locate(other),
        })
    }
}
