//! The kubeconfigs of the administrator and of the bootstrap host, and the CA that signs those of
//! other users.

use super::{api_names, bootstrap_file::BootstrapFile, certificates::*};
use crate::foundation::{
    groups::{HAS_CERTIFICATES, USER_DATA},
    identity::{CertificateAsset, Pair, PairValues, stored},
    inputs::{InstallConfig, Preloaded},
    json::to_yaml,
    plan::Plan,
};
use asset_graph::{Files, Result, Store, register};
use install_config::Config;
use pki::{Algorithm, ApiServer, Certificate, ClientIssuer};

asset!(
    /// Generates `auth/kubeconfig`, the cluster administrator's kubeconfig.
    AdminKubeconfig = "kubeconfig", admin(
        config: InstallConfig,
        signers: Vec<CertificateAsset> = api_signers,
        client: Pair = |plan| ADMIN.asset(plan).with_key(),
        router: Preloaded<Option<String>> = |plan| Preloaded::new("router-ca", Ok(plan.router_ca.clone())),
    ) -> Files
);
register!(USER_DATA, |plan: Plan| plan
    .is_openshift()
    .then_some(AdminKubeconfig));

asset!(
    /// Generates the bootstrap host's three kubeconfigs: for its scripts, for its kubelet, and for
    /// the API server on the host itself.
    BootstrapKubeconfigs = "bootstrap-kubeconfigs", bootstrap(
        config: InstallConfig,
        signers: Vec<CertificateAsset> = api_signers,
        localhost: CertificateAsset = |plan| LOCALHOST_SIGNER.asset(plan),
        admin: Pair = |plan| ADMIN.asset(plan).with_key(),
        kubelet: Pair = |plan| KUBELET_CLIENT.asset(plan).with_key(),
    ) -> Vec<BootstrapFile>
);

fn api_signers(plan: &Plan) -> Vec<CertificateAsset> {
    API_SIGNERS.iter().map(|spec| spec.asset(plan)).collect()
}

/// Returns the text of a kubeconfig. `authorities` holds the trusted CAs as PEM.
fn render(
    config: &Config,
    server: &str,
    authorities: &str,
    user: &str,
    client: PairValues,
) -> Result<String> {
    let server = ApiServer {
        cluster: config.name.clone(),
        url: server.into(),
        authorities: authorities.into(),
    };
    to_yaml(&server.kubeconfig(user, client))
}

/// Joins certificates into one PEM text.
fn bundle(signers: &[&Certificate]) -> String {
    signers.iter().map(|signer| signer.pem()).collect()
}

/// Returns the API server as users reach it. They trust its CAs (`signers`) and, once known, the
/// ingress router's (`router`, as PEM), so that `oc login` accepts the OAuth route.
fn server_for_users(config: &Config, signers: &[&Certificate], router: Option<&str>) -> ApiServer {
    ApiServer {
        cluster: config.name.clone(),
        url: api_names::external_url(config),
        authorities: format!("{}{}", router.unwrap_or_default(), bundle(signers)),
    }
}

/// Returns the CA that signed the administrator's certificate, as the secrets file has it. Returns
/// `None` if no run has generated the certificates.
pub(crate) fn client_issuer(plan: &Plan, store: &Store) -> Option<ClientIssuer> {
    let signers = api_signers(plan);
    let signers = signers.iter().map(|signer| stored(store, signer));
    let signers: Vec<Certificate> = signers.collect::<Option<_>>()?;
    let signers = Vec::from_iter(&signers);
    let (certificate, key) = ADMIN_SIGNER.asset(plan).with_key();
    Some(ClientIssuer {
        server: server_for_users(&plan.config, &signers, plan.router_ca.as_deref()),
        certificate: stored(store, &certificate)?,
        key: stored(store, &key)?,
        algorithm: Algorithm::Rsa2048,
    })
}

/// Generates `auth/kubeconfig` for the administrator. Its context is `admin`, without the cluster's
/// name, since scripts that were written for openshift-install use that.
fn admin(
    config: &Config,
    signers: Vec<&Certificate>,
    client: PairValues,
    router: &Option<String>,
) -> Result<Files> {
    let path = "auth/kubeconfig";
    let server = server_for_users(config, &signers, router.as_deref());
    let text = to_yaml(&server.kubeconfig("admin", client))?;
    Ok(Files::new()
        .with_secret(path, text)
        .with_label(path, HAS_CERTIFICATES))
}

fn bootstrap(
    config: &Config,
    signers: Vec<&Certificate>,
    localhost: &Certificate,
    admin: PairValues,
    kubelet: PairValues,
) -> Result<Vec<BootstrapFile>> {
    let (internal, signers) = (api_names::internal_url(config), bundle(&signers));
    let loopback = render(
        config,
        "https://localhost:6443",
        localhost.pem(),
        "loopback",
        admin,
    )?;
    let admin = render(config, &internal, &signers, "admin", admin)?;
    let kubelet = render(config, &internal, &signers, "kubelet", kubelet)?;
    Ok(vec![
        BootstrapFile::private("auth/kubeconfig", admin),
        BootstrapFile::private("auth/kubeconfig-kubelet", kubelet),
        BootstrapFile::private("auth/kubeconfig-loopback", loopback),
    ])
}
