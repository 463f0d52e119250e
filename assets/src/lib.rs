//! The files that are built into the program: the table of config fields, the example configs, and
//! the scripts and units that run on nodes.
//!
//! Only the names that the manual and the two example programs show are promised to stay. Any other
//! public item may change in any release.
//!
//! ```
//! assert!(embedded::example("openshift").is_some());
//! ```

use include_dir::{Dir, include_dir};

/// The table of the config's fields, as tab-separated values: path, type, allowed values,
/// distributions, flags and help.
pub const FIELDS: &str = include_str!("../fields.tsv");
/// The fields of `agent-config.yaml`, and those of NMState that reach a keyfile, in the format of
/// [`FIELDS`] without the help.
pub const HOST_FIELDS: &str = include_str!("../host-fields.tsv");

/// The fields of each type in kubeadm's config documents, as YAML.
pub const KUBEADM_FIELDS: &str = include_str!("../kubeadm-fields.yaml");

/// The script that gives a host's static addresses to one of its Ethernet links.
pub const PICK_LINK: &str = include_str!("../nodes/linux/pick-link.sh");

/// The built-in kinds of Kubernetes and the types of their fields, as tab-separated values.
pub const KUBERNETES_TYPES: &str = include_str!("../kubernetes-types.tsv");

/// The API server's rules for single fields of those types, as OpenAPI keywords in YAML.
pub const KUBERNETES_RULES: &str = include_str!("../kubernetes-rules.yaml");

/// The fields of OpenShift's configuration objects, with their constraints.
pub const OPENSHIFT_FIELDS: &str = include_str!("../openshift-fields.txt");

/// The paths that OpenShift's machine config operator writes on a node, as tab-separated values.
pub const OPENSHIFT_NODE_PATHS: &str = include_str!("../openshift-node-paths.tsv");

/// The flags, feature gates and other names that each version of Kubernetes has, as tab-separated
/// values.
pub const KUBERNETES_NAMES: &str = include_str!("../kubernetes-names.tsv");

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples");
static NODES: Dir = include_dir!("$CARGO_MANIFEST_DIR/nodes");

/// Returns the names of the example configs, sorted.
pub fn example_names() -> impl Iterator<Item = &'static str> {
    EXAMPLES.dirs().filter_map(|dir| dir.path().to_str())
}

/// Returns the name and text of each file of an example, or `None` if there is no such example.
pub fn example(name: &str) -> Option<Vec<(&'static str, &'static str)>> {
    EXAMPLES.get_dir(name).map(texts)
}

/// Returns the one-line description of an example, without its final period. The description is the
/// first comment of the example's config, after the line that names the schema.
pub fn example_description(name: &str) -> Option<&'static str> {
    let config = EXAMPLES.get_file(format!("{name}/install-config.yaml"))?;
    let line = config.contents_utf8()?.lines().nth(1)?;
    line.strip_prefix("# ")?.strip_suffix('.')
}

/// Returns the name and text of each file directly in a folder of `nodes/`, or `None` if there is
/// no such folder.
pub fn node_files(folder: &str) -> Option<Vec<(&'static str, &'static str)>> {
    NODES.get_dir(folder).map(texts)
}

/// Returns the text of the file at `path` below `nodes/`, or `None` if there is no such file.
pub fn node_file(path: &str) -> Option<&'static str> {
    NODES.get_file(path)?.contents_utf8()
}

/// Returns the name and text of each UTF-8 file directly in a folder.
fn texts(dir: &'static Dir) -> Vec<(&'static str, &'static str)> {
    dir.files()
        .filter_map(|file| Some((file.path().file_name()?.to_str()?, file.contents_utf8()?)))
        .collect()
}
