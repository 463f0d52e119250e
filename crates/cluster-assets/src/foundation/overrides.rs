//! The environment variables that change the output. The lock remembers them, so that a rerun
//! without them gives the same files.

use super::environment::Environment;
use asset_graph::{Diagnostic, Result};
use install_config::{Config, Context, Lint};
use std::{collections::BTreeMap, net::IpAddr, path::Path};

const PREFIX: &str = "OPENSHIFT_INSTALL_";
const RELEASE_IMAGE: &str = "OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE";
const INVOKER: &str = "OPENSHIFT_INSTALL_INVOKER";
const NODE_IP: &str = "OPENSHIFT_INSTALL_BOOTSTRAP_NODE_IP";
const CLUSTER_PROFILE: &str = "OPENSHIFT_INSTALL_EXPERIMENTAL_CLUSTER_PROFILE";
const SKIP_FIPS_CHECK: &str = "OPENSHIFT_INSTALL_SKIP_HOSTCRYPT_VALIDATION";
const NO_IMAGE_POLICY: &str = "OPENSHIFT_INSTALL_EXPERIMENTAL_DISABLE_IMAGE_POLICY";
const RELEASE: &str = "INSTALLER_RELEASE";
/// The variables that turn a security check off.
const WAIVERS: [&str; 2] = [NO_IMAGE_POLICY, SKIP_FIPS_CHECK];
/// The variables that this program acts on. Any other with openshift-install's prefix gets a
/// warning.
const HONOURED: [&str; 7] = [
    RELEASE,
    NO_IMAGE_POLICY,
    RELEASE_IMAGE,
    INVOKER,
    NODE_IP,
    CLUSTER_PROFILE,
    SKIP_FIPS_CHECK,
];

/// The values of `INSTALLER_RELEASE` and of the `OPENSHIFT_INSTALL_*` variables that change the
/// output, by name. Each is remembered until a run sets it to the empty string.
#[derive(Debug, Clone, Default, Hash)]
pub struct Overrides(BTreeMap<String, String>);

impl Overrides {
    /// Combines the variables that the lock remembers with those that are set now, which win. It
    /// also returns a warning for each variable that has no effect.
    pub fn read(
        mut remembered: BTreeMap<String, String>,
        environment: &Environment,
    ) -> Result<(Self, Vec<Diagnostic>)> {
        let mut warnings = Vec::new();
        for (name, value) in environment
            .iter()
            .filter(|(name, _)| name.starts_with(PREFIX) || *name == RELEASE)
        {
            if value.is_empty() {
                remembered.remove(name);
            } else if name == NODE_IP && value.parse::<IpAddr>().is_err() {
                let problem = format!("{NODE_IP} is not an IP address");
                return Err(Diagnostic::error(problem, "correct it, or set it empty").into());
            } else if HONOURED.contains(&name) {
                remembered.insert(name.into(), value.into());
            } else {
                let problem = format!("{name} is set, but this program does not honour it");
                warnings.push(Lint::IgnoredVariable.warning(problem, "unset it"));
            }
        }
        Ok((Self(remembered), warnings))
    }

    /// Returns the variables for the lock to remember.
    pub(crate) fn remembered(&self) -> BTreeMap<String, String> {
        self.0.clone()
    }

    /// Whether `fips: true` is accepted, although the keys come from no validated module.
    fn allow_fips(&self) -> bool {
        self.0.contains_key(SKIP_FIPS_CHECK)
    }

    /// Returns the release image to install. The first of these that exists is used: the pinned
    /// image, the variable's, the config's, and the default.
    pub fn release_image(&self, config: Option<&Config>) -> String {
        match (
            config.and_then(|config| config.release.as_ref()),
            self.0.get(RELEASE_IMAGE),
        ) {
            (Some(release), _) if release.is_pinned => release.image.clone(),
            (_, Some(image)) => image.clone(),
            (Some(release), None) => release.image.clone(),
            _ => {
                let context = self.applied_to(Context {
                    environment: &|_| None,
                    ..Context::new(Path::new("."))
                });
                install_config::load_release(&context).0.image
            }
        }
    }

    /// Returns a context for loading the config, with the values of the variables filled in.
    pub(crate) fn applied_to<'a>(&self, context: Context<'a>) -> Context<'a> {
        Context {
            allow_fips: self.allow_fips(),
            release_image: self.0.get(RELEASE_IMAGE).cloned(),
            last_release: self.0.get(RELEASE).cloned(),
            ..context
        }
    }

    /// Forgets a remembered `INSTALLER_RELEASE` once the config or the pin selects another release.
    pub(crate) fn follow(&mut self, config: &Config) {
        if self.0.get(RELEASE).is_some_and(|remembered| {
            let release = config.release.as_ref();
            release.is_none_or(|release| {
                !release
                    .version
                    .starts_with(remembered.trim_start_matches('v'))
            })
        }) {
            self.0.remove(RELEASE);
        }
    }

    /// Returns a warning if the config's `releaseImage` has no effect because a variable of an
    /// earlier run names another image.
    pub(crate) fn hidden_field(
        &self,
        config: &Config,
        environment: &Environment,
    ) -> Option<Diagnostic> {
        let image = self.0.get(RELEASE_IMAGE)?;
        if environment.get(RELEASE_IMAGE).is_some() || config.release_image.as_ref()? == image {
            return None;
        }
        let warning = Lint::RememberedOverride.warning(
            format!("has no effect, since {RELEASE_IMAGE} of an earlier run names {image}"),
            format!("to forget that, run once with {RELEASE_IMAGE}="),
        );
        Some(warning.in_field("releaseImage"))
    }

    /// Forgets the variables that turn a check off, unless they are set now. A new cluster must not inherit them.
    pub(crate) fn forget_waivers(&mut self, environment: &Environment) {
        self.0
            .retain(|name, _| !WAIVERS.contains(&name.as_str()) || environment.get(name).is_some());
    }

    /// Returns a warning for each security check that is off because of a variable of an earlier
    /// run.
    pub(crate) fn remembered_waivers(&self, environment: &Environment) -> Vec<Diagnostic> {
        let is_only_remembered =
            |name: &&str| self.0.contains_key(*name) && environment.get(name).is_none();
        let warning = |name| {
            Lint::RememberedOverride.warning(
                format!("{name} was set in an earlier run, and still turns its check off"),
                format!("to forget that, run once with {name}="),
            )
        };
        WAIVERS
            .into_iter()
            .filter(is_only_remembered)
            .map(warning)
            .collect()
    }

    /// Whether the cluster is told not to verify the signatures of release images.
    pub(crate) fn disables_image_policy(&self) -> bool {
        self.0.contains_key(NO_IMAGE_POLICY)
    }

    /// Returns the name of the tool that runs the install, which the cluster records.
    pub(crate) fn invoker(&self) -> &str {
        self.0.get(INVOKER).map_or("user", String::as_str)
    }

    /// Returns the IP address that the bootstrap host's kubelet is told to use.
    pub(crate) fn bootstrap_node_ip(&self) -> Option<&str> {
        self.0.get(NODE_IP).map(String::as_str)
    }

    /// Returns the profile that selects which of the release's manifests the cluster applies.
    pub(crate) fn cluster_profile(&self) -> Option<&str> {
        self.0.get(CLUSTER_PROFILE).map(String::as_str)
    }
}
