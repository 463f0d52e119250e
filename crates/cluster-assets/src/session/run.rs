//! A run, from start to end. The rules that make one safe are all here.

use super::{
    confidential,
    expiry::Expiry,
    founding_ca,
    git::{self, Holders, Scope},
    history, installed, lints,
    options::{Choices, Listener, Options},
    planning::{self, PkiFolder},
    reporter::Reporter,
    rotation,
    secret_search::KnownSecrets,
    setup, touched,
    upstream::{
        self,
        file::{LOG, STATE, has_state},
    },
};
use crate::{
    distributions::openshift::single_node,
    foundation::{
        overrides::Overrides,
        plan::Plan,
        targets::{Target, Targets},
    },
    shared::{
        manifests::{extra, shipped::split_all, split::Manifest},
        platforms::{facts, machines},
    },
};
use asset_graph::{
    Access, Diagnostic, Encrypted, Error, FileReport, Graph, Outcome, Request, Result, Rotate,
    Store, create_folders,
};
use install_config::{Distribution, FILE_NAME, Lint, Pin, Referenced};
use jiff::Timestamp;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

/// An install directory, locked and with its config read.
pub struct Session<'a> {
    pub(super) store: Store,
    pub(super) plan: Plan,
    pub(super) reporter: Reporter<'a>,
    /// The files that the config refers to.
    pub(super) references: Vec<Referenced>,
    /// The fields whose secret is written in the config itself.
    pub(super) inline_secrets: Vec<String>,
    pub(super) search: Arc<KnownSecrets>,
    /// The values of the config that no report may show.
    pub(super) secrets: Vec<String>,
    /// The fields whose secret could not be read.
    placeholders: Vec<String>,
    /// Whether this run has the name `openshift-install`.
    is_drop_in: bool,
}

/// What [`Session::create`] has done.
pub struct Created {
    /// What it was given.
    pub plan: Plan,
    /// What became of each file.
    pub outcome: Outcome,
    /// The folder that holds what was replaced on request.
    pub backups: Option<PathBuf>,
    /// The secrets file, if this run began it.
    pub new_identity: Option<PathBuf>,
    /// The user's own manifests that git ignores from now on, since they hold a secret.
    pub ignored_manifests: Vec<String>,
    /// The first of our certificates to expire.
    pub expiry: Option<Expiry>,
    /// Whether it first picked up after an interrupted run. What that changed is not in the outcome.
    pub was_interrupted: bool,
}

impl<'a> Session<'a> {
    /// Waits for other runs, and reads the config. The plan has `targets` and those of all earlier
    /// runs, whose files would otherwise be removed.
    pub fn open(
        options: &Options,
        access: Access,
        targets: Targets,
        listener: &'a dyn Listener,
    ) -> Result<Self> {
        setup::require_config(&options.dir)?;
        setup::prepare_build_id();
        let store = setup::open_store(options, access)?;
        Self::with_store(store, options, access, targets, listener)
    }

    /// Reads the config of a store that is open. It may be among the store's supplied files.
    pub(super) fn with_store(
        store: Store,
        options: &Options,
        access: Access,
        targets: Targets,
        listener: &'a dyn Listener,
    ) -> Result<Self> {
        let mut unwritten = store.supplied();
        let unwritten_facts = unwritten.remove(facts::FILE_NAME);
        let text = match unwritten.remove(FILE_NAME) {
            Some(text) => text,
            None => setup::read_config(&options.dir)?,
        };
        let lacks_secrets = access == Access::Read && store.lacks_secrets();
        let (mut overrides, mut warnings) =
            Overrides::read(store.overrides(), &options.environment)?;
        let (now, clock_warning) = setup::overridden_clock(&options.environment)?.unzip();
        let now = now.unwrap_or_else(Timestamp::now);
        if options.starts_over {
            overrides.forget_waivers(&options.environment);
        }
        warnings.extend(overrides.remembered_waivers(&options.environment));
        let last = history::recall(&store);
        let defaults = history::defaults(&store, &last, options.starts_over);
        let pin = Pin::read(&options.dir);
        let mut loaded = setup::load_config(options, &text, &overrides, |context| {
            context.unwritten = unwritten;
            context.lacks_secrets =
                lacks_secrets || options.spares_secrets && access == Access::Read;
            context.last_version = last.get(history::VERSION).cloned();
            context.now = now;
            context.defaults = defaults;
            context.pin = pin.clone().unwrap_or_default();
        });
        let reporter = Reporter::new(listener, options, &mut loaded);
        warnings.extend(loaded.warnings);
        reporter.warn(warnings);
        let config = loaded.config.ok_or(Error::Refused(loaded.errors))?;

        // Elsewhere a file of that name is the user's own.
        if config.distribution == Distribution::Openshift {
            pin?;
        }
        reporter.warn(overrides.hidden_field(&config, &options.environment));
        overrides.follow(&config);

        let recorded = Targets::recorded(&store)?;
        if targets.contains(Target::SingleNode) {
            single_node::check(&config).map_err(|error| reporter.locate(error))?;
        }
        let mut targets = targets.and(recorded.clone());
        if targets.contains(Target::SingleNode) && single_node::check(&config).is_err() {
            targets = Target::UserData.into();
        }
        let mut plan =
            Plan::for_targets(config, &options.dir, targets, options.environment.clone());
        plan.overrides = overrides;
        plan.facts = options.facts.clone();
        plan.unwritten_facts = unwritten_facts;
        plan.lacks_secrets = lacks_secrets;
        plan.now = now;
        plan.is_before_0_2 = defaults.is_before_0_2;
        plan.seen = history::seen_running(&last).filter(|_| !plan.config.denies_being_installed());
        plan.ca_expiry = founding_ca::recall(&plan, &store, &last);
        plan.is_drop_in =
            last.contains_key(history::DROP_IN) || options.is_drop_in && recorded.is_empty();
        plan.router_ca = last.get(history::ROUTER_CA).cloned().unwrap_or_default();
        plan.founder = history::founder(&last).or(plan.founder);
        if plan.is_drop_in && plan.config.machine_api.is_none() {
            // Once there are files to boot from, no Machines appear unasked.
            plan.has_machine_api = last.contains_key(history::MACHINE_API)
                || !recorded.has_boot_files() && machines::can_be_written(&plan);
        }
        plan.touched_sets = touched::find(&store, &options.dir, &[])?;
        // An installed cluster refuses the rotation itself, which says more.
        if !options.starts_over {
            installed::check_changes(&plan, &last).map_err(|error| reporter.locate(error))?;
        }
        plan.is_stranger = installed::is_stranger(&plan, &store, &recorded, &last);
        reporter.warn(lints::of_store(&plan, &store));
        let inline_secrets = lints::real_secrets(&plan, loaded.inline_secrets);
        reporter.warn(lints::of_secrets(&plan, &inline_secrets));
        reporter.warn(clock_warning);
        Ok(Self {
            search: Arc::new(KnownSecrets::new(
                &plan,
                &lints::without_placeholder(&loaded.secrets),
                &store,
            )),
            inline_secrets,
            store,
            plan,
            reporter,
            references: loaded.references,
            secrets: loaded.secrets,
            placeholders: loaded.placeholders,
            is_drop_in: options.is_drop_in,
        })
    }

    /// All that a run is given.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Gives a warning of the caller's own to the listener, unless the config allows it.
    pub fn warn(&self, warning: Diagnostic) {
        self.reporter.warn([warning]);
    }

    /// Brings the directory up to date: all of it, or on an error none.
    pub fn create(mut self, choices: &Choices) -> Result<Created> {
        let mut outcome = self.dry_run(choices)?;
        let expiry = Expiry::first(&outcome, FileReport::result);
        Expiry::check(expiry.as_ref(), self.plan.now)?;
        self.plan.ca_expiry = founding_ca::after_run(&self.plan, &outcome, &choices.rotate);
        if let Some(time) = self.plan.ca_expiry {
            outcome.remember(history::CA_EXPIRY, time.to_string());
        }
        let (holders, ignored_manifests) = self.keep_secrets_from_git(&mut outcome)?;
        let (dir, programs) = (
            setup::resolve(&self.plan.dir)?,
            self.plan.environment.programs(),
        );
        let will_ignore = !holders.are_outside_git()
            && (self.store.changes_gitignore(&outcome)?
                || holders.has_exposed_file_outside(&dir, &programs));
        let scope = if will_ignore {
            Scope::BeforeIgnoring
        } else {
            Scope::All
        };
        if let Some(refusal) = self.review(&outcome, &holders, scope) {
            return Err(refusal);
        }
        self.reporter.check_warnings()?;

        let secrets = self.store.secrets_path().to_owned();
        let new_identity = (outcome.has_identity() && !secrets.exists()).then_some(secrets);
        if let Some(path) = new_identity.as_ref().filter(|path| !path.starts_with(&dir))
            && !self.store.encrypts_secrets()
            && !self.reporter.allows(Lint::SecretInGit)
        {
            git::ignore_new_identity(&dir, path, &programs)?;
        }
        let was_interrupted = self.store.was_interrupted();
        let backups = self.store.commit(&outcome)?;
        if will_ignore {
            self.reporter
                .warn(holders.exposure(&programs, Scope::AfterIgnoring).warnings);
        }
        for folder in self.plan.manifest_folders() {
            let folder = self.plan.dir.join(folder);
            // An empty folder only invites the user's manifests, so the run has succeeded without it.
            if let Err(error) = create_folders(&folder) {
                tracing::info!("cannot create {}: {error}", folder.display());
            }
        }
        if self.plan.is_openshift() {
            upstream::summary::write(&self.plan, &outcome, &self.secrets, self.is_drop_in)
                .map_err(|error| {
                    Error::failed(format!(
                        "{error}; all other files are written: run the same command again"
                    ))
                })?;
        }
        Ok(Created {
            plan: self.plan,
            outcome,
            backups,
            new_identity,
            ignored_manifests,
            expiry,
            was_interrupted,
        })
    }

    /// What [`Session::create`] would write, or the first error or the conflicts.
    pub fn dry_run(&self, choices: &Choices) -> Result<Outcome> {
        let outcome = self.run(choices)?;
        if let Some(guard) = outcome.guards.first() {
            return Err(guard.clone().into());
        }
        if let Some((_, error)) = outcome.errors().next() {
            return Err(self.reporter.locate(error.clone()));
        }
        outcome
            .check()
            .map_err(|error| self.without_secrets(error))?;
        Ok(outcome)
    }

    /// Hides each known secret in the places that a conflict names, since one may be a map's key.
    pub(super) fn without_secrets(&self, mut error: Error) -> Error {
        if let Error::Conflicts(conflicts) = &mut error {
            for value in conflicts
                .iter_mut()
                .flat_map(|conflict| &mut conflict.values)
            {
                *value = self.search.censor().hide_in(value);
            }
        }
        error
    }

    /// Moves the identity to `state/secrets.sops.json`, by the user's `.sops.yaml`.
    pub fn encrypt(self) -> Result<Encrypted> {
        self.reporter.check_warnings()?;
        self.store.encrypt(&self.plan.request().deny)
    }

    /// Writes what is absent from `path`, or else from `pki.folder`. Git ignores its keys first.
    pub fn create_pki(self, path: Option<&Path>) -> Result<PkiFolder> {
        let Some(path) = path.map(Path::to_owned).or(self.plan.pki_folder()) else {
            let fix = "add pki: {folder: ./pki}, or name a folder with --path";
            return Err(Diagnostic::error("the config has no pki.folder", fix).into());
        };
        self.reporter.check_warnings()?;
        self.ignore_before_any_run(&path)?;
        let mut folder = planning::write_pki(Some(&self.plan), &path)?;
        self.reporter.warn(std::mem::take(&mut folder.warnings));
        self.reporter.check_warnings()?;
        Ok(folder)
    }

    /// Works out what a run would do. The public methods differ only in what they do with that.
    pub(super) fn run(&self, choices: &Choices) -> Result<Outcome> {
        rotation::check(&self.plan, &choices.rotate)
            .map_err(|error| self.reporter.locate(error))?;
        let plan = match (&choices.rotate, &choices.heritage) {
            (Rotate::All, _) => &self.plan.starting_over(),
            (_, Some(heritage)) => &self.plan.trusting(&heritage.router_ca),
            _ => &self.plan,
        };
        self.reporter.warn(history::founder_gone(plan));
        let outcome = self.evaluate(plan, choices)?;
        let released = touched::released(&plan.touched_sets, &outcome);
        if released.is_empty() {
            return Ok(outcome);
        }
        // Otherwise it would be the next run that numbers the MachineSets anew.
        let mut choices = choices.clone();
        choices.reset.extend(released);
        self.evaluate(plan, &choices)
    }

    fn evaluate(&self, plan: &Plan, choices: &Choices) -> Result<Outcome> {
        let plan = if choices.reset.is_empty() {
            plan
        } else {
            &plan.with_touched(touched::find(&self.store, &plan.dir, &choices.reset)?)
        };
        let graph = plan.graph()?;
        let request = self.request(plan, choices, &graph)?;
        let listener = self.reporter.listener;
        let outcome = self
            .store
            .run(&graph, &request, &|progress| listener.progress(progress));
        listener.finished();
        outcome.map_err(|error| self.reporter.locate(extra::explain_clash(error)))
    }

    fn request(&self, plan: &Plan, choices: &Choices, graph: &Graph) -> Result<Request> {
        if !choices.reset.is_empty() && self.plan.targets.is_empty() {
            let problem = "nothing has been generated here, so there is nothing to reset";
            return Err(Diagnostic::error(problem, "check --dir").into());
        }
        let mut request = plan.request();
        request.build = setup::BUILD_ID.clone();
        request.stand_ins = self.plan.lacks_secrets;
        self.add_inputs(&mut request)?;
        if !self.reporter.allows(Lint::SecretInGit) {
            request.secret_search = Some(self.search.clone());
        }
        request.keep_identity = choices.keep_identity;
        request.prefer = choices.prefer;
        request.reset = choices.reset.clone();
        request.rotate = choices.rotate.clone();
        if let Some(heritage) = &choices.heritage {
            request.foreign.clear();
            request.inherited = heritage.identity.clone();
            request.deleted = heritage.deleted.clone();
            request.taken_over = heritage.taken_over.clone();
        }
        if self.is_drop_in || plan.is_drop_in || has_state(&plan.dir)? {
            request.deny.extend([STATE, LOG].map(String::from));
        }
        if let Rotate::Named(names) = &mut request.rotate {
            request.accepted_pins = rotation::take_folder_authorities(plan, &self.store, names);
            for name in names {
                *name = rotation::identity_part(plan, graph, name)?;
            }
        }
        Ok(request)
    }

    fn add_inputs(&self, request: &mut Request) -> Result<()> {
        let dir = setup::resolve(&self.plan.dir)?;
        for path in self.plan.facts.iter().chain([&dir.join(FILE_NAME)]) {
            request.inputs.push(setup::resolve(path)?);
        }
        for reference in &self.references {
            let path = setup::resolve(&reference.path)?;
            // A clone needs the file, even if it lies where secrets are written.
            if let Ok(below) = path.strip_prefix(&dir)
                && (reference.is_encrypted || !reference.is_secret)
            {
                request.share.push(below.display().to_string());
            }
            if let Some(text) = &reference.decrypted {
                request.confidential.extend(confidential::traces(text));
            }
            request.inputs.push(path);
        }
        Ok(())
    }

    /// Gives the warnings about an outcome, and returns the errors that keep it from being written.
    pub(super) fn review(
        &self,
        outcome: &Outcome,
        holders: &Holders,
        scope: Scope,
    ) -> Option<Error> {
        let mut findings = lints::of_outcome(&self.plan, outcome);
        findings.extend(installed::without_identity(&self.plan));
        findings.extend(installed::role_edits_not_applied(&self.plan, outcome));
        findings.extend(self.missing_manifests());
        findings.extend(self.repeated_secrets());
        findings.extend(founding_ca::warning(&self.plan));
        // This warning names the keys of the user's maps.
        for finding in findings
            .iter_mut()
            .filter(|own| own.name == Lint::KubeadmIgnores.name())
        {
            for text in [&mut finding.problem, &mut finding.fix, &mut finding.field] {
                *text = self.search.censor().hide_in(text);
            }
        }
        let mut errors = self.reporter.report(findings);
        self.reporter
            .warn(installed::manifests_not_applied(&self.plan, outcome));
        self.reporter
            .warn(installed::init_not_applied(&self.plan, outcome));
        let exposure = holders.exposure(&self.plan.environment.programs(), scope);
        self.reporter.warn(exposure.warnings);
        // Whether the real proxy has a password is not known.
        let is_guess = self
            .placeholders
            .iter()
            .any(|field| field.starts_with("proxy."));
        errors.extend(exposure.refusal.filter(|_| !is_guess));
        (!errors.is_empty()).then(|| self.reporter.locate(Error::Refused(errors)))
    }

    /// The asset that does this cannot run if any manifest is missing, as without credentials.
    pub(super) fn manifests(&self, outcome: &Outcome) -> Result<Vec<Manifest>> {
        let mut files = BTreeMap::from_iter(outcome.added_files().iter());
        for file in &outcome.files {
            files.extend(file.result().map(|bytes| (file.path.as_str(), bytes)));
        }
        files.retain(|path, _| {
            let folder = path.split('/').next().unwrap_or(path);
            self.plan.manifest_folders().contains(&folder)
        });
        split_all(files)
    }
}
