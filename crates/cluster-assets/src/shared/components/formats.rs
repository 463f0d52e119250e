//! The formats of the strings in Kubernetes' flags and config files, such as durations and
//! quantities.

use crate::foundation::amounts::{is_percentage, seconds, unsigned_quantity};
use install_config::{is_label, is_label_key, is_label_value, is_subdomain};
use ipnet::IpNet;
use std::net::{IpAddr, SocketAddr};

/// A format that a string must have.
pub(super) struct Format {
    /// The format's name in the tables of fields and flags.
    name: &'static str,
    pub(super) accepts: fn(&str) -> bool,
    /// What a string of this format is, to complete "must be".
    pub(super) description: &'static str,
}

const fn format(
    name: &'static str,
    accepts: fn(&str) -> bool,
    description: &'static str,
) -> Format {
    Format {
        name,
        accepts,
        description,
    }
}

const FORMATS: &[Format] = &[
    format("string", |_| true, "a string"),
    format(
        "amount",
        |text| is_percentage(text) || unsigned_quantity(text).is_some(),
        "a quantity such as 500Mi, or a percentage",
    ),
    format("certificate key", is_sha256_sized, "64 hexadecimal digits"),
    format(
        "certificate name",
        |text| is_ip(text) || is_name(text.strip_prefix("*.").unwrap_or(text)),
        "a DNS name or an IP address, without a scheme, a port or a prefix length",
    ),
    format(
        "lower-case certificate name",
        |text| is_ip(text) || is_subdomain(text.strip_prefix("*.").unwrap_or(text)),
        "a lower-case DNS name or an IP address, without a scheme, a port or a prefix length",
    ),
    format("cpu list", is_cpu_list, "a list of CPUs such as 0-3,8"),
    format(
        "dns label",
        is_label,
        "at most 63 lower-case letters, digits and hyphens",
    ),
    format(
        "domain",
        is_subdomain,
        "a DNS name in lower case, without a final dot",
    ),
    format(
        "duration",
        |text| seconds(text).is_some(),
        "a duration such as 90s or 8760h, with no unit larger than h",
    ),
    format(
        "endpoint",
        |text| is_ip(text) || is_subdomain(text) || is_host_and_port(text, is_subdomain),
        "HOST or HOST:PORT, in lower case and without a scheme",
    ),
    format(
        "eviction signal",
        |text| EVICTION_SIGNALS.contains(&text),
        "an eviction signal: memory.available, pid.available, or nodefs, imagefs or containerfs with .available or .inodesFree",
    ),
    format("file", is_path, "an absolute path"),
    format(
        "host and port",
        |text| is_host_and_port(text, is_name),
        "HOST:PORT, without a scheme",
    ),
    format(
        "https url",
        |text| text.starts_with("https://") && is_url(text),
        "a URL that starts with https://",
    ),
    format(
        "image repository",
        is_image_repository,
        "a registry with an optional path in lower case, without a scheme, a tag or a final slash",
    ),
    format("image tag", is_image_tag, "an image tag, such as v1.2.3"),
    format("ip", is_ip, "one IP address, without a prefix length"),
    format(
        "key hash",
        |text| text.strip_prefix("sha256:").is_some_and(is_sha256_sized),
        "sha256: and 64 hexadecimal digits",
    ),
    format(
        "key pair",
        |text| key_pair_files(text).map(is_path).eq([true, true]),
        "CERTIFICATE,KEY[:DOMAINS], with absolute paths",
    ),
    format(
        "label key",
        is_label_key,
        "a name of at most 63 letters, digits, dots, hyphens and underscores, with an optional DOMAIN/ in front",
    ),
    format(
        "label value",
        is_label_value,
        "at most 63 letters, digits, dots, hyphens and underscores, with a letter or digit at each end",
    ),
    format(
        "listening address",
        |text| is_ip(text) || text.parse::<SocketAddr>().is_ok(),
        "an IP address with an optional port, such as 0.0.0.0:10249",
    ),
    format(
        "namespaced sysctl",
        is_namespaced_sysctl,
        "a namespaced sysctl: net.*, kernel.shm*, kernel.msg*, kernel.sem or fs.mqueue.*",
    ),
    format(
        "node addresses",
        |text| is_one_or_dual_stack(text, |part| part.trim().parse().ok()),
        "one IP address, or an IPv4 and an IPv6 address separated by a comma",
    ),
    format("node name", is_name, "a DNS name"),
    format(
        "node port network",
        |text| ["primary", "localhost", "all"].contains(&text) || text.parse::<IpNet>().is_ok(),
        "a network such as 10.0.0.0/8, or primary",
    ),
    format("path", is_path, "an absolute path without .."),
    format(
        "port range",
        is_port_range,
        "a range of ports such as 30000-32767",
    ),
    format(
        "quantity",
        |text| unsigned_quantity(text).is_some(),
        "a quantity that is not negative, such as 500m or 2Gi",
    ),
    format(
        "subnets",
        |text| is_one_or_dual_stack(text, |part| Some(part.parse::<IpNet>().ok()?.addr())),
        "one network, or an IPv4 and an IPv6 network separated by a comma with no space",
    ),
    format(
        "threshold",
        |text| is_percentage(text) || unsigned_quantity(text).is_some_and(|amount| amount > 0.0),
        "a quantity above zero such as 500Mi, or a percentage",
    ),
    format(
        "token",
        is_token,
        "6 and 16 lower-case letters or digits, joined by a dot",
    ),
    format(
        "token group",
        is_token_group,
        "a group in lower case that starts with system:bootstrappers:",
    ),
    format(
        "url",
        is_url,
        "a URL with a scheme, such as https://HOST:PORT",
    ),
];

const EVICTION_SIGNALS: [&str; 9] = [
    "allocatableMemory.available",
    "containerfs.available",
    "containerfs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "pid.available",
];

/// Returns the format with this name.
pub(super) fn find(name: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.name == name)
}

/// Returns the files in a value of `--tls-sni-cert-key`, which is `CERTIFICATE,KEY[:DOMAINS]`.
pub(crate) fn key_pair_files(text: &str) -> impl Iterator<Item = &str> {
    let files = text.split(':').next().unwrap_or_default();
    files.split(',').map(str::trim)
}

fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

/// Returns whether `text` is a DNS name in any letter case. kubeadm converts such names to lower
/// case.
fn is_name(text: &str) -> bool {
    is_subdomain(&text.to_lowercase())
}

fn is_host_and_port(text: &str, is_host: fn(&str) -> bool) -> bool {
    text.rsplit_once(':').is_some_and(|(host, port)| {
        port.parse::<u16>().is_ok_and(|port| port > 0)
            && (is_host(host) || text.parse::<SocketAddr>().is_ok())
    })
}

fn is_path(text: &str) -> bool {
    text.starts_with('/') && text.split('/').all(|part| part != "..")
}

fn is_url(text: &str) -> bool {
    text.contains("://") && !text.contains(' ') && url::Url::parse(text).is_ok()
}

fn is_sha256_sized(text: &str) -> bool {
    hex::decode(text).is_ok_and(|bytes| bytes.len() == 32)
}

fn is_lower_alphanumeric(character: char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit()
}

fn is_token(text: &str) -> bool {
    let mut parts = text.split('.');
    parts.clone().map(str::len).eq([6, 16])
        && parts.all(|part| part.chars().all(is_lower_alphanumeric))
}

fn is_token_group(text: &str) -> bool {
    let name = text.strip_prefix("system:bootstrappers:");
    name.is_some_and(|name| {
        name.ends_with(is_lower_alphanumeric)
            && name
                .chars()
                .all(|c| is_lower_alphanumeric(c) || ":-".contains(c))
    })
}

fn is_cpu_list(text: &str) -> bool {
    text.split(',').all(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        matches!((first.parse::<u32>(), last.parse()), (Ok(first), Ok(last)) if first <= last)
    })
}

/// Returns whether `text` is `PORT`, `FIRST-LAST` or `FIRST+COUNT`.
fn is_port_range(text: &str) -> bool {
    let text = text.trim();
    let (first, second) = text.split_once(['-', '+']).unwrap_or((text, text));
    match (first.parse::<u16>(), second.parse::<u16>()) {
        (Ok(first), Ok(count)) if text.contains('+') => first.checked_add(count).is_some(),
        (Ok(first), Ok(last)) => first <= last,
        _ => false,
    }
}

/// Returns whether `text` is one item, or two of different IP families with a comma between them.
/// `address` parses an item.
fn is_one_or_dual_stack(text: &str, address: fn(&str) -> Option<IpAddr>) -> bool {
    match Vec::from_iter(text.split(',').map(address))[..] {
        [Some(_)] => true,
        [Some(first), Some(second)] => first.is_ipv4() != second.is_ipv4(),
        _ => false,
    }
}

fn is_namespaced_sysctl(text: &str) -> bool {
    let name = text.replace('/', ".");
    let prefixes = [
        "net.",
        "fs.mqueue.",
        "kernel.shm",
        "kernel.msg",
        "kernel.sem",
        "kernel.domainname",
        "user.",
    ];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn is_image_repository(text: &str) -> bool {
    let is_folder = |part: &str| {
        part.starts_with(is_lower_alphanumeric)
            && part.ends_with(is_lower_alphanumeric)
            && part
                .chars()
                .all(|c| is_lower_alphanumeric(c) || "._-".contains(c))
    };
    let mut parts = text.split('/');
    let first = parts.next().unwrap_or_default();
    let is_registry = is_name(first)
        || is_host_and_port(first, is_name)
        || format!("{first}:1").parse::<SocketAddr>().is_ok();
    (is_registry || is_folder(first)) && parts.all(is_folder)
}

fn is_image_tag(text: &str) -> bool {
    let tag = text.split_once("@sha256:").map_or(text, |(tag, _)| tag);
    !tag.starts_with(['.', '-'])
        && tag
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
}

#[test]
fn each_format_accepts_and_refuses_its_samples() {
    for (name, good, bad) in [
        (
            "certificate name",
            "*.A.test ::1",
            "a.test:1 10.0.0.0/8 a_b",
        ),
        ("lower-case certificate name", "*.a.test ::1", "A.test a:1"),
        ("cpu list", "0 0-3,8", "3-1 0, a"),
        ("duration", "0 1h30m .5s -1ms", "1 1d h 1h30 1H 9999999h"),
        ("endpoint", "a.test a:1 [::1]:1 ::1", "A.test https://a a:0"),
        (
            "image repository",
            "A.test:1/b_c [::1]",
            "a/ a/B https://a a/b:1",
        ),
        ("key pair", "/a,/b /a,/b:c,d", "/a a,b"),
        (
            "node addresses",
            ":: 10.0.0.1,::1",
            "::1,::2 eth0 10.0.0.1/8",
        ),
        ("port range", "1-2 80+10 80", "2-1 1:2 1-65536"),
        ("quantity", "1 1.5Gi 100m 1e3 1E", "1GB 1gi 1K -1 Gi 5%"),
        ("threshold", "0% 7.5% 1Mi", "0 101% <5% 1MB"),
        (
            "token",
            "abcdef.0123456789abcdef",
            "abcdef ABCDEF.0123456789abcdef",
        ),
    ] {
        let accepts = find(name).unwrap().accepts;
        good.split(' ')
            .for_each(|text| assert!(accepts(text), "{text}"));
        bad.split(' ')
            .for_each(|text| assert!(!accepts(text), "{text}"));
    }
}
