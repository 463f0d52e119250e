use super::{Draft, Rules, Traits};

pub(super) struct NoPlatform;

impl Rules for NoPlatform {
    fn name(&self) -> &'static str {
        "none"
    }

    fn traits(&self) -> Traits {
        Traits::UNMANAGED
    }

    fn capabilities(&self, _: &Draft) -> &'static [&'static str] {
        &[]
    }
}
