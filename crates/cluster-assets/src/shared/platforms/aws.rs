//! The AWS platform: reads `platform.aws` from the config, and supplies the AWS-specific parts of
//! the generated files.

mod access_key;
mod machines;

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    common::{
        IpFamily, METADATA_SERVICE, ServiceEndpoint, any_compute_pool, csi_driver, key_value_list,
    },
    facts::{Fact, Shape},
    interface::{
        ControllerManager, EC2_USER_DATA_LIMIT, Info, Infrastructure, OpenShift, Platform,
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
    shared::manifests::generated::ManifestFile,
};
use asset_graph::{Diagnostic, Result};
use install_config::{Change, Config};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::IpAddr;
use user_data::Node;

/// The pod network's default MTU, in bytes, if the cluster has an `edge` pool: the 1300 of an AWS
/// Local Zone, less 100 for OVN's overhead.
const EDGE_MTU: u32 = 1200;

choices! {
    /// The kind of load balancer in front of the ingress routers.
    enum Balancer {
        Classic,
        #[serde(rename = "NLB")]
        Network,
    }

    /// What an existing subnet is used for.
    enum SubnetRoleType {
        ClusterNode,
        EdgeNode,
        BootstrapNode,
        IngressControllerLB,
        ControlPlaneExternalLB,
        ControlPlaneInternalLB,
    }
}

sections! {
    /// The config's `platform.aws`.
    struct Aws {
        region: String,
        /// The cluster's IP families. It is set in every release that has the field.
        ip_family: Option<IpFamily>,
        lb_type: Option<Balancer>,
        /// The ID of an existing private Route 53 zone.
        hosted_zone: Option<String>,
        /// The IAM role through which the cluster reaches a hosted zone in another account.
        hosted_zone_role: Option<String>,
        #[serde(default)]
        propagate_user_tags: bool,
        #[serde(default)]
        user_tags: BTreeMap<String, String>,
        #[serde(default)]
        service_endpoints: Vec<ServiceEndpoint>,
        vpc: Option<Vpc>,
        #[serde(default)]
        default_machine_platform: MachineSettings,
        #[serde(flatten)]
        user_dns: UserDns,
    }

    /// The existing VPC to install into.
    struct Vpc {
        #[serde(default)]
        subnets: Vec<Subnet>,
    }

    /// An existing subnet that the config lists. If it has no `roles`, its zone and `public` flag
    /// in `platform-facts.yaml` decide whether nodes use it.
    struct Subnet {
        id: String,
        #[serde(default)]
        roles: Vec<SubnetRole>,
    }

    /// One item of an AWS subnet's `roles` in the config, which says what the subnet is used for.
    struct SubnetRole {
        r#type: Option<SubnetRoleType>,
    }

    /// The machine settings of a pool, or the defaults in `defaultMachinePlatform`.
    #[derive(Default)]
    #[serde(default)]
    struct MachineSettings {
        #[serde(rename = "additionalSecurityGroupIDs")]
        additional_security_group_ids: Vec<String>,
        #[serde(rename = "amiID")]
        ami_id: Option<String>,
        cpu_options: Option<CpuOptions>,
        host_placement: HostPlacement,
        iam_profile: Option<String>,
        iam_role: Option<String>,
        metadata_service: MetadataService,
        root_volume: RootVolume,
        #[serde(rename = "type")]
        instance_type: Option<String>,
        zones: Vec<String>,
    }

    /// The dedicated hosts that a pool's instances run on.
    #[derive(Default)]
    #[serde(default)]
    struct HostPlacement {
        dedicated_host: Vec<DedicatedHost>,
    }

    /// A physical server that AWS has set aside for the account.
    struct DedicatedHost {
        id: String,
    }

    /// The processor features of an instance.
    struct CpuOptions {
        confidential_compute: Option<String>,
    }

    /// The options of the instance metadata service.
    #[derive(Default)]
    #[serde(default)]
    struct MetadataService {
        /// Whether requests to EC2's metadata service need a session token: `Required` (IMDSv2
        /// only) or `Optional`.
        authentication: Option<String>,
    }

    /// The EBS volume that an instance boots from.
    #[derive(Default)]
    #[serde(default)]
    struct RootVolume {
        iops: Option<u32>,
        #[serde(rename = "kmsKeyARN")]
        kms_key_arn: Option<String>,
        /// The root volume's size in GiB.
        size: Option<u32>,
        /// The root volume's throughput in MiB/s.
        throughput: Option<u32>,
        r#type: Option<String>,
    }
}
platform!(Aws = "aws");

/// The value from `platform-facts.yaml` that OpenShift's DNS manifest needs: the ID of the public
/// Route 53 zone.
#[derive(Deserialize)]
struct Facts {
    #[serde(rename = "publicZoneID")]
    public_zone_id: Option<String>,
}

impl Platform for Aws {
    fn info(&self) -> Info {
        Info {
            user_data_limit: Some(EC2_USER_DATA_LIMIT),
            secret_name: Some("aws-creds"),
            uses_ec2_launch: true,
            needs_provider_id: true,
            ..Info::named("AWS")
        }
    }

    fn facts(&self, config: &Config) -> Result<Vec<Fact>> {
        if !self.user_dns.needs_public_zone(config) {
            return Ok(self.user_dns.facts());
        }
        let domain = promised(config.base_domain.as_ref(), "OpenShift has a base domain")?;
        let domain = domain.trim_end_matches('.');
        // The command also lists the zones whose names sort after `--dns-name`.
        let command = format!(
            "aws route53 list-hosted-zones-by-name --dns-name {domain} --output text \
             --query 'HostedZones[?Name==`\"{domain}.\"` && Config.PrivateZone==`false`].Id'"
        );
        Ok(vec![Fact::required(
            "publicZoneID",
            Shape::HostedZoneId,
            command,
        )])
    }

    fn credentials(&self, sources: &CredentialSources) -> Result<PlatformData> {
        if !sources.config.ships_credentials() {
            return Ok(PlatformData::default());
        }
        PlatformData::of(&access_key::find(sources.environment)?)
    }

    fn no_proxy(&self) -> Vec<String> {
        let internal = match self.region.as_str() {
            "us-east-1" => ".ec2.internal".into(),
            region => format!(".{region}.compute.internal"),
        };
        vec![METADATA_SERVICE.into(), internal]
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

impl OpenShift for Aws {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        let mut sorted = self.service_endpoints.clone();
        sorted.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Infrastructure {
            spec: json!({"serviceEndpoints": unless_empty(&self.service_endpoints)}),
            status: json!({
                "region": self.region,
                "resourceTags": self.propagate_user_tags.then(|| key_value_list(&self.user_tags)),
                "serviceEndpoints": unless_empty(sorted),
                "ipFamily": self.ip_family,
                "cloudLoadBalancerConfig": self.user_dns.load_balancer_config(&cloud.facts),
            }),
        })
    }

    fn provider_config(&self, cloud: &Cloud) -> Result<Option<Value>> {
        let bundle = self.isolated_region_bundle(cloud);
        let families = match self.ip_family {
            Some(IpFamily::DualStackIPv4Primary) => "NodeIPFamilies=ipv4\nNodeIPFamilies=ipv6\n",
            Some(IpFamily::DualStackIPv6Primary) => "NodeIPFamilies=ipv6\nNodeIPFamilies=ipv4\n",
            Some(IpFamily::IPv4) | None => "",
        };
        let config = format!("[Global]\n{families}");
        Ok(Some(json!({"config": config, "ca-bundle.pem": bundle})))
    }

    fn dns(&self, cloud: &Cloud) -> Result<Value> {
        if self.user_dns.is_on() {
            return Ok(Value::Null);
        }
        let infra_id = &cloud.infra_id;
        let mut spec = json!({});
        if let Some(id) = cloud.facts.read::<Facts>()?.public_zone_id {
            spec["publicZone"] = json!({"id": id.trim_start_matches("/hostedzone/")});
        }
        spec["privateZone"] = match &self.hosted_zone {
            Some(id) => json!({"id": id}),
            None => json!({"tags": {
                "Name": format!("{infra_id}-int"),
                format!("kubernetes.io/cluster/{infra_id}"): "owned",
            }}),
        };
        if let Some(role) = &self.hosted_zone_role {
            spec["platform"] = json!({"type": "AWS", "aws": {"privateZoneIAMRole": role}});
        }
        Ok(spec)
    }

    fn ingress(&self) -> Value {
        json!({"type": "AWS", "aws": {"type": self.balancer()}})
    }

    fn ingress_parameters(&self) -> Option<Value> {
        let subnets = self.subnets();
        if subnets.iter().all(|subnet| subnet.roles.is_empty()) {
            return None;
        }
        let for_ingress = subnets
            .iter()
            .filter(|subnet| subnet.has_role(SubnetRoleType::IngressControllerLB));
        let ids: Vec<&String> = for_ingress.map(|subnet| &subnet.id).collect();
        let subnets = json!({"ids": unless_empty(ids)});
        let mut aws = json!({"type": self.balancer()});
        match self.balancer() {
            Balancer::Network => aws["networkLoadBalancer"] = json!({"subnets": subnets}),
            Balancer::Classic => {
                aws["classicLoadBalancer"] =
                    json!({"connectionIdleTimeout": "0s", "subnets": subnets});
            }
        }
        Some(json!({"type": "AWS", "aws": aws}))
    }

    fn ovn_settings(&self, config: &Config) -> Option<Value> {
        let has_edge = config.compute.iter().any(|pool| pool.name == "edge");
        let mtu = config
            .networking
            .cluster_network_mtu
            .or(has_edge.then_some(EDGE_MTU))?;
        Some(json!({"mtu": mtu}))
    }

    fn further_manifests(&self, _: &Cloud) -> Result<Vec<ManifestFile>> {
        let Some(key) = &self.default_machine_platform.root_volume.kms_key_arn else {
            return Ok(Vec::new());
        };
        let driver = json!({"driverType": "AWS", "aws": {"kmsKeyARN": key}});
        Ok(vec![csi_driver("ebs.csi.aws.com", driver)])
    }

    fn metadata(&self, cloud: &Cloud, cluster_id: &str) -> Result<Option<Value>> {
        let infra_id = &cloud.infra_id;
        Ok(Some(without_nulls(json!({
            "region": self.region,
            "identifier": [
                {format!("kubernetes.io/cluster/{infra_id}"): "owned"},
                {"openshiftClusterID": cluster_id},
                {format!("sigs.k8s.io/cluster-api-provider-aws/cluster/{infra_id}"): "owned"},
            ],
            "serviceEndpoints": unless_empty(&self.service_endpoints),
            "clusterDomain": cloud.config.cluster_domain(),
            "hostedZoneRole": self.hosted_zone_role,
        }))))
    }

    fn internal_addresses(&self, _: &Config, facts: &PlatformData) -> Vec<IpAddr> {
        self.user_dns.internal_addresses(facts)
    }

    fn missing_facts(&self, facts: &PlatformData) -> Option<Diagnostic> {
        self.user_dns
            .missing_facts(facts, "aws", "aws ec2 describe-network-interfaces")
    }

    fn has_custom_boot_image(&self, config: &Config) -> bool {
        config.release_has(Change::BootImageUpdates)
            && any_compute_pool(config, &self.default_machine_platform, |settings| {
                settings.ami_id.is_some()
            })
    }

    fn bootstrap(&self, cloud: &Cloud, node: &mut Node) -> Result<()> {
        if let Some(bundle) = self.isolated_region_bundle(cloud) {
            node.file("/opt/openshift/tls/cloud-ca-cert.pem", 0o600, bundle);
        }
        if self.user_dns.is_on() {
            on_premises::add_dns_prepender(node)?;
        }
        Ok(())
    }
}

impl ControllerManager for Aws {}

impl Aws {
    /// Returns the kind of the ingress load balancer, which is Classic by default.
    fn balancer(&self) -> Balancer {
        self.lb_type.unwrap_or(Balancer::Classic)
    }

    /// Returns the existing subnets that the config lists.
    fn subnets(&self) -> &[Subnet] {
        self.vpc.as_ref().map_or(&[], |vpc| &vpc.subnets)
    }

    /// Returns the config's `additionalTrustBundle` in an isolated AWS region (`us-iso-*` or
    /// `us-isob-*`), whose APIs use a private CA. Returns `None` in other regions.
    fn isolated_region_bundle<'a>(&self, cloud: &'a Cloud) -> Option<&'a str> {
        let is_isolated = self.region.starts_with("us-iso-") || self.region.starts_with("us-isob-");
        cloud
            .config
            .additional_trust_bundle
            .as_deref()
            .filter(|_| is_isolated)
    }
}

impl Subnet {
    fn has_role(&self, wanted: SubnetRoleType) -> bool {
        self.roles.iter().any(|role| role.r#type == Some(wanted))
    }
}
