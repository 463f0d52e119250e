//! Tables of changes to kubeadm's documents, with the fields and the refusals that they give.

use super::*;
use Component::{Cluster, Kubelet, Proxy};

const CLUSTER: &str = "kubernetesVersion: v1.34.3, networking: {podSubnet: 10.244.0.0/16}";

fn document(fields: &str) -> Value {
    yaml::documents(&format!("{{{fields}}}")).unwrap().remove(0)
}

/// Returns a directory and a cluster that are equal but for the fields of one document.
fn pair(component: Component, stored: &str, desired: &str) -> (DesiredCluster, StoredConfigs) {
    let documents = |fields: &str| {
        let mut all = [document(CLUSTER), document(""), document("")];
        let changed = all[component as usize].as_object_mut().unwrap();
        changed.append(document(fields).as_object_mut().unwrap());
        all
    };
    let [cluster_config, kubelet_config, proxy_config] = documents(desired);
    let desired = DesiredCluster {
        cluster_config,
        kubelet_config,
        proxy_config: Some(proxy_config).filter(|proxy| *proxy != document("")),
        ..DesiredCluster::default()
    };
    let [cluster, kubelet, proxy] = documents(stored).map(|value| value.to_string());
    let stored = StoredConfigs {
        cluster,
        kubelet,
        proxy: Some(proxy),
        ..StoredConfigs::default()
    };
    (desired, stored)
}

fn fields(comparison: &ConfigComparison) -> String {
    let changes = comparison.changes.iter();
    let fields: Vec<_> = changes.flat_map(|change| change.fields.clone()).collect();
    fields.join(" ")
}

#[test]
fn these_fields_differ_until_the_new_text_is_stored() {
    // The document, its stored fields, those in the directory, and the fields that differ.
    #[rustfmt::skip]
    let cases = [
        (Cluster, "dns: {}, imageRepository: registry.k8s.io, etcd: {local: {dataDir: /var/lib/etcd}}", "", ""),
        (Cluster, "certificateValidityPeriod: 100h30m0s", "certificateValidityPeriod: 100.5h", ""),
        (Cluster, "certificateValidityPeriod: 100h0m0s", "", "certificateValidityPeriod"),
        (Cluster, "", "kubernetesVersion: 1.34.3", ""),
        (Cluster, "", "kubernetesVersion: v1.35.0", "kubernetesVersion"),
        (Cluster, "controlPlaneEndpoint: 'a.b:443'", "controlPlaneEndpoint: a.b", ""),
        (Cluster, "controlPlaneEndpoint: '[fd00::1]:6443'", "controlPlaneEndpoint: 'fd00::1'", ""),
        (Cluster, "apiServer: {certSANs: [b, a]}", "apiServer: {certSANs: [a, B]}", ""),
        (Cluster, "apiServer: {certSANs: [a]}", "apiServer: {certSANs: [a, b]}", "apiServer.certSANs"),
        (Cluster, "scheduler: {extraArgs: [{name: a, value: ''}, {name: b}]}", "scheduler: {extraArgs: [{name: b}, {name: a}]}", ""),
        (Cluster, "scheduler: {extraArgs: [{name: a}]}", "", "scheduler.extraArgs[a]"),
        (Cluster, "", "scheduler: {extraArgs: [{name: token=hunter2}]}", "scheduler.extraArgs[token...]"),
        (Cluster, "scheduler: {extraArgs: [{name: a, value: 60s}]}", "scheduler: {extraArgs: [{name: a, value: 1m}]}", "scheduler.extraArgs[a]"),
        (Cluster, "scheduler: {extraArgs: [{name: a, value: b}, {name: a, value: c}]}", "scheduler: {extraArgs: [{name: a, value: c}]}", "scheduler.extraArgs[a]"),
        (Cluster, "scheduler: {extraVolumes: [{name: a}]}", "scheduler: {extraVolumes: [{name: a, readOnly: false}]}", ""),
        (Cluster, "scheduler: {extraVolumes: [{name: a}]}", "scheduler: {extraVolumes: [{name: a, readOnly: true}]}", "scheduler.extraVolumes[a]"),
        (Cluster, "", "featureGates: {A: false}", "featureGates.A"),
        (Cluster, "apiVersion: kubeadm.k8s.io/v1beta3, apiServer: {timeoutForControlPlane: 4m0s, extraArgs: {a: b}}", "apiServer: {extraArgs: [{name: a, value: b}]}", ""),
        (Cluster, "apiVersion: kubeadm.k8s.io/v1beta3, etcd: {local: {extraArgs: {a: b}}}", "", "etcd.local.extraArgs[a]"),
        (Kubelet, "clusterDNS: [10.96.0.10], syncFrequency: 0s, memorySwap: {}, logging: {options: {json: {infoBufferSize: '0'}}}", "", ""),
        (Kubelet, "", "failSwapOn: false", "failSwapOn"),
        (Kubelet, "failSwapOn: false", "", "failSwapOn"),
        (Kubelet, "maxPods: 50", "", "maxPods"),
        (Kubelet, "", "maxPods: 0, serverTLSBootstrap: false, evictionHard: {}, rotateCertificates: false", ""),
        (Kubelet, "", "evictionHard: {nodefs.available: '0'}", "evictionHard.nodefs.available"),
        (Kubelet, "", "authentication: {webhook: {enabled: false}}", "authentication.webhook.enabled"),
        (Kubelet, "clusterDNS: [169.254.20.10]", "", "clusterDNS"),
        (Kubelet, "memoryThrottlingFactor: 1, syncFrequency: 1m30s", "memoryThrottlingFactor: 1.0, syncFrequency: 90s", ""),
        (Kubelet, "reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}]", "reservedMemory: [{limits: {memory: 1024Mi}}]", ""),
        (Kubelet, "resolvConf: /run/systemd/resolve/resolv.conf", "", ""),
        (Kubelet, "resolvConf: /run/systemd/resolve/resolv.conf", "resolvConf: ''", "resolvConf"),
        (Kubelet, "resolvConf: /etc/own.conf", "", "resolvConf"),
        (Proxy, "bindAddress: '::', clusterCIDR: 10.244.0.0/16, mode: '', conntrack: {min: null}, ipvs: {strictARP: false}", "", ""),
        (Proxy, "mode: iptables", "", ""),
        (Proxy, "mode: ipvs", "", "mode"),
        (Proxy, "", "conntrack: {maxPerCore: 0}", "conntrack.maxPerCore"),
    ];
    for (component, old, new, expected) in cases {
        let (desired, mut stored) = pair(component, old, new);
        let comparison = compare(&desired, &stored).unwrap();
        assert_eq!(fields(&comparison), expected, "{old} to {new}");
        assert_eq!(comparison.version, "1.34.3");
        assert!(comparison.refusals.is_empty(), "{old} to {new}");
        for change in comparison.changes {
            assert_eq!(change.component, component);
            match component {
                Cluster => stored.cluster = change.text,
                Kubelet => stored.kubelet = change.text,
                Proxy => stored.proxy = Some(change.text),
            }
        }
        assert_eq!(fields(&compare(&desired, &stored).unwrap()), "", "{new}");
    }
}

#[test]
fn the_new_text_has_kubeadms_defaults() {
    let resolver = "/run/systemd/resolve/resolv.conf";
    let (mut desired, stored) = pair(Kubelet, &format!("resolvConf: {resolver}"), "maxPods: 50");
    desired.cluster_config["networking"]["serviceSubnet"] = "fd00::ff/112,10.96.0.0/12".into();
    let comparison = compare(&desired, &stored).unwrap();
    let kubelet = parse(Kubelet, &comparison.changes[1].text).unwrap();
    assert_eq!(kubelet["kind"], "KubeletConfiguration");
    assert_eq!(kubelet["clusterDNS"][0], "fd00::a");
    assert_eq!(kubelet["resolvConf"], resolver);
    assert_eq!(kubelet["authentication"]["anonymous"]["enabled"], false);
}

#[test]
fn these_changes_are_refused() {
    let flags = |section: &str, flags: &str| {
        let item = |flag: &str| {
            let (name, value) = flag.split_once('=').unwrap();
            format!("{{name: {name}, value: '{value}'}}")
        };
        let items: Vec<_> = flags.split_whitespace().map(item).collect();
        format!("{section}: {{extraArgs: [{}]}}", items.join(", "))
    };
    let api = |list| flags("apiServer", list);
    let manager = |list| flags("controllerManager", list);
    let external = |urls: &str| format!("etcd: {{external: {{endpoints: [{urls}]}}}}");
    let (none, text) = (String::new, String::from);
    // The stored fields, those in the directory, and a part of the one refusal, if any.
    #[rustfmt::skip]
    let cases = [
        (none(), text("networking: {podSubnet: 10.0.0.0/16}"), "podSubnet cannot"),
        (none(), text("networking: {podSubnet: 10.244.0.0/16, dnsDomain: a}"), "dnsDomain cannot"),
        (none(), text("clusterName: a"), "clusterName cannot"),
        (text("controlPlaneEndpoint: 'a:1'"), text("controlPlaneEndpoint: 'a:2'"), "Endpoint cannot"),
        (none(), text("encryptionAlgorithm: ECDSA-P256"), "Algorithm cannot"),
        (text("featureGates: {PublicKeysECDSA: true}"), text("encryptionAlgorithm: ECDSA-P256"), ""),
        (none(), text("etcd: {local: {dataDir: /a}}"), "dataDir cannot"),
        (none(), text("etcd: {local: {extraArgs: [{name: force-new-cluster}]}}"), "cluster] cannot"),
        (none(), external("a"), "local and external"),
        (external("a"), none(), "local and external"),
        (external("a, b"), external("b, c"), ""),
        (external("a, b"), external("c"), "one current endpoint"),
        (none(), manager("node-cidr-mask-size=25"), "hostPrefix"),
        (none(), manager("node-cidr-mask-size=24"), ""),
        (manager("node-cidr-mask-size=25"), manager("node-cidr-mask-size-ipv4=25"), ""),
        (none(), api("encryption-provider-config=/a"), "cannot be added"),
        (api("encryption-provider-config=/a"), none(), "cannot be removed"),
        (api("encryption-provider-config=/a"), api("encryption-provider-config=/b"), "another file"),
        (none(), api("service-account-issuer=a"), "in one step"),
        (none(), api("service-account-issuer=https://kubernetes.default.svc.cluster.local service-account-issuer=a"), ""),
        (api("service-account-issuer=a"), api("service-account-issuer=b service-account-issuer=a"), "in one step"),
        (api("service-account-issuer=a service-account-issuer=b"), api("service-account-issuer=b service-account-issuer=a"), ""),
        (api("service-account-issuer=b service-account-issuer=a"), api("service-account-issuer=b"), ""),
        (none(), api("api-audiences=a"), "current audiences"),
        (none(), api("api-audiences=a,https://kubernetes.default.svc.cluster.local"), ""),
        (none(), api("service-account-key-file=/a"), "the cluster's key"),
        (none(), api("service-account-key-file=/a service-account-key-file=/etc/kubernetes/pki/sa.pub"), ""),
        (none(), api("authorization-mode=RBAC"), "must keep Node"),
        (none(), api("authorization-mode=Node,RBAC,Webhook"), ""),
    ];
    for (old, new, expected) in cases {
        let (desired, stored) = pair(Cluster, &old, &new);
        let refusals = compare(&desired, &stored).unwrap().refusals;
        let count = usize::from(!expected.is_empty());
        assert_eq!(refusals.len(), count, "{new}: {refusals:?}");
        assert!(refusals.concat().contains(expected), "{refusals:?}");
    }
    let (desired, stored) = pair(Kubelet, "", "cgroupDriver: cgroupfs");
    assert!(compare(&desired, &stored).unwrap().refusals[0].starts_with("cgroupDriver cannot"));
}

#[test]
fn kube_proxy_is_compared_only_if_it_is_kubeadms() {
    let own = document("kind: ConfigMap, metadata: {namespace: kube-system, name: kube-proxy}");
    type Edit<'a> = &'a dyn Fn(&mut DesiredCluster, &mut StoredConfigs);
    let cases: [(Edit, &str); 4] = [
        (&|_, stored| stored.proxy = None, ""),
        (
            &|desired, _| desired.cluster_config["proxy"]["disabled"] = true.into(),
            "proxy.disabled",
        ),
        (
            &|desired, _| {
                let (file, value) = (String::new(), own.clone());
                desired.objects.push(DesiredObject { file, value });
            },
            "",
        ),
        (
            &|desired, stored| (desired.proxy_config, stored.proxy_needs_restart) = (None, true),
            "pod restart not finished",
        ),
    ];
    for (edit, expected) in cases {
        let (mut desired, mut stored) = pair(Proxy, "", "mode: nftables");
        edit(&mut desired, &mut stored);
        let comparison = compare(&desired, &stored).unwrap();
        assert_eq!(fields(&comparison), expected);
        let changes_addons = comparison.changes.iter().any(ConfigChange::changes_addons);
        assert_eq!(changes_addons, expected == "proxy.disabled");
    }
}

#[test]
fn a_damaged_config_map_is_an_error_that_quotes_nothing() {
    for text in ["", "hunter2", "a: [hunter2"] {
        let (desired, mut stored) = pair(Kubelet, "", "");
        stored.kubelet = text.into();
        assert_eq!(
            compare(&desired, &stored).unwrap_err().problem,
            "the ConfigMap kube-system/kubelet-config has no YAML document under kubelet"
        );
    }
}
