//! Reads thousands of files below one folder, with few calls of the kernel.

use rustix::fs::{Mode, OFlags, openat};
use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

pub(crate) struct Folder(File);

impl Folder {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        File::open(path).map(Self)
    }

    /// Puts a plain file into `content`. What fails here is for [`disk::read`](crate::disk::read) to explain.
    pub(crate) fn read(&self, path: &str, content: &mut Vec<u8>) -> Option<()> {
        // A pipe would wait for a writer.
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        let mut file = File::from(openat(&self.0, path, flags, Mode::empty()).ok()?);
        let found = file.metadata().ok()?;
        if !found.is_file() || found.len() > yaml::MAX_FILE_BYTES {
            return None;
        }
        content.resize(found.len() as usize, 0);
        file.read_exact(content).ok()
    }
}
