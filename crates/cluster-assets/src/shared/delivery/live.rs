//! Writes `delivery/live.ign`: one Ignition config for CoreOS's live ISO, which installs whichever
//! host boots it.

use super::{
    host_files::{InPlace, host_files, in_place},
    live_system::{self, Cluster, ClusterMark, live_hosts},
    machines::{machines, wants},
};
use crate::{
    foundation::{
        groups::{BOOT_FILES, USER_DATA},
        inputs::InstallConfig,
        plan::Plan,
    },
    shared::checks::{RunResult, check, check_content},
};
use asset_graph::{Diagnostic, Files, Group, Result, register};
use install_config::{Config, Lint, Output};
use user_data::live_iso::{CAPACITY, embedded_size};

const PATH: &str = "delivery/live.ign";

asset!(Live = "live", render(
    config: InstallConfig,
    cluster: Cluster,
    boot_files: Group<Files> = |_| Group::named(BOOT_FILES),
    is_in_place: InPlace = in_place,
) -> Files);
register!(USER_DATA, |plan: Plan| wants(&plan.config, Output::Live)
    .then_some(Live));

fn render(
    config: &Config,
    cluster: &ClusterMark,
    boot_files: Vec<&Files>,
    is_in_place: &bool,
) -> Result<Files> {
    let mut files = host_files(config, &boot_files, *is_in_place)?;
    if files.iter().any(|file| file.is_for_live_system) {
        files.retain(|file| file.is_for_live_system);
    }
    let hosts = live_hosts(config, &files)?;
    let is_secret = hosts.iter().any(|host| host.file.is_secret);
    let text = live_system::ignition(config, cluster, &hosts)?;
    Ok(Files::new().with_secret_if(is_secret, PATH, text))
}

check_content!(too_large, if |plan| wants(&plan.config, Output::Live));

/// Returns an error if `live.ign` does not fit in the live ISO.
fn too_large(result: &RunResult) -> Option<Diagnostic> {
    let size = embedded_size(result.file(PATH)?.result()?).ok()?;
    let problem =
        format!("is {size} bytes when compressed, but the live ISO has room for only {CAPACITY}");
    let fix = "use the ipxe output, which has no size limit. Otherwise list fewer hosts, or apply \
        large manifests after the install";
    (size > CAPACITY).then(|| Lint::UserDataTooLarge.error(problem, fix).in_file(PATH))
}

check!(workers_of_single_node, if |plan| plan.bootstraps_in_place()
    && wants(&plan.config, Output::Live));

/// Warns that `live.ign` of a single node has no other host, since it runs that node's bootstrap.
fn workers_of_single_node(result: &RunResult) -> Option<Diagnostic> {
    let worker = machines(&result.plan.config).nth(1)?;
    let problem = format!(
        "installs only the single node that bootstraps in place, not {}",
        worker.host.name
    );
    let fix = "after the cluster is installed, run `installer create` again and build a second ISO";
    Some(Lint::IncompleteOutput.warning(problem, fix).in_file(PATH))
}

check!(single_node_without_bootstrap, if |plan| {
    let config = &plan.config;
    let installs = wants(config, Output::Live) || wants(config, Output::Ipxe);
    let is_single_node = config.bootstrap_in_place.installation_disk.is_some()
        && config.bootstrap_host.is_none();
    installs && is_single_node && plan.targets.has_boot_files() && !config.is_installed()
});

/// Returns an error if a single node would be installed from a file that waits for a bootstrap
/// host, although the config has none.
fn single_node_without_bootstrap(result: &RunResult) -> Option<Diagnostic> {
    let error = Lint::IncompleteOutput.error(
        "would install a node that waits for a bootstrap host, but the config has no bootstrap \
         host",
        "run `installer create single-node-ignition-config`, or add bootstrapHost",
    );
    (!result.plan.bootstraps_in_place()).then(|| error.in_field("outputs"))
}
