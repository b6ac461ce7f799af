//! What a snapshot says besides its entities.

use std::time::Duration;

use super::AGE_BITS;
use crate::bits::{BitReader, BitWriter};
use crate::entity::{EntityId, Viewer};
use crate::error::{Result, ensure};
use crate::time::{CommandNumber, Tick};

/// What the server has measured of one connection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback {
    /// The round trip, to a tenth of a millisecond.
    pub round_trip: Duration,
    /// The share of snapshots lost lately, to half a percent.
    pub loss: f32,
    /// How many times the input buffer has run dry. It wraps.
    pub starvations: u8,
    /// Commands waiting in the input buffer.
    pub buffered: u8,
    /// Ticks from one snapshot to the next, from 1 to 7.
    pub interval: u8,
    /// Whether packets are waiting in a queue somewhere on the link.
    pub is_congested: bool,
}

impl Default for Feedback {
    fn default() -> Self {
        Self { round_trip: Duration::ZERO, loss: 0.0, starvations: 0, buffered: 0, interval: 1, is_congested: false }
    }
}

impl Feedback {
    fn write(self, out: &mut BitWriter) {
        out.golomb((self.round_trip.as_micros() / 100).min(1 << 20) as u32, 9);
        out.golomb((self.loss * 200.0).round() as u32, 0);
        out.bits(self.starvations.into(), 8);
        out.count(self.buffered.into());
        out.bits(self.interval.into(), 3);
        out.flag(self.is_congested);
    }

    fn read(input: &mut BitReader) -> Result<Self> {
        let feedback = Self {
            round_trip: Duration::from_micros(100) * input.golomb(9)?,
            loss: input.count(200, "loss")? as f32 / 200.0,
            starvations: input.bits(8)? as u8,
            buffered: input.count(u8::MAX.into(), "buffer depth")? as u8,
            interval: input.bits(3)? as u8,
            is_congested: input.flag()?,
        };
        ensure(feedback.interval > 0, "snapshot interval").map(|()| feedback)
    }
}

/// The start of a snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SnapshotHeader {
    /// The snapshot that this is a delta against, or none for a full one.
    pub baseline: Option<Tick>,
    /// The newest of the client's commands that the server has applied.
    pub last_command: Option<CommandNumber>,
    /// How many shots and effects of the client's character the server has sent it. It wraps. Once as many have
    /// arrived, whatever else the client predicted up to `last_command` did not happen.
    pub own_occurrences: u8,
    /// Whether the client's commands are run. If not, the AI's are.
    pub in_control: bool,
    /// The player that the client is spectating.
    pub watched: Option<EntityId>,
    /// The entity that the client steers in place of its character.
    pub steered: Option<EntityId>,
    /// The entity that the watched player steers in place of its character.
    pub followed: Option<EntityId>,
    /// News of the connection, a few times a second.
    pub feedback: Option<Feedback>,
}

impl SnapshotHeader {
    /// Whose eyes the snapshot is for, when it is sent to this player.
    pub fn viewer(&self, player: EntityId) -> Viewer {
        Viewer { player, watched: self.watched, steered: self.steered, followed: self.followed }
    }

    /// Writes the header of the snapshot of `tick`.
    pub fn write(&self, tick: Tick, out: &mut BitWriter) {
        out.bits(self.baseline.map_or(0, |baseline| (tick - baseline) as u32), AGE_BITS);
        out.optional(self.last_command, |out, number| out.bits(number.0, 16));
        out.bits(self.own_occurrences.into(), 8);
        out.flag(self.in_control);
        let others = [self.watched, self.steered, self.followed];
        if out.flag(others != [None; 3]) {
            others.into_iter().for_each(|id| out.optional(id, |out, id| id.write(out)));
        }
        out.optional(self.feedback, |out, feedback| feedback.write(out));
    }

    /// Reads the header of the snapshot of `tick`, for a client whose newest command is `newest_command`.
    pub fn read(tick: Tick, newest_command: CommandNumber, input: &mut BitReader) -> Result<Self> {
        let age = input.bits(AGE_BITS)? as i32;
        let mut header = Self {
            baseline: (age > 0).then_some(tick - age),
            last_command: input.optional(|input| Ok(newest_command.nearest(input.bits(16)? as u16)))?,
            own_occurrences: input.bits(8)? as u8,
            in_control: input.flag()?,
            ..Self::default()
        };
        if input.flag()? {
            for id in [&mut header.watched, &mut header.steered, &mut header.followed] {
                *id = input.optional(EntityId::read)?;
            }
        }
        Ok(Self { feedback: input.optional(Feedback::read)?, ..header })
    }
}
