//! Every call that the engine makes to the disk. Only "not found" is taken for absence: any other
//! error stops the run. A test can make any one of the calls fail.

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

pub(crate) const STAGED_SUFFIX: &str = ".installer-new";
const ROOT: u32 = 0;
const MAX_LINKS: usize = 40;

/// Makes a call that changes the disk.
fn change_call(
    verb: &'static str,
    path: &Path,
    call: impl FnOnce() -> io::Result<()>,
) -> Result<()> {
    #[cfg(test)]
    let call = || faults::before_change(path).and_then(|()| call());
    call().map_err(|error| Error::cannot(verb, path, error))
}

/// Makes a call that only looks at the disk. `None` means that nothing is at the path.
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

/// What is at a path, or at the end of the link there.
pub(crate) fn metadata(path: &Path) -> Result<Option<Metadata>> {
    read_call(path, fs::metadata).map_err(|error| Error::unreadable(path, error))
}

/// Whether anything is at a path, be it a link to nothing.
pub fn exists(path: &Path) -> Result<bool> {
    let found =
        read_call(path, fs::symlink_metadata).map_err(|error| Error::unreadable(path, error))?;
    Ok(found.is_some())
}

/// Whether a path is a regular file, or a link to one.
pub fn is_file(path: &Path) -> Result<bool> {
    Ok(metadata(path)?.is_some_and(|found| found.is_file()))
}

/// Whether a path is a folder, or a link to one.
pub(crate) fn is_folder(path: &Path) -> Result<bool> {
    Ok(metadata(path)?.is_some_and(|found| found.is_dir()))
}

/// What lies in a folder, down to a depth. Nothing does if there is no such folder.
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

/// A file within the limit of size. A pipe or a device might never end, and is refused.
pub(crate) fn read(path: &Path) -> Result<Option<Bytes>> {
    Ok(read_plain(path)?.map(Bytes::from))
}

/// The content of a regular file, or `None` if nothing is at the path.
pub fn read_plain(path: &Path) -> Result<Option<Vec<u8>>> {
    match metadata(path)? {
        None => Ok(None),
        Some(found) if !found.is_file() && !found.is_dir() => {
            let diagnostic =
                Diagnostic::error("is a pipe or a device, and no file", "move it away");
            Err(diagnostic.in_file(path.display()).into())
        }
        Some(_) => read_call(path, yaml::read_file).map_err(|error| Error::unreadable(path, error)),
    }
}

/// Where a write to `path` goes: through symbolic links, dangling ones too.
pub(crate) fn target(path: &Path) -> Result<PathBuf> {
    follow_links(path).map_err(|error| Error::unreadable(path, error))
}

fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        match read_call(&target, fs::read_link) {
            Ok(Some(next)) => target = target.parent().unwrap_or(&target).join(next),
            // This kind of error says that the file is no link.
            Err(error) if error.kind() != ErrorKind::InvalidInput => return Err(error),
            _ => break,
        }
    }
    Ok(target)
}

/// The absolute path without links of a file that, like its folders, need not exist yet.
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

/// `path` and the folders above it, as far as they do not exist. The innermost comes first.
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

/// Makes a folder and those above it. Under root, each goes to the owner of the one around it.
pub fn create_folders(path: &Path) -> io::Result<()> {
    let absent = absent_folders(path)?;
    fs::create_dir_all(path)?;
    for folder in absent.into_iter().rev() {
        inherit_owner(folder);
    }
    Ok(())
}

/// Gives what root has just made to the owner of its folder, whom a run under sudo would otherwise
/// lock out.
pub fn inherit_owner(path: &Path) {
    if let Ok(path) = std::path::absolute(path)
        && let Some(folder) = path.parent()
        && let Ok(folder) = folder.metadata()
    {
        chown_like(&path, &folder);
    }
}

/// Gives a file of root's to the owner of `model`, and says whether that is someone else.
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

/// Where the next content of `path` waits: beside it, so that a rename can rename_into_place it.
pub(crate) fn staged(path: &Path) -> Result<PathBuf> {
    Ok(StagedFile::of(path)?.staged)
}

/// The two ends of the rename that replaces a file.
pub(crate) struct StagedFile {
    staged: PathBuf,
    target: PathBuf,
}

impl StagedFile {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        let target = target(path)?;
        let name = target.file_name().unwrap_or_default().display();
        Ok(Self {
            staged: target.with_file_name(format!(".{name}{STAGED_SUFFIX}")),
            target,
        })
    }

    pub(crate) fn exists(&self) -> Result<bool> {
        exists(&self.staged)
    }

    pub(crate) fn rename_into_place(&self) -> Result<()> {
        rename(&self.staged, &self.target)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct WriteOptions {
    pub(crate) secret: bool,
    /// No rerun could make this content again, so it is flushed to the device.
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

fn create(path: &Path, options: WriteOptions) -> io::Result<File> {
    let mode = if options.secret { 0o600 } else { 0o666 };
    File::options()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)
}

pub(crate) fn rename_into_place(path: &Path) -> Result<()> {
    StagedFile::of(path)?.rename_into_place()
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    change_call("write", to, || fs::rename(from, to))
}

/// Replaces a file in one step.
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

/// Removes the next content of `path`, if any is waiting.
pub(crate) fn discard_staged(path: &Path) -> Result<()> {
    remove(&staged(path)?)
}

pub(crate) fn flush_folder_of(path: &Path) -> Result<()> {
    let target = target(path)?;
    let folder = target
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    change_call("flush", folder, || File::open(folder)?.sync_all())
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    change_call("remove", path, || match fs::remove_file(path) {
        Err(error) if yaml::is_absence(&error) => Ok(()),
        result => result,
    })
}

/// Removes a folder, if it is empty.
pub(crate) fn remove_folder(path: &Path) -> Result<()> {
    change_call("remove", path, || fs::remove_dir(path))
}

/// Writes a file that is no asset's and no secret: all of it, or on an error none.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, WriteOptions::IRREPLACEABLE)
}

/// As [`replace_file`], for a file that only its owner may read.
pub fn replace_secret_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, WriteOptions::SECRET_AND_IRREPLACEABLE)
}
