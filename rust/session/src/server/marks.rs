//! A byte for each entity that says which passes of a tick concern it, so that none of them visits an idle one.

/// A reason to visit an entity.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Mark {
    /// It may have changed since the last tick ended.
    Touched = 1,
    /// It may have changed since navigation last looked, or it is a solid that has yet to settle.
    Unsurveyed = 1 << 1,
    /// Its type has a movement.
    Mover = 1 << 2,
    /// Its type has a rig.
    Rigged = 1 << 3,
    /// It rides, or is still shown apart from its body.
    Rider = 1 << 4,
    /// It is attached to another.
    Attached = 1 << 5,
    /// The rules may hide it from someone.
    Limited = 1 << 6,
    /// It has a team.
    Sided = 1 << 7,
}

/// What any change to an entity marks it with. It may have gained any mark but those that its type decides.
const CHANGED: u8 = !(Mark::Mover as u8 | Mark::Rigged as u8);
/// Marks are searched this many at a time.
const STRIDE: usize = 64;

/// By the entities' places.
#[derive(Debug, Default)]
pub(super) struct Marks(Vec<u8>);

impl Marks {
    pub fn insert(&mut self, place: usize) {
        self.0.insert(place, CHANGED);
    }

    pub fn remove(&mut self, place: usize) {
        self.0.remove(place);
    }

    #[inline]
    pub fn touch(&mut self, place: usize) {
        self.0[place] |= CHANGED;
    }

    #[inline]
    pub fn set(&mut self, place: usize, mark: Mark, is_set: bool) {
        self.0[place] = self.0[place] & !(mark as u8) | if is_set { mark as u8 } else { 0 };
    }

    /// The first place from `from` on that has a mark.
    #[inline]
    pub fn next(&self, mark: Mark, from: usize) -> Option<usize> {
        let has_mark = |marks: u8| marks & mark as u8 != 0;
        if has_mark(*self.0.get(from)?) {
            return Some(from);
        }
        // With no branch inside a stride, the compiler uses vector instructions.
        let strides = self.0[from..].as_chunks::<STRIDE>().0.iter();
        let start = from + STRIDE * strides.take_while(|it| !has_mark(it.iter().fold(0, |any, it| any | it))).count();
        self.0[start..].iter().position(|&marks| has_mark(marks)).map(|offset| start + offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_each_marked_place_and_no_other() {
        let mut marks = Marks(vec![Mark::Rigged as u8; 1000]);
        let places = [0, 1, 63, 64, 65, 500, 999];
        places.iter().for_each(|&place| marks.set(place, Mark::Mover, true));
        let found = std::iter::successors(marks.next(Mark::Mover, 0), |place| marks.next(Mark::Mover, place + 1));
        assert_eq!(found.collect::<Vec<_>>(), places);
    }
}
