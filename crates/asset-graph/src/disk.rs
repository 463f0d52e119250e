//! The engine's calls to the file system: reading files, and replacing them atomically.
//!
//! Only "not found" counts as absence; any other error stops the run. A file is replaced by first
//! staging its new content in a hidden file beside it, and then renaming that into place. Tests can
//! make any call that goes through `change_call` or `read_call` fail.

#[cfg(test)]
pub(crate) mod faults;

use crate::{
    bytes::Bytes,
    error::{Error, Result},
};
use diagnostic::Diagnostic;
use std::{
    fs::{self, File, Metadata, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, lchown},
    path::{Component, Path, PathBuf},
};
use walkdir::{DirEntry, WalkDir};

/// The suffix of the temporary files used for atomic writes. New content for `NAME` is written to
/// `.NAME.installer-new`, which is then renamed.
pub(crate) const STAGED_SUFFIX: &str = ".installer-new";
/// The user ID of root.
const ROOT: u32 = 0;
/// The longest chain of symbolic links that is followed, as in Linux.
const MAX_LINKS: usize = 40;

/// Runs `call`, a file system operation that changes `path`. Its error becomes "cannot `verb`
/// `path`". Tests can inject a failure here.
fn change_call(
    verb: &'static str,
    path: &Path,
    call: impl FnOnce() -> io::Result<()>,
) -> Result<()> {
    #[cfg(test)]
    let call = || faults::before_change(path).and_then(|()| call());
    call().map_err(|error| Error::cannot(verb, path, error))
}

/// Runs `call`, a file system operation that only reads `path`. Returns `None` if nothing is at
/// `path`. Tests can inject a failure here.
fn read_call<'a, T>(
    path: &'a Path,
    call: impl FnOnce(&'a Path) -> io::Result<T>,
) -> io::Result<Option<T>> {
    #[cfg(test)]
    faults::before_read(path)?;
    match call(path) {
        Err(error) if yaml::is_absence(&error) => Ok(None),
        result => result.map(Some),
    }
}

/// Returns the metadata of `path`, following symbolic links, or `None` if nothing is there.
pub(crate) fn metadata(path: &Path) -> Result<Option<Metadata>> {
    read_call(path, fs::metadata).map_err(|error| Error::unreadable(path, error))
}

/// Returns whether anything is at `path`, even a dangling symbolic link.
pub fn exists(path: &Path) -> Result<bool> {
    let found =
        read_call(path, fs::symlink_metadata).map_err(|error| Error::unreadable(path, error))?;
    Ok(found.is_some())
}

/// Returns whether `path` is a regular file, or a link to one.
pub fn is_file(path: &Path) -> Result<bool> {
    Ok(metadata(path)?.is_some_and(|found| found.is_file()))
}

/// Returns whether `path` is a folder, or a link to one.
pub(crate) fn is_folder(path: &Path) -> Result<bool> {
    Ok(metadata(path)?.is_some_and(|found| found.is_dir()))
}

/// Returns the entries in `folder`, down to `depth` levels. The list is empty if there is no such
/// folder.
pub(crate) fn walk(folder: &Path, depth: usize) -> Result<Vec<DirEntry>> {
    if !is_folder(folder)? {
        return Ok(Vec::new());
    }
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .max_depth(depth)
        .into_iter();
    entries.map(|entry| entry.map_err(Error::failed)).collect()
}

/// Reads a file as [`read_regular_file`] does, and hashes its content.
pub(crate) fn read(path: &Path) -> Result<Option<Bytes>> {
    Ok(read_regular_file(path)?.map(Bytes::from))
}

/// Returns the content of a regular file, or `None` if nothing is at `path`. A file over
/// [`yaml::MAX_FILE_BYTES`] is an error. So is a pipe or a device, since reading it might never
/// end.
pub fn read_regular_file(path: &Path) -> Result<Option<Vec<u8>>> {
    match metadata(path)? {
        None => Ok(None),
        Some(found) if !found.is_file() && !found.is_dir() => {
            let diagnostic = Diagnostic::error(
                "is a pipe or a device, not a regular file",
                "move or remove it",
            );
            Err(diagnostic.in_file(path.display()).into())
        }
        Some(_) => read_call(path, yaml::read_file).map_err(|error| Error::unreadable(path, error)),
    }
}

/// Returns the path that a write to `path` reaches: the end of its chain of symbolic links, whether
/// or not a file is there.
pub(crate) fn target(path: &Path) -> Result<PathBuf> {
    follow_links(path).map_err(|error| Error::unreadable(path, error))
}

/// Follows `path` for as long as it is a symbolic link, and returns the path reached. Links in its
/// parent folders are not resolved.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        match read_call(&target, fs::read_link) {
            Ok(Some(next)) => target = target.parent().unwrap_or(&target).join(next),
            // `InvalidInput` means that the file is not a link.
            Err(error) if error.kind() != ErrorKind::InvalidInput => return Err(error),
            _ => break,
        }
    }
    Ok(target)
}

/// Returns the absolute form of `path` with all symbolic links resolved. The file and its folders
/// need not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = follow_links(&std::path::absolute(path)?)?;
    let absent = absent_folders(&path)?;
    let existing = path.ancestors().nth(absent.len()).unwrap_or(&path);
    let mut real = existing.canonicalize()?;
    for part in path.strip_prefix(existing).unwrap_or(&path).components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
    }
    Ok(real)
}

/// Returns those of `path` and its ancestors that do not exist, the innermost first.
pub(crate) fn absent_folders(path: &Path) -> io::Result<Vec<&Path>> {
    let mut absent = Vec::new();
    for folder in path.ancestors() {
        if read_call(folder, fs::metadata)?.is_some() {
            break;
        }
        absent.push(folder);
    }
    Ok(absent)
}

/// Creates a folder and its missing parents. If the process runs as root, each new folder gets the
/// owner of the folder that contains it.
pub fn create_folders(path: &Path) -> io::Result<()> {
    let absent = absent_folders(path)?;
    fs::create_dir_all(path)?;
    for folder in absent.into_iter().rev() {
        inherit_owner(folder);
    }
    Ok(())
}

/// If root owns the newly created `path`, gives it to the owner of its folder. Otherwise a run
/// under sudo would leave files that the folder's owner cannot use.
pub fn inherit_owner(path: &Path) {
    if let Ok(path) = std::path::absolute(path)
        && let Some(folder) = path.parent()
        && let Ok(folder) = folder.metadata()
    {
        chown_like(&path, &folder);
    }
}

/// If root owns `path`, tries to give it the user and group in `owner`. Returns false, and does
/// nothing, if the user in `owner` is root; returns true in every other case.
fn chown_like(path: &Path, owner: &Metadata) -> bool {
    if owner.uid() == ROOT {
        return false;
    }
    if path.symlink_metadata().is_ok_and(|file| file.uid() == ROOT) {
        // Some file systems have no owners to change.
        let _ = lchown(path, Some(owner.uid()), Some(owner.gid()));
    }
    true
}

/// Returns the path of the temporary file that holds new content for `path` until a rename puts it
/// in place. It is in the same folder as the file, so that the rename is atomic.
pub(crate) fn staged(path: &Path) -> Result<PathBuf> {
    Ok(StagedFile::of(path)?.staged)
}

/// The two paths of an atomic file replacement: the temporary (staged) file with the new content,
/// and the file that it is renamed over.
pub(crate) struct StagedFile {
    /// The hidden file that holds the new content.
    staged: PathBuf,
    /// The file to replace, with symbolic links followed.
    target: PathBuf,
}

impl StagedFile {
    /// Works out the temporary path and the final path for replacing the file at `path`. Neither
    /// file need exist.
    pub(crate) fn of(path: &Path) -> Result<Self> {
        let target = target(path)?;
        let name = target.file_name().unwrap_or_default().display();
        Ok(Self {
            staged: target.with_file_name(format!(".{name}{STAGED_SUFFIX}")),
            target,
        })
    }

    /// Returns whether the temporary file exists, meaning that it was written but not yet renamed.
    pub(crate) fn exists(&self) -> Result<bool> {
        exists(&self.staged)
    }

    /// Renames the temporary file over the file that it replaces.
    pub(crate) fn rename_into_place(&self) -> Result<()> {
        rename(&self.staged, &self.target)
    }
}

/// The options for writing a file: whether it is private, and whether it is synced to disk.
#[derive(Clone, Copy)]
pub(crate) struct WriteOptions {
    /// Whether only the owner may read the file.
    pub(crate) secret: bool,
    /// Whether to `fsync` the file. It is set for content that a rerun could not generate again.
    pub(crate) irreplaceable: bool,
}

impl WriteOptions {
    pub(crate) const SECRET: Self = Self {
        secret: true,
        irreplaceable: false,
    };
    pub(crate) const IRREPLACEABLE: Self = Self {
        secret: false,
        irreplaceable: true,
    };
    pub(crate) const SECRET_AND_IRREPLACEABLE: Self = Self {
        secret: true,
        irreplaceable: true,
    };
}

/// Writes `bytes` to a temporary file beside `path`, to be renamed over `path` later. Creates
/// folders as needed. The temporary file gets the existing file's owner, and also its mode unless
/// `options.secret` is set.
pub(crate) fn stage(path: &Path, bytes: &[u8], options: WriteOptions) -> Result<()> {
    let staged = staged(path)?;
    let old = metadata(path)?;
    change_call("write", path, || {
        let mut file = create(&staged, options).or_else(|error| {
            match error.kind() {
                ErrorKind::NotFound => create_folders(staged.parent().unwrap_or(&staged))?,
                ErrorKind::AlreadyExists => fs::remove_file(&staged)?,
                _ => return Err(error),
            }
            create(&staged, options)
        })?;
        if !old.as_ref().is_some_and(|old| chown_like(&staged, old)) {
            inherit_owner(&staged);
        }
        if !options.secret
            && let Some(old) = old
        {
            file.set_permissions(Permissions::from_mode(old.permissions().mode()))?;
        }
        file.write_all(bytes)?;
        if options.irreplaceable {
            file.sync_all()
        } else {
            Ok(())
        }
    })
}

/// Creates a file that must not exist yet. Only its owner may read it if `options.secret` is set.
fn create(path: &Path, options: WriteOptions) -> io::Result<File> {
    let mode = if options.secret { 0o600 } else { 0o666 };
    File::options()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)
}

/// Replaces the file at `path` with the temporary file that [`stage`] wrote for it.
pub(crate) fn rename_into_place(path: &Path) -> Result<()> {
    StagedFile::of(path)?.rename_into_place()
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    change_call("write", to, || fs::rename(from, to))
}

/// Replaces the file at `path` atomically, by writing `bytes` to a temporary file and renaming it.
pub(crate) fn write(path: &Path, bytes: &[u8], options: WriteOptions) -> Result<()> {
    stage(path, bytes, options)
        .and_then(|()| rename_into_place(path))
        .inspect_err(|_| drop(discard_staged(path)))?;
    if options.irreplaceable {
        flush_folder_of(path)
    } else {
        Ok(())
    }
}

/// Removes the temporary file that [`stage`] wrote for `path`, if there is one.
pub(crate) fn discard_staged(path: &Path) -> Result<()> {
    remove(&staged(path)?)
}

/// Flushes the folder that holds `path` to the device, so that a rename in it survives a power cut.
pub(crate) fn flush_folder_of(path: &Path) -> Result<()> {
    let target = target(path)?;
    let folder = target
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    change_call("flush", folder, || File::open(folder)?.sync_all())
}

/// Removes a file. One that does not exist is no error.
pub(crate) fn remove(path: &Path) -> Result<()> {
    change_call("remove", path, || match fs::remove_file(path) {
        Err(error) if yaml::is_absence(&error) => Ok(()),
        result => result,
    })
}

/// Removes a folder. Fails unless it is empty.
pub(crate) fn remove_folder(path: &Path) -> Result<()> {
    change_call("remove", path, || fs::remove_dir(path))
}

/// Writes a file atomically and flushes it to the device. It is meant for files that no asset
/// generates and that hold no secret.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, WriteOptions::IRREPLACEABLE)
}

/// Writes a file that only its owner may read, atomically, and flushes it to the device.
pub fn replace_secret_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, WriteOptions::SECRET_AND_IRREPLACEABLE)
}
