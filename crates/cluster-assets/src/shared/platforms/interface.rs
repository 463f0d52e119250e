//! The traits that each platform (AWS, vSphere and so on) implements to supply its parts of the
//! generated files.
//!
//! Most default methods add nothing to the output. In a returned JSON value, a null field is left
//! out of the generated file.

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

/// The fixed properties of a platform, such as its name in OpenShift's API and its size limit for
/// user-data.
pub(crate) struct Info {
    /// The platform's name in OpenShift's API, such as `AWS`.
    pub(crate) api_name: &'static str,
    /// The largest user-data that a machine accepts, in bytes before base64, or `None` if no limit
    /// is known.
    pub(crate) user_data_limit: Option<usize>,
    /// Whether the platform's credentials have a non-secret part that manifests need, such as
    /// Azure's subscription ID. [`Platform::account`] extracts that part.
    pub(crate) has_account: bool,
    /// The name of the Secret in which OpenShift stores the cloud credentials, or `None` if no such
    /// Secret is generated for the platform.
    pub(crate) secret_name: Option<&'static str>,
    /// Whether OpenShift's bootstrap host and control plane get a partition for `/var`.
    pub(crate) has_separate_var: bool,
    /// Whether Red Hat's openshift-install writes MachineSets on this platform. This can be true
    /// even where this program cannot write them ([`Platform::machine_api`] is `None`).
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

/// The platform-specific behavior (of AWS, vSphere and so on) that OpenShift and plain Kubernetes
/// share. It is implemented by the struct that holds the config's `platform.NAME` section.
pub(crate) trait Platform {
    fn info(&self) -> Info;

    /// Lists the values that the user must or may give in `platform-facts.yaml` for this config.
    /// [`MachineApi::wanted_facts`] lists those for Machines separately.
    fn facts(&self, _config: &Config) -> Result<Vec<Fact>> {
        Ok(Vec::new())
    }

    /// Reads the user's cloud credentials from files and environment variables. Parts that the
    /// config does not need are not required, so the result may be empty.
    fn credentials(&self, _sources: &CredentialSources) -> Result<PlatformData> {
        Ok(PlatformData::default())
    }

    /// Extracts the non-secret part of the cloud credentials, such as Azure's subscription ID. Any
    /// manifest may contain that part.
    fn account(&self, _credentials: &PlatformData) -> Result<PlatformData> {
        Ok(PlatformData::default())
    }

    /// Returns the hosts and domains that nodes must reach without the proxy.
    fn no_proxy(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the generator of OpenShift's Machines and MachineSets for this platform, or `None`
    /// if this program cannot write them here.
    fn machine_api(&self) -> Option<&dyn MachineApi> {
        None
    }

    /// Returns the platform as an [`OpenShift`], whose methods supply the platform-specific parts
    /// of an OpenShift cluster's files.
    fn openshift(&self) -> &dyn OpenShift;

    /// Returns the generator of the cloud controller manager's configuration for plain Kubernetes,
    /// or `None` if no such manager initializes the nodes on this platform.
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

/// Supplies the platform-specific parts of an OpenShift cluster's manifests, `metadata.json` and
/// bootstrap host.
pub(crate) trait OpenShift {
    /// Returns the platform's entries in the `platformSpec` and `platformStatus` of OpenShift's
    /// Infrastructure object.
    fn infrastructure(&self, _cloud: &Cloud) -> Result<Infrastructure> {
        Ok(Infrastructure::default())
    }

    /// Returns the `data` of the ConfigMap that configures OpenShift's cloud provider, or `None` if
    /// the platform needs no such ConfigMap.
    fn provider_config(&self, _cloud: &Cloud) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Returns the platform's fields for the `spec` of OpenShift's DNS object, such as
    /// `publicZone`, or null if it adds no fields.
    fn dns(&self, _cloud: &Cloud) -> Result<Value> {
        Ok(Value::Null)
    }

    /// Returns `loadBalancer.platform` for the Ingress object.
    fn ingress(&self) -> Value {
        json!({"type": ""})
    }

    /// Returns the `providerParameters` for the load balancer of OpenShift's default
    /// IngressController, or `None` if the platform sets no parameters.
    fn ingress_parameters(&self) -> Option<Value> {
        None
    }

    /// Returns the settings of OVN-Kubernetes that the platform needs.
    fn ovn_settings(&self, _config: &Config) -> Option<Value> {
        None
    }

    /// Returns the `data`, not yet in base64, of OpenShift's Secret with the cloud credentials.
    /// [`Info::secret_name`] is that Secret's name.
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

    /// Removes passwords and other unwanted fields from `section`, the config's `platform.NAME`,
    /// before a copy of the config is stored in the cluster.
    fn redact(&self, _config: &Config, _section: &mut Value) {}

    /// Returns the platform's section of the generated `metadata.json`, which describes the cluster
    /// to other tools. Returns `None` if the platform has no section there.
    fn metadata(&self, _cloud: &Cloud, _cluster_id: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Adds the platform's files and settings to the bootstrap host.
    fn bootstrap(&self, _cloud: &Cloud, _node: &mut Node) -> Result<()> {
        Ok(())
    }

    /// Returns the IP addresses at which machines reach OpenShift's machine config server: by
    /// default, the API's virtual IPs. If the list is empty, machines use the server's DNS name.
    fn internal_addresses(&self, config: &Config, _facts: &PlatformData) -> Vec<IpAddr> {
        config.platform.api_vips.clone()
    }

    /// Returns a warning if `platform-facts.yaml` lacks a value that is not required to generate
    /// the files, but that the cluster needs later, such as a load balancer's addresses.
    fn missing_facts(&self, _facts: &PlatformData) -> Option<Diagnostic> {
        None
    }

    /// Returns the text to append to the name of the Secret `ROLE-user-data`, such as `-managed`.
    /// `role` is a machine role, such as `worker`.
    fn user_data_suffix(&self, _config: &Config, _role: &str) -> &'static str {
        ""
    }

    /// Returns whether workers boot from an image that the user chose, which the cluster must not
    /// replace.
    fn has_custom_boot_image(&self, _config: &Config) -> bool {
        false
    }

    /// Returns the Linux device path of the pool's data disk called `name`, or `None` if the path
    /// is unknown. `index` is the disk's position in the pool's `diskSetup` list.
    fn data_disk(&self, _pool: &Pool, _index: usize, _name: &str) -> Option<String> {
        None
    }
}

/// The Kubernetes objects (ConfigMaps or Secrets) that hold a cloud controller manager's config and
/// credentials.
#[derive(Default)]
pub(crate) struct ManagerObjects {
    pub(crate) config: Option<Value>,
    pub(crate) credentials: Option<Value>,
}

/// Where on a control-plane node a cloud controller manager reads its config.
pub(crate) struct ManagerFile {
    /// The key under which the ConfigMap or Secret in [`ManagerObjects::config`] holds the content
    /// of the cloud controller manager's config file.
    pub(crate) key: &'static str,
    pub(crate) path: &'static str,
}

/// Supplies the configuration of the platform's cloud controller manager, for a plain Kubernetes
/// cluster.
pub(crate) trait ControllerManager {
    /// Returns the ConfigMaps or Secrets that the cloud controller manager reads.
    fn objects(&self, _cloud: &Cloud, _credentials: &PlatformData) -> Result<ManagerObjects> {
        Ok(ManagerObjects::default())
    }

    /// Returns the location of the cloud controller manager's config file on a control-plane node,
    /// or `None` if the manager reads no file from the node.
    fn file(&self) -> Option<ManagerFile> {
        None
    }
}
