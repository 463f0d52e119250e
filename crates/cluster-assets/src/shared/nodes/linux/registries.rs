//! The settings with which a Linux node reaches container registries: the proxy, the trusted CAs,
//! the mirrors and the credentials.

use super::Linux;
use crate::shared::nodes::{mirrors, proxy::Variable, record::Part, trust::trusted_certificates};
use asset_graph::Result;
use install_config::{Config, Os};
use user_data::quote;

/// The file on the node that holds the proxy's environment variables.
const PROXY_VARIABLES: &str = "/etc/installer/proxy.env";
/// The first line of each generated `hosts.toml`. By it, an update tells the files that it may remove
/// from an administrator's own.
const HOSTS_FILE_HEADER: &str = "# Written by installer.\n";

impl Linux {
    /// Passes the proxy's environment variables to the container runtime, the kubelet and the
    /// node's setup scripts.
    pub(super) fn add_proxy(&mut self, proxy: &[Variable]) {
        if proxy.is_empty() {
            return;
        }
        let mut variables = String::new();
        for (name, value) in proxy {
            for name in [name.to_string(), name.to_lowercase()] {
                variables += &quote::environment_line(&name, value);
            }
        }
        // The variables get a private file, since a proxy URL may hold a password and every account
        // can read a unit's `Environment`.
        self.file(Part::Runtime, PROXY_VARIABLES, 0o600, variables);
        let drop_in = format!("[Service]\nEnvironmentFile={PROXY_VARIABLES}\n");
        let runtimes: &[&str] = match self.os {
            Os::FedoraCoreos => &["crio", "rpm-ostreed"],
            _ => &["containerd"],
        };
        self.add(Part::Runtime, |node| {
            for unit in runtimes.iter().chain(&["kubelet", "installer-node"]) {
                node.drop_in(&format!("{unit}.service"), "installer-proxy.conf", &drop_in);
            }
        });
    }

    /// Adds the certificates of `additionalTrustBundle` to the OS's trust store.
    pub(super) fn add_trust(&mut self, config: &Config) -> Result<()> {
        for (index, certificate) in trusted_certificates(config)?.iter().enumerate() {
            let path = match self.os {
                Os::Flatcar => format!("/etc/ssl/certs/installer-{index}.pem"),
                Os::FedoraCoreos => {
                    format!("/etc/pki/ca-trust/source/anchors/installer-{index}.crt")
                }
                _ => format!("/usr/local/share/ca-certificates/installer-{index}.crt"),
            };
            self.file(Part::Runtime, &path, 0o644, certificate.pem());
            self.step("11-trust.sh")?;
        }
        Ok(())
    }

    /// Configures the registry mirrors, for CRI-O on Fedora CoreOS and for containerd elsewhere.
    pub(super) fn add_mirrors(&mut self, config: &Config) -> Result<()> {
        if self.os != Os::FedoraCoreos {
            for (registry, text) in mirrors::hosts_files(config)? {
                self.file(
                    Part::Runtime,
                    &format!("/etc/containerd/certs.d/{registry}/hosts.toml"),
                    0o644,
                    format!("{HOSTS_FILE_HEADER}{text}"),
                );
                self.step("35-registries.sh")?;
                self.script("/etc/installer", "convert-mirrors.sh")?;
                self.step("36-check-mirrors.sh")?;
            }
        } else if config.mirrors().next().is_some() {
            let text = mirrors::registries_conf(config)?;
            self.file(
                Part::Runtime,
                "/etc/containers/registries.conf.d/50-installer.conf",
                0o644,
                text,
            );
        }
        Ok(())
    }

    /// Gives the pull secret to the kubelet and to containerd.
    pub(super) fn add_registry_credentials(&mut self, config: &Config) -> Result<()> {
        let Some(secret) = &config.pull_secret else {
            return Ok(());
        };
        self.file(
            Part::Runtime,
            "/var/lib/kubelet/config.json",
            0o600,
            secret.as_str(),
        );
        let logins = mirrors::containerd_credentials(config)?;
        self.file(
            Part::Runtime,
            "/etc/installer/registry-logins.toml",
            0o600,
            logins,
        );
        self.script("/etc/installer", "add-logins.sh")?;
        self.step("35-registries.sh")
    }
}
