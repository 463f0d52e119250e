//! Table-driven tests of which CSRs are approved, and of which nodes and CSRs `installer admit`
//! keeps waiting for.

use super::*;
use Admit::{AnyHost, ListedHosts, Nobody};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Context};
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair, KeyUsagePurpose, SanType};
use serde_json::{Value, json};

const CONFIG: &str = r#"
apiVersion: v1
baseDomain: example.com
metadata: {name: lab}
pullSecret: '{"auths":{"registry.example.com":{"auth":"YTpi"}}}'
platform:
  baremetal: {apiVIPs: [192.0.2.5], ingressVIPs: [192.0.2.6], provisioningNetwork: Disabled}
networking:
  machineNetwork: [{cidr: 192.0.2.0/24}]
  serviceNetwork: [172.30.0.0/16]
compute:
- name: worker
  replicas: 3
  hosts:
  - {name: static, addresses: [192.0.2.21/24], gateway: 192.0.2.1, nameservers: [192.0.2.2]}
  - {name: dhcp}
  - {name: new, addresses: [192.0.2.23/24], gateway: 192.0.2.1, nameservers: [192.0.2.2]}
"#;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
/// The text that [`outcome`] returns for a CSR that is approved.
const APPROVED: &str = "approved";

fn from_value<T: serde::de::DeserializeOwned>(value: impl serde::Serialize) -> T {
    serde_json::from_value(json!(value)).unwrap()
}

fn config() -> Config {
    let loaded = install_config::load(CONFIG.as_bytes(), &Context::new(".".as_ref()));
    loaded
        .config
        .unwrap_or_else(|| panic!("{:?}", loaded.errors))
}

fn minutes_ago(minutes: i64) -> Timestamp {
    NOW - SignedDuration::from_mins(minutes)
}

/// Returns a node that joined `age` minutes ago, and reports these names and addresses.
fn node(name: &str, age: i64, reported: &[&str]) -> Node {
    let addresses: Vec<_> = reported
        .iter()
        .map(|address| json!({"address": address}))
        .collect();
    from_value(json!({
        "metadata": {"name": name, "creationTimestamp": minutes_ago(age)},
        "status": {"addresses": addresses},
    }))
}

/// Returns the certificate parameters that a kubelet requests for `node`, with `names` as the
/// subject alternative names.
fn request(node: &str, names: &[&str]) -> CertificateParams {
    let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
    let mut request = CertificateParams::new(names).unwrap();
    request.distinguished_name = DistinguishedName::new();
    request
        .distinguished_name
        .push(DnType::OrganizationName, "system:nodes");
    request
        .distinguished_name
        .push(DnType::CommonName, format!("system:node:{node}"));
    request
}

/// Signs a request with a new key, and returns its DER.
fn sign(request: &CertificateParams) -> Vec<u8> {
    request
        .serialize_request(&KeyPair::generate().unwrap())
        .unwrap()
        .der()
        .to_vec()
}

/// Encodes a signed request as a CSR's `spec.request`.
fn encode(der: Vec<u8>) -> Value {
    BASE64_STANDARD
        .encode(pem::encode(&pem::Pem::new("CERTIFICATE REQUEST", der)))
        .into()
}

/// Returns the client CSR that a new machine sends to join the cluster under the name `node`.
fn client(node: &str) -> Value {
    json!({"spec": {
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        "usages": ["digital signature", "client auth"],
        "username": "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper",
        "request": encode(sign(&request(node, &[]))),
    }})
}

/// Returns the CSR with which `node` asks for a serving certificate with these alternative names.
fn serving(node: &str, names: &[&str]) -> Value {
    json!({"spec": {
        "signerName": "kubernetes.io/kubelet-serving",
        "usages": ["digital signature", "server auth"],
        "username": format!("system:node:{node}"),
        "groups": ["system:nodes", "system:authenticated"],
        "request": encode(sign(&request(node, names))),
    }})
}

/// Returns `csr` with `spec.{field}` set to `value`.
fn with_spec(mut csr: Value, field: &str, value: impl Into<Value>) -> Value {
    csr["spec"][field] = value.into();
    csr
}

/// Returns a client CSR for the host named "new", with `change` applied to it before signing.
fn altered_client(change: impl FnOnce(&mut CertificateParams)) -> Value {
    let mut request = request("new", &[]);
    change(&mut request);
    with_spec(client("new"), "request", encode(sign(&request)))
}

/// Runs [`decide`] on a CSR, and returns the decision as text: "approved", for example, or the
/// reason for a refusal.
fn outcome(csr: &Value, admit: Admit, config: Option<&Config>, nodes: &[Node]) -> String {
    match decide(&from_value(csr), admit, &Inventory::new(config, nodes)) {
        Decision::NotPending => "not pending".into(),
        Decision::ReportOnly => "only reported".into(),
        Decision::Approve(_) => APPROVED.into(),
        Decision::Refuse(reason) => reason,
    }
}

#[test]
fn only_a_csr_with_a_kubelets_form_and_requester_is_approved() {
    let mut tampered = sign(&request("new", &[]));
    *tampered.last_mut().unwrap() ^= 1;
    let subject =
        |part, text: &str| altered_client(|request| request.distinguished_name.push(part, text));
    let usages = |usages: &[&str]| with_spec(client("new"), "usages", usages);
    let server = || serving("static", &["static"]);
    let email = SanType::Rfc822Name("a@example.com".try_into().unwrap());
    let cases = [
        (client("new"), APPROVED),
        (server(), APPROVED),
        (json!({}), "its signer  is not"),
        (
            with_spec(
                client("new"),
                "signerName",
                "kubernetes.io/kube-apiserver-client",
            ),
            "its signer",
        ),
        (
            usages(&["key encipherment", "client auth", "digital signature"]),
            APPROVED,
        ),
        (
            usages(&["client auth"]),
            r#"its usages are ["client auth"],"#,
        ),
        (usages(&["digital signature", "server auth"]), "its usages"),
        (
            usages(&["digital signature", "client auth", "cert sign"]),
            "its usages",
        ),
        (
            with_spec(client("new"), "usages", Value::Null),
            "its usages are null,",
        ),
        (
            with_spec(client("new"), "request", Value::Null),
            "it cannot be read",
        ),
        (
            with_spec(client("new"), "request", encode(vec![1, 2])),
            "it cannot be read",
        ),
        (
            with_spec(client("new"), "request", encode(tampered)),
            "its signature is invalid",
        ),
        (
            subject(DnType::OrganizationName, "system:masters"),
            "its subject",
        ),
        (
            subject(DnType::OrganizationalUnitName, "extra"),
            "its subject",
        ),
        (subject(DnType::CommonName, "admin"), "its subject"),
        (client(""), "its subject"),
        (client("New"), "its subject"),
        (
            altered_client(|request| request.key_usages.push(KeyUsagePurpose::KeyCertSign)),
            "it requests an extension",
        ),
        (
            altered_client(|request| request.subject_alt_names.push(email)),
            "it has a subject alternative name that is neither",
        ),
        (
            altered_client(|changed| *changed = request("new", &["new"])),
            "it has DNS names or IP addresses",
        ),
        (
            serving("static", &[]),
            "it has no DNS name and no IP address",
        ),
        (
            with_spec(client("new"), "username", "alice"),
            "its requester alice is not the node bootstrapper",
        ),
        (
            with_spec(client("new"), "username", Value::Null),
            "its requester  is not",
        ),
        (
            with_spec(
                with_spec(client("new"), "username", "system:node:new"),
                "groups",
                ["system:nodes"],
            ),
            "it is a renewal",
        ),
        (
            with_spec(server(), "username", "system:node:dhcp"),
            "its requester system:node:dhcp is not the node static",
        ),
        (with_spec(server(), "groups", Value::Null), "its requester"),
    ];
    let (config, nodes) = (config(), [node("static", 1, &[])]);
    for (index, (csr, expected)) in cases.iter().enumerate() {
        for admit in [ListedHosts, AnyHost] {
            let outcome = outcome(csr, admit, Some(&config), &nodes);
            assert!(outcome.starts_with(expected), "case {index}: {outcome}");
        }
    }
}

#[test]
fn approval_depends_on_the_listed_hosts_and_the_existing_nodes() {
    let with_condition = |kind: &str| {
        let mut csr = client("new");
        csr["status"] = json!({"conditions": [{"type": kind, "status": "True"}]});
        csr
    };
    let cases = [
        (Nobody, client("new"), "only reported"),
        (ListedHosts, client("other"), "other is not a listed host"),
        (AnyHost, client("other"), APPROVED),
        (
            ListedHosts,
            client("static"),
            "the node static already exists",
        ),
        (
            AnyHost,
            client("unlisted"),
            "the node unlisted already exists",
        ),
        (AnyHost, client("odd"), "the node odd already exists"),
        (
            ListedHosts,
            serving("new", &["new"]),
            "there is no node new",
        ),
        (
            ListedHosts,
            serving("unlisted", &["unlisted"]),
            "unlisted is not a listed host",
        ),
        (AnyHost, serving("unlisted", &["unlisted"]), APPROVED),
        (AnyHost, with_condition("Denied"), "not pending"),
        (AnyHost, with_condition("Approved"), "not pending"),
    ];
    let odd = from_value(json!({"metadata": {"name": "odd"}}));
    let (config, nodes) = (
        config(),
        [node("static", 1, &[]), node("unlisted", 1, &[]), odd],
    );
    for (index, (admit, csr, expected)) in cases.iter().enumerate() {
        let outcome = outcome(csr, *admit, Some(&config), &nodes);
        assert!(outcome.starts_with(expected), "case {index}: {outcome}");
    }
    assert_eq!(outcome(&client("other"), AnyHost, None, &nodes), APPROVED);
}

#[test]
fn a_serving_certificate_holds_only_the_nodes_names_and_addresses() {
    /// Which nodes list the DNS name or IP address under test in their `status.addresses`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum ReportedBy {
        NoNode,
        Requester,
        RequesterAndAnother,
    }
    use ReportedBy::*;
    let cases = [
        // A host in the config may use only its configured names and addresses.
        ("static", "static", NoNode, true),
        ("static", "static.lab.example.com", NoNode, true),
        ("static", "static.example.org", Requester, false),
        ("static", "192.0.2.21", NoNode, true),
        ("static", "192.0.2.21", RequesterAndAnother, true),
        ("static", "::ffff:192.0.2.21", NoNode, true),
        ("static", "192.0.2.99", Requester, false),
        // With no configured address of an IP family, a node may use one that it alone reports.
        ("static", "2001:db8::21", Requester, true),
        ("dhcp", "192.0.2.99", Requester, true),
        ("dhcp", "192.0.2.99", NoNode, false),
        ("dhcp", "192.0.2.99", RequesterAndAnother, false),
        // No node can claim another host's, gateway, DNS, VIP, service or loopback address.
        ("dhcp", "192.0.2.23", Requester, false),
        ("dhcp", "192.0.2.1", Requester, false),
        ("dhcp", "192.0.2.2", Requester, false),
        ("dhcp", "192.0.2.5", Requester, false),
        ("dhcp", "192.0.2.6", Requester, false),
        ("dhcp", "172.30.0.1", Requester, false),
        ("dhcp", "127.0.0.1", Requester, false),
        ("dhcp", "::1", Requester, false),
        // A node not in the config may use its name in another domain, if it alone reports that.
        ("other", "other.lab.example.com", NoNode, true),
        ("other", "other.example.org", Requester, true),
        ("other", "other.example.org", NoNode, false),
        ("other", "other.example.org", RequesterAndAnother, false),
        ("other", "third.example.org", Requester, false),
        ("other", "other.*.example.org", Requester, false),
        // A node not in the config may never use a reserved name or a configured host's name.
        ("other", "other.apps.lab.example.com", Requester, false),
        ("other", "other.default.svc", Requester, false),
        ("other", "other.default.svc.cluster.local", Requester, false),
        ("api", "api.lab.example.com", Requester, false),
        ("api-int", "api-int.lab.example.com", Requester, false),
        ("kubernetes", "kubernetes", Requester, false),
        (
            "static.lab.example.com",
            "static.lab.example.com",
            Requester,
            false,
        ),
    ];
    let config = config();
    for case @ (name, wanted, reported_by, is_allowed) in cases {
        let reports = |is_reporter: bool| Vec::from_iter(is_reporter.then_some(wanted));
        let nodes = [
            node(name, 1, &reports(reported_by != NoNode)),
            node("bystander", 1, &reports(reported_by == RequesterAndAnother)),
        ];
        let outcome = outcome(&serving(name, &[wanted]), AnyHost, Some(&config), &nodes);
        let expected = if is_allowed {
            APPROVED.into()
        } else {
            format!("{wanted} does not belong to {name}")
        };
        assert!(outcome.ends_with(&expected), "{case:?}: {outcome}");
    }

    for (wanted, is_allowed) in [
        ("ec2-203-0-113-7.compute-1.amazonaws.com", true),
        ("ec2-203-0-113-7.eu-west-1.compute.amazonaws.com", true),
        ("ec2-203-0-113-8.compute-1.amazonaws.com", false),
        ("ec2-203-0-113-7.s3.amazonaws.com", false),
        ("ec2-203-0-113-7.example.org", false),
    ] {
        let nodes = [node("other", 1, &["203.0.113.7", wanted])];
        let outcome = outcome(&serving("other", &[wanted]), AnyHost, Some(&config), &nodes);
        assert_eq!(outcome == APPROVED, is_allowed, "{wanted}: {outcome}");
    }

    let mixed = serving("static", &["static", "192.0.2.21", "192.0.2.23"]);
    assert_eq!(
        outcome(&mixed, AnyHost, Some(&config), &[node("static", 1, &[])]),
        "the address 192.0.2.23 does not belong to static"
    );
}

#[test]
fn only_a_control_plane_node_gets_a_certificate_for_a_name_of_the_api() {
    let mut config = config();
    config.kubernetes.endpoint = Some("[2001:db8:0::5]:6443".into());
    config.kubernetes.vip = Some([192, 0, 2, 50].into());
    config.kubernetes.extra_sans = ["K8s.example.org", "*.example.net", "192.0.2.51"]
        .map(String::from)
        .into();
    for (wanted, is_api_name) in [
        ("2001:db8::5", true),
        ("192.0.2.50", true),
        ("192.0.2.51", true),
        ("k8s.example.org", true),
        ("k8s.example.net", true),
        ("k8s.lab.example.net", false),
        ("192.0.2.52", false),
    ] {
        let csr = serving("k8s", &[wanted]);
        let mut nodes = [node("k8s", 1, &[wanted])];
        let expected = if is_api_name {
            "is not a control-plane node"
        } else {
            APPROVED
        };
        let on_worker = outcome(&csr, AnyHost, Some(&config), &nodes);
        assert!(on_worker.ends_with(expected), "{wanted}: {on_worker}");
        nodes[0].metadata.labels = from_value(json!({"node-role.kubernetes.io/control-plane": ""}));
        assert_eq!(outcome(&csr, AnyHost, Some(&config), &nodes), APPROVED);
    }
}

#[test]
fn a_pending_csr_is_waited_for_while_a_listed_host_still_needs_it() {
    // The node `static` joined 10 minutes ago. The number is the CSR's age in minutes.
    let cases = [
        (ListedHosts, "new", 15, true),
        (ListedHosts, "new", 16, false),
        (ListedHosts, "static", 9, true),
        (ListedHosts, "static", 11, false),
        (AnyHost, "other", 1, false),
        (Nobody, "new", 1, false),
    ];
    let (config, nodes) = (config(), [node("static", 10, &[])]);
    let inventory = Inventory::new(Some(&config), &nodes);
    for case @ (admit, name, age, expected) in cases {
        let mut csr: Csr = from_value(client(name));
        csr.metadata.creation_timestamp = from_value(minutes_ago(age));
        assert_eq!(
            blocks_listed_host(&csr, admit, &inventory, NOW),
            expected,
            "{case:?}"
        );
    }
}

#[test]
fn expected_nodes_are_waited_for_until_they_have_both_certificates() {
    let nodes = [
        node("static", 1, &[]),
        node("dhcp", 6, &[]),
        node("unlisted", 1, &[]),
        node("served", 1, &[]),
    ];
    let config = config();
    let inventory = Inventory::new(Some(&config), &nodes);
    let admitted = ["new", "other", "static"].map(String::from).into();
    let serving = ["served".into()].into();
    let joining = |admit| joining_nodes(admit, &inventory, &admitted, &serving, NOW);
    assert!(joining(Nobody).is_empty());
    assert_eq!(
        joining(ListedHosts),
        [
            "new has not joined",
            "other has not joined",
            "static has no serving certificate"
        ]
    );
    assert_eq!(
        joining(AnyHost),
        [
            "new has not joined",
            "4 of 6 nodes have joined",
            "other has not joined",
            "static has no serving certificate",
            "unlisted has no serving certificate",
        ]
    );
}
