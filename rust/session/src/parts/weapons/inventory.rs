//! Gives, takes, selects and loads an entity's weapons.

use tickwire_wire::{RecordBuf, Value};

use super::{Arsenal, CHOICE_BITS, Chooser, Gun, Kit, ticks};
use crate::game::Rounds;

/// The most that a script may multiply a spread by.
const MAX_SPREAD_SCALE: f32 = 64.0;
/// The most seconds for which a script may block firing at once.
const LONGEST_BLOCK: f32 = 300.0;

impl Arsenal<'_, &mut RecordBuf> {
    pub(super) fn change_kit(&mut self, change: impl FnOnce(&mut Kit)) {
        self.parts.weapons.kit.change(self.record, change);
    }

    pub(super) fn change_gun(&mut self, weapon: u8, change: impl FnOnce(&mut Gun)) {
        self.parts.weapons.gun(weapon).change(self.record, change);
    }

    /// Gives a new entity the weapons that its type carries.
    pub(crate) fn equip(&mut self) {
        for (index, _) in (0..).zip(self.weapons()).filter(|(_, weapon)| weapon.is_carried) {
            self.change_kit(|kit| kit.owned |= 1 << index);
            self.fill(index);
        }
        self.show_hand();
        if let (None, Some(slot)) = (self.in_hand(), self.lowest_slot()) {
            self.parts.hand.change(self.record, |hand| hand.slot = slot);
            self.show_hand();
        }
    }

    fn lowest_slot(&self) -> Option<u8> {
        self.owned().filter_map(|(_, weapon)| weapon.slot).min()
    }

    fn fill(&mut self, weapon: u8) {
        let Some(ammo) = &self.weapon(weapon).ammo else { return };
        let own = |rounds| if let Some(Rounds::Own(rounds)) = rounds { rounds } else { 0 };
        self.change_gun(weapon, |gun| (gun.rounds, gun.reserve) = (own(Some(ammo.magazine)), own(ammo.reserve)));
    }

    /// Gives it a weapon, with all the rounds that come in one. A slot holds one weapon for each trigger, so this
    /// returns the one whose place it took.
    pub fn give(&mut self, weapon: u8) -> Option<u8> {
        let (new, held, mut replaced) = (self.weapon(weapon), self.in_hand(), None);
        for (rival, old) in self.owned() {
            if rival != weapon && new.trigger.is_some() && (old.slot, old.trigger) == (new.slot, new.trigger) {
                self.remove(rival);
                replaced = replaced.or(Some(rival));
            }
        }
        self.change_kit(|kit| kit.owned |= 1 << weapon);
        self.fill(weapon);
        self.settle_hand(held);
        replaced
    }

    /// Takes a weapon away, and says whether it had it. Its rounds can still be read, and its cooldown runs on.
    pub fn take(&mut self, weapon: u8) -> bool {
        let (had, held) = (self.owns(weapon), self.in_hand());
        if had {
            self.remove(weapon);
            self.settle_hand(held);
        }
        had
    }

    fn remove(&mut self, weapon: u8) {
        self.change_kit(|kit| kit.owned &= !(1 << weapon));
        self.change_gun(weapon, |gun| *gun = gun.at_ease());
        if self.readiness().reload.is_some_and(|reload| reload.weapon == weapon) {
            self.stop_reload();
        }
    }

    /// Takes up another weapon if the hand is empty, and draws whatever is new in it.
    fn settle_hand(&mut self, held: Option<u8>) {
        self.show_hand();
        match self.in_hand() {
            None => self.lowest_slot().into_iter().for_each(|slot| self.impose(slot)),
            now if now != held => self.draw(self.hand().slot),
            _ => {}
        }
    }

    /// Puts a weapon's slot in hand until the player asks for another, and says whether it owns the weapon.
    pub fn select(&mut self, weapon: u8) -> bool {
        let is_owned = self.owns(weapon);
        self.weapon(weapon).slot.filter(|_| is_owned).into_iter().for_each(|slot| self.impose(slot));
        is_owned
    }

    fn impose(&mut self, slot: u8) {
        self.change_kit(|kit| kit.chooser = Chooser::Script);
        if slot != self.hand().slot {
            self.draw(slot);
        }
    }

    /// Takes the slot that a command asks for, unless it is empty or a script has chosen another since.
    pub(super) fn follow(&mut self, asked: u8) {
        let slot = self.hand().slot;
        let chooser = match self.kit().chooser {
            Chooser::Script if asked != slot => Chooser::ScriptOver(asked),
            Chooser::ScriptOver(over) if asked == over => Chooser::ScriptOver(over),
            _ => Chooser::Player,
        };
        self.change_kit(|kit| kit.chooser = chooser);
        if chooser == Chooser::Player && asked != slot && self.owned().any(|(_, weapon)| weapon.slot == Some(asked)) {
            self.draw(asked);
        }
    }

    /// Every cooldown outlasts this, so switching never fires sooner.
    fn draw(&mut self, slot: u8) {
        self.stop_reload();
        for (index, _) in self.owned().filter(|(_, weapon)| weapon.slot.is_some()) {
            self.change_gun(index, |gun| *gun = gun.at_ease());
        }
        self.parts.hand.change(self.record, |hand| hand.slot = slot);
        self.show_hand();
        let drawn = self.owned().map(|(_, weapon)| weapon).filter(|weapon| weapon.slot == Some(slot));
        let drawing = drawn.clone().map(|weapon| ticks(weapon.draw_seconds, self.stage.rate)).max().unwrap_or(0);
        self.change_kit(|kit| kit.drawing = drawing);
        self.play(drawn.filter_map(|weapon| weapon.draw_gesture).min());
    }

    fn show_hand(&mut self) {
        let owned = self.kit().owned;
        let choice = self.fitting(self.hand().slot).position(|weapon| owned >> weapon & 1 == 1);
        self.parts.hand.change(self.record, |hand| hand.choice = choice.unwrap_or((1 << CHOICE_BITS) - 1) as u8);
    }

    fn set_field(&mut self, field: usize, count: i64) {
        let layout = self.stage.game.layout_of(self.identity);
        layout.set(field, self.record, &Value::Int(count.max(0))).expect("ammo fields are whole numbers");
    }

    /// Sets the rounds in a weapon, to no more than it holds, and says whether it has any to count.
    pub fn set_ammo(&mut self, weapon: u8, count: i64) -> bool {
        match self.weapon(weapon).ammo.as_ref().map(|ammo| ammo.magazine) {
            Some(Rounds::Field(field)) => self.set_field(field, count),
            Some(Rounds::Own(most)) => self.change_gun(weapon, |gun| gun.rounds = count.clamp(0, most.into()) as u16),
            None => return false,
        }
        true
    }

    /// The same for the rounds that its reloads draw from.
    pub fn set_reserve(&mut self, weapon: u8, count: i64) -> bool {
        match self.weapon(weapon).ammo.as_ref().and_then(|ammo| ammo.reserve) {
            Some(Rounds::Field(field)) => self.set_field(field, count),
            Some(Rounds::Own(_)) => self.change_gun(weapon, |gun| gun.reserve = count.clamp(0, u16::MAX.into()) as u16),
            None => return false,
        }
        true
    }

    /// Keeps every weapon from firing in the next command and for so many seconds. It never shortens a block.
    pub fn block(&mut self, seconds: f32) -> Result<(), String> {
        if !(0.0..=LONGEST_BLOCK).contains(&seconds) {
            return Err(format!("the time is {seconds}, but must be from 0 to {LONGEST_BLOCK} seconds"));
        }
        let blocked = ticks(seconds, self.stage.rate).max(1);
        self.change_kit(|kit| kit.blocked = kit.blocked.max(blocked));
        Ok(())
    }

    /// Multiplies every spread from now on, until a death.
    pub fn set_spread_scale(&mut self, scale: f32) -> Result<(), String> {
        if !(0.0..=MAX_SPREAD_SCALE).contains(&scale) {
            return Err(format!("the scale is {scale}, but must be from 0 to {MAX_SPREAD_SCALE}"));
        }
        self.change_kit(|kit| kit.widening = ((scale - 1.0) * 256.0).round() as i16);
        Ok(())
    }
}
