//! Measures how far from the truth a player's ghosts are drawn.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use glam::{Vec2, Vec3};
use tickwire_session::Role;
use tickwire_sim::{aim_direction, wrap_angle};
use tickwire_wire::{EntityId, Tick};

use crate::{Match, Player};

/// A ghost is near within this many metres.
const NEAR: f32 = 15.0;
/// The pixels in a radian, in the middle of a screen that is 1,080 high, with Godot's field of view of 75 degrees.
const PIXELS_PER_RADIAN: f32 = 703.7;
/// From the middle of a screen that is 1,920 wide to its edge.
const PIXELS_TO_EDGE: f32 = 960.0;

/// The errors of every ghost in every frame, against the server's exact states blended to the same view time.
#[derive(Clone, Debug, Default)]
pub struct GhostErrors {
    /// The worst error of a near ghost's place, in metres.
    pub near_metres: f32,
    /// That of its aim, in degrees.
    pub near_degrees: f32,
    /// The worst error of a far ghost's place, in metres.
    pub far_metres: f32,
    /// That of its aim, in degrees.
    pub far_degrees: f32,
    /// Each error of a far ghost's place, in pixels, from the least up.
    pub far_pixels: Vec<f32>,
    /// The worst of those, through whichever scope has the ghost at the edge of the screen, up to a zoom of ten.
    pub scoped_pixels: f32,
    /// How many of those ghosts were drawn from a sketch.
    pub sketched: usize,
}

#[derive(Clone, Copy)]
struct Pose {
    position: Vec3,
    /// Yaw and pitch.
    aim: Vec2,
}

impl Pose {
    fn turn_to(self, aim: Vec2) -> Vec2 {
        Vec2::new(wrap_angle(aim.x - self.aim.x), aim.y - self.aim.y)
    }

    fn blend(self, other: Self, share: f32) -> Self {
        Self { position: self.position.lerp(other.position, share), aim: self.aim + self.turn_to(other.aim) * share }
    }
}

impl GhostErrors {
    fn add(&mut self, eye: Pose, truth: Pose, drawn: Pose) {
        let (metres, degrees) =
            (truth.position.distance(drawn.position), truth.turn_to(drawn.aim).length().to_degrees());
        let offset = truth.position - eye.position;
        if offset.length() <= NEAR {
            self.near_metres = self.near_metres.max(metres);
            self.near_degrees = self.near_degrees.max(degrees);
            return;
        }
        self.far_metres = self.far_metres.max(metres);
        self.far_degrees = self.far_degrees.max(degrees);
        self.far_pixels.push(metres / offset.length() * PIXELS_PER_RADIAN);
        let direction = aim_direction(eye.aim.x, eye.aim.y);
        if offset.dot(direction) > 0.0 {
            let at_edge = PIXELS_TO_EDGE / offset.reject_from_normalized(direction).length();
            self.scoped_pixels =
                self.scoped_pixels.max(metres * at_edge.min(10.0 * PIXELS_PER_RADIAN / offset.length()));
        }
    }

    /// The error in pixels that this share of the far ghosts' are within.
    pub fn far_pixels_at(&self, share: f32) -> f32 {
        let place = (self.far_pixels.len().saturating_sub(1) as f32 * share) as usize;
        self.far_pixels.get(place).copied().unwrap_or(0.0)
    }
}

impl Match {
    /// Lets time pass, and measures a player's ghosts. None may teleport meanwhile.
    pub fn ghost_errors(&mut self, player: Player, duration: Duration) -> GhostErrors {
        let past = Rc::new(RefCell::new(HashMap::<(Tick, EntityId), Pose>::new()));
        let noted = Rc::downgrade(&past);
        self.each_tick(move |server| {
            let Some(noted) = noted.upgrade() else { return };
            noted.borrow_mut().extend(server.entities().map(|entity| {
                let aim = Vec2::new(entity.aim().yaw(), entity.aim().pitch());
                ((server.tick(), entity.identity().id), Pose { position: entity.body().position, aim })
            }));
        });
        let (mut errors, own) = (GhostErrors::default(), self.id(player));
        self.watch(player, duration, |game| {
            let (client, past) = (game.client(player), past.borrow());
            let Some(time) = client.view_time() else { return };
            let truth = |id| Some(past.get(&(time.older, id))?.blend(*past.get(&(time.newer(), id))?, time.blend()));
            for view in client.views().iter().filter(|view| view.role == Role::Ghost && view.is_relevant) {
                let Some((eye, truth)) = truth(own).zip(truth(view.identity.id)) else { continue };
                let drawn = Pose { position: view.placement.position, aim: Vec2::new(view.aim_yaw, view.pitch) };
                errors.add(eye, truth, drawn);
                errors.sketched += usize::from(view.seen().older.is_sketch());
            }
        });
        errors.far_pixels.sort_unstable_by(f32::total_cmp);
        errors
    }
}
