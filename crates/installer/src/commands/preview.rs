//! Works out what running `create` again would do, without writing anything. Both `status` and
//! `diff` report this.

use crate::{
    cli::{Global, Rerun, Side},
    failure::{Failure, Result},
    workspace,
};
use asset_graph::{Access, Action, Edit, FileReport, Outcome};
use cluster_assets::{Censor, Expiry, Plan, Targets};
use install_config::Lint;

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
    is_new: bool,
    would_fail: bool,
    was_interrupted: bool,
}

impl Preview {
    /// Works out what running `create` again would do, and writes nothing. Errors that would stop
    /// it are shown as warnings, since `status` and `diff` still succeed.
    pub(super) fn new(global: &Global, prefer: Option<Side>) -> Result<Self> {
        let session = workspace::open(global, Access::Read, Targets::none())?;
        let preview = session.preview(&workspace::choices(&Rerun {
            prefer,
            keep_identity: false,
        }))?;
        let would_fail = !preview.errors.is_empty();
        let mut warnings = Vec::new();
        for fault in Failure::of_all(preview.errors)
            .into_iter()
            .flat_map(|failure| failure.faults)
        {
            warnings.push(fault.into_warning(Lint::RerunWouldFail.name()));
        }
        if preview.was_interrupted {
            warnings.push(Lint::InterruptedRun.warning(
                "a run was interrupted",
                "the next `installer create` completes it",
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
            would_fail,
            was_interrupted: preview.was_interrupted,
        })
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
        self.outcome
            .files
            .iter()
            .filter(|file| !matches!(file.action(), Action::None | Action::Unknown))
    }

    /// Describes each place in `file` where the user's edit conflicts with a newly generated
    /// change. Secrets are hidden.
    pub(super) fn conflicts<'a>(&self, file: &'a FileReport) -> Vec<&'a str> {
        file.conflicts
            .iter()
            .map(|conflict| self.censor.shown_name(conflict))
            .collect()
    }

    pub(super) fn is_up_to_date(&self) -> bool {
        !self.is_new && self.problems.is_empty() && self.stale().next().is_none()
    }

    /// Returns the closing line of `status` and `diff`, which says whether the directory is up to
    /// date, and otherwise what the next `create` would do.
    pub(super) fn verdict(&self) -> &'static str {
        if self.is_up_to_date() {
            "Up to date: a rerun would change nothing."
        } else if self.is_new {
            "Nothing has been generated here yet."
        } else if self.would_fail {
            "Not all of a rerun can be foreseen: something would stop it."
        } else if self.stale().any(|file| file.action() == Action::Conflict) {
            "A rerun would stop at the conflicts."
        } else if self.was_interrupted {
            "A rerun picks up after the interrupted run, and may change files that are not listed here."
        } else {
            "A rerun brings the stale files up to date."
        }
    }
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
