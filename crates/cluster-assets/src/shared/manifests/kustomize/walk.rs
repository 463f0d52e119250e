//! Follows a kustomization to every file that kustomize would read, through its bases, components
//! and plugin configs, and refuses what it would fetch.

use super::{
    file::NAMES,
    remote::{is_download, is_remote},
};
use crate::shared::manifests::split::holds_a_secret;
use asset_graph::Diagnostic;
use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};
use yaml::{Content, Tree};

/// The fields of a kustomization that name objects: files, or folders with a kustomization.
const OBJECT_FIELDS: [&str; 3] = ["resources", "bases", "components"];
/// The fields of a kustomization that name the configs of plugins, or hold them as text.
const PLUGIN_FIELDS: [&str; 3] = ["generators", "transformers", "validators"];
/// The fields of a kustomization that name patches.
const PATCH_FIELDS: [&str; 3] = [
    "patches.path",
    "patchesJson6902.path",
    "patchesStrategicMerge",
];
/// The fields of a kustomization that hold patches as text.
const INLINE_PATCH_FIELDS: [&str; 3] = [
    "patches.patch",
    "patchesJson6902.patch",
    "patchesStrategicMerge",
];
/// The other fields of a kustomization that name YAML files.
const FILE_FIELDS: [&str; 4] = [
    "crds",
    "configurations",
    "openapi.path",
    "replacements.path",
];
/// The fields of a kustomization that name Helm charts.
const CHART_FIELDS: [&str; 2] = ["helmCharts", "helmChartInflationGenerator"];
/// The fields in which the configs of kustomize's built-in transformers name files.
const PLUGIN_FILE_FIELDS: [&str; 4] = ["path", "paths", "replacements.path", "targetFilePath"];

/// A file that kustomize reads.
pub(super) struct Source {
    pub(super) path: PathBuf,
    pub(super) role: Role,
    /// Whether the file has a Secret's values in a form that no search for Secrets finds.
    pub(super) is_secret: bool,
}

/// How kustomize reads a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Yaml,
    /// As lines of `NAME=VALUE`, for a generator.
    Variables,
    /// As one value of a generated ConfigMap or Secret.
    Bytes,
}

/// The files of a kustomization, and the reasons not to build it.
#[derive(Default)]
pub(super) struct Walk {
    pub(super) sources: Vec<Source>,
    pub(super) errors: Vec<Diagnostic>,
    /// The install directory, with which the paths start.
    dir: PathBuf,
    /// The real paths of the folders that were followed, each with that of its `plugin_user`.
    /// kustomize reports a cycle itself.
    visited: BTreeSet<(PathBuf, Option<PathBuf>)>,
}

/// Where the document that names a path is.
#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a Path,
    /// The folder at which the document's paths start.
    root: &'a Path,
    /// The line of the string in `file` that holds the document, if it is not the file's own.
    inline_at: Option<usize>,
    /// The line in `file` at which the document starts.
    first_line: usize,
}

/// A string in a document.
struct Entry<'a> {
    field: &'a str,
    text: &'a str,
    line: usize,
}

/// Returns the values at `field`, whose keys are joined by dots. A list stands for its items. Keys
/// match in any case, as they do for kustomize.
fn select<'a>(node: &'a Tree, field: &str) -> Vec<&'a Tree> {
    let (key, rest) = field.split_once('.').unwrap_or((field, ""));
    match &node.content {
        Content::List(items) => items.iter().flat_map(|item| select(item, field)).collect(),
        Content::Null => Vec::new(),
        _ if field.is_empty() => vec![node],
        Content::Map(entries) => entries
            .iter()
            .filter(|(name, ..)| name.to_uppercase() == key.to_uppercase())
            .flat_map(|(.., value)| select(value, rest))
            .collect(),
        Content::Scalar { .. } => Vec::new(),
    }
}

/// Returns the strings in the `fields` of `document` that are not empty.
fn entries<'a>(document: &'a Tree, fields: &[&'a str]) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for field in fields {
        for node in select(document, field) {
            if let Content::Scalar { text, .. } = &node.content
                && !text.is_empty()
            {
                entries.push(Entry {
                    field,
                    text,
                    line: node.place.line,
                });
            }
        }
    }
    entries
}

impl Entry<'_> {
    /// Returns whether the string is YAML, in one of the fields that take either that or a path.
    fn is_inline(&self) -> bool {
        let may_be = ["paths", "patchesStrategicMerge"].contains(&self.field)
            || PLUGIN_FIELDS.contains(&self.field);
        let is_map =
            || yaml::tree(self.text).is_ok_and(|tree| matches!(tree.content, Content::Map(_)));
        may_be && !is_download(self.text) && (self.text.trim().contains('\n') || is_map())
    }
}

impl<'a> Place<'a> {
    fn new(file: &'a Path, root: &'a Path) -> Self {
        Self {
            file,
            root,
            inline_at: None,
            first_line: 1,
        }
    }

    /// Returns the line in the file for a `line` of the document.
    fn line(&self, line: usize) -> usize {
        self.inline_at.unwrap_or(self.first_line + line - 1)
    }

    /// Returns the place of the document that `entry` holds, whose paths start at `root`.
    fn within(self, entry: &Entry, root: &'a Path) -> Self {
        Self {
            root,
            inline_at: Some(self.line(entry.line)),
            ..self
        }
    }
}

impl Walk {
    /// Follows the kustomization in `folder`, for the install directory `dir`.
    pub(super) fn from(dir: &Path, folder: &Path) -> Self {
        let mut walk = Self {
            dir: dir.into(),
            ..Self::default()
        };
        walk.folder(folder, None);
        walk
    }

    /// Follows the kustomization in `root`. If its objects are configs of plugins, `plugin_user` is
    /// the folder of the kustomization that runs those, at which their paths start.
    fn folder(&mut self, root: &Path, plugin_user: Option<&Path>) {
        let real = |path: &Path| {
            path.join(".")
                .canonicalize()
                .unwrap_or_else(|_| path.into())
        };
        if !self.visited.insert((real(root), plugin_user.map(real))) {
            return;
        }
        for file in NAMES.map(|name| root.join(name)) {
            if file.is_file() {
                self.add(&file, Role::Yaml, false);
                for (place, document) in self.read(Place::new(&file, root)) {
                    self.kustomization(place, &document, plugin_user);
                }
            }
        }
    }

    fn kustomization(&mut self, place: Place, document: &Tree, plugin_user: Option<&Path>) {
        for chart in CHART_FIELDS
            .iter()
            .flat_map(|field| select(document, field))
        {
            self.refuse_chart(place, chart.place.line);
        }
        for entry in entries(document, &OBJECT_FIELDS) {
            self.objects(place, &entry, plugin_user);
        }
        for entry in entries(document, &PLUGIN_FIELDS) {
            if entry.is_inline() {
                self.plugins(place.within(&entry, place.root), Some(entry.text));
            } else {
                self.objects(place, &entry, Some(place.root));
            }
        }
        for entry in entries(document, &FILE_FIELDS) {
            self.file(place, &entry, Role::Yaml, false);
        }
        for (field, is_secret) in [("configMapGenerator", false), ("secretGenerator", true)] {
            for generator in select(document, field) {
                self.generator(place, generator, is_secret);
            }
        }
        self.patches(place, document, plugin_user);
    }

    /// Follows a kustomization's patches. One for a plugin's config may give that a path.
    fn patches(&mut self, place: Place, document: &Tree, plugin_user: Option<&Path>) {
        for entry in entries(document, &PATCH_FIELDS) {
            if !entry.is_inline()
                && let Some(file) = self.file(place, &entry, Role::Yaml, false)
                && let Some(root) = plugin_user
            {
                self.plugins(Place::new(&file, root), None);
            }
        }
        for entry in entries(document, &INLINE_PATCH_FIELDS) {
            if holds_a_secret(entry.text.as_bytes()) {
                self.add(place.file, Role::Yaml, true);
            }
            if let Some(root) = plugin_user {
                self.plugins(place.within(&entry, root), Some(entry.text));
            }
        }
    }

    /// Follows an entry that names a file of objects, or a folder with a kustomization.
    fn objects(&mut self, place: Place, entry: &Entry, plugin_user: Option<&Path>) {
        let path = self.resolve(place.root, entry.text);
        if !path.is_dir() || is_remote(entry.text, &path) {
            if let Some((file, root)) = self.file(place, entry, Role::Yaml, false).zip(plugin_user)
            {
                self.plugins(Place::new(&file, root), None);
            }
        } else if NAMES.iter().any(|name| path.join(name).is_file()) {
            self.folder(&path, plugin_user);
        } else {
            // In a clone it may be that git has not carried the file.
            self.add(&path.join(NAMES[0]), Role::Yaml, false);
            let problem = format!("{} has no {}", path.display(), NAMES[0]);
            self.refuse(
                place,
                entry.line,
                problem,
                "add that file, or list the directory's files individually",
            );
        }
    }

    /// Follows the configs of plugins in `text`, or with `None` in the file of `place`.
    fn plugins(&mut self, place: Place, text: Option<&str>) {
        let documents = match text {
            Some(text) => self.parse(place, text),
            None => self.read(place),
        };
        for (place, document) in documents {
            self.plugin(place, &document);
        }
    }

    fn plugin(&mut self, place: Place, config: &Tree) {
        if matches!(config.content, Content::List(_)) {
            // This is a JSON patch of a config, whose `path` is no file.
            for entry in entries(config, &["value", "value.path"]) {
                if is_download(entry.text) {
                    self.refuse_remote(place, &entry);
                }
            }
            return;
        }
        for item in select(config, "items") {
            self.plugin(place, item);
        }
        let kind = entries(config, &["kind"]).pop();
        match kind.as_ref().map(|kind| (kind.text, kind.line)) {
            Some(("HelmChartInflationGenerator", line)) => self.refuse_chart(place, line),
            Some(("ConfigMapGenerator", _)) => self.generator(place, config, false),
            Some(("SecretGenerator", _)) => self.generator(place, config, true),
            _ => {
                for entry in entries(config, &PLUGIN_FILE_FIELDS) {
                    if !entry.is_inline() {
                        self.file(place, &entry, Role::Yaml, false);
                    }
                }
            }
        }
    }

    /// Follows the generator of one ConfigMap, or with `is_secret` of one Secret.
    fn generator(&mut self, place: Place, generator: &Tree, is_secret: bool) {
        if is_secret && !select(generator, "literals").is_empty() {
            self.add(place.file, Role::Yaml, true);
        }
        for entry in entries(generator, &["envs", "env"]) {
            self.file(place, &entry, Role::Variables, is_secret);
        }
        for mut entry in entries(generator, &["files"]) {
            if !is_download(entry.text)
                && let Some((_key, path)) = entry.text.split_once('=')
            {
                entry.text = path;
            }
            self.file(place, &entry, Role::Bytes, is_secret);
        }
    }

    /// Records the file that `entry` names. Returns its path, unless it is refused.
    fn file(
        &mut self,
        place: Place,
        entry: &Entry,
        role: Role,
        is_secret: bool,
    ) -> Option<PathBuf> {
        let path = self.resolve(place.root, entry.text);
        if is_remote(entry.text, &path) {
            self.refuse_remote(place, entry);
            return None;
        }
        self.add(&path, role, is_secret);
        if path.is_file() {
            return Some(path);
        }
        // The entry may be a Secret's value in the wrong field, or a patch with a mistake.
        let may_be_secret =
            is_secret && role == Role::Bytes || entry.text.contains([' ', '=', ':', '@']);
        let name = if may_be_secret {
            "this entry"
        } else {
            entry.text
        };
        let problem = format!(
            "{name} in {} does not refer to an existing file",
            entry.field
        );
        let other_cause = if is_secret {
            "Secret files are not committed to git, so in a clone, copy the file from the \
             checkout that has it"
        } else {
            "Remote files are not supported"
        };
        let fix = format!(
            "correct the path, which is relative to {}. {other_cause}",
            place.root.display()
        );
        self.refuse(place, entry.line, problem, fix);
        None
    }

    fn add(&mut self, path: &Path, role: Role, is_secret: bool) {
        let path = path.into();
        self.sources.push(Source {
            path,
            role,
            is_secret,
        });
    }

    /// Returns the path of `name` in `root`, without the `..` that can be left out. It still starts
    /// with the install directory, so that it has the same name wherever the program runs.
    fn resolve(&self, root: &Path, name: &str) -> PathBuf {
        let mut path = root.to_owned();
        // kustomize resolves the links in `root`, but shortens `name` by its text alone.
        let mut depth_in_name = 0;
        for component in Path::new(name).components() {
            let ends_in_folder = path != self.dir && path.file_name().is_some();
            match component {
                Component::CurDir => {}
                Component::ParentDir if depth_in_name > 0 => {
                    depth_in_name -= 1;
                    path.pop();
                }
                Component::ParentDir if ends_in_folder && !path.is_symlink() => {
                    path.pop();
                }
                other => {
                    depth_in_name += usize::from(matches!(other, Component::Normal(_)));
                    path.push(other);
                }
            }
        }
        path
    }

    /// Returns the documents in the file of `place`, each with its own place.
    fn read<'a>(&mut self, place: Place<'a>) -> Vec<(Place<'a>, Tree)> {
        match yaml::read_file(place.file).map(|bytes| yaml::decode(&bytes)) {
            Ok(Ok(text)) => return self.parse(place, &text),
            Ok(Err(error)) => self.errors.push(error.in_file(place.file.display())),
            Err(error) => self.refuse(
                place,
                1,
                format!("cannot be read: {error}"),
                "check that the file exists and is readable",
            ),
        }
        Vec::new()
    }

    fn parse<'a>(&mut self, place: Place<'a>, text: &str) -> Vec<(Place<'a>, Tree)> {
        let mut documents = Vec::new();
        for (first_line, part) in yaml::split(text) {
            let place = Place {
                first_line,
                ..place
            };
            match yaml::tree(part) {
                Ok(document) => documents.push((place, document)),
                Err(mut error) => {
                    error.line = place.line(error.line);
                    self.errors.push(error.in_file(place.file.display()));
                }
            }
        }
        documents
    }

    /// Refuses a URL or a repository, without quoting it, since it may hold a token.
    fn refuse_remote(&mut self, place: Place, entry: &Entry) {
        let problem = format!(
            "this entry of {} is remote, but rendering is offline",
            entry.field
        );
        let fix =
            "download it first, for example with `kustomize localize`, and list the local copy";
        self.refuse(place, entry.line, problem, fix);
    }

    fn refuse_chart(&mut self, place: Place, line: usize) {
        let fix = "save the output of `helm template` to a file, and list that file in `resources`";
        self.refuse(
            place,
            line,
            "refers to a Helm chart, but rendering is offline",
            fix,
        );
    }

    fn refuse(&mut self, place: Place, line: usize, problem: impl ToString, fix: impl ToString) {
        let error = Diagnostic::error(problem, fix).named("invalid-manifest");
        self.errors
            .push(error.at(place.file.display(), place.line(line)));
    }
}
