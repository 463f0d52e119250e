//! Works out what running `create` again would do, without writing anything. Both `status` and
//! `diff` report this.

use super::validate::partly_checked;
use crate::{
    cli::{Global, Rerun, Side},
    failure::{Failure, Result, Status},
    workspace,
};
use asset_graph::{Action, Edit, Error, FileReport, Guard, Outcome};
use cluster_assets::{Censor, Expiry, Plan, Session};
use install_config::{Distribution, Lint};

/// The changes that running `create` again would make, and the errors that would stop it.
pub(super) struct Preview {
    pub(super) outcome: Outcome,
    /// One sentence for each error that would stop the next `create`, and one more if the last run
    /// was interrupted.
    pub(super) problems: Vec<String>,
    pub(super) plan: Plan,
    pub(super) censor: Censor,
    pub(super) expiry: Option<Expiry>,
    /// Whether nothing has been generated in the directory yet.
    pub(super) is_new: bool,
    /// The exit status with which `create` would fail for a reason other than a conflict.
    failure: Option<Status>,
    /// Whether some files were not compared, because secrets or cloud credentials are unavailable.
    lacks_secrets: bool,
    was_interrupted: bool,
    /// The side that conflicts are resolved with in this preview.
    prefer: Option<Side>,
    /// Whether the user has limited the preview to some of the files.
    is_partial: bool,
}

/// The overall result of a preview, from the most to the least serious.
#[derive(Clone, Copy)]
enum State {
    Failing(Status),
    New,
    Conflicting,
    Interrupted,
    Stale,
    /// No file is known to be stale, but those that need the missing secrets were not compared.
    PartlyCompared,
    UpToDate,
}

impl Preview {
    /// Works out what running `create` again would do, and writes nothing. Errors that would stop
    /// it are shown as warnings, since `status` and `diff` still succeed.
    pub(super) fn new(session: &Session, prefer: Option<Side>) -> Result<Self> {
        let preview = session.preview(&workspace::choices(&Rerun {
            prefer,
            keep_identity: false,
        }))?;
        let failure = Failure::of_all(preview.errors);
        // `create` stops at a conflict before it checks the files' content.
        let stops_at_conflict = matches!(preview.outcome.check(), Err(Error::Conflicts(_)));
        let status = failure
            .as_ref()
            .filter(|_| !stops_at_conflict)
            .map(|failure| failure.status);
        let mut warnings = partly_checked(preview.unchecked);
        let lacks_secrets = !warnings.is_empty();
        let errors = failure.into_iter().flat_map(|failure| failure.faults);
        warnings.extend(errors.map(|error| error.into_warning(Lint::RerunWouldFail.name())));
        if preview.was_interrupted {
            warnings.push(Lint::InterruptedRun.warning(
                "a run was interrupted",
                "run `installer create` to complete it",
            ));
        }
        let mut problems = Vec::new();
        for warning in warnings {
            problems.push(warning.sentence());
            session.warn(warning);
        }
        Ok(Self {
            outcome: preview.outcome,
            problems,
            censor: preview.censor,
            expiry: preview.expiry,
            plan: session.plan().clone(),
            is_new: session.plan().targets().is_empty(),
            failure: status,
            lacks_secrets,
            was_interrupted: preview.was_interrupted,
            prefer,
            is_partial: false,
        })
    }

    /// Limits the preview to the files whose path `is_wanted`.
    pub(super) fn keep_only(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.outcome.files.retain(|file| is_wanted(&file.path));
        self.outcome.added.retain(|path| is_wanted(path));
        self.is_partial = true;
    }

    /// Returns the generated files whose state on disk is `edit`, such as edited or deleted by the
    /// user.
    pub(super) fn with_edit(&self, edit: Edit) -> impl Iterator<Item = &FileReport> {
        self.outcome
            .files
            .iter()
            .filter(move |file| file.edit == edit)
    }

    /// Returns the files that the next `create` would write or remove, or that have a merge
    /// conflict.
    pub(super) fn stale(&self) -> impl Iterator<Item = &FileReport> {
        self.outcome.files.iter().filter(|file| is_stale(file))
    }

    fn state(&self) -> State {
        if let Some(status) = self.failure {
            State::Failing(status)
        } else if self.stale().any(|file| file.action() == Action::Conflict) {
            State::Conflicting
        } else if self.is_new {
            State::New
        } else if self.was_interrupted {
            State::Interrupted
        } else if self.stale().next().is_some() {
            State::Stale
        } else if self.lacks_secrets {
            State::PartlyCompared
        } else {
            State::UpToDate
        }
    }

    pub(super) fn is_up_to_date(&self) -> bool {
        matches!(self.state(), State::UpToDate)
    }

    /// Returns the result of `--exit-code`, which fails unless the directory is up to date.
    /// Missing secrets are no failure, so that CI can use the flag without the cluster's keys. The
    /// exceptions are a secrets file that the user has named, and paths of which none was compared.
    pub(super) fn exit_code(&self, global: &Global) -> Result {
        let Outcome { files, guards, .. } = &self.outcome;
        let problem = if global.secrets().is_some()
            && guards.iter().any(Guard::identity_is_unreadable)
        {
            Some("the secrets file that you named cannot be used, so some files were not compared")
        } else {
            let is_unknown = |file: &FileReport| file.action() == Action::Unknown;
            (self.is_partial
                && self.lacks_secrets
                && !files.is_empty()
                && files.iter().all(is_unknown))
            .then_some("none of the given files was compared, because secrets are missing")
        };
        if let Some(problem) = problem {
            let fix = "provide the secrets that the warning above names";
            return Err(Failure::new(Status::Invalid, problem, fix));
        }
        Err(Failure::silent(match self.state() {
            State::UpToDate | State::PartlyCompared => return Ok(()),
            State::Failing(status) => status,
            State::Conflicting => Status::Conflict,
            State::New | State::Interrupted | State::Stale => Status::Stale,
        }))
    }

    /// Returns the closing line of `status` and `diff`, which says whether the directory is up to
    /// date, and otherwise which command to run.
    pub(super) fn verdict(&self) -> String {
        let target = match self.plan.config().distribution {
            _ if !self.is_new => "",
            Distribution::Openshift => " ignition-configs",
            _ => " user-data",
        };
        let prefer = match self.prefer {
            None => "",
            Some(Side::Mine) => " --prefer mine",
            Some(Side::Generated) => " --prefer generated",
        };
        let create = format!("installer create{target}{prefer}");
        match self.state() {
            State::UpToDate if self.is_partial => {
                "Up to date: `installer create` would not change these files.".into()
            }
            State::UpToDate => "Up to date: `installer create` would change nothing.".into(),
            State::New => format!("Nothing has been generated here yet. Run `{create}`."),
            State::Failing(_) => format!(
                "`{create}` would fail, so this report may be incomplete. Run `installer validate` to see the errors."
            ),
            State::Conflicting => format!(
                "Your edits conflict with the newly generated files. Run `{create} --prefer mine` to keep your values, or `{create} --prefer generated` to replace them."
            ),
            State::Interrupted => format!(
                "Run `{create}` to complete the interrupted run. Files that are not listed here may change too."
            ),
            State::PartlyCompared => "No stale files were found, but the files that need the missing secrets were not compared.".into(),
            State::Stale if self.lacks_secrets => format!(
                "Run `{create}` where the secrets are available, to update the stale files."
            ),
            State::Stale => format!("Run `{create}` to update the stale files."),
        }
    }
}

/// Whether the next `create` would write or remove `file`, or stop at a conflict in it.
pub(super) fn is_stale(file: &FileReport) -> bool {
    !matches!(file.action(), Action::None | Action::Unknown)
}

/// Returns the word for what the next `create` would do to a file, such as `update` or `merge`.
pub(super) fn action_name(file: &FileReport) -> &'static str {
    match file.action() {
        Action::Create => "create",
        Action::Update => "update",
        Action::Merge => "merge",
        Action::Remove => "remove",
        Action::Conflict => "conflict",
        Action::None | Action::Unknown => "none",
    }
}
