//! kubeadm's rules for an InitConfiguration or a JoinConfiguration, with the preflight checks whose
//! result the config already shows.

use super::file::File;
use crate::{
    distributions::kubernetes::documents::KubeadmKind,
    shared::{
        components::{flags::GivenFlag, node_flags::has_own_setup, place::Located},
        nodes::addresses::{is_ipv6_first, node_ips},
    },
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint, NodeSettings, Os};
use std::{collections::BTreeSet, net::IpAddr};

/// The ports on which etcd, the kubelet, the controller manager and the scheduler listen.
const TAKEN_PORTS: [u64; 7] = [2379, 2380, 2381, 10248, 10250, 10257, 10259];
/// The group that kubeadm allows to join nodes.
const JOIN_GROUP: &str = "system:bootstrappers:kubeadm:default-node-token";

/// Checks the document that is about the machine itself. `has_patches` tells whether
/// `kubeadm/patches/` holds any.
pub(super) fn check(config: &Config, file: &File, has_patches: bool) -> Vec<Diagnostic> {
    let mut rules = Rules {
        config,
        file,
        document: file.node_document(),
        errors: Vec::new(),
    };
    rules.name();
    rules.taints();
    rules.runtime();
    rules.api_endpoint();
    rules.tokens();
    rules.discovery();
    rules.preflight();
    let folder = rules.document.get("patches.directory");
    if !has_patches && rules.is_missing(&folder) {
        let problem = "refers to a directory that is not on the machines, so kubeadm would fail";
        rules.refuse(
            &folder,
            problem,
            "remove it, and put patches in kubeadm/patches/",
        );
    }
    let dry_run = rules.document.get("dryRun");
    if dry_run.value == true {
        rules.refuse(
            &dry_run,
            "is true, so kubeadm would not set up the node",
            "remove it",
        );
    }
    rules.errors
}

struct Rules<'a> {
    config: &'a Config,
    file: &'a File<'a>,
    document: Located<'a>,
    errors: Vec<Diagnostic>,
}

impl Rules<'_> {
    fn refuse(&mut self, value: &Located, problem: impl ToString, fix: impl ToString) {
        self.errors.push(value.error(problem, fix));
    }

    /// Returns the `node` sections of the pool and of its hosts.
    fn nodes(&self) -> impl Iterator<Item = &NodeSettings> {
        let pool = self.file.pool;
        let own = pool.hosts.iter().filter_map(|host| host.node.as_deref());
        [&pool.node].into_iter().chain(own)
    }

    /// Returns whether `path` names a file or a folder that no machine of the pool can have.
    fn is_missing(&self, path: &Located) -> bool {
        path.text().is_some_and(|path| {
            self.nodes().all(|node| {
                !has_own_setup(node) && !node.files.iter().any(|file| file.path.starts_with(path))
            })
        })
    }

    /// Refuses a value that only one machine can have, in a file that several get.
    fn refuse_if_shared(&mut self, value: &Located) {
        if self.file.is_shared() {
            let problem = "would have the same value on every machine in the pool";
            self.refuse(
                value,
                problem,
                "remove it, and list the machines in the pool's hosts",
            );
        }
    }

    fn name(&mut self) {
        let name = self.document.get("nodeRegistration.name");
        let hosts = &self.file.pool.hosts;
        let Some(text) = name.text() else { return };
        if hosts.is_empty() || hosts.iter().any(|host| host.name == text) {
            self.refuse_if_shared(&name);
        } else {
            let fix = "remove it, and rename the host in the config";
            let error = name.error_as(
                Lint::KubeadmIgnores,
                "is overridden by the host's name",
                fix,
            );
            self.errors.push(error);
        }
    }

    fn taints(&mut self) {
        let mut seen = BTreeSet::new();
        for taint in self.document.get("nodeRegistration.taints").items() {
            if !seen.insert((taint.get("key").text(), taint.get("effect").text())) {
                let problem = "has the same key and effect as an earlier taint, so the node would \
                    be rejected";
                self.refuse(&taint, problem, "remove one of the two");
            }
        }
    }

    fn runtime(&mut self) {
        let socket = self.document.get("nodeRegistration.criSocket");
        let node = &self.file.pool.node;
        let Some(text) = socket.text() else { return };
        let (scheme, path) = text.split_once("://").unwrap_or(("", text));
        let (wanted, installed) = match node.os {
            Some(Os::Windows) => ("npipe", "containerd-containerd"),
            Some(Os::FedoraCoreos) => ("unix", "/run/crio/crio.sock"),
            _ => ("unix", "/run/containerd/containerd.sock"),
        };
        if !scheme.is_empty() && scheme != wanted {
            self.refuse(
                &socket,
                format!("must start with {wanted}://"),
                "correct it",
            );
        } else if wanted == "unix" && !path.starts_with('/') {
            self.refuse(
                &socket,
                "must be an absolute path",
                format!("write it as unix://{installed}"),
            );
        } else if !path.ends_with(installed) && !has_own_setup(node) && node.files.is_empty() {
            self.refuse(
                &socket,
                "is not the socket of the container runtime that is installed on the machines",
                "restore the generated value, or install that runtime with \
                 node.preBootstrapCommands",
            );
        }
    }

    fn api_endpoint(&mut self) {
        let endpoint = self.file.api_endpoint();
        let port = endpoint.get("bindPort");
        if port
            .value
            .as_u64()
            .is_some_and(|port| TAKEN_PORTS.contains(&port))
        {
            self.refuse(
                &port,
                "is a port that another component uses",
                "use another port, such as 6443",
            );
        }
        let value = endpoint.get("advertiseAddress");
        let Some(address) = value.text().and_then(|text| text.parse::<IpAddr>().ok()) else {
            return;
        };
        let services = &self.config.networking.service_network;
        let hosts = self.file.pool.hosts.iter();
        let own =
            Vec::from_iter(hosts.filter_map(|host| node_ips(host, services).first().copied()));
        if address.is_unspecified() {
            // kubeadm then takes the address of the interface with the default route.
        } else if address.is_ipv6() != is_ipv6_first(self.config) {
            let problem = "is not in the same IP family as the first service network, so the API \
                server would not start";
            self.refuse(
                &value,
                problem,
                "use the machine's address in that IP family",
            );
        } else if address.is_loopback() || Some(address) == self.config.kubernetes.vip {
            let problem = "is a loopback address or the virtual IP (VIP), so other machines \
                cannot use it to reach this specific machine";
            self.refuse(
                &value,
                problem,
                "use the machine's own address, or remove it",
            );
        } else if own.is_empty() || own.contains(&address) {
            self.refuse_if_shared(&value);
        } else {
            let fix = "remove it, and list the address first in the host's `addresses`";
            let problem = "is overridden by the host's first address";
            self.errors
                .push(value.error_as(Lint::KubeadmIgnores, problem, fix));
        }
    }

    fn tokens(&mut self) {
        let tokens = self.document.get("bootstrapTokens").items();
        // The first entry without a token describes the one with which the machines join.
        let for_joins = tokens
            .iter()
            .position(|entry| entry.value["token"].is_null());
        for (index, entry) in tokens.iter().enumerate() {
            let [expires, usages, groups] =
                ["expires", "usages", "groups"].map(|key| entry.get(key));
            if expires.is_set() {
                let problem = "cannot be used together with ttl, which kubeadm always sets";
                self.refuse(&expires, problem, "use ttl");
            }
            let lacks = |list: &Located, item| !list.items().is_empty() && !list.contains(item);
            if lacks(&usages, "authentication") {
                let problem = "must include `authentication`, because the token has groups";
                self.refuse(&usages, problem, "add it");
            } else if for_joins == Some(index) && lacks(&usages, "signing") {
                self.refuse(
                    &usages,
                    "does not include `signing`, so no machine could join",
                    "add it",
                );
            }
            if for_joins == Some(index) && lacks(&groups, JOIN_GROUP) {
                let problem = format!("does not include {JOIN_GROUP}, so no machine could join");
                self.refuse(&groups, problem, "add it");
            }
        }
    }

    fn discovery(&mut self) {
        let discovery = self.document.get("discovery");
        let (file, token) = (discovery.get("file"), discovery.get("bootstrapToken"));
        if file.is_set() && token.is_set() {
            let problem = "cannot be set together with bootstrapToken";
            self.refuse(&file, problem, "remove one of the two");
        } else if self.document.is_set()
            && !self.file.is_init()
            && !file.is_set()
            && !token.is_set()
        {
            self.refuse(
                &token,
                "is missing, so kubeadm cannot find the cluster",
                "restore it",
            );
        }
        let path = file.get("kubeConfigPath");
        if !path.text().is_some_and(|url| url.starts_with("https://")) && self.is_missing(&path) {
            let problem = "is neither an https URL nor a file on the machines";
            self.refuse(&path, problem, "add the file to node.files");
        }
        let authority = self.document.get("caCertPath");
        if authority.text().is_some_and(|path| !path.ends_with(".crt")) {
            self.refuse(&authority, "must end in .crt", "remove it");
        }
        let key = self.document.get("controlPlane.certificateKey");
        if key.is_set()
            && !self
                .document
                .get("skipPhases")
                .contains("control-plane-prepare/download-certs")
        {
            let problem = "makes kubeadm download certificates that were never uploaded";
            self.refuse(
                &key,
                problem,
                "remove it; the machines get the CAs in their user-data",
            );
        }
    }

    fn preflight(&mut self) {
        let list = self.document.get("nodeRegistration.ignorePreflightErrors");
        let items = list.items();
        let ignored = BTreeSet::from_iter(
            items
                .iter()
                .filter_map(Located::text)
                .map(str::to_lowercase),
        );
        if ignored.contains("all") {
            if ignored.len() > 1 {
                self.refuse(
                    &list,
                    "lists individual checks together with `all`",
                    "keep either `all` or the individual checks",
                );
            }
            return;
        }
        if !self.file.is_init() || self.document.get("skipPhases").contains("preflight") {
            return;
        }
        let cluster = self.file.document(KubeadmKind::Cluster);
        let folder = cluster.get("etcd.local.dataDir");
        let path = folder
            .text()
            .unwrap_or("/var/lib/etcd")
            .trim_end_matches('/');
        let check = format!("diravailable-{}", path.replace('/', "-").to_lowercase());
        let is_inside = |file: &str| {
            file.strip_prefix(path)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        let is_used = ["/etc/kubernetes/pki", "/var/lib/kubelet"]
            .into_iter()
            .any(is_inside)
            || self
                .nodes()
                .flat_map(|node| &node.files)
                .any(|file| is_inside(&file.path));
        if is_used && !cluster.get("etcd.external").is_set() && !ignored.contains(&check) {
            let problem = "contains other files, but kubeadm requires an empty directory for etcd";
            self.refuse(&folder, problem, "use a separate directory for etcd");
        }
        let flags = GivenFlag::from_list(&cluster.get("apiServer.extraArgs"));
        let port = self.file.api_endpoint().get("bindPort").value.as_u64();
        if let Some(flag) = flags.iter().rfind(|flag| flag.name == "secure-port")
            && flag.value.parse() != Ok(port.filter(|port| *port != 0).unwrap_or(6443))
        {
            self.errors.push(flag.place.error(
                "differs from localAPIEndpoint.bindPort, where kubeadm expects the API server",
                "remove it, and set bindPort",
            ));
        }
    }
}
