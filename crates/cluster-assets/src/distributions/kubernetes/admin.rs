//! The administrator's client certificate and kubeconfig.

use super::authorities::{Authorities, cluster_ca};
use crate::foundation::{
    declare::{FromPlan, promised},
    groups::{HAS_CERTIFICATES, USER_DATA},
    identity::{KeyAsset, algorithm},
    inputs::{Clock, InstallConfig},
    json::{overlay, to_yaml},
    plan::Plan,
};
use asset_graph::{Asset, Error, Files, Kind, Result, Values, register};
use install_config::Config;
use pki::{Certificate, Key, Profile, Usage, folder::ClusterPki};
use serde_json::json;

const USER: &str = "kubernetes-admin";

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
) -> Result<Files> {
    let endpoint = promised(
        config.kubernetes.endpoint.as_ref(),
        "a kubeadm cluster has an endpoint",
    )?;
    let server = format!("https://{endpoint}");
    let kubeconfig = pki::kubeconfig(
        &config.name,
        &server,
        cluster_ca(pki).0.pem(),
        USER,
        (certificate, key),
    );
    let kubeconfig = overlay(kubeconfig, json!({"apiVersion": "v1", "kind": "Config"}));
    let path = "auth/kubeconfig";
    Ok(Files::new()
        .with_secret(path, to_yaml(&kubeconfig)?)
        .with_label(path, HAS_CERTIFICATES))
}
