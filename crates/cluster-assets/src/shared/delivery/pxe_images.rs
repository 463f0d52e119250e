//! Finds the URLs of the three files from which CoreOS's live system boots over the network.

use super::host_files::url_below;
use crate::foundation::{inputs::Preloaded, plan::Plan, stream};
use asset_graph::{Diagnostic, Result};
use install_config::{Architecture, Config, Pin};
use serde_json::Value;
use std::collections::BTreeMap;
use url::Url;

/// The URLs of the live system's files for one architecture.
#[derive(Clone, Hash)]
pub(crate) struct PxeImages {
    pub(super) kernel: Url,
    pub(super) initramfs: Url,
    pub(super) rootfs: Url,
}

/// The live system's files, by the name that Linux has for their architecture.
pub(super) type ByArchitecture = BTreeMap<String, PxeImages>;

/// The asset that outputs the files which the release's CoreOS stream lists.
pub(super) type StreamImages = Preloaded<ByArchitecture>;

/// Returns the [`StreamImages`] asset of a run. It is empty if the config has its own URL for the
/// files, or if no stream is known.
pub(super) fn stream_images(plan: &Plan) -> StreamImages {
    Preloaded::new("pxe-images", read_stream(plan))
}

fn read_stream(plan: &Plan) -> Result<ByArchitecture> {
    if plan.config.boot_artifacts_base_url.is_some() {
        return Ok(ByArchitecture::new());
    }
    let pin = Pin::read(&plan.dir)?;
    let stream = stream::find(pin.as_ref(), plan.config.os_stream(), &plan.environment)?;
    let architectures = stream
        .as_ref()
        .and_then(|stream| stream["architectures"].as_object());
    let listed = architectures.into_iter().flatten();
    Ok(listed
        .filter_map(|(name, entry)| Some((name.clone(), PxeImages::in_stream(entry)?)))
        .collect())
}

impl PxeImages {
    /// Reads the files of one architecture's `entry` in a CoreOS stream.
    fn in_stream(entry: &Value) -> Option<Self> {
        let files = entry.pointer("/artifacts/metal/formats/pxe")?;
        let url = |name: &str| Url::parse(files[name]["location"].as_str()?).ok();
        Some(Self {
            kernel: url("kernel")?,
            initramfs: url("initramfs")?,
            rootfs: url("rootfs")?,
        })
    }

    /// Returns the files for `architecture`: those below `bootArtifactsBaseURL`, such as
    /// `kernel-x86_64`, or else those of `stream`.
    pub(super) fn of(
        config: &Config,
        stream: &ByArchitecture,
        architecture: Architecture,
    ) -> Result<Self> {
        let architecture = architecture.linux_name();
        if let Some(base) = &config.boot_artifacts_base_url {
            let url = |name: &str| url_below(base, &format!("{name}-{architecture}"));
            return Ok(Self {
                kernel: url("kernel")?,
                initramfs: url("initramfs")?,
                rootfs: url("rootfs")?,
            });
        }
        stream.get(architecture).cloned().ok_or_else(|| {
            let error = Diagnostic::error(
                format!("includes ipxe, but the boot image URLs for {architecture} are unknown"),
                "run `installer pin`, or serve the images yourself and set bootArtifactsBaseURL",
            );
            error.in_field("outputs").into()
        })
    }
}
