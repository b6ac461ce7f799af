//! Turns scripts' values into the core's, and back.

use glam::{Quat, Vec2};
use godot::builtin::{AnyArray, AnyDictionary};
use godot::global::type_convert;
use godot::prelude::*;
use tickwire_wire::{Field, Reference, Scale, Value, ValueType};

use crate::authority::NetEntity;
use crate::client::NetView3D;
use crate::convert::{vec3, vector3};
use crate::game::{key_name, one_of};
use crate::unbound;

/// A value for Godot. References, lists and records need a [`Maker`], and are null here.
pub fn variant(value: &Value) -> Variant {
    match value {
        Value::Bool(value) => value.to_variant(),
        Value::Int(value) => value.to_variant(),
        Value::Float(value) => value.to_variant(),
        Value::Vector2(value) => Vector2::new(value.x, value.y).to_variant(),
        Value::Vector(value) => vector3(*value).to_variant(),
        Value::Rotation(value) => Quaternion::new(value.x, value.y, value.z, value.w).to_variant(),
        &Value::Color([r, g, b, a]) => Color::from_rgba(r, g, b, a).to_variant(),
        Value::Text(value) => value.to_variant(),
        Value::Bytes(bytes) => PackedByteArray::from(bytes.as_slice()).to_variant(),
        Value::Entity(_) | Value::List(_) => Variant::nil(),
    }
}

/// Makes values of every type for Godot.
pub struct Maker<F> {
    /// Gives the node of an entity on this side, or null.
    find: F,
    /// Each array and dictionary that it has made.
    pub containers: Vec<Variant>,
}

impl<F: FnMut(Reference) -> Variant> Maker<F> {
    pub fn new(find: F) -> Self {
        Self { find, containers: Vec::new() }
    }

    pub fn make(&mut self, value_type: &ValueType, value: &Value) -> Variant {
        let container = match (value_type, value) {
            (_, &Value::Entity(Some(entity))) => return (self.find)(entity),
            (ValueType::List { item, .. }, Value::List(items)) => {
                items.iter().map(|each| self.make(item, each)).collect::<VarArray>().to_variant()
            }
            (ValueType::Record(members), Value::List(items)) => {
                let mut record = VarDictionary::new();
                for (member, item) in members.iter().zip(items.iter()) {
                    record.set(member.name.as_str(), &self.make(&member.value_type, item));
                }
                record.to_variant()
            }
            _ => return variant(value),
        };
        self.containers.push(container.clone());
        container
    }
}

/// Makes it an error to change arrays and dictionaries whose changes would no longer reach their field.
pub fn freeze(containers: &[Variant]) {
    containers.iter().for_each(|container| drop(container.call("make_read_only", &[])));
}

/// Whether a field still has the very value that was read from it. For a list, this does not look at the items.
pub fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::List(one), Value::List(other)) => std::sync::Arc::ptr_eq(one, other),
        _ => one == other,
    }
}

/// A script's value for a field. Numbers convert as they do in GDScript; anything else must have the field's type.
pub fn value(value_type: &ValueType, given: &Variant) -> Result<Value, String> {
    read(value_type, given, Range::Clamps).map_err(Misfit::describe)
}

/// As [`value`], but a number outside its range is refused, where a field would clamp it.
pub fn value_within(value_type: &ValueType, given: &Variant) -> Result<Value, Misfit> {
    read(value_type, given, Range::Refuses)
}

#[derive(Clone, Copy, PartialEq)]
enum Range {
    Clamps,
    Refuses,
}

/// A value that does not fit. Its path is built on the way out, so a good value pays nothing for it.
pub struct Misfit {
    pub path: String,
    pub fault: String,
}

impl Misfit {
    fn new(fault: impl ToString) -> Self {
        Self { path: String::new(), fault: fault.to_string() }
    }

    fn under(self, step: String) -> Self {
        Self { path: step + &self.path, ..self }
    }

    pub fn describe(self) -> String {
        if self.path.is_empty() { self.fault } else { format!("at {}: {}", self.path, self.fault) }
    }
}

fn read(value_type: &ValueType, given: &Variant, range: Range) -> Result<Value, Misfit> {
    let wrong_type = |wanted: &str| Misfit::new(format!("it takes {wanted}, and got {}", crate::refusal::shown(given)));
    let value = match value_type {
        ValueType::List { item, .. } => {
            let items = items_of(given).ok_or_else(|| wrong_type("an Array"))?;
            value_type.check_length(items.len()).map_err(Misfit::new)?;
            let read = |(index, each)| read(item, &each, range).map_err(|misfit| misfit.under(format!("[{index}]")));
            return items.iter_shared().enumerate().map(read).collect::<Result<_, _>>().map(Value::List);
        }
        ValueType::Record(members) => {
            return read_record(members, &given.try_to().map_err(|_| wrong_type("a Dictionary"))?, range);
        }
        _ => read_single(value_type, given).map_err(wrong_type)?,
    };
    match *value_type {
        _ if range == Range::Refuses && value_type.contains(&value) => Ok(value),
        ValueType::Int { min, max } if range == Range::Refuses => Err(out_of_range(min, max, given)),
        ValueType::Float(scale) | ValueType::Vector2(scale) | ValueType::Vector(scale) if range == Range::Refuses => {
            let Scale { min, max, .. } = scale;
            Err(out_of_range(min, max, given))
        }
        _ => value_type.conform(&value).map_err(Misfit::new),
    }
}

fn out_of_range<T: std::fmt::Display>(min: T, max: T, given: &Variant) -> Misfit {
    Misfit::new(format!("it takes {min} to {max}, and got {given}"))
}

/// A value that is no list or record, or else what was wanted.
fn read_single(value_type: &ValueType, given: &Variant) -> Result<Value, &'static str> {
    let number = || given.try_to::<f64>().ok().or(given.try_to::<i64>().ok().map(|whole| whole as f64));
    let finite = || number().filter(|number| number.is_finite());
    let (value, wanted) = match value_type {
        ValueType::Bool => (given.try_to().ok().map(Value::Bool), "a bool"),
        ValueType::Int { .. } => {
            (given.try_to().ok().or_else(|| finite().map(|number| number as i64)).map(Value::Int), "a finite number")
        }
        ValueType::Float(_) => (finite().map(Value::Float), "a finite number"),
        ValueType::Vector2(_) => {
            (given.try_to().ok().map(|Vector2 { x, y }| Value::Vector2(Vec2::new(x, y))), "a finite Vector2")
        }
        ValueType::Vector(_) => (given.try_to().ok().map(vec3).map(Value::Vector), "a finite Vector3"),
        ValueType::Rotation => {
            let rotation = given.try_to().ok().map(|Quaternion { x, y, z, w }| Quat::from_xyzw(x, y, z, w));
            (rotation.filter(|it| it.length() != 0.0).map(Value::Rotation), "a finite Quaternion that is not all zero")
        }
        ValueType::Color => (given.try_to().ok().map(|Color { r, g, b, a }| Value::Color([r, g, b, a])), "a Color"),
        ValueType::Text { .. } => (key_name(given).map(Value::Text), "a String"),
        ValueType::Bytes { .. } => {
            (given.try_to().ok().map(|bytes: PackedByteArray| Value::Bytes(bytes.to_vec())), "a PackedByteArray")
        }
        _ => (read_reference(given).map(Value::Entity), "a NetEntity or a NetView3D of the match, or null"),
    };
    value.filter(|value| value.axes().iter().all(|axis| axis.is_finite())).ok_or(wanted)
}

/// A node that has been freed is as null.
fn read_reference(given: &Variant) -> Option<Option<Reference>> {
    if given.is_nil() || given.get_type() == VariantType::OBJECT && !given.booleanize() {
        return Some(None);
    }
    let identity = match given.try_to::<Gd<NetEntity>>() {
        Ok(entity) => unbound::with(&entity, |link| link.identity),
        Err(_) => unbound::with(&given.try_to::<Gd<NetView3D>>().ok()?, |link| link.identity),
    };
    (identity.id.0 != 0).then_some(Some(identity.reference()))
}

fn read_record(members: &[Field], given: &AnyDictionary, range: Range) -> Result<Value, Misfit> {
    let mut items: Vec<_> = members.iter().map(|member| member.default.clone()).collect();
    let names = || members.iter().map(|member| member.name.as_str());
    for (key, value) in given.iter_shared() {
        let index = key_name(&key).and_then(|key| names().position(|name| name == key));
        let index = index.ok_or_else(|| Misfit::new(format!("there is no field \"{key}\"; {}", one_of(names()))))?;
        items[index] =
            read(&members[index].value_type, &value, range).map_err(|misfit| misfit.under(format!(".{key}")))?;
    }
    Ok(Value::List(items.into()))
}

/// The items of an array of any kind: plain, typed or packed.
fn items_of(given: &Variant) -> Option<AnyArray> {
    let array = VariantType::ARRAY.ord();
    // The packed arrays are the types that follow `Array`.
    (given.get_type().ord() >= array).then(|| type_convert(given, array.into()).try_to().ok()).flatten()
}
