//! Notices the triggers that a character enters, anywhere on its way. Those that it is in are part of its state, so a
//! replay or a correction never enters one twice.

use arrayvec::ArrayVec;
use glam::Vec3;
use tickwire_sim::{Bounds, Capsule, Convex, Region, Sweep};
use tickwire_wire::{Audience, Coding, Effect};

use super::Part;
use crate::level::{MAX_TRIGGERS, Trigger, TriggerAction};
use crate::moment::HeldSnapshot;
use crate::step::{Output, Pawn};
use crate::world::World;

/// The most triggers that one command enters. The rest of those that it ends in wait for the next.
const MAX_ENTRIES: usize = 128;
/// A trigger that begins within this many metres behind a teleporter is part of the same doorway.
const DOORWAY: f32 = 0.5;
/// The most straight legs of one command's way. Further ones lengthen the last.
const MAX_LEGS: usize = 8;

/// A set of the level's triggers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Inside([u32; MAX_TRIGGERS / 32]);

impl Inside {
    pub fn has(&self, trigger: usize) -> bool {
        self.0[trigger / 32] >> (trigger % 32) & 1 == 1
    }

    fn add(&mut self, trigger: usize) {
        self.0[trigger / 32] |= 1 << (trigger % 32);
    }
}

impl Part for Inside {
    const NAME: &str = "triggers";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(MAX_TRIGGERS / 32, 32, 0)];

    fn load(words: &[u32]) -> Self {
        Self(std::array::from_fn(|place| words[place]))
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&self.0);
    }
}

/// Where a character's feet have been during one command, since any teleport.
#[derive(Clone, Copy)]
pub(crate) struct Way {
    corners: [Vec3; MAX_LEGS + 1],
    legs: usize,
}

impl Way {
    pub fn from(start: Vec3) -> Self {
        Self { corners: [start; MAX_LEGS + 1], legs: 0 }
    }

    pub fn reach(&mut self, feet: Vec3) {
        if self.legs == 0 || feet != self.corners[self.legs] {
            self.legs = (self.legs + 1).min(MAX_LEGS);
            self.corners[self.legs] = feet;
        }
    }

    fn corners(&self) -> &[Vec3] {
        &self.corners[..=self.legs]
    }

    /// How far along it a capsule, which is given with its feet at the origin, first touches a trigger.
    fn first_touch(&self, Capsule { a, b, radius }: Capsule, trigger: &Trigger) -> Option<f32> {
        let mut gone = 0.0;
        self.corners().windows(2).find_map(|leg| {
            let (from, to, before) = (leg[0], leg[1], gone);
            gone += from.distance(to);
            let points = [from + a, from + b, to + a, to + b];
            let touched = trigger.shapes.iter().filter(|shape| shape.touches(Convex { points: &points, radius }));
            let sweep = Sweep::of(Convex { points: &points[..2], radius }, to - from);
            touched.map(|shape| sweep.meet(shape).map_or(gone, |hit| before + hit.distance)).reduce(f32::min)
        })
    }
}

pub(crate) fn enter<'a>(pawn: &mut Pawn, world: &World<'a, impl HeldSnapshot<'a>>, outputs: &mut Vec<Output>) {
    let level = pawn.stage.level;
    if level.triggers.is_empty() {
        return;
    }
    pawn.way.reach(pawn.body.position);
    let [capsule, at_end] = [Vec3::ZERO, pawn.body.position].map(|feet| pawn.capsule(feet));
    let around = Bounds::of(pawn.way.corners().iter().copied());
    let mut near = ArrayVec::<u16, MAX_TRIGGERS>::new();
    level
        .trigger_index
        .near(Region::Within(capsule.bounds().swept(around.min, around.max)), |index| near.push(index as u16));
    near.sort_unstable();

    let (before, mut now) = (pawn.parts.triggers.get(pawn.record.as_ref()), Inside::default());
    let mut entered = ArrayVec::<(usize, f32), MAX_ENTRIES>::new();
    for index in near.into_iter().map(usize::from).filter(|&index| world.find(level.trigger_id(index)).is_some()) {
        let trigger = &level.triggers[index];
        let is_counted = before.has(index)
            || pawn.way.first_touch(capsule, trigger).is_some_and(|along| entered.try_push((index, along)).is_ok());
        if is_counted && trigger.touches(&at_end) {
            now.add(index);
        }
    }
    pawn.parts.triggers.set(pawn.record, now);

    let teleporters =
        entered.iter().filter(|(index, _)| matches!(level.triggers[*index].action, TriggerAction::Teleport(_)));
    let furthest = teleporters.map(|(_, along)| along + DOORWAY).fold(f32::INFINITY, f32::min);
    for (index, _) in entered.into_iter().filter(|&(_, along)| along <= furthest) {
        outputs.push(Output::Effect(Effect::Trigger(index as u16), pawn.body.position));
        match level.triggers[index].action {
            TriggerAction::Launch(velocity) => {
                pawn.body.push(velocity - pawn.body.velocity);
                pawn.parts.ride.clear(pawn.record);
            }
            TriggerAction::Teleport(to) => pawn.parts.teleport(pawn.record, &mut pawn.body, to),
            TriggerAction::Notify | TriggerAction::PickUp(_) => {}
        }
    }
}
