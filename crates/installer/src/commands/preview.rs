//! The preview of a rerun, which both `status` and `diff` report.

use crate::{
    cli::{Global, Rerun, Side},
    failure::{Failure, Result},
    workspace,
};
use asset_graph::{Access, Action, Edit, FileReport, Outcome};
use cluster_assets::{Censor, Expiry, Plan, Targets};
use install_config::Lint;

/// What a rerun would do, and what would stop it.
pub(super) struct Preview {
    pub(super) outcome: Outcome,
    /// One sentence for each error that would stop a rerun, and one if a run was interrupted.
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
    /// Previews a rerun in the install directory. Its errors are reported as warnings, since
    /// `status` and `diff` still succeed.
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

    /// Returns the generated files to which the user has done this kind of edit.
    pub(super) fn with_edit(&self, edit: Edit) -> impl Iterator<Item = &FileReport> {
        self.outcome
            .files
            .iter()
            .filter(move |file| file.edit == edit)
    }

    /// Returns the files that a rerun would write or remove, or that have a conflict.
    pub(super) fn stale(&self) -> impl Iterator<Item = &FileReport> {
        self.outcome
            .files
            .iter()
            .filter(|file| !matches!(file.action(), Action::None | Action::Unknown))
    }

    /// Returns the descriptions of a file's conflicts, with secrets hidden.
    pub(super) fn conflicts<'a>(&self, file: &'a FileReport) -> Vec<&'a str> {
        file.conflicts
            .iter()
            .map(|conflict| self.censor.shown_name(conflict))
            .collect()
    }

    pub(super) fn is_up_to_date(&self) -> bool {
        !self.is_new && self.problems.is_empty() && self.stale().next().is_none()
    }

    /// Returns the sentence that sums the preview up.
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

/// Returns the word for what a rerun would do to a file.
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
