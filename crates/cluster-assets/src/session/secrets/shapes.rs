//! Finds the places in a log that have the shape of a secret. This catches the secrets that the
//! install directory does not know, such as the keys that a host has generated.

use super::{escapes::is_inside_a_name, patterns::is_ordinary};
use regex::Regex;
use std::ops::Range;

/// The endings of a setting's name that mark its value as secret. `NAME` stands for this below.
const NAME: &str = r"(?i-u:pass(?:word|wd|phrase)(?:_?hash)?|(?:\b|_)(?:pass|pwd)|(?:bind|root)_?pw|secret|token|auth|key-data|(?:api|access|secret|certificate)[-_]?key)";
/// The flags whose argument is secret. `FLAG` stands for this below.
const FLAG: &str = r"(?:--(?:[a-z]+-)*(?:pass(?:word|phrase)?|client-secret|token|(?:api|certificate)-key)|(?:podman|docker|skopeo|oc) login(?: +[^\s;&|]\S*)*? +-p)(?: +|=)";
/// The flags by which curl is given a login. `LOGIN` stands for this below.
const LOGIN: &str = r"curl(?: [^\n]*?)? (?:-[A-Za-z]*u *|--user[ =]+)";

/// The patterns of settings with a secret value. The first group is the value.
const SETTINGS: [&str; 17] = [
    // The password in a URL, or a token in place of its user.
    r#"://[^/\s:@"]*:([^/\s"]+)@"#,
    r"https?://([A-Za-z0-9_.~+=%-]{12,})@",
    // A quoted value: in JSON, in JSON inside a string, and in single quotes.
    r#"NAME"? *[:=] *"((?:[^"\\\n]|\\.)+)""#,
    r#"NAME(?:\\+")? *[:=] *\\+"([^"\n]+?)\\+""#,
    r"NAME'? *[:=] *'([^'\n]+)'",
    // A flag, a variable, or a field as Go prints it.
    r#"NAME(?:=|:| = )([^\s"'\\{\[][^\s"\\]*)"#,
    // A flag's argument: bare, in double quotes that may be escaped, and in single quotes.
    r#"FLAG([^\s"'\\-][^\s"\\]*)"#,
    r#"FLAG\\*"([^"\n]+?)\\*""#,
    r"FLAG'([^'\n]+)'",
    // The password that curl is given: bare, and in quotes.
    r#"LOGIN[^\s:"']+:([^\s"\\]+)"#,
    r#"LOGIN\\*["'][^\s:"']+:([^"'\n]+?)\\*["']"#,
    // The password for curl's proxy, which may stand beside the other in one command.
    r#"(?:--proxy-user[ =]+|curl(?: [^\n]*?)? -U *)\\*["']?[^\s:"']+:([^\s"'\\]+)"#,
    // A line of YAML, which may be in a journal or in a string. The name must start the line, so
    // that an error such as "cannot get a token: connection refused" stays whole.
    r#"(?m)(?:^|\]: |\\n)[ \t-]*[A-Za-z0-9_.-]*NAME: +([^\s"'\\{|>](?:[^\n\\"]|\\[^n\n])*)"#,
    // YAML in braces.
    r#"[{,] *[A-Za-z0-9_.-]*NAME: +([^\s"'\\{\[,}]+) *[,}]"#,
    // A container's variable.
    r#"NAME"?,?\s+(?:"value": *"|value: *"?)((?:[^"\\\s]|\\.)(?:[^"\\\n]|\\.)*)"#,
    // An HTTP header, or its value alone.
    r"(?i-u:bearer) +([A-Za-z0-9._~+/=-]{16,})",
    r#"(?i-u:authorization)[":= \[\\]+(?i-u:basic|bearer) +([A-Za-z0-9._~+/=-]+)"#,
];

/// The patterns of texts that are secret, or may hold a secret, whatever stands beside them. The
/// first group is the part to hide.
const FORMS: [&str; 11] = [
    // Bytes as Go prints them with %v and with %#v. No text starts with a byte below 10.
    r"\[([0-9]{2,3}(?: [0-9]{1,3}){3,})(?-u:\b)",
    r"\{(0x[0-9a-f]{1,2}(?:, 0x[0-9a-f]{1,2}){3,})(?-u:\b)",
    // kubeadm's certificate key, which it prints after these words or on a line of its own.
    r"(?i-u:certificate[- ]?key)[^\n]*?(?-u:\b)([0-9a-f]{64})(?-u:\b)",
    r"(?m)(?:^|\]:)[ \t]*([0-9a-f]{64})\r?$",
    // A JSON web token, and OpenShift's access token.
    r"(eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]{8,})",
    r"sha256~([A-Za-z0-9_-]{20,})",
    // A password's hash.
    r"(\$(?:2[aby]|[156y]|apr1)\$[./A-Za-z0-9$=]{20,})",
    r"\{S?SHA[0-9]*\}([A-Za-z0-9+/=]{20,})",
    // The content of a data URL. It is a whole file, which may be compressed.
    r#"data:(?:[a-z]+/[a-z0-9.+-]+)?(?:;[A-Za-z0-9=-]+)*,([^\s"\\]*[^\s"\\'])"#,
    // The body of a private key, wherever its lines are folded.
    r"BEGIN [A-Z ]*PRIVATE KEY-----([A-Za-z0-9+/=\s\\]+)-",
    // The first and last lines of a private key, at which scanners of uploads raise an alarm.
    r"(-----(?:BEGIN|END) [A-Z ]*PRIVATE KEY-----)",
];

/// A bootstrap token, or two labels of a DNS name. The groups are the whole and its secret part.
const BOOTSTRAP_TOKEN: &str = r"(?:(?-u:\b)|\\[nt])([a-z0-9]{6}\.([a-z0-9]{16}))(?-u:\b)";
/// A whole certificate or public key. Its base64 is no secret, and helps to find a fault.
const PUBLIC_PEM: &str = r"-----BEGIN (?:CERTIFICATE|(?:RSA )?PUBLIC KEY)-----(?:[A-Za-z0-9+/=\s]|\\n)+-----END (?:CERTIFICATE|(?:RSA )?PUBLIC KEY)-----";
/// A run of base64, in either alphabet, that is long enough to be judged by its letters.
const LONG_RUN: &str = "[A-Za-z0-9+/_-]{32,}=*";
/// The widths at which PEM, OpenSSH and `base64` wrap their lines.
const LINE_WIDTHS: [usize; 3] = [64, 70, 76];

/// The compiled patterns.
pub(super) struct Shapes {
    settings: Vec<Regex>,
    forms: Vec<Regex>,
    bootstrap_token: Regex,
    public_pem: Regex,
    long_run: Regex,
}

impl Shapes {
    pub(super) fn new() -> Result<Self, regex::Error> {
        let compile = |pattern: &&str| {
            let pattern = pattern.replace("NAME", NAME).replace("FLAG", FLAG);
            Regex::new(&pattern.replace("LOGIN", LOGIN))
        };
        Ok(Self {
            settings: SETTINGS.iter().map(compile).collect::<Result<_, _>>()?,
            forms: FORMS.iter().map(compile).collect::<Result<_, _>>()?,
            bootstrap_token: Regex::new(BOOTSTRAP_TOKEN)?,
            public_pem: Regex::new(PUBLIC_PEM)?,
            long_run: Regex::new(LONG_RUN)?,
        })
    }

    /// Returns the places in `text` that look secret. They may overlap.
    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = self.values_of_settings(text);
        places.extend(first_groups(&self.forms, text));
        for groups in self.bootstrap_token.captures_iter(text) {
            if groups
                .get(1)
                .is_some_and(|whole| is_token(text, whole.range()))
            {
                places.extend(groups.get(2).map(|secret| secret.range()));
            }
        }
        let mut start = 0;
        for public in self.public_pem.find_iter(text) {
            self.find_random(&text[..public.start()], start, &mut places);
            start = public.end();
        }
        self.find_random(text, start, &mut places);
        places
    }

    /// Returns the places of the values whose setting has a name such as `password`.
    pub(super) fn values_of_settings(&self, text: &str) -> Vec<Range<usize>> {
        let values = first_groups(&self.settings, text);
        values
            .filter(|place| !is_public_value(&text[..place.start], &text[place.clone()]))
            .collect()
    }

    /// Adds to `places` each run of random-looking base64 in `text`, from `start` on.
    fn find_random(&self, text: &str, start: usize, places: &mut Vec<Range<usize>>) {
        for found in self.long_run.find_iter(&text[start..]) {
            let (run, end) = (found.as_str(), start + found.end());
            // The `=` of a setting such as `LongNameOfAGate=true` is no padding.
            let is_name = text[end..].starts_with(|next: char| next.is_ascii_alphanumeric());
            let letters = run.strip_suffix('=').filter(|_| is_name).unwrap_or(run);
            if is_random(letters) || letters.split(['-', '_']).any(is_random) {
                places.push(start + found.start()..end);
                if is_wrapped_line(run) {
                    places.extend(end_of_next_line(text, end));
                }
            }
        }
    }
}

/// Whether `value` is no secret, although the text `before` it ends in a name such as `password`.
fn is_public_value(before: &str, value: &str) -> bool {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    // An operator joins its reasons with two colons.
    let is_next_reason = before.ends_with(':') && value.starts_with(':');
    let before = before.trim_end_matches([' ', ':', '=', '"', '\'', '\\']);
    let name = &before[before.trim_end_matches(is_in_name).len()..];
    // Kubernetes logs the name of a Secret as secret="NAMESPACE/NAME".
    let is_object_name = value.contains(['/', '-']) && !value.contains(' ') && is_ordinary(value);
    // In JSON, this is what follows a string that ends in "password:".
    let is_punctuation = value.chars().all(|letter| ",:{}[] \r".contains(letter));
    ["true", "false", "null"].contains(&value.trim_end())
        || is_punctuation
        || is_next_reason
        || name == "PWD" && value.starts_with('/')
        || name == "secret" && is_object_name
        || name.ends_with("oauth") && is_ordinary(value)
}

/// Whether the `place` that is shaped like a bootstrap token is one, and not a host's name.
fn is_token(text: &str, place: Range<usize>) -> bool {
    let before = text[..place.start].trim_end_matches([' ', ':', '=', '"', '\'', '\\']);
    before.ends_with("token")
        || before.ends_with("Token")
        || text[place.clone()].contains(|letter: char| letter.is_ascii_digit())
            && !is_inside_a_name(text, &place)
}

fn first_groups<'a>(
    patterns: &'a [Regex],
    text: &'a str,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let matches = patterns
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text));
    matches.filter_map(|groups| Some(groups.get(1)?.range()))
}

/// Whether `run` mixes its letters as base64 does, and as paths, names and digests do not.
fn is_random(run: &str) -> bool {
    let count = |is_kind: fn(&u8) -> bool| run.bytes().filter(is_kind).count();
    let rarer_case = count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase));
    // A line of a key must never slip through by chance, so less is asked of it.
    if is_wrapped_line(run) && rarer_case * 12 >= run.len() {
        return true;
    }
    let has_no_words = count(u8::is_ascii_digit) > 0 || run.ends_with('=');
    run.len() >= 32 && rarer_case * 6 >= run.len() && has_no_words
}

/// Whether `run` is as long as a full line of wrapped base64. In a string, the `n` of the `\n`
/// before it is part of the run.
fn is_wrapped_line(run: &str) -> bool {
    let lines = [Some(run), run.strip_prefix('n')];
    let mut lines = lines.into_iter().flatten();
    !run.contains(['-', '_']) && lines.any(|line| LINE_WIDTHS.contains(&line.len()))
}

/// Returns the place of the base64 that ends the line after the one that ends at `end`. The last
/// line of a key may be too short to look random.
fn end_of_next_line(text: &str, end: usize) -> Option<Range<usize>> {
    let breaks = ["\n", "\r\n", "\\n"];
    let rest = breaks
        .iter()
        .find_map(|line_break| text[end..].strip_prefix(line_break))?;
    let line = rest.split(['\n', '\r', '\\', '"']).next()?;
    let before = line.trim_end_matches(is_base64);
    let start = text.len() - rest.len();
    let is_whole_word = before.is_empty() || before.ends_with(' ');
    (is_whole_word && before.len() < line.len()).then(|| start + before.len()..start + line.len())
}

pub(super) fn is_base64(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "+/=".contains(letter)
}
