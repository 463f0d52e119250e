//! The kubeconfigs of the administrator and of the bootstrap host.

use super::{api_names, bootstrap_file::BootstrapFile, certificates::*};
use crate::foundation::{
    groups::{HAS_CERTIFICATES, USER_DATA},
    identity::{CertificateAsset, Pair, PairValues},
    inputs::{InstallConfig, Preloaded},
    json::to_yaml,
    plan::Plan,
};
use asset_graph::{Files, Result, register};
use install_config::Config;
use pki::Certificate;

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
    to_yaml(&pki::kubeconfig(
        &config.name,
        server,
        authorities,
        user,
        client,
    ))
}

/// Joins certificates into one PEM text.
fn bundle(signers: &[&Certificate]) -> String {
    signers.iter().map(|signer| signer.pem()).collect()
}

/// Generates `auth/kubeconfig` for the administrator. It trusts the API server's CAs (`signers`)
/// and, once known, the ingress router's (`router`, as PEM), so that `oc login` accepts the OAuth
/// route.
fn admin(
    config: &Config,
    signers: Vec<&Certificate>,
    client: PairValues,
    router: &Option<String>,
) -> Result<Files> {
    let path = "auth/kubeconfig";
    let authorities = router
        .iter()
        .cloned()
        .chain([bundle(&signers)])
        .collect::<String>();
    let text = render(
        config,
        &api_names::external_url(config),
        &authorities,
        "admin",
        client,
    )?;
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
