//! An object parameter that a script may leave out.

use godot::meta::GodotImmutable;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;

/// The bindings allow only immutable defaults, which rules out an `Option` of an object although null is one.
pub struct OrNull<T: GodotClass>(pub Option<Gd<T>>);

impl<T: GodotClass> OrNull<T> {
    /// The only default that such a parameter may have.
    pub const NULL: Self = Self(None);
}

// SAFETY: the bindings share only a parameter's default between threads, and that is `NULL`, which holds nothing.
#[allow(unsafe_code)]
unsafe impl<T: GodotClass> GodotImmutable for OrNull<T> {}

impl<T: GodotClass> Clone for OrNull<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: GodotClass> std::fmt::Debug for OrNull<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<T: GodotClass> GodotConvert for OrNull<T> {
    type Via = Option<Gd<T>>;

    fn godot_shape() -> GodotShape {
        Self::Via::godot_shape()
    }
}

impl<T: GodotClass> ToGodot for OrNull<T> {
    type Pass = ByValue;

    fn to_godot(&self) -> Self::Via {
        self.0.clone()
    }
}

impl<T: GodotClass> FromGodot for OrNull<T> {
    fn try_from_godot(object: Self::Via) -> Result<Self, ConvertError> {
        Ok(Self(object))
    }
}
