//! The Google Cloud platform: reads `platform.gcp` from the config, and supplies the GCP-specific
//! parts of the generated files.

mod machines;
mod service_account;

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    common::{METADATA_SERVICE, any_compute_pool, csi_driver},
    facts::{Fact, Shape},
    gcfg::Ini,
    interface::{
        ControllerManager, Info, Infrastructure, ManagerFile, ManagerObjects, OpenShift, Platform,
    },
    machines::api::MachineApi,
    on_premises,
    user_dns::UserDns,
};
use crate::{
    foundation::{
        declare::promised,
        json::{unless_empty, without_nulls},
    },
    shared::{manifests::generated::ManifestFile, objects::config_map},
};
use asset_graph::{Diagnostic, Result};
use install_config::{Change, Config};
use serde::Deserialize;
use serde_json::{Value, json};
use std::net::IpAddr;
use user_data::Node;

choices! {
    /// Whether the cluster manages the firewall rules of its load balancers.
    enum Firewall { Managed, Unmanaged }

    /// Whether a VM boots only signed software.
    enum SecureBoot { Enabled, Disabled }
}

sections! {
    /// The config's `platform.gcp`.
    struct Gcp {
        #[serde(rename = "projectID")]
        project: String,
        region: String,
        /// The host project of a shared VPC.
        #[serde(rename = "networkProjectID")]
        network_project: Option<String>,
        network: Option<String>,
        control_plane_subnet: Option<String>,
        compute_subnet: Option<String>,
        firewall_rules_management: Firewall,
        /// The Private Service Connect endpoint, which is copied to `metadata.json` as it is.
        endpoint: Option<Value>,
        dns: Option<Dns>,
        #[serde(default)]
        user_labels: Vec<Label>,
        /// The Resource Manager tags, which are copied to the manifests as they are.
        #[serde(default)]
        user_tags: Vec<Value>,
        #[serde(default)]
        default_machine_platform: MachineSettings,
        #[serde(flatten)]
        user_dns: UserDns,
    }

    /// The DNS zones that the config names.
    struct Dns {
        private_zone: Option<PrivateZone>,
    }

    /// The private Cloud DNS zone for the cluster's names.
    struct PrivateZone {
        name: Option<String>,
        #[serde(rename = "projectID")]
        project: Option<String>,
    }

    /// A label for the cluster's resources.
    struct Label {
        key: Option<String>,
        value: Option<String>,
    }

    /// The machine settings of a pool, or the defaults in `defaultMachinePlatform`.
    #[derive(Default)]
    #[serde(default)]
    struct MachineSettings {
        confidential_compute: Option<String>,
        on_host_maintenance: Option<String>,
        os_disk: OsDisk,
        os_image: Option<OsImage>,
        secure_boot: Option<SecureBoot>,
        service_account: Option<String>,
        /// Network tags to put on the pool's VMs, in addition to the cluster's own.
        tags: Vec<String>,
        #[serde(rename = "type")]
        machine_type: Option<String>,
        zones: Vec<String>,
    }

    /// The disk that a VM boots from.
    #[derive(Default)]
    #[serde(default)]
    struct OsDisk {
        #[serde(rename = "DiskSizeGB")]
        size_gb: Option<u32>,
        disk_type: Option<String>,
        encryption_key: Option<EncryptionKey>,
    }

    /// The Cloud KMS key that encrypts a disk.
    struct EncryptionKey {
        /// The Cloud KMS key's project, location, key ring and name. They are copied unchanged to
        /// the manifests.
        kms_key: Option<Value>,
        kms_key_service_account: Option<String>,
    }

    /// A Compute Engine image that a pool boots from, instead of the OpenShift release's image.
    struct OsImage {
        name: Option<String>,
        project: Option<String>,
    }
}
platform!(Gcp = "gcp");

/// The value from `platform-facts.yaml` that OpenShift's DNS manifest needs: the name of the public
/// Cloud DNS zone.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Facts {
    public_zone: Option<String>,
}

impl Platform for Gcp {
    fn info(&self) -> Info {
        Info {
            user_data_limit: Some(256 * 1024),
            secret_name: Some("gcp-credentials"),
            ..Info::named("GCP")
        }
    }

    fn facts(&self, config: &Config) -> Result<Vec<Fact>> {
        if !self.user_dns.needs_public_zone(config) {
            return Ok(self.user_dns.facts());
        }
        let command = format!(
            "gcloud dns managed-zones list --project {} \
             --filter 'dnsName={}. AND visibility=public' --format 'value(name)'",
            self.project,
            promised(config.trimmed_base_domain(), "OpenShift has a base domain")?
        );
        Ok(vec![Fact::required("publicZone", Shape::Text, command)])
    }

    fn credentials(&self, sources: &CredentialSources) -> Result<PlatformData> {
        if !sources.config.ships_credentials() {
            return Ok(PlatformData::default());
        }
        PlatformData::of(&service_account::find(sources.environment)?)
    }

    fn no_proxy(&self) -> Vec<String> {
        let names = [
            METADATA_SERVICE,
            "metadata",
            "metadata.google.internal",
            "metadata.google.internal.",
        ];
        names.map(String::from).into()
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

impl OpenShift for Gcp {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        let status = json!({
            "projectID": self.project,
            "region": self.region,
            "resourceLabels": unless_empty(&self.user_labels),
            "resourceTags": unless_empty(&self.user_tags),
            "cloudLoadBalancerConfig": self.user_dns.load_balancer_config(&cloud.facts),
        });
        Ok(Infrastructure {
            spec: Value::Null,
            status,
        })
    }

    fn provider_config(&self, cloud: &Cloud) -> Result<Option<Value>> {
        Ok(Some(json!({"config": self.provider_ini(cloud)?})))
    }

    fn dns(&self, cloud: &Cloud) -> Result<Value> {
        let mut spec = json!({});
        if let Some(name) = cloud.facts.read::<Facts>()?.public_zone {
            spec["publicZone"] = dns_zone(cloud, &self.project, &name);
        }
        if !self.user_dns.is_on() {
            let existing_name = self
                .existing_private_zone()
                .and_then(|zone| zone.name.as_ref());
            let name = cloud.name_or(existing_name, "-private-zone");
            spec["privateZone"] = dns_zone(cloud, self.private_zone_project(), &name);
        }
        Ok(spec)
    }

    fn further_manifests(&self, cloud: &Cloud) -> Result<Vec<ManifestFile>> {
        // The provider puts this into its load balancers' names, so it must be unique to the
        // cluster and stay the same.
        let uid = &pki::sha256_hex(cloud.infra_id.as_bytes())[..16];
        let uid_map = config_map(
            "kube-system/ingress-uid",
            json!({"uid": uid, "provider-uid": uid}),
        );
        let mut manifests = vec![ManifestFile::new(
            "manifests/cloud-controller-uid-config.yml",
            uid_map,
        )];
        if let Some(key) = self.disk_key() {
            let driver = json!({"driverType": "GCP", "gcp": {"kmsKey": key}});
            manifests.push(csi_driver("pd.csi.storage.gke.io", driver));
        }
        Ok(manifests)
    }

    fn metadata(&self, cloud: &Cloud, _: &str) -> Result<Option<Value>> {
        let domain = format!("{}.", cloud.config.cluster_domain());
        Ok(Some(without_nulls(json!({
            "region": self.region,
            "projectID": self.project,
            "networkProjectID": self.network_project,
            "privateZoneDomain": self.network_project.is_some().then_some(domain),
            "privateZoneProjectID": cloud.config.release_has(Change::GcpZonePaths).then(|| self.private_zone_project()),
            "endpoint": self.endpoint,
            "firewallRulesManagement": cloud.config.release_has(Change::GcpFirewallSetting).then_some(self.firewall_rules_management),
        }))))
    }

    fn internal_addresses(&self, _: &Config, facts: &PlatformData) -> Vec<IpAddr> {
        self.user_dns.internal_addresses(facts)
    }

    fn missing_facts(&self, facts: &PlatformData) -> Option<Diagnostic> {
        self.user_dns
            .missing_facts(facts, "gcp", "gcloud compute forwarding-rules list")
    }

    fn has_custom_boot_image(&self, config: &Config) -> bool {
        config.release_has(Change::BootImageUpdates)
            && any_compute_pool(config, &self.default_machine_platform, |settings| {
                settings.os_image.is_some()
            })
    }

    fn bootstrap(&self, _: &Cloud, node: &mut Node) -> Result<()> {
        if self.user_dns.is_on() {
            on_premises::add_dns_prepender(node)?;
        }
        Ok(())
    }
}

impl ControllerManager for Gcp {
    fn objects(&self, cloud: &Cloud, _: &PlatformData) -> Result<ManagerObjects> {
        let data = json!({"cloud.config": self.provider_ini(cloud)?});
        Ok(ManagerObjects {
            config: Some(config_map("kube-system/cloud-config", data)),
            credentials: None,
        })
    }

    fn file(&self) -> Option<ManagerFile> {
        Some(ManagerFile {
            key: "cloud.config",
            path: "/etc/kubernetes/cloud.config",
        })
    }
}

impl Gcp {
    /// Returns the private Cloud DNS zone that the config names. The setting applies only to a
    /// shared VPC, so the result is `None` without `networkProjectID`.
    fn existing_private_zone(&self) -> Option<&PrivateZone> {
        self.network_project.as_ref()?;
        self.dns.as_ref()?.private_zone.as_ref()
    }

    fn private_zone_project(&self) -> &str {
        self.existing_private_zone()
            .and_then(|zone| zone.project.as_ref())
            .unwrap_or(&self.project)
    }

    /// Returns the Cloud KMS key that encrypts OS disks, if the config's `defaultMachinePlatform`
    /// sets one.
    fn disk_key(&self) -> Option<&Value> {
        let disk = &self.default_machine_platform.os_disk;
        disk.encryption_key.as_ref()?.kms_key.as_ref()
    }

    /// Returns the INI text of the config file for Kubernetes' GCP cloud provider.
    fn provider_ini(&self, cloud: &Cloud) -> Result<String> {
        let infra_id = &cloud.infra_id;
        let mut ini = Ini::default();
        ini.section("global");
        ini.set("project-id", &self.project);
        ini.set("regional", "true");
        ini.set("multizone", "true");
        for role in ["master", "control-plane", "worker"] {
            ini.set("node-tags", &format!("{infra_id}-{role}"));
        }
        ini.set("node-instance-prefix", infra_id);
        ini.set(
            "subnetwork-name",
            &cloud.name_or(self.compute_subnet.as_ref(), "-worker-subnet"),
        );
        ini.set_if_present("network-project-id", self.network_project.as_ref());
        if cloud.config.is_openshift() {
            let firewall = match self.firewall_rules_management {
                Firewall::Managed => "Enabled",
                Firewall::Unmanaged => "Disabled",
            };
            ini.set("external-instance-groups-prefix", infra_id);
            if cloud.config.release_has(Change::GcpFirewallSetting) {
                ini.set("firewall-rules-management", firewall);
            }
        } else {
            ini.set_if_present("network-name", self.network.as_ref());
        }
        ini.finish()
    }
}

/// Returns `{"id": ...}` for a Cloud DNS zone, for OpenShift's DNS manifest. The ID is the zone's
/// full resource path, or just `name` on older OpenShift releases.
fn dns_zone(cloud: &Cloud, project: &str, name: &str) -> Value {
    if !cloud.config.release_has(Change::GcpZonePaths) {
        return json!({"id": name});
    }
    json!({"id": format!("projects/{project}/managedZones/{name}")})
}
