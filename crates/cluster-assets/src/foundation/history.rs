//! What earlier runs in an install directory have recorded about its cluster.
//!
//! `state/lock.json` stores [`Remembered`] as a map of strings. The keys and values are part of the
//! state format, so a rename in this file must keep the `serde` name.

use super::targets::Targets;
use asset_graph::{Diagnostic, Result};
use install_config::{Architecture, Config, Defaults, LastRoles, OsImageStream, ProgramDefaults};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;

/// What a run knows of the earlier runs in its install directory. `History::default()` describes a
/// directory in which nothing has run.
#[derive(Default)]
pub(crate) struct History {
    /// The values that the last run saved in `state/lock.json`.
    pub(crate) remembered: Remembered,
    /// The sets of files (manifests, user-data) that earlier runs generated.
    pub(crate) targets: Targets,
    /// Whether the secrets file holds any key, ID or token.
    pub(crate) has_identity: bool,
    /// The earliest expiry of the cluster CAs in the secrets file. `None` if there are no such CAs,
    /// or if `state/lock.json` already records an expiry.
    pub(crate) identity_ca_expiry: Option<Timestamp>,
    /// The config's defaults that depend on how the cluster was created.
    pub(crate) defaults: Defaults,
}

/// The values that one run saves in `state/lock.json` for the next run. None of them is secret.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Remembered {
    /// The last run's values of the config settings that cannot change once the cluster is running.
    #[serde(flatten)]
    pub(crate) fixed: FixedSettings,
    /// The Kubernetes version of the last run.
    #[serde(rename = "kubernetes.version")]
    pub(crate) kubernetes_version: Option<String>,
    /// The version of this program whose config defaults apply in this install directory. `None` if
    /// none was recorded, as by version 0.1.
    pub(crate) defaults: Option<DefaultsVersion>,
    /// How later runs treat the cluster, now that `wait-for install-complete` has seen it running.
    /// `None` if that has not happened.
    #[serde(rename = "installed")]
    pub(crate) seen_running: Option<SeenRunning>,
    /// Whether the keys in the secrets file were generated when the config already had
    /// `installed: true`, and so cannot be the running cluster's.
    #[serde(with = "flag")]
    pub(crate) identity_is_newer_than_cluster: bool,
    /// Whether the directory's first run invoked this program under the name `openshift-install`.
    #[serde(rename = "begun-as-openshift-install", with = "flag")]
    pub(crate) is_drop_in: bool,
    /// The OpenShift version in the last file name of this program that had one, such as
    /// `openshift-install-4.20.8`.
    pub(crate) release_in_name: Option<String>,
    /// The OpenShift version of the release image that a variable has named, if that is known. An
    /// image that is named by its digest shows none.
    pub(crate) release_image_version: Option<String>,
    /// The architecture of a pool that names none, if the first run made it another than amd64.
    pub(crate) default_architecture: Option<Architecture>,
    /// The OS image stream of the last run, if its release has streams.
    pub(crate) os_image_stream: Option<OsImageStream>,
    /// Whether the last run generated Machine API objects (Machines and MachineSets) by default,
    /// with no `machineAPI` field in the config.
    #[serde(rename = "machineAPI", with = "flag")]
    pub(crate) has_machine_api: bool,
    /// The CA certificates of the running cluster's ingress router, as PEM, for the kubeconfig to
    /// trust.
    pub(crate) router_ca: Option<String>,
    /// What has become of the `cluster` section of `release.json`. `None` if there is none.
    pub(crate) cluster_pin: Option<ClusterPinState>,
    /// The name of the control-plane host that runs `kubeadm init`.
    #[serde(rename = "founder")]
    pub(crate) first_node: Option<String>,
    /// The names and MAC addresses of the control plane's hosts, joined by commas. They are recorded
    /// once `agent-config.yaml` or `platform.baremetal.hosts` describes a host.
    pub(crate) control_plane_hosts: Option<String>,
    /// The arbiter pool's hosts, which are recorded in the same way.
    pub(crate) arbiter_hosts: Option<String>,
    /// The earliest expiry among the CA certificates that the cluster was created with.
    #[serde(rename = "founding-ca-expiry")]
    pub(crate) ca_expiry: Option<Timestamp>,
}

/// The config settings that cannot change once the cluster is running, in the form that error
/// messages print. Each `serde` name is the setting's path in the config. A setting that no run has
/// recorded is `None`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FixedSettings {
    #[serde(rename = "metadata.name")]
    pub(crate) name: Option<String>,
    #[serde(rename = "baseDomain")]
    pub(crate) base_domain: Option<String>,
    pub(crate) distribution: Option<String>,
    pub(crate) platform: Option<String>,
    #[serde(rename = "networking.clusterNetwork")]
    pub(crate) pod_networks: Option<String>,
    #[serde(rename = "networking.serviceNetwork")]
    pub(crate) service_networks: Option<String>,
    #[serde(rename = "kubernetes.endpoint")]
    pub(crate) endpoint: Option<String>,
    #[serde(rename = "kubernetes.vip")]
    pub(crate) vip: Option<String>,
    pub(crate) fips: Option<Boolean>,
    #[serde(rename = "kubernetes.encryptSecrets")]
    pub(crate) encrypt_secrets: Option<Boolean>,
}

/// A setting that a running cluster cannot change, but whose value in the config (`now`) differs
/// from the one recorded in `state/lock.json` (`before`).
pub(crate) struct ChangedSetting {
    pub(crate) field: String,
    pub(crate) before: String,
    pub(crate) now: String,
}

/// A boolean that `state/lock.json` stores as the string `"true"` or `"false"`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Boolean {
    True,
    False,
}

/// The version of this program whose config defaults an install directory uses. A directory keeps
/// its defaults when the program is upgraded.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum DefaultsVersion {
    #[serde(rename = "0.1")]
    V0_1,
    /// Version 0.2, or a newer one that this build does not know.
    #[serde(rename = "0.2", other)]
    V0_2,
}

/// How later runs behave after `wait-for install-complete` has seen the cluster running.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum SeenRunning {
    /// Later runs refuse changes to the [`FixedSettings`], but still write the files that first
    /// booted the cluster. Scripts written for openshift-install expect `bootstrap.ign` to stay.
    #[serde(rename = "keep-boot-files")]
    KeepsBootFiles,
    /// Later runs behave as if the config had `installed: true`.
    #[serde(rename = "true", other)]
    Installed,
}

/// What has become of the section that `pin --from-cluster` writes to `release.json`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ClusterPinState {
    /// A run has since made the files for a new cluster, so it no longer applies.
    Outdated,
    /// It is of the running cluster, and the files are made from it.
    #[serde(other)]
    Used,
}

impl Remembered {
    /// Parses the `remembered` map of `state/lock.json`. Fails if a value is invalid.
    pub(crate) fn from_map(map: BTreeMap<String, String>) -> Result<Self> {
        serde_json::from_value(json!(map)).map_err(|error| {
            let problem = format!("has an invalid value in `remembered`: {error}");
            let fault = Diagnostic::error(problem, "restore it from git or from a backup");
            fault.in_file("state/lock.json").caused_by(error).into()
        })
    }

    /// Serializes these values as the `remembered` map of `state/lock.json`.
    pub(crate) fn to_map(&self) -> BTreeMap<String, String> {
        strings_of(self)
    }

    /// Returns the default release and architecture for a run of `program` in a directory that has
    /// had a run. The first run has decided the architecture, so that a colleague's laptop does not
    /// change it.
    pub(crate) fn program_defaults(&self, program: &ProgramDefaults) -> ProgramDefaults {
        ProgramDefaults {
            release: program.release.clone().or(self.release_in_name.clone()),
            architecture: self.default_architecture.unwrap_or_default(),
            names_okd: program.names_okd,
        }
    }

    /// Returns the hosts that are not workers, if a run has recorded them.
    pub(crate) fn last_roles(&self) -> Option<LastRoles> {
        let names = |list: &String| list.split_terminator(',').map(String::from).collect();
        Some(LastRoles {
            control_plane: names(self.control_plane_hosts.as_ref()?),
            arbiter: self.arbiter_hosts.as_ref().map(names).unwrap_or_default(),
        })
    }

    /// Records that `wait-for` has seen the cluster running. Its login proves that the stored keys
    /// are the cluster's, so this also clears `identity_is_newer_than_cluster`.
    pub(crate) fn note_running(&mut self, seen: SeenRunning) {
        self.seen_running = Some(seen);
        self.identity_is_newer_than_cluster = false;
    }
}

impl FixedSettings {
    /// Extracts from `config` the settings that a running cluster cannot change.
    pub(crate) fn of(config: &Config) -> Self {
        let networking = &config.networking;
        let pods = networking
            .cluster_network
            .iter()
            .map(|network| network.cidr);
        Self {
            name: Some(config.name.clone()),
            base_domain: Some(config.trimmed_base_domain().unwrap_or_default().into()),
            distribution: Some(config.distribution.name().into()),
            platform: Some(config.platform.name.to_string()),
            pod_networks: Some(comma_separated(pods)),
            service_networks: Some(comma_separated(&networking.service_network)),
            endpoint: Some(comma_separated(&config.kubernetes.endpoint)),
            vip: Some(comma_separated(config.kubernetes.vip)),
            fips: Some(config.fips.into()),
            encrypt_secrets: Some(config.kubernetes.encrypt_secrets.into()),
        }
    }

    /// Lists the settings that are set in both `self` and `now` but differ, sorted by config path.
    pub(crate) fn changes_to(&self, now: &Self) -> Vec<ChangedSetting> {
        let mut recorded = strings_of(self);
        let change = |(field, now): (String, String)| {
            let before = recorded.remove(&field).filter(|before| *before != now)?;
            Some(ChangedSetting { field, before, now })
        };
        strings_of(now).into_iter().filter_map(change).collect()
    }
}

impl From<bool> for Boolean {
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

/// Joins `items` with commas, which is how `state/lock.json` stores a list.
pub(crate) fn comma_separated(items: impl IntoIterator<Item = impl ToString>) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(",")
}

/// Serializes a struct, and returns its string-valued fields by their `serde` names. A field that
/// is `None` is left out.
fn strings_of(fields: &impl Serialize) -> BTreeMap<String, String> {
    let fields = json!(fields);
    let fields = fields.as_object().into_iter().flatten();
    fields
        .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into())))
        .collect()
}

/// Stores `true` as the string `"true"`, and `false` by leaving the key out.
mod flag {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(super) fn serialize<S: Serializer>(flag: &bool, serializer: S) -> Result<S::Ok, S::Error> {
        flag.then_some("true").serialize(serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<bool, D::Error> {
        Ok(String::deserialize(input)? == "true")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a sample `remembered` map of `state/lock.json`, with every key that version 0.2
    /// writes.
    fn stored() -> BTreeMap<String, String> {
        let entries = [
            ("baseDomain", "example.com"),
            ("begun-as-openshift-install", "true"),
            ("cluster-pin", "outdated"),
            ("default-architecture", "ppc64le"),
            ("defaults", "0.1"),
            ("distribution", "kubernetes"),
            ("fips", "false"),
            ("founder", "cp-0"),
            ("founding-ca-expiry", "2036-01-01T00:00:00Z"),
            ("identity-is-newer-than-cluster", "true"),
            ("installed", "keep-boot-files"),
            ("kubernetes.encryptSecrets", "true"),
            ("kubernetes.endpoint", "api.demo.example.com:6443"),
            ("kubernetes.version", "1.34.3"),
            ("kubernetes.vip", ""),
            ("machineAPI", "true"),
            ("metadata.name", "demo"),
            ("networking.clusterNetwork", "10.244.0.0/16,fd00::/48"),
            ("networking.serviceNetwork", "10.96.0.0/12"),
            ("os-image-stream", "rhel-10"),
            ("platform", "none"),
            ("release-image-version", "4.20"),
            ("release-in-name", "4.20.8"),
            ("router-ca", "PEM"),
        ];
        entries
            .map(|(key, value)| (key.into(), value.into()))
            .into()
    }

    #[test]
    fn every_stored_key_is_read_and_written_back_unchanged() {
        assert_eq!(Remembered::from_map(stored()).unwrap().to_map(), stored());
        assert!(Remembered::default().to_map().is_empty());
    }

    #[test]
    fn a_damaged_value_is_an_error_in_the_lock() {
        let mut map = stored();
        map.insert("kubernetes.encryptSecrets".into(), "ture".into());
        let error = Remembered::from_map(map).err().unwrap().to_string();
        assert!(
            error.starts_with("state/lock.json: has an invalid value"),
            "{error}"
        );
    }

    #[test]
    fn only_a_recorded_setting_can_change() {
        let now = Remembered::from_map(stored()).unwrap().fixed;
        let before = FixedSettings {
            name: Some("old".into()),
            fips: Some(Boolean::False),
            ..FixedSettings::default()
        };
        let changes = before.changes_to(&now);
        let changes: Vec<_> = changes
            .iter()
            .map(|c| [&c.field, &c.before, &c.now])
            .collect();
        assert_eq!(changes, [["metadata.name", "old", "demo"]]);
    }
}
