//! The project settings that simulate a bad link in debug runs.

use godot::classes::{Os, ProjectSettings};
use godot::prelude::*;
use godot::register::info::PropertyHint;
use tickwire_transport::Link;

use crate::transport::link_of;

/// Each setting, and its range in the inspector.
const SETTINGS: [(&str, &str); 3] = [
    ("tickwire/debug/lag_ms", "0,4000,1,suffix:ms"),
    ("tickwire/debug/jitter_ms", "0,1000,1,suffix:ms"),
    ("tickwire/debug/loss_percent", "0,100,0.1,suffix:%"),
];

/// Lists the settings in the editor. One that is left at zero is not written to the project's file.
pub(super) fn declare() {
    let mut project = ProjectSettings::singleton();
    for (name, range) in SETTINGS {
        if !project.has_setting(name) {
            project.set_setting(name, &0.0.to_variant());
        }
        project.set_initial_value(name, &0.0.to_variant());
        project.set_as_basic(name, true);
        let (kind, hint) = (VariantType::FLOAT.ord(), PropertyHint::RANGE.ord());
        let info: VarDictionary = vdict! { "name" => name, "type" => kind, "hint" => hint, "hint_string" => range };
        project.add_property_info(&info);
    }
}

/// The link that the settings ask for, which in a release export is always a perfect one.
pub fn debug_link() -> Result<Link, String> {
    let project = ProjectSettings::singleton();
    let read = |name: &str| match Os::singleton().is_debug_build() && project.has_setting(name) {
        true => project.get_setting_with_override(name).try_to_relaxed().map_err(|_| format!("{name} is not a number")),
        false => Ok(0.0_f64),
    };
    let [lag_ms, jitter_ms, loss_percent] = SETTINGS.map(|(name, _)| read(name));
    link_of(lag_ms?, jitter_ms?, [loss_percent? as f32, 0.0, 0.0])
}
