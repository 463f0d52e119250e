//! Checks the files that user-data writes on a Linux machine, whatever the user-data's format.

use super::{
    containerd,
    machine::Machine,
    units::{self, Texts},
};
use serde_json::Value;
use user_data::{contents::Contents, problem::Problem};

/// The starts of the paths at which programs expect TOML, for files that end in `.toml` or `.conf`.
const TOML_PLACES: [&str; 5] = [
    "/etc/containerd/",
    "/etc/containers/registries.conf",
    "/etc/containers/storage.conf",
    "/etc/crio/crio.conf",
    "/etc/zincati/config.d/",
];
const JSON_FILES: [&str; 3] = [
    "/etc/containers/policy.json",
    "/etc/docker/daemon.json",
    "/var/lib/kubelet/config.json",
];

/// Returns the problems for which a program on the machine would refuse or ignore one of the files
/// in `contents`.
pub(super) fn problems(contents: &Contents, machine: Machine) -> Vec<Problem> {
    let mut texts = Texts::new();
    let mut problems = Vec::new();
    for (path, file) in &contents.files {
        let text = file.content.as_deref().map(str::from_utf8);
        // The content is not known if it is downloaded, or has an expression of a Jinja template.
        if let Some(Ok(text)) = text
            && !text.contains(user_data::cloud_init::EXPRESSION_PLACEHOLDER)
        {
            texts.insert(path, text);
        }
        if path.starts_with("/etc/NetworkManager/system-connections/") && file.mode & 0o077 != 0 {
            let text = "is readable by other users, so NetworkManager would ignore it";
            problems.push(Problem::in_file(path, text, "set its mode to 0600"));
        }
        if file.mode & 0o111 != 0 && path.starts_with('/') {
            problems.extend(line_end_problem(
                path,
                file.content.as_deref().unwrap_or(b""),
            ));
        }
    }
    for (path, text) in &texts {
        if is_toml(path) {
            match parse_toml(text) {
                Ok(config) => problems.extend(containerd::file_problems(path, &config, machine)),
                Err(line) => {
                    let text = format!("is not valid TOML at line {line}");
                    problems.push(Problem::in_file(path, text, "correct it"));
                }
            }
        } else if JSON_FILES.contains(path)
            && !text.is_empty()
            && let Err(error) = serde_json::from_str::<Value>(text)
        {
            let text = format!("is not valid JSON at line {}", error.line());
            problems.push(Problem::in_file(path, text, "correct it"));
        }
    }
    problems.extend(units::problems(contents, &texts));
    problems
}

fn is_toml(path: &str) -> bool {
    TOML_PLACES.iter().any(|start| path.starts_with(start))
        && (path.ends_with(".toml") || path.ends_with(".conf"))
}

/// Returns the part of a file's content in which a rule can find a fault. Hosts whose files differ
/// only in the rest need not each be checked.
pub(super) fn part_that_is_checked<'a>(path: &str, content: &'a [u8]) -> &'a [u8] {
    if is_toml(path) || JSON_FILES.contains(&path) || path.starts_with(units::FOLDER) {
        return content;
    }
    let first_line = content.split(|byte| *byte == b'\n').next();
    first_line
        .filter(|line| line.starts_with(b"#!"))
        .unwrap_or_default()
}

/// Returns a problem if `content` is a script whose first line ends as on Windows. The kernel would
/// take the carriage return as a part of the interpreter's name.
pub(super) fn line_end_problem(path: &str, content: &[u8]) -> Option<Problem> {
    let first_line = content.split(|byte| *byte == b'\n').next()?;
    (first_line.starts_with(b"#!") && first_line.ends_with(b"\r")).then(|| {
        let text = "has Windows line endings (CRLF), so it cannot be run";
        Problem::in_file(path, text, "save it with Unix line endings (LF)")
    })
}

/// Parses TOML. Fails with only the number of the bad line, since the parser's message may quote a
/// secret.
pub(super) fn parse_toml(text: &str) -> Result<Value, usize> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let before = text.get(..error.span().map_or(0, |span| span.start));
        before.unwrap_or("").matches('\n').count() + 1
    })
}
