//! Fetches a fresh snapshot of etcd from a control-plane host into a local file.

use super::{
    SNAPSHOT_SCRIPT,
    control_plane::{ControlPlane, Host, combined, list_nodes},
    script_error,
    snapshot::Snapshot,
};
use crate::{
    cluster::{Error, Kind},
    ssh::SshError,
};
use std::{
    fs::{self, File},
    io,
    path::Path,
};
use tempfile::NamedTempFile;

/// The status with which `fetch.sh` says that its member of etcd has no leader.
const NO_LEADER: i32 = 4;

impl ControlPlane<'_> {
    /// Saves a fresh snapshot as the new file `path`, with mode 0600, and returns the name of the
    /// host that it came from. The file appears only once it is whole and verified.
    pub fn save_snapshot(&self, path: &Path) -> Result<String, Error> {
        let unwritable = |error| unwritable(path, error);
        if path.symlink_metadata().is_ok() {
            return Err(unwritable(io::ErrorKind::AlreadyExists.into()));
        }
        let absolute = std::path::absolute(path).map_err(unwritable)?;
        let parent = absolute.parent().unwrap_or(&absolute);
        // If this process is killed, the folder stays, and git must not pick up what it holds.
        let folder =
            tempfile::TempDir::with_prefix_in(".installer-", parent).map_err(unwritable)?;
        fs::write(folder.path().join(".gitignore"), "*\n").map_err(unwritable)?;

        let result = self.fetch_from_any(folder.path());
        (self.show)("");
        let (host, file) = result?;
        file.as_file().sync_all().map_err(unwritable)?;
        file.persist_noclobber(path)
            .map_err(|failure| unwritable(failure.error))?;
        File::open(parent)
            .and_then(|parent| parent.sync_all())
            .map_err(unwritable)?;
        Ok(host)
    }

    /// Fetches a snapshot into `folder` from the first host that gives one. A member without a
    /// leader may be behind, so it is asked only after all others.
    fn fetch_from_any(&self, folder: &Path) -> Result<(String, NamedTempFile), Error> {
        let mut hosts = self.hosts(&[]);
        if hosts.is_empty() {
            (self.show)("Asking the API for the control-plane nodes");
            hosts = self.hosts(&list_nodes(&self.connect()?)?);
        }
        let mut errors = Vec::new();
        for needs_leader in [true, false] {
            for host in std::mem::take(&mut hosts) {
                match self.fetch(&host, needs_leader, folder) {
                    Ok(Some(file)) => {
                        for error in &errors {
                            tracing::warn!("{error}");
                        }
                        if !needs_leader {
                            tracing::warn!(
                                "etcd has no quorum, so the snapshot from {} may be missing the \
                                 latest writes",
                                host.name
                            );
                        }
                        return Ok((host.name, file));
                    }
                    Ok(None) => hosts.push(host),
                    Err(error) if error.kind == Kind::Failed => errors.push(error),
                    Err(error) => return Err(error),
                }
            }
        }
        Err(combined(
            Kind::Failed,
            "cannot get a snapshot from any control-plane host",
            &errors,
        ))
    }

    /// Fetches a snapshot from one host. Returns `None` if its member needs a leader and has none.
    fn fetch(
        &self,
        host: &Host,
        needs_leader: bool,
        folder: &Path,
    ) -> Result<Option<NamedTempFile>, Error> {
        (self.show)(&format!("Fetching a snapshot of etcd from {}", host.name));
        let doing = format!("fetch a snapshot from {}", host.name);
        let ssh = self.ssh(host)?;
        let script = self.script("etcd/fetch.sh", SNAPSHOT_SCRIPT);
        let script = script.set("NEEDS_LEADER", needs_leader);
        let mut file = NamedTempFile::new_in(folder).map_err(|error| unwritable(folder, error))?;
        match ssh.run_script(&script, io::empty(), &mut file, self.timeout, &|_| ()) {
            Err(SshError::Failed {
                status: NO_LEADER, ..
            }) if needs_leader => return Ok(None),
            result => result.map_err(|error| script_error(&ssh, &doing, error))?,
        }
        file.reopen().and_then(Snapshot::verify).map_err(|error| {
            let fix = format!("check etcd's log on {}, and try again", host.name);
            Error::new(Kind::Failed, format!("cannot {doing}: {error}"), fix)
        })?;
        Ok(Some(file))
    }
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    let path = path.display();
    if error.kind() == io::ErrorKind::AlreadyExists {
        let fix = "choose another file name: an existing file is never overwritten";
        return Error::new(Kind::Refused, format!("{path} exists"), fix);
    }
    let fix = "choose a path in an existing, writable directory";
    Error::new(Kind::Failed, format!("cannot write {path}: {error}"), fix)
}
