//! The projectile that an entity came from. It travels in the entity's own state, so that a client can swap the one for
//! the other within a frame, however its packets are ordered.

use tickwire_wire::{Audience, Coding, CommandNumber, EntityId, Source};

use super::{Column, Part};

/// An entity that came from no projectile has the default, which names none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin(pub Source);

impl Part for Origin {
    const NAME: &str = "origin";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::whole(2, 32), Coding::whole(1, 8)];
    const COLUMNS: &[Column<Self>] = &[
        Column {
            name: "origin_entity",
            step: 1.0,
            get: |it| it.0.entity.0.into(),
            set: |it, to| it.0.entity = EntityId(to as u32),
        },
        Column {
            name: "origin_command",
            step: 1.0,
            get: |it| it.0.command.0.into(),
            set: |it, to| it.0.command = CommandNumber(to as u32),
        },
        Column { name: "origin_index", step: 1.0, get: |it| it.0.index.into(), set: |it, to| it.0.index = to as u8 },
    ];

    fn load(words: &[u32]) -> Self {
        Self(Source { entity: EntityId(words[0]), command: CommandNumber(words[1]), index: words[2] as u8 })
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&[self.0.entity.0, self.0.command.0, self.0.index.into()]);
    }
}
