//! URLs in `extraManifests`, which accepts only paths because rendering is offline.

use crate::support::{Dir, config_map};

const CREATE: &str = "create manifests";

#[test]
fn a_url_is_rejected_with_the_advice_to_download_it() {
    let dir = Dir::kubernetes("extraManifests: [a.yaml, 'https://example.com/cni.yaml']");
    dir.write("a.yaml", config_map("a"));
    let expected = [
        "extraManifests[1]: is a URL",
        "rendering is offline",
        "download the file first",
    ];
    for command in ["validate", CREATE] {
        let printed = dir.refuses(3, command, &expected);
        assert!(!printed.contains("No such file"), "{printed}");
    }
    assert!(!dir.path("manifests").exists());
}

#[test]
fn a_file_url_is_rejected_with_the_advice_to_use_a_path() {
    let dir = Dir::kubernetes("extraManifests: ['file://a.yaml']");
    dir.refuses(3, CREATE, &["remove the file:// prefix"]);
}

#[test]
fn a_path_with_a_colon_is_not_a_url() {
    let dir = Dir::kubernetes("extraManifests: ['cni:v1/a.yaml']");
    dir.refuses(3, CREATE, &["cni:v1/a.yaml: No such file"]);
    dir.write("cni:v1/a.yaml", config_map("a"));
    dir.ok(CREATE);
    assert_eq!(dir.read("manifests/a.yaml"), config_map("a"));
}
