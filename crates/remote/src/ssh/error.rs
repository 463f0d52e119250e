//! The ways in which a script on a node can fail, and the advice for each.

use super::Ssh;
use crate::{
    cluster::{Error, Kind},
    process::{ProcessError, quote},
};
use std::time::Duration;

/// Why a script did not run to a successful end. Each list holds lines of standard error.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SshError {
    /// ssh could not connect or log in. The script has not run.
    #[error("ssh cannot log in{}", quote(without_warning_box(.0)))]
    Unreachable(Vec<String>),
    /// The login worked, but sudo or the shell did not start the script.
    #[error("ssh logs in, but cannot run a command as root{}", quote(.0))]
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
                return error.into_error(doing, "correct that, and try again");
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
            SshError::Failed { .. } => format!("correct that on {name}, and try again"),
        };
        Error::new(Kind::Failed, problem, fix)
    }

    /// Returns the advice for what ssh printed when it could not log in.
    fn login_advice(&self, printed: &str) -> String {
        let Self {
            name, destination, ..
        } = self;
        let key = self.login.as_ref().map(|login| login.key.display());
        if printed.contains("IDENTIFICATION HAS CHANGED") {
            format!(
                "if {name} was reinstalled, remove its old host key as ssh-keygen -R does, and accept the new one with `ssh {destination}`; otherwise another machine answers in its place"
            )
        } else if printed.contains("Host key verification failed") {
            format!(
                "run `ssh {destination}` once, and accept the host key if its fingerprint is that of {name}; or add the key to your known_hosts"
            )
        } else if !printed.contains("Permission denied (") && !printed.contains("authentication") {
            format!(
                "make sure that {name} is running and that `ssh {destination}` reaches it; a `Host {name}` entry in your SSH config can give it a HostName, a Port or a ProxyJump"
            )
        } else if let Some(key) = key {
            format!(
                "make sure that {key} exists with mode 0600, and that {name} was installed with this managementUser and key"
            )
        } else {
            format!(
                "give `Host {destination}` a User and an IdentityFile in your SSH config, and load a key that has a passphrase into ssh-agent"
            )
        }
    }
}
