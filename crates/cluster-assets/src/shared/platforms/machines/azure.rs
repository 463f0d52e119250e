use super::{
    objects::API,
    site::{MachinePool, Machines, NAMESPACE, Place, Site, Template, items, sorted, text, texts},
};
use crate::{
    foundation::json::{overlay, unless_empty},
    shared::platforms::facts::{Fact, Shape},
};
use asset_graph::Result;
use install_config::{Architecture, Config};
use serde_json::{Value, json};

pub(super) struct Azure;

impl Machines for Azure {
    fn facts(&self, config: &Config, pool: &MachinePool) -> Vec<Fact> {
        let section = &config.platform.section;
        let list = format!(
            "az vm list-skus --location {} --size {size} --query \"[?name=='{size}']",
            text(&section["region"]),
            size = size(section, pool)
        );
        let capabilities = format!(
            "{list}.capabilities\"; write HyperVGenerations and AcceleratedNetworkingEnabled"
        );
        let mut facts = vec![Fact::required("vmCapabilities", Shape::Map, capabilities)];
        if pool.zones().is_empty() {
            facts.push(Fact::required(
                "zones",
                Shape::ListOrNone,
                format!("{list}.locationInfo[].zones[]\""),
            ));
        }
        facts
    }

    fn boots_from_stream(&self) -> bool {
        true
    }

    fn places(&self, site: &Site, pool: &MachinePool) -> Result<Vec<Place>> {
        let mut zones = pool.zones();
        if zones.is_empty() {
            zones = sorted(texts(&site.facts["zones"]));
        } else if !pool.is_control_plane() {
            zones = sorted(zones);
        }
        if zones.is_empty() {
            zones.push(String::new());
        }
        if site.section["outboundType"] == "NATGatewayMultiZone" && !pool.is_control_plane() {
            let problem = "cannot be paired with subnets for outboundType NATGatewayMultiZone";
            return Err(site.fault(
                pool,
                "zones",
                problem,
                "set machineAPI: false, and write the MachineSets yourself",
            ));
        }
        let (common, subnets) = (provider(site, pool)?, subnets(site, pool));
        let mut places = Vec::new();
        for (zone, subnet) in zones.iter().zip(subnets.iter().cycle()) {
            places.push(Place {
                suffix: format!("{}{zone}", site.region()),
                provider: overlay(
                    common.clone(),
                    json!({"subnet": subnet, "zone": Some(zone).filter(|zone| !zone.is_empty())}),
                ),
                domain: json!({"zone": zone}),
                more: Value::Null,
            });
        }
        Ok(places)
    }

    fn template(&self, mut provider: Value, places: &[Place], _: &MachinePool) -> Option<Template> {
        if places.len() < 2 {
            return Some(Template::new(provider, "Azure", &[]));
        }
        provider["zone"].take();
        Some(Template::new(provider, "Azure", places))
    }

    fn idle_fields(&self) -> &'static [(&'static str, &'static str)] {
        &[(
            "dataDisks.managedDisk.securityProfile",
            "set it on the disks",
        )]
    }

    fn labels_sets(&self) -> bool {
        true
    }
}

fn is_stack(section: &Value) -> bool {
    section["cloudName"] == "AzureStackCloud"
}

fn size(section: &Value, pool: &MachinePool) -> String {
    let [master, worker] = match pool.architecture {
        _ if is_stack(section) => ["DS4_v2", "DS3_v2"],
        Architecture::Arm64 => ["D8ps_v5", "D4ps_v5"],
        Architecture::Amd64 | Architecture::Ppc64le | Architecture::S390x => ["D8s_v3", "D4s_v3"],
    };
    let usual = format!(
        "Standard_{}",
        if pool.is_control_plane() {
            master
        } else {
            worker
        }
    );
    pool.settings["type"].as_str().map_or(usual, String::from)
}

fn subnets(site: &Site, pool: &MachinePool) -> Vec<String> {
    let role = if pool.is_control_plane() {
        "control-plane"
    } else {
        "node"
    };
    let own = items(&site.section["subnets"])
        .iter()
        .filter(|subnet| subnet["role"] == role);
    let own: Vec<String> = own.map(|subnet| text(&subnet["name"]).into()).collect();
    if own.is_empty() {
        vec![format!("{}-{}-subnet", site.id, pool.base_role())]
    } else {
        own
    }
}

fn resource_group(site: &Site) -> String {
    site.name_or(&site.section["resourceGroupName"], "-rg")
}

fn image(site: &Site, pool: &MachinePool) -> Result<Value> {
    let (id, own) = (site.id, &pool.settings["osImage"]);
    let blank = json!({"offer": "", "publisher": "", "resourceID": "", "sku": "", "version": ""});
    let listed = |image: &Value, kind: &str| json!({"offer": image["offer"], "publisher": image["publisher"], "sku": image["sku"], "version": image["version"], "type": kind});
    let managed = |path: String| json!({"resourceID": format!("/resourceGroups/{}/providers/Microsoft.Compute/{path}", resource_group(site))});
    let generations = site.facts["vmCapabilities"]["HyperVGenerations"].as_str();
    let is_gen2 = generations
        .ok_or_else(|| {
            site.fault(
                pool,
                "type",
                "has no HyperVGenerations in azure.vmCapabilities of the facts",
                "add it, such as V1,V2",
            )
        })?
        .contains("V2");
    let image = if own["publisher"].is_string() {
        listed(
            own,
            if own["plan"] == "NoPurchasePlan" {
                "MarketplaceNoPlan"
            } else {
                "MarketplaceWithPlan"
            },
        )
    } else if is_stack(site.section) {
        managed(format!("images/{id}"))
    } else if pool.settings["settings"]["securityType"].is_string() {
        managed(format!(
            "galleries/gallery_{}/images/{id}{}",
            id.replace('-', "_"),
            if is_gen2 { "-gen2" } else { "" }
        ))
    } else {
        let images = &site.images(pool, "osImage")?["rhel-coreos-extensions"]["marketplace"]["azure"]
            ["no-purchase-plan"];
        let image = Some(&images[if is_gen2 { "hyperVGen2" } else { "hyperVGen1" }])
            .filter(|image| image.is_object());
        listed(
            image.ok_or_else(|| site.no_image(pool, "osImage"))?,
            "MarketplaceNoPlan",
        )
    };
    Ok(overlay(blank, image))
}

/// The ID of a resource that the config names by its parts. Null if it names none.
fn resource(parts: &Value, subscription: &str, kind: &str) -> Value {
    let [subscription, group, name] =
        [subscription, "resourceGroup", "name"].map(|key| text(&parts[key]));
    (!name.is_empty())
        .then(|| {
            format!("/subscriptions/{subscription}/resourceGroups/{group}/providers/{kind}/{name}")
        })
        .into()
}

fn os_disk(site: &Site, pool: &MachinePool) -> Value {
    let disk = &pool.settings["osDisk"];
    let key = |set: &Value| {
        resource(
            set,
            "subscriptionId",
            "Microsoft.Compute/diskEncryptionSets",
        )
    };
    let own_key = key(&disk["diskEncryptionSet"]);
    let is_large = pool.is_control_plane() && !is_stack(site.section);
    json!({
        "diskSettings": {},
        "diskSizeGB": pool.or("/osDisk/diskSizeGB", if is_large { 1024 } else { 128 }),
        "managedDisk": {
            "diskEncryptionSet": own_key.is_string().then(|| json!({"id": own_key})),
            "securityProfile": {
                "diskEncryptionSet": {"id": key(&disk["securityProfile"]["diskEncryptionSet"])},
                "securityEncryptionType": disk["securityProfile"]["securityEncryptionType"],
            },
            "storageAccountType": pool.or("/osDisk/diskType", "Premium_LRS"),
        },
        "osType": "Linux",
    })
}

fn data_disks(pool: &MachinePool) -> Value {
    let mut disks = Vec::new();
    for disk in items(&pool.settings["dataDisks"]) {
        let managed = &disk["managedDisk"];
        disks.push(json!({
            "nameSuffix": disk["nameSuffix"],
            "diskSizeGB": disk["diskSizeGB"],
            "cachingType": disk["cachingType"],
            "deletionPolicy": "Delete",
            "lun": disk["lun"].as_u64().unwrap_or(0),
            "managedDisk": {"storageAccountType": text(&managed["storageAccountType"]), "diskEncryptionSet": managed["diskEncryptionSet"]},
        }));
    }
    unless_empty(disks)
}

fn boot_diagnostics(site: &Site, pool: &MachinePool) -> Value {
    let own = &pool.settings["bootDiagnostics"];
    match own["type"].as_str() {
        Some("UserManaged") => {
            let domain = match text(&site.section["cloudName"]) {
                "AzureUSGovernmentCloud" => "core.usgovcloudapi.net",
                "AzureChinaCloud" => "core.chinacloudapi.cn",
                _ => "core.windows.net",
            };
            let url = format!("https://{}.blob.{domain}", text(&own["storageAccountName"]));
            json!({"storageAccountType": "CustomerManaged", "customerManaged": {"storageAccountURI": url}})
        }
        Some("Disabled") => Value::Null,
        None if !pool.is_control_plane() => Value::Null,
        _ => json!({"storageAccountType": "AzureManaged"}),
    }
}

fn identity(site: &Site, pool: &MachinePool) -> Value {
    let own = &pool.settings["identity"];
    let assigned = resource(
        &own["userAssignedIdentities"][0],
        "subscription",
        "Microsoft.ManagedIdentity/userAssignedIdentities",
    );
    let has_none = own["type"] == "None" || own["type"].is_null() && is_stack(site.section);
    if assigned.is_string() || has_none {
        assigned
    } else {
        format!("{}-identity", site.id).into()
    }
}

fn provider(site: &Site, pool: &MachinePool) -> Result<Value> {
    let (id, section, settings) = (site.id, site.section, &pool.settings);
    let is_accelerated = match settings["vmNetworkingType"].as_str() {
        Some(own) => own == "Accelerated",
        None => text(&site.facts["vmCapabilities"]["AcceleratedNetworkingEnabled"])
            .eq_ignore_ascii_case("true"),
    };
    let own_network_group = section["networkResourceGroupName"]
        .as_str()
        .filter(|_| section["virtualNetwork"].is_string());
    Ok(json!({
        "apiVersion": API,
        "kind": "AzureMachineProviderSpec",
        "acceleratedNetworking": is_accelerated.then_some(true),
        "availabilitySet": is_stack(section).then(|| format!("{id}_control-plane-as")),
        "credentialsSecret": {"name": "azure-cloud-credentials", "namespace": NAMESPACE},
        "dataDisks": data_disks(pool),
        "diagnostics": {"boot": boot_diagnostics(site, pool)},
        "image": image(site, pool)?,
        "internalLoadBalancer": pool.is_control_plane().then(|| format!("{id}-internal")),
        "location": site.region(),
        "managedIdentity": identity(site, pool),
        "networkResourceGroup": own_network_group.map_or_else(|| resource_group(site), String::from),
        "osDisk": os_disk(site, pool),
        "publicIP": false,
        "publicLoadBalancer": (section["outboundType"] != "UserDefinedRouting").then_some(id),
        "resourceGroup": resource_group(site),
        "securityProfile": {
            "encryptionAtHost": (settings["encryptionAtHost"] == true).then_some(true),
            "settings": overlay(json!({"securityType": ""}), settings["settings"].clone()),
        },
        "tags": section["userTags"],
        "ultraSSDCapability": settings["ultraSSDCapability"],
        "userDataSecret": pool.user_data(),
        "vmSize": size(section, pool),
        "vnet": site.name_or(&section["virtualNetwork"], "-vnet"),
    }))
}
