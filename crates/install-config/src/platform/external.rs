//! The rules for `platform.external`, on which the user supplies the cloud controller.

use super::common::interface::{PlatformRules, Support};
use crate::{
    config::{openshift::Capability, platform::PlatformName},
    draft::Draft,
};

/// The validation rules for `platform.external`.
pub(super) struct External;

impl PlatformRules for External {
    fn name(&self) -> PlatformName {
        PlatformName::External
    }

    fn support(&self) -> Support {
        Support::UNMANAGED
    }

    fn capabilities(&self, draft: &Draft) -> &'static [Capability] {
        if draft.has("platform.external.cloudControllerManager") {
            &[
                Capability::CloudCredential,
                Capability::CloudControllerManager,
            ]
        } else {
            &[Capability::CloudCredential]
        }
    }

    fn refuses_single_node(&self, draft: &Draft) -> Option<&'static str> {
        (!draft.has("bootstrapInPlace.installationDisk"))
            .then_some("add bootstrapInPlace.installationDisk, or use platform none")
    }
}
