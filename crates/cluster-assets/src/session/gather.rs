//! Reads what `gather` needs from an install directory: the hosts, their logins, and the secrets to
//! keep out of the bundle.
//!
//! People gather when things have gone wrong. So this takes no lock, and uses whatever it can read.

use super::{
    config,
    options::Options,
    release::context_without_lock,
    secrets::{directory::DirectorySecrets, redactor::Redactor},
    upstream::{self, state_file},
};
use crate::{
    distributions::kubernetes::desired::Login,
    foundation::{history::Remembered, identity::KeyAsset, overrides::Overrides},
    shared::nodes::accounts::key_path,
};
use asset_graph::{Asset, Error, Result, Store, read_identity};
use install_config::{
    Config, Context, Distribution, Host, Lint, Loaded, NodeSettings, Os, Pin, Pool,
};
use pki::Key;
use serde::Deserialize;
use serde_json::Value;
use std::{collections::BTreeMap, net::IpAddr, path::Path};

/// What an install directory knows that helps to gather its hosts' logs.
pub struct GatherInputs {
    /// Whether the cluster is OpenShift or OKD.
    pub is_openshift: bool,
    /// Whether the nodes set themselves up by the steps in `/etc/installer/steps`.
    pub has_node_steps: bool,
    /// The hosts that the config lists. OpenShift's workers are not among them, since they have no
    /// part in the bootstrap.
    pub hosts: Vec<ListedHost>,
    /// The control plane's `managementUser`, for a host that is not listed.
    pub control_plane_login: Option<Login>,
    /// The private key that the bootstrap host accepts besides the user's, as PEM.
    pub bootstrap_key: Option<String>,
    /// The redactor for the directory's secrets.
    pub redactor: Redactor,
}

/// A host that the config lists.
pub struct ListedHost {
    /// The host's name.
    pub name: String,
    /// What the host is for.
    pub role: HostRole,
    /// The host's first static address.
    pub address: Option<IpAddr>,
    /// The host's `managementUser`.
    pub login: Option<Login>,
    /// Whether the host runs Windows.
    pub is_windows: bool,
}

/// What a host is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostRole {
    /// OpenShift's bootstrap host, or a single node that bootstraps itself.
    Bootstrap,
    /// A machine of the control plane, or an arbiter.
    ControlPlane,
    /// Any other node.
    Worker,
}

impl GatherInputs {
    /// Reads the install directory that `options` names. What cannot be read is logged as a warning.
    pub fn read(options: &Options) -> Result<Self> {
        let dir = &options.dir;
        let loaded = load_config(options);
        let mut secrets = DirectorySecrets::read(dir, &loaded)?;
        let identity = identity(options, &mut secrets);
        if let Ok(identity) = &identity {
            secrets.add_identity(identity);
        }
        let redactor = secrets.into_redactor()?;
        if let Some(error) = loaded.errors.first() {
            let error = redactor.redact(&error.sentence());
            tracing::warn!("the config has an error, so its hosts are unknown: {error}");
        }
        for field in &loaded.placeholders {
            tracing::warn!(
                "the secret that {field} refers to cannot be read, so the logs may still contain \
                 it. Provide its file or environment variable and gather the logs again, or \
                 review the bundle before you share it"
            );
        }
        let identity = identity.unwrap_or_else(|error| {
            let error = redactor.redact(&error.to_string());
            tracing::warn!(
                "some of the cluster's secrets could not be loaded: {error}. Text that looks like \
                 a secret is still removed, but review the bundle before you share it"
            );
            BTreeMap::new()
        });

        let config = loaded.config.as_ref();
        let bootstrap_key = identity.get(&KeyAsset::for_ssh("bootstrap").name());
        let bootstrap_key = bootstrap_key.and_then(|entry| Key::deserialize(entry).ok());
        let control_plane = config.and_then(|config| config.control_plane.as_ref());
        let distribution = match config {
            Some(config) => config.distribution,
            None if dir.join("kubeadm").is_dir() => Distribution::Kubernetes,
            None => Distribution::Openshift,
        };
        Ok(Self {
            is_openshift: distribution == Distribution::Openshift,
            has_node_steps: distribution == Distribution::Kubernetes,
            hosts: config.map_or(Vec::new(), |config| listed_hosts(config, dir)),
            control_plane_login: control_plane.and_then(|pool| login(&pool.node, dir)),
            bootstrap_key: bootstrap_key.map(|key| key.private_pem().into()),
            redactor,
        })
    }
}

/// Loads the config, and lets every error pass that can be allowed. Without a config that can be
/// read, the result is empty.
fn load_config(options: &Options) -> Loaded {
    let Ok(text) = config::read(&options.dir) else {
        return Loaded::default();
    };
    let variable = |name: &str| options.environment.get(name).map(String::from);
    let overrides = Overrides::read(Store::overrides_in(&options.dir), &options.environment);
    let (overrides, _) = overrides.unwrap_or_default();
    let remembered =
        Store::remembered_in(&options.dir).and_then(|map| Remembered::from_map(map).ok());
    let context = Context {
        strict: false,
        allowed: Lint::ALL.to_vec(),
        allow_fips: true,
        lacks_secrets: true,
        pin: Pin::read(&options.dir).unwrap_or_default(),
        // The hosts are the same if the config has since named another release than the pin.
        is_pinning: true,
        ..context_without_lock(options, &overrides, &variable, remembered.as_ref())
    };
    install_config::load(&text, &context)
}

/// Returns the entries of the secrets file, or the same from openshift-install's state file.
fn identity(options: &Options, secrets: &mut DirectorySecrets) -> Result<BTreeMap<String, Value>> {
    if state_file::awaits_import(&options.dir) {
        return upstream::secrets::read(&options.dir, secrets);
    }
    let programs = options.environment.programs();
    read_identity(&options.dir, options.secrets.as_deref(), &programs)?
        .ok_or_else(|| Error::failed("the secrets file is missing or cannot be read"))
}

fn listed_hosts(config: &Config, dir: &Path) -> Vec<ListedHost> {
    let listed = |host: &Host, node: &NodeSettings, role| ListedHost {
        name: host.name.clone(),
        role,
        address: host.all_addresses(node).first().map(|net| net.addr()),
        login: login(node, dir),
        is_windows: node.os == Some(Os::Windows),
    };
    let mut hosts = Vec::new();
    if let Some(host) = &config.bootstrap_host {
        let node = host.node.as_deref().cloned().unwrap_or_default();
        hosts.push(listed(host, &node, HostRole::Bootstrap));
    }
    let mut add = |pool: &Pool, role| {
        let of_pool = pool.hosts.iter();
        hosts.extend(of_pool.map(|host| listed(host, pool.node_of(host), role)));
    };
    let role = match config.bootstrap_in_place.installation_disk {
        Some(_) if config.bootstrap_host.is_none() => HostRole::Bootstrap,
        _ => HostRole::ControlPlane,
    };
    for pool in config.control_plane.iter().chain(&config.arbiter) {
        add(pool, role);
    }
    for pool in config.compute.iter().filter(|_| !config.is_openshift()) {
        add(pool, HostRole::Worker);
    }
    hosts
}

fn login(node: &NodeSettings, dir: &Path) -> Option<Login> {
    let user = node.management_user.clone()?;
    let key = std::path::absolute(dir.join(key_path(&user))).ok()?;
    Some(Login { user, key })
}
