//! Reads a config together with its bases, which are the configs that it `extends`, and merges
//! them. Their texts are concatenated, so that one position identifies both a file and a line.

use super::{
    merge::{member, member_mut, merge},
    reference::Reference,
};
use crate::{context::Context, fields::Field, loaded::Referenced, source::Source};
use diagnostic::Diagnostic;
use std::path::{Path, PathBuf};
use yaml::{Content, Place, Tree};

const FIELD: &str = "extends";
/// The most files that a config may pull in through `extends`, directly or indirectly.
const MAX_BASES: usize = 64;

/// The result of reading a config file, where an error ends the loading. The diagnostic is boxed
/// because it is large.
type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Reads a config and the configs that it `extends`, and merges them into one YAML tree.
pub(crate) struct Reader<'a> {
    context: &'a Context<'a>,
    /// The concatenated text of the config files read so far.
    pub(crate) source: Source,
    /// The files read so far because an `extends` names them.
    pub(crate) bases: Vec<Referenced>,
    /// The canonical paths of the config files that are being read, outermost first. An `extends`
    /// that names one of them is a cycle.
    open: Vec<PathBuf>,
    /// The canonical paths of the files that have been merged.
    done: Vec<PathBuf>,
    /// The YAML of all config files merged so far, or `None` before the first is merged.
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

    /// Parses `bytes`, the config file `name`, and returns its YAML merged over the files that it
    /// `extends`. `name` is relative to [`Context::folder`].
    pub(crate) fn read(&mut self, name: &Path, bytes: &[u8]) -> Result<Tree> {
        self.add(name, bytes)?;
        Ok(self.merged.take().unwrap_or(Tree {
            place: Place::default(),
            content: Content::Null,
        }))
    }

    /// Parses a config file. Merges the files that it `extends`, and then the file itself, into
    /// `self.merged`.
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

    /// Returns an error if `tree`, a file named in `extends`, is not a mapping or is encrypted with
    /// sops.
    fn check_base(&self, tree: &Tree) -> Result<()> {
        if !matches!(tree.content, Content::Map(_)) {
            return Err(self.error(
                &tree.place,
                "names a file that is empty, or is not a YAML mapping",
                "write {} in a base config that sets nothing",
            ));
        }
        match member(tree, "sops") {
            Some(sops) => Err(self.error(
                &sops.place,
                "names a file that is encrypted",
                "keep the base config unencrypted, and refer to each secret as \"{file://PATH}\"",
            )),
            None => Ok(()),
        }
    }

    /// Reads the config file that `entry`, an item of `extends`, names relative to `folder`, and
    /// merges it into `self.merged`. A file that was merged already is skipped.
    fn add_base(&mut self, folder: &Path, entry: &Tree) -> Result<()> {
        let Content::Scalar { text, .. } = &entry.content else {
            return Err(self.error(
                &entry.place,
                "must be a path, or a list of paths",
                "write a path such as ../base.yaml",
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
                crate::read::unreadable::unreadable_file_fix(text),
            )
        })?;
        if self.open.contains(&real) {
            return Err(self.error(
                &entry.place,
                format!("creates a cycle, because {text} leads back to this file"),
                "remove one of the `extends` entries in the cycle",
            ));
        } else if self.bases.len() >= MAX_BASES {
            return Err(self.error(
                &entry.place,
                format!("leads to more than {MAX_BASES} base configs in total"),
                "merge some of the base configs",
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

    /// Returns an error for the `extends` field at `place`. The error does not quote the line,
    /// since it is not yet known what on it is secret.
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

/// Removes the `extends` field from a parsed config, and returns its items, which name other config
/// files.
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

/// Prefixes `folder` to the relative paths in `tree`, a config from that folder that another one
/// `extends`. The paths are then relative to the main config's folder.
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
