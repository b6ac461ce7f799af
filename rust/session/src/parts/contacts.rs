//! What a script's last `move_and_slide` met. The script acts on it in the next command, so it is predicted state.

use glam::{IVec3, Vec3};
use tickwire_sim::{Collision, Collisions, MAX_BLOCKERS, Side, Surface};
use tickwire_wire::{Audience, Coding};

use super::Part;

/// The floor has the first slot, and the walls and ceilings the rest.
const SLOTS: usize = 1 + MAX_BLOCKERS;
const SLOT_WORDS: usize = 4;
/// In the order of their codes, of which 0 stands for an empty slot.
const SIDES: [Side; 3] = [Side::Floor, Side::Wall, Side::Ceiling];
const SIDE_BITS: usize = 2;
const IS_KNOWN: u32 = 1 << (SLOTS * SIDE_BITS);
/// Steps in a metre, and in a metre a second.
const STEPS: f32 = 1024.0;
const NORMAL_STEPS: f32 = i16::MAX as f32;

/// What a character touches, and how it last moved. It is rounded, so that a steady walk leaves it as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contacts {
    velocity: IVec3,
    /// Each is an id, and then the halves of a normal and of a point, which is measured from the feet.
    slots: [[u32; SLOT_WORDS]; SLOTS],
    /// The code of each slot's side, and [`IS_KNOWN`].
    flags: u32,
    surfaces: [u8; SLOTS],
    platform_velocity: IVec3,
}

fn rounded(vector: Vec3) -> IVec3 {
    (vector * STEPS).round().as_ivec3()
}

impl Contacts {
    pub(crate) fn new(met: &Collisions, feet: Vec3, platform_velocity: Vec3) -> Self {
        let mut contacts = Self {
            velocity: rounded(met.velocity + platform_velocity),
            flags: IS_KNOWN,
            platform_velocity: rounded(platform_velocity),
            ..Self::default()
        };
        for (slot, collision) in met.floor.iter().map(|floor| (0, floor)).chain((1..).zip(&met.blockers)) {
            let (normal, point) = (collision.normal * NORMAL_STEPS, (collision.point - feet) * STEPS);
            let half = |number: f32| u32::from(number.round() as i16 as u16);
            let pair = |axis: usize| half(normal[axis]) | half(point[axis]) << 16;
            contacts.slots[slot] = [collision.id.unwrap_or(0), pair(0), pair(1), pair(2)];
            contacts.flags |= (collision.side as u32 + 1) << (slot * SIDE_BITS);
            contacts.surfaces[slot] = collision.surface.0;
        }
        contacts
    }

    /// Whether a move has left them. Otherwise they must be found from where the character is.
    pub(crate) fn is_known(&self) -> bool {
        self.flags & IS_KNOWN != 0
    }

    fn side(&self, slot: usize) -> Option<Side> {
        let code = self.flags as usize >> (slot * SIDE_BITS) & ((1 << SIDE_BITS) - 1);
        Some(SIDES[code.checked_sub(1)?])
    }

    /// Whether it touches a floor, a wall or a ceiling.
    pub fn is_on(&self, side: Side) -> bool {
        (0..SLOTS).any(|slot| self.side(slot) == Some(side))
    }

    /// Whether it touches that and nothing else.
    pub fn is_only_on(&self, side: Side) -> bool {
        SIDES.into_iter().all(|each| self.is_on(each) == (each == side))
    }

    /// How many things it touches.
    pub fn count(&self) -> usize {
        (0..SLOTS).filter_map(|slot| self.side(slot)).count()
    }

    /// The floor and then the rest, for a character whose feet are at a place.
    pub fn collisions(self, feet: Vec3) -> impl Iterator<Item = Collision> {
        (0..SLOTS).filter_map(move |slot| {
            let ([id, pairs @ ..], side) = (self.slots[slot], self.side(slot)?);
            let halves = |shift: u32| Vec3::from_array(pairs.map(|pair| f32::from((pair >> shift) as i16)));
            Some(Collision {
                side,
                point: feet + halves(16) / STEPS,
                normal: (halves(0) / NORMAL_STEPS).normalize_or(Vec3::Y),
                id: (id != 0).then_some(id),
                surface: Surface(self.surfaces[slot]),
            })
        })
    }

    /// The normal of the last floor, wall or ceiling that it met, or zero.
    pub fn normal(&self, side: Side) -> Vec3 {
        self.collisions(Vec3::ZERO).filter(|each| each.side == side).last().map_or(Vec3::ZERO, |each| each.normal)
    }

    /// How fast it really went, with its platform.
    pub fn real_velocity(&self) -> Vec3 {
        self.velocity.as_vec3() / STEPS
    }

    /// How fast its platform carried it.
    pub fn platform_velocity(&self) -> Vec3 {
        self.platform_velocity.as_vec3() / STEPS
    }
}

const FLAGS: usize = 3 + SLOTS * SLOT_WORDS;

impl Part for Contacts {
    const NAME: &str = "contacts";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[
        Coding::changes(3, 32, 5),
        Coding::whole(SLOT_WORDS, 32),
        Coding::changes(MAX_BLOCKERS * SLOT_WORDS + 5, 32, 0),
    ];

    fn load(words: &[u32]) -> Self {
        let vector = |first: usize| IVec3::from_array([0, 1, 2].map(|axis| words[first + axis] as i32));
        Self {
            velocity: vector(0),
            slots: std::array::from_fn(|slot| std::array::from_fn(|word| words[3 + slot * SLOT_WORDS + word])),
            flags: words[FLAGS],
            surfaces: words[FLAGS + 1].to_le_bytes(),
            platform_velocity: vector(FLAGS + 2),
        }
    }

    fn store(self, words: &mut [u32]) {
        words[..3].copy_from_slice(&self.velocity.as_uvec3().to_array());
        words[3..FLAGS].copy_from_slice(self.slots.as_flattened());
        words[FLAGS] = self.flags;
        words[FLAGS + 1] = u32::from_le_bytes(self.surfaces);
        words[FLAGS + 2..].copy_from_slice(&self.platform_velocity.as_uvec3().to_array());
    }
}
