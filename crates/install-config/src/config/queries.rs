//! The methods of [`Config`], which answer questions that take more than one field.

use super::{
    Config, Distribution,
    kubernetes::KeyAlgorithm,
    networking::Mirror,
    openshift::{Capability, CredentialsMode, OsImageStream, Publish, Scope, is_gate_on},
    platform::PlatformName,
    pool::{Fencing, Pool},
};
use crate::{release::minors::Change, syntax};
use std::borrow::Cow;

impl Config {
    /// Returns the cluster's DNS domain, such as `demo.example.com`, without a final dot. If the
    /// config has no base domain, it returns just `NAME.`.
    pub fn cluster_domain(&self) -> String {
        let base = self.trimmed_base_domain().unwrap_or_default();
        format!("{}.{base}", self.name)
    }

    /// Returns the base domain without the final dot that the config may have.
    pub fn trimmed_base_domain(&self) -> Option<&str> {
        Some(self.base_domain.as_ref()?.trim_end_matches('.'))
    }

    /// Returns whether the config is for OpenShift or OKD.
    pub fn is_openshift(&self) -> bool {
        self.distribution == Distribution::Openshift
    }

    /// Returns whether the config is for OKD, the community distribution of OpenShift.
    pub fn is_okd(&self) -> bool {
        self.release.as_ref().is_some_and(|release| release.is_okd)
    }

    /// Returns whether the config's OpenShift release is new enough to have `change`. It is `false`
    /// on other distributions.
    pub fn release_has(&self, change: Change) -> bool {
        self.release
            .as_ref()
            .is_some_and(|release| release.has(change))
    }

    /// Returns the OS image stream that the manifests name, or `None` if its release has no streams.
    /// That is the release's default, unless `osImageStream` names another and its feature gate is on.
    pub fn os_stream(&self) -> Option<OsImageStream> {
        let release = self.release.as_ref()?;
        if self.has_gate("OSStreams") {
            release.configured_os_stream()
        } else {
            release.default_os_stream()
        }
    }

    /// Returns whether the config's OpenShift release is too old to have `change`. It is `false` on
    /// other distributions.
    pub fn release_lacks(&self, change: Change) -> bool {
        self.release
            .as_ref()
            .is_some_and(|release| !release.has(change))
    }

    /// Returns whether the machines run on this platform.
    pub fn is_on(&self, platform: PlatformName) -> bool {
        self.platform.name == platform
    }

    /// Returns the control plane, the arbiter and the compute pools, in that order.
    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.control_plane
            .iter()
            .chain(&self.arbiter)
            .chain(&self.compute)
    }

    /// Returns every pool, and then a one-machine pool (see [`Pool::variant`]) for each host that
    /// has its own `node` settings.
    pub fn pools_and_variants(&self) -> impl Iterator<Item = Cow<'_, Pool>> {
        let variants = self
            .pools()
            .flat_map(|pool| pool.hosts.iter().filter_map(|host| pool.variant(host)));
        self.pools()
            .map(Cow::Borrowed)
            .chain(variants.map(Cow::Owned))
    }

    /// Returns whether the cluster has been installed already, according to the config or to an
    /// earlier run in this directory.
    pub fn is_installed(&self) -> bool {
        self.installed == Some(true)
    }

    /// Returns whether the config explicitly says `installed: false`.
    pub fn denies_being_installed(&self) -> bool {
        self.installed == Some(false)
    }

    /// Returns the registry mirrors of both `imageContentSources` and `imageDigestSources`.
    pub fn mirrors(&self) -> impl Iterator<Item = &Mirror> {
        self.image_content_sources
            .iter()
            .chain(&self.image_digest_sources)
    }

    /// Returns the lines of `sshKey` that are neither blank nor comments.
    pub fn ssh_keys(&self) -> Vec<String> {
        self.ssh_key
            .as_deref()
            .map(syntax::ssh_key_lines)
            .into_iter()
            .flatten()
            .map(String::from)
            .collect()
    }

    /// Returns the folder that stores the cluster's CAs, or `None` if the config sets no
    /// `pki.folder`.
    pub fn pki_folder(&self) -> Option<&str> {
        self.pki.as_ref()?.folder.as_deref()
    }

    /// Returns the algorithm for generated keys: `pki.keyAlgorithm`, or the default if the config
    /// has no `pki` section.
    pub fn key_algorithm(&self) -> KeyAlgorithm {
        self.pki
            .as_ref()
            .map(|pki| pki.key_algorithm)
            .unwrap_or_default()
    }

    /// Returns whether the user's cloud credentials are written into OpenShift's manifests.
    pub fn ships_credentials(&self) -> bool {
        self.is_openshift() && self.credentials_mode != Some(CredentialsMode::Manual)
    }

    /// Returns whether the cluster's routes can be reached from the internet.
    pub fn has_public_ingress(&self) -> bool {
        match &self.operator_publishing_strategy {
            Some(strategy) => strategy.ingress == Scope::External,
            None => self.publish != Publish::Internal,
        }
    }

    /// Returns the settings with which the two control-plane machines power each other off, if the
    /// config has them.
    pub fn fencing(&self) -> Option<&Fencing> {
        self.control_plane.as_ref()?.fencing.as_ref()
    }

    /// Returns whether the OpenShift feature gate `name` is on, given the release's default and the
    /// config's `featureSet` and `featureGates`.
    pub fn has_gate(&self, name: &str) -> bool {
        self.release.as_ref().is_some_and(|release| {
            is_gate_on(
                name,
                release.gate(name),
                self.feature_set,
                &self.feature_gates,
            )
        })
    }

    /// Returns whether one of OpenShift's optional components is installed.
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities
            .as_ref()
            .is_none_or(|capabilities| capabilities.contains(capability))
    }
}
