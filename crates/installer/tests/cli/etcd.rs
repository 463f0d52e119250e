//! Tests of what `etcd snapshot` and `etcd restore` refuse before they connect to anything. The
//! `restore` scenario of `hack/e2e` tests the rest.

use crate::support::*;

fn cluster() -> Dir {
    let dir = Dir::kubernetes("");
    dir.ok("create user-data");
    dir
}

#[test]
fn a_snapshot_replaces_no_file() {
    let dir = cluster();
    dir.write("old.db", "earlier");
    dir.refuses(3, "etcd snapshot old.db", &["old.db exists"]);
    assert_eq!(dir.read("old.db"), "earlier");
    dir.refuses(
        1,
        "etcd snapshot absent/new.db",
        &["cannot write absent/new.db"],
    );
}

#[test]
fn a_snapshot_is_not_left_where_git_would_commit_it() {
    let dir = cluster();
    dir.shell("git init -q backups && echo '*.db' >backups/.gitignore && touch backups/{ignored,tracked}.db");
    dir.shell("git -C backups add -f tracked.db && rm backups/tracked.db");
    for name in ["new", "tracked.db"] {
        dir.refuses(
            3,
            &format!("etcd snapshot backups/{name}"),
            &["git does not ignore"],
        );
    }
    // An ignored file gets as far as the next check.
    dir.refuses(3, "etcd snapshot backups/ignored.db", &["exists"]);
}

#[test]
fn a_restore_needs_consent_and_a_whole_snapshot() {
    let dir = cluster();
    dir.write("damaged.db", [0; 4096 + 32]);
    dir.refuses(2, "etcd restore damaged.db", &["--yes"]);
    dir.refuses(
        3,
        "etcd restore damaged.db --yes",
        &["damaged.db", "SHA-256"],
    );
    dir.refuses(3, "etcd restore absent.db --yes", &["absent.db"]);
}

#[test]
fn an_external_etcd_is_refused() {
    let dir = Dir::kubernetes("");
    dir.ok("create manifests");
    let kind = "kind: ClusterConfiguration\n";
    let external =
        format!("{kind}etcd: {{external: {{endpoints: ['http://etcd.example.com:2379']}}}}\n");
    dir.replace("kubeadm/init.yaml", kind, &external);
    dir.ok("create user-data");
    assert!(
        !dir.shipped("user-data/init.ign")
            .contains_key("/etc/installer/snapshot-etcd.sh")
    );
    for command in ["etcd snapshot a.db", "etcd restore a.db --yes"] {
        dir.refuses(3, command, &["external etcd"]);
    }
}
