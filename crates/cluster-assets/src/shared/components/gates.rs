//! Works out which feature gates are on, and refuses one that is on without a gate that it needs.

use super::{
    names::{self, Version},
    settings::Settings,
};
use asset_graph::Diagnostic;
use serde_json::Value;

/// Returns whether `gate` is known to be off, given the map `gates` of those that the user sets.
pub(super) fn is_off(gates: &Value, gate: &str, version: Version) -> bool {
    match gates[gate].as_bool() {
        Some(is_on) => !is_on,
        None => !sets_many(gates) && names::is_listed("gate-off-by-default", gate, version),
    }
}

/// Returns whether `gates` changes the default of a whole group of gates.
fn sets_many(gates: &Value) -> bool {
    gates["AllAlpha"] == true || gates["AllBeta"].is_boolean()
}

/// Returns an error for each gate that is on while one that it needs is off. `name` is the setting
/// that holds the gates.
pub(crate) fn unmet_needs(settings: &Settings, name: &str, version: Version) -> Vec<Diagnostic> {
    let gates = settings.get(name);
    let mut errors = Vec::new();
    for gate in names::all("gate-needs", version) {
        let is_on = gates[gate] == true || !(sets_many(gates) || is_off(gates, gate, version));
        if !is_on || !names::is_listed("gate-needs", gate, version) {
            continue;
        }
        let needed = names::find("gate-needs", gate).map_or("", |entry| entry.type_name);
        for needed in needed.split('|').filter(|one| is_off(gates, one, version)) {
            let problem = format!("leaves {gate} enabled without {needed}, which {gate} requires");
            let fix = format!("enable {needed}, or disable {gate}");
            errors.extend(settings.error(&[name], &problem, &fix));
        }
    }
    errors
}

#[test]
fn a_gate_needs_others_only_in_the_versions_that_the_table_names() {
    use serde_json::json;
    let count = |gates, minor| {
        let mut settings = Settings::default();
        settings.set("gates", gates, Default::default());
        unmet_needs(&settings, "gates", Version::minor(minor)).len()
    };
    assert_eq!(count(json!({}), 36), 0);
    assert_eq!(count(json!({"GangScheduling": true}), 36), 1);
    assert_eq!(
        count(json!({"GangScheduling": true, "GenericWorkload": true}), 36),
        0
    );
    assert_eq!(count(json!({"GracefulNodeShutdown": false}), 36), 2);
    assert_eq!(count(json!({"GracefulNodeShutdown": false}), 34), 0);
}
