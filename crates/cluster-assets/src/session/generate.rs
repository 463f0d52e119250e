//! Generates every file and merges it with the user's edits, in memory.

use super::{
    build_id::BUILD_ID,
    history, installed,
    open::Session,
    options::Choices,
    paths, pins, rotation,
    secrets::traces,
    upstream::state_file::{self, LOG, STATE},
};
use crate::{
    foundation::{
        identity::{IdentityPath, public_identity},
        plan::Plan,
    },
    shared::{
        manifests::{added, extra, original::Original},
        platforms::machines::touched,
    },
};
use asset_graph::{
    AssetOutputs, Diagnostic, Graph, Outcome, Request, Result, Rotate, SecretSearch, inventory,
};
use install_config::{FILE_NAME, Lint};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

/// The `.gitignore` patterns for the paths where this or a later run or release may write secrets.
/// They are added before any secret is there.
const SECRET_PLACES: [&str; 8] = [
    "*.ign",
    "auth/*",
    "delivery/*",
    "hosts/*",
    "log-bundle-*.tar.gz",
    "pointers/*",
    "tls/*",
    "user-data/*",
];

impl Session<'_> {
    /// Generates every file in memory and merges the user's edits, without writing. `status`,
    /// `diff`, `validate` and `create` all start from this, so they cannot disagree.
    pub(super) fn generate(&self, choices: &Choices) -> Result<Outcome> {
        rotation::refuse_for_running_cluster(&self.plan, &choices.rotate)
            .map_err(|error| self.reporter.locate(error))?;
        let plan = match choices.rotate {
            Rotate::All => &self.plan.for_new_cluster(),
            Rotate::Nothing | Rotate::Named(_) => &self.plan,
        };
        self.reporter.warn(installed::first_node_gone(plan));
        let graph = plan.graph()?;
        let (outcome, ()) = self.run_graph(plan, &graph, choices, |_| ())?;
        // Whether an edit survives is known only after the merge, yet it decides which file each
        // MachineSet gets. So in the rare run that ends such an edit, the graph runs once more.
        let ended_edits = touched::ended_edits(&outcome);
        if ended_edits.is_empty() {
            return Ok(outcome);
        }
        let mut choices = choices.clone();
        choices.reset.extend(ended_edits);
        Ok(self.run_graph(plan, &graph, &choices, |_| ())?.0)
    }

    /// Runs `graph` once. Returns the outcome, and what `read` makes of the assets' outputs.
    pub(super) fn run_graph<T>(
        &self,
        plan: &Plan,
        graph: &Graph,
        choices: &Choices,
        read: impl FnOnce(&AssetOutputs) -> T,
    ) -> Result<(Outcome, T)> {
        let request = self.request(plan, choices, graph)?;
        let listener = self.reporter.listener;
        let outcome = self.store.run_and_read(
            graph,
            &request,
            &|progress| listener.progress(progress),
            read,
        );
        listener.finished();
        outcome.map_err(|error| self.reporter.locate(extra::explain_clash(error)))
    }

    /// Builds the settings with which `asset_graph` runs the graph: which cluster the stored keys
    /// belong to, what to save in `state/lock.json`, what git must ignore, and the user's
    /// `choices`.
    fn request(&self, plan: &Plan, choices: &Choices, graph: &Graph) -> Result<Request> {
        if !choices.reset.is_empty() && plan.targets.is_empty() {
            let problem = "nothing has been generated here, so there is nothing to reset";
            return Err(Diagnostic::error(problem, "check --dir").into());
        }
        let imported = self.imported.clone().unwrap_or_default();
        let (rotate, accepted_pins) = rotation::resolve(plan, &self.store, graph, &choices.rotate)?;
        let decrypted = self.references.iter().flat_map(|file| &file.decrypted);
        let search: Arc<dyn SecretSearch> = self.known_secrets.clone();
        Ok(Request {
            build: BUILD_ID.clone(),
            owner: owner(plan),
            keep_identity: choices.keep_identity,
            pins: pins::of(plan),
            accepted_pins,
            foreign: self.foreign_identity_paths(),
            overrides: plan.overrides.remembered(),
            remembered: history::to_remember(plan).to_map(),
            ignore: Vec::from_iter(
                plan.pki_folder()
                    .iter()
                    .flat_map(|folder| plan.keys_to_ignore(folder)),
            ),
            deny: self.secret_places()?,
            share: self.references_for_git()?,
            inputs: self.input_paths()?,
            confidential: decrypted.flat_map(|text| traces::of(text)).collect(),
            public: public_identity(),
            placeholders: plan.lacks_secrets,
            secret_search: (!self.reporter.allows(Lint::SecretInGit)).then_some(search),
            prefer: choices.prefer,
            reset: choices.reset.clone(),
            rotate,
            inherited: imported.identity,
            deleted: imported.deleted,
            taken_over: imported.taken_over,
            not_added: added::butane_inputs(plan)?,
        })
    }

    /// Returns the paths, such as `auth/kubeconfig`, at which a file in a new directory means that
    /// another program has made a cluster there. The list is empty for `import`, which takes that
    /// cluster over.
    fn foreign_identity_paths(&self) -> Vec<String> {
        if self.imported.is_some() {
            return Vec::new();
        }
        let registered = inventory::iter::<IdentityPath>.into_iter();
        let mut paths: Vec<String> = registered.map(|path| path.0.into()).collect();
        paths.sort();
        paths
    }

    /// Returns the `.gitignore` patterns for paths that may get secrets. They include
    /// openshift-install's state file and log, if this directory may have those.
    fn secret_places(&self) -> Result<Vec<String>> {
        let mut places = secret_places();
        if self.is_drop_in || self.plan.is_drop_in || state_file::exists_in(&self.plan.dir)? {
            places.extend([STATE, LOG].map(String::from));
        }
        Ok(places)
    }

    /// Returns the resolved paths of the run's input files: the config, the files that it refers
    /// to, those that manifests are built from, and any `--facts` file. No generated file may overwrite one.
    fn input_paths(&self) -> Result<Vec<PathBuf>> {
        let config = paths::resolve(&self.plan.dir)?.join(FILE_NAME);
        let references = self.references.iter().map(|file| &file.path);
        let mut originals = added::all_originals(&self.plan);
        originals.retain(|original| !matches!(original, Original::Plain(_)));
        let sources = originals.iter().flat_map(Original::input_files);
        let sources = Vec::from_iter(sources.map(|file| file.path).filter(|path| path.is_file()));
        let inputs = self.plan.facts.iter().chain([&config]).chain(references);
        inputs
            .chain(&sources)
            .map(|path| paths::resolve(path))
            .collect()
    }

    /// Returns the relative paths of the non-secret or encrypted files in the install directory
    /// that the config refers to. A git clone needs them, so they get exceptions in `.gitignore`.
    fn references_for_git(&self) -> Result<Vec<String>> {
        let dir = paths::resolve(&self.plan.dir)?;
        let mut shared = Vec::new();
        for file in &self.references {
            if let Ok(relative) = paths::resolve(&file.path)?.strip_prefix(&dir)
                && (file.is_encrypted || !file.is_secret)
            {
                shared.push(relative.display().to_string());
            }
        }
        Ok(shared)
    }
}

/// Returns the `.gitignore` patterns for the paths where any install directory may get secrets.
pub(super) fn secret_places() -> Vec<String> {
    SECRET_PLACES.map(String::from).into()
}

/// Returns the cluster's name, base domain and distribution, by config path. They are recorded so
/// that one cluster's keys are not reused for another by accident.
fn owner(plan: &Plan) -> BTreeMap<String, String> {
    let config = &plan.config;
    BTreeMap::from([
        ("metadata.name".into(), config.name.clone()),
        (
            "baseDomain".into(),
            config.trimmed_base_domain().unwrap_or_default().into(),
        ),
        ("distribution".into(), config.distribution.name().into()),
    ])
}
