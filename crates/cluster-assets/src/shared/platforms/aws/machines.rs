//! The Machines on AWS: their zones, subnets, instance types and provider spec.

use super::{Aws, DedicatedHost, MachineSettings, SubnetRoleType};
use crate::shared::{
    checks::{RunResult, check_content},
    platforms::{
        facts::{Fact, Shape},
        lenient::Lenient,
        machines::{
            api::{MachineInfo, Machines, UnusedSetting, ZoneFields},
            context::{MachineContext, MachinePool, nonzero_or, sorted_unique},
            layout::{ControlPlaneTemplate, Layout, Zone},
            objects::API_VERSION,
        },
    },
};
use asset_graph::{Diagnostic, Result};
use install_config::{Architecture, Lint, PlatformName};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

type Context<'a> = MachineContext<'a, MachineFacts>;
type Pool = MachinePool<MachineSettings>;

/// An availability zone that is left out when a pool defaults to all zones of the region, since it
/// offers none of the default instance types.
const LEGACY_ZONE: &str = "us-east-1e";
/// The middle of the AMI name `INFRA_ID-ami-REGION`. If the release has no AMI in the region, the
/// user must copy one there under that name.
const COPIED_AMI_INFIX: &str = "-ami-";

/// The values from `platform-facts.yaml` that are needed to generate Machines on AWS.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct MachineFacts {
    /// The region's availability zones.
    zones: Vec<String>,
    /// The zone of each existing subnet and whether the subnet is public, by subnet ID.
    subnets: BTreeMap<String, Lenient<SubnetFacts>>,
    /// The AWS Local Zones and Wavelength Zones, by name. A zone whose entry is null is treated as
    /// not listed.
    edge_zones: BTreeMap<String, Option<Lenient<EdgeZoneFacts>>>,
    /// The zone of each dedicated host, by host ID.
    dedicated_hosts: BTreeMap<String, Lenient<String>>,
    /// The zones that offer each instance type. A type without an entry is offered everywhere.
    instance_type_zones: BTreeMap<String, Option<Lenient<ZoneNames>>>,
}

type ZoneNames = Vec<Lenient<String>>;

/// An existing AWS subnet, as the user describes it in `platform-facts.yaml`.
#[derive(Deserialize)]
struct SubnetFacts {
    zone: String,
    /// The text `true`, in any case, if the subnet has a route to an internet gateway.
    public: Lenient<String>,
}

/// An AWS Local Zone or Wavelength Zone, as the user describes it in `platform-facts.yaml`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EdgeZoneFacts {
    r#type: Lenient<String>,
    group: Lenient<String>,
    parent_zone: Lenient<String>,
}

impl MachineFacts {
    /// Returns whether `zone` offers `instance_type`, according to `platform-facts.yaml`. A type
    /// that the file does not list is assumed to be offered everywhere.
    fn offers(&self, instance_type: &str, zone: &str) -> bool {
        let Some(Some(zones)) = self.instance_type_zones.get(instance_type) else {
            return true;
        };
        zones
            .iter()
            .flatten()
            .any(|name| name.as_deref() == Some(zone))
    }
}

impl Machines for Aws {
    type Settings = MachineSettings;
    type Facts = MachineFacts;
    const INFO: MachineInfo = MachineInfo {
        boots_from_stream: true,
        sets_have_role_labels: false,
        zone_fields: ZoneFields::zone(&["/placement/availabilityZone"]),
    };

    fn pool_facts(&self, pool: &Pool) -> Vec<Fact> {
        let region = &self.region;
        let describe = format!("aws ec2 describe-availability-zones --region {region}");
        let subnets: Vec<&str> = self
            .subnets()
            .iter()
            .map(|subnet| subnet.id.as_str())
            .collect();
        let mut facts = vec![Fact::optional("instanceTypeZones", Shape::Map)];
        if !subnets.is_empty() {
            let command = format!(
                "aws ec2 describe-subnets --region {region} --subnet-ids {}; write ID: {{zone: ZONE, public: false}}, or true if describe-route-tables shows it a route to an internet gateway",
                subnets.join(" ")
            );
            facts.push(Fact::required("subnets", Shape::Map, command));
        }
        if !pool.settings.host_placement.dedicated_host.is_empty() {
            let command =
                format!("aws ec2 describe-hosts --region {region}; write HostId: AvailabilityZone");
            facts.push(Fact::required("dedicatedHosts", Shape::Map, command));
        }
        if is_edge(pool) {
            let command = format!(
                "{describe} --all-availability-zones; write ZONE: {{type: ZoneType, group: GroupName, parentZone: ParentZoneName}}"
            );
            facts.push(Fact::required("edgeZones", Shape::Map, command));
        } else if subnets.is_empty() && pool.settings.zones.is_empty() {
            let command = format!(
                "{describe} --filters Name=zone-type,Values=availability-zone Name=state,Values=available --query 'AvailabilityZones[].ZoneName'"
            );
            facts.push(Fact::required("zones", Shape::List, command));
        }
        facts
    }

    fn zones(&self, context: &Context, pool: &Pool) -> Result<Vec<Zone>> {
        let facts = &context.facts;
        let subnets = self.node_subnets(facts, pool)?;
        let mut names = pool.settings.zones.clone();
        let uses_whole_region = names.is_empty() && self.subnets().is_empty();
        if uses_whole_region {
            names = sorted_unique(facts.zones.iter().filter(|zone| *zone != LEGACY_ZONE));
        } else if names.is_empty() {
            names = sorted_unique(subnets.keys().copied());
        }
        let common_type = instance_type(facts, pool, &names);
        names.retain(|zone| !uses_whole_region || facts.offers(&common_type, zone));
        if names.is_empty() {
            let problem = format!(
                "is not set, and no known zone has both a subnet and the instance type \
                 {common_type}"
            );
            return Err(pool.error(
                "zones",
                problem,
                "list the zones, or correct the platform facts",
            ));
        }
        let hosts = dedicated_hosts(facts, pool, &names)?;
        let mut zones = Vec::new();
        for name in names {
            let (subnet, subnet_type) = match subnets.get(&name) {
                Some(id) => (json!({"id": id}), "ID"),
                None if self.subnets().is_empty() => {
                    let subnet = format!("{}-subnet-private-{name}", context.infra_id);
                    (by_name(subnet), "Filters")
                }
                None => {
                    return Err(pool.error(
                        "zones",
                        format!("includes {name}, which has no subnet for the pool's nodes"),
                        "add a subnet in that zone to platform.aws.vpc.subnets",
                    ));
                }
            };
            let mut provider_spec = self.provider_spec(context, pool, &name, &subnet)?;
            if let Some(id) = hosts.get(&name) {
                provider_spec["placement"]["tenancy"] = "host".into();
                provider_spec["placement"]["host"] = json!({
                    "affinity": "DedicatedHost",
                    "dedicatedHost": {"allocationStrategy": "UserProvided", "id": id},
                });
            }
            let mut failure_domain =
                json!({"placement": {"availabilityZone": name}, "subnet": subnet});
            failure_domain["subnet"]["type"] = subnet_type.into();
            let mut extra_spec = Value::Null;
            if is_edge(pool) {
                // Edge zones offer few types, so each gets its own choice.
                provider_spec["instanceType"] =
                    instance_type(facts, pool, std::slice::from_ref(&name)).into();
                extra_spec = edge_labels_and_taints(facts, pool, &name)?;
            } else {
                provider_spec["instanceType"] = common_type.as_str().into();
            }
            zones.push(Zone {
                name_suffix: Some(name),
                provider_spec,
                failure_domain,
                extra_spec,
            });
        }
        Ok(zones)
    }

    /// Spreads the pool's replicas evenly over `zones`. An `edge` pool with 0 replicas gets one
    /// machine in each zone.
    fn lay_out(&self, _: &Context, pool: &Pool, zones: &[Zone]) -> Result<Layout> {
        let replicas = match pool.replicas {
            0 if is_edge(pool) => zones.len() as u32,
            replicas => replicas,
        };
        Ok(Layout::spread(pool, replicas, zones))
    }

    fn control_plane_template(
        &self,
        mut spec: Value,
        _: &Pool,
        zones: &[Zone],
    ) -> Option<ControlPlaneTemplate> {
        spec["placement"] = json!({"region": self.region});
        spec["subnet"] = json!({});
        Some(ControlPlaneTemplate::new(spec, "AWS", zones))
    }

    fn unused_setting(settings: &MachineSettings) -> Option<UnusedSetting> {
        settings.iam_role.is_some().then_some(UnusedSetting {
            field: "iamRole",
            part: None,
            manual_step: "add the role to the instance profile",
        })
    }
}

impl Aws {
    /// Maps each availability zone to the ID of the existing subnet that the pool's nodes use
    /// there. Zones without a suitable subnet in the config are left out.
    fn node_subnets<'a>(
        &'a self,
        facts: &'a MachineFacts,
        pool: &Pool,
    ) -> Result<BTreeMap<&'a String, &'a String>> {
        let role = if is_edge(pool) {
            SubnetRoleType::EdgeNode
        } else {
            SubnetRoleType::ClusterNode
        };
        let mut by_zone = BTreeMap::new();
        for subnet in self.subnets() {
            let id = &subnet.id;
            let Some(Lenient(Some(SubnetFacts { zone, public }))) = facts.subnets.get(id) else {
                return Err(pool.error(
                    "zones",
                    format!(
                        "cannot be determined: aws.subnets in the platform facts has no zone for \
                         {id}"
                    ),
                    format!("add `{id}: {{zone: ZONE, public: false}}` to aws.subnets"),
                ));
            };
            let is_in_edge_zone = facts.edge_zones.get(zone).is_some_and(Option::is_some);
            let is_public = public
                .as_ref()
                .is_some_and(|text| text.eq_ignore_ascii_case("true"));
            let is_for_nodes = if !subnet.roles.is_empty() {
                subnet.has_role(role)
            } else if is_edge(pool) {
                is_in_edge_zone
            } else {
                !is_in_edge_zone && !is_public
            };
            if is_for_nodes {
                by_zone.entry(zone).or_insert(id);
            }
        }
        Ok(by_zone)
    }

    /// Returns the ID of the AMI to boot: the pool's `amiID`, or else the release's AMI for the
    /// region. Returns `None` if the release has AMIs only in other regions, so that the user must
    /// copy one.
    fn ami_id<'a>(&self, context: &Context<'a>, pool: &'a Pool) -> Result<Option<&'a str>> {
        if let Some(id) = &pool.settings.ami_id {
            return Ok(Some(id));
        }
        let images = context.boot_image(pool, "amiID", |images| images.aws())?;
        Ok(images.ami_id(&self.region))
    }

    /// Returns the provider spec of a machine in a zone, without its instance type.
    fn provider_spec(
        &self,
        context: &Context,
        pool: &Pool,
        zone: &str,
        subnet: &Value,
    ) -> Result<Value> {
        let (infra_id, settings) = (context.infra_id, &pool.settings);
        let ami = match self.ami_id(context, pool)? {
            Some(id) => json!({"id": id}),
            None => by_name(format!("{infra_id}{COPIED_AMI_INFIX}{}", self.region)),
        };
        let mut groups = vec![
            by_name(format!("{infra_id}-node")),
            by_name(format!("{infra_id}-lb")),
        ];
        if pool.is_control_plane() {
            groups.push(by_name(format!("{infra_id}-controlplane")));
        }
        for id in sorted_unique(&settings.additional_security_group_ids) {
            groups.push(json!({"id": id}));
        }
        let mut tags =
            vec![json!({"name": format!("kubernetes.io/cluster/{infra_id}"), "value": "owned"})];
        for (name, value) in &self.user_tags {
            tags.push(json!({"name": name, "value": value}));
        }
        let mut balancers = vec![json!({"name": format!("{infra_id}-int"), "type": "network"})];
        if context.is_public() {
            balancers.push(json!({"name": format!("{infra_id}-ext"), "type": "network"}));
        }
        let volume = &settings.root_volume;
        let default_volume_type = if is_edge(pool) { "gp2" } else { "gp3" };
        let profile_suffix = format!("-{}-profile", pool.base_role());
        Ok(json!({
            "apiVersion": API_VERSION,
            "kind": "AWSMachineProviderConfig",
            "ami": ami,
            "blockDevices": [{"ebs": {
                "encrypted": true,
                "iops": volume.iops.unwrap_or(0),
                "kmsKey": {"arn": volume.kms_key_arn.as_deref().unwrap_or("")},
                "throughputMib": volume.throughput,
                "volumeSize": nonzero_or(volume.size, 120),
                "volumeType": volume.r#type.as_deref().unwrap_or(default_volume_type),
            }}],
            "capacityReservationId": "",
            "cpuOptions": settings.cpu_options,
            "credentialsSecret": {"name": "aws-cloud-credentials"},
            "deviceIndex": 0,
            "iamInstanceProfile": {"id": context.name_or(settings.iam_profile.as_ref(), &profile_suffix)},
            "loadBalancers": pool.is_control_plane().then_some(balancers),
            "metadataServiceOptions": settings.metadata_service,
            "placement": {"availabilityZone": zone, "region": self.region},
            "securityGroups": groups,
            "subnet": subnet,
            "tags": tags,
            "userDataSecret": pool.user_data_secret(),
        }))
    }
}

/// Returns whether the pool's machines run in Local Zones or Wavelength Zones.
fn is_edge(pool: &Pool) -> bool {
    pool.name == "edge"
}

/// Returns the pool's configured EC2 instance type. If that is unset, returns the most preferred
/// default type that all `zones` offer, or else simply the most preferred. Arm pools have only one
/// default.
fn instance_type(facts: &MachineFacts, pool: &Pool, zones: &[String]) -> String {
    if let Some(configured) = &pool.settings.instance_type {
        return configured.clone();
    }
    let is_single_node = pool.is_control_plane() && pool.replicas == 1;
    let size = if is_single_node { "2xlarge" } else { "xlarge" };
    if pool.architecture == Architecture::Arm64 {
        return format!("m6g.{size}");
    }
    let preferred = ["m6i", "m5", "r5"].map(|family| format!("{family}.{size}"));
    let larger = ["c5", "m5", "c5d", "r5"].map(|family| format!("{family}.2xlarge"));
    let found = preferred
        .iter()
        .chain(&larger)
        .find(|name| zones.iter().all(|zone| facts.offers(name, zone)));
    found.unwrap_or(&preferred[0]).clone()
}

/// Maps each of the pool's `zones` that has one of the pool's dedicated hosts to that host's ID. A
/// host that no MachineSet would use is an error.
fn dedicated_hosts<'a>(
    facts: &'a MachineFacts,
    pool: &'a Pool,
    zones: &[String],
) -> Result<BTreeMap<&'a String, &'a String>> {
    let error = |problem: String, fix: &str| Err(pool.error("hostPlacement", problem, fix));
    let mut by_zone = BTreeMap::new();
    for DedicatedHost { id } in &pool.settings.host_placement.dedicated_host {
        let Some(Lenient(Some(zone))) = facts.dedicated_hosts.get(id) else {
            let problem = format!(
                "includes {id}, but its zone is missing from aws.dedicatedHosts in the platform \
                 facts"
            );
            return error(problem, "add the zone that `aws ec2 describe-hosts` shows");
        };
        if !zones.contains(zone) {
            let problem = format!(
                "includes {id}, which is in {zone}, but the pool has no machines in that zone"
            );
            return error(problem, "add that zone to the pool, or remove the host");
        }
        if let Some(other) = by_zone.insert(zone, id) {
            let problem = format!("includes {other} and {id}, which are both in {zone}");
            return error(
                problem,
                "keep one of them, because a MachineSet can use only one dedicated host",
            );
        }
    }
    Ok(by_zone)
}

/// Returns a reference to the resource whose `Name` tag has this value.
fn by_name(name: String) -> Value {
    json!({"filters": [{"name": "tag:Name", "values": [name]}]})
}

/// Returns the labels and the taint of a node in an edge zone. The taint keeps off every pod that
/// does not ask for such a node.
fn edge_labels_and_taints(facts: &MachineFacts, pool: &Pool, zone: &str) -> Result<Value> {
    const ROLE: &str = "node-role.kubernetes.io/edge";
    let missing = |key: &str| {
        pool.error(
            "zones",
            format!(
                "includes {zone}, but its {key} is missing from aws.edgeZones in the platform \
                 facts"
            ),
            "add the value that `aws ec2 describe-availability-zones --all-availability-zones` \
             shows",
        )
    };
    let Some(Some(Lenient(Some(edge)))) = facts.edge_zones.get(zone) else {
        return Err(missing("type"));
    };
    let labels = json!({
        ROLE: "",
        "machine.openshift.io/zone-type": edge.r#type.as_ref().ok_or_else(|| missing("type"))?,
        "machine.openshift.io/zone-group": edge.group.as_ref().ok_or_else(|| missing("group"))?,
        "machine.openshift.io/parent-zone-name": edge.parent_zone.as_ref().ok_or_else(|| missing("parentZone"))?,
    });
    Ok(json!({"metadata": {"labels": labels}, "taints": [{"effect": "NoSchedule", "key": ROLE}]}))
}

check_content!(image_not_in_region, if |plan| plan.config.is_on(PlatformName::Aws));

/// Reports the first Machine or MachineSet that boots from a copy of the release's AMI, which only
/// openshift-install makes. It is an error once Ignition files are written for a new cluster. A
/// script written for openshift-install gets a warning, since those delete the Machines.
fn image_not_in_region(result: &RunResult) -> Option<Diagnostic> {
    let error = result.all_objects().find_map(|manifest| {
        let template = match manifest.id.kind.as_str() {
            "Machine" => "",
            "MachineSet" => "/spec/template",
            _ => return None,
        };
        let pointer = format!("{template}/spec/providerSpec/value/ami");
        let name = manifest.value.pointer(&pointer)?["filters"][0]["values"][0].as_str()?;
        let labels = &manifest.value["metadata"]["labels"];
        let infra_id = labels["machine.openshift.io/cluster-api-cluster"].as_str()?;
        name.strip_prefix(infra_id)?.strip_prefix(COPIED_AMI_INFIX)?;
        Some(manifest.error_at(
            Lint::ImageNotInRegion,
            pointer,
            "boots from an image named INFRA_ID-ami-REGION, because the OpenShift release has no \
             AMI in this region",
            "copy the release's AMI to the region, and set platform.aws.defaultMachinePlatform.amiID",
        ))
    })?;
    let plan = result.plan;
    if !plan.targets.has_boot_files() || plan.is_drop_in || plan.config.is_installed() {
        return Some(error.into_warning(Lint::ImageNotInRegion.name()));
    }
    Some(error)
}

#[test]
fn the_machine_settings_match_the_field_table() {
    crate::foundation::sections::assert_matches_table::<MachineSettings>("compute.platform.aws");
}
