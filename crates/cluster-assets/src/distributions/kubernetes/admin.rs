//! The administrator's client certificate and kubeconfig.

use super::authorities::{Authorities, api_server, cluster_ca};
use crate::foundation::{
    declare::FromPlan,
    groups::{HAS_CERTIFICATES, USER_DATA},
    identity::{KeyAsset, algorithm},
    inputs::{Clock, InstallConfig},
    json::{items, overlay, to_yaml},
    plan::Plan,
};
use asset_graph::{Asset, Error, Files, FolderEdits, Kind, OnlyEdited, Result, Values, register};
use install_config::Config;
use pki::{Certificate, Key, Profile, Usage, context_name, folder::ClusterPki};
use serde_json::{Value, json};

const USER: &str = "kubernetes-admin";
const PATH: &str = "auth/kubeconfig";

/// Returns the asset that generates the cluster administrator's private key.
fn key(plan: &Plan) -> KeyAsset {
    KeyAsset::new("admin", algorithm(&plan.config))
}

/// Returns the subject, use and lifetime of the administrator's certificate.
fn profile() -> Profile {
    let mut profile = Profile::new(USER, Usage::Client, 365);
    // kubeadm binds this group to cluster-admin. Unlike the rights of system:masters, these can be
    // revoked by deleting the binding.
    profile.organizations = vec!["kubeadm:cluster-admins".into()];
    profile
}

/// The asset that issues the administrator's certificate with the cluster's CA, and renews it.
#[derive(Hash)]
pub(crate) struct AdminCertificate;

impl Asset for AdminCertificate {
    type Plan = Plan;
    type Output = Certificate;
    type Parents = (Clock, KeyAsset, Authorities);
    const KIND: Kind<Certificate> = Kind::RENEWABLE;

    fn name(&self) -> String {
        "admin.crt".into()
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        (Clock::from_plan(plan), key(plan), Authorities)
    }

    fn generate(&self, (now, key, pki): Values<'_, Self>) -> Result<Certificate> {
        Certificate::issue(&profile(), key, Some(cluster_ca(pki)), now.0).map_err(Error::failed)
    }

    fn renewal(&self, stored: &Certificate, (now, key, pki): Values<'_, Self>) -> Option<String> {
        stored
            .renewal(&profile(), key, Some(cluster_ca(pki).0), now.0)
            .map(String::from)
    }
}

asset!(
    /// Generates `auth/kubeconfig`, the cluster administrator's kubeconfig.
    AdminKubeconfig = "kubeconfig", render(
        config: InstallConfig,
        pki: Authorities,
        certificate: AdminCertificate = |_| AdminCertificate,
        key: KeyAsset = key,
        edits: OnlyEdited = |_| OnlyEdited("auth"),
    ) -> Files
);
register!(USER_DATA, |plan: Plan| plan
    .creates_kubeadm_cluster()
    .then_some(AdminKubeconfig));

fn render(
    config: &Config,
    pki: &ClusterPki,
    certificate: &Certificate,
    key: &Key,
    edits: &FolderEdits,
) -> Result<Files> {
    let mut name = context_name(USER, &config.name);
    if edit_needs_old_name(edits, &name) {
        name = USER.into();
    }
    let kubeconfig = api_server(config, cluster_ca(pki).0)?.kubeconfig(&name, (certificate, key));
    let kubeconfig = overlay(kubeconfig, json!({"apiVersion": "v1", "kind": "Config"}));
    Ok(Files::new()
        .with_secret(PATH, to_yaml(&kubeconfig)?)
        .with_label(PATH, HAS_CERTIFICATES))
}

/// Returns whether `auth/kubeconfig` must keep the name [`USER`], which earlier releases gave
/// its context and its user.
///
/// That is so while the user has changed either entry, or has added a context that refers to the
/// user. A new name would conflict with the former, and leave the latter without a login.
fn edit_needs_old_name(edits: &FolderEdits, new_name: &str) -> bool {
    let parse = |files: &Files| {
        let text = yaml::decode(files.get(PATH)?).ok()?;
        yaml::documents(&text).ok()?.pop()
    };
    let (Some(base), Some(edited)) = (parse(&edits.bases), parse(&edits.edited)) else {
        return false;
    };
    let mut users = items(&edited["users"]).iter();
    base["current-context"] == USER
        && !users.any(|user| user["name"] == new_name)
        && uses_of_old_name(&edited) != uses_of_old_name(&base)
}

/// Returns a kubeconfig's current context, and the users and contexts that have or refer to the name
/// [`USER`].
fn uses_of_old_name(kubeconfig: &Value) -> Vec<&Value> {
    let entries = ["users", "contexts"].map(|list| items(&kubeconfig[list]));
    entries
        .into_iter()
        .flatten()
        .filter(|entry| entry["name"] == USER || entry["context"]["user"] == USER)
        .chain([&kubeconfig["current-context"]])
        .collect()
}
