//! Turns a file from `kubeadm/`, with the user's edits, into the kubeadm config that a node gets.
//!
//! The files in `kubeadm/` are committed to git and shared by a pool, so they leave out the
//! bootstrap token, the CA's hashes, and each host's name and address. This module adds those.

use super::{
    documents::{self, Document, KubeadmKind},
    host_registration::HostRegistration,
    kubeadm_files::{INIT_PATH, KubeadmFiles},
    mounts, node_registration,
};
use crate::{
    foundation::{
        declare::promised,
        json::{items, overlay, without_nulls},
    },
    shared::{
        manifests::generated::Written,
        nodes::{
            addresses::node_ips,
            kubelet::{self, Flag},
            record::NodeTaint,
        },
    },
};
use asset_graph::{Files, Result};
use install_config::{Host, Taint};
use ipnet::IpNet;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};

/// The lifetime of the bootstrap token. It starts when `kubeadm init` stores the token, not when
/// the files are written.
const TOKEN_LIFE: &str = "24h0m0s";

asset!(
    /// Parses the edited `kubeadm/init.yaml`. Every pool reads the cluster's settings
    /// from it.
    InitFile = "kubeadm-init", read_init(
        files: Written<KubeadmFiles> = |_| Written(KubeadmFiles),
    ) -> Vec<Document>
);

fn read_init(files: &Files) -> Result<Vec<Document>> {
    let bytes = promised(files.get(INIT_PATH), "a pool has a file in kubeadm/")?;
    documents::parse(INIT_PATH, bytes)
}

/// Returns the documents of `kubeadm/init.yaml` with a volume for each file that a control-plane
/// component's flag names, if it is among `shipped`, the files that the user-data writes.
pub(super) fn with_mounts(
    documents: &[Document],
    shipped: &BTreeSet<String>,
) -> Result<Vec<Document>> {
    let mut documents = documents.to_vec();
    for document in &mut documents {
        if document.is(KubeadmKind::Cluster) {
            let mut cluster = document.value.clone();
            mounts::add(&mut cluster, shipped);
            document.text = document.with_value(&cluster)?;
            document.value = cluster;
        }
    }
    Ok(documents)
}

/// A config file for `kubeadm init` or `kubeadm join`. Only its InitConfiguration or
/// JoinConfiguration differs between hosts, so the other documents are held as text.
#[derive(Hash)]
pub(super) struct KubeadmConfig {
    /// The YAML text that precedes the InitConfiguration or JoinConfiguration in the file.
    before: String,
    /// The InitConfiguration or JoinConfiguration, as the user has edited it.
    document: Document,
    /// The InitConfiguration or JoinConfiguration plus the fields that the installer fills in, such
    /// as the bootstrap token.
    completed: Value,
    /// The YAML text that follows the InitConfiguration or JoinConfiguration in the file.
    after: String,
}

impl KubeadmConfig {
    /// Builds a config from the documents of the file `path`. The first document of `kind` stays
    /// editable, and the others are held as text. Fails if there is no document of `kind`.
    fn new(path: &str, documents: &[Document], kind: KubeadmKind) -> Result<Self> {
        let index = documents::position(path, documents, kind)?;
        let text = |others: &[Document]| others.iter().map(|other| other.text.as_str()).collect();
        Ok(Self {
            before: text(&documents[..index]),
            document: documents[index].clone(),
            completed: documents[index].value.clone(),
            after: text(&documents[index + 1..]),
        })
    }

    /// Builds the config for `kubeadm init` from the documents of `kubeadm/init.yaml`.
    ///
    /// `token` becomes the first of `bootstrapTokens`, with the settings of the user's first entry
    /// that has no token, if any. `shipped` lists the files that the user-data writes on the node;
    /// each that a control-plane component's flag names is mounted into that component's pod.
    pub(super) fn init(
        documents: &[Document],
        token: &str,
        shipped: &BTreeSet<String>,
    ) -> Result<Self> {
        let documents = with_mounts(documents, shipped)?;
        let mut kubeadm = Self::new(INIT_PATH, &documents, KubeadmKind::Init)?;
        let mut tokens = items(&kubeadm.completed["bootstrapTokens"]).to_vec();
        let described = tokens
            .iter()
            .position(|entry| entry["token"].is_null())
            .map(|index| tokens.remove(index));
        tokens.insert(
            0,
            overlay(json!({"token": token, "ttl": TOKEN_LIFE}), described.into()),
        );
        kubeadm.completed["bootstrapTokens"] = tokens.into();
        Ok(kubeadm)
    }

    /// Builds the config for `kubeadm join` from the documents of the file `path`, adding the
    /// bootstrap token and the CA's hashes. A token or discovery file that the user has set there
    /// takes precedence.
    pub(super) fn join(
        path: &str,
        documents: &[Document],
        token: &str,
        ca_hashes: &[String],
    ) -> Result<Self> {
        let mut kubeadm = Self::new(path, documents, KubeadmKind::Join)?;
        let discovery = kubeadm.completed["discovery"].take();
        let credentials = match discovery["file"] {
            Value::Null => json!({"bootstrapToken": {"token": token, "caCertHashes": ca_hashes}}),
            _ => json!({"tlsBootstrapToken": token}),
        };
        kubeadm.completed["discovery"] = overlay(credentials, discovery);
        Ok(kubeadm)
    }

    /// Applies a host's own taints, labels, kubelet flags and CRI socket to this config's
    /// `nodeRegistration`. Does nothing if `host` is `None`.
    pub(super) fn register_with(&mut self, host: Option<&HostRegistration>) {
        if let Some(host) = host {
            self.completed["nodeRegistration"] = host.apply(&self.completed["nodeRegistration"]);
        }
    }

    /// Tells kubeadm to apply patches, and returns the folder that it reads them from: the one that
    /// the user has set, or else `default`.
    pub(super) fn use_patches(&mut self, default: &str) -> String {
        let edited = self.completed["patches"]["directory"].as_str();
        let folder = edited
            .filter(|folder| !folder.is_empty())
            .unwrap_or(default)
            .to_owned();
        let patches = json!({"patches": {"directory": folder}});
        self.completed = overlay(self.completed.take(), patches);
        folder.trim_end_matches('/').into()
    }

    /// Returns the `patches` section, or null if there is none.
    pub(super) fn patches(&self) -> &Value {
        &self.completed["patches"]
    }

    /// Returns whether this is the config of a control-plane node.
    pub(super) fn is_control_plane(&self) -> bool {
        self.document.is(KubeadmKind::Init) || !self.completed["controlPlane"].is_null()
    }

    /// Returns the `localAPIEndpoint` of a control-plane node, or null if there is none.
    fn api_endpoint(&self) -> &Value {
        if self.document.is(KubeadmKind::Init) {
            &self.completed["localAPIEndpoint"]
        } else {
            &self.completed["controlPlane"]["localAPIEndpoint"]
        }
    }

    /// Returns the port on which a control-plane node's API server listens.
    pub(super) fn api_port(&self) -> u64 {
        self.api_endpoint()["bindPort"].as_u64().unwrap_or(6443)
    }

    /// Returns the address that the API server advertises on a node without a static address, if
    /// the config has one.
    pub(super) fn advertise_address(&self) -> Option<IpAddr> {
        self.api_endpoint()["advertiseAddress"]
            .as_str()?
            .parse()
            .ok()
    }

    /// Returns the labels with which the node registers.
    pub(super) fn labels(&self) -> BTreeMap<String, String> {
        node_registration::labels(&self.completed["nodeRegistration"])
    }

    /// Returns the taints that the node has once it has joined.
    pub(super) fn taints(&self) -> Vec<NodeTaint> {
        node_registration::taints(&self.completed["nodeRegistration"], self.is_control_plane())
    }

    /// Describes the kubelet's flags and its CRI socket, without the labels and the taints.
    pub(super) fn kubelet_settings(&self) -> Value {
        node_registration::kubelet_settings(&self.completed["nodeRegistration"])
    }

    /// Returns the name of the Node that `host` becomes.
    pub(super) fn name_of(&self, host: &Host) -> String {
        node_registration::overridden_name(&self.completed["nodeRegistration"])
            .unwrap_or_else(|| host.name.to_lowercase())
    }

    /// Returns `nodeRegistration.name`, if the user has set it.
    pub(super) fn node_name(&self) -> Option<&str> {
        self.completed["nodeRegistration"]["name"].as_str()
    }

    /// Returns the kubelet flags, taints included, that this config's `nodeRegistration` asks for.
    /// The Windows kubelet service needs them, since it does not read kubeadm's file of flags.
    pub(super) fn kubelet_flags(&self) -> Vec<Flag> {
        let registration = &self.completed["nodeRegistration"];
        let mut flags: Vec<Flag> = sound_items(&registration["kubeletExtraArgs"]);
        let taints: Vec<Taint> = sound_items(&registration["taints"]);
        flags.extend(kubelet::taints(&taints).unless_empty());
        flags
    }

    /// Returns the `kubeletExtraArgs` of `host`, or with `None` of any machine of the pool.
    pub(super) fn extra_flags_for(&self, host: Option<&Host>, services: &[IpNet]) -> Vec<Flag> {
        sound_items(&self.value_for(host, services)["nodeRegistration"]["kubeletExtraArgs"])
    }

    /// Returns the whole kubeadm config as YAML, with the name and IP addresses of `host` filled in
    /// if given. `services` are the Service CIDRs.
    pub(super) fn for_host(&self, host: Option<&Host>, services: &[IpNet]) -> Result<String> {
        let text = self.document.with_value(&self.value_for(host, services))?;
        Ok(format!("{}{text}{}", self.before, self.after))
    }

    /// Returns the InitConfiguration or JoinConfiguration, with the name and IP addresses of `host`
    /// filled in if given. `services` are the Service CIDRs, whose IP families decide which
    /// addresses are used. A `node-ip` in the host's own `kubeletExtraArgs` is kept.
    pub(super) fn value_for(&self, host: Option<&Host>, services: &[IpNet]) -> Value {
        let mut config = overlay(
            self.completed.clone(),
            host.map(|host| json!({"nodeRegistration": {"name": host.name}}))
                .into(),
        );
        if let Some(host) = host
            && let Some(address) = node_ips(host, services).first()
        {
            let own_flags = host.node.as_ref().map(|node| &node.kubelet_extra_args);
            let own = own_flags.and_then(|flags| flags.get("node-ip"));
            if own.is_none_or(|own| ["::", "0.0.0.0"].contains(&own.as_str())) {
                let mut flags = items(&config["nodeRegistration"]["kubeletExtraArgs"]).to_vec();
                flags.retain(|flag| flag["name"] != "node-ip");
                flags.push(json!(kubelet::host_address(host, services)));
                config["nodeRegistration"]["kubeletExtraArgs"] = flags.into();
            }
            let api = json!({"localAPIEndpoint": {"advertiseAddress": address}});
            if self.document.is(KubeadmKind::Init) {
                config = overlay(config, api);
            } else if !config["controlPlane"].is_null() {
                config = overlay(config, json!({"controlPlane": api}));
            }
        }
        config
    }
}

/// Returns the items of a list that have the type `T`. The checks refuse any other item.
fn sound_items<T: DeserializeOwned>(list: &Value) -> Vec<T> {
    let items = items(list).iter().cloned().map(without_nulls);
    items.filter_map(|item| T::deserialize(item).ok()).collect()
}
