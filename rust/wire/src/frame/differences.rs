//! Finds what differs between two frames, at the cost of what is active in them.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Frame, RESTING};

/// An entity that two frames do not have alike. One that took another's id comes right after that one has gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    /// Only the older frame has it, at this index.
    Gone(usize),
    /// Only the newer frame has it, at this index.
    New(usize),
    /// Its record has changed.
    Changed {
        /// Its index in the older frame.
        older: usize,
        /// Its index in this one.
        newer: usize,
    },
}

/// Places are compared this many at a time.
const STRIDE: usize = 32;

impl Frame {
    /// What differs from an older frame, in the order of ids. Between those, indexes run in step.
    pub fn differences_from<'a>(&'a self, before: &'a Frame) -> impl Iterator<Item = Difference> + 'a {
        let shares_base = self.base.as_ref().zip(before.base.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
        let (mut older, mut newer) = (0, 0);
        std::iter::from_fn(move || {
            loop {
                if shares_base {
                    let alike = resting_alike(&before.places[older..], &self.places[newer..]);
                    older += alike;
                    newer += alike;
                }
                let was = (older < before.len()).then(|| before.at(older));
                let is = (newer < self.len()).then(|| self.at(newer));
                let order = match (was, is) {
                    (None, None) => return None,
                    (Some(_), None) => Ordering::Less,
                    (None, Some(_)) => Ordering::Greater,
                    (Some(was), Some(is)) if was.identity == is.identity => Ordering::Equal,
                    (Some(was), Some(is)) => was.identity.id.cmp(&is.identity.id).then(Ordering::Less),
                };
                let difference = match order {
                    Ordering::Less => Difference::Gone(older),
                    Ordering::Greater => Difference::New(newer),
                    Ordering::Equal => Difference::Changed { older, newer },
                };
                older += usize::from(order.is_le());
                newer += usize::from(order.is_ge());
                if order.is_ne() || was.map(|it| it.record) != is.map(|it| it.record) {
                    return Some(difference);
                }
            }
        })
    }
}

/// How many places at the start of both lists are the same row of the base.
#[inline]
fn resting_alike(older: &[u16], newer: &[u16]) -> usize {
    let differ = |(a, b): (&u16, &u16)| (a ^ b) | (!a & RESTING);
    if older.first().zip(newer.first()).is_none_or(|pair| differ(pair) != 0) {
        return 0;
    }
    // With no branch inside a stride, the compiler uses vector instructions.
    let strides = older.as_chunks::<STRIDE>().0.iter().zip(newer.as_chunks::<STRIDE>().0);
    let whole = STRIDE * strides.take_while(|(a, b)| a.iter().zip(*b).fold(0, |any, it| any | differ(it)) == 0).count();
    whole + older[whole..].iter().zip(&newer[whole..]).take_while(|&pair| differ(pair) == 0).count()
}
