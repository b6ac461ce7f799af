//! The arguments of a call, as a parameter.

use godot::builtin::AnyArray;
use godot::meta::GodotImmutable;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;

/// An array, typed or not, that a script may leave out. The bindings' own optional arrays refuse a typed one.
#[derive(Clone, Debug)]
pub struct Arguments(pub Vec<Variant>);

impl Arguments {
    pub const NONE: Self = Self(Vec::new());
}

// SAFETY: the bindings share only a parameter's default between threads, and that empty array is only ever read.
#[allow(unsafe_code)]
unsafe impl GodotImmutable for Arguments {}

impl GodotConvert for Arguments {
    type Via = AnyArray;

    fn godot_shape() -> GodotShape {
        VarArray::godot_shape()
    }
}

impl ToGodot for Arguments {
    type Pass = ByValue;

    fn to_godot(&self) -> AnyArray {
        VarArray::from(&self.0[..]).upcast_any_array()
    }
}

impl FromGodot for Arguments {
    fn try_from_godot(array: AnyArray) -> Result<Self, ConvertError> {
        Ok(Self(array.iter_shared().collect()))
    }
}
