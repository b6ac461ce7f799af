//! Codes one record against an older one.

use std::ops::Range;

use crate::bits::{BitReader, BitWriter, mask, sign_extend};
use crate::error::Result;
use crate::record::{HEAD_WORDS, RecordRef, drift, shift_position};
use crate::schema::{Group, Layout};
use crate::time::TickRate;

/// The state that both ends hold, which a record is coded against.
#[derive(Clone, Copy, Debug)]
pub struct Base<'a> {
    /// The older record.
    pub record: RecordRef<'a>,
    /// How many ticks older it is.
    pub age: i32,
    /// Whether the receiver got its detail words.
    pub has_detail: bool,
}

impl<'a> Base<'a> {
    /// What a record is coded against when the receiver holds nothing of it.
    pub fn defaults(layout: &'a Layout) -> Self {
        Self { record: layout.defaults(), age: 0, has_detail: false }
    }

    /// Whether a receiver that keeps the base as it is has the record, as far as it may see it.
    #[inline]
    pub(crate) fn matches(&self, layout: &Layout, record: RecordRef, detail: bool) -> bool {
        let end = if detail { record.0.len() } else { layout.public_words() };
        detail == self.has_detail && !differs(&self.record.0[..end], &record.0[..end])
    }
}

/// Slices of a few words compare faster in line than through `memcmp`.
#[inline]
fn differs(old: &[u32], new: &[u32]) -> bool {
    old.iter().zip(new).any(|(old, new)| old != new)
}

#[inline]
fn write_groups(groups: &[Group], old: &[u32], new: &[u32], out: &mut BitWriter) {
    for group in groups {
        let (old, new) = (&old[group.words.clone()], &new[group.words.clone()]);
        if out.flag(differs(old, new)) {
            for (&old, &new) in old.iter().zip(new) {
                match group.order {
                    Some(order) => out.signed(sign_extend(new.wrapping_sub(old), group.bits), order),
                    None => out.bits(new, group.bits),
                }
            }
        }
    }
}

/// Groups that seldom change share one more bit, so that an idle section costs just that.
#[inline]
fn write_section(groups: &[Group], old: &[u32], new: &[u32], out: &mut BitWriter) {
    if out.flag(groups.iter().any(|group| differs(&old[group.words.clone()], &new[group.words.clone()]))) {
        write_groups(groups, old, new, out);
    }
}

/// Writes a record's public words, which are the same bits for every receiver that holds `base`.
pub(crate) fn write_public(layout: &Layout, rate: TickRate, base: Base, record: RecordRef, out: &mut BitWriter) {
    let [motion, public, _] = layout.sections();
    let mut expected = [0; HEAD_WORDS];
    expected.copy_from_slice(&base.record.0[..HEAD_WORDS]);
    shift_position(&mut expected, drift(base.record.0, record.0, base.age, rate));
    write_groups(&layout.groups()[motion], &expected, record.0, out);
    write_section(&layout.groups()[public], base.record.0, record.0, out);
}

/// Writes a record's detail words.
pub(crate) fn write_detail(layout: &Layout, base: Base, record: RecordRef, out: &mut BitWriter) {
    let [_, _, detail] = layout.sections();
    let old = if base.has_detail { base.record } else { layout.defaults() };
    write_section(&layout.groups()[detail], old.0, record.0, out);
}

/// Writes a record as a change from `base`, with or without its detail words.
pub fn write_delta(layout: &Layout, rate: TickRate, base: Base, record: RecordRef, detail: bool, out: &mut BitWriter) {
    write_public(layout, rate, base, record, out);
    if detail {
        write_detail(layout, base, record, out);
    }
}

/// Reads what [`write_delta`] wrote into `words`, and tells `spent` the bits that each group took.
pub fn read_delta(
    layout: &Layout,
    rate: TickRate,
    base: Base,
    detail: bool,
    words: &mut [u32],
    input: &mut BitReader,
    mut spent: impl FnMut(usize, usize),
) -> Result<()> {
    words.copy_from_slice(base.record.0);
    if !(detail && base.has_detail) {
        layout.clear_detail(words);
    }
    let mut read_groups = |groups: Range<usize>, input: &mut BitReader| {
        for index in groups {
            let (group, start) = (&layout.groups()[index], input.position());
            if input.flag()? {
                for word in &mut words[group.words.clone()] {
                    *word = match group.order {
                        Some(order) => word.wrapping_add_signed(input.signed(order)?) & mask(group.bits),
                        None => input.bits(group.bits)?,
                    };
                }
            }
            spent(index, input.position() - start);
        }
        Ok(())
    };
    let [motion, public, details] = layout.sections();
    read_groups(motion, input)?;
    if input.flag()? {
        read_groups(public, input)?;
    }
    if detail && input.flag()? {
        read_groups(details, input)?;
    }
    let drift = drift(base.record.0, words, base.age, rate);
    shift_position(words, drift);
    Ok(())
}
