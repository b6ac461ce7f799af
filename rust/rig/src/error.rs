//! Why a description makes no rig, in words for the game's developer.

/// A fault in a [`RigDescription`](crate::RigDescription).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum RigError {
    #[error("{user} names the bone \"{bone}\", which the skeleton lacks; use one of its bones' names")]
    MissingBone { bone: String, user: String },
    #[error("the animation \"{0}\" is missing; add it, or name one that exists")]
    MissingAnimation(String),
    #[error("the rig has {count} {what}, but needs from {min} to {max}")]
    Count { what: &'static str, count: usize, min: usize, max: usize },
    #[error("the {what} \"{name}\" is listed twice; remove or rename one")]
    Duplicate { what: &'static str, name: String },
    #[error("the parents of the bone \"{0}\" do not lead to a root; repair the skeleton")]
    Unrooted(String),
    #[error("the animation \"{name}\" lasts {seconds} s, but must last from 0.001 to {max} s")]
    Length { name: String, seconds: f64, max: f64 },
    #[error("the loop \"{name}\" carries the bone \"{bone}\" away; export it in place, without root motion")]
    RootMotion { name: String, bone: String },
    #[error("{0} has no transform, or one that is mirrored, huge or not a number; repair it")]
    Transform(String),
    #[error("the hitbox \"{0}\" has no size, or is not finite; give it a size above zero")]
    Hitbox(String),
    #[error("the {stance} speed is {speed} m/s; set it to the speed that the moving animations show, above zero")]
    Speed { stance: &'static str, speed: f32 },
    #[error("the aim bone \"{bone}\" takes {share} of the pitch; give it a share from -1 to 1")]
    AimShare { bone: String, share: f32 },
    #[error("the rig has gestures but no upper-body bone; name the bone that they take over, such as the chest")]
    NoUpperBody,
    #[error("the AnimationTree's node \"{path}\" {problem}")]
    Node { path: String, problem: String },
}

pub(crate) fn check_count(what: &'static str, count: usize, min: usize, max: usize) -> Result<(), RigError> {
    if (min..=max).contains(&count) { Ok(()) } else { Err(RigError::Count { what, count, min, max }) }
}

pub(crate) fn check_unique<'a>(what: &'static str, names: impl Iterator<Item = &'a String>) -> Result<(), RigError> {
    let mut seen = std::collections::BTreeSet::new();
    names
        .into_iter()
        .find(|&name| !seen.insert(name))
        .map_or(Ok(()), |name| Err(RigError::Duplicate { what, name: name.clone() }))
}
