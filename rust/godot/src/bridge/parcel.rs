//! Plain data on its way to another thread.

use std::sync::Arc;

use godot::builtin::{AnyArray, AnyDictionary};
use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;

/// How deep arrays and dictionaries may nest. One that holds itself passes this too.
const MAX_DEPTH: usize = 64;
/// The most values, counted before anything is copied.
const MAX_VALUES: usize = 1 << 20;
const MAX_BYTES: usize = 16 << 20;

/// A copy of a value, which shares nothing with it.
#[derive(Clone)]
pub struct Parcel(Arc<[u8]>);

/// What stops a value from crossing.
enum Obstacle {
    /// A kind of value, and the indices that lead to it, innermost first.
    NotPlain(String, Vec<Variant>),
    TooDeep,
    TooMany,
}

impl Parcel {
    /// Copies a value, or says what is wrong with it, under this name.
    pub fn pack(name: &str, value: &Variant) -> Result<Self, String> {
        inspect(value, 0, &mut 0).map_err(|obstacle| match obstacle {
            Obstacle::NotPlain(kind, path) => {
                let path: String = path.iter().rev().map(index).collect();
                format!("{name}{path} is {kind}, and only plain data can cross threads; pass an id or a name instead")
            }
            Obstacle::TooDeep => format!("{name} may nest at most {MAX_DEPTH} deep, and may not hold itself"),
            Obstacle::TooMany => format!("{name} may hold at most {MAX_VALUES} values"),
        })?;
        let bytes = var_to_bytes(value);
        match bytes.len() <= MAX_BYTES {
            true => Ok(Self(bytes.as_slice().into())),
            false => Err(format!("{name} may take at most {} MiB", MAX_BYTES >> 20)),
        }
    }

    pub fn open(&self) -> Variant {
        bytes_to_var(&PackedByteArray::from(&self.0[..]))
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

fn index(key: &Variant) -> String {
    match key.get_type() {
        VariantType::STRING | VariantType::STRING_NAME => format!("[\"{key}\"]"),
        _ => format!("[{key}]"),
    }
}

fn inspect(value: &Variant, depth: usize, values: &mut usize) -> Result<(), Obstacle> {
    *values += 1;
    if depth > MAX_DEPTH {
        return Err(Obstacle::TooDeep);
    } else if *values > MAX_VALUES {
        return Err(Obstacle::TooMany);
    }
    let mut inspect_entry = |key: &dyn Fn() -> Variant, entry: &Variant| {
        inspect(entry, depth + 1, values).map_err(|mut obstacle| {
            if let Obstacle::NotPlain(_, path) = &mut obstacle {
                path.push(key());
            }
            obstacle
        })
    };
    let kind = match value.get_type() {
        VariantType::ARRAY => {
            let array = value.to::<AnyArray>();
            let mut entries = array.iter_shared().zip(0_i64..);
            return entries.try_for_each(|(entry, index)| inspect_entry(&|| index.to_variant(), &entry));
        }
        VariantType::DICTIONARY => {
            return value.to::<AnyDictionary>().iter_shared().try_for_each(|(key, entry)| {
                inspect_entry(&|| key.clone(), &key)?;
                inspect_entry(&|| key.clone(), &entry)
            });
        }
        VariantType::OBJECT => match value.try_to::<Gd<Object>>() {
            Ok(object) => format!("an object ({})", object.get_class()),
            Err(_) => "a freed object".into(),
        },
        VariantType::CALLABLE => "a Callable".into(),
        VariantType::SIGNAL => "a Signal".into(),
        VariantType::RID => "an RID".into(),
        _ => return Ok(()),
    };
    Err(Obstacle::NotPlain(kind, Vec::new()))
}
