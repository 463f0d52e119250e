//! Runs the script that collects logs on several hosts at once, and keeps their answers in memory.
//!
//! A master that cannot be reached from here is tried through the bootstrap host. That host only
//! carries the connection: it gets no key and no agent, and the master's host key is still checked.

use super::{Request, hosts::Host, keys};
use crate::{
    cluster::{Error, Kind},
    ssh::{LoginFailure, Script, Ssh, SshError, can_prompt},
};
use cluster_assets::{GatherInputs, HostRole};
use std::{
    cell::RefCell,
    fs::File,
    io::{self, Write},
    path::PathBuf,
    thread,
    time::Duration,
};
use tempfile::NamedTempFile;

/// The account on every OpenShift host.
const OPENSHIFT_USER: &str = "core";
/// How much compressed data one host may send.
const MAX_ARCHIVE_BYTES: usize = 64 << 20;
/// How many lines of one host's standard error are kept.
const MAX_LOG_LINES: usize = 500;

/// What one host has sent, even if it then failed.
pub(super) struct Answer {
    /// A series of .tar.gz files, of which the last may be cut off.
    pub(super) archive: Vec<u8>,
    /// The script's standard error.
    pub(super) log: Vec<String>,
    pub(super) error: Option<Error>,
}

/// One run of the script on a host.
struct Attempt {
    ssh: Ssh,
    archive: Vec<u8>,
    log: Vec<String>,
    result: Result<(), SshError>,
}

impl Attempt {
    fn login_failure(&self) -> Option<LoginFailure> {
        self.result.as_ref().err()?.login_failure()
    }

    fn is_interrupted(&self) -> bool {
        matches!(self.result, Err(SshError::Interrupted))
    }

    fn into_answer(self, host: &Host, given_keys: &[PathBuf]) -> Answer {
        let (ssh, is_denied) = (
            &self.ssh,
            self.login_failure() == Some(LoginFailure::Denied),
        );
        let error = self.result.err().map(|error| {
            let is_late = matches!(error, SshError::TimedOut { .. });
            let mut error = ssh.error(&format!("gather from {}", ssh.name()), error);
            if is_denied {
                let own_key = host.login.as_ref().map(|login| login.key.as_path());
                error.fix = keys::advice(given_keys, own_key, &ssh.target());
            } else if is_late {
                error.fix = "if the host is just slow, increase --timeout".into();
            }
            error
        });
        Answer {
            archive: self.archive,
            log: self.log,
            error,
        }
    }
}

/// The means to log in to the hosts.
pub(super) struct Fetcher {
    is_openshift: bool,
    keys: Vec<PathBuf>,
    /// A private copy of the directory's key for the bootstrap host, since ssh reads keys only from
    /// files. It is removed when this is dropped.
    bootstrap_key: Option<NamedTempFile>,
    timeout: Duration,
    /// The login with which the bootstrap host was reached, once it has been.
    bootstrap: Option<Ssh>,
}

impl Fetcher {
    pub(super) fn new(inputs: &GatherInputs, request: &Request) -> Result<Self, Error> {
        let mut keys = Vec::new();
        for key in &request.keys {
            let absolute = File::open(key).and_then(|_| std::path::absolute(key));
            keys.push(absolute.map_err(|error| {
                let problem = format!("cannot read the key {}: {error}", key.display());
                Error::new(Kind::Failed, problem, "correct the path after --key")
            })?);
        }
        let bootstrap_key = inputs.bootstrap_key.as_deref().map(key_file).transpose();
        Ok(Self {
            is_openshift: inputs.is_openshift,
            keys,
            bootstrap_key: bootstrap_key.map_err(|error| {
                let problem = format!("cannot write a temporary file for ssh: {error}");
                Error::new(Kind::Failed, problem, "set TMPDIR to a writable directory")
            })?,
            timeout: request.timeout,
            bootstrap: None,
        })
    }

    /// Returns the answer of each host, in their order. Fails only if ssh cannot run, or on SIGINT
    /// or SIGTERM.
    pub(super) fn fetch_all(&mut self, hosts: &[Host]) -> Result<Vec<Answer>, Error> {
        let mut routes = Vec::new();
        for host in hosts {
            let ssh = Ssh::new(&host.name, host.address, None)?;
            routes.push(match &self.bootstrap {
                Some(bootstrap) if host.is_behind_bootstrap => (host, ssh.through(bootstrap)),
                _ => (host, ssh),
            });
        }
        let mut attempts = self.attempt_all(&routes)?;

        for (host, attempt) in hosts.iter().zip(&attempts) {
            if host.role == HostRole::Bootstrap && attempt.login_failure().is_none() {
                self.bootstrap = Some(attempt.ssh.clone());
            }
        }
        if let Some(bootstrap) = &self.bootstrap {
            let (mut indices, mut detours) = (Vec::new(), Vec::new());
            for (index, (host, ssh)) in routes.into_iter().enumerate() {
                let is_unreached = attempts[index].login_failure() == Some(LoginFailure::NoAnswer);
                if is_unreached && !host.is_behind_bootstrap {
                    tracing::info!(
                        "{} does not answer; trying through the bootstrap host",
                        host.name
                    );
                    indices.push(index);
                    detours.push((host, ssh.through(bootstrap)));
                }
            }
            for (index, attempt) in indices.into_iter().zip(self.attempt_all(&detours)?) {
                // If neither way leads there, the direct one has the clearer error.
                if attempt.login_failure() != Some(LoginFailure::NoAnswer) {
                    attempts[index] = attempt;
                }
            }
        }
        let answers = attempts.into_iter().zip(hosts);
        Ok(answers
            .map(|(attempt, host)| attempt.into_answer(host, &self.keys))
            .collect())
    }

    /// Asks the hosts at once, with no prompts. On a terminal it then asks again, one at a time,
    /// those for which ssh may have a question about a host key or a passphrase.
    fn attempt_all(&self, routes: &[(&Host, Ssh)]) -> Result<Vec<Attempt>, Error> {
        let attempts: thread::Result<Vec<Attempt>> = thread::scope(|scope| {
            let threads = Vec::from_iter(routes.iter().map(|(host, ssh)| {
                scope.spawn(|| self.attempt(host, ssh.clone().without_prompts()))
            }));
            threads.into_iter().map(|thread| thread.join()).collect()
        });
        let mut attempts = attempts.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        for index in 0..attempts.len() {
            let may_have_question = matches!(
                attempts[index].login_failure(),
                Some(LoginFailure::UnknownHostKey | LoginFailure::Denied)
            );
            if may_have_question && can_prompt() && !attempts.iter().any(Attempt::is_interrupted) {
                let (host, ssh) = &routes[index];
                attempts[index] = self.attempt(host, ssh.clone());
            }
        }
        if attempts.iter().any(Attempt::is_interrupted) {
            return Err(Error::new(
                Kind::Interrupted,
                "interrupted",
                "no bundle was written",
            ));
        }
        Ok(attempts)
    }

    /// Logs in with the keys that are named for the host. If it refuses them, logs in as the user's
    /// SSH config says. The two are kept apart, since a server hangs up after a few wrong keys, and
    /// an agent may hold many.
    fn attempt(&self, host: &Host, ssh: Ssh) -> Attempt {
        let usual_user = self.is_openshift.then_some(OPENSHIFT_USER);
        let mut logins = Vec::new();
        if !self.keys.is_empty() {
            logins.push((usual_user, self.keys.clone()));
        }
        if let Some(login) = host.login.as_ref().filter(|login| login.key.exists()) {
            logins.push((Some(&login.user), vec![login.key.clone()]));
        }
        if let Some(key) = self
            .bootstrap_key
            .as_ref()
            .filter(|_| host.role == HostRole::Bootstrap)
        {
            logins.push((usual_user, vec![key.path().into()]));
        }
        for (user, keys) in logins {
            let attempt = self.run(host, ssh.clone().logging_in(user, keys));
            if attempt.login_failure() != Some(LoginFailure::Denied) {
                return attempt;
            }
        }
        self.run(host, ssh.logging_in(usual_user, Vec::new()))
    }

    fn run(&self, host: &Host, ssh: Ssh) -> Attempt {
        // The script starts nothing new in the last quarter of the time, so that it ends by itself.
        let script = Script::new("gather/collect.sh")
            .set("IS_BOOTSTRAP", host.role == HostRole::Bootstrap)
            .set("TIME_LIMIT", (self.timeout.as_secs() * 3).div_ceil(4));
        let (mut archive, log) = (Limited(Vec::new()), RefCell::new(Vec::new()));
        let result = ssh.run_script(&script, io::empty(), &mut archive, self.timeout, &|line| {
            if log.borrow().len() < MAX_LOG_LINES {
                log.borrow_mut().push(line.to_owned());
            }
        });
        Attempt {
            ssh,
            archive: archive.0,
            log: log.take(),
            result,
        }
    }
}

/// Writes a private key to a temporary file with mode 0600. That is in memory where the system has
/// a folder for it, since the user may keep the key encrypted on the disk.
fn key_file(pem: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in("/dev/shm").or_else(|_| NamedTempFile::new())?;
    file.write_all(pem.as_bytes())?;
    Ok(file)
}

/// A buffer that refuses to grow past [`MAX_ARCHIVE_BYTES`].
struct Limited(Vec<u8>);

impl Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_ARCHIVE_BYTES {
            let limit = MAX_ARCHIVE_BYTES >> 20;
            return Err(io::Error::other(format!(
                "the host sent more than {limit} MiB"
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
