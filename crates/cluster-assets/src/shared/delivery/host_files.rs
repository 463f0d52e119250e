//! Pairs each host in the config with the file that it boots from, for the outputs that package
//! those files.

use super::machines::{Machine, Role, host_of, machines};
use crate::foundation::{declare::promised, inputs::Preloaded, plan::Plan};
use asset_graph::{Error, Files, Result};
use install_config::{Config, Os};
use std::collections::HashMap;
use url::Url;
use user_data::links::Initramfs;

/// The asset that says whether the control plane is a single OpenShift node that has yet to
/// bootstrap itself in the live system.
pub(super) type InPlace = Preloaded<bool>;

/// Returns the [`InPlace`] asset of a run.
pub(super) fn in_place(plan: &Plan) -> InPlace {
    Preloaded::new("bootstraps-in-place", Ok(plan.bootstraps_in_place()))
}

/// A host and its user-data file.
pub(super) struct HostFile<'a> {
    pub(super) machine: Machine<'a>,
    /// The file's path, such as `hosts/NAME.ign`.
    pub(super) path: &'a str,
    /// The file's content, with the user's edits.
    pub(super) content: &'a [u8],
    pub(super) is_secret: bool,
    /// Whether the file is for CoreOS's live system, and not for the installed one. That is so for
    /// a single OpenShift node, which bootstraps its cluster there.
    pub(super) is_for_live_system: bool,
}

/// Returns each host in the config with its file among `boot_files`. `is_in_place` is the output of
/// [`InPlace`].
pub(super) fn host_files<'a>(
    config: &'a Config,
    boot_files: &[&'a Files],
    is_in_place: bool,
) -> Result<Vec<HostFile<'a>>> {
    let mut by_host = HashMap::new();
    for files in boot_files {
        for (path, content) in files.iter() {
            let is_secret = files.is_secret(path);
            by_host.extend(host_of(path).map(|name| (name, (path, content, is_secret))));
        }
    }
    let with_file = |machine: Machine<'a>| {
        let file = by_host.get(machine.host.name.as_str());
        let (path, content, is_secret) = *promised(file, "a host has a file")?;
        Ok(HostFile {
            is_for_live_system: is_in_place && machine.role == Role::ControlPlane,
            machine,
            path,
            content,
            is_secret,
        })
    };
    machines(config).map(with_file).collect()
}

impl HostFile<'_> {
    pub(super) fn is_ignition(&self) -> bool {
        self.path.ends_with(".ign")
    }

    /// Returns the kernel arguments that configure the host's network in the initramfs.
    pub(super) fn network_arguments(&self) -> Result<String> {
        let initramfs = if self.machine.node().os == Some(Os::Flatcar) {
            Initramfs::Flatcar
        } else {
            Initramfs::CoreOs
        };
        let links = self.machine.links()?;
        let arguments = links.as_kernel_arguments(initramfs, &self.machine.host.name);
        Ok(arguments.join(" "))
    }
}

/// Returns the URL of `path` in the folder at `base`. It has no space, quote or brace, so it is one
/// word to the kernel, to iPXE and to dnsmasq.
pub(super) fn url_below(base: &str, path: &str) -> Result<Url> {
    Url::parse(&format!("{}/{path}", base.trim_end_matches('/'))).map_err(Error::failed)
}

/// Returns whether a URL in the config may hold a password, which makes a file with that URL secret.
pub(super) fn has_credentials(url: Option<&String>) -> bool {
    url.is_some_and(|url| url.contains('@'))
}

/// Returns the kernel arguments that make CoreOS's live system run the Ignition config at `url`.
pub(super) fn live_system_arguments(url: &Url) -> String {
    format!("ignition.firstboot ignition.platform.id=metal ignition.config.url={url}")
}
