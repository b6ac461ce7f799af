//! Whole bytes, which suit zstd better than packed bits do.

use tickwire_wire::{EntityId, printable};

use super::MAX_LABEL_BYTES;
use crate::error::{ReplayError, Result, ensure};

/// Writes numbers and text.
#[derive(Debug, Default)]
pub(crate) struct Pen(pub Vec<u8>);

impl Pen {
    #[inline]
    pub fn uint(&mut self, number: impl Into<u64>) {
        let mut number = number.into();
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline]
    pub fn int(&mut self, number: impl Into<i64>) {
        let number = number.into();
        self.uint((number << 1 ^ number >> 63) as u64);
    }

    pub fn count(&mut self, count: usize) {
        self.uint(count as u64);
    }

    pub fn float(&mut self, number: f32) {
        self.0.extend(number.to_le_bytes());
    }

    pub fn double(&mut self, number: f64) {
        self.0.extend(number.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// No player or entity has the id 0, so that stands for none.
    pub fn id(&mut self, id: impl Into<Option<EntityId>>) {
        self.uint(id.into().map_or(0, |id| id.0));
    }

    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        let items = items.into_iter();
        self.count(items.len());
        items.for_each(|item| write(self, item));
    }
}

/// Reads what a [`Pen`] wrote.
#[derive(Debug)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&head, rest) = self.0.split_first_chunk().ok_or(ReplayError::Damaged("length"))?;
        self.0 = rest;
        Ok(head)
    }

    #[inline]
    pub fn uint<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number.try_into().map_err(|_| ReplayError::Damaged("number"));
            }
        }
        Err(ReplayError::Damaged("number"))
    }

    #[inline]
    pub fn int<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let folded: u64 = self.uint()?;
        ((folded >> 1) as i64 ^ -((folded & 1) as i64)).try_into().map_err(|_| ReplayError::Damaged("number"))
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.uint::<u8>()? != 0)
    }

    /// A number that is at most `max`.
    pub fn count(&mut self, max: usize, what: &'static str) -> Result<usize> {
        let count = self.uint()?;
        ensure(count <= max, what).map(|()| count)
    }

    /// One of some choices, by its index.
    pub fn choice<'b, T>(&mut self, choices: &'b [T], what: &'static str) -> Result<&'b T> {
        choices.get(self.uint::<usize>()?).ok_or(ReplayError::Damaged(what))
    }

    pub fn float(&mut self) -> Result<f32> {
        let number = f32::from_le_bytes(self.array()?);
        ensure(number.is_finite(), "number").map(|()| number)
    }

    pub fn double(&mut self) -> Result<f64> {
        self.bound().and_then(|number| ensure(number.is_finite(), "number").map(|()| number))
    }

    /// An end of a range, which may be infinite.
    pub fn bound(&mut self) -> Result<f64> {
        let number = f64::from_le_bytes(self.array()?);
        ensure(!number.is_nan(), "number").map(|()| number)
    }

    pub fn bytes(&mut self, max: usize) -> Result<&'a [u8]> {
        let length = self.count(max, "length")?;
        self.0.split_off(..length).ok_or(ReplayError::Damaged("length"))
    }

    pub fn text(&mut self, max_bytes: usize) -> Result<&'a str> {
        str::from_utf8(self.bytes(max_bytes)?).map_err(|_| ReplayError::Damaged("text"))
    }

    /// A name that is only ever compared.
    pub fn name(&mut self) -> Result<String> {
        self.text(MAX_LABEL_BYTES).map(str::to_owned)
    }

    /// Text that may be shown. A file can come from anyone, so it is made as safe as a player's name.
    pub fn label(&mut self) -> Result<String> {
        self.text(MAX_LABEL_BYTES).map(|text| printable(text, MAX_LABEL_BYTES))
    }

    pub fn optional_id(&mut self) -> Result<Option<EntityId>> {
        self.uint().map(|id| (id != 0).then_some(EntityId(id)))
    }

    pub fn id(&mut self) -> Result<EntityId> {
        self.optional_id()?.ok_or(ReplayError::Damaged("id"))
    }

    /// Memory grows with the items that are really there, not with the count that is claimed.
    pub fn list<T>(
        &mut self,
        max: usize,
        what: &'static str,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.count(max, what)?).map(|_| read(self)).collect()
    }
}
