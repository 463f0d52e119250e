//! The types of Azure's section of the config.

use crate::shared::platforms::{
    common::IpFamily, machines::boot_images::MarketplaceImage, user_dns::UserDns,
};
use serde_json::Value;
use std::collections::BTreeMap;

choices! {
    /// Which of Azure's clouds the cluster is in.
    pub(super) enum CloudName {
        #[serde(rename = "AzurePublicCloud")]
        Public,
        #[serde(rename = "AzureUSGovernmentCloud")]
        UsGovernment,
        #[serde(rename = "AzureChinaCloud")]
        China,
        #[serde(rename = "AzureGermanCloud")]
        German,
        #[serde(rename = "AzureStackCloud")]
        Stack,
    }

    /// Which machines an existing subnet is for.
    #[serde(rename_all = "kebab-case")]
    pub(super) enum SubnetRole { Node, ControlPlane }

    /// Whether a pool's VMs have a managed identity.
    pub(super) enum IdentityType { None, UserAssigned }

    /// How the machines reach the internet.
    pub(super) enum OutboundType {
        Loadbalancer,
        #[serde(rename = "NATGatewaySingleZone")]
        NatGatewaySingleZone,
        #[serde(rename = "NATGatewayMultiZone")]
        NatGatewayMultiZone,
        UserDefinedRouting,
    }

    /// Whether a VM's network interface is accelerated.
    pub(super) enum NetworkingType { Accelerated, Basic }

    /// Whether a Marketplace image has a purchase plan.
    pub(super) enum PurchasePlan { WithPurchasePlan, NoPurchasePlan }
}

sections! {
    /// The config's `platform.azure`.
    pub(super) struct Azure {
        pub(super) region: String,
        /// The cluster's IP families. It is set in every release that has the field.
        pub(super) ip_family: Option<IpFamily>,
        pub(super) cloud_name: CloudName,
        /// The URL of a Stack Hub's resource manager.
        pub(super) arm_endpoint: Option<String>,
        pub(super) base_domain_resource_group_name: Option<String>,
        pub(super) resource_group_name: Option<String>,
        pub(super) network_resource_group_name: Option<String>,
        pub(super) virtual_network: Option<String>,
        #[serde(default)]
        pub(super) subnets: Vec<Subnet>,
        pub(super) outbound_type: OutboundType,
        pub(super) user_tags: Option<BTreeMap<String, String>>,
        #[serde(default)]
        pub(super) default_machine_platform: MachineSettings,
        #[serde(flatten)]
        pub(super) user_dns: UserDns,
    }

    /// An existing subnet of the virtual network.
    pub(super) struct Subnet {
        pub(super) name: String,
        pub(super) role: SubnetRole,
    }

    /// The machine settings of a pool, or the defaults in `defaultMachinePlatform`.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct MachineSettings {
        pub(super) boot_diagnostics: BootDiagnostics,
        pub(super) data_disks: Vec<DataDisk>,
        pub(super) encryption_at_host: bool,
        pub(super) identity: Identity,
        pub(super) os_disk: OsDisk,
        pub(super) os_image: Option<OsImage>,
        #[serde(rename = "settings")]
        pub(super) security: SecuritySettings,
        #[serde(rename = "type")]
        pub(super) vm_size: Option<String>,
        #[serde(rename = "ultraSSDCapability")]
        pub(super) ultra_ssd_capability: Option<String>,
        pub(super) vm_networking_type: Option<NetworkingType>,
        pub(super) zones: Vec<String>,
    }

    /// Where a VM's boot log is stored.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct BootDiagnostics {
        pub(super) storage_account_name: Option<String>,
        /// The boot diagnostics mode: `Disabled`, `Managed` or `UserManaged`. Config validation
        /// accepts any text, so this is not an enum.
        pub(super) r#type: Option<String>,
    }

    /// An extra disk that is attached to a VM in addition to its OS disk.
    pub(super) struct DataDisk {
        pub(super) caching_type: Option<String>,
        #[serde(rename = "diskSizeGB")]
        pub(super) size_gb: Option<u32>,
        /// The logical unit number, which decides the disk's device path.
        pub(super) lun: Option<u32>,
        #[serde(default)]
        pub(super) managed_disk: ManagedDisk,
        pub(super) name_suffix: Option<String>,
    }

    /// The storage type and the encryption of a data disk.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct ManagedDisk {
        /// A reference, by ID, to the disk encryption set for this data disk. It is copied
        /// unchanged to the Machine's provider spec.
        pub(super) disk_encryption_set: Option<Value>,
        /// The data disk's security profile. A Machine has no field for it, so it is read only to
        /// warn that it has no effect.
        pub(super) security_profile: Option<Value>,
        pub(super) storage_account_type: Option<String>,
    }

    /// The managed identity of a pool's VMs.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct Identity {
        pub(super) r#type: Option<IdentityType>,
        pub(super) user_assigned_identities: Vec<UserAssignedIdentity>,
    }

    /// An existing managed identity.
    pub(super) struct UserAssignedIdentity {
        pub(super) name: Option<String>,
        pub(super) resource_group: Option<String>,
        pub(super) subscription: Option<String>,
    }

    /// The disk that a VM boots from.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct OsDisk {
        pub(super) disk_encryption_set: Option<EncryptionSet>,
        #[serde(rename = "diskSizeGB")]
        pub(super) size_gb: Option<u32>,
        pub(super) disk_type: Option<String>,
        pub(super) security_profile: DiskSecurityProfile,
    }

    /// The encryption of a confidential VM's system disk.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct DiskSecurityProfile {
        pub(super) disk_encryption_set: Option<EncryptionSet>,
        pub(super) security_encryption_type: Option<String>,
    }

    /// An Azure Marketplace image that a pool boots from, instead of the OpenShift release's image.
    pub(super) struct OsImage {
        #[serde(flatten)]
        pub(super) image: MarketplaceImage,
        pub(super) plan: Option<PurchasePlan>,
    }

    /// A pool's settings for Azure confidential VMs or Trusted Launch. They are copied to
    /// `securityProfile.settings` in the Machine's provider spec.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct SecuritySettings {
        #[serde(rename = "confidentialVM")]
        pub(super) confidential_vm: Option<Value>,
        pub(super) security_type: Option<String>,
        pub(super) trusted_launch: Option<Value>,
    }

    /// A disk encryption set, which holds the customer's key for disks.
    pub(super) struct EncryptionSet {
        pub(super) name: Option<String>,
        pub(super) resource_group: Option<String>,
        pub(super) subscription_id: Option<String>,
    }
}
