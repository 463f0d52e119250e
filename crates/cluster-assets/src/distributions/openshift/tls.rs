//! The bootstrap host's `tls/` folder. The release's operators open these files by name when they
//! render the control plane's manifests.

use super::{
    bootstrap_file::BootstrapFile,
    bound_key::{self, BoundKey},
    certificates::*,
};
use crate::foundation::identity::{KeyAsset, Pair, PairValues};
use asset_graph::Result;
use pki::{Algorithm, Key};
use std::collections::BTreeMap;

/// The CA bundles in the bootstrap host's `tls/`: the `NAME` of each `NAME-ca-bundle.crt`, and the
/// CAs in it.
const BUNDLES: [(&str, &[CertificateSpec]); 12] = [
    ("admin-kubeconfig", &[ADMIN_SIGNER]),
    ("aggregator", &[AGGREGATOR_SIGNER]),
    (
        "kube-apiserver-complete-client",
        &[
            ADMIN_SIGNER,
            KUBELET_SIGNER,
            CONTROL_PLANE_SIGNER,
            TO_KUBELET_SIGNER,
            KUBELET_BOOTSTRAP_SIGNER,
        ],
    ),
    ("kube-apiserver-complete-server", API_SIGNERS),
    ("kube-apiserver-lb", &[LB_SIGNER]),
    ("kube-apiserver-localhost", &[LOCALHOST_SIGNER]),
    ("kube-apiserver-service-network", &[SERVICE_NETWORK_SIGNER]),
    ("kube-apiserver-to-kubelet", &[TO_KUBELET_SIGNER]),
    (
        "kube-control-plane",
        &[
            CONTROL_PLANE_SIGNER,
            LB_SIGNER,
            LOCALHOST_SIGNER,
            SERVICE_NETWORK_SIGNER,
        ],
    ),
    ("kubelet-bootstrap-kubeconfig", &[KUBELET_BOOTSTRAP_SIGNER]),
    ("kubelet-client", &[KUBELET_SIGNER]),
    ("kubelet-serving", &[KUBELET_SIGNER]),
];

/// The certificates that get no `.crt` and `.key` pair in the bootstrap host's `tls/`. The host
/// needs them only in CA bundles, in kubeconfigs or as `root-ca.crt`.
const NOT_SHIPPED: [CertificateSpec; 4] = [ROOT_CA, ADMIN_SIGNER, ADMIN, KUBELET_BOOTSTRAP_SIGNER];

asset!(
    /// Generates the certificates, keys and CA bundles in the bootstrap host's `tls/` folder.
    Tls = "bootstrap-tls", render(
        pairs: Vec<Pair> = |plan| ALL.iter().map(|spec| spec.asset(plan).with_key()).collect(),
        service_account: KeyAsset = |_| KeyAsset::new("service-account", Algorithm::Rsa2048),
        bound: BoundKey = |_| BoundKey,
    ) -> Vec<BootstrapFile>
);

fn render(
    pairs: Vec<PairValues>,
    service_account: &Key,
    bound: &Option<Key>,
) -> Result<Vec<BootstrapFile>> {
    let by_name: BTreeMap<&str, PairValues> = ALL.iter().map(|spec| spec.name).zip(pairs).collect();
    let pem = |spec: &CertificateSpec| by_name[spec.name].0.pem();
    let mut files = vec![BootstrapFile {
        mode: 0o644,
        ..BootstrapFile::private("tls/root-ca.crt", pem(&ROOT_CA))
    }];
    let mut add = |name: String, text: String| {
        files.push(BootstrapFile::private(format!("tls/{name}"), text))
    };
    for spec in ALL {
        if NOT_SHIPPED.iter().any(|other| other.name == spec.name) {
            continue;
        }
        let chain = [spec]
            .into_iter()
            .chain(spec.issuer.filter(|_| spec.is_chained()));
        add(format!("{}.crt", spec.name), chain.map(pem).collect());
        add(
            format!("{}.key", spec.name),
            by_name[spec.name].1.private_pem().into(),
        );
    }
    for (name, signers) in BUNDLES {
        add(
            format!("{name}-ca-bundle.crt"),
            signers.iter().map(pem).collect(),
        );
    }
    let bound = bound.iter().map(|key| (bound_key::NAME, key));
    for (name, key) in [("service-account", service_account)]
        .into_iter()
        .chain(bound)
    {
        add(format!("{name}.key"), key.private_pem().into());
        // OpenShift labels the PEM block as RSA, although it holds a SubjectPublicKeyInfo.
        add(
            format!("{name}.pub"),
            key.public_pem().replace("PUBLIC KEY", "RSA PUBLIC KEY"),
        );
    }
    Ok(files)
}
