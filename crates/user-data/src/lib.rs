//! Describes the files, systemd units and SSH keys of a machine, and writes them as user-data for
//! its first boot: Ignition, cloud-init or a script. This crate knows neither the asset graph nor
//! the install config.
//!
//! Only the names that the manual and the two example programs show are promised to stay. Any other
//! public item may change in any release.
//!
//! ```
//! let mut node = user_data::Node::default();
//! node.file("/etc/motd", 0o644, "Hello\n");
//! assert!(user_data::ignition::render(&node)?.to_string().contains("/etc/motd"));
//! assert!(user_data::cloud_init::render(&node)?.starts_with("#cloud-config\n"));
//! # Ok::<(), user_data::Error>(())
//! ```

pub mod cloud_init;
pub mod contents;
mod gzip;
pub mod ignition;
pub mod iso;
pub mod links;
pub mod mime;
pub mod network;
pub mod quote;
pub mod script;

use std::{borrow::Cow, collections::BTreeMap, path::Path, sync::Arc};

/// Why user-data cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user-data or the account that the user supplied cannot be used.
    #[error("{0}")]
    Input(String),
    /// The user-data that the user supplied has an error at a known line.
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    /// Writing failed for a reason that the user did not cause.
    #[error("cannot write user-data: {0}")]
    Failed(String),
}

/// Wraps a message or a library's error as [`Error::Failed`].
fn failed(error: impl ToString) -> Error {
    Error::Failed(error.to_string())
}

/// The files, systemd units and SSH keys that a machine should have, in no particular format.
#[derive(Clone, Default, Hash)]
pub struct Node {
    /// The machine's host name, which overrides the one from DHCP.
    pub hostname: Option<String>,
    /// The public SSH keys of the image's default account.
    pub ssh_keys: Vec<String>,

    /// The commands that make the files take effect on a machine that has already booted, each as a
    /// list of words. Ignition runs early enough not to need them.
    activation: Vec<Vec<String>>,
    /// The arguments to add to the kernel's command line. Only Ignition applies them.
    pub kernel_arguments: Vec<String>,
    /// The files, by path. Clones share them, since a pool's node is cloned for each host.
    files: BTreeMap<String, Arc<File>>,
    /// The systemd units, by name.
    units: BTreeMap<String, Unit>,
    /// The first path that was given two different files, for [`Node::check`] to report.
    clashing_path: Option<String>,
    /// Whether one of the files is a script that runs the node's commands, so that cloud-init's
    /// `runcmd` must leave them out.
    commands_are_in_script: bool,
}

/// The content and the mode of a file on the machine.
#[derive(Clone, Hash, PartialEq)]
struct File {
    mode: u32,
    content: Vec<u8>,
    /// Whether the content is added to the end of an existing file, instead of replacing it.
    append: bool,
    /// Whether `content` is gzipped, for the machine to decompress.
    is_compressed: bool,
}

impl File {
    fn new(mode: u32, content: impl Into<Vec<u8>>) -> Self {
        Self {
            mode,
            content: content.into(),
            append: false,
            is_compressed: false,
        }
    }

    /// Returns a copy of the file whose content is the gzip data `compressed`.
    fn with_compressed_content(&self, compressed: Vec<u8>) -> Arc<Self> {
        Arc::new(Self {
            append: self.append,
            is_compressed: true,
            ..Self::new(self.mode, compressed)
        })
    }
}

/// The changes to one systemd unit.
#[derive(Clone, Default, Hash)]
struct Unit {
    /// The text of the unit file, or `None` for a unit that the image already has.
    contents: Option<String>,
    enabled: bool,
    masked: bool,
    /// The text of each drop-in, by its file name.
    drop_ins: BTreeMap<String, String>,
}

impl Node {
    /// Adds a file. A different file at the same path is replaced, and [`Node::check`] then fails.
    pub fn file(&mut self, path: impl Into<String>, mode: u32, content: impl Into<Vec<u8>>) {
        self.add(path.into(), File::new(mode, content));
    }

    fn add(&mut self, path: String, file: File) {
        if self.files.get(&path).is_some_and(|first| **first != file) {
            self.clashing_path.get_or_insert_with(|| path.clone());
        }
        self.files.insert(path, file.into());
    }

    /// Fails if two different files were added at one path.
    pub fn check(&self) -> Result<(), Error> {
        match &self.clashing_path {
            Some(path) => Err(failed(format!("two different files are meant for {path}"))),
            None => Ok(()),
        }
    }

    /// Returns whether the node already writes to `path`, to something below it, or to one of its
    /// ancestors. `path` must be absolute and normalized.
    pub fn has_path(&self, path: &str) -> bool {
        let prefix = format!("{}/", path.trim_end_matches('/'));
        let next_file = self.files.range(prefix.clone()..).next();
        let is_below = next_file.is_some_and(|(file, _)| file.starts_with(&prefix));
        let mut ancestors = Path::new(path).ancestors().filter_map(Path::to_str);
        if is_below || ancestors.any(|ancestor| self.files.contains_key(ancestor)) {
            return true;
        }
        let mut others = Vec::from_iter(self.hostname.as_ref().map(|_| "/etc/hostname".into()));
        for (name, unit) in &self.units {
            let unit_path = format!("/etc/systemd/system/{name}");
            others.extend(
                unit.drop_ins
                    .keys()
                    .map(|drop_in| format!("{unit_path}.d/{drop_in}")),
            );
            others.extend((unit.contents.is_some() || unit.masked).then_some(unit_path));
        }
        others
            .iter()
            .any(|other| Path::new(other).starts_with(path) || Path::new(path).starts_with(other))
    }

    /// Adds a command that restarts a service if it is running, so that it reads its new files.
    pub fn restart_if_running(&mut self, unit: &str) {
        let script = "if systemctl -q is-active \"$1\"; then systemctl restart \"$1\"; fi";
        self.activation
            .push(words(["sh", "-c", script, "sh", unit]));
    }

    /// Adds content to the end of a file that the image has.
    pub fn append(&mut self, path: impl Into<String>, mode: u32, content: impl Into<Vec<u8>>) {
        self.add(
            path.into(),
            File {
                append: true,
                ..File::new(mode, content)
            },
        );
    }

    /// Gzips the large files that have been added so far, since platforms limit the size of
    /// user-data. Call it on a pool's node: its clones share the compressed files.
    pub fn compress(&mut self) -> Result<(), Error> {
        for file in self
            .files
            .values_mut()
            .filter(|file| !file.is_compressed && file.content.len() > gzip::MIN_BYTES_TO_COMPRESS)
        {
            *file = file.with_compressed_content(gzip::compress(&file.content)?);
        }
        Ok(())
    }

    /// Undoes [`Node::compress`]. When the user-data is gzipped as a whole, plain files give a
    /// smaller result.
    pub fn decompress(&mut self) -> Result<(), Error> {
        for file in self.files.values_mut().filter(|file| file.is_compressed) {
            *file = Arc::new(File {
                append: file.append,
                ..File::new(file.mode, gzip::decompress(&file.content)?)
            });
        }
        Ok(())
    }

    /// Adds a systemd unit. It is enabled if it has an `[Install]` section.
    pub fn unit(&mut self, name: &str, contents: &str) {
        let unit = self.units.entry(name.into()).or_default();
        (unit.contents, unit.enabled) = (Some(contents.into()), contents.contains("[Install]"));
    }

    /// Enables a unit that the image has.
    pub fn enable(&mut self, name: &str) {
        self.units.entry(name.into()).or_default().enabled = true;
    }

    /// Masks a unit that the image has, so that it never starts.
    pub fn mask(&mut self, name: &str) {
        self.units.entry(name.into()).or_default().masked = true;
    }

    /// Adds a drop-in file to a unit. Every user of the machine can read it, so it must hold no
    /// secret.
    pub fn drop_in(&mut self, unit: &str, name: &str, contents: &str) {
        self.units
            .entry(unit.into())
            .or_default()
            .drop_ins
            .insert(name.into(), contents.into());
    }

    /// Returns every file with its path, followed by the units and drop-ins as files. The formats
    /// other than Ignition have no notion of a unit.
    fn all_files(&self) -> Vec<(Cow<'_, str>, Cow<'_, File>)> {
        let mut files: Vec<_> = self
            .files
            .iter()
            .map(|(path, file)| (Cow::from(path), Cow::Borrowed(&**file)))
            .collect();
        for (name, unit) in &self.units {
            let drop_ins = unit
                .drop_ins
                .iter()
                .map(|(drop_in, text)| (format!("{name}.d/{drop_in}"), text));
            for (path, text) in unit
                .contents
                .iter()
                .map(|text| (name.clone(), text))
                .chain(drop_ins)
            {
                files.push((
                    format!("/etc/systemd/system/{path}").into(),
                    Cow::Owned(File::new(0o644, text.as_str())),
                ));
            }
        }
        files
    }

    /// Returns the commands that a booted machine must run after the files are written: the
    /// activation commands, and then those that mask, enable and start units.
    fn commands(&self) -> Vec<Vec<String>> {
        let mut commands = self.activation.clone();
        for (name, unit) in &self.units {
            if unit.masked {
                commands.push(words(["systemctl", "mask", "--now", name]));
            }
        }
        let enabled: Vec<&str> = self
            .units
            .iter()
            .filter(|(_, unit)| unit.enabled)
            .map(|(name, _)| name.as_str())
            .collect();
        if !enabled.is_empty() {
            commands.push(words(["systemctl", "daemon-reload"]));
            commands.push(words(
                ["systemctl", "enable", "--now", "--no-block"]
                    .into_iter()
                    .chain(enabled),
            ));
        }
        commands
    }
}

fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(String::from).collect()
}

/// A user account to create, with passwordless sudo and one SSH key.
#[derive(Clone, Hash)]
pub struct Account {
    name: String,
    ssh_key: String,
}

impl Account {
    /// Creates an account. Fails if the name is not allowed, or `ssh_key` is not one public key.
    pub fn new(name: &str, ssh_key: &str) -> Result<Self, Error> {
        let ssh_key = ssh_key.trim();
        let is_name = !name.is_empty()
            && name != "default"
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let problem = if !is_name {
            "the account's name may hold only letters, digits, dots, hyphens and underscores, and may not be `default`"
        } else if ssh_key.contains("PRIVATE KEY") {
            "the SSH key is a private key; give the .pub file"
        } else if ssh_key.contains(['\n', '\r']) || !ssh_key.contains(" AAAA") {
            "the SSH key is not one public key on one line; give a .pub file"
        } else {
            return Ok(Self {
                name: name.into(),
                ssh_key: ssh_key.into(),
            });
        };
        Err(Error::Input(problem.into()))
    }
}

/// Returns the size of `bytes` after gzip.
pub fn compressed_size(bytes: &[u8]) -> usize {
    gzip::compress(bytes).map_or(bytes.len(), |compressed| compressed.len())
}
