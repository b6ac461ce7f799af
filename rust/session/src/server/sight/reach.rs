//! Where a player's eye may be by the time that a snapshot is drawn, whatever the player does until then.

use glam::Vec3;
use tickwire_sim::{Body, Bounds, Capsule, Extent, MovementSettings, Region};

use crate::game::EntityType;
use crate::level::{Platform, TriggerAction};
use crate::moment::{HeldSnapshot, Stage};
use crate::parts::ride::RIDE_HEIGHT;
use crate::parts::{Arsenal, blasts};
use crate::server::ServerEntity;
use crate::step::Feats;
use crate::world::World;

/// The least that a capsule grows by when it asks what it may run into.
const SKIN: f32 = 0.02;

/// The character that a client looks through, as the server has it.
pub(crate) struct Looker<'a> {
    pub entity: &'a ServerEntity,
    pub body: Body,
    pub kind: &'a EntityType,
    pub movement: &'a MovementSettings,
    pub feats: Feats,
    /// Seconds from that state until the client's screen has drawn this snapshot.
    pub lead: f32,
}

impl Looker<'_> {
    pub fn eye(&self) -> Vec3 {
        self.movement.eye(self.body.position, self.body.crouched)
    }

    /// There is no telling for a passenger, nor beside a teleporter.
    ///
    /// `world` is the last tick's step, which tells how the solids move.
    pub(super) fn reach<'a>(&self, world: World<'a, impl HeldSnapshot<'a>>) -> Option<Extent> {
        let Self { entity, body, kind, movement, lead, .. } = *self;
        if entity.carrier().is_some() {
            return None;
        }
        let (stage, eye) = (world.stage, self.eye());
        let height = eye.y - body.position.y;
        // The eye itself may touch a floor or a ceiling, but the middle of the capsule is in the open.
        let middle = (movement.height / 2.0).min(movement.crouch_height - movement.radius);
        let (lowest, highest) = (movement.crouch_eye_height.min(height), movement.eye_height.max(height));
        let anchor = if (movement.radius / 2.0..movement.height - movement.radius / 2.0).contains(&height) {
            height
        } else {
            middle
        };
        let (below, above) = ((anchor - lowest).max(0.0), (highest - anchor).max(0.0));
        let stances = Extent::column(body.position + Vec3::Y * anchor, 0.0, below, above);

        let (speed, leap) = self.by_scripts();
        let mut reach = if speed > 0.0 {
            let speed = speed.max(movement.speed) + (body.velocity.with_y(0.0).length() - movement.speed).max(0.0);
            stances.thrown(movement, body.velocity, speed, lead)
        } else {
            stances.moved(movement, body.velocity, self.may_bump(world), lead, stage.rate.seconds())
        };
        reach = reach.swept(Vec3::ZERO, leap + self.by_own_blasts(stage));
        reach.is_confined = leap == 0.0;

        // The client predicts triggers, platforms and rigid bodies, so they move its eye before the server's.
        let path = Bounds { min: reach.min, max: reach.max };
        let around = path.swept(Vec3::NEG_Y * highest, Vec3::Y * (movement.height - lowest)).grown(movement.radius);
        let mut may_teleport = false;
        stage.level.trigger_index.near(Region::Within(around), |index| {
            match stage.level.triggers[index as usize].action {
                TriggerAction::Teleport(_) => may_teleport = true,
                TriggerAction::Launch(velocity) => reach = reach.swept(velocity * lead, 0.0),
                _ => {}
            }
        });
        // A character stays with its platform while it jumps.
        world.each_near(Region::Within(around.swept(Vec3::ZERO, Vec3::NEG_Y * RIDE_HEIGHT)), |seen| {
            if let Some((slide, swing)) = stage.level.platform(seen.identity.id).map(Platform::top_speeds) {
                reach = reach.swept(slide * lead, swing * lead).swept(-slide * lead, 0.0);
            } else if stage.game.type_of(seen.identity).is_some_and(|kind| kind.movement.is_none()) {
                // It is drawn in the past, and may have gone either way since.
                let step = (seen.newer.position() - seen.older.position()) / stage.rate.seconds() * lead;
                reach = reach.swept(step, 0.0).swept(-step, 0.0);
            }
        });
        // The client leans its eye, and swings its camera round, before the server hears of it.
        (!may_teleport).then(|| reach.swept(Vec3::ZERO, kind.handling.reach()))
    }

    /// The speed and the leap that the type's scripts are said to be capable of, or have shown.
    fn by_scripts(&self) -> (f32, f32) {
        if !(self.kind.has_predicted_scripts() && self.entity.is_alive()) {
            return (0.0, 0.0);
        }
        let handling = &self.kind.handling;
        (handling.max_scripted_speed.max(self.feats.speed), handling.max_scripted_leap.max(self.feats.leap))
    }

    /// How many metres its own projectiles can throw it: those that are out, and one more that it has time to launch.
    fn by_own_blasts(&self, stage: Stage) -> f32 {
        let (identity, record) = (self.entity.identity(), &self.entity.record);
        let Some(arsenal) = Arsenal::new(stage, identity, record).filter(|_| record.is_alive()) else { return 0.0 };
        let knockback_of = |emitter| {
            let ballistics = stage.game.projectile(identity, emitter).map(|projectile| &projectile.ballistics);
            ballistics.filter(|it| it.splash_radius > 0.0).map_or(0.0, |it| it.knockback)
        };
        let of_weapons = arsenal.owned().filter_map(|(index, weapon)| {
            let ballistics = &weapon.projectile.as_ref()?.ballistics;
            let drawing = if arsenal.is_put_away(index) { weapon.draw_seconds } else { 0.0 };
            let burning = if ballistics.bounce > 0.0 { ballistics.fuse } else { 0.0 };
            Some(knockback_of(index) * (self.lead - drawing - burning))
        });
        let next = of_weapons.fold(0.0, f32::max);
        let ticks = (self.lead / stage.rate.seconds()) as u16 + 1;
        next + blasts::coming(&self.entity.parts, record.as_ref(), ticks).map(knockback_of).sum::<f32>() * self.lead
    }

    /// Whether something may stop or deflect the character sooner than it could stop by itself.
    fn may_bump<'a>(&self, world: World<'a, impl HeldSnapshot<'a>>) -> bool {
        let Self { body, movement, lead, entity, .. } = *self;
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
        space.near(range, |thing| is_met |= thing.id != entity.identity().id.0);
        is_met || space.level.overlaps(&probe, movement.mask)
    }
}
