//! Describes the files, systemd units and SSH keys of a machine, and writes them as user-data for
//! its first boot: Ignition, cloud-init or a script. This crate depends on neither the
//! `asset-graph` nor the `install-config` crate.
//!
//! The stable API is limited to the items that appear in the manual or in the two example programs
//! (`site.rs` in `asset-graph`, and `banner.rs` in `cluster-assets`). Other items may change.
//!
//! ```
//! let mut node = user_data::Node::default();
//! node.file("/etc/motd", 0o644, "Hello\n");
//! assert!(user_data::ignition::render(&node)?.to_string().contains("/etc/motd"));
//! assert!(user_data::cloud_init::render(&node)?.starts_with("#cloud-config\n"));
//! # Ok::<(), user_data::Error>(())
//! ```

pub mod accounts;
pub mod cloud_init;
pub mod contents;
mod gzip;
pub mod ignition;
pub mod iso;
pub mod links;
pub mod live_iso;
pub mod mime;
pub mod network;
pub mod problem;
pub mod quote;
pub mod script;
pub mod shape;
pub mod unpack;

use std::{borrow::Cow, collections::BTreeMap, path::Path, sync::Arc};

/// Why user-data cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user's own input is invalid: a user-data file, or an account's name or SSH key. Holds
    /// the message.
    #[error("{0}")]
    Input(String),
    /// The user's own user-data file has an error at a known line.
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    /// Generating user-data failed for an internal reason, not because of the user's input.
    #[error("cannot write user-data: {0}")]
    Failed(String),
}

/// Wraps a message or a library's error as [`Error::Failed`].
fn failed(error: impl ToString) -> Error {
    Error::Failed(error.to_string())
}

/// The files, systemd units and SSH keys that a machine should have. It can be written as Ignition,
/// cloud-init or a script.
#[derive(Clone, Default, Hash)]
pub struct Node {
    /// The machine's host name, which overrides the one from DHCP.
    pub hostname: Option<String>,
    /// The public SSH keys to authorize for the OS image's default user.
    pub ssh_keys: Vec<String>,

    /// The commands that make the written files take effect on a machine that has already booted,
    /// such as restarting a service. Each is a program and its arguments. Ignition runs early
    /// enough not to need them.
    activation: Vec<Vec<String>>,
    /// The arguments to add to the kernel's command line. They are ignored in every output format
    /// but Ignition.
    pub kernel_arguments: Vec<String>,
    /// The files to write on the machine, by path. They are in `Arc`s because one `Node` is cloned
    /// for every host of a machine pool.
    files: BTreeMap<String, Arc<File>>,
    /// The systemd units, by name.
    units: BTreeMap<String, Unit>,
    /// The first path at which two different files were added, if any. [`Node::check`] reports it.
    clashing_path: Option<String>,
    /// Whether the machine's setup commands have been put in a script among its files. If so, they
    /// are left out of cloud-init's `runcmd`.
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

/// A file as a machine has it on its disk.
pub struct PlainFile {
    /// The absolute path.
    pub path: String,
    /// The permission bits.
    pub mode: u32,
    /// The content, not compressed.
    pub content: Vec<u8>,
}

/// The settings for one systemd unit on the machine: its unit file, its drop-ins, and whether to
/// enable or mask it.
#[derive(Clone, Default, Hash)]
struct Unit {
    /// The text of the unit file, or `None` for a unit that the OS image already has.
    contents: Option<String>,
    enabled: bool,
    masked: bool,
    /// The text of each drop-in, by its file name.
    drop_ins: BTreeMap<String, String>,
}

impl Node {
    /// Adds a file to write on the machine. If a different file was already added at `path`, it is
    /// replaced, and [`Node::check`] will fail.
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
            Some(path) => Err(failed(format!(
                "two different files would be written to {path}"
            ))),
            None => Ok(()),
        }
    }

    /// Returns whether `path` would collide with a file that this `Node` already writes: one at
    /// `path`, below it, or at one of its ancestors. `path` must be absolute and normalized.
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

    /// Adds a setup command that restarts the systemd service `unit` if it is running, so that it
    /// reads the newly written files.
    pub fn restart_if_running(&mut self, unit: &str) {
        let script = "if systemctl -q is-active \"$1\"; then systemctl restart \"$1\"; fi";
        self.activation
            .push(words(["sh", "-c", script, "sh", unit]));
    }

    /// Makes the machine append `content` to the file at `path`, instead of replacing that file.
    pub fn append(&mut self, path: impl Into<String>, mode: u32, content: impl Into<Vec<u8>>) {
        self.add(
            path.into(),
            File {
                append: true,
                ..File::new(mode, content)
            },
        );
    }

    /// Gzips each large file added so far, since platforms limit the size of user-data. Call it
    /// before cloning the `Node` for each host, so that the clones share the compressed files.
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

    /// Decompresses the files that [`Node::compress`] gzipped. Use it before gzipping the user-data
    /// as a whole, since plain files then give a smaller result.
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

    /// Enables a systemd unit, such as one that comes with the OS image.
    pub fn enable(&mut self, name: &str) {
        self.units.entry(name.into()).or_default().enabled = true;
    }

    /// Masks a systemd unit of the OS image, so that it never starts.
    pub fn mask(&mut self, name: &str) {
        self.units.entry(name.into()).or_default().masked = true;
    }

    /// Adds the drop-in file `name` to the systemd unit `unit`. Every user of the machine can read
    /// the file, so `contents` must hold no secret.
    pub fn drop_in(&mut self, unit: &str, name: &str, contents: &str) {
        self.units
            .entry(unit.into())
            .or_default()
            .drop_ins
            .insert(name.into(), contents.into());
    }

    /// Adds the files, units and activation commands of `other`, as if they had been added to this
    /// `Node` directly.
    pub fn merge(&mut self, other: Self) {
        self.clashing_path = self.clashing_path.take().or(other.clashing_path);
        for (path, file) in other.files {
            self.add(path, Arc::unwrap_or_clone(file));
        }
        for (name, added) in other.units {
            let unit = self.units.entry(name).or_default();
            unit.contents = added.contents.or(unit.contents.take());
            unit.enabled |= added.enabled;
            unit.masked |= added.masked;
            unit.drop_ins.extend(added.drop_ins);
        }
        self.activation.extend(other.activation);
    }

    /// Returns the path of every file to write, units and drop-ins included.
    pub fn paths(&self) -> Vec<String> {
        let files = self.all_files().into_iter();
        files.map(|(path, _)| path.into()).collect()
    }

    /// Returns every file that replaces what the machine has at its path, units and drop-ins
    /// included. What [`Node::append`] has added is left out.
    pub fn plain_files(&self) -> Result<Vec<PlainFile>, Error> {
        let mut files = Vec::new();
        for (path, file) in self.all_files() {
            if file.append {
                continue;
            }
            files.push(PlainFile {
                path: path.into(),
                mode: file.mode,
                content: if file.is_compressed {
                    gzip::decompress(&file.content)?
                } else {
                    file.into_owned().content
                },
            });
        }
        Ok(files)
    }

    /// Returns the names of the systemd units to enable.
    pub fn enabled_units(&self) -> impl Iterator<Item = &str> {
        let enabled = self.units.iter().filter(|(_, unit)| unit.enabled);
        enabled.map(|(name, _)| name.as_str())
    }

    /// Returns the commands that make the written files take effect on a machine that has already
    /// booted, each as a program and its arguments.
    pub fn activation(&self) -> &[Vec<String>] {
        &self.activation
    }

    /// Returns every file to write, with its path. Systemd units and drop-ins are included as plain
    /// files, for cloud-init and scripts, which have no notion of a unit.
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

    /// Returns the commands that a booted machine must run after its files are written, each as a
    /// program and its arguments. Those in `self.activation` come first, then those that mask,
    /// enable and start systemd units.
    fn commands(&self) -> Vec<Vec<String>> {
        let mut commands = self.activation.clone();
        for (name, unit) in &self.units {
            if unit.masked {
                commands.push(words(["systemctl", "mask", "--now", name]));
            }
        }
        let enabled: Vec<&str> = self.enabled_units().collect();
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
            "the account name may contain only letters, digits, dots, hyphens and underscores, \
             and must not be `default`"
        } else if ssh_key.contains("PRIVATE KEY") {
            "the SSH key is a private key; use the .pub file"
        } else if ssh_key.contains(['\n', '\r']) || !ssh_key.contains(" AAAA") {
            "the SSH key must be a single public key on one line; use a .pub file"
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
