//! A separate `/var` partition, for platforms on which growing the root file system over the whole
//! disk can time out.

use crate::{foundation::declare::node_file, shared::platforms::registry::platform};
use asset_graph::Result;
use install_config::Config;
use serde_json::{Value, json};
use user_data::Node;

/// If the platform needs a separate `/var` partition, adds its mount unit to `node` and returns the
/// Ignition `storage` section that creates it. Otherwise returns `None`.
pub(super) fn add_if_needed(config: &Config, node: &mut Node) -> Result<Option<Value>> {
    if !platform(config)?.info().has_separate_var {
        return Ok(None);
    }
    node.unit("var.mount", node_file("bootstrap/var.mount")?);
    Ok(Some(json!({
        "disks": [{
            "device": "/dev/disk/by-id/coreos-boot-disk",
            "partitions": [{"label": "var", "number": 5, "startMiB": 50000, "sizeMiB": 0}],
        }],
        "filesystems": [{
            "device": "/dev/disk/by-partlabel/var",
            "format": "xfs",
            "path": "/var",
            "mountOptions": ["defaults", "prjquota"],
        }],
    })))
}
