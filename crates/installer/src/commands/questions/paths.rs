//! Finds the files that the user names in an answer, and writes `{file://PATH}` references to them.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// The public keys that ssh-keygen writes by default, best first.
const USUAL_KEYS: [&str; 3] = ["id_ed25519.pub", "id_ecdsa.pub", "id_rsa.pub"];

fn home() -> Option<PathBuf> {
    env::var_os("HOME")
        .filter(|home| !home.is_empty())
        .map(PathBuf::from)
}

/// Returns a reference to the file that `typed` names, or `None` if there is no such file. A
/// relative path starts at the working directory, or else at the install directory `dir`. The path
/// may have a shell's quotes or backslashes, which a terminal adds when a file is dropped on it.
pub(super) fn reference(typed: &str, dir: &Path) -> Option<String> {
    let path = find(typed, dir).or_else(|| match shlex::split(typed)?.as_slice() {
        [word] => find(word, dir),
        _ => None,
    })?;
    Some(format!("{{file://{}}}", path.display()))
}

/// Returns the path that the config should have for the file at `path`, if that file exists.
fn find(path: &str, dir: &Path) -> Option<PathBuf> {
    let mut home_prefixes = ["~/", "$HOME/", "${HOME}/"].into_iter();
    if let Some(rest) = home_prefixes.find_map(|prefix| path.strip_prefix(prefix)) {
        let exists = home()?.join(rest).is_file();
        return exists.then(|| Path::new("~").join(rest));
    }
    let candidates = [path.into(), dir.join(path)];
    portable(&candidates.into_iter().find(|path| path.is_file())?, dir)
}

/// Returns the path of `file` in the form that is most likely to work after the install directory
/// `dir` is moved or cloned: relative to `dir`, else relative to `~`, else absolute.
fn portable(file: &Path, dir: &Path) -> Option<PathBuf> {
    // The file itself may be a symbolic link, which the user may want to point elsewhere later.
    let absolute = std::path::absolute(file).ok()?;
    let file = fs::canonicalize(absolute.parent()?)
        .ok()?
        .join(file.file_name()?);
    let below = |dir: &Path| {
        Some(
            file.strip_prefix(fs::canonicalize(dir).ok()?)
                .ok()?
                .to_owned(),
        )
    };
    let in_home = || Some(Path::new("~").join(below(&home()?)?));
    Some(below(dir).or_else(in_home).unwrap_or(file.clone()))
}

/// Lists the public keys in `~/.ssh`, as paths that start with `~/`. The usual names come first.
pub(super) fn public_keys() -> Vec<String> {
    let entries = home().and_then(|home| fs::read_dir(home.join(".ssh")).ok());
    let mut names: Vec<String> = entries
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.path().is_file())
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name.ends_with(".pub") && !name.ends_with("-cert.pub"))
        .collect();
    let rank = |name: &str| USUAL_KEYS.iter().position(|usual| *usual == name);
    names.sort_by_key(|name| (rank(name).unwrap_or(USUAL_KEYS.len()), name.clone()));
    names.iter().map(|name| format!("~/.ssh/{name}")).collect()
}
