//! Finds which release a directory means, with or without a config, and without its lock.

use super::{
    options::{Listener, Options},
    reporter::Reporter,
    setup,
};
use crate::foundation::{environment::Environment, overrides::Overrides, stream};
use asset_graph::{Error, Result, Store};
use install_config::{Config, Context, Lint, Loaded, Pin, Release};
use serde_json::Value;

/// The release that a directory and the variables name.
pub struct Wanted {
    /// As far as it can be told, even if there are errors.
    pub release: Release,
    /// The directory's, if it is valid. It says how registries are reached.
    pub config: Option<Config>,
    /// What `release.json` holds.
    pub pin: Option<Pin>,
    /// What is wrong with the config, or with the choice of the release.
    pub error: Option<Error>,
    environment: Environment,
}

impl Wanted {
    /// As a run would choose it.
    pub fn find(options: &Options, listener: &dyn Listener) -> Result<Self> {
        Self::read(options, listener, Pin::read(&options.dir)?, false)
    }

    /// For a new pin, which replaces an old one that is damaged or of another release.
    pub fn find_anew(options: &Options, listener: &dyn Listener) -> Result<Self> {
        Self::read(
            options,
            listener,
            Pin::read(&options.dir).unwrap_or_default(),
            true,
        )
    }

    /// Gives the warnings that a run would give of this pin, and fails if a run would refuse it.
    pub fn check_pin(options: &Options, listener: &dyn Listener, pin: &Pin) -> Result<()> {
        Self::read(options, listener, Some(pin.clone()), false)?
            .error
            .map_or(Ok(()), Err)
    }

    /// Fails if the error is about the release itself, and not about the rest of the config.
    pub fn check_release(&self) -> Result<()> {
        let Some(Error::Refused(faults)) = &self.error else {
            return Ok(());
        };
        let mut faults = faults.clone();
        // A text that cannot be parsed may name any release.
        faults.retain(|fault| {
            fault.field.starts_with("release") || fault.field.is_empty() && fault.line > 0
        });
        if faults.is_empty() {
            Ok(())
        } else {
            Err(Error::Refused(faults))
        }
    }

    /// The boot images, if `release.json` or `INSTALLER_STREAM` has them.
    pub fn known_stream(&self) -> Result<Option<Value>> {
        self.check_release()?;
        stream::known(self.pin.as_ref(), &self.environment)
    }

    fn read(
        options: &Options,
        listener: &dyn Listener,
        pin: Option<Pin>,
        is_pinning: bool,
    ) -> Result<Self> {
        let (overrides, _) =
            Overrides::read(Store::overrides_in(&options.dir), &options.environment)?;
        let adjust = |context: &mut Context| {
            context.pin = pin.clone();
            context.is_pinning = is_pinning;
            // With a pin, no registry is asked, so no secret is needed.
            context.lacks_secrets =
                !is_pinning && pin.as_ref().is_some_and(|pin| pin.stream.is_object());
        };
        let mut loaded = Loaded::default();
        if setup::has_config(&options.dir)? {
            let text = setup::read_config(&options.dir)?;
            loaded = setup::load_config(options, &text, &overrides, adjust);
        }
        let release = loaded.release.take().unwrap_or_else(|| {
            let variable = |name: &str| options.environment.get(name).map(String::from);
            let mut context = Context::new(&options.dir);
            context.environment = &variable;
            overrides.inform(&mut context);
            adjust(&mut context);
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
        if let Some(config) = &loaded.config {
            reporter.warn(overrides.hidden_field(config, &options.environment));
        }
        let error = (!loaded.errors.is_empty()).then_some(Error::Refused(loaded.errors));
        Ok(Self {
            release,
            config: loaded.config,
            pin,
            environment: options.environment.clone(),
            error: error.or(reporter.check_warnings().err()),
        })
    }
}
