//! Runs a script as root on a node, through the user's own `ssh`.
//!
//! The remote command line is always the same. The script, its variables and its files go by
//! standard input, where no other account can see them. Host keys are checked as the user's SSH
//! config says.

mod error;
mod script;

pub(crate) use error::{LoginFailure, SshError};
pub(crate) use script::Script;

use crate::{
    cluster::{Error, Kind},
    process::{self, ProcessError},
};
use cluster_assets::desired::Login;
use std::{
    cell::{Cell, RefCell},
    io::{self, IsTerminal, Read, Write},
    net::IpAddr,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};
use user_data::quote;

/// The command that the login shell runs, in words that sh, csh and fish all read alike. It starts
/// bash as root, unless a login script has consumed the first line of the input: bash would then
/// take data for commands.
const REMOTE_COMMAND: &str = r#"exec sh -c 'read -r word; [ "$word" = installer ] || { echo "a login script has read the standard input" >&2; exit 1; }; [ "$(id -u)" = 0 ] && exec bash -s; exec sudo -n bash -s'"#;
/// The line that [`REMOTE_COMMAND`] expects first.
const FIRST_LINE: &[u8] = b"installer\n";
/// The line that `receive.sh` prints on both outputs, just before it runs the script.
const START_MARKER: &str = "installer-script-starts";

/// The settings that override the user's SSH config. None of them concerns host keys.
const OPTIONS: [&str; 9] = [
    "ConnectTimeout=20",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=6",
    "RequestTTY=no",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    // This hides the server's banner, and shows errors even if the config says QUIET.
    "LogLevel=ERROR",
];
/// How long `ssh -G` may take. A config can run commands and look up names.
const CONFIG_TIMEOUT: Duration = Duration::from_secs(30);

/// The way to reach one node by SSH. Each script gets a connection of its own.
#[derive(Debug, Clone)]
pub(crate) struct Ssh {
    name: String,
    /// The name or the address that ssh is given.
    destination: String,
    /// The account, or `None` if the user's SSH config chooses it.
    user: Option<String>,
    /// The only keys to offer. If there are none, the user's SSH config and agent choose.
    keys: Vec<PathBuf>,
    /// The host that carries the connection, if it is not a direct one.
    jump: Option<Box<Self>>,
    /// Whether ssh may ask about a host key or for a passphrase, where there is a terminal.
    may_prompt: bool,
}

impl Ssh {
    /// Chooses how to reach the host `name`, without connecting. The name is used if the user's SSH
    /// config says where it leads, or if there is no `address`. Without a `login`, that config also
    /// chooses the user and the key.
    pub(crate) fn new(
        name: &str,
        address: Option<IpAddr>,
        login: Option<&Login>,
    ) -> Result<Self, Error> {
        if !is_host_name(name) && name.parse::<IpAddr>().is_err() {
            let problem = format!("cannot reach {name:?} by SSH: that is not a host name");
            let fix = "use a name of letters, digits, dots and hyphens";
            return Err(Error::new(Kind::Failed, problem, fix));
        }
        let mut destination = name.to_owned();
        if let Some(address) = address.map(|address| address.to_string())
            && !has_own_route(name, &settings_for(name)?, &settings_for(&address)?)
        {
            destination = address;
        }
        Ok(Self {
            name: name.to_owned(),
            destination,
            user: login.map(|login| login.user.clone()),
            keys: Vec::from_iter(login.map(|login| login.key.clone())),
            jump: None,
            may_prompt: true,
        })
    }

    /// Logs in as `user` with only these `keys`. Where either is missing, the user's SSH config
    /// chooses.
    pub(crate) fn logging_in(self, user: Option<&str>, keys: Vec<PathBuf>) -> Self {
        let user = user.map(String::from);
        Self { user, keys, ..self }
    }

    /// Connects through the host `jump`.
    pub(crate) fn through(self, jump: &Self) -> Self {
        let jump = Some(Box::new(jump.clone()));
        Self { jump, ..self }
    }

    /// Keeps ssh from asking anything, so that several can run at once.
    pub(crate) fn without_prompts(self) -> Self {
        Self {
            may_prompt: false,
            ..self
        }
    }

    /// Returns the account and the host, as a user would give them to ssh.
    pub(crate) fn target(&self) -> String {
        match &self.user {
            Some(user) => format!("{user}@{}", self.destination),
            None => self.destination.clone(),
        }
    }

    /// Returns the host's name, for messages.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Runs `script` as root. `data` is its standard input, `output` gets exactly its standard
    /// output, and `on_line` gets each line of its standard error.
    ///
    /// If the connection ends early, the script sees only the end of its input. A script that
    /// stores `data` must therefore check its length or its hash.
    pub(crate) fn run_script(
        &self,
        script: &Script,
        data: impl Read + Send,
        output: &mut (dyn Write + Send),
        timeout: Duration,
        on_line: &dyn Fn(&str),
    ) -> Result<(), SshError> {
        let mut command = Command::new("ssh");
        command.args(self.arguments(self.may_prompt && can_prompt()));
        tracing::debug!("running {} on {}", script.path(), self.destination);
        let data = FIRST_LINE.chain(script.encode()?).chain(data);
        run_receiver(command, data, output, timeout, on_line)
    }

    fn arguments(&self, can_prompt: bool) -> Vec<String> {
        let mut arguments = self.options(can_prompt);
        arguments.extend(["--", &self.destination, REMOTE_COMMAND].map(String::from));
        arguments
    }

    fn options(&self, can_prompt: bool) -> Vec<String> {
        let mut options = Vec::from(OPTIONS.map(String::from));
        if !can_prompt {
            options.push("BatchMode=yes".into());
        }
        options.extend(self.user.iter().map(|user| format!("User={user}")));
        for key in &self.keys {
            options.push(format!("IdentityFile={}", config_path(key)));
        }
        if !self.keys.is_empty() {
            options.push("IdentitiesOnly=yes".into());
            options.push("PreferredAuthentications=publickey".into());
        }
        // ProxyJump would not pass the jump host's user and keys on.
        if let Some(jump) = &self.jump {
            let quoted = |word: &String| quote::shell(word).replace('%', "%%");
            let words = Vec::from_iter(jump.options(can_prompt).iter().map(quoted)).join(" ");
            let host = quoted(&jump.destination);
            options.push(format!("ProxyCommand=ssh {words} -W '[%h]:%p' -- {host}"));
        }
        let options = options.into_iter();
        options.flat_map(|option| ["-o".into(), option]).collect()
    }
}

/// Returns whether there is a terminal on which ssh could ask the user.
pub(crate) fn can_prompt() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Returns whether ssh can read `name` only as a host: not as an option, a user or a URL, and not
/// as shell syntax in a `ProxyCommand`.
pub(crate) fn is_host_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter))
}

/// Returns the settings that the user's SSH config gives to `name`, as `ssh -G` prints them.
fn settings_for(name: &str) -> Result<String, Error> {
    let mut command = Command::new("ssh");
    command.args(["-G", "-T", "--", name]);
    let mut settings = Vec::new();
    process::run(command, io::empty(), &mut settings, CONFIG_TIMEOUT, &|_| ())
        .map_err(|error| error.into_error(&format!("reach {name}"), "correct your SSH config"))?;
    Ok(String::from_utf8_lossy(&settings).into_owned())
}

/// Returns whether the SSH config gives `name` another host name, or a proxy that the host's address
/// does not get. `of_name` and `of_address` are the outputs of `ssh -G`. A bastion that serves both
/// is given the address, since it may be unable to resolve the name.
fn has_own_route(name: &str, of_name: &str, of_address: &str) -> bool {
    of_name.lines().any(|line| match line.split_once(' ') {
        Some(("hostname", host)) => !host.eq_ignore_ascii_case(name),
        Some(("proxyjump" | "proxycommand", proxy)) => {
            proxy != "none" && !of_address.lines().any(|other| other == line)
        }
        _ => false,
    })
}

/// Quotes a path as the value of an SSH option, in which `%` would start a token.
fn config_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace('\\', r"\\");
    format!("\"{}\"", path.replace('"', "\\\"").replace('%', "%%"))
}

/// Runs a command that leads to `receive.sh`, and separates the script's output from the login's.
fn run_receiver(
    command: Command,
    input: impl Read + Send,
    output: &mut (dyn Write + Send),
    timeout: Duration,
    on_line: &dyn Fn(&str),
) -> Result<(), SshError> {
    let mut output = AfterMarker {
        line: Some(Vec::new()),
        output,
    };
    let has_started = Cell::new(false);
    let login_lines = RefCell::new(Vec::new());
    let result = process::run(command, input, &mut output, timeout, &|line| {
        if has_started.get() {
            on_line(line);
        } else if line.ends_with(START_MARKER) {
            has_started.set(true);
        } else {
            login_lines.borrow_mut().push(line.to_owned());
        }
    });
    let of_script = |mut lines: Vec<String>| {
        if let Some(marker) = lines.iter().position(|line| line.ends_with(START_MARKER)) {
            lines.drain(..=marker);
        }
        lines
    };
    match result {
        Ok(()) if output.line.is_none() => Ok(()),
        Ok(()) => Err(SshError::NotStarted(login_lines.take())),
        Err(ProcessError::Failed { status, lines, .. }) => {
            Err(match (has_started.get(), status.code()) {
                // 255 is the status of ssh's own errors.
                (false, Some(255) | None) => SshError::Unreachable(login_lines.take()),
                (false, _) => SshError::NotStarted(lines),
                (true, Some(255) | None) => SshError::Disconnected(of_script(lines)),
                (true, Some(status)) => SshError::Failed {
                    status,
                    lines: of_script(lines),
                },
            })
        }
        Err(ProcessError::TimedOut { lines, .. }) => Err(SshError::TimedOut {
            timeout,
            lines: of_script(lines),
        }),
        Err(ProcessError::Interrupted) => Err(SshError::Interrupted),
        Err(error) => Err(SshError::Local(error)),
    }
}

/// A writer that drops everything up to the end of the line with [`START_MARKER`].
struct AfterMarker<'a> {
    /// The end of the current line, or `None` once the marker has passed.
    line: Option<Vec<u8>>,
    output: &'a mut (dyn Write + Send),
}

impl Write for AfterMarker<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(line) = &mut self.line else {
            return self.output.write(bytes);
        };
        for (index, &byte) in bytes.iter().enumerate() {
            if byte == b'\n' && line == START_MARKER.as_bytes() {
                self.line = None;
                return Ok(index + 1);
            }
            if line.len() == START_MARKER.len() {
                line.remove(0);
            }
            line.push(byte);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

#[cfg(test)]
mod tests;
