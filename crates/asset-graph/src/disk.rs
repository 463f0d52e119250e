//! Every call that changes the disk. A test can cut the power before any one that its own thread makes.

use crate::{Diagnostic, Error, Result, files::Bytes};
use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, lchown},
    path::{Component, Path, PathBuf},
};

pub(crate) const STAGED_SUFFIX: &str = ".installer-new";
const ROOT: u32 = 0;
const MAX_LINKS: usize = 40;

#[cfg(test)]
thread_local!(pub(crate) static WRITES_UNTIL_CRASH: std::cell::Cell<usize> = const { std::cell::Cell::new(usize::MAX) });

fn change(verb: &str, path: &Path, call: impl FnOnce() -> io::Result<()>) -> Result<()> {
    #[cfg(test)]
    if WRITES_UNTIL_CRASH.replace(WRITES_UNTIL_CRASH.get().saturating_sub(1)) == 0 {
        return Err(Error::failed("crashed"));
    }
    call().map_err(|error| Error::cannot(verb, path, error))
}

/// A file within the limit of size. A pipe or a device might never end, and is refused.
pub(crate) fn read(path: &Path) -> Result<Option<Bytes>> {
    Ok(read_plain(path)?.map(Bytes::from))
}

/// The same, for a file that is neither compared nor kept.
pub(crate) fn read_plain(path: &Path) -> Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() && !found.is_dir() => {
            let fault = Diagnostic::error("is a pipe or a device, and no file", "move it away");
            return Err(fault.in_file(path.display()).into());
        }
        _ => {}
    }
    match yaml::read_file(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::unreadable(path, error)),
    }
}

/// Where a write to `path` goes: through symbolic links, dangling ones too.
pub(crate) fn target(path: &Path) -> PathBuf {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&target) {
            Ok(next) => target = target.parent().unwrap_or(&target).join(next),
            Err(_) => break,
        }
    }
    target
}

/// The absolute path without links of a file that, like its folders, need not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = target(&std::path::absolute(path)?);
    let existing = path
        .ancestors()
        .find(|ancestor| ancestor.exists())
        .unwrap_or(&path);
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

/// Makes a folder and those above it. Under root, each goes to the owner of the one around it.
pub fn create_folders(path: &Path) -> io::Result<()> {
    let absent: Vec<&Path> = path
        .ancestors()
        .take_while(|folder| !folder.exists())
        .collect();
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
    {
        give(&path, folder);
    }
}

/// Gives a file of root's to the owner of `model`, and says whether that is someone else.
fn give(path: &Path, model: &Path) -> bool {
    let Some(owner) = model.metadata().ok().filter(|model| model.uid() != ROOT) else {
        return false;
    };
    if path.symlink_metadata().is_ok_and(|own| own.uid() == ROOT) {
        // Some file systems have no owners to change.
        let _ = lchown(path, Some(owner.uid()), Some(owner.gid()));
    }
    true
}

/// Where the next content of `path` waits: beside it, so that a rename can land it.
pub(crate) fn staged(path: &Path) -> PathBuf {
    Landing::of(path).staged
}

/// The two ends of the rename that replaces a file.
pub(crate) struct Landing {
    staged: PathBuf,
    target: PathBuf,
}

impl Landing {
    pub(crate) fn of(path: &Path) -> Self {
        let target = target(path);
        let name = target.file_name().unwrap_or_default().display();
        Self {
            staged: target.with_file_name(format!(".{name}{STAGED_SUFFIX}")),
            target,
        }
    }

    pub(crate) fn is_staged(&self) -> bool {
        self.staged.exists()
    }

    pub(crate) fn land(&self) -> Result<()> {
        rename(&self.staged, &self.target)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Care {
    pub(crate) secret: bool,
    /// No rerun could make this content again, so it is flushed to the device.
    pub(crate) irreplaceable: bool,
}

impl Care {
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

pub(crate) fn stage(path: &Path, bytes: &[u8], care: Care) -> Result<()> {
    let staged = staged(path);
    change("write", path, || {
        let mut file = create(&staged, care).or_else(|error| {
            match error.kind() {
                ErrorKind::NotFound => create_folders(staged.parent().unwrap_or(&staged))?,
                ErrorKind::AlreadyExists => fs::remove_file(&staged)?,
                _ => return Err(error),
            }
            create(&staged, care)
        })?;
        if !give(&staged, path) {
            inherit_owner(&staged);
        }
        if !care.secret
            && let Ok(old) = fs::metadata(path)
        {
            file.set_permissions(Permissions::from_mode(old.permissions().mode()))?;
        }
        file.write_all(bytes)?;
        if care.irreplaceable {
            file.sync_all()
        } else {
            Ok(())
        }
    })
}

fn create(path: &Path, care: Care) -> io::Result<File> {
    let mode = if care.secret { 0o600 } else { 0o666 };
    File::options()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)
}

pub(crate) fn land(path: &Path) -> Result<()> {
    Landing::of(path).land()
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    change("write", to, || fs::rename(from, to))
}

/// Replaces a file in one step.
pub(crate) fn write(path: &Path, bytes: &[u8], care: Care) -> Result<()> {
    stage(path, bytes, care).inspect_err(|_| drop(remove(&staged(path))))?;
    land(path)?;
    if care.irreplaceable {
        flush_folder_of(path)
    } else {
        Ok(())
    }
}

pub(crate) fn flush_folder_of(path: &Path) -> Result<()> {
    let target = target(path);
    let folder = target
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    change("flush", folder, || File::open(folder)?.sync_all())
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    change("remove", path, || match fs::remove_file(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        result => result,
    })
}

/// Writes a file that is no asset's and no secret: all of it, or on an error none.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, Care::IRREPLACEABLE)
}

/// As [`replace_file`], for a file that only its owner may read.
pub fn replace_secret_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, Care::SECRET_AND_IRREPLACEABLE)
}
