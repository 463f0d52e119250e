//! Opens a [`Session`]: locks the install directory, and reads the config and the state of earlier
//! runs.

use super::{
    build_id, clock, cluster_pin, config, history, installed,
    options::{Listener, Options},
    reporter::Reporter,
    secrets::{self, search::KnownSecrets},
    unsupported,
    upstream::imported::ImportedState,
};
use crate::{
    distributions::openshift::single_node,
    foundation::{
        history::History,
        overrides::Overrides,
        plan::{Invocation, Plan},
        targets::{Target, Targets},
    },
    shared::platforms::facts,
};
use asset_graph::{Access, Diagnostic, Error, Result, Store};
use install_config::{Config, Context, Distribution, FILE_NAME, Pin, Referenced};
use jiff::Timestamp;
use std::sync::Arc;

/// An open install directory: locked against conflicting runs, with its config and state loaded.
///
/// Opening a session writes nothing. [`Session::create`] brings the directory up to date, and
/// [`Session::preview`] and [`Session::validate`] report what that would do. The directory stays
/// locked until the session is dropped.
pub struct Session<'a> {
    pub(super) store: Store,
    pub(super) plan: Plan,
    pub(super) reporter: Reporter<'a>,
    /// The files that the config refers to.
    pub(super) references: Vec<Referenced>,
    /// The secret values in the config, such as the pull secret, which must never be printed.
    pub(super) config_secrets: Vec<String>,
    /// Whether some `node.userData` comes from an environment variable or an encrypted file.
    pub(super) has_confidential_user_data: bool,
    /// The paths of the config fields whose secret is written inline, and not read from a file or
    /// an environment variable.
    pub(super) inline_secret_fields: Vec<String>,
    /// The paths of the config fields whose secret could not be read, and that hold a dummy value
    /// instead.
    pub(super) placeholder_fields: Vec<String>,
    /// The cluster's secrets, used to detect one that has been copied into an otherwise public
    /// file.
    pub(super) known_secrets: Arc<KnownSecrets>,
    /// Whether the program was invoked under the name `openshift-install`.
    pub(super) is_drop_in: bool,
    /// The keys and other state that `import` takes over from openshift-install. `None` for every
    /// other command.
    pub(super) imported: Option<ImportedState>,
}

impl<'a> Session<'a> {
    /// Opens the directory that the options name, and waits if another run is using it.
    ///
    /// The session generates `targets` and also the targets of all earlier runs, whose files would
    /// otherwise be removed. Warnings go to `listener` as they are found.
    pub fn open(
        options: &Options,
        access: Access,
        targets: Targets,
        listener: &'a dyn Listener,
    ) -> Result<Self> {
        config::require(&options.dir)?;
        build_id::start_reading();
        let store = options.open_store(access)?;
        Self::with_store(store, options, access, targets, None, listener)
    }

    /// Opens a session on `store`, an install directory that is already locked. During `import`,
    /// the store may hold a config and a `platform-facts.yaml` that are not on the disk yet.
    pub(super) fn with_store(
        store: Store,
        options: &Options,
        access: Access,
        targets: Targets,
        imported: Option<ImportedState>,
        listener: &'a dyn Listener,
    ) -> Result<Self> {
        let environment = &options.environment;
        let mut unwritten = store.supplied();
        let unwritten_facts = unwritten.remove(facts::FILE_NAME);
        let text = match unwritten.remove(FILE_NAME) {
            Some(text) => text,
            None => config::read(&options.dir)?,
        };
        let lacks_secrets = access == Access::Read && store.lacks_secrets();
        let (mut overrides, mut warnings) = Overrides::read(store.overrides(), environment)?;
        if options.starts_new_cluster {
            overrides.forget_waivers(environment);
        }
        warnings.extend(overrides.remembered_waivers(environment));
        let (now, clock_warning) = clock::overridden(environment)?.unzip();
        let now = now.unwrap_or_else(Timestamp::now);
        let history = history::recall(&store, imported.as_ref(), options.starts_new_cluster)?;
        let pin = Pin::read(&options.dir);
        let program = if history.targets.is_empty() {
            options.program.clone()
        } else {
            history.remembered.program_defaults(&options.program)
        };

        let variable = |name: &str| environment.get(name).map(String::from);
        let context = Context {
            unwritten,
            lacks_secrets: lacks_secrets || options.allow_missing_secrets && access == Access::Read,
            last_version: history.remembered.kubernetes_version.clone(),
            last_roles: history.remembered.last_roles(),
            last_release_image_version: history.remembered.release_image_version.clone(),
            now,
            defaults: history.defaults,
            program: program.clone(),
            pin: pin.clone().unwrap_or_default(),
            known_cluster: cluster_pin::known_cluster(
                cluster_pin::cluster_id(&store),
                &history.remembered,
            ),
            ..config::context(options, &overrides, &variable)
        };
        let mut loaded = install_config::load(&text, &context);
        let reporter = Reporter::new(listener, options, &mut loaded);
        // Whether these are errors is known only once there is a plan.
        let is_undecided =
            |warning: &mut _| loaded.config.is_some() && unsupported::is_machine_setting(warning);
        let machine_settings = loaded.warnings.extract_if(.., is_undecided).collect();
        reporter.warn(warnings.into_iter().chain(loaded.warnings));
        let config = loaded.config.ok_or(Error::Refused(loaded.errors))?;
        // In a directory of another distribution, a file with the pin's name is the user's.
        if config.distribution == Distribution::Openshift {
            pin?;
        }
        overrides.follow(&config);

        let targets = all_targets(&config, targets, &history);
        let referenced = loaded.references.iter().filter(|file| !file.is_base);
        let absent = store.missing_manifests().filter(|_| lacks_secrets);
        let invocation = Invocation {
            dir: options.dir.clone(),
            targets: targets.map_err(|error| reporter.locate(error))?,
            environment: environment.clone(),
            overrides,
            facts: options.facts.clone(),
            unwritten_facts,
            lacks_secrets,
            referenced_files: referenced.map(|file| file.path.clone()).collect(),
            absent_secret_inputs: absent.map(|path| options.dir.join(path)).collect(),
            now,
            is_drop_in: options.is_drop_in,
            program,
        };
        let plan = Plan::new(config, &history, invocation);
        let errors = reporter.report(unsupported::machine_settings(&plan, machine_settings));
        if !errors.is_empty() {
            return Err(Error::Refused(errors));
        }
        // A running cluster refuses `rotate --all` itself, with a more useful message.
        if !options.starts_new_cluster {
            installed::refuse_changes(&plan, &history.remembered)
                .map_err(|error| reporter.locate(error))?;
        }

        let inline_secret_fields = secrets::inputs::real_fields(&plan, loaded.inline_secrets);
        reporter.warn(secrets::inputs::warnings(
            &plan,
            &store,
            &inline_secret_fields,
        ));
        reporter.warn(clock_warning);
        Ok(Self {
            known_secrets: Arc::new(KnownSecrets::new(&plan, &loaded.secrets, &store)),
            store,
            plan,
            reporter,
            references: loaded.references,
            config_secrets: loaded.secrets,
            has_confidential_user_data: loaded.has_confidential_user_data,
            inline_secret_fields,
            placeholder_fields: loaded.placeholders,
            is_drop_in: options.is_drop_in,
            imported,
        })
    }

    /// Returns the run's inputs: the config, the options and the records of earlier runs.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Sends `warning` to the session's listener, unless the config's `allow` list silences it.
    pub fn warn(&self, warning: Diagnostic) {
        self.reporter.warn([warning]);
    }
}

/// Returns the requested targets together with those of earlier runs.
///
/// If an earlier run built the single-node target but the config no longer suits it, ordinary
/// user-data is built instead. It is an error if `requested` has that target and the config does
/// not suit it.
fn all_targets(config: &Config, requested: Targets, history: &History) -> Result<Targets> {
    if requested.contains(Target::SingleNode) {
        single_node::check(config)?;
    }
    let targets = requested.and(history.targets.clone());
    if targets.contains(Target::SingleNode) && single_node::check(config).is_err() {
        return Ok(Target::UserData.into());
    }
    Ok(targets)
}
