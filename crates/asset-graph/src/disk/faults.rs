//! Makes calls to the disk fail, in one directory and on any thread.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Mutex,
};

/// What goes wrong in a run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    None,
    /// The process dies after this many changes to the disk.
    Crash(usize),
    /// One call of any kind fails, after this many have succeeded.
    Error(usize),
}

/// The fault that awaits each directory, and whether it has happened.
static PLANNED: Mutex<BTreeMap<PathBuf, (Fault, bool)>> = Mutex::new(BTreeMap::new());

impl Fault {
    /// Does some work with this fault in a directory. Also returns whether the work got as far as the fault.
    pub(crate) fn during<T>(self, dir: &Path, work: impl FnOnce() -> T) -> (T, bool) {
        let dir = dir.canonicalize().unwrap();
        PLANNED.lock().unwrap().insert(dir.clone(), (self, false));
        let result = work();
        (result, PLANNED.lock().unwrap().remove(&dir).unwrap().1)
    }

    /// The same kind of fault, earlier in the run.
    pub(crate) fn earlier(self) -> Self {
        match self {
            Self::None => self,
            Self::Crash(changes) => Self::Crash(changes / 3),
            Self::Error(calls) => Self::Error(calls / 3),
        }
    }
}

pub(crate) fn before_change(path: &Path) -> io::Result<()> {
    before_call(path, true)
}

pub(crate) fn before_read(path: &Path) -> io::Result<()> {
    before_call(path, false)
}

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
