//! Sets up the install directory for one snapshot test, and runs the binary in it.
//! `testdata/snapshots/README.md` describes the format of the configs.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

/// The made-up pull secret of an OpenShift config that has none.
const PULL_SECRET: &str = r#"pullSecret: '{"auths":{"quay.io":{"auth":"bWFkZTp1cA=="}}}'"#;

/// A temporary install directory with one config.
pub(crate) struct Case {
    dir: tempfile::TempDir,
    /// The variables from the config's `# env:` lines.
    environment: Vec<(String, String)>,
    /// The paths of the files that the test wrote, as opposed to the binary.
    inputs: BTreeSet<String>,
}

impl Case {
    /// Creates the directory with the shared input files, the config and the files that it
    /// declares. `identity` is the text of a secrets file to start with.
    pub(crate) fn new(config: &str, identity: Option<&str>) -> Self {
        let mut case = Self {
            dir: tempfile::tempdir().unwrap(),
            environment: Vec::new(),
            inputs: BTreeSet::new(),
        };
        let home = crate::testdata("home");
        for path in paths_below(&home) {
            case.write(&path, &fs::read_to_string(home.join(&path)).unwrap());
        }
        for line in config.lines() {
            if let Some((name, value)) = line
                .strip_prefix("# env: ")
                .and_then(|rest| rest.split_once('='))
            {
                case.environment.push((name.into(), value.into()));
            } else if let Some((path, text)) = line
                .strip_prefix("# file: ")
                .and_then(|rest| rest.split_once('='))
            {
                case.write(path, &text.replace(r"\n", "\n"));
            }
        }
        case.write("install-config.yaml", &with_defaults(config));
        if let Some(identity) = identity {
            case.write("state/secrets.json", identity);
        }
        case
    }

    /// Writes a file, and records it as an input.
    fn write(&mut self, path: &str, text: &str) {
        let file = self.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
        self.inputs.insert(path.into());
    }

    pub(crate) fn path(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap()
    }

    /// Runs `create ignition-configs`, and returns its exit status and its warnings and errors. The
    /// directory's path is replaced by `DIR`, and the warning about the fixed clock is dropped.
    pub(crate) fn create(&self) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_installer"));
        command
            .args(["create", "ignition-configs", "--log-level", "warn"])
            .current_dir(self.path());
        command
            .env_clear()
            .env("HOME", self.path())
            .env("INSTALLER_NOW", "2030-01-01T00:00:00Z");
        let output = command.envs(self.environment.clone()).output().unwrap();
        let messages = String::from_utf8(output.stderr)
            .unwrap()
            .replace(self.path().to_str().unwrap(), "DIR");
        let messages = messages
            .split_inclusive('\n')
            .filter(|line| !line.contains("INSTALLER_NOW"));
        (output.status.code().unwrap(), messages.collect())
    }

    /// Returns the paths of the files that the binary wrote, except its state and `.gitignore`.
    pub(crate) fn outputs(&self) -> Vec<String> {
        let mut paths = paths_below(self.path());
        paths.retain(|path| {
            !self.inputs.contains(path) && !path.starts_with("state/") && path != ".gitignore"
        });
        paths
    }
}

/// Adds the required fields that a config leaves out, and a fixed infra ID. They come last, so that
/// the line numbers in messages are those of the test's input.
fn with_defaults(config: &str) -> String {
    let mut defaults = vec![
        "apiVersion: v1",
        "metadata: {name: demo}",
        "baseDomain: example.com",
    ];
    if !config.contains("distribution:") {
        defaults.push(PULL_SECRET);
    }
    if !config.contains("distribution: eks") && !config.contains("distribution: aks") {
        defaults.push("infraID: demo-infra");
    }
    let mut text = format!("{}\n", config.trim_end());
    for line in defaults {
        let key = line.split_inclusive(':').next().unwrap();
        if !config.lines().any(|written| written.starts_with(key)) {
            text += &format!("{line}\n");
        }
    }
    text
}

/// Returns the relative path of every file below a folder, in sorted order.
fn paths_below(folder: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            paths.push(
                entry
                    .path()
                    .strip_prefix(folder)
                    .unwrap()
                    .display()
                    .to_string(),
            );
        }
    }
    paths
}
