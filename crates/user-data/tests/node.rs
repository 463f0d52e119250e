//! Tests of the check for clashing paths in a node.

use user_data::Node;

#[test]
fn a_path_clashes_with_a_file_its_ancestors_and_its_descendants() {
    let mut node = Node::default();
    node.hostname = Some("a".into());
    for path in ["/etc/a/b", "/etc/a-b", "/etc/a.b"] {
        node.file(path, 0o644, "");
    }
    node.drop_in("x.service", "y.conf", "");
    node.enable("z.service");
    for (path, clashes) in [
        ("/", true),
        ("/etc/a", true),
        ("/etc/a/b", true),
        ("/etc/a/b/c", true),
        ("/etc/a/bc", false),
        ("/etc/a-", false),
        ("/etc/hostname", true),
        ("/etc/systemd/system/x.service", false),
        ("/etc/systemd/system/x.service.d", true),
        ("/etc/systemd/system/z.service", false),
    ] {
        assert_eq!(node.has_path(path), clashes, "{path}");
    }
}
