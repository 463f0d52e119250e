//! The forms that OpenShift's CRDs demand of strings. The table names each with `form=NAME`.

use install_config::{
    is_guid, is_label, is_label_key, is_label_value, is_subdomain, matches_pattern,
};
use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};
use std::net::{IpAddr, SocketAddrV4};
use url::Url;

/// A form of string, such as an IP address.
pub(super) struct Form {
    name: &'static str,
    /// Describes a valid string, for the advice "write DESCRIPTION".
    pub(super) description: &'static str,
    pub(super) accepts: fn(&str) -> bool,
}

/// Returns the form that the table calls `name`.
pub(super) fn named(name: &str) -> Option<&'static Form> {
    let mut all = [NETWORK, NAMES, CLOUDS, HTTP].into_iter().flatten();
    all.find(|form| form.name == name)
}

/// Makes a list of forms from rows of `NAME, DESCRIPTION, FUNCTION;`.
macro_rules! forms {
    ($($name:literal, $description:expr, $accepts:expr;)*) => {
        &[$(Form { name: $name, description: $description, accepts: $accepts }),*]
    };
}

/// The forms of addresses, host names and URLs.
const NETWORK: &[Form] = forms! {
    "address", "an IP address", |text| address(text).is_some();
    "cidr", "an address with its prefix length, such as 10.0.0.0/16",
        |text| network(text).is_some();
    "ipv4-subnet-29", "an IPv4 network of size /29 or larger, outside 0.0.0.0/8",
        |text| is_ipv4_subnet(text, 29);
    "ipv4-subnet-30", "an IPv4 network of size /30 or larger, outside 0.0.0.0/8",
        |text| is_ipv4_subnet(text, 30);
    "ipv6-subnet-125", "an IPv6 network of size /125 or larger",
        |text| matches!(network(text), Some(IpNet::V6(found)) if found.prefix_len() <= 125);
    "collector", "an IPv4 address and a port, such as 10.0.0.9:2055",
        |text| text.parse::<SocketAddrV4>().is_ok_and(|found| found.port() > 0);
    "port-range", "a port range, such as 30000-32767",
        |text| text.split_once('-').is_some_and(|(low, high)| is_port(low) && is_port(high));
    "host", "an IP address, or a full host name whose last label has only letters",
        |text| address(text).is_some() || is_host_name(text);
    "route-host", "a host name", |text| is_host_name(text) || text.split('.').all(is_label);
    "domain", "a lower-case DNS name without a final dot", |text| text.split('.').all(is_label);
    "url", "a URL, such as https://HOST", |text| Url::parse(text).is_ok();
    "https", "https://HOST", |text| text.starts_with("https://");
    "https-url", "https://HOST", |text| https_path(text).is_some();
    "https-host", "https://HOST, without a path",
        |text| https_path(text).is_some_and(|path| path == "/");
    "versioned-url", "an https URL that ends with the API's version, such as https://HOST/v1",
        |text| https_path(text).is_some_and(|path| matches_pattern!(&path, r"(/api)?/v\d+/?"));
};

/// The forms of names, versions and times.
const NAMES: &[Form] = forms! {
    "label", "lower-case letters, digits and hyphens", is_label;
    "subdomain", "lower-case letters, digits, hyphens and dots", is_subdomain;
    "label-value", "letters, digits and _.-, with a letter or digit at each end", is_label_value;
    "gate", "a feature gate's name, of letters, digits, hyphens and dots",
        |text| matches_pattern!(text, r"([-0-9A-Za-z]+\.?)+");
    "hook", "a name such as DrainHook or example.com/DrainHook", is_label_key;
    "unit", "the name of a systemd unit with its suffix, such as crio.service", is_unit;
    "release", "a version such as 4.21.0", |text| matches_pattern!(text, r"\d+\.\d+\.\d+");
    "os-version", "a version such as 9.6.20250523-0",
        |text| matches_pattern!(text, r"\d+\.\d+\.\d{8}(\d{4})?-\d+");
    "time", "a time such as 2030-01-01T00:00:00Z", |text| text.parse::<Timestamp>().is_ok();
    "duration", "a number and a unit (ms, s, m or h), such as 30s",
        |text| matches_pattern!(text, r"0|(\d+(\.\d+)?([nuµμm]?s|m|h))+");
    "keep-alive", "a duration from 1ms to 15m, in ms, s or m", is_keep_alive_timeout;
};

const ROLE_ARN: &str =
    "the role's ARN: arn:aws:iam::ACCOUNT:role/NAME, with an account of 12 digits";
const KEY_ARN: &str = "the key's ARN: arn:aws:kms:REGION:ACCOUNT:key/ID, or ...:alias/NAME";

/// The forms of the platforms' names and IDs.
const CLOUDS: &[Form] = forms! {
    "service", "a service's name, such as ec2", |text| matches_pattern!(text, "[-0-9a-z]+");
    "aws-tag", "only letters, digits, spaces and _+,-./:;<=>?@",
        |text| matches_pattern!(text, r"[+-@\w ]+");
    "role-arn", ROLE_ARN, |text| is_role_arn(text) && !is_sovereign(text);
    "role-arn-or-sovereign", ROLE_ARN, is_role_arn;
    "key-arn", KEY_ARN, |text| is_key_arn(text) && !is_sovereign(text);
    "key-arn-or-sovereign", KEY_ARN, is_key_arn;
    "subnet-id", "subnet- and 17 letters or digits",
        |text| matches_pattern!(text, "subnet-[0-9A-Za-z]{17}");
    "subnet-name", "a name without commas; an ID belongs in ids",
        |text| !text.contains(',') && !text.starts_with("subnet-");
    "allocation-id", "eipalloc- and 17 hexadecimal digits",
        |text| matches_pattern!(text, "eipalloc-[0-9A-Fa-f]{17}");
    "key-name", "only letters, digits, - and _", |text| matches_pattern!(text, r"[-\w]+");
    "guid", "a GUID", is_guid;
    "azure-group", "the name of a resource group",
        |text| matches_pattern!(text, r"[-\w().]+") && !text.ends_with('.');
    "azure-subnet", "letters, digits and _.-, with a letter or digit first and no . or - last",
        |text| matches_pattern!(text, r"[0-9A-Za-z]([-\w.]*\w)?");
    "azure-tag-key", "letters, digits and _.-, with a letter first and no . or - last",
        |text| matches_pattern!(text, r"[A-Za-z]([-\w.]*\w)?");
    "azure-tag-value", "only letters, digits and _+,-./:;<=>?@",
        |text| matches_pattern!(text, r"[+-@\w]+");
    "gcp-label-key",
        "lower-case letters, digits, - and _, with a letter first and no prefix kubernetes-io or \
         openshift-io",
        |text| matches_pattern!(text, "[a-z][-_0-9a-z]*")
            && !text.starts_with("kubernetes-io") && !text.starts_with("openshift-io");
    "gcp-label-value", "only lower-case letters, digits, - and _",
        |text| matches_pattern!(text, "[-_0-9a-z]+");
    "gcp-tag-key", "letters, digits and _.-, with a letter or digit at each end",
        |text| has_plain_ends(text) && matches_pattern!(text, r"[-\w.]+");
    "gcp-tag-value",
        "letters, digits, spaces and _.-@%=+:,*#&()[]{}, with a letter or digit at each end",
        |text| has_plain_ends(text) && matches_pattern!(text, r"[-\w\s.@%=+:,*#&()\[\]{}]+");
    "gcp-parent", "an organization's number, or a project's ID",
        |text| matches_pattern!(text, r"[1-9]\d*") || is_project(text);
    "gcp-project", "a project's ID: 6 to 30 lower-case letters, digits and hyphens", is_project;
    "key-crn", "the key's CRN: crn:v1:bluemix:public:kms:REGION:a/ACCOUNT:INSTANCE:key:ID",
        is_key_crn;
    "powervs-group", "only letters, digits, spaces, - and _",
        |text| matches_pattern!(text, r"[-\w ]+");
    "nutanix-domain", "lower-case letters, digits and hyphens",
        |text| text.contains(|it: char| it.is_ascii_lowercase() || it.is_ascii_digit());
    "compute-zone", "a zone's name, without spaces or colons", |text| !text.contains([' ', ':']);
    "volume-zone", "a zone's name, without spaces", |text| !text.contains(' ');
    "cluster-path", "/DATACENTER/host/CLUSTER", |text| path_below(text, "/host/").is_some();
    "datastore-path", "/DATACENTER/datastore/NAME",
        |text| path_below(text, "/datastore/").is_some();
    "vm-path", "/DATACENTER/vm/NAME", |text| path_below(text, "/vm/").is_some();
    "pool-path", "/DATACENTER/host/CLUSTER/Resources, and then the pool's own path",
        |text| path_below(text, "/host/").is_some_and(|rest| rest.contains("/Resources"));
};

/// The forms of the router's settings.
const HTTP: &[Form] = forms! {
    "token", "a name without spaces or separators, such as X-Request-Id", is_token;
    "token-or-empty", "a name without spaces or separators, such as X-Request-Id",
        |text| text.is_empty() || is_token(text);
    "changeable-header",
        "a header's name other than Cookie, Host, Proxy, Set-Cookie and Strict-Transport-Security",
        |text| is_token(text)
            && !matches_pattern!(text, "(?i:(set-)?cookie|host|proxy|strict-transport-security)");
    "request-header-value", "text with %% for %, %[req.hdr(NAME)] or %[ssl_c_der]",
        |text| is_header_value(text, "[res.hdr(");
    "response-header-value", "text with %% for %, %[res.hdr(NAME)] or %[ssl_c_der]",
        |text| is_header_value(text, "[req.hdr(");
    "log-format", "a log format of HAProxy, with %% for %", is_log_format;
    "media-type", "a media type, such as text/html or text/css; charset=utf-8", is_media_type;
};

/// Parses an IP address. The server refuses an IPv4 address that is mapped into IPv6.
fn address(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    (address.to_canonical() == address).then_some(address)
}

fn network(text: &str) -> Option<IpNet> {
    address(text.split_once('/')?.0)?;
    text.parse().ok()
}

fn is_ipv4_subnet(text: &str, longest_prefix: u8) -> bool {
    let Some(IpNet::V4(subnet)) = network(text) else {
        return false;
    };
    subnet.prefix_len() <= longest_prefix && subnet.addr().octets()[0] > 0
}

fn is_port(text: &str) -> bool {
    !text.starts_with('+') && text.parse::<u16>().is_ok()
}

/// Returns whether `text` has the API server's format `hostname`, which is stricter than DNS. The
/// last of several labels has only letters, and a single label has a hyphen only in second place.
fn is_host_name(text: &str) -> bool {
    let Some((subdomain, last)) = text.rsplit_once('.') else {
        return matches_pattern!(text, "[0-9A-Za-z]-?[0-9A-Za-z]*") && text.len() <= 63;
    };
    let mut labels = subdomain.split('.');
    labels.all(|label| is_label(&label.to_ascii_lowercase()))
        && (2..=63).contains(&last.len())
        && last.chars().all(char::is_alphabetic)
}

/// Returns the path of an https URL, which is `/` if the URL has none.
fn https_path(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    text.starts_with("https://").then(|| url.path().into())
}

/// Returns whether `text` starts and ends with a letter or a digit.
fn has_plain_ends(text: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric();
    text.starts_with(is_plain) && text.ends_with(is_plain)
}

/// Returns whether `text` names a systemd unit. The server refuses an instance, such as
/// `getty@tty1.service`.
fn is_unit(text: &str) -> bool {
    matches_pattern!(text, r"[-\w:.\\]+\..+")
        && matches_pattern!(
            text,
            r".*\.(automount|device|mount|path|scope|service|slice|snapshot|socket|swap|target|timer)"
        )
}

fn is_keep_alive_timeout(text: &str) -> bool {
    if !matches_pattern!(text, r"(\d+(\.\d+)?(ms|s|m))+") {
        return false;
    }
    let allowed = SignedDuration::from_millis(1)..=SignedDuration::from_mins(15);
    // Go also reads units in any order, which jiff does not. Such a text is left to the server.
    let parsed = text.parse::<SignedDuration>().ok();
    parsed.is_none_or(|duration| allowed.contains(&duration))
}

/// Returns whether an ARN is in the partition of the AWS European Sovereign Cloud.
fn is_sovereign(arn: &str) -> bool {
    arn.starts_with("arn:aws-eusc:")
}

fn is_role_arn(text: &str) -> bool {
    matches_pattern!(text, r"arn:aws(-cn|-eusc|-us-gov)?:iam::\d{12}:role/.*")
}

fn is_key_arn(text: &str) -> bool {
    matches_pattern!(
        text,
        r"arn:aws(-cn|-eusc|-us-gov|-iso(-[bef])?)?:kms:[-0-9a-z]+:\d{12}:(alias|key)/.*"
    )
}

fn is_project(text: &str) -> bool {
    (6..=30).contains(&text.len())
        && is_label(text)
        && text.starts_with(|first: char| first.is_ascii_lowercase())
}

fn is_key_crn(text: &str) -> bool {
    matches_pattern!(
        text,
        r"crn:v\d+:bluemix:(private|public):(hs-crypto|kms):[-a-z]+:a/[\da-f]+:[-\da-f]{36}:key:[-\da-f]{36}"
    )
}

/// Returns what follows the datacenter and `folder`, such as `/host/`, in a path of vSphere's
/// inventory.
fn path_below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    Some(path.strip_prefix('/')?.split_once(folder)?.1)
}

/// Returns whether `text` is what HTTP calls a token, such as the name of a header.
fn is_token(text: &str) -> bool {
    matches_pattern!(text, r"[-\w!#$%&'*+.^`|~]+")
}

/// Returns whether `text` is a value that the router can give to a header. `other_side` is how a
/// reference to a header of the opposite direction starts, which is not allowed.
fn is_header_value(text: &str, other_side: &str) -> bool {
    !text.contains(other_side)
        && matches_pattern!(
            text,
            r"(?x)( [^%[:cntrl:]] | %%
                | % (\{ [-+]?[EQX] (,[-+]?[EQX])* \})?
                    \[ (ssl_c_der | re[qs]\.hdr\([-0-9A-Za-z]+\)) (,base64 | ,lower)* \] )+"
        )
}

fn is_log_format(text: &str) -> bool {
    matches_pattern!(
        text,
        r"(?x)( [^%[:cntrl:]] | %%
            | % (\{ [-+]?[EQX] (,[-+]?[EQX])* \})?
                ( [A-Za-z] | \[ [\w.]+(\([^)]+\))? (,[\w.]+(\([^)]+\))?)* \] ) )*"
    )
}

/// Returns whether `text` is a media type that the router can compress. The server allows no dot
/// in it, except in a quoted parameter.
fn is_media_type(text: &str) -> bool {
    let (name, parameters) = text.split_at(text.find(';').unwrap_or(text.len()));
    let Some((family, subtype)) = name.split_once('/') else {
        return false;
    };
    let is_word = |word: &str| is_token(word) && !word.contains('.');
    is_word(family)
        && is_word(subtype)
        && matches_pattern!(
            family,
            "(?i:application|audio|image|message|multipart|text|video|x-.+)"
        )
        && matches_pattern!(
            parameters,
            r#"(; *[-\w!#$%&'*+^`|~]+=([-\w!#$%&'*+^`|~]+|"([^"\\\r]|\\.)*"))*"#
        )
}
