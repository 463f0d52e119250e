//! The rules for `platform.none`, which has no fields.

use super::common::interface::{PlatformRules, Support};
use crate::{
    config::{openshift::Capability, platform::PlatformName},
    draft::Draft,
};

/// The validation rules for `platform.none`, which integrates with no infrastructure.
pub(super) struct NoPlatform;

impl PlatformRules for NoPlatform {
    fn name(&self) -> PlatformName {
        PlatformName::None
    }

    fn support(&self) -> Support {
        Support::UNMANAGED
    }

    fn capabilities(&self, _: &Draft) -> &'static [Capability] {
        &[]
    }
}
