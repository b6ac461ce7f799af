//! The push that a character gets from its own projectiles.
//!
//! A flight through the static level is known at launch. So the blast's place, and the count of commands until it, go
//! into the shooter's state, and the push lands on the same command on every machine: a rocket jump needs no
//! correction.

use glam::Vec3;
use tickwire_sim::{Ballistics, Flight};
use tickwire_wire::{RecordBuf, word};

use super::Pawn;

const SLOT_WORDS: usize = 4;
const WEAPON_SHIFT: u32 = 16;
const COUNT_MASK: u32 = (1 << WEAPON_SHIFT) - 1;
/// A blast further ahead than this, in seconds, is left to the server.
const HORIZON: f32 = 4.0;

/// Names a pending push.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OwnBlast {
    slot: usize,
    point: [u32; 3],
}

/// Notes where and when a projectile will go off, if its shooter could be near by then and has a slot free.
pub(super) fn schedule(pawn: &mut Pawn, weapon: u8, ballistics: &Ballistics, mut flight: Flight) -> Option<OwnBlast> {
    if ballistics.knockback == 0.0 || ballistics.splash_radius == 0.0 {
        return None;
    }
    let slot = pawn.record.0[word::BLASTS].chunks(SLOT_WORDS).position(|slot| slot[0] == 0)?;
    let tick = pawn.stage.rate.seconds();
    let ticks =
        (1..=(HORIZON / tick) as u32).find(|_| flight.advance(ballistics, &pawn.stage.level.world, tick).is_some())?;
    let could_cover = (pawn.body.velocity.length() + pawn.movement.speed) * tick * ticks as f32;
    if flight.position.distance(pawn.body.position) > ballistics.splash_radius + pawn.movement.height + could_cover {
        return None;
    }
    let point @ [x, y, z] = flight.position.to_array().map(f32::to_bits);
    let words = [u32::from(weapon) << WEAPON_SHIFT | ticks, x, y, z];
    pawn.record.0[word::BLASTS][slot * SLOT_WORDS..][..SLOT_WORDS].copy_from_slice(&words);
    Some(OwnBlast { slot, point })
}

pub(super) fn apply_due(pawn: &mut Pawn) {
    for slot in pawn.record.0[word::BLASTS].chunks_mut(SLOT_WORDS).filter(|slot| slot[0] != 0) {
        slot[0] -= 1;
        if slot[0] & COUNT_MASK != 0 {
            continue;
        }
        let weapon = pawn.kind.weapons.get((slot[0] >> WEAPON_SHIFT) as usize);
        let point = Vec3::from_array([1, 2, 3].map(|axis| f32::from_bits(slot[axis])));
        let capsule = pawn.movement.capsule(pawn.body.position, pawn.body.crouched);
        let ballistics = weapon.and_then(|weapon| weapon.projectile.as_ref()).filter(|_| point.is_finite());
        if let Some(splash) = ballistics.and_then(|each| each.splash(&pawn.stage.level.world, point, &capsule)) {
            pawn.body.push(splash.impulse);
        }
        slot.fill(0);
    }
}

/// Withdraws a push whose projectile ended early. Returns false if it has already landed.
pub(crate) fn cancel_blast(record: &mut RecordBuf, blast: OwnBlast) -> bool {
    let slot = &mut record.0[word::BLASTS][blast.slot * SLOT_WORDS..][..SLOT_WORDS];
    let pending = slot[0] != 0 && slot[1..] == blast.point;
    if pending {
        slot.fill(0);
    }
    pending
}
