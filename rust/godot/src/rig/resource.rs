//! The resource in which a game describes a rig.

use godot::prelude::*;
use tickwire_rig::{Rig, RigDescription, StanceDescription};

use super::bake;
use crate::game::untyped;

/// A character's skeleton, animations and hitboxes.
///
/// Tickwire poses the skeleton from the character's velocity, aim and stance, in the same way on the server and on
/// every client, so that a shot is checked against what its player saw. Only [member scene] and
/// [member idle_animation] are required. Name an animation from a library as [code]library/animation[/code].
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct NetRig {
    /// The model, with its feet at the origin and facing -Z. It holds a [Skeleton3D], an [AnimationPlayer] and up to
    /// 64 hitboxes. A hitbox is a [CollisionShape3D] with a capsule, box or sphere, anywhere under a
    /// [BoneAttachment3D]. It has the name of its node, or of the attachment if the node keeps its default name.
    #[export]
    scene: Option<Gd<PackedScene>>,

    /// Loops while the character stands still.
    #[export_group(name = "Standing")]
    #[export]
    #[init(val = "idle".into())]
    idle_animation: StringName,
    /// Loops in place while the character runs forward. Every moving animation, crouched too, is stretched to this
    /// one's length, so all should start on the same foot. If empty, [member idle_animation] plays.
    #[export]
    run_forward_animation: StringName,
    /// Loops in place while the character runs backward. If empty, [member run_forward_animation] plays.
    #[export]
    run_back_animation: StringName,
    /// Loops in place while the character runs to its left. If empty, [member run_forward_animation] plays.
    #[export]
    run_left_animation: StringName,
    /// Loops in place while the character runs to its right. If empty, [member run_forward_animation] plays.
    #[export]
    run_right_animation: StringName,
    /// The speed that the running animations show. Below it they blend with [member idle_animation].
    #[export(range = (0.1, 20.0, 0.1, or_greater, suffix = "m/s"))]
    #[init(val = 6.0)]
    run_speed: f32,
    /// Loops while the character is off the ground and not crouched. If empty, [member idle_animation] plays.
    #[export]
    air_animation: StringName,

    /// Loops while the character crouches, at rest or in the air. If empty, the model never crouches.
    #[export_group(name = "Crouched")]
    #[export]
    crouch_idle_animation: StringName,
    /// Loops in place while the character creeps forward. If empty, [member crouch_idle_animation] plays.
    #[export]
    crouch_forward_animation: StringName,
    /// Loops in place while the character creeps backward. If empty, [member crouch_forward_animation] plays.
    #[export]
    crouch_back_animation: StringName,
    /// Loops in place while the character creeps to its left. If empty, [member crouch_forward_animation] plays.
    #[export]
    crouch_left_animation: StringName,
    /// Loops in place while the character creeps to its right. If empty, [member crouch_forward_animation] plays.
    #[export]
    crouch_right_animation: StringName,
    /// The speed that the creeping animations show. Below it they blend with [member crouch_idle_animation].
    #[export(range = (0.1, 20.0, 0.1, or_greater, suffix = "m/s"))]
    #[init(val = 3.0)]
    crouch_speed: f32,

    /// The bones that turn up and down with the aim, each with its share of the pitch, from -1 to 1. A bone also
    /// turns with its parents, so a weapon points along the aim when the shares that lead to it add up to 1.
    #[export_group(name = "Upper Body")]
    #[export]
    aim_bones: Dictionary<GString, f32>,
    /// The bone that a gesture takes over, with all its descendants, such as the chest.
    #[export]
    upper_body_bone: GString,
    /// Animations that play once on the upper body, such as firing and reloading: at most 15, of at most 8 seconds.
    #[export]
    gestures: PackedStringArray,
}

#[godot_api]
impl IResource for NetRig {
    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        property == "aim_bones" && untyped::assign_dictionary(&mut self.aim_bones, &value)
    }
}

impl NetRig {
    /// Builds the rig from a short-lived instance of the scene. Call it on the main thread.
    pub fn bake(&self) -> Result<Rig, String> {
        let scene = self.scene.as_ref().ok_or("a NetRig has no scene; set its `scene` to the character's model")?;
        self.settings().and_then(|settings| bake::bake(scene, settings)).map_err(|fault| {
            let path = scene.get_path();
            if path.is_empty() { format!("NetRig: {fault}") } else { format!("NetRig of {path}: {fault}") }
        })
    }

    /// The parts of the description that do not come from the scene.
    fn settings(&self) -> Result<RigDescription, String> {
        let idle =
            named(&self.idle_animation).ok_or("`idle_animation` is empty; name the animation to play at rest")?;
        let standing = StanceDescription {
            idle,
            forward: named(&self.run_forward_animation),
            back: named(&self.run_back_animation),
            left: named(&self.run_left_animation),
            right: named(&self.run_right_animation),
            speed: self.run_speed,
        };
        let crouched = StanceDescription {
            idle: self.crouch_idle_animation.to_string(),
            forward: named(&self.crouch_forward_animation),
            back: named(&self.crouch_back_animation),
            left: named(&self.crouch_left_animation),
            right: named(&self.crouch_right_animation),
            speed: self.crouch_speed,
        };
        if crouched.idle.is_empty() && crouched.moving().next().is_some() {
            return Err("`crouch_idle_animation` is empty; name one, or clear the other crouch animations".into());
        }
        Ok(RigDescription {
            standing,
            crouched: (!crouched.idle.is_empty()).then_some(crouched),
            air: named(&self.air_animation),
            aim: self.aim_bones.iter_shared().map(|(bone, share)| (bone.to_string(), share)).collect(),
            upper_body: named(&self.upper_body_bone),
            gestures: self.gestures.as_slice().iter().map(GString::to_string).collect(),
            ..RigDescription::default()
        })
    }
}

fn named(name: &impl ToString) -> Option<String> {
    Some(name.to_string()).filter(|name| !name.is_empty())
}
