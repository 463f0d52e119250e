//! The rules of OpenShift's bootstrap programs.

use super::Fault;
use crate::support::*;

/// A generated MachineConfig. An `sshKey` in the config makes it.
const SSH_MACHINE_CONFIG: &str = "openshift/99_openshift-machineconfig_99-worker-ssh.yaml";
const INFRASTRUCTURE: &str = "manifests/cluster-infrastructure-02-config.yml";
const NETWORK: &str = "manifests/cluster-network-02-config.yml";
const PROXY: &str = "manifests/cluster-proxy-01-config.yaml";
const FEATURE_GATE: &str = "openshift/99_feature-gate.yaml";
const ADDED: &str = "openshift/added.yaml";
/// The field of a KubeletConfig or a ContainerRuntimeConfig that selects the workers.
const FOR_WORKERS: &str = "machineConfigPoolSelector: \
    {matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ''}}";
const INVALID: &str = "invalid-machine-config";
const WOULD_FAIL: &str = "bootstrap-would-fail";

fn with_ssh_key() -> Dir {
    let dir = Dir::openshift("openshift");
    dir.append(CONFIG, &format!("sshKey: {SSH_KEY}\n"));
    dir
}

fn fault(name: &'static str, problem: &'static str) -> Fault {
    Fault {
        dir: with_ssh_key,
        name,
        problem,
    }
}

/// Returns a YAML document for an object. `metadata` and `spec` are the insides of flow mappings.
fn object(api_version: &str, kind: &str, metadata: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\nspec: {{{spec}}}\n"
    )
}

fn of_operator(kind: &str, metadata: &str, spec: &str) -> String {
    object("machineconfiguration.openshift.io/v1", kind, metadata, spec)
}

fn setting(kind: &str, name: &str, spec: &str) -> String {
    object(
        "config.openshift.io/v1",
        kind,
        &format!("name: {name}"),
        spec,
    )
}

fn machine_config(name: &str, role: &str, spec: &str) -> String {
    let metadata =
        format!("name: {name}, labels: {{machineconfiguration.openshift.io/role: {role}}}");
    of_operator("MachineConfig", &metadata, spec)
}

/// Returns a pool that selects the MachineConfigs of `roles`, and has the label `size: large`.
fn pool(name: &str, roles: &str) -> String {
    let spec = format!(
        "nodeSelector: {{matchLabels: {{node-role.kubernetes.io/{name}: ''}}}}, \
         machineConfigSelector: {{matchExpressions: \
         [{{key: machineconfiguration.openshift.io/role, operator: In, values: [{roles}]}}]}}"
    );
    of_operator(
        "MachineConfigPool",
        &format!("name: {name}, labels: {{size: large}}"),
        &spec,
    )
}

fn profile(role: &str) -> String {
    let spec = format!(
        "cpu: {{isolated: 2-3, reserved: 0-1}}, nodeSelector: {{node-role.kubernetes.io/{role}: ''}}"
    );
    object(
        "performance.openshift.io/v2",
        "PerformanceProfile",
        "name: fast",
        &spec,
    )
}

/// Returns the `spec` of a MachineConfig with one file, which has these fields.
fn with_file(fields: &str) -> String {
    format!("config: {{ignition: {{version: 3.2.0}}, storage: {{files: [{{{fields}}}]}}}}")
}

#[test]
fn a_machine_config_is_checked_wherever_it_comes_from() {
    for (spec, problem) in [
        (with_file("path: etc/a"), "absolute path"),
        (
            with_file("path: /etc/a, mode: 644, contents: {source: 'data:,'}"),
            "which is mode 01204",
        ),
        ("extensions: [usb-guard]".into(), "not a valid extension"),
    ] {
        fault(INVALID, problem)
            .by_patch_and_edit(
                SSH_MACHINE_CONFIG,
                "MachineConfig",
                &format!("spec: {{{spec}}}"),
            )
            .by_added_file(ADDED, &machine_config("a", "worker", &spec));
    }
    fault(INVALID, "read-only").by_config(
        "compute: [{name: worker, node: {files: [{path: /data/a, content: a}]}}]",
        "compute[0].node.files[0].path",
    );
}

#[test]
fn a_machine_config_keeps_to_the_operators_limits() {
    let old = |more: &str| format!("config: {{ignition: {{version: 2.2.0}}, {more}}}");
    for (spec, problem) in [
        ("config: {}".into(), "is missing"),
        (
            "config: {ignition: {version: 3.6.0}}".into(),
            "does not support",
        ),
        (with_file("path: /etc/a"), "no contents.source"),
        (
            with_file("path: /etc/a, append: [{source: 'data:,a'}]"),
            "cannot append",
        ),
        (
            with_file("path: /etc/a, contents: {source: 'https://a.example.com'}"),
            "does not download",
        ),
        (
            with_file("path: /etc/a, mode: 2541, contents: {source: 'data:,'}"),
            "setuid",
        ),
        (
            with_file("path: /lib/a, contents: {source: 'data:,'}"),
            "read-only",
        ),
        (
            old("networkd: {units: [{name: a.network}]}"),
            "do not run systemd-networkd",
        ),
        (old("passwd: {users: [{name: me}]}"), "only the user `core`"),
        (old("storage: {files: [{path: /etc/a}]}"), "named `root`"),
        ("kernelType: rt".into(), "not a valid kernel type"),
        ("kernelType: 64k-pages".into(), "only for arm64"),
        (
            "kernelType: realtime, extensions: [kernel-devel]".into(),
            "kernel-devel",
        ),
        ("kernelArguments: nosmt".into(), "a list of strings"),
        ("kernelArgs: [nosmt]".into(), "unknown field"),
    ] {
        fault(INVALID, problem).by_added_file(ADDED, &machine_config("a", "master", &spec));
    }
    fault(INVALID, "would overwrite")
        .by_added_file(ADDED, &machine_config("00-worker", "worker", ""));
    fault(INVALID, "cannot append").by_edit("worker.ign", |text| {
        let storage =
            r#"{"storage":{"files":[{"path":"/etc/hosts","append":[{"source":"data:,a"}]}]},"#;
        text.replacen('{', storage, 1)
    });
}

#[test]
fn what_configures_nodes_must_reach_a_pool() {
    let by_role = "machineConfigPoolSelector: {matchLabels: {node-role.kubernetes.io/worker: ''}}";
    let unused = fault("unused-setting", "no MachineConfigPool");
    for text in [
        machine_config("a", "workers", ""),
        machine_config("a", "control-plane", ""),
        of_operator("MachineConfig", "name: a", ""),
        of_operator("KubeletConfig", "name: a", by_role),
    ] {
        unused.by_added_file(ADDED, &text);
    }
    unused.by_patch_and_edit(
        SSH_MACHINE_CONFIG,
        "MachineConfig",
        "metadata: {labels: {machineconfiguration.openshift.io/role: Worker}}",
    );
    fault(INVALID, "no kubelet").by_added_file(ADDED, &pool("infra", "other"));
    fault(INVALID, "not a valid expression").by_added_file(ADDED, &pool("infra", ""));
    fault(WOULD_FAIL, "no MachineConfigPool").by_added_file(ADDED, &profile("worker-cnf"));

    let dir = with_ssh_key();
    dir.write(
        ADDED,
        machine_config("a", "infra", "") + &pool("gpu", "gpu"),
    );
    dir.refuses(
        0,
        "validate",
        &["[unused-setting]", "[unsupported-topology]"],
    );
}

#[test]
fn the_kubelet_and_the_runtime_take_only_some_settings() {
    let kubelet = |name: &str, spec: &str| {
        of_operator(
            "KubeletConfig",
            &format!("name: {name}"),
            &format!("{FOR_WORKERS}, {spec}"),
        )
    };
    let runtime = |settings: &str| {
        let spec = format!("{FOR_WORKERS}, containerRuntimeConfig: {settings}");
        of_operator("ContainerRuntimeConfig", "name: a", &spec)
    };
    let sized = "autoSizingReserved: true, kubeletConfig: {systemReserved: {cpu: '1'}}";
    for (text, problem) in [
        (kubelet("a", "logLevel: 11"), "out of range"),
        (kubelet("a", "maxPods: 500"), "unknown field"),
        (
            kubelet("a", "kubeletConfig: {clusterDomain: a}"),
            "manages this setting",
        ),
        (
            kubelet("a", "kubeletConfig: {failSwapOn: false}"),
            "manages this setting",
        ),
        (kubelet("a", sized), "systemReserved"),
        (
            kubelet("a", "kubeletConfig: {maxPods: '500'}"),
            "an integer",
        ),
        (
            kubelet("a", "kubeletConfig: {maxPod: 500}"),
            "unknown field",
        ),
        (
            kubelet(
                "a",
                "kubeletConfig: {evictionSoft: {memory.available: 1Gi}}",
            ),
            "would prevent the kubelet from starting",
        ),
        (
            kubelet("a", "") + &kubelet("b", ""),
            "allows only one KubeletConfig",
        ),
        (kubelet("a", "") + &profile("worker"), "PerformanceProfile"),
        (runtime("null"), "is missing"),
        (runtime("{pidsLimit: -1}"), "too low"),
        (runtime("{overlaySize: 10GB}"), "not a size"),
        (runtime("{logSizeMax: 8k}"), "not a size"),
        (runtime("{logLevel: warning}"), "not a valid log level"),
        (
            runtime("{defaultRuntime: kata}"),
            "not a valid container runtime",
        ),
        (
            of_operator("MachineOSConfig", "name: worker", ""),
            "pre-built image",
        ),
    ] {
        fault(INVALID, problem).by_added_file(ADDED, &text);
    }
}

#[test]
fn added_settings_must_suit_the_bootstrap() {
    let image = |lists: &str| setting("Image", "cluster", &format!("registrySources: {{{lists}}}"));
    let mirrors = |entries: &str| {
        setting(
            "ImageDigestMirrorSet",
            "a",
            &format!("imageDigestMirrors: [{entries}]"),
        )
    };
    let never = "source: a.io, mirrorSourcePolicy: NeverContactSource";
    let policy = setting("ClusterImagePolicy", "a", "scopes: [b.io/c]");
    for (text, problem) in [
        (
            setting("Node", "cluster", "cgroupMode: v1"),
            "not a valid cgroup mode",
        ),
        (setting("APIServer", "main", ""), "named cluster"),
        (object("v1", "MachineConfig", "name: a", ""), "apiVersion"),
        (
            object("v1", "Namespace", "name: openshift-etcd", ""),
            "a second one",
        ),
        (
            image("allowedRegistries: [quay.io], blockedRegistries: [a.io]"),
            "cannot be combined",
        ),
        (image("allowedRegistries: [a.io]"), "could not pull"),
        (image("blockedRegistries: [quay.io]"), "could not pull"),
        (image("insecureRegistries: ['*']"), "not a registry"),
        (
            image("allowedRegistries: [quay.io]") + &policy,
            "does not allow it",
        ),
        (
            object(
                "operator.openshift.io/v1alpha1",
                "ImageContentSourcePolicy",
                "name: a",
                "repositoryDigestMirrors: [{source: a.io, mirrors: ['https://b.io']}]",
            ),
            "not a registry",
        ),
        (
            mirrors("{source: 'a.io/b:1', mirrors: [b.io]}"),
            "not a registry",
        ),
        (
            mirrors(&format!("{{{never}, mirrors: [a.io]}}")),
            "its own mirror",
        ),
        (
            mirrors(&format!("{{{never}, mirrors: [b.io]}}, {{source: a.io}}")),
            "a different mirrorSourcePolicy",
        ),
    ] {
        fault(WOULD_FAIL, problem).by_added_file(ADDED, &text);
    }
}

#[test]
fn generated_settings_must_still_suit_the_bootstrap() {
    let pods = |cidr: &str, prefix: u8| {
        format!("spec: {{clusterNetwork: [{{cidr: '{cidr}', hostPrefix: {prefix}}}]}}")
    };
    let custom = "spec: {featureSet: CustomNoUpgrade}";
    for (file, kind, merge, problem) in [
        (
            NETWORK,
            "Network",
            "spec: {serviceNetwork: [172.30.0.0]}",
            "not a network",
        ),
        (
            NETWORK,
            "Network",
            &pods("fd01::/48", 64),
            "the same IP families",
        ),
        (NETWORK, "Network", &pods("172.16.0.0/12", 23), "overlaps"),
        (
            NETWORK,
            "Network",
            &pods("100.64.0.0/14", 23),
            "uses internally",
        ),
        (
            NETWORK,
            "Network",
            &pods("10.128.0.0/14", 31),
            "a usable subnet",
        ),
        (
            PROXY,
            "Proxy",
            "spec: {httpProxy: 'http://a.example.com'}",
            "from `status`",
        ),
        (
            PROXY,
            "Proxy",
            "spec: {trustedCA: {name: mine}}",
            "ca-bundle.crt",
        ),
        (
            PROXY,
            "Proxy",
            "apiVersion: config.openshift.io/v2",
            "this file's apiVersion",
        ),
        (
            INFRASTRUCTURE,
            "Infrastructure",
            "status: {apiServerInternalURI: 'a:6443'}",
            "https URL",
        ),
        (
            FEATURE_GATE,
            "FeatureGate",
            custom,
            "requires the customNoUpgrade",
        ),
        (
            INFRASTRUCTURE,
            "Infrastructure",
            "status: {platformStatus: {type: BareMetal}}",
            "platformStatus.baremetal",
        ),
        (
            INFRASTRUCTURE,
            "Infrastructure",
            "spec: {cloudConfig: {name: mine}}",
            "the only file that",
        ),
        (
            "manifests/cluster-config.yaml",
            "ConfigMap",
            "data: {install-config: 'a: b'}",
            "the etcd operator requires",
        ),
    ] {
        fault(WOULD_FAIL, problem).by_patch_and_edit(file, kind, merge);
    }
}

#[test]
fn etcd_needs_a_machine_network_that_it_can_use() {
    let reserved = fault("reserved-network", "reserved for documentation");
    reserved
        .by_config(
            "networking: {machineNetwork: [{cidr: 192.0.2.0/24}]}",
            "networking.machineNetwork[0].cidr",
        )
        .by_config(
            "bootstrapHost: {name: b, interface: eth0, addresses: [192.0.2.9/24]}",
            "bootstrapHost.addresses",
        )
        .by_edit("manifests/cluster-config.yaml", |text| {
            text.replace("198.51.100.", "192.0.2.")
        });
    fault(WOULD_FAIL, "an IPv4 machine network").by_edit("manifests/cluster-config.yaml", |text| {
        text.replace("198.51.100.0/24", "fd00::/64")
    });

    let dir = with_ssh_key();
    dir.replace(CONFIG, "198.51.100.0/24", "192.0.2.0/24");
    dir.ok("validate --allow reserved-network");
    dir.append(CONFIG, "installed: true\n");
    dir.ok("validate");
}

#[test]
fn an_object_needs_the_capability_that_serves_it() {
    let fault = Fault {
        dir: || {
            let dir = Dir::openshift("openshift");
            let enabled = "baselineCapabilitySet: None, additionalEnabledCapabilities: [Ingress]";
            dir.append(CONFIG, &format!("capabilities: {{{enabled}}}\n"));
            dir
        },
        name: WOULD_FAIL,
        problem: "NodeTuning",
    };
    fault.by_added_file(ADDED, &profile("worker"));
}

#[test]
fn sound_manifests_pass() {
    let dir = with_ssh_key();
    let config = "config: {ignition: {version: 3.2.0, config: {}, security: {tls: {}}, timeouts: {}}, \
        networkd: {}, passwd: {}, storage: {directories: [{path: /var/a, mode: 1023}], files: \
        [{path: /usr/local/bin/a, filesystem: root, mode: 0755, contents: {source: 'data:,', verification: {}}}]}}";
    let old = "config: {ignition: {version: 2.2.0}, storage: {files: [{path: /etc/a, filesystem: root}]}}";
    let static_cpus =
        "kind: KubeletConfiguration, cpuManagerPolicy: static, systemReserved: {memory: 2Gi}";
    let large = "machineConfigPoolSelector: {matchLabels: {size: large}}";
    let runtime = format!(
        "{large}, containerRuntimeConfig: {{overlaySize: 8G, logSizeMax: '-1', pidsLimit: 2048}}"
    );
    let objects = [
        machine_config("a", "infra", config),
        machine_config(
            "b",
            "infra",
            &with_file("path: /usr/local/bin/a, mode: 448"),
        ),
        machine_config("c", "master", old),
        machine_config(
            "d",
            "worker",
            "kernelType: realtime, extensions: [usbguard], config: null",
        ),
        pool("infra", "worker, infra"),
        profile("infra"),
        of_operator(
            "KubeletConfig",
            "name: a",
            &format!("{FOR_WORKERS}, kubeletConfig: {{{static_cpus}}}"),
        ),
        of_operator("ContainerRuntimeConfig", "name: a", &runtime),
        setting(
            "Image",
            "cluster",
            "registrySources: {allowedRegistries: [quay.io, '*.a.io']}",
        ),
    ];
    dir.write(ADDED, objects.concat());
    dir.append(
        CONFIG,
        "featureSet: CustomNoUpgrade\nallow: [placeholder-pull-secret, clock-overridden]\n",
    );
    dir.ok("create manifests --deny-warnings");
    assert!(dir.json(FEATURE_GATE)["spec"]["customNoUpgrade"].is_object());
}

#[test]
fn a_cloud_that_trusts_an_issuer_needs_its_key() {
    let dir = Dir::openshift("aws");
    let issuer = setting(
        "Authentication",
        "cluster",
        "serviceAccountIssuer: 'https://a.example.com'",
    );
    dir.write("manifests/cluster-authentication-02-config.yaml", issuer);
    assert!(
        dir.ok("create manifests")
            .err
            .contains("warning[bound-key-missing]")
    );
    dir.refuses(3, "create ignition-configs", &["add bound-key-missing to"]);
}

#[test]
fn the_bootstrap_host_knows_when_its_dns_lacks_addresses() {
    let dir = Dir::openshift("gcp");
    dir.replace(
        CONFIG,
        "  gcp:\n",
        "  gcp:\n    userProvisionedDNS: Enabled\n",
    );
    let verdict = || {
        dir.ok("create ignition-configs");
        dir.write(
            "bootkube.sh",
            &dir.shipped("bootstrap.ign")["/usr/local/bin/bootkube.sh"],
        );
        dir.shell(
            "source <(sed -n '/^lacks_balancer_addresses/,/^}/p' bootkube.sh)
             if lacks_balancer_addresses; then echo stops; else echo runs; fi",
        )
    };
    assert_eq!(verdict(), "stops\n");
    dir.write(
        "platform-facts.yaml",
        "gcp: {apiIntLoadBalancerIPs: [10.0.0.4]}\n",
    );
    assert_eq!(verdict(), "runs\n");
}

#[test]
fn what_the_api_keys_by_value_is_shipped_once() {
    let dir = with_ssh_key();
    let own = "{group: '', kind: ConfigMap, namespace: default, name: mine, unmanaged: true}";
    let patch = format!(
        "{{target: manifests/cvo-overrides.yaml, merge: {{spec: {{overrides: [{own}]}}}}}}"
    );
    let mirrors = "{source: a.io/b, mirrors: [c.io/twice, c.io/twice]}";
    dir.append(
        CONFIG,
        &format!("patches: [{patch}]\nimageDigestSources: [{mirrors}]\n"),
    );
    dir.write(ADDED, config_map("mine"));
    dir.ok("create ignition-configs");
    let shipped = dir.shipped("bootstrap.ign");
    for (file, text) in [
        ("cvo-overrides", "name: mine"),
        ("image-digest-mirror-set", "twice"),
    ] {
        let manifest = &shipped[&format!("/opt/openshift/manifests/{file}.yaml")];
        assert_eq!(manifest.matches(text).count(), 1, "{manifest}");
    }
}

#[test]
fn a_disk_to_set_up_must_be_a_data_disk_of_the_pool() {
    let fault = Fault {
        dir: || Dir::openshift("azure"),
        name: "disk-setup-ignored",
        problem: "dataDisks",
    };
    let disks = "platform: {azure: {dataDisks: [{nameSuffix: data, lun: 0, diskSizeGB: 64}]}}";
    let setup = "diskSetup: [{type: etcd, etcd: {platformDiskID: other}}]";
    fault.by_config(
        &format!("{{featureSet: TechPreviewNoUpgrade, controlPlane: {{{disks}, {setup}}}}}"),
        "controlPlane.diskSetup[0]",
    );
}

#[test]
fn a_bootstrap_host_cannot_install_a_node_that_bootstraps_itself() {
    let dir = with_ssh_key();
    dir.replace(CONFIG, "replicas: 3", "replicas: 1");
    dir.append(CONFIG, "bootstrapInPlace: {installationDisk: /dev/sda}\n");
    let warns = |command| dir.ok(command).err.contains("[bootstrap-would-fail]");
    assert!(warns("create ignition-configs"));
    assert!(!warns("create single-node-ignition-config"));
}

#[test]
fn the_operators_network_may_move_ovns_own_networks() {
    let operator = |join: &str| {
        let ovn = format!("ovnKubernetesConfig: {{ipv4: {{internalJoinSubnet: {join}}}}}");
        let spec = format!("defaultNetwork: {{type: OVNKubernetes, {ovn}}}");
        object(
            "operator.openshift.io/v1",
            "Network",
            "name: cluster",
            &spec,
        )
    };
    fault(WOULD_FAIL, "which the pods or the services use")
        .by_added_file(ADDED, &operator("10.128.0.0/16"));

    let dir = with_ssh_key();
    dir.write(ADDED, operator("100.70.0.0/16"));
    dir.ok("create manifests");
    dir.replace(NETWORK, "10.128.0.0/14", "100.64.0.0/14");
    dir.ok("create manifests");
}

#[test]
fn a_signing_key_that_is_taken_away_is_missed_on_a_rerun() {
    const KEY: &str = "tls/bound-service-account-signing-key.key";
    let dir = with_ssh_key();
    let issuer = "serviceAccountIssuer: 'https://a.example.com'";
    dir.write(ADDED, setting("Authentication", "cluster", issuer));
    dir.write(KEY, "only Ignition files read this");
    dir.ok("create manifests");
    std::fs::remove_file(dir.path(KEY)).unwrap();
    assert!(dir.ok("create manifests").err.contains("bound-key-missing"));
}

#[test]
fn manifests_do_not_stop_a_run_once_the_cluster_is_installed() {
    let dir = with_ssh_key();
    dir.write(
        ADDED,
        object("v1", "ConfigMap", "name: a, namespace: default", "a: b"),
    );
    dir.refuses(3, "validate", &["unknown field"]);
    dir.ok("create user-data --allow invalid-object");
    dir.append(CONFIG, "installed: true\n");
    dir.ok("create user-data");
}

#[test]
fn the_files_and_units_of_a_machine_config_are_checked() {
    for (problem, config) in [
        (
            "is not valid TOML",
            "storage: {files: [{path: /etc/crio/crio.conf.d/a.conf, contents: {source: 'data:,a'}}]}",
        ),
        (
            "a second ExecStart",
            r#"systemd: {units: [{name: kubelet.service, dropins: [{name: a.conf, contents: "[Service]\nExecStart=/bin/a"}]}]}"#,
        ),
    ] {
        let metadata = "name: a, labels: {machineconfiguration.openshift.io/role: worker}";
        let spec = format!("config: {{ignition: {{version: 3.2.0}}, {config}}}");
        fault(INVALID, problem)
            .by_patch_and_edit(
                SSH_MACHINE_CONFIG,
                "MachineConfig",
                &format!("spec: {{{spec}}}"),
            )
            .by_added_file(ADDED, &of_operator("MachineConfig", metadata, &spec));
    }
}
