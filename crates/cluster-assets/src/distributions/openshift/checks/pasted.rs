//! Checks the cluster settings that the machine config operator pastes, without quoting, into the
//! nodes' shell scripts, systemd units and environment files.

use super::{cluster_settings, operator_paths::has_vips, will_bootstrap};
use crate::{
    foundation::json::{at, text},
    shared::checks::{RunResult, check_content},
};
use asset_graph::Diagnostic;
use install_config::Lint;

/// The characters, besides white space, that a shell interprets in an assignment.
const SHELL: &str = "\\\"'`$&;|<>()";
/// The characters, besides white space, that a shell or a unit's `ExecStart` interprets.
const SHELL_OR_UNIT: &str = "\\\"'`$&;|<>()%";
/// The character that systemd interprets inside a value of an environment file.
const ENVIRONMENT_FILE: &str = "\\";

check_content!(pasted_values, if will_bootstrap);

/// Returns an error for each setting that would break the file into which it is pasted.
fn pasted_values(result: &RunResult) -> Vec<Diagnostic> {
    const ENCODE: &str = "percent-encode it in both spec and status, such as %27 for '";
    const REMOVE: &str = "remove that character";
    // Only the script that sets up DNS for the virtual addresses has the proxy's variables in it.
    let in_proxy = if has_vips(result) {
        SHELL
    } else {
        ENVIRONMENT_FILE
    };
    let settings = [
        ("Proxy", "/status/httpProxy", in_proxy, ENCODE),
        ("Proxy", "/status/httpsProxy", in_proxy, ENCODE),
        ("Proxy", "/status/noProxy", in_proxy, REMOVE),
        ("DNS", "/spec/baseDomain", SHELL_OR_UNIT, REMOVE),
        ("Network", "/spec/networkType", SHELL_OR_UNIT, REMOVE),
    ];
    let errors = settings
        .into_iter()
        .filter_map(|(kind, pointer, special, fix)| {
            let manifest = cluster_settings(result, kind)?;
            let breaks = |letter: char| {
                special.contains(letter)
                    || letter.is_control()
                    || letter == ' ' && special != ENVIRONMENT_FILE
            };
            let problem = "contains a space or a special character, and the machine config \
                operator inserts this value unquoted into the nodes' scripts and units";
            text(at(&manifest.value, pointer))
                .contains(breaks)
                .then(|| manifest.error_at(Lint::BootstrapWouldFail, pointer, problem, fix))
        });
    errors.collect()
}
