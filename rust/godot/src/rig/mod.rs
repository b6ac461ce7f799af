//! Bakes rigs from scenes, and poses skeletons from them.

mod animations;
mod bake;
mod hitboxes;
mod nodes;
mod placement;
mod poser;
mod resource;
mod seeing;
mod tree;

pub use poser::SkeletonPoser;
pub use resource::NetRig;
pub use seeing::{Census, Outlook};
