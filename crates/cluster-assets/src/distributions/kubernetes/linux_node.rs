//! Holds what the Linux machines of a kubeadm pool share, and renders one machine's boot file.

use super::{kubeadm::KubeadmConfig, recorder::Recorder, update_config::NodeConfig};
use crate::{
    foundation::json::overlay,
    shared::nodes::{
        boot_file::UserData,
        linux::{Linux, parts::UpdateFile, script_path},
        record::Part,
    },
};
use asset_graph::{Error, Result};
use install_config::Host;
use serde_json::json;
use std::net::IpAddr;

/// The path on the node of the config with which it first runs kubeadm.
const KUBEADM_CONFIG: &str = "/etc/installer/kubeadm.yaml";
/// The path on the node of its record.
const RECORD_PATH: &str = "/etc/installer/record.json";
/// The path on the node of the list of the kubelet flags that come from the directory.
const FLAGS_PATH: &str = "/etc/installer/kubelet-flags";
/// The setup script that copies the node's record to its Node.
const RECORD_STEP: &str = "55-record.sh";

/// A Linux node's user-data before a host's name and addresses are filled in.
#[derive(Hash)]
pub(super) struct LinuxNode {
    /// The files of a node that joins the cluster. The record and an update are made from these,
    /// for the first node too.
    pub(super) linux: Linux,
    /// The config for `kubeadm join`.
    pub(super) join: KubeadmConfig,
    /// What the node boots with instead, if it creates the cluster.
    pub(super) first: Option<FirstNode>,
    /// The maker of the node's record, or `None` if the directory lacks the cluster's keys.
    pub(super) recorder: Option<Recorder>,
}

/// The user-data of the node that creates the cluster.
#[derive(Hash)]
pub(super) struct FirstNode {
    /// The files of a joining node, with the manifests and the addresses of its peers.
    pub(super) linux: Linux,
    /// The config for `kubeadm init`.
    pub(super) kubeadm: KubeadmConfig,
}

impl LinuxNode {
    /// Returns the kubeadm config with which the node enters the cluster.
    pub(super) fn kubeadm(&self) -> &KubeadmConfig {
        self.first
            .as_ref()
            .map_or(&self.join, |first| &first.kubeadm)
    }

    /// Returns the boot file of `host`, or with `None` of any machine of the pool.
    pub(super) fn render(&self, host: Option<&Host>) -> Result<UserData> {
        let linux = self
            .first
            .as_ref()
            .map_or(&self.linux, |first| &first.linux);
        let mut node = linux.node_for(host);
        let config = self.kubeadm().for_host(host, &linux.services)?;
        node.file(KUBEADM_CONFIG, 0o600, config);
        if self.first.is_some() {
            // The first node joins instead if the cluster already exists.
            let config = self.join.for_host(host, &linux.services)?;
            node.file("/etc/installer/kubeadm-join.yaml", 0o600, config);
        }
        // No update delivers this script. A node that got it later would run it at its next boot,
        // and claim to follow kubeadm's ConfigMaps as they are then.
        if let Some(record) = self.record_text(host)? {
            node.file(RECORD_PATH, 0o644, record);
            let script = linux.script_text(RECORD_STEP)?;
            node.file(script_path(RECORD_STEP), 0o644, script);
        }
        if let Some(flags) = self.flags_text(host) {
            node.file(FLAGS_PATH, 0o600, flags);
        }
        linux.serialize(node)
    }

    /// Returns the files that an update writes on the machine of `host`, or with `None` on any
    /// machine of the pool. Its record is among them, although that is in no part's hash.
    pub(super) fn update_files(&self, host: Option<&Host>) -> Result<Vec<UpdateFile>> {
        let mut files = self.linux.update_files(host)?;
        files.extend(self.record_text(host)?.map(|record| UpdateFile {
            path: RECORD_PATH.into(),
            mode: 0o644,
            content: record.into(),
            part: Part::System,
        }));
        files.extend(self.flags_text(host).map(|flags| UpdateFile {
            path: FLAGS_PATH.into(),
            mode: 0o600,
            content: flags.into(),
            part: Part::Kubelet,
        }));
        Ok(files)
    }

    /// Returns a line for each kubelet flag of `host`, or `None` if it has none or keeps no record.
    /// By this list an update tells the flags that the machine has set itself, and keeps them.
    fn flags_text(&self, host: Option<&Host>) -> Option<String> {
        self.recorder.as_ref()?;
        let flags = self.kubeadm().extra_flags_for(host, &self.linux.services);
        (!flags.is_empty()).then(|| flags.iter().map(|flag| format!("{flag}\n")).collect())
    }

    /// Returns the record of `host` as a line of JSON, or `None` if the node keeps no record.
    fn record_text(&self, host: Option<&Host>) -> Result<Option<String>> {
        let Some(recorder) = &self.recorder else {
            return Ok(None);
        };
        let json = serde_json::to_string(&recorder.record(host)).map_err(Error::failed)?;
        Ok(Some(json + "\n"))
    }

    /// Returns the settings for kubeadm of the running Node `name`, which has booted as `host` and
    /// whose API server, if it has one, advertises `address`.
    pub(super) fn node_config(
        &self,
        host: Option<&Host>,
        name: &str,
        address: IpAddr,
    ) -> NodeConfig {
        let kubeadm = self.kubeadm();
        let config = kubeadm.value_for(host, &self.linux.services);
        NodeConfig {
            is_control_plane: kubeadm.is_control_plane(),
            registration: overlay(config["nodeRegistration"].clone(), json!({"name": name})),
            address,
            port: kubeadm.api_port(),
            patches: self.join.patches().clone(),
        }
    }
}
