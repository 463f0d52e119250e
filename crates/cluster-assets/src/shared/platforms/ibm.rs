//! The code that the IBM Cloud VPC and Power VS platforms share: the API key, DNS zones, and most
//! of the cloud provider's config file.

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    common::ServiceEndpoint,
    credentials::missing,
    facts::{Fact, Shape},
    gcfg::Ini,
    interface::ManagerObjects,
};
use crate::shared::objects::{config_map, opaque_secret};
use asset_graph::Result;
use install_config::Config;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The IBM Cloud account ID and DNS zone, as the user gives them in `platform-facts.yaml`.
#[derive(Deserialize)]
pub(super) struct Facts {
    #[serde(rename = "accountID")]
    pub(super) account_id: String,
    /// The CRN of the Cloud Internet Services instance that holds a public zone.
    #[serde(rename = "cisInstanceCRN")]
    pub(super) cis_instance: Option<String>,
    /// The CRN of the DNS Services instance that holds a private zone.
    #[serde(rename = "dnsInstanceCRN")]
    pub(super) dns_instance: Option<String>,
    #[serde(rename = "dnsZoneID")]
    dns_zone_id: Option<String>,
}

/// An IBM Cloud API key. The field name is the key of the Secret in which the cluster stores it.
#[derive(Serialize)]
struct ApiKey<'a> {
    ibmcloud_api_key: &'a str,
}

/// Lists the values that `platform-facts.yaml` must have for IBM's platforms: the account ID, and
/// on OpenShift also the public or private DNS zone and its service instance.
pub(super) fn facts(config: &Config) -> Vec<Fact> {
    let mut wanted = vec![("accountID", "ibmcloud account show")];
    if config.is_openshift() && config.has_public_ingress() {
        wanted.push(("cisInstanceCRN", "ibmcloud cis instances --output json"));
        wanted.push(("dnsZoneID", "ibmcloud cis domains"));
    } else if config.is_openshift() {
        wanted.push(("dnsInstanceCRN", "ibmcloud dns instances --output json"));
        wanted.push(("dnsZoneID", "ibmcloud dns zones"));
    }
    wanted
        .into_iter()
        .map(|(key, command)| Fact::required(key, Shape::Text, command))
        .collect()
}

/// Reads the IBM Cloud API key from `IC_API_KEY` or `IBMCLOUD_API_KEY`. Returns empty data for
/// OpenShift with `credentialsMode: Manual`, which needs no key.
pub(super) fn credentials(sources: &CredentialSources) -> Result<PlatformData> {
    let CredentialSources {
        config,
        environment,
        ..
    } = sources;
    if config.is_openshift() && !config.ships_credentials() {
        return Ok(PlatformData::default());
    }
    if let Some(key) = environment
        .get("IC_API_KEY")
        .or(environment.get("IBMCLOUD_API_KEY"))
    {
        return PlatformData::of(&ApiKey {
            ibmcloud_api_key: key,
        });
    }
    let mut fix = String::from("set IC_API_KEY or IBMCLOUD_API_KEY; ");
    fix += "`ibmcloud iam api-key-create` creates a key.";
    if config.is_openshift() {
        fix += " Or set `credentialsMode: Manual`, which OpenShift expects on this platform.";
    }
    Err(missing("IBM Cloud API key", fix))
}

/// Returns `publicZone` and `privateZone` for OpenShift's DNS manifest. Both refer to the same
/// zone, and `publicZone` is null unless the ingress is public.
pub(super) fn dns(cloud: &Cloud) -> Result<Value> {
    let zone = json!({"id": cloud.facts.read::<Facts>()?.dns_zone_id});
    let public_zone = cloud.config.has_public_ingress().then_some(&zone);
    Ok(json!({"publicZone": public_zone, "privateZone": zone}))
}

/// Returns the URL with which the config overrides a service's endpoint.
pub(super) fn endpoint<'a>(endpoints: &'a [ServiceEndpoint], service: &str) -> Option<&'a str> {
    Some(
        &endpoints
            .iter()
            .find(|endpoint| endpoint.name == service)?
            .url,
    )
}

/// The VPC in which the cloud provider makes load balancers.
pub(super) struct Vpc<'a> {
    pub(super) region: &'a str,
    pub(super) resource_group: &'a str,
    pub(super) name: &'a str,
    pub(super) subnets: &'a [String],
}

/// Builds the part of the cloud provider's config file that IBM Cloud VPC and Power VS share. The
/// last section is `[provider]`, so that the caller can append its own keys there.
pub(super) fn provider_ini(cloud: &Cloud, vpc: &Vpc) -> Result<Ini> {
    let account = cloud.facts.read::<Facts>()?.account_id;
    let key_folder = if cloud.config.is_openshift() {
        "/etc/vpc"
    } else {
        "/etc/ibm-secret"
    };
    let mut ini = Ini::default();
    ini.section("global");
    ini.set("version", "1.1.0");
    ini.section("kubernetes");
    ini.set("config-file", "");
    ini.section("provider");
    ini.set("accountID", &account);
    ini.set("clusterID", &cloud.infra_id);
    ini.set("cluster-default-provider", "g2");
    ini.set("region", vpc.region);
    ini.set("g2Credentials", &format!("{key_folder}/ibmcloud_api_key"));
    ini.set("g2ResourceGroupName", vpc.resource_group);
    ini.set("g2VpcName", vpc.name);
    ini.set("g2workerServiceAccountID", &account);
    ini.set("g2VpcSubnetNames", &vpc.subnets.join(","));
    Ok(ini)
}

/// Returns the objects that IBM's cloud controller manager reads: a ConfigMap with the config file
/// `ini`, and a Secret with the API key.
pub(super) fn manager_objects(ini: &str, credentials: &PlatformData) -> Result<ManagerObjects> {
    Ok(ManagerObjects {
        config: Some(config_map(
            "kube-system/ibm-cloud-config",
            json!({"ibm.conf": ini}),
        )),
        credentials: Some(opaque_secret(
            "kube-system/ibm-cloud-credential",
            credentials.read()?,
        )),
    })
}
