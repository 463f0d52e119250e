//! Judges one certificate request: is it exactly what a kubelet of this cluster should ask for?

use super::{
    Admit,
    api::{items, name, text},
    nodes::hosts,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Host};
use serde_json::Value;
use std::{collections::BTreeSet, net::IpAddr};
use x509_parser::{
    certification_request::X509CertificationRequest,
    extensions::{GeneralName, ParsedExtension},
    prelude::FromDer,
};

const CLIENT_SIGNER: &str = "kubernetes.io/kube-apiserver-client-kubelet";
const SERVING_SIGNER: &str = "kubernetes.io/kubelet-serving";
const BOOTSTRAPPER: &str =
    "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
const NODES: &str = "system:nodes";
const NODE_PREFIX: &str = "system:node:";

/// Why a request is left pending.
type Reason = String;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// With which a machine becomes a node.
    Client,
    /// With which its kubelet serves logs and shells.
    Serving,
}

/// What a well-formed request of a kubelet asks for.
pub(super) struct KubeletRequest {
    pub(super) purpose: Purpose,
    pub(super) node: String,
    dns_names: Vec<String>,
    addresses: Vec<IpAddr>,
}

impl KubeletRequest {
    pub(super) fn read(object: &Value) -> Result<Self, Reason> {
        let spec = &object["spec"];
        let (purpose, usage) = match text(&spec["signerName"]) {
            CLIENT_SIGNER => (Purpose::Client, "client auth"),
            SERVING_SIGNER => (Purpose::Serving, "server auth"),
            other => return Err(format!("its signer {other} is not a kubelet's")),
        };
        let mut usages: BTreeSet<&str> = items(&spec["usages"]).iter().map(text).collect();
        // Only a kubelet with an RSA key asks for this.
        usages.remove("key encipherment");
        if usages != BTreeSet::from(["digital signature", usage]) {
            return Err(format!(
                "its usages are {}, and not a kubelet's",
                spec["usages"]
            ));
        }
        let pem = BASE64_STANDARD
            .decode(text(&spec["request"]))
            .unwrap_or_default();
        let der = pem::parse(pem)
            .map(pem::Pem::into_contents)
            .unwrap_or_default();
        let (_, signed) = X509CertificationRequest::from_der(&der).or(Err("it cannot be read"))?;
        signed
            .verify_signature()
            .or(Err("its signature is wrong"))?;
        let mut request = Self {
            purpose,
            node: node_of(&signed)?,
            dns_names: Vec::new(),
            addresses: Vec::new(),
        };
        request.read_names(&signed)?;
        request.check_requester(spec)?;
        Ok(request)
    }

    fn read_names(&mut self, signed: &X509CertificationRequest) -> Result<(), Reason> {
        for extension in signed.requested_extensions().into_iter().flatten() {
            let ParsedExtension::SubjectAlternativeName(names) = extension else {
                return Err("it asks for an extension that no kubelet does".into());
            };
            for name in &names.general_names {
                match *name {
                    GeneralName::DNSName(name) => self.dns_names.push(name.into()),
                    GeneralName::IPAddress(bytes) => self.addresses.push(address(bytes)?),
                    _ => {
                        return Err(
                            "it has a name that is neither a DNS name nor an address".into()
                        );
                    }
                }
            }
        }
        let has_names = !self.dns_names.is_empty() || !self.addresses.is_empty();
        match (self.purpose, has_names) {
            (Purpose::Client, true) => {
                Err("it has DNS names or addresses, which a client needs not".into())
            }
            (Purpose::Serving, false) => Err("it has no DNS name and no address".into()),
            _ => Ok(()),
        }
    }

    fn check_requester(&self, spec: &Value) -> Result<(), Reason> {
        let requester = text(&spec["username"]);
        let is_the_node = requester.strip_prefix(NODE_PREFIX) == Some(&self.node)
            && items(&spec["groups"]).iter().any(|group| group == NODES);
        match self.purpose {
            Purpose::Client if requester == BOOTSTRAPPER => Ok(()),
            Purpose::Client if is_the_node => {
                Err("it is a renewal, which the cluster itself approves".into())
            }
            Purpose::Client => Err(format!(
                "its requester {requester} is not the node bootstrapper"
            )),
            Purpose::Serving if is_the_node => Ok(()),
            Purpose::Serving => Err(format!(
                "its requester {requester} is not the node {}",
                self.node
            )),
        }
    }

    /// Whether this cluster should have such a node, under these names.
    pub(super) fn check(
        &self,
        config: Option<&Config>,
        admit: Admit,
        nodes: &[Value],
    ) -> Result<(), Reason> {
        let host = hosts(config).find(|host| host.name == self.node);
        if host.is_none() && admit != Admit::AnyHost {
            return Err(format!("{} is not a listed host", self.node));
        }
        let node = nodes.iter().find(|node| name(node) == self.node);
        match (self.purpose, node) {
            (Purpose::Client, None) => Ok(()),
            (Purpose::Client, Some(_)) => Err(format!(
                "the node {0} already exists; if it was reimaged, run: oc delete node {0}",
                self.node
            )),
            (Purpose::Serving, None) => Err(format!("there is no node {}", self.node)),
            (Purpose::Serving, Some(node)) => Owner {
                config,
                host,
                node,
                nodes,
            }
            .check_names(self),
        }
    }
}

fn node_of(signed: &X509CertificationRequest) -> Result<String, Reason> {
    let subject = &signed.certification_request_info.subject;
    let organizations: Vec<_> = subject
        .iter_organization()
        .map(|name| name.as_str().ok())
        .collect();
    let common_name = subject
        .iter_common_name()
        .find_map(|name| name.as_str().ok());
    let node = common_name.and_then(|name| name.strip_prefix(NODE_PREFIX));
    let is_whole = organizations == [Some(NODES)] && subject.iter_attributes().count() == 2;
    let node = node.filter(|node| is_whole && is_host_name(node));
    node.map(String::from).ok_or(format!(
        "its subject is {subject}, and not O={NODES}, CN={NODE_PREFIX}NAME"
    ))
}

fn is_host_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c))
}

fn address(bytes: &[u8]) -> Result<IpAddr, Reason> {
    let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
    let any = v4.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
    any.map(|address| address.to_canonical())
        .or(Err("it has a damaged address".into()))
}

/// The node that asks for a serving certificate. What it reports of itself counts only where the
/// config is silent, and never for what is another's.
struct Owner<'a> {
    config: Option<&'a Config>,
    host: Option<&'a Host>,
    node: &'a Value,
    nodes: &'a [Value],
}

impl Owner<'_> {
    fn check_names(&self, request: &KubeletRequest) -> Result<(), Reason> {
        if let Some(name) = request.dns_names.iter().find(|name| !self.has_name(name)) {
            return Err(format!(
                "the DNS name {name} is not one of {}",
                request.node
            ));
        }
        if let Some(address) = request
            .addresses
            .iter()
            .find(|address| !self.has_address(**address))
        {
            return Err(format!(
                "the address {address} is not one of {}",
                request.node
            ));
        }
        Ok(())
    }

    fn has_name(&self, dns_name: &str) -> bool {
        let (own, domain) = (
            name(self.node),
            self.config.map(Config::cluster_domain).unwrap_or_default(),
        );
        let is_own = dns_name == own || dns_name == format!("{own}.{domain}");
        if self.host.is_some() {
            return is_own;
        }
        let first_label = dns_name.split('.').next().unwrap_or("");
        let is_the_clusters = ["api", "api-int", "kubernetes", "openshift", "localhost"]
            .contains(&first_label)
            || dns_name.ends_with(&format!(".apps.{domain}"))
            || dns_name.ends_with(".svc")
            || dns_name.ends_with(".cluster.local")
            || hosts(self.config).any(|host| host.name == dns_name || host.name == first_label);
        is_host_name(dns_name)
            && !is_the_clusters
            && (is_own
                || own.split('.').next() == Some(first_label) && self.alone_reports(dns_name))
    }

    fn has_address(&self, address: IpAddr) -> bool {
        let is_of = |host: &Host| self.addresses_of(host).contains(&address);
        if self.host.is_some_and(is_of) {
            return true;
        }
        let is_of_family = |host: &Host| {
            self.addresses_of(host)
                .iter()
                .any(|own| own.is_ipv4() == address.is_ipv4())
        };
        let is_the_clusters = self.config.is_some_and(|config| {
            config.platform.api_vips.contains(&address)
                || config.platform.ingress_vips.contains(&address)
                || config
                    .networking
                    .service_network
                    .iter()
                    .any(|network| network.contains(&address))
        });
        let is_known_to = |host: &Host| {
            is_of(host) || host.gateway == Some(address) || host.nameservers.contains(&address)
        };
        let is_taken =
            is_the_clusters || address.is_loopback() || hosts(self.config).any(is_known_to);
        !self.host.is_some_and(is_of_family)
            && !is_taken
            && self.alone_reports(&address.to_string())
    }

    /// The addresses of a pool's links can be those of one host only, which has them as its own.
    fn addresses_of(&self, host: &Host) -> Vec<IpAddr> {
        let all = host
            .node
            .as_ref()
            .map_or_else(|| host.addresses.clone(), |node| host.all_addresses(node));
        all.iter().map(|own| own.addr()).collect()
    }

    fn alone_reports(&self, address: &str) -> bool {
        let reports = |node: &&Value| {
            items(&node["status"]["addresses"])
                .iter()
                .any(|own| own["address"] == address)
        };
        self.nodes
            .iter()
            .filter(reports)
            .map(name)
            .eq([name(self.node)])
    }
}
