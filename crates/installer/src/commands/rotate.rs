//! `rotate`: replaces some or all of the cluster's stored keys, certificates, tokens and passwords,
//! and says what that means for a running cluster.

use super::create;
use crate::{
    cli::{Global, Rerun},
    failure::Result,
    terminal::{self, Terminal, abridged},
    workspace,
};
use asset_graph::{Access, Action, Outcome, Rotate};
use cluster_assets::{Choices, Options, Session, Target};

/// Replaces the stored keys, certificates or passwords in `names`, such as `root-ca`, and
/// regenerates the files that use them. With no names, it replaces all of them and the cluster's
/// IDs, which makes a new cluster.
pub(super) fn run(global: &Global, names: &[String], dry_run: bool, rerun: &Rerun) -> Result {
    let access = if dry_run { Access::Read } else { Access::Write };
    let options = Options {
        starts_new_cluster: names.is_empty(),
        ..workspace::options(global)
    };
    let session = Session::open(&options, access, Target::Manifests.into(), &Terminal)?;
    let rotate = match names {
        [] => Rotate::All,
        _ => Rotate::Named(names.into()),
    };
    let choices = Choices {
        rotate,
        ..workspace::choices(rerun)
    };
    let taken: Vec<&String> = names
        .iter()
        .filter(|name| session.plan().has_in_pki_folder(name))
        .collect();
    let pki_folder = session.plan().pki_folder();
    let outcome = if dry_run {
        session.dry_run(&choices)?
    } else {
        let created = session.create(&choices)?;
        create::report(&created);
        created.outcome
    };
    if let Some(folder) = &pki_folder {
        tracing::info!(
            "pki.folder ({}) is left alone: its CAs and service-account key are used as they are.",
            folder.display()
        );
    }
    if !taken.is_empty() {
        tracing::info!("Taken from pki.folder: {}.", abridged(&taken, 3));
    }
    let consequence = if !names.is_empty() {
        "Only the files have changed, and nothing is revoked. A running cluster still accepts the old \
         certificates, tokens and passwords until they expire or you remove them there."
    } else if pki_folder.is_some() {
        "Unless you have replaced the CAs in pki.folder, earlier kubeconfigs and control-plane files \
         still open a cluster made from these."
    } else {
        "These files are for a new cluster: they neither join nor log in to one made from the earlier files."
    };
    terminal::print(format!("{}{consequence}\n", report(&outcome, dry_run)))
}

/// Returns a message that lists the keys, certificates and passwords that were replaced, and the
/// files that changed with them. With `dry_run`, it says "would replace".
fn report(outcome: &Outcome, dry_run: bool) -> String {
    let replaced: Vec<&String> = outcome.replaced.keys().collect();
    let changed = outcome
        .files
        .iter()
        .filter(|file| matches!(file.action(), Action::Update | Action::Merge));
    let changed: Vec<&String> = changed.map(|file| &file.path).collect();
    let (replaces, changes) = if dry_run {
        ("Would replace", "would change")
    } else {
        ("Replaced", "changes")
    };
    let mut text = format!(
        "{replaces}: {}\n",
        if replaced.is_empty() {
            "nothing".into()
        } else {
            abridged(&replaced, 12)
        }
    );
    if !changed.is_empty() {
        text += &format!("That {changes} these files: {}\n", abridged(&changed, 20));
    }
    text
}
