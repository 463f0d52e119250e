//! The empty Secret `kube-system/kube-cloud-cfg`, generated to match openshift-install's output.

use crate::shared::{manifests::generated::ManifestFile, objects::opaque_secret};
use asset_graph::Result;
use serde_json::json;

manifest!(
    /// Generates the Secret `kube-cloud-cfg`. It is empty on every platform, but openshift-install
    /// always writes it.
    KubeCloudConfig = "kube-cloud-config", render()
);

fn render() -> Result<Vec<ManifestFile>> {
    let secret = opaque_secret("kube-system/kube-cloud-cfg", json!({"config": ""}));
    Ok(vec![ManifestFile::new(
        "manifests/kube-cloud-config.yaml",
        secret,
    )])
}
