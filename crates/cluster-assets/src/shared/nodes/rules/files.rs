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
/// The starts of the paths at which programs read their settings. A UTF-16 file elsewhere may be
/// data that the machine only stores or serves.
const SETTINGS_PLACES: [&str; 3] = ["/etc/", "/usr/lib/", "/var/lib/kubelet/"];
const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
const ENCODING_FIX: &str = "save it as UTF-8 without a byte order mark";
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
        let content = file.content.as_deref().unwrap_or_default();
        if file.mode & 0o111 != 0 && path.starts_with('/') {
            problems.extend(script_problem(path, content));
        } else if SETTINGS_PLACES.iter().any(|start| path.starts_with(start)) {
            problems.extend(utf16_problem(path, content));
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
    if is_toml(path)
        || JSON_FILES.contains(&path)
        || path.starts_with(units::FOLDER)
        || has_utf16_mark(content)
    {
        return content;
    }
    let first_line = content.split(|byte| *byte == b'\n').next();
    first_line
        .filter(|line| {
            line.strip_prefix(UTF8_MARK)
                .unwrap_or(line)
                .starts_with(b"#!")
        })
        .unwrap_or_default()
}

/// Returns a problem if `content` is a script in whose first line the kernel would not find the
/// interpreter's name.
pub(super) fn script_problem(path: &str, content: &[u8]) -> Option<Problem> {
    let first_line = content.split(|byte| *byte == b'\n').next()?;
    let without_mark = first_line.strip_prefix(UTF8_MARK).unwrap_or(first_line);
    let (text, fix) = if !without_mark.starts_with(b"#!") {
        return utf16_problem(path, content);
    } else if first_line.starts_with(UTF8_MARK) {
        (
            "has a byte order mark before #!, so it cannot be run",
            ENCODING_FIX,
        )
    } else if first_line.ends_with(b"\r") {
        (
            "has Windows line endings (CRLF), so it cannot be run",
            "save it with Unix line endings (LF)",
        )
    } else if String::from_utf8_lossy(first_line).contains('\u{a0}') {
        (
            "has a non-breaking space (U+00A0) in its #! line, so it cannot be run",
            "replace it with a plain space",
        )
    } else {
        return None;
    };
    Some(Problem::in_file(path, text, fix))
}

/// Returns a problem if `content` is text in UTF-16. A binary file that only starts with the same
/// two bytes is not a problem.
fn utf16_problem(path: &str, content: &[u8]) -> Option<Problem> {
    (has_utf16_mark(content) && yaml::decode(content).is_ok()).then(|| {
        let text = "is UTF-16 text, which programs on Linux do not read";
        Problem::in_file(path, text, ENCODING_FIX)
    })
}

fn has_utf16_mark(content: &[u8]) -> bool {
    matches!(content, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// Parses TOML. Fails with only the number of the bad line, since the parser's message may quote a
/// secret.
pub(super) fn parse_toml(text: &str) -> Result<Value, usize> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let before = text.get(..error.span().map_or(0, |span| span.start));
        before.unwrap_or("").matches('\n').count() + 1
    })
}
