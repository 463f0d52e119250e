//! Removes secrets from the text that an error quotes from a node. A component that cannot read a
//! file or reach a URL may print a part of it.

use cluster_assets::{
    desired::{Part, UpdateFile},
    is_secret_on_node,
};
use regex_lite::Regex;
use std::{cmp::Reverse, collections::BTreeSet};

const HIDDEN: &str = "[hidden]";
/// The length below which a word of a secret file is too likely to be an ordinary one.
const MIN_SECRET_BYTES: usize = 6;

/// The shapes of secrets that are hidden wherever they come from. The first group stays.
const PATTERNS: [&str; 4] = [
    // The credentials in a URL.
    r"(://)[^/\s]+(@)",
    // A bootstrap token.
    r"()\b[a-z0-9]{6}\.[a-z0-9]{16}\b",
    // The value of a setting with a telling name.
    r#"(?i)((?:password|passwd|secret|token|key-data|apikey)\\?"?(?:=|:)\s?\\?"|(?:password|passwd|secret|token)=|bearer )[^\s"\\]+"#,
    // A key in base64, or a part of a JWT. A path is cut at its slashes, and so stays.
    r"()[A-Za-z0-9+]{40,}[A-Za-z0-9+/]*=*",
];

/// The words of a node's secret files.
#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    /// Collects the values in those of `files` that hold the user's secrets. The patches and our
    /// own scripts are left out: they are private too, but an error must be able to name a flag.
    pub(super) fn of(files: &[UpdateFile]) -> Self {
        let mut words = BTreeSet::new();
        for file in files {
            let may_hold_secrets = match file.part {
                Part::Files => true,
                Part::ControlPlane => !file.path.contains("/patches/"),
                _ => file.path == "/var/lib/kubelet/config.json",
            };
            if may_hold_secrets && is_secret_on_node(file.mode, &file.content) {
                words.extend(values(&String::from_utf8_lossy(&file.content)));
            }
        }
        let mut words = Vec::from_iter(words);
        // One secret may be the start of another.
        words.sort_by_key(|word| Reverse(word.len()));
        Self(words)
    }

    /// Returns `text` with each secret replaced.
    pub(super) fn hide(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for word in &self.0 {
            text = text.replace(word, HIDDEN);
        }
        for pattern in PATTERNS {
            text = match Regex::new(pattern) {
                Ok(regex) => regex.replace_all(&text, format!("${{1}}{HIDDEN}${{2}}")),
                Err(_) => HIDDEN.into(),
            }
            .into_owned();
        }
        text
    }
}

/// Returns the words of a file that may be secret: all but keys, paths and short ones.
fn values(text: &str) -> Vec<String> {
    let is_separator = |letter: char| letter.is_whitespace() || "\"',={}[]".contains(letter);
    let is_value = |word: &&str| {
        let is_path = word.starts_with('/') && word.contains('.');
        word.len() >= MIN_SECRET_BYTES && !word.ends_with(':') && !is_path
    };
    let words = text.split(is_separator).filter(is_value);
    words.map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_what_looks_like_a_secret_and_keeps_the_error() {
        for (text, expected) in [
            (
                "via http://a:p@ss@proxy:3128/x",
                "via http://[hidden]@proxy:3128/x",
            ),
            ("abcdef.0123456789abcdef is gone", "[hidden] is gone"),
            (
                "--client-secret=sesame is bad",
                "--client-secret=[hidden] is bad",
            ),
            (r#"{\"token\":\"sesame\"}"#, r#"{\"token\":\"[hidden]\"}"#),
            (
                &format!("key {}/b= is short", "A".repeat(40)),
                "key [hidden] is short",
            ),
        ] {
            assert_eq!(Secrets::default().hide(text), expected);
        }
        for text in [
            "Error: unknown flag: --token-auth-fil",
            "cannot read the token: open /etc/kubernetes/pki/webhooks/authentication/first: denied",
        ] {
            assert_eq!(Secrets::default().hide(text), text);
        }
    }

    #[test]
    fn hides_the_values_of_private_files_only() {
        let file = |path: &str, mode, part, content: &str| UpdateFile {
            path: path.into(),
            mode,
            content: content.into(),
            part,
        };
        let secrets = Secrets::of(&[
            file(
                "/tokens.csv",
                0o600,
                Part::Files,
                "open-sesame,me\nserver: /a.crt",
            ),
            file("/policy", 0o644, Part::Files, "level: Metadata"),
            file(
                "/etc/installer/patches/etcd.yaml",
                0o600,
                Part::ControlPlane,
                "--no-such",
            ),
        ]);
        assert_eq!(
            secrets.hide("server: open-sesame /a.crt Metadata --no-such"),
            "server: [hidden] /a.crt Metadata --no-such"
        );
    }
}
