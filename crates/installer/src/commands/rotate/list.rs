//! `rotate --list`: prints a table of the names that `rotate` accepts.

use crate::{
    cli::Global,
    failure::Result,
    terminal::{self, Terminal},
    workspace,
};
use cluster_assets::{Access, Options, Rotatable, SecretKind, Session, Target};
use jiff::Timestamp;

pub(super) fn run(global: &Global) -> Result {
    let options = Options {
        allow_missing_secrets: true,
        ..workspace::options(global)
    };
    let session = Session::open(&options, Access::Read, Target::Manifests.into(), &Terminal)?;
    let secrets = session.rotatable()?;
    let now = session.plan().now;
    let mut rows = vec![["NAME", "KIND", "EXPIRES"].map(String::from)];
    rows.extend(secrets.iter().map(|secret| {
        [
            secret.name.clone(),
            kind(secret.kind).into(),
            expiry(secret, now),
        ]
    }));
    let [names, kinds] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let lines = rows
        .iter()
        .map(|[name, kind, expiry]| format!("{name:names$}  {kind:kinds$}  {expiry}\n"));
    terminal::print(String::from_iter(lines))?;
    if !asset_graph::exists(&global.dir.join("state/lock.json"))? {
        tracing::info!(
            "Nothing has been generated here yet, so there is nothing to rotate. Run `installer create user-data` first."
        );
    }
    let locked = Vec::from_iter(
        secrets
            .iter()
            .filter(|secret| secret.is_locked)
            .map(|secret| secret.name.as_str()),
    );
    if !locked.is_empty() {
        tracing::info!(
            "The cluster is installed, so these cannot be rotated: {}.",
            locked.join(", ")
        );
    }
    Ok(())
}

fn kind(kind: SecretKind) -> &'static str {
    match kind {
        SecretKind::Ca => "CA",
        SecretKind::CaInFolder => "CA in pki.folder",
        SecretKind::Certificate => "certificate",
        SecretKind::Key => "key",
        SecretKind::Password => "password",
        SecretKind::Token => "token",
        SecretKind::Id => "ID",
    }
}

/// Returns the cell that says when a secret's certificate expires.
fn expiry(secret: &Rotatable, now: Timestamp) -> String {
    match (secret.expires, secret.kind) {
        (Some(time), _) if time < now => format!("{time:.0} (expired)"),
        (Some(time), _) => format!("{time:.0}"),
        (None, SecretKind::Ca | SecretKind::Certificate) => "not in the secrets file".into(),
        (None, _) => "-".into(),
    }
}
