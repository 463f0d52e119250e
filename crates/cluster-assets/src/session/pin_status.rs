//! Compares a running OpenShift cluster with `release.json` and with the files that machines boot
//! from, to tell what must be done before a new machine can join.

use crate::{
    distributions::openshift::{pointer, role_ignition::role_paths},
    foundation::plan::Plan,
};
use asset_graph::{Action, FileReport, Outcome};
use install_config::{ClusterPin, Release};
use jiff::Timestamp;
use pki::Details;
use std::collections::BTreeSet;
use user_data::ignition;

/// How the directory differs from its running OpenShift cluster.
pub struct PinStatus {
    /// The differences that `pin --from-cluster` would record, each as a phrase.
    pub reasons: Vec<String>,
    /// The paths of the boot files that are missing, or that the next `create` gives another CA or
    /// Ignition version.
    pub stale_files: Vec<String>,
    /// The paths of the boot files in which an edit has removed the CA.
    pub edited_files: Vec<String>,
    /// Whether the boot files could be compared. They cannot if a rerun would fail, or in a clone
    /// without the secrets.
    pub has_compared_files: bool,
    /// The name and the expiry of each CA in the cluster's pointer config.
    pub authorities: Vec<(String, Timestamp)>,
}

impl PinStatus {
    /// Compares the directory with a cluster that runs `version` from `image`, and gives `live` to
    /// its new machines. `outcome` is what a rerun would do.
    pub fn of(
        plan: &Plan,
        outcome: &Outcome,
        version: &str,
        image: &str,
        live: &ClusterPin,
    ) -> Self {
        let live_authorities = Details::all_in(live.bundle().as_bytes());
        let files = boot_files(plan, outcome);
        let known = Vec::from_iter(files.iter().filter(|file| file.action() != Action::Unknown));
        let (own_authorities, own_version) = match plan.cluster_pin() {
            Some(pin) => (
                Some(Details::all_in(pin.bundle().as_bytes())),
                pin.ignition_version.as_str(),
            ),
            None => {
                let worker = known.iter().find(|file| file.path == "worker.ign");
                let generated = worker.and_then(|file| file.generated());
                (generated.map(authorities_in), ignition::VERSION)
            }
        };

        let mut reasons = Vec::new();
        if let Some(own) = &own_authorities {
            reasons.extend(ca_differences(own, &live_authorities));
        }
        if own_version != live.ignition_version {
            reasons.push(format!(
                "the cluster's Ignition version is {}, and the directory's is {own_version}",
                live.ignition_version
            ));
        }
        let release = plan.config.release.as_ref();
        reasons.extend(release.and_then(|own| release_difference(own, version, image)));
        if let Some(stream) = live.os_stream()
            && release.is_some_and(|own| own.wanted_os_stream() != Some(stream))
        {
            reasons.push(format!(
                "the cluster's workers have the OS image stream {stream}"
            ));
        }

        let paths = |is_listed: &dyn Fn(&FileReport) -> bool| {
            let listed = known.iter().filter(|file| is_listed(file));
            listed.map(|file| file.path.clone()).collect()
        };
        let wanted = own_authorities.unwrap_or_default();
        Self {
            reasons,
            stale_files: paths(&is_stale),
            edited_files: paths(&|file| lacks_a_ca(file, &wanted)),
            has_compared_files: !files.is_empty() && known.len() == files.len(),
            authorities: live_authorities
                .into_iter()
                .map(|details| (name(&details), details.not_after))
                .collect(),
        }
    }

    /// Returns whether nothing is known to differ.
    pub fn is_up_to_date(&self) -> bool {
        self.reasons.is_empty() && self.stale_files.is_empty() && self.edited_files.is_empty()
    }
}

/// Returns the roles' Ignition files, and those of the pools' hosts.
fn boot_files<'a>(plan: &Plan, outcome: &'a Outcome) -> Vec<&'a FileReport> {
    let hosts = plan.config.pools().flat_map(|pool| &pool.hosts);
    let mut paths = BTreeSet::from_iter(role_paths(plan));
    paths.extend(hosts.map(|host| format!("hosts/{}.ign", host.name)));
    let files = outcome.files.iter();
    files.filter(|file| paths.contains(&file.path)).collect()
}

/// Returns whether a rerun would create `file`, or would change its CAs or its Ignition version.
fn is_stale(file: &FileReport) -> bool {
    let settings = |bytes| {
        let config = pointer::parse(bytes)?;
        let security = config["ignition"]["security"].clone();
        Some((pointer::version(&config).to_owned(), security))
    };
    match file.action() {
        Action::Create | Action::Conflict => true,
        Action::Update | Action::Merge => {
            file.on_disk().and_then(settings) != file.result().and_then(settings)
        }
        Action::None | Action::Remove | Action::Unknown => false,
    }
}

/// Returns whether one of the CAs `wanted` is generated into `file`, and would still be missing
/// from it after a rerun. A host's file counts only if it was edited itself.
fn lacks_a_ca(file: &FileReport, wanted: &[Details]) -> bool {
    let (Some(generated), Some(result)) = (file.generated(), file.result()) else {
        return false;
    };
    if generated == result || file.action() == Action::Conflict {
        return false;
    }
    let (generated, result) = (authorities_in(generated), authorities_in(result));
    wanted
        .iter()
        .any(|ca| has_key(&generated, ca) && !has_key(&result, ca))
}

fn authorities_in(file: &[u8]) -> Vec<Details> {
    pointer::parse(file).map_or(Vec::new(), |config| pointer::authorities(&config))
}

/// Returns whether one of `authorities` has the key of `wanted`. A CA that was renewed with its key
/// still verifies the same certificates.
fn has_key(authorities: &[Details], wanted: &Details) -> bool {
    authorities.iter().any(|ca| ca.key_hash == wanted.key_hash)
}

/// Returns a phrase for each CA that only the directory (`own`) or only the cluster (`live`) has.
fn ca_differences(own: &[Details], live: &[Details]) -> Vec<String> {
    let added = live.iter().filter(|ca| !has_key(own, ca));
    let removed = own.iter().filter(|ca| !has_key(live, ca));
    added
        .map(|ca| format!("the cluster has a new CA, {}", name(ca)))
        .chain(removed.map(|ca| format!("the cluster no longer has the CA {}", name(ca))))
        .collect()
}

/// Returns a phrase if the directory's release is not the cluster's. The images are compared only
/// by digest, since one image has a name at each mirror.
fn release_difference(own: &Release, version: &str, image: &str) -> Option<String> {
    if own.version != version {
        return Some(format!(
            "the cluster runs {version}, and the directory is for {}",
            own.version
        ));
    }
    let ((_, own_digest), (_, digest)) = own.image.split_once('@').zip(image.split_once('@'))?;
    (own_digest != digest).then(|| format!("the cluster runs another image of {version}, {image}"))
}

/// Returns a CA's name, without any character that could control a terminal.
fn name(ca: &Details) -> String {
    let name = match ca.common_name.as_str() {
        "" => &ca.subject,
        common_name => common_name,
    };
    name.replace(char::is_control, " ")
}
