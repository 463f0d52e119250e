//! A file as its difference from an earlier one, the model.

use memchr::memmem;
use std::{cell::RefCell, ops::Range, sync::Arc};

/// Files are compared in blocks of this size.
const BLOCK: usize = 32;
/// A shorter stretch is not searched for what it shares.
const SHORTEST_SPLIT: usize = 4 * BLOCK;
/// A host has files of several kinds, and each kind needs its own.
const MODELS_KEPT: usize = 8;

thread_local!(static MODELS: RefCell<Vec<Arc<[u8]>>> = RefCell::default());

pub(crate) struct Packed {
    model: Arc<[u8]>,
    changes: Box<[Change]>,
    /// What the changes put in, one after another.
    own: Box<[u8]>,
}

/// A stretch of the model, and the length of what stands in its place. Only small files are packed.
#[derive(Clone)]
struct Change {
    replaced: Range<u32>,
    length: u32,
}

/// The changes of one file, as they are found.
struct Found {
    changes: Vec<Change>,
    own: Vec<u8>,
}

impl Packed {
    /// A file that is unlike all of this thread's models becomes one, in place of the longest unused.
    pub(crate) fn new(bytes: &[u8]) -> Self {
        let most = bytes.len() / 4;
        MODELS.with_borrow_mut(|models| {
            for (index, model) in models.iter().enumerate() {
                if model.len().abs_diff(bytes.len()) > most {
                    continue;
                }
                let packed = Self::against(model, bytes);
                if packed.size() < most {
                    models[..=index].rotate_right(1);
                    return packed;
                }
            }
            models.truncate(MODELS_KEPT - 1);
            models.insert(0, bytes.into());
            Self::against(&models[0], bytes)
        })
    }

    fn against(model: &Arc<[u8]>, bytes: &[u8]) -> Self {
        let mut found = Found {
            changes: Vec::new(),
            own: Vec::with_capacity(bytes.len()),
        };
        compare(model, 0, bytes, &mut found);
        Self {
            model: model.clone(),
            changes: found.changes.as_slice().into(),
            own: found.own.as_slice().into(),
        }
    }

    pub(crate) fn unpack(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.model.len() + self.size());
        let (mut done, mut own) = (0, &*self.own);
        for change in &self.changes {
            let added;
            (added, own) = own.split_at(change.length as usize);
            bytes.extend(&self.model[done..change.replaced.start as usize]);
            bytes.extend(added);
            done = change.replaced.end as usize;
        }
        bytes.extend(&self.model[done..]);
        bytes
    }

    /// What it holds beside the model.
    pub(crate) fn size(&self) -> usize {
        self.own.len()
    }
}

/// Notes the changes that turn `old`, which is the model from `offset` on, into `new`.
fn compare(old: &[u8], offset: usize, new: &[u8], found: &mut Found) {
    let start = shared(old.chunks_exact(BLOCK), new.chunks_exact(BLOCK));
    let (old, offset, new) = (&old[start..], offset + start, &new[start..]);
    let end = shared(old.rchunks_exact(BLOCK), new.rchunks_exact(BLOCK));
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    if let Some((in_old, in_new)) = common_block(old, new) {
        compare(&old[..in_old], offset, &new[..in_new], found);
        compare(&old[in_old..], offset + in_old, &new[in_new..], found);
    } else if old != new {
        found.changes.push(Change {
            replaced: offset as u32..(offset + old.len()) as u32,
            length: new.len() as u32,
        });
        found.own.extend(new);
    }
}

/// Where a block from around the middle of `old` stands in each.
fn common_block(old: &[u8], new: &[u8]) -> Option<(usize, usize)> {
    if old.len() < SHORTEST_SPLIT {
        return None;
    }
    [2, 1, 3].into_iter().find_map(|quarters| {
        let in_old = old.len() * quarters / 4;
        // No earlier than a shorter file could have moved it, since blocks repeat.
        let skipped = in_old.saturating_sub(old.len().saturating_sub(new.len()) + BLOCK);
        let found = memmem::find(new.get(skipped..)?, &old[in_old..in_old + BLOCK])?;
        Some((in_old, skipped + found))
    })
}

fn shared<'a>(one: impl Iterator<Item = &'a [u8]>, other: impl Iterator<Item = &'a [u8]>) -> usize {
    let equal = one.zip(other).take_while(|(one, other)| one == other);
    equal.count() * BLOCK
}

#[test]
fn any_change_to_the_model_comes_back() {
    let text =
        |length: usize, period: usize| (0..length).map(move |index| (index * index % period) as u8);
    for period in [1, 7, 251] {
        let model: Arc<[u8]> = text(300, period).collect();
        for start in (0..=300).step_by(4) {
            for (removed, added) in [
                (0, 0),
                (0, 1),
                (1, 0),
                (1, 1),
                (3, 64),
                (64, 0),
                (300, 2),
                (0, 500),
            ] {
                let mut bytes = model.to_vec();
                bytes.splice(start..(start + removed).min(300), text(added, 13));
                assert_eq!(Packed::against(&model, &bytes).unpack(), bytes);
            }
        }
    }
}

#[test]
fn changes_far_apart_are_kept_apart() {
    let lines = |name: &str| {
        let line = |index: usize| {
            format!(
                "{index}: {}\n",
                if index % 200 == 7 { name } else { "same" }
            )
        };
        (0..1000).map(line).collect::<String>().into_bytes()
    };
    for name in ["b", "other", "a much longer name than the first"] {
        let packed = Packed::against(&lines("first").into(), &lines(name));
        assert_eq!(packed.unpack(), lines(name));
        assert!(packed.size() < 1000, "{}", packed.size());
    }
}

#[test]
fn kinds_of_file_that_alternate_each_keep_their_model() {
    let file = |kind: usize, host: usize| format!("{host}{}", format!("kind {kind}\n").repeat(500));
    let first = [1, 2, 3].map(|kind| Packed::new(file(kind, 0).as_bytes()));
    for (kind, earlier) in (1..).zip(first) {
        let packed = Packed::new(file(kind, 1).as_bytes());
        assert!(Arc::ptr_eq(&packed.model, &earlier.model));
        assert_eq!(packed.unpack(), file(kind, 1).as_bytes());
    }
}
