//! The behaviour that scripts for openshift-install expect when this program runs under that name:
//! its default release and architecture, the format of its messages, and its log file.

use install_config::ProgramDefaults;
use jiff::Timestamp;
use std::{
    fs::File,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::{LazyLock, OnceLock},
};
use tracing::Level;

/// The path of `.openshift_install.log`. It stays unset if the command writes no log.
static LOG: OnceLock<PathBuf> = OnceLock::new();

/// Returns the path by which the program was started.
pub(crate) fn invoked_as() -> PathBuf {
    std::env::args_os().next().unwrap_or_default().into()
}

/// Returns whether the program was started under a name that begins with `openshift-install`, and
/// so should imitate that tool. A suffix is allowed, since people who keep several releases add
/// one.
pub(crate) fn is_active() -> bool {
    static IS_ACTIVE: LazyLock<bool> = LazyLock::new(|| {
        let path = invoked_as();
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"openshift-install"))
    });
    *IS_ACTIVE
}

/// Returns the name to use for the program in a suggested command.
pub(crate) fn program_name() -> String {
    match invoked_as().file_name().filter(|_| is_active()) {
        Some(name) => name.to_string_lossy().into(),
        None => "installer".into(),
    }
}

/// Returns the release and the architecture that the program's name and build stand for. Under the
/// name `installer` they stand for neither.
pub(crate) fn program_defaults() -> ProgramDefaults {
    match invoked_as().file_name().filter(|_| is_active()) {
        Some(name) => ProgramDefaults::of_program(&name.to_string_lossy()),
        None => ProgramDefaults::default(),
    }
}

/// Makes [`log`] append to `.openshift_install.log` in this directory.
pub(crate) fn keep_log_in(dir: &Path) {
    LOG.get_or_init(|| dir.join(".openshift_install.log"));
}

/// Returns openshift-install's name for a log level.
fn name(level: Level) -> String {
    if level == Level::WARN {
        "warning".into()
    } else {
        level.as_str().to_lowercase()
    }
}

/// Formats a message as openshift-install does when standard error is not a terminal.
pub(crate) fn lines(level: Level, text: &str) -> String {
    let mut lines = String::new();
    for line in console::strip_ansi_codes(text).lines() {
        lines += &format!("level={} msg={line}\n", name(level));
    }
    lines
}

/// Appends a message to the log file, if there is one. A failure to write is ignored, since
/// standard error has the message too.
pub(crate) fn log(level: Level, text: &str) {
    let Some(path) = LOG.get() else {
        return;
    };
    let time = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ");
    let message = serde_json::Value::from(console::strip_ansi_codes(text).trim_end());
    let line = format!("time=\"{time}\" level={} msg={message}\n", name(level));
    if let Ok(mut file) = File::options()
        .create(true)
        .append(true)
        .mode(0o640)
        .open(path)
    {
        asset_graph::inherit_owner(path);
        let _ = file.write_all(line.as_bytes());
    }
}
