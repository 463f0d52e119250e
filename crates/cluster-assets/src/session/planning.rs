//! From a plan to what the engine needs: the graph, and what guards the identity.

use super::{git::Holders, history};
use crate::foundation::{
    identity::{ClusterId, IdentityPath, RandomInfraId, algorithm},
    pki_folder,
    plan::Plan,
    targets::Target,
};
use asset_graph::{Asset, Diagnostic, Graph, Request, Result, exclude_from_git, inherit_owner};
use install_config::Distribution;
use jiff::Timestamp;
use pki::{Algorithm, folder};
use programs::Programs;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// Where secrets are written, now or by a later run or release.
const DENIED: [&str; 7] = [
    "*.ign",
    "auth/*",
    "delivery/*",
    "hosts/*",
    "pointers/*",
    "tls/*",
    "user-data/*",
];

/// The name of the pin that says where the CAs come from.
pub(super) const SOURCE_PIN: &str = "the CAs' source";

/// The name of the pin of one CA in `pki.folder`.
pub(super) fn authority_pin(stem: &str) -> String {
    format!("{stem}.crt in pki.folder")
}

impl Plan {
    /// The assets that the targets need.
    pub fn graph(&self) -> Result<Graph> {
        let groups: Vec<&str> = self.targets.iter().map(Target::group).collect();
        Graph::plan(self, &groups)
    }

    /// What the engine must know of this cluster to guard its identity.
    pub fn request(&self) -> Request {
        let config = &self.config;
        let mut request = Request::default();
        request.owner = BTreeMap::from([
            ("metadata.name".into(), config.name.clone()),
            (
                "baseDomain".into(),
                config.trimmed_base_domain().unwrap_or_default().into(),
            ),
            ("distribution".into(), config.distribution.name().into()),
        ]);
        for IdentityPath(path) in asset_graph::inventory::iter::<IdentityPath> {
            request.foreign.push((*path).into());
        }
        request.foreign.sort();
        request.deny = DENIED.map(String::from).into();
        request.public = Self::public_identity();
        request.overrides = self.overrides.remembered();
        request.remembered = history::to_remember(self);
        if let Some(folder) = self.pki_folder() {
            request.ignore = self.keys_to_ignore(&folder);
        }
        if self.founds_with_kubeadm() && self.targets.contains(Target::UserData) {
            request.pins = self.pki_pins();
        }
        request
    }

    /// The names of the parts of the identity that are no secret.
    pub(super) fn public_identity() -> Vec<String> {
        vec![ClusterId.name(), RandomInfraId.name()]
    }

    /// The keys of a PKI folder, as paths below the install directory, if it lies there.
    pub fn keys_to_ignore(&self, folder: &Path) -> Vec<String> {
        match real_path(folder).strip_prefix(real_path(&self.dir)) {
            Ok(inside) if !inside.starts_with("..") => folder::key_files()
                .map(String::from)
                .chain(pki_folder::keys_in(folder))
                .map(|key| inside.join(key).display().to_string())
                .collect(),
            _ => Vec::new(),
        }
    }

    fn pki_pins(&self) -> BTreeMap<String, String> {
        let source = if self.config.pki_folder().is_some() {
            "pki.folder"
        } else {
            "the secrets file"
        };
        let mut pins = BTreeMap::from([
            (
                "pki.keyAlgorithm".into(),
                self.config.key_algorithm().to_string(),
            ),
            (SOURCE_PIN.into(), source.into()),
        ]);
        let Some(Ok(checked)) = self.checked_pki() else {
            return pins;
        };
        for ((_, stem), (certificate, _)) in
            folder::AUTHORITIES.iter().zip(&checked.pki.authorities)
        {
            // A CA that is renewed with the same name and key is the same CA.
            if let Ok(details) = certificate.details() {
                pins.insert(
                    authority_pin(stem),
                    format!("{}, key {}", details.subject, &details.key_hash[..32]),
                );
            }
        }
        pins
    }

    /// What to do after a run, in a sentence.
    pub fn next_step(&self) -> &'static str {
        if self.targets.contains(Target::SingleNode) && !self.config.is_installed() {
            return "embed bootstrap-in-place-for-live-iso.ign, or the node's own file in hosts/, with `coreos-installer iso ignition embed`, and boot the ISO once.";
        }
        if self.targets.has_boot_files() {
            return self.how_to_boot();
        }
        match self.config.distribution {
            Distribution::Eks => "EKS nodes need no manifests; run `installer create user-data`.",
            Distribution::Openshift => {
                "edit or add to manifests/ and openshift/, then run \
                 `installer create ignition-configs`."
            }
            Distribution::Kubernetes if self.founds_with_kubeadm() => {
                "edit kubeadm/, add a CNI to manifests/, then run `installer create user-data`."
            }
            _ => "run `installer create user-data`.",
        }
    }

    fn how_to_boot(&self) -> &'static str {
        let has_hosts = self
            .config
            .control_plane
            .as_ref()
            .is_some_and(|pool| !pool.hosts.is_empty());
        let only_joins = self.is(Distribution::Kubernetes) && !self.founds_with_kubeadm();
        if self.config.is_installed() || only_joins {
            return "boot each new machine from its pool's file, or from its own if it is a listed host.";
        }
        match self.config.distribution {
            Distribution::Openshift if has_hosts => {
                "boot each host from its file in hosts/, and other machines from bootstrap.ign, master.ign or worker.ign; \
                 log in with auth/kubeconfig."
            }
            Distribution::Openshift => {
                "boot one machine from bootstrap.ign and the others from master.ign and \
                 worker.ign; log in with auth/kubeconfig."
            }
            Distribution::Kubernetes if has_hosts => {
                "boot each host from its file in hosts/, and other machines from their pool's; \
                 log in with auth/kubeconfig."
            }
            Distribution::Kubernetes => {
                "boot exactly one machine from user-data/init.*, and the others from their \
                 pool's file; log in with auth/kubeconfig."
            }
            Distribution::Eks => "give each launch template its user-data/POOL.*.b64.",
            _ => {
                "apply manifests/ to the cluster, then give each machine its file from \
                 user-data/ or hosts/."
            }
        }
    }
}

fn real_path(path: &Path) -> PathBuf {
    asset_graph::real_path(path).unwrap_or(path.into())
}

/// A PKI folder that is complete.
pub struct PkiFolder {
    /// Where it is.
    pub path: PathBuf,
    /// The files that it lacked.
    pub written: Vec<String>,
    /// What is unwise about it. A session gives these to its listener instead.
    pub warnings: Vec<Diagnostic>,
}

/// Writes what is absent from a PKI folder that belongs to no config, and checks the whole.
pub fn create_pki(path: &Path) -> Result<PkiFolder> {
    write_pki(None, path)
}

pub(crate) fn write_pki(plan: Option<&Plan>, path: &Path) -> Result<PkiFolder> {
    let (algorithm, dir, now) = match plan {
        Some(plan) => (algorithm(&plan.config), plan.dir.as_path(), plan.now),
        None => (Algorithm::EcdsaP256, Path::new("."), Timestamp::now()),
    };
    let absent: Vec<&Path> = path
        .ancestors()
        .take_while(|folder| !folder.exists())
        .collect();
    let programs = plan.map_or(Programs::default(), |plan| plan.environment.programs());
    let keys = folder::key_files().map(|key| (real_path(&path.join(key)), true));
    if plan.is_none_or(|plan| plan.keys_to_ignore(path).is_empty()) {
        exclude_from_git(&real_path(path), &keys.collect(), &programs);
    }
    let written = folder::create(path, algorithm, now)
        .map_err(|problem| pki_folder::explain(problem, path, dir))?;
    for folder in absent.into_iter().rev() {
        inherit_owner(folder);
    }
    for name in &written {
        let file = path.join(name);
        inherit_owner(file.parent().unwrap_or(path));
        inherit_owner(&file);
    }
    let mut warnings = pki_folder::check(path, dir, now)?.warnings;
    warnings.extend(Holders::warnings_of_pki(path, &programs));
    Ok(PkiFolder {
        path: path.into(),
        written,
        warnings,
    })
}
