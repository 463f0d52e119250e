//! The snapshot tests. They run the binary on each config in `testdata/snapshots`, and compare its
//! files or its messages with the stored ones. docs/internals/development.md says how to review a change.

mod case;
mod view;

use case::Case;
use std::{collections::BTreeMap, fs, path::PathBuf, sync::LazyLock};

/// Returns the path of a file or folder in `testdata/snapshots`.
fn testdata(path: &str) -> PathBuf {
    PathBuf::from(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../testdata/snapshots"
    ))
    .join(path)
}

/// Returns the text of each file in a folder of the test data, by its name without the extension.
fn inputs(folder: &str) -> BTreeMap<String, String> {
    let mut inputs = BTreeMap::new();
    for entry in fs::read_dir(testdata(folder)).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
        inputs.insert(stem, fs::read_to_string(&path).unwrap());
    }
    inputs
}

/// Compares a text with the snapshot of this name in a folder of the test data.
fn assert_snapshot(folder: &str, name: &str, text: &str) {
    insta::with_settings!({snapshot_path => testdata(folder), prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

/// The secrets file that all OpenShift cases share, since generating its keys takes a second.
static OPENSHIFT_IDENTITY: LazyLock<String> = LazyLock::new(|| {
    let case = Case::new("platform: {none: {}}", None);
    assert_eq!(case.create().0, 0);
    case.read("state/secrets.json")
});

/// Sets up the directory for a config. An OpenShift config gets the shared identity.
fn case(config: &str) -> Case {
    let is_openshift = !config.contains("distribution:");
    Case::new(config, is_openshift.then(|| OPENSHIFT_IDENTITY.as_str()))
}

/// Runs the binary on a valid config, and returns the readable form of each output. The warnings
/// are under the key `(messages)`.
fn render(config: &str) -> BTreeMap<String, String> {
    let case = case(config);
    let (status, messages) = case.create();
    assert_eq!(status, 0, "{config}\n{messages}");
    let mut files = view::of_directory(&case);
    // At the tests' fixed date, every version is out of support. The refusals cover that warning.
    let ended = regex_lite::Regex::new(r"warning\[version-ended\].*\n( .*\n)*").unwrap();
    files.insert("(messages)".into(), ended.replace(&messages, "").into());
    files
}

/// Checks the snapshot of each config whose name starts with `prefix`. The baseline's snapshot has
/// every file, and the others have only the files that differ from it.
fn check_renders(prefix: &str, baseline_name: &str) {
    let configs = inputs("renders");
    let baseline = render(&configs[baseline_name]);
    for (name, config) in configs.iter().filter(|(name, _)| name.starts_with(prefix)) {
        let mut text = String::new();
        let files = render(config);
        for (path, content) in &files {
            if name == baseline_name || baseline.get(path) != Some(content) {
                text += &format!("=== {path}\n{content}\n");
            }
        }
        for path in baseline.keys().filter(|path| !files.contains_key(*path)) {
            text += &format!("=== absent, unlike in {baseline_name}: {path}\n");
        }
        assert_snapshot("rendered", name, &text);
    }
}

#[test]
fn openshift() {
    check_renders("openshift", "openshift-none");
}

#[test]
fn kubernetes() {
    check_renders("kubernetes", "kubernetes");
}

#[test]
fn eks() {
    check_renders("eks", "eks");
}

#[test]
fn aks() {
    check_renders("aks", "aks");
}

#[test]
fn every_platform_has_a_render() {
    let configs = inputs("renders");
    for platform in install_config::Field::find("platform").unwrap().children() {
        assert!(
            configs.contains_key(&format!("openshift-{}", platform.name())),
            "{}",
            platform.name()
        );
    }
}

#[test]
fn refusals() {
    for (name, configs) in inputs("refusals") {
        let mut text = String::new();
        for section in configs.split("--- # ").skip(1) {
            let (title, config) = section.split_once('\n').unwrap();
            let (status, messages) = case(config).create();
            text += &format!("=== {title}: exit status {status}\n{messages}\n");
        }
        assert_snapshot("refused", &name, &text);
    }
}
