//! The fields of the match, as scripts see them.

use std::rc::Rc;

use godot::prelude::*;

use super::Fields;

/// The game's [member NetGame.match_fields], as properties: `match_fields.wave += 1` in the rules, and
/// `session.match_fields.wave` on a client.
///
/// They outlast levels, and every player gets them, however late it joins. Only the rules can set them.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetMatchFields {
    pub fields: Rc<Fields>,
    base: Base<RefCounted>,
}

impl NetMatchFields {
    pub fn create(fields: Rc<Fields>) -> Gd<Self> {
        Gd::from_init_fn(|base| Self { fields, base })
    }
}

#[godot_api]
impl IRefCounted for NetMatchFields {
    fn on_get(&self, property: StringName) -> Option<Variant> {
        Some(self.fields.get(self.fields.find(&property)?, "NetMatchFields"))
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        self.fields.find(&property).map(|field| self.fields.set(field, &value, "NetMatchFields")).is_some()
    }
}

#[godot_api]
impl NetMatchFields {
    /// A field has a new value. The rules hear of it at the end of the tick.
    #[signal]
    fn field_changed(name: StringName, value: Variant);

    /// Calls a function with a field's value: once now, and again whenever it changes.
    #[func(gd_self)]
    fn watch_field(this: Gd<Self>, name: StringName, callback: Callable) {
        let fields = this.bind().fields.clone();
        fields.watch(name, callback, "NetMatchFields.watch_field");
    }
}
