//! The helpers of the command-line tests: a temporary install directory, and ways to run the binary
//! in it.

use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};
use user_data::contents::Contents;

/// The time at which every command runs, unless a test sets `INSTALLER_NOW` itself.
pub(crate) const NOW: &str = "2030-01-01T00:00:00Z";
pub(crate) const CONFIG: &str = "install-config.yaml";
pub(crate) const SECRETS: &str = "state/secrets.json";
/// A small OpenShift manifest without secrets, which many tests edit.
pub(crate) const SCHEDULER: &str = "manifests/cluster-scheduler-02-config.yml";
/// A well-formed public key that belongs to nobody.
pub(crate) const SSH_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFB";

/// A temporary install directory. It is also the working and the home directory of the commands
/// that run in it.
pub(crate) struct Dir(tempfile::TempDir);

/// The standard output and standard error of a command.
pub(crate) struct Printed {
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Dir {
    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Returns a directory with one of the built-in example configs. The `kubernetes` example gets
    /// a fixed version. An OpenShift example loses its `release`, so that a test can add its own.
    pub(crate) fn example(name: &str) -> Self {
        let dir = Self::empty();
        dir.ok(&format!("create install-config --example {name}"));
        let config = dir.read(CONFIG);
        let is_kept = |line: &&str| !line.starts_with("release:") || line.contains("okd");
        dir.write(
            CONFIG,
            String::from_iter(config.split_inclusive('\n').filter(is_kept)),
        );
        if name == "kubernetes" {
            dir.replace(
                CONFIG,
                "controlPlane:",
                "kubernetes:\n  version: 1.34.3\ncontrolPlane:",
            );
        }
        dir
    }

    /// Returns a directory with a minimal Kubernetes config, followed by the lines in `more`.
    pub(crate) fn kubernetes(more: &str) -> Self {
        let dir = Self::empty();
        dir.configure(more);
        dir
    }

    /// Replaces the config with a minimal Kubernetes config, followed by the lines in `more`.
    pub(crate) fn configure(&self, more: &str) {
        let start = "apiVersion: v1\ndistribution: kubernetes\nbaseDomain: example.com\nmetadata: {name: lab}";
        self.write(CONFIG, format!("{start}\n{more}\n"));
    }

    /// Returns a directory with an OpenShift example config and a ready identity. All tests share
    /// that identity, since generating its keys takes a second.
    pub(crate) fn openshift(name: &str) -> Self {
        static IDENTITY: LazyLock<String> = LazyLock::new(|| {
            let dir = Dir::example("openshift");
            dir.ok("create ignition-configs");
            dir.read(SECRETS)
        });
        let dir = Self::example(name);
        dir.write(SECRETS, &*IDENTITY);
        dir
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Prepares a program to run in the directory with a minimal environment, in which `$installer`
    /// is the binary's path.
    pub(crate) fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.0.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
            .env("HOME", self.0.path())
            .env("INSTALLER_NOW", NOW)
            .env("installer", env!("CARGO_BIN_EXE_installer"));
        command
    }

    /// Prepares the binary to run with these arguments, which are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_installer"));
        command.args(arguments.split(' '));
        command
    }

    /// Runs the binary, and asserts that it succeeds.
    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> Printed {
        expect(0, &mut self.command(arguments))
    }

    /// Runs the binary, and asserts that it exits with `status`, changes no file, and prints each
    /// of `causes`. Returns its standard error. With a status of 0, this tests a command that only
    /// warns.
    #[track_caller]
    pub(crate) fn refuses(&self, status: i32, arguments: &str, causes: &[&str]) -> String {
        let before = self.files();
        let message = expect(status, &mut self.command(arguments)).err;
        assert!(self.files() == before, "files changed: {message}");
        assert!(
            causes.iter().all(|cause| message.contains(cause)),
            "{causes:?} not in: {message}"
        );
        message
    }

    /// Runs a bash script in the directory, asserts that it succeeds, and returns its standard
    /// output.
    #[track_caller]
    pub(crate) fn shell(&self, script: &str) -> String {
        expect(0, self.program("bash").args(["-ec", script])).out
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Writes a file, and creates its folders.
    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// Replaces the first occurrence of a text in a file, and asserts that there is one.
    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{old:?} not in:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }

    pub(crate) fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    /// Parses the first document of a JSON or YAML file.
    pub(crate) fn json(&self, path: &str) -> Value {
        yaml::documents(&self.read(path)).unwrap().remove(0)
    }

    /// Returns the report of `status --output json`.
    pub(crate) fn status(&self) -> Value {
        self.ok("status --output json").out.parse().unwrap()
    }

    /// Returns the content of every file in the directory, by relative path.
    pub(crate) fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let entries = walkdir::WalkDir::new(self.0.path())
            .into_iter()
            .map(Result::unwrap);
        let name = |path: &Path| {
            path.strip_prefix(self.0.path())
                .unwrap()
                .display()
                .to_string()
        };
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap()))
            .collect()
    }

    /// Returns the content of every file except the config, the state and the hidden files at the
    /// top.
    pub(crate) fn outputs(&self) -> BTreeMap<String, Vec<u8>> {
        let is_output = |path: &str| {
            !["state/", "install-config", "."]
                .iter()
                .any(|start| path.starts_with(start))
        };
        self.files()
            .into_iter()
            .filter(|(path, _)| is_output(path))
            .collect()
    }

    /// Returns the text files that a user-data file writes on a node, by their path there.
    pub(crate) fn shipped(&self, path: &str) -> BTreeMap<String, String> {
        let files = self.contents(path).files.into_iter();
        files
            .filter_map(|(path, entry)| Some((path, String::from_utf8(entry.content?).ok()?)))
            .collect()
    }

    /// Decodes a user-data file into what it puts on a node.
    pub(crate) fn contents(&self, path: &str) -> Contents {
        Contents::of(&fs::read(self.path(path)).unwrap()).unwrap()
    }
}

/// Runs a command, and asserts its exit status.
#[track_caller]
pub(crate) fn expect(status: i32, command: &mut Command) -> Printed {
    let output = command.output().unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(status), "{out}{err}");
    Printed { out, err }
}

/// Returns the YAML of a ConfigMap without data.
pub(crate) fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: default\n")
}
