//! The Nutanix platform: reads `platform.nutanix` from the config, and supplies the
//! Nutanix-specific parts of the generated files.

mod machines;

use super::{
    cloud::{Cloud, PlatformData},
    interface::{ControllerManager, Info, Infrastructure, ManagerObjects, OpenShift, Platform},
    machines::api::MachineApi,
    on_premises::{self, VipSettings},
};
use crate::{
    foundation::json::{overlay, remove_fields},
    shared::objects::{config_map, opaque_secret},
};
use asset_graph::Result;
use install_config::Config;
use serde_json::{Value, json};
use user_data::Node;

// The config's rules require the fields of elements and failure domains only on OpenShift.
sections! {
    /// The config's `platform.nutanix`.
    struct Nutanix {
        prism_central: PrismCentral,
        #[serde(default)]
        prism_elements: Vec<PrismElement>,
        #[serde(default)]
        failure_domains: Vec<FailureDomain>,
        /// The subnets of the machines that are in no failure domain.
        #[serde(rename = "subnetUUIDs", default)]
        subnets: Vec<String>,
        #[serde(rename = "preloadedOSImageName")]
        preloaded_image: Option<String>,
        #[serde(default)]
        default_machine_platform: MachineSettings,
        #[serde(flatten)]
        vip_settings: VipSettings,
    }

    /// The server that manages the Nutanix clusters, and the login for it.
    struct PrismCentral {
        endpoint: Endpoint,
        username: String,
        password: String,
    }

    /// The address of a Prism server.
    struct Endpoint {
        address: String,
        port: u32,
    }

    /// One Nutanix cluster that VMs run on.
    struct PrismElement {
        name: Option<String>,
        uuid: Option<String>,
        endpoint: Option<Value>,
    }

    /// A place where machines can run: one Nutanix cluster (Prism Element), with the subnets and
    /// storage to use there.
    #[derive(Default)]
    struct FailureDomain {
        name: Option<String>,
        prism_element: Option<PrismElement>,
        #[serde(rename = "subnetUUIDs", default)]
        subnets: Vec<String>,
        #[serde(default)]
        data_source_images: Vec<StorageResource>,
        #[serde(default)]
        storage_containers: Vec<StorageResource>,
    }

    /// An image or a storage container for data disks.
    struct StorageResource {
        /// An alias for the image or storage container. A data disk uses the alias to select the
        /// matching resource in whichever failure domain its machine is in.
        reference_name: Option<String>,
        uuid: Option<String>,
    }

    /// The machine settings of a pool, or the defaults in `defaultMachinePlatform`.
    #[derive(Default)]
    #[serde(default)]
    struct MachineSettings {
        boot_type: Option<String>,
        /// The Prism categories (key-value tags) for the pool's VMs. They are copied unchanged to
        /// the Machine's provider spec.
        categories: Option<Vec<Value>>,
        cores_per_socket: Option<u32>,
        /// The number of virtual CPU sockets of each VM.
        cpus: Option<u32>,
        data_disks: Vec<DataDisk>,
        failure_domains: Vec<String>,
        /// The GPUs, which are copied to the provider spec as they are.
        gpus: Option<Vec<Value>>,
        #[serde(rename = "memoryMiB")]
        memory_mib: Option<u32>,
        os_disk: OsDisk,
        project: Project,
    }

    /// An extra disk that is attached to a VM in addition to its OS disk.
    struct DataDisk {
        data_source_image: Option<StorageResource>,
        /// How the disk is attached. It is copied to the provider spec as it is.
        device_properties: Option<Value>,
        /// The disk's size as a Kubernetes quantity: a number of bytes, or a string such as
        /// `100Gi`.
        disk_size: Option<Value>,
        storage_config: Option<StorageConfig>,
    }

    /// Where and how a data disk is stored.
    struct StorageConfig {
        disk_mode: Option<String>,
        storage_container: Option<StorageResource>,
    }

    /// The disk that a VM boots from.
    #[derive(Default)]
    #[serde(default)]
    struct OsDisk {
        #[serde(rename = "diskSizeGiB")]
        size_gib: Option<u32>,
    }

    /// The Prism project of a pool's VMs. If both fields are set, the UUID is used.
    #[derive(Default)]
    #[serde(default)]
    struct Project {
        name: Option<String>,
        uuid: Option<String>,
    }
}
platform!(Nutanix = "nutanix");

impl Platform for Nutanix {
    fn info(&self) -> Info {
        Info {
            has_secret_metadata: true,
            ..Info::named("Nutanix")
        }
    }

    fn machine_api(&self) -> Option<&dyn MachineApi> {
        Some(self)
    }

    fn openshift(&self) -> &dyn OpenShift {
        self
    }

    fn controller_manager(&self) -> Option<&dyn ControllerManager> {
        Some(self)
    }
}

impl OpenShift for Nutanix {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        let domains: Value = self
            .failure_domains
            .iter()
            .map(FailureDomain::spec)
            .collect();
        Ok(Infrastructure {
            spec: json!({
                "prismCentral": self.prism_central.endpoint,
                "prismElements": self.prism_elements.iter().map(PrismElement::spec).collect::<Value>(),
                "failureDomains": domains,
            }),
            status: self.vip_settings.status(&cloud.config),
        })
    }

    fn provider_config(&self, _: &Cloud) -> Result<Option<Value>> {
        let config =
            self.provider_json("openshift-cloud-controller-manager", "nutanix-credentials");
        Ok(Some(json!({"config": config})))
    }

    fn redact(&self, _: &Config, section: &mut Value) {
        remove_fields(&mut section["prismCentral"], &["username", "password"]);
    }

    fn metadata(&self, _: &Cloud, _: &str) -> Result<Option<Value>> {
        let central = &self.prism_central;
        Ok(Some(json!({
            "prismCentral": central.endpoint.address,
            "port": central.endpoint.port.to_string(),
            "username": central.username,
            "password": central.password,
        })))
    }

    fn bootstrap(&self, cloud: &Cloud, node: &mut Node) -> Result<()> {
        node.hostname = Some(format!("{}-bootstrap", cloud.infra_id));
        on_premises::take_over_dns(node, "")
    }
}

impl ControllerManager for Nutanix {
    fn objects(&self, _: &Cloud, _: &PlatformData) -> Result<ManagerObjects> {
        let central = &self.prism_central;
        let accounts = json!([{
            "type": "basic_auth",
            "data": {"prismCentral": {"username": central.username, "password": central.password}},
        }]);
        let config =
            json!({"nutanix_config.json": self.provider_json("kube-system", "nutanix-creds")});
        let credentials = json!({"credentials": accounts.to_string()});
        Ok(ManagerObjects {
            config: Some(config_map("kube-system/nutanix-config", config)),
            credentials: Some(opaque_secret("kube-system/nutanix-creds", credentials)),
        })
    }
}

impl Nutanix {
    /// Returns the JSON text of the config file for Kubernetes' Nutanix cloud provider. `namespace`
    /// and `secret_name` identify the Secret that holds the Prism Central login.
    fn provider_json(&self, namespace: &str, secret_name: &str) -> String {
        let endpoint = &self.prism_central.endpoint;
        let config = json!({
            "prismCentral": {
                "address": endpoint.address,
                "port": endpoint.port,
                "credentialRef": {"kind": "Secret", "name": secret_name, "namespace": namespace},
            },
            "topologyDiscovery": {"type": "Prism", "topologyCategories": null},
            "enableCustomLabeling": true,
        });
        format!("{config:#}\n")
    }
}

impl PrismElement {
    /// Returns this Prism Element's entry for `prismElements` in OpenShift's Infrastructure object.
    fn spec(&self) -> Value {
        let endpoint = overlay(json!({"address": "", "port": 0}), json!(self.endpoint));
        json!({"name": self.name, "endpoint": endpoint})
    }
}

impl FailureDomain {
    /// Returns the UUID of the Nutanix cluster (Prism Element) that this failure domain is on.
    fn cluster_uuid(&self) -> Option<&String> {
        self.prism_element.as_ref()?.uuid.as_ref()
    }

    /// Returns this failure domain's entry for `failureDomains` in OpenShift's Infrastructure
    /// object.
    fn spec(&self) -> Value {
        let subnets: Value = self.subnets.iter().map(by_uuid).collect();
        json!({"name": self.name, "cluster": self.cluster_uuid().map(by_uuid), "subnets": subnets})
    }
}

/// Returns a reference to a Nutanix resource by its UUID, in the form that OpenShift's
/// Infrastructure object uses.
fn by_uuid(uuid: &String) -> Value {
    json!({"type": "UUID", "uuid": uuid})
}
