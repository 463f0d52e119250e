//! Runs a program that the user has installed, such as `ssh` or `kubectl`, with a timeout.

use crate::cluster::{Error, Kind};
use std::{
    collections::VecDeque,
    io::{self, Read, Write},
    pin::pin,
    process::{Command, ExitStatus, Stdio},
    time::Duration,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::ChildStdin,
    select,
    signal::unix::{SignalKind, signal},
    sync::watch,
    time::sleep,
};

/// How many of the last lines of standard error a [`ProcessError`] holds.
const KEPT_LINES: usize = 12;
/// The length at which a line of standard error is cut off.
const MAX_LINE_BYTES: usize = 2000;
const BUFFER_BYTES: usize = 64 << 10;
/// How long a pipe may stay silent after the program has exited. A process that it left behind,
/// such as ssh's shared connection, can keep the pipe open for hours.
const SILENCE_AFTER_EXIT: Duration = Duration::from_millis(200);

/// Why a program did not run to a successful end.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ProcessError {
    /// The program is not on the `PATH`.
    #[error("{program} is not installed")]
    Missing { program: String },
    /// The program could not start, or its input could not be read, or its output not be written.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The program exited with an error. `lines` are the last of its standard error.
    #[error("{program} failed ({status}){}", quote(lines))]
    Failed {
        program: String,
        status: ExitStatus,
        lines: Vec<String>,
    },
    /// The program was killed because its time was up.
    #[error("{program} did not finish within {} s{}", timeout.as_secs(), quote(lines))]
    TimedOut {
        program: String,
        timeout: Duration,
        lines: Vec<String>,
    },
    /// The program was killed because this process got SIGINT or SIGTERM.
    #[error("interrupted")]
    Interrupted,
}

impl ProcessError {
    /// Converts this into the error "cannot `doing`: ...". `fix` is the advice for a program that
    /// ran and failed.
    pub(crate) fn into_error(self, doing: &str, fix: &str) -> Error {
        let problem = format!("cannot {doing}: {self}");
        match self {
            Self::Missing { program } => {
                let fix = format!("install {program}, and put it on the PATH");
                Error::new(Kind::Failed, problem, fix)
            }
            Self::Interrupted => Error::new(Kind::Interrupted, problem, "run the command again"),
            _ => Error::new(Kind::Failed, problem, fix),
        }
    }
}

/// Formats a program's lines for the end of a message: a colon, and then each line indented.
pub(crate) fn quote(lines: &[String]) -> String {
    match lines {
        [] => String::new(),
        [line] => format!(": {line}"),
        _ => format!(":\n  {}", lines.join("\n  ")),
    }
}

/// Returns another program's text without control characters, which could command the terminal.
pub(crate) fn printable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace('\t', " ");
    text.trim_end().replace(char::is_control, "")
}

/// Runs `command` to its end, streaming `input` to it and its standard output to `output`.
/// `on_line` gets each line of its standard error that is not empty, without control characters.
///
/// The program is killed on a timeout, on SIGINT or SIGTERM, and if `input` or `output` fails. From
/// the first call on, those two signals no longer end this process by themselves.
pub(crate) fn run(
    command: Command,
    input: impl Read + Send,
    output: &mut (dyn Write + Send),
    timeout: Duration,
    on_line: &dyn Fn(&str),
) -> Result<(), ProcessError> {
    let program = command.get_program().to_string_lossy().into_owned();
    let mut command = tokio::process::Command::from(command);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    crate::runtime()?.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(ProcessError::Missing { program });
            }
            Err(error) => return Err(context(&format!("cannot start {program}"), error).into()),
        };
        let mut lines = Lines::new(on_line);
        let result = select! {
            // Ctrl-C reaches the program too, and its death must not be reported as a failure.
            biased;
            _ = interrupt.recv() => Err(ProcessError::Interrupted),
            _ = terminate.recv() => Err(ProcessError::Interrupted),
            () = sleep(timeout) => Ok(None),
            status = communicate(&mut child, input, output, &mut lines) => {
                status.map(Some).map_err(ProcessError::Io)
            }
        };
        // This fails only if the program has exited already.
        child.kill().await.ok();
        let lines = lines.finish();
        match result? {
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(ProcessError::Failed {
                program,
                status,
                lines,
            }),
            None => Err(ProcessError::TimedOut {
                program,
                timeout,
                lines,
            }),
        }
    })
}

fn context(doing: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{doing}: {error}"))
}

/// Serves the program's three pipes until it has exited and its output is read.
async fn communicate(
    child: &mut tokio::process::Child,
    input: impl Read,
    output: &mut (dyn Write + Send),
    lines: &mut Lines<'_>,
) -> io::Result<ExitStatus> {
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (exit, has_exited) = watch::channel(false);
    let wait = async {
        let mut wait = pin!(child.wait());
        let status = select! {
            status = &mut wait => status,
            fed = feed(input, stdin) => match fed {
                Ok(()) => wait.await,
                Err(error) => Err(context("cannot read the input", error)),
            },
        };
        exit.send_replace(true);
        status
    };
    let copy = async {
        let copied = drain(stdout, output, has_exited.clone()).await;
        copied.map_err(|error| context("cannot write the output", error))
    };
    let (status, (), ()) = tokio::try_join!(wait, copy, drain(stderr, lines, has_exited.clone()))?;
    Ok(status)
}

/// Copies `input` to the program. A program that stops reading is no error here, since its exit
/// status says whether it should have.
async fn feed(mut input: impl Read, pipe: Option<ChildStdin>) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        let length = input.read(&mut buffer)?;
        if length == 0 || pipe.write_all(&buffer[..length]).await.is_err() {
            return Ok(());
        }
    }
}

/// Copies a pipe to `output` until it ends, or until it is silent after the program has exited.
async fn drain(
    pipe: Option<impl AsyncRead + Unpin>,
    output: &mut (impl Write + ?Sized),
    mut has_exited: watch::Receiver<bool>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        let silence = async {
            has_exited.wait_for(|has_exited| *has_exited).await.ok();
            sleep(SILENCE_AFTER_EXIT).await;
        };
        let length = select! {
            biased;
            length = pipe.read(&mut buffer) => length?,
            () = silence => 0,
        };
        if length == 0 {
            return output.flush();
        }
        output.write_all(&buffer[..length])?;
    }
}

/// Splits what is written to it into lines, passes each to a callback, and keeps the last ones.
struct Lines<'a> {
    on_line: &'a dyn Fn(&str),
    partial: Vec<u8>,
    last: VecDeque<String>,
}

impl<'a> Lines<'a> {
    fn new(on_line: &'a dyn Fn(&str)) -> Self {
        Self {
            on_line,
            partial: Vec::new(),
            last: VecDeque::new(),
        }
    }

    fn end_line(&mut self) {
        let line = printable(&std::mem::take(&mut self.partial));
        if line.is_empty() {
            return;
        }
        (self.on_line)(&line);
        if self.last.len() == KEPT_LINES {
            self.last.pop_front();
        }
        self.last.push_back(line);
    }

    fn finish(mut self) -> Vec<String> {
        self.end_line();
        self.last.into()
    }
}

impl Write for Lines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for &byte in bytes {
            if byte == b'\n' {
                self.end_line();
            } else if self.partial.len() < MAX_LINE_BYTES {
                self.partial.push(byte);
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{cell::RefCell, time::Instant};

    const MINUTE: Duration = Duration::from_secs(60);

    fn bash(script: &str) -> Command {
        let mut command = Command::new("bash");
        command.args(["-c", script]);
        command
    }

    fn error_of(command: Command, timeout: Duration) -> ProcessError {
        run(command, io::empty(), &mut io::sink(), timeout, &|_| ()).unwrap_err()
    }

    #[test]
    fn streams_more_than_a_pipe_holds_in_both_directions() {
        let input: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();
        let mut output = Vec::new();
        run(bash("cat"), &input[..], &mut output, MINUTE, &|_| ()).unwrap();
        assert!(output == input);
    }

    #[test]
    fn reports_lines_without_control_characters() {
        let seen = RefCell::new(Vec::new());
        let command = bash(r"printf 'a\033[2Jb\r\n\nlast' >&2; exit 3");
        let on_line = |line: &str| seen.borrow_mut().push(line.to_owned());
        let error = run(command, io::repeat(0), &mut io::sink(), MINUTE, &on_line).unwrap_err();
        assert_eq!(*seen.borrow(), ["a[2Jb", "last"]);
        assert_eq!(
            error.to_string(),
            "bash failed (exit status: 3):\n  a[2Jb\n  last"
        );
    }

    #[test]
    fn kills_a_program_whose_time_is_up() {
        let error = error_of(bash("exec sleep 60"), Duration::from_secs(1));
        assert_eq!(error.to_string(), "bash did not finish within 1 s");
    }

    #[test]
    fn does_not_wait_for_a_process_that_the_program_left_behind() {
        let start = Instant::now();
        let error = error_of(bash("sleep 20 & exit 1"), MINUTE);
        assert!(matches!(error, ProcessError::Failed { .. }));
        assert!(start.elapsed() < Duration::from_secs(15));
    }

    #[test]
    fn fails_if_the_output_cannot_be_written() {
        let mut full: &mut [u8] = &mut [0; 4];
        let error = run(bash("exec yes"), io::empty(), &mut full, MINUTE, &|_| ()).unwrap_err();
        assert!(error.to_string().starts_with("cannot write the output"));
    }

    #[test]
    fn names_a_missing_program_and_its_purpose() {
        let error = error_of(Command::new("no-such-program"), MINUTE).into_error("drain a", "");
        assert_eq!(
            error.problem,
            "cannot drain a: no-such-program is not installed"
        );
        assert_eq!(error.fix, "install no-such-program, and put it on the PATH");
    }
}
