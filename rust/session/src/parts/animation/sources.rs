//! The values that a graph can read. All are in the words that everyone gets, so every machine reads the same.

use glam::Vec3;
use tickwire_rig::BUILT_IN;
use tickwire_sim::{Placement, wrap_angle};
use tickwire_wire::{Audience, Blend, Field, Frequency, Value};

use crate::game::{EntityType, Game};
use crate::moment::Seen;
use crate::parts::Stance;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Quantity {
    Speed,
    Velocity,
    LocalVelocity,
    Pitch,
    Grounded,
    Crouched,
    Air,
    Crouch,
    Reloading,
    Alive,
    WeaponSlot,
    Lean,
    Twist,
    Field(usize),
}

const BUILT_IN_VALUES: [(&str, Quantity); 14] = [
    ("speed", Quantity::Speed),
    ("velocity", Quantity::Velocity),
    ("local_velocity", Quantity::LocalVelocity),
    ("pitch", Quantity::Pitch),
    ("grounded", Quantity::Grounded),
    ("is_on_floor", Quantity::Grounded),
    ("crouched", Quantity::Crouched),
    ("air", Quantity::Air),
    ("crouch", Quantity::Crouch),
    ("reloading", Quantity::Reloading),
    ("alive", Quantity::Alive),
    ("weapon_slot", Quantity::WeaponSlot),
    ("lean", Quantity::Lean),
    ("twist", Quantity::Twist),
];

/// The one number that is taken from a vector. A number is its own every axis, so that it can scale a point.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Component {
    Axis(usize),
    Length,
}

impl Component {
    fn of(self, vector: Vec3) -> f32 {
        match self {
            Self::Axis(axis) => vector[axis],
            Self::Length => vector.length(),
        }
    }
}

/// Where one of a graph's inputs comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    quantity: Quantity,
    component: Component,
}

/// A field's value as numbers, and whether it is a vector.
fn numbers(value: &Value) -> Option<(Vec3, bool)> {
    match *value {
        Value::Bool(flag) => Some((Vec3::splat(flag.into()), false)),
        Value::Int(number) => Some((Vec3::splat(number as f32), false)),
        Value::Float(number) => Some((Vec3::splat(number as f32), false)),
        Value::Vector2(vector) => Some((vector.extend(0.0), true)),
        Value::Vector(vector) => Some((vector, true)),
        _ => None,
    }
}

/// Whether a field is a vector, if a graph can read it at all.
fn check(field: &Field) -> Result<bool, &'static str> {
    match numbers(&field.default) {
        None => Err("is no bool, number or vector; use a field that is"),
        _ if field.audience != Audience::Public => Err("only its owner gets; make its `audience` public"),
        _ if field.frequency != Frequency::Snapshot => Err("cannot be rewound; set its `frequency` to snapshot"),
        Some((_, is_vector)) => Ok(is_vector),
    }
}

impl Source {
    /// One for each input of a type's rig.
    pub fn all(kind: &EntityType) -> Result<Vec<Self>, String> {
        kind.rig.iter().flat_map(|rig| rig.inputs()).map(|name| Self::find(name, &kind.fields)).collect()
    }

    fn find(input: &str, fields: &[Field]) -> Result<Self, String> {
        let (input, fields) = input.strip_prefix(BUILT_IN).map_or((input, fields), |input| (input, &[]));
        let (name, suffix) = input.split_once('.').unwrap_or((input, ""));
        let (quantity, is_vector) = if let Some(index) = fields.iter().position(|field| field.name == name) {
            let is_vector = check(&fields[index]);
            (Quantity::Field(index), is_vector.map_err(|why| format!("it reads the field \"{name}\", which {why}"))?)
        } else if let Some(&(_, quantity)) = BUILT_IN_VALUES.iter().find(|(known, _)| *known == name) {
            (quantity, matches!(quantity, Quantity::Velocity | Quantity::LocalVelocity))
        } else {
            let known = BUILT_IN_VALUES.map(|(known, _)| known).join(", ");
            return Err(format!("it reads \"{name}\"; add a field of that name to the type, or use one of: {known}"));
        };
        let component = match suffix {
            "" if !is_vector => Component::Axis(0),
            "x" => Component::Axis(0),
            "y" => Component::Axis(1),
            "z" if quantity != Quantity::LocalVelocity => Component::Axis(2),
            "length" if is_vector => Component::Length,
            _ if is_vector => return Err(format!("it reads \"{input}\"; use {name}.x, {name}.y or {name}.length()")),
            _ => return Err(format!("it reads \"{input}\", but \"{name}\" is a number; use it alone")),
        };
        Ok(Self { quantity, component })
    }

    pub(super) fn read(self, game: &Game, seen: &Seen, root: impl FnOnce() -> Placement) -> f32 {
        let hand = || game.parts_of(seen.identity).hand.get(seen.older);
        match self.quantity {
            Quantity::Speed => seen.velocity().with_y(0.0).length(),
            Quantity::Velocity => self.component.of(seen.velocity()),
            Quantity::LocalVelocity => {
                let local = root().direction_to_local(seen.velocity());
                self.component.of(Vec3::new(local.x, -local.z, 0.0))
            }
            Quantity::Pitch => seen.pitch(),
            Quantity::Grounded => seen.stance(game).grounded.into(),
            Quantity::Crouched => seen.stance(game).crouched.into(),
            Quantity::Air => seen.ease(game, Stance::air),
            Quantity::Crouch => seen.crouch(game),
            Quantity::Reloading => hand().is_reloading.into(),
            Quantity::Alive => seen.is_alive().into(),
            Quantity::WeaponSlot => hand().slot.into(),
            Quantity::Lean => seen.eye_offset(game).x,
            Quantity::Twist => wrap_angle(seen.aim_yaw(game) - seen.yaw()),
            Quantity::Field(field) => {
                let layout = game.layout_of(seen.identity);
                let [older, newer] = [seen.older, seen.newer].map(|record| {
                    numbers(&layout.get_rounded(field, record)).map_or(0.0, |(vector, _)| self.component.of(vector))
                });
                match layout.fields()[field].blend {
                    Blend::Step => older,
                    Blend::Linear => seen.mix(older, newer),
                    Blend::Angle => seen.mix_angle(older, newer),
                }
            }
        }
    }
}
