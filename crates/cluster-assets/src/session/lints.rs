//! The warnings that need more than the config: the plan, or the files as a run leaves them.

use super::{git::is_in_git, patch_lints};
use crate::{
    distributions::{
        kubernetes::{cni, required, review},
        openshift::{self, bound_key, disk_setup, single_node},
    },
    foundation::plan::Plan,
    shared::{
        manifests::{extra, split::is_without_content},
        nodes::{
            boot_file::size_limit,
            pools::{NodeField, worker_replicas},
        },
        platforms::{assets::missing_facts, machines, registry::platform},
    },
};
use asset_graph::{Diagnostic, Edit, FileReport, Outcome, Store};
use install_config::{Distribution, Lint, PlatformName, Pool};
use std::{borrow::Cow, collections::BTreeSet};
use user_data::contents::Contents;

/// The examples' stand-in for a pull secret: `example:replace-me`.
const PLACEHOLDER_AUTH: &str = "ZXhhbXBsZTpyZXBsYWNlLW1l";
const MAX_SECRETS_NAMED: usize = 4;

/// The config's secrets, less an example's placeholder.
pub(super) fn without_placeholder(secrets: &[String]) -> Vec<String> {
    secrets
        .iter()
        .filter(|secret| !secret.contains(PLACEHOLDER_AUTH))
        .cloned()
        .collect()
}

fn has_placeholder(plan: &Plan) -> bool {
    let secret = plan.config.pull_secret.as_ref();
    secret.is_some_and(|secret| secret.contains(PLACEHOLDER_AUTH))
}

/// The fields whose secret is written in the config itself, less an example's placeholder.
pub(super) fn real_secrets(plan: &Plan, mut inline: Vec<String>) -> Vec<String> {
    inline.retain(|field| field != "pullSecret" || !has_placeholder(plan));
    inline
}

/// `inline` holds the fields whose secret is written in the config itself.
pub(super) fn of_secrets(plan: &Plan, inline: &[String]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if has_placeholder(plan) {
        let warning = Lint::PlaceholderPullSecret.warning(
            "is the example's placeholder",
            "a real cluster needs yours, from console.redhat.com/openshift",
        );
        warnings.push(warning.in_field("pullSecret"));
    }
    if !inline.is_empty() && is_in_git(&plan.dir) {
        for field in inline.iter().take(MAX_SECRETS_NAMED) {
            let warning = Lint::InlineSecret.warning(
                "is a secret written inline, so git ignores this file, unless it tracks it already",
                "to commit the file, write \"{file://PATH}\" or \"{env://NAME}\" instead",
            );
            warnings.push(warning.in_field(field));
        }
    }
    warnings
}

pub(crate) fn of_outcome(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if let Some(folder) = plan.pki_if_read() {
        warnings.extend(folder.warnings.clone());
    }
    for path in &outcome.skipped {
        warnings.push(skipped_file(path));
    }
    let limit = size_limit(&plan.config);
    for file in &outcome.files {
        let found = [
            layout_lost(file),
            empty_file(file),
            secret_deleted(plan, file),
            edit_not_in_git(file),
            single_node::too_large(plan, file),
            image_not_in_region(plan, file),
            edit_misses_hosts(plan, file),
            limit.and_then(|limit| too_large(plan, file, limit)),
        ];
        warnings.extend(
            found
                .into_iter()
                .flatten()
                .map(|warning| warning.in_file(&file.path)),
        );
    }
    warnings.extend(key_from_secrets(plan, outcome));
    warnings.extend(encrypted_manifests(plan, outcome));
    warnings.extend(patch_lints::of_outcome(plan, outcome));
    warnings.extend(replaced_files(plan, outcome));
    warnings.extend(no_machine_sets(plan, outcome));
    warnings.extend(mirrored_tag(plan));
    warnings.extend(empty_manifests(plan, outcome));
    if plan.is_openshift() && !plan.targets.is_empty() {
        warnings.extend(missing_facts(plan));
        warnings.extend(machines::warnings(plan));
        warnings.extend(disk_setup::warnings(&plan.config));
        warnings.extend(openshift::review::issuer_without_key(plan, outcome));
    }
    if plan.is(Distribution::Kubernetes) && !plan.targets.is_empty() {
        warnings.extend(review::warnings(plan, outcome));
        warnings.extend(required::errors(&plan.config, outcome));
        warnings.extend(cni::warnings(plan, outcome));
        warnings.extend(manifests_of_another(plan));
    }
    warnings
}

fn empty_manifests(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    let warning =
        Lint::EmptyManifest.warning("holds no object", "fetch or write it again, or delete it");
    let mut warnings = Vec::new();
    for path in extra::empty_sources(plan) {
        warnings.push(warning.clone().in_file(path.display()));
    }
    for (path, bytes) in outcome.added_files().iter() {
        let folder = path.split('/').next().unwrap_or(path);
        if plan.manifest_folders().contains(&folder) && is_without_content(bytes) {
            warnings.push(warning.clone().in_file(path));
        }
    }
    warnings
}

/// Of a pool's hosts, those that differ from the pool in more than their values are looked at.
fn replaced_files(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for pool in plan.config.pools_and_variants() {
        let Some(own) = pool
            .node
            .user_data
            .as_deref()
            .and_then(|own| Contents::of(own).ok())
        else {
            continue;
        };
        let host = pool
            .hosts
            .iter()
            .find(|host| host.node.is_none() || pool.hosts.len() == 1);
        let stems = [
            format!("user-data/{}.", pool.name),
            "user-data/init.".into(),
            format!("hosts/{}.", host.map_or("", |host| &host.name)),
        ];
        let is_control_plane = plan
            .config
            .control_plane
            .iter()
            .any(|own| own.name == pool.name);
        let is_shared = matches!(pool, Cow::Borrowed(_));
        let stems = stems
            .iter()
            .zip([is_shared, is_shared && is_control_plane, true])
            .filter(|(_, applies)| *applies);
        let mut replaced = BTreeSet::new();
        for (stem, _) in stems {
            let start = outcome.files.partition_point(|file| file.path < *stem);
            let file = outcome
                .files
                .get(start)
                .filter(|file| file.path.starts_with(stem));
            let all = file
                .and_then(|file| Contents::of(file.generated()?).ok())
                .unwrap_or_default();
            for (path, entry) in own.files.iter().filter(|(path, _)| path.starts_with('/')) {
                replaced.extend(
                    all.files
                        .get(path)
                        .filter(|last| last.content != entry.content)
                        .map(|_| path),
                );
            }
        }
        for path in replaced {
            let warning = Lint::OwnFileReplaced.warning(
                format!("writes {path}, which a generated file replaces"),
                "choose another path, or remove the setting from which that file is made",
            );
            warnings.push(warning.in_field(NodeField::of(&plan.config, &pool).below("userData")));
        }
    }
    warnings.dedup_by(|a, b| a.problem == b.problem);
    warnings
}

fn manifests_of_another(plan: &Plan) -> Option<Diagnostic> {
    if plan.founds_with_kubeadm() {
        return None;
    }
    plan.dir.join("manifests").read_dir().ok()?.next()?.ok()?;
    let problem = "is skipped: workers that join an existing cluster apply no manifests";
    let warning = Lint::SkippedFile.warning(problem, "apply them with kubectl, and move them away");
    Some(warning.in_file("manifests"))
}

fn skipped_file(path: &str) -> Diagnostic {
    let problem = "is skipped: only .yaml, .yml and .json files that are not hidden are shipped, \
                   and no sub-folders";
    Lint::SkippedFile
        .warning(problem, "rename it, or move it away")
        .in_file(path)
}

fn layout_lost(file: &FileReport) -> Option<Diagnostic> {
    if !file.loses_layout() {
        return None;
    }
    Some(Lint::LayoutLost.warning(
        "the merge keeps your values but not all of your layout and comments",
        "copy them from state/backup/ after the run",
    ))
}

fn empty_file(file: &FileReport) -> Option<Diagnostic> {
    file.was_blank().then(|| {
        Lint::EmptyFile.warning(
            "is empty, as a power cut can leave it, so it is generated again",
            "to leave a manifest out, delete its file",
        )
    })
}

fn secret_deleted(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !file.is_newly_deleted() || !file.is_secret() || !is_in_git(&plan.dir) {
        return None;
    }
    let fix = format!("if `git clean` took it, run: installer reset {}", file.path);
    Some(Lint::SecretDeleted.warning("is gone, so the cluster will not get it", fix))
}

fn key_from_secrets(plan: &Plan, outcome: &Outcome) -> Option<Diagnostic> {
    outcome
        .identity()
        .find(|(name, _)| *name == bound_key::NAME)?;
    if plan.dir.join(bound_key::PATH).exists() {
        return None;
    }
    let fix = format!("to ship none, run: installer rotate {}", bound_key::NAME);
    let warning =
        Lint::KeyFromSecrets.warning("is absent, so its copy in the secrets is shipped", fix);
    Some(warning.in_file(bound_key::PATH))
}

fn encrypted_manifests(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for path in &outcome.added {
        if plan.is(Distribution::Aks) && outcome.added_files().is_secret(path) {
            let problem = "is encrypted, and on AKS it is you who applies manifests/";
            let fix = "move it away, and apply it with: sops decrypt FILE | kubectl apply -f -";
            warnings.push(Lint::EncryptedManifest.warning(problem, fix).in_file(path));
        }
    }
    warnings
}

pub(super) fn of_store(plan: &Plan, store: &Store) -> Option<Diagnostic> {
    if store.encrypts_secrets() && store.has_plain_secrets() {
        let warning = Lint::PlainSecretsLeft.warning(
            "is not encrypted",
            "commit it only after `installer create` has encrypted it",
        );
        return Some(warning.in_file(store.secrets_path().display()));
    }
    const PLAIN: &str = "state/secrets.json";
    let is_left =
        store.secrets_path().ends_with("state/secrets.sops.json") && plan.dir.join(PLAIN).is_file();
    let problem = "holds keys in plain text, and is not used beside state/secrets.sops.json";
    let fix = "run `installer encrypt`, which removes it, after an encrypted backup if it differs";
    is_left.then(|| Lint::PlainSecretsLeft.warning(problem, fix).in_file(PLAIN))
}

fn edit_not_in_git(file: &FileReport) -> Option<Diagnostic> {
    if file.edit != Edit::Edited || !file.is_secret() || file.result().is_none() {
        return None;
    }
    let problem = "is edited, but it holds a secret, so git must not carry the edit";
    Some(Lint::EditNotInGit.warning(
        problem,
        "make the change in the config, or back the file up",
    ))
}

fn edit_misses_hosts(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    let (name, _) = file.path.strip_prefix("user-data/")?.split_once('.')?;
    let pool = plan.config.pools().find(|pool| pool.name == name)?;
    if file.edit != Edit::Edited || pool.hosts.is_empty() {
        return None;
    }
    Some(Lint::EditMissesHosts.warning(
        "the edit does not reach its pool's files in hosts/",
        "use node.userData, which reaches them all",
    ))
}

fn too_large(plan: &Plan, file: &FileReport, (limit, whose): (usize, &str)) -> Option<Diagnostic> {
    let size = file.size()?;
    let (folder, _) = file.path.split_once('/')?;
    // A shell script is run by hand, on a machine that has already booted.
    let is_user_data =
        ["user-data", "hosts", "pointers"].contains(&folder) && !file.path.ends_with(".sh");
    if size <= limit || !is_user_data || !file.is_settled() {
        return None;
    }
    let can_have_pointer = file.path.ends_with(".ign") && folder != "pointers";
    let fix = if !can_have_pointer {
        "apply large manifests with kubectl instead; or serve the file, boot from an #include of its URL, and add user-data-too-large to `allow`"
    } else if plan.config.pointer_url.is_none() {
        "set pointerURL, and boot from pointers/"
    } else {
        return None;
    };
    let problem = format!("is {size} bytes, over the limit of {limit} for user-data on {whose}");
    Some(Lint::UserDataTooLarge.error(problem, fix))
}

/// One file stands for all of the Machines.
fn image_not_in_region(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !plan.config.is_on(PlatformName::Aws) || !file.path.ends_with("_master-machines-0.yaml") {
        return None;
    }
    let copy = format!(
        "-ami-{}\n",
        plan.config.platform.section["region"].as_str()?
    );
    let problem =
        "boots from an image named INFRA_ID-ami-REGION, since the release has none in this region";
    String::from_utf8_lossy(file.result()?)
        .contains(&copy)
        .then(|| {
            Lint::ImageNotInRegion.warning(problem, "copy one there under that name, or set amiID")
        })
}

fn no_machine_sets(plan: &Plan, outcome: &Outcome) -> Option<Diagnostic> {
    let has_own = outcome
        .added
        .iter()
        .any(|path| path.contains("_worker-machineset-"));
    if has_own || machines::are_written(plan) {
        return None;
    }
    let workers = worker_replicas(&plan.config);
    let has_machine_api =
        plan.is_openshift() && platform(&plan.config).ok()?.info().has_machine_api;
    if !has_machine_api || plan.targets.is_empty() {
        return None;
    } else if workers == 0 {
        let has_settings = |pool: &&Pool| {
            pool.platform
                .as_object()
                .is_some_and(|platforms| !platforms.is_empty())
        };
        let pool = plan.config.pools().find(has_settings)?;
        let problem = format!(
            "is not set, so no Machines are written, and the platform settings of the pool {} shape nothing",
            pool.name
        );
        let fix = "give the machines these settings yourself, or on a cloud set machineAPI: true";
        return Some(
            Lint::NoMachineSets
                .warning(problem, fix)
                .in_field("machineAPI"),
        );
    }
    let problem = "no Machines or MachineSets are written, unlike with openshift-install";
    let warning = Lint::NoMachineSets.warning(
        problem,
        format!("provision the {workers} workers yourself, or on a cloud set machineAPI: true"),
    );
    Some(warning.in_field("compute"))
}

fn mirrored_tag(plan: &Plan) -> Option<Diagnostic> {
    let image = plan.overrides.release_image(Some(&plan.config));
    if !plan.is_openshift() || image.contains('@') {
        return None;
    }
    let index = plan.config.mirrors().position(|entry| {
        let rest = image.strip_prefix(&entry.source);
        !entry.mirrors.is_empty() && rest.is_some_and(|rest| rest.starts_with([':', '/']))
    })?;
    let list = if plan.config.image_digest_sources.is_empty() {
        "imageContentSources"
    } else {
        "imageDigestSources"
    };
    let problem = format!("the release {image} is a tag, so a mirror must hold that tag too");
    let fix = "to name it by its digest, run: installer pin";
    Some(
        Lint::MirroredTag
            .warning(problem, fix)
            .in_field(format!("{list}[{index}].source")),
    )
}
