//! Visits the nodes of a graph on every core, each after its parents.
//!
//! It starts threads instead of using rayon. A job may block while another thread generates a
//! parent's output, and that can deadlock in a pool that steals work.

use crate::graph::{dag::Graph, job::Lifecycle};
use petgraph::{Direction, graph::NodeIndex};
use std::{
    collections::BTreeSet,
    panic::{self, AssertUnwindSafe},
    sync::{Condvar, Mutex, PoisonError},
    thread,
};

/// Calls `job` once for each node of `graph`, on several threads. A node starts only after `job`
/// has returned for all of its parents. A panic in `job` is passed on to the caller.
pub(crate) fn visit(graph: &Graph, job: impl Fn(NodeIndex) + Sync) {
    let scheduler = Scheduler {
        graph,
        queue: Mutex::new(Queue::new(graph)),
        changed: Condvar::new(),
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 1..cores.min(graph.dag.node_count()) {
            scope.spawn(|| scheduler.work(&job));
        }
        scheduler.work(&job);
    });
}

/// The work queue that the threads of [`visit`] share: which nodes can start, and how many remain.
struct Queue {
    /// The nodes whose parents are all finished, in the order in which they should start.
    ready: BTreeSet<(Lifecycle, NodeIndex)>,
    /// The number of unfinished parents of each node, by the node's index.
    unfinished_parents: Vec<usize>,
    /// The number of nodes that are not finished.
    unfinished: usize,
    /// The number of threads that are waiting for work. If it is zero, the condition variable is
    /// not notified, which saves a system call.
    idle: usize,
}

impl Queue {
    fn new(graph: &Graph) -> Self {
        let dag = &graph.dag;
        let mut queue = Self {
            ready: BTreeSet::new(),
            unfinished_parents: Vec::new(),
            unfinished: dag.node_count(),
            idle: 0,
        };
        for node in dag.node_indices() {
            let parents = dag.neighbors_directed(node, Direction::Incoming).count();
            queue.unfinished_parents.push(parents);
            if parents == 0 {
                queue.ready.insert((dag[node].lifecycle, node));
            }
        }
        queue
    }

    /// Records that `node` is finished, and queues each child whose parents are now all finished.
    fn finish(&mut self, graph: &Graph, node: NodeIndex) {
        self.unfinished = self.unfinished.saturating_sub(1);
        for child in graph.dag.neighbors(node) {
            self.unfinished_parents[child.index()] -= 1;
            if self.unfinished_parents[child.index()] == 0 {
                self.ready.insert((graph.dag[child].lifecycle, child));
            }
        }
    }

    /// Stops the threads from waiting for further nodes, after a job has panicked.
    fn abandon(&mut self) {
        self.unfinished = 0;
    }
}

/// The state that the threads of [`visit`] share: the work queue, and the condition variable on
/// which idle threads wait.
struct Scheduler<'a> {
    graph: &'a Graph,
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Scheduler<'_> {
    /// The loop of one worker thread: calls `job` on nodes whose parents are finished, until no
    /// node is left.
    fn work(&self, job: &impl Fn(NodeIndex)) {
        while let Some(node) = self.next() {
            match panic::catch_unwind(AssertUnwindSafe(|| job(node))) {
                Ok(()) => self.update(|queue| queue.finish(self.graph, node)),
                Err(payload) => {
                    self.update(Queue::abandon);
                    panic::resume_unwind(payload);
                }
            }
        }
    }

    /// Waits for a node whose parents are finished, and takes it off the queue. Returns `None` when
    /// no work is left.
    fn next(&self) -> Option<NodeIndex> {
        let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        queue.idle += 1;
        let waited = self.changed.wait_while(queue, |queue| {
            queue.ready.is_empty() && queue.unfinished > 0
        });
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
        let (_, node) = queue.ready.pop_first()?;
        Some(node)
    }

    /// Changes the queue, and wakes the threads that wait.
    fn update(&self, change: impl FnOnce(&mut Queue)) {
        let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut queue);
        if queue.idle > 0 {
            self.changed.notify_all();
        }
    }
}
