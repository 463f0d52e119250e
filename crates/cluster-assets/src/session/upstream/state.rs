//! Reads openshift-install's state file: the config, the manifests, and the values that it looked
//! up in the cloud, such as DNS zone IDs.

use super::state_file::{CONFIG, IDS, STATE, is_summary};
use crate::foundation::json::{overlay, to_yaml, without_nulls};
use asset_graph::{Diagnostic, Error, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};
use user_data::ignition;

/// The contents of files, by path relative to the install directory.
pub(super) type FilesByPath = BTreeMap<String, Vec<u8>>;

pub(super) const BOOTSTRAP: &str = "bootstrap.ign";
/// The path of the manifest with OpenShift's ClusterVersion object.
const VERSION_FILE: &str = "manifests/cvo-overrides.yaml";
/// The manifest that records openshift-install's version.
const RECORD_FILE: &str = "openshift/openshift-install-manifests.yaml";
/// The name of the entry that openshift-install's `create manifests` always adds to its state file.
pub(super) const MANIFESTS: &str = "*manifests.Manifests";
/// The names of the entries that hold manifests in openshift-install's state file.
const WITH_MANIFESTS: [&str; 5] = [
    MANIFESTS,
    "*manifests.Openshift",
    "*machines.Master",
    "*machines.Worker",
    "*machines.Arbiter",
];

/// Where to find the values that openshift-install looked up in a cloud. Each row has the platform,
/// the value's key in `platform-facts.yaml`, the manifest that holds it, and the JSON pointers to
/// it there.
const FACTS: [(&str, &str, &str, &[&str]); 6] = [
    ("aws", "publicZoneID", DNS, &["/spec/publicZone/id"]),
    ("gcp", "publicZone", DNS, &["/spec/publicZone/id"]),
    (
        "azure",
        "subscriptionID",
        PROVIDER,
        &["/data/config", "/subscriptionId"],
    ),
    (
        "azure",
        "tenantID",
        PROVIDER,
        &["/data/config", "/tenantId"],
    ),
    (
        "ibmcloud",
        "cisInstanceCRN",
        INFRASTRUCTURE,
        &["/status/platformStatus/ibmcloud/cisInstanceCRN"],
    ),
    ("ibmcloud", "dnsZoneID", DNS, &["/spec/privateZone/id"]),
];
const DNS: &str = "manifests/cluster-dns-02-config.yml";
const PROVIDER: &str = "manifests/cloud-provider-config.yaml";
const INFRASTRUCTURE: &str = "manifests/cluster-infrastructure-02-config.yml";

/// The content of the state file that openshift-install has left in a directory.
pub(super) struct UpstreamState {
    /// The non-null entries of openshift-install's state file, each named after one of its Go
    /// types.
    entries: BTreeMap<String, Value>,
    /// The install config, with its defaults filled in.
    config: Value,
    /// The manifests as openshift-install last read or generated them.
    pub(super) manifests: FilesByPath,
    dir: PathBuf,
}

/// A byte string, which Go writes to JSON in base64.
pub(super) struct GoBytes(pub(super) Vec<u8>);

impl<'de> Deserialize<'de> for GoBytes {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        let decoded = BASE64_STANDARD.decode(String::deserialize(input)?);
        decoded.map(Self).map_err(de::Error::custom)
    }
}

/// A file's name and content, as embedded in an entry of openshift-install's state file.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct StoredFile {
    filename: String,
    data: GoBytes,
}

#[derive(Deserialize)]
struct ConfigEntry {
    config: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ReleaseImageEntry {
    pull_spec: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BootstrapEntry {
    file: Option<StoredFile>,
}

impl UpstreamState {
    /// Reads openshift-install's state file in `dir`. Fails unless the file holds an install config
    /// and the cluster's IDs.
    pub(super) fn read(dir: &Path) -> Result<Self> {
        let mut state = Self {
            entries: BTreeMap::new(),
            config: Value::Null,
            manifests: FilesByPath::new(),
            dir: dir.into(),
        };
        let bytes = yaml::read_file(&dir.join(STATE)).map_err(|error| {
            state.error(
                format!("cannot be read: {error}"),
                "use --dir to pass a directory in which openshift-install has run",
            )
        })?;
        if is_summary(&bytes) {
            return Err(state.error(
                "is a summary written by installer, and contains no cluster secrets",
                "there is nothing to import. If state/ was lost, restore it",
            ));
        }
        // The parser's message may quote a secret.
        let json: Value = serde_json::from_slice(&bytes)
            .map_err(|error| state.damaged(&format!("line {}", error.line())))?;
        if let Value::Object(entries) = json {
            state
                .entries
                .extend(entries.into_iter().filter(|(_, entry)| !entry.is_null()));
        }
        if state.has("*gencrypto.AuthConfig") {
            return Err(state.error(
                "is from an agent-based install, which cannot be imported",
                "continue with openshift-install",
            ));
        }
        if let Ok(Some(ConfigEntry { config })) = state.entry(CONFIG) {
            state.config = config;
        }
        if !state.config.is_object() {
            return Err(state.error(
                "is not a recognized state file: it contains no install config",
                "check --dir, or restore the file from a backup",
            ));
        }
        if !state.has(IDS) {
            return Err(state.error(
                "contains no cluster secrets yet, so there is nothing to import",
                "keep install-config.yaml, and run `installer create manifests`",
            ));
        }
        let mut manifests = FilesByPath::new();
        for (name, entry) in state
            .entries()
            .filter(|(name, _)| WITH_MANIFESTS.contains(name))
        {
            add_files(entry, &mut manifests).ok_or_else(|| state.damaged(name))?;
        }
        manifests.retain(|path, _| is_manifest(path));
        Ok(Self { manifests, ..state })
    }

    /// Returns the name and the value of each entry in openshift-install's state file.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.entries
            .iter()
            .map(|(name, entry)| (name.as_str(), entry))
    }

    /// Whether openshift-install's state file has a non-null entry called `name`.
    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Deserializes the state file's entry called `name`, or returns `None` if there is none. Fails
    /// if the entry is not a `T`.
    pub(super) fn entry<T: de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let entry = self.entries.get(name).map(T::deserialize);
        entry.transpose().map_err(|_| self.damaged(name))
    }

    fn error(&self, problem: impl ToString, fix: &str) -> Error {
        Diagnostic::error(problem, fix)
            .in_file(self.dir.join(STATE).display())
            .into()
    }

    /// Returns the error that openshift-install's state file is damaged at `place`, which is a line
    /// or an entry's name.
    pub(super) fn damaged(&self, place: &str) -> Error {
        self.error(
            format!("is damaged at {place}, so nothing was imported"),
            "restore it from a backup",
        )
    }

    /// Whether openshift-install's `create ignition-configs` has run. That command deletes the
    /// manifests from the disk.
    pub(super) fn has_ignition(&self) -> bool {
        ["*tls.AdminKubeConfigSignerCertKey", "*cluster.Metadata"]
            .iter()
            .any(|entry| self.has(entry))
    }

    pub(super) fn pull_secret(&self) -> &str {
        self.config["pullSecret"].as_str().unwrap_or_default()
    }

    /// Returns the state file's install config as the text of an `install-config.yaml`, with
    /// `pullSecret` set to `pull_secret`. It adds `machineAPI: false`, and the release, which
    /// openshift-install has built in.
    pub(super) fn config(&self, pull_secret: &str) -> Result<String> {
        let mut config = without_nulls(self.config.clone());
        config["pullSecret"] = pull_secret.into();
        // openshift-install's Machines are kept as the user's files, so none are generated.
        config["machineAPI"] = false.into();
        let version = self
            .value_in(RECORD_FILE, &["/data/version"])
            .unwrap_or_default();
        let version = version.trim_start_matches('v');
        if version.starts_with(|first: char| first.is_ascii_digit()) {
            config["release"] = version.into();
        }
        let release: Option<ReleaseImageEntry> = self.entry("*releaseimage.Image")?;
        if let Some(image) = release.and_then(|release| release.pull_spec) {
            config["releaseImage"] = image.into();
        }
        Ok(format!(
            "# Imported from openshift-install, with its defaults written out.\n{}",
            to_yaml(&config)?
        ))
    }

    /// Returns the text of a `platform-facts.yaml` with the values that openshift-install looked up
    /// in the cloud, such as DNS zone IDs. `None` if its manifests hold no such value.
    pub(super) fn facts(&self) -> Result<Option<String>> {
        let mut facts = Value::Null;
        for (platform, key, file, pointers) in FACTS {
            if self.config["platform"][platform].is_object()
                && let Some(value) = self
                    .value_in(file, pointers)
                    .filter(|value| !value.is_empty())
            {
                // GCP's manifest has the zone's full path, and the fact is only its name.
                let value = value
                    .rsplit_once("/managedZones/")
                    .map_or(&*value, |(_, name)| name);
                facts[platform][key] = value.into();
            }
        }
        facts.is_object().then(|| to_yaml(&facts)).transpose()
    }

    /// Returns the string at a JSON pointer in the manifest `file`. With several `pointers`, each
    /// but the last leads to a string that is parsed as YAML for the next.
    fn value_in(&self, file: &str, pointers: &[&str]) -> Option<String> {
        let mut text = yaml::decode(self.manifests.get(file)?).ok()?;
        for pointer in pointers {
            text = yaml::documents(&text)
                .ok()?
                .first()?
                .pointer(pointer)?
                .as_str()?
                .into();
        }
        Some(text)
    }

    /// Recovers the manifests, with the user's edits, that openshift-install has deleted from the
    /// disk. They come from `bootstrap.ign`, or the state file's copy of it. Failing that, they
    /// come from the state file's own manifests, which may lack the edits.
    pub(super) fn consumed_manifests(&self) -> Result<FilesByPath> {
        let path = self.dir.join(BOOTSTRAP);
        let damaged = || {
            Diagnostic::error("is damaged", "restore the file, or move it elsewhere")
                .in_file(path.display())
        };
        let bytes = match yaml::read_file(&path) {
            Ok(bytes) => bytes,
            Err(error) if !yaml::is_absence(&error) => return Err(Error::unreadable(&path, error)),
            Err(_) => {
                let entry = self
                    .entry::<BootstrapEntry>("*bootstrap.Bootstrap")
                    .ok()
                    .flatten();
                let file = entry.and_then(|entry| entry.file);
                file.map_or("{}".into(), |file| file.data.0)
            }
        };
        let bootstrap: Value = serde_json::from_slice(&bytes).map_err(|_| damaged())?;
        let mut files = FilesByPath::new();
        for file in bootstrap["storage"]["files"]
            .as_array()
            .into_iter()
            .flatten()
        {
            if let Some(name) = file["path"]
                .as_str()
                .and_then(|path| path.strip_prefix("/opt/openshift/"))
            {
                files.insert(
                    name.into(),
                    ignition::content(&file["contents"]).ok_or_else(damaged)?,
                );
            }
        }
        if !files.contains_key(VERSION_FILE) {
            tracing::warn!(
                "{BOOTSTRAP} is missing or contains no manifests, so the manifests are imported \
                 from openshift-install's state, which may not include your edits"
            );
            return Ok(self.manifests.clone());
        }
        let version = with_users_overrides(&files).ok_or_else(damaged)?;
        files.insert(VERSION_FILE.into(), to_yaml(&version)?.into());
        files.retain(|path, _| is_manifest(path));
        Ok(files)
    }
}

/// Returns the ClusterVersion object with only the user's own `spec.overrides`. `files` come from
/// `bootstrap.ign`, where openshift-install adds an override for every manifest and saves the
/// user's in a patch file. `None` if the object is missing or damaged.
fn with_users_overrides(files: &FilesByPath) -> Option<Value> {
    let parse = |path: &str| {
        yaml::documents(&yaml::decode(files.get(path)?).ok()?)
            .ok()?
            .pop()
    };
    let mut version = parse(VERSION_FILE)?;
    if let Some(patch) = parse("original_cvo_overrides.patch") {
        version
            .get_mut("spec")?
            .as_object_mut()?
            .remove("overrides");
        let overrides = patch
            .pointer("/spec/overrides")
            .or(patch.pointer("/0/value"));
        if let Some(overrides) =
            overrides.filter(|overrides| overrides.as_array().is_some_and(|list| !list.is_empty()))
        {
            version = overlay(version, json!({"spec": {"overrides": overrides}}));
        }
    }
    Some(version)
}

/// Whether a path names a visible file directly in `manifests/` or `openshift/`.
fn is_manifest(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, name)| {
        ["manifests", "openshift"].contains(&folder)
            && !name.contains('/')
            && !name.starts_with('.')
            && !name.is_empty()
    })
}

/// Adds to `files` each file that is embedded, at any depth, in `value`, an entry of
/// openshift-install's state file. Returns `None` if one is damaged.
pub(super) fn add_files(value: &Value, files: &mut FilesByPath) -> Option<()> {
    match value {
        Value::Object(fields) if fields.contains_key("Filename") => {
            let file = StoredFile::deserialize(value).ok()?;
            files.insert(file.filename, file.data.0);
        }
        Value::Object(fields) => {
            for field in fields.values() {
                add_files(field, files)?;
            }
        }
        Value::Array(items) => {
            for item in items {
                add_files(item, files)?;
            }
        }
        _ => {}
    }
    Some(())
}
