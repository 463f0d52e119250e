//! The merge of text, line by line.

use crate::{bytes::line_ends::split, merge::sides::Prefer};
use imara_diff::{Algorithm, Diff, InternedInput};
use std::{collections::VecDeque, ops::Range};

/// Lines of an old text, and those of a new one that replace them.
pub(super) struct Hunk {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

/// Like git's, this comparison gives up on the shortest answer before it takes long.
pub(super) fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let mut hunks = Vec::new();
    for hunk in diff.hunks() {
        hunks.push(Hunk {
            old: hunk.before.start as usize..hunk.before.end as usize,
            new: hunk.after.start as usize..hunk.after.end as usize,
        });
    }
    hunks
}

/// Conflicting lines are reported, and take the user's side unless the generated one is preferred.
pub(super) fn merge(
    base: &[u8],
    mine: &[u8],
    new: &[u8],
    prefer: Option<Prefer>,
    conflicts: &mut Vec<String>,
) -> Vec<u8> {
    let is_generated_preferred = prefer == Some(Prefer::Generated);
    if [base, mine, new]
        .iter()
        .any(|side| str::from_utf8(side).is_err())
    {
        conflicts.push("the whole file, which is not text".into());
        return if is_generated_preferred { new } else { mine }.to_vec();
    }
    // With one more line end, the last line is like any other.
    let [base, mine, new] = [base, mine, new].map(|side| [side, b"\n"].concat());
    let base = split(&base);
    let (mut mine, mut new) = (Side::new(&base, &mine), Side::new(&base, &new));
    let mut merged: Vec<&[u8]> = Vec::new();
    let mut copied = 0;
    while let Some(start) = mine.next_start().into_iter().chain(new.next_start()).min() {
        let (my_start, new_start) = (mine.position(start), new.position(start));
        let mut end = start;
        while mine.take_touching(&mut end) || new.take_touching(&mut end) {}
        let my_lines = &mine.lines[my_start..mine.position(end)];
        let new_lines = &new.lines[new_start..new.position(end)];
        merged.extend(&base[copied..start]);
        if my_lines == &base[start..end] {
            merged.extend(new_lines);
        } else if new_lines == &base[start..end] || new_lines == my_lines {
            merged.extend(my_lines);
        } else {
            conflicts.push(format!("line {}", merged.len() + 1));
            merged.extend(if is_generated_preferred {
                new_lines
            } else {
                my_lines
            });
        }
        copied = end;
    }
    merged.extend(&base[copied..]);
    let mut merged = merged.concat();
    merged.pop();
    merged
}

/// One side's changes to the base, taken in order.
struct Side<'a> {
    lines: Vec<&'a [u8]>,
    waiting: VecDeque<Hunk>,
    last_taken: Hunk,
}

impl<'a> Side<'a> {
    fn new(base: &[&[u8]], text: &'a [u8]) -> Self {
        let lines = split(text);
        Self {
            waiting: hunks(base, &lines).into(),
            lines,
            last_taken: Hunk {
                old: 0..0,
                new: 0..0,
            },
        }
    }

    fn next_start(&self) -> Option<usize> {
        Some(self.waiting.front()?.old.start)
    }

    /// Where a line of the base is, which lies after the hunks that were taken.
    fn position(&self, line: usize) -> usize {
        line - self.last_taken.old.end + self.last_taken.new.end
    }

    /// Widens a stretch of the base by the next hunk, if that starts at its `end` or before.
    fn take_touching(&mut self, end: &mut usize) -> bool {
        let Some(hunk) = self.waiting.pop_front_if(|hunk| hunk.old.start <= *end) else {
            return false;
        };
        *end = hunk.old.end.max(*end);
        self.last_taken = hunk;
        true
    }
}
