//! `rotate`: replaces some or all of the cluster's stored keys, certificates, tokens and passwords,
//! and says what that means for a running cluster.

mod list;

use super::create;
use crate::{
    cli::{self, Global},
    failure::{Failure, Result, Status},
    terminal::{self, Terminal, abridged},
    workspace,
};
use asset_graph::{Access, Action, Outcome, Rotate};
use cluster_assets::{Choices, Options, Plan, Session, Target};

/// Replaces the named keys, certificates or passwords, such as `root-ca`, and regenerates the files
/// that use them. With `--all`, it replaces all of them and the cluster's IDs, which makes a new
/// cluster.
pub(super) fn run(global: &Global, arguments: &cli::rotate::Rotate) -> Result {
    if arguments.list {
        return list::run(global);
    }
    let (names, dry_run) = (arguments.names.as_slice(), arguments.dry_run);
    let access = if dry_run { Access::Read } else { Access::Write };
    let options = Options {
        starts_new_cluster: arguments.all,
        ..workspace::options(global)
    };
    let session = Session::open(&options, access, Target::Manifests.into(), &Terminal)?;
    let rotate = match names {
        [] => Rotate::All,
        _ => Rotate::Named(names.into()),
    };
    // Without a terminal there is no question, since scripts run `rotate --all`.
    if arguments.all && !dry_run && !arguments.yes && terminal::is_interactive() {
        session.check_rotation(&rotate)?;
        confirm_new_cluster(session.plan())?;
    }
    let choices = Choices {
        rotate,
        ..workspace::choices(&arguments.rerun)
    };
    if dry_run {
        return explain(
            session.plan(),
            names,
            &report(&session.dry_run(&choices)?, true),
        );
    }
    let created = session.create(&choices)?;
    let printed = explain(&created.plan, names, &report(&created.outcome, false));
    create::report_after_listing(&created);
    printed
}

/// Asks whether to replace all cluster secrets, and fails unless the answer is yes.
fn confirm_new_cluster(plan: &Plan) -> Result {
    let question = format!(
        "This replaces all keys, certificates, passwords and IDs of the cluster {}.\n\
         The new files will not work with a cluster installed from the current files.\n\
         The current secrets will be backed up. Continue?",
        plan.config().name
    );
    if terminal::confirm(&question)? {
        return Ok(());
    }
    Err(Failure::new(
        Status::Failed,
        "cancelled; nothing was changed",
        "",
    ))
}

/// Prints `report`, and what rotating `names` means for a running cluster. No names stand for all.
fn explain(plan: &Plan, names: &[String], report: &str) -> Result {
    let pki_folder = plan.pki_folder();
    if let Some(folder) = &pki_folder {
        tracing::info!(
            "The CAs and the service-account key in pki.folder ({}) are not replaced.",
            folder.display()
        );
    }
    let taken = Vec::from_iter(names.iter().filter(|name| plan.has_in_pki_folder(name)));
    if !taken.is_empty() {
        tracing::info!("Taken from pki.folder: {}.", abridged(&taken, 3));
    }
    let consequence = if !names.is_empty() {
        "Rotation changes only the files, and nothing is revoked. A running cluster still accepts the \
         old certificates, tokens and passwords until they expire or you remove them from the cluster."
    } else if pki_folder.is_some() {
        "The old kubeconfigs and control-plane files still give access to the new cluster, unless you \
         also replace the CAs in pki.folder."
    } else {
        "The new files are for a new cluster. They cannot join or log in to a cluster that was \
         installed from the old files."
    };
    terminal::print(format!("{report}{consequence}\n"))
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
        ("Would replace", "Files that would change")
    } else {
        ("Replaced", "Changed files")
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
        text += &format!("{changes}: {}\n", abridged(&changed, 20));
    }
    text
}
