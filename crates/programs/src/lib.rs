//! Asks the user's own `git` and `sops`, so that every setting and key service of theirs works.

pub mod git;
pub mod sops;

use std::{
    collections::BTreeMap,
    io::{self, Write},
    process::{Command, ExitStatus, Stdio},
    sync::Arc,
    thread,
};

const MAX_STDERR_CHARS: usize = 600;

/// The environment in which the programs are found and run. The default is that of this process.
#[derive(Clone, Default)]
pub struct Programs(Option<Arc<BTreeMap<String, String>>>);

/// Why a program gave no answer.
#[derive(Debug, Clone, Hash, thiserror::Error)]
pub enum Error {
    /// It is not on the `PATH`.
    #[error("{0} is not installed")]
    Missing(&'static str),
    /// The program, and its complaint.
    #[error("{0} failed: {1}")]
    Failed(&'static str, String),
    /// sops has the key, and the file does not fit it.
    #[error("sops found it damaged: {0}")]
    Damaged(String),
}

/// What a program has left behind.
struct Finished {
    program: &'static str,
    status: ExitStatus,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Programs {
    /// With these variables and no others.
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

/// The input goes through a pipe, so that it is never on the disk.
fn run(program: &'static str, command: &mut Command, input: &[u8]) -> Result<Finished, Error> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = command.spawn().and_then(|mut child| {
        let pipe = child.stdin.take();
        thread::scope(|scope| {
            // A program that stops reading says why itself.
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

impl Finished {
    fn into_output(self) -> Result<Vec<u8>, Error> {
        if self.status.success() {
            return Ok(self.stdout);
        }
        let stderr = String::from_utf8_lossy(&self.stderr);
        let mut words: Vec<&str> = stderr.split_whitespace().collect();
        // sops draws a margin beside its reasons.
        words.retain(|word| !matches!(*word, "|" | "-"));
        let mut line: String = words.join(" ").chars().take(MAX_STDERR_CHARS).collect();
        if line.is_empty() {
            line = self.status.to_string();
        }
        Err(Error::Failed(self.program, line))
    }
}
