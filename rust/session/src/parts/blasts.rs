//! The push that a character gets from its own projectiles.
//!
//! A flight among what the shooter sees is known at launch. So the blast's place, and the count of commands until it, go
//! into the shooter's state, and the push lands on the same command on every machine: a rocket jump needs no
//! correction. Nor does a sticky jump, since the command that sets a bomb off finds its place there too.

use glam::Vec3;
use tickwire_sim::{Ballistics, Flight};
use tickwire_wire::{Audience, Coding, RecordBuf, RecordRef};

use super::{Part, Parts, Slot};
use crate::step::Pawn;

/// A flight that is longer than this, in seconds, is left to the server.
const HORIZON: f32 = 4.0;
/// A blast within this many metres of its foreseen place is the one that was foreseen.
const SAME_POINT: f32 = 0.001;

#[derive(Clone, Copy, Debug, Default)]
struct Pending {
    emitter: u8,
    /// Commands until it goes off by itself. With none, the place is free.
    ticks: u16,
    /// Commands until it is at its point. One that takes longer than this can count counts [`u8::MAX`] throughout.
    flying: u8,
    point: Vec3,
}

/// The pushes that are coming.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pushes<const PLACES: usize>([Pending; PLACES]);

/// Those of projectiles that end where they arrive.
pub(crate) type Blasts = Pushes<3>;
/// Those of sticky ones, which wait.
pub(crate) type Charges = Pushes<8>;

impl<const PLACES: usize> Default for Pushes<PLACES> {
    fn default() -> Self {
        Self([Pending::default(); PLACES])
    }
}

impl<const PLACES: usize> Part for Pushes<PLACES> {
    const NAME: &str = "blasts";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(4 * PLACES, 32, 0)];

    #[inline]
    fn load(words: &[u32]) -> Self {
        Self(std::array::from_fn(|place| {
            let [when, point @ ..] = words.as_chunks::<4>().0[place];
            let point = point.map(f32::from_bits).into();
            Pending { flying: (when >> 24) as u8, emitter: (when >> 16) as u8, ticks: when as u16, point }
        }))
    }

    fn store(self, words: &mut [u32]) {
        for (words, Pending { emitter, ticks, flying, point }) in words.as_chunks_mut().0.iter_mut().zip(self.0) {
            let [x, y, z] = point.to_array().map(f32::to_bits);
            *words = [u32::from(flying) << 24 | u32::from(emitter) << 16 | u32::from(ticks), x, y, z];
        }
    }
}

fn change<R>(parts: &Parts, record: &mut RecordBuf, is_sticky: bool, change: impl FnOnce(&mut [Pending]) -> R) -> R {
    match is_sticky {
        true => parts.charges.change(record, |all| change(&mut all.0)),
        false => parts.blasts.change(record, |all| change(&mut all.0)),
    }
}

/// Names a pending push.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OwnBlast {
    is_sticky: bool,
    place: usize,
    point: Vec3,
}

impl OwnBlast {
    /// Whether a projectile that is there has done as its shooter foresaw.
    pub fn is_at(self, point: Vec3) -> bool {
        self.point.abs_diff_eq(point, SAME_POINT)
    }

    /// Withdraws a push whose projectile did otherwise. Returns false if it has already landed.
    pub fn cancel(self, parts: &Parts, record: &mut RecordBuf) -> bool {
        change(parts, record, self.is_sticky, |all| {
            let is_pending = all[self.place].ticks > 0 && all[self.place].point == self.point;
            if is_pending {
                all[self.place] = Pending::default();
            }
            is_pending
        })
    }
}

/// Notes where and when a projectile will go off, if its shooter could be near by then and has a place free.
pub(crate) fn schedule(pawn: &mut Pawn, emitter: u8, ballistics: &Ballistics, mut flight: Flight) -> Option<OwnBlast> {
    if ballistics.knockback == 0.0 || ballistics.splash_radius == 0.0 {
        return None;
    }
    let (is_sticky, tick) = (ballistics.is_sticky(), pawn.stage.rate.seconds());
    let place = change(pawn.parts, pawn.record, is_sticky, |all| all.iter().position(|pending| pending.ticks == 0))?;
    let space = pawn.space.masked(ballistics.mask);
    let flown =
        (1..=(HORIZON / tick) as u16).find(|_| flight.advance(ballistics, space, tick).has_ended || flight.is_stuck)?;
    let (ticks, flying) = match flight.is_stuck {
        // The estimate is short of the fuse, whose last tick only the flight's own rounding can tell.
        true => {
            let estimate = ((ballistics.fuse / tick) as u16).saturating_sub(1).max(flown);
            ((estimate..u16::MAX).find(|&age| ballistics.has_burnt(age, tick))?, flown.try_into().unwrap_or(u8::MAX))
        }
        false => (flown, u8::MAX),
    };
    let could_cover = (pawn.body.velocity.length() + pawn.movement.speed) * tick * f32::from(ticks);
    let point = flight.position;
    if point.distance(pawn.body.position) > ballistics.splash_radius + pawn.movement.height + could_cover {
        return None;
    }
    change(pawn.parts, pawn.record, is_sticky, |all| all[place] = Pending { emitter, ticks, flying, point });
    Some(OwnBlast { is_sticky, place, point })
}

/// The emitter of each push that can land within so many commands.
pub(crate) fn coming(parts: &Parts, record: RecordRef, ticks: u16) -> impl Iterator<Item = u8> {
    let blasts = parts.blasts.get(record).0.into_iter().filter(move |pending| pending.ticks <= ticks);
    blasts.chain(parts.charges.get(record).0).filter(|pending| pending.ticks > 0).map(|pending| pending.emitter)
}

/// Applies each push that `is_due` picks, having changed it as it likes.
fn apply<const PLACES: usize>(pawn: &mut Pawn, slot: Slot<Pushes<PLACES>>, is_due: impl Fn(&mut Pending) -> bool) {
    let mut pushes = slot.get(pawn.record.as_ref());
    for pending in pushes.0.iter_mut().filter(|pending| pending.ticks > 0) {
        if !is_due(pending) {
            continue;
        }
        let Pending { emitter, point, .. } = std::mem::take(pending);
        let capsule = pawn.movement.capsule(pawn.body.position, pawn.body.crouched);
        let projectile = pawn.stage.game.projectile(pawn.identity, emitter).filter(|_| point.is_finite());
        let ballistics = projectile.map(|projectile| &projectile.ballistics);
        if let Some(splash) = ballistics.and_then(|each| each.splash(pawn.space.masked(each.mask), point, &capsule)) {
            pawn.body.push(splash.impulse);
        }
    }
    slot.set(pawn.record, pushes);
}

pub(crate) fn apply_due(pawn: &mut Pawn) {
    let count_down = |pending: &mut Pending| {
        pending.ticks -= 1;
        if pending.flying < u8::MAX {
            pending.flying = pending.flying.saturating_sub(1);
        }
        pending.ticks == 0
    };
    apply(pawn, pawn.parts.blasts, count_down);
    apply(pawn, pawn.parts.charges, count_down);
}

/// Applies now the pushes of the bombs that have stuck: those of one emitter, or all.
pub(crate) fn detonate(pawn: &mut Pawn, emitter: Option<u8>) {
    apply(pawn, pawn.parts.charges, |pending| pending.flying == 0 && emitter.is_none_or(|it| it == pending.emitter));
}
