//! The resource that describes what a weapon launches.

use godot::prelude::*;
use tickwire_sim::{ALL_LAYERS, Ballistics};

/// A rocket, a grenade or anything else that a [NetWeapon] launches.
///
/// Its shooter sees it at once. The server decides where it goes off, and calls [method NetRules._projectile_hit].
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct NetProjectile {
    /// Its speed at launch.
    #[export(range = (0.0, 2000.0, 0.1, suffix = "m/s"))]
    #[init(val = Ballistics::default().speed)]
    speed: f32,
    /// Its downward acceleration. At 0 it flies straight.
    #[export(range = (-200.0, 200.0, 0.1, suffix = "m/s²"))]
    #[init(val = Ballistics::default().gravity)]
    gravity: f32,
    /// Its size. At 0 it is a point.
    #[export(range = (0.0, 4.0, 0.01, suffix = "m"))]
    #[init(val = Ballistics::default().radius)]
    radius: f32,
    /// The layers that stop it, and that its splash reaches or is stopped by.
    #[export(flags_3d_physics)]
    #[init(val = ALL_LAYERS.into())]
    collision_mask: i64,
    /// The share of its speed with which it rebounds from the level, a platform or a structure. At 0 it goes off
    /// on contact.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = Ballistics::default().bounce)]
    bounce: f32,
    /// How long after launch it goes off by itself.
    #[export(range = (0.0, 60.0, 0.01, suffix = "s"))]
    #[init(val = Ballistics::default().fuse)]
    fuse: f32,
    /// How far its blast reaches. The rules get those within it as [member NetHit.splash].
    #[export(range = (0.0, 100.0, 0.1, suffix = "m"))]
    #[init(val = Ballistics::default().splash_radius)]
    splash_radius: f32,
    /// The speed that the blast gives a character at its centre, its shooter included.
    #[export(range = (0.0, 120.0, 0.1, suffix = "m/s"))]
    #[init(val = Ballistics::default().knockback)]
    knockback: f32,
    /// What players see in flight: a scene whose root is a [Node3D] that faces -Z. If empty, nothing is drawn.
    #[export]
    pub(super) view_scene: Option<Gd<PackedScene>>,
}

impl NetProjectile {
    pub(super) fn bake(&self) -> Ballistics {
        Ballistics {
            speed: self.speed,
            gravity: self.gravity,
            radius: self.radius,
            bounce: self.bounce,
            fuse: self.fuse,
            splash_radius: self.splash_radius,
            knockback: self.knockback,
            mask: self.collision_mask as u32,
        }
    }
}
