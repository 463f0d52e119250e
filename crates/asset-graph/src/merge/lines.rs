//! The three-way merge of text, line by line.

use crate::{bytes::line_ends::split, merge::sides::Prefer};
use imara_diff::{Algorithm, Diff, InternedInput};
use std::{collections::VecDeque, ops::Range};

/// A range of lines in an old text, and the range of lines in a new text that replaces it.
pub(super) struct Hunk {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

/// Returns the differences between two lists of lines. As in git, the comparison settles for a
/// longer answer when the shortest would take long to find.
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

/// Merges the changes from `base` to `mine` and from `base` to `new`. Changes that overlap or touch
/// are added to `conflicts`, and get the user's lines unless `prefer` says otherwise.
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
    // Add a line end, so that the last line needs no special case.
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

/// One changed version of the base, whose hunks the merge takes in order.
struct Side<'a> {
    lines: Vec<&'a [u8]>,
    /// The hunks that have not been taken yet.
    waiting: VecDeque<Hunk>,
    /// The hunk that was taken last, which gives the offset between the base's lines and this
    /// side's.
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

    /// Returns the line of the base at which the next hunk starts.
    fn next_start(&self) -> Option<usize> {
        Some(self.waiting.front()?.old.start)
    }

    /// Returns the index in this side of a line of the base. The line must not lie before the end
    /// of the last hunk taken.
    fn position(&self, line: usize) -> usize {
        line - self.last_taken.old.end + self.last_taken.new.end
    }

    /// Takes the next hunk if it starts at or before line `end` of the base, and moves `end` past
    /// it. Returns whether it took one.
    fn take_touching(&mut self, end: &mut usize) -> bool {
        let Some(hunk) = self.waiting.pop_front_if(|hunk| hunk.old.start <= *end) else {
            return false;
        };
        *end = hunk.old.end.max(*end);
        self.last_taken = hunk;
        true
    }
}
