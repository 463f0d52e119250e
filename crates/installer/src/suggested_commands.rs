//! Makes the `installer ...` commands that messages suggest work as they are printed.
//!
//! The libraries write such a command without knowing how the program was started. Before a message
//! is printed, each command in it gets the program's name and the user's `--dir`, `--secrets` and
//! `--facts`.

use crate::{cli::Command, drop_in};
use clap::Subcommand;
use std::{ffi::OsStr, path::PathBuf, sync::OnceLock};

/// The start of a suggested command.
const PROGRAM: &str = "installer ";

/// The commands that do not read the install directory.
const WITHOUT_DIRECTORY: [&str; 4] = ["cloud-init", "completion", "explain", "schema"];

/// The flags to repeat in suggested commands: each one's name and value.
static FLAGS: OnceLock<Vec<(&str, PathBuf)>> = OnceLock::new();

/// Makes [`complete`] add these flags, given by their names without dashes.
pub(crate) fn repeat_flags(flags: &[(&'static str, PathBuf)]) {
    FLAGS.get_or_init(|| flags.into());
}

/// Returns `message` with the program's name and the user's flags in each command that it suggests.
/// It is only for the program's own sentences, and not for the contents of files.
pub(crate) fn complete(message: &str) -> String {
    rewrite(
        message,
        &drop_in::program_name(),
        FLAGS.get().map_or(&[], Vec::as_slice),
    )
}

/// Returns `word` quoted for a shell, if it needs quotes.
pub(crate) fn quoted(word: impl AsRef<OsStr>) -> String {
    diagnostic::shell_word(&word.as_ref().to_string_lossy())
}

/// Rewrites each command in `message` that follows a backtick or a colon.
fn rewrite(message: &str, program: &str, flags: &[(&str, PathBuf)]) -> String {
    let (mut done, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once(PROGRAM) {
        done += before;
        let arguments = if before.ends_with('`') {
            up_to(after, &["`", "\n", " |", " >", " &&"])
        } else if before.ends_with(": ") {
            up_to(after, &["\n", "; ", ", ", ". "]).trim_end_matches('.')
        } else {
            ""
        };
        let name = up_to(arguments, &[" "]);
        if !Command::has_subcommand(name) {
            done += PROGRAM;
            rest = after;
            continue;
        }
        done += &format!("{program} {arguments}");
        for (flag, path) in flags.iter().filter(|_| !WITHOUT_DIRECTORY.contains(&name)) {
            let (flag, path) = (format!("--{flag}"), quoted(path));
            if !arguments.split([' ', '=']).any(|word| word == flag) {
                // After a space, a value that starts with a dash would be taken for a flag.
                let separator = if path.trim_start_matches(['\'', '"']).starts_with('-') {
                    '='
                } else {
                    ' '
                };
                done += &format!(" {flag}{separator}{path}");
            }
        }
        rest = &after[arguments.len()..];
    }
    done + rest
}

/// Returns `text` up to the first of `ends`, or all of it.
fn up_to<'a>(text: &'a str, ends: &[&str]) -> &'a str {
    ends.iter()
        .fold(text, |text, end| text.split(end).next().unwrap_or(text))
}

#[cfg(test)]
mod tests {
    use super::rewrite;

    #[test]
    fn only_commands_that_read_the_directory_get_the_flags() {
        let flags = [("dir", "a b".into()), ("secrets", "-s".into())];
        for (message, expected) in [
            (
                "`installer diff`, `installer create`.",
                "`installer diff FLAGS`, `installer create FLAGS`.",
            ),
            (
                "run: installer reset a.yml; or not",
                "run: installer reset a.yml FLAGS; or not",
            ),
            ("`installer graph | dot`", "`installer graph FLAGS | dot`"),
            (
                "`installer rotate --secrets NEW`",
                "`installer rotate --secrets NEW --dir 'a b'`",
            ),
            ("`installer explain vip`", "`installer explain vip`"),
            ("`coreos-installer show`", "`coreos-installer show`"),
            ("error: installer does not", "error: installer does not"),
            (
                "the installer version is old",
                "the installer version is old",
            ),
        ] {
            let expected = expected.replace("FLAGS", "--dir 'a b' --secrets=-s");
            assert_eq!(rewrite(message, "installer", &flags), expected);
        }
    }
}
