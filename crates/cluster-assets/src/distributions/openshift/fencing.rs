//! The credentials with which each node of a two-node control plane can power the other off.

use crate::{
    foundation::inputs::InstallConfig,
    shared::{manifests::generated::ManifestFile, objects::secret},
};
use asset_graph::Result;
use install_config::Config;
use serde_json::json;

/// The start of the path of each fencing Secret's manifest. The entry's index in
/// `controlPlane.fencing.credentials` and `.yaml` complete the path.
pub(super) const PREFIX: &str = "openshift/99_openshift-etcd_fencing-credentials-secrets-";

manifest!(
    /// Generates a Secret for each entry of `controlPlane.fencing.credentials`.
    Fencing = "fencing-credentials", render(config: InstallConfig)
);

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let Some(fencing) = config.fencing() else {
        return Ok(Vec::new());
    };
    let mut files = Vec::new();
    for (index, entry) in fencing.credentials.iter().enumerate() {
        let verification = entry
            .certificate_verification
            .map_or(json!(""), |switch| json!(switch));
        let data = json!({
            "address": entry.address,
            "certificateVerification": verification,
            "password": entry.password,
            "username": entry.username,
        });
        let name = format!("openshift-etcd/fencing-credentials-{}", entry.host_name);
        files.push(
            ManifestFile::new(format!("{PREFIX}{index}.yaml"), secret(&name, None, data)).secret(),
        );
    }
    Ok(files)
}
