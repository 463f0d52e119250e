//! The environment variables that change the generated files. They are saved in `state/lock.json`,
//! so that a rerun without them gives the same files.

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
/// The environment variables that turn a security check off.
const WAIVERS: [&str; 2] = [NO_IMAGE_POLICY, SKIP_FIPS_CHECK];
/// The variable with which openshift-install gives the Machines another boot image.
pub(crate) const OS_IMAGE: &str = "OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE";
/// The variable with which openshift-install puts the Machines on AWS into public subnets.
pub(crate) const PUBLIC_SUBNETS: &str = "OPENSHIFT_INSTALL_AWS_PUBLIC_ONLY";
/// The variable with which openshift-install takes its certificates and keys from `tls/`.
pub(crate) const OWN_CERTIFICATES: &str = "OPENSHIFT_INSTALL_LOAD_CLUSTER_CERTS";
/// The unsupported variables that can change openshift-install's files. A check reports these, since
/// it depends on the run whether they are errors.
pub(crate) const SHAPE_OUTPUT: [&str; 3] = [OS_IMAGE, PUBLIC_SUBNETS, OWN_CERTIFICATES];
/// The override variables that this program supports. Setting any other `OPENSHIFT_INSTALL_*`
/// variable gives a warning.
const HONOURED: [&str; 7] = [
    RELEASE,
    NO_IMAGE_POLICY,
    RELEASE_IMAGE,
    INVOKER,
    NODE_IP,
    CLUSTER_PROFILE,
    SKIP_FIPS_CHECK,
];

/// The environment variables that change the generated files, by name: `INSTALLER_RELEASE` and some
/// `OPENSHIFT_INSTALL_*` ones. They are saved in `state/lock.json` and apply to later runs too.
/// Setting one to the empty string clears it.
#[derive(Debug, Clone, Default, Hash)]
pub struct Overrides(BTreeMap<String, String>);

/// Returns the warning that the variable `name` is set and has no effect.
pub(crate) fn ignored_variable(name: &str) -> Diagnostic {
    let problem = format!("{name} is set, but installer ignores it");
    Lint::IgnoredVariable.warning(problem, "unset it")
}

impl Overrides {
    /// Merges the variables saved by earlier runs (`remembered`) with those in `environment`, which
    /// win. Also returns a warning for each unsupported `OPENSHIFT_INSTALL_*` variable. Fails if
    /// the bootstrap node's IP address is invalid.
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
                return Err(Diagnostic::error(
                    problem,
                    "correct the value, or set the variable to an empty string",
                )
                .into());
            } else if HONOURED.contains(&name) {
                remembered.insert(name.into(), value.into());
            } else if !SHAPE_OUTPUT.contains(&name) {
                warnings.push(ignored_variable(name));
            }
        }
        Ok((Self(remembered), warnings))
    }

    /// Returns the variables by name, to be saved in `state/lock.json` for later runs.
    pub(crate) fn remembered(&self) -> BTreeMap<String, String> {
        self.0.clone()
    }

    /// Whether the user has turned off the check that rejects `fips: true`. The check exists
    /// because this program's keys do not come from a FIPS-validated module.
    fn allow_fips(&self) -> bool {
        self.0.contains_key(SKIP_FIPS_CHECK)
    }

    /// Returns the OpenShift release image to install. In order of priority: the image pinned in
    /// `release.json`, `OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE`, the config's, that variable's
    /// value in an earlier run, and the default.
    pub fn release_image(&self, config: Option<&Config>) -> String {
        match config.and_then(|config| config.release.as_ref()) {
            Some(release) => release.image.clone(),
            None => {
                let context = self.applied_to(Context {
                    environment: &|_| None,
                    ..Context::new(Path::new("."))
                });
                install_config::load_release(&context).0.image
            }
        }
    }

    /// Returns `context`, the settings for loading a config, with the FIPS and release settings
    /// taken from these variables.
    pub(crate) fn applied_to<'a>(&self, context: Context<'a>) -> Context<'a> {
        Context {
            allow_fips: self.allow_fips(),
            release_image: (context.environment)(RELEASE_IMAGE),
            last_release_image: self.0.get(RELEASE_IMAGE).cloned(),
            last_release: self.0.get(RELEASE).cloned(),
            ..context
        }
    }

    /// Drops the saved `INSTALLER_RELEASE` if `config` has resolved to another release, or to none.
    /// Drops the saved release image if `config` has resolved to another image.
    pub(crate) fn follow(&mut self, config: &Config) {
        if let (Some(saved), Some(release)) = (self.0.get(RELEASE_IMAGE), &config.release)
            && !release.is_image_from_variable
            && release.image != *saved
        {
            self.0.remove(RELEASE_IMAGE);
        }
        // The variable may name only a minor version, but 4.20.1 does not stand for 4.20.10.
        let is_selected = |saved: &String| {
            let release = config.release.as_ref();
            let rest = release
                .and_then(|release| release.version.strip_prefix(saved.trim_start_matches('v')));
            rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
        };
        if !self.0.get(RELEASE).is_none_or(is_selected) {
            self.0.remove(RELEASE);
        }
    }

    /// Drops the saved variables that turn a security check off, unless `environment` sets them
    /// too. A new cluster must not inherit them.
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
                format!(
                    "{name} was set in an earlier run, and the check that it disables is still off"
                ),
                format!(
                    "to turn the check back on, run once with the variable set to an empty \
                     string: `{name}=`"
                ),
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

    /// Returns `OPENSHIFT_INSTALL_INVOKER`, or `user` if it is unset. The cluster records this as
    /// the name of the tool that installed it.
    pub(crate) fn invoker(&self) -> &str {
        self.0.get(INVOKER).map_or("user", String::as_str)
    }

    /// Returns the IP address for the bootstrap host's kubelet, if
    /// `OPENSHIFT_INSTALL_BOOTSTRAP_NODE_IP` gives one.
    pub(crate) fn bootstrap_node_ip(&self) -> Option<&str> {
        self.0.get(NODE_IP).map(String::as_str)
    }

    /// Returns the OpenShift cluster profile, if an environment variable sets one. The profile
    /// selects which of the release's manifests the cluster applies.
    pub(crate) fn cluster_profile(&self) -> Option<&str> {
        self.0.get(CLUSTER_PROFILE).map(String::as_str)
    }
}
