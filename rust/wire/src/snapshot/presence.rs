//! Which of a frame's entities exist for one client.

use std::ops::Range;

use bitvec::vec::BitVec;

use super::FrameChanges;

/// A mark for each entity of a frame, by index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// Those that exist for the client.
    pub present: BitVec,
}

impl Selection {
    /// Selects all of `count` entities.
    pub fn select_all(&mut self, count: usize) {
        self.present.clear();
        self.present.resize(count, true);
    }
}

/// The same as runs of indexes, which take no room for the many that are alike.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Presence(pub(super) Vec<Range<u16>>);

/// Entities that exist for the client, and either all did or all did not in an earlier snapshot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub start: u16,
    pub end: u16,
    /// The index that the first had then.
    pub older: Option<u16>,
}

impl Presence {
    /// Holds all of `count` entities.
    pub fn fill(&mut self, count: usize) {
        self.0.clear();
        self.add(0..count as u16);
    }

    /// Holds those of a selection.
    pub fn select(&mut self, selection: &Selection) {
        self.0.clear();
        // So that a steady match never grows it.
        self.0.reserve(selection.present.len().div_ceil(2).min(RESERVED_RUNS));
        let len = selection.present.len() as u16;
        for (first, &word) in (0u16..).step_by(usize::BITS as usize).zip(selection.present.as_raw_slice()) {
            let mut rest = word;
            while rest != 0 {
                let start = rest.trailing_zeros();
                let end = start + (rest >> start).trailing_ones();
                self.add(first + start as u16..(first + end as u16).min(len));
                rest &= usize::MAX.checked_shl(end).unwrap_or(0);
            }
        }
    }

    /// Adds indexes that are above all so far.
    pub(super) fn add(&mut self, indexes: Range<u16>) {
        match self.0.last_mut() {
            _ if indexes.is_empty() => {}
            Some(last) if last.end == indexes.start => last.end = indexes.end,
            _ => self.0.push(indexes),
        }
    }

    /// Whether it holds an index.
    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        let run = self.0.partition_point(|run| usize::from(run.end) <= index);
        self.0.get(run).is_some_and(|run| usize::from(run.start) <= index)
    }

    /// Cuts its runs by what an earlier snapshot had, if there was one.
    pub(super) fn compare(&self, earlier: Option<(&Self, &FrameChanges)>, out: &mut Vec<Stretch>) {
        out.clear();
        let (mut runs, mut common) =
            earlier.map_or((&[][..], &[][..]), |(had, changes)| (&had.0[..], &changes.common[..]));
        let had = std::iter::from_fn(|| {
            loop {
                let (run, both) = (runs.first()?, common.first()?);
                let (start, end) = (run.start.max(both.older), run.end.min(both.older + both.len));
                if end == run.end {
                    runs = &runs[1..]
                } else {
                    common = &common[1..]
                }
                if start < end {
                    let newer = start - both.older + both.newer;
                    return Some((newer..newer + (end - start), start));
                }
            }
        });
        let mut had = had.peekable();
        for run in &self.0 {
            let mut start = run.start;
            while start < run.end {
                while had.next_if(|(indexes, _)| indexes.end <= start).is_some() {}
                let (end, older) = match had.peek() {
                    Some((indexes, older)) if indexes.start <= start => {
                        (indexes.end, Some(older + start - indexes.start))
                    }
                    Some((indexes, _)) => (indexes.start, None),
                    None => (run.end, None),
                };
                out.push(Stretch { start, end: end.min(run.end), older });
                start = end;
            }
        }
    }
}

/// How many runs a presence makes room for at once, at most.
const RESERVED_RUNS: usize = 64;
