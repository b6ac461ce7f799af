//! Rigid bodies, joints and vehicles, stepped from their rounded states alone.
//!
//! A [`Description`] is baked into a [`Model`], which never changes. All that does change is a body's [`State`], a few
//! whole numbers. [`Solver::step`] keeps nothing from one call to the next, and steps each group of bodies that may
//! touch by itself. So whoever has a group's states gets the same bits, whatever else is in their world.
//!
//! A tick gathers the bodies that stir and the patches where they touch (`gather`, with `parry` and `triangles`), has
//! `rapier` solve each group (`dynamics`), rounds the result, and keeps it on its side of the level (`guard`). Results
//! are the same on every platform: `rapier` is built for that, and the rest uses only IEEE arithmetic and `libm`.

mod description;
mod dynamics;
mod gather;
mod groups;
mod guard;
mod joint;
mod loads;
mod model;
mod node;
mod part;
mod patch;
mod resting;
mod scene;
mod solver;
mod stand_in;
mod state;
mod triangles;
mod vehicle;

pub use description::{Damping, Description, Geometry, PhysicsMaterial, PlacedShape, Wheel};
pub use joint::{Freedom, Joint, JointEnd, JointError, JointKind, Motor, Spring};
pub use model::{MAX_HULL_POINTS, MAX_SHAPES, MAX_WHEELS, Model, ModelError};
pub use resting::RestingIndex;
pub use scene::{Body, Controls, Obstacle, ObstacleForm, Scene, Settings, Stirring};
pub use solver::{Contact, Outcome, Solver};
pub use state::{MAX_SPEED, MAX_SPIN, Motion, Pose, State};
pub use vehicle::WheelPose;
