//! The state of an entity's weapons. [`Arsenal`] reads and changes it, and [`operate`] runs a command on it.

mod arsenal;
mod inventory;
mod kick;
mod readiness;
mod trigger;

pub use arsenal::Arsenal;
pub(crate) use readiness::Round;
use tickwire_wire::{Audience, Button, Coding, RecordBuf, RecordRef, SELECTIONS, SUB_TICKS, TickRate};
pub(crate) use trigger::operate;

use super::slot::Recorded;
use super::{Assembly, Column, Dice, Part, Slot};
use crate::buttons::BuiltInButtons;
use crate::game::{Rounds, Weapon};

/// How many weapon slots there are.
pub const WEAPON_SLOTS: usize = SELECTIONS;
const SLOT_BITS: u32 = WEAPON_SLOTS.ilog2();
const CHOICE_BITS: u32 = 6;
const TRIGGERS: [Button; 2] = [Button::FIRE, Button::ALT_FIRE];
const RELOAD_BITS: u32 = 12;

/// A time in 256ths of a tick, which is what a press is timed to.
fn sub_ticks(seconds: f32, rate: TickRate) -> u32 {
    (seconds * (rate.per_second() * SUB_TICKS) as f32).round() as u32
}

fn ticks(seconds: f32, rate: TickRate) -> u16 {
    (seconds * rate.per_second() as f32).round() as u16
}

/// What everyone sees of a character's weapons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hand {
    /// The weapon slot in hand.
    pub slot: u8,
    /// Whether it is reloading.
    pub is_reloading: bool,
    /// Which of the weapons that fit the slot it holds. Past the last of them, it holds none.
    choice: u8,
}

impl Part for Hand {
    const NAME: &str = "weapon";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::whole(1, CHOICE_BITS + SLOT_BITS + 1)];
    const COLUMNS: &[Column<Self>] = &[
        Column { name: "weapon_slot", step: 1.0, get: |it| it.slot.into(), set: |it, to| it.slot = to as u8 },
        Column {
            name: "reloading",
            step: 1.0,
            get: |it| it.is_reloading.into(),
            set: |it, to| it.is_reloading = to != 0.0,
        },
        Column { name: "weapon_in_slot", step: 1.0, get: |it| it.choice.into(), set: |it, to| it.choice = to as u8 },
    ];

    fn load(words: &[u32]) -> Self {
        let slot = (words[0] >> 1) as u8 % WEAPON_SLOTS as u8;
        Self { slot, is_reloading: words[0] & 1 != 0, choice: (words[0] >> (SLOT_BITS + 1)) as u8 }
    }

    fn store(self, words: &mut [u32]) {
        let (choice, slot) = (u32::from(self.choice) % (1 << CHOICE_BITS), u32::from(self.slot) % WEAPON_SLOTS as u32);
        words[0] = (choice << SLOT_BITS | slot) << 1 | u32::from(self.is_reloading);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Reload {
    weapon: u8,
    ticks_left: u32,
}

/// When a character's weapons can next fire.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Readiness {
    /// For each trigger, the 256ths of a tick until it may shoot again.
    cooldowns: [u32; 2],
    reload: Option<Reload>,
}

impl Part for Readiness {
    const NAME: &str = "weapon state";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(2, 24, 8), Coding::changes(1, RELOAD_BITS + 5, 3)];

    fn load(words: &[u32]) -> Self {
        let reload = Reload { weapon: (words[2] >> RELOAD_BITS) as u8, ticks_left: words[2] % (1 << RELOAD_BITS) };
        Self { cooldowns: [words[0], words[1]], reload: (reload.ticks_left > 0).then_some(reload) }
    }

    fn store(self, words: &mut [u32]) {
        let reload = self.reload.map_or(0, |reload| u32::from(reload.weapon) << RELOAD_BITS | reload.ticks_left);
        words.copy_from_slice(&[self.cooldowns[0], self.cooldowns[1], reload]);
    }
}

/// Whose choice the slot in hand is. Every command asks for a slot, so a script's choice must outlast the commands
/// that were made before their player heard of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Chooser {
    #[default]
    Player,
    /// A script's, and no command has come since.
    Script,
    /// A script's, for as long as commands go on asking for this other slot.
    ScriptOver(u8),
}

/// Which weapons an entity owns, and what scripts have said of them all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Kit {
    /// A bit for each weapon.
    owned: u32,
    chooser: Chooser,
    /// Ticks until the slot in hand is drawn.
    drawing: u16,
    /// Ticks until a script's ban on firing ends.
    blocked: u16,
    /// How many 256ths a script has added to the scale of the spread.
    widening: i16,
}

impl Part for Kit {
    const NAME: &str = "weapon state";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(4, 32, 0)];

    fn load(words: &[u32]) -> Self {
        let chooser = match words[3] as u8 {
            0 => Chooser::Player,
            1 => Chooser::Script,
            over => Chooser::ScriptOver(over - 2),
        };
        let (drawing, blocked, widening) = (words[1] as u16, words[2] as u16, (words[3] >> 8) as i16);
        Self { owned: words[0], chooser, drawing, blocked, widening }
    }

    fn store(self, words: &mut [u32]) {
        let chooser = match self.chooser {
            Chooser::Player => 0,
            Chooser::Script => 1,
            Chooser::ScriptOver(slot) => 2 + u32::from(slot),
        };
        let last = u32::from(self.widening as u16) << 8 | chooser;
        words.copy_from_slice(&[self.owned, self.drawing.into(), self.blocked.into(), last]);
    }
}

/// The state of one weapon, for those whose settings need any. Times are in 256ths of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Gun {
    /// Until its own cooldown ends.
    wait: u32,
    /// How long it has been charged for.
    charged: u32,
    /// The shots that are still to come of a burst.
    burst_left: u8,
    /// Until the next of them.
    burst_wait: u16,
    /// The charge that they all have.
    burst_charge: u8,
    rounds: u16,
    reserve: u16,
}

impl Gun {
    fn is_needed(weapon: &Weapon) -> bool {
        let is_own = |rounds| matches!(rounds, Some(Rounds::Own(_)));
        weapon.cooldown > 0.0
            || weapon.trigger.is_none()
            || weapon.burst.is_some()
            || weapon.charging.is_some()
            || weapon.ammo.as_ref().is_some_and(|ammo| is_own(Some(ammo.magazine)) || is_own(ammo.reserve))
    }

    /// With no charge and no burst under way.
    fn at_ease(self) -> Self {
        Self { wait: self.wait, rounds: self.rounds, reserve: self.reserve, ..Self::default() }
    }
}

impl Part for Gun {
    const NAME: &str = "weapon state";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(5, 32, 0)];

    fn load(words: &[u32]) -> Self {
        Self {
            wait: words[0],
            charged: words[1],
            burst_left: (words[2] >> 16) as u8,
            burst_wait: words[2] as u16,
            burst_charge: (words[2] >> 24) as u8,
            rounds: words[3] as u16,
            reserve: words[4] as u16,
        }
    }

    fn store(self, words: &mut [u32]) {
        let burst = u32::from(self.burst_charge) << 24 | u32::from(self.burst_left) << 16 | u32::from(self.burst_wait);
        words.copy_from_slice(&[self.wait, self.charged, burst, self.rounds.into(), self.reserve.into()]);
    }
}

/// Where the detail of a type's weapons lies in its records.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rack {
    readiness: Slot<Readiness>,
    kit: Slot<Kit>,
    kick: Slot<kick::Kick>,
    /// Only shots throw these. An ability's dice would let a player wait for a spread that it liked.
    pub dice: Slot<Dice>,
    /// The first of a row, with one for each bit of `has_gun`.
    guns: Slot<Gun>,
    has_gun: u32,
}

impl Rack {
    pub fn assemble(weapons: &[Weapon], assembly: &mut Assembly) -> Self {
        let strays = |weapon: &Weapon| weapon.spread != Default::default() || weapon.script.is_some();
        let mut rack = Self {
            readiness: assembly.add(!weapons.is_empty()),
            kit: assembly.add(!weapons.is_empty()),
            kick: assembly.add(weapons.iter().any(kick::Kick::is_needed)),
            dice: assembly.add(weapons.iter().any(strays)),
            guns: assembly.add(false),
            has_gun: 0,
        };
        for (index, weapon) in (0..u32::BITS as u8).zip(weapons) {
            let mut keep = |what: &str, kept| assembly.add_column(format!("{what} {}", weapon.name), kept);
            keep("owns", Kept::Owned(rack.kit, index));
            if Gun::is_needed(weapon) {
                let gun = assembly.add(true);
                rack.guns = if rack.has_gun == 0 { gun } else { rack.guns };
                rack.has_gun |= 1 << index;
                assembly.add_column(format!("ammo {}", weapon.name), Kept::Rounds(gun));
                assembly.add_column(format!("reserve {}", weapon.name), Kept::Reserve(gun));
            }
        }
        rack
    }

    fn gun(&self, weapon: u8) -> Slot<Gun> {
        let before = (self.has_gun & !(u32::MAX << weapon)).count_ones();
        self.guns.in_row((self.has_gun >> weapon & 1 == 1).then_some(before as u16))
    }

    /// The weapons that have a state of their own.
    fn guns(&self) -> impl Iterator<Item = (u8, Slot<Gun>)> {
        let end = (u32::BITS - self.has_gun.leading_zeros()) as u8;
        (0..end).filter(|weapon| self.has_gun >> weapon & 1 == 1).map(|weapon| (weapon, self.gun(weapon)))
    }

    /// Ends every wait and all that is under way. What is owned and loaded stays.
    pub fn interrupt(&self, record: &mut RecordBuf) {
        self.readiness.clear(record);
        self.kick.clear(record);
        self.kit.change(record, |kit| *kit = Kit { owned: kit.owned, chooser: kit.chooser, ..Kit::default() });
        self.guns().for_each(|(_, gun)| gun.change(record, |gun| *gun = Gun { wait: 0, ..gun.at_ease() }));
    }
}

/// What a recording keeps under a weapon's name.
enum Kept {
    Owned(Slot<Kit>, u8),
    Rounds(Slot<Gun>),
    Reserve(Slot<Gun>),
}

impl Recorded for Kept {
    fn measure(&self, record: RecordRef, values: &mut Vec<f64>) {
        values.push(match *self {
            Self::Owned(kit, weapon) => (kit.get(record).owned >> weapon & 1).into(),
            Self::Rounds(gun) => gun.get(record).rounds.into(),
            Self::Reserve(gun) => gun.get(record).reserve.into(),
        });
    }

    fn restore(&self, record: &mut RecordBuf, values: &mut dyn Iterator<Item = f64>) {
        let value = values.next().unwrap_or(0.0);
        match *self {
            Self::Owned(kit, weapon) => {
                kit.change(record, |kit| kit.owned = kit.owned & !(1 << weapon) | u32::from(value != 0.0) << weapon);
            }
            Self::Rounds(gun) => gun.change(record, |gun| gun.rounds = value as u16),
            Self::Reserve(gun) => gun.change(record, |gun| gun.reserve = value as u16),
        }
    }
}
