//! OpenShift's version numbers, and what the tag of a release image says about its version.

use crate::{config::pool::Architecture, image_name, syntax::matches_pattern};
use std::fmt;

/// The architecture name of a multi-architecture release image.
pub(crate) const MULTI: &str = "multi";

/// The repository of OpenShift's published release images.
pub(crate) const OPENSHIFT_REPOSITORY: &str = "quay.io/openshift-release-dev/ocp-release";
/// The repository of OKD's published release images.
pub(crate) const OKD_REPOSITORY: &str = "quay.io/okd/scos-release";

/// The first two numbers of an OpenShift version, such as 4.21.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Minor(pub(super) u32, pub(super) u32);

impl Minor {
    /// Returns the first two numbers of `version`, or `None` if it is not a version of OpenShift.
    pub(crate) fn of(version: &str) -> Option<Self> {
        if !matches_pattern!(
            version,
            r"[4-9]\.(0|[1-9][0-9]{0,2})(\.(0|[1-9][0-9]{0,3})(-[-.0-9A-Za-z]{1,80})?)?"
        ) {
            return None;
        }
        let mut numbers = version.split('.').flat_map(str::parse);
        Some(Self(numbers.next()?, numbers.next()?))
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

/// Returns whether the OpenShift version `version` satisfies `asked`: they are equal, or `asked` is
/// its minor version, as `4.21` is of `4.21.3`.
pub(crate) fn version_matches(asked: &str, version: &str) -> bool {
    asked == version || Minor::of(version).is_some_and(|minor| minor.to_string() == asked)
}

/// Returns `version` with a patch number. A minor version alone stands for its first stable release.
pub(crate) fn full_version(version: &str) -> String {
    match version {
        // 4.18.0 never reached the stable channel.
        "4.18" => "4.18.1".into(),
        minor if minor.matches('.').count() == 1 => format!("{minor}.0"),
        full => full.into(),
    }
}

/// The version and the architecture in a release image's tag, such as `4.21.0-x86_64`. Each is
/// `None` if the tag does not name it.
#[derive(Default)]
pub(crate) struct Tag<'a> {
    pub(crate) version: Option<&'a str>,
    pub(crate) architecture: Option<&'static str>,
}

impl<'a> Tag<'a> {
    /// Parses the tag of an image reference, such as `4.21.0-x86_64`.
    pub(crate) fn of(image: &'a str) -> Self {
        let (_, Some(tag), _) = image_name::split(image) else {
            return Self::default();
        };
        let (mut version, mut architecture) = (tag.trim_start_matches('v'), None);
        let suffixes = Architecture::ALL.map(|known| (known.linux_name(), known.name()));
        for (suffix, name) in suffixes.into_iter().chain([(MULTI, MULTI)]) {
            if let Some(rest) = version.strip_suffix(&format!("-{suffix}")) {
                (version, architecture) = (rest, Some(name));
            }
        }
        Self {
            version: Minor::of(version).map(|_| version),
            architecture,
        }
    }
}

/// Returns the reference of the official release image on quay.io for an OpenShift or OKD version.
/// `architecture` is ignored for OKD, whose tags name none.
pub(crate) fn published_image(version: &str, architecture: &str) -> String {
    if version.contains("okd") {
        return format!("{OKD_REPOSITORY}:{version}");
    }
    let suffix = match architecture {
        MULTI => MULTI,
        name => name
            .parse::<Architecture>()
            .unwrap_or_default()
            .linux_name(),
    };
    format!("{OPENSHIFT_REPOSITORY}:{version}-{suffix}")
}
