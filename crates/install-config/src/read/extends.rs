//! Reads a config together with those that it extends. Their texts are joined, so that one place names a file and a line.

use super::{
    merge::{member, member_mut, merge},
    reference::Reference,
};
use crate::{context::Context, fields::Field, loaded::Referenced, source::Source};
use diagnostic::Diagnostic;
use std::path::{Path, PathBuf};
use yaml::{Content, Place, Tree};

const FIELD: &str = "extends";
const MOST_FILES: usize = 64;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub(crate) struct Reader<'a> {
    context: &'a Context<'a>,
    pub(crate) source: Source,
    pub(crate) bases: Vec<Referenced>,
    /// The real paths of the files that are being read, and of those that are merged.
    open: Vec<PathBuf>,
    done: Vec<PathBuf>,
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

    /// `name` starts at the folder of the cluster's own config.
    pub(crate) fn read(&mut self, name: &Path, bytes: &[u8]) -> Result<Tree> {
        self.add(name, bytes)?;
        Ok(self.merged.take().unwrap_or(Tree {
            place: Place::default(),
            content: Content::Null,
        }))
    }

    fn add(&mut self, name: &Path, bytes: &[u8]) -> Result<()> {
        let path = self.context.folder.join(name);
        let mut tree = self
            .source
            .parse(path.strip_prefix(".").unwrap_or(&path), bytes)?;
        let is_base = !self.open.is_empty();
        let own_folder = name.parent().unwrap_or(Path::new(""));
        if is_base {
            self.check_base(&tree)?;
            self.source.hide_secrets(&tree, Field::root());
            rebase(&mut tree, own_folder);
        }
        self.open.push(path.canonicalize().unwrap_or(path));
        for entry in take_bases(&mut tree) {
            self.add_base(own_folder, &entry)?;
        }
        self.done.extend(self.open.pop());
        match &mut self.merged {
            Some(merged) => merge(merged, tree, Some(Field::root())),
            None => self.merged = Some(tree),
        }
        Ok(())
    }

    fn check_base(&self, tree: &Tree) -> Result<()> {
        if !matches!(tree.content, Content::Map(_)) {
            return Err(self.fault(
                &tree.place,
                "names a file that is empty, or no mapping of fields",
                "write {} for a base that sets nothing",
            ));
        }
        match member(tree, "sops") {
            Some(sops) => Err(self.fault(
                &sops.place,
                "names a file that is encrypted",
                "keep the base plain, and refer to each secret as \"{file://PATH}\"",
            )),
            None => Ok(()),
        }
    }

    fn add_base(&mut self, folder: &Path, entry: &Tree) -> Result<()> {
        let Content::Scalar { text, .. } = &entry.content else {
            return Err(self.fault(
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
            self.fault(
                &entry.place,
                format!("cannot read {}: {error}", path.display()),
                "correct the path, which starts at the folder of this file",
            )
        })?;
        if self.open.contains(&real) {
            return Err(self.fault(
                &entry.place,
                format!("makes a loop, since {text} leads back to this file"),
                "remove one of the steps",
            ));
        } else if self.bases.len() >= MOST_FILES {
            return Err(self.fault(
                &entry.place,
                format!("names more than {MOST_FILES} files in all"),
                "join some",
            ));
        } else if self.done.contains(&real) {
            // Its patches would be applied twice.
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

    /// With no excerpt, since it is not yet known what on the line is secret.
    fn fault(&self, place: &Place, problem: impl ToString, fix: &str) -> Box<Diagnostic> {
        let (file, line) = self.source.file_and_line(place.line);
        Box::new(
            Diagnostic::error(problem, fix)
                .named("invalid-config")
                .in_field(FIELD)
                .at(file, line),
        )
    }
}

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

/// Makes a base's relative paths start at the cluster's folder.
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
