//! The parts that records are made of. Each is a module that owns its typed state, its coding and its step.
//!
//! To add one, implement [`Part`] in a module of its own, and give it a line in [`Parts`] and in [`Parts::assemble`].
//! It is then sent, predicted, compared, rewound and recorded, and types without it pay nothing.

pub(crate) mod animation;
pub(crate) mod attachment;
pub(crate) mod blasts;
pub(crate) mod body;
mod contacts;
mod control;
mod dice;
mod head;
mod holding;
pub(crate) mod lean;
pub(crate) mod look;
mod orientation;
mod origin;
pub(crate) mod ride;
pub(crate) mod rigid;
mod side;
mod slot;
pub(crate) mod stance;
pub(crate) mod triggers;
pub(crate) mod weapons;

pub use animation::GESTURE_COLUMN;
pub(crate) use blasts::OwnBlast;
pub use contacts::Contacts;
pub use control::Control;
pub(crate) use dice::Dice;
pub(crate) use lean::Lean;
pub(crate) use orientation::Orientation;
pub(crate) use origin::Origin;
pub(crate) use side::Side;
pub(crate) use slot::{Assembly, Column, Part};
pub use slot::{Columns, Slot};
pub use stance::Stance;
use tickwire_wire::RecordBuf;
pub use weapons::{Arsenal, Hand, WEAPON_SLOTS};

use crate::game::{EntityType, ProjectileUse, Turning};

/// Where each part lies in the records of one entity type.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    /// How a character stands.
    pub stance: Slot<Stance>,
    /// The weapon that it holds.
    pub hand: Slot<Hand>,
    pub(crate) animation: animation::Animation,
    pub(crate) orientation: Slot<Orientation>,
    pub(crate) tumble: Slot<rigid::Tumble>,
    pub(crate) drive: Slot<rigid::Drive>,
    pub(crate) member: Slot<rigid::Member>,
    pub(crate) attachment: Slot<attachment::Attachment>,
    pub(crate) side: Slot<Side>,
    pub(crate) look: Slot<look::Look>,
    pub(crate) lean: Slot<Lean>,
    pub(crate) body: Slot<body::ExactBody>,
    pub(crate) control: Slot<Control>,
    pub(crate) facing: Slot<body::Facing>,
    pub(crate) ride: Slot<Option<ride::Ride>>,
    pub(crate) contacts: Slot<Contacts>,
    pub(crate) holding: Slot<holding::Holding>,
    pub(crate) dice: Slot<Dice>,
    pub(crate) triggers: Slot<triggers::Inside>,
    pub(crate) weapons: weapons::Rack,
    pub(crate) blasts: Slot<blasts::Blasts>,
    pub(crate) charges: Slot<blasts::Charges>,
    pub(crate) origin: Slot<Origin>,
}

impl Parts {
    /// Chooses the parts of a type or, with none, of the level's platforms and triggers.
    pub(crate) fn assemble(kind: Option<&EntityType>, projectiles: ProjectileUse, assembly: &mut Assembly) -> Self {
        let is_character = kind.is_some_and(|kind| kind.movement.is_some());
        let is_rigid = kind.is_some_and(|kind| kind.body.is_some());
        let takes_commands = kind.is_some_and(EntityType::takes_commands);
        let weapons = kind.map_or(&[][..], |kind| &kind.weapons);
        let has_abilities = kind.is_some_and(EntityType::has_predicted_scripts);
        let handling = kind.map(|kind| kind.handling).unwrap_or_default();
        assembly.built_in.is_body = is_rigid;
        Self {
            // A body's motion comes first.
            tumble: assembly.add(is_rigid),
            stance: assembly.add(is_character),
            hand: assembly.add(!weapons.is_empty()),
            animation: animation::Animation::assemble(kind.and_then(|kind| kind.rig.as_deref()), assembly),
            orientation: assembly.add(kind.is_some_and(|kind| kind.free_rotation) && !is_rigid),
            drive: assembly.add(is_rigid),
            member: assembly.add(is_rigid),
            attachment: assembly.add(kind.is_some_and(|kind| kind.attachable)),
            side: assembly.add(kind.and_then(|kind| kind.movement.as_ref()).is_some_and(|it| !it.blocks_teammates)),
            look: assembly.add(handling.turning != Turning::WithAim),
            lean: assembly.add(handling.max_eye_offset > 0.0),
            body: assembly.add(kind.is_some() && !is_rigid),
            control: assembly.add(takes_commands),
            facing: assembly.add(takes_commands),
            ride: assembly.add(is_character),
            contacts: assembly.add(has_abilities),
            holding: assembly.add(has_abilities),
            dice: assembly.add(has_abilities),
            triggers: assembly.add(takes_commands),
            weapons: weapons::Rack::assemble(weapons, assembly),
            blasts: assembly.add(projectiles.launches),
            charges: assembly.add(projectiles.launches_sticky),
            origin: assembly.add(projectiles.is_left_by_one),
        }
    }

    /// Ends what does not outlast a death or a revival: a reload, a gesture, a ride and the pushes that were coming.
    pub(crate) fn interrupt(&self, record: &mut RecordBuf) {
        self.hand.change(record, |hand| hand.is_reloading = false);
        self.animation.interrupt(record);
        self.ride.clear(record);
        self.contacts.clear(record);
        self.holding.clear(record);
        self.lean.clear(record);
        self.triggers.clear(record);
        self.weapons.interrupt(record);
        self.blasts.clear(record);
        self.charges.clear(record);
        if self.is_rigid() {
            self.change_rigid(record, |rigid| {
                rigid.state.set_angular_velocity(glam::Vec3::ZERO);
                rigid.drive = Default::default();
            });
        }
    }
}
