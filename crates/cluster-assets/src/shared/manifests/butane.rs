//! Translates one of the user's Butane configs into a MachineConfig.
//!
//! Some users run butane themselves, and ship its output `X.yaml` from beside `X.bu`. That file is
//! then what the cluster gets, and the Butane config only shows whether it is out of date.

use super::{
    source_file::{InputFile, SourceFile, decrypted},
    split::{Manifest, split},
};
use crate::shared::nodes::machine::is_secret_on_node;
use asset_graph::{Diagnostic, Error, Result};
use install_config::{Config, Distribution, Lint};
use programs::{
    Programs,
    butane::{self, Output},
};
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use user_data::{
    contents::{Contents, Entry},
    ignition,
};

/// How much newer than a file a Butane config may be without counting as changed after it. A
/// checkout or a copy writes files in any order.
const SAME_TIME: Duration = Duration::from_secs(5);
const MACHINE_CONFIG: &str = "MachineConfig";

/// A Butane config among the user's manifests.
pub(crate) struct ButaneFile {
    pub(super) path: PathBuf,
    /// The parsed config, or why it cannot be read.
    config: Result<butane::Config>,
    was_encrypted: bool,
    /// The output that the user has made by running butane, if that is shipped too.
    by_hand: Option<HandTranslation>,
}

/// A shipped file with the name of a Butane config, and a MachineConfig in it.
struct HandTranslation {
    path: PathBuf,
    objects: Vec<Manifest>,
    was_encrypted: bool,
}

/// Returns the files that the MachineConfigs in a manifest file write on the nodes.
pub(crate) fn machine_config_files(bytes: &[u8]) -> Vec<Entry> {
    let text = yaml::decode(bytes).unwrap_or_default();
    if !text.contains(MACHINE_CONFIG) {
        return Vec::new();
    }
    let mut files = Vec::new();
    for object in split("", bytes).unwrap_or_default() {
        if object.id.kind == MACHINE_CONFIG {
            let config = object.value["spec"]["config"].to_string();
            let contents = Contents::of(config.as_bytes()).unwrap_or_default();
            files.extend(contents.files.into_values());
        }
    }
    files
}

impl ButaneFile {
    /// Reads the config at `path`. An error in it is kept for [`Self::read`].
    pub(super) fn open(path: &Path, programs: &Programs) -> Self {
        let read = decrypted(path, programs);
        let was_encrypted = matches!(read, Ok((_, true)));
        let config = read.and_then(|(bytes, _)| {
            butane::Config::parse(&bytes, path.parent().unwrap_or(path))
                .map_err(|error| error.in_file(path.display()).into())
        });
        Self {
            path: path.into(),
            config,
            was_encrypted,
            by_hand: None,
        }
    }

    /// Looks among the shipped files for one that the user has made from this config.
    pub(super) fn find_hand_translation(
        &mut self,
        is_shipped: impl Fn(&Path) -> bool,
        programs: &Programs,
    ) {
        let paths = ["yaml", "yml", "json"].map(|end| self.path.with_extension(end));
        self.by_hand = paths
            .into_iter()
            .filter(|path| is_shipped(path))
            .find_map(|path| {
                let (bytes, was_encrypted) = decrypted(&path, programs).ok()?;
                let mut objects = split("", &bytes).ok()?;
                objects.retain(|object| object.id.kind == MACHINE_CONFIG);
                (!objects.is_empty()).then_some(HandTranslation {
                    path,
                    objects,
                    was_encrypted,
                })
            });
    }

    /// Returns the name of the generated file. It is never that of a translation by hand.
    pub(super) fn copy_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        format!("{}.yaml", name.display())
    }

    /// Returns the error for which the config cannot be parsed, if there is one.
    pub(super) fn error(&self) -> Option<&Error> {
        self.config.as_ref().err()
    }

    /// Returns the files and folders that the config embeds.
    pub(super) fn local_files(&self) -> Vec<InputFile> {
        let files = self.config.iter().flat_map(butane::Config::local_files);
        Vec::from_iter(files.map(|file| InputFile {
            path: self.path.with_file_name(file.name),
            is_secret: file.is_key,
            is_embedded: true,
        }))
    }

    /// Returns the config's own file, and then its local files. If the config has a secret, the
    /// user's own translation follows, since it has that secret too.
    pub(super) fn input_files(&self) -> Vec<InputFile> {
        let own = InputFile::new(&self.path, self.has_inline_secret() && !self.was_encrypted);
        let local_files = self.local_files();
        let has_secret = self.has_inline_secret() || local_files.iter().any(|file| file.is_secret);
        let by_hand = self.by_hand.iter().filter(|_| has_secret);
        let by_hand = by_hand.map(|file| InputFile::new(&file.path, !file.was_encrypted));
        Vec::from_iter([own].into_iter().chain(local_files).chain(by_hand))
    }

    /// Returns the MachineConfig, or `None` if the user's own translation is shipped in its place.
    /// Fails if that one is out of date.
    pub(super) fn read(&self, config: &Config, programs: &Programs) -> Result<Option<SourceFile>> {
        let translated = self.translate(config, programs);
        let Some(by_hand) = &self.by_hand else {
            return translated.map(Some);
        };
        let (source, output) = (self.path.display(), by_hand.path.display());
        let stale = |problem: String| {
            let fix = format!(
                "run butane again, or delete {output} so that {source} is translated on every \
                 run. To keep {output} as it is, move {source} elsewhere"
            );
            Diagnostic::error(problem, fix)
                .named("invalid-manifest")
                .in_file(&output)
        };
        match translated {
            Ok(file) if by_hand.equals(&file) => Ok(None),
            Ok(_) => Err(stale(format!("differs from butane's output for {source}")).into()),
            Err(error) if self.has_changed_since(&by_hand.path) => {
                let mut errors = vec![stale(format!(
                    "is older than {source} or a file that it embeds"
                ))];
                if let Error::Refused(causes) = error {
                    errors.extend(causes);
                }
                Err(Error::Refused(errors))
            }
            Err(_) => Ok(None),
        }
    }

    /// Returns a warning if the user's own translation is shipped although butane cannot confirm it.
    pub(super) fn unconfirmed(&self, config: &Config, programs: &Programs) -> Option<Diagnostic> {
        let output = self.by_hand.as_ref()?.path.display();
        let cause = match self.translate(config, programs).err()? {
            Error::Refused(errors) => errors.into_iter().next()?,
            other => Diagnostic::error(other, "correct it"),
        };
        let problem = format!(
            "{}; {output} is used without being compared with this Butane config",
            cause.problem
        );
        Some(
            Lint::SkippedFile
                .warning(problem, cause.fix)
                .at(self.path.display(), cause.line),
        )
    }

    fn translate(&self, config: &Config, programs: &Programs) -> Result<SourceFile> {
        let refusal = |errors: Vec<yaml::Error>| {
            let placed = errors
                .into_iter()
                .map(|error| error.in_file(self.path.display()));
            Error::Refused(
                placed
                    .map(|error| error.named("invalid-manifest"))
                    .collect(),
            )
        };
        if config.distribution != Distribution::Openshift {
            let problem = "is a Butane config, which can be used as a manifest only on OpenShift";
            let fix = "move the file elsewhere. For Flatcar or Fedora CoreOS, refer to it in \
                node.userData";
            return Err(refusal(vec![yaml::Error::with_fix(0, problem, fix)]));
        }
        let parsed = self.config.as_ref().map_err(Error::clone)?;
        let text = parsed
            .translate(Output::MachineConfig, programs)
            .map_err(refusal)?;
        if !split("", text.as_bytes()).is_ok_and(|objects| objects.len() == 1) {
            let fix = "check that the butane on the PATH does not run with --raw";
            return Err(refusal(vec![yaml::Error::with_fix(
                0,
                "butane did not produce a MachineConfig from this file",
                fix,
            )]));
        }
        let is_private =
            |file: Entry| is_secret_on_node(file.mode, &file.content.unwrap_or_default());
        let is_secret = self.was_encrypted
            || self.has_inline_secret()
            || self.local_files().iter().any(|file| file.is_secret)
            || machine_config_files(text.as_bytes())
                .into_iter()
                .any(is_private);
        Ok(SourceFile { text, is_secret })
    }

    fn has_inline_secret(&self) -> bool {
        self.config
            .as_ref()
            .is_ok_and(butane::Config::has_inline_secret)
    }

    /// Returns whether the config or a local file was changed after the file at `path`.
    fn has_changed_since(&self, path: &Path) -> bool {
        let time = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let newest = self
            .input_files()
            .iter()
            .filter_map(|file| time(&file.path))
            .max();
        let lead = newest
            .zip(time(path))
            .and_then(|(source, output)| source.duration_since(output).ok());
        lead.is_some_and(|lead| lead > SAME_TIME)
    }
}

impl HandTranslation {
    /// Returns whether the MachineConfig in `translated` is among this file's.
    fn equals(&self, translated: &SourceFile) -> bool {
        let wanted = split("", translated.text.as_bytes()).unwrap_or_default();
        wanted.iter().all(|wanted| {
            let wanted = decoded(&wanted.value);
            self.objects
                .iter()
                .any(|object| decoded(&object.value) == wanted)
        })
    }
}

/// Returns `value` with the bytes of each embedded file in place of their encoding, which differs
/// between releases of butane.
fn decoded(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(decoded).collect(),
        Value::Object(fields) => {
            let mut fields = serde_json::Map::from_iter(
                fields
                    .iter()
                    .map(|(key, field)| (key.clone(), decoded(field))),
            );
            if let Some(bytes) = ignition::content(value) {
                fields.remove("compression");
                fields.insert("source".into(), hex::encode(bytes).into());
            }
            fields.into()
        }
        other => other.clone(),
    }
}
