//! The Machines on Azure: their zones, images, disks and provider spec.

use super::section::{
    Azure, CloudName, EncryptionSet, IdentityType, MachineSettings, NetworkingType, OutboundType,
    PurchasePlan, SubnetRole,
};
use crate::{
    foundation::json::{overlay, unless_empty},
    shared::platforms::{
        facts::{Fact, Shape},
        lenient::Lenient,
        machines::{
            api::{MachineInfo, Machines, UnusedSetting, ZoneFields},
            boot_images::MarketplaceImage,
            context::{MachineContext, MachinePool, nonzero_or, sorted_unique},
            layout::{ControlPlaneTemplate, Zone},
            objects::{API_VERSION, NAMESPACE},
        },
    },
};
use asset_graph::Result;
use install_config::{Architecture, Change};
use serde::Deserialize;
use serde_json::{Value, json};

type Context<'a> = MachineContext<'a, MachineFacts>;
type Pool = MachinePool<MachineSettings>;

/// The values from `platform-facts.yaml` that are needed to generate Machines on Azure.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct MachineFacts {
    /// The zones that offer the VM size. The list is empty in a region without zones.
    zones: Vec<String>,
    vm_capabilities: VmCapabilities,
}

/// The capabilities of the machines' VM size, which the user copies from `az vm list-skus` into
/// `platform-facts.yaml`.
#[derive(Default, Deserialize)]
struct VmCapabilities {
    /// The Hyper-V generations that the VM size supports, separated by commas, such as `V1,V2`.
    #[serde(rename = "HyperVGenerations")]
    hyper_v_generations: Lenient<String>,
    /// Whether the VM size supports accelerated networking: `True` or `False`, case-insensitive.
    #[serde(rename = "AcceleratedNetworkingEnabled")]
    accelerated_networking: Lenient<String>,
}

impl Machines for Azure {
    type Settings = MachineSettings;
    type Facts = MachineFacts;
    const INFO: MachineInfo = MachineInfo {
        boots_from_stream: true,
        sets_have_role_labels: true,
        zone_fields: ZoneFields::zone(&["/zone"]),
    };

    fn pool_facts(&self, pool: &Pool) -> Vec<Fact> {
        let list = format!(
            "az vm list-skus --location {} --size {size} --query \"[?name=='{size}']",
            self.region,
            size = self.vm_size(pool)
        );
        let capabilities = format!(
            "{list}.capabilities\"; write HyperVGenerations and AcceleratedNetworkingEnabled"
        );
        let mut facts = vec![Fact::required("vmCapabilities", Shape::Map, capabilities)];
        if pool.settings.zones.is_empty() {
            let command = format!("{list}.locationInfo[].zones[]\"");
            facts.push(Fact::required("zones", Shape::PossiblyEmptyList, command));
        }
        facts
    }

    fn zones(&self, context: &Context, pool: &Pool) -> Result<Vec<Zone>> {
        let mut names = pool.settings.zones.clone();
        if names.is_empty() {
            names = sorted_unique(&context.facts.zones);
        } else if !pool.is_control_plane() {
            names = sorted_unique(&names);
        }
        // A region without zones is one zone with an empty name, as `zones: [""]` is in the config.
        if names.is_empty() {
            names.push(String::new());
        }
        if self.outbound_type == OutboundType::NatGatewayMultiZone && !pool.is_control_plane() {
            return Err(pool.error(
                "zones",
                "cannot be matched to subnets when outboundType is NATGatewayMultiZone",
                "set machineAPI: false, and write the MachineSets yourself",
            ));
        }
        let (common, subnets) = (
            self.provider_spec(context, pool)?,
            self.pool_subnets(context, pool),
        );
        let mut zones = Vec::new();
        for (name, subnet) in names.iter().zip(subnets.iter().cycle()) {
            let placement = json!({"subnet": subnet, "zone": (!name.is_empty()).then_some(name)});
            zones.push(Zone {
                name_suffix: Some(format!("{}{name}", self.region)),
                provider_spec: overlay(common.clone(), placement),
                failure_domain: json!({"zone": name}),
                ..Zone::default()
            });
        }
        Ok(zones)
    }

    fn control_plane_template(
        &self,
        mut spec: Value,
        _: &Pool,
        zones: &[Zone],
    ) -> Option<ControlPlaneTemplate> {
        if zones.len() < 2 {
            return Some(ControlPlaneTemplate::new(spec, "Azure", &[]));
        }
        spec["zone"] = Value::Null;
        Some(ControlPlaneTemplate::new(spec, "Azure", zones))
    }

    fn unused_setting(settings: &MachineSettings) -> Option<UnusedSetting> {
        let mut disks = settings.data_disks.iter();
        let is_set = disks.any(|disk| disk.managed_disk.security_profile.is_some());
        is_set.then_some(UnusedSetting {
            field: "dataDisks",
            part: Some("managedDisk.securityProfile"),
            manual_step: "set the security profile on the disks",
        })
    }
}

impl Azure {
    /// Returns the pool's VM size, or else the release's default for its role and architecture.
    fn vm_size<'a>(&self, pool: &'a Pool) -> &'a str {
        let [control_plane, worker] = match pool.architecture {
            _ if self.is_stack() => ["Standard_DS4_v2", "Standard_DS3_v2"],
            Architecture::Arm64 => ["Standard_D8ps_v5", "Standard_D4ps_v5"],
            _ if pool.release.has(Change::AzureV5Sizes) => ["Standard_D8as_v5", "Standard_D4as_v5"],
            Architecture::Amd64 | Architecture::Ppc64le | Architecture::S390x => {
                ["Standard_D8s_v3", "Standard_D4s_v3"]
            }
        };
        let default = if pool.is_control_plane() {
            control_plane
        } else {
            worker
        };
        pool.settings.vm_size.as_deref().unwrap_or(default)
    }

    /// Returns the names of the config's subnets for the pool's role (control plane or node). If
    /// the config lists no such subnet, returns the name that openshift-install would give a new
    /// one.
    fn pool_subnets(&self, context: &Context, pool: &Pool) -> Vec<String> {
        let role = if pool.is_control_plane() {
            SubnetRole::ControlPlane
        } else {
            SubnetRole::Node
        };
        let existing = self.subnets.iter().filter(|subnet| subnet.role == role);
        let mut names: Vec<String> = existing.map(|subnet| subnet.name.clone()).collect();
        if names.is_empty() {
            names.push(format!("{}-{}-subnet", context.infra_id, pool.base_role()));
        }
        names
    }

    /// Returns the boot `image` for a Machine's provider spec. The first that applies is used: the
    /// Marketplace image in the pool's `osImage`; an image in the cluster's resource group, on
    /// Azure Stack Hub, if `securityType` is set or if the release has no Marketplace image; the
    /// release's Marketplace image.
    fn image(&self, context: &Context, pool: &Pool) -> Result<Value> {
        let (infra_id, settings) = (context.infra_id, &pool.settings);
        let from_marketplace =
            |image: &MarketplaceImage, kind: &str| overlay(json!(image), json!({"type": kind}));
        let from_resource_group = |path: String| {
            let group = self.resource_group(infra_id);
            json!({"resourceID": format!("/resourceGroups/{group}/providers/Microsoft.Compute/{path}")})
        };
        let Some(generations) = context.facts.vm_capabilities.hyper_v_generations.as_ref() else {
            return Err(pool.error(
                "type",
                "needs HyperVGenerations, which is missing from azure.vmCapabilities in the \
                 platform facts",
                "add HyperVGenerations, with a value such as V1,V2",
            ));
        };
        let is_gen2 = generations.contains("V2");
        let has_marketplace = context.config.release_has(Change::AzureMarketplaceImages);
        let image = if let Some(configured) = &settings.os_image
            && configured.image.publisher.is_some()
        {
            let kind = match configured.plan {
                Some(PurchasePlan::NoPurchasePlan) => "MarketplaceNoPlan",
                Some(PurchasePlan::WithPurchasePlan) | None => "MarketplaceWithPlan",
            };
            from_marketplace(&configured.image, kind)
        } else if self.is_stack() {
            from_resource_group(format!("images/{infra_id}"))
        } else if settings.security.security_type.is_some() || !has_marketplace {
            let gallery = infra_id.replace('-', "_");
            let suffix = if is_gen2 { "-gen2" } else { "" };
            let version = if has_marketplace {
                ""
            } else {
                "/versions/latest"
            };
            from_resource_group(format!(
                "galleries/gallery_{gallery}/images/{infra_id}{suffix}{version}"
            ))
        } else {
            let image = context.boot_image(pool, "osImage", |images| images.azure(is_gen2))?;
            from_marketplace(image, "MarketplaceNoPlan")
        };
        let blank =
            json!({"offer": "", "publisher": "", "resourceID": "", "sku": "", "version": ""});
        Ok(overlay(blank, image))
    }

    fn os_disk(&self, pool: &Pool) -> Value {
        let disk = &pool.settings.os_disk;
        let encryption_set = disk
            .disk_encryption_set
            .as_ref()
            .and_then(EncryptionSet::id);
        let security = &disk.security_profile;
        let is_large = pool.is_control_plane() && !self.is_stack();
        json!({
            "diskSettings": {},
            "diskSizeGB": nonzero_or(disk.size_gb, if is_large { 1024 } else { 128 }),
            "managedDisk": {
                "diskEncryptionSet": encryption_set.map(|id| json!({"id": id})),
                "securityProfile": {
                    "diskEncryptionSet": {"id": security.disk_encryption_set.as_ref().and_then(EncryptionSet::id)},
                    "securityEncryptionType": security.security_encryption_type,
                },
                "storageAccountType": disk.disk_type.as_deref().unwrap_or("Premium_LRS"),
            },
            "osType": "Linux",
        })
    }

    /// Returns the provider spec's `diagnostics.boot`, which says where Azure stores a VM's boot
    /// log, or null if the log is off. By default it is on only for the control plane, and in older
    /// releases for no pool.
    fn boot_diagnostics(&self, context: &Context, pool: &Pool) -> Value {
        let is_default =
            pool.is_control_plane() && context.config.release_has(Change::AzureBootLog);
        let diagnostics = &pool.settings.boot_diagnostics;
        match diagnostics.r#type.as_deref() {
            Some("UserManaged") => {
                let domain = match self.cloud_name {
                    CloudName::UsGovernment => "core.usgovcloudapi.net",
                    CloudName::China => "core.chinacloudapi.cn",
                    CloudName::Public | CloudName::German | CloudName::Stack => "core.windows.net",
                };
                let account = diagnostics.storage_account_name.as_deref().unwrap_or("");
                let url = format!("https://{account}.blob.{domain}");
                json!({"storageAccountType": "CustomerManaged", "customerManaged": {"storageAccountURI": url}})
            }
            Some("Disabled") => Value::Null,
            None if !is_default => Value::Null,
            _ => json!({"storageAccountType": "AzureManaged"}),
        }
    }

    /// Returns the Azure managed identity for the pool's VMs: the ID of the first in
    /// `userAssignedIdentities`, or else openshift-install's default name, `INFRA_ID-identity`.
    /// There is no default if `identity.type` is `None`, or is unset on Azure Stack Hub.
    fn managed_identity(&self, context: &Context, pool: &Pool) -> Option<String> {
        let identity = &pool.settings.identity;
        let assigned = identity.user_assigned_identities.first().and_then(|first| {
            let kind = "Microsoft.ManagedIdentity/userAssignedIdentities";
            resource_id(
                &first.subscription,
                &first.resource_group,
                kind,
                &first.name,
            )
        });
        let has_default = match identity.r#type {
            Some(IdentityType::None) => false,
            Some(IdentityType::UserAssigned) => true,
            None => !self.is_stack(),
        };
        assigned.or_else(|| has_default.then(|| format!("{}-identity", context.infra_id)))
    }

    /// Returns the provider spec of the pool's machines, without their zone and subnet.
    fn provider_spec(&self, context: &Context, pool: &Pool) -> Result<Value> {
        let (infra_id, settings) = (context.infra_id, &pool.settings);
        let is_accelerated = match settings.vm_networking_type {
            Some(configured) => configured == NetworkingType::Accelerated,
            None => {
                let supported = &context.facts.vm_capabilities.accelerated_networking;
                supported
                    .as_ref()
                    .is_some_and(|text| text.eq_ignore_ascii_case("true"))
            }
        };
        let availability_set = if context.config.release_has(Change::StackControlPlaneSet) {
            format!("{infra_id}_control-plane-as")
        } else {
            format!("{infra_id}-cluster")
        };
        Ok(json!({
            "apiVersion": API_VERSION,
            "kind": "AzureMachineProviderSpec",
            "acceleratedNetworking": is_accelerated.then_some(true),
            "availabilitySet": self.is_stack().then_some(availability_set),
            "credentialsSecret": {"name": "azure-cloud-credentials", "namespace": NAMESPACE},
            "dataDisks": data_disks(pool),
            "diagnostics": {"boot": self.boot_diagnostics(context, pool)},
            "image": self.image(context, pool)?,
            "internalLoadBalancer": pool.is_control_plane().then(|| format!("{infra_id}-internal")),
            "location": self.region,
            "managedIdentity": self.managed_identity(context, pool),
            "networkResourceGroup": self.network_resource_group(infra_id),
            "osDisk": self.os_disk(pool),
            "publicIP": false,
            "publicLoadBalancer": (self.outbound_type != OutboundType::UserDefinedRouting).then_some(infra_id),
            "resourceGroup": self.resource_group(infra_id),
            "securityProfile": {
                "encryptionAtHost": settings.encryption_at_host.then_some(true),
                "settings": overlay(json!({"securityType": ""}), json!(settings.security)),
            },
            "tags": self.user_tags,
            "ultraSSDCapability": settings.ultra_ssd_capability,
            "userDataSecret": pool.user_data_secret(),
            "vmSize": self.vm_size(pool),
            "vnet": context.name_or(self.virtual_network.as_ref(), "-vnet"),
        }))
    }
}

impl EncryptionSet {
    /// Returns the Azure resource ID of the disk encryption set, or `None` if the set has no name.
    fn id(&self) -> Option<String> {
        let kind = "Microsoft.Compute/diskEncryptionSets";
        resource_id(
            &self.subscription_id,
            &self.resource_group,
            kind,
            &self.name,
        )
    }
}

/// Builds an Azure resource ID from its parts, or returns `None` without a `name`. `kind` is the
/// resource type. Config validation allows a missing `subscription` or `group`, which is then left
/// empty in the ID.
fn resource_id(
    subscription: &Option<String>,
    group: &Option<String>,
    kind: &str,
    name: &Option<String>,
) -> Option<String> {
    let name = name.as_ref()?;
    let [subscription, group] = [subscription, group].map(|part| part.as_deref().unwrap_or(""));
    Some(format!(
        "/subscriptions/{subscription}/resourceGroups/{group}/providers/{kind}/{name}"
    ))
}

fn data_disks(pool: &Pool) -> Value {
    let mut disks = Vec::new();
    for disk in &pool.settings.data_disks {
        disks.push(json!({
            "nameSuffix": disk.name_suffix,
            "diskSizeGB": disk.size_gb,
            "cachingType": disk.caching_type,
            "deletionPolicy": "Delete",
            "lun": disk.lun.unwrap_or(0),
            "managedDisk": {
                "storageAccountType": disk.managed_disk.storage_account_type.as_deref().unwrap_or(""),
                "diskEncryptionSet": disk.managed_disk.disk_encryption_set,
            },
        }));
    }
    unless_empty(disks)
}

#[test]
fn the_machine_settings_match_the_field_table() {
    crate::foundation::sections::assert_matches_table::<MachineSettings>("compute.platform.azure");
}
