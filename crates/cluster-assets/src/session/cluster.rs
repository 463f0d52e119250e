//! Gives the commands that talk to a running cluster what they need from its install directory.
//!
//! These commands wait for a long time, so each method locks the directory only while it runs.

use super::{
    config::has_config,
    expiry::Expiry,
    git::secret_files::Scope,
    history, kubeconfig,
    open::Session,
    options::{Choices, Options},
};
use crate::{
    distributions::kubernetes::{
        desired::{self, DesiredCluster},
        nodes::BootstrapToken,
    },
    foundation::{
        history::{ClusterPinState, Remembered, SeenRunning},
        plan::Plan,
        targets::Targets,
    },
    shared::manifests::edited::{bad_edit, rewrite},
};
use asset_graph::{Access, Asset, AssetOutputs, Diagnostic, Error, Result, replace_secret_file};
use install_config::{Config, Distribution};
use pki::Certificate;
use serde_json::Value;
use std::path::PathBuf;

/// A handle on a running cluster's install directory, for commands such as `wait-for` that read its
/// credentials and record what they see.
pub struct Cluster {
    options: Options,
    config: Option<Config>,
}

impl Cluster {
    /// Opens the install directory that `options` names, and reads its config if it has one. The
    /// config's warnings are not repeated, since they were given when the files were generated.
    pub fn find(options: &Options) -> Result<Self> {
        let options = Options {
            allow_missing_secrets: true,
            ..options.clone()
        };
        let mut config = None;
        if has_config(&options.dir)? {
            config = Some(read_only_session(&options)?.plan().config().clone());
        }
        Ok(Self { options, config })
    }

    /// Returns a handle on the directory that `options` names, without reading it. `config` is the
    /// directory's config, if the caller has read that.
    pub fn with_config(options: &Options, config: Option<Config>) -> Self {
        let options = options.clone();
        Self { options, config }
    }

    /// Returns the parsed `install-config.yaml`, or `None` if the directory has none, as after
    /// openshift-install has consumed it.
    pub fn config(&self) -> Option<&Config> {
        self.config.as_ref()
    }

    /// Returns the absolute path of the administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        let path = self.options.dir.join(kubeconfig::PATH);
        std::path::absolute(&path).unwrap_or(path)
    }

    /// Returns the objects in all manifests: generated, edited and added.
    pub fn objects(&self) -> Result<Vec<Value>> {
        let session = read_only_session(&self.options)?;
        let mut objects = Vec::new();
        for manifest in session.manifests(&session.generate(&Choices::default())?)? {
            let parsed = yaml::documents(&manifest.text);
            objects.extend(parsed.map_err(|error| error.in_file(&manifest.file))?);
        }
        Ok(objects)
    }

    /// Returns what the directory says that its kubeadm cluster should have, with the user's edits.
    /// Fails if `create` would fail, if the directory has never generated user-data, or if it does
    /// not describe a kubeadm cluster with its control plane.
    pub fn desired(&self) -> Result<DesiredCluster> {
        // A placeholder for a missing secret must never reach a machine.
        let options = Options {
            allow_missing_secrets: false,
            ..self.options.clone()
        };
        let session = read_only_session(&options)?;
        let plan = session.plan();
        require_own_cluster(plan)?;
        let read = |outputs: &AssetOutputs| DesiredCluster::read(plan, outputs);
        let (outcome, desired) =
            session.run_graph(plan, &plan.graph()?, &Choices::default(), read)?;
        session.require_success(&outcome)?;
        session.check(&outcome, &session.secret_files(&outcome)?, Scope::All)?;
        Expiry::refuse_after_run(&outcome, plan.now)?;
        let mut desired = desired?;
        desired.note_files(plan, &outcome);
        Ok(desired)
    }

    /// Returns a kubeadm cluster's CA certificate, as PEM.
    pub fn ca(&self) -> Result<String> {
        self.read_assets(desired::ca)
    }

    /// Returns whether a kubeadm cluster's kubelets ask the cluster for their serving certificates.
    pub fn has_server_tls_bootstrap(&self) -> Result<bool> {
        self.read_assets(desired::has_server_tls_bootstrap)
    }

    /// Runs a kubeadm cluster's graph in memory, and returns what `read` takes from its assets.
    /// Unlike [`Self::desired`], it runs no checks and needs none of the config's secrets.
    fn read_assets<T>(&self, read: fn(&AssetOutputs) -> Result<T>) -> Result<T> {
        let session = read_only_session(&self.options)?;
        let plan = session.plan();
        require_own_cluster(plan)?;
        let (outcome, value) =
            session.run_graph(plan, &plan.graph()?, &Choices::default(), read)?;
        match outcome.guards.first() {
            Some(guard) => Err(guard.clone().into()),
            None => value,
        }
    }

    /// Returns the bootstrap token with which kubeadm's workers join. Fails if no earlier run has
    /// generated one.
    pub fn bootstrap_token(&self) -> Result<String> {
        let outcome = read_only_session(&self.options)?.generate(&Choices::default())?;
        if let Some(guard) = outcome.guards.first() {
            return Err(guard.clone().into());
        }
        let wanted = BootstrapToken.name();
        let entry = outcome.identity().find(|(name, _)| *name == wanted);
        match entry.and_then(|(_, token)| token.as_str()) {
            Some(token) if !outcome.generated.contains(&wanted) => Ok(token.into()),
            _ => {
                let problem =
                    "there is no record that user-data has been generated in this directory";
                Err(Diagnostic::error(problem, "run `installer create user-data`").into())
            }
        }
    }

    /// Records in `state/lock.json` that the cluster is running. Returns whether that makes the
    /// next run remove the files that first booted the cluster. Without a config, it records
    /// nothing.
    ///
    /// Later runs then behave as if the config had `installed: true`. For OpenShift under the name
    /// `openshift-install`, they refuse the same config changes but keep those files.
    pub fn note_running(&self) -> Result<bool> {
        self.note_running_and(|_| {})
    }

    /// Does what [`Self::note_running`] does, and records that `release.json` was read from this
    /// cluster.
    pub fn note_pinned(&self) -> Result<bool> {
        self.note_running_and(|remembered| remembered.cluster_pin = Some(ClusterPinState::Used))
    }

    fn note_running_and(&self, also: impl FnOnce(&mut Remembered)) -> Result<bool> {
        let Some(config) = &self.config else {
            return Ok(false);
        };
        let store = self.options.open_store(Access::Write)?;
        let mut remembered = history::remembered(&store)?;
        let is_drop_in = self.options.is_drop_in || remembered.is_drop_in;
        let seen = match remembered.seen_running {
            Some(earlier) => earlier,
            None if is_drop_in && config.distribution == Distribution::Openshift => {
                SeenRunning::KeepsBootFiles
            }
            None => SeenRunning::Installed,
        };
        remembered.note_running(seen);
        also(&mut remembered);
        store.remember(remembered.to_map())?;
        Ok(seen == SeenRunning::Installed && !config.is_installed())
    }

    /// Adds the ingress router's CA certificates (`pem`) to those that `auth/kubeconfig` trusts,
    /// and removes the router CAs that were added before.
    ///
    /// The CAs are saved in `state/lock.json`, so a rerun generates the same kubeconfig. The file
    /// is edited directly, and not regenerated, because a directory that openshift-install has
    /// written has no config to generate it from.
    pub fn trust_router(&self, pem: &str) -> Result<()> {
        let mut router = Certificate::all_in(pem.as_bytes())
            .map_err(|error| Error::failed(format!("default-ingress-cert {error}")))?;
        let store = self.options.open_store(Access::Write)?;
        let mut remembered = history::remembered(&store)?;
        let earlier = remembered.router_ca.iter();
        let earlier: Vec<Certificate> = earlier
            .flat_map(|pem| Certificate::all_in(pem.as_bytes()).unwrap_or_default())
            .collect();

        let path = self.kubeconfig();
        let bytes = yaml::read_file(&path).map_err(|error| Error::unreadable(&path, error))?;
        let text = yaml::decode(&bytes).map_err(|error| error.in_file(kubeconfig::PATH))?;
        let old = yaml::documents(&text).unwrap_or_default().pop();
        let old = old.filter(Value::is_object).ok_or(bad_edit(
            kubeconfig::PATH,
            1,
            "is not a valid kubeconfig",
        ))?;
        // A CA that the file trusted already is not recorded as the router's, or a later call
        // would remove it.
        let trusted = kubeconfig::trusted_cas(&old);
        router.retain(|ca| earlier.contains(ca) || !trusted.contains(ca));
        let new = kubeconfig::with_router_cas(&old, &router, &earlier);
        if new != old {
            replace_secret_file(&path, rewrite(&text, &old, &new)?.as_bytes())?;
        }
        remembered.router_ca = (!router.is_empty()).then(|| kubeconfig::to_pem(&router));
        store.remember(remembered.to_map())
    }
}

/// Fails unless `plan` is for a kubeadm cluster whose control plane may have booted from this
/// directory.
fn require_own_cluster(plan: &Plan) -> Result<()> {
    let error = if !plan.is(Distribution::Kubernetes) {
        let name = plan.config.distribution.name();
        let problem = format!("is {name}, but this command works only on a kubeadm cluster");
        Diagnostic::error(problem, "use that distribution's own tools").in_field("distribution")
    } else if !plan.creates_kubeadm_cluster() {
        let problem = "is set, so this directory does not have the cluster's keys or settings";
        let fix = "run this command in the install directory that created the cluster";
        Diagnostic::error(problem, fix).in_field("existingCluster")
    } else if !plan.targets.has_boot_files() {
        let problem = "there is no record that user-data has been generated in this directory";
        Diagnostic::error(problem, "run `installer create user-data`")
    } else {
        return Ok(());
    };
    Err(error.into())
}

fn read_only_session(options: &Options) -> Result<Session<'static>> {
    Session::open(options, Access::Read, Targets::none(), &())
}
