//! What `graph` draws and what it leaves out.

use crate::support::*;

#[test]
fn the_openshift_graph_is_simplified_and_shows_files() {
    let dir = Dir::openshift("openshift");
    let before = dir.files();
    let dot = dir.ok("graph").out;
    assert!(dir.files() == before);
    assert!(
        dot.contains("bootstrap.ign") && dot.contains("Legend"),
        "{dot}"
    );
    assert!(!dot.contains("clock") && !dot.contains("stale"), "{dot}");
    assert!(dot.contains("\"PKI\" -> \"bootstrap-tls\"") && !dot.contains("root-ca.key"));
    // The path through `patches` implies the arrow from the config.
    assert!(dot.contains("\"patches\" -> \"proxy\""));
    assert!(!dot.contains("\"install-config\" -> \"proxy\""));
    let mermaid = dir.ok("graph -o mermaid").out;
    assert_eq!(
        mermaid.matches(" --> ").count(),
        dot.matches(" -> ").count()
    );
    assert!(mermaid.contains("bootstrap.ign") && mermaid.contains("subgraph Legend"));
}

#[test]
fn file_keeps_only_what_that_file_is_built_from() {
    let dir = Dir::openshift("openshift");
    let dot = dir.ok("graph --file ./worker.ign").out;
    assert!(dot.contains("\"root-ca\" -> \"worker-ignition\""), "{dot}");
    assert!(
        !dot.contains("master.ign") && !dot.contains("kubeadmin"),
        "{dot}"
    );
    dir.refuses(3, "graph --file wroker.ign", &["did you mean worker.ign?"]);
    dir.refuses(
        3,
        "graph --file kubeconfig",
        &["did you mean auth/kubeconfig?"],
    );
}

#[test]
fn many_hosts_of_a_pool_share_a_box() {
    let hosts = String::from_iter((10..30).map(|index| format!("  - name: w-{index}\n")));
    let dir = Dir::kubernetes(&format!("compute:\n- name: worker\n  hosts:\n{hosts}"));
    assert!(dir.ok("graph").out.contains("\"hosts/w-10 and 19 more\""));
    let one = dir.ok("graph --file hosts/w-25.ign").out;
    assert!(
        one.contains("\"hosts/w-25\"") && !one.contains("w-10"),
        "{one}"
    );
}
