//! Where a character aims, if its body faces another way. The yaw at the head of a record is always the body's.

use std::f64::consts::TAU;

use glam::Vec3;
use tickwire_sim::{aim_angles, wrap_angle};
use tickwire_wire::{Aim, Audience, Coding, RecordBuf, RecordRef};

use super::{Column, Part, Parts};
use crate::game::Turning;
use crate::step::Pawn;

/// The yaw of the aim, in an [`Aim`]'s steps.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Look(i16);

impl Part for Look {
    const NAME: &str = "aim";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::changes(1, 16, 8)];
    const COLUMNS: &[Column<Self>] = &[Column {
        name: "aim_yaw",
        step: TAU / 8192.0,
        get: |it| Aim::from_steps(it.0, 0).yaw().into(),
        set: |it, to| it.0 = Aim::new(to as f32, 0.0).steps().0,
    }];

    fn load(words: &[u32]) -> Self {
        Self(words[0] as i16)
    }

    fn store(self, words: &mut [u32]) {
        words[0] = (self.0 as u16).into();
    }
}

impl Parts {
    /// Where an entity aims.
    pub fn aim_of(&self, record: RecordRef) -> Aim {
        match self.look.is_used() {
            true => Aim::from_steps(self.look.get(record).0, record.aim().steps().1),
            false => record.aim(),
        }
    }

    /// Aims a character, which turns it too unless its body faces another way.
    pub(crate) fn aim(&self, record: &mut RecordBuf, aim: Aim) {
        let (yaw, pitch) = aim.steps();
        self.look.set(record, Look(yaw));
        record.set_aim(if self.look.is_used() { Aim::from_steps(record.aim().steps().0, pitch) } else { aim });
    }
}

pub(crate) fn face(record: &mut RecordBuf, yaw: f32) {
    record.set_aim(Aim::new(yaw, record.aim().pitch()));
}

/// Turns a character that faces the way that it runs a tick nearer to a heading.
pub(crate) fn follow(pawn: &mut Pawn, heading: Vec3) {
    if let Turning::WithMovement(speed) = pawn.kind.handling.turning
        && heading.with_y(0.0) != Vec3::ZERO
    {
        let (yaw, most) = (pawn.record.aim().yaw(), speed * pawn.stage.rate.seconds());
        face(pawn.record, yaw + wrap_angle(aim_angles(heading).0 - yaw).clamp(-most, most));
    }
}
