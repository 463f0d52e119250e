//! Checks how the nodes reach the outside: the proxy, the trust bundle and the registry mirrors.

use super::networking::JOIN_SUBNET;
use crate::{
    config::{networking::SourcePolicy, node::Os, openshift::TrustPolicy},
    draft::Draft,
    lint::Lint,
    syntax::{self, matches_pattern},
};
use ipnet::IpNet;
use std::{collections::BTreeMap, net::IpAddr};

/// Checks `proxy`, `additionalTrustBundle` and the registry mirrors. On OpenShift it also fills in
/// `additionalTrustBundlePolicy`.
pub(super) fn apply(draft: &mut Draft) {
    if draft.has("proxy") {
        proxy(draft);
        no_proxy(draft);
    }
    if draft.is_openshift() {
        draft.fill("additionalTrustBundlePolicy", TrustPolicy::default().name());
    }
    certificates(draft, "additionalTrustBundle");
    mirrors(draft);
}

/// Checks the proxy's URLs, and that its address lies outside the cluster's internal networks.
fn proxy(draft: &mut Draft) {
    let urls = [
        ("proxy.httpProxy", &["http"][..]),
        ("proxy.httpsProxy", &["http", "https"]),
    ];
    if urls
        .iter()
        .all(|(path, _)| !draft.has(path) && !draft.has_error(path))
    {
        draft.error(
            "proxy",
            "has neither httpProxy nor httpsProxy",
            "add httpProxy or httpsProxy, or remove proxy",
        );
    }
    for (path, schemes) in urls {
        if !draft.has(path) {
            continue;
        }
        let Some(url) = syntax::url(&draft.text(path), schemes) else {
            let fix =
                "write http://HOST:PORT, with special characters in a password percent-encoded";
            draft.error(path, format!("is not an {} URL", schemes.join(" or ")), fix);
            continue;
        };
        if has_unescaped_login(&draft.text(path)) {
            let fix = "percent-encode it, such as %23 for #, %25 for % and %5C for a backslash";
            draft.error(
                path,
                "has a special character in its user name or password",
                fix,
            );
            continue;
        }
        if url.port() == Some(0) {
            draft.error(path, "has port 0", "write the proxy's port, such as 3128");
        }
        let address = url
            .host_str()
            .and_then(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().ok());
        let join = JOIN_SUBNET;
        let inner = [
            Vec::from_iter(draft.parsed(join).map(|network| (join.into(), network))),
            draft.networks("clusterNetwork"),
            draft.networks("serviceNetwork"),
        ]
        .concat();
        if let Some((network, _)) = inner
            .iter()
            .find(|(_, network)| address.is_some_and(|address| network.contains(&address)))
        {
            draft.error(
                path,
                format!("has an address inside {network}"),
                "change that network, or use another proxy",
            );
        }
    }
}

/// Returns whether the login in a proxy's URL has a character at which Go's parser fails, or takes a
/// part of the login for the host. The cluster's programs then do not use the proxy.
fn has_unescaped_login(url: &str) -> bool {
    let (_, rest) = url.split_once("://").unwrap_or_default();
    rest.rsplit_once('@').is_some_and(|(login, _)| {
        !matches_pattern!(login, r"([-\w.:~!$&'()*+,;=@]|%[0-9a-fA-F]{2})*")
    })
}

/// Reports the first malformed entry of `proxy.noProxy`.
fn no_proxy(draft: &mut Draft) {
    let list = draft.text("proxy.noProxy");
    if list.is_empty() || list == "*" {
        return;
    }
    if let Some(entry) = list.split(',').find(|entry| !is_no_proxy_entry(entry)) {
        let fix = "separate the entries with commas and no spaces, and write .example.com \
                   instead of *.example.com";
        draft.error(
            "proxy.noProxy",
            format!("{entry:?} is not a lower-case domain, an address or a network"),
            fix,
        );
    }
}

fn is_no_proxy_entry(entry: &str) -> bool {
    syntax::is_domain(entry.strip_prefix('.').unwrap_or(entry))
        || entry.parse::<IpNet>().is_ok()
        || entry.parse::<IpAddr>().is_ok()
}

/// Checks that the field at `path`, if it is set, holds PEM certificates and no other PEM block.
/// Non-breaking spaces are replaced with plain ones.
pub(super) fn certificates(draft: &mut Draft, path: &str) {
    if !draft.has(path) {
        return;
    }
    let mut text = draft.text(path);
    if text.contains(syntax::NON_BREAKING_SPACE) {
        text = syntax::with_plain_spaces(&text);
        draft.set(path, text.clone());
    }
    let blocks = pem::parse_many(&text).unwrap_or_default();
    let problem = match blocks.iter().position(|block| !is_certificate(block)) {
        Some(index) => format!("its PEM block {} is not a certificate", index + 1),
        None if blocks.is_empty() || blocks.len() != text.matches("-----BEGIN").count() => {
            draft.with_source_file(path, "is not a series of PEM certificates")
        }
        None => return,
    };
    draft.error(
        path,
        problem,
        "use complete certificates, from BEGIN to END, either indented after | or as \
         \"{file://ca.pem}\"",
    );
}

fn is_certificate(block: &pem::Pem) -> bool {
    block.tag() == "CERTIFICATE" && x509_parser::parse_x509_certificate(block.contents()).is_ok()
}

/// Checks the registry mirrors in `imageDigestSources` and in the deprecated `imageContentSources`.
fn mirrors(draft: &mut Draft) {
    if draft.has("imageContentSources") {
        if draft.has("imageDigestSources") {
            draft.error(
                "imageContentSources",
                "cannot be set together with imageDigestSources",
                "move its entries to imageDigestSources",
            );
        } else {
            draft.warn(
                Lint::DeprecatedField,
                "imageContentSources",
                "is deprecated",
                "rename it to imageDigestSources",
            );
        }
    }
    one_policy_each(draft);
    let uses_containerd = !draft.is_openshift()
        && draft
            .node_owners()
            .iter()
            .any(|pool| draft.os(pool) != Some(Os::FedoraCoreos));
    for entry in [
        draft.items("imageContentSources"),
        draft.items("imageDigestSources"),
    ]
    .concat()
    {
        if uses_containerd {
            containerd_mirror(draft, &entry);
        }
        // The deprecated list has no `sourcePolicy`.
        if entry.starts_with("imageDigestSources") {
            source_policy(draft, &entry, uses_containerd);
        }
        draft.require_all(&entry, &["source"]);

        for path in draft
            .items(&format!("{entry}.mirrors"))
            .into_iter()
            .chain([format!("{entry}.source")])
        {
            draft.check(
                &path,
                is_repository,
                "is not a registry or a repository",
                "write HOST[:PORT][/PATH], with no scheme, tag or digest",
            );
            if draft.is_openshift() && !draft.has_error(&path) {
                draft.check(
                    &path,
                    names_registry,
                    "does not start with a registry name, which must contain a dot or a port",
                    "write the registry's full name first, such as quay.io/",
                );
            }
        }
    }
}

/// Checks that items of `imageDigestSources` with the same `source` agree on `sourcePolicy`. podman
/// and CRI-O refuse all of their mirrors if one registry is both blocked and allowed.
fn one_policy_each(draft: &mut Draft) {
    let uses_crio = |pool: &String| draft.os(pool) == Some(Os::FedoraCoreos);
    if !draft.is_openshift() && !draft.node_owners().iter().any(uses_crio) {
        return;
    }
    let mut first = BTreeMap::new();
    for entry in draft.items("imageDigestSources") {
        if !draft.has(&format!("{entry}.mirrors")) {
            continue;
        }
        let path = format!("{entry}.sourcePolicy");
        let is_blocked = draft.text(&path) == SourcePolicy::NeverContactSource.name();
        let source = draft.text(&format!("{entry}.source"));
        let (other, was_blocked) = first.entry(source).or_insert((entry, is_blocked));
        if *was_blocked != is_blocked {
            let problem = format!("differs from the value in {other}, which has the same source");
            draft.error(&path, problem, "merge the two entries");
        }
    }
}

/// Checks that each mirror of a repository ends with that repository's name. containerd mirrors
/// whole registries: it can put a prefix before a name, but cannot change it. It also reports
/// a mirror at an IPv6 address, which containerd 1 cannot parse.
fn containerd_mirror(draft: &mut Draft, entry: &str) {
    for mirror in draft.items(&format!("{entry}.mirrors")) {
        if draft.text(&mirror).starts_with('[') {
            draft.error_or_warning(
                !draft.is_installed(),
                Lint::InvalidUserData,
                &mirror,
                "uses an IPv6 address, which makes containerd 1 fail to read its list of mirrors",
                "give the mirror a host name, or allow this if every node has containerd 2",
            );
        }
    }
    let source = draft.text(&format!("{entry}.source"));
    let Some((registry, repository)) = source.split_once('/') else {
        return;
    };
    for mirror in draft.items(&format!("{entry}.mirrors")) {
        let fix = format!("end the mirror with /{repository}, or mirror all of {registry}");
        draft.check(
            &mirror,
            |mirror| mirror.ends_with(&format!("/{repository}")),
            "renames the repository, which containerd does not support",
            fix,
        );
    }
}

/// Checks `sourcePolicy` in the item of `imageDigestSources` at the path `entry`. The item must
/// have `mirrors`, and with containerd it may block only a whole registry, not one repository.
fn source_policy(draft: &mut Draft, entry: &str, uses_containerd: bool) {
    draft.needs(entry, "sourcePolicy", &["mirrors"]);
    let source = draft.text(&format!("{entry}.source"));
    let Some((registry, _)) = source.split_once('/').filter(|_| uses_containerd) else {
        return;
    };
    let problem = "containerd can block only a whole registry";
    draft.check(
        &format!("{entry}.sourcePolicy"),
        |policy| policy != SourcePolicy::NeverContactSource.name(),
        problem,
        format!("set the source to {registry}"),
    );
}

/// Returns whether podman and CRI-O take the start of `repository` for a registry, and not for a
/// namespace of Docker Hub.
fn names_registry(repository: &str) -> bool {
    repository
        .split_once('/')
        .is_none_or(|(first, _)| first.contains(['.', ':']) || first == "localhost")
}

/// Returns whether `text` is HOST, an optional port and an optional path, without a scheme, tag or
/// digest.
fn is_repository(text: &str) -> bool {
    let (registry, path) = text
        .split_once('/')
        .map_or((text, None), |(registry, path)| (registry, Some(path)));
    matches_pattern!(
        registry,
        r"([a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(:[0-9]+)?"
    ) && path.is_none_or(|path| {
        path.split('/')
            .all(|part| matches_pattern!(part, "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"))
    })
}
