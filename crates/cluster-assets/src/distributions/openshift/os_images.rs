//! The settings for which OS image the nodes run, and whether the cluster may replace their boot
//! images.

use crate::{
    foundation::inputs::InstallConfig,
    shared::{manifests::generated::ManifestFile, objects::object, platforms::registry::platform},
};
use asset_graph::Result;
use install_config::{Change, Config};
use serde_json::json;

manifest!(
    /// Generates the OSImageStream if the release has that feature, and turns boot image updates
    /// off if the user has chosen a boot image.
    OsImages = "os-images", render(config: InstallConfig)
);

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let mut files = Vec::new();
    if platform(config)?.openshift().has_custom_boot_image(config) {
        files.push(keep_boot_images());
    }
    if config.has_gate("OSStreams") && !config.is_okd() {
        let body = json!({"spec": {"defaultStream": config.os_stream()}});
        let api_version = if config.release_has(Change::OsImageStreamV1) {
            "machineconfiguration.openshift.io/v1"
        } else {
            "machineconfiguration.openshift.io/v1alpha1"
        };
        let stream = object(api_version, "OSImageStream", "cluster", body);
        files.push(ManifestFile::new("openshift/99_osimagestream.yaml", stream));
    }
    Ok(files)
}

/// Returns the MachineConfiguration that keeps the operator from updating the MachineSets' boot
/// images.
fn keep_boot_images() -> ManifestFile {
    let manager = json!({
        "resource": "machinesets",
        "apiGroup": "machine.openshift.io",
        "selection": {"mode": "None"},
    });
    let body = json!({"spec": {
        "logLevel": "Normal",
        "operatorLogLevel": "Normal",
        "managedBootImages": {"machineManagers": [manager]},
    }});
    let settings = object(
        "operator.openshift.io/v1",
        "MachineConfiguration",
        "cluster",
        body,
    );
    ManifestFile::new("manifests/90_cluster-mco-02-config.yaml", settings)
}
