//! The check that the address pools in a CNI's manifests agree with the config's pod networks. It
//! knows Antrea, Calico, Canal, Cilium, Flannel, kindnet, Kube-OVN, kube-router, OVN-Kubernetes and
//! Weave Net.

use crate::{
    foundation::json::{at, item_pointers, text, texts},
    shared::checks::{RunResult, check_content},
};
use asset_graph::Diagnostic;
use install_config::{Distribution, Lint, Network};
use ipnet::IpNet;
use serde_json::Value;

/// The variables of a CNI's containers that name a pool, each with a word from the image's name.
const VARIABLES: [(&str, &str); 5] = [
    ("CALICO_IPV4POOL_CIDR", ""),
    ("CALICO_IPV6POOL_CIDR", ""),
    ("IPALLOC_RANGE", ""),
    ("POD_SUBNET", "kindnet"),
    ("POD_CIDR", "kube-ovn"),
];
/// The flags of a CNI's containers that name a pool, each with a word from the image's name.
const FLAGS: [(&str, &str); 2] = [
    ("--default-cidr=", "kube-ovn"),
    ("--cluster-cidr=", "kube-router"),
];

/// A range of pod addresses that a manifest sets.
struct Pool {
    cidr: IpNet,
    /// The JSON pointer of the value that holds it.
    pointer: String,
    /// Whether the CNI takes each node's range from Kubernetes, and only needs the pool to cover it.
    covers_nodes: bool,
}

/// Collects the pools of one object.
struct Pools<'a> {
    object: &'a Value,
    found: Vec<Pool>,
}

check_content!(pools_outside_pod_network, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Refuses each address pool in a CNI's manifest that does not fit the config's pod networks. Once
/// the cluster runs it only warns, since neither can change any more.
fn pools_outside_pod_network(result: &RunResult) -> Vec<Diagnostic> {
    let networks = &result.plan.config.networking.cluster_network;
    let lint = Lint::CniPoolOutside;
    let mut findings = Vec::new();
    for manifest in result.all_objects() {
        for pool in pools_of(&manifest.value) {
            if networks.iter().any(|network| pool.fits(network)) {
                continue;
            }
            let cidr = pool.cidr;
            let problem = if networks.iter().any(|network| network.cidr.contains(&cidr)) {
                format!("the pool {cidr} covers only part of networking.clusterNetwork")
            } else {
                format!("the pool {cidr} is outside networking.clusterNetwork")
            };
            let own = Vec::from_iter(networks.iter().map(|network| network.cidr.to_string()));
            let fix = format!(
                "use the same network in both places; the config has {}",
                own.join(" and ")
            );
            let mut finding = manifest.error_at(lint, pool.pointer, problem, fix);
            if result.plan.has_running_cluster() {
                finding = finding.into_warning(lint.name());
            }
            findings.push(finding);
        }
    }
    findings
}

impl Pool {
    fn fits(&self, network: &Network) -> bool {
        if !self.covers_nodes {
            return network.cidr.contains(&self.cidr);
        }
        // Nodes get their ranges from the start of the network, so a pool that starts there and has
        // room for 64 nodes is accepted too.
        let is_first_part = self.cidr.network() == network.cidr.network()
            && u32::from(self.cidr.prefix_len()) + 6 <= network.host_prefix.unwrap_or(24);
        self.cidr.contains(&network.cidr) || is_first_part
    }
}

/// Returns the pools that a Kubernetes object sets for a CNI. Any other object has none.
fn pools_of(object: &Value) -> Vec<Pool> {
    let mut pools = Pools {
        object,
        found: Vec::new(),
    };
    let api_version = pools.text("/apiVersion");
    let spec = &object["spec"];
    match pools.text("/kind") {
        "IPPool" if api_version.contains("projectcalico.org") => pools.add_calico("/spec"),
        "Installation" => {
            for pointer in pools.items("/spec/calicoNetwork/ipPools") {
                pools.add_calico(&pointer);
            }
        }
        "CiliumPodIPPool" => {
            pools.add("/spec/ipv4/cidrs");
            pools.add("/spec/ipv6/cidrs");
        }
        "Subnet"
            if api_version.starts_with("kubeovn.io/")
                && spec["default"] == true
                && spec["vpc"].as_str().is_none_or(|vpc| vpc == "ovn-cluster") =>
        {
            pools.add("/spec/cidrBlock");
        }
        "DaemonSet" | "Deployment" => {
            for pointer in pools.items("/spec/template/spec/containers") {
                pools.add_container(&pointer);
            }
        }
        "ConfigMap" => pools.add_config_map(),
        _ => {}
    }
    pools.found
}

impl<'a> Pools<'a> {
    fn text(&self, pointer: &str) -> &'a str {
        text(at(self.object, pointer))
    }

    /// Returns the JSON pointer of each item of the list at `pointer`.
    fn items(&self, pointer: &str) -> Vec<String> {
        item_pointers(self.object, pointer)
    }

    /// Adds the networks in the string, or the list of strings, at `pointer`.
    fn add(&mut self, pointer: &str) {
        self.add_text(pointer, self.text(pointer), false);
        for pointer in self.items(pointer) {
            self.add_text(&pointer, self.text(&pointer), false);
        }
    }

    /// Adds the networks in `text`, which comes from the value at `pointer`.
    fn add_text(&mut self, pointer: &str, text: &str, covers_nodes: bool) {
        for word in text.split([' ', ',']) {
            // OVN-Kubernetes writes the prefix of a node's range after a second slash.
            let cidr = word.parse().ok();
            if let Some(cidr) = cidr.or_else(|| word.rsplit_once('/')?.0.parse().ok()) {
                self.found.push(Pool {
                    cidr,
                    pointer: pointer.into(),
                    covers_nodes,
                });
            }
        }
    }

    /// Adds Calico's pool at `pointer`, if pods get addresses from it. Calico also has pools for
    /// load balancers, disabled ones that only turn NAT off, and ones that a pod must ask for.
    fn add_calico(&mut self, pointer: &str) {
        let pool = at(self.object, pointer);
        let uses = pool["allowedUses"].as_array();
        if pool["disabled"] != true
            && pool["assignmentMode"] != "Manual"
            && uses.is_none_or(|uses| uses.is_empty() || uses.contains(&"Workload".into()))
        {
            self.add(&format!("{pointer}/cidr"));
        }
    }

    fn add_container(&mut self, container: &str) {
        let image = self.text(&format!("{container}/image"));
        for variable in self.items(&format!("{container}/env")) {
            let name = self.text(&format!("{variable}/name"));
            if VARIABLES
                .iter()
                .any(|(known, word)| name == *known && image.contains(word))
            {
                let pointer = format!("{variable}/value");
                self.add_text(&pointer, self.text(&pointer), name == "POD_SUBNET");
            }
        }
        let lists = ["command", "args"].map(|list| self.items(&format!("{container}/{list}")));
        for pointer in lists.concat() {
            for (flag, word) in FLAGS.iter().filter(|(_, word)| image.contains(word)) {
                if let Some(text) = self.text(&pointer).strip_prefix(flag) {
                    self.add_text(&pointer, text, *word == "kube-router");
                }
            }
        }
    }

    fn add_config_map(&mut self) {
        if ["", "cluster-pool"].contains(&self.text("/data/ipam")) {
            for family in ["ipv4", "ipv6"] {
                if self.text(&format!("/data/enable-{family}")) != "false" {
                    self.add(&format!("/data/cluster-pool-{family}-cidr"));
                }
            }
        }
        if self.text("/metadata/name") == "ovn-config" {
            self.add("/data/net_cidr");
        }

        const FLANNEL: &str = "/data/net-conf.json";
        let flannel: Value = serde_json::from_str(self.text(FLANNEL)).unwrap_or_default();
        for (field, is_on) in [
            ("Network", flannel["EnableIPv4"] != false),
            ("IPv6Network", flannel["EnableIPv6"] == true),
        ] {
            if let Some(text) = flannel[field].as_str().filter(|_| is_on) {
                self.add_text(FLANNEL, text, true);
            }
        }

        const ANTREA: &str = "/data/antrea-controller.conf";
        for antrea in yaml::documents(self.text(ANTREA)).unwrap_or_default() {
            let ipam = &antrea["nodeIPAM"];
            for text in texts(&ipam["clusterCIDRs"]) {
                if ipam["enableNodeIPAM"] == true {
                    self.add_text(ANTREA, text, false);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_pools_from_which_pods_get_addresses() {
        let daemon = |container: &str| {
            format!(
                "{{kind: DaemonSet, spec: {{template: {{spec: {{containers: [{container}]}}}}}}}}"
            )
        };
        let map = |data: &str| {
            format!("{{kind: ConfigMap, metadata: {{name: ovn-config}}, data: {{{data}}}}}")
        };
        let calico = |spec: &str| {
            format!(
                "{{apiVersion: projectcalico.org/v3, kind: IPPool, spec: {{cidr: POOL, {spec}}}}}"
            )
        };
        #[rustfmt::skip]
        let cases = [
            (true, calico("allowedUses: [Workload]")),
            (false, calico("allowedUses: [LoadBalancer]")),
            (false, calico("disabled: true")),
            (true, "{kind: Installation, spec: {calicoNetwork: {ipPools: [{cidr: POOL}]}}}".into()),
            (true, "{kind: CiliumPodIPPool, spec: {ipv4: {cidrs: [POOL]}}}".into()),
            (true, "{apiVersion: kubeovn.io/v1, kind: Subnet, spec: {default: true, cidrBlock: POOL}}".into()),
            (false, "{apiVersion: kubeovn.io/v1, kind: Subnet, spec: {cidrBlock: POOL}}".into()),
            (true, daemon("{env: [{name: IPALLOC_RANGE, value: POOL}]}")),
            (true, daemon("{image: kindest/kindnetd, env: [{name: POD_SUBNET, value: POOL}]}")),
            (false, daemon("{image: other, env: [{name: POD_SUBNET, value: POOL}]}")),
            (true, daemon("{image: kubeovn/kube-ovn, args: [--default-cidr=POOL]}")),
            (true, map("cluster-pool-ipv4-cidr: POOL")),
            (false, map("ipam: kubernetes, cluster-pool-ipv4-cidr: POOL")),
            (true, map("net_cidr: POOL/24")),
            (true, map(r#"net-conf.json: '{"Network": "POOL"}'"#)),
            (false, map(r#"net-conf.json: '{"Network": "POOL", "EnableIPv4": false}'"#)),
            (true, map("antrea-controller.conf: 'nodeIPAM: {enableNodeIPAM: true, clusterCIDRs: [POOL]}'")),
            (false, map("antrea-controller.conf: 'nodeIPAM: {clusterCIDRs: [POOL]}'")),
        ];
        for (has_pool, text) in cases {
            let object = &yaml::documents(&text.replace("POOL", "10.1.0.0/16")).unwrap()[0];
            let found = Vec::from_iter(pools_of(object).iter().map(|pool| pool.cidr.to_string()));
            assert_eq!(found, ["10.1.0.0/16"][..usize::from(has_pool)], "{text}");
        }
    }

    #[test]
    fn flannel_must_cover_the_network_and_calico_must_lie_in_it() {
        let network = Network {
            cidr: "10.244.0.0/16".parse().unwrap(),
            host_prefix: Some(24),
        };
        for (cidr, suits_flannel, suits_calico) in [
            ("10.244.0.0/16", true, true),
            ("10.0.0.0/8", true, false),
            ("10.244.0.0/17", true, true),
            ("10.244.0.0/24", false, true),
            ("10.244.128.0/17", false, true),
            ("10.42.0.0/16", false, false),
        ] {
            let fits = |covers_nodes| {
                let (cidr, pointer) = (cidr.parse().unwrap(), String::new());
                Pool {
                    cidr,
                    pointer,
                    covers_nodes,
                }
                .fits(&network)
            };
            assert_eq!(
                (fits(true), fits(false)),
                (suits_flannel, suits_calico),
                "{cidr}"
            );
        }
    }
}
