//! Results go to standard output; progress and messages go to standard error.

use crate::{diagnostics, drop_in, failure::Result};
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

/// Shown only on a terminal, and only while a run is under way.
static BAR: LazyLock<Option<ProgressBar>> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").ok()?;
    let is_wanted = io::stderr().is_terminal() && is_shown(Level::INFO);
    is_wanted.then(|| ProgressBar::no_length().with_style(style))
});
const OWN_CRATES: [&str; 5] = [
    "installer",
    "asset_graph",
    "cluster_assets",
    "programs",
    "remote",
];

static HAS_WARNED: AtomicBool = AtomicBool::new(false);

static SHOWN: OnceLock<Level> = OnceLock::new();

fn is_shown(level: Level) -> bool {
    SHOWN.get().is_none_or(|most| level <= *most)
}

pub(crate) fn start_logging(level: Level) {
    SHOWN.get_or_init(|| level);
    // The log gets the progress, however quiet standard error is.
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

/// `label` starts the message on a terminal, and under the program's own name.
fn emit(level: Level, label: &str, text: &str) {
    drop_in::log(level, text);
    show(level, label, text);
}

/// As any other line, but not for the log.
pub(crate) fn tell_secret(text: &str) {
    show(Level::INFO, "", text);
}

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

/// Shows what a session has to say.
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

/// On a terminal, one line that each call replaces. An empty text clears it.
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

pub(crate) fn report(fault: &Diagnostic) {
    let mut level = Level::ERROR;
    if fault.severity == Severity::Warning {
        HAS_WARNED.store(true, Ordering::Relaxed);
        level = Level::WARN;
    }
    emit(level, "", &diagnostics::render(fault));
}

/// The config's faults can fill a screen, so a last line sums them up.
pub(crate) fn report_all(faults: &[Diagnostic]) {
    for fault in faults {
        report(fault);
    }
    if let [first, ..] = faults
        && first.file.ends_with(FILE_NAME)
        && faults.iter().all(|fault| fault.file == first.file)
    {
        let faults = count(faults.len(), "fault");
        tracing::error!("{} has {faults}; nothing was written", first.file);
    }
}

/// For what is already laid out, and needs no label.
pub(crate) fn say(text: &str) {
    let _ = AboveBar.write_all(text.as_bytes());
}

/// Fails if warnings are denied and one was given.
pub(crate) fn check_warnings(are_denied: bool) -> Result {
    if are_denied && HAS_WARNED.load(Ordering::Relaxed) {
        return Err(Lint::denied().into());
    }
    Ok(())
}

/// A reader that has seen enough, as `head` does, is no failure.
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

struct AboveBar;

impl Write for AboveBar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // With standard error gone, there is nobody to tell.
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
        // The clients' libraries may tell of headers and URLs.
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
        emit(level, &label, &(text + "\n"));
        Ok(())
    }
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of many.
pub(crate) fn abridged(names: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
