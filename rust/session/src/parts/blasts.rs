//! The push that a character gets from its own projectiles.
//!
//! A flight among what the shooter sees is known at launch. So the blast's place, and the count of commands until it, go
//! into the shooter's state, and the push lands on the same command on every machine: a rocket jump needs no
//! correction.

use glam::Vec3;
use tickwire_sim::{Ballistics, Flight};
use tickwire_wire::{Audience, Coding, RecordBuf};

use super::{Part, Parts};
use crate::step::Pawn;

/// How many pushes can be coming at once.
const MAX_PENDING: usize = 3;
/// A blast further ahead than this, in seconds, is left to the server.
const HORIZON: f32 = 4.0;

#[derive(Clone, Copy, Debug, Default)]
struct Pending {
    weapon: u8,
    /// Commands until it lands. With none, the place is free.
    ticks: u16,
    point: Vec3,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Blasts([Pending; MAX_PENDING]);

impl Part for Blasts {
    const NAME: &str = "blasts";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(4 * MAX_PENDING, 32, 0)];

    #[inline]
    fn load(words: &[u32]) -> Self {
        Self(std::array::from_fn(|place| {
            let [when, point @ ..] = words.as_chunks::<4>().0[place];
            Pending { weapon: (when >> 16) as u8, ticks: when as u16, point: point.map(f32::from_bits).into() }
        }))
    }

    fn store(self, words: &mut [u32]) {
        for (words, Pending { weapon, ticks, point }) in words.as_chunks_mut().0.iter_mut().zip(self.0) {
            let [x, y, z] = point.to_array().map(f32::to_bits);
            *words = [u32::from(weapon) << 16 | u32::from(ticks), x, y, z];
        }
    }
}

/// Names a pending push.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OwnBlast {
    place: usize,
    point: Vec3,
}

impl OwnBlast {
    /// Whether a projectile that ended there did as its shooter foresaw.
    pub fn is_at(self, point: Vec3) -> bool {
        self.point == point
    }

    /// Withdraws a push whose projectile ended early. Returns false if it has already landed.
    pub fn cancel(self, parts: &Parts, record: &mut RecordBuf) -> bool {
        parts.blasts.change(record, |Blasts(all)| {
            let is_pending = all[self.place].ticks > 0 && all[self.place].point == self.point;
            if is_pending {
                all[self.place] = Pending::default();
            }
            is_pending
        })
    }
}

/// Notes where and when a projectile will go off, if its shooter could be near by then and has a place free.
pub(super) fn schedule(pawn: &mut Pawn, weapon: u8, ballistics: &Ballistics, mut flight: Flight) -> Option<OwnBlast> {
    if ballistics.knockback == 0.0 || ballistics.splash_radius == 0.0 {
        return None;
    }
    let place = pawn.parts.blasts.get(pawn.record.as_ref()).0.iter().position(|pending| pending.ticks == 0)?;
    let tick = pawn.stage.rate.seconds();
    let space = pawn.space.masked(ballistics.mask);
    let ticks = (1..=(HORIZON / tick) as u16).find(|_| flight.advance(ballistics, space, tick).has_ended)?;
    let could_cover = (pawn.body.velocity.length() + pawn.movement.speed) * tick * f32::from(ticks);
    let point = flight.position;
    if point.distance(pawn.body.position) > ballistics.splash_radius + pawn.movement.height + could_cover {
        return None;
    }
    pawn.parts.blasts.change(pawn.record, |Blasts(all)| all[place] = Pending { weapon, ticks, point });
    Some(OwnBlast { place, point })
}

pub(crate) fn apply_due(pawn: &mut Pawn) {
    let mut blasts = pawn.parts.blasts.get(pawn.record.as_ref());
    for pending in blasts.0.iter_mut().filter(|pending| pending.ticks > 0) {
        pending.ticks -= 1;
        if pending.ticks > 0 {
            continue;
        }
        let Pending { weapon, point, .. } = std::mem::take(pending);
        let weapon = pawn.kind.weapons.get(usize::from(weapon));
        let capsule = pawn.movement.capsule(pawn.body.position, pawn.body.crouched);
        let ballistics = weapon.and_then(|weapon| weapon.projectile.as_ref()).filter(|_| point.is_finite());
        if let Some(splash) = ballistics.and_then(|each| each.splash(pawn.space.masked(each.mask), point, &capsule)) {
            pawn.body.push(splash.impulse);
        }
    }
    pawn.parts.blasts.set(pawn.record, blasts);
}
