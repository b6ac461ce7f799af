//! Predicts the rigid bodies near what the player steers, one step for each command.
//!
//! What is predicted is a small frame that lies over the newest snapshot. A body that sleeps is in neither's way: the
//! step finds it in the snapshot when something comes near, just as the server's does.

mod drawing;

pub(super) use drawing::BodyDrawing;
use glam::Vec3;
use tickwire_sim::Body;
use tickwire_wire::{CommandNumber, Entity, EntityId, Frame, Identity, RecordBuf, Snapshot, Tick, ViewTime};

use super::received::Received;
use crate::moment::{Seen, Stage};
use crate::parts::rigid::Rigid;
use crate::rigid::{
    MAX_PREDICTED_BODIES, Moved, MovingSolid, PREDICTION_DISTANCE, Present, Pusher, Sight, Simulation, horizon,
    nearest_awake,
};

/// More than the most commands that are ever replayed, and a power of two so that it holds across the wrap.
const KEPT_FRAMES: usize = 256;
/// Another driver's last controls lose most of their strength in this many seconds.
const CONTROLS_FADE: f32 = 0.1;
/// Prediction wakes no more bodies once it has this many.
const MAX_WITH_WOKEN: usize = 2 * MAX_PREDICTED_BODIES;

/// What a snapshot says of the bodies that were predicted for its command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Verdict {
    #[default]
    Agrees,
    /// They were right, but others are now to be predicted.
    OtherBodies,
    /// One of them, other than what the player steers, was wrong.
    Differs,
}

#[derive(Default)]
pub(crate) struct PredictedBodies {
    /// After each command. It is empty until a match has bodies.
    frames: Vec<Frame>,
    /// The newest snapshot's states of the bodies to predict.
    start: Frame,
    /// The command that it followed.
    applied: CommandNumber,
    /// The bodies of the frame that was made last.
    moved: Vec<Moved>,
    /// The characters and the solids that move in the newest snapshot. They are taken to go on as they were.
    pushers: Vec<Pusher>,
    solids: Vec<MovingSolid>,
    /// Whether the player steers something that is not attached. Otherwise every body is a ghost.
    is_active: bool,
    horizon: f32,
    simulation: Simulation,
    spare: Frame,
    ids: Vec<EntityId>,
    record: RecordBuf,
}

fn slot(number: CommandNumber) -> usize {
    number.0 as usize % KEPT_FRAMES
}

fn find(frame: &Frame, id: EntityId) -> Option<Entity<'_>> {
    frame.index_of_id(id).map(|index| frame.at(index))
}

fn find_held(snapshot: &Snapshot, id: EntityId) -> Option<Entity<'_>> {
    let index = snapshot.frame().index_of_id(id)?;
    Some(Entity { identity: snapshot.frame().at(index).identity, record: snapshot.record(index)? })
}

/// All that the step reads of a body.
fn essence(stage: Stage, Entity { identity, record }: Entity) -> (Identity, Rigid, bool, u32) {
    (identity, stage.game.parts_of(identity).rigid_of(record), record.is_alive(), record.teleports())
}

impl PredictedBodies {
    /// The predicted bodies after a command.
    fn after(&self, number: CommandNumber) -> Option<&Frame> {
        self.frames.get(slot(number)).filter(|frame| self.is_active && frame.tick() == Tick(number.0))
    }

    /// How many awake bodies it took from the newest snapshot.
    pub fn count(&self) -> usize {
        if self.is_active { self.start.len() } else { 0 }
    }

    /// The bodies as the command after `number` meets them or, with a sight, as the screen drew them before it.
    pub fn present<'a>(
        &'a self,
        received: &'a Received,
        number: CommandNumber,
        sight: Option<(EntityId, Vec3, u8)>,
    ) -> Option<Present<'a>> {
        let (now, newest) = (self.after(number)?, received.newest()?);
        let sight = sight.map(|(own, centre, fraction)| Sight::new(own, centre, fraction, newest.frame()));
        let before = self.after(number - 1).unwrap_or(now);
        Some(Present { now, before, others: Some(newest), moved: &self.moved, sight })
    }

    /// Takes the newest snapshot, which follows the command `applied`. Unless it agrees, [`Self::rewind`] must follow.
    pub fn compare(
        &mut self,
        stage: Stage,
        received: &Received,
        own: Option<Entity>,
        applied: CommandNumber,
    ) -> Verdict {
        let is_free = |own: &Entity| stage.game.parts_of(own.identity).attachment.get(own.record).carrier().is_none();
        let Some((own, snapshot)) = own.filter(|own| stage.has_bodies() && is_free(own)).zip(received.newest()) else {
            self.is_active = false;
            return Verdict::Agrees;
        };
        self.frames.resize_with(KEPT_FRAMES, Frame::default);
        let mut start = std::mem::take(&mut self.start);
        self.choose(stage, snapshot, own);
        let kept = self.after(applied);
        let centre = own.record.position();

        let mut verdict = if kept.is_some() { Verdict::Agrees } else { Verdict::OtherBodies };
        start.reset(Tick(applied.0));
        let mut ids = self.ids.iter().copied().peekable();
        let mut predicted = kept.into_iter().flat_map(Frame::iter).peekable();
        while let Some(id) = ids.peek().copied().into_iter().chain(predicted.peek().map(|it| it.identity.id)).min() {
            let (is_chosen, ours) = (ids.next_if_eq(&id).is_some(), predicted.next_if(|it| it.identity.id == id));
            let index = snapshot.frame().index_of_id(id);
            let theirs = index.filter(|&index| snapshot.is_fresh(index)).map(|index| snapshot.frame().at(index));
            // A body whose state the snapshot has left for later goes on as it was predicted.
            let is_near = |ours: &Entity| index.is_some() && ours.record.position().distance(centre) < self.horizon;
            let next = if theirs.is_some() { theirs.filter(|_| is_chosen) } else { ours.filter(is_near) };
            next.into_iter().for_each(|next| _ = start.push(next.identity, next.record));

            let is_awake = |it: Entity| stage.game.parts_of(it.identity).rigid_of(it.record).is_awake();
            match ours.zip(theirs) {
                Some((ours, theirs)) if id != own.identity.id && essence(stage, ours) != essence(stage, theirs) => {
                    let was_placed = ours.record.is_teleport_from(theirs.record);
                    verdict =
                        if was_placed && verdict != Verdict::Differs { Verdict::OtherBodies } else { Verdict::Differs };
                }
                _ if verdict == Verdict::Agrees && ours.is_some_and(is_awake) != next.is_some_and(is_awake) => {
                    verdict = Verdict::OtherBodies;
                }
                _ => {}
            }
        }
        drop(predicted);
        (self.start, self.applied, self.is_active) = (start, applied, true);
        self.gather_company(stage, received, snapshot, own);
        verdict
    }

    /// Lists the bodies to predict in `ids`: the nearest that are awake, and those of the player's own vehicle.
    fn choose(&mut self, stage: Stage, snapshot: &Snapshot, own: Entity) {
        let nearest = nearest_awake(stage.game, snapshot.frame(), own.record.position());
        self.horizon = horizon(&nearest);
        self.ids.clear();
        let nearest = nearest.iter().take(MAX_PREDICTED_BODIES);
        self.ids.extend(nearest.map(|&(_, index)| snapshot.frame().at(index).identity.id));
        if let Some(source) = stage.rigid_body(own).map(|body| body.source()) {
            let scene = source.kind.and_then(|kind| stage.game.spec().types[usize::from(kind)].body.as_ref());
            let members =
                (0..scene.map_or(0, |it| it.bodies.len() as u32)).map(|index| EntityId(source.first.0 + index));
            let is_awake = |id: &EntityId| {
                find_held(snapshot, *id).and_then(|it| stage.rigid_body(it)).is_some_and(|it| it.rigid.is_awake())
            };
            self.ids.extend(members.filter(is_awake).chain([own.identity.id]));
        }
        self.ids.sort_unstable();
        self.ids.dedup();
    }

    fn gather_company(&mut self, stage: Stage, received: &Received, snapshot: &Snapshot, own: Entity) {
        self.pushers.clear();
        self.solids.clear();
        let earlier = received.before_newest();
        for (index, Entity { identity, .. }) in snapshot.frame().active() {
            let parts = stage.game.parts_of(identity);
            let Some(record) = snapshot.record(index).filter(|_| identity != own.identity && !parts.is_rigid()) else {
                continue;
            };
            let entity = Entity { identity, record };
            if parts.stance.is_used() {
                let (position, velocity, stance) = (record.position(), record.velocity(), parts.stance.get(record));
                let body =
                    Body { position, velocity, grounded: stance.grounded, crouched: stance.crouched, footing: 0 };
                let is_near = position.distance(own.record.position()) < PREDICTION_DISTANCE;
                self.pushers.extend(is_near.then(|| Pusher::new(stage, entity, &body, None)).flatten());
            } else if let Some((earlier, was)) = earlier.and_then(|it| Some((it, find_held(it, identity.id)?)))
                && was.identity == identity
                && was.record != record
                && !was.record.is_teleport_from(record)
            {
                let [from, to] = [was, entity].map(|it| Seen::of(it, ViewTime::default()).solid(stage));
                let seconds = (snapshot.tick() - earlier.tick()) as f32 * stage.rate.seconds();
                let moves = from.zip(to).map(|(from, to)| (from.placement, to.placement)).filter(|(a, b)| a != b);
                let moving = moves.map(|(from, to)| MovingSolid::between(identity.id, from, to, seconds));
                self.solids.extend(moving.map(|moving| moving.after(seconds)));
            }
        }
    }

    /// Goes back to the snapshot that was compared last. It stands for the bodies after the command `number`.
    pub fn rewind(&mut self, stage: Stage, number: CommandNumber) {
        if self.is_active {
            self.applied = number;
            self.spare.reset(Tick(number.0));
            self.start.iter().for_each(|entity| _ = self.spare.push(entity.identity, entity.record));
            self.keep(stage, number);
        }
    }

    /// Makes the spare frame that of a command.
    fn keep(&mut self, stage: Stage, number: CommandNumber) {
        self.moved.clear();
        self.moved.extend(self.spare.iter().filter_map(|entity| {
            let pose = stage.game.parts_of(entity.identity).state_of(entity.record).pose();
            Some(Moved { id: entity.identity.id, bounds: stage.model_of(entity)?.bounds(pose) })
        }));
        std::mem::swap(&mut self.frames[slot(number)], &mut self.spare);
    }

    /// Steps the bodies once a command has run on `own`, which is then moved or knocked as the server's will be.
    pub fn step(
        &mut self,
        stage: Stage,
        received: &Received,
        number: CommandNumber,
        (identity, own): (Identity, &mut RecordBuf),
        (tried, was_grounded): (Vec3, bool),
    ) {
        let Some(snapshot) = received.newest().filter(|_| self.after(number - 1).is_some()) else { return };
        let (parts, seconds) = (stage.game.parts_of(identity), stage.rate.seconds());
        let Self { frames, spare, simulation, record, .. } = self;

        // What others do to a body is not known, so their controls fade, and the rules are taken to go on pushing.
        spare.reset(Tick(number.0));
        for entity in frames[slot(number - 1)].iter() {
            let is_own = entity.identity == identity;
            record.copy_from(if is_own { own.as_ref() } else { entity.record });
            stage.game.parts_of(entity.identity).change_rigid(record, |rigid| {
                rigid.drive.is_spent = false;
                rigid.drive.fade(if is_own { 1.0 } else { 1.0 - seconds / CONTROLS_FADE });
                simulation.awake.extend(rigid.is_awake().then_some(entity.identity.id.0));
            });
            spare.push(entity.identity, record.as_ref());
        }
        let ahead = (number - self.applied) as f32 * seconds;
        let (entity, body) = (Entity { identity, record: own.as_ref() }, parts.body_of(own.as_ref()));
        simulation
            .pushers
            .extend(Pusher::new(stage, entity, &body, Some(tried)).map(|it| it.treading(|| was_grounded)));
        simulation.pushers.extend(self.pushers.iter().map(|pusher| pusher.after(ahead)));
        simulation.solids.extend(self.solids.iter().map(|solid| solid.after(ahead - seconds)));
        let live = |id| find(spare, id).or_else(|| find_held(snapshot, id));
        simulation.step(received.world(stage, ViewTime::at(snapshot.tick())), &self.moved, &live);

        if let Some(&(_, velocity)) = simulation.knocks.iter().find(|(id, _)| *id == identity.id) {
            let mut knocked = Body { velocity: Vec3::ZERO, ..body };
            knocked.push(velocity);
            parts.store_body(own, &knocked);
        }
        if let Some(&(_, rigid)) = simulation.stepped.iter().find(|(id, _)| *id == identity.id) {
            parts.store_rigid(own, rigid);
        }
        self.store_step(stage, snapshot, number, identity);
    }

    /// Keeps the bodies that the step has changed, and those that it found in the spare frame and the snapshot lacks.
    fn store_step(&mut self, stage: Stage, snapshot: &Snapshot, number: CommandNumber, own: Identity) {
        let Self { frames, spare, simulation: Simulation { stepped, .. }, ids, record, .. } = self;
        ids.clear();
        ids.extend(spare.iter().map(|entity| entity.identity.id));
        let woken = stepped.iter().map(|(id, _)| *id).filter(|&id| spare.index_of_id(id).is_none());
        ids.extend(woken.take(MAX_WITH_WOKEN.saturating_sub(spare.len())));
        ids.sort_unstable();

        let next = &mut frames[slot(number)];
        next.reset(Tick(number.0));
        for &id in ids.iter() {
            let held = find_held(snapshot, id);
            let Some(entity) = find(spare, id).or(held) else { continue };
            let is_settled =
                |held| essence(stage, held) == essence(stage, entity) && !essence(stage, held).1.is_awake();
            record.copy_from(entity.record);
            match stepped.binary_search_by_key(&id, |(id, _)| *id) {
                Ok(place) => stage.game.parts_of(entity.identity).store_rigid(record, stepped[place].1),
                Err(_) if entity.identity != own && held.is_some_and(is_settled) => continue,
                Err(_) => {}
            }
            next.push(entity.identity, record.as_ref());
        }
        std::mem::swap(next, spare);
        self.keep(stage, number);
    }
}
