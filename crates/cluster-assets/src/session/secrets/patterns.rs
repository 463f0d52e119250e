//! Heuristics that recognise text which looks like a secret, without knowing the cluster's actual
//! secrets.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};

/// Words that often stand beside a secret, in lower case.
const SENSITIVE_WORDS: [&str; 18] = [
    "pass",
    "pwd",
    " -u ",
    "secret",
    "token",
    "credential",
    "private key",
    "apikey",
    "accesskey",
    "authkey",
    "psk",
    "-key",
    "_key",
    "\"auth\"",
    "authorization",
    "bearer ",
    "base64,",
    "!!binary",
];
/// The map keys, in lower case, whose values a diff hides: they hold whole files or secrets,
/// although their names have none of the [`SENSITIVE_WORDS`].
const OPAQUE_KEYS: [&str; 7] = [
    "auth",
    "key",
    "binarydata",
    "contents",
    "append",
    "httpheaders",
    "stringdata",
];
/// Further words, in lower case, that mark a file as secret if they are in its path.
const SECRET_FILE_WORDS: [&str; 4] = [".key", "/key", "shadow", "netrc"];
/// The starts of password hashes, in lower case, as htpasswd and crypt write them.
const HASH_PREFIXES: [&str; 8] = [
    "$apr1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "{sha}",
];
/// Texts whose presence in a patch suggests that it changes a Secret.
const SECRET_PATCH_WORDS: [&str; 4] = ["secret", "Secret", "cred", "\"/data"];
/// The minimum length at which a run of base64 characters with both capitals and digits looks like
/// a random secret.
const RANDOM_BASE64_LENGTH: usize = 24;
/// The minimum length at which a run of hexadecimal digits looks like a random secret.
const RANDOM_HEX_LENGTH: usize = 32;
/// The length up to which a mix of lower-case letters and digits is a usual part of a name.
const MAX_MIXED_LENGTH: usize = 5;
/// The most letters in the name of a connection string's setting.
const MAX_NAME_LENGTH: usize = 64;
/// The lengths of a bootstrap token's ID and secret, which a dot separates.
pub(super) const TOKEN_LENGTHS: [usize; 2] = [6, 16];
/// The example bootstrap token in Kubernetes' documentation. Samples and comments repeat it, so it
/// does not count as a secret.
const SAMPLE_TOKEN: &str = "abcdef.0123456789abcdef";

/// A base64 decoder that accepts a text which was cut off at any character.
const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Whether a text has a word that often stands beside a secret, or a URL with a user name.
pub(super) fn has_sensitive_word(text: &str) -> bool {
    let lower = text.to_lowercase();
    let mut hosts = lower
        .split("://")
        .skip(1)
        .filter_map(|rest| rest.split(['/', ' ']).next());
    // A capital K marks a name such as `certificateKey`.
    text.contains("Key")
        || SENSITIVE_WORDS.iter().any(|word| lower.contains(word))
        || hosts.any(|host| host.contains('@'))
}

/// Whether the path of a file on a machine, such as `/etc/db-password`, suggests a secret.
pub(super) fn is_secret_file_name(path: &str) -> bool {
    let lower = path.to_lowercase();
    let is_public_key = lower.ends_with(".pub") || lower.contains("/authorized_keys");
    !is_public_key
        && (has_sensitive_word(path) || SECRET_FILE_WORDS.iter().any(|word| lower.contains(word)))
}

/// Whether `line` is not empty, and has only base64 characters.
pub(super) fn is_base64_line(line: &str) -> bool {
    !line.is_empty() && base64_runs(line.trim_end_matches('=')).count() == 1
}

/// Whether a text has a password hash, or a long run of base64 or hexadecimal digits. An image's
/// digest does not count.
pub(super) fn looks_random(text: &str) -> bool {
    let lower = text.to_lowercase();
    if HASH_PREFIXES.iter().any(|prefix| lower.contains(prefix)) {
        return true;
    }
    let text = text.replace("sha256:", "sha256x");
    base64_runs(&text).any(|run| {
        let kinds = [u8::is_ascii_uppercase, u8::is_ascii_digit];
        let is_mixed = kinds.iter().all(|is_kind| run.iter().any(is_kind));
        run.len() >= RANDOM_BASE64_LENGTH && is_mixed
            || run.len() >= RANDOM_HEX_LENGTH && run.iter().all(u8::is_ascii_hexdigit)
    })
}

/// Whether `text` has only words and numbers, as a name, a path or an address does.
pub(super) fn is_ordinary(text: &str) -> bool {
    text.split(['-', '_', '.', '/', ':', ' ']).all(|word| {
        let rest = word.strip_prefix(|first: char| first.is_ascii_uppercase());
        let is_mixed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        rest.unwrap_or(word)
            .bytes()
            .all(|byte| byte.is_ascii_lowercase())
            || word.len() <= MAX_MIXED_LENGTH && word.bytes().all(is_mixed)
    })
}

/// Returns `text` up to where a further `NAME=VALUE` starts, as `;Port=443` does.
pub(super) fn first_value(text: &str) -> &str {
    let is_in_name = |letter: &char| letter.is_ascii_alphanumeric() || "_.- ".contains(*letter);
    let starts_setting = |text: &str| {
        let name = text.chars().take(MAX_NAME_LENGTH).take_while(is_in_name);
        let length = name.count();
        length > 0 && text[length..].starts_with('=')
    };
    let mut separators = text.match_indices([';', '&', '?', ',', ' ']);
    let end = separators.find(|(index, _)| starts_setting(&text[index + 1..]));
    end.map_or(text, |(index, _)| &text[..index])
}

/// Whether the value at a path such as `spec.tls[0].key` may be secret, judging by the path. The
/// key `data` counts only with `may_be_secret_object`, which says that the file may hold a
/// Kubernetes Secret.
pub(super) fn is_secret_path(path: &str, may_be_secret_object: bool) -> bool {
    let lower = path.to_lowercase();
    let mut keys = lower.split(['.', '[']);
    has_sensitive_word(path)
        || keys.any(|key| OPAQUE_KEYS.contains(&key) || may_be_secret_object && key == "data")
}

/// Whether a string value embeds a private key or a Secret, so that none of its lines may be shown.
pub(super) fn embeds_a_secret(text: &str) -> bool {
    text.contains("PRIVATE KEY") || text.contains("kind: Secret")
}

/// Whether a patch, written as JSON, may change a Secret.
pub(super) fn may_patch_a_secret(json: &str) -> bool {
    SECRET_PATCH_WORDS.iter().any(|word| json.contains(word))
}

/// Whether some line of `text` has both the word "token" and a string shaped like a kubeadm
/// bootstrap token, other than the example in Kubernetes' documentation.
pub(super) fn has_bootstrap_token(text: &str) -> bool {
    let is_token =
        |word: &str| word.split('.').map(str::len).eq(TOKEN_LENGTHS) && word != SAMPLE_TOKEN;
    let mut lines = text
        .lines()
        .filter(|line| line.contains("token") || line.contains("Token"));
    lines.any(|line| {
        line.split(|c| !matches!(c, 'a'..='z' | '0'..='9' | '.'))
            .any(is_token)
    })
}

/// Whether a text is a URL with a password.
pub(super) fn is_url_with_password(text: &str) -> bool {
    text.contains('@') && url::Url::parse(text).is_ok_and(|url| url.password().is_some())
}

/// Returns every text that `text` decodes to as percent-encoding, base64 or hexadecimal, one layer
/// deep. Each run of at least `min_length` base64 characters is decoded separately.
pub(super) fn decodings(text: &str, min_length: usize) -> Vec<String> {
    let mut decodings = Vec::new();
    if text.contains('%') {
        decodings.push(percent_decoded(text));
    }
    // `od` and `xxd` put spaces between the digits.
    if text
        .chars()
        .all(|c| c.is_ascii_hexdigit() || c.is_whitespace())
    {
        decodings.extend(hex_decoded(text.replace(char::is_whitespace, "")));
    }
    for run in base64_runs(text).filter(|run| run.len() >= min_length) {
        decodings.extend(base64_decoded(run));
        decodings.extend(hex_decoded(run));
    }
    decodings
}

/// Splits a text into its runs of base64 characters.
fn base64_runs(text: &str) -> impl Iterator<Item = &[u8]> {
    text.as_bytes()
        .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'+' && *byte != b'/')
}

pub(super) fn base64_decoded(encoded: impl AsRef<[u8]>) -> Option<String> {
    String::from_utf8(LENIENT_BASE64.decode(encoded).ok()?).ok()
}

fn hex_decoded(encoded: impl AsRef<[u8]>) -> Option<String> {
    String::from_utf8(hex::decode(encoded).ok()?).ok()
}

pub(super) fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into()
}
