use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};
use user_data::contents::Contents;

pub(crate) const NOW: &str = "2030-01-01T00:00:00Z";
pub(crate) const CONFIG: &str = "install-config.yaml";
pub(crate) const SECRETS: &str = "state/secrets.json";
pub(crate) const SCHEDULER: &str = "manifests/cluster-scheduler-02-config.yml";
pub(crate) const SSH_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFB";

/// An install directory, which is also the current and the home folder.
pub(crate) struct Dir(tempfile::TempDir);

pub(crate) struct Ran {
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Dir {
    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn example(name: &str) -> Self {
        let dir = Self::empty();
        dir.ok(&format!("create install-config --example {name}"));
        if name == "kubernetes" {
            dir.replace(
                CONFIG,
                "controlPlane:",
                "kubernetes:\n  version: 1.34.3\ncontrolPlane:",
            );
        }
        dir
    }

    /// A small Kubernetes config, with `more` at its end.
    pub(crate) fn kubernetes(more: &str) -> Self {
        let dir = Self::empty();
        dir.configure(more);
        dir
    }

    pub(crate) fn configure(&self, more: &str) {
        let start = "apiVersion: v1\ndistribution: kubernetes\nbaseDomain: example.com\nmetadata: {name: lab}";
        self.write(CONFIG, format!("{start}\n{more}\n"));
    }

    /// With an identity that is made once, since its keys take a second.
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

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_installer"));
        command.args(arguments.split(' '));
        command
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> Ran {
        expect(0, &mut self.command(arguments))
    }

    /// A refusal changes nothing, and says each of the `causes`.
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

    #[track_caller]
    pub(crate) fn shell(&self, script: &str) -> String {
        expect(0, self.program("bash").args(["-ec", script])).out
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{old:?} not in:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }

    pub(crate) fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    pub(crate) fn json(&self, path: &str) -> Value {
        yaml::documents(&self.read(path)).unwrap().remove(0)
    }

    pub(crate) fn status(&self) -> Value {
        self.ok("status --output json").out.parse().unwrap()
    }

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

    /// What the installer wrote for others to read.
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

    /// The files that user-data writes.
    pub(crate) fn shipped(&self, path: &str) -> BTreeMap<String, String> {
        let files = self.contents(path).files.into_iter();
        files
            .filter_map(|(path, entry)| Some((path, String::from_utf8(entry.content?).ok()?)))
            .collect()
    }

    pub(crate) fn contents(&self, path: &str) -> Contents {
        Contents::of(&fs::read(self.path(path)).unwrap()).unwrap()
    }
}

#[track_caller]
pub(crate) fn expect(status: i32, command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(status), "{out}{err}");
    Ran { out, err }
}

pub(crate) fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: default\n")
}
