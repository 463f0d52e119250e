//! Writes `log-bundle-TIME.tar.gz`. Every text loses its secrets before it is written.

use crate::cluster::{Error, Kind};
use cluster_assets::Redactor;
use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;
use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// The files that openshift-install's layout has compressed, with `.gz` after these names.
const COMPRESSED: [&str; 3] = [
    "/journals/journal.log",
    "/pacemaker/corosync.log",
    "/pacemaker/pcsd.log",
];

/// A bundle that is being written. It gets its name only once it is whole.
pub(super) struct Bundle<'a> {
    archive: tar::Builder<GzEncoder<NamedTempFile>>,
    redactor: &'a Redactor,
    dir: PathBuf,
    /// `log-bundle-TIME`, the name of the file and of the one folder in it.
    name: String,
    /// The time in the name, in seconds since 1970.
    time: i64,
}

impl<'a> Bundle<'a> {
    /// Starts a bundle in `dir`, in a temporary file with mode 0600.
    pub(super) fn create(dir: &Path, redactor: &'a Redactor) -> Result<Self, Error> {
        let unwritable = |error| unwritable(dir, error);
        let dir = dir.canonicalize().map_err(unwritable)?;
        let mut time = Timestamp::now().as_second();
        // A bundle of the same second is not replaced.
        while dir.join(name_at(time) + ".tar.gz").exists() {
            time += 1;
        }
        // An install directory's .gitignore covers such a name, in case this process is killed.
        let mut file = tempfile::Builder::new();
        let file = file
            .prefix(".log-bundle-")
            .suffix(".installer-new")
            .tempfile_in(&dir);
        let compressed = GzEncoder::new(file.map_err(unwritable)?, Compression::default());
        Ok(Self {
            archive: tar::Builder::new(compressed),
            redactor,
            dir,
            name: name_at(time),
            time,
        })
    }

    /// Adds a file at the relative `path`.
    pub(super) fn add(&mut self, path: &str, text: &str) -> Result<(), Error> {
        let redacted = self.redactor.redact(text);
        self.append(path, redacted)
            .map_err(|error| unwritable(&self.dir, error))
    }

    fn append(&mut self, path: &str, redacted: String) -> io::Result<()> {
        let (mut path, mut bytes) = (format!("{}/{path}", self.name), redacted.into_bytes());
        if COMPRESSED.iter().any(|name| path.ends_with(name)) {
            let mut compressed = GzEncoder::new(Vec::new(), Compression::default());
            compressed.write_all(&bytes)?;
            bytes = compressed.finish()?;
            path += ".gz";
        }
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_mode(0o600);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(self.time.unsigned_abs());
        header.set_size(bytes.len() as u64);
        self.archive.append_data(&mut header, path, &bytes[..])
    }

    /// Gives the bundle its name, and returns its absolute path.
    pub(super) fn finish(self) -> Result<PathBuf, Error> {
        let path = self.dir.join(self.name + ".tar.gz");
        let file = self.archive.into_inner().and_then(GzEncoder::finish);
        file.and_then(|file| Ok(file.persist_noclobber(&path)?))
            .map_err(|error| unwritable(&self.dir, error))?;
        Ok(path)
    }
}

fn name_at(second: i64) -> String {
    let time = Timestamp::from_second(second).unwrap_or_default();
    format!("log-bundle-{}", time.strftime("%Y%m%d%H%M%S"))
}

fn unwritable(dir: &Path, error: io::Error) -> Error {
    let problem = format!("cannot write the bundle in {}: {error}", dir.display());
    let fix = "check --dir, that the directory is writable, and that the disk has free space";
    Error::new(Kind::Failed, problem, fix)
}
