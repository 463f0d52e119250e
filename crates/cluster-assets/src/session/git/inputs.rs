//! Finds which of the user's input files hold a secret, and has git ignore those.

use super::secret_files::{InputFiles, SecretFiles};
use crate::{
    foundation::{parallel, pki_folder::keys_in},
    session::{open::Session, paths},
    shared::{
        manifests::{
            added, butane::machine_config_files, original::Original,
            patches::checks::fields_with_secrets, source_file::InputFile,
        },
        nodes::machine,
        platforms::credentials,
    },
};
use asset_graph::{Diagnostic, Outcome, Result, exclude_from_git, is_file, read_regular_file};
use install_config::{AGENT_FILE_NAME, FILE_NAME, Lint, Referenced};
use programs::sops;
use std::{
    cell::LazyCell,
    collections::BTreeSet,
    path::{Path, PathBuf},
};
use user_data::contents::{Contents, Entry};

impl Session<'_> {
    /// Marks in `outcome` the input files that hold a secret, so that writing it makes git ignore
    /// them. Returns the input and generated files that hold a secret, and the paths of the user's
    /// manifests that are newly ignored.
    pub(in crate::session) fn keep_secrets_from_git(
        &self,
        outcome: &mut Outcome,
    ) -> Result<(SecretFiles, Vec<String>)> {
        let is_allowed = self.reporter.allows(Lint::SecretInGit);
        let manifests = self.manifest_inputs(outcome)?;
        let mut inputs = joined(manifests.clone(), self.other_inputs()?);
        let secret_files = self.secret_files_with(&inputs, outcome);
        inputs.extend(
            self.configs_with_secrets(outcome)?
                .into_iter()
                .map(|path| (path, true)),
        );
        let hides_agent_config = inputs.get(&self.plan.dir.join(AGENT_FILE_NAME)) == Some(&true);
        inputs.insert(
            self.store.secrets_path().into(),
            !self.store.encrypts_secrets(),
        );
        for (path, is_secret) in paths::resolve_all(inputs.keys())?
            .into_iter()
            .zip(inputs.into_values())
        {
            outcome.note_input(path, is_secret && !is_allowed);
        }

        let mut ignored = BTreeSet::new();
        for (path, _) in manifests
            .iter()
            .filter(|(_, is_secret)| **is_secret && !is_allowed)
        {
            // The lock holds no absolute path.
            ignored.extend(
                path.strip_prefix(&self.plan.dir)
                    .map(|name| name.display().to_string()),
            );
        }
        // A clone that lacks this file would remove its hosts.
        ignored.extend((hides_agent_config && !is_allowed).then(|| AGENT_FILE_NAME.into()));
        let mut missing = self.wanted_but_missing();
        missing.retain(|_| !self.reporter.allows(Lint::SecretDeleted));
        let mut newly_ignored = outcome.list_ignored_manifests(ignored, missing);
        // Its secret has a warning of its own.
        newly_ignored.retain(|path| path != AGENT_FILE_NAME);
        Ok((secret_files, newly_ignored))
    }

    /// Tells git to ignore the keys in `pki_folder` and the secret files that the config refers to.
    /// `create pki` needs this, since it skips the normal write step that updates the ignore rules.
    pub(in crate::session) fn ignore_before_any_run(&self, pki_folder: &Path) -> Result<()> {
        let dir = paths::resolve(&self.plan.dir)?;
        let (mut inside, mut outside) = (self.plan.keys_to_ignore(pki_folder), InputFiles::new());
        let is_wanted = !self.reporter.allows(Lint::SecretInGit);
        for (path, _) in self
            .other_inputs()?
            .into_iter()
            .filter(|(_, is_secret)| *is_secret && is_wanted)
        {
            let path = paths::resolve(&path)?;
            match path.strip_prefix(&dir) {
                Ok(name) => inside.push(name.display().to_string()),
                Err(_) => outside.extend([(path, true)]),
            }
        }
        exclude_from_git(&dir, &outside, &self.plan.environment.programs());
        self.store.ignore(&inside)
    }

    /// Returns the input and generated files that hold a secret, without changing what git will
    /// ignore.
    pub(in crate::session) fn secret_files(&self, outcome: &Outcome) -> Result<SecretFiles> {
        let inputs = joined(self.manifest_inputs(outcome)?, self.other_inputs()?);
        Ok(self.secret_files_with(&inputs, outcome))
    }

    fn secret_files_with(&self, inputs: &InputFiles, outcome: &Outcome) -> SecretFiles {
        // A user who allows secrets in git, as with git-crypt, allows their replacements too.
        let renews_keys =
            self.store.changes_keys(outcome) && !self.reporter.allows(Lint::SecretInGit);
        SecretFiles::find(&self.plan, &self.store, inputs, outcome, renews_keys)
    }

    /// Whether a file holds a secret and is not encrypted with sops.
    fn holds_plain_secret(&self, bytes: &[u8]) -> bool {
        !sops::is_encrypted(bytes) && self.known_secrets.finds_any_secret(bytes)
    }

    /// Lists the manifests that the user has added, the files that manifests are made from, and
    /// those in the trees of a Butane `userData`, each with whether it holds an unencrypted secret.
    fn manifest_inputs(&self, outcome: &Outcome) -> Result<InputFiles> {
        let (added, known) = (outcome.added_files(), &self.known_secrets);
        let (dir, files) = (&self.plan.dir, Vec::from_iter(added.iter()));
        let searched = parallel::map(&files, |(path, bytes)| {
            let is_encrypted = added.is_secret(path);
            (
                dir.join(path),
                !is_encrypted && known.finds_any_secret(bytes),
            )
        });
        let mut inputs = InputFiles::from_iter(searched);
        let private = LazyCell::new(|| self.private_in_machine_configs(outcome));
        for file in self.source_files() {
            if let Some(bytes) = content_of(&file.path)? {
                let is_secret = file.is_secret
                    || self.holds_plain_secret(&bytes)
                    || file.is_embedded && private.contains(&bytes);
                *inputs.entry(file.path).or_default() |= is_secret;
            }
        }
        let trees = self.user_data_trees();
        if !trees.is_empty() {
            let others = self.other_inputs()?.into_iter();
            inputs
                .extend(others.filter(|(path, _)| trees.iter().any(|tree| path.starts_with(tree))));
        }
        Ok(inputs)
    }

    /// Splits `paths`, which are in the install directory, into those that butane or kubectl reads
    /// from the disk and the rest. Only the rest can be encrypted with sops.
    pub(in crate::session) fn split_by_reader(
        &self,
        paths: Vec<String>,
    ) -> (Vec<String>, Vec<String>) {
        let places = LazyCell::new(|| {
            let mut places = self.user_data_trees();
            for original in added::all_originals(&self.plan) {
                let is_built = matches!(original, Original::Kustomization(_));
                let files = original.input_files().into_iter();
                places.extend(
                    files
                        .filter(|file| is_built || file.is_embedded)
                        .map(|file| file.path),
                );
            }
            places
        });
        paths.into_iter().partition(|path| {
            let path = self.plan.dir.join(path);
            places.iter().any(|place| path.starts_with(place))
        })
    }

    /// Returns the files that manifests are made from.
    fn source_files(&self) -> Vec<InputFile> {
        let originals = added::all_originals(&self.plan);
        originals.iter().flat_map(Original::input_files).collect()
    }

    /// Returns the folders that a Butane `userData` embeds. No other reference is a folder.
    fn user_data_trees(&self) -> Vec<PathBuf> {
        let paths = self.plan.referenced_files.iter();
        paths.filter(|path| path.is_dir()).cloned().collect()
    }

    /// Returns the contents of the secret files that MachineConfigs write on the nodes.
    fn private_in_machine_configs(&self, outcome: &Outcome) -> BTreeSet<Vec<u8>> {
        let files = outcome.files.iter();
        let generated = files.filter_map(|file| Some((file.path.as_str(), file.result()?)));
        let manifests = generated
            .chain(outcome.added_files().iter())
            .filter(|(path, _)| self.plan.is_manifest_path(path));
        private_contents(manifests.flat_map(|(_, bytes)| machine_config_files(bytes)))
    }

    /// Returns the contents of the secret files that the user's own Ignition configs write.
    fn private_in_user_data(&self) -> BTreeSet<Vec<u8>> {
        let pools = self.plan.config.pools_and_variants();
        let configs = BTreeSet::from_iter(pools.filter_map(|pool| pool.node.user_data.clone()));
        let ignition = configs.iter().filter(|bytes| bytes.starts_with(b"{"));
        let contents = ignition.flat_map(|bytes| Contents::of(bytes));
        private_contents(contents.flat_map(|contents| contents.files.into_values()))
    }

    /// Lists the input files other than manifests, each with whether it counts as secret: the
    /// config, the configs that it `extends`, the files that they refer to, the user's keys and the
    /// cloud's credentials.
    fn other_inputs(&self) -> Result<InputFiles> {
        let plan = &self.plan;
        let mut inputs = vec![(plan.dir.join(FILE_NAME), false)];
        let private = self.private_in_user_data();
        for reference in &self.references {
            inputs.push((
                reference.path.clone(),
                self.is_plain_secret(reference, &private)?,
            ));
        }
        for folder in plan.pki_folder().into_iter().chain([plan.dir.join("tls")]) {
            inputs.extend(keys_in(&folder).iter().map(|key| (folder.join(key), true)));
        }
        for path in credentials::possible_files(&plan.environment) {
            // A file that this platform does not use may well be unreadable.
            inputs.extend(
                content_of(&path)
                    .ok()
                    .flatten()
                    .map(|bytes| (path, self.holds_plain_secret(&bytes))),
            );
        }
        Ok(joined(InputFiles::new(), inputs))
    }

    /// Whether a file that the config refers to holds an unencrypted secret: a secret field names
    /// it, its content has a secret, or it becomes a private file on a node. Always false for a
    /// config that is named in `extends`. `private` has the private files of `node.userData`.
    fn is_plain_secret(&self, reference: &Referenced, private: &BTreeSet<Vec<u8>>) -> Result<bool> {
        if reference.is_encrypted || reference.is_base {
            return Ok(false);
        }
        let is_private_on_node = |bytes: &[u8]| {
            let mut pools = self.plan.config.pools_and_variants();
            pools.any(|pool| {
                pool.node
                    .files
                    .iter()
                    .any(|file| file.content == bytes && machine::is_secret(file))
            })
        };
        let content = content_of(&reference.path)?;
        Ok(reference.is_secret
            || content.is_some_and(|bytes| {
                self.known_secrets.finds_any_secret(&bytes)
                    || is_private_on_node(&bytes)
                    || private.contains(&bytes)
            }))
    }

    /// Lists the config files (`install-config.yaml` and those that it `extends`) that have a
    /// secret written in them. The list is empty if the config allows `inline-secret`, since that
    /// user wants them in git.
    fn configs_with_secrets(&self, outcome: &Outcome) -> Result<Vec<PathBuf>> {
        if self.reporter.allows(Lint::InlineSecret) {
            return Ok(Vec::new());
        }
        let of_patches = fields_with_secrets(&self.plan, outcome);
        let fields = self.inline_secret_fields.iter().chain(&of_patches);
        let files = fields.map(|field| self.reporter.file_of(field));
        Ok(files.chain(self.configs_that_repeat_a_secret()?).collect())
    }

    /// Lists the config files whose text contains one of the cluster's passwords or tokens, for
    /// example inside a command.
    fn configs_that_repeat_a_secret(&self) -> Result<Vec<PathBuf>> {
        let bases = self
            .references
            .iter()
            .filter(|file| file.is_base)
            .map(|file| file.path.clone());
        let mut paths = Vec::new();
        for path in bases.chain([self.plan.dir.join(FILE_NAME)]) {
            if content_of(&path)?.is_some_and(|bytes| self.known_secrets.are_repeated_in(&bytes)) {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// Returns a warning for each config file whose text contains one of the cluster's passwords or
    /// tokens. Returns no warnings outside git, or if a field's inline secret has its own warning.
    pub(in crate::session) fn repeated_secrets(&self) -> Vec<Diagnostic> {
        if !self.inline_secret_fields.is_empty() || !self.plan.is_in_git() {
            return Vec::new();
        }
        let warning = Lint::InlineSecret.warning(
            "contains one of this cluster's passwords or tokens, so git ignores this file (unless \
             it is already tracked)",
            "to commit the file, move the whole value that contains the secret to a separate \
             file, and refer to it as \"{file://PATH}\"",
        );
        // A run that writes has read these files before, and has reported any error then.
        let paths = self.configs_that_repeat_a_secret().unwrap_or_default();
        paths
            .iter()
            .map(|path| warning.clone().in_file(path.display()))
            .collect()
    }

    /// Lists the user's manifests that this config needs but this git checkout lacks. They hold
    /// secrets, so git ignored them in the checkout where they were added.
    fn wanted_but_missing(&self) -> Vec<String> {
        let plan = &self.plan;
        let extra = plan.config.extra_manifests.iter().map(String::as_str);
        let places: Vec<&str> = extra
            .chain(plan.manifest_folders().iter().copied())
            .chain(["kubeadm", AGENT_FILE_NAME])
            .collect();
        let places = LazyCell::new(|| {
            let sources = self.source_files().into_iter().map(|file| file.path);
            let named = places.iter().map(|place| plan.dir.join(place));
            Vec::from_iter(named.chain(sources).chain(self.user_data_trees()))
        });
        let is_wanted = |path: &&str| {
            let path = plan.dir.join(path);
            places.iter().any(|place| path.starts_with(place))
        };
        let missing = self.store.missing_manifests().filter(|_| plan.is_in_git());
        missing.filter(is_wanted).map(String::from).collect()
    }

    /// Returns an error for each manifest that this git clone lacks because it holds a secret and
    /// was never committed. A read-only run without the secrets gets warnings instead. An installed
    /// cluster gets neither, since its user-data no longer embeds manifests. A missing
    /// `agent-config.yaml` is always reported.
    pub(in crate::session) fn missing_manifests(&self) -> Vec<Diagnostic> {
        let problem = "is missing: it contains a secret, so it was not committed to git";
        let finding = |path: String, other_way: &str| {
            let fix = format!(
                "copy the file from the checkout that has it{other_way}. To drop the file \
                 instead, run once with `--allow secret-deleted`"
            );
            if self.plan.lacks_secrets {
                Lint::PartlyChecked.warning(problem, fix).in_file(path)
            } else {
                Lint::SecretDeleted.error(problem, fix).in_file(path)
            }
        };
        let mut paths = self.wanted_but_missing();
        let lacks_hosts = paths.extract_if(.., |path| path == AGENT_FILE_NAME).next();
        paths.retain(|_| !self.plan.config.is_installed());
        let (sources, manifests) = self.split_by_reader(paths);
        let by_sops = ", or encrypt it there with sops and commit it";
        let manifests = manifests.into_iter().map(|path| finding(path, by_sops));
        manifests
            .chain(
                sources
                    .into_iter()
                    .chain(lacks_hosts)
                    .map(|path| finding(path, "")),
            )
            .collect()
    }
}

/// Returns the contents of those `files` that are secret on a node. An empty file holds no secret.
fn private_contents(files: impl Iterator<Item = Entry>) -> BTreeSet<Vec<u8>> {
    let contents = files.filter_map(|file| {
        let is_secret =
            |bytes: &Vec<u8>| !bytes.is_empty() && machine::is_secret_on_node(file.mode, bytes);
        file.content.filter(is_secret)
    });
    contents.collect()
}

/// Adds `more` to `inputs`. A file that is in both is marked secret if either marks it so.
fn joined(mut inputs: InputFiles, more: impl IntoIterator<Item = (PathBuf, bool)>) -> InputFiles {
    for (path, is_secret) in more {
        *inputs.entry(path).or_default() |= is_secret;
    }
    inputs
}

/// Returns the content of a regular file, or `None` for anything else. Pipes are skipped because
/// loading the config has already drained them.
fn content_of(path: &Path) -> Result<Option<Vec<u8>>> {
    if is_file(path)? {
        read_regular_file(path)
    } else {
        Ok(None)
    }
}
