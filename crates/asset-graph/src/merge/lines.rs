//! The three-way merge of text, line by line.

use crate::{
    bytes::line_ends::split,
    sides::{ConflictingValue, Prefer},
};
use imara_diff::{Algorithm, Diff, InternedInput};
use std::{collections::VecDeque, ops::Range};

/// A range of lines in an old text, and the range of lines in a new text that replaces it.
pub(super) struct Hunk {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

/// Returns the differences between two lists of lines. As in git, the diff may not be minimal if
/// the minimal one would take too long to find.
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

/// Does a line-based three-way merge of the last generated text `base`, the user's `mine` and the
/// newly generated `new`. Different changes to the same or adjacent lines are added to `conflicts`
/// as `line N`, and the user's lines are used there unless `prefer` says otherwise.
pub(super) fn merge(
    base: &[u8],
    mine: &[u8],
    new: &[u8],
    prefer: Option<Prefer>,
    conflicts: &mut Vec<ConflictingValue>,
) -> Vec<u8> {
    let is_generated_preferred = prefer == Some(Prefer::Generated);
    if [base, mine, new]
        .iter()
        .any(|side| str::from_utf8(side).is_err())
    {
        conflicts.push(ConflictingValue::described(
            "the whole file, which is not text",
        ));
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
            let text = |lines: &[&[u8]]| {
                (!lines.is_empty()).then(|| String::from_utf8_lossy(&lines.concat()).into())
            };
            conflicts.push(ConflictingValue {
                place: format!("line {}", merged.len() + 1),
                sides: Some([&base[start..end], my_lines, new_lines].map(text).into()),
            });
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

/// One changed version of a text in a three-way merge, with its diff from the common ancestor (the
/// base). The merge consumes the diff's hunks in order.
struct Side<'a> {
    lines: Vec<&'a [u8]>,
    /// The hunks of this version's diff that the merge has not consumed yet.
    waiting: VecDeque<Hunk>,
    /// The hunk that the merge consumed last. Its end gives the offset between line numbers in the
    /// common ancestor and in this version.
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

    /// Returns the line index in the common ancestor at which the next unconsumed hunk starts, or
    /// `None` if no hunk is left.
    fn next_start(&self) -> Option<usize> {
        Some(self.waiting.front()?.old.start)
    }

    /// Converts `line`, a line index in the common ancestor, to the index in this version. `line`
    /// must not lie before the end of the last consumed hunk.
    fn position(&self, line: usize) -> usize {
        line - self.last_taken.old.end + self.last_taken.new.end
    }

    /// Consumes the next hunk if it starts at or before line `end` of the common ancestor, and
    /// extends `end` to cover it. Returns whether a hunk was consumed.
    fn take_touching(&mut self, end: &mut usize) -> bool {
        let Some(hunk) = self.waiting.pop_front_if(|hunk| hunk.old.start <= *end) else {
            return false;
        };
        *end = hunk.old.end.max(*end);
        self.last_taken = hunk;
        true
    }
}
