use crate::support::*;

#[test]
fn an_edit_in_kubeadm_is_read_as_kubeadm_would() {
    const INIT: &str = "kubeadm/init.yaml";
    const CLUSTER: &str = "kind: ClusterConfiguration\n";
    let dir = Dir::kubernetes("kubernetes: {version: 1.35.2}");
    dir.ok("create user-data");
    let generated = dir.read(INIT);
    let audit = "scheduler: {extraArgs: [{name: config, value: /etc/a.yaml}]}";
    for (added, status, message) in [
        ("imageRepositry: a", 0, "did you mean imageRepository?"),
        ("dns: {disabled: 'yes'}", 3, "must be true or false"),
        ("etcd: {local: {extraArgs: {a: b}}}", 3, "must be a list"),
        ("certificatesDir: /pki", 0, "[kubeadm-drift]"),
        (audit, 0, "[unmounted-file]"),
    ] {
        dir.write(
            INIT,
            generated.replace(CLUSTER, &format!("{CLUSTER}{added}\n")),
        );
        dir.refuses(status, "validate", &[message, "kubeadm/init.yaml:"]);
    }
    for (old, new) in [
        ("v1.35.2", "v1.36.0"),
        ("10.244.", "10.245."),
        (":6443", ":443"),
    ] {
        dir.write(INIT, generated.replace(old, new));
        dir.refuses(0, "validate", &["[kubeadm-drift]"]);
    }
}
