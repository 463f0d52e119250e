//! The credentials with which the cluster's operators call the cloud's API.

use crate::shared::{
    manifests::generated::ManifestFile,
    objects::{object, secret},
    platforms::{
        assets::{CloudAsset, Credentials},
        cloud::{Cloud, PlatformData},
        registry::platform,
    },
};
use asset_graph::Result;
use serde_json::json;

manifest!(
    /// Generates the Secret with the cloud's credentials, and a Role that may read it. The Secret
    /// is left out if `credentialsMode` is `Manual`. A platform without credentials gets neither.
    CloudCredentials = "cloud-credentials", render(cloud: CloudAsset, credentials: Credentials)
);

fn render(cloud: &Cloud, credentials: &PlatformData) -> Result<Vec<ManifestFile>> {
    let platform = platform(&cloud.config)?;
    let Some(name) = platform.info().secret_name else {
        return Ok(Vec::new());
    };
    let rules = json!({"rules": [
        {"apiGroups": [""], "resources": ["secrets"], "resourceNames": [name], "verbs": ["get"]},
    ]});
    let role_name = format!(
        "kube-system/{}-creds-secret-reader",
        cloud.config.platform.name
    );
    let role = object("rbac.authorization.k8s.io/v1", "Role", &role_name, rules);
    let mut files = vec![ManifestFile::new(
        "openshift/99_role-cloud-creds-secret-reader.yaml",
        role,
    )];
    if cloud.config.ships_credentials() {
        let data = platform.openshift().secret_data(cloud, credentials)?;
        let secret = secret(&format!("kube-system/{name}"), None, data);
        files.push(ManifestFile::new("openshift/99_cloud-creds-secret.yaml", secret).secret());
    }
    Ok(files)
}
