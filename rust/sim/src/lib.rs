//! The simulation: collision, character movement, hit shapes, navigation and bots.
//!
//! Axes are Godot's (Y up, -Z forward) and lengths are metres. Results are the same to the bit on every platform,
//! because the crate uses only IEEE arithmetic, square roots and `libm`. Exact tests run in `f64`, which keeps them
//! sound on huge triangles and far from the origin; state and the API are `f32`.

mod aim;
mod bot;
mod capsule;
#[cfg(test)]
mod fixtures;
mod geometry;
mod movement;
mod nav;
mod occlusion;
mod projectile;
mod solid;
mod world;

pub use aim::{aim_angles, aim_direction, wrap_angle};
pub use bot::{BotMode, Brain, Intent, Senses, Target};
pub use capsule::{Capsule, Hit};
pub use movement::{Body, MAX_SPEED, MoveInput, MovementSettings, Mover, Obstacles, SettingsError};
pub use nav::{MAX_NAV_NODES, NavMesh};
pub use occlusion::{Extent, Moving, Occlusion, Watch};
pub use projectile::{Ballistics, Flight, Splash};
pub use solid::{Placement, Solid};
pub use world::{MAX_TRIANGLES, WORLD_EXTENT, World, WorldBuilder, WorldError};
