//! Finds which OpenShift release a directory is for. It works without a config, and does not lock
//! the directory, so `pin` and `version` can use it at any time.

use super::{
    config,
    options::{Listener, Options},
    reporter::Reporter,
};
use crate::foundation::{
    environment::Environment, history::Remembered, overrides::Overrides, stream,
};
use asset_graph::{Error, Result, Store};
use install_config::{Architecture, Config, Context, Lint, Loaded, OsImageStream, Pin, Release};
use serde_json::Value;

/// The OpenShift release that an install directory's config, its `release.json` and the environment
/// variables select.
pub struct WantedRelease {
    /// The selected OpenShift release. It is filled in as far as possible even if `error` is set.
    pub release: Release,
    /// The directory's config, if it has a valid one. It says how to reach the registries.
    pub config: Option<Config>,
    /// The content of `release.json`, if the directory has that file.
    pub pin: Option<Pin>,
    /// The errors in the config or in the choice of release, or `None` if there are none.
    pub error: Option<Error>,
    /// The architecture of a pool that names none.
    pub default_architecture: Architecture,
    environment: Environment,
}

impl WantedRelease {
    /// Finds the OpenShift release that a run in `options.dir` would use.
    pub fn find(options: &Options, listener: &dyn Listener) -> Result<Self> {
        Self::read(options, listener, Pin::read(&options.dir)?, false)
    }

    /// Finds the OpenShift release for the `pin` command to write to `release.json`. An existing
    /// `release.json` that is damaged or for another release is not an error, since it will be
    /// replaced.
    pub fn find_for_new_pin(options: &Options, listener: &dyn Listener) -> Result<Self> {
        Self::read(
            options,
            listener,
            Pin::read(&options.dir).unwrap_or_default(),
            true,
        )
    }

    /// Finds the OpenShift release that a run would use if `release.json` held `pin`. The errors and
    /// the release warnings are those of such a run.
    pub fn with_pin(options: &Options, listener: &dyn Listener, pin: &Pin) -> Result<Self> {
        Self::read(options, listener, Some(pin.clone()), false)
    }

    /// Fails if `self.error` casts doubt on which release is meant: it is in a `release*` field, or
    /// is a syntax error. Other errors in the config are ignored.
    pub fn check_release(&self) -> Result<()> {
        let Some(Error::Refused(faults)) = &self.error else {
            return Ok(());
        };
        let mut faults = faults.clone();
        // A syntax error counts too, since a config that cannot be parsed may name any release.
        faults.retain(|fault| {
            fault.field.starts_with("release") || fault.field.is_empty() && fault.line > 0
        });
        if faults.is_empty() {
            Ok(())
        } else {
            Err(Error::Refused(faults))
        }
    }

    /// Returns the boot images of `os_stream`, if `release.json` or `INSTALLER_STREAM` provides
    /// them.
    pub fn known_stream(&self, os_stream: Option<OsImageStream>) -> Result<Option<Value>> {
        self.check_release()?;
        stream::find(self.pin.as_ref(), os_stream, &self.environment)
    }

    fn read(
        options: &Options,
        listener: &dyn Listener,
        pin: Option<Pin>,
        is_pinning: bool,
    ) -> Result<Self> {
        let (overrides, _) =
            Overrides::read(Store::overrides_in(&options.dir), &options.environment)?;
        let variable = |name: &str| options.environment.get(name).map(String::from);
        let program = match Store::remembered_in(&options.dir) {
            Some(map) => Remembered::from_map(map)?.program_defaults(&options.program),
            None => options.program.clone(),
        };
        let context = Context {
            program: program.clone(),
            pin: pin.clone(),
            is_pinning,
            // A pin with the boot images makes a registry login unnecessary, and so the secrets too.
            lacks_secrets: !is_pinning && pin.as_ref().is_some_and(|pin| pin.stream.is_object()),
            ..config::context(options, &overrides, &variable)
        };
        let mut loaded = Loaded::default();
        if config::has_config(&options.dir)? {
            loaded = install_config::load(&config::read(&options.dir)?, &context);
        }
        let release = loaded.release.take().unwrap_or_else(|| {
            let (release, mut chosen) = install_config::load_release(&context);
            chosen.errors.append(&mut loaded.errors);
            loaded = chosen;
            release
        });

        let reporter = Reporter::new(listener, options, &mut loaded);
        let about_release = [Lint::ReleaseMismatch, Lint::ReleaseNotServed].map(Lint::name);
        loaded
            .warnings
            .retain(|warning| about_release.contains(&warning.name));
        reporter.warn(loaded.warnings);
        let error = (!loaded.errors.is_empty()).then_some(Error::Refused(loaded.errors));
        Ok(Self {
            release,
            config: loaded.config,
            pin,
            default_architecture: program.architecture,
            environment: options.environment.clone(),
            error: error.or(reporter.refuse_denied_warnings().err()),
        })
    }
}
