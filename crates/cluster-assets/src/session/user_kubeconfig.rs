//! `create kubeconfig`: signs a client certificate for a user, and stores nothing.

use super::{installed, open::Session, options::Choices};
use crate::{
    distributions::{
        kubernetes::{authorities, nodes::BootstrapToken},
        openshift::kubeconfigs,
    },
    foundation::{
        identity::stored,
        json::{overlay, to_yaml},
    },
};
use asset_graph::{Diagnostic, Error, Result};
use install_config::{Distribution, Lint};
use jiff::{SignedDuration, Timestamp};
use pki::{ClientIssuer, Profile, Usage};
use serde_json::json;
use std::time::Duration;

/// The longest name of a user or a group, in characters. It is enough for any mail address.
const MAX_NAME_LENGTH: usize = 256;

/// A kubeconfig with a new key, of which the install directory has no copy.
pub struct UserKubeconfig {
    /// The kubeconfig as YAML. It holds the private key.
    pub text: String,
    /// The time at which its certificate expires.
    pub valid_until: Timestamp,
    /// Whether the certificate expires earlier than requested, because the cluster's CA does.
    pub is_shortened: bool,
}

impl Session<'_> {
    /// Signs a client certificate for `user` in `groups`, and returns a kubeconfig for it. Fails if
    /// the directory does not have the cluster's CA already. Nothing is written.
    pub fn create_kubeconfig(
        &self,
        user: &str,
        groups: &[String],
        lifetime: Duration,
    ) -> Result<UserKubeconfig> {
        let group_errors = groups.iter().filter_map(|name| name_error("--group", name));
        let errors = name_error("--user", user).into_iter().chain(group_errors);
        let errors = self.reporter.report(errors.collect());
        if !errors.is_empty() {
            return Err(Error::Refused(errors));
        }
        let issuer = self.client_issuer()?;

        // A certificate's times have whole seconds.
        let now = Timestamp::from_second(self.plan.now.as_second()).map_err(Error::failed)?;
        let wanted = SignedDuration::try_from(lifetime).map_err(Error::failed)?;
        let left = self.ca_end(&issuer)?.duration_since(now);
        let mut profile = Profile::new(user, Usage::Client, 0);
        profile.lifetime = wanted.min(left);
        for group in groups {
            if !profile.organizations.contains(group) {
                profile.organizations.push(group.clone());
            }
        }
        let kubeconfig = issuer.kubeconfig(&profile, now).map_err(Error::failed)?;
        let kubeconfig = overlay(kubeconfig, json!({"apiVersion": "v1", "kind": "Config"}));
        Ok(UserKubeconfig {
            text: to_yaml(&kubeconfig)?,
            valid_until: now.checked_add(profile.lifetime).map_err(Error::failed)?,
            is_shortened: left < wanted,
        })
    }

    /// Returns the CA whose client certificates the cluster accepts. It is read from the disk, and
    /// is never one that this run has generated or renewed.
    fn client_issuer(&self) -> Result<ClientIssuer> {
        let plan = &self.plan;
        if !plan.is_openshift() && !plan.creates_kubeadm_cluster() {
            let fix = match plan.config.distribution {
                Distribution::Eks => "grant access with IAM, and use `aws eks update-kubeconfig`",
                Distribution::Aks => "use `az aks get-credentials`",
                Distribution::Kubernetes | Distribution::Openshift => {
                    "run this command in the install directory that created the cluster, or use \
                     `kubeadm kubeconfig user` on a control-plane node"
                }
            };
            let problem = "these nodes join a cluster that was created elsewhere, so this \
                directory has no CA to sign the certificate with";
            return Err(Diagnostic::error(problem, fix).into());
        }
        // The guards say whether the stored keys are this cluster's. An asset that fails does not
        // matter here.
        if let Some(guard) = self.generate(&Choices::default())?.guards.first() {
            return Err(guard.clone().into());
        }
        let missing = installed::missing_identity(plan);
        let errors = self.reporter.report(Vec::from_iter(missing));
        if !errors.is_empty() {
            return Err(self.reporter.locate(Error::Refused(errors)));
        }
        let issuer = if plan.is_openshift() {
            kubeconfigs::client_issuer(plan, &self.store)
        } else if stored(&self.store, &BootstrapToken).is_some() {
            let issuer = authorities::client_issuer(plan, &self.store);
            issuer.map_err(|error| self.reporter.locate(error))?
        } else {
            // Without user-data, no machine has booted with the CA in `pki.folder`.
            None
        };
        issuer.ok_or_else(|| {
            let problem =
                "this directory has no record of a cluster, so there is no CA to sign the \
                 certificate with";
            let fix =
                "check --dir and --secrets. For a new cluster, run `installer create user-data`";
            Diagnostic::error(problem, fix).into()
        })
    }

    /// Returns the time at which the cluster stops accepting the issuer's certificates. The cluster's
    /// copy of the CA may expire before the directory's, which a rerun renews. Fails if the
    /// directory's copy has expired.
    fn ca_end(&self, issuer: &ClientIssuer) -> Result<Timestamp> {
        let now = self.plan.now;
        let details = issuer.certificate.details().map_err(Error::failed)?;
        let end = details.not_after;
        if end <= now {
            let problem = format!("the CA {} expired on {end}", details.common_name);
            let fix = "check this machine's clock; or see \"Replacing a CA\" in the manual's page on security";
            return Err(Diagnostic::error(problem, fix).into());
        }
        let in_cluster = self.plan.running_ca_expiry().filter(|time| *time > now);
        Ok(in_cluster.map_or(end, |time| time.min(end)))
    }
}

/// Returns an error if the value of `flag` is unusable as a name, or if Kubernetes reserves it.
fn name_error(flag: &str, name: &str) -> Option<Diagnostic> {
    let (problem, fix) = if name.trim().is_empty() {
        ("is empty", "give a name")
    } else if name.trim() != name || name.contains(char::is_control) {
        (
            "has a control character, or a space at its start or end",
            "remove it, since a role binding must match the name exactly",
        )
    } else if name.chars().count() > MAX_NAME_LENGTH {
        let problem = format!("a name in {flag} is longer than {MAX_NAME_LENGTH} characters");
        return Some(Diagnostic::error(problem, "use a shorter name"));
    } else if flag == "--group" && name.contains(',') && !name.contains('=') {
        // A name from LDAP, such as `cn=dev,ou=groups`, does have commas.
        (
            "contains a comma, but would be treated as a single group",
            "repeat --group for each group",
        )
    } else if name.starts_with("system:") {
        return Some(Lint::SystemIdentity.error(
            format!(
                "{flag} {name:?} is reserved for Kubernetes components, and a certificate for it \
                 cannot be revoked"
            ),
            "choose a different name and bind a role to it, or add `--allow system-identity`",
        ));
    } else {
        return None;
    };
    Some(Diagnostic::error(format!("{flag} {name:?} {problem}"), fix))
}
