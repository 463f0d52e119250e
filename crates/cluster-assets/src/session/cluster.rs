//! What the commands that talk to a running cluster need of its directory. None holds the lock for long.

use super::{
    history,
    options::{Choices, Options},
    run::Session,
    setup,
};
use crate::{
    foundation::{plan::SeenRunning, targets::Targets},
    shared::manifests::edited::{bad_edit, rewrite},
};
use asset_graph::{Access, Diagnostic, Error, Result, replace_secret_file};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Distribution};
use pki::Certificate;
use serde_json::Value;
use std::path::PathBuf;

pub(super) const KUBECONFIG: &str = "auth/kubeconfig";
pub(super) const AUTHORITIES: &str = "certificate-authority-data";

/// The directory of a cluster that has been booted.
pub struct Cluster {
    options: Options,
    config: Option<Config>,
}

impl Cluster {
    /// The config's warnings were given when the files were made, and are not repeated.
    pub fn find(options: &Options) -> Result<Self> {
        let mut cluster = Self {
            options: options.clone(),
            config: None,
        };
        cluster.options.spares_secrets = true;
        if setup::has_config(&options.dir)? {
            cluster.config = Some(cluster.session()?.plan().config().clone());
        }
        Ok(cluster)
    }

    fn session(&self) -> Result<Session<'static>> {
        Session::open(&self.options, Access::Read, Targets::none(), &())
    }

    /// Absent in a directory that openshift-install has written.
    pub fn config(&self) -> Option<&Config> {
        self.config.as_ref()
    }

    /// The administrator's, as an absolute path.
    pub fn kubeconfig(&self) -> PathBuf {
        let path = self.options.dir.join(KUBECONFIG);
        std::path::absolute(&path).unwrap_or(path)
    }

    /// The objects of all manifests.
    pub fn objects(&self) -> Result<Vec<Value>> {
        let session = self.session()?;
        let mut objects = Vec::new();
        for manifest in session.manifests(&session.run(&Choices::default())?)? {
            objects.extend(
                yaml::documents(&manifest.text).map_err(|error| error.in_file(&manifest.file))?,
            );
        }
        Ok(objects)
    }

    /// The token with which kubeadm's workers join.
    pub fn bootstrap_token(&self) -> Result<String> {
        let outcome = self.session()?.run(&Choices::default())?;
        if let Some(guard) = outcome.guards.first() {
            return Err(guard.clone().into());
        }
        let is_kept = |name: &str| name == "bootstrap-token" && !outcome.generated.contains(name);
        let token = outcome.identity().find(|(name, _)| is_kept(name));
        let token = token
            .and_then(|(_, token)| token.as_str())
            .map(String::from);
        token.ok_or(
            Diagnostic::error(
                "no machine can have booted from this directory",
                "run: installer create user-data",
            )
            .into(),
        )
    }

    /// Records in the lock that the cluster is running, with the effect of `installed: true`. Under
    /// the name `openshift-install` the files that boot it stay, and only the refusals hold.
    /// Returns whether the next run removes those files.
    pub fn note_running(&self) -> Result<bool> {
        let Some(config) = &self.config else {
            return Ok(false);
        };
        let store = setup::open_store(&self.options, Access::Write)?;
        let mut facts = history::recall(&store);
        let is_drop_in = self.options.is_drop_in || facts.contains_key(history::DROP_IN);
        let seen = match history::seen_running(&facts) {
            Some(earlier) => earlier,
            None if is_drop_in && config.distribution == Distribution::Openshift => {
                SeenRunning::KeepsBootFiles
            }
            None => SeenRunning::Installed,
        };
        history::note_running(&mut facts, seen);
        store.remember(facts)?;
        Ok(seen == SeenRunning::Installed && !config.is_installed())
    }

    /// Puts the router's CAs into the kubeconfig, in place of its earlier ones. The lock remembers
    /// them, so a rerun generates the same file.
    pub fn trust_router(&self, pem: &str) -> Result<()> {
        let mut router = Certificate::all_in(pem.as_bytes())
            .map_err(|error| Error::failed(format!("default-ingress-cert {error}")))?;
        let store = setup::open_store(&self.options, Access::Write)?;
        let mut facts = history::recall(&store);
        let earlier = facts
            .get(history::ROUTER_CA)
            .map(|pem| Certificate::all_in(pem.as_bytes()));
        let earlier = earlier.and_then(|found| found.ok()).unwrap_or_default();

        let path = self.kubeconfig();
        let bytes = yaml::read_file(&path).map_err(|error| Error::unreadable(&path, error))?;
        let text = yaml::decode(&bytes).map_err(|error| error.in_file(KUBECONFIG))?;
        let old = yaml::documents(&text).unwrap_or_default().pop();
        let old =
            old.filter(Value::is_object)
                .ok_or(bad_edit(KUBECONFIG, 1, "is no kubeconfig"))?;
        // What the file had before any router is not the router's to take away later.
        let first = authorities(&old["clusters"][0]);
        router.retain(|certificate| earlier.contains(certificate) || !first.contains(certificate));
        facts.insert(history::ROUTER_CA.into(), joined(&router));
        let mut new = old.clone();
        for entry in new["clusters"].as_array_mut().into_iter().flatten() {
            let mut own = authorities(entry);
            if !own.is_empty() {
                own.retain(|own| !router.contains(own) && !earlier.contains(own));
                entry["cluster"][AUTHORITIES] = BASE64_STANDARD
                    .encode(joined(&router) + &joined(&own))
                    .into();
            }
        }
        if new != old {
            replace_secret_file(&path, rewrite(&text, &old, &new)?.as_bytes())?;
        }
        store.remember(facts)
    }
}

/// Those of one entry of a kubeconfig's `clusters`.
pub(super) fn authorities(entry: &Value) -> Vec<Certificate> {
    let pem = BASE64_STANDARD.decode(entry["cluster"][AUTHORITIES].as_str().unwrap_or(""));
    Certificate::all_in(&pem.unwrap_or_default()).unwrap_or_default()
}

pub(super) fn joined(certificates: &[Certificate]) -> String {
    certificates.iter().map(Certificate::pem).collect()
}
