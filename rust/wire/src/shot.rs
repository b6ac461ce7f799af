//! The shots of one tick, which travel together and reliably.

use glam::Vec3;

use crate::bits::{BitReader, BitWriter};
use crate::entity::EntityId;
use crate::error::Result;
use crate::time::{CommandNumber, Tick};

/// The most shots in a packet. A busier tick sends several.
pub const MAX_SHOTS_PER_PACKET: usize = 512;

/// Names a shot on the shooter's machine and on the server alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShotId {
    /// The command that fired it.
    pub command: CommandNumber,
    /// Its place among that command's shots.
    pub index: u8,
}

/// A hitscan shot, and what it met.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shot {
    /// Who fired it.
    pub shooter: EntityId,
    /// Which of the shooter's shots it is.
    pub id: ShotId,
    /// The weapon, as an index among those of the shooter's type.
    pub weapon: u8,
    /// Where it left from.
    pub origin: Vec3,
    /// Where it stopped.
    pub end: Vec3,
    /// The surface that it met, or zero if it met nothing.
    pub normal: Vec3,
    /// The entity that it hit.
    pub target: Option<EntityId>,
    /// The hitbox that it hit, as an index into the target's rig.
    pub hitbox: u8,
    /// Whether the rewind was cut short.
    pub capped: bool,
    /// Whether it passed through an entity that had died since the shooter saw it.
    pub too_late: bool,
}

/// Only effects are drawn from these numbers, so they are rounded to 4 mm, and normals to 2 degrees.
const POINT_STEPS: f32 = 256.0;
const NORMAL_STEPS: f32 = 31.0;

fn write_rounded(vector: Vec3, steps: f32, order: u32, out: &mut BitWriter) {
    (vector * steps).round().to_array().into_iter().for_each(|axis| out.signed(axis as i32, order));
}

fn read_rounded(steps: f32, order: u32, input: &mut BitReader) -> Result<Vec3> {
    Ok(Vec3::new(input.signed(order)? as f32, input.signed(order)? as f32, input.signed(order)? as f32) / steps)
}

/// Writes up to [`MAX_SHOTS_PER_PACKET`] shots of one tick.
pub fn write_shots(tick: Tick, shots: &[Shot], out: &mut BitWriter) {
    out.bits(tick.0, 32);
    out.count(shots.len());
    for shot in shots {
        shot.shooter.write(out);
        if !shot.shooter.is_bot() {
            out.bits(shot.id.command.0, 32);
            out.count(shot.id.index.into());
        }
        out.count(shot.weapon.into());
        write_rounded(shot.origin, POINT_STEPS, 12, out);
        write_rounded(shot.end, POINT_STEPS, 12, out);
        write_rounded(shot.normal, NORMAL_STEPS, 3, out);
        out.optional(shot.target, |out, target| {
            target.write(out);
            out.count(shot.hitbox.into());
        });
        out.flag(shot.capped);
        out.flag(shot.too_late);
    }
}

/// Reads a packet of shots into `shots`, and returns their tick.
pub fn read_shots(bytes: &[u8], shots: &mut Vec<Shot>) -> Result<Tick> {
    let input = &mut BitReader::new(bytes);
    let byte = |input: &mut BitReader, what| Ok(input.count(u8::MAX.into(), what)? as u8);
    let tick = Tick(input.bits(32)?);
    shots.clear();
    for _ in 0..input.count(MAX_SHOTS_PER_PACKET, "count of shots")? {
        let mut shot = Shot { shooter: EntityId::read(input)?, ..Shot::default() };
        if !shot.shooter.is_bot() {
            shot.id = ShotId { command: CommandNumber(input.bits(32)?), index: byte(input, "shot")? };
        }
        shot.weapon = byte(input, "weapon")?;
        shot.origin = read_rounded(POINT_STEPS, 12, input)?;
        shot.end = read_rounded(POINT_STEPS, 12, input)?;
        shot.normal = read_rounded(NORMAL_STEPS, 3, input)?.normalize_or_zero();
        if input.flag()? {
            (shot.target, shot.hitbox) = (Some(EntityId::read(input)?), byte(input, "hitbox")?);
        }
        (shot.capped, shot.too_late) = (input.flag()?, input.flag()?);
        shots.push(shot);
    }
    input.finish().map(|()| tick)
}
