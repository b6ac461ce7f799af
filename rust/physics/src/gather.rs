//! Finds the bodies that one tick steps, and all that they touch.

use std::collections::HashMap;

use glam::Vec3;
use rapier3d::parry::shape::Capsule;
use tickwire_sim::{Bounds, Index, Placement, Region, Solid, Surface};

use crate::description::PhysicsMaterial;
use crate::joint::Joint;
use crate::node::{Node, Role};
use crate::part::{Approach, Meeting, Placed, theirs};
use crate::patch::{Footprint, MARGIN, Other, Patch, Point, Pusher};
use crate::scene::{Obstacle, ObstacleForm, Scene, Settings, Stirring};
use crate::state::Pose;
use crate::triangles::{Passing, Triangles};
use crate::vehicle::{self, Ground, Grounds};

/// A character keeps a little way from what stops it, so it pushes what is this near.
const CHARACTER_SKIN: f32 = 0.03;
/// A character stands on a body that it pushes more steeply down than this.
const UNDERFOOT: f32 = -0.7;
/// Slower blows do not bounce, or nothing bouncy would come to rest.
const LEAST_BOUNCE_SPEED: f32 = 1.0;
/// A body that is deep inside this many others passes through the rest, until those have pushed it out.
const MAX_OVERLAPS: u8 = 4;
const DEEP: f32 = 0.05;
/// A gap or an overlap that is this small is none, and so is as much again for each metre that a body reaches.
const PLAY: f32 = 0.0005;
/// The most patches that one body finds with other bodies. It passes through the rest.
const MAX_PATCHES: usize = 256;
/// Solving this many patches counts as stepping one more body.
const PATCHES_A_BODY: usize = 16;
/// Looking through this many near bodies counts as stepping one.
const NEIGHBOURS_A_BODY: usize = 64;

/// A joint, and the nodes at its ends.
pub(crate) struct Link {
    pub joint: Joint,
    /// The stepped body that it was found from.
    pub node: usize,
    pub ends: [Option<usize>; 2],
}

/// What was found, and memory to reuse.
#[derive(Default)]
pub(crate) struct Findings {
    pub patches: Vec<Patch>,
    pub links: Vec<Link>,
    /// Pairs of nodes that touch or are joined, or where one has a wheel on the other.
    pub pairs: Vec<[usize; 2]>,
    /// The wheels that stand on a moving obstacle or frozen body, by their vehicles' nodes.
    pub rides: Vec<(usize, Ground)>,
    node_of: HashMap<u32, usize>,
    awake: Index,
    moving: Index,
    seeds: Vec<usize>,
    queue: Vec<usize>,
    ids: Vec<u32>,
    neighbours: Vec<usize>,
    /// The bodies that the one at hand is joined to, and passes through.
    excluded: Vec<usize>,
    footprints: Vec<Footprint>,
    triangles: Triangles,
    meeting: Meeting,
}

/// One tick's search.
pub(crate) struct Gathering<'a, 'b> {
    pub scene: &'a dyn Scene,
    stirring: Stirring<'a>,
    pub settings: &'a Settings,
    pub nodes: Vec<Node<'a>>,
    /// Those near the last box that was asked about, in the order of ids.
    pub obstacles: Vec<Obstacle<'a>>,
    pub found: &'b mut Findings,
}

impl<'a, 'b> Gathering<'a, 'b> {
    pub fn new(scene: &'a dyn Scene, stirring: Stirring<'a>, settings: &'a Settings, found: &'b mut Findings) -> Self {
        let numbered = (0..).zip(stirring.obstacles).filter(|(_, obstacle)| obstacle.is_usable());
        found.moving.refill(numbered.map(|(number, obstacle)| (number, obstacle.swept_bounds(settings.delta))));
        let mut gathering = Self { scene, stirring, settings, nodes: Vec::new(), obstacles: Vec::new(), found };
        // The tick's number must change nothing while there is room for all.
        if stirring.awake.len() > settings.max_awake || !gathering.search(0) {
            // Multiples of the golden ratio spread evenly, however many of them are taken.
            gathering.search(stirring.tick.wrapping_mul(0x9e37_79b9));
        }
        gathering
    }

    /// Takes whole groups while there is room, from a share of the way through the awake bodies. Only a first group that
    /// is too large by itself is cut short. Returns whether all were taken.
    fn search(&mut self, start: u32) -> bool {
        self.find_seeds();
        let count = self.found.seeds.len();
        self.found.seeds.rotate_left(((u64::from(start) * count as u64) >> 32) as usize);
        let mut room = self.settings.max_awake.max(1);
        for number in 0..count {
            let before = [self.found.patches.len(), self.found.links.len(), self.found.pairs.len()];
            self.found.queue.clear();
            self.enqueue(self.found.seeds[number]);
            let mut done = 0;
            while done < self.found.queue.len() && room > 0 {
                let patches = self.found.patches.len();
                self.visit(self.found.queue[done]);
                let patches = self.found.patches.len() - patches;
                room =
                    room.saturating_sub(1 + self.found.neighbours.len() / NEIGHBOURS_A_BODY + patches / PATCHES_A_BODY);
                done += 1;
            }
            if done < self.found.queue.len() {
                if number > 0 {
                    done = 0;
                    self.found.patches.truncate(before[0]);
                    self.found.links.truncate(before[1]);
                    self.found.pairs.truncate(before[2]);
                }
                self.found.queue[done..].iter().for_each(|&node| self.nodes[node].role = Role::Waiting);
                return false;
            }
        }
        true
    }

    fn find_seeds(&mut self) {
        let Self { scene, stirring, settings, .. } = *self;
        self.nodes.clear();
        self.nodes.reserve(stirring.awake.len());
        self.found.node_of.clear();
        self.found.patches.clear();
        self.found.links.clear();
        self.found.pairs.clear();
        self.found.rides.clear();
        for &id in stirring.awake {
            if let Some(mut body) = scene.body(id).filter(|body| !body.is_frozen) {
                if body.state.is_asleep() {
                    body.state.wake();
                }
                self.found.node_of.entry(id).or_insert_with(|| {
                    self.nodes.push(Node::new(id, body, Role::Waiting, settings));
                    self.nodes.len() - 1
                });
            }
        }
        self.found.awake.refill((0..).zip(self.nodes.iter().map(|node| node.bounds)));
        self.found.awake.prepare();

        for bounds in stirring.disturbed {
            self.found.neighbours.clear();
            self.add_resting(bounds.grown(MARGIN));
            for &node in &self.found.neighbours {
                if self.nodes[node].role == Role::Asleep {
                    self.nodes[node].wake(settings);
                }
            }
        }
        for obstacle in stirring.obstacles.iter().filter(|obstacle| obstacle.is_moving() && obstacle.is_usable()) {
            self.wake_around(obstacle);
        }
        self.found.seeds.clear();
        self.found.seeds.extend((0..self.nodes.len()).filter(|&node| self.nodes[node].role == Role::Waiting));
        self.found.seeds.sort_unstable_by_key(|&node| self.nodes[node].id);
    }

    /// A solid wakes all that it touches. A character wakes what it walks into or holds up, but not what it walks on.
    fn wake_around(&mut self, obstacle: &Obstacle) {
        self.found.neighbours.clear();
        self.add_resting(obstacle.swept_bounds(self.settings.delta).grown(MARGIN + CHARACTER_SKIN));
        for number in 0..self.found.neighbours.len() {
            let node = self.found.neighbours[number];
            if self.nodes[node].role != Role::Asleep {
                continue;
            }
            self.meet_obstacle(node, obstacle);
            let is_stirred = match obstacle.form {
                ObstacleForm::Solid(solid) => {
                    !self.found.patches.is_empty() || vehicle::stands_on(&self.nodes[node], solid)
                }
                ObstacleForm::Character { .. } => self.found.patches.iter().any(|patch| {
                    let upward = patch.footprint.normal.y;
                    upward > 0.3 || (upward > UNDERFOOT && patch.speed > 0.05)
                }),
            };
            self.found.patches.clear();
            if is_stirred {
                self.nodes[node].wake(self.settings);
            }
        }
    }

    /// The node of a body, which is at rest if it has none yet.
    fn node_of(&mut self, id: u32) -> Option<usize> {
        if let Some(&node) = self.found.node_of.get(&id) {
            return Some(node);
        }
        let body = self.scene.body(id)?;
        let role = if body.is_frozen { Role::Frozen } else { Role::Asleep };
        self.nodes.push(Node::new(id, body, role, self.settings));
        self.found.node_of.insert(id, self.nodes.len() - 1);
        Some(self.nodes.len() - 1)
    }

    fn add_resting(&mut self, bounds: Bounds) {
        self.found.ids.clear();
        self.scene.resting_near(bounds, &mut |id| self.found.ids.push(id));
        for number in 0..self.found.ids.len() {
            let node = self.node_of(self.found.ids[number]).filter(|&node| self.nodes[node].bounds.touches(bounds));
            self.found.neighbours.extend(node);
        }
    }

    /// Sets [`Self::obstacles`].
    pub fn find_obstacles(&mut self, bounds: Bounds) {
        let (all, delta) = (&mut self.obstacles, self.settings.delta);
        all.clear();
        self.found.moving.expect_query();
        self.found.moving.near(Region::Within(bounds), |number| all.push(self.stirring.obstacles[number as usize]));
        self.scene.obstacles_near(bounds, &mut |obstacle| {
            if obstacle.is_usable() && obstacle.swept_bounds(delta).touches(bounds) {
                all.push(obstacle);
            }
        });
        all.sort_by_key(|obstacle| obstacle.id);
        all.dedup_by_key(|obstacle| obstacle.id);
    }

    pub fn level(&self) -> Solid<'a> {
        Solid { collider: self.scene.level(), placement: Placement::default() }
    }

    fn enqueue(&mut self, node: usize) {
        if self.nodes[node].role == Role::Waiting {
            self.nodes[node].role = Role::Queued;
            self.found.queue.push(node);
        }
    }

    /// Notes that a stepped body affects another, which then is stepped too, unless it may sleep on.
    fn join(&mut self, node: usize, other: usize, must_wake: bool) {
        if self.nodes[other].role == Role::Asleep && (must_wake || self.nodes[node].is_lively()) {
            self.nodes[other].wake(self.settings);
        }
        self.enqueue(other);
        self.found.pairs.push([node, other]);
    }

    /// Finds all that a body touches, but for the bodies that were visited before it, and found it.
    fn visit(&mut self, node: usize) {
        self.nodes[node].role = Role::Stepped;
        self.follow_joints(node);
        let around = self.nodes[node].bounds.grown(MARGIN);
        self.found.neighbours.clear();
        self.found.awake.near(Region::Within(around), |other| self.found.neighbours.push(other as usize));
        self.add_resting(around);
        let Findings { neighbours, excluded, .. } = &mut *self.found;
        let own = self.nodes[node].description();
        neighbours.retain(|other| {
            let its = self.nodes[*other].description();
            *other != node && (own.mask & its.layers) | (own.layers & its.mask) != 0 && !excluded.contains(other)
        });
        neighbours.sort_unstable_by_key(|&other| self.nodes[other].id);
        neighbours.dedup();

        self.meet_solid(node, self.level(), None);
        self.find_obstacles(around.grown(CHARACTER_SKIN));
        for number in 0..self.obstacles.len() {
            self.meet_obstacle(node, &{ self.obstacles[number] });
        }
        let full = self.found.patches.len() + MAX_PATCHES;
        for number in 0..self.found.neighbours.len() {
            let other = self.found.neighbours[number];
            let role = self.nodes[other].role;
            let is_touching = role != Role::Stepped && self.found.patches.len() < full && self.meet_body(node, other);
            let has_wheels = !self.nodes[other].description().wheels.is_empty();
            if is_touching
                || (role == Role::Asleep
                    && has_wheels
                    && vehicle::stands_on(&self.nodes[other], self.nodes[node].solid()))
            {
                self.join(node, other, false);
            }
        }
        if !own.wheels.is_empty() {
            self.roll(node);
        }
    }

    fn follow_joints(&mut self, node: usize) {
        let (id, first) = (self.nodes[node].id, self.found.links.len());
        self.found.excluded.clear();
        self.scene.joints_of(id, &mut |&joint| self.found.links.push(Link { joint, node, ends: [None; 2] }));
        let mut kept = first;
        for number in first..self.found.links.len() {
            let mut joint = self.found.links[number].joint;
            if joint.ends[1].body.is_none() {
                joint.ends.reverse();
            }
            let ends = joint.ends.map(|end| end.body.and_then(|id| self.node_of(id)));
            let is_whole = (0..2).all(|side| ends[side].is_some() == joint.ends[side].body.is_some());
            if !is_whole || !ends.contains(&Some(node)) || joint.check().is_err() {
                continue;
            }
            self.nodes[node].is_joined = true;
            self.nodes[node].has_motor |= joint.kind.is_driven();
            if let Some(other) = ends.into_iter().flatten().find(|&other| other != node) {
                self.found.excluded.extend((!joint.collides).then_some(other));
                if self.nodes[other].role == Role::Stepped {
                    continue;
                }
                self.join(node, other, true);
            }
            self.found.links[kept] = Link { joint, node, ends };
            kept += 1;
        }
        self.found.links.truncate(kept);
    }

    fn meet_solid(&mut self, node: usize, solid: Solid, obstacle: Option<&Obstacle>) {
        let (own, delta) = (&self.nodes[node], self.settings.delta);
        let origin = own.start.pose.position;
        let Findings { triangles, meeting, footprints, .. } = &mut *self.found;
        for part in &own.model.parts {
            let shape = part.placed(own.turn());
            let mut approach = Approach { travel: own.travel, margin: MARGIN + own.slack };
            if let Some(obstacle) = obstacle {
                approach.travel -= obstacle.velocity_at(origin + shape.pose.position) * delta;
                approach.margin += (obstacle.angular_velocity.length() * delta).min(1.0) * shape.reach;
            }
            let passing = Passing { origin, shape: &shape, mask: own.description().mask, approach };
            triangles.meet(passing, solid, meeting, footprints);
        }
        if !footprints.is_empty() {
            self.nodes[node].is_grounded = true;
            self.nodes[node].is_carried |= obstacle.is_some_and(Obstacle::is_moving);
            let other = obstacle.map_or(Other::Level, |obstacle| Other::Pusher(pusher_of(obstacle, None)));
            self.add_patches(node, other, PhysicsMaterial::default());
        }
    }

    fn meet_obstacle(&mut self, node: usize, obstacle: &Obstacle) {
        let (capsule, mass, layers, is_standing) = match obstacle.form {
            ObstacleForm::Solid(solid) => return self.meet_solid(node, solid, Some(obstacle)),
            ObstacleForm::Character { capsule, mass, layers, is_standing } => (capsule, mass, layers, is_standing),
        };
        let own = &self.nodes[node];
        if own.description().mask & layers == 0 || !(mass.is_finite() && mass > 0.0) {
            return;
        }
        let half = (capsule.b - capsule.a) / 2.0;
        let shape = Capsule::new(theirs(-half), theirs(half), capsule.radius);
        let at = Pose::at(obstacle.origin() - own.start.pose.position);
        let character = Placed::new(&shape, at, half.length() + capsule.radius);
        let travel = own.travel - obstacle.linear_velocity * self.settings.delta;
        let approach = Approach { travel, margin: CHARACTER_SKIN + own.slack };
        for part in &own.model.parts {
            self.found.meet_shapes(&part.placed(own.turn()), &character, approach, false);
        }
        for point in self.found.footprints.iter_mut().flat_map(|footprint| &mut footprint.points) {
            point.gap -= point.gap.clamp(0.0, CHARACTER_SKIN);
        }
        // Feet do not slip, so weight bears straight down, and does not squeeze a crate out from under them.
        for footprint in self.found.footprints.iter_mut().filter(|it| is_standing && it.normal.y <= UNDERFOOT) {
            footprint.normal = Vec3::NEG_Y;
        }
        let first = self.found.patches.len();
        // Its own movement has its friction, so that walking on a crate does not roll the crate away.
        let slippery = PhysicsMaterial { friction: 0.0, is_rough: false, ..PhysicsMaterial::default() };
        self.add_patches(node, Other::Pusher(pusher_of(obstacle, Some(mass))), slippery);
        for patch in &mut self.found.patches[first..] {
            patch.is_underfoot = is_standing && patch.footprint.normal == Vec3::NEG_Y;
        }
    }

    /// Returns whether they may touch.
    fn meet_body(&mut self, node: usize, other: usize) -> bool {
        let (own, its) = (&self.nodes[node], &self.nodes[other]);
        if own.overlaps.max(its.overlaps) >= MAX_OVERLAPS && its.role != Role::Frozen {
            return false;
        }
        let at = Pose { position: its.start.pose.position - own.start.pose.position, ..its.start.pose };
        let approach = Approach { travel: own.travel - its.travel, margin: MARGIN + own.slack + its.slack };
        let is_other_lighter = its.role != Role::Frozen && its.description().mass < own.description().mass;
        for shape in own.model.parts.iter().map(|part| part.placed(own.turn())) {
            for part in &its.model.parts {
                self.found.meet_shapes(&shape, &part.placed(at), approach, is_other_lighter);
            }
        }
        if self.found.footprints.is_empty() {
            return false;
        }
        let material = its.description().material;
        if its.role == Role::Frozen {
            let pusher = Pusher {
                id: its.id,
                origin: its.start.pose.position + its.centre(),
                linear_velocity: its.start.linear_velocity,
                angular_velocity: its.start.angular_velocity,
                mass: None,
            };
            self.nodes[node].is_carried |= !pusher.is_fixed();
            self.add_patches(node, Other::Pusher(pusher), material);
            return false;
        }
        if self.found.footprints.iter().any(|footprint| footprint.gap() < -DEEP) {
            self.nodes[node].overlaps += 1;
            self.nodes[other].overlaps += 1;
        }
        self.add_patches(node, Other::Node(other), material);
        true
    }

    /// Makes patches of the footprints that were just found.
    fn add_patches(&mut self, node: usize, other: Other, material: PhysicsMaterial) {
        let own = &self.nodes[node];
        let [friction, bounce] = own.description().material.against(material);
        for mut footprint in self.found.footprints.drain(..) {
            // If the solver undid what rounding does to a pose, and rounding did it again, a stack would creep.
            let play = PLAY * (1.0 + own.model.lever.min(4.0));
            footprint.points.iter_mut().for_each(|point| point.gap -= point.gap.clamp(-play, play));
            let at = footprint.middle();
            let point = own.start.pose.position + at;
            let its_velocity = match other {
                Other::Level => Vec3::ZERO,
                Other::Node(other) => self.nodes[other].velocity_at(point - self.nodes[other].start.pose.position),
                Other::Pusher(it) => it.linear_velocity + it.angular_velocity.cross(point - it.origin),
            };
            let speed = (its_velocity - own.velocity_at(at)).dot(footprint.normal).max(0.0);
            let bounce = if speed < LEAST_BOUNCE_SPEED { 0.0 } else { bounce };
            self.found.patches.push(Patch {
                node,
                other,
                footprint,
                friction,
                bounce,
                speed,
                load: 0.0,
                impulse: 0.0,
                is_underfoot: false,
            });
        }
    }

    /// Finds what each wheel of a vehicle stands on, and applies their impulses.
    fn roll(&mut self, node: usize) {
        let own = &self.nodes[node];
        let mask = own.description().mask;
        let mut grounds = Grounds::new();
        for wheel in &own.description().wheels {
            let ray = wheel.ray(own.start.pose);
            let mut nearest: Option<Ground> = None;
            let mut try_solid = |solid: Solid, other, velocity_at: &dyn Fn(Vec3) -> Vec3| {
                let hit = solid.cast(ray, mask).map(|(hit, _)| hit);
                if let Some(hit) = hit.filter(|hit| nearest.is_none_or(|it| hit.distance < it.hit.distance)) {
                    nearest = Some(Ground { hit, velocity: velocity_at(hit.point), other });
                }
            };
            try_solid(self.level(), Other::Level, &|_| Vec3::ZERO);
            for obstacle in &self.obstacles {
                if let ObstacleForm::Solid(solid) = obstacle.form {
                    try_solid(solid, Other::Pusher(pusher_of(obstacle, None)), &|point| obstacle.velocity_at(point));
                }
            }
            for &other in &self.found.neighbours {
                let its = &self.nodes[other];
                if its.bounds.touches(Region::Along(ray).bounds()) {
                    try_solid(its.solid(), Other::Node(other), &|point| {
                        its.velocity_at(point - its.start.pose.position)
                    });
                }
            }
            grounds.push(nearest);
        }
        vehicle::drive(&mut self.nodes[node], &grounds, self.settings);
        for ground in grounds.iter().flatten() {
            match ground.other {
                Other::Node(other) if self.nodes[other].role != Role::Frozen => self.join(node, other, false),
                _ if ground.velocity == Vec3::ZERO => {}
                _ => {
                    self.nodes[node].is_carried = true;
                    self.found.rides.push((node, *ground));
                }
            }
        }
    }
}

impl Findings {
    /// Adds the footprint of one shape on another. While they are apart, a point can only be on one of them, and it
    /// matters more to the lighter.
    fn meet_shapes(&mut self, own: &Placed, other: &Placed, approach: Approach, is_other_lighter: bool) {
        if own.may_meet(other, approach)
            && let Some(normal) = self.meeting.find(own, other.shape(), other.pose, approach)
        {
            self.meeting.widen(own, other, normal, approach);
            let points = self.meeting.witnesses.iter();
            let points =
                points.map(|it| Point { at: if is_other_lighter { it.on_other } else { it.on_self }, gap: it.gap });
            self.footprints.extend(Footprint::of(normal, Surface::default(), points));
        }
    }
}

fn pusher_of(obstacle: &Obstacle, mass: Option<f32>) -> Pusher {
    let Obstacle { id, linear_velocity, angular_velocity, .. } = *obstacle;
    let angular_velocity = if mass.is_some() { Vec3::ZERO } else { angular_velocity };
    Pusher { id, origin: obstacle.origin(), linear_velocity, angular_velocity, mass }
}
