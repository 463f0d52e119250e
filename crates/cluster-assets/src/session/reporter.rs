use super::options::{Listener, Options};
use asset_graph::{Diagnostic, Error, Result, Severity};
use install_config::{Lint, Loaded, Source};
use std::{cell::Cell, path::PathBuf};

/// Gives faults their lines, and passes on the warnings that the config does not allow.
pub(super) struct Reporter<'a> {
    pub(super) listener: &'a dyn Listener,
    source: Source,
    patch_targets: Vec<String>,
    allowed: Vec<Lint>,
    denies_warnings: bool,
    has_warned: Cell<bool>,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(listener: &'a dyn Listener, options: &Options, loaded: &mut Loaded) -> Self {
        Self {
            listener,
            patch_targets: loaded
                .config
                .iter()
                .flat_map(|config| &config.patches)
                .map(|patch| patch.target.clone())
                .collect(),
            source: std::mem::take(&mut loaded.source),
            allowed: loaded.allowed.clone(),
            denies_warnings: options.deny_warnings,
            has_warned: Cell::new(false),
        }
    }

    pub(super) fn warn(&self, warnings: impl IntoIterator<Item = Diagnostic>) {
        for warning in warnings {
            if self.allowed.iter().all(|lint| lint.name() != warning.name) {
                self.has_warned.set(true);
                self.listener.warning(&self.source.locate(warning));
            }
        }
    }

    /// Gives the warnings to the listener, and returns the errors that the config does not allow.
    pub(super) fn report(&self, findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let (mut errors, warnings): (Vec<_>, _) = findings
            .into_iter()
            .partition(|finding| finding.severity == Severity::Error);
        self.warn(warnings);
        errors.retain(|error| !Lint::find(error.name).is_some_and(|lint| self.allows(lint)));
        errors
    }

    /// The config or the base in which a field is written.
    pub(super) fn file_of(&self, field: &str) -> PathBuf {
        self.source
            .locate(Diagnostic::error("", "").in_field(field))
            .file
            .into()
    }

    pub(super) fn allows(&self, lint: Lint) -> bool {
        self.allowed.contains(&lint)
    }

    pub(super) fn check_warnings(&self) -> Result<()> {
        if self.denies_warnings && self.has_warned.get() {
            return Err(Lint::denied().into());
        }
        Ok(())
    }

    pub(super) fn locate(&self, error: Error) -> Error {
        let Error::Refused(faults) = error else {
            return error;
        };
        Error::Refused(
            faults
                .into_iter()
                .map(|fault| self.source.locate(self.name_patches(fault)))
                .collect(),
        )
    }

    /// A fault in a generated file may come from a patch, which no reset undoes.
    fn name_patches(&self, mut fault: Diagnostic) -> Diagnostic {
        for (index, target) in self.patch_targets.iter().enumerate() {
            if glob::Pattern::new(target).is_ok_and(|pattern| pattern.matches(&fault.file)) {
                let patch = self
                    .source
                    .locate(Diagnostic::error("", "").in_field(format!("patches[{index}]")));
                fault.fix += &format!("; or correct the patch at {}:{}", patch.file, patch.line);
            }
        }
        fault
    }
}
