//! The table of the certificates that an OpenShift cluster is installed with.

use super::{api_names, signers};
use crate::{
    foundation::{
        identity::{CertificateAsset, KeyAsset},
        plan::Plan,
    },
    shared::{nodes::addresses::service_address, platforms::assets::internal_addresses},
};
use install_config::Config;
use pki::{Algorithm, Profile, Usage};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

// The lifetimes of certificates, in days.
const DAY: u16 = 1;
const YEAR: u16 = 365;
const DECADE: u16 = 3650;

/// Describes one certificate: its subject, use, lifetime and issuer.
pub(super) struct CertificateSpec {
    /// The name of the certificate and its key in the secrets file, and of their `.crt` and `.key`
    /// files on the bootstrap host.
    pub(super) name: &'static str,
    subject: Subject,
    usage: Usage,
    /// The number of days for which the certificate is valid.
    days: u16,
    /// The CA that signs the certificate, or `None` if it is self-signed.
    pub(super) issuer: Option<&'static CertificateSpec>,
    /// The server whose DNS names and addresses the certificate lists as subject alternative names,
    /// or `None` if it lists none.
    server: Option<Server>,
}

/// A certificate's distinguished name. Kubernetes reads the common name as the user, and the
/// organizations as the groups.
struct Subject {
    common_name: &'static str,
    organizations: &'static [&'static str],
    unit: Option<&'static str>,
}

/// A server whose DNS names and addresses a certificate lists as subject alternative names.
#[derive(Clone, Copy)]
enum Server {
    /// The API server behind the load balancer for users.
    ExternalApi,
    /// The API server behind the load balancer for nodes.
    InternalApi,
    /// The API server on the loopback interface.
    LocalApi,
    /// The API server as pods reach it, through its Service.
    ApiService,
    /// The machine config server, from which nodes fetch their Ignition config.
    MachineConfig,
}

const fn subject(common_name: &'static str, organizations: &'static [&'static str]) -> Subject {
    Subject {
        common_name,
        organizations,
        unit: None,
    }
}

/// Describes a self-signed CA.
const fn signer(name: &'static str, days: u16) -> CertificateSpec {
    CertificateSpec {
        name,
        subject: Subject {
            unit: Some("openshift"),
            ..subject(name, &[])
        },
        usage: Usage::Authority,
        days,
        issuer: None,
        server: None,
    }
}

/// Describes a certificate that a CA signs, and that lists no server names.
const fn leaf(
    name: &'static str,
    subject: Subject,
    usage: Usage,
    days: u16,
    issuer: &'static CertificateSpec,
) -> CertificateSpec {
    CertificateSpec {
        name,
        subject,
        usage,
        days,
        issuer: Some(issuer),
        server: None,
    }
}

/// Describes a serving certificate of the API server. It lasts a day, by which time the cluster
/// has issued a replacement.
const fn api_server(
    name: &'static str,
    server: Server,
    issuer: &'static CertificateSpec,
) -> CertificateSpec {
    CertificateSpec {
        server: Some(server),
        ..leaf(name, API_SERVER, Usage::Server, DAY, issuer)
    }
}

const ADMINISTRATOR: Subject = subject("system:admin", &["system:masters"]);
const API_SERVER: Subject = subject("system:kube-apiserver", &["kube-master"]);
const API_PROXY: Subject = subject("system:kube-apiserver-proxy", &["kube-master"]);
const NODE_BOOTSTRAPPER: Subject = subject(
    "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper",
    &[
        "system:serviceaccounts:openshift-machine-config-operator",
        "system:serviceaccounts",
    ],
);

/// The CA that nodes trust when they fetch their config from the machine config server.
pub(super) const ROOT_CA: CertificateSpec = signer("root-ca", DECADE);
pub(super) const ADMIN_SIGNER: CertificateSpec = signer("admin-kubeconfig-signer", DECADE);
pub(super) const AGGREGATOR_CA: CertificateSpec = CertificateSpec {
    subject: Subject {
        unit: Some("bootkube"),
        ..subject("aggregator", &[])
    },
    ..signer("aggregator-ca", DAY)
};
pub(super) const AGGREGATOR_SIGNER: CertificateSpec = signer("aggregator-signer", DAY);
pub(super) const CONTROL_PLANE_SIGNER: CertificateSpec = signer("kube-control-plane-signer", YEAR);
pub(super) const KUBELET_SIGNER: CertificateSpec = signer("kubelet-signer", DAY);
pub(super) const KUBELET_BOOTSTRAP_SIGNER: CertificateSpec =
    signer("kubelet-bootstrap-kubeconfig-signer", DECADE);
pub(super) const LB_SIGNER: CertificateSpec = signer("kube-apiserver-lb-signer", DECADE);
pub(super) const LOCALHOST_SIGNER: CertificateSpec =
    signer("kube-apiserver-localhost-signer", DECADE);
pub(super) const SERVICE_NETWORK_SIGNER: CertificateSpec =
    signer("kube-apiserver-service-network-signer", DECADE);
pub(super) const TO_KUBELET_SIGNER: CertificateSpec =
    signer("kube-apiserver-to-kubelet-signer", YEAR);
/// The client certificate in the administrator's kubeconfig.
pub(super) const ADMIN: CertificateSpec = leaf(
    "admin-kubeconfig-client",
    ADMINISTRATOR,
    Usage::ClientAndServer,
    DECADE,
    &ADMIN_SIGNER,
);
pub(super) const AGGREGATOR_CLIENT: CertificateSpec = leaf(
    "aggregator-client",
    API_PROXY,
    Usage::Client,
    DAY,
    &AGGREGATOR_SIGNER,
);
pub(super) const API_PROXY_CLIENT: CertificateSpec = leaf(
    "apiserver-proxy",
    API_PROXY,
    Usage::Client,
    DAY,
    &AGGREGATOR_CA,
);
pub(super) const CONTROLLER_MANAGER: CertificateSpec = leaf(
    "kube-control-plane-kube-controller-manager-client",
    ADMINISTRATOR,
    Usage::Client,
    YEAR,
    &CONTROL_PLANE_SIGNER,
);
pub(super) const SCHEDULER: CertificateSpec = leaf(
    "kube-control-plane-kube-scheduler-client",
    ADMINISTRATOR,
    Usage::Client,
    YEAR,
    &CONTROL_PLANE_SIGNER,
);
/// The certificate with which the bootstrap host serves its journal.
pub(super) const JOURNAL: CertificateSpec = leaf(
    "journal-gatewayd",
    subject("journal-gatewayd", &["OpenShift Bootstrap"]),
    Usage::ClientAndServer,
    DECADE,
    &ROOT_CA,
);
/// The client certificate with which a new kubelet submits its first CSR.
pub(super) const KUBELET_CLIENT: CertificateSpec = leaf(
    "kubelet-client",
    NODE_BOOTSTRAPPER,
    Usage::Client,
    DECADE,
    &KUBELET_BOOTSTRAP_SIGNER,
);
pub(super) const TO_KUBELET_CLIENT: CertificateSpec = leaf(
    "kube-apiserver-to-kubelet-client",
    API_SERVER,
    Usage::Client,
    YEAR,
    &TO_KUBELET_SIGNER,
);
pub(super) const LB_SERVER: CertificateSpec =
    api_server("kube-apiserver-lb-server", Server::ExternalApi, &LB_SIGNER);
pub(super) const INTERNAL_LB_SERVER: CertificateSpec = api_server(
    "kube-apiserver-internal-lb-server",
    Server::InternalApi,
    &LB_SIGNER,
);
pub(super) const LOCALHOST_SERVER: CertificateSpec = api_server(
    "kube-apiserver-localhost-server",
    Server::LocalApi,
    &LOCALHOST_SIGNER,
);
pub(super) const SERVICE_NETWORK_SERVER: CertificateSpec = api_server(
    "kube-apiserver-service-network-server",
    Server::ApiService,
    &SERVICE_NETWORK_SIGNER,
);
pub(super) const MACHINE_CONFIG_SERVER: CertificateSpec = CertificateSpec {
    server: Some(Server::MachineConfig),
    ..leaf(
        "machine-config-server",
        subject("system:machine-config-server", &[]),
        Usage::BareServer,
        DECADE,
        &ROOT_CA,
    )
};

/// Every certificate, CAs included, that is generated to install an OpenShift cluster.
pub(super) const ALL: &[CertificateSpec] = &[
    ROOT_CA,
    ADMIN_SIGNER,
    AGGREGATOR_CA,
    AGGREGATOR_SIGNER,
    CONTROL_PLANE_SIGNER,
    KUBELET_SIGNER,
    KUBELET_BOOTSTRAP_SIGNER,
    LB_SIGNER,
    LOCALHOST_SIGNER,
    SERVICE_NETWORK_SIGNER,
    TO_KUBELET_SIGNER,
    ADMIN,
    AGGREGATOR_CLIENT,
    API_PROXY_CLIENT,
    CONTROLLER_MANAGER,
    SCHEDULER,
    JOURNAL,
    KUBELET_CLIENT,
    TO_KUBELET_CLIENT,
    LB_SERVER,
    INTERNAL_LB_SERVER,
    LOCALHOST_SERVER,
    SERVICE_NETWORK_SERVER,
    MACHINE_CONFIG_SERVER,
];

/// The CAs that a client must trust to reach the API server by any of its names.
pub(super) const API_SIGNERS: &[CertificateSpec] =
    &[LOCALHOST_SIGNER, SERVICE_NETWORK_SIGNER, LB_SIGNER];

impl CertificateSpec {
    /// Returns the asset that issues this certificate. That asset depends on the certificate's key
    /// and on its issuer.
    pub(super) fn asset(&self, plan: &Plan) -> CertificateAsset {
        let Subject {
            common_name,
            organizations,
            unit,
        } = self.subject;
        let mut profile = Profile::new(common_name, self.usage, self.days);
        profile.organizations = organizations.iter().map(|name| (*name).into()).collect();
        profile.unit = unit.map(String::from);
        if let Some(server) = self.server {
            (profile.dns_names, profile.addresses) = server.names(plan);
        }
        let issuer = self.issuer.map(|issuer| Box::new(issuer.asset(plan)));
        let algorithm = match self.issuer {
            Some(_) => Algorithm::Rsa2048,
            None => signers::algorithm(plan.config()),
        };
        CertificateAsset {
            key: KeyAsset::new(self.name, algorithm),
            profile,
            issuer,
        }
    }

    /// Returns whether this certificate's `.crt` file must also contain the issuing CA's
    /// certificate. That is so for the API server's serving certificates.
    pub(super) fn is_chained(&self) -> bool {
        self.usage == Usage::Server
    }
}

impl Server {
    /// Returns the DNS names and the addresses at which clients reach the server.
    fn names(self, plan: &Plan) -> (Vec<String>, Vec<IpAddr>) {
        let config = plan.config();
        match self {
            Self::ExternalApi => (vec![api_names::external_host(config)], vec![]),
            Self::InternalApi => (vec![api_names::internal_host(config)], vec![]),
            Self::LocalApi => (
                vec!["localhost".into()],
                vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            ),
            Self::ApiService => service_names(config),
            Self::MachineConfig => {
                let addresses = internal_addresses(plan);
                (server_names(config, &addresses), addresses)
            }
        }
    }
}

/// Returns the DNS names in the machine config server's certificate: `api-int`, and each address as
/// text.
pub(super) fn server_names(config: &Config, addresses: &[IpAddr]) -> Vec<String> {
    let mut names = vec![api_names::internal_host(config)];
    names.extend(addresses.iter().map(IpAddr::to_string));
    names
}

/// Returns the DNS names and the address of the API server's Service.
fn service_names(config: &Config) -> (Vec<String>, Vec<IpAddr>) {
    let mut names = Vec::new();
    for service in ["kubernetes", "openshift"] {
        for suffix in ["", ".default", ".default.svc", ".default.svc.cluster.local"] {
            names.push(format!("{service}{suffix}"));
        }
    }
    (
        names,
        Vec::from_iter(service_address(&config.networking.service_network, 1)),
    )
}

/// Returns the names of the CAs that are generated for an OpenShift cluster, such as `root-ca`.
pub(crate) fn authorities() -> impl Iterator<Item = &'static str> {
    ALL.iter()
        .filter(|spec| spec.issuer.is_none())
        .map(|spec| spec.name)
}
