//! Draws the predicted bodies between their ghosts and their present, and hides each correction from the eye.

use std::time::Duration;

use glam::{Quat, Vec3};
use tickwire_physics::{Pose, WheelPose};
use tickwire_sim::ALL_LAYERS;
use tickwire_wire::{CommandNumber, Entity, EntityId, Identity, ViewTime};

use super::{PredictedBodies, find, find_held};
use crate::client::prediction::Prediction;
use crate::client::received::Received;
use crate::client::views::Views;
use crate::client::{Client, Thresholds};
use crate::moment::Stage;
use crate::rigid::{RigidBody, blend, pose_of, share_of_present};

/// A correction is worked off no faster than this, in m/s, unless it would then last over [`LONGEST_BLEND`] seconds.
const BLEND_SPEED: f32 = 4.0;
const LONGEST_BLEND: f32 = 0.5;
/// A body snaps when it is this many of the game's snap distances from where it was drawn. That distance is for the
/// error on a snapshot's tick, and this is what a round trip has made of it.
const SNAP_DISTANCES: f32 = 4.0;
/// What is left of a correction is dropped below this, in metres and in radians.
const UNSEEN: f32 = 0.0005;

/// What one frame shows.
#[derive(Clone, Copy, Debug, Default)]
struct Instant {
    view: ViewTime,
    /// The newest command, and how far the frame is from the one before it to it.
    number: CommandNumber,
    fraction: f32,
    /// Where what the player steers is.
    centre: Vec3,
}

#[derive(Clone, Copy, Debug)]
struct Drawn {
    identity: Identity,
    /// Where the last frame had it, but for its offset, and its count of teleports there.
    last: (Pose, u32),
    is_predicted: bool,
    offset: Vec3,
    turn: Quat,
}

/// The bodies that are not drawn as mere ghosts, in the order of their ids.
#[derive(Default)]
pub(crate) struct BodyDrawing {
    drawn: Vec<Drawn>,
    last: Instant,
    /// Whether a snapshot has come since the last frame.
    has_news: bool,
    /// The time since then.
    elapsed: Duration,
}

/// All that says where a body is.
#[derive(Clone, Copy)]
struct Sources<'a> {
    stage: Stage<'a>,
    received: &'a Received,
    bodies: &'a PredictedBodies,
    /// The first body of the player's own vehicle.
    vehicle: Option<EntityId>,
}

impl<'a> Sources<'a> {
    fn ghost(self, identity: Identity, view: ViewTime) -> Option<(Pose, u32)> {
        let seen = self.received.moment(view).find(identity.id).filter(|seen| seen.identity == identity)?;
        Some((pose_of(seen.placement(self.stage)), seen.older.teleports()))
    }

    /// A body after a command, if it was predicted for it, or if it then still slept.
    fn after(self, identity: Identity, number: CommandNumber) -> Option<Entity<'a>> {
        let parts = self.stage.game.parts_of(identity);
        let asleep =
            || find_held(self.received.newest()?, identity.id).filter(|it| parts.tumble.get(it.record).is_asleep());
        find(self.bodies.after(number)?, identity.id).or_else(asleep).filter(|it| it.identity == identity)
    }

    fn predicted(self, identity: Identity, at: Instant) -> Option<(Pose, u32)> {
        let now = self.after(identity, at.number)?;
        let body = self.stage.rigid_body(now)?;
        let (motion, teleports) = (body.motion(), now.record.teleports());
        let before = self.after(identity, at.number - 1).filter(|before| before.record.teleports() == teleports);
        let before = before.map_or(motion.pose, |it| self.stage.game.parts_of(identity).state_of(it.record).pose());
        let present = blend(before, motion.pose, at.fraction);

        let is_own = body.source().kind.is_some() && Some(body.source().first) == self.vehicle;
        let share = share_of_present(present.position.distance(at.centre), self.bodies.horizon);
        let ghost = self.ghost(identity, at.view).filter(|&(_, its)| !is_own && share < 1.0 && its == teleports);
        Some((ghost.map_or(present, |(ghost, _)| blend(ghost, present, share)), teleports))
    }
}

impl Drawn {
    /// Takes a new opinion of where the last frame should have had it.
    fn revise(&mut self, (pose, teleports): (Pose, u32), limits: &Thresholds) {
        self.offset += self.last.0.position - pose.position;
        self.turn = (self.turn * self.last.0.rotation * pose.rotation.conjugate()).normalize();
        if teleports != self.last.1 || self.offset.length() > SNAP_DISTANCES * limits.snap {
            self.snap();
        }
    }

    fn snap(&mut self) {
        (self.offset, self.turn) = (Vec3::ZERO, Quat::IDENTITY);
    }

    fn ease(&mut self, seconds: f32, limits: &Thresholds) {
        let distance = self.offset.length();
        if limits.blend_time.is_zero() || distance < UNSEEN && self.turn.xyz().length() < UNSEEN {
            return self.snap();
        }
        let share = 1.0 - (-seconds / limits.blend_time.as_secs_f32()).exp();
        let most = BLEND_SPEED.max(distance / LONGEST_BLEND) * seconds;
        self.offset = self.offset.move_towards(Vec3::ZERO, (distance * share).min(most));
        self.turn = self.turn.slerp(Quat::IDENTITY, share).normalize();
    }
}

impl BodyDrawing {
    /// Begins a frame.
    pub fn advance(&mut self, elapsed: Duration, has_news: bool) {
        (self.elapsed, self.has_news) = (elapsed, has_news);
    }

    /// Moves the views of the bodies that are predicted, or lately were, `fraction` of the way through a tick.
    pub fn draw(
        &mut self,
        stage: Stage,
        received: &Received,
        prediction: &Prediction,
        (view, fraction): (ViewTime, f32),
        views: &mut Views,
    ) {
        if !stage.has_bodies() {
            return;
        }
        let own = prediction.identity.map(|identity| Entity { identity, record: prediction.current.as_ref() });
        let vehicle = own.and_then(|own| stage.rigid_body(own)).map(|body| body.source().first);
        let sources = Sources { stage, received, bodies: &prediction.bodies, vehicle };
        let behind = (1.0 - fraction) * stage.rate.seconds();
        let centre = own.map_or(Vec3::ZERO, |own| own.record.position() - own.record.velocity() * behind);
        let now = Instant { view, number: prediction.newest_command(), fraction, centre };
        let last = std::mem::replace(&mut self.last, now);
        let (seconds, has_news) = (std::mem::take(&mut self.elapsed).as_secs_f32(), std::mem::take(&mut self.has_news));
        let (frame, limits) = (prediction.bodies.after(now.number), &stage.game.spec().thresholds);

        for Entity { identity, .. } in frame.into_iter().flat_map(|frame| frame.iter()) {
            if let Err(place) = self.drawn.binary_search_by_key(&identity, |drawn| drawn.identity)
                && let Some(last) = sources.ghost(identity, last.view).or_else(|| sources.predicted(identity, now))
            {
                let new = Drawn { identity, last, is_predicted: false, offset: Vec3::ZERO, turn: Quat::IDENTITY };
                self.drawn.insert(place, new);
            }
        }
        self.drawn.retain_mut(|drawn| {
            let identity = drawn.identity;
            let entity = frame.and_then(|frame| find(frame, identity.id)).filter(|it| it.identity == identity);
            let target =
                if entity.is_some() { sources.predicted(identity, now) } else { sources.ghost(identity, view) };
            let Some((pose, teleports)) = target else { return false };
            if std::mem::replace(&mut drawn.is_predicted, entity.is_some()) != entity.is_some() || has_news {
                let revised = match entity {
                    Some(entity) => sources.predicted(identity, last).or_else(|| {
                        let position = pose.position - entity.record.velocity() * seconds;
                        Some((Pose { position, ..pose }, teleports))
                    }),
                    None => sources.ghost(identity, last.view),
                };
                revised.into_iter().for_each(|revised| drawn.revise(revised, limits));
            }
            if std::mem::replace(&mut drawn.last, (pose, teleports)).1 != teleports {
                drawn.snap();
            }
            drawn.ease(seconds, limits);
            let shown = Pose { position: pose.position + drawn.offset, rotation: drawn.turn * pose.rotation };
            views.set_placement(identity, shown.placement());
            drawn.is_predicted || drawn.offset != Vec3::ZERO || drawn.turn != Quat::IDENTITY
        });
    }
}

impl Client {
    /// An entity's rigid body, if it is one and its state has arrived. Its pose is that of its view.
    pub fn rigid_body(&self, id: EntityId) -> Option<RigidBody<'_>> {
        let (presence, view) = (self.presence()?, self.view(id)?);
        let frame = presence.prediction.bodies.after(presence.prediction.newest_command());
        let predicted = frame.and_then(|frame| find(frame, id)).filter(|it| it.identity == view.identity);
        let mut body = presence.loaded.stage().rigid_body(predicted.unwrap_or(view.seen().entity()))?;
        // In prediction another driver's controls fade, which would straighten its wheels on this screen.
        if predicted.is_some() && id != presence.own {
            body.rigid.drive = presence.loaded.stage().rigid_body(view.seen().entity())?.rigid.drive;
        }
        let drawn = tickwire_physics::State::at(pose_of(view.placement));
        (body.rigid.state.position, body.rigid.state.rotation) = (drawn.position, drawn.rotation);
        Some(body)
    }

    /// How one of a vehicle's wheels stands, where the vehicle is drawn.
    pub fn wheel(&self, id: EntityId, index: usize) -> Option<WheelPose> {
        let presence = self.presence()?;
        let drawn = presence.prediction.bodies_as_drawn(&presence.received, self.time()?.1);
        let world = presence.received.world(presence.loaded.stage(), presence.view).with(drawn.as_ref());
        self.rigid_body(id)?.wheel(index, pose_of(self.view(id)?.placement), world.space(ALL_LAYERS))
    }
}
