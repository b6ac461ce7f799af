//! What every entity has, by name and unit. What only prediction needs is left out: a replay predicts nothing.

use std::f64::consts::TAU;

use glam::Vec3;
use tickwire_wire::{Aim, Flag, RecordBuf, RecordRef, word};

const POSITION: f64 = 1.0 / 512.0;
const VELOCITY: f64 = 1.0 / 16.0;
const ANGLE: f64 = TAU / 8192.0;
const EASE: f64 = 1.0 / 15.0;

/// Each number's name, and the size of one step of it.
pub(super) const BUILT_IN: [(&str, f64); 18] = [
    ("position.x", POSITION),
    ("position.y", POSITION),
    ("position.z", POSITION),
    ("velocity.x", VELOCITY),
    ("velocity.y", VELOCITY),
    ("velocity.z", VELOCITY),
    ("yaw", ANGLE),
    ("pitch", ANGLE),
    ("dead", 1.0),
    ("grounded", 1.0),
    ("crouched", 1.0),
    ("reloading", 1.0),
    ("crouch_ease", EASE),
    ("air_ease", EASE),
    ("gesture", 1.0),
    ("gesture_ticks", 1.0),
    ("weapon_slot", 1.0),
    ("teleports", 1.0),
];

/// A value for each of [`BUILT_IN`].
pub(super) type BuiltIn = [f64; BUILT_IN.len()];

const FLAGS: [Flag; 4] = [Flag::Dead, Flag::Grounded, Flag::Crouched, Flag::Reloading];

pub(super) fn measure(record: RecordRef) -> BuiltIn {
    let ([x, y, z], [vx, vy, vz]) = (record.position().to_array(), record.velocity().to_array());
    let [dead, grounded, crouched, reloading] = FLAGS.map(|flag| f32::from(record.is(flag)));
    let [crouch, air] = [word::CROUCH, word::AIR].map(|ease| record.0[ease] as f32 / word::FULL_EASE as f32);
    let [gesture, ticks] = [word::GESTURE, word::GESTURE_AGE].map(|each| record.0[each] as f32);
    let (yaw, pitch) = (record.aim().yaw(), record.aim().pitch());
    let (slot, teleports) = (f32::from(record.weapon_slot()), record.teleports() as f32);
    [x, y, z, vx, vy, vz, yaw, pitch, dead, grounded, crouched, reloading, crouch, air, gesture, ticks, slot, teleports]
        .map(f64::from)
}

/// `gestures` has today's index of each recorded gesture.
pub(super) fn apply(values: BuiltIn, gestures: &[Option<usize>], record: &mut RecordBuf) {
    let [x, y, z, vx, vy, vz, yaw, pitch, flags @ .., crouch, air, gesture, ticks, slot, teleports] =
        values.map(|value| value as f32);
    record.set_motion(Vec3::new(x, y, z), Vec3::new(vx, vy, vz));
    record.set_aim(Aim::new(yaw, pitch));
    FLAGS.into_iter().zip(flags).for_each(|(flag, value)| record.set(flag, value != 0.0));
    for (ease, value) in [(word::CROUCH, crouch), (word::AIR, air)] {
        record.0[ease] = (value.clamp(0.0, 1.0) * word::FULL_EASE as f32).round() as u32;
    }
    let gesture = (gesture as usize).checked_sub(1).and_then(|index| *gestures.get(index)?);
    record.0[word::GESTURE] = gesture.map_or(0, |index| index as u32 + 1);
    record.0[word::GESTURE_AGE] = ticks as u32;
    record.set_weapon_slot(slot as u8);
    record.set_teleports(teleports as u32);
}
