//! Parses an Ignition config or cloud-init user-data, and lists the files, users and other things
//! that it would create on a machine.

use crate::{Error, cloud_init, gzip, ignition, mime};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use std::collections::BTreeMap;

const UNITS_FOLDER: &str = "/etc/systemd/system";

/// What an Ignition config or cloud-init user-data puts on a machine.
#[derive(Default)]
pub struct Contents {
    /// The files that the user-data writes, by path, including systemd units. If a path occurs
    /// twice, the later file wins. There are also pseudo-files: `bootcmd` and `runcmd` for
    /// cloud-init's commands, and `part-N` for each MIME part that is not a cloud-config.
    pub files: BTreeMap<String, Entry>,
    /// What the user-data sets up besides files, each as a kind and a name, such as `("user",
    /// "core")` or `("enable", "kubelet.service")`. No name holds a secret.
    pub others: Vec<(&'static str, String)>,
}

/// One file that user-data writes.
pub struct Entry {
    /// The file's permission bits.
    pub mode: u32,
    /// The file's decoded content, or `None` if the machine downloads it or it cannot be decoded.
    pub content: Option<Vec<u8>>,
}

/// Returns the items of a JSON array, or an empty slice for any other value.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the text of a string value, or an empty string for any other value. A scalar that
/// [`yaml::freeze`] protected, such as `0644`, is returned in its original spelling.
fn text(value: &Value) -> String {
    yaml::thaw(value.as_str().unwrap_or("")).into()
}

impl Contents {
    /// Reads an Ignition config or cloud-init user-data, which may be gzipped, in base64, or both.
    pub fn of(bytes: &[u8]) -> Result<Self, Error> {
        let mut bytes = BASE64_STANDARD
            .decode(bytes.trim_ascii())
            .unwrap_or_else(|_| bytes.into());
        if gzip::is_compressed(&bytes) {
            bytes = gzip::decompress(&bytes)?;
        }
        let bytes = cloud_init::decompressed(&bytes).unwrap_or(bytes);
        let mut contents = Self::default();
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if json["ignition"].is_object() {
            contents.add_ignition(&ignition::flatten(json));
        } else if mime::is_message(&bytes) || cloud_init::is_config(&bytes) {
            cloud_init::Base::parse(&bytes)?;
            contents.add_cloud_init(&bytes)?;
        } else {
            return Err(Error::Input(
                "is neither an Ignition config nor a cloud-config".into(),
            ));
        }
        Ok(contents)
    }

    fn add(&mut self, path: String, mode: u32, content: Option<Vec<u8>>) {
        self.files.insert(path, Entry { mode, content });
    }

    fn add_ignition(&mut self, config: &Value) {
        for file in items(&config["storage"]["files"]) {
            let resources = [&file["contents"]]
                .into_iter()
                .chain(items(&file["append"]));
            let parts: Option<Vec<_>> = resources
                .filter(|resource| resource["source"].is_string())
                .map(ignition::content)
                .collect();
            let mode = file["mode"].as_u64().and_then(|mode| mode.try_into().ok());
            self.add(
                text(&file["path"]),
                mode.unwrap_or(0o644),
                parts.map(|parts| parts.concat()),
            );
        }
        for unit in items(&config["systemd"]["units"]) {
            let name = text(&unit["name"]);
            if let Some(contents) = unit["contents"].as_str() {
                self.add(
                    format!("{UNITS_FOLDER}/{name}"),
                    0o644,
                    Some(contents.into()),
                );
            }
            for drop_in in items(&unit["dropins"]) {
                let content = drop_in["contents"].as_str().map(Vec::from);
                self.add(
                    format!("{UNITS_FOLDER}/{name}.d/{}", text(&drop_in["name"])),
                    0o644,
                    content,
                );
            }
            for (field, kind) in [("enabled", "enable"), ("mask", "mask")] {
                self.others
                    .extend((unit[field] == true).then(|| (kind, name.clone())));
            }
        }
        for (kind, list, field) in [
            ("folder", "/storage/directories", "/path"),
            ("link", "/storage/links", "/path"),
            ("disk", "/storage/disks", "/device"),
            ("format", "/storage/filesystems", "/device"),
            ("user", "/passwd/users", "/name"),
            ("kernel", "/kernelArguments/shouldExist", ""),
            ("merge", "/ignition/config/merge", "/source"),
        ] {
            for name in config
                .pointer(list)
                .map_or(&[][..], items)
                .iter()
                .filter_map(|item| item.pointer(field))
            {
                self.others.push((
                    kind,
                    if kind == "merge" {
                        without_secrets(&text(name))
                    } else {
                        text(name)
                    },
                ));
            }
        }
    }

    fn add_cloud_init(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let [files, users, boot_commands, run_commands] =
            cloud_init::lists(bytes, ["write_files", "users", "bootcmd", "runcmd"]);
        for file in files {
            let encoding = text(&file["encoding"]);
            let mut content =
                Some(text(&file["content"]).into_bytes()).filter(|_| file["source"].is_null());
            if encoding.contains("b64") || encoding.contains("base64") {
                content = content.and_then(|encoded| {
                    BASE64_STANDARD
                        .decode(
                            encoded
                                .split(u8::is_ascii_whitespace)
                                .collect::<Vec<_>>()
                                .concat(),
                        )
                        .ok()
                });
            }
            if encoding.contains("gz") {
                content = content.and_then(|encoded| gzip::decompress(&encoded).ok());
            }
            // A mode that cannot be read counts as private, so that the file is treated as a
            // secret.
            let mut mode = match &file["permissions"] {
                Value::Null => 0o644,
                Value::Number(number) => {
                    let mode = number.as_u64().and_then(|mode| mode.try_into().ok());
                    mode.unwrap_or(0o600)
                }
                mode => {
                    u32::from_str_radix(text(mode).trim_start_matches("0o"), 8).unwrap_or(0o600)
                }
            };
            let path = text(&file["path"]);
            if file["append"] == true
                && let Some(earlier) = self.files.remove(&path)
            {
                content = earlier.content.zip(content).map(|(a, b)| [a, b].concat());
                // Private content stays private, whatever mode the appending entry has.
                mode &= earlier.mode;
            }
            self.add(path, mode, content);
        }
        for user in users {
            self.others
                .push(("user", text(user.get("name").unwrap_or(&user))));
        }
        // A command may hold a secret, so the commands are listed as a private file.
        for (key, commands) in [("bootcmd", boot_commands), ("runcmd", run_commands)] {
            if !commands.is_empty() {
                self.add(
                    key.into(),
                    0o600,
                    Some(yaml::thaw(&yaml::to_string(&commands)?).as_bytes().into()),
                );
            }
        }
        if mime::is_message(bytes) {
            for (number, part) in (1..).zip(mime::leaves(bytes)?) {
                if !cloud_init::is_config(&part.body) {
                    let mode = if part.content_type == "application/node.eks.aws" {
                        0o644
                    } else {
                        0o600
                    };
                    self.add(format!("part-{number}"), mode, Some(part.body));
                }
            }
        }
        Ok(())
    }
}

/// Returns a URL without its credentials and its query, so that it is safe to print. A data URL
/// becomes the text "an embedded config", since all of it may be secret.
fn without_secrets(url: &str) -> String {
    match url
        .split_once("://")
        .filter(|(scheme, _)| !scheme.contains(':'))
    {
        Some((scheme, rest)) => format!(
            "{scheme}://{}",
            rest.split('?')
                .next()
                .and_then(|rest| rest.rsplit('@').next())
                .unwrap_or("")
        ),
        None => "an embedded config".into(),
    }
}
