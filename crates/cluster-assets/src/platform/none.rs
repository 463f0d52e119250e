use super::{Provider, Registered};
use install_config::Config;

pub(super) struct NoPlatform;
asset_graph::inventory::submit!(Registered(&NoPlatform));

impl Provider for NoPlatform {
    fn name(&self) -> &'static str {
        "none"
    }

    fn platform_type(&self) -> &'static str {
        "None"
    }

    fn has_machine_api(&self) -> bool {
        false
    }

    fn has_controller_manager(&self, _: &Config) -> bool {
        false
    }
}
