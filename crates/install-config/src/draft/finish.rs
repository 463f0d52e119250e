//! Turns a fully validated [`Draft`] into the result of loading, a [`Loaded`].

use super::Draft;
use crate::{config::Config, loaded::Loaded, release::Release, source::Source};
use diagnostic::Diagnostic;
use std::collections::BTreeSet;

impl Draft {
    /// Ends validation, and returns the checked config or its errors. Each diagnostic gets its file
    /// and line from `source`, the config's text.
    pub(crate) fn finish(mut self, mut source: Source) -> Loaded {
        self.warnings
            .retain(|(_, lint), _| !self.allowed.contains(lint));
        let config = self.config();
        let release = self.chosen_release();
        let errors = std::mem::take(&mut self.errors);
        source.places = self.places;
        source.origins = self.described.origins;
        source.mask(self.masked);
        let (errors, warnings) = (
            by_line(&source, errors.into_values()),
            by_line(&source, self.warnings.into_values()),
        );
        Loaded {
            config,
            release,
            errors,
            warnings,
            allowed: self.allowed.into_iter().collect(),
            inline_secrets: self.inline_secrets,
            references: self.references,
            secrets: self.secrets,
            has_confidential_user_data: self
                .from_secret_store
                .iter()
                .any(|(path, is_confidential)| *is_confidential && path.ends_with(".userData")),
            placeholders: self.placeholders,
            source,
        }
    }

    /// Returns the chosen OpenShift release, and a [`Loaded`] with only the errors and warnings. It
    /// is for a directory without a config, so the diagnostics get no line numbers.
    pub(crate) fn into_release(self) -> (Release, Loaded) {
        let loaded = Loaded {
            errors: self.errors.into_values().collect(),
            warnings: self.warnings.into_values().collect(),
            allowed: self.allowed.into_iter().collect(),
            ..Loaded::default()
        };
        (self.release, loaded)
    }

    /// Returns the OpenShift release, or `None` if validation did not choose one.
    fn chosen_release(&self) -> Option<Release> {
        (!self.release.image.is_empty()).then(|| self.release.clone())
    }

    /// Moves the validated values into a [`Config`]. Returns `None` if there are errors; a failure
    /// to deserialize is recorded as one.
    fn config(&mut self) -> Option<Config> {
        if !self.errors.is_empty() {
            return None;
        }
        match Config::from_checked(self.value.take(), self.chosen_release()) {
            Ok(mut config) => {
                self.finish_additions(&mut config);
                config.networking.is_machine_network_default = !self.names_machine_network();
                // With `gated-field` allowed, the cluster's stream may not be the one asked for.
                self.release.asked_os_stream = config.os_stream();
                Some(config)
            }
            Err(error) => {
                let fix = "report this as a bug, and include the config without its secrets";
                self.error("", format!("cannot be used: {error}"), fix);
                None
            }
        }
    }
}

/// Gives each diagnostic its file and line in `source`, and sorts by those. It drops the repeats
/// that arise when hosts inherit a problem from their pool's `node`.
fn by_line(source: &Source, diagnostics: impl Iterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<Diagnostic> = diagnostics
        .map(|diagnostic| source.place(diagnostic))
        .collect();
    // A problem in a pool's `node` recurs in each host that inherits it, and is reported once.
    let is_of_host = |diagnostic: &Diagnostic| {
        diagnostic.field.contains(".hosts[") && diagnostic.field.contains("].node.")
    };
    diagnostics.sort_by_cached_key(|diagnostic| {
        (
            diagnostic.file.clone(),
            diagnostic.line,
            is_of_host(diagnostic),
        )
    });
    // For a host of another file, the diagnostic names the pool's own field.
    let mut seen = BTreeSet::new();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.name, diagnostic.to_string())));
    let mut seen = BTreeSet::new();
    diagnostics.retain(|diagnostic| {
        let below_node = diagnostic.field.rsplit(".node.").next().map(String::from);
        seen.insert((diagnostic.line, below_node, diagnostic.problem.clone()))
            || !is_of_host(diagnostic)
    });
    diagnostics
}
