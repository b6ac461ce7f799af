//! How players and entities are named on the wire.

use crate::bits::{BitReader, BitWriter};
use crate::error::Result;

/// The most entities in one match.
pub const MAX_ENTITIES: usize = 16_384;

/// A player, or an entity. A character has the id of its player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(pub u32);

impl EntityId {
    /// The player of the hosting process.
    pub const HOST: Self = Self(1);
    /// Humans are below this, and bots count up from it.
    pub const FIRST_BOT: Self = Self(2_000_000_000);
    /// Entities that are nobody's character count up from this.
    pub const FIRST_OBJECT: Self = Self(3_000_000_000);

    /// Whether this is a bot or its character.
    pub fn is_bot(self) -> bool {
        (Self::FIRST_BOT..Self::FIRST_OBJECT).contains(&self)
    }

    /// Whether this is a player or a player's character.
    pub fn is_player(self) -> bool {
        self < Self::FIRST_OBJECT
    }

    /// Writes the id, in few bits if it is among the first of its range.
    pub fn write(self, out: &mut BitWriter) {
        let range = Self::RANGES.iter().rposition(|&first| first <= self.0).unwrap_or(0);
        out.bits(range as u32, 2);
        out.golomb(self.0 - Self::RANGES[range], 3);
    }

    /// Reads an id.
    pub fn read(input: &mut BitReader) -> Result<Self> {
        let first = Self::RANGES[(input.bits(2)? as usize).min(2)];
        Ok(Self(first.wrapping_add(input.golomb(3)?)))
    }

    const RANGES: [u32; 3] = [0, Self::FIRST_BOT.0, Self::FIRST_OBJECT.0];
}

/// What never changes about an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    /// The entity's id.
    pub id: EntityId,
    /// Tells apart the characters that one player has had, since they share an id.
    pub generation: u8,
    /// Its type, as an index into the schema.
    pub kind: u8,
    /// The player who gets its detail fields.
    pub owner: Option<EntityId>,
}

/// An entity, as a value names it. It does not pass to another that takes the id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    /// The entity's id.
    pub id: EntityId,
    /// Its [`Identity::generation`].
    pub generation: u8,
}

impl Reference {
    pub(crate) const MAX_BITS: usize = 79;

    pub(crate) fn write(self, out: &mut BitWriter) {
        self.id.write(out);
        out.count(self.generation.into());
    }

    pub(crate) fn read(input: &mut BitReader) -> Result<Self> {
        Ok(Self { id: EntityId::read(input)?, generation: input.count(u8::MAX.into(), "generation")? as u8 })
    }
}

/// What has fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// An entity.
    Entity(Identity),
    /// A player, whose fields outlast its characters.
    Player(EntityId),
    /// The match, whose fields outlast its levels.
    Match,
}

impl Holder {
    /// The player who gets its detail fields, and may set its owner-written ones.
    pub fn owner(self) -> Option<EntityId> {
        match self {
            Self::Entity(entity) => entity.owner,
            Self::Player(player) => Some(player),
            Self::Match => None,
        }
    }

    pub(crate) fn write(self, out: &mut BitWriter) {
        out.flag(matches!(self, Self::Entity(_)));
        match self {
            Self::Entity(entity) => entity.write(out),
            _ => out.optional(self.owner(), |out, player| player.write(out)),
        }
    }

    pub(crate) fn read(input: &mut BitReader, kinds: usize) -> Result<Self> {
        match input.flag()? {
            true => Identity::read(input, kinds).map(Self::Entity),
            false => Ok(input.optional(EntityId::read)?.map_or(Self::Match, Self::Player)),
        }
    }
}

impl Identity {
    /// How a value names it.
    pub fn reference(self) -> Reference {
        Reference { id: self.id, generation: self.generation }
    }

    pub(crate) fn write(self, out: &mut BitWriter) {
        self.reference().write(out);
        out.count(self.kind.into());
        if !out.flag(self.owner == Some(self.id)) {
            out.optional(self.owner, |out, owner| owner.write(out));
        }
    }

    pub(crate) fn read(input: &mut BitReader, kinds: usize) -> Result<Self> {
        let Reference { id, generation } = Reference::read(input)?;
        let kind = input.index(kinds, "entity type")? as u8;
        let owner = if input.flag()? { Some(id) } else { input.optional(EntityId::read)? };
        Ok(Self { id, generation, kind, owner })
    }
}

/// Whose eyes a snapshot is for. This alone decides who gets detail fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Viewer {
    /// The player that receives the snapshot.
    pub player: EntityId,
    /// The player that it is spectating.
    pub watched: Option<EntityId>,
    /// The entity that the player steers in place of its character.
    pub steered: Option<EntityId>,
    /// The entity that the watched player steers in place of its character.
    pub followed: Option<EntityId>,
}

impl Viewer {
    /// The entity that the player's commands go to.
    pub fn own(self) -> EntityId {
        self.steered.unwrap_or(self.player)
    }

    /// The entity whose eyes it looks through.
    pub fn focus(self) -> EntityId {
        self.followed.or(self.watched).unwrap_or(self.own())
    }

    /// Whether the viewer gets the detail fields of an entity or a player.
    pub fn sees_detail_of(self, holder: Holder) -> bool {
        match holder {
            Holder::Entity(entity) => self.sees_detail(entity),
            Holder::Player(player) => player == self.player || Some(player) == self.watched,
            Holder::Match => false,
        }
    }

    /// Whether the viewer gets the entity's detail fields.
    #[inline]
    pub fn sees_detail(self, entity: Identity) -> bool {
        entity.owner.is_some_and(|owner| owner == self.player || Some(owner) == self.watched)
            || Some(entity.id) == self.steered
            || Some(entity.id) == self.followed
    }
}
