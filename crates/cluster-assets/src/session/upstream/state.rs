//! Reads what openshift-install has left in a directory.

use super::file::{CONFIG, IDS, STATE, is_ours};
use crate::foundation::json::{overlay, to_yaml, without_nulls};
use asset_graph::{Diagnostic, Error, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};
use user_data::ignition;

pub(super) type Manifests = BTreeMap<String, Vec<u8>>;

pub(super) const BOOTSTRAP: &str = "bootstrap.ign";
const VERSION_FILE: &str = "manifests/cvo-overrides.yaml";
const RECORD_FILE: &str = "openshift/openshift-install-manifests.yaml";
const WITH_MANIFESTS: [&str; 5] = [
    "*manifests.Manifests",
    "*manifests.Openshift",
    "*machines.Master",
    "*machines.Worker",
    "*machines.Arbiter",
];

/// What a cloud has told openshift-install: the platform, the fact, its manifest and its place there.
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

pub(super) struct State {
    pub(super) entries: Value,
    /// The manifests that it records.
    pub(super) manifests: Manifests,
    dir: PathBuf,
}

impl State {
    pub(super) fn read(dir: &Path) -> Result<Self> {
        let mut state = Self {
            entries: Value::Null,
            manifests: Manifests::new(),
            dir: dir.into(),
        };
        let bytes = yaml::read_file(&dir.join(STATE)).map_err(|error| {
            state.fault(
                format!("cannot be read: {error}"),
                "name with --dir a directory in which openshift-install has run",
            )
        })?;
        if is_ours(&bytes) {
            return Err(state.fault(
                "is this program's own summary, and holds no identity",
                "there is nothing to import; restore state/ if it is lost",
            ));
        }
        // The parser's message may quote a secret.
        state.entries = serde_json::from_slice(&bytes)
            .map_err(|error| state.damaged(&format!("line {}", error.line())))?;
        if state.entries["*gencrypto.AuthConfig"].is_object() {
            return Err(state.fault(
                "is that of an agent-based install, which this program does not do",
                "go on with openshift-install",
            ));
        }
        if !state.entries[CONFIG]["config"].is_object() {
            return Err(state.fault(
                "is of no known kind: it holds no install config",
                "check --dir, or restore the file from a backup",
            ));
        }
        if state.entries[IDS].is_null() {
            return Err(state.fault(
                "holds no identity yet, so there is nothing to import",
                "keep install-config.yaml, and run: installer create manifests",
            ));
        }
        let mut manifests = Manifests::new();
        for key in WITH_MANIFESTS {
            add_files(&state.entries[key], &mut manifests).ok_or_else(|| state.damaged(key))?;
        }
        manifests.retain(|path, _| is_manifest(path));
        Ok(Self { manifests, ..state })
    }

    fn fault(&self, problem: impl ToString, fix: &str) -> Error {
        Diagnostic::error(problem, fix)
            .in_file(self.dir.join(STATE).display())
            .into()
    }

    pub(super) fn damaged(&self, place: &str) -> Error {
        self.fault(
            format!("is damaged at {place}, so nothing was imported"),
            "restore it from a backup",
        )
    }

    /// Whether `create ignition-configs` has run, and so has consumed the manifests.
    pub(super) fn has_ignition(&self) -> bool {
        ["*tls.AdminKubeConfigSignerCertKey", "*cluster.Metadata"]
            .iter()
            .any(|entry| self.entries[entry].is_object())
    }

    pub(super) fn pull_secret(&self) -> &str {
        self.entries[CONFIG]["config"]["pullSecret"]
            .as_str()
            .unwrap_or_default()
    }

    /// The text of the config, with the given value for `pullSecret`. It names the release, which
    /// to openshift-install is no field but part of the program.
    pub(super) fn config(&self, pull_secret: &str) -> Result<String> {
        let mut config = without_nulls(self.entries[CONFIG]["config"].clone());
        config["pullSecret"] = pull_secret.into();
        // Its Machines are among the files that are taken over.
        config["machineAPI"] = false.into();
        let version = self
            .value_in(RECORD_FILE, &["/data/version"])
            .unwrap_or_default();
        let version = version.trim_start_matches('v');
        if version.starts_with(|first: char| first.is_ascii_digit()) {
            config["release"] = version.into();
        }
        if let Some(image) = self.entries["*releaseimage.Image"]["PullSpec"].as_str() {
            config["releaseImage"] = image.into();
        }
        Ok(format!(
            "# Imported from openshift-install, with its defaults written out.\n{}",
            to_yaml(&config)?
        ))
    }

    /// The text of `platform-facts.yaml`, if the manifests give any facts away.
    pub(super) fn facts(&self) -> Result<Option<String>> {
        let mut facts = Value::Null;
        for (platform, key, file, pointers) in FACTS {
            if self.entries[CONFIG]["config"]["platform"][platform].is_object()
                && let Some(value) = self
                    .value_in(file, pointers)
                    .filter(|value| !value.is_empty())
            {
                // GCP's zone comes with its project's path.
                let value = value
                    .rsplit_once("/managedZones/")
                    .map_or(&*value, |(_, name)| name);
                facts[platform][key] = value.into();
            }
        }
        facts.is_object().then(|| to_yaml(&facts)).transpose()
    }

    /// Each pointer but the last leads to a text that is itself a document.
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

    /// The manifests as the user left them, once they are no longer on the disk.
    pub(super) fn consumed_manifests(&self) -> Result<Manifests> {
        let path = self.dir.join(BOOTSTRAP);
        let damaged = || {
            Diagnostic::error("is damaged", "restore it, or move it away").in_file(path.display())
        };
        let bytes = match yaml::read_file(&path) {
            Ok(bytes) => bytes,
            Err(error) if !yaml::is_absence(&error) => return Err(Error::unreadable(&path, error)),
            Err(_) => {
                bytes(&self.entries["*bootstrap.Bootstrap"]["File"]["Data"]).unwrap_or("{}".into())
            }
        };
        let bootstrap: Value = serde_json::from_slice(&bytes).map_err(|_| damaged())?;
        let mut files = Manifests::new();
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
                "{BOOTSTRAP} is gone or holds no manifests, so they are taken from the state, which may lack your edits"
            );
            return Ok(self.manifests.clone());
        }
        let version = with_own_overrides(&files).ok_or_else(damaged)?;
        files.insert(VERSION_FILE.into(), to_yaml(&version)?.into());
        files.retain(|path, _| is_manifest(path));
        Ok(files)
    }
}

/// The bootstrap's copy of the ClusterVersion has every manifest unmanaged.
fn with_own_overrides(files: &Manifests) -> Option<Value> {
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
        let own = patch
            .pointer("/spec/overrides")
            .or(patch.pointer("/0/value"));
        if let Some(own) = own.filter(|own| own.as_array().is_some_and(|list| !list.is_empty())) {
            version = overlay(version, json!({"spec": {"overrides": own}}));
        }
    }
    Some(version)
}

fn is_manifest(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, name)| {
        ["manifests", "openshift"].contains(&folder)
            && !name.contains('/')
            && !name.starts_with('.')
            && !name.is_empty()
    })
}

/// Every `{Filename, Data}` below a value. `None` if one is damaged.
pub(super) fn add_files(value: &Value, files: &mut Manifests) -> Option<()> {
    match value {
        Value::Object(_) if value["Filename"].is_string() => {
            files.insert(value["Filename"].as_str()?.into(), bytes(&value["Data"])?);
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

/// A byte string, as Go writes one.
pub(super) fn bytes(value: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(value.as_str()?).ok()
}
