//! The trait that each platform implements, and the description of what OpenShift supports on it.

use super::section::Section;
use crate::{
    config::{
        openshift::{Capability, CredentialsMode, Publish},
        platform::PlatformName,
    },
    draft::Draft,
};

pub(crate) trait PlatformRules {
    /// Its key below `platform`.
    fn name(&self) -> PlatformName;

    fn support(&self) -> Support;

    /// Converts old spellings, fills in defaults and checks the section at `at`.
    fn apply(&self, _draft: &mut Draft, _at: &str) {}

    /// OpenShift's further rules for the section, which openshift-install has too.
    fn lint(&self, _platform: &mut Section) {}

    /// The same for the settings of a pool's machines, and for their defaults.
    fn lint_machines(&self, _machines: &mut Section, _role: Role) {}

    /// Fills in the pools' sections, as the cluster's copy of the config has them.
    fn complete_pools(&self, _draft: &mut Draft, _at: &str) {}

    /// The capabilities that OpenShift cannot do without here.
    fn capabilities(&self, _draft: &Draft) -> &'static [Capability] {
        &[
            Capability::CloudCredential,
            Capability::CloudControllerManager,
        ]
    }

    /// What to do instead, if OpenShift cannot be installed on one machine here.
    fn refuses_single_node(&self, _draft: &Draft) -> Option<&'static str> {
        (!self.support().single_node).then_some("use 3 replicas, or platform none")
    }
}

/// What OpenShift allows on a platform.
pub(crate) struct Support {
    pub(crate) names: NameRule,
    pub(crate) ipv6: Ipv6,
    pub(crate) machine_network: &'static str,
    /// The values that `publish` may have, beside `External`.
    pub(crate) publish: &'static [Publish],
    pub(crate) credentials_modes: &'static [CredentialsMode],
    pub(crate) pools: &'static [&'static str],
    pub(crate) mixed_architectures: bool,
    pub(crate) single_node: bool,
    /// Whether a control plane may have two nodes, with an arbiter or fencing.
    pub(crate) two_nodes: bool,
}

impl Support {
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
    pub(crate) const ON_PREMISES: Self = Self {
        names: NameRule::NoDot,
        ipv6: Ipv6::Primary,
        publish: &[],
        credentials_modes: &[],
        single_node: false,
        ..Self::CLOUD
    };
    pub(crate) const UNMANAGED: Self = Self {
        names: NameRule::Any,
        single_node: true,
        two_nodes: true,
        ..Self::ON_PREMISES
    };
}

#[derive(Clone, Copy)]
pub(crate) enum NameRule {
    Any,
    NoDot,
    LetterFirst,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ipv6 {
    Unsupported,
    /// IPv6 may stand alone, or after IPv4.
    Secondary,
    Primary,
}

/// Whose machines a section describes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    ControlPlane,
    Compute,
    /// Those of every pool that does not say otherwise.
    Default,
}
