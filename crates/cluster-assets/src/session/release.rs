//! Finds which OpenShift release a directory is for. It works without a config, and does not lock
//! the directory, so `pin` and `version` can use it at any time.

use super::{
    cluster_pin, config,
    options::{Listener, Options},
    reporter::Reporter,
};
use crate::distributions::openshift::install_record;
use crate::foundation::{
    environment::Environment,
    history::{Remembered, SeenRunning},
    overrides::Overrides,
    stream,
};
use asset_graph::{Access, Diagnostic, Error, Result, Store};
use install_config::{
    Architecture, Config, Context, Defaults, InstalledRelease, Lint, Loaded, OsImageStream, Pin,
    Release,
};
use serde_json::Value;

/// The OpenShift release that an install directory's config, its `release.json` and the environment
/// variables select.
pub struct WantedRelease {
    /// The selected OpenShift release. It is filled in as far as possible even if `error` is set.
    /// After `pin --from-cluster`, it is the one that the cluster runs.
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

/// What the release is needed for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// A run that uses `release.json` as it is.
    Run,
    /// `pin`, which replaces `release.json`.
    NewPin,
    /// `pin --from-cluster`, which has just read the new `release.json` from the running cluster.
    ClusterPin,
}

impl WantedRelease {
    /// Finds the OpenShift release that a run in `options.dir` would use.
    pub fn find(options: &Options, listener: &dyn Listener) -> Result<Self> {
        Self::read(options, listener, Pin::read(&options.dir)?, Purpose::Run)
    }

    /// Finds the OpenShift release for the `pin` command to write to `release.json`. An existing
    /// `release.json` that is damaged or for another release is not an error, since it will be
    /// replaced.
    pub fn find_for_new_pin(options: &Options, listener: &dyn Listener) -> Result<Self> {
        Self::read(
            options,
            listener,
            Pin::read(&options.dir).unwrap_or_default(),
            Purpose::NewPin,
        )
    }

    /// Finds the OpenShift release that a run would use if `release.json` held `pin`. The errors and
    /// the release warnings are those of such a run.
    pub fn with_pin(options: &Options, listener: &dyn Listener, pin: &Pin) -> Result<Self> {
        Self::read(options, listener, Some(pin.clone()), Purpose::Run)
    }

    /// Returns the config as a run will read it once `pin`, which is the running cluster's, has been
    /// recorded. Fails if that run would refuse the config, or would not use `pin`.
    pub fn config_for_cluster(
        options: &Options,
        listener: &dyn Listener,
        pin: &Pin,
    ) -> Result<Config> {
        let wanted = Self::read(options, listener, Some(pin.clone()), Purpose::ClusterPin)?;
        let error = match (wanted.config, wanted.error) {
            (Some(config), _) if config.denies_being_installed() => Diagnostic::error(
                "is false, so the files are generated for a new cluster and would not use the \
                 running cluster's CA",
                "set it to true, then run this command again",
            )
            .in_field("installed"),
            (_, Some(error)) => return Err(error),
            (Some(config), None) if config.release.is_some() => return Ok(config),
            _ => Diagnostic::error("does not describe an OpenShift cluster", "check --dir"),
        };
        Err(error.in_file(install_config::FILE_NAME).into())
    }

    /// Returns the release for which the last run made the manifests, or `None` if that cannot be
    /// told.
    pub fn of_manifests(options: &Options) -> Result<Option<InstalledRelease>> {
        let version = install_record::last_version(&options.open_store(Access::Read)?);
        // The config and release.json may have changed since that run, or be damaged.
        let wanted = Self::find(options, &()).ok();
        let pin = wanted.as_ref().and_then(|wanted| wanted.pin.as_ref());
        let recorded = pin.and_then(|pin| pin.cluster.as_ref()?.installed.clone());
        let is_recorded = |version: &String| recorded.iter().any(|it| it.version == *version);
        let Some(version) = version.filter(|version| !is_recorded(version)) else {
            return Ok(recorded);
        };
        let release = wanted.map(|wanted| wanted.release);
        let image = release
            .filter(|it| it.version == version)
            .map(|it| it.image);
        Ok(Some(InstalledRelease { version, image }).filter(InstalledRelease::is_valid))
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
        purpose: Purpose,
    ) -> Result<Self> {
        let is_pinning = purpose == Purpose::NewPin;
        let (overrides, _) =
            Overrides::read(Store::overrides_in(&options.dir), &options.environment)?;
        let variable = |name: &str| options.environment.get(name).map(String::from);
        let remembered = Store::remembered_in(&options.dir)
            .map(Remembered::from_map)
            .transpose()?;
        let mut context = context_without_lock(options, &overrides, &variable, remembered.as_ref());
        let remembered = remembered.unwrap_or_default();
        let cluster = pin.as_ref().and_then(|pin| pin.cluster.as_ref());
        if let Some(cluster) = cluster.filter(|_| purpose == Purpose::ClusterPin) {
            context.known_cluster.id = Some(cluster.id.clone());
            context.known_cluster.was_seen_running = true;
        }
        let context = Context {
            pin: pin.clone(),
            is_pinning,
            // A pin with the boot images makes a registry login unnecessary, and so the secrets too.
            lacks_secrets: purpose == Purpose::ClusterPin
                || !is_pinning && pin.as_ref().is_some_and(|pin| pin.stream.is_object()),
            ..context
        };
        let mut loaded = Loaded::default();
        if config::has_config(&options.dir)? {
            loaded = install_config::load(&config::read(&options.dir)?, &context);
        }
        let release = loaded.release.take().unwrap_or_else(|| {
            let (release, mut chosen) = install_config::load_release(&context);
            chosen.errors.append(&mut loaded.errors);
            chosen.config = loaded.config.take();
            loaded = chosen;
            release
        });

        let reporter = Reporter::new(listener, options, &mut loaded);
        let about_release = [Lint::ReleaseMismatch, Lint::ReleaseNotServed].map(Lint::name);
        loaded
            .warnings
            .retain(|warning| about_release.contains(&warning.name));
        reporter.warn(loaded.warnings);
        if is_pinning && let Some(config) = &loaded.config {
            let lost = cluster_pin::lost_section(config, remembered.cluster_pin);
            loaded.errors.extend(reporter.report(Vec::from_iter(lost)));
        }
        let error = (!loaded.errors.is_empty()).then_some(Error::Refused(loaded.errors));
        Ok(Self {
            release: release.current().clone(),
            config: loaded.config,
            pin,
            default_architecture: context.program.architecture,
            environment: options.environment.clone(),
            error: error.or(reporter.refuse_denied_warnings().err()),
        })
    }
}

/// Returns the settings for loading the config in a command that takes no lock. `remembered` is what
/// the last run has saved, if there was one.
pub(super) fn context_without_lock<'a>(
    options: &'a Options,
    overrides: &Overrides,
    variable: &'a dyn Fn(&str) -> Option<String>,
    remembered: Option<&Remembered>,
) -> Context<'a> {
    let program = match remembered {
        Some(remembered) => remembered.program_defaults(&options.program),
        None => options.program.clone(),
    };
    let remembered = remembered.cloned().unwrap_or_default();
    let cluster_id = cluster_pin::cluster_id_in(&options.dir);
    Context {
        program,
        known_cluster: cluster_pin::known_cluster(cluster_id, &remembered),
        defaults: Defaults {
            installed: remembered.seen_running == Some(SeenRunning::Installed),
            ..Defaults::default()
        },
        last_release_image_version: remembered.release_image_version,
        ..config::context(options, overrides, variable)
    }
}
