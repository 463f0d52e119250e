//! Evaluates a graph against a store, in memory. docs/architecture.md tells why it does so.

mod collisions;
mod explain;
mod summary;

use crate::{
    Access, Diagnostic, Error, FileReport, Files, Graph, Guard, Listing, Outcome, Progress,
    Request, Result, Rotate, Store,
    asset::{AnyOutput, Job, Role, downcast},
    cache::{FileRecord, Record},
    files::{Bytes, File},
    graph::Work,
    guard,
    hash::Fingerprint,
    journal::is_plain_relative,
    parents::Source,
    reconcile::Reconciler,
    schedule,
    secrets::Secrets,
};
use petgraph::graph::NodeIndex;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

impl Store {
    /// Works out what building `graph` would change. It writes nothing.
    pub fn run(
        &self,
        graph: &Graph,
        request: &Request,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome> {
        let run = Run::new(self, graph, request)?;
        run.check_secrets_are_not_added()?;
        // A run that means to write stops at the first failure. One that reads reports what it can.
        let given_up = AtomicBool::new(false);
        schedule::visit(graph, |node| {
            if given_up.load(Ordering::Relaxed) {
                return;
            }
            if let (State::Failed(_), Access::Write) = (run.visit(node), self.access) {
                given_up.store(true, Ordering::Relaxed);
            }
            progress(Progress {
                asset: &graph.dag[node].name,
                total: run.slots.len(),
            });
        });
        run.into_outcome()
    }
}

struct Run<'a> {
    store: &'a Store,
    graph: &'a Graph,
    request: &'a Request,
    reconciler: Reconciler<'a>,
    secrets: Secrets,
    guards: Vec<Guard>,
    /// By the index of each asset's node.
    slots: Vec<Slot>,
}

#[derive(Default)]
struct Slot {
    /// Stays empty if the run is given up first.
    state: OnceLock<State>,
    /// Stays empty for an unchanged asset, unless a child that has changed asks for it.
    output: OnceLock<std::result::Result<AnyOutput, Box<Error>>>,
    generated: AtomicBool,
    /// Worked out once, since an input may have thousands of parts and as many children.
    first_cause: OnceLock<String>,
}

/// How the visit to an asset ended.
enum State {
    /// Its output is known, at least by fingerprint.
    Done(Box<Step>),
    /// A parent is not done, or the asset is part of an identity that is out of reach.
    Blocked,
    /// The asset or the merge of its files returned an error.
    Failed(Box<Error>),
}

/// What an asset that is done adds to the outcome.
#[derive(Default)]
struct Step {
    record: Record,
    files: Vec<FileReport>,
    /// The new entry for the secrets file. Null removes the old one.
    entry: Option<Value>,
    /// Why a kept output was replaced.
    reason: Option<String>,
    /// Whether the output rests on something that was made up.
    is_stand_in: bool,
}

impl Step {
    fn reconciled_files(&self) -> Files {
        let present = self.files.iter().filter_map(|file| {
            Some((
                file.path.clone(),
                File::new(file.result.clone()?, file.secret),
            ))
        });
        Files {
            by_path: present.collect(),
            labels: self.record.labels.clone(),
        }
    }
}

impl Source for Run<'_> {
    fn output(&self, node: NodeIndex) -> Result<&AnyOutput> {
        let output = self.slots[node.index()].output.get_or_init(|| {
            match self.step(node).filter(|step| step.record.files.is_some()) {
                Some(step) => Ok(Box::new(step.reconciled_files())),
                None => self.generate(node).map_err(Box::new),
            }
        });
        output.as_ref().map_err(|error| Error::clone(error))
    }
}

impl<'a> Run<'a> {
    fn new(store: &'a Store, graph: &'a Graph, request: &'a Request) -> Result<Self> {
        if request.stand_ins && store.access == Access::Write {
            return Err(Error::failed("a run with stand-ins cannot write"));
        }
        let (secrets, guards) = guard::check(store, request)?;
        if let (Access::Write, Some(guard)) = (store.access, guards.first()) {
            return Err(guard.clone().into());
        }
        Ok(Self {
            store,
            graph,
            request,
            reconciler: Reconciler::new(store, request, graph)?,
            secrets,
            guards,
            slots: graph.dag.node_indices().map(|_| Slot::default()).collect(),
        })
    }

    fn step(&self, node: NodeIndex) -> Option<&Step> {
        match self.slots[node.index()].state.get()? {
            State::Done(step) => Some(step),
            State::Blocked | State::Failed(_) => None,
        }
    }

    fn was_generated(&self, node: NodeIndex) -> bool {
        self.slots[node.index()].generated.load(Ordering::Relaxed)
    }

    fn visit(&self, node: NodeIndex) -> &State {
        let asset = &self.graph.dag[node];
        let _span = tracing::debug_span!("asset", name = asset.name).entered();
        let start = Instant::now();
        let state = self.slots[node.index()]
            .state
            .get_or_init(|| self.evaluate(node));
        let result = match (state, asset.role) {
            (State::Blocked, _) => "blocked",
            (State::Failed(_), _) => "failed",
            (_, Role::Input) => "read",
            _ if self.was_generated(node) => "generated",
            (_, Role::Derived) => "cached",
            (_, Role::Identity | Role::Renewable) => "kept",
        };
        tracing::debug!(time = ?start.elapsed(), "{result}");
        state
    }

    fn evaluate(&self, node: NodeIndex) -> State {
        let is_kept = self.graph.dag[node].role.is_kept();
        if is_kept && self.lacks_identity() && !self.request.stand_ins {
            return State::Blocked;
        }
        let Some(inputs) = self.inputs(node) else {
            return State::Blocked;
        };
        match self.take_step(node, inputs) {
            Ok(step) => State::Done(Box::new(step)),
            Err(error) => State::Failed(error.into()),
        }
    }

    fn lacks_identity(&self) -> bool {
        self.guards.iter().any(Guard::hides_identity)
    }

    /// All that an asset's output depends on. `None` if a parent is not done.
    fn inputs(&self, node: NodeIndex) -> Option<Fingerprint> {
        let mut parents = Vec::new();
        for parent in self.graph.parents(node) {
            parents.push((
                &self.graph.dag[parent].name,
                &self.step(parent)?.record.output,
            ));
        }
        let own_value = &self.graph.dag[node].own_value;
        Some(Fingerprint::of(&(&self.request.build, own_value, parents)))
    }

    fn take_step(&self, node: NodeIndex, inputs: Fingerprint) -> Result<Step> {
        let asset = &self.graph.dag[node];
        let mut step = Step::default();
        step.record.inputs = inputs;
        step.is_stand_in = self.request.stand_ins
            && self
                .graph
                .parents(node)
                .into_iter()
                .any(|parent| self.step(parent).is_some_and(|parent| parent.is_stand_in));
        let Work::Job(job) = &asset.work else {
            step.record.output = Fingerprint::of(downcast::<Listing>(self.output(node)?)?);
            return Ok(step);
        };

        let mut output = match (asset.role, self.unchanged(node, &step.record.inputs)) {
            (Role::Identity | Role::Renewable, _) if self.lacks_identity() => {
                self.public_or_stand_in(node, job.as_ref(), &mut step)?
            }
            (Role::Identity | Role::Renewable, _) => {
                self.keep_or_replace(node, job.as_ref(), &mut step)?
            }
            (Role::Derived, Some(record)) if record.files.is_none() => {
                step.record = record.clone();
                return Ok(step);
            }
            (Role::Derived, Some(record)) => match self.files_from_bases(record) {
                Some(files) => Box::new(files),
                None => self.generate(node)?,
            },
            (Role::Derived, None) | (Role::Input, _) => self.generate(node)?,
        };
        if let Some(files) = output.downcast_mut::<Files>() {
            self.reconcile(files, &mut step)?;
        }
        step.record.output = job.fingerprint(&output)?;
        step.record.parts = job.parts(&output)?;
        // Most of a large graph is files that nothing reads. If something does, the step has them.
        if step.record.files.is_none() || self.request.stand_ins {
            self.slots[node.index()].output.get_or_init(|| Ok(output));
        }
        Ok(step)
    }

    fn generate(&self, node: NodeIndex) -> Result<AnyOutput> {
        let asset = &self.graph.dag[node];
        self.slots[node.index()]
            .generated
            .store(true, Ordering::Relaxed);
        match &asset.work {
            Work::Job(job) => job.generate(self),
            Work::Listing(folder) => Ok(Box::new(self.reconciler.list(folder)?)),
            Work::Unplanned => Err(Error::failed(format!("{} was not planned", asset.name))),
        }
    }

    /// Early cut-off. `inputs` covers the parents' outputs and not their inputs, so a parent that
    /// was redone to the same result leaves its children unchanged.
    fn unchanged(&self, node: NodeIndex, inputs: &Fingerprint) -> Option<&Record> {
        self.last_record(node)
            .filter(|record| record.inputs == *inputs)
    }

    fn last_record(&self, node: NodeIndex) -> Option<&Record> {
        self.store.cache().records.get(&self.graph.dag[node].name)
    }

    /// The bases are the cache of an output of files.
    fn files_from_bases(&self, record: &Record) -> Option<Files> {
        let mut files = Files {
            by_path: BTreeMap::new(),
            labels: record.labels.clone(),
        };
        for (path, recorded) in record.files.as_ref()? {
            let base = self.store.base(path, None).ok()??;
            if base.fingerprint() != recorded.content {
                return None;
            }
            files
                .by_path
                .insert(path.clone(), File::new(base, recorded.secret));
        }
        Some(files)
    }

    fn public_or_stand_in(
        &self,
        node: NodeIndex,
        job: &dyn Job,
        step: &mut Step,
    ) -> Result<AnyOutput> {
        let name = &self.graph.dag[node].name;
        if let Some(lock) = &self.store.lock
            && let Some(output) = lock.public.get(name).and_then(|entry| job.load(entry))
        {
            return Ok(output);
        }
        step.is_stand_in = true;
        self.generate(node)
    }

    fn keep_or_replace(
        &self,
        node: NodeIndex,
        job: &dyn Job,
        step: &mut Step,
    ) -> Result<AnyOutput> {
        let asset = &self.graph.dag[node];
        let entry = self.secrets.identity.get(&asset.name);
        let is_rotated = match &self.request.rotate {
            Rotate::Nothing => false,
            Rotate::Named(names) => entry.is_some() && names.contains(&asset.name),
            Rotate::All => true,
        };
        if is_rotated {
            step.reason = Some("rotated".into());
        } else if let Some(entry) = entry {
            step.reason = match (job.load(entry), asset.role) {
                (Some(kept), Role::Renewable) => match job.renewal(&kept, self)? {
                    None => return Ok(kept),
                    reason => reason,
                },
                (Some(kept), _) => return Ok(kept),
                (None, Role::Renewable) => Some("damaged".into()),
                (None, _) => {
                    let path = self.store.secrets.path.clone();
                    return Err(Guard::DamagedSecrets { path }.into());
                }
            };
        }
        let output = self.generate(node)?;
        let saved = job.save(&output)?;
        if saved.is_null() && entry.is_none() {
            step.reason = None;
        } else {
            step.entry = Some(saved);
        }
        Ok(output)
    }

    /// Turns generated files into what will be on disk.
    fn reconcile(&self, files: &mut Files, step: &mut Step) -> Result<()> {
        let mut records = Vec::new();
        let has_stand_in_parent = step.is_stand_in;
        for (path, mut file) in std::mem::take(&mut files.by_path) {
            check_output(&path, &file)?;
            records.push((
                path.clone(),
                FileRecord {
                    content: file.bytes.fingerprint(),
                    secret: file.secret,
                },
            ));
            file.secret = file.secret || self.is_confidential(&file.bytes);
            let mut report = self.reconciler.reconcile(&path, Some(&file))?;
            report.labels = files.labels.get(&path).cloned().unwrap_or_default();
            let search = self.request.secret_search.as_ref().filter(|_| !file.secret);
            if search.is_some_and(|search| search.finds_one_in(&report)) {
                file.secret = true;
                report = FileReport {
                    labels: report.labels,
                    ..self.reconciler.reconcile(&path, Some(&file))?
                };
            }
            let result = report.result.clone();
            if has_stand_in_parent || self.request.stand_ins && file.secret {
                step.is_stand_in = true;
                report.forget_result();
            }
            if let Some(bytes) = result {
                files.by_path.insert(path, File::new(bytes, file.secret));
            }
            step.files.push(report);
        }
        step.record.files = Some(records);
        step.record.labels = files.labels.clone();
        Ok(())
    }

    fn is_confidential(&self, bytes: &Bytes) -> bool {
        let mut texts = self.request.confidential.iter();
        texts.any(|text| String::from_utf8_lossy(bytes).contains(text))
    }
}

fn check_output(path: &str, file: &File) -> Result<()> {
    if !is_plain_relative(path) || path.starts_with("state/") {
        return Err(Error::failed(format!("an asset may not write {path}")));
    }
    // The next run could not read it.
    if file.bytes.len() as u64 > yaml::MAX_FILE_BYTES {
        let problem = format!(
            "would be larger than the limit of {} MiB",
            yaml::MAX_FILE_BYTES >> 20
        );
        return Err(Diagnostic::error(problem, "put less into it")
            .in_file(path)
            .into());
    }
    Ok(())
}
