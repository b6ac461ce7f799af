//! The node that puts an entity in a level.

use godot::classes::node::InternalMode;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyInfo, PropertyUsageFlags};

use super::contents::{Kind, SpawnValue, copy_of};
use super::warnings;
use crate::game::NetEntityType;
use crate::loose_dictionary::LooseDictionary;

/// What the inspector's names for [`NetSpawn::values`] start with.
const PREFIX: &str = "values/";

/// Spawns an entity where it stands, each time that its level is loaded.
///
/// The inspector lists the type's fields and the exported variables of its server script. The entity gets those values,
/// and this node's name, groups and metadata, before its [code]_ready[/code]. The editor shows the type's view here.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct NetSpawn {
    /// What it spawns. Save the type as a file of its own, which [member NetGame.entity_types] has too.
    #[export]
    #[var(set)]
    entity_type: Option<Gd<NetEntityType>>,
    /// The values that differ from the type's, by name: fields, exported variables and [code]team[/code].
    #[export]
    values: LooseDictionary,
    preview: Option<Gd<Node>>,
    base: Base<Node3D>,
}

/// Something of an entity that a spawn can set.
pub struct Setting {
    pub property: PropertyInfo,
    pub default: Variant,
}

impl Setting {
    /// One whose type is that of its default.
    pub fn plain(name: &str, default: Variant) -> Self {
        Self { property: described(name, default.get_type(), PropertyHintInfo::none()), default }
    }

    /// One of a script's exported variables. One that holds a node is set by its path.
    pub fn exported(listed: &VarDictionary, default: Variant) -> Self {
        let name = listed.at("name").to_string();
        let hint = PropertyHintInfo { hint: listed.at("hint").to(), hint_string: listed.at("hint_string").to() };
        match hint.hint == PropertyHint::NODE_TYPE {
            true => Self::plain(&name, NodePath::default().to_variant()),
            false => Self { property: described(&name, listed.at("type").to(), hint), default },
        }
    }

    fn name(&self) -> String {
        self.property.property_name.to_string().split_off(PREFIX.len())
    }

    fn takes(&self, value: &Variant) -> bool {
        Self::fits(self.property.variant_type, value.get_type()) || value.is_nil() && self.default.is_nil()
    }

    /// Whether a variable of one type can be set to a value of another.
    pub fn fits(wanted: VariantType, given: VariantType) -> bool {
        let is_number = |kind| matches!(kind, VariantType::INT | VariantType::FLOAT);
        let is_text = |kind| matches!(kind, VariantType::STRING | VariantType::STRING_NAME);
        [given, VariantType::NIL].contains(&wanted)
            || is_number(wanted) && is_number(given)
            || is_text(wanted) && is_text(given)
    }
}

fn described(name: &str, variant_type: VariantType, hint_info: PropertyHintInfo) -> PropertyInfo {
    let (property_name, usage) = (StringName::from(&format!("{PREFIX}{name}")), PropertyUsageFlags::EDITOR);
    PropertyInfo { variant_type, class_name: StringName::default(), property_name, hint_info, usage }
}

#[godot_api]
impl INode3D for NetSpawn {
    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::ENTER_TREE {
            self.show_view();
        }
    }

    fn on_get_property_list(&mut self) -> Vec<PropertyInfo> {
        self.settings().into_iter().map(|setting| setting.property).collect()
    }

    fn on_get(&self, property: StringName) -> Option<Variant> {
        let name = property.to_string().strip_prefix(PREFIX)?.to_owned();
        self.values.get(name.as_str()).or_else(|| self.on_property_get_revert(property))
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let Some(name) = property.to_string().strip_prefix(PREFIX).map(str::to_owned) else { return false };
        // A duplicated node, and an instance of a scene, share the dictionary at first.
        let mut values = self.values.duplicate_shallow();
        match self.on_property_get_revert(property) == Some(value.clone()) {
            true => drop(values.remove(name.as_str())),
            false => values.set(name.as_str(), &value),
        }
        self.values = values.into();
        true
    }

    fn on_property_get_revert(&self, property: StringName) -> Option<Variant> {
        property.to_string().starts_with(PREFIX).then_some(())?;
        self.settings()
            .into_iter()
            .find(|each| each.property.property_name == property)
            .map(|each| copy_of(&each.default))
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings::of_spawn(&self.to_gd().upcast(), self.faults())
    }
}

#[godot_api]
impl NetSpawn {
    /// Sets [member entity_type].
    #[func]
    fn set_entity_type(&mut self, entity_type: Option<Gd<NetEntityType>>) {
        self.entity_type = entity_type;
        if self.base().is_inside_tree() {
            self.show_view();
            self.base_mut().notify_property_list_changed();
        }
    }
}

impl NetSpawn {
    fn settings(&self) -> Vec<Setting> {
        self.entity_type.as_ref().map(|kind| kind.bind().spawn_settings()).unwrap_or_default()
    }

    /// It has no owner, so it is not saved.
    fn show_view(&mut self) {
        if !godot::init::is_editor_hint() {
            return;
        }
        self.preview.take().filter(Gd::is_instance_valid).into_iter().for_each(|mut old| old.queue_free());
        let scene_in = |property: &str| self.entity_type.as_ref()?.get(property).try_to::<Gd<PackedScene>>().ok();
        let scene = scene_in("view_scene").or_else(|| scene_in("body_scene"));
        self.preview = scene.and_then(|scene| scene.instantiate());
        if let Some(view) = self.preview.clone() {
            self.base_mut().add_child_ex(&view).internal(InternalMode::BACK).done();
        }
    }

    fn type_name(&self) -> Result<String, String> {
        let kind = self.entity_type.as_ref().ok_or("the spawn has no type; set its `entity_type`")?;
        let name = Some(kind.get("type_name").to_string()).filter(|name| !name.is_empty());
        name.ok_or_else(|| "its `entity_type` has no `type_name`".into())
    }

    fn faults(&self) -> Vec<String> {
        if let Err(fault) = self.type_name() {
            return vec![fault];
        }
        let settings = self.settings();
        let fault = |(name, value): (Variant, Variant)| match settings.iter().find(|it| it.name() == name.to_string()) {
            None => Some(format!("it sets \"{name}\", which its type no longer has; remove that from `values`")),
            Some(setting) if !setting.takes(&value) => Some(format!("\"{name}\" cannot be {value}; set it again")),
            Some(_) => {
                let path = value.try_to::<NodePath>().ok().filter(|path| !path.is_empty())?;
                (!self.base().has_node(&path)).then(|| format!("\"{name}\" leads to {path}, where there is no node"))
            }
        };
        self.values.iter_shared().filter_map(fault).collect()
    }

    pub(super) fn bake(&self, root: &Gd<Node>) -> Result<Kind, String> {
        let value = |(name, value): (Variant, Variant)| {
            let node = value.try_to::<NodePath>().ok().and_then(|path| self.base().get_node_or_null(&path));
            let node = node.map(|node| root.get_path_to(&node).to_string());
            (StringName::from(&name.stringify()), SpawnValue { value: copy_of(&value), node })
        };
        Ok(Kind::Spawn { type_name: self.type_name()?, values: self.values.iter_shared().map(value).collect() })
    }
}
