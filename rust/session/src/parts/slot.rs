//! What a part is, and how its typed state finds its words in a record.

use std::marker::PhantomData;

use tickwire_wire::{Audience, BuiltIn, Coding, HEAD_WORDS, RecordBuf, RecordRef};

use super::head;

/// Some state of an entity, with its coding. Words of zero must load as the default.
pub trait Part: Copy + Default + 'static {
    /// What the cost of its bits is reported under.
    const NAME: &str;
    /// Who gets it. Detail is for what only the owner's prediction needs.
    const AUDIENCE: Audience;
    /// How its words are sent, in their order.
    const GROUPS: &[Coding];
    /// What a recording keeps of it.
    const COLUMNS: &[Column<Self>] = &[];

    /// Reads its words, which may have come from the network.
    fn load(words: &[u32]) -> Self;

    /// Writes all of its words.
    fn store(self, words: &mut [u32]);
}

/// One number of a part, as a recording names and rounds it. A name keeps its meaning for good.
pub struct Column<T> {
    pub name: &'static str,
    pub step: f64,
    pub get: fn(&T) -> f64,
    /// Takes any number, since a file may be damaged.
    pub set: fn(&mut T, f64),
}

/// Loads and stores one part in the records of one type. Where the type lacks the part, or a ghost lacks its
/// detail, it reads as the default and writing does nothing.
#[derive(Clone, Copy, Debug)]
pub struct Slot<T> {
    /// The count of words before a public part, or after a detail part.
    offset: Option<u16>,
    part: PhantomData<fn() -> T>,
}

impl<T: Part> Slot<T> {
    const WORDS: usize = {
        let (mut words, mut group) = (0, 0);
        while group < T::GROUPS.len() {
            words += T::GROUPS[group].words;
            group += 1;
        }
        words
    };

    #[inline]
    fn words(self, record: RecordRef) -> Option<std::ops::Range<usize>> {
        let start = match T::AUDIENCE {
            Audience::Public => usize::from(self.offset?),
            Audience::Detail if record.is_ghost() => return None,
            Audience::Detail => record.0.len() - usize::from(self.offset?) - Self::WORDS,
        };
        Some(start..start + Self::WORDS)
    }

    /// Whether the type has the part.
    pub(crate) fn is_used(self) -> bool {
        self.offset.is_some()
    }

    /// The part's state.
    #[inline]
    pub fn get(self, record: RecordRef) -> T {
        self.words(record).map_or_else(T::default, |words| T::load(&record.0[words]))
    }

    #[inline]
    pub(crate) fn set(self, record: &mut RecordBuf, state: T) {
        if let Some(words) = self.words(record.as_ref()) {
            state.store(&mut record.0[words]);
        }
    }

    #[inline]
    pub(crate) fn change<R>(self, record: &mut RecordBuf, change: impl FnOnce(&mut T) -> R) -> R {
        let mut state = self.get(record.as_ref());
        let result = change(&mut state);
        self.set(record, state);
        result
    }

    /// One of the parts of this type that were added straight after this one, or with none an unused slot.
    pub(super) fn in_row(self, place: Option<u16>) -> Self {
        Self { offset: self.offset.zip(place).map(|(first, place)| first + place * Self::WORDS as u16), ..self }
    }

    pub(crate) fn clear(self, record: &mut RecordBuf) {
        self.set(record, T::default());
    }
}

/// A slot whose part is not known.
pub(super) trait Recorded: Send + Sync {
    fn measure(&self, record: RecordRef, values: &mut Vec<f64>);
    fn restore(&self, record: &mut RecordBuf, values: &mut dyn Iterator<Item = f64>);
}

impl<T: Part> Recorded for Slot<T> {
    fn measure(&self, record: RecordRef, values: &mut Vec<f64>) {
        let state = self.get(record);
        values.extend(T::COLUMNS.iter().map(|column| (column.get)(&state)));
    }

    fn restore(&self, record: &mut RecordBuf, values: &mut dyn Iterator<Item = f64>) {
        self.change(record, |state| {
            T::COLUMNS.iter().zip(values).for_each(|(column, value)| (column.set)(state, value))
        });
    }
}

/// The numbers that a recording keeps of one type's head and parts.
pub struct Columns {
    steps: Vec<(String, f64)>,
    parts: Vec<Box<dyn Recorded>>,
}

impl Default for Columns {
    fn default() -> Self {
        Self { steps: head::COLUMNS.map(|(name, step)| (name.into(), step)).into(), parts: Vec::new() }
    }
}

impl std::fmt::Debug for Columns {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.steps.fmt(formatter)
    }
}

impl Columns {
    /// Each number's name, and the size of one step of it.
    pub fn steps(&self) -> &[(String, f64)] {
        &self.steps
    }

    /// Replaces `values` with a record's, one for each of [`Self::steps`].
    pub fn measure(&self, record: RecordRef, values: &mut Vec<f64>) {
        values.clear();
        values.extend(head::measure(record));
        self.parts.iter().for_each(|part| part.measure(record, values));
    }

    /// Puts a value for each of [`Self::steps`] into a record.
    pub fn restore(&self, record: &mut RecordBuf, mut values: impl Iterator<Item = f64>) {
        head::restore(record, std::array::from_fn(|_| values.next().unwrap_or(0.0)));
        self.parts.iter().for_each(|part| part.restore(record, &mut values));
    }
}

/// Gathers the groups and the columns of one type's parts.
#[derive(Default)]
pub(crate) struct Assembly {
    pub built_in: BuiltIn,
    pub columns: Columns,
}

impl Assembly {
    /// Finds a place for a part, if the type uses it.
    pub fn add<T: Part>(&mut self, is_used: bool) -> Slot<T> {
        let offset = is_used.then(|| {
            let groups = T::GROUPS.iter().map(|&coding| (T::NAME, coding));
            let words = |groups: &[(_, Coding)]| groups.iter().map(|(_, coding)| coding.words).sum::<usize>();
            let BuiltIn { public, detail, .. } = &mut self.built_in;
            if T::AUDIENCE == Audience::Public {
                public.extend(groups);
                (HEAD_WORDS + words(public) - Slot::<T>::WORDS) as u16
            } else {
                detail.splice(0..0, groups);
                (words(detail) - Slot::<T>::WORDS) as u16
            }
        });
        let slot = Slot { offset, part: PhantomData };
        if is_used && !T::COLUMNS.is_empty() {
            self.columns.steps.extend(T::COLUMNS.iter().map(|column| (column.name.into(), column.step)));
            self.columns.parts.push(Box::new(slot));
        }
        slot
    }

    /// Finds a place for public groups whose number differs between types, and returns their first word.
    pub(super) fn add_public(&mut self, name: &'static str, groups: impl Iterator<Item = Coding>) -> usize {
        let first = HEAD_WORDS + self.built_in.public.iter().map(|(_, coding)| coding.words).sum::<usize>();
        self.built_in.public.extend(groups.map(|coding| (name, coding)));
        first
    }

    /// Has recordings keep one whole number more.
    pub(super) fn add_column(&mut self, name: String, column: impl Recorded + 'static) {
        self.columns.steps.push((name, 1.0));
        self.columns.parts.push(Box::new(column));
    }
}
