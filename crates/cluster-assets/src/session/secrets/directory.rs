//! Collects an install directory's secrets from its files as they are on the disk.
//!
//! Nothing is generated and no lock is taken, so this works in a directory that is broken or in
//! use. A file that cannot be read is passed over.

use super::{
    censor::SHORT_LENGTH,
    known::{PEM_LINE_LENGTH, SecretTexts, is_pem_body},
    patterns::first_value,
    redactor::Redactor,
    shapes::Shapes,
    values,
};
use crate::{foundation::identity::public_identity, shared::manifests::split::secret_entries};
use asset_graph::{Error, Result};
use install_config::{FILE_NAME, Loaded};
use serde_json::Value;
use std::{collections::BTreeMap, path::Path};
use user_data::contents::Contents;
use walkdir::WalkDir;

/// The folders whose files may hold Secrets.
const MANIFEST_FOLDERS: [&str; 2] = ["manifests", "openshift"];
/// The folders with the files that machines boot from, and the ending of those files' names.
const BOOT_FILES: [(&str, &str); 3] = [(".", ".ign"), ("hosts", ""), ("user-data", "")];

/// The secrets that have been found so far.
pub(in crate::session) struct DirectorySecrets {
    shapes: Shapes,
    texts: SecretTexts,
}

impl DirectorySecrets {
    /// Reads the secrets in the config, the manifests, `auth/` and the boot files of `dir`.
    pub(in crate::session) fn read(dir: &Path, loaded: &Loaded) -> Result<Self> {
        let mut secrets = Self {
            shapes: Shapes::new().map_err(Error::failed)?,
            texts: SecretTexts::default(),
        };
        for secret in loaded.real_secrets() {
            secrets.texts.add(secret);
        }
        // The loader knows no secret of a config that it cannot parse.
        secrets.add_settings(&yaml::read_file(&dir.join(FILE_NAME)).unwrap_or_default());
        for file in loaded.references.iter().filter(|file| file.is_secret) {
            secrets.add_private_file("", &yaml::read_file(&file.path).unwrap_or_default());
        }
        for bytes in files_in(&dir.join("auth"), "") {
            secrets.add_private_file("", &bytes);
        }
        for folder in MANIFEST_FOLDERS {
            for bytes in files_in(&dir.join(folder), "") {
                secrets.add_manifest(&bytes);
                secrets.add_machine_configs(&bytes);
            }
        }
        for (folder, ending) in BOOT_FILES {
            for bytes in files_in(&dir.join(folder), ending) {
                secrets.add_boot_file(&bytes);
            }
        }
        Ok(secrets)
    }

    /// Adds the secret entries of a secrets file.
    pub(in crate::session) fn add_identity(&mut self, identity: &BTreeMap<String, Value>) {
        let public = public_identity();
        for (name, entry) in identity {
            if !name.ends_with(".crt") && !public.contains(name) {
                self.texts.add_value(entry);
                self.add_lines_of_keys(entry["private"].as_str().unwrap_or_default());
            }
        }
    }

    /// Adds the secret values of the Secrets in a manifest. The Ignition config with which machines ask
    /// for their own is left out, since errors must be able to name its URL.
    pub(in crate::session) fn add_manifest(&mut self, bytes: &[u8]) {
        for (name, value) in secret_entries(bytes) {
            if value.contains("\"auths\"") {
                self.texts.add(&value);
            } else if !value.contains("\"ignition\"") {
                self.add_settings(value.as_bytes());
                self.add_lines_of_keys(&value);
                for secret in values::of_secret_entry(&name, &value) {
                    self.texts.add(&secret);
                    // A key that is too long to be searched for is found by its start.
                    let start = secret.get(..PEM_LINE_LENGTH);
                    self.texts
                        .0
                        .extend(start.filter(|start| is_pem_body(start)).map(String::from));
                }
            }
        }
    }

    /// Adds the secrets in the files and units of the MachineConfigs in a manifest.
    fn add_machine_configs(&mut self, bytes: &[u8]) {
        let text = yaml::decode(bytes).unwrap_or_default();
        if !text.contains("MachineConfig") {
            return;
        }
        for document in yaml::documents(&text).unwrap_or_default() {
            let config = document["spec"]["config"].to_string();
            self.add_boot_file(config.as_bytes());
            let files = Contents::of(config.as_bytes()).unwrap_or_default().files;
            for file in files.into_values() {
                self.add_settings(&file.content.unwrap_or_default());
            }
        }
    }

    /// Adds the values of a text's settings that have a name such as `password`.
    pub(in crate::session) fn add_settings(&mut self, bytes: &[u8]) {
        let text = yaml::decode(bytes).unwrap_or_default();
        let first_line = text.lines().next().unwrap_or_default();
        let is_python = first_line.starts_with("#!") && first_line.contains("python");
        for place in self.shapes.values_of_settings(&text) {
            // In Python, a bare word after ` = ` is code, as in `token = response`.
            let is_code = is_python && text[..place.start].ends_with(" = ");
            let value = text[place].split(" #").next().unwrap_or_default().trim();
            // A script's variable, a path and `{file://PATH}` only say where a secret is.
            if is_code || value.len() < SHORT_LENGTH || value.starts_with(['$', '/', '{']) {
                continue;
            }
            // In a connection string, the settings that follow are no secrets by themselves.
            let first = first_value(value);
            if first != value {
                self.texts.add_whole(value);
            }
            if first.len() >= SHORT_LENGTH {
                self.texts.add(first);
            }
        }
    }

    /// Adds the secrets in the files that Ignition or cloud-init would write.
    fn add_boot_file(&mut self, bytes: &[u8]) {
        for (path, file) in Contents::of(bytes).unwrap_or_default().files {
            let content = file.content.unwrap_or_default();
            self.add_manifest(&content);
            let is_private = file.mode & 0o004 == 0;
            if is_private && !content.starts_with(b"#!") {
                self.add_private_file(&path, &content);
            }
        }
    }

    /// Adds the secret settings of a file, and all of it if it is a single line or a pull secret.
    /// `path` is its place on a machine, or empty if it has none.
    fn add_private_file(&mut self, path: &str, bytes: &[u8]) {
        self.add_settings(bytes);
        let text = yaml::decode(bytes).unwrap_or_default();
        let text = text.trim();
        self.add_lines_of_keys(text);
        let is_one_line = !text.contains('\n') && !text.starts_with(['{', '[']);
        let is_password =
            is_one_line && text.len() >= SHORT_LENGTH && !values::is_public_line(path, text);
        if is_password || text.contains("\"auths\"") {
            self.texts.add(text);
        }
    }

    /// Adds each line of each private key in `text`. By chance a line may not look random: the last
    /// one is short, and any may have too few capitals once it is in base64 again.
    fn add_lines_of_keys(&mut self, text: &str) {
        let mut is_in_key = false;
        for line in text.lines().map(str::trim) {
            if line.contains("-----") {
                is_in_key = line.contains("-----BEGIN") && line.ends_with("PRIVATE KEY-----");
            } else if is_in_key && line.len() >= SHORT_LENGTH {
                self.texts.add_whole(line);
            }
        }
    }

    /// Returns a redactor that knows these secrets.
    pub(in crate::session) fn into_redactor(self) -> Result<Redactor> {
        Redactor::new(self.shapes, &self.texts)
    }
}

/// Returns the content of each readable file directly in `folder` whose name has this `ending`.
fn files_in(folder: &Path, ending: &'static str) -> impl Iterator<Item = Vec<u8>> + use<> {
    let entries = WalkDir::new(folder).max_depth(1).follow_links(true);
    let entries = entries.into_iter().flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .filter(move |entry| entry.file_name().to_string_lossy().ends_with(ending))
        .filter_map(|entry| yaml::read_file(entry.path()).ok())
}
