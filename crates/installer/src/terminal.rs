//! All of the program's output. Results go to standard output, and messages and progress go to
//! standard error.

use crate::{
    diagnostics, drop_in,
    failure::{Failure, Result, Status},
    suggested_commands,
};
use asset_graph::{Error, Progress};
use cluster_assets::Listener;
use console::style;
use diagnostic::{Diagnostic, Severity};
use indicatif::{ProgressBar, ProgressStyle};
use install_config::{FILE_NAME, Lint};
use std::{
    io::{self, ErrorKind, IsTerminal, Write},
    sync::{
        LazyLock, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::{
    fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields, format::Writer},
    registry::LookupSpan,
};

/// The progress bar. It is `None` unless standard error is a terminal and info messages are shown.
static BAR: LazyLock<Option<ProgressBar>> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").ok()?;
    let is_wanted = io::stderr().is_terminal() && is_shown(Level::INFO);
    is_wanted.then(|| ProgressBar::no_length().with_style(style))
});
/// The crates whose log messages are shown. Those of HTTP libraries are dropped, since they may
/// quote headers and URLs with credentials.
const OWN_CRATES: [&str; 5] = [
    "installer",
    "asset_graph",
    "cluster_assets",
    "programs",
    "remote",
];

/// Whether a warning has been reported, for `--deny-warnings`.
static HAS_WARNED: AtomicBool = AtomicBool::new(false);

/// The most detailed level that `--log-level` shows.
static SHOWN: OnceLock<Level> = OnceLock::new();

fn is_shown(level: Level) -> bool {
    SHOWN.get().is_none_or(|most| level <= *most)
}

/// Starts printing `tracing` events to standard error. Events more detailed than `level` are not
/// shown.
pub(crate) fn start_logging(level: Level) {
    SHOWN.get_or_init(|| level);
    // The log file gets info messages even if standard error does not.
    let most = if drop_in::is_active() {
        level.max(Level::INFO)
    } else {
        level
    };
    tracing_subscriber::fmt()
        .with_max_level(most)
        .event_format(Plain)
        .with_writer(io::sink)
        .init();
}

/// Writes a message to the log file, if there is one, and to standard error if `level` is shown.
/// `label` is a prefix for standard error, such as `warning: `.
fn emit(level: Level, label: &str, text: &str) {
    drop_in::log(level, text);
    show(level, label, text);
}

/// Shows a message on standard error, and keeps it out of the log file.
pub(crate) fn tell_secret(text: &str) {
    show(Level::INFO, "", text);
}

/// Writes `text` to standard error, unless `--log-level` hides `level`. It is prefixed with
/// `label`, such as `warning: `, except in openshift-install's `level=... msg=...` format.
fn show(level: Level, label: &str, text: &str) {
    if !is_shown(level) {
        return;
    }
    if drop_in::is_active() && !io::stderr().is_terminal() {
        say(&drop_in::lines(level, text));
    } else {
        say(&format!("{label}{text}"));
    }
}

/// A [`Listener`] that shows a run's warnings and progress on standard error.
pub(crate) struct Terminal;

impl Listener for Terminal {
    fn warning(&self, warning: &Diagnostic) {
        report(warning);
    }

    fn progress(&self, progress: Progress) {
        if let Some(bar) = &*BAR {
            bar.set_length(progress.total as u64);
            bar.set_message(progress.asset.to_owned());
            bar.inc(1);
        }
    }

    fn finished(&self) {
        if let Some(bar) = &*BAR {
            bar.finish_and_clear();
        }
    }
}

/// Shows `awaited`, what the command is now waiting for, on a status line that each call replaces.
/// An empty text clears the line. Does nothing if standard error is not a terminal.
pub(crate) fn show_awaited(awaited: &str) {
    let (Some(bar), Ok(style)) = (&*BAR, ProgressStyle::with_template("{spinner} {msg}")) else {
        return;
    };
    if awaited.is_empty() {
        bar.finish_and_clear();
    } else {
        bar.reset();
        bar.set_style(style);
        bar.set_length(1);
        bar.set_message(awaited.to_owned());
    }
}

/// Prints one error or warning on standard error. A warning is also noted for `--deny-warnings`.
pub(crate) fn report(fault: &Diagnostic) {
    let mut level = Level::ERROR;
    if fault.severity == Severity::Warning {
        if SILENCED
            .get()
            .into_iter()
            .flatten()
            .any(|lint| lint.name() == fault.name)
        {
            return;
        }
        HAS_WARNED.store(true, Ordering::Relaxed);
        level = Level::WARN;
    }
    emit(level, "", &diagnostics::render(fault));
}

/// Shows a command's errors. If they are all in the config, a last line counts them, since they can
/// fill the screen.
pub(crate) fn report_all(faults: &[Diagnostic]) {
    for fault in faults {
        report(fault);
    }
    if let [first, ..] = faults
        && first.file.ends_with(FILE_NAME)
        && faults.iter().all(|fault| fault.file == first.file)
    {
        let errors = count(faults.len(), "error");
        tracing::error!("{} has {errors}; nothing was written", first.file);
    }
}

/// Writes a text to standard error as it is, at any log level.
pub(crate) fn say(text: &str) {
    let _ = AboveBar.write_all(text.as_bytes());
}

/// The warnings that `--allow` or `INSTALLER_ALLOW` names.
static SILENCED: std::sync::OnceLock<Vec<Lint>> = std::sync::OnceLock::new();

/// Returns whether there is a terminal on which to ask the user a question.
pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Fails with status 2 if a command that asks before it acts has neither `--yes` (`is_confirmed`)
/// nor a terminal to ask on.
pub(crate) fn require_terminal(is_confirmed: bool) -> Result {
    if is_confirmed || is_interactive() {
        return Ok(());
    }
    Err(Failure::new(
        Status::Usage,
        "this command needs confirmation to change the cluster, but there is no terminal",
        "add --yes to continue without confirmation",
    ))
}

/// Asks a question on the terminal, and returns whether the answer is `y` or `yes`.
pub(crate) fn confirm(question: &str) -> Result<bool> {
    say(&format!("{question} [y/N] "));
    // Standard input would not see Ctrl-C, since the commands that ask catch the signal.
    let answer = match console::Term::stderr().read_line() {
        Err(error) if error.kind() == ErrorKind::Interrupted => {
            say("\n");
            return Err(Failure::new(
                Status::Interrupted,
                "interrupted",
                "nothing was changed",
            ));
        }
        answer => answer.map_err(Error::failed)?,
    };
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Stops these warnings from being shown. Commands that read no config give warnings too, so the
/// session's own filter is not enough.
pub(crate) fn silence(lints: Vec<Lint>) {
    SILENCED.get_or_init(|| lints);
}

/// Fails if `are_denied` (`--deny-warnings`) is set and any warning has been reported so far.
pub(crate) fn check_warnings(are_denied: bool) -> Result {
    if are_denied && HAS_WARNED.load(Ordering::Relaxed) {
        return Err(Lint::denied().into());
    }
    Ok(())
}

/// Writes a command's result to standard output. A reader that closes the pipe early, as `head`
/// does, is not an error.
pub(crate) fn print(result: impl AsRef<[u8]>) -> Result {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(result.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot write the output: {error}")).into())
        }
        _ => Ok(()),
    }
}

/// A writer to standard error that hides the progress bar while it writes.
struct AboveBar;

impl Write for AboveBar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // If standard error is closed, the failure cannot be reported anywhere.
        let _ = match &*BAR {
            Some(bar) if bar.length().is_some() => bar.suspend(|| io::stderr().write_all(bytes)),
            _ => io::stderr().write_all(bytes),
        };
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The `tracing` formatter that hands each event to [`emit`], with no time stamp.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Plain
{
    fn format_event(
        &self,
        context: &FmtContext<S, N>,
        _: Writer,
        event: &Event,
    ) -> std::fmt::Result {
        let (level, target) = (*event.metadata().level(), event.metadata().target());
        if !OWN_CRATES.iter().any(|name| target.starts_with(name)) {
            return Ok(());
        }
        let label = match level {
            Level::ERROR => Some(style("error:").red()),
            Level::WARN => Some(style("warning:").yellow()),
            Level::INFO => None,
            _ => Some(style("debug:").dim()),
        };
        let label = label.map_or(String::new(), |label| {
            format!("{} ", label.bold().for_stderr())
        });
        let mut text = String::new();
        if let Some(span) = context.lookup_current()
            && let Some(fields) = span.extensions().get::<FormattedFields<N>>()
        {
            text = format!("{} {fields}: ", span.name());
        }
        context.format_fields(Writer::new(&mut text), event)?;
        emit(level, &label, &(suggested_commands::complete(&text) + "\n"));
        Ok(())
    }
}

/// Returns a number with its noun, such as `1 file` or `3 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Joins the first `most` names with commas, and counts the rest, as in `a, b and 3 more`.
pub(crate) fn abridged(names: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
