//! Applies the config's JSON Schema to configs, as an editor does.

use std::{fs, path::Path};

/// Returns a function that lists what the schema flags in a YAML text.
fn checker() -> impl Fn(&str) -> Vec<String> {
    let validator = jsonschema::draft7::new(&install_config::json_schema()).unwrap();
    move |text| {
        let config = &yaml::documents(text).unwrap()[0];
        let errors = validator.iter_errors(config);
        errors
            .map(|error| format!("{}: {error}", error.instance_path()))
            .collect()
    }
}

#[test]
fn no_example_or_test_config_is_flagged() {
    let flagged = checker();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for dir in [
        "assets/examples",
        "testdata/snapshots/renders",
        "testdata/e2e",
    ] {
        let mut checked = 0;
        for entry in fs::read_dir(root.join(dir)).unwrap() {
            let mut path = entry.unwrap().path();
            if path.is_dir() {
                path.push(install_config::FILE_NAME);
            }
            if path.exists() {
                let errors = flagged(&fs::read_to_string(&path).unwrap());
                assert!(errors.is_empty(), "{}: {errors:#?}", path.display());
                checked += 1;
            }
        }
        assert!(checked > 0, "{dir}");
    }
}

#[test]
fn no_case_that_the_program_accepts_is_flagged() {
    let flagged = checker();
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../install-config/tests/cases");
    let (mut checked, mut errors) = (0, Vec::new());
    let paths = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|name| name == "yaml")) {
        let text = fs::read_to_string(path).unwrap();
        for (_, case) in yaml::split(&text) {
            if !case.contains("# error:") && !case.contains("unknown key") {
                let title = case.lines().next().unwrap();
                errors.extend(
                    flagged(case)
                        .iter()
                        .map(|error| format!("{title}: {error}")),
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 0 && errors.is_empty(), "{errors:#?}");
}

#[test]
fn partial_configs_references_and_anchors_are_not_flagged() {
    let flagged = checker();
    for text in [
        "compute: [{name: w, node: {os: ubuntu}}]",
        "{extends: base.yaml, distribution: kubernetes, fips: null, baseDomain: null}",
        "{extends: base.yaml, bootstrapHost: {mac: 52-54-00-AB-00-01}}",
        "platform: {vsphere: {failureDomains: [{name: a, zone: b}]}}",
        "{loadBalancerIP: '{env://IP}', publish: '{file://publish}', pointerURL: ''}",
        "{x-lan: &lan {name: a, gateway: 'fd00::1'}, controlPlane: {hosts: [{<<: *lan}]}}",
        "{fips: 'No', networking: {machineNetwork: [{CIDR: 10.0.0.0/16}]}}",
        // An editor may leave the merge key in place.
        "controlPlane: {hosts: [{'<<': {name: a}}]}",
        "{metadata: {name: 123}, release: 4.20, basedomain: example.com.}",
        "networking: {serviceNetwork: ['fd02::/112', '::ffff:192.0.2.0/120']}",
    ] {
        assert_eq!(flagged(text), [""; 0], "{text}");
    }
}

#[test]
fn common_mistakes_are_flagged() {
    let flagged = checker();
    for (text, place) in [
        (
            "controlPlane: {hosts: [{gateway: 192.0.2.1}]}",
            "/controlPlane/hosts/0",
        ),
        (
            "compute: [{hosts: [{name: a, mac: x}]}]",
            "/compute/0/hosts/0/mac",
        ),
        (
            "bootstrapHost: {addresses: [1.2.3]}",
            "/bootstrapHost/addresses/0",
        ),
        (
            "bootstrapHost: {addresses: [192.0.2.1]}",
            "/bootstrapHost/addresses/0",
        ),
        ("loadBalancerIP: 192.0.2.256", "/loadBalancerIP"),
        ("loadBalancerIP: 5", "/loadBalancerIP"),
        ("metadata: {name: My_Cluster}", "/metadata/name"),
        ("proxy: {httpProxy: 'proxy:3128'}", "/proxy/httpProxy"),
        ("publish: Public", "/publish"),
        ("fips: maybe", "/fips"),
        ("patches: [{delete: true}]", "/patches/0"),
        ("controlPlane: {replica: 3}", "/controlPlane"),
        ("{distribution: kubernetes, fips: true}", "/fips"),
        (
            "{distribution: openshift, compute: [{node: {os: ubuntu}}]}",
            "/compute/0/node/os",
        ),
    ] {
        let errors = flagged(text);
        let is_at_place = |error: &String| error.starts_with(&format!("{place}: "));
        assert!(
            errors.len() == 1 && is_at_place(&errors[0]),
            "{text}: {errors:#?}"
        );
    }
}
