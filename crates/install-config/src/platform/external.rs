use super::common::interface::{PlatformRules, Support};
use crate::draft::Draft;

pub(super) struct External;

impl PlatformRules for External {
    fn name(&self) -> &'static str {
        "external"
    }

    fn support(&self) -> Support {
        Support::UNMANAGED
    }

    fn capabilities(&self, draft: &Draft) -> &'static [&'static str] {
        if draft.has("platform.external.cloudControllerManager") {
            &["CloudCredential", "CloudControllerManager"]
        } else {
            &["CloudCredential"]
        }
    }

    fn refuses_single_node(&self, draft: &Draft) -> Option<&'static str> {
        (!draft.has("bootstrapInPlace.installationDisk"))
            .then_some("add bootstrapInPlace.installationDisk, or use platform none")
    }
}
