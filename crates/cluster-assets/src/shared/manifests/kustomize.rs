//! Builds a kustomization of `extraManifests` with the user's kubectl.

mod file;
mod message;
mod remote;
mod walk;

pub(crate) use file::{find_in, has_name, is_kustomization};

use super::{
    source_file::{InputFile, SourceFile},
    split::split,
};
use asset_graph::{Diagnostic, Error, Result};
use programs::{Programs, kubectl, sops};
use std::path::{Component, Path, PathBuf};
use walk::{Role, Source, Walk};

/// A kustomization that `extraManifests` names.
pub(crate) struct Kustomization {
    /// The path of its `kustomization.yaml`, under whichever name that has.
    pub(super) path: PathBuf,
    /// The install directory.
    dir: PathBuf,
}

impl Kustomization {
    /// Returns the kustomization whose file is at `path`, for the install directory `dir`.
    pub(super) fn new(dir: &Path, path: PathBuf) -> Self {
        Self {
            path,
            dir: dir.into(),
        }
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.dir)
    }

    /// Returns the name of the generated file. It has the folder's whole path, since many overlays
    /// end in the same word, such as `prod`.
    pub(super) fn copy_name(&self) -> String {
        let folder = self.folder();
        let mut words = Vec::new();
        for component in folder
            .strip_prefix(&self.dir)
            .unwrap_or(folder)
            .components()
        {
            if let Component::Normal(word) = component {
                words.push(word.to_string_lossy());
            }
        }
        let name = format!("{}.kustomize.yaml", words.join("-"));
        name.trim_start_matches('.').into()
    }

    /// Returns the files that kustomize reads, as far as they can be found.
    pub(super) fn input_files(&self) -> Vec<InputFile> {
        let sources = Walk::from(&self.dir, self.folder()).sources.into_iter();
        Vec::from_iter(sources.map(|source| InputFile::new(&source.path, source.is_secret)))
    }

    /// Returns the objects that kubectl builds. It is not run if the kustomization names anything
    /// remote, or a file that it would misread.
    pub(super) fn read(&self, programs: &Programs) -> Result<SourceFile> {
        let Walk {
            sources,
            mut errors,
            ..
        } = Walk::from(&self.dir, self.folder());
        errors.extend(sources.iter().filter_map(misread));
        if !errors.is_empty() {
            return Err(Error::Refused(errors));
        }
        let folder = self.folder().join(".");
        let folder = folder
            .canonicalize()
            .map_err(|error| Error::unreadable(&folder, error))?;
        let built =
            kubectl::kustomize(&folder, programs).map_err(|error| self.failure(error, &sources))?;
        let objects = split("", &built).map_err(|error| {
            let error = error.in_file("");
            let problem = format!(
                "line {} of the `kubectl kustomize` output: {}",
                error.line, error.problem
            );
            syntax_error(&sources).unwrap_or_else(|| self.error(problem, error.fix))
        })?;
        if objects.is_empty() {
            let fix = "list the files in the kustomization's `resources`, or remove the directory \
                from extraManifests";
            return Err(self.error("produces no objects", fix).into());
        }
        Ok(SourceFile {
            text: yaml::decode(&built).map_err(Error::failed)?,
            is_secret: false,
        })
    }

    /// Returns the error for a failed run of kubectl. A syntax error in one of the `sources` is
    /// preferred, since it has a file and a line.
    fn failure(&self, error: programs::Error, sources: &[Source]) -> Diagnostic {
        let programs::Error::Failed(_, text) = &error else {
            let problem = format!("must be built with `kubectl kustomize`, but {error}");
            return self.error(problem, "install kubectl, and put it on the PATH");
        };
        syntax_error(sources).unwrap_or_else(|| {
            let problem = format!(
                "kubectl kustomize failed: {}",
                message::without_secrets(text, sources)
            );
            let fix = format!(
                "correct the kustomization. To see the full message, run `kubectl kustomize {}`",
                self.folder().display()
            );
            self.error(problem, fix)
        })
    }

    fn error(&self, problem: impl ToString, fix: impl ToString) -> Diagnostic {
        Diagnostic::error(problem, fix)
            .named("invalid-manifest")
            .in_file(self.path.display())
    }
}

/// Returns the first syntax error in the YAML files among `sources`, with its file and line.
fn syntax_error(sources: &[Source]) -> Option<Diagnostic> {
    let mut documents = sources.iter().filter(|source| source.role == Role::Yaml);
    documents.find_map(|source| {
        let text = yaml::decode(&yaml::read_file(&source.path).ok()?);
        let error = text.and_then(|text| yaml::documents(&text)).err()?;
        Some(error.in_file(source.path.display()))
    })
}

/// Returns an error for a file that kustomize would take for something else than it means.
fn misread(source: &Source) -> Option<Diagnostic> {
    let bytes = yaml::read_file(&source.path).ok()?;
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    let has_documents = || yaml::decode(&bytes).is_ok_and(|text| yaml::split(&text).len() > 1);
    let (problem, fix) = match source.role {
        _ if sops::is_encrypted(&bytes) => (
            "is encrypted, and kustomize would not decrypt it",
            "remove the file from the kustomization. List an encrypted manifest directly in \
             extraManifests",
        ),
        Role::Yaml if is_utf16 && has_documents() => (
            "is UTF-16, so kustomize would read only its first document",
            "save it as UTF-8",
        ),
        Role::Variables if is_utf16 => {
            ("is UTF-16, which kustomize cannot read", "save it as UTF-8")
        }
        _ => return None,
    };
    let error = Diagnostic::error(problem, fix).named("invalid-manifest");
    Some(error.in_file(source.path.display()))
}
