//! The traits that a platform implements.
//!
//! A method's default adds nothing to the output. In a returned value, null stands for a field that
//! is left out.

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    facts::Fact,
    machines::api::MachineApi,
};
use crate::shared::{manifests::generated::ManifestFile, objects::MachineConfig};
use asset_graph::{Diagnostic, Result};
use install_config::{Config, Pool};
use serde_json::{Value, json};
use std::net::IpAddr;
use user_data::Node;

/// The most user-data that EC2 accepts, in bytes.
pub(crate) const EC2_USER_DATA_LIMIT: usize = 16 * 1024;
/// The most custom data that Azure accepts, in bytes.
pub(crate) const AZURE_USER_DATA_LIMIT: usize = 65535;

/// A platform's constants.
pub(crate) struct Info {
    /// The platform's name in OpenShift's API, such as `AWS`.
    pub(crate) api_name: &'static str,
    /// The most user-data that a machine can be given, in bytes before base64.
    pub(crate) user_data_limit: Option<usize>,
    /// Whether [`Platform::account`] returns anything.
    pub(crate) has_account: bool,
    /// The name of the Secret in which OpenShift keeps the cloud's credentials.
    pub(crate) secret_name: Option<&'static str>,
    /// Whether OpenShift's bootstrap host and control plane get a partition for `/var`.
    pub(crate) has_separate_var: bool,
    /// Whether openshift-install writes MachineSets on this platform. It may do so where
    /// [`Platform::machine_api`] is `None`.
    pub(crate) has_machine_api: bool,
    /// Whether the platform's section of `metadata.json` holds a password.
    pub(crate) has_secret_metadata: bool,
    /// Whether EC2Launch runs a Windows node's user-data, instead of cloudbase-init.
    pub(crate) uses_ec2_launch: bool,
    /// Whether a kubeadm node asks EC2's metadata service for the kubelet's provider ID.
    pub(crate) needs_provider_id: bool,
}

impl Info {
    /// Returns the defaults, for the platform with this name in OpenShift's API.
    pub(super) const fn named(api_name: &'static str) -> Self {
        Self {
            api_name,
            user_data_limit: None,
            has_account: false,
            secret_name: None,
            has_separate_var: false,
            has_machine_api: true,
            has_secret_metadata: false,
            uses_ec2_launch: false,
            needs_provider_id: false,
        }
    }
}

/// What a platform provides for every distribution. The struct of its section of the config
/// implements it.
pub(crate) trait Platform {
    fn info(&self) -> Info;

    /// Returns what this config needs from `platform-facts.yaml`, apart from the facts for
    /// Machines.
    fn facts(&self, _config: &Config) -> Result<Vec<Fact>> {
        Ok(Vec::new())
    }

    /// Reads what this config needs of the cloud's credentials, and no more.
    fn credentials(&self, _sources: &CredentialSources) -> Result<PlatformData> {
        Ok(PlatformData::default())
    }

    /// Returns the part of the credentials that is not secret, and that any manifest may hold.
    fn account(&self, _credentials: &PlatformData) -> Result<PlatformData> {
        Ok(PlatformData::default())
    }

    /// Returns the hosts and domains that nodes must reach without the proxy.
    fn no_proxy(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the platform's Machine API, or `None` if no Machines can be written for it.
    fn machine_api(&self) -> Option<&dyn MachineApi> {
        None
    }

    /// Returns the platform's part in OpenShift's files.
    fn openshift(&self) -> &dyn OpenShift;

    /// Returns the platform's part in plain Kubernetes, or `None` if no cloud controller manager
    /// initializes the nodes there.
    fn controller_manager(&self) -> Option<&dyn ControllerManager> {
        None
    }
}

/// The platform's entries in the `platformSpec` and `platformStatus` of OpenShift's Infrastructure.
#[derive(Default)]
pub(crate) struct Infrastructure {
    pub(crate) spec: Value,
    pub(crate) status: Value,
}

/// The platform's part in OpenShift's files.
pub(crate) trait OpenShift {
    /// Returns the platform's entries in the Infrastructure object.
    fn infrastructure(&self, _cloud: &Cloud) -> Result<Infrastructure> {
        Ok(Infrastructure::default())
    }

    /// Returns the data of the cloud provider's ConfigMap, or `None` if the platform has none.
    fn provider_config(&self, _cloud: &Cloud) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Returns further fields for the spec of the DNS object, such as its zones.
    fn dns(&self, _cloud: &Cloud) -> Result<Value> {
        Ok(Value::Null)
    }

    /// Returns `loadBalancer.platform` for the Ingress object.
    fn ingress(&self) -> Value {
        json!({"type": ""})
    }

    /// Returns the provider parameters of the default IngressController's load balancer.
    fn ingress_parameters(&self) -> Option<Value> {
        None
    }

    /// Returns the settings of OVN-Kubernetes that the platform needs.
    fn ovn_settings(&self, _config: &Config) -> Option<Value> {
        None
    }

    /// Returns the data of the Secret that [`Info::secret_name`] names, before base64.
    fn secret_data(&self, _cloud: &Cloud, credentials: &PlatformData) -> Result<Value> {
        credentials.read()
    }

    /// Returns the manifests that only this platform has.
    fn further_manifests(&self, _cloud: &Cloud) -> Result<Vec<ManifestFile>> {
        Ok(Vec::new())
    }

    /// Returns the MachineConfigs that the platform adds for a pool.
    fn machine_configs(&self, _config: &Config, _pool: &Pool) -> Result<Vec<MachineConfig>> {
        Ok(Vec::new())
    }

    /// Removes from the platform's section what the cluster's copy of the config must not hold.
    fn redact(&self, _config: &Config, _section: &mut Value) {}

    /// Returns the platform's section of `metadata.json`.
    fn metadata(&self, _cloud: &Cloud, _cluster_id: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Adds the platform's files and settings to the bootstrap host.
    fn bootstrap(&self, _cloud: &Cloud, _node: &mut Node) -> Result<()> {
        Ok(())
    }

    /// Returns the addresses at which machines reach the machine config server. If there are none,
    /// they use its name.
    fn internal_addresses(&self, config: &Config, _facts: &PlatformData) -> Vec<IpAddr> {
        config.platform.api_vips.clone()
    }

    /// Returns a warning if an optional fact is absent that the cluster would need later.
    fn missing_facts(&self, _facts: &PlatformData) -> Option<Diagnostic> {
        None
    }

    /// Returns the suffix for the name of the Secret with a role's user-data.
    fn user_data_suffix(&self, _config: &Config, _role: &str) -> &'static str {
        ""
    }

    /// Returns whether workers boot from an image that the user chose, which the cluster must not
    /// replace.
    fn has_custom_boot_image(&self, _config: &Config) -> bool {
        false
    }

    /// Returns the device path of the data disk that the pool's `diskSetup[index]` names.
    fn data_disk(&self, _pool: &Pool, _index: usize, _name: &str) -> Option<String> {
        None
    }
}

/// The objects that a cloud controller manager reads.
#[derive(Default)]
pub(crate) struct ManagerObjects {
    pub(crate) config: Option<Value>,
    pub(crate) credentials: Option<Value>,
}

/// Where on a control-plane node a cloud controller manager reads its config.
pub(crate) struct ManagerFile {
    /// The key that holds the file in the data of [`ManagerObjects::config`].
    pub(crate) key: &'static str,
    pub(crate) path: &'static str,
}

/// The platform's part in a plain Kubernetes cluster.
pub(crate) trait ControllerManager {
    /// Returns the ConfigMaps or Secrets that the cloud controller manager reads.
    fn objects(&self, _cloud: &Cloud, _credentials: &PlatformData) -> Result<ManagerObjects> {
        Ok(ManagerObjects::default())
    }

    /// Returns where the manager reads its config, if that is a file on the node.
    fn file(&self) -> Option<ManagerFile> {
        None
    }
}
