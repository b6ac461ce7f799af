//! The last argument of every query: a dictionary with `mask` and `exclude`.

use godot::builtin::AnyArray;
use godot::meta::GodotImmutable;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use tickwire_session::Query;
use tickwire_sim::ALL_LAYERS;
use tickwire_wire::{EntityId, MAX_ENTITIES};

use crate::loose_dictionary::LooseDictionary;
use crate::names;

/// The classes that stand for an entity. Each has an `entity_id`.
const ENTITY_CLASSES: [&str; 3] = ["NetEntity", "NetView3D", "NetCharacter"];

/// The dictionary as a script gave it.
#[derive(Clone, Debug)]
pub struct QueryOptions(LooseDictionary);

/// What it says.
#[derive(Default)]
pub struct Filter {
    mask: Option<u32>,
    exclude: Vec<EntityId>,
}

impl Filter {
    /// A query that meets every layer, unless the script gave a mask.
    pub fn query(&self) -> Query<'_> {
        self.query_or(ALL_LAYERS)
    }

    /// A query that meets these layers, unless the script gave a mask.
    pub fn query_or(&self, mask: u32) -> Query<'_> {
        Query { mask: self.mask.unwrap_or(mask), exclude: &self.exclude }
    }
}

impl QueryOptions {
    /// The parameter's default.
    pub fn none() -> Self {
        Self(VarDictionary::new().into_read_only().into())
    }

    /// Its entries, for a call that has options of its own.
    pub fn entries(&self) -> &VarDictionary {
        &self.0
    }

    /// Checks it. This reads properties of the objects in it, so nothing of the match may be borrowed.
    pub fn read(&self) -> Result<Filter, String> {
        let mut filter = Filter::default();
        for (key, value) in self.0.iter_shared() {
            match key.stringify().to_string().as_str() {
                "mask" => filter.mask = Some(mask(&value)?),
                "exclude" => filter.exclude = exclude(&value)?,
                other => return Err(format!("there is no option \"{other}\" (there is: \"mask\", \"exclude\")")),
            }
        }
        Ok(filter)
    }
}

/// The name that a script knows a value's type by.
fn type_of(value: &Variant) -> GString {
    match value.try_to::<Gd<Object>>() {
        Ok(object) => object.get_class(),
        Err(_) => godot::global::type_string(value.get_type().ord().into()),
    }
}

/// Scripts have 64-bit numbers, so `~2`, which is every layer but the second, is negative.
fn mask(value: &Variant) -> Result<u32, String> {
    match value.try_to::<i64>() {
        Ok(bits) if matches!(bits >> u32::BITS, 0 | -1) => Ok(bits as u32),
        Ok(bits) => Err(format!("`mask` is {bits}, but there are only 32 layers")),
        Err(_) => Err(format!("`mask` must be an int with a bit for each layer, and its type is {}", type_of(value))),
    }
}

fn exclude(value: &Variant) -> Result<Vec<EntityId>, String> {
    let items: AnyArray = match value.get_type() {
        VariantType::ARRAY => value.to(),
        // Ids use all 32 bits, so such an array holds the larger ones as negative numbers.
        VariantType::PACKED_INT32_ARRAY => {
            let ids = value.to::<PackedInt32Array>();
            ids.as_slice().iter().map(|&id| i64::from(id as u32)).collect::<Array<i64>>().upcast_any_array()
        }
        VariantType::PACKED_INT64_ARRAY => value.to::<PackedInt64Array>().to_var_array().upcast_any_array(),
        _ => return Err(format!("`exclude` must be an array, and its type is {}", type_of(value))),
    };
    if items.len() > MAX_ENTITIES {
        return Err(format!("`exclude` has {} items, but may have {MAX_ENTITIES}; use `mask`", items.len()));
    }
    items.iter_shared().filter_map(|item| id_of(&item).transpose()).collect()
}

/// Null and a freed node name nothing, since a shooter or a target may have gone.
fn id_of(item: &Variant) -> Result<Option<EntityId>, String> {
    let number = match (item.get_type(), item.try_to::<Gd<Object>>()) {
        (VariantType::NIL | VariantType::OBJECT, Err(_)) => return Ok(None),
        (_, Ok(object)) if ENTITY_CLASSES.iter().any(|&class| object.is_class(class)) => object.get("entity_id"),
        _ => item.clone(),
    };
    let wrong = |_| format!("`exclude` takes entities, views and ids, and the type of an item is {}", type_of(item));
    number.try_to().map(|number| Some(names::entity_id(number))).map_err(wrong)
}

// SAFETY: the bindings share only a parameter's default between threads, and that is empty and read-only.
#[allow(unsafe_code)]
unsafe impl GodotImmutable for QueryOptions {}

impl GodotConvert for QueryOptions {
    type Via = <LooseDictionary as GodotConvert>::Via;

    fn godot_shape() -> GodotShape {
        LooseDictionary::godot_shape()
    }
}

impl ToGodot for QueryOptions {
    type Pass = ByValue;

    fn to_godot(&self) -> Self::Via {
        self.0.to_godot()
    }
}

impl FromGodot for QueryOptions {
    fn try_from_godot(given: Self::Via) -> Result<Self, ConvertError> {
        LooseDictionary::try_from_godot(given).map(Self)
    }
}
