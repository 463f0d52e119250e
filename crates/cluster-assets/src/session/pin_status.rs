//! Compares a running OpenShift cluster with `release.json` and with the files that machines boot
//! from, to tell what must be done before a new machine can join.

use crate::{
    distributions::openshift::{pointer, role_ignition::role_paths},
    foundation::plan::Plan,
};
use asset_graph::{Action, FileReport, Outcome};
use install_config::{ClusterPin, OsImageStream, Release};
use jiff::Timestamp;
use pki::Details;
use std::collections::BTreeSet;
use user_data::ignition;

/// How the directory differs from its running OpenShift cluster.
pub struct PinStatus {
    /// The differences for which a new machine would fail, or get an outdated boot image, until
    /// `pin --from-cluster` has recorded them. Each is a phrase.
    pub reasons: Vec<String>,
    /// The other differences that a pin would record. A new machine boots in spite of them.
    pub notes: Vec<String>,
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

        let (mut reasons, mut notes) = (Vec::new(), Vec::new());
        if let Some(own) = &own_authorities {
            let added = names_of_others(&live_authorities, own);
            reasons.extend(added.map(|name| format!("the cluster has a new CA, {name}")));
            let removed = names_of_others(own, &live_authorities);
            notes.extend(removed.map(|name| format!("the cluster no longer has the CA {name}")));
        }
        if own_version != live.ignition_version {
            let difference = format!(
                "the cluster uses Ignition version {}, but this directory uses {own_version}",
                live.ignition_version
            );
            // Ignition reads every earlier version of spec 3.
            let own_minor = plan.cluster_pin().and_then(ClusterPin::ignition_minor);
            if own_minor > live.ignition_minor() {
                reasons.push(difference);
            } else {
                notes.push(difference);
            }
        }
        if let Some(own) = plan.config.release.as_ref().map(Release::current) {
            reasons.extend(release_difference(own, version, image));
            reasons.extend(stream_difference(own, live));
        }

        let paths = |is_listed: &dyn Fn(&FileReport) -> bool| {
            let listed = known.iter().filter(|file| is_listed(file));
            listed.map(|file| file.path.clone()).collect()
        };
        // The server's certificate is from the newest CA, which has replaced the others.
        let newest = live_authorities.iter().max_by_key(|ca| ca.not_after);
        Self {
            reasons,
            notes,
            stale_files: paths(&is_stale),
            edited_files: paths(&|file| newest.is_some_and(|ca| lacks_ca(file, ca))),
            has_compared_files: !files.is_empty() && known.len() == files.len(),
            authorities: live_authorities
                .into_iter()
                .map(|details| (name(&details), details.not_after))
                .collect(),
        }
    }

    /// Returns whether nothing is known to stand in the way of a new machine.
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

/// Returns whether the CA `wanted` is generated into `file`, and would still be missing
/// from it after a rerun. A host's file counts only if it was edited itself.
fn lacks_ca(file: &FileReport, wanted: &Details) -> bool {
    let (Some(generated), Some(result)) = (file.generated(), file.result()) else {
        return false;
    };
    if generated == result || file.action() == Action::Conflict {
        return false;
    }
    has_key(&authorities_in(generated), wanted) && !has_key(&authorities_in(result), wanted)
}

fn authorities_in(file: &[u8]) -> Vec<Details> {
    pointer::parse(file).map_or(Vec::new(), |config| pointer::authorities(&config))
}

/// Returns whether one of `authorities` has the key of `wanted`. A CA that was renewed with its key
/// still verifies the same certificates.
fn has_key(authorities: &[Details], wanted: &Details) -> bool {
    authorities.iter().any(|ca| ca.key_hash == wanted.key_hash)
}

/// Returns the name of each of `authorities` that is not among `known`.
fn names_of_others(authorities: &[Details], known: &[Details]) -> impl Iterator<Item = String> {
    authorities
        .iter()
        .filter(|ca| !has_key(known, ca))
        .map(name)
}

/// Returns a phrase if the directory's boot images are not of the stream that the workers run.
fn stream_difference(own: &Release, live: &ClusterPin) -> Option<String> {
    let running = live.os_image_stream.as_deref()?;
    let recorded = own
        .cluster
        .as_ref()
        .and_then(|pin| pin.os_image_stream.as_deref());
    let wanted = own.wanted_os_stream().unwrap_or(OsImageStream::Rhel9);
    (recorded.unwrap_or(wanted.name()) != running)
        .then(|| format!("the cluster's workers have the OS image stream {running}"))
}

/// Returns a phrase if the directory's release is not the cluster's. The images are compared only
/// by digest, since one image has a name at each mirror.
fn release_difference(own: &Release, version: &str, image: &str) -> Option<String> {
    if own.version != version {
        return Some(format!(
            "the cluster runs {version}, but this directory is for {}",
            own.version
        ));
    }
    let ((_, own_digest), (_, digest)) = own.image.split_once('@').zip(image.split_once('@'))?;
    (own_digest != digest)
        .then(|| format!("the cluster runs a different release image of {version}: {image}"))
}

/// Returns a CA's name, without any character that could control a terminal.
fn name(ca: &Details) -> String {
    let name = match ca.common_name.as_str() {
        "" => &ca.subject,
        common_name => common_name,
    };
    name.replace(char::is_control, " ")
}
