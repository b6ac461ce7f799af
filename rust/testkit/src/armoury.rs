//! The usual game with other weapons, and a level with things to shoot through.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use tickwire_session::{Discharge, GameSpec, Level, LevelSpec, Query, Ray, Turn, Weapon};
use tickwire_sim::{ColliderBuilder, Material, Surface};

use crate::{levels, skirmish};

/// The usual game, whose soldier has these weapons. Each is in the slot of its index, unless it names one.
pub fn armed_with(weapons: impl IntoIterator<Item = Weapon>) -> GameSpec {
    let mut spec = skirmish::spec();
    let in_slot = |(index, weapon): (u8, Weapon)| Weapon { slot: weapon.slot.or(Some(index)), ..weapon };
    spec.types[usize::from(skirmish::SOLDIER)].weapons = (0..).zip(weapons).map(in_slot).collect();
    spec
}

/// The script of every weapon that has one: a scattered ray that bounces off the level once.
pub(crate) fn ricochet(shot: &mut Discharge, turn: &mut Turn) {
    let (mut origin, mut direction) = (shot.origin(), shot.scatter(turn, shot.direction(), shot.spread()));
    for _ in 0..2 {
        let ray = Ray { origin, direction, length: 100.0, radius: 0.0 };
        shot.shoot(turn, ray, Query::default()).expect("a shot has room for two rays");
        let met = shot.cast(ray.into(), Query::default()).filter(|(contact, _)| contact.target.is_none());
        let Some((contact, _)) = met else { return };
        (origin, direction) = (contact.point + contact.normal * 0.01, direction.reflect(contact.normal));
    }
}

/// A wall 4 m high across the yard, between two values of z.
#[derive(Clone, Copy, Debug)]
pub struct Wall {
    /// "wood" or "steel".
    pub surface: &'static str,
    /// Its near side and its far side. If they are the same, it is one sheet.
    pub z: [f32; 2],
    /// Whether it is a box, and not only its two sides.
    pub is_solid: bool,
}

/// A yard with walls that are so many metres wide.
pub fn walled(yard: &Level, width: f32, walls: &[Wall]) -> Arc<Level> {
    let (mut world, surfaces) = (ColliderBuilder::default(), ["wood", "steel"]);
    world.add_triangles(Affine3A::IDENTITY, yard.world.triangles().as_flattened());
    for &Wall { surface, z, is_solid } in walls {
        let number = surfaces.iter().position(|each| *each == surface).expect("the surface is known") as u8 + 1;
        world.set_material(Material { surface: Surface(number), ..Material::default() });
        if is_solid {
            let centre = Vec3::new(0.0, 2.0, z[0].midpoint(z[1]));
            world.add_box(Affine3A::from_translation(centre), Vec3::new(width, 4.0, (z[0] - z[1]).abs()));
        } else {
            let corners = [(-0.5, 0.0), (0.5, 0.0), (0.5, 4.0), (-0.5, 0.0), (0.5, 4.0), (-0.5, 4.0)];
            let sides = z.map(|z| corners.map(|(x, y)| Vec3::new(x * width, y, z)));
            world.add_triangles(Affine3A::IDENTITY, sides.as_flattened());
        }
    }
    let (world, markers) = (world.build().expect("walls make a valid world"), yard.markers.clone());
    let surfaces = surfaces.map(String::from).into();
    levels::checked(LevelSpec { name: "walled".into(), world, markers, surfaces, ..LevelSpec::default() })
}
