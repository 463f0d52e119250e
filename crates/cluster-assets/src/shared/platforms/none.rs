//! The `none` platform, on which the cluster knows nothing of its infrastructure.

use super::interface::{Info, OpenShift, Platform};

sections! {
    /// The config's `platform.none`, which has no fields.
    struct NoPlatform {}
}
platform!(NoPlatform = "none");

impl Platform for NoPlatform {
    fn info(&self) -> Info {
        Info {
            has_machine_api: false,
            ..Info::named("None")
        }
    }

    fn openshift(&self) -> &dyn OpenShift {
        self
    }
}

impl OpenShift for NoPlatform {}
