//! What a platform implements. A method's default adds nothing to the output, and null
//! stands for a field that is left out.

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

pub(crate) const EC2_USER_DATA_LIMIT: usize = 16 * 1024;
pub(crate) const AZURE_USER_DATA_LIMIT: usize = 65535;

/// A platform's constants.
pub(crate) struct Info {
    /// Its name in OpenShift's API.
    pub(crate) api_name: &'static str,
    /// In bytes, before base64.
    pub(crate) user_data_limit: Option<usize>,
    /// Whether [`Platform::account`] gives anything.
    pub(crate) has_account: bool,
    /// The Secret in which OpenShift keeps the cloud's credentials.
    pub(crate) secret_name: Option<&'static str>,
    /// Whether OpenShift's bootstrap host and control plane get a partition for `/var`.
    pub(crate) has_separate_var: bool,
    /// Whether openshift-install writes MachineSets here.
    pub(crate) has_machine_api: bool,
    /// Whether its section of `metadata.json` holds a password.
    pub(crate) has_secret_metadata: bool,
    /// Whether EC2Launch runs a Windows node's user-data, instead of cloudbase-init.
    #[expect(dead_code)]
    pub(crate) uses_ec2_launch: bool,
    /// Whether a kubeadm node asks EC2's metadata service for the kubelet's provider ID.
    #[expect(dead_code)]
    pub(crate) needs_provider_id: bool,
}

impl Info {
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

/// Implemented by the struct of the platform's section of the config.
pub(crate) trait Platform {
    fn info(&self) -> Info;

    /// What this config needs from `platform-facts.yaml`.
    fn facts(&self, _config: &Config) -> Result<Vec<Fact>> {
        Ok(Vec::new())
    }

    /// Reads what this config needs of the cloud's credentials, and no more.
    fn credentials(&self, _sources: &CredentialSources) -> Result<PlatformData> {
        Ok(PlatformData::default())
    }

    /// The part of the credentials that is no secret, and that any manifest may hold.
    fn account(&self, _credentials: &PlatformData) -> Result<PlatformData> {
        Ok(PlatformData::default())
    }

    /// What nodes must reach without the proxy.
    fn no_proxy(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the platform's Machine API, or `None` if no Machines can be written for it.
    fn machine_api(&self) -> Option<&dyn MachineApi> {
        None
    }

    fn openshift(&self) -> &dyn OpenShift;

    /// Present if, on plain Kubernetes, a cloud controller manager initialises the nodes.
    fn controller_manager(&self) -> Option<&dyn ControllerManager> {
        None
    }
}

/// The platform's sections of the Infrastructure.
#[derive(Default)]
pub(crate) struct Infrastructure {
    pub(crate) spec: Value,
    pub(crate) status: Value,
}

/// The platform's part in OpenShift's files.
pub(crate) trait OpenShift {
    fn infrastructure(&self, _cloud: &Cloud) -> Result<Infrastructure> {
        Ok(Infrastructure::default())
    }

    /// The data of the cloud-provider ConfigMap.
    fn provider_config(&self, _cloud: &Cloud) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Further fields of the DNS spec.
    fn dns(&self, _cloud: &Cloud) -> Result<Value> {
        Ok(Value::Null)
    }

    /// The platform of the Ingress's load balancer.
    fn ingress(&self) -> Value {
        json!({"type": ""})
    }

    /// The provider parameters of the default IngressController's load balancer.
    fn ingress_parameters(&self) -> Option<Value> {
        None
    }

    fn ovn_settings(&self, _config: &Config) -> Option<Value> {
        None
    }

    /// The data of the Secret that [`Info::secret_name`] names, not yet encoded.
    fn secret_data(&self, _cloud: &Cloud, credentials: &PlatformData) -> Result<Value> {
        credentials.read()
    }

    fn further_manifests(&self, _cloud: &Cloud) -> Result<Vec<ManifestFile>> {
        Ok(Vec::new())
    }

    fn machine_configs(&self, _config: &Config, _pool: &Pool) -> Result<Vec<MachineConfig>> {
        Ok(Vec::new())
    }

    /// Removes from the platform's section what the cluster's copy of the config must not hold.
    fn redact(&self, _config: &Config, _section: &mut Value) {}

    /// The platform's section of `metadata.json`.
    fn metadata(&self, _cloud: &Cloud, _cluster_id: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Adds to the bootstrap host.
    fn bootstrap(&self, _cloud: &Cloud, _node: &mut Node) -> Result<()> {
        Ok(())
    }

    /// Where machines reach the machine config server, if not by its name.
    fn internal_addresses(&self, config: &Config, _facts: &PlatformData) -> Vec<IpAddr> {
        config.platform.api_vips.clone()
    }

    /// Of optional facts whose absence has a cost.
    fn missing_facts(&self, _facts: &PlatformData) -> Option<Diagnostic> {
        None
    }

    /// Ends the name of the Secret with a role's user-data.
    fn user_data_suffix(&self, _config: &Config, _role: &str) -> &'static str {
        ""
    }

    /// Whether workers boot from an image of the user's, which the cluster would otherwise replace.
    fn has_own_boot_image(&self, _config: &Config) -> bool {
        false
    }

    /// The device of the data disk that the pool's `diskSetup[index]` names.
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
    /// The key in the object's data.
    pub(crate) key: &'static str,
    pub(crate) path: &'static str,
}

/// The platform's part in a plain Kubernetes cluster.
pub(crate) trait ControllerManager {
    fn objects(&self, _cloud: &Cloud, _credentials: &PlatformData) -> Result<ManagerObjects> {
        Ok(ManagerObjects::default())
    }

    fn file(&self) -> Option<ManagerFile> {
        None
    }
}
