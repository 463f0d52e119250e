//! Checks that a certificate signing request (CSR) asks for exactly what a kubelet of this cluster
//! should ask for.

use super::{
    Admit,
    inventory::{Inventory, static_addresses},
    objects::shown,
};
use install_config::Config;
use k8s_openapi::api::certificates::v1::CertificateSigningRequestSpec as CsrSpec;
use serde_json::json;
use std::{collections::BTreeSet, net::IpAddr};
use x509_parser::{
    certification_request::X509CertificationRequest,
    extensions::{GeneralName, ParsedExtension},
    prelude::FromDer,
};

const CLIENT_SIGNER: &str = "kubernetes.io/kube-apiserver-client-kubelet";
pub(super) const SERVING_SIGNER: &str = "kubernetes.io/kubelet-serving";
/// The service account that a new OpenShift machine uses to request its first client certificate.
const BOOTSTRAPPER: &str =
    "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
/// The Kubernetes user group that every kubelet belongs to.
const NODES_GROUP: &str = "system:nodes";
/// The prefix of a kubelet's user name, which is `system:node:NODE_NAME`.
pub(super) const NODE_PREFIX: &str = "system:node:";

/// A message for the user that says why a CSR is not approved.
type Reason = String;

/// Which of a kubelet's two certificates a CSR asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The certificate with which a kubelet logs in to the API server and registers its node.
    Client,
    /// The TLS server certificate of a kubelet's own API, which serves `kubectl logs` and `exec`.
    Serving,
}

/// A kubelet's certificate signing request, parsed. Its form and its requester have been checked,
/// but not yet whether its node may join.
pub(super) struct KubeletRequest {
    pub(super) purpose: Purpose,
    /// The name of the node that the certificate is for.
    pub(super) node: String,
    /// The DNS names among the certificate's alternative names.
    dns_names: Vec<String>,
    /// The IP addresses among the certificate's alternative names.
    addresses: Vec<IpAddr>,
}

impl KubeletRequest {
    /// Parses a kubelet's CSR, and checks its signer, usages, signature, subject, extensions and
    /// requester. Checks that need the config or the cluster's nodes are left to
    /// [`Self::authorize`].
    pub(super) fn parse(spec: &CsrSpec) -> Result<Self, Reason> {
        let (purpose, usage) = match spec.signer_name.as_str() {
            CLIENT_SIGNER => (Purpose::Client, "client auth"),
            SERVING_SIGNER => (Purpose::Serving, "server auth"),
            _ => {
                return Err(format!(
                    "its signer {} is not a kubelet signer",
                    spec.signer_name
                ));
            }
        };
        let mut usages: BTreeSet<_> = spec.usages.iter().flatten().map(String::as_str).collect();
        // Only a kubelet with an RSA key asks for "key encipherment", so it is optional.
        usages.remove("key encipherment");
        if usages != BTreeSet::from(["digital signature", usage]) {
            return Err(format!(
                "its usages are {}, which do not match a kubelet certificate",
                json!(spec.usages)
            ));
        }
        const UNREADABLE: &str = "it cannot be read";
        let pem = pem::parse(&spec.request.0).or(Err(UNREADABLE))?;
        let (_, signed) = X509CertificationRequest::from_der(pem.contents()).or(Err(UNREADABLE))?;
        signed
            .verify_signature()
            .or(Err("its signature is invalid"))?;
        let mut request = Self {
            purpose,
            node: node_name(&signed)?,
            dns_names: Vec::new(),
            addresses: Vec::new(),
        };
        request.read_names(&signed)?;
        request.check_requester(spec)?;
        Ok(request)
    }

    /// Stores the CSR's subject alternative names in `self`. Fails if a serving request has none,
    /// if a client request has any, or if the CSR asks for any other extension.
    fn read_names(&mut self, signed: &X509CertificationRequest) -> Result<(), Reason> {
        for extension in signed.requested_extensions().into_iter().flatten() {
            let ParsedExtension::SubjectAlternativeName(names) = extension else {
                return Err("it requests an extension that kubelets do not use".into());
            };
            for name in &names.general_names {
                match *name {
                    GeneralName::DNSName(name) => self.dns_names.push(name.into()),
                    GeneralName::IPAddress(bytes) => self.addresses.push(parse_address(bytes)?),
                    _ => {
                        return Err(
                            "it has a subject alternative name that is neither a DNS name nor an \
                             IP address"
                                .into(),
                        );
                    }
                }
            }
        }
        let has_names = !self.dns_names.is_empty() || !self.addresses.is_empty();
        match (self.purpose, has_names) {
            (Purpose::Client, true) => Err(
                "it has DNS names or IP addresses, which a client certificate does not need".into(),
            ),
            (Purpose::Serving, false) => Err("it has no DNS name and no IP address".into()),
            (Purpose::Client, false) | (Purpose::Serving, true) => Ok(()),
        }
    }

    /// Checks who created the CSR. A client certificate must be requested by OpenShift's
    /// `node-bootstrapper` service account, and a serving certificate by the node itself.
    fn check_requester(&self, spec: &CsrSpec) -> Result<(), Reason> {
        let username = spec.username.as_deref();
        let is_the_node = username.and_then(|name| name.strip_prefix(NODE_PREFIX))
            == Some(&self.node)
            && spec
                .groups
                .iter()
                .flatten()
                .any(|group| group == NODES_GROUP);
        let requester = shown(&spec.username);
        match self.purpose {
            Purpose::Client if username == Some(BOOTSTRAPPER) => Ok(()),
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

    /// Checks whether this CSR may be approved. Its node must be a host in the install config,
    /// unless `admit` is `AnyHost`. For a client certificate, the node must not have joined yet.
    /// For a serving certificate it must have joined, and every name and address requested must be
    /// its own.
    pub(super) fn authorize(&self, admit: Admit, inventory: &Inventory) -> Result<(), Reason> {
        let node = &self.node;
        if inventory.host(node).is_none() && admit != Admit::AnyHost {
            return Err(format!("{node} is not a listed host"));
        }
        match (self.purpose, inventory.node(node)) {
            (Purpose::Client, None) => Ok(()),
            (Purpose::Client, Some(_)) => Err(format!(
                "the node {node} already exists; if it was reimaged, run: oc delete node {node}"
            )),
            (Purpose::Serving, None) => Err(format!("there is no node {node}")),
            (Purpose::Serving, Some(_)) => self.check_names(inventory),
        }
    }

    /// Checks that every DNS name and IP address in the CSR belongs to the node that the CSR is
    /// for.
    fn check_names(&self, inventory: &Inventory) -> Result<(), Reason> {
        let node = &self.node;
        for name in &self.dns_names {
            if !may_use_name(node, name, inventory) {
                return Err(format!("the DNS name {name} does not belong to {node}"));
            }
        }
        for address in &self.addresses {
            if !may_use_address(node, *address, inventory) {
                return Err(format!("the address {address} does not belong to {node}"));
            }
        }
        // In a kubeadm cluster one CA signs for the kubelets and for the API server, so a worker
        // with such a certificate could pose as the API.
        let addresses = self.addresses.iter().map(IpAddr::to_string);
        let mut names = self.dns_names.iter().cloned().chain(addresses);
        match names.find(|name| inventory.is_api_name(name)) {
            Some(name) if !inventory.is_control_plane(node) => Err(format!(
                "{name} is a name of the API server, and {node} is not a control-plane node"
            )),
            _ => Ok(()),
        }
    }
}

/// Returns the node name in a CSR's subject. Fails unless the subject is `O=system:nodes,
/// CN=system:node:NAME`.
fn node_name(signed: &X509CertificationRequest) -> Result<String, Reason> {
    let subject = &signed.certification_request_info.subject;
    let organizations: Vec<_> = subject
        .iter_organization()
        .map(|name| name.as_str().ok())
        .collect();
    let common_name = subject
        .iter_common_name()
        .find_map(|name| name.as_str().ok());
    let node = common_name.and_then(|name| name.strip_prefix(NODE_PREFIX));
    let has_only_expected_parts =
        organizations == [Some(NODES_GROUP)] && subject.iter_attributes().count() == 2;
    let node = node.filter(|node| has_only_expected_parts && is_host_name(node));
    node.map(String::from).ok_or(format!(
        "its subject is {subject}, but must be O={NODES_GROUP}, CN={NODE_PREFIX}NAME"
    ))
}

/// Returns whether a name has only the characters of a lower-case host name, and so no wildcard.
fn is_host_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c))
}

/// Decodes an IP address from a certificate. An IPv4 address in IPv6 form is returned as IPv4.
fn parse_address(bytes: &[u8]) -> Result<IpAddr, Reason> {
    let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
    let any = v4.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
    any.map(|address| address.to_canonical())
        .or(Err("it has a malformed IP address".into()))
}

/// Returns whether the serving certificate of `node` may include `dns_name`.
///
/// A host in the install config may use only `NODE` and `NODE.CLUSTER_DOMAIN`. A node that is not
/// in the config may also use a name with the same first label as its own, if no other node has
/// that name in its status and this node does. The same holds for the name that EC2 gives to one of
/// the node's addresses. Such a node may never use a reserved name (such as
/// `api.*` or `*.svc`) or the name of a host in the config.
fn may_use_name(node: &str, dns_name: &str, inventory: &Inventory) -> bool {
    let domain = inventory
        .config
        .map(Config::cluster_domain)
        .unwrap_or_default();
    let is_node_name = dns_name == node || dns_name == format!("{node}.{domain}");
    if inventory.host(node).is_some() {
        return is_node_name;
    }
    let label = first_label(dns_name);
    let is_reserved = ["api", "api-int", "kubernetes", "openshift", "localhost"].contains(&label)
        || dns_name.ends_with(&format!(".apps.{domain}"))
        || dns_name.ends_with(".svc")
        || dns_name.ends_with(".cluster.local")
        || inventory.host(dns_name).is_some()
        || inventory.host(label).is_some();
    let is_alias = first_label(node) == label
        || address_in_ec2_name(dns_name)
            .is_some_and(|address| may_use_address(node, address, inventory));
    is_host_name(dns_name)
        && !is_reserved
        && (is_node_name || is_alias && inventory.is_sole_reporter(node, dns_name))
}

/// Returns the address in a public or private DNS name that EC2 gives to an instance, such as
/// `ec2-203-0-113-7.compute-1.amazonaws.com` or `ip-10-0-0-7.ec2.internal`.
fn address_in_ec2_name(dns_name: &str) -> Option<IpAddr> {
    let (label, domain) = dns_name.split_once('.')?;
    let without_region = domain.split_once('.')?.1;
    let address = match (domain, without_region) {
        ("compute-1.amazonaws.com", _)
        | (_, "compute.amazonaws.com" | "compute.amazonaws.com.cn") => label.strip_prefix("ec2-"),
        ("ec2.internal", _) | (_, "compute.internal") => label.strip_prefix("ip-"),
        _ => None,
    };
    address?.replace('-', ".").parse().ok()
}

fn first_label(dns_name: &str) -> &str {
    dns_name
        .split_once('.')
        .map_or(dns_name, |(label, _)| label)
}

/// Returns whether the serving certificate of `node` may include `address`.
///
/// If the install config gives the node addresses of the same IP family, only those are allowed.
/// Otherwise this node, and no other, must list the address in its status, and the address must be
/// neither loopback nor used for something else in the config.
fn may_use_address(node: &str, address: IpAddr, inventory: &Inventory) -> bool {
    let configured = inventory
        .host(node)
        .map(static_addresses)
        .unwrap_or_default();
    if configured
        .iter()
        .any(|other| other.is_ipv4() == address.is_ipv4())
    {
        return configured.contains(&address);
    }
    !address.is_loopback()
        && !inventory.is_assigned(address)
        && inventory.is_sole_reporter(node, &address.to_string())
}
