//! Explains to the user why a file changes, by comparing the assets' hashes with those of the last
//! run.

use crate::{
    graph::{dag::Work, job::Lifecycle},
    run::{
        context::{AssetResult, Explanation, Run},
        report::{Action, Edit, FileReport},
    },
};
use petgraph::graph::NodeIndex;
use std::collections::{BTreeSet, VecDeque};

/// The most changed parts of one output, such as config fields, that are named to the user. The
/// rest are summed up as "and N more".
const MAX_PARTS_NAMED: usize = 8;

/// The cause of a change to a file that is missing.
const MISSING: &str = "not on disk";
/// The note on an asset whose cause is unknown, because there is no cache.
const NO_RECORD: &str = "no record of the last run";
/// The note on an asset that another build of the program has generated.
const OTHER_BUILD: &str = "different installer build";
/// The note on an asset that the last run did not have.
const NEW: &str = "new";
/// The starts of the notes on an asset whose files the user has changed.
const USER_EDITED: &str = "you edited ";
const USER_DELETED: &str = "you deleted ";

impl FileReport {
    /// Returns why the file changes, in words for the user. Of the assets in [`FileReport::why`],
    /// only the first and those with a note are named. The others only pass the change on.
    pub fn cause(&self) -> String {
        let links = self.why.iter().enumerate();
        let causes = links.filter(|(index, link)| *index == 0 || link.ends_with(')'));
        let mut causes = Vec::from_iter(causes.map(|(_, link)| in_words(link)));
        causes.dedup();
        causes.join("; ")
    }
}

/// Rewrites one entry of [`FileReport::why`], such as `hosts/a (new)`, for the user.
fn in_words(link: &str) -> String {
    let parts = link
        .strip_suffix(')')
        .and_then(|rest| rest.split_once(" ("));
    match parts {
        _ if link == MISSING => "the file is missing".into(),
        _ if link.contains(NO_RECORD) => {
            "unknown, because `installer create` has not run in this clone".into()
        }
        Some((_, OTHER_BUILD)) => "another version or build of installer generated the file".into(),
        Some((name, NEW)) => format!("{name} is new"),
        Some((name, MISSING)) => format!("a file of {name} is missing"),
        Some((_, note)) if note.starts_with(USER_EDITED) || note.starts_with(USER_DELETED) => {
            // Changed inputs may follow the note, each with a note of its own.
            match note.split_once(") and ") {
                Some((note, inputs)) => format!("{note}, and {inputs})"),
                None => note.into(),
            }
        }
        _ => link.into(),
    }
}

impl AssetResult {
    /// Returns a note that names the first file of the asset that the user has edited or deleted.
    fn user_changes(&self) -> Option<String> {
        let mut files = self.files.iter().filter(|file| file.edit != Edit::None);
        let first = files.next()?;
        let start = match first.edit {
            Edit::Deleted => USER_DELETED,
            _ => USER_EDITED,
        };
        Some(match files.count() {
            0 => format!("{start}{}", first.path),
            more => format!("{start}{} and changed {more} more", first.path),
        })
    }

    /// Returns whether one of the asset's files is to be written or removed, or has a conflict.
    pub(super) fn changes_files(&self) -> bool {
        self.files
            .iter()
            .any(|file| !matches!(file.action(), Action::None | Action::Unknown))
    }
}

impl Run<'_> {
    /// Returns the reasons to show for a change to `file`, or an empty list if it does not change.
    /// `chain` is the list of causes that [`Run::why`] returns for the file's asset.
    pub(super) fn explain(&self, file: &FileReport, chain: &[String]) -> Vec<String> {
        let action = file.action();
        let is_as_before = self.store.cache().records.is_empty() || file.base == file.new_base;
        if matches!(action, Action::None | Action::Unknown) {
            Vec::new()
        } else if self.reconciler.is_reset(&file.path) {
            vec!["reset".into()]
        } else if file.edit == Edit::Deleted {
            vec!["state/lock.json records the file as deleted".into()]
        } else if action == Action::Create && is_as_before {
            vec![MISSING.into()]
        } else {
            chain.to_vec()
        }
    }

    /// Returns the memoized results on whether and why the asset at `node` has changed.
    fn explanation(&self, node: NodeIndex) -> &Explanation {
        &self.slots[node.index()].explanation
    }

    /// Returns whether the asset at `node` has changed since the last run: it has a different
    /// output, a new entry in the secrets file, or files to write or remove. False if the asset did
    /// not finish, or used a dummy value for an unreadable secret.
    pub(super) fn has_changed(&self, node: NodeIndex) -> bool {
        *self
            .explanation(node)
            .has_changed
            .get_or_init(|| self.differs_from_last_run(node))
    }

    /// Computes whether the asset at `node` has changed since the last run. [`Run::has_changed`]
    /// memoizes the result.
    fn differs_from_last_run(&self, node: NodeIndex) -> bool {
        // A folder's edits include its bases, which the last commit itself has changed.
        if let Work::Edits { .. } = self.graph.dag[node].work {
            return false;
        }
        let Some(result) = self.result(node).filter(|result| !result.is_placeholder) else {
            return false;
        };
        let has_new_output = match self.last_record(node) {
            Some(record) => record.output != result.record.output,
            None => !self.store.cache().records.is_empty(),
        };
        has_new_output || result.entry.is_some() || result.changes_files()
    }

    /// Returns why the asset at `node` has changed: a chain of asset names from the root cause to
    /// that asset, each with an optional note. The chain follows one parent at a time, so other
    /// changed input assets are appended to its first entry.
    pub(super) fn why(&self, node: NodeIndex) -> Vec<String> {
        let mut chain = self.chain(node).to_vec();
        for &input in self.changed_inputs(node) {
            let name = &self.graph.dag[input].name;
            if chain
                .iter()
                .all(|link| link.split(" (").next() != Some(name))
                && let Some(result) = self.result(input)
            {
                chain[0] += &format!(" and {name} ({})", self.first_cause(input, result));
            }
        }
        chain
    }

    /// Returns the changed [`Lifecycle::Input`] assets, such as the config, whose change reaches
    /// `node` through a path of changed assets.
    fn changed_inputs(&self, node: NodeIndex) -> &BTreeSet<NodeIndex> {
        self.explanation(node).changed_inputs.get_or_init(|| {
            let mut inputs = BTreeSet::new();
            for parent in self.graph.parents(node) {
                if self.has_changed(parent) {
                    inputs.extend(self.changed_inputs(parent));
                    inputs.extend(
                        (self.graph.dag[parent].lifecycle == Lifecycle::Input).then_some(parent),
                    );
                }
            }
            inputs
        })
    }

    /// Returns the names of the changed assets along one dependency path that ends at `node`. A
    /// name may be followed by a note in parentheses, such as `(rotated)`.
    fn chain(&self, node: NodeIndex) -> &[String] {
        self.explanation(node)
            .chain
            .get_or_init(|| self.find_chain(node))
    }

    /// Computes the names of the changed assets along one dependency path that ends at `node`.
    /// [`Run::chain`] memoizes the result.
    fn find_chain(&self, node: NodeIndex) -> Vec<String> {
        let asset = &self.graph.dag[node];
        let Some(result) = self.result(node) else {
            return Vec::new();
        };
        let is_unchanged = self.unchanged(node, &result.record.inputs).is_some();
        let cause = self.changed_parent(node);
        let mut chain = match cause {
            Some(parent) if !is_unchanged => self.chain(parent).to_vec(),
            _ => Vec::new(),
        };
        if cause.is_none()
            && !is_unchanged
            && let Some(input) = self.input_behind_fields(node)
        {
            return [self.chain(input), std::slice::from_ref(&asset.name)].concat();
        }
        let note = if let Some(reason) = &result.reason {
            Some(reason.clone())
        } else if result.entry.is_some() {
            Some(NEW.into())
        } else if asset.lifecycle == Lifecycle::Derived && is_unchanged {
            let is_missing = result.files.iter().any(|file| file.disk.is_none());
            let other = || if is_missing { MISSING } else { "edited" }.into();
            Some(result.user_changes().unwrap_or_else(other))
        } else if cause.is_none() {
            Some(self.first_cause(node, result))
        } else {
            None
        };
        chain.push(match note {
            Some(note) => format!("{} ({note})", asset.name),
            None => asset.name.clone(),
        });
        chain
    }

    /// Returns the input that explains a change to the fields of the asset at `node`, such as a
    /// host's address. Fields are copied from the plan, so no changed parent leads to their source.
    /// The result is the nearest changed input among the asset's ancestors that has named parts.
    fn input_behind_fields(&self, node: NodeIndex) -> Option<NodeIndex> {
        let is_derived = self.graph.dag[node].lifecycle == Lifecycle::Derived;
        if !is_derived || self.store.cache().build != self.request.build {
            return None;
        }
        self.last_record(node)?;
        let mut waiting = VecDeque::from(self.graph.parents(node));
        let mut seen = BTreeSet::new();
        while let Some(ancestor) = waiting.pop_front() {
            if !seen.insert(ancestor) {
                continue;
            }
            let has_parts = |result: &AssetResult| !result.record.parts.is_empty();
            if self.graph.dag[ancestor].lifecycle == Lifecycle::Input
                && self.has_changed(ancestor)
                && self.result(ancestor).is_some_and(has_parts)
            {
                return Some(ancestor);
            }
            waiting.extend(self.graph.parents(ancestor));
        }
        None
    }

    /// Returns the changed parent that best explains the change of the asset at `node`, if any
    /// parent has changed. An input asset, such as the config, is preferred to assets derived from
    /// it.
    fn changed_parent(&self, node: NodeIndex) -> Option<NodeIndex> {
        let mut parents = self.graph.parents(node);
        parents.retain(|parent| self.has_changed(*parent));
        parents
            .into_iter()
            .min_by_key(|parent| self.graph.dag[*parent].lifecycle)
    }

    /// Returns a short note on why an asset has changed although none of its parents has, such as
    /// "different installer build" or the names of the changed config fields.
    fn first_cause(&self, node: NodeIndex, result: &AssetResult) -> String {
        let known = &self.explanation(node).first_cause;
        known
            .get_or_init(|| self.find_first_cause(node, result))
            .clone()
    }

    /// Computes the note on why an asset has changed although none of its parents has.
    /// [`Run::first_cause`] memoizes the result.
    fn find_first_cause(&self, node: NodeIndex, result: &AssetResult) -> String {
        let cache = self.store.cache();
        if cache.records.is_empty() {
            return NO_RECORD.into();
        }
        if self.graph.dag[node].lifecycle == Lifecycle::Derived && cache.build != self.request.build
        {
            return OTHER_BUILD.into();
        }
        let Some(record) = self.last_record(node) else {
            return NEW.into();
        };
        let (old, new) = (&record.parts, &result.record.parts);
        let mut parts: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        parts.retain(|part| old.get(*part) != new.get(*part));
        if parts.is_empty() {
            return "changed".into();
        }
        let mut notes = Vec::new();
        for part in parts.iter().take(MAX_PARTS_NAMED) {
            notes.push(format!("{part} changed"));
        }
        if parts.len() > MAX_PARTS_NAMED {
            notes.push(format!("and {} more", parts.len() - MAX_PARTS_NAMED));
        }
        notes.join(", ")
    }
}
