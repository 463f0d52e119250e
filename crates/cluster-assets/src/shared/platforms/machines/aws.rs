use super::{
    objects::API,
    site::{Layout, MachinePool, Machines, Place, Site, Template, items, sorted, text, texts},
};
use crate::shared::platforms::facts::{Fact, Shape};
use asset_graph::Result;
use install_config::{Architecture, Config};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub(super) struct Aws;

/// It has none of the usual instance types.
const OLD_ZONE: &str = "us-east-1e";
const EDGE: &str = "edge";

impl Machines for Aws {
    fn facts(&self, config: &Config, pool: &MachinePool) -> Vec<Fact> {
        let region = text(&config.platform.section["region"]);
        let describe = format!("aws ec2 describe-availability-zones --region {region}");
        let subnets: Vec<&str> = own_subnets(&config.platform.section)
            .iter()
            .map(|subnet| text(&subnet["id"]))
            .collect();
        let mut facts = vec![Fact::optional("instanceTypeZones", Shape::Map)];
        if !subnets.is_empty() {
            let command = format!(
                "aws ec2 describe-subnets --region {region} --subnet-ids {}; write ID: {{zone: ZONE, public: false}}, or true if describe-route-tables shows it a route to an internet gateway",
                subnets.join(" ")
            );
            facts.push(Fact::required("subnets", Shape::Map, command));
        }
        if pool.name == EDGE {
            let command = format!(
                "{describe} --all-availability-zones; write ZONE: {{type: ZoneType, group: GroupName, parentZone: ParentZoneName}}"
            );
            facts.push(Fact::required("edgeZones", Shape::Map, command));
        } else if subnets.is_empty() && pool.zones().is_empty() {
            let command = format!(
                "{describe} --filters Name=zone-type,Values=availability-zone Name=state,Values=available --query 'AvailabilityZones[].ZoneName'"
            );
            facts.push(Fact::required("zones", Shape::List, command));
        }
        facts
    }

    fn boots_from_stream(&self) -> bool {
        true
    }

    fn places(&self, site: &Site, pool: &MachinePool) -> Result<Vec<Place>> {
        let subnets = node_subnets(site, pool)?;
        let mut zones = pool.zones();
        let may_choose = zones.is_empty() && own_subnets(site.section).is_empty();
        if may_choose {
            zones = sorted(texts(&site.facts["zones"]));
            zones.retain(|zone| zone != OLD_ZONE);
        } else if zones.is_empty() {
            zones = subnets.keys().cloned().collect();
        }
        let common_type = instance_type(site, pool, &zones);
        zones.retain(|zone| !may_choose || offers(site, &common_type, zone));
        if zones.is_empty() {
            let problem = format!(
                "is not set, and no zone is known that has both a subnet and {common_type}"
            );
            return Err(site.fault(
                pool,
                "zones",
                problem,
                "name the zones, or correct the facts",
            ));
        }
        let mut places = Vec::new();
        for zone in zones {
            let subnet = match subnets.get(&zone) {
                Some(id) => json!({"id": id}),
                None if own_subnets(site.section).is_empty() => {
                    named(format!("{}-subnet-private-{zone}", site.id))
                }
                None => {
                    return Err(site.fault(
                        pool,
                        "zones",
                        format!("has {zone}, in which there is no subnet for its nodes"),
                        "add one to platform.aws.vpc.subnets",
                    ));
                }
            };
            let mut provider = provider(site, pool, &zone, &subnet)?;
            provider["instanceType"] = if pool.name == EDGE {
                instance_type(site, pool, std::slice::from_ref(&zone))
            } else {
                common_type.clone()
            }
            .into();
            let mut domain = json!({"placement": {"availabilityZone": zone}, "subnet": subnet});
            domain["subnet"]["type"] = if subnet["id"].is_string() {
                "ID"
            } else {
                "Filters"
            }
            .into();
            places.push(Place {
                more: edge_node(site, pool, &zone)?,
                suffix: zone,
                provider,
                domain,
            });
        }
        Ok(places)
    }

    fn lay_out(&self, _: &Site, pool: &MachinePool, places: &[Place]) -> Result<Layout> {
        let is_one_each = pool.name == EDGE && pool.replicas == 0;
        Ok(Layout::spread(
            pool,
            if is_one_each {
                places.len() as u32
            } else {
                pool.replicas
            },
            places,
        ))
    }

    fn template(&self, mut provider: Value, places: &[Place], _: &MachinePool) -> Option<Template> {
        provider["placement"]["availabilityZone"].take();
        provider["subnet"] = json!({});
        Some(Template::new(provider, "AWS", places))
    }

    fn idle_fields(&self) -> &'static [(&'static str, &'static str)] {
        &[("iamRole", "put it into the instance profile")]
    }
}

fn own_subnets(section: &Value) -> &[Value] {
    items(&section["vpc"]["subnets"])
}

/// The ID of the user's own subnet for the pool's nodes, by zone.
fn node_subnets(site: &Site, pool: &MachinePool) -> Result<BTreeMap<String, String>> {
    let role = if pool.name == EDGE {
        "EdgeNode"
    } else {
        "ClusterNode"
    };
    let mut by_zone = BTreeMap::new();
    for subnet in own_subnets(site.section) {
        let id = text(&subnet["id"]);
        let fact = &site.facts["subnets"][id];
        let Some(zone) = fact["zone"].as_str() else {
            return Err(site.fault(
                pool,
                "zones",
                format!("cannot be told: aws.subnets in the facts has no zone for {id}"),
                format!("add {id}: {{zone: ZONE, public: false}}"),
            ));
        };
        let is_edge = !site.facts["edgeZones"][zone].is_null();
        let is_for_nodes = match items(&subnet["roles"]) {
            [] => {
                is_edge == (pool.name == EDGE)
                    && (is_edge || !text(&fact["public"]).eq_ignore_ascii_case("true"))
            }
            roles => roles.iter().any(|own| own["type"] == role),
        };
        if is_for_nodes {
            by_zone.entry(zone.into()).or_insert(id.into());
        }
    }
    Ok(by_zone)
}

fn offers(site: &Site, instance_type: &str, zone: &str) -> bool {
    let known = &site.facts["instanceTypeZones"];
    known[instance_type].is_null() || items(&known[instance_type]).iter().any(|own| own == zone)
}

/// The pool's own, or else the first that all of the zones offer.
fn instance_type(site: &Site, pool: &MachinePool, zones: &[String]) -> String {
    if let Some(own) = pool.settings["type"].as_str() {
        return own.into();
    }
    let size = if pool.is_control_plane() && pool.replicas == 1 {
        "2xlarge"
    } else {
        "xlarge"
    };
    if pool.architecture == Architecture::Arm64 {
        return format!("m6g.{size}");
    }
    let sized = ["m6i", "m5", "r5"].map(|family| format!("{family}.{size}"));
    let larger = ["c5", "m5", "c5d", "r5"].map(|family| format!("{family}.2xlarge"));
    let found = sized
        .iter()
        .chain(&larger)
        .find(|name| zones.iter().all(|zone| offers(site, name, zone)));
    found.unwrap_or(&sized[0]).clone()
}

fn named(name: String) -> Value {
    json!({"filters": [{"name": "tag:Name", "values": [name]}]})
}

/// In a region that the release lacks, it is a copy that the user makes.
fn image(site: &Site, pool: &MachinePool) -> Result<Value> {
    if let Some(id) = pool.settings["amiID"].as_str() {
        return Ok(json!({"id": id}));
    }
    let regions = &site.images(pool, "amiID")?["images"]["aws"]["regions"];
    match regions[site.region()]["image"].as_str() {
        Some(id) => Ok(json!({"id": id})),
        None if regions.is_null() => Err(site.no_image(pool, "amiID")),
        None => Ok(named(format!("{}-ami-{}", site.id, site.region()))),
    }
}

fn provider(site: &Site, pool: &MachinePool, zone: &str, subnet: &Value) -> Result<Value> {
    let (id, settings) = (site.id, &pool.settings);
    let mut groups = vec![named(format!("{id}-node")), named(format!("{id}-lb"))];
    groups.extend(
        pool.is_control_plane()
            .then(|| named(format!("{id}-controlplane"))),
    );
    groups.extend(
        sorted(texts(&settings["additionalSecurityGroupIDs"]))
            .iter()
            .map(|id| json!({"id": id})),
    );
    let mut tags = vec![json!({"name": format!("kubernetes.io/cluster/{id}"), "value": "owned"})];
    for (name, value) in site.section["userTags"].as_object().into_iter().flatten() {
        tags.push(json!({"name": name, "value": value}));
    }
    let balancers = ["int", "ext"]
        .into_iter()
        .filter(|side| *side == "int" || site.is_public());
    let balancers: Vec<Value> = balancers
        .map(|side| json!({"name": format!("{id}-{side}"), "type": "network"}))
        .collect();
    Ok(json!({
        "apiVersion": API,
        "kind": "AWSMachineProviderConfig",
        "ami": image(site, pool)?,
        "blockDevices": [{"ebs": {
            "encrypted": true,
            "iops": pool.or("/rootVolume/iops", 0),
            "kmsKey": {"arn": pool.or("/rootVolume/kmsKeyARN", "")},
            "throughputMib": settings["rootVolume"]["throughput"],
            "volumeSize": pool.or("/rootVolume/size", 120),
            "volumeType": pool.or("/rootVolume/type", if pool.name == EDGE { "gp2" } else { "gp3" }),
        }}],
        "capacityReservationId": "",
        "cpuOptions": settings["cpuOptions"],
        "credentialsSecret": {"name": "aws-cloud-credentials"},
        "deviceIndex": 0,
        "iamInstanceProfile": {"id": site.name_or(&settings["iamProfile"], &format!("-{}-profile", pool.base_role()))},
        "loadBalancers": pool.is_control_plane().then_some(balancers),
        "metadataServiceOptions": pool.or("/metadataService", json!({})),
        "placement": {"availabilityZone": zone, "region": site.region()},
        "securityGroups": groups,
        "subnet": subnet,
        "tags": tags,
        "userDataSecret": pool.user_data(),
    }))
}

/// Only what asks for a node at the edge runs on one.
fn edge_node(site: &Site, pool: &MachinePool, zone: &str) -> Result<Value> {
    const ROLE: &str = "node-role.kubernetes.io/edge";
    if pool.name != EDGE {
        return Ok(Value::Null);
    }
    let mut labels = json!({ROLE: ""});
    for (key, label) in [
        ("type", "zone-type"),
        ("group", "zone-group"),
        ("parentZone", "parent-zone-name"),
    ] {
        let Some(value) = site.facts["edgeZones"][zone][key].as_str() else {
            let problem = format!("has {zone}, whose {key} aws.edgeZones in the facts lacks");
            return Err(site.fault(
                pool,
                "zones",
                problem,
                "add it, from `aws ec2 describe-availability-zones --all-availability-zones`",
            ));
        };
        labels[format!("machine.openshift.io/{label}")] = value.into();
    }
    Ok(json!({"metadata": {"labels": labels}, "taints": [{"effect": "NoSchedule", "key": ROLE}]}))
}
