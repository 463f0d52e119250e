//! Splits user-data into the files that it embeds and its remaining fields, so that two versions
//! can be compared piece by piece.

use crate::{
    cloud_init,
    contents::{Contents, Entry},
    gzip, ignition, iso, mime,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// The mode of an embedded file that has no mode of its own, and is not secret by its nature.
const PUBLIC: u32 = 0o644;
/// The mode of an embedded file that has no mode of its own, and may hold anything.
const PRIVATE: u32 = 0o600;
/// The fields of an Ignition resource that hold its content.
const SOURCE_FIELDS: [&str; 2] = ["source", "compression"];
/// The files in a NoCloud image, and the guestinfo properties, that only describe the machine.
const DESCRIPTIONS: [&str; 3] = ["meta-data", "network-config", "guestinfo.metadata"];

/// The field that holds the first line of a cloud-config, which tells cloud-init how to read it.
pub const HEADER_FIELD: &str = "(header)";
/// The field that lists the content types of the parts of a MIME message.
pub const PART_TYPES_FIELD: &str = "(part types)";

/// The pieces of an Ignition config, cloud-init user-data, NoCloud image or guestinfo file.
#[derive(Default)]
pub struct Unpacked {
    /// The embedded files, by their path on the machine or their name in the image.
    pub files: BTreeMap<String, Entry>,
    /// The settings that remain once the content of `files` is taken out.
    pub fields: Map<String, Value>,
    /// Whether `files` only carry user-data to the machine, as those of an image do.
    pub is_medium: bool,
}

impl Unpacked {
    /// Splits `bytes`, which may be gzipped or in base64. Returns `None` for any other format.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let mut unpacked = Self::default();
        if let Some(files) = iso::files(bytes) {
            for (name, content) in files {
                unpacked.add_to_medium(name, content.into());
            }
            return Some(unpacked);
        }
        let plain = decoded(bytes);
        match serde_json::from_slice(&plain) {
            Ok(Value::Object(properties)) if is_guestinfo(&properties) => {
                unpacked.add_guestinfo(properties);
            }
            json => {
                unpacked.files = Contents::of(bytes).ok()?.files;
                match json {
                    Ok(config) => unpacked.add_ignition(ignition::flatten(config)),
                    Err(_) => unpacked.add_cloud_init(&plain)?,
                }
            }
        }
        Some(unpacked)
    }

    fn add(&mut self, name: String, mode: u32, content: Vec<u8>) {
        let content = Some(content);
        self.files.insert(name, Entry { mode, content });
    }

    fn add_to_medium(&mut self, name: String, content: Vec<u8>) {
        let is_description = DESCRIPTIONS.contains(&name.as_str());
        self.add(name, if is_description { PUBLIC } else { PRIVATE }, content);
        self.is_medium = true;
    }

    fn add_guestinfo(&mut self, properties: Map<String, Value>) {
        for (name, value) in properties {
            match value.as_str().filter(|_| !name.ends_with(".encoding")) {
                Some(text) => self.add_to_medium(name, decoded(text.as_bytes())),
                None => drop(self.fields.insert(name, value)),
            }
        }
    }

    /// Whether `files` has the content of `file`, an item of `storage.files` or `write_files`.
    fn has_content_of(&self, file: &Value) -> bool {
        let entry = file["path"].as_str().and_then(|path| self.files.get(path));
        entry.is_some_and(|entry| entry.content.is_some())
    }

    fn add_ignition(&mut self, mut config: Value) {
        for file in items(config.pointer_mut("/storage/files")) {
            if !self.has_content_of(file) {
                continue;
            }
            for resource in items(file.get_mut("append")) {
                remove(resource, &SOURCE_FIELDS);
            }
            if let Some(resource) = file.get_mut("contents") {
                remove(resource, &SOURCE_FIELDS);
                if resource.as_object().is_some_and(Map::is_empty) {
                    remove(file, &["contents"]);
                }
            }
        }
        for unit in items(config.pointer_mut("/systemd/units")) {
            remove(unit, &["contents"]);
            for drop_in in items(unit.get_mut("dropins")) {
                remove(drop_in, &["contents"]);
            }
        }
        let authorities = config.pointer_mut("/ignition/security/tls/certificateAuthorities");
        if let Some(Value::Array(authorities)) = authorities {
            let mut bundle = Vec::new();
            authorities.retain(|ca| {
                ignition::content(ca)
                    .map(|pem| bundle.extend(pem))
                    .is_none()
            });
            self.add(
                "ignition.security.tls.certificateAuthorities".into(),
                PUBLIC,
                bundle,
            );
        }
        if let Value::Object(fields) = config {
            self.fields = fields;
        }
    }

    /// Adds the fields of each cloud-config in `bytes`. A part that is not plain YAML, such as a
    /// Jinja template with statements, is added as a private file.
    fn add_cloud_init(&mut self, bytes: &[u8]) -> Option<()> {
        let bodies = if mime::is_message(bytes) {
            let parts = mime::leaves(bytes).ok()?;
            let types = parts.iter().map(|part| part.content_type.to_string());
            self.fields.insert(PART_TYPES_FIELD.into(), types.collect());
            Vec::from_iter(parts.into_iter().map(|part| part.body))
        } else {
            vec![bytes.into()]
        };
        for (number, body) in (1..).zip(bodies) {
            if !cloud_init::is_config(&body) {
                continue;
            }
            let documents = yaml::documents(&String::from_utf8_lossy(&body));
            let Some(mut config) = documents.ok().and_then(|mut all| all.pop()) else {
                self.add(format!("part-{number}"), PRIVATE, body);
                continue;
            };
            remove(&mut config, &["bootcmd", "runcmd"]);
            for file in items(config.get_mut("write_files")) {
                if self.has_content_of(file) {
                    remove(file, &["content", "encoding"]);
                }
            }
            let text = String::from_utf8_lossy(&body);
            let header = text.trim_start().lines().next().unwrap_or_default();
            let mut fields = std::mem::take(config.as_object_mut()?);
            fields.insert(HEADER_FIELD.into(), header.trim_end().into());
            for (key, value) in fields {
                let is_repeated = self.fields.contains_key(&key);
                let key = if is_repeated {
                    format!("{key}[part-{number}]")
                } else {
                    key
                };
                self.fields.insert(key, value);
            }
        }
        Some(())
    }
}

/// Returns `bytes` without any base64 and gzip encoding around them.
fn decoded(bytes: &[u8]) -> Vec<u8> {
    let mut plain = BASE64_STANDARD
        .decode(bytes.trim_ascii())
        .unwrap_or_else(|_| bytes.into());
    if gzip::is_compressed(&plain) {
        plain = gzip::decompress(&plain).unwrap_or(plain);
    }
    cloud_init::decompressed(&plain).unwrap_or(plain)
}

fn is_guestinfo(properties: &Map<String, Value>) -> bool {
    properties.keys().any(|name| name.starts_with("guestinfo."))
}

/// Returns the items of a JSON array, or no items for any other value.
fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

fn remove(object: &mut Value, keys: &[&str]) {
    if let Value::Object(fields) = object {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
}
