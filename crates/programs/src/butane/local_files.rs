//! Finds the files that a Butane config embeds.

use std::path::{Component, Path, PathBuf};
use yaml::{Content, Tree};

/// The keys whose values are paths below butane's `--files-dir`.
const LOCAL_KEYS: [&str; 3] = ["local", "contents_local", "ssh_authorized_keys_local"];

/// A file or a folder that a Butane config embeds.
pub struct LocalFile {
    /// The path from the config's folder, without `.` or `..`.
    pub name: PathBuf,
    /// Whether the file is the key of a LUKS volume.
    pub is_key: bool,
    /// The line of the config that names the file or its tree.
    pub(super) line: usize,
}

/// Returns the local files of `config`, whose paths start at `folder`.
pub(super) fn of(config: &Tree, folder: &Path) -> Vec<LocalFile> {
    let mut named = Vec::new();
    collect(config, ["", ""], &mut named);
    let mut files = Vec::new();
    for file in named {
        add_with_contents(file, folder, &mut files);
    }
    files
}

/// Adds the paths that `node` names to `files`. `keys` are the two nearest keys above the node, the
/// inner one last.
fn collect(node: &Tree, keys: [&str; 2], files: &mut Vec<LocalFile>) {
    match &node.content {
        Content::Scalar { text, .. } if LOCAL_KEYS.contains(&keys[1]) && !text.is_empty() => {
            files.extend(within_folder(text).map(|name| LocalFile {
                name,
                is_key: keys[0] == "key_file",
                line: node.place.line,
            }));
        }
        Content::List(items) => items.iter().for_each(|item| collect(item, keys, files)),
        // The keys of a MachineConfig's labels are the user's own.
        Content::Map(entries) if keys[1] != "metadata" => {
            for (key, _, value) in entries {
                collect(value, [keys[1], key], files);
            }
        }
        _ => {}
    }
}

/// Returns a `local` path in its shortest form. As for butane, a leading slash means nothing.
/// Returns `None` for a path that leaves the folder, which butane refuses.
fn within_folder(path: &str) -> Option<PathBuf> {
    let mut name = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::Normal(part) => name.push(part),
            Component::ParentDir if !name.pop() => return None,
            _ => {}
        }
    }
    Some(name)
}

/// Adds `file` to `files`, and if it is a folder, all that is in it, sorted by name. Links are not
/// followed, since butane embeds them as links.
fn add_with_contents(file: LocalFile, folder: &Path, files: &mut Vec<LocalFile>) {
    let path = folder.join(&file.name);
    let mut names = Vec::new();
    // The config's own folder is refused, so nothing in it counts as embedded.
    if !path.is_symlink() && !file.name.as_os_str().is_empty() {
        let entries = path.read_dir().into_iter().flatten().flatten();
        names.extend(entries.map(|entry| file.name.join(entry.file_name())));
        names.sort();
    }
    let (is_key, line) = (file.is_key, file.line);
    files.push(file);
    for name in names {
        add_with_contents(LocalFile { name, is_key, line }, folder, files);
    }
}
