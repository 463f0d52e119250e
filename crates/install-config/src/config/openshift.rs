//! The types of the top-level fields that only OpenShift has.

use super::declare::{choices, sections};
use crate::release::minors::Gate;
use serde::{Deserialize, Serialize};

sections! {
    /// The optional components to install. It serializes as ClusterVersion's `capabilities`.
    #[derive(Serialize)]
    pub struct Capabilities {
        /// The named set of optional OpenShift components to install, to which single ones can be
        /// added.
        pub baseline_capability_set: CapabilitySet,
        /// The optional components to install in addition to those of `baseline_capability_set`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub additional_enabled_capabilities: Option<Vec<Capability>>,
    }

    /// Which of OpenShift's API and ingress face the internet, from `operatorPublishingStrategy`.
    pub struct PublishingStrategy {
        /// Where the API can be reached from.
        pub apiserver: Scope,
        /// Whether the cluster's ingress can be reached from the internet or only from the private
        /// network.
        pub ingress: Scope,
    }

    /// The section `pki.signerCertificates`, which describes the CAs that are generated.
    pub struct SignerCertificates {
        /// The type of each CA's key.
        pub key: SignerKey,
    }

    /// The type of a CA's key. Exactly one of the two fields is set.
    pub struct SignerKey {
        /// The size of the key, if it is an RSA key.
        pub rsa: Option<RsaKey>,
        /// The curve of the key, if it is an ECDSA key.
        pub ecdsa: Option<EcdsaKey>,
    }

    /// The parameters of an RSA key.
    pub struct RsaKey {
        /// The key's size in bits: 2048, 3072 or 4096.
        pub key_size: u32,
    }

    /// The parameters of an ECDSA key.
    pub struct EcdsaKey {
        /// The key's elliptic curve.
        pub curve: Curve,
    }

    /// The `bootstrapInPlace` section, for a single node that bootstraps itself.
    #[derive(Default)]
    pub struct BootstrapInPlace {
        /// The device that is overwritten with the operating system.
        pub installation_disk: Option<String>,
    }
}

/// An item of `featureGates`, which the config spells as `NAME=true` or `NAME=false`.
#[derive(Clone, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct FeatureGate {
    /// The gate's name, such as `DualReplica`.
    pub name: String,
    /// Whether the config turns the feature gate on (`true`) or off.
    pub is_on: bool,
}

impl TryFrom<String> for FeatureGate {
    type Error = &'static str;

    /// Parses `NAME=BOOLEAN`, where the boolean is any spelling that Go's `strconv.ParseBool`
    /// accepts.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (name, is_on) = match text.split_once('=') {
            Some((name, "1" | "t" | "T" | "true" | "True" | "TRUE")) => (name, true),
            Some((name, "0" | "f" | "F" | "false" | "False" | "FALSE")) => (name, false),
            _ => return Err("a feature gate is missing =true or =false"),
        };
        Ok(Self {
            name: name.into(),
            is_on,
        })
    }
}

choices! {
    /// A set of OpenShift features other than the default one. A cluster whose set has `NoUpgrade` in
    /// its name cannot be upgraded.
    pub enum FeatureSet {
        /// Turns on OpenShift's Technology Preview features.
        TechPreview = "TechPreviewNoUpgrade",
        /// Turns on OpenShift's Technology Preview and Developer Preview features.
        DevPreview = "DevPreviewNoUpgrade",
        /// Turns on or off only the feature gates that the config's `featureGates` lists.
        Custom = "CustomNoUpgrade",
        /// OKD's own set. It turns on none of the previews that the config depends on.
        Okd = "OKD",
    }

    /// Whether the API and the ingress face the internet.
    #[derive(Default)]
    pub enum Publish {
        /// Both the API and the ingress face the internet.
        #[default]
        External = "External",
        /// Neither the API nor the ingress faces the internet.
        Internal = "Internal",
        /// The config's `operatorPublishingStrategy` says which of the API and the ingress faces
        /// the internet.
        Mixed = "Mixed",
    }

    /// Where the API or the ingress can be reached from.
    pub enum Scope {
        /// The endpoint can be reached from the internet.
        External = "External",
        /// The endpoint can be reached only from the private network.
        Internal = "Internal",
    }

    /// How the cluster's components get their cloud credentials.
    pub enum CredentialsMode {
        /// The cluster uses the user's cloud credentials to create limited ones for each component.
        Mint = "Mint",
        /// Each component gets a copy of the user's credentials.
        Passthrough = "Passthrough",
        /// The user supplies each component's credentials, and none are written.
        Manual = "Manual",
    }

    /// Which nodes are set up for workload partitioning.
    #[derive(Default)]
    pub enum CpuPartitioning {
        /// No node is set up for workload partitioning.
        #[default]
        None = "None",
        /// Every node is set up for workload partitioning.
        AllNodes = "AllNodes",
    }

    /// When the cluster's components trust `additionalTrustBundle`.
    #[derive(Default)]
    pub enum TrustPolicy {
        /// The cluster's components trust `additionalTrustBundle` only if the config has a proxy.
        #[default]
        ProxyOnly = "Proxyonly",
        /// The cluster's components trust `additionalTrustBundle`, with or without a proxy.
        Always = "Always",
    }

    /// The operating system on which the nodes' images are based.
    pub enum OsImageStream {
        /// Red Hat Enterprise Linux 9.
        Rhel9 = "rhel-9",
        /// Red Hat Enterprise Linux 10.
        Rhel10 = "rhel-10",
        /// CentOS Stream 10, which OKD runs.
        Centos10 = "centos-10",
    }

    /// An elliptic curve for ECDSA.
    pub enum Curve {
        /// NIST's P-256.
        P256 = "P256",
        /// NIST's P-384.
        P384 = "P384",
        /// NIST's P-521.
        P521 = "P521",
    }

    /// A named set of optional components. The sets are ordered: each contains those before it.
    #[derive(PartialOrd, Ord)]
    pub enum CapabilitySet {
        /// No optional component.
        None = "None",
        /// The components that were optional in 4.11.
        V4_11 = "v4.11",
        /// The components that were optional in 4.12.
        V4_12 = "v4.12",
        /// The components that were optional in 4.13.
        V4_13 = "v4.13",
        /// The components that were optional in 4.14.
        V4_14 = "v4.14",
        /// The components that were optional in 4.15.
        V4_15 = "v4.15",
        /// The components that were optional in 4.16.
        V4_16 = "v4.16",
        /// The components that were optional in 4.17.
        V4_17 = "v4.17",
        /// The components that were optional in 4.18.
        V4_18 = "v4.18",
        /// Every optional component of the release.
        Current = "vCurrent",
    }

    /// An optional component of OpenShift.
    pub enum Capability {
        /// The sample image streams and templates.
        Samples = "openshift-samples",
        /// The operator that provisions physical machines.
        Baremetal = "baremetal",
        /// The default catalogs of operators.
        Marketplace = "marketplace",
        /// The web console.
        Console = "Console",
        /// The operator that reports the cluster's health to Red Hat.
        Insights = "Insights",
        /// The operator that installs the platform's storage drivers.
        Storage = "Storage",
        /// The controller for volume snapshots.
        CsiSnapshot = "CSISnapshot",
        /// The operator that tunes the nodes' kernels.
        NodeTuning = "NodeTuning",
        /// The controllers for Machines and MachineSets.
        MachineApi = "MachineAPI",
        /// The Build API.
        Build = "Build",
        /// The DeploymentConfig API.
        DeploymentConfig = "DeploymentConfig",
        /// The cluster's internal image registry.
        ImageRegistry = "ImageRegistry",
        /// The Operator Lifecycle Manager.
        OperatorLifecycleManager = "OperatorLifecycleManager",
        /// The operator that hands out cloud credentials.
        CloudCredential = "CloudCredential",
        /// The ingress operator and its routers.
        Ingress = "Ingress",
        /// The operator that runs the platform's cloud controller.
        CloudControllerManager = "CloudControllerManager",
        /// Version 1 of the Operator Lifecycle Manager.
        OperatorLifecycleManagerV1 = "OperatorLifecycleManagerV1",
        /// The operator that keeps changes to CRDs compatible with their users.
        CompatibilityRequirements = "CompatibilityRequirements",
        /// The operator and the controllers of Cluster API.
        ClusterApi = "ClusterAPI",
    }
}

impl Capabilities {
    /// Returns whether `capability` is installed, as part of the baseline set or as an additional
    /// one.
    pub fn contains(&self, capability: Capability) -> bool {
        let mut additional = self.additional_enabled_capabilities.iter().flatten();
        capability.first_set() <= self.baseline_capability_set
            || additional.any(|listed| *listed == capability)
    }
}

impl Capability {
    /// Returns the oldest baseline capability set that includes this component.
    fn first_set(self) -> CapabilitySet {
        match self {
            Self::Samples | Self::Baremetal | Self::Marketplace | Self::MachineApi => {
                CapabilitySet::V4_11
            }
            Self::Console | Self::Insights | Self::Storage | Self::CsiSnapshot => {
                CapabilitySet::V4_12
            }
            Self::NodeTuning => CapabilitySet::V4_13,
            Self::Build | Self::DeploymentConfig | Self::ImageRegistry => CapabilitySet::V4_14,
            Self::OperatorLifecycleManager | Self::CloudCredential => CapabilitySet::V4_15,
            Self::Ingress | Self::CloudControllerManager => CapabilitySet::V4_16,
            Self::OperatorLifecycleManagerV1 => CapabilitySet::V4_18,
            Self::CompatibilityRequirements | Self::ClusterApi => CapabilitySet::Current,
        }
    }
}

/// Returns whether `listed`, the config's `featureGates`, turns the gate `name` on or off, or
/// `None` if it does not mention the gate. If it has the gate twice, the last item wins.
pub(crate) fn gate_override(name: &str, listed: &[FeatureGate]) -> Option<bool> {
    listed
        .iter()
        .rfind(|gate| gate.name == name)
        .map(|gate| gate.is_on)
}

/// Returns whether the feature gate `name` is on. `in_release` is the gate's default state in the
/// release, and `feature_set` and `listed` are the config's `featureSet` and `featureGates`.
pub(crate) fn is_gate_on(
    name: &str,
    in_release: Gate,
    feature_set: Option<FeatureSet>,
    listed: &[FeatureGate],
) -> bool {
    let has_previews = match feature_set {
        Some(FeatureSet::TechPreview | FeatureSet::DevPreview) => true,
        Some(FeatureSet::Custom | FeatureSet::Okd) | None => false,
    };
    match in_release {
        Gate::Absent => false,
        Gate::Preview => gate_override(name, listed).unwrap_or(has_previews),
        Gate::On => gate_override(name, listed).unwrap_or(true),
    }
}
