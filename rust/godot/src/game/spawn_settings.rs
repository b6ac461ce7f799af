//! Lists what a spawn can set on an entity of a type.

use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use tickwire_wire::ValueType;

use super::NetEntityType;
use super::scene_outline::SceneOutline;
use crate::fields::Maker;
use crate::level::Setting;

impl NetEntityType {
    /// Its team, its fields, and the exported variables of its server script.
    pub fn spawn_settings(&self) -> Vec<Setting> {
        let mut settings = vec![Setting::plain("team", 0.to_variant())];
        if let Ok(layout) = self.layout() {
            settings.extend(layout.fields().iter().map(|field| match field.value_type {
                ValueType::Entity => Setting::plain(&field.name, NodePath::default().to_variant()),
                _ => {
                    Setting::plain(&field.name, Maker::new(|_| Variant::nil()).make(&field.value_type, &field.default))
                }
            }));
        }
        let root = self.server_scene.as_ref().and_then(|scene| SceneOutline::of(scene).nodes.into_iter().next());
        let Some((script, set_in_scene)) = root.and_then(|root| Some((root.script?, root.properties))) else {
            return settings;
        };
        for listed in script.get_script_property_list().iter_shared() {
            let (name, usage) = (listed.at("name").to_string(), listed.at("usage").to::<PropertyUsageFlags>());
            if usage.is_set(PropertyUsageFlags::SCRIPT_VARIABLE) && usage.is_set(PropertyUsageFlags::EDITOR) {
                let default =
                    set_in_scene.get(&name).cloned().unwrap_or_else(|| script.get_property_default_value(&name));
                settings.push(Setting::exported(&listed, default));
            }
        }
        settings
    }
}
