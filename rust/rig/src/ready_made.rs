//! The graph of a rig that only names its animations: loops blended by velocity, crouch and air.

use glam::DVec2;

use crate::skeleton::Skeleton;
use crate::{
    BoneTransform, Expression, Looping, Mixing, NodeDescription, NodeKind, Playback, RigDescription, RigError,
    SpaceSettings, StanceDescription,
};

/// Before the name of a value, this passes over a field of the same name.
pub const BUILT_IN: &str = "built_in.";

/// The start of the idle. Blending from there, and not from rest, holds however far a model's rest is from its poses.
pub(crate) fn base(description: &RigDescription, skeleton: &Skeleton) -> Result<Vec<BoneTransform>, RigError> {
    Ok(description.find_clip(&description.standing.idle)?.poses(skeleton, 1)?.remove(0))
}

pub(crate) fn tree(description: &RigDescription) -> Result<NodeDescription, RigError> {
    let standing = stance(description, "standing", &description.standing, description.air.as_ref())?;
    let Some(crouched) = &description.crouched else { return Ok(standing) };
    Ok(blend("crouch", standing, stance(description, "crouched", crouched, None)?))
}

fn value(text: &str) -> Expression {
    Expression::parse(&text.replace('$', BUILT_IN)).expect("the ready-made expressions are valid")
}

fn blend(by: &str, from: NodeDescription, to: NodeDescription) -> NodeDescription {
    let (path, amount) = (format!("{} {by}", from.path), value(&format!("${by}")));
    let kind = NodeKind::Mix { mixing: Mixing::Blend2, amount, inputs: vec![from, to], filter: None, sync: true };
    NodeDescription { path, kind }
}

/// The seconds that a clip takes to come round.
fn cycle(description: &RigDescription, name: &str) -> Result<f64, RigError> {
    description.find_clip(name).map(|clip| clip.seconds * if clip.looping == Looping::PingPong { 2.0 } else { 1.0 })
}

fn play(description: &RigDescription, name: &str, seconds: f64) -> Result<NodeDescription, RigError> {
    let timeline = match description.find_clip(name)?.looping {
        Looping::PingPong => (seconds / 2.0, Looping::PingPong),
        _ => (seconds, Looping::Linear),
    };
    let playback = Playback { clip: name.into(), timeline: Some(timeline), stretches: true, ..Playback::default() };
    Ok(NodeDescription { path: name.into(), kind: NodeKind::Play(playback) })
}

fn stance(
    description: &RigDescription,
    stance: &'static str,
    loops: &StanceDescription,
    air: Option<&String>,
) -> Result<NodeDescription, RigError> {
    let StanceDescription { idle, forward, back, left, right, speed } = loops;
    if !(0.001..=1e6).contains(speed) {
        return Err(RigError::Speed { stance, speed: *speed });
    }
    // All strides share one cycle, so that they blend foot on foot and need no clock in the record.
    let stride = cycle(description, description.standing.forward.as_ref().unwrap_or(&description.standing.idle))?;
    let unstretched = |name: &str| play(description, name, cycle(description, name)?);
    let moving = [forward, right, back, left].map(|name| match name.as_ref().or(forward.as_ref()) {
        Some(name) if name != idle => play(description, name, stride),
        _ => unstretched(idle),
    });
    // Brings the velocity onto the diamond of the four directions as it reaches the stance's speed.
    let scale = format!("min($speed / {speed}, 1) / (abs($local_velocity.x) + abs($local_velocity.y))");
    let settings = SpaceSettings {
        position: ["x", "y"].map(|axis| value(&format!("$local_velocity.{axis} * {scale}"))),
        points: vec![DVec2::ZERO, DVec2::Y, DVec2::X, DVec2::NEG_Y, DVec2::NEG_X],
        triangles: vec![[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]],
        is_discrete: false,
        carries: false,
        sync: true,
    };
    let inputs = [unstretched(idle)].into_iter().chain(moving).collect::<Result<_, _>>()?;
    let grounded = NodeDescription { path: stance.into(), kind: NodeKind::Space(settings, inputs) };
    Ok(blend("air", grounded, unstretched(air.unwrap_or(idle))?))
}
