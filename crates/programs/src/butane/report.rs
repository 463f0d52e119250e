//! Turns butane's standard error into errors that have a line, and quote nothing of the config.
//!
//! butane writes a finding in one of these forms. Its newer releases use the last, with the lines
//! of the config around it, and have a flag for the first that the older ones refuse.
//!
//! ```text
//! error at $.storage.files.0.path, line 6 col 11: path not absolute
//!
//!   line 5: cannot unmarshal !!int `3` into v0_6.Storage
//!
//! error[$.storage.files.0.path]:
//!   --> <stdin>:6:11
//!  6 |   - path: a
//!    |           ^ path not absolute
//! ```

use crate::without_quoted;
use std::process::ExitStatus;

/// The start of the line with which butane ends after an error.
const SUMMARY: &str = "Error translating config: ";
/// The start of butane's message for a key that it does not know.
const UNUSED_KEY: &str = "unused key ";

/// Returns the errors in `stderr`, and at least one. A warning counts, as it does for `--strict`.
pub(super) fn errors(stderr: &str, status: ExitStatus) -> Vec<yaml::Error> {
    let mut errors = Vec::new();
    let (mut path, mut line) = ("", 0);
    for text in stderr.lines().map(str::trim) {
        if let Some(rest) = ["error", "warning", "info"]
            .iter()
            .find_map(|kind| text.strip_prefix(kind))
        {
            match rest
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix("]:"))
            {
                Some(heading) => path = heading,
                None if rest == ":" => path = "",
                None => errors.extend(on_one_line(rest)),
            }
        } else if let Some(place) = text.strip_prefix("--> ") {
            line = number(place.rsplit(':').nth(1));
        } else if let Some(marked) = text.strip_prefix('|').filter(|rest| !rest.is_empty()) {
            errors.push(error(line, path, marked.trim_start_matches([' ', '^'])));
        } else if let Some((place, message)) = text
            .strip_prefix("line ")
            .and_then(|rest| rest.split_once(": "))
        {
            errors.push(error(number(Some(place)), "", message));
        }
    }
    if errors.is_empty() {
        let summary = stderr.lines().find_map(|text| text.strip_prefix(SUMMARY));
        let message = summary.or(stderr.lines().next());
        errors.push(error(0, "", message.unwrap_or(&status.to_string())));
    }
    errors
}

/// Parses what follows the word `error` or `warning` in a finding of one line.
fn on_one_line(rest: &str) -> Option<yaml::Error> {
    let (place, message) = rest.split_once(": ")?;
    let place = place.strip_prefix(" at").unwrap_or(place);
    let (path, position) = place.rsplit_once(" line ").unwrap_or((place, ""));
    let line = number(position.split(' ').next());
    Some(error(line, path.trim_matches([' ', ',']), message))
}

fn number(digits: Option<&str>) -> usize {
    digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// Returns the error for butane's `message` about the value at `path`, such as `$.storage.files.0`.
fn error(line: usize, path: &str, message: &str) -> yaml::Error {
    let mut fix = "correct it; `butane --strict` must accept the config";
    let unused_key = message
        .split_at_checked(UNUSED_KEY.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(UNUSED_KEY));
    let message = match unused_key {
        Some((_, key)) => {
            fix = "check its spelling and indentation, or use a Butane version that supports it";
            format!("{UNUSED_KEY}{}", yaml::shown_key(key))
        }
        None => without_quoted(message),
    };
    if message.starts_with("No translator exists") {
        fix = "use a version that the installed butane supports, or install a newer butane";
    } else if message.contains("outside the files directory") {
        fix = "move the file into the config's directory; `local` paths are relative to that \
             directory";
    }
    let problem = match path.strip_prefix("$.") {
        Some(path) => format!("butane rejects {}: {message}", yaml::shown_key(path)),
        None => format!("butane failed: {message}"),
    };
    yaml::Error::with_fix(line, problem, fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_line_and_no_value() {
        let cases = [
            (
                "warning at $.passwd.users.0.password_hash:hunter2, line 3 col 28: Unused key password_hash:hunter2\n\
                 Config produced warnings and --strict was specified\n",
                3,
                "butane rejects passwd.users.0.password_hash...: unused key password_hash...",
            ),
            (
                "error[$.systemd.units.0.contents]:\n  --> <stdin>:4:47\n   |\n 3 | a: hunter2\n 4 | b: |\n   \
                 |    ^^^ invalid unit content: garbage : \"hun\\\"ter2\"\n   |\n\
                 Error translating config: config generated was invalid\n",
                4,
                "butane rejects systemd.units.0.contents: invalid unit content: garbage : ...",
            ),
            (
                "Error translating config: yaml: unmarshal errors:\n  line 5: cannot unmarshal !!str `hunter2` into bool\n",
                5,
                "butane failed: cannot unmarshal !!str ... into bool",
            ),
            (
                "error at $.metadata.name: metadata.name is required\nError translating config: source config is invalid\n",
                0,
                "butane rejects metadata.name: metadata.name is required",
            ),
            (
                "Error translating config: No translator exists for variant fcos with version 9.0.0\n",
                0,
                "butane failed: No translator exists for variant fcos with version 9.0.0",
            ),
        ];
        for (stderr, line, problem) in cases {
            let errors = errors(stderr, ExitStatus::default()).into_iter();
            let found = Vec::from_iter(errors.map(|error| (error.line, error.in_file("").problem)));
            assert_eq!(found, [(line, problem.into())]);
        }
    }
}
