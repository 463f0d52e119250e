//! The one quoting function of each format.

/// One word of a shell.
pub fn shell(text: &str) -> String {
    let is_bare = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:,@".contains(c));
    if is_bare {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Lines that set shell variables.
pub fn shell_variables<'a>(
    variables: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>,
) -> String {
    variables
        .into_iter()
        .map(|(name, value)| format!("{name}={}\n", shell(value.as_ref())))
        .collect()
}

/// One word of a systemd setting such as `Environment`.
pub fn systemd(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('%', "%%")
            .replace('\n', r"\n")
    )
}

/// A line of a file that systemd's `EnvironmentFile` names.
pub fn environment_line(name: &str, value: &str) -> String {
    format!(
        "{name}=\"{}\"\n",
        value.replace('\\', r"\\").replace('"', "\\\"")
    )
}

/// A PowerShell expression for exactly this string, in ASCII, since Windows PowerShell reads a script without a
/// byte order mark in the machine's code page. Ordinary values get double quotes, as eksctl gives them.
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

/// One argument of `ExecStart`, where systemd also expands variables.
pub fn systemd_argument(text: &str) -> String {
    systemd(&text.replace('$', "$$"))
}

/// A flag in a Windows command line. The value may hold no double quote.
pub fn windows_flag(name: &str, value: &str) -> String {
    let final_backslashes = &value[value.trim_end_matches('\\').len()..];
    if value.contains(' ') {
        format!("--{name}=\"{value}{final_backslashes}\"")
    } else {
        format!("--{name}={value}")
    }
}
