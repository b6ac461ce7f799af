//! Proves that the static world hides all of one place from all of another.
//!
//! Rays would miss a slit, so nothing here samples. A bake divides the level into *rooms*, and finds the *portals*
//! between them by subtracting the level's own triangles, so that every clear line runs from room to room through
//! portals. A search follows all the lines between two places through those, and a watch remembers its proof.
//!
//! Whatever is in doubt counts as open, with one exception: a crack of a few millimetres is taken for a seam.

mod cells;
mod extent;
mod grid;
mod occluders;
mod partition;
mod place;
mod plan;
mod polygon;
mod prism;
mod rooms;
mod shaft;
mod stored;
mod watch;

pub use extent::Extent;
pub use occluders::Occluders;
pub use place::Place;
pub use plan::Occlusion;
pub use shaft::Search;
pub use watch::Watch;

#[cfg(test)]
mod tests;
