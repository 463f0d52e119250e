mod clouds_yaml;

use super::{
    cloud::{Cloud, Record, Search},
    common::METADATA_SERVICE,
    facts::{Fact, Shape},
    gcfg::Ini,
    interface::{ControllerManager, Info, Infrastructure, ManagerObjects, OpenShift, Platform},
    on_premises::{self, Balancing, machine_networks},
};
use crate::{
    foundation::json::{to_yaml, without_nulls},
    shared::objects::opaque_secret,
};
use asset_graph::Result;
use clouds_yaml::{Account, Auth, Credentials, is_true};
use install_config::Config;
use serde::Deserialize;
use serde_json::{Value, json};
use user_data::{Node, quote};

const SECRET: &str = "openstack-credentials";
/// Where OpenShift's components find the ConfigMap's bundle.
const CA_PATH: &str = "/etc/kubernetes/static-pod-resources/configmaps/cloud-config/ca-bundle.pem";
/// The settings of a cloud that OpenShift's client library knows, and that are carried as they are.
const KNOWN: [&str; 12] = [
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
    struct OpenStack {
        cloud: String,
        external_network: Option<String>,
        #[serde(flatten)]
        balancing: Balancing,
    }
}
platform!(OpenStack = "openstack");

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

    fn credentials(&self, search: &Search) -> Result<Record> {
        Record::of(&clouds_yaml::find(search.environment, &self.cloud)?)
    }

    fn account(&self, credentials: &Record) -> Result<Record> {
        Record::of(&credentials.read::<Credentials>()?.account)
    }

    fn no_proxy(&self) -> Vec<String> {
        vec![METADATA_SERVICE.into()]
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
            .balancing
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

    fn secret_data(&self, _: &Cloud, credentials: &Record) -> Result<Value> {
        let Credentials {
            entry,
            auth,
            verify,
            account,
        } = credentials.read()?;
        let mut known =
            json!({"verify": verify, "cacert": account.ca.is_some().then_some(CA_PATH)});
        for key in KNOWN {
            known[key] = with_booleans(entry[key].clone());
        }
        let mut ini = login(&auth);
        add_region_and_ca(&mut ini, &account, CA_PATH);
        Ok(json!({
            "clouds.yaml": to_yaml(&without_nulls(json!({"clouds": {"openstack": known}})))?,
            "clouds.conf": ini.finish()?,
            "cacert": account.ca,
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
    fn objects(&self, cloud: &Cloud, credentials: &Record) -> Result<ManagerObjects> {
        let Credentials {
            entry,
            auth,
            verify,
            account,
        } = credentials.read()?;
        let mut ini = login(&auth);
        ini.set_if_any("token", auth.token);
        let interface = entry["endpoint_type"]
            .as_str()
            .or(entry["interface"].as_str());
        ini.set_if_any(
            "os-endpoint-type",
            interface.map(|name| name.trim_end_matches("URL")),
        );
        ini.set_if_any("user-id", auth.user_id);
        ini.set_if_any("tenant-domain-id", auth.project_domain_id);
        ini.set_if_any("tenant-domain-name", auth.project_domain_name);
        ini.set_if_any("application-credential-id", auth.application_credential_id);
        ini.set_if_any(
            "application-credential-name",
            auth.application_credential_name,
        );
        ini.set_if_any(
            "application-credential-secret",
            auth.application_credential_secret,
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

/// The entry has every scalar as text, and the cluster's library takes these only as booleans.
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

fn login(auth: &Auth) -> Ini {
    let mut ini = Ini::always_quoting();
    ini.section("Global");
    ini.set_if_any("auth-url", auth.auth_url.as_ref());
    ini.set_if_any("username", auth.username.as_ref());
    ini.set_if_any("password", auth.password.as_ref());
    ini.set_if_any("tenant-id", auth.project_id.as_ref());
    ini.set_if_any("tenant-name", auth.project_name.as_ref());
    ini.set_if_any(
        "domain-id",
        auth.domain_id.as_ref().or(auth.user_domain_id.as_ref()),
    );
    ini.set_if_any(
        "domain-name",
        auth.domain_name.as_ref().or(auth.user_domain_name.as_ref()),
    );
    ini
}

fn add_region_and_ca(ini: &mut Ini, account: &Account, ca_path: &str) {
    ini.set_if_any("region", account.region.as_ref());
    if account.ca.is_some() {
        ini.set("ca-file", ca_path);
    }
}

fn is_powervc(cloud: &Cloud) -> bool {
    cloud.config.platform.is_powervc
}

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
