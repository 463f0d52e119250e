//! The credentials with which each node of a two-node control plane can power the other off.

use crate::{
    foundation::{declare::promised, inputs::InstallConfig},
    shared::{manifests::generated::ManifestFile, objects::secret},
};
use asset_graph::Result;
use install_config::{Change, Config, FencingCredentials};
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
        let (suffix, identified_by) = identity(entry)?;
        let mut secret = secret(
            &format!("openshift-etcd/fencing-credentials-{suffix}"),
            None,
            data,
        );
        if config.release_has(Change::FencingByMac) {
            secret["metadata"]["annotations"] =
                json!({"openshift.io/fencing-credentials": identified_by});
        }
        files.push(ManifestFile::new(format!("{PREFIX}{index}.yaml"), secret).secret());
    }
    Ok(files)
}

/// Returns the end of the Secret's name, by which the etcd operator finds it, and what it was made
/// from: the node's name, or else the SHA-256 of its MAC address without colons.
fn identity(entry: &FencingCredentials) -> Result<(String, &'static str)> {
    if let Some(name) = &entry.host_name {
        return Ok((name.clone(), "hostname"));
    }
    let mac = promised(entry.mac_address.as_ref(), "a fencing entry names its node")?;
    Ok((
        pki::sha256_hex(mac.replace(':', "").as_bytes()),
        "mac-address",
    ))
}
