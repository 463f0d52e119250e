//! Turns the libraries' errors into an exit status and messages that say what to do.

use crate::text;
use asset_graph::{Conflict, ConflictingValue, Diagnostic, Error, Guard};
use remote::cluster::{self, Kind};
use std::collections::BTreeSet;

/// The result of a command.
pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

/// The exit statuses of a command that fails. Scripts depend on the numbers.
#[derive(Clone, Copy)]
pub(crate) enum Status {
    /// A failure that is not caused by the user's input, such as an I/O error.
    Failed = 1,
    /// The command line is wrong.
    Usage = 2,
    /// The config or another input is wrong.
    Invalid = 3,
    /// The user's edit to a generated file conflicts with a change that the generator now makes.
    Conflict = 4,
    /// The wait for the cluster's bootstrap failed or timed out.
    Bootstrap = 5,
    /// The wait for the cluster's installation failed or timed out.
    Install = 6,
    /// OpenShift's cluster operators were still changing when the wait for them timed out.
    OperatorsUnstable = 7,
    /// A signal, such as Ctrl-C, ended the wait for the cluster.
    Interrupted = 8,
    /// `status --exit-code` or `diff --exit-code` found something out of date.
    Stale = 9,
}

/// The error of a failed command: its exit status, and the messages to print.
pub(crate) struct Failure {
    pub(crate) status: Status,
    /// The errors to print. The list is empty if the command has printed them itself.
    pub(crate) faults: Vec<Diagnostic>,
}

impl Failure {
    pub(crate) fn new(status: Status, problem: impl ToString, fix: impl ToString) -> Self {
        Self {
            status,
            faults: vec![Diagnostic::error(problem, fix)],
        }
    }

    /// Returns a failure with no message, for a command whose output explains the exit status.
    pub(crate) fn silent(status: Status) -> Self {
        Self {
            status,
            faults: Vec::new(),
        }
    }

    /// Combines `errors` into one failure with the exit status of the first, or returns `None` if
    /// there are none. Repeated messages are listed once, since one cause may stop several assets.
    pub(crate) fn of_all(errors: Vec<Error>) -> Option<Self> {
        let mut failures = errors.into_iter().map(Self::from);
        let mut all = failures.next()?;
        all.faults
            .extend(failures.flat_map(|failure| failure.faults));
        let mut seen = BTreeSet::new();
        all.faults.retain(|fault| seen.insert(fault.sentence()));
        Some(all)
    }
}

impl From<Diagnostic> for Failure {
    fn from(fault: Diagnostic) -> Self {
        Self {
            status: Status::Invalid,
            faults: vec![fault],
        }
    }
}

impl From<cluster::Error> for Failure {
    fn from(error: cluster::Error) -> Self {
        let status = match error.kind {
            Kind::Bootstrap => Status::Bootstrap,
            Kind::Install => Status::Install,
            Kind::OperatorsUnstable => Status::OperatorsUnstable,
            Kind::Interrupted => Status::Interrupted,
            Kind::Usage => Status::Usage,
            Kind::Refused => Status::Invalid,
            Kind::Setup | Kind::Failed => Status::Failed,
        };
        Self::new(status, error.problem, error.fix)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(faults) => Self {
                status: Status::Invalid,
                faults,
            },
            Error::Guard(guard) => Diagnostic::error(&guard, fix_for(&guard))
                .named("identity")
                .into(),
            Error::Conflicts(conflicts) => Self {
                status: Status::Conflict,
                faults: conflicts.iter().map(conflict).collect(),
            },
            other => Self {
                status: Status::Failed,
                faults: vec![Diagnostic::error(other, "").named("failure")],
            },
        }
    }
}

/// Returns the error for a file in which the user's edits conflict with newly generated changes.
fn conflict(conflict: &Conflict) -> Diagnostic {
    let mut problem =
        "your edits conflict with the newly generated file, so nothing was written".to_owned();
    for value in &conflict.values {
        problem += &format!("\n  {}", value.place);
        problem.extend(
            labelled_sides(value)
                .iter()
                .map(|line| format!("\n    {line}")),
        );
    }
    let reset = asset_graph::reset_command(&conflict.path);
    let fix = format!(
        "to keep your values, repeat the command with `--prefer mine`. To take the generated values, \
         use `--prefer generated`. For any other value, edit the file and then use `--prefer mine`. \
         To discard all your edits to this file, run `{reset}`. Discarded edits are backed up."
    );
    Diagnostic::error(problem, fix)
        .named("conflict")
        .in_file(&conflict.path)
}

/// Returns the lines that show the `base`, `yours` and `generated` versions of a conflicting value.
pub(crate) fn labelled_sides(value: &ConflictingValue<String>) -> Vec<String> {
    let Some(sides) = &value.sides else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    for (mut label, side) in [
        ("base:", &sides.base),
        ("yours:", &sides.mine),
        ("generated:", &sides.new),
    ] {
        for line in side.as_deref().unwrap_or("(absent)").split('\n') {
            lines.push(format!("{label:<10} {}", text::printable(line)));
            label = "";
        }
    }
    lines
}

/// Returns the advice for a [`Guard`], an error that stops a run from using or changing the
/// cluster's stored keys. The advice names commands, which the `asset-graph` crate does not know.
fn fix_for(guard: &Guard) -> &'static str {
    match guard {
        Guard::ConflictedSecrets { .. } => {
            "Take the file from either branch with `git checkout BRANCH -- FILE`, and run the command \
             again. The other branch's keys are then read from the git history."
        }
        Guard::WrongSecrets { .. } => {
            "Pass the correct secrets file with --secrets FILE or INSTALLER_SECRETS, or restore the file. \
             An encrypted file can be restored from a later git commit or from state/backup/sops/. After a \
             git merge, take the file from the branch that state/lock.json came from. To start a new \
             cluster with new secrets instead, set `installed: false` and run `installer rotate --all`."
        }
        Guard::MissingSecrets { .. } | Guard::DamagedSecrets { .. } => {
            "Pass the correct secrets file with --secrets FILE or INSTALLER_SECRETS, or restore the file. \
             An encrypted file can be restored from a later git commit or from state/backup/sops/. To start \
             a new cluster with new secrets instead, set `installed: false` and run `installer rotate --all`."
        }
        Guard::Undecryptable { cause, .. } => programs::sops::advice(cause),
        Guard::UnwritableSecrets { .. } => {
            "Pass a regular file with --secrets. To keep the secrets encrypted on disk, name the file *.sops.json."
        }
        Guard::ForeignFiles { .. } => {
            "If openshift-install created these files, run `installer import`. Otherwise move them elsewhere, or use an empty directory."
        }
        Guard::OtherOwner { .. } => {
            "If this is the same cluster, repeat the command with --keep-identity. If it is a different \
             cluster, generate new secrets for it with `installer rotate --all`."
        }
        Guard::SharedSecrets { .. } => {
            "Write the new cluster secrets to another file: `installer rotate --all --secrets NEW_FILE`."
        }
        Guard::ChangedPin { .. } => {
            "Change the setting back. If the running cluster already uses the CAs in pki.folder, run \
             `installer rotate ca etcd-ca front-proxy-ca` with only the CAs that changed; the service-account \
             key must stay the same. To start a new cluster instead, run `installer rotate --all`."
        }
        Guard::ConflictedLock { .. } => {
            "Keep the lines of both branches, with commas between them, and run the command again. If both \
             branches have the same key, keep the line from the branch that the machines were booted from."
        }
        Guard::NewerFormat { .. } => "Upgrade installer.",
        Guard::DamagedState { .. } => {
            "Resolve any git conflict in the file, or restore the file from git or from a backup."
        }
    }
}
