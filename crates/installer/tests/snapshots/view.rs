//! Turns a rendered directory into text that a reviewer can read and that is the same on every run.
//! Encodings are undone, and keys, certificates and embedded scripts are replaced by their names.

use crate::case::Case;
use base64::prelude::*;
use regex_lite::{Captures, Regex};
use serde_json::Value;
use std::{collections::BTreeMap, fs, io::Read, os::unix::fs::PermissionsExt, sync::LazyLock};

static BASE64: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Za-z0-9+/]{24,}={0,2}").unwrap());
static PEM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("-----BEGIN ([A-Z ]+)-----[^-]+-----END [A-Z ]+-----").unwrap());
static HASHES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(sha512-|sha256:)[0-9a-f]{64,}").unwrap());
static RECORD_PARTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""parts":\{[^}]*"#).unwrap());
static PART_HASH: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9a-f]{12}").unwrap());
static SSH_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("ecdsa-sha2-nistp256 [A-Za-z0-9+/=]+").unwrap());

/// Returns the readable form of each output, by path. Each file that an Ignition config writes gets
/// a separate entry, under the key `OUTPUT: PATH`.
pub(crate) fn of_directory(case: &Case) -> BTreeMap<String, String> {
    let viewer = Viewer::new(case);
    let mut view = BTreeMap::new();
    for path in case.outputs() {
        let mut text = case.read(&path);
        if path.ends_with(".ign") {
            text = viewer.split_ignition(&path, &text, &mut view);
        } else if let Some(inside) = user_data::cloud_init::decompressed(text.as_bytes()) {
            text = format!("(compressed)\n{}", String::from_utf8(inside).unwrap());
        } else if let Some(plain) = path.strip_suffix(".b64") {
            assert_eq!(
                BASE64_STANDARD.decode(&text).unwrap(),
                case.read(plain).as_bytes()
            );
            text = format!("({plain} in base64)");
        }
        let mode = fs::metadata(case.path().join(&path))
            .unwrap()
            .permissions()
            .mode();
        let note = if mode & 0o077 == 0 { "(secret)\n" } else { "" };
        view.insert(path, format!("{note}{}", viewer.readable(&text)));
    }
    view
}

/// Knows the random and the lengthy texts of one directory, and the names to show for them.
struct Viewer {
    /// The name of each key and certificate, by its PEM without white space.
    pem_names: BTreeMap<String, String>,
    /// Other texts to replace, such as tokens and embedded scripts, each with its name. The longest
    /// comes first, since it may contain a shorter one.
    known: Vec<(String, String)>,
    /// The path of each manifest, by its text.
    manifests: BTreeMap<String, String>,
}

impl Viewer {
    fn new(case: &Case) -> Self {
        let mut viewer = Self {
            pem_names: BTreeMap::new(),
            known: Vec::new(),
            manifests: BTreeMap::new(),
        };
        viewer.add_names("ca.crt of the inputs", &case.read("ca.crt").into());
        let secrets: Value = case.read("state/secrets.json").parse().unwrap();
        for (name, entry) in secrets["identity"].as_object().unwrap() {
            viewer.add_names(name, entry);
        }
        for folder in [
            "aks",
            "bootstrap",
            "bootstrap/bin",
            "bootstrap/units",
            "eks",
            "linux",
            "windows",
        ] {
            for (name, text) in embedded::node_files(folder).unwrap() {
                let path = format!("assets/nodes/{folder}/{name}");
                let lines = text.split_inclusive('\n').map(str::trim_start);
                let bare: String = lines.filter(|line| !line.starts_with("# ")).collect();
                if bare != text {
                    viewer
                        .known
                        .push((bare, format!("{path}, without comments")));
                }
                viewer.known.push((text.into(), path));
            }
        }
        viewer
            .known
            .sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        for path in case
            .outputs()
            .into_iter()
            .filter(|path| path.starts_with("manifests/") || path.starts_with("openshift/"))
        {
            viewer.manifests.insert(case.read(&path), path);
        }
        viewer
    }

    /// Records a name for each string in an entry of the identity.
    fn add_names(&mut self, name: &str, entry: &Value) {
        match entry {
            Value::String(pem) if pem.starts_with("-----") => {
                self.pem_names.insert(
                    without_white_space(pem.trim()),
                    format!("{name}{}", describe_certificate(pem)),
                );
            }
            Value::String(text) => self.known.push((text.clone(), name.into())),
            _ => {
                for (field, value) in entry.as_object().unwrap() {
                    self.add_names(&format!("{name}, {field}"), value);
                }
            }
        }
    }

    /// Moves each file of an Ignition config into `view`, and returns the rest of the config.
    fn split_ignition(
        &self,
        output: &str,
        text: &str,
        view: &mut BTreeMap<String, String>,
    ) -> String {
        let whole: Value = text.parse().unwrap();
        let mut config = user_data::ignition::flatten(whole.clone());
        let note = if config == whole {
            ""
        } else {
            "(compressed)\n"
        };
        let files = config.pointer_mut("/storage/files").map(Value::take);
        for mut file in files
            .iter()
            .flat_map(|files| files.as_array().unwrap().clone())
        {
            let resource = if file["append"].is_null() {
                &mut file["contents"]
            } else {
                &mut file["append"][0]
            };
            let content =
                String::from_utf8(user_data::ignition::content(resource).unwrap()).unwrap();
            resource.as_object_mut().unwrap().remove("source");
            let path = file.as_object_mut().unwrap().remove("path").unwrap();
            let content = match self.manifests.get(&content) {
                Some(manifest) => format!("<{manifest}>"),
                None => self.readable(&content),
            };
            view.insert(
                format!("{output}: {}", path.as_str().unwrap()),
                format!("{file}\n{content}"),
            );
        }
        for unit in config
            .pointer_mut("/systemd/units")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            if let Some(Value::String(contents)) = unit.get_mut("contents") {
                *contents = self.readable(contents);
            }
        }
        format!("{note}{config:#}")
    }

    /// Returns a text with its known parts replaced by their names, its hashes hidden and its
    /// base64 decoded.
    fn readable(&self, text: &str) -> String {
        let mut text = PEM
            .replace_all(text, |found: &Captures| self.name_pem(&found[0], &found[1]))
            .into_owned();
        for (known, name) in &self.known {
            text = text.replace(known, &format!("<{name}>"));
            text = text.replace(&known.replace('\'', r"'\''"), &format!("<{name}>"));
            // In cloud-init's `write_files`, the text is an indented block.
            let indented: Vec<String> = known
                .lines()
                .map(|line| format!("    {line}").trim_end().into())
                .collect();
            if indented.len() > 1 {
                text = text.replace(&indented.join("\n"), &format!("    <{name}>"));
                text = text.replace(
                    &known
                        .lines()
                        .map(|line| format!("    {line}\n"))
                        .collect::<String>(),
                    &format!("    <{name}>\n"),
                );
            }
        }
        let text = HASHES.replace_all(&text, "$1<hash>");
        let text = RECORD_PARTS.replace_all(&text, |found: &Captures| {
            PART_HASH.replace_all(&found[0], "<hash>").into_owned()
        });
        let text = SSH_KEY.replace_all(&text, "<generated SSH key>");
        let text = BASE64.replace_all(&text, |found: &Captures| match decoded(&found[0]) {
            Some(plain) => format!("<base64: {}>", self.readable(&plain)),
            None => found[0].into(),
        });
        text.into_owned()
    }

    /// Returns the placeholder for a PEM block, with its label and its name in the identity.
    fn name_pem(&self, pem: &str, label: &str) -> String {
        // OpenShift's files say RSA PUBLIC KEY where the identity says PUBLIC KEY.
        let key = without_white_space(&pem.replace("RSA PUBLIC", "PUBLIC"));
        format!(
            "<{label}: {}>",
            self.pem_names.get(&key).map_or("unknown", String::as_str)
        )
    }
}

/// Removes white space and escaped line ends, so that a PEM block is recognized however it is
/// indented or quoted.
fn without_white_space(pem: &str) -> String {
    pem.replace(r"\n", "").split_whitespace().collect()
}

/// Decodes base64, and decompresses the result if it is gzip. Returns `None` unless that gives
/// text.
fn decoded(encoded: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let mut text = String::new();
    if flate2::read::GzDecoder::new(bytes.as_slice())
        .read_to_string(&mut text)
        .is_ok()
    {
        return Some(text);
    }
    String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
}

/// Returns a certificate's subject, issuer, expiry, uses and names. The result is empty if the PEM
/// is not a certificate.
fn describe_certificate(pem: &str) -> String {
    let Ok((_, block)) = x509_parser::pem::parse_x509_pem(pem.as_bytes()) else {
        return String::new();
    };
    let Ok(certificate) = block.parse_x509() else {
        return String::new();
    };
    let mut text = format!(
        "; {}; by {}; until {}",
        certificate.subject(),
        certificate.issuer(),
        certificate.validity().not_after
    );
    if let Some(usage) = certificate.extended_key_usage().unwrap() {
        text += &format!(
            "; client {}, server {}",
            usage.value.client_auth, usage.value.server_auth
        );
    }
    if let Some(names) = certificate.subject_alternative_name().unwrap() {
        for name in &names.value.general_names {
            text += &format!("; {name}");
        }
    }
    text
}
