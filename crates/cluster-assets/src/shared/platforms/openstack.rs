//! The OpenStack platform, including IBM PowerVC: reads its section of the config, and supplies the
//! OpenStack-specific parts of the generated files.

mod clouds_yaml;
mod machines;

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    common::METADATA_SERVICE,
    facts::{Fact, Shape},
    gcfg::Ini,
    interface::{ControllerManager, Info, Infrastructure, ManagerObjects, OpenShift, Platform},
    machines::api::MachineApi,
    on_premises::{self, VipSettings, machine_networks},
};
use crate::{
    foundation::json::{to_yaml, without_nulls},
    shared::objects::opaque_secret,
};
use asset_graph::Result;
use clouds_yaml::{Account, Auth, Credentials, is_true};
use install_config::{Change, Config};
use serde::Deserialize;
use serde_json::{Value, json};
use user_data::{Node, quote};

/// The name of the Secret in which OpenShift stores the OpenStack credentials.
const SECRET: &str = "openstack-credentials";
/// The path at which OpenShift's components find the CA bundle of the cloud provider's ConfigMap.
const CA_PATH: &str = "/etc/kubernetes/static-pod-resources/configmaps/cloud-config/ca-bundle.pem";
/// The keys that are copied from the user's `clouds.yaml` entry to the `clouds.yaml` in the
/// cluster's Secret. They are the keys that OpenShift's OpenStack client library knows.
const COPIED_KEYS: [&str; 12] = [
    "auth",
    "auth_type",
    "cert",
    "cloud",
    "endpoint_type",
    "identity_api_version",
    "interface",
    "key",
    "profile",
    "region_name",
    "regions",
    "volume_api_version",
];

sections! {
    /// The config's `platform.openstack`.
    struct OpenStack {
        /// The name of the cloud to use, among those in the user's `clouds.yaml`.
        cloud: String,
        /// The name of the network that floating IP addresses come from.
        external_network: Option<String>,
        /// The boot image: its name in Glance, or a URL to upload it from.
        #[serde(rename = "clusterOSImage")]
        cluster_os_image: Option<String>,
        #[serde(default)]
        control_plane_port: Port,
        #[serde(default)]
        default_machine_platform: MachineSettings,
        #[serde(flatten)]
        vip_settings: VipSettings,
    }

    /// The existing network and subnets that the machines are attached to.
    #[derive(Default)]
    #[serde(default)]
    struct Port {
        #[serde(rename = "fixedIPs")]
        fixed_ips: Vec<FixedIp>,
        network: Filter,
    }

    /// A subnet in which each machine gets an address.
    struct FixedIp {
        subnet: Option<Filter>,
    }

    /// Selects a network or a subnet by its ID or its name.
    #[derive(Default)]
    #[serde(default)]
    struct Filter {
        id: Option<String>,
        name: Option<String>,
    }

    /// The machine settings of a pool, or the defaults in `defaultMachinePlatform`.
    #[derive(Default)]
    #[serde(default)]
    struct MachineSettings {
        #[serde(rename = "additionalNetworkIDs")]
        additional_network_ids: Vec<String>,
        #[serde(rename = "additionalSecurityGroupIDs")]
        additional_security_group_ids: Vec<String>,
        root_volume: Option<RootVolume>,
        server_group_policy: Option<String>,
        #[serde(rename = "type")]
        flavor: Option<String>,
        zones: Vec<String>,
    }

    /// The Cinder volume that a server boots from, instead of its flavor's disk.
    struct RootVolume {
        /// The root volume's size in GiB.
        size: Option<u32>,
        #[serde(default)]
        types: Vec<String>,
        #[serde(default)]
        zones: Vec<String>,
    }
}
platform!(OpenStack = "openstack");

/// The value from `platform-facts.yaml` that the cloud provider's config file needs: the ID of the
/// external network.
#[derive(Deserialize)]
struct Facts {
    #[serde(rename = "externalNetworkID")]
    external_network_id: Option<String>,
}

impl Platform for OpenStack {
    fn info(&self) -> Info {
        Info {
            // Nova's limit is 65,535 bytes after base64.
            user_data_limit: Some(65535 / 4 * 3),
            has_account: true,
            secret_name: Some(SECRET),
            ..Info::named("OpenStack")
        }
    }

    fn facts(&self, _: &Config) -> Result<Vec<Fact>> {
        let Some(network) = &self.external_network else {
            return Ok(Vec::new());
        };
        let command = format!(
            "openstack network show {} -f value -c id",
            quote::shell(network)
        );
        Ok(vec![Fact::required(
            "externalNetworkID",
            Shape::Text,
            command,
        )])
    }

    fn credentials(&self, sources: &CredentialSources) -> Result<PlatformData> {
        PlatformData::of(&clouds_yaml::find(sources.environment, &self.cloud)?)
    }

    fn account(&self, credentials: &PlatformData) -> Result<PlatformData> {
        PlatformData::of(&credentials.read::<Credentials>()?.account)
    }

    fn no_proxy(&self) -> Vec<String> {
        vec![METADATA_SERVICE.into()]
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

impl OpenShift for OpenStack {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        Ok(self
            .vip_settings
            .infrastructure(&cloud.config, &machine_networks(&cloud.config)))
    }

    fn provider_config(&self, cloud: &Cloud) -> Result<Option<Value>> {
        let account: Account = cloud.account.read()?;
        let mut ini = Ini::default();
        ini.section("Global");
        ini.set("secret-name", SECRET);
        ini.set("secret-namespace", "kube-system");
        add_region_and_ca(&mut ini, &account, CA_PATH);
        add_load_balancer(&mut ini, cloud)?;
        Ok(Some(
            json!({"config": ini.finish()?, "ca-bundle.pem": account.ca}),
        ))
    }

    fn secret_data(&self, cloud: &Cloud, credentials: &PlatformData) -> Result<Value> {
        let Credentials {
            entry,
            auth,
            verify,
            account,
            ..
        } = credentials.read()?;
        let mut copy = json!({"verify": verify, "cacert": account.ca.is_some().then_some(CA_PATH)});
        for key in COPIED_KEYS {
            copy[key] = with_booleans(entry[key].clone());
        }
        let mut ini = login_ini(&auth);
        add_region_and_ca(&mut ini, &account, CA_PATH);
        Ok(json!({
            "clouds.yaml": to_yaml(&without_nulls(json!({"clouds": {"openstack": copy}})))?,
            "clouds.conf": ini.finish()?,
            "cacert": account.ca.filter(|_| cloud.config.release_has(Change::OpenStackCaInSecret)),
        }))
    }

    fn metadata(&self, cloud: &Cloud, _: &str) -> Result<Option<Value>> {
        Ok(Some(
            json!({"cloud": self.cloud, "identifier": {"openshiftClusterID": cloud.infra_id}}),
        ))
    }

    fn bootstrap(&self, _: &Cloud, node: &mut Node) -> Result<()> {
        on_premises::take_over_dns(node, "\n[connection]\nipv6.addr-gen-mode=0\n")
    }
}

impl ControllerManager for OpenStack {
    fn objects(&self, cloud: &Cloud, credentials: &PlatformData) -> Result<ManagerObjects> {
        let Credentials {
            auth,
            interface,
            verify,
            account,
            ..
        } = credentials.read()?;
        let mut ini = login_ini(&auth);
        ini.set_if_present("token", auth.token.as_ref());
        ini.set_if_present(
            "os-endpoint-type",
            interface.as_ref().map(|name| name.trim_end_matches("URL")),
        );
        ini.set_if_present("user-id", auth.user_id.as_ref());
        ini.set_if_present("tenant-domain-id", auth.project_domain_id.as_ref());
        ini.set_if_present("tenant-domain-name", auth.project_domain_name.as_ref());
        ini.set_if_present(
            "application-credential-id",
            auth.application_credential_id.as_ref(),
        );
        ini.set_if_present(
            "application-credential-name",
            auth.application_credential_name.as_ref(),
        );
        ini.set_if_present(
            "application-credential-secret",
            auth.application_credential_secret.as_ref(),
        );
        if !verify {
            ini.set("tls-insecure", "true");
        }
        add_region_and_ca(&mut ini, &account, "/etc/config/ca.crt");
        add_load_balancer(&mut ini, cloud)?;
        let data = json!({"cloud.conf": ini.finish()?, "ca.crt": account.ca});
        Ok(ManagerObjects {
            config: Some(opaque_secret("kube-system/cloud-config", data)),
            credentials: None,
        })
    }
}

/// Turns `allow_reauth` and `verify` into booleans, at any depth. Every scalar of `clouds.yaml` was
/// read as a string, but the cluster's library accepts only booleans for these.
fn with_booleans(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(with_booleans).collect(),
        Value::Object(fields) => {
            let typed = fields.into_iter().map(|(key, value)| match value.as_str() {
                Some(text) if ["allow_reauth", "verify"].contains(&key.as_str()) => {
                    (key, is_true(text).into())
                }
                _ => (key, with_booleans(value)),
            });
            typed.collect()
        }
        scalar => scalar,
    }
}

/// Returns the start of the OpenStack cloud provider's config file: a `[Global]` section with the
/// login from `auth`, to which the caller can add keys.
fn login_ini(auth: &Auth) -> Ini {
    let mut ini = Ini::always_quoting();
    ini.section("Global");
    ini.set_if_present("auth-url", auth.auth_url.as_ref());
    ini.set_if_present("username", auth.username.as_ref());
    ini.set_if_present("password", auth.password.as_ref());
    ini.set_if_present("tenant-id", auth.project_id.as_ref());
    ini.set_if_present("tenant-name", auth.project_name.as_ref());
    ini.set_if_present(
        "domain-id",
        auth.domain_id.as_ref().or(auth.user_domain_id.as_ref()),
    );
    ini.set_if_present(
        "domain-name",
        auth.domain_name.as_ref().or(auth.user_domain_name.as_ref()),
    );
    ini
}

fn add_region_and_ca(ini: &mut Ini, account: &Account, ca_path: &str) {
    ini.set_if_present("region", account.region.as_ref());
    if account.ca.is_some() {
        ini.set("ca-file", ca_path);
    }
}

fn is_powervc(cloud: &Cloud) -> bool {
    cloud.config.platform.is_powervc
}

/// Adds the `[LoadBalancer]` section to the cloud provider's config file, with the external
/// network's ID. Without an external network, it turns load balancers off on PowerVC, and adds
/// nothing elsewhere.
fn add_load_balancer(ini: &mut Ini, cloud: &Cloud) -> Result<()> {
    if let Some(id) = cloud.facts.read::<Facts>()?.external_network_id {
        ini.section("LoadBalancer");
        ini.set("floating-network-id", &id);
    } else if is_powervc(cloud) {
        ini.section("LoadBalancer");
        ini.set("enabled", "false");
    }
    Ok(())
}
