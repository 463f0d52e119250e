//! The registry of supported platforms. Each platform adds itself with the `platform!` macro.

use super::{facts::FactToAsk, interface::Platform};
use crate::foundation::environment::Environment;
use asset_graph::{Error, Result, inventory};
use install_config::{Config, Distribution};
use serde_json::{Value, json};

/// A supported platform's entry in the registry: its name, and how to read its config section.
pub(super) struct Registration {
    /// The platform's key below `platform` in the config.
    pub(super) name: &'static str,
    /// Reads the platform's section of the config into its struct.
    pub(super) read: fn(&Value) -> Result<Box<dyn Platform>>,
}
inventory::collect!(Registration);

/// Registers a platform: `platform!(Aws = "aws")` makes the config's `platform.aws` deserialize
/// into `Aws`. It also adds a test that each field of the struct is a known config field.
macro_rules! platform {
    ($type:ty = $name:literal) => {
        asset_graph::inventory::submit!(crate::shared::platforms::registry::Registration {
            name: $name,
            read: |section| {
                let platform: $type = crate::foundation::sections::read_section(section)?;
                Ok(Box::new(platform))
            },
        });

        #[test]
        fn every_field_is_a_row_of_the_field_table() {
            crate::foundation::sections::assert_in_table::<$type>(concat!("platform.", $name));
        }
    };
}

/// Returns the [`Platform`] that the config selects. For EKS and AKS it is always the platform
/// called `none`, since nodes that join an existing cluster need nothing platform-specific.
pub(crate) fn platform(config: &Config) -> Result<Box<dyn Platform>> {
    match config.distribution {
        Distribution::Openshift | Distribution::Kubernetes => {
            (find(config.platform.name.name())?.read)(&config.platform.section)
        }
        Distribution::Eks | Distribution::Aks => (find("none")?.read)(&json!({})),
    }
}

fn find(name: &str) -> Result<&'static Registration> {
    let found = inventory::iter::<Registration>().find(|platform| platform.name == name);
    found.ok_or_else(|| {
        Error::failed(format!(
            "the platform {name} can be validated, but generating files for it is not supported"
        ))
    })
}

#[test]
fn every_platform_of_the_field_table_is_registered() {
    for field in install_config::Field::find("platform").unwrap().children() {
        let name = field
            .same_as()
            .unwrap_or(field.path)
            .trim_start_matches("platform.");
        assert!(find(name).is_ok(), "{name}");
    }
}

/// Lists the platform facts that `create install-config` asks for.
pub fn facts_to_ask(config: &Config, environment: &Environment) -> Result<Vec<FactToAsk>> {
    if matches!(config.distribution, Distribution::Eks | Distribution::Aks) {
        return Ok(Vec::new());
    }
    let facts = platform(config)?.facts(config)?.into_iter();
    Ok(Vec::from_iter(
        facts.filter_map(|fact| fact.into_question(environment)),
    ))
}
