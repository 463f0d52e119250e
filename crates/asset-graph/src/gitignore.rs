//! Keeps secrets out of git, with a marked block in `.gitignore` and one in the clone's own list.
//!
//! A checkout or a stash can take `.gitignore` back to before a secret was written, or remove it.
//! So whole folders are denied from the first run, and `.git/info/exclude` holds the same.

use crate::{
    Error, Outcome, Result, Store, checksums,
    disk::{self, Care},
    files::Bytes,
    journal, state,
};
use programs::{
    Programs,
    git::{WorkTree, top_of},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    path::{Path, PathBuf},
};

pub(crate) const PATH: &str = ".gitignore";
const BEGIN: &str = "# BEGIN installer: secrets and disposable state. This block is rewritten.";
const END: &str = "# END installer";
const SPECIAL: [char; 6] = ['\\', '*', '?', '[', ']', ' '];
const OWN_STATE: [&str; 6] = [
    state::SECRETS,
    state::CACHE,
    state::BACKUPS,
    checksums::PRIVATE,
    journal::INTENT,
    journal::JOURNAL,
];

/// A file's path, its old content and its new content.
type Rewrite = (String, Option<Bytes>, Vec<u8>);

/// What git must leave out, from the directory down.
#[derive(Default)]
pub(crate) struct Rules {
    /// Patterns with one `*`, each with where that stands.
    denied: BTreeMap<String, Option<usize>>,
    pub(crate) secret: BTreeSet<String>,
    public: BTreeSet<String>,
    /// The user's own files that hold no secret. An earlier run may have had git ignore them.
    released: BTreeSet<String>,
}

impl Rules {
    pub(crate) fn new(denied: &[String], secret: &[String]) -> Self {
        let mut rules = Self::default();
        for pattern in denied {
            rules.deny(pattern);
            rules.deny(&state::base_path(pattern));
        }
        rules.secret.extend(secret.iter().cloned());
        rules.secret.extend(OWN_STATE.map(String::from));
        rules
    }

    pub(crate) fn of(store: &Store, outcome: &Outcome) -> Self {
        let request = &outcome.request;
        let mut rules = Self::new(&request.deny, &request.ignore);
        for file in &outcome.files {
            let (path, base) = (file.path.clone(), state::base_path(&file.path));
            if outcome.lock.private.contains(&path) {
                rules.secret.extend([path, base]);
            } else if file.result.is_some() {
                rules.public.extend([path, base]);
            }
        }

        if let Ok(path) = store.secrets.path.strip_prefix(&store.dir)
            && !store.secrets.is_for_sops()
        {
            rules.secret.insert(path.display().to_string());
        }
        for (path, is_secret) in &outcome.inputs {
            let list = if *is_secret {
                &mut rules.secret
            } else {
                &mut rules.released
            };
            list.extend(below(path, &store.dir));
        }
        rules.public.extend(request.share.iter().cloned());
        rules.public.retain(|path| !rules.secret.contains(path));
        rules
    }

    fn deny(&mut self, pattern: &str) {
        self.denied.insert(pattern.into(), pattern.find('*'));
    }

    fn is_public(&self, path: &str) -> bool {
        self.public.contains(path) || self.released.contains(path)
    }

    fn denies(&self, path: &str) -> bool {
        self.denied.contains_key(path)
            || self
                .denied
                .iter()
                .filter_map(|(pattern, star)| {
                    star.map(|star| (&pattern[..star], &pattern[star + 1..]))
                })
                .any(|(start, end)| {
                    let name = path
                        .strip_prefix(start)
                        .and_then(|rest| rest.strip_suffix(end));
                    name.is_some_and(|name| end.is_empty() || !name.contains('/'))
                })
    }

    /// The lines that ignore, for the directory at `prefix`. `earlier` paths are secret too.
    fn denials(&self, prefix: &str, earlier: Vec<String>) -> String {
        let prefix = escape(prefix);
        let mut lines = format!(".*{}\n", disk::STAGED_SUFFIX);
        for pattern in self.denied.keys() {
            lines += &format!("{prefix}{pattern}\n");
        }
        let paths = self.secret.iter().chain(&earlier);
        for path in BTreeSet::from_iter(paths.filter(|path| !self.denies(path))) {
            lines += &format!("{prefix}{}\n", escape(path));
        }
        lines
    }

    /// The text of `.gitignore` with these rules, and the earlier paths that `keep` accepts.
    pub(crate) fn update(&self, old: &[u8], keep: impl Fn(&str) -> bool) -> Vec<u8> {
        let block = Block::find(old, BEGIN);
        let mut earlier = block.paths("/");
        earlier.retain(|path| !self.is_public(path) && keep(path));
        let mut lines = self.denials("/", earlier);
        for path in self.public.iter().filter(|path| self.denies(path)) {
            lines += &format!("!/{}\n", escape(path));
        }
        block.replace(&lines)
    }

    /// Adds to what `.gitignore` has, and removes nothing.
    pub(crate) fn extend(mut self, old: &[u8]) -> Vec<u8> {
        let block = Block::find(old, BEGIN);
        self.public.extend(block.paths("!/"));
        self.public.retain(|path| !self.secret.contains(path));
        for line in block.lines() {
            if let Some(pattern) = line.strip_prefix('/').filter(|line| is_pattern(line)) {
                self.deny(pattern);
            }
        }
        self.update(old, |_| true)
    }

    /// A stash brings back the exception for a file that has since turned secret, and that outranks
    /// the clone's own list. A `.gitignore` further down, which ignores itself, outranks both.
    /// Returns those that must change.
    pub(crate) fn overrule_old_exceptions(&self, store: &Store) -> Result<Vec<Rewrite>> {
        const TURNED: &str = "# BEGIN installer: files that were public, and now hold a secret.";
        let root = store.read(PATH)?.unwrap_or_default();
        let excepted = Block::find(&root, BEGIN).paths("!/");
        let mut folders = BTreeSet::new();
        for path in self.secret.iter().chain(&self.public) {
            if let Some((folder, _)) = path.split_once('/')
                && !folders.contains(folder)
                && self.denies(path)
            {
                folders.insert(folder);
            }
        }
        let mut rewrites = Vec::new();
        for folder in folders {
            let place = format!("{folder}/{PATH}");
            let old = store.read(&place)?;
            let block = Block::find(old.as_deref().unwrap_or_default(), TURNED);
            let mut names = BTreeSet::from_iter(block.paths("/"));
            for path in excepted.iter().filter(|path| self.secret.contains(*path)) {
                names.extend(path.strip_prefix(&format!("{folder}/")).map(String::from));
            }
            if names.is_empty() {
                continue;
            }
            names.retain(|name| !self.public.contains(&format!("{folder}/{name}")));
            names.insert(PATH.into());
            let new = block.replace(&lines_of(&names));
            if old.as_deref() != Some(&new) {
                rewrites.push((place, old, new));
            }
        }
        Ok(rewrites)
    }

    /// Writes the denials into the clone's own list. Without that, `.gitignore` still holds.
    pub(crate) fn exclude(&self, store: &Store) {
        if let Some(tree) = WorkTree::around(&store.dir, &store.programs)
            && let Err(error) = self.write_exclude_file(store, &tree)
        {
            tracing::debug!("git's own list of what to ignore is left as it is: {error}");
        }
    }

    fn write_exclude_file(&self, store: &Store, tree: &WorkTree) -> Result<()> {
        let below = store.dir.strip_prefix(tree.top()).map_err(Error::failed)?;
        let prefix = match below.to_str() {
            Some("") => "/".into(),
            Some(below) if !below.contains('\n') => format!("/{below}/"),
            _ => return Err(Error::failed("git cannot name this directory")),
        };
        let begin = format!("# BEGIN installer: secrets in {prefix}, whatever is checked out.");
        change_exclude_file(tree, |old| {
            let block = Block::find(old, &begin);
            let mut earlier = block.paths(&prefix);
            earlier.retain(|path| !self.is_public(path));
            block.replace(&self.denials(&prefix, earlier))
        })
    }
}

/// Has each clone's own list ignore the secret ones of these files, and no longer the others. This
/// is for files outside the install directory, which its `.gitignore` cannot name. The paths are
/// real ones. Each `reader`, such as an install directory, has a block of its own, since another may
/// not know the secret. A failure is only logged, since the caller asks git what it ignores.
pub fn exclude_from_git(reader: &Path, files: &BTreeMap<PathBuf, bool>, programs: &Programs) {
    let begin = format!("# BEGIN installer: secrets that {reader:?} uses.");
    for top in BTreeSet::from_iter(files.keys().filter_map(|path| top_of(path))) {
        let with_files = |old: &[u8]| {
            let block = Block::find(old, &begin);
            let mut names = BTreeSet::from_iter(block.paths("/"));
            for (path, is_secret) in files.iter().filter(|(path, _)| top_of(path) == Some(top)) {
                match below(path, top) {
                    Some(name) if *is_secret => names.insert(name),
                    Some(name) => names.remove(&name),
                    None => false,
                };
            }
            if names.is_empty() && block.own.is_empty() {
                return old.into();
            }
            block.replace(&lines_of(&names))
        };
        if let Some(tree) = WorkTree::around(top, programs)
            && let Err(error) = change_exclude_file(&tree, with_files)
        {
            tracing::debug!("git's own list of what to ignore is left as it is: {error}");
        }
    }
}

fn change_exclude_file(tree: &WorkTree, change: impl FnOnce(&[u8]) -> Vec<u8>) -> Result<()> {
    let path = tree.exclude_file().map_err(Error::failed)?;
    let folder = path.parent().unwrap_or(&path);
    // The directories of one repository share the file.
    let _held = disk::create_folders(folder)
        .and_then(|()| File::open(folder))
        .and_then(|handle| handle.lock().map(|()| handle))
        .map_err(|error| Error::cannot("lock", folder, error))?;
    let old = disk::read(&path)?.unwrap_or_default();
    let new = change(&old);
    if *old != *new {
        disk::write(&path, &new, Care::IRREPLACEABLE)?;
    }
    Ok(())
}

/// A path from `folder` down, if it lies there and one line can name it.
fn below(path: &Path, folder: &Path) -> Option<String> {
    let name = path.strip_prefix(folder).ok()?.to_str()?;
    (!name.contains(['\n', '\r'])).then(|| name.into())
}

fn lines_of(paths: &BTreeSet<String>) -> String {
    paths
        .iter()
        .map(|path| format!("/{}\n", escape(path)))
        .collect()
}

/// Our lines among the user's.
struct Block<'a> {
    begin: &'a str,
    before: Vec<u8>,
    own: Vec<&'a [u8]>,
    after: Vec<u8>,
}

impl<'a> Block<'a> {
    fn find(text: &'a [u8], begin: &'a str) -> Self {
        let lines: Vec<&[u8]> = text.split_inclusive(|byte| *byte == b'\n').collect();
        let mut range = lines.len()..lines.len();
        if let Some(start) = lines.iter().rposition(|line| is_marker(line, begin))
            && let Some(length) = lines[start..].iter().position(|line| is_marker(line, END))
        {
            range = start..start + length + 1;
        }
        Self {
            begin,
            before: lines[..range.start].concat(),
            after: lines[range.end..].concat(),
            own: lines[range].into(),
        }
    }

    fn lines(&self) -> impl Iterator<Item = &'a str> {
        let lines = self.own.iter().filter_map(|line| str::from_utf8(line).ok());
        lines.map(|line| line.trim_end_matches(['\r', '\n']))
    }

    /// The single paths in the lines that start with `prefix`.
    fn paths(&self, prefix: &str) -> Vec<String> {
        let prefix = escape(prefix);
        let rests = self.lines().filter_map(|line| line.strip_prefix(&prefix));
        rests
            .filter(|rest| !is_pattern(rest))
            .map(unescape)
            .collect()
    }

    fn replace(&self, lines: &str) -> Vec<u8> {
        let mut text = self.before.clone();
        if !text.is_empty() && !text.ends_with(b"\n") {
            text.push(b'\n');
        }
        text.extend(format!("{}\n{lines}{END}\n", self.begin).bytes());
        text.extend(&self.after);
        text
    }
}

fn is_marker(line: &[u8], marker: &str) -> bool {
    line.trim_ascii_end() == marker.as_bytes()
}

fn is_pattern(line: &str) -> bool {
    line.replace("\\*", "").contains('*')
}

fn escape(path: &str) -> String {
    let mut escaped = String::new();
    for character in path.chars() {
        if SPECIAL.contains(&character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn unescape(pattern: &str) -> String {
    let mut path = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        path.extend(if character == '\\' {
            characters.next()
        } else {
            Some(character)
        });
    }
    path
}
