//! `import`: takes over a directory in which openshift-install has run.

use super::{
    comparison::{documents, is_equivalent, is_subset},
    identity,
    imported::ImportedState,
    state::{BOOTSTRAP, UpstreamState},
};
use crate::{
    foundation::targets::Target,
    session::{
        config::has_config,
        create::Created,
        kubeconfig,
        open::Session,
        options::{Choices, Listener, Options},
    },
    shared::platforms::facts,
};
use asset_graph::{
    Access, Diagnostic, Edit, Error, FileReport, Prefer, Result, Store, read_regular_file,
};
use install_config::{Context, FILE_NAME, Lint};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

/// Converts a directory in which openshift-install has run into an install directory of this
/// program, keeping the config, the keys and IDs, and the user's edits. Everything is written in
/// one transaction. openshift-install's state file is left as it is.
pub fn import(options: &Options, listener: &dyn Listener) -> Result<Created> {
    let dir = &options.dir;
    let state = UpstreamState::read(dir)?;
    let target = if state.has_ignition() {
        Target::UserData
    } else {
        Target::Manifests
    };
    let mut store = options.open_store(Access::Write)?;
    if store.has_identity() && store.was_interrupted() {
        store.recover()?;
        return Session::open(options, Access::Write, target.into(), listener)?
            .create(&Choices::default());
    }
    require_no_identity(&store)?;
    let identity = identity::of(&state)?;
    let keeps_config = has_config(dir)?;
    store.supply(consumed_files(&state, options, keeps_config)?)?;

    let mut deleted = Vec::new();
    for path in state.manifests.keys() {
        if store.content(path)?.is_none() {
            deleted.push(path.clone());
        }
    }
    let imported = ImportedState {
        router_ca: router_ca(&store, &identity)?,
        identity,
        deleted,
        taken_over: BTreeSet::new(),
    };
    let mut session = Session::with_store(
        store,
        options,
        Access::Write,
        target.into(),
        Some(imported),
        listener,
    )?;
    if keeps_config {
        require_same_cluster(&state, &session)?;
    }

    // A first pass shows which of openshift-install's files this program generates too, and which
    // of those differ without being edited.
    let mut choices = Choices {
        prefer: Some(Prefer::Mine),
        ..Choices::default()
    };
    let outcome = session.dry_run(&choices)?;
    let not_edits = outcome.files.iter().filter(|file| only_looks_edited(file));
    choices.reset = not_edits.map(|file| file.path.clone()).collect();
    if let Some(imported) = &mut session.imported {
        imported.taken_over = outcome.files.iter().map(|file| file.path.clone()).collect();
    }
    session.create(&choices)
}

/// Fails if this program already has keys and IDs stored for the directory, since an import would
/// replace them.
fn require_no_identity(store: &Store) -> Result<()> {
    if !store.has_identity() {
        return Ok(());
    }
    let problem =
        "this directory already has cluster secrets from installer, and they are never overwritten";
    let fix = "there is nothing to import here. To import again, copy openshift-install's files \
        to an empty directory";
    Err(Diagnostic::error(problem, fix).named("identity").into())
}

/// Returns the paths and contents of the input files to recreate from openshift-install's state:
/// manifests, `platform-facts.yaml` and, unless `keeps_config`, the pull secret and the config. The
/// config comes last, so that an interrupted import never leaves a config without the files that it
/// refers to.
fn consumed_files(
    state: &UpstreamState,
    options: &Options,
    keeps_config: bool,
) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    if state.has_ignition() {
        files.extend(state.consumed_manifests()?);
    }
    if let Some(text) = state.facts()?.filter(|_| options.facts.is_none()) {
        files.push((facts::FILE_NAME.into(), text.into()));
    }
    if !keeps_config {
        let secret = format!("{}\n", state.pull_secret().trim());
        let name = pull_secret_name(&options.dir, secret.as_bytes())?;
        let config = state.config(&format!("{{file://{name}}}"))?;
        files.extend([(name, secret.into()), (FILE_NAME.into(), config.into())]);
    }
    Ok(files)
}

/// Returns the file name for the pull secret: `pull-secret.json`, or a numbered name if that file
/// holds something else.
fn pull_secret_name(dir: &Path, secret: &[u8]) -> Result<String> {
    let mut name = String::from("pull-secret.json");
    let mut number = 1;
    while read_regular_file(&dir.join(&name))?
        .is_some_and(|content| content.trim_ascii() != secret.trim_ascii())
    {
        number += 1;
        name = format!("pull-secret-{number}.json");
    }
    Ok(name)
}

/// Fails unless the directory's `install-config.yaml` agrees with the config in openshift-install's
/// state file, and lacks `installed: true`. The import keeps the user's file, so the two must
/// match.
fn require_same_cluster(state: &UpstreamState, session: &Session) -> Result<()> {
    let config = session.plan().config();
    let refuse =
        |problem: &str, fix: &str| Err(Diagnostic::error(problem, fix).in_file(FILE_NAME).into());
    if config.is_installed() {
        return refuse(
            "has `installed: true`, so installer would not manage the imported bootstrap.ign",
            "remove that line, and add it back after the import",
        );
    }
    let context = Context {
        environment: &|_| None,
        allow_fips: true,
        // The session has judged the config already, with what the user allows.
        allowed: Lint::ALL.into(),
        ..Context::new(Path::new("."))
    };
    let loaded = install_config::load(state.config(state.pull_secret())?.as_bytes(), &context);
    let upstream = loaded.config.ok_or(Error::Refused(loaded.errors))?;
    let releases = upstream.release.as_ref().zip(config.release.as_ref());
    let mut fields = Vec::new();
    for (field, value) in upstream.values.as_object().into_iter().flatten() {
        let is_same = match field.as_str() {
            "release" => {
                releases.is_some_and(|(upstream, config)| upstream.version == config.version)
            }
            "releaseImage" => releases.is_some_and(|(upstream, config)| {
                upstream.image == config.image || config.is_pinned
            }),
            _ => is_subset(value, &config.values[field]),
        };
        if !is_same {
            fields.push(if field.starts_with("release") {
                format!("{field}: {value}")
            } else {
                field.clone()
            });
        }
    }
    if fields.is_empty() {
        return Ok(());
    }
    refuse(
        &format!(
            "differs from the config that openshift-install used, in these fields: {}",
            fields.join(", ")
        ),
        "restore those values, or move the file elsewhere so that the import restores it from \
         openshift-install's state. Make your changes after the import",
    )
}

/// Returns, as PEM, the ingress router's CAs that `wait-for install-complete` has added to the
/// kubeconfig: all those that are not in `identity`, the cluster's own keys and certificates.
/// `None` if there are none.
fn router_ca(store: &Store, identity: &BTreeMap<String, Value>) -> Result<Option<String>> {
    let parsed = store
        .content(kubeconfig::PATH)?
        .and_then(|bytes| documents(&bytes));
    let mut added = Vec::new();
    for ca in parsed
        .iter()
        .flatten()
        .take(1)
        .flat_map(kubeconfig::trusted_cas)
    {
        if !identity.values().any(|entry| *entry == json!(ca)) && !added.contains(&ca) {
            added.push(ca);
        }
    }
    Ok((!added.is_empty()).then(|| kubeconfig::to_pem(&added)))
}

/// Whether a file differs from this program's version only because openshift-install wrote it, and
/// not through a user's edit. Any difference in `bootstrap.ign` counts as such, since each program
/// has its own scripts for the bootstrap host.
fn only_looks_edited(file: &FileReport) -> bool {
    let (Some(on_disk), Some(generated)) = (file.on_disk(), file.generated()) else {
        return false;
    };
    file.edit == Edit::Edited && (file.path == BOOTSTRAP || is_equivalent(on_disk, generated))
}
