//! The three CAs and the service-account key: from `pki.folder`, or else part of the identity.

use crate::foundation::{
    identity::{CertificateAsset, KeyAsset, Pair, PairValues, algorithm},
    inputs::Preloaded,
    plan::Plan,
};
use asset_graph::{Error, Result};
use pki::{
    Key,
    folder::{AUTHORITIES, ClusterPki, authority_profile},
};
use user_data::Node;

/// Each CA's name in the identity and its files' stem in `/etc/kubernetes/pki`, in the order of [`AUTHORITIES`].
const NAMES: [(&str, &str); 3] = [
    ("ca", "ca"),
    ("front-proxy-ca", "front-proxy-ca"),
    ("etcd-ca", "etcd/ca"),
];

/// The stem of a CA's files in `pki.folder`, by the CA's name in the identity.
pub(crate) fn stem_in_folder(name: &str) -> Option<&'static str> {
    let index = NAMES.iter().position(|(own, _)| *own == name)?;
    Some(AUTHORITIES[index].1)
}

/// The four keys, each with its name in the identity.
pub(crate) fn keys_by_name(pki: &ClusterPki) -> impl Iterator<Item = (&'static str, &Key)> {
    let authorities = NAMES.iter().zip(&pki.authorities);
    authorities
        .map(|((name, _), (_, key))| (*name, key))
        .chain([("sa", &pki.service_account)])
}

asset!(Authorities = "authorities", choose(
    folder: Option<Preloaded<ClusterPki>> = folder,
    own: Option<(Vec<Pair>, KeyAsset)> = own_identity,
) -> ClusterPki);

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

fn own_identity(plan: &Plan) -> Option<(Vec<Pair>, KeyAsset)> {
    if plan.config.pki_folder().is_some() && !plan.lacks_pki_keys() {
        return None;
    }
    let algorithm = algorithm(&plan.config);
    let mut pairs = Vec::new();
    for ((name, _), (common_name, _)) in NAMES.into_iter().zip(AUTHORITIES) {
        let certificate = CertificateAsset {
            key: KeyAsset::new(name, algorithm),
            profile: authority_profile(common_name),
            issuer: None,
        };
        pairs.push(certificate.with_key());
    }
    Some((pairs, KeyAsset::new("sa", algorithm)))
}

fn choose(folder: Option<&ClusterPki>, own: Option<(Vec<PairValues>, &Key)>) -> Result<ClusterPki> {
    let own = own.map(|(pairs, service_account)| ClusterPki {
        authorities: pairs
            .into_iter()
            .map(|(certificate, key)| (certificate.clone(), key.clone()))
            .collect(),
        service_account_public_keys: service_account.public_pem().into(),
        service_account: service_account.clone(),
    });
    folder
        .cloned()
        .or(own)
        .ok_or_else(|| Error::failed("the cluster has no CAs"))
}

/// The CA that the API server and its clients share.
pub(super) fn cluster_ca(pki: &ClusterPki) -> PairValues<'_> {
    let (certificate, key) = &pki.authorities[0];
    (certificate, key)
}

/// The eight files from which kubeadm issues all others.
pub(super) fn add_files(node: &mut Node, pki: &ClusterPki) {
    let folder = "/etc/kubernetes/pki";
    for ((_, stem), (certificate, key)) in NAMES.iter().zip(&pki.authorities) {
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
