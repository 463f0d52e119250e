//! The TLS material of the machine config server, from which nodes fetch their Ignition config.

use super::certificates::{MACHINE_CONFIG_SERVER, ROOT_CA, server_names};
use crate::{
    foundation::{
        identity::{Pair, PairValues},
        inputs::InstallConfig,
        json::overlay,
    },
    shared::{
        manifests::generated::ManifestFile,
        objects::{config_map, secret},
        platforms::assets::InternalAddresses,
    },
};
use asset_graph::{Error, Result};
use install_config::Config;
use serde_json::{Value, json};
use std::net::IpAddr;

const NAMESPACE: &str = "openshift-machine-config-operator";

manifest!(
    /// Generates the Secrets with the machine config server's certificate and its CA, and the two
    /// ConfigMaps that publish the CA.
    MachineConfigServer = "machine-config-server-secrets", render(
        config: InstallConfig,
        addresses: InternalAddresses,
        root: Pair = |plan| ROOT_CA.asset(plan).with_key(),
        server: Pair = |plan| MACHINE_CONFIG_SERVER.asset(plan).with_key(),
    )
);

fn render(
    config: &Config,
    addresses: &[IpAddr],
    root: PairValues,
    server: PairValues,
) -> Result<Vec<ManifestFile>> {
    let mut hostnames = server_names(config, addresses);
    hostnames.sort();
    let root_ca = config_map("kube-system/root-ca", json!({"ca.crt": root.0.pem()}));
    let bundle = config_map(
        &format!("{NAMESPACE}/machine-config-server-ca"),
        json!({"ca-bundle.crt": root.0.pem()}),
    );
    let bundle = managed(bundle, "ca-bundle");
    let signer = managed(tls_secret("ca", root, None)?, "signer");
    let target = managed(
        tls_secret("tls", server, Some(hostnames.join(",")))?,
        "target",
    );
    let files = [
        ManifestFile::new("manifests/kube-system-configmap-root-ca.yaml", root_ca).required(),
        ManifestFile::new("manifests/machine-config-server-ca-configmap.yaml", bundle),
        ManifestFile::new("manifests/machine-config-server-ca-secret.yaml", signer).secret(),
        ManifestFile::new("manifests/machine-config-server-tls-secret.yaml", target)
            .secret()
            .required(),
    ];
    Ok(files.map(ManifestFile::with_certificates).into())
}

/// Labels an object so that the machine config operator rotates the certificate in it.
fn managed(object: Value, certificate_type: &str) -> Value {
    let metadata = json!({
        "annotations": {"openshift.io/owning-component": "Machine Config Operator"},
        "labels": {"auth.openshift.io/managed-certificate-type": certificate_type},
    });
    overlay(object, json!({"metadata": metadata}))
}

/// Returns the TLS Secret `machine-config-server-SUFFIX`, with the annotations that certificate
/// rotation reads.
fn tls_secret(
    suffix: &str,
    (certificate, key): PairValues,
    hostnames: Option<String>,
) -> Result<Value> {
    let details = certificate.details().map_err(Error::failed)?;
    let annotations = json!({
        "auth.openshift.io/certificate-hostnames": hostnames,
        "auth.openshift.io/certificate-issuer": ROOT_CA.name,
        "auth.openshift.io/certificate-not-after": details.not_after,
        "auth.openshift.io/certificate-not-before": details.not_before,
    });
    let data = json!({"tls.crt": certificate.pem(), "tls.key": key.private_pem()});
    let object = secret(
        &format!("{NAMESPACE}/machine-config-server-{suffix}"),
        Some("kubernetes.io/tls"),
        data,
    );
    Ok(overlay(
        object,
        json!({"metadata": {"annotations": annotations}}),
    ))
}
