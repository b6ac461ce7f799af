//! The test game with more kinds of projectile.

use tickwire_session::{GameSpec, ProjectileType, Weapon};
use tickwire_sim::{Ballistics, Obstacles};
use tickwire_wire::{Field, Scale, ValueType};

use crate::skirmish::{self, SOLDIER};

/// The slot and index of a bomb that sticks to everything, with a fuse of six seconds.
pub const STICKY: u8 = 4;
/// The slot and index of a grenade that bounces off everything, and becomes a drone after a second and a half.
pub const SMOKE: u8 = 5;
/// The slot and index of a lag-compensated bullet: 400 m/s, with drop.
pub const BULLET: u8 = 6;
/// The emitter of the game's own projectile: a rocket that carries a `charge`, and becomes a drone.
pub const SHELL: u8 = 128;

/// The game's description.
pub fn spec() -> GameSpec {
    let thrown = Ballistics { speed: 15.0, gravity: 20.0, ..Ballistics::default() };
    let harmless = Ballistics { splash_radius: 0.0, knockback: 0.0, ..thrown };
    let sticky = Ballistics { sticks_to: Obstacles::ALL, fuse: 6.0, ..thrown };
    let smoke = Ballistics { bounce: 0.5, bounces_off: Obstacles::ALL, fuse: 1.5, ..harmless };
    let bullet = Ballistics { speed: 400.0, gravity: 9.8, radius: 0.0, fuse: 1.0, ..harmless };
    let weapon =
        |name, slot, projectile| Weapon { slot: Some(slot), projectile: Some(projectile), ..Weapon::new(name, 0.1) };
    let mut spec = skirmish::spec();
    spec.types[usize::from(SOLDIER)].weapons.extend([
        weapon("sticky", STICKY, sticky.into()),
        weapon("smoke", SMOKE, ProjectileType { becomes: Some("drone".into()), ..smoke.into() }),
        weapon("bullet", BULLET, ProjectileType { is_lag_compensated: true, ..bullet.into() }),
    ]);
    let charge = Field::new("charge", ValueType::Float(Scale { min: 0.0, max: 1000.0, precision: 1.0 }));
    let (name, fields, becomes) = ("shell".into(), vec![charge], Some("drone".into()));
    spec.projectiles.push(ProjectileType { name, fields, becomes, ..ProjectileType::default() });
    spec
}
