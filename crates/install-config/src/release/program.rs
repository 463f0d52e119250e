//! The defaults that the program's own name and processor give under the name `openshift-install`.
//! Each build of that tool is for one release and one architecture, so its users name neither.

use crate::config::pool::Architecture;
use regex_lite::Regex;

/// The release and the architecture to use for OpenShift if the install directory names none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ProgramDefaults {
    /// The version in the program's name, such as `4.20.8`.
    pub release: Option<String>,
    /// Whether the program's name says that it is OKD's, as `openshift-install-okd` does.
    pub names_okd: bool,
    /// The architecture of a pool that names none.
    pub architecture: Architecture,
}

impl ProgramDefaults {
    /// Returns the defaults of this build when it runs under the file name `name`, such as
    /// `openshift-install-4.20.8`.
    pub fn of_program(name: &str) -> Self {
        Self {
            release: version_in(name).map(String::from),
            names_okd: name.contains("okd") || name.contains("scos"),
            architecture: from_rust_name(std::env::consts::ARCH),
        }
    }
}

/// Returns the first version of OpenShift or OKD in a file name. Other words in the name, such as
/// `linux`, are not part of it.
fn version_in(name: &str) -> Option<&str> {
    const NUMBER: &str = "(?:0|[1-9][0-9]{0,2})";
    const NUMBERED: &str = r"(?:okd-scos|okd-scos\.ec|ec|rc)\.[0-9]{1,4}";
    const DATED: &str = r"0\.[-a-z0-9]{1,30}(?:-[0-9]{2,6}){4}";
    let version = format!(r"[4-9]\.{NUMBER}(?:\.{NUMBER}(?:-(?:{NUMBERED}|{DATED}))?)?");
    let pattern = Regex::new(&format!(r"[^0-9.]\.?({version})(?:[^0-9]|$)")).ok()?;
    let found = pattern.captures(name)?.get(1)?;
    Some(found.as_str())
}

/// Returns the architecture that Rust calls `name`, or the default if OpenShift does not run on it.
fn from_rust_name(name: &str) -> Architecture {
    match name {
        "powerpc64" => Architecture::Ppc64le,
        other => Architecture::from_linux_name(other).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_found_in_the_names_that_people_give() {
        for (suffix, version) in [
            ("", None),
            ("-fips", None),
            ("-x86_64", None),
            ("-14.2", None),
            ("-1.4.20", None),
            ("-4.20.8", Some("4.20.8")),
            ("-4.20", Some("4.20")),
            ("4.19.12", Some("4.19.12")),
            (".4.19.12", Some("4.19.12")),
            ("_v4.18.3", Some("4.18.3")),
            ("-linux-5.0.1-x86_64", Some("5.0.1")),
            ("-4.20.8-linux.bin", Some("4.20.8")),
            (
                "-4.20.0-0.nightly-2025-10-01-123456",
                Some("4.20.0-0.nightly-2025-10-01-123456"),
            ),
            ("-4.22.0-rc.3", Some("4.22.0-rc.3")),
            ("-4.21.0-okd-scos.11", Some("4.21.0-okd-scos.11")),
            ("-5.0.0-okd-scos.ec.7", Some("5.0.0-okd-scos.ec.7")),
        ] {
            let name = format!("openshift-install{suffix}");
            assert_eq!(version_in(&name), version, "{name}");
        }
    }

    #[test]
    fn each_of_rusts_architectures_has_openshifts_name() {
        let names = ["x86_64", "aarch64", "powerpc64", "s390x", "riscv64"];
        assert_eq!(
            names.map(|name| from_rust_name(name).name()),
            ["amd64", "arm64", "ppc64le", "s390x", "amd64"]
        );
    }
}
