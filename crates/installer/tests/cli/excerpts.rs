//! The lines of the config that errors and warnings quote.

use crate::support::*;

/// Returns the errors for a Kubernetes config that ends with the lines in `more`.
fn errors(more: &str) -> String {
    Dir::kubernetes(more).refuses(3, "validate", &[])
}

#[test]
fn a_quoted_line_is_whole_or_marked_as_cut() {
    let host = "compute:\n- name: worker\n  hosts:\n  - name: w-0\n    addresses: ";
    for (addresses, quoted) in [
        ("[192.0.2.21]", "addresses: [192.0.2.21]\n"),
        ("[192.0.2.21] # canary", "addresses: [192.0.2.21]\n"),
        (
            "[192.0.2.21, 192.0.2.22/24]",
            "addresses: [192.0.2.21, ...\n",
        ),
    ] {
        let message = errors(&format!("{host}{addresses}"));
        assert!(message.contains(quoted), "{message}");
        assert!(message.contains("has 1 error;"), "{message}");
    }
    let message = errors(&format!("compute: [{{{}replicas: many}}]", " ".repeat(200)));
    assert!(message.contains("| ...  "), "{message}");
}

#[test]
fn values_that_cannot_be_secret_are_not_starred() {
    for config in [
        "controlPlane:\n  name: master\n   replicas: 3",
        "compute:\n- name: worker\n replicas: 3",
    ] {
        let message = errors(config);
        assert!(message.contains("replicas: 3"), "{message}");
    }
}

#[test]
fn no_secret_on_the_quoted_line_is_shown() {
    for config in [
        "compute: [{node: {bootstrapToken: canary, os: bad}}]",
        "compute: [{node: {os: bad, bootstrapToken: canary}}]",
        "compute: [{pasword: canary, replicas: many, token: canary}]",
        "compute: [{pasword: 54321, replicas: many}]",
        "compute: [{replicas: many}] # canary",
        "compute: [{replicas: many, password: canary]",
        "compute:\n- node:\n    os: flatcar\n     bootstrapToken: canary",
        "compute:\n- node:\n    userData: |\n        a: b\n      name: canary",
        "patches:\n- merge:\n    a: b\n     name: canary",
        "baseDomain2: a\n password: canary",
    ] {
        let message = errors(config);
        assert!(
            !message.contains("canary") && !message.contains("54321"),
            "{message}"
        );
    }
}

#[test]
fn a_value_that_would_be_only_stars_is_not_quoted() {
    let message = errors("compute:\n- name: worker\n  node:\n    bootstrapToken: canary");
    assert!(message.contains("install-config.yaml:8: "), "{message}");
    assert!(
        !message.contains('*') && !message.contains("canary"),
        "{message}"
    );
}
