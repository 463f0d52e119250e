//! Splits the name of a container image, and matches it against a registry or repository.

/// Splits an image name `NAME[:TAG][@DIGEST]` into its name, tag and digest, without validating
/// them.
pub fn split(image: &str) -> (&str, Option<&str>, Option<&str>) {
    let (rest, digest) = match image.split_once('@') {
        Some((rest, digest)) => (rest, Some(digest)),
        None => (image, None),
    };
    match rest.rsplit_once(':') {
        // A colon before a slash starts the registry's port.
        Some((name, tag)) if !tag.contains('/') => (name, Some(tag), digest),
        _ => (rest, None, digest),
    }
}

/// Returns an image's name without its tag and digest.
pub fn repository(image: &str) -> &str {
    split(image).0
}

/// Returns what follows `scope` in `repository`, or `None` if the repository is outside that scope.
/// A scope is a registry, a repository, or `*.DOMAIN`, which stands for a host name.
pub fn rest_after<'a>(repository: &'a str, scope: &str) -> Option<&'a str> {
    if let Some(domain) = scope.strip_prefix('*') {
        let end = repository.find(['/', ':']).unwrap_or(repository.len());
        let (host, rest) = repository.split_at(end);
        return host.ends_with(domain).then_some(rest);
    }
    let rest = repository.strip_prefix(scope)?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

#[test]
fn a_scope_covers_what_lies_below_it() {
    let name = repository("a.example.com:5000/b/c:1@sha256:0");
    for (scope, rest) in [
        ("a.example.com:5000", Some("/b/c")),
        ("a.example.com:5000/b/c", Some("")),
        ("*.example.com", Some(":5000/b/c")),
        ("a.example.com", None),
        ("a.example.com:5000/b/cd", None),
        ("*.a.example.com", None),
    ] {
        assert_eq!(rest_after(name, scope), rest, "{scope}");
    }
}
