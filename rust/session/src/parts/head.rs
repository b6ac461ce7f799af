//! What a recording keeps of the words that every record starts with.

use std::f64::consts::TAU;

use glam::Vec3;
use tickwire_wire::{Aim, RecordBuf, RecordRef};

const POSITION: f64 = 1.0 / 512.0;
const VELOCITY: f64 = 1.0 / 16.0;
const ANGLE: f64 = TAU / 8192.0;

pub(super) const COLUMNS: [(&str, f64); 10] = [
    ("position.x", POSITION),
    ("position.y", POSITION),
    ("position.z", POSITION),
    ("velocity.x", VELOCITY),
    ("velocity.y", VELOCITY),
    ("velocity.z", VELOCITY),
    ("yaw", ANGLE),
    ("pitch", ANGLE),
    ("dead", 1.0),
    ("teleports", 1.0),
];

pub(super) fn measure(record: RecordRef) -> [f64; COLUMNS.len()] {
    let (position, velocity, aim) = (record.position(), record.velocity(), record.aim());
    let (dead, teleports) = (f32::from(!record.is_alive()), record.teleports() as f32);
    [position.x, position.y, position.z, velocity.x, velocity.y, velocity.z, aim.yaw(), aim.pitch(), dead, teleports]
        .map(f64::from)
}

pub(super) fn restore(record: &mut RecordBuf, values: [f64; COLUMNS.len()]) {
    let [x, y, z, speed_x, speed_y, speed_z, yaw, pitch, dead, teleports] = values.map(|value| value as f32);
    record.set_motion(Vec3::new(x, y, z), Vec3::new(speed_x, speed_y, speed_z));
    record.set_aim(Aim::new(yaw, pitch));
    record.set_alive(dead == 0.0);
    record.set_teleports(teleports as u32);
}
