//! Runs the `git`, `sops`, `butane` and `kubectl` that the user has installed, so that all of the
//! user's settings and key services work.
//!
//! The stable API is limited to the items that appear in the manual or in the two example programs
//! (`site.rs` in `asset-graph`, and `banner.rs` in `cluster-assets`). Other items may change.

pub mod butane;
pub mod git;
pub mod kubectl;
pub mod sops;

use std::{
    collections::BTreeMap,
    io::{self, Write},
    process::{Command, ExitStatus, Stdio},
    sync::Arc,
    thread,
};

/// The most characters of a failed program's standard error that are included in an [`Error`].
const MAX_STDERR_CHARS: usize = 600;

/// The environment variables with which the programs are found and run. By default they are those
/// of this process.
#[derive(Clone, Default)]
pub struct Programs(Option<Arc<BTreeMap<String, String>>>);

/// Why running a program failed.
#[derive(Debug, Clone, Hash, thiserror::Error)]
pub enum Error {
    /// The program was not found on the `PATH`. Holds its name.
    #[error("{0} is not installed")]
    Missing(&'static str),
    /// The program could not start, or exited with an error. Holds its name and the error's text.
    #[error("{0} failed: {1}")]
    Failed(&'static str, String),
    /// sops has no key for a file, or may not use the key service that holds the key.
    #[error("none of your keys can decrypt the file")]
    NoKey,
    /// sops has the key for a file, but the file's content or checksum is corrupt. Holds sops's
    /// message.
    #[error("sops reports that the file is damaged: {0}")]
    Damaged(String),
}

/// The exit status and the output of a program that has run.
struct Finished {
    program: &'static str,
    status: ExitStatus,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Programs {
    /// Returns a `Programs` that runs programs with only these environment variables, instead
    /// of this process's.
    pub fn with_environment(variables: Arc<BTreeMap<String, String>>) -> Self {
        Self(Some(variables))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        if let Some(variables) = &self.0 {
            command.env_clear().envs(variables.iter());
        }
        command
    }

    fn has_variable(&self, name: &str) -> bool {
        match &self.0 {
            Some(variables) => variables.contains_key(name),
            None => std::env::var_os(name).is_some(),
        }
    }
}

/// Runs a command to its end, with `input` on its standard input. The input may be secret, so it
/// goes through a pipe and is never on the disk. `program` names the command in errors.
fn run(program: &'static str, command: &mut Command, input: &[u8]) -> Result<Finished, Error> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = command.spawn().and_then(|mut child| {
        let pipe = child.stdin.take();
        thread::scope(|scope| {
            // A failed write is ignored: a program that stops reading reports the reason itself.
            scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(input)));
            child.wait_with_output()
        })
    });
    match output {
        Ok(output) => Ok(Finished {
            program,
            status: output.status,
            stdout: output.stdout,
            stderr: output.stderr,
        }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Error::Missing(program)),
        Err(error) => Err(Error::Failed(program, error.to_string())),
    }
}

/// Returns a program's message with three dots for all from its first double quote or backtick to
/// its last, or to its end if there is only one. Programs in Go quote values so, and a value may be
/// a secret.
pub fn without_quoted(message: &str) -> String {
    const QUOTES: [char; 2] = ['"', '`'];
    let Some((before, rest)) = message.split_once(QUOTES) else {
        return message.into();
    };
    let after = rest.rsplit_once(QUOTES).map_or("", |(_, after)| after);
    format!("{before}...{after}")
}

impl Finished {
    /// Returns the program's standard output if it succeeded. Otherwise returns [`Error::Failed`]
    /// with the start of its standard error, joined into one line.
    fn into_output(self) -> Result<Vec<u8>, Error> {
        if self.status.success() {
            return Ok(self.stdout);
        }
        let stderr = String::from_utf8_lossy(&self.stderr);
        let mut words: Vec<&str> = stderr.split_whitespace().collect();
        // sops decorates its list of reasons with these characters.
        words.retain(|word| !matches!(*word, "|" | "-"));
        let mut line = words.join(" ");
        if let Some((limit, _)) = line.char_indices().nth(MAX_STDERR_CHARS) {
            line.truncate(line[..limit].rfind(' ').unwrap_or(limit));
            line += " ...";
        }
        if line.is_empty() {
            line = self.status.to_string();
        }
        Err(Error::Failed(self.program, line))
    }
}
