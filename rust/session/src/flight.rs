//! One tick of a projectile's flight among entities. The server and the shooter's prediction both run this, so with the
//! same view they meet the same hitbox.

use glam::Vec3;
use tickwire_sim::{Ballistics, Bounds, Flight, Hit, Met, Placement, Ray, Region, Stretch, Surface};
use tickwire_wire::{Contact, EntityId, Hold, Launch};

use crate::moment::{HeldSnapshot, Seen, Stage};
use crate::world::{Tracer, World, contact_of};

/// How far a solid may move in a tick and still carry or shove a bouncing projectile, in metres.
const SOLID_STRIDE: f32 = 1.0;

/// What a tick of flight came to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Leg {
    pub has_ended: bool,
    /// Where it is, and what it went off on or stuck to.
    pub contact: Contact,
    /// The entity or the platform that it went off on or stuck to.
    pub thing: Option<EntityId>,
    /// Whether a flight through the level alone would have gone the same way.
    pub is_foreseen: bool,
}

impl Leg {
    pub fn new(stage: Stage, flight: &Flight, Stretch { has_ended, met, was_turned }: Stretch) -> Self {
        let contact = Contact { point: flight.position, ..met.map(|met| contact_of(stage, met)).unwrap_or_default() };
        let thing = met.and_then(|met| met.id).map(EntityId);
        Self { has_ended, contact, thing, is_foreseen: !was_turned && thing.is_none() }
    }
}

/// The entities that one tick of flight can reach. Call [`Self::gather`], which asks the index, and then [`Self::fly`].
#[derive(Debug, Default)]
pub(crate) struct Reach {
    pub solids: Vec<EntityId>,
    /// Those that have hitboxes.
    targets: Vec<EntityId>,
}

impl Reach {
    pub fn gather<'a>(&mut self, world: World<'a, impl HeldSnapshot<'a>>, ballistics: &Ballistics, flight: &Flight) {
        let tick = world.stage.rate.seconds();
        let motion = (flight.velocity - Vec3::Y * (ballistics.gravity * tick)) * tick;
        let region = match ballistics.bounce > 0.0 {
            true => Region::Within(Bounds::around(flight.position, motion.length() + ballistics.radius + SOLID_STRIDE)),
            false => Region::Along(Ray::between(flight.position, flight.position + motion, ballistics.radius)),
        };
        self.solids.clear();
        self.targets.clear();
        world.each_near(region, |seen| {
            let kind = world.stage.game.type_of(seen.identity);
            let has_hitboxes = kind.is_some_and(|kind| kind.rig.is_some() || kind.movement.is_some());
            if has_hitboxes { &mut self.targets } else { &mut self.solids }.push(seen.identity.id);
        });
    }

    pub fn fly<'a>(
        &'a self,
        world: World<'a, impl HeldSnapshot<'a>>,
        tracer: &mut Tracer,
        ballistics: &Ballistics,
        flight: &mut Flight,
    ) -> Leg {
        let (stage, from) = (world.stage, flight.position);
        let stretch =
            flight.advance(ballistics, world.among(&self.solids).space(ballistics.mask), stage.rate.seconds());
        let way = Ray::between(from, flight.position, ballistics.radius);
        let on_target = tracer.trace_things(world.among(&self.targets), way.into(), ballistics.mask);
        let cut_short = on_target.and_then(|(Contact { point, normal, target, hitbox, .. }, distance)| {
            let layers = stage.game.type_of(world.find(target?)?.identity)?.layers.0;
            let met = Met { hit: Hit { distance, point, normal }, id: Some(target?.0), surface: Surface::default() };
            let stretch = flight.meet_character(ballistics, met, layers, stage.rate.seconds())?;
            let leg = Leg::new(stage, flight, stretch);
            Some(Leg { contact: Contact { hitbox, ..leg.contact }, ..leg })
        });
        cut_short.unwrap_or_else(|| Leg::new(stage, flight, stretch))
    }
}

/// The frame of something that carries a stuck projectile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carrier {
    placement: Placement,
    /// Below 1 in height for a character that crouches, so that a bomb on its head goes down with it.
    scale: Vec3,
}

impl Carrier {
    pub fn new(stage: Stage, seen: &Seen, placement: Placement) -> Self {
        let movement = stage.game.type_of(seen.identity).and_then(|kind| kind.movement.as_ref());
        let shrinking = movement.map_or(0.0, |it| (1.0 - it.crouch_height / it.height) * seen.crouch(stage.game));
        Self { placement, scale: Vec3::ONE.with_y(1.0 - shrinking) }
    }

    pub fn find<'a>(world: World<'a, impl HeldSnapshot<'a>>, id: EntityId) -> Option<Self> {
        world.find(id).map(|seen| Self::new(world.stage, &seen, seen.placement(world.stage)))
    }

    pub fn to_local(self, flight: Flight) -> Flight {
        let position = self.placement.to_local(flight.position) / self.scale;
        Flight { position, velocity: self.placement.direction_to_local(flight.velocity), ..flight }
    }

    pub fn to_world(self, flight: Flight) -> Flight {
        let position = self.placement.to_world(flight.position * self.scale);
        Flight { position, velocity: self.placement.direction_to_world(flight.velocity), ..flight }
    }
}

/// The flight that a launch tells of.
pub(crate) fn flight_of(launch: &Launch) -> Flight {
    Flight { position: launch.origin, velocity: launch.velocity, age: launch.age, is_stuck: launch.hold != Hold::Free }
}
