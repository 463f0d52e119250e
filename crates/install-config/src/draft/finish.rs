//! Turns a draft to which every rule has been applied into a [`Loaded`].

use super::Draft;
use crate::{config::Config, loaded::Loaded, release::Release, source::Source};
use diagnostic::Diagnostic;
use std::collections::BTreeSet;

impl Draft {
    pub(crate) fn finish(mut self, mut source: Source) -> Loaded {
        self.warnings
            .retain(|(_, lint), _| !self.allowed.contains(lint));
        let config = self.config();
        let release = self.chosen_release();
        let errors = std::mem::take(&mut self.errors);
        source.places = self.places;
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
            placeholders: self.placeholders,
            source,
        }
    }

    /// With no text, the faults have no place.
    pub(crate) fn into_release(self) -> (Release, Loaded) {
        let loaded = Loaded {
            errors: self.errors.into_values().collect(),
            warnings: self.warnings.into_values().collect(),
            ..Loaded::default()
        };
        (self.release, loaded)
    }

    fn chosen_release(&self) -> Option<Release> {
        (!self.release.image.is_empty()).then(|| self.release.clone())
    }

    fn config(&mut self) -> Option<Config> {
        if !self.errors.is_empty() {
            return None;
        }
        match Config::from_checked(self.value.take(), self.chosen_release()) {
            Ok(mut config) => {
                config.networking.is_machine_network_default = !self.names_machine_network();
                Some(config)
            }
            Err(error) => {
                let fix = "report this as a bug, with the config less its secrets";
                self.error("", format!("cannot be used: {error}"), fix);
                None
            }
        }
    }
}

fn by_line(source: &Source, faults: impl Iterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut faults: Vec<Diagnostic> = faults.map(|fault| source.place(fault)).collect();
    // A fault in what hosts inherit is said once.
    let is_of_host =
        |fault: &Diagnostic| fault.field.contains(".hosts[") && fault.field.contains("].node.");
    faults.sort_by_cached_key(|fault| (fault.file.clone(), fault.line, is_of_host(fault)));
    let mut said = BTreeSet::new();
    faults.retain(|fault| {
        let own_part = fault.field.rsplit(".node.").next().map(String::from);
        said.insert((fault.line, own_part, fault.problem.clone())) || !is_of_host(fault)
    });
    faults
}
