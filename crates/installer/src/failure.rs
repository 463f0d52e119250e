//! Turns the libraries' errors into an exit status and messages that say what to do.

use asset_graph::{Conflict, Diagnostic, Error, Guard};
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
    let values = conflict.values.join("; ");
    let problem =
        format!("edits conflict with what is now generated, so nothing was written: {values}");
    let fix = "`installer diff` shows both sides. Rerun with `--prefer mine` or `--prefer \
               generated` to settle these values, or drop the file's edits with `installer reset \
               PATH`. Whatever is dropped is backed up.";
    Diagnostic::error(problem, fix)
        .named("conflict")
        .in_file(&conflict.path)
}

/// Returns the advice for a [`Guard`], an error that stops a run from using or changing the
/// cluster's stored keys. The advice names commands, which the `asset-graph` crate does not know.
fn fix_for(guard: &Guard) -> &'static str {
    match guard {
        Guard::ConflictedSecrets { .. } => {
            "Take either side, with `git checkout BRANCH -- FILE`, and run again: the other \
             side's keys are then read from git's history."
        }
        Guard::WrongSecrets { .. } => {
            "Supply the right file with --secrets FILE or INSTALLER_SECRETS, or restore it: an \
             encrypted one from a later commit or from state/backup/sops/. After a merge, take it \
             from the branch whose key the lock names. Only for a new cluster with a new identity, \
             run `installer rotate --all`, with `installed: false`."
        }
        Guard::MissingSecrets { .. } | Guard::DamagedSecrets { .. } => {
            "Supply the right file with --secrets FILE or INSTALLER_SECRETS, or restore it: an \
             encrypted one from a later commit or from state/backup/sops/. Only for a new cluster \
             with a new identity, run `installer rotate --all`, with `installed: false`."
        }
        Guard::Undecryptable { cause, .. } => programs::sops::advice(cause),
        Guard::UnwritableSecrets { .. } => {
            "Name a file with --secrets. An encrypted one, named *.sops.json, needs no pipe."
        }
        Guard::ForeignFiles { .. } => {
            "If openshift-install made them, take them over with `installer import`. Otherwise move them away, or use an empty directory."
        }
        Guard::OtherOwner { .. } => {
            "If this is the same cluster, rerun with --keep-identity. If it is a second one, give \
             it its own identity with `installer rotate --all`."
        }
        Guard::SharedSecrets { .. } => {
            "Give the new identity a new path: `installer rotate --all --secrets NEW_FILE`."
        }
        Guard::ChangedPin { .. } => {
            "Change it back. If the cluster has been given the CAs in pki.folder, name each that \
             has changed to `installer rotate ca etcd-ca front-proxy-ca`; the service-account key \
             must be the same. For a new cluster, run `installer rotate --all`."
        }
        Guard::ConflictedLock { .. } => {
            "Keep the lines of both sides, with commas between them, and run again. Where both \
             sides have one name, keep the line of the branch from which machines have booted."
        }
        Guard::NewerFormat { .. } => "Upgrade installer.",
        Guard::DamagedState { .. } => {
            "Settle any conflict that git has left in it, or restore it from git or from a backup."
        }
    }
}
