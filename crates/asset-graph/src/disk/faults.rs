//! Fault injection for tests: makes the engine's calls to the disk fail, in one directory and on
//! any thread.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Mutex,
};

/// A failure to inject into a run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    /// No fault is injected, so every disk call works as usual.
    None,
    /// Every write to the disk fails once the given number of writes have succeeded, as if the
    /// process had died.
    Crash(usize),
    /// A single disk call, a read or a write, fails after the given number of calls have succeeded.
    Error(usize),
}

/// The fault to inject in each directory, and whether it has happened.
static PLANNED: Mutex<BTreeMap<PathBuf, (Fault, bool)>> = Mutex::new(BTreeMap::new());

impl Fault {
    /// Calls `work` with this fault injected in `dir`. Returns its result, and whether the fault
    /// happened.
    pub(crate) fn during<T>(self, dir: &Path, work: impl FnOnce() -> T) -> (T, bool) {
        let dir = dir.canonicalize().unwrap();
        PLANNED.lock().unwrap().insert(dir.clone(), (self, false));
        let result = work();
        (result, PLANNED.lock().unwrap().remove(&dir).unwrap().1)
    }

    /// Returns the same kind of fault with its call count divided by three, so that it strikes
    /// sooner.
    pub(crate) fn earlier(self) -> Self {
        match self {
            Self::None => self,
            Self::Crash(changes) => Self::Crash(changes / 3),
            Self::Error(calls) => Self::Error(calls / 3),
        }
    }
}

/// Returns the injected error if a call that changes `path` is to fail.
pub(crate) fn before_change(path: &Path) -> io::Result<()> {
    before_call(path, true)
}

/// Returns the injected error if a call that reads `path` is to fail.
pub(crate) fn before_read(path: &Path) -> io::Result<()> {
    before_call(path, false)
}

/// Counts a disk call on `path` towards the fault that is set up for its directory, and returns the
/// injected error if this call is to fail. `is_change` is false for a read.
fn before_call(path: &Path, is_change: bool) -> io::Result<()> {
    let mut planned = PLANNED.lock().unwrap();
    let Some((_, (fault, has_happened))) =
        planned.iter_mut().find(|(dir, _)| path.starts_with(dir))
    else {
        return Ok(());
    };
    match fault {
        Fault::Crash(0) if is_change => {}
        Fault::Error(0) => *fault = Fault::None,
        Fault::Crash(_) if !is_change => return Ok(()),
        Fault::Crash(left) | Fault::Error(left) => {
            *left -= 1;
            return Ok(());
        }
        Fault::None => return Ok(()),
    }
    *has_happened = true;
    Err(io::Error::other("injected"))
}
