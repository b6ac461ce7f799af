//! A dictionary that a script may give with or without types.

use std::ops::Deref;

use godot::builtin::AnyDictionary;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use godot::register::property::SimpleVar;

/// The bindings' own untyped dictionary refuses a typed one, and aborts the process while it words that error.
#[derive(Clone, Debug, Default)]
pub struct LooseDictionary(VarDictionary);

impl Deref for LooseDictionary {
    type Target = VarDictionary;

    fn deref(&self) -> &VarDictionary {
        &self.0
    }
}

impl From<VarDictionary> for LooseDictionary {
    fn from(dictionary: VarDictionary) -> Self {
        Self(dictionary)
    }
}

impl GodotConvert for LooseDictionary {
    type Via = AnyDictionary;

    fn godot_shape() -> GodotShape {
        VarDictionary::godot_shape()
    }
}

impl ToGodot for LooseDictionary {
    type Pass = ByValue;

    fn to_godot(&self) -> AnyDictionary {
        self.0.clone().upcast_any_dictionary()
    }
}

impl FromGodot for LooseDictionary {
    /// An untyped dictionary stays shared with its script, and a typed one is copied.
    fn try_from_godot(given: AnyDictionary) -> Result<Self, ConvertError> {
        let copy = |_| {
            let mut copy = VarDictionary::new();
            given.iter_shared().for_each(|(key, value)| copy.set(&key, &value));
            copy
        };
        Ok(Self(given.to_variant().try_to().unwrap_or_else(copy)))
    }
}

impl SimpleVar for LooseDictionary {}

impl Export for LooseDictionary {}
