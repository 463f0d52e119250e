//! Chooses the proxy for a URL by the rules of Go's `net/http`, so that `HTTPS_PROXY`, `HTTP_PROXY`
//! and `NO_PROXY` mean what they do to kubectl, oc and podman.

use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use std::{fmt, net::IpAddr};
use url::{Host, Url};

/// The proxy for each scheme, and the hosts that are reached without one.
#[derive(Clone, Default)]
pub(crate) struct ProxySettings {
    /// The URL of the proxy for HTTPS.
    pub(crate) https: Option<String>,
    /// The URL of the proxy for plain HTTP.
    pub(crate) http: Option<String>,
    /// The hosts that are reached directly, separated by commas.
    pub(crate) no_proxy: String,
}

/// The URL of a proxy. It is displayed without its user and password.
#[derive(Clone)]
pub(crate) struct Proxy(Url);

/// Why a proxy's URL cannot be used. The message does not quote the URL, which may hold a password.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum InvalidProxy {
    #[error("is not valid")]
    Malformed,
    #[error("has a scheme other than http, https and socks5")]
    Scheme,
}

impl ProxySettings {
    /// Reads the proxy variables. An upper-case name wins over a lower-case one, an empty value
    /// counts as unset, and `ALL_PROXY` is not read.
    pub(crate) fn from_environment() -> Self {
        let variable = |name: &str| {
            let names = [name.to_owned(), name.to_lowercase()];
            let mut values = names.into_iter().flat_map(std::env::var);
            values.find(|value| !value.is_empty())
        };
        Self {
            https: variable("HTTPS_PROXY"),
            http: variable("HTTP_PROXY"),
            no_proxy: variable("NO_PROXY").unwrap_or_default(),
        }
    }

    /// Returns the proxy for `url`, or `None` if it is reached directly. `localhost` and loopback
    /// addresses are always reached directly.
    pub(crate) fn proxy_for(&self, url: &Url) -> Result<Option<Proxy>, InvalidProxy> {
        let proxy = match url.scheme() {
            "https" => &self.https,
            _ => &self.http,
        };
        let proxy = proxy.as_deref().filter(|_| !self.is_direct(url));
        proxy.map(Proxy::parse).transpose()
    }

    fn is_direct(&self, url: &Url) -> bool {
        let address = match url.host() {
            Some(Host::Ipv4(address)) => Some(IpAddr::V4(address)),
            Some(Host::Ipv6(address)) => Some(address.to_canonical()),
            Some(Host::Domain(_)) | None => None,
        };
        let target = Target {
            name: url.domain(),
            address,
            port: url.port_or_known_default().unwrap_or_default().to_string(),
        };
        let mut entries = self.no_proxy.split(',');
        target.name == Some("localhost")
            || address.is_some_and(|address| address.is_loopback())
            || entries.any(|entry| target.matches(&entry.trim().to_lowercase()))
    }
}

/// The destination of a request, which has either a DNS name or an IP address.
struct Target<'a> {
    name: Option<&'a str>,
    address: Option<IpAddr>,
    port: String,
}

impl Target<'_> {
    /// Returns whether one entry of `NO_PROXY`, in lower case, covers this destination. Names are
    /// not resolved, and an entry that cannot be understood covers nothing.
    fn matches(&self, entry: &str) -> bool {
        if entry == "*" {
            return true;
        }
        if let Ok(network) = entry.parse::<IpNet>() {
            return self.address.is_some_and(|own| network.contains(&own));
        }
        let (host, port) = split_port(entry);
        if host.is_empty() || !(port.is_empty() || port == self.port) {
            return false;
        }
        if let Ok(address) = host.parse::<IpAddr>() {
            return self.address == Some(address.to_canonical());
        }
        let Some(name) = self.name else {
            return false;
        };
        match host.strip_prefix("*.").or(host.strip_prefix('.')) {
            Some(domain) => name.ends_with(&format!(".{domain}")),
            None => name == host || name.ends_with(&format!(".{host}")),
        }
    }
}

/// Splits `HOST:PORT` or `[IPV6]:PORT`. Any other text is returned whole, with an empty port.
fn split_port(entry: &str) -> (&str, &str) {
    let parts = match entry.strip_prefix('[') {
        Some(rest) => rest.split_once("]:"),
        None => entry
            .split_once(':')
            .filter(|(_, port)| !port.contains(':')),
    };
    parts.unwrap_or((entry, ""))
}

impl Proxy {
    /// Parses a proxy's URL. One without a scheme is an HTTP proxy.
    pub(crate) fn parse(text: &str) -> Result<Self, InvalidProxy> {
        let parsed = if text.contains("://") {
            Url::parse(text)
        } else {
            Url::parse(&format!("http://{text}"))
        };
        let url = parsed.or(Err(InvalidProxy::Malformed))?;
        // With an unescaped `/`, `?` or `#` in the password, its start would be taken for the port.
        if !url.has_host() || url[url::Position::BeforePath..].contains('@') {
            return Err(InvalidProxy::Malformed);
        }
        match url.scheme() {
            "http" | "https" | "socks5" | "socks5h" => Ok(Self(url)),
            _ => Err(InvalidProxy::Scheme),
        }
    }

    /// Returns whether this is a SOCKS 5 proxy, and not an HTTP one.
    pub(crate) fn is_socks(&self) -> bool {
        self.0.scheme().starts_with("socks5")
    }

    /// Returns the user and the password in the URL, decoded.
    pub(crate) fn login(&self) -> Option<(String, String)> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (self.0.username(), self.0.password());
        (!user.is_empty() || password.is_some())
            .then(|| (decode(user), decode(password.unwrap_or_default())))
    }

    /// Returns the URL with its login, for reqwest. `socks5` becomes `socks5h`, since Go leaves it
    /// to the proxy to resolve names under either scheme.
    pub(crate) fn to_url(&self) -> Url {
        let mut url = self.0.clone();
        if self.is_socks() {
            // This fails only between a scheme that the URL standard knows and one that it does not.
            let _ = url.set_scheme("socks5h");
        }
        url
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const SOCKS_PORT: u16 = 1080;
        let host = self.0.host_str().unwrap_or_default();
        let port = self.0.port_or_known_default().unwrap_or(SOCKS_PORT);
        write!(formatter, "{}://{host}:{port}", self.0.scheme())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASES: &str = include_str!("../../../testdata/no-proxy-cases.txt");

    #[test]
    fn no_proxy_means_what_it_does_to_kubectl() {
        for case in CASES.lines().filter(|line| !line.starts_with('#')) {
            let fields: Vec<_> = case.split('|').map(str::trim).collect();
            let settings = ProxySettings {
                https: Some("proxy.example.net".into()),
                http: None,
                no_proxy: fields[2].into(),
            };
            let server = format!("https://{}", fields[1]).parse().unwrap();
            let proxy = settings.proxy_for(&server).unwrap();
            assert_eq!(proxy.map_or("direct", |_| "proxy"), fields[0], "{case}");
        }
    }

    #[test]
    fn each_scheme_has_its_own_proxy() {
        let settings = ProxySettings {
            http: Some("proxy.example.net".into()),
            ..ProxySettings::default()
        };
        let has_proxy = |url: &str| settings.proxy_for(&url.parse().unwrap()).unwrap().is_some();
        assert!(has_proxy("http://example.com"));
        assert!(!has_proxy("https://example.com"));
    }

    #[test]
    fn a_proxy_is_shown_without_its_login() {
        let cases = [
            ("proxy:3128", Ok("http://proxy:3128")),
            ("user:secret@proxy", Ok("http://proxy:80")),
            ("https://user:secret@proxy/", Ok("https://proxy:443")),
            ("socks5://user:secret@[::1]", Ok("socks5://[::1]:1080")),
            ("socks5h://proxy:9", Ok("socks5h://proxy:9")),
            ("socks4://proxy", Err(InvalidProxy::Scheme)),
            ("http://", Err(InvalidProxy::Malformed)),
            (
                "http://user:1234/secret@proxy",
                Err(InvalidProxy::Malformed),
            ),
            (
                "http://user:1234#secret@proxy",
                Err(InvalidProxy::Malformed),
            ),
        ];
        for (text, expected) in cases {
            let shown = Proxy::parse(text).map(|proxy| proxy.to_string());
            assert_eq!(shown, expected.map(String::from), "{text}");
        }
    }

    #[test]
    fn a_login_is_decoded() {
        let proxy = Proxy::parse("socks5://a%40b:c%2Fd@proxy").unwrap();
        assert_eq!(proxy.login(), Some(("a@b".into(), "c/d".into())));
        assert_eq!(proxy.to_url().as_str(), "socks5h://a%40b:c%2Fd@proxy");
    }
}
