//! Where the commands of an entity that is nobody's character come from.

use tickwire_wire::{Audience, Coding, EntityId, Frame};

use super::{Column, Part};
use crate::game::Game;

/// Who steers an entity. A character is at the default, since its player's id says whose it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Control {
    /// It gets no commands.
    #[default]
    Nobody,
    /// It gets the commands of this human or bot, in place of that player's character.
    Player(EntityId),
    /// A brain of its own makes its commands.
    Brain,
}

impl Control {
    /// The player, if one steers it.
    pub fn player(self) -> Option<EntityId> {
        if let Self::Player(player) = self { Some(player) } else { None }
    }

    fn from_number(number: u32) -> Self {
        match number {
            0 => Self::Nobody,
            u32::MAX => Self::Brain,
            player => Self::Player(EntityId(player)),
        }
    }

    fn number(self) -> u32 {
        match self {
            Self::Nobody => 0,
            Self::Brain => u32::MAX,
            Self::Player(player) => player.0,
        }
    }
}

impl Part for Control {
    const NAME: &str = "control";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::whole(1, 32)];
    const COLUMNS: &[Column<Self>] = &[Column {
        name: "steered_by",
        step: 1.0,
        get: |it| it.number().into(),
        set: |it, to| *it = Self::from_number(to as u32),
    }];

    fn load(words: &[u32]) -> Self {
        Self::from_number(words[0])
    }

    fn store(self, words: &mut [u32]) {
        words[0] = self.number();
    }
}

impl Game {
    /// The entity that a player steers in place of its character, in a frame that has its detail.
    pub fn steered_in(&self, frame: &Frame, player: EntityId) -> Option<EntityId> {
        let mut entities = frame.iter();
        let steered =
            entities.find(|each| self.parts_of(each.identity).control.get(each.record).player() == Some(player));
        steered.map(|entity| entity.identity.id)
    }
}
