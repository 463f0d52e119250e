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
        objects::{config_map, opaque_secret, secret},
        platforms::assets::InternalAddresses,
    },
};
use asset_graph::{Error, Result};
use install_config::{Change, Config};
use serde_json::{Value, json};
use std::net::IpAddr;

const NAMESPACE: &str = "openshift-machine-config-operator";

manifest!(
    /// Generates the Secret with the machine config server's certificate, and the ConfigMap that
    /// publishes its CA. A release that rotates the CA also gets its key, and a second ConfigMap.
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
    let root_ca = config_map("kube-system/root-ca", json!({"ca.crt": root.0.pem()}));
    let mut files =
        vec![ManifestFile::new("manifests/kube-system-configmap-root-ca.yaml", root_ca).required()];
    let target = if config.release_has(Change::ServerCaRotation) {
        files.extend(rotated_ca(root)?);
        let mut hostnames = server_names(config, addresses);
        hostnames.sort();
        managed(
            tls_secret("tls", server, Some(hostnames.join(",")))?,
            "target",
        )
    } else {
        let name = format!("{NAMESPACE}/machine-config-server-tls");
        owned(opaque_secret(&name, tls_data(server)))
    };
    let path = "manifests/machine-config-server-tls-secret.yaml";
    files.push(ManifestFile::new(path, target).secret().required());
    Ok(Vec::from_iter(
        files.into_iter().map(ManifestFile::with_certificates),
    ))
}

/// Returns the ConfigMap and the Secret from which the machine config operator rotates the CA.
fn rotated_ca(root: PairValues) -> Result<[ManifestFile; 2]> {
    let bundle = config_map(
        &format!("{NAMESPACE}/machine-config-server-ca"),
        json!({"ca-bundle.crt": root.0.pem()}),
    );
    let bundle = managed(bundle, "ca-bundle");
    let signer = managed(tls_secret("ca", root, None)?, "signer");
    Ok([
        ManifestFile::new("manifests/machine-config-server-ca-configmap.yaml", bundle),
        ManifestFile::new("manifests/machine-config-server-ca-secret.yaml", signer).secret(),
    ])
}

/// Annotates an object as belonging to the machine config operator.
fn owned(object: Value) -> Value {
    let annotations = json!({"openshift.io/owning-component": "Machine Config Operator"});
    overlay(object, json!({"metadata": {"annotations": annotations}}))
}

/// Labels an object so that the machine config operator rotates the certificate in it.
fn managed(object: Value, certificate_type: &str) -> Value {
    let labels = json!({"auth.openshift.io/managed-certificate-type": certificate_type});
    overlay(owned(object), json!({"metadata": {"labels": labels}}))
}

/// Returns the data of a Secret with a certificate and its key.
fn tls_data((certificate, key): PairValues) -> Value {
    json!({"tls.crt": certificate.pem(), "tls.key": key.private_pem()})
}

/// Returns the TLS Secret `machine-config-server-SUFFIX`, with the annotations that certificate
/// rotation reads.
fn tls_secret(suffix: &str, pair: PairValues, hostnames: Option<String>) -> Result<Value> {
    let details = pair.0.details().map_err(Error::failed)?;
    let annotations = json!({
        "auth.openshift.io/certificate-hostnames": hostnames,
        "auth.openshift.io/certificate-issuer": ROOT_CA.name,
        "auth.openshift.io/certificate-not-after": details.not_after,
        "auth.openshift.io/certificate-not-before": details.not_before,
    });
    let object = secret(
        &format!("{NAMESPACE}/machine-config-server-{suffix}"),
        Some("kubernetes.io/tls"),
        tls_data(pair),
    );
    Ok(overlay(
        object,
        json!({"metadata": {"annotations": annotations}}),
    ))
}
