//! A kubeadm cluster's three CAs and its service-account key. They are read from the folder that
//! the config names in `pki.folder`, or else generated and saved in the secrets file.

use crate::foundation::{
    declare::promised,
    identity::{CertificateAsset, KeyAsset, Pair, PairValues, algorithm, stored},
    inputs::Preloaded,
    plan::Plan,
};
use asset_graph::{Error, Result, Store};
use install_config::Config;
use pki::{
    ApiServer, Certificate, ClientIssuer, Key,
    folder::{AUTHORITIES, ClusterPki, authority_profile},
};
use user_data::Node;

/// The names under which one CA's key and certificate are stored, in the secrets file and on a
/// node.
struct CaNames {
    /// The name of the CA's key and certificate in the secrets file, without the extension.
    identity: &'static str,
    /// The path of the CA's key and certificate below a node's `/etc/kubernetes/pki`, without the
    /// extension.
    on_node: &'static str,
}

/// The storage names of the cluster, front-proxy and etcd CAs, in the order of [`AUTHORITIES`].
const NAMES: [CaNames; 3] = [
    CaNames {
        identity: "ca",
        on_node: "ca",
    },
    CaNames {
        identity: "front-proxy-ca",
        on_node: "front-proxy-ca",
    },
    CaNames {
        identity: "etcd-ca",
        on_node: "etcd/ca",
    },
];
/// The name under which the secrets file stores the key that signs service-account tokens.
const SERVICE_ACCOUNT_KEY: &str = "sa";

/// Returns where a CA's files lie within the user's `pki.folder`, as a path without extension.
/// `name` is `ca`, `front-proxy-ca` or `etcd-ca`; any other name gives `None`.
pub(crate) fn stem_in_folder(name: &str) -> Option<&'static str> {
    let index = NAMES.iter().position(|names| names.identity == name)?;
    Some(AUTHORITIES[index].1)
}

/// Returns the three CAs' private keys and the service-account key, each with its name in the
/// secrets file, such as `etcd-ca` or `sa`.
pub(crate) fn keys_by_name(pki: &ClusterPki) -> impl Iterator<Item = (&'static str, &Key)> {
    let authorities = NAMES.iter().zip(&pki.authorities);
    authorities
        .map(|(names, (_, key))| (names.identity, key))
        .chain([(SERVICE_ACCOUNT_KEY, &pki.service_account)])
}

asset!(
    /// Provides the cluster's CAs and service-account key: those in `pki.folder` if the config sets
    /// it, and otherwise generated ones.
    Authorities = "authorities", choose(
        folder: Option<Preloaded<ClusterPki>> = folder,
        generated: Option<(Vec<Pair>, KeyAsset)> = from_identity,
    ) -> ClusterPki
);

/// Returns the CAs and keys read from `pki.folder`, wrapped as an input for other assets. Returns
/// `None` if the config names no folder, or the run goes on without its keys, as in a fresh clone.
fn folder(plan: &Plan) -> Option<Preloaded<ClusterPki>> {
    let checked = plan
        .checked_pki()
        .filter(|_| !plan.lacks_pki_keys())?
        .clone();
    Some(Preloaded::new(
        "pki-folder",
        checked.map(|folder| folder.pki),
    ))
}

/// Returns the assets that generate the CAs and the service-account key, or `None` if `pki.folder`
/// provides them.
fn from_identity(plan: &Plan) -> Option<(Vec<Pair>, KeyAsset)> {
    if plan.config.pki_folder().is_some() && !plan.lacks_pki_keys() {
        return None;
    }
    let algorithm = algorithm(&plan.config);
    let mut pairs = Vec::new();
    for (names, (common_name, _)) in NAMES.iter().zip(AUTHORITIES) {
        let certificate = CertificateAsset {
            key: KeyAsset::new(names.identity, algorithm),
            profile: authority_profile(common_name),
            issuer: None,
        };
        pairs.push(certificate.with_key());
    }
    Some((pairs, KeyAsset::new(SERVICE_ACCOUNT_KEY, algorithm)))
}

/// Returns the CAs and service-account key read from `pki.folder` if given, and otherwise the
/// `generated` ones. Fails if both are `None`.
fn choose(
    folder: Option<&ClusterPki>,
    generated: Option<(Vec<PairValues>, &Key)>,
) -> Result<ClusterPki> {
    let generated = generated.map(|(pairs, service_account)| ClusterPki {
        authorities: pairs
            .into_iter()
            .map(|(certificate, key)| (certificate.clone(), key.clone()))
            .collect(),
        service_account_public_keys: service_account.public_pem().into(),
        service_account: service_account.clone(),
    });
    folder
        .cloned()
        .or(generated)
        .ok_or_else(|| Error::failed("the cluster has no CAs"))
}

/// Returns the certificate and key of the CA that signs for the API server and its clients.
pub(super) fn cluster_ca(pki: &ClusterPki) -> PairValues<'_> {
    let (certificate, key) = &pki.authorities[0];
    (certificate, key)
}

/// Returns the API server as a kubeconfig describes it. `ca` is the cluster's CA.
pub(super) fn api_server(config: &Config, ca: &Certificate) -> Result<ApiServer> {
    let endpoint = promised(
        config.kubernetes.endpoint.as_ref(),
        "a kubeadm cluster has an endpoint",
    )?;
    Ok(ApiServer {
        cluster: config.name.clone(),
        url: format!("https://{endpoint}"),
        authorities: ca.pem().into(),
    })
}

/// Returns the cluster's CA, as `pki.folder` or the secrets file has it. Returns `None` if no run
/// has generated it.
pub(crate) fn client_issuer(plan: &Plan, store: &Store) -> Result<Option<ClientIssuer>> {
    let ca = match plan.checked_pki() {
        Some(folder) => {
            let (certificate, key) = cluster_ca(&folder.as_ref().map_err(Error::clone)?.pki);
            Some((certificate.clone(), key.clone()))
        }
        None => from_identity(plan).and_then(|(pairs, _)| {
            let (certificate, key) = pairs.first()?;
            stored(store, certificate).zip(stored(store, key))
        }),
    };
    let Some((certificate, key)) = ca else {
        return Ok(None);
    };
    Ok(Some(ClientIssuer {
        server: api_server(&plan.config, &certificate)?,
        certificate,
        key,
        algorithm: algorithm(&plan.config),
    }))
}

/// Writes the CAs and the service-account key to a control-plane node. kubeadm issues all other
/// certificates from them.
pub(super) fn add_files(node: &mut Node, pki: &ClusterPki) {
    let folder = "/etc/kubernetes/pki";
    for (names, (certificate, key)) in NAMES.iter().zip(&pki.authorities) {
        let stem = names.on_node;
        node.file(format!("{folder}/{stem}.crt"), 0o644, certificate.pem());
        node.file(format!("{folder}/{stem}.key"), 0o600, key.private_pem());
    }
    node.file(
        format!("{folder}/sa.pub"),
        0o644,
        pki.service_account_public_keys.as_str(),
    );
    node.file(
        format!("{folder}/sa.key"),
        0o600,
        pki.service_account.private_pem(),
    );
}
