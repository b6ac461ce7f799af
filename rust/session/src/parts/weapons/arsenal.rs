//! What can be asked of one entity's weapons, on the server, in a step and on a screen alike.

use std::f32::consts::FRAC_PI_2;
use std::ops::Deref;

use glam::Vec2;
use tickwire_wire::{Button, Identity, RecordBuf, RecordRef, SUB_TICKS, Value};

use super::kick::Kick;
use super::{Chooser, Gun, Hand, Kit, Readiness, TRIGGERS, sub_ticks};
use crate::buttons::BuiltInButtons;
use crate::game::{EntityType, Rounds, Weapon};
use crate::moment::Stage;
use crate::parts::Parts;

/// The weapons of one entity, each known by its index in the type. With a record that can be changed, it gives, takes
/// and selects them too. A ghost's record tells only of the one in hand.
pub struct Arsenal<'a, R = &'a RecordBuf> {
    pub(super) stage: Stage<'a>,
    pub(super) identity: Identity,
    pub(super) kind: &'a EntityType,
    pub(super) parts: &'a Parts,
    pub(super) record: R,
}

impl<'a, R: Deref<Target = RecordBuf>> Arsenal<'a, R> {
    /// There is none for a platform or a trigger.
    pub(crate) fn new(stage: Stage<'a>, identity: Identity, record: R) -> Option<Self> {
        let (kind, parts) = (stage.game.type_of(identity)?, stage.game.parts_of(identity));
        Some(Self { stage, identity, kind, parts, record })
    }

    /// The same, only to be read.
    pub fn as_ref(&self) -> Arsenal<'_> {
        let Self { stage, identity, kind, parts, .. } = *self;
        Arsenal { stage, identity, kind, parts, record: &self.record }
    }

    /// All the weapons of its type.
    pub fn weapons(&self) -> &'a [Weapon] {
        &self.kind.weapons
    }

    pub(super) fn weapon(&self, index: u8) -> &'a Weapon {
        &self.kind.weapons[usize::from(index)]
    }

    pub(crate) fn hand(&self) -> Hand {
        self.parts.hand.get(self.record.as_ref())
    }

    pub(super) fn kit(&self) -> Kit {
        self.parts.weapons.kit.get(self.record.as_ref())
    }

    pub(super) fn readiness(&self) -> Readiness {
        self.parts.weapons.readiness.get(self.record.as_ref())
    }

    pub(super) fn gun(&self, weapon: u8) -> Gun {
        self.parts.weapons.gun(weapon).get(self.record.as_ref())
    }

    pub(super) fn kick(&self) -> Kick {
        self.parts.weapons.kick.get(self.record.as_ref())
    }

    /// Those that it owns, as far as the detail of its record says.
    pub(crate) fn owned(&self) -> impl Iterator<Item = (u8, &'a Weapon)> + Clone + use<'a, R> {
        let owned = self.kit().owned;
        (0..).zip(self.weapons()).filter(move |(index, _)| owned >> index & 1 == 1)
    }

    /// Whether it owns a weapon.
    pub fn owns(&self, weapon: u8) -> bool {
        self.kit().owned >> weapon & 1 == 1 || self.in_hand() == Some(weapon)
    }

    /// The weapons that may be seen in the hand with a slot, with the likeliest first. Those of the fire button
    /// come in the order in which it chooses, so that the one in hand is the one that fires.
    pub(super) fn fitting(&self, slot: u8) -> impl Iterator<Item = u8> + use<'a, R> {
        let all = (0..).zip(self.weapons());
        [true, false].into_iter().flat_map(move |is_main| {
            let fits = move |weapon: &Weapon| {
                (weapon.trigger == Some(Button::FIRE)) == is_main && weapon.slot.map_or(is_main, |own| own == slot)
            };
            all.clone().filter(move |(_, weapon)| fits(weapon)).map(|(index, _)| index)
        })
    }

    /// The weapon that everyone sees it hold.
    pub fn in_hand(&self) -> Option<u8> {
        let hand = self.hand();
        self.fitting(hand.slot).nth(hand.choice.into())
    }

    /// The weapon that a trigger would fire.
    pub(crate) fn on_trigger(&self, trigger: Button) -> Option<u8> {
        self.on_trigger_in(self.hand().slot, trigger)
    }

    fn on_trigger_in(&self, slot: u8, trigger: Button) -> Option<u8> {
        let fits = |weapon: &Weapon| weapon.trigger == Some(trigger) && weapon.slot.is_none_or(|own| own == slot);
        self.owned().find(|(_, weapon)| fits(weapon)).map(|(index, _)| index)
    }

    /// The weapon that an owned one's trigger would fire in its place, even with its slot in hand.
    pub fn hidden_by(&self, weapon: u8) -> Option<u8> {
        let Weapon { slot, trigger, .. } = *self.weapon(weapon);
        let first = self.on_trigger_in(slot.unwrap_or(self.hand().slot), trigger?);
        first.filter(|&first| first != weapon && self.owns(weapon))
    }

    /// Whether a weapon needs another slot than the one in hand.
    pub fn is_put_away(&self, weapon: u8) -> bool {
        self.weapon(weapon).slot.is_some_and(|slot| slot != self.hand().slot)
    }

    /// Whether a slot is empty now, but could be filled. One that no weapon uses may mean something else to a game.
    fn is_vacant(&self, slot: u8) -> bool {
        let fits = |weapon: &Weapon| weapon.slot == Some(slot);
        self.weapons().iter().any(fits) && !self.owned().any(|(_, weapon)| fits(weapon))
    }

    /// The slot that commands should ask for from now on, given the one that they have asked for. A vacant one is
    /// forgotten, or it would be drawn whenever it was filled.
    pub(crate) fn slot_to_ask_for(&self, asked: u8) -> u8 {
        match self.kit().chooser {
            Chooser::Script => self.hand().slot,
            Chooser::ScriptOver(slot) if slot == asked => self.hand().slot,
            _ if self.is_vacant(asked) => self.hand().slot,
            _ => asked,
        }
    }

    fn count(&self, rounds: Rounds, own: u16) -> i64 {
        let Rounds::Field(field) = rounds else { return own.into() };
        match self.stage.game.layout_of(self.identity).get(field, self.record.as_ref()) {
            Value::Int(rounds) => rounds.max(0),
            _ => 0,
        }
    }

    /// The rounds in a weapon, unless it needs none.
    pub fn ammo(&self, weapon: u8) -> Option<i64> {
        Some(self.count(self.weapon(weapon).ammo.as_ref()?.magazine, self.gun(weapon).rounds))
    }

    /// The rounds that its reloads draw from, unless they never run out.
    pub fn reserve(&self, weapon: u8) -> Option<i64> {
        Some(self.count(self.weapon(weapon).ammo.as_ref()?.reserve?, self.gun(weapon).reserve))
    }

    /// How many rounds a whole reload would add.
    pub(super) fn refill(&self, weapon: u8) -> i64 {
        let ammo = self.weapon(weapon).ammo.as_ref().filter(|ammo| ammo.reload_seconds.is_some());
        let capacity = ammo.and_then(|ammo| ammo.capacity(self.kind)).zip(self.ammo(weapon));
        let room = capacity.map_or(0, |(capacity, rounds)| (capacity - rounds).max(0));
        self.reserve(weapon).map_or(room, |reserve| room.min(reserve))
    }

    /// Whether a weapon is empty, and no reload would help.
    pub(crate) fn is_spent(&self, weapon: u8) -> bool {
        self.ammo(weapon) == Some(0) && self.refill(weapon) == 0
    }

    pub(super) fn is_drawn(&self, weapon: u8) -> bool {
        self.weapon(weapon).slot.is_none_or(|slot| slot == self.hand().slot && self.kit().drawing == 0)
    }

    /// Whether nothing but its rate keeps a weapon from firing.
    pub(super) fn is_usable(&self, weapon: u8) -> bool {
        let (kit, ammo) = (self.kit(), self.weapon(weapon).ammo.as_ref());
        let is_reloading = self.readiness().reload.is_some_and(|reload| reload.weapon == weapon);
        self.record.is_alive()
            && kit.owned >> weapon & 1 == 1
            && kit.blocked == 0
            && self.is_drawn(weapon)
            && self.ammo(weapon) != Some(0)
            && (!is_reloading || ammo.is_some_and(|ammo| ammo.reloads_singly))
    }

    pub(super) fn trigger_of(&self, weapon: u8) -> Option<usize> {
        TRIGGERS.iter().position(|&trigger| Some(trigger) == self.weapon(weapon).trigger)
    }

    fn wait(&self, weapon: u8) -> u32 {
        let shared = self.trigger_of(weapon).map_or(0, |trigger| self.readiness().cooldowns[trigger]);
        shared.max(self.gun(weapon).wait)
    }

    /// When a weapon can next be fired, in 256ths of a tick from the start of this one, if time is all that it needs.
    pub(super) fn ready_at(&self, weapon: u8) -> Option<u32> {
        (self.is_usable(weapon) && self.gun(weapon).burst_left == 0).then(|| self.wait(weapon))
    }

    /// Whether a weapon can fire within a tick.
    pub fn is_ready(&self, weapon: u8) -> bool {
        self.ready_at(weapon).is_some_and(|at| at < SUB_TICKS)
    }

    /// The seconds until a weapon's rate, its draw, its reload and any block let it fire.
    pub fn seconds_until_ready(&self, weapon: u8) -> f32 {
        let (kit, reload) = (self.kit(), self.readiness().reload.filter(|reload| reload.weapon == weapon));
        let drawing = if self.weapon(weapon).slot == Some(self.hand().slot) { kit.drawing } else { 0 };
        let ticks = u32::from(drawing.max(kit.blocked)).max(reload.map_or(0, |reload| reload.ticks_left));
        self.wait(weapon).max(ticks * SUB_TICKS) as f32 / SUB_TICKS as f32 * self.stage.rate.seconds()
    }

    pub(super) fn full_charge(&self, weapon: u8) -> u32 {
        self.weapon(weapon).charging.map_or(0, |charging| sub_ticks(charging.seconds, self.stage.rate)).max(1)
    }

    /// How far a weapon is charged, from 0 to 1.
    pub fn charge(&self, weapon: u8) -> f32 {
        (self.gun(weapon).charged as f32 / self.full_charge(weapon) as f32).min(1.0)
    }

    /// What a script has multiplied every spread by.
    pub fn spread_scale(&self) -> f32 {
        (1.0 + f32::from(self.kit().widening) / 256.0).max(0.0)
    }

    /// How far from the aim a pellet of the next shot may stray, in radians.
    pub fn spread(&self, weapon: u8) -> f32 {
        self.spread_at(weapon, 0)
    }

    pub(super) fn spread_at(&self, weapon: u8, at: u32) -> f32 {
        let spread = self.weapon(weapon).spread;
        let from_motion = self.kind.movement.as_ref().map_or(0.0, |movement| {
            let body = self.parts.body_of(self.record.as_ref());
            let pace = (body.velocity.with_y(0.0).length() / movement.speed.max(f32::MIN_POSITIVE)).min(1.0);
            spread.moving * pace + if body.grounded { 0.0 } else { spread.in_air }
        });
        ((spread.base + from_motion + self.kick().spread(weapon, at)) * self.spread_scale()).min(FRAC_PI_2)
    }

    /// What recoil adds to the yaw and the pitch of a shot that is fired a share of the way through the next tick.
    pub fn recoil(&self, fraction: f32) -> Vec2 {
        self.kick().angles((fraction * SUB_TICKS as f32) as u32)
    }

    /// Whether another state of the entity owns or holds other weapons, or has other counts of rounds for them.
    pub(crate) fn differs_from(&self, other: RecordRef) -> bool {
        let (own, rack, layout) = (self.record.as_ref(), &self.parts.weapons, self.stage.game.layout_of(self.identity));
        let held = |Hand { slot, choice, .. }| (slot, choice);
        let loaded = |Gun { rounds, reserve, .. }| (rounds, reserve);
        let in_field = |rounds| matches!(rounds, Some(Rounds::Field(field)) if layout.differs(field, own, other));
        held(self.hand()) != held(self.parts.hand.get(other))
            || self.kit().owned != rack.kit.get(other).owned
            || rack.guns().any(|(_, gun)| loaded(gun.get(own)) != loaded(gun.get(other)))
            || self.owned().flat_map(|(_, it)| &it.ammo).any(|it| in_field(Some(it.magazine)) || in_field(it.reserve))
    }
}
