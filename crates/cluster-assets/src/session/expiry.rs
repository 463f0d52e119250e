//! Finds the generated certificate or token that expires first.
//!
//! It searches the generated files and not the secrets file, because a user's edit can keep an old
//! certificate in a file after the stored one has been renewed.

use crate::foundation::{groups::HAS_CERTIFICATES, parallel};
use asset_graph::{Action, Diagnostic, FileReport, Outcome, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use pki::Details;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use user_data::{cloud_init, ignition};

/// The prefix of any PEM block.
const PEM: &str = "-----BEGIN";
/// The prefix of a PEM certificate after base64 encoding, as in a kubeconfig.
const ENCODED_PEM: &str = "LS0tLS1CRUdJTiBDRVJU";
/// The folders on a node that hold the generated certificates. A certificate anywhere else is the
/// user's, and its expiry is not checked.
/// The bootstrap host's kubeconfigs are left out, since they only repeat certificates.
const PKI_FOLDERS: [&str; 2] = ["/opt/openshift/tls/", "/etc/kubernetes/pki/"];

/// The name suffixes of the files on a node whose expiry is not checked: keys, the user's CA for
/// the cloud, and bundles, whose CAs either have files of their own or last ten years.
const SKIPPED_ENDINGS: [&str; 4] = [".key", ".pub", "cloud-ca-cert.pem", "-bundle.crt"];

/// A certificate or a token, with the time at which it expires.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Expiry {
    /// The last moment at which the certificate or token is valid.
    pub time: Timestamp,
    /// The certificate's common name, or a description of the token.
    pub common_name: String,
    /// The path of the generated file that holds the certificate or token.
    pub path: String,
}

/// Returns the generated files that may hold a generated certificate or token.
pub(super) fn files_with_certificates(outcome: &Outcome) -> impl Iterator<Item = &FileReport> {
    outcome
        .files
        .iter()
        .filter(|file| file.has_label(HAS_CERTIFICATES))
}

impl Expiry {
    /// Returns the generated certificate or bootstrap token that expires first. `version` selects
    /// which content of each file is searched: the one on the disk, or the one after the run.
    pub(super) fn first<'a>(
        files: impl IntoIterator<Item = &'a FileReport>,
        version: fn(&FileReport) -> Option<&[u8]>,
    ) -> Option<Self> {
        let files = Vec::from_iter(files);
        let firsts = parallel::map(&files, |file| {
            let (time, common_name) = first_in(version(file)?)?;
            Some(Self {
                time,
                common_name,
                path: file.path.clone(),
            })
        });
        firsts
            .into_iter()
            .flatten()
            .min_by_key(|expiry| expiry.time)
    }

    /// Fails if the files would still hold an expired certificate or token once `outcome` is
    /// written. The check is skipped if some files could not be generated.
    pub(super) fn refuse_after_run(outcome: &Outcome, now: Timestamp) -> Result<()> {
        if outcome
            .files
            .iter()
            .any(|file| file.action() == Action::Unknown)
        {
            return Ok(());
        }
        Self::refuse_if_past(
            Self::first(files_with_certificates(outcome), FileReport::result).as_ref(),
            now,
        )
    }

    /// Fails if `first`, the certificate or token that expires first, expired before `now`. A run
    /// renews what it generates, so the error blames a user's edit.
    pub(super) fn refuse_if_past(first: Option<&Self>, now: Timestamp) -> Result<()> {
        let Some(Self {
            time,
            common_name,
            path,
        }) = first.filter(|first| first.time < now)
        else {
            return Ok(());
        };
        let problem =
            format!("your edit keeps {common_name} in this file, and it expired on {time}");
        let fix = format!(
            "to discard your edits, run `{}`",
            asset_graph::reset_command(path)
        );
        Err(Diagnostic::error(problem, fix).in_file(path).into())
    }
}

/// Returns the expiry time and a name for the bootstrap token in a file, or else for the file's
/// generated certificate that expires first. `None` if it has neither.
fn first_in(content: &[u8]) -> Option<(Timestamp, String)> {
    let documents = parse(content);
    if let Some(expiry) = documents.iter().find_map(token_expiry) {
        return Some((expiry, "the bootstrap token".into()));
    }
    let certificates = scan_file(content, &documents).into_iter();
    let first = certificates.min_by_key(|details| details.not_after)?;
    Some((first.not_after, first.common_name))
}

/// Returns when a bootstrap token expires, if the object is that token's Secret.
fn token_expiry(object: &Value) -> Option<Timestamp> {
    if object["type"] != "bootstrap.kubernetes.io/token" {
        return None;
    }
    let time = BASE64_STANDARD.decode(object["data"]["expiration"].as_str()?);
    str::from_utf8(&time.ok()?).ok()?.parse().ok()
}

/// Returns the top-level mappings of a JSON or YAML file, which may be compressed. The list is
/// empty for any other file.
fn parse(bytes: &[u8]) -> Vec<Value> {
    if bytes.starts_with(PEM.as_bytes()) {
        return Vec::new();
    }
    let decompressed = cloud_init::decompressed(bytes);
    let bytes = decompressed.as_deref().unwrap_or(bytes);
    let mut documents = match serde_json::from_slice(bytes) {
        Ok(json) => vec![json],
        Err(_) => yaml::decode(bytes)
            .and_then(|text| yaml::documents(&text))
            .unwrap_or_default(),
    };
    documents.retain(Value::is_object);
    documents
}

/// Returns the generated certificates in a file, given its content and its parsed documents.
fn scan_file(bytes: &[u8], documents: &[Value]) -> Vec<Details> {
    if bytes.starts_with(PEM.as_bytes()) {
        return Details::all_in(bytes);
    }
    documents.iter().flat_map(scan).collect()
}

fn scan_bytes(bytes: &[u8]) -> Vec<Details> {
    scan_file(bytes, &parse(bytes))
}

/// Returns the generated certificates at any depth of a parsed Ignition config, cloud-config,
/// kubeconfig or manifest.
fn scan(value: &Value) -> Vec<Details> {
    let is_skipped = |path: &str| {
        !PKI_FOLDERS.iter().any(|folder| path.starts_with(folder))
            || SKIPPED_ENDINGS.iter().any(|end| path.ends_with(end))
    };
    match value {
        Value::Object(_) if value["path"].as_str().is_some_and(is_skipped) => Vec::new(),
        Value::Object(_) if value["source"].is_string() => ignition::content(value)
            .iter()
            .flat_map(|bytes| scan_bytes(bytes))
            .collect(),
        // In a pointer config, the first entry is the generated one. A user may have added more. Of
        // a cluster's bundle, only the newest CA has to be valid.
        Value::Object(fields) if fields.contains_key("certificateAuthorities") => {
            let bundle = scan(&value["certificateAuthorities"][0]).into_iter();
            Vec::from_iter(bundle.max_by_key(|details| details.not_after))
        }
        // In a kubeconfig, the last CA is the generated one. The others are the router's, which the
        // cluster renews itself.
        Value::Object(fields) if fields.contains_key("certificate-authority-data") => {
            Vec::from_iter(scan(&value["certificate-authority-data"]).pop())
        }
        Value::Object(fields) => fields.values().flat_map(scan).collect(),
        Value::Array(items) => items.iter().flat_map(scan).collect(),
        Value::String(text) if text.starts_with(ENCODED_PEM) => BASE64_STANDARD
            .decode(text)
            .iter()
            .flat_map(|pem| scan_bytes(pem))
            .collect(),
        Value::String(text) if text.starts_with(PEM) => scan_bytes(text.as_bytes()),
        _ => Vec::new(),
    }
}
