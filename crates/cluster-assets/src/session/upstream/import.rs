//! Takes over a directory in which openshift-install has run.

use super::{
    identity,
    state::{BOOTSTRAP, State},
};
use crate::{
    foundation::targets::Target,
    session::{
        cluster::{KUBECONFIG, authorities, joined},
        options::{Choices, Heritage, Listener, Options},
        run::{Created, Session},
        setup,
    },
    shared::platforms::facts,
};
use asset_graph::{Access, Diagnostic, Edit, Error, FileReport, Prefer, Result, Store, read_plain};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Context, FILE_NAME};
use serde_json::{Value, json};
use std::{collections::BTreeSet, path::Path};

/// Annotations that each program words in its own way, and that steer nothing.
const NOTES: [&str; 4] = [
    "kubernetes.io/description",
    "openshift.io/description",
    "auth.openshift.io/certificate-not-after",
    "auth.openshift.io/certificate-not-before",
];

/// Takes the config, the identity and the edits from openshift-install's state file, which is left
/// as it is. All of that is one commit.
pub fn import(options: &Options, listener: &dyn Listener) -> Result<Created> {
    let dir = &options.dir;
    let state = State::read(dir)?;
    let target = if state.has_ignition() {
        Target::UserData
    } else {
        Target::Manifests
    };
    let mut store = setup::open_store(options, Access::Write)?;
    if store.has_identity() && store.was_interrupted() {
        store.recover()?;
        return Session::open(options, Access::Write, target.into(), listener)?
            .create(&Choices::default());
    }
    setup::require_no_identity(&store)?;
    let identity = identity::of(&state)?;
    let keeps_config = setup::has_config(dir)?;
    store.supply(consumed_files(&state, options, keeps_config)?)?;

    let mut deleted = Vec::new();
    for path in state.manifests.keys() {
        if store.content(path)?.is_none() {
            deleted.push(path.clone());
        }
    }
    let router_ca = router_ca(&store, |certificate| {
        identity.values().any(|own| *own == json!(certificate))
    })?;
    let mut heritage = Heritage {
        identity,
        deleted,
        router_ca,
        taken_over: BTreeSet::new(),
    };
    let mut choices = Choices {
        prefer: Some(Prefer::Mine),
        heritage: Some(heritage.clone()),
        ..Choices::default()
    };
    let session = Session::with_store(store, options, Access::Write, target.into(), listener)?;
    if keeps_config {
        check_same_cluster(&state, &session)?;
    }
    let outcome = session.dry_run(&choices)?;
    let not_edits = outcome.files.iter().filter(|file| is_no_edit(file));
    choices.reset = not_edits.map(|file| file.path.clone()).collect();
    heritage.taken_over = outcome.files.iter().map(|file| file.path.clone()).collect();
    choices.heritage = Some(heritage);
    session.create(&choices)
}

/// The inputs that openshift-install has removed from the directory. The config comes last, so
/// that an interrupted import leaves none whose other files are missing.
fn consumed_files(
    state: &State,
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

/// `pull-secret.json`, or a name with a number if that file holds something else.
fn pull_secret_name(dir: &Path, secret: &[u8]) -> Result<String> {
    let mut name = String::from("pull-secret.json");
    let mut number = 1;
    while read_plain(&dir.join(&name))?.is_some_and(|own| own.trim_ascii() != secret.trim_ascii()) {
        number += 1;
        name = format!("pull-secret-{number}.json");
    }
    Ok(name)
}

/// A config that is already there is the user's own text, and is kept if it means what the state's does.
fn check_same_cluster(state: &State, session: &Session) -> Result<()> {
    let ours = session.plan().config();
    let refuse =
        |problem: &str, fix: &str| Err(Diagnostic::error(problem, fix).in_file(FILE_NAME).into());
    if ours.is_installed() {
        return refuse(
            "has installed: true, which would leave bootstrap.ign unmanaged",
            "add that line after the import",
        );
    }
    let mut context = Context::new(Path::new("."));
    context.environment = &|_| None;
    context.allow_fips = true;
    let loaded = install_config::load(state.config(state.pull_secret())?.as_bytes(), &context);
    let theirs = loaded.config.ok_or(Error::Refused(loaded.errors))?;
    let releases = theirs.release.as_ref().zip(ours.release.as_ref());
    let mut fields = Vec::new();
    for (field, value) in theirs.values.as_object().into_iter().flatten() {
        let is_same = match field.as_str() {
            "release" => releases.is_some_and(|(theirs, ours)| theirs.version == ours.version),
            "releaseImage" => {
                releases.is_some_and(|(theirs, ours)| theirs.image == ours.image || ours.is_pinned)
            }
            _ => is_within(value, &ours.values[field]),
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
            "is not what openshift-install ran with, in {}",
            fields.join(", ")
        ),
        "make it so, or move it away to have the state's own written; change it after the import",
    )
}

/// Ours may have fields that openshift-install does not know.
fn is_within(theirs: &Value, ours: &Value) -> bool {
    match (theirs, ours) {
        (Value::Object(fields), _) => fields
            .iter()
            .all(|(key, value)| is_within(value, &ours[key])),
        (Value::Array(theirs), Value::Array(ours)) => {
            theirs.len() == ours.len() && theirs.iter().zip(ours).all(|(a, b)| is_within(a, b))
        }
        (Value::String(theirs), Value::String(ours)) => theirs.trim() == ours.trim(),
        (Value::Bool(false), Value::Null) => true,
        _ => theirs == ours,
    }
}

/// What `wait-for install-complete` has added to the kubeconfig.
fn router_ca(store: &Store, is_ours: impl Fn(&pki::Certificate) -> bool) -> Result<String> {
    let kubeconfig = parsed(&store.content(KUBECONFIG)?.unwrap_or_default());
    let mut others = Vec::new();
    for certificate in authorities(&kubeconfig[0]["clusters"][0]) {
        if !is_ours(&certificate) && !others.contains(&certificate) {
            others.push(certificate);
        }
    }
    Ok(joined(&others))
}

/// The bootstrap host's scripts are each program's own. Elsewhere only the values count.
fn is_no_edit(file: &FileReport) -> bool {
    let (Some(theirs), Some(ours)) = (file.on_disk(), file.generated()) else {
        return false;
    };
    let is_alike = || {
        Some(meaning(parsed(theirs))).filter(|own| !own.is_null()) == Some(meaning(parsed(ours)))
    };
    file.edit == Edit::Edited && (file.path == BOOTSTRAP || !has_comment(theirs) && is_alike())
}

fn has_comment(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes)
        .lines()
        .any(|line| line.starts_with('#') || line.contains(" #"))
}

/// A list of documents, or null.
fn parsed(bytes: &[u8]) -> Value {
    yaml::decode(bytes)
        .and_then(|text| yaml::documents(&text))
        .ok()
        .into()
}

/// Without the nulls and empty sections that Go writes, and with embedded documents parsed.
fn meaning(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let fields = fields
                .into_iter()
                .filter(|(key, _)| !NOTES.contains(&key.as_str()));
            let fields = fields.map(|(key, value)| (key, meaning(value)));
            Value::Object(
                fields
                    .filter(|(_, value)| !value.is_null() && *value != json!({}))
                    .collect(),
            )
        }
        Value::Array(items) => items.into_iter().map(meaning).collect(),
        Value::String(text) => embedded_document(&text).map_or(text.into(), meaning),
        other => other,
    }
}

fn embedded_document(text: &str) -> Option<Value> {
    let decoded = BASE64_STANDARD.decode(text).unwrap_or(text.into());
    // Go leaves a blanked password as an empty string.
    let decoded = String::from_utf8(decoded)
        .ok()?
        .replace(": \"\"\n", ":\n")
        .into_bytes();
    let document = parsed(&decoded);
    (document[0].is_object() && !has_comment(&decoded)).then_some(document)
}
