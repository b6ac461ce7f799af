//! Whom a blast reaches.

use glam::Vec3;
use tickwire_sim::{Ballistics, Bounds, Filter, Region, Splash, Thing};
use tickwire_wire::EntityId;

use super::Airspace;
use crate::moment::Seen;

/// The characters and the structures that a blast reaches, and that nothing solid shelters.
pub(super) fn reached(air: &Airspace, ballistics: &Ballistics, point: Vec3) -> Vec<(EntityId, Splash)> {
    let is_gone = |seen: &Seen| !air.entities.stands(seen);
    let (stage, mut splashes) = (air.stage, Vec::new());
    let world = air.history.latest(stage).without(&is_gone);
    world.each_near(Region::Within(Bounds::around(point, ballistics.splash_radius)), |seen| {
        let id = seen.identity.id;
        let kind = stage.game.type_of(seen.identity).filter(|kind| kind.layers.0 & ballistics.mask != 0);
        let Some((kind, entity)) = kind.zip(air.entities.get(id)) else { return };
        let is_itself = |thing: &Thing| thing.id == id.0;
        let space = world.space(ballistics.mask).through(Filter { mask: ballistics.mask, skips: &is_itself });
        let splash = match &kind.movement {
            Some(movement) => {
                let body = entity.body();
                ballistics.splash(space, point, &movement.capsule(body.position + entity.shown.offset, body.crouched))
            }
            None => {
                let strength = seen.solid(stage).and_then(|solid| ballistics.splash_on_solid(space, point, solid));
                strength.map(|strength| Splash { strength, impulse: Vec3::ZERO })
            }
        };
        splashes.extend(splash.map(|splash| (id, splash)));
    });
    splashes
}
