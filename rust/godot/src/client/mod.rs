//! The classes that a player's side of a game works with.

mod chase;
mod devices;
mod driver;
mod shot;
mod view;

pub use driver::PredictionDriver;
pub use shot::NetShot;
pub use view::NetView3D;
