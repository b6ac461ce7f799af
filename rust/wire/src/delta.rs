//! Codes one record against an older one.
//!
//! A delta starts with `1` for motion alone, or `01` for motion and then the public section. The motion is a sketch's
//! if the base is a sketch, and `001` and `0001` are the same with the other precision. After `0000` come flag "has the
//! public section" and flag "leap". With no leap, the motion is exact and as predicted.
//!
//! A section lists the groups that have changed. Each is a `1`, a count of groups skipped, and each of its words, whole
//! or as a signed change. A `0` ends it. The public section has first (the count of teleports and the flag "dead")?,
//! and lists among the type's public parts and the game's public fields. The detail section follows for the owner and
//! its spectators, and has the game's detail fields and the type's detail parts. A public float, vector, rotation or
//! colour has its rounded steps among the public groups, and its exact bits among the detail.

use std::ops::Range;

use crate::bits::{BitReader, BitWriter, mask, sign_extend};
use crate::body::{self, BodyMotion};
use crate::error::{Result, ensure};
use crate::ghost::Turn;
use crate::motion::Misses;
use crate::record::{HEAD_WORDS, LIFE_BITS, MOTION_GROUPS, RecordRef, word};
use crate::schema::{Group, Layout};
use crate::time::TickRate;

/// The state that both ends hold, which a record is coded against.
#[derive(Clone, Copy, Debug)]
pub struct Base<'a> {
    pub(crate) record: RecordRef<'a>,
    /// How many ticks older it is.
    pub(crate) age: i32,
    /// Whether the receiver got its detail words.
    pub(crate) has_detail: bool,
    /// How its aim was turning. A writer that is unsure of what the receiver has leaves it at zero.
    pub(crate) turn: Turn,
}

impl<'a> Base<'a> {
    /// A record that is so many ticks older, and of which the receiver holds the public words.
    #[inline]
    pub fn public(record: RecordRef<'a>, age: i32) -> Self {
        Self { record, age, has_detail: false, turn: record.turn() }
    }

    /// What a record is coded against when the receiver holds nothing of it.
    pub(crate) fn defaults(layout: &'a Layout) -> Self {
        Self::public(layout.defaults(), 0)
    }
}

/// What a delta holds. It starts with so many zeros and, unless it is the last, a one.
mod shape {
    /// The motion is followed by other public words.
    pub const MORE: u32 = 1;
    /// Added to the last: either the motion is a sketch's or the base is a sketch, and not both.
    pub const OTHER_PRECISION: u32 = 2;
    /// The motion is just as predicted, or else a leap. Flags say whether other words follow, and which it is.
    pub const UNUSUAL: u32 = 4;
}

/// Slices of a few words compare faster in line than through `memcmp`.
#[inline]
pub(crate) fn differs(old: &[u32], new: &[u32]) -> bool {
    old.iter().zip(new).any(|(old, new)| old != new)
}

impl Layout {
    /// Whether two records differ in anything public besides their motion.
    #[inline]
    pub fn differs_beyond_motion(&self, old: RecordRef, new: RecordRef) -> bool {
        let rest = HEAD_WORDS..self.public_words();
        old.life() != new.life() || differs(&old.0[rest.clone()], &new.0[rest])
    }
}

#[inline]
fn write_groups(groups: &[Group], old: &[u32], new: &[u32], out: &mut BitWriter) {
    let mut next = 0;
    for (place, group) in groups.iter().enumerate() {
        let (old, new) = (&old[group.words.clone()], &new[group.words.clone()]);
        if !differs(old, new) {
            continue;
        }
        out.flag(true);
        out.count(place - std::mem::replace(&mut next, place + 1));
        for (&old, &new) in old.iter().zip(new) {
            match group.order {
                Some(order) => out.signed(sign_extend(new.wrapping_sub(old), group.bits), order),
                None => out.bits(new, group.bits),
            }
        }
    }
    out.flag(false);
}

fn read_groups(
    layout: &Layout,
    mut groups: Range<usize>,
    words: &mut [u32],
    input: &mut BitReader,
    spent: &mut impl FnMut(usize, usize),
) -> Result<()> {
    while input.flag()? {
        let start = input.position() - 1;
        let index = groups.start + input.index(groups.len(), "field")?;
        let group = &layout.groups()[index];
        for word in &mut words[group.words.clone()] {
            *word = match group.order {
                Some(order) => word.wrapping_add_signed(input.signed(order)?) & mask(group.bits),
                None => input.bits(group.bits)?,
            };
        }
        spent(index, input.position() - start);
        groups.start = index + 1;
    }
    Ok(())
}

/// Writes a record's public words, which are the same bits for every receiver that holds `base`.
pub fn write_public(layout: &Layout, rate: TickRate, base: Base, record: RecordRef, out: &mut BitWriter) {
    if layout.is_body {
        return write_body(layout, rate, &base, record, out);
    }
    let (misses, has_more) = (Misses::of(record, &base, rate), layout.differs_beyond_motion(base.record, record));
    let is_leap = misses.is_leap();
    if is_leap || misses == Misses::default() {
        out.bits(0, shape::UNUSUAL);
        out.flag(has_more);
        if out.flag(is_leap) {
            misses.write_leap(out);
        }
    } else {
        let is_other = misses.is_sketch != base.record.is_sketch();
        let zeros = u32::from(is_other) * shape::OTHER_PRECISION + u32::from(has_more) * shape::MORE;
        out.bits(1 << zeros, zeros + 1);
        misses.write(&base, out);
    }
    if has_more {
        let life = Some(record.life()).filter(|&life| life != base.record.life());
        out.optional(life, |out, life| out.bits(life, LIFE_BITS));
        let [public, _] = layout.sections();
        write_groups(&layout.groups()[public], base.record.0, record.0, out);
    }
}

/// The group of the aim, and the public groups after a body's motion.
fn rest_of_body(layout: &Layout) -> [Range<usize>; 2] {
    let [public, _] = layout.sections();
    [MOTION_GROUPS - 1..MOTION_GROUPS, public.start + BodyMotion::GROUPS.len()..public.end]
}

#[inline(never)]
fn write_body(layout: &Layout, rate: TickRate, base: &Base, record: RecordRef, out: &mut BitWriter) {
    let (old, motion) = (base.record, record.body_motion());
    if out.flag(motion != old.body_motion()) {
        body::write_motion(base, rate, motion, out);
    }
    let (aim, rest) = (word::YAW..word::LIFE, body::END..layout.public_words());
    let life = Some(record.life()).filter(|&life| life != old.life());
    if out.flag(life.is_some() || [aim, rest].into_iter().any(|it| differs(&old.0[it.clone()], &record.0[it]))) {
        out.optional(life, |out, life| out.bits(life, LIFE_BITS));
        rest_of_body(layout).into_iter().for_each(|it| write_groups(&layout.groups()[it], old.0, record.0, out));
    }
}

#[inline(never)]
fn read_body(
    layout: &Layout,
    rate: TickRate,
    base: &Base,
    words: &mut [u32],
    input: &mut BitReader,
    spent: &mut impl FnMut(usize, usize),
) -> Result<()> {
    if input.flag()? {
        let [public, _] = layout.sections();
        let groups = [0, 1, public.start, public.start + 1];
        let motion = body::read_motion(base, rate, input, |vector, bits| spent(groups[vector], bits))?;
        crate::record::Record(&mut *words).set_body_motion(motion);
    }
    if input.flag()? {
        read_life(words, input, spent)?;
        rest_of_body(layout).into_iter().try_for_each(|groups| read_groups(layout, groups, words, input, spent))?;
    }
    Ok(())
}

#[inline(always)]
fn read_life(words: &mut [u32], input: &mut BitReader, spent: &mut impl FnMut(usize, usize)) -> Result<()> {
    let start = input.position();
    if input.flag()? {
        words[word::LIFE] = words[word::LIFE] & !mask(LIFE_BITS) | input.bits(LIFE_BITS)?;
    }
    spent(MOTION_GROUPS, input.position() - start);
    Ok(())
}

/// Writes a record's detail words.
pub(crate) fn write_detail(layout: &Layout, base: Base, record: RecordRef, out: &mut BitWriter) {
    let [_, detail] = layout.sections();
    let old = if base.has_detail { base.record } else { layout.defaults() };
    write_groups(&layout.groups()[detail], old.0, record.0, out);
}

/// Reads what [`write_public`] wrote into `words`, which start as the base's. A sketch's turn is returned.
#[inline(always)]
pub(crate) fn read_ghost(
    layout: &Layout,
    rate: TickRate,
    base: &Base,
    words: &mut [u32],
    input: &mut BitReader,
    spent: &mut impl FnMut(usize, usize),
) -> Result<Option<Turn>> {
    if layout.is_body {
        return read_body(layout, rate, base, words, input, spent).map(|()| None);
    }
    let zeros = input.peek().trailing_zeros().min(shape::UNUSUAL);
    input.skip((zeros + 1).min(shape::UNUSUAL))?;
    let (misses, has_more) = match zeros {
        shape::UNUSUAL => {
            let has_more = input.flag()?;
            (if input.flag()? { Misses::read_leap(input, spent)? } else { Misses::default() }, has_more)
        }
        _ => {
            let is_sketch = base.record.is_sketch() != (zeros & shape::OTHER_PRECISION != 0);
            (Misses::read(is_sketch, base, input, spent)?, zeros & shape::MORE != 0)
        }
    };
    let turn = misses.apply(base, rate, words);
    if has_more {
        read_life(words, input, spent)?;
        let [public, _] = layout.sections();
        read_groups(layout, public, words, input, spent)?;
    }
    Ok(misses.is_sketch.then_some(turn))
}

/// Reads what [`write_public`] wrote of an exact record into `words`, which start as the base's, and tells `spent` the
/// bits that each group took.
pub fn read_public(
    layout: &Layout,
    rate: TickRate,
    base: Base,
    words: &mut [u32],
    input: &mut BitReader,
    mut spent: impl FnMut(usize, usize),
) -> Result<()> {
    ensure(read_ghost(layout, rate, &base, words, input, &mut spent)?.is_none(), "precision")
}

/// Reads what [`write_detail`] wrote.
pub(crate) fn read_detail(
    layout: &Layout,
    words: &mut [u32],
    input: &mut BitReader,
    mut spent: impl FnMut(usize, usize),
) -> Result<()> {
    let [_, detail] = layout.sections();
    read_groups(layout, detail, words, input, &mut spent)
}
