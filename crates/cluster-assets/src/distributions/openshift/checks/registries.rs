//! Checks the registry mirrors and the cluster's Image settings, from which the machine config
//! controller writes the nodes' `registries.conf` and `policy.json`.

use super::{CONFIG_GROUP, cluster_settings, inspector::Inspector, of_kind, will_bootstrap};
use crate::{
    distributions::openshift::mirror_sets::{KINDS, Mirrors, entries},
    shared::checks::{RunResult, check_content},
};
use asset_graph::Diagnostic;
use install_config::{
    Lint, Release,
    image_name::{repository, rest_after},
};
use std::collections::BTreeMap;

const ALLOWED: &str = "/spec/registrySources/allowedRegistries";
const BLOCKED: &str = "/spec/registrySources/blockedRegistries";
const INSECURE: &str = "/spec/registrySources/insecureRegistries";

check_content!(registries, if will_bootstrap);

/// Returns the errors in the mirror sets and in the Image settings.
fn registries(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut policies = BTreeMap::new();
    for kind in KINDS {
        for manifest in of_kind(result, kind.group, kind.name) {
            let mut object = Inspector::of(manifest, Lint::BootstrapWouldFail);
            for entry in object.items(kind.list) {
                mirror_names(&mut object, &entry);
                source_policy(&mut object, &entry, &mut policies);
            }
            errors.extend(object.errors);
        }
    }
    if let Some(manifest) = cluster_settings(result, "Image") {
        let mut object = Inspector::of(manifest, Lint::BootstrapWouldFail);
        registry_lists(&mut object);
        if let Some(release) = &result.plan.config.release {
            let mirrors = Mirrors::of_nodes(
                &result.plan.config,
                result.all_objects().flat_map(entries).collect(),
            );
            release_can_be_pulled(&mut object, release, &mirrors);
        }
        errors.extend(signature_policies(result, &object));
        errors.extend(object.errors);
    }
    errors
}

/// Checks the form of one source and of its mirrors.
fn mirror_names(object: &mut Inspector, entry: &str) {
    let source_at = format!("{entry}/source");
    let mut names = object.items(&format!("{entry}/mirrors"));
    if !object
        .text(&source_at)
        .strip_prefix("*.")
        .is_some_and(is_host_name)
    {
        names.push(source_at);
    }
    for pointer in names {
        if !is_repository(object.text(&pointer)) {
            let fix = "write HOST[:PORT][/PATH], with no scheme, tag or digest, and the path in lower case";
            object.refuse(&pointer, "is not a registry or a repository", fix);
        }
    }
}

/// Checks the `mirrorSourcePolicy` of one source. `policies` says for each source so far whether
/// nodes must never contact it.
fn source_policy<'a>(
    object: &mut Inspector<'a>,
    entry: &str,
    policies: &mut BTreeMap<&'a str, bool>,
) {
    let source = object.text(&format!("{entry}/source"));
    let policy_at = format!("{entry}/mirrorSourcePolicy");
    let is_blocked = object.text(&policy_at) == "NeverContactSource";
    if *policies.entry(source).or_insert(is_blocked) != is_blocked {
        object.refuse(
            &policy_at,
            format!("{source} is listed again with a different mirrorSourcePolicy"),
            "give it the same policy in every mirror set, and in the config's imageDigestSources",
        );
    }
    for mirror_at in object.items(&format!("{entry}/mirrors")) {
        if is_blocked && object.text(&mirror_at) == source {
            let problem = format!(
                "{source} is listed as its own mirror, but its policy says never to contact it"
            );
            object.refuse(&mirror_at, problem, "remove it from the mirrors");
        }
    }
}

/// Checks the lists of allowed, blocked and insecure registries.
fn registry_lists(object: &mut Inspector) {
    if object.has(ALLOWED) && object.has(BLOCKED) {
        let problem = "cannot be combined with allowedRegistries";
        object.refuse(BLOCKED, problem, "keep one of the lists");
    }
    for item in [ALLOWED, BLOCKED, INSECURE]
        .map(|list| object.items(list))
        .concat()
    {
        let scope = object.text(&item);
        let is_valid = match scope.strip_prefix("*.") {
            Some(domain) => !domain.contains(['/', '@', ':', '*']),
            None => !scope.is_empty() && !scope.contains('*') && !scope.contains("://"),
        };
        if !is_valid {
            let fix = "write HOST[:PORT][/PATH] or *.DOMAIN, with no scheme";
            object.refuse(&item, "is not a registry", fix);
        }
    }
}

/// Refuses lists of registries that keep the nodes from pulling `release` or its components. The
/// lists apply to an image's own name, even if a mirror serves it.
fn release_can_be_pulled(object: &mut Inspector, release: &Release, mirrors: &Mirrors) {
    let components = release.is_published().then(|| release.components());
    for repository in std::iter::once(repository(&release.image)).chain(components.as_deref()) {
        let covers = |scope: &&str| rest_after(repository, scope).is_some();
        if object.has(ALLOWED) && !object.texts(ALLOWED).iter().any(covers) {
            let problem =
                format!("does not include {repository}, so the nodes could not pull the release");
            return object.refuse(ALLOWED, problem, "add that repository or its registry");
        }
        if object.texts(BLOCKED).iter().any(covers) && !mirrors.has_digest_mirror(repository) {
            let problem = format!("blocks {repository}, so the nodes could not pull the release");
            return object.refuse(BLOCKED, problem, "remove that entry, or add a mirror");
        }
    }
}

/// Refuses each signature policy for images that the Image settings in `image` do not let in.
fn signature_policies(result: &RunResult, image: &Inspector) -> Vec<Diagnostic> {
    let (allowed, blocked) = (image.texts(ALLOWED), image.texts(BLOCKED));
    let mut errors = Vec::new();
    for kind in ["ClusterImagePolicy", "ImagePolicy"] {
        for manifest in of_kind(result, CONFIG_GROUP, kind) {
            let mut object = Inspector::of(manifest, Lint::BootstrapWouldFail);
            for item in object.items("/spec/scopes") {
                let scope = object.text(&item);
                let covers = |registry: &&str| rest_after(scope, registry).is_some();
                if blocked.iter().any(covers) || !allowed.is_empty() && !allowed.iter().any(covers)
                {
                    let problem = "registrySources in the Image config blocks this scope, or does \
                        not allow it";
                    object.refuse(
                        &item,
                        problem,
                        "remove the scope, or change registrySources",
                    );
                }
            }
            errors.extend(object.errors);
        }
    }
    errors
}

fn is_host_name(text: &str) -> bool {
    text.split('.').all(|label| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    })
}

/// Returns whether `text` has the form `HOST[:PORT][/PATH]`.
fn is_repository(text: &str) -> bool {
    let mut parts = text.split('/');
    let registry = parts.next().unwrap_or(text);
    let (host, port) = registry.split_once(':').unwrap_or((registry, "0"));
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator = |run: &str| [".", "_", "__"].contains(&run) || run.chars().all(|c| c == '-');
    is_host_name(host)
        && !port.is_empty()
        && port.chars().all(|c| c.is_ascii_digit())
        && parts.all(|part| {
            part.starts_with(is_plain)
                && part.ends_with(is_plain)
                && part.split(is_plain).all(is_separator)
        })
}

#[test]
fn a_repository_has_a_host_and_a_path_in_lower_case() {
    for text in [
        "quay.io",
        "A.example.com:5000/a/b",
        "10.0.0.1/a__b/c--d/e.f",
    ] {
        assert!(is_repository(text), "{text}");
    }
    for text in [
        "",
        "https://a",
        "a/",
        "a/B",
        "a/b:1",
        "a/b@sha256:0",
        "a:/b",
        "a_b/c",
        "a/b..c",
        "[fd00::1]/a",
    ] {
        assert!(!is_repository(text), "{text}");
    }
}
