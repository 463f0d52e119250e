//! Checks the form of names, addresses and URLs, and has the small text helpers that the rules
//! share.

use std::net::IpAddr;
use url::Url;

/// Returns whether a whole text matches a regular expression, which is compiled on first use. It
/// panics if the pattern, a literal, is invalid.
#[macro_export]
macro_rules! matches_pattern {
    ($text:expr, $pattern:literal) => {{
        static PATTERN: std::sync::LazyLock<$crate::Regex> = std::sync::LazyLock::new(|| {
            $crate::Regex::new(concat!("^(?:", $pattern, ")$")).expect("the pattern is valid")
        });
        PATTERN.is_match($text)
    }};
}
pub(crate) use matches_pattern;

/// A character that looks like a space, but does not separate words in a shell, a key or JSON.
pub(crate) const NON_BREAKING_SPACE: char = '\u{a0}';
/// The quotes that word processors substitute. The right single quote is left out, since it is also
/// an apostrophe.
pub(crate) const CURLY_QUOTES: [char; 3] = ['\u{201c}', '\u{201d}', '\u{2018}'];

/// The advice in the error for a name that is not a valid DNS label.
pub(crate) const NAME_FIX: &str =
    "use lower-case letters, digits and hyphens, with a letter or digit at each end";

/// Returns whether `text` is a lower-case DNS name without a final dot. It uses no regular
/// expression, since it runs for every host.
pub fn is_subdomain(text: &str) -> bool {
    let is_part = |part: &str| {
        let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        !part.is_empty()
            && !part.starts_with('-')
            && !part.ends_with('-')
            && part.bytes().all(is_allowed)
    };
    text.len() <= 253 && text.split('.').all(is_part)
}

/// Returns whether `text` is a lower-case DNS name, with or without a final dot.
pub(crate) fn is_domain(text: &str) -> bool {
    is_subdomain(text.strip_suffix('.').unwrap_or(text))
}

/// Returns whether `text` is a single lower-case DNS label.
pub fn is_label(text: &str) -> bool {
    text.len() <= 63 && !text.contains('.') && is_subdomain(text)
}

/// Returns whether `text` is an IP address, or a DNS name in any letter case.
pub(crate) fn is_host(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok() || is_domain(&text.to_ascii_lowercase())
}

/// Returns whether `text` can be the value of a Kubernetes label or taint.
pub fn is_label_value(text: &str) -> bool {
    matches_pattern!(text, r"([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?")
}

/// Returns whether `text` can be the key of a Kubernetes label or taint.
pub fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').unwrap_or(("x", text));
    is_subdomain(prefix) && !name.is_empty() && is_label_value(name)
}

/// Returns whether a kubelet may register its node with this label. It refuses to start with most
/// labels in the domains of Kubernetes.
pub fn is_settable_by_kubelet(key: &str) -> bool {
    !matches_pattern!(key, r"(.*\.)?(kubernetes|k8s)\.io/.*")
        || matches_pattern!(key, r"(.*\.)?(node|kubelet)\.kubernetes\.io/.*")
        || matches_pattern!(key, r"kubernetes\.io/(hostname|os|arch)")
        || matches_pattern!(
            key,
            r"(topology|failure-domain\.beta)\.kubernetes\.io/(zone|region)"
        )
        || matches_pattern!(key, r"beta\.kubernetes\.io/(os|arch|instance-type)")
}

/// Returns whether `text` has only the characters of a container image's reference.
pub(crate) fn is_image(text: &str) -> bool {
    matches_pattern!(text, r"\w[-\w.:/@\[\]]*")
}

/// Returns whether `text` is six pairs of hexadecimal digits, joined by colons or hyphens.
pub(crate) fn is_mac_address(text: &str) -> bool {
    let fits = |(index, byte): (usize, u8)| {
        if index % 3 == 2 {
            b"-:".contains(&byte)
        } else {
            byte.is_ascii_hexdigit()
        }
    };
    text.len() == 17 && text.bytes().enumerate().all(fits)
}

/// Returns whether `text` is a GUID with hyphens, in any letter case.
pub fn is_guid(text: &str) -> bool {
    matches_pattern!(text, "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
}

/// Parses `text` as a URL with a host and one of `schemes`, or returns `None`. It also rejects
/// white space and a missing `://`, which the `url` crate tolerates and other programs do not.
pub(crate) fn url(text: &str, schemes: &[&str]) -> Option<Url> {
    let is_strict =
        text.contains("://") && !text.contains(|c: char| c.is_whitespace() || c.is_control());
    Url::parse(text)
        .ok()
        .filter(|url| is_strict && schemes.contains(&url.scheme()) && url.has_host())
}

/// Returns `text` with a plain space for each non-breaking space, and without byte order marks.
/// Copying from a web page adds the first kind of character, and joining files leaves the second.
pub(crate) fn with_plain_spaces(text: &str) -> String {
    text.replace(NON_BREAKING_SPACE, " ")
        .replace('\u{feff}', "")
}

/// Returns the trimmed lines of `sshKey` that are neither blank nor comments.
pub(crate) fn ssh_key_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Joins the displayed form of each item with `separator`, for a message.
pub(crate) fn join(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(separator)
}
