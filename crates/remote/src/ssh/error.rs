//! The ways in which a script on a node can fail, and the advice for each.

use super::Ssh;
use crate::{
    cluster::{Error, Kind},
    process::{ProcessError, quote},
};
use std::time::Duration;
use user_data::quote::shell;

/// Why a script did not run to a successful end. Each list holds lines of standard error.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SshError {
    /// ssh could not connect or log in. The script has not run.
    #[error("ssh cannot log in{}", quote(without_warning_box(.0)))]
    Unreachable(Vec<String>),
    /// The login worked, but sudo or the shell did not start the script.
    #[error("ssh logged in, but cannot run a command as root{}", quote(.0))]
    NotStarted(Vec<String>),
    /// The connection ended while the script ran.
    #[error("the SSH connection was lost{}", quote(.0))]
    Disconnected(Vec<String>),
    /// The script exited with an error.
    #[error("the script on the host exited with status {status}{}", quote(lines))]
    Failed { status: i32, lines: Vec<String> },
    /// The time was up. The script may still be running.
    #[error("the host did not finish within {} s{}", timeout.as_secs(), quote(lines))]
    TimedOut {
        timeout: Duration,
        lines: Vec<String>,
    },
    /// This process got SIGINT or SIGTERM. The script may still be running.
    #[error("interrupted")]
    Interrupted,
    /// ssh is missing, or the script's input or output failed on this machine.
    #[error(transparent)]
    Local(ProcessError),
}

/// Why ssh could not log in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LoginFailure {
    /// known_hosts has another key for the host.
    ChangedHostKey,
    /// known_hosts has no key for the host, and ssh was not allowed to add one.
    UnknownHostKey,
    /// The host refused the account or its keys.
    Denied,
    /// No SSH server answered.
    NoAnswer,
}

impl LoginFailure {
    fn of(printed: &str) -> Self {
        if printed.contains("IDENTIFICATION HAS CHANGED") {
            Self::ChangedHostKey
        } else if printed.contains("Host key verification failed") {
            Self::UnknownHostKey
        } else if printed.contains("Permission denied (") || printed.contains("authentication") {
            Self::Denied
        } else {
            Self::NoAnswer
        }
    }
}

impl SshError {
    /// Returns why ssh could not log in, or `None` if that is not what failed.
    pub(crate) fn login_failure(&self) -> Option<LoginFailure> {
        match self {
            Self::Unreachable(lines) => Some(LoginFailure::of(&lines.join("\n"))),
            _ => None,
        }
    }
}

/// Returns the last of ssh's lines. They give the cause, which a long warning may precede.
fn without_warning_box(lines: &[String]) -> &[String] {
    &lines[lines.len().saturating_sub(4)..]
}

impl Ssh {
    /// Converts a script's failure into the error "cannot `doing`: ...", with advice. `doing` should
    /// name the host, as in "update cp-0".
    pub(crate) fn error(&self, doing: &str, error: SshError) -> Error {
        let name = &self.name;
        let problem = format!("cannot {doing}: {error}");
        let fix = match error {
            SshError::Local(error) => {
                return error.into_error(doing, "correct the error, and try again");
            }
            SshError::Interrupted => return ProcessError::Interrupted.into_error(doing, ""),
            SshError::Unreachable(lines) => self.login_advice(&lines.join("\n")),
            SshError::NotStarted(lines) if lines.iter().any(|line| line.contains("sudo")) => {
                format!(
                    "let the account use sudo on {name} without a password or a terminal, or log in as root"
                )
            }
            SshError::NotStarted(_) => format!(
                "make sure that the account on {name} has a shell and no forced command, and that its login scripts read no input"
            ),
            SshError::Disconnected(_) | SshError::TimedOut { .. } => {
                format!("make sure that {name} is running and can be reached, and try again")
            }
            SshError::Failed { .. } => format!("correct the error on {name}, and try again"),
        };
        Error::new(Kind::Failed, problem, fix)
    }

    /// Returns the advice for what ssh printed when it could not log in.
    fn login_advice(&self, printed: &str) -> String {
        let Self {
            name, destination, ..
        } = self;
        match (LoginFailure::of(printed), self.keys.first()) {
            (LoginFailure::ChangedHostKey, _) => format!(
                "if {name} was reinstalled, remove its old host key with `{}`, and {}; otherwise \
                 a different machine is answering at this address",
                self.forget_host_key(printed),
                self.accept_host_key()
            ),
            (LoginFailure::UnknownHostKey, _) => format!(
                "if the machine at {destination} is {name}, {}; its console shows the fingerprint",
                self.accept_host_key()
            ),
            (LoginFailure::NoAnswer, _) => format!(
                "make sure that {name} is running and that `ssh {destination}` reaches it; a `Host {name}` entry in your SSH config can give it a HostName, a Port or a ProxyJump"
            ),
            (LoginFailure::Denied, Some(key)) => format!(
                "make sure that {} exists with mode 0600, and that {name} was installed with this managementUser and key",
                key.display()
            ),
            (LoginFailure::Denied, None) => format!(
                "set User and IdentityFile for `Host {destination}` in your SSH config; if the \
                 key has a passphrase, load it into ssh-agent"
            ),
        }
    }

    /// Returns how to have ssh record the host's key, in a way that needs no terminal.
    fn accept_host_key(&self) -> String {
        match self.jump {
            None => format!(
                "accept the host key with `ssh -o StrictHostKeyChecking=accept-new {} true`",
                self.target()
            ),
            Some(_) => format!(
                "accept the host key: run this command in a terminal so that ssh can prompt you, \
                 or set `StrictHostKeyChecking accept-new` for `Host {}` in your SSH config",
                self.destination
            ),
        }
    }

    /// Returns the command that removes the old host key about which ssh has `printed` a warning.
    /// The warning names the file and the entry, both of which the user's SSH config can change.
    fn forget_host_key(&self, printed: &str) -> String {
        let between = |start: &str, end: &str| {
            let rests = printed
                .lines()
                .filter_map(|line| Some(line.split_once(start)?.1));
            rests
                .filter_map(|rest| Some(shell(rest.rsplit_once(end)?.0)))
                .next_back()
        };
        let file = between(" key in ", ":").map_or(String::new(), |file| format!(" -f {file}"));
        let entry = between("Host key for ", " has changed").unwrap_or(self.destination.clone());
        format!("ssh-keygen{file} -R {entry}")
    }
}
