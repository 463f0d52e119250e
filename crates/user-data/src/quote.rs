//! Quotes text for shells, systemd, PowerShell and Windows command lines, so that it is read
//! literally.

pub use diagnostic::shell_word as shell;

/// Returns a line `NAME=VALUE` for each variable, with the value quoted for a shell.
pub fn shell_variables<'a>(
    variables: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>,
) -> String {
    variables
        .into_iter()
        .map(|(name, value)| format!("{name}={}\n", shell(value.as_ref())))
        .collect()
}

/// Quotes text as one word of a systemd setting such as `Environment`.
pub fn systemd(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('%', "%%")
            .replace('\n', r"\n")
    )
}

/// Returns a line `NAME="VALUE"` for a file that systemd reads as an `EnvironmentFile`.
pub fn environment_line(name: &str, value: &str) -> String {
    format!(
        "{name}=\"{}\"\n",
        value.replace('\\', r"\\").replace('"', "\\\"")
    )
}

/// Returns a PowerShell expression whose value is exactly `text`. The expression is ASCII, since
/// Windows PowerShell reads a script without a byte order mark in the machine's code page. Ordinary
/// text gets double quotes, as eksctl writes it.
pub fn powershell(text: &str) -> String {
    if !text.chars().all(|c| c == '\n' || (' '..='~').contains(&c)) {
        let units: Vec<String> = text.encode_utf16().map(|unit| unit.to_string()).collect();
        format!("(-join [char[]]({}))", units.join(","))
    } else if text.contains(['$', '`', '"']) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        format!("\"{text}\"")
    }
}

/// Quotes text as one argument of `ExecStart`, in which systemd also expands `$` variables.
pub fn systemd_argument(text: &str) -> String {
    systemd(&text.replace('$', "$$"))
}

/// Returns `--NAME=VALUE` for a Windows command line, quoted if the value has a space. The value
/// must not contain a double quote.
pub fn windows_flag(name: &str, value: &str) -> String {
    let final_backslashes = &value[value.trim_end_matches('\\').len()..];
    if value.contains(' ') {
        format!("--{name}=\"{value}{final_backslashes}\"")
    } else {
        format!("--{name}={value}")
    }
}
