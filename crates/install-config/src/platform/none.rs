use super::common::interface::{PlatformRules, Support};
use crate::draft::Draft;

pub(super) struct NoPlatform;

impl PlatformRules for NoPlatform {
    fn name(&self) -> &'static str {
        "none"
    }

    fn support(&self) -> Support {
        Support::UNMANAGED
    }

    fn capabilities(&self, _: &Draft) -> &'static [&'static str] {
        &[]
    }
}
