//! Recognizes Butane configs, and runs butane to translate them.

mod local_files;
mod report;

pub use local_files::LocalFile;

use crate::{Error, Programs, run, sops};
use std::path::{Path, PathBuf};
use yaml::{Content, Tree};

/// The starts of the first lines by which cloud-init recognizes its own formats.
const CLOUD_INIT_STARTS: [&str; 4] = ["#!", "#cloud-", "#include", "## template"];

/// A Butane config whose YAML is valid.
pub struct Config {
    /// The text as UTF-8 with Unix line ends, whatever the file's encoding was.
    text: String,
    tree: Tree,
    /// The folder at which the config's `local` paths start.
    folder: PathBuf,
}

/// What a Butane config must translate to, which depends on where it is used.
#[derive(Clone, Copy)]
pub enum Output {
    /// An Ignition config for Flatcar or Fedora CoreOS, as JSON.
    Ignition,
    /// One of OpenShift's MachineConfigs, as YAML.
    MachineConfig,
}

/// Returns whether a path ends in `.bu`.
pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "bu")
}

/// Returns whether `bytes` are a Butane config, judging by its field `variant`. Broken YAML counts
/// if it starts as a Butane config does, so that its error is reported as one.
pub fn is_config(bytes: &[u8]) -> bool {
    let text = yaml::decode(bytes).unwrap_or_default();
    let is_cloud_init = |start| text.trim_start().starts_with(start);
    if !text.contains("variant") || CLOUD_INIT_STARTS.into_iter().any(is_cloud_init) {
        return false;
    }
    match yaml::tree(&text) {
        Ok(tree) => {
            field(&tree, "variant").is_some() && field(&tree, "ignition").is_none_or(has_no_version)
        }
        Err(_) => text
            .lines()
            .find(|line| line.starts_with(char::is_alphabetic))
            .is_some_and(|line| line.starts_with("variant:") || line.starts_with("version:")),
    }
}

/// Returns whether an `ignition` section lacks the `version` that it has in an Ignition config.
fn has_no_version(section: &Tree) -> bool {
    field(section, "version").is_none()
}

/// Returns the value of `key`, if `map` is a map that has it.
fn field<'a>(map: &'a Tree, key: &str) -> Option<&'a Tree> {
    let Content::Map(entries) = &map.content else {
        return None;
    };
    let mut entries = entries.iter();
    entries.find_map(|(name, _, value)| (name == key).then_some(value))
}

impl Config {
    /// Parses a config whose `local` paths start at `folder`. A second YAML document is an error,
    /// since butane would drop it silently.
    pub fn parse(bytes: &[u8], folder: &Path) -> Result<Self, yaml::Error> {
        let text = yaml::decode(bytes)?;
        Ok(Self {
            tree: yaml::tree(&text)?,
            text,
            folder: folder.into(),
        })
    }

    /// Returns the files that the config embeds, with the folders of its trees and all that is in
    /// them. A file need not exist.
    pub fn local_files(&self) -> Vec<LocalFile> {
        local_files::of(&self.tree, &self.folder)
    }

    /// Returns whether a secret is written in the config itself: the key of a LUKS volume, or the
    /// content of a file that others may not read on the node.
    pub fn has_inline_secret(&self) -> bool {
        let config = self.tree.value();
        let list = |name: &str| config["storage"][name].as_array().into_iter().flatten();
        let keys = list("luks").map(|volume| &volume["key_file"]);
        let private = list("files")
            .filter(|file| file["mode"].as_u64().is_some_and(|mode| mode & 0o004 == 0));
        let contents = private.flat_map(|file| {
            let appended = file["append"].as_array().into_iter().flatten();
            appended.chain([&file["contents"]])
        });
        keys.chain(contents).any(|resource| {
            let source = resource["source"].as_str().unwrap_or_default();
            !resource["inline"].is_null() || source.starts_with("data:")
        })
    }

    /// Runs `butane --strict`, and returns what it prints. Each error has its line in the config, or
    /// 0 if it has none, and quotes no value.
    pub fn translate(
        &self,
        output: Output,
        programs: &Programs,
    ) -> Result<String, Vec<yaml::Error>> {
        let errors = Vec::from_iter(
            self.wrong_variant(output).into_iter().chain(
                self.local_files()
                    .iter()
                    .filter_map(|file| self.unusable(file)),
            ),
        );
        if !errors.is_empty() {
            return Err(errors);
        }
        let mut command = programs.command("butane");
        command.args(["--strict", "--files-dir"]);
        // The dot keeps an empty folder from turning `local` off.
        command.arg(self.folder.join("."));
        let finished = run("butane", &mut command, self.text.as_bytes()).map_err(|error| {
            let fix = match error {
                Error::Missing(_) => {
                    "install butane, from github.com/coreos/butane/releases, and put it on the PATH"
                }
                _ => "check that `butane --version` works",
            };
            let problem = format!("must be translated by butane, but {error}");
            vec![yaml::Error::with_fix(0, problem, fix)]
        })?;
        if !finished.status.success() {
            let stderr = String::from_utf8_lossy(&finished.stderr);
            return Err(report::errors(&stderr, finished.status));
        }
        let printed = yaml::decode(&finished.stdout).ok();
        printed
            .filter(|text| !text.trim().is_empty())
            .ok_or_else(|| {
                let fix = "check that the butane on the PATH translates its standard input";
                vec![yaml::Error::with_fix(0, "butane printed no config", fix)]
            })
    }

    /// Returns an error if the config's variant does not translate to `output`. A config without a
    /// variant is left to butane.
    fn wrong_variant(&self, output: Output) -> Option<yaml::Error> {
        let variant = field(&self.tree, "variant")?;
        let (problem, fix) = match (output, variant.value().as_str()?) {
            (Output::Ignition, "fcos" | "flatcar") | (Output::MachineConfig, "openshift") => {
                return None;
            }
            (Output::Ignition, _) => (
                "this variant does not produce an Ignition config for Flatcar or Fedora CoreOS",
                "use `variant: flatcar` or `variant: fcos`, with a version of that variant",
            ),
            (Output::MachineConfig, _) => (
                "this variant does not produce a MachineConfig, so it cannot be used as a \
                 manifest",
                "use `variant: openshift` with a version such as 4.18.0, and set metadata.name \
                 and the label machineconfiguration.openshift.io/role",
            ),
        };
        Some(yaml::Error::with_fix(variant.place.line, problem, fix))
    }

    /// Returns an error for a local file with which butane would succeed, but give a wrong result.
    fn unusable(&self, file: &LocalFile) -> Option<yaml::Error> {
        let path = self.folder.join(&file.name);
        let (problem, fix) = if file.name.as_os_str().is_empty() {
            (
                "refers to the config's own directory, so every file in that directory would be \
                 copied to the machines"
                    .into(),
                "move the files into a subdirectory, and refer to the subdirectory",
            )
        } else if path.is_file()
            && yaml::read_file(&path).is_ok_and(|bytes| sops::is_encrypted(&bytes))
        {
            (
                format!(
                    "{} is encrypted, and butane would embed it without decrypting it",
                    file.name.display()
                ),
                "write its content inline, and encrypt the Butane config as a whole",
            )
        } else {
            return None;
        };
        Some(yaml::Error::with_fix(file.line, problem, fix))
    }
}
