//! Decides which skeletons are worth posing: those that a camera can see, or that something else depends on.

mod census;
mod followers;
mod frustum;
mod outlook;

pub use census::Census;
pub(super) use followers::Followers;
pub use outlook::Outlook;
