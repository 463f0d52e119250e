//! Parses the name of a container image: `[REGISTRY/]REPOSITORY[:TAG][@DIGEST]`.

use super::FetchError;
use install_config::image_name::split;
use std::str::FromStr;

/// The registry name that stands for Docker Hub in an image name, as in
/// `docker.io/library/busybox`.
pub(super) const DOCKER_HUB: &str = "docker.io";
/// The host that serves Docker Hub's API. An image name may use it in place of `docker.io`.
pub(super) const DOCKER_HUB_HOST: &str = "index.docker.io";
const MAX_REPOSITORY_BYTES: usize = 255;
const MAX_TAG_BYTES: usize = 128;

/// The parts of an image's name. A short name is completed as Docker does it, so that `busybox`
/// is the repository `library/busybox` at `docker.io`.
pub(super) struct Reference {
    /// The registry's host name, with its port if one is given.
    pub(super) registry: String,
    /// The image's path within the registry.
    pub(super) repository: String,
    pub(super) tag: Option<String>,
    /// The manifest's digest, such as `sha256:HEX`.
    pub(super) digest: Option<String>,
}

impl Reference {
    /// Returns the host that serves the registry's API, with its port if one is given.
    pub(super) fn api_host(&self) -> &str {
        if self.registry == DOCKER_HUB {
            DOCKER_HUB_HOST
        } else {
            &self.registry
        }
    }
}

impl FromStr for Reference {
    type Err = FetchError;

    fn from_str(image: &str) -> Result<Self, FetchError> {
        let (name, tag, digest) = split(image);
        let (registry, path) = match name.split_once('/') {
            Some((DOCKER_HUB_HOST, path)) => (DOCKER_HUB, path),
            Some((first, path)) if first.contains(['.', ':']) || first == "localhost" => {
                (first, path)
            }
            _ => (DOCKER_HUB, name),
        };
        let repository = if registry == DOCKER_HUB && !path.contains('/') {
            format!("library/{path}")
        } else {
            path.into()
        };
        let is_valid = is_name(name)
            && repository.len() <= MAX_REPOSITORY_BYTES
            && tag.is_none_or(is_tag)
            && digest.is_none_or(is_digest);
        if !is_valid {
            return Err(FetchError::InvalidSetting("the image's name"));
        }
        Ok(Self {
            registry: registry.into(),
            repository,
            tag: tag.map(String::from),
            digest: digest.map(String::from),
        })
    }
}

/// Returns whether `text` is a valid image name without tag or digest: `[REGISTRY/]REPOSITORY`.
fn is_name(text: &str) -> bool {
    let path = match text.split_once('/') {
        Some((first, path)) if is_registry(first) => path,
        _ => text,
    };
    path.split('/').all(is_path_segment)
}

/// Returns whether text is a host name or an IPv4 address, with an optional port.
fn is_registry(text: &str) -> bool {
    let (host, port) = text.split_once(':').unwrap_or((text, "443"));
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    host.split('.').all(is_label) && !port.is_empty() && port.chars().all(|c| c.is_ascii_digit())
}

/// Returns whether `text` is valid between two slashes of a repository name: groups of lower-case
/// letters and digits, joined by `.`, `_`, `__` or hyphens.
fn is_path_segment(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator = |run: &str| matches!(run, "." | "_" | "__") || run.chars().all(|c| c == '-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(is_separator)
}

fn is_tag(text: &str) -> bool {
    (1..=MAX_TAG_BYTES).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

fn is_digest(text: &str) -> bool {
    text.split_once(':').is_some_and(|(algorithm, hex)| {
        matches!(
            (algorithm, hex.len()),
            ("sha256", 64) | ("sha384", 96) | ("sha512", 128)
        ) && hex.chars().all(|c| c.is_ascii_hexdigit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_split_and_a_short_one_resolves_to_docker_hub() {
        let cases = [
            ("busybox", "docker.io", "library/busybox", None),
            ("busybox:1.36", "docker.io", "library/busybox", Some("1.36")),
            ("team/app", "docker.io", "team/app", None),
            ("docker.io/busybox", "docker.io", "library/busybox", None),
            (
                "index.docker.io/busybox",
                "docker.io",
                "library/busybox",
                None,
            ),
            (
                "example.com:5000",
                "docker.io",
                "library/example.com",
                Some("5000"),
            ),
            ("localhost/app", "localhost", "app", None),
            ("mirror:5000/app", "mirror:5000", "app", None),
            (
                "192.0.2.7:5000/a/b/c:_V1.0-x",
                "192.0.2.7:5000",
                "a/b/c",
                Some("_V1.0-x"),
            ),
            ("Example.com/a.b__c--d", "Example.com", "a.b__c--d", None),
        ];
        let digest = format!("sha256:{}", "0a".repeat(32));
        for (name, registry, repository, tag) in cases {
            for (image, digest) in [
                (name.into(), None),
                (format!("{name}@{digest}"), Some(&*digest)),
            ] {
                let parsed: Reference = image.parse().unwrap();
                assert_eq!(
                    (
                        &*parsed.registry,
                        &*parsed.repository,
                        parsed.tag.as_deref(),
                        parsed.digest.as_deref()
                    ),
                    (registry, repository, tag, digest)
                );
                assert_eq!(
                    parsed.api_host(),
                    registry.replace("docker.io", "index.docker.io")
                );
            }
        }
    }

    #[test]
    fn a_malformed_name_is_refused() {
        let cases = [
            "",
            "App",
            "example.com/",
            "example.com//a",
            "example.com/a/../b",
            "example.com/a___b",
            "example.com/a?b",
            "example.com/a:",
            "example.com/a:-1",
            "example.com/a:1#b",
            "example.com:port/a",
            "-example.com/a",
            "user@example.com/a",
            "https://example.com/a",
            "example.com/a@sha256:0a",
            &format!("example.com/a@md5:{}", "0".repeat(32)),
            &format!("example.com/a@sha256:{}", "z".repeat(64)),
            &format!("example.com/a:{}", "1".repeat(129)),
            &format!("example.com/{}", "a".repeat(256)),
        ];
        for image in cases {
            assert!(image.parse::<Reference>().is_err(), "{image}");
        }
    }
}
