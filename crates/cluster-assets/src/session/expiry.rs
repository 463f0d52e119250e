//! Finds the first of our certificates to expire, in the files as they are shipped.

use crate::foundation::{groups::HAS_CERTIFICATES, parallel};
use asset_graph::{Diagnostic, FileReport, Outcome, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use pki::Details;
use serde_json::Value;
use user_data::{cloud_init, ignition};

/// `-----BEGIN CERT` in base64.
const ENCODED_PEM: &str = "LS0tLS1CRUdJTiBDRVJU";
/// Where our certificates are in a node's files. Those elsewhere are the user's.
const PKI_FOLDERS: [&str; 3] = [
    "/opt/openshift/tls/",
    "/opt/openshift/auth/",
    "/etc/kubernetes/pki/",
];

/// When a certificate expires.
#[derive(Debug, Clone)]
pub struct Expiry {
    /// Its last moment.
    pub time: Timestamp,
    /// Its name.
    pub common_name: String,
    /// The file that ships it.
    pub path: String,
}

impl Expiry {
    /// The first of our certificates to expire, in one version of the files.
    pub fn first(outcome: &Outcome, version: fn(&FileReport) -> Option<&[u8]>) -> Option<Self> {
        let files = outcome.files.iter();
        let files: Vec<_> = files
            .filter(|file| file.has_label(HAS_CERTIFICATES))
            .collect();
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

    /// Renewal replaces every certificate of ours, so an expired one is held in place by an edit.
    pub(crate) fn check(first: Option<&Self>, now: Timestamp) -> Result<()> {
        let Some(Self {
            time,
            common_name,
            path,
        }) = first.filter(|first| first.time < now)
        else {
            return Ok(());
        };
        let problem = format!(
            "would ship {common_name}, which expired on {time}; an edit keeps it \
             there"
        );
        Err(
            Diagnostic::error(problem, format!("run: installer reset {path}"))
                .in_file(path)
                .into(),
        )
    }
}

/// The last moment and the name of the first to expire.
fn first_in(content: &[u8]) -> Option<(Timestamp, String)> {
    if let Some(expiry) = token_expiry(content) {
        return Some((expiry, "the bootstrap token".into()));
    }
    let first = scan_bytes(content)
        .into_iter()
        .min_by_key(|details| details.not_after)?;
    Some((first.not_after, first.common_name))
}

/// When the Secret of a bootstrap token expires, if the file is one.
fn token_expiry(content: &[u8]) -> Option<Timestamp> {
    let text = yaml::decode(content)
        .ok()
        .filter(|text| text.contains("type: bootstrap.kubernetes.io/token"))?;
    let secret = yaml::documents(&text).ok()?.pop()?;
    let time = BASE64_STANDARD
        .decode(secret["data"]["expiration"].as_str()?)
        .ok()?;
    str::from_utf8(&time).ok()?.parse().ok()
}

fn scan_bytes(bytes: &[u8]) -> Vec<Details> {
    if bytes.starts_with(b"-----BEGIN") {
        return Details::all_in(bytes);
    }
    let inside = cloud_init::decompressed(bytes);
    let bytes = inside.as_deref().unwrap_or(bytes);
    let as_yaml = || {
        yaml::decode(bytes)
            .and_then(|text| yaml::documents(&text))
            .map(Value::from)
            .ok()
    };
    let value = serde_json::from_slice(bytes)
        .ok()
        .or_else(as_yaml)
        .filter(|value: &Value| !value[0].is_string());
    value.iter().flat_map(scan).collect()
}

fn scan(value: &Value) -> Vec<Details> {
    let holds_none_of_ours = |path: &str| {
        !PKI_FOLDERS.iter().any(|folder| path.starts_with(folder))
            || ["cloud-ca-cert.pem", ".key", ".pub"]
                .iter()
                .any(|end| path.ends_with(end))
    };
    match value {
        Value::Object(_) if value["path"].as_str().is_some_and(holds_none_of_ours) => Vec::new(),
        Value::Object(_) if value["source"].is_string() => ignition::content(value)
            .iter()
            .flat_map(|bytes| scan_bytes(bytes))
            .collect(),
        // The first authority of a pointer is ours; a user may have added more.
        Value::Object(fields) if fields.contains_key("certificateAuthorities") => {
            scan(&value["certificateAuthorities"][0])
        }
        // A kubeconfig's last authority is ours. The router's come first, and the cluster renews them.
        Value::Object(fields) if fields.contains_key("certificate-authority-data") => {
            Vec::from_iter(scan(&value["certificate-authority-data"]).pop())
        }
        Value::Object(fields) => fields.values().flat_map(scan).collect(),
        Value::Array(items) => parallel::map(items, scan).into_iter().flatten().collect(),
        Value::String(text) if text.starts_with(ENCODED_PEM) => BASE64_STANDARD
            .decode(text)
            .iter()
            .flat_map(|pem| scan_bytes(pem))
            .collect(),
        Value::String(text) if text.starts_with("-----BEGIN") => scan_bytes(text.as_bytes()),
        _ => Vec::new(),
    }
}
