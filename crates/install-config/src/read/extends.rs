//! Reads a config together with the base configs that it `extends`, and merges them. Their texts
//! are joined, so that one place identifies both a file and a line.

use super::{
    merge::{member, member_mut, merge},
    reference::Reference,
};
use crate::{context::Context, fields::Field, loaded::Referenced, source::Source};
use diagnostic::Diagnostic;
use std::path::{Path, PathBuf};
use yaml::{Content, Place, Tree};

const FIELD: &str = "extends";
/// The most base configs that a config may have, directly or through other bases.
const MAX_BASES: usize = 64;

/// A result whose error stops the reading. The diagnostic is boxed because it is large.
type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// The state of reading a config and its bases.
pub(crate) struct Reader<'a> {
    context: &'a Context<'a>,
    /// The joined text of the files read so far.
    pub(crate) source: Source,
    /// The base configs read so far.
    pub(crate) bases: Vec<Referenced>,
    /// The canonical paths of the files that are being read, outermost first. Meeting one of them
    /// again is a loop.
    open: Vec<PathBuf>,
    /// The canonical paths of the files that have been merged.
    done: Vec<PathBuf>,
    /// The merged tree of the files in `done`.
    merged: Option<Tree>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self {
            context,
            source: Source::default(),
            bases: Vec::new(),
            open: Vec::new(),
            done: Vec::new(),
            merged: None,
        }
    }

    /// Returns the merged tree of a config and its bases. `name` is relative to the context's
    /// folder.
    pub(crate) fn read(&mut self, name: &Path, bytes: &[u8]) -> Result<Tree> {
        self.add(name, bytes)?;
        Ok(self.merged.take().unwrap_or(Tree {
            place: Place::default(),
            content: Content::Null,
        }))
    }

    /// Parses one file, merges its bases, and then merges the file over them.
    fn add(&mut self, name: &Path, bytes: &[u8]) -> Result<()> {
        let path = self.context.folder.join(name);
        let mut tree = self
            .source
            .parse(path.strip_prefix(".").unwrap_or(&path), bytes)?;
        let is_base = !self.open.is_empty();
        let file_folder = name.parent().unwrap_or(Path::new(""));
        if is_base {
            self.check_base(&tree)?;
            self.source.hide_secrets(&tree, Field::root());
            rebase(&mut tree, file_folder);
        }
        self.open.push(path.canonicalize().unwrap_or(path));
        for entry in take_bases(&mut tree) {
            self.add_base(file_folder, &entry)?;
        }
        self.done.extend(self.open.pop());
        match &mut self.merged {
            Some(merged) => merge(merged, tree, Some(Field::root())),
            None => self.merged = Some(tree),
        }
        Ok(())
    }

    /// Returns an error if a base is not a mapping, or is encrypted.
    fn check_base(&self, tree: &Tree) -> Result<()> {
        if !matches!(tree.content, Content::Map(_)) {
            return Err(self.error(
                &tree.place,
                "names a file that is empty, or no mapping of fields",
                "write {} for a base that sets nothing",
            ));
        }
        match member(tree, "sops") {
            Some(sops) => Err(self.error(
                &sops.place,
                "names a file that is encrypted",
                "keep the base plain, and refer to each secret as \"{file://PATH}\"",
            )),
            None => Ok(()),
        }
    }

    /// Reads and merges the base that one item of `extends` names, relative to `folder`.
    fn add_base(&mut self, folder: &Path, entry: &Tree) -> Result<()> {
        let Content::Scalar { text, .. } = &entry.content else {
            return Err(self.error(
                &entry.place,
                "must be a path, or a list of paths",
                "write one such as ../base.yaml",
            ));
        };
        let name = self
            .context
            .in_home(text)
            .unwrap_or_else(|| folder.join(text));
        let path = self.context.folder.join(&name);
        let found = path
            .canonicalize()
            .and_then(|real| Ok((yaml::read_file(&real)?, real)));
        let (bytes, real) = found.map_err(|error| {
            self.error(
                &entry.place,
                format!("cannot read {}: {error}", path.display()),
                "correct the path, which starts at the folder of this file",
            )
        })?;
        if self.open.contains(&real) {
            return Err(self.error(
                &entry.place,
                format!("makes a loop, since {text} leads back to this file"),
                "remove one of the steps",
            ));
        } else if self.bases.len() >= MAX_BASES {
            return Err(self.error(
                &entry.place,
                format!("names more than {MAX_BASES} files in all"),
                "join some",
            ));
        } else if self.done.contains(&real) {
            // A base is merged only once, or its patches would be applied twice.
            return Ok(());
        }
        self.bases.push(Referenced {
            path,
            is_secret: false,
            is_base: true,
            is_encrypted: false,
            decrypted: None,
        });
        self.add(&name, &bytes)
    }

    /// Returns an error for the `extends` field at `place`. It has no excerpt, since it is not yet
    /// known what on the line is secret.
    fn error(&self, place: &Place, problem: impl ToString, fix: &str) -> Box<Diagnostic> {
        let (file, line) = self.source.file_and_line(place.line);
        Box::new(
            Diagnostic::error(problem, fix)
                .named("invalid-config")
                .in_field(FIELD)
                .at(file, line),
        )
    }
}

/// Removes `extends` from a tree, and returns its items.
fn take_bases(tree: &mut Tree) -> Vec<Tree> {
    let Content::Map(entries) = &mut tree.content else {
        return Vec::new();
    };
    let mut bases = Vec::new();
    for (.., value) in entries.extract_if(.., |(key, ..)| key.eq_ignore_ascii_case(FIELD)) {
        match value.content {
            Content::List(items) => bases.extend(items),
            Content::Null => {}
            _ => bases.push(value),
        }
    }
    bases
}

/// Rewrites the relative paths in a base from `folder`, so that they start at the folder of the
/// cluster's config.
fn rebase(tree: &mut Tree, folder: &Path) {
    let moved = |path: &str| {
        if path.starts_with("~/") {
            path.into()
        } else {
            folder.join(path).display().to_string()
        }
    };
    change_texts(tree, &|text| match Reference::parse(text) {
        Some(Reference::File(path)) => Some(format!("{{file://{}}}", moved(path))),
        _ => None,
    });
    let plain = |text: &str| Reference::parse(text).is_none().then(|| moved(text));
    if let Some(list) = member_mut(tree, "extraManifests") {
        change_texts(list, &plain);
    }
    if let Some(path) = member_mut(tree, "pki").and_then(|pki| member_mut(pki, "folder")) {
        change_texts(path, &plain);
    }
}

/// Replaces the text of each scalar in a tree for which `change` returns a new one.
fn change_texts(tree: &mut Tree, change: &dyn Fn(&str) -> Option<String>) {
    match &mut tree.content {
        Content::Scalar { text, .. } => {
            if let Some(new) = change(text) {
                *text = new;
            }
        }
        Content::List(items) => items.iter_mut().for_each(|item| change_texts(item, change)),
        Content::Map(entries) => entries
            .iter_mut()
            .for_each(|(.., value)| change_texts(value, change)),
        Content::Null => {}
    }
}
