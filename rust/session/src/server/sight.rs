//! Whether one client may be about to see an entity.

use glam::Vec3;
use tickwire_sim::{Body, Bounds, Capsule, Extent, MovementSettings, Moving, Region, Watch};
use tickwire_wire::{Entity, EntityId, Identity, Tick};

use crate::level::{Platform, TriggerAction};
use crate::moment::{HeldSnapshot, Stage};
use crate::settings::MAX_SNAPSHOT_INTERVAL;
use crate::world::World;

/// Whatever is within this many metres of the eye is sent, since it may be heard or bumped into.
const NEAR: f32 = 6.0;
/// How far a character's model may stick out of its capsule.
const OVERHANG: f32 = 0.05;
/// The least that a capsule grows by when it asks what it may run into.
const SKIN: f32 = 0.02;

/// The character that a client looks through, as the server has it.
pub(crate) struct Looker<'a> {
    pub identity: Identity,
    pub body: Body,
    pub movement: &'a MovementSettings,
    /// Seconds from that state until the client's screen draws this snapshot.
    pub lead: f32,
}

impl Looker<'_> {
    pub fn eye(&self) -> Vec3 {
        self.movement.eye(self.body.position, self.body.crouched)
    }

    /// Everywhere that the eye can be when the snapshot is drawn. There is no telling beside a teleporter.
    fn reach<'a>(&self, world: World<'a, impl HeldSnapshot<'a>>) -> Option<Extent> {
        let Self { body, movement, lead, .. } = *self;
        let (level, eye) = (world.stage.level, self.eye());
        let height = eye.y - body.position.y;
        let stances = Extent::column(eye, 0.0, height - movement.crouch_eye_height, movement.eye_height - height);
        let mut reach = stances.moved(movement, body.velocity, self.may_bump(world), lead, world.stage.rate.seconds());
        // The client leans its eye, and swings its camera round, before the server hears of it.
        let aside = world.stage.game.type_of(self.identity).map_or(0.0, |kind| kind.handling.reach());
        reach = reach.swept(Vec3::ZERO, aside);

        // The client predicts triggers and platforms, so they move its eye before the server's.
        let range = body.velocity.length().max(movement.speed) * lead;
        let around = Capsule { radius: movement.radius + range, ..movement.capsule(body.position, false) };
        let mut may_teleport = false;
        level.trigger_index.near(Region::Within(around.bounds()), |index| {
            let trigger = &level.triggers[index as usize];
            match trigger.action {
                TriggerAction::Teleport(_) => may_teleport |= trigger.touches(&around),
                TriggerAction::Launch(velocity) if trigger.touches(&around) => {
                    reach = reach.swept(velocity * lead, 0.0)
                }
                _ => {}
            }
        });
        world.each_near(Region::Within(Bounds::around(eye, movement.height + range)), |seen| {
            if let Some((slide, swing)) = level.platform(seen.identity.id).map(Platform::top_speeds) {
                reach = reach.swept(slide * lead, swing * lead).swept(-slide * lead, 0.0);
            }
        });
        (!may_teleport).then_some(reach)
    }

    /// Whether something may stop or deflect the character sooner than it could stop by itself.
    fn may_bump<'a>(&self, world: World<'a, impl HeldSnapshot<'a>>) -> bool {
        let Self { body, movement, lead, identity } = *self;
        let level = body.velocity.with_y(0.0);
        let way = level * (level.length() / movement.acceleration).min(lead);
        // Steps are climbed without slowing, so the probe passes over them.
        let radius = movement.radius + SKIN;
        let waist = body.position + Vec3::Y * (movement.step_height + radius + SKIN);
        let probe = Capsule { a: waist, b: waist + way, radius };
        let space = world.space(movement.mask);
        let mut is_met = false;
        // Another may be coming the opposite way.
        let range = Region::Within(Bounds::around(waist, radius + 2.0 * way.length()));
        space.near(range, |thing| is_met |= thing.id != identity.id.0);
        is_met || space.level.overlaps(&probe, movement.mask)
    }
}

struct Watched {
    id: EntityId,
    teleports: u32,
    asked: Tick,
    watch: Watch,
}

/// What one client's eye may see. It depends on no other client.
#[derive(Default)]
pub(crate) struct Sight {
    tick: Tick,
    /// Seconds from one snapshot to the next.
    interval: f32,
    /// Whose eye it is, and how often that character has teleported.
    owner: (Identity, u32),
    eye: Option<Moving>,
    /// In order of id, which is the order of the questions.
    watched: Vec<Watched>,
    next: usize,
}

impl Sight {
    /// Begins a snapshot.
    pub fn look<'a>(&mut self, world: World<'a, impl HeldSnapshot<'a>>, looker: &Looker) {
        let (stage, frame) = (world.stage, world.moment.older.frame());
        let teleports = frame.index_of_id(looker.identity.id).map_or(0, |index| frame.at(index).record.teleports());
        let (owner, before) = ((looker.identity, teleports), self.tick);
        self.watched.retain(|watched| watched.asked == before && owner == self.owner);
        self.eye = looker.reach(world).map(|reach| (reach, looker.body.velocity));
        self.interval = (frame.tick() - before).clamp(1, MAX_SNAPSHOT_INTERVAL) as f32 * stage.rate.seconds();
        (self.tick, self.owner, self.next) = (frame.tick(), owner, 0);
    }

    /// Whether the client may see a character or a structure while it draws the snapshot.
    pub fn may_see(&mut self, stage: Stage, entity: Entity) -> bool {
        let (Some(eye), Some(target)) = (&self.eye, extent_of(stage, entity, self.interval)) else { return true };
        let (id, teleports) = (entity.identity.id, entity.record.teleports());
        self.next += self.watched[self.next..].iter().take_while(|watched| watched.id < id).count();
        let fresh = || Watched { id, teleports, asked: self.tick, watch: Watch::default() };
        match self.watched.get_mut(self.next).filter(|watched| watched.id == id) {
            Some(watched) if watched.teleports == teleports => {}
            Some(watched) => *watched = fresh(),
            None => self.watched.insert(self.next, fresh()),
        }
        let Watched { asked, watch, .. } = &mut self.watched[self.next];
        let elapsed = (self.tick - std::mem::replace(asked, self.tick)) as f32 * stage.rate.seconds();
        if target.0.distance_to(eye.0.centre) < NEAR {
            watch.show();
            return true;
        }
        watch.may_see(stage.level.occlusion(stage.game), &stage.level.world, eye, &target, elapsed)
    }
}

/// Everywhere that an entity is drawn between this snapshot and the next.
fn extent_of(stage: Stage, Entity { identity, record }: Entity, interval: f32) -> Option<Moving> {
    let (kind, feet, velocity) = (stage.game.type_of(identity)?, record.position(), record.velocity());
    let shape = match (&kind.movement, &kind.solid) {
        (Some(movement), _) => {
            // This point is inside the capsule in either stance.
            let middle = (movement.height / 2.0).min(movement.crouch_height - movement.radius);
            Extent::column(feet + Vec3::Y * middle, movement.radius, middle, movement.height - middle)
        }
        (None, Some(solid)) => {
            let turning = solid.bounds().turning(kind.free_rotation);
            Extent::between(feet + turning.min, feet + turning.max)
        }
        (None, None) => return None,
    };
    Some((shape.swept(velocity * interval, OVERHANG), velocity))
}
