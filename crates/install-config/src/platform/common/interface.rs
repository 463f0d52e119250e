//! The trait that each platform implements, and the description of what OpenShift supports on it.

use super::section::Section;
use crate::{
    config::{
        openshift::{Capability, CredentialsMode, Publish},
        platform::PlatformName,
    },
    draft::Draft,
};

/// The validation rules and defaults of one platform. Where a method takes `at`, that is the path
/// of the platform's section in the config, such as `platform.aws`.
pub(crate) trait PlatformRules {
    /// Returns the platform's name, which is its key below `platform`.
    fn name(&self) -> PlatformName;

    /// Returns what OpenShift supports on the platform.
    fn support(&self) -> Support;

    /// Returns the extent to which OpenShift supports IPv6 on the platform with this config.
    fn ipv6(&self, _draft: &Draft) -> Ipv6 {
        self.support().ipv6
    }

    /// Converts deprecated fields, fills in defaults, and checks the platform's section. It is
    /// called for OpenShift and for kubeadm clusters.
    fn apply(&self, _draft: &mut Draft, _at: &str) {}

    /// Makes the checks of the `platform.NAME` section that openshift-install has beyond
    /// [`Self::apply`]. It is called only for OpenShift.
    fn lint(&self, _platform: &mut Section) {}

    /// Makes openshift-install's checks of one pool's machine settings, or of
    /// `defaultMachinePlatform`. It is called only for OpenShift.
    fn lint_machines(&self, _machines: &mut Section, _role: Role) {}

    /// Fills in defaults in each pool's machine settings, as needed for the copy of the install
    /// config that is stored in the cluster. It is called only for OpenShift.
    fn complete_pools(&self, _draft: &mut Draft, _at: &str) {}

    /// Returns the optional components that OpenShift cannot do without on the platform.
    fn capabilities(&self, _draft: &Draft) -> &'static [Capability] {
        &[
            Capability::CloudCredential,
            Capability::CloudControllerManager,
        ]
    }

    /// Returns `None` if a single-node OpenShift cluster can be installed on this platform, and
    /// otherwise the advice for the error message.
    fn refuses_single_node(&self, _draft: &Draft) -> Option<&'static str> {
        (!self.support().single_node).then_some("use 3 replicas, or platform none")
    }
}

/// What OpenShift supports on a platform.
pub(crate) struct Support {
    /// The restriction on the cluster's name.
    pub(crate) names: NameRule,
    /// Whether the platform supports IPv6, and whether IPv6 may come first in a dual-stack cluster.
    pub(crate) ipv6: Ipv6,
    /// The default for `networking.machineNetwork`, in CIDR notation.
    pub(crate) machine_network: &'static str,
    /// The values of the config's `publish` that the platform supports, besides `External`.
    pub(crate) publish: &'static [Publish],
    /// The values of the config's `credentialsMode` that the platform supports.
    pub(crate) credentials_modes: &'static [CredentialsMode],
    /// The names that compute pools may have.
    pub(crate) pools: &'static [&'static str],
    /// Whether workers may have another architecture than the control plane.
    pub(crate) mixed_architectures: bool,
    /// Whether the control plane may have a single node.
    pub(crate) single_node: bool,
    /// Whether a control plane may have two nodes, with an arbiter or fencing.
    pub(crate) two_nodes: bool,
}

impl Support {
    /// What OpenShift supports on a typical public cloud. Each cloud overrides the fields that
    /// differ.
    pub(crate) const CLOUD: Self = Self {
        names: NameRule::Any,
        ipv6: Ipv6::Unsupported,
        machine_network: "10.0.0.0/16",
        publish: &[Publish::Internal],
        credentials_modes: &[
            CredentialsMode::Mint,
            CredentialsMode::Passthrough,
            CredentialsMode::Manual,
        ],
        pools: &["worker"],
        mixed_architectures: false,
        single_node: true,
        two_nodes: false,
    };
    /// What OpenShift supports on a typical on-premises platform. Each overrides the fields that
    /// differ.
    pub(crate) const ON_PREMISES: Self = Self {
        names: NameRule::NoDot,
        ipv6: Ipv6::Primary,
        publish: &[],
        credentials_modes: &[],
        single_node: false,
        ..Self::CLOUD
    };
    /// What OpenShift supports on `none` and `external`, where it manages no infrastructure.
    pub(crate) const UNMANAGED: Self = Self {
        names: NameRule::Any,
        single_node: true,
        two_nodes: true,
        ..Self::ON_PREMISES
    };
}

/// A platform's restriction on the cluster's name, beyond its being a DNS name.
#[derive(Clone, Copy)]
pub(crate) enum NameRule {
    /// The cluster's name may be any DNS name.
    Any,
    /// The cluster's name may not contain a dot.
    NoDot,
    /// The cluster's name must start with a letter.
    LetterFirst,
}

/// The extent to which a platform supports IPv6.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ipv6 {
    /// The cluster's networks must be IPv4.
    Unsupported,
    /// IPv6 may be used alone, or listed after IPv4.
    Secondary,
    /// IPv6 may be used alone, or listed before or after IPv4.
    Primary,
}

/// The machines that a section of machine settings is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The settings are for the control plane.
    ControlPlane,
    /// The settings are for a compute pool or the arbiter.
    Compute,
    /// The settings are `defaultMachinePlatform`, which every pool inherits.
    Default,
}
