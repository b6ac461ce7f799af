//! The resource that describes one replicated value.

use godot::classes::{Engine, ResourceLoader};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyInfo, PropertyUsageFlags};
use tickwire_wire::{Audience, Blend, Field, Frequency, MAX_DEPTH, Scale, ValueType};

use super::field_limits::{Ends, Limits};
use super::{choice, entries, strings, untyped};
use crate::fields::value_within;

/// One value of an entity, a player, the match, a command or a message.
///
/// An entity's field reads and writes as a property of its [NetEntity], its [NetView3D] and its [NetCharacter]. A
/// narrow range and a coarse precision take fewer bits, and a field that has not changed takes at most one.
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct NetField {
    /// What scripts call it, such as [code]health[/code].
    #[export]
    #[var(set)]
    field_name: StringName,
    /// Its type: one of the [code]KIND_[/code] constants.
    #[export(enum = (Bool, Int, Float, Vector3, Color, String, Enum, Bytes, List, Record, Vector2, Rotation, Entity))]
    #[var(set)]
    #[init(val = Self::KIND_INT)]
    kind: i32,
    /// Whether values are held to [member min_value]. With neither limit, the field keeps any value.
    #[var(get = get_has_min, set = set_has_min, usage_flags = [EDITOR])]
    has_min: PhantomVar<bool>,
    /// The lowest value of a number, or of each axis of a vector. Setting it turns [member has_min] on.
    #[export]
    #[var(set)]
    min_value: f64,
    /// Whether values are held to [member max_value].
    #[var(get = get_has_max, set = set_has_max, usage_flags = [EDITOR])]
    has_max: PhantomVar<bool>,
    /// The highest value of a number, or of each axis of a vector. Setting it turns [member has_max] on, and
    /// [member has_min] too unless that has been set, so that a maximum alone gives a range from 0.
    #[export]
    #[var(set)]
    #[init(val = 100.0)]
    max_value: f64,
    /// How a file keeps [member has_min] and [member has_max]. Scripts have no use for it.
    #[var(get = get_saved_limits, set = set_saved_limits, usage_flags = [STORAGE])]
    saved_limits: PhantomVar<i32>,
    limits: Limits,
    /// The step to which a float or a vector is rounded for other players. The server and the entity's owner keep the
    /// exact value. A message or a command is rounded only if the field has both limits.
    #[export(range = (0.0001, 1.0, 0.0001, or_greater, or_less))]
    #[init(val = 0.01)]
    precision: f64,
    /// The most bytes of a string (as UTF-8, up to 1,024) or of a byte array, or the most items of a list. More
    /// is an error.
    #[export(range = (1.0, 1024.0, 1.0, or_greater))]
    #[init(val = 64)]
    max_length: i32,
    /// The names of an enum's values, at least two. Scripts read and write the index.
    #[export]
    options: PackedStringArray,
    /// The fields of a record, or the one field that describes each item of a list.
    #[export]
    children: Array<Option<Gd<NetField>>>,
    /// The first value, and that of a message or a record that leaves the field out. If null, it is false, empty,
    /// black, unturned, or the number in range that is nearest to zero. What a record leaves out has its own default.
    #[export]
    default_value: Variant,

    /// Who gets the field of an entity or a player: one of the [code]AUDIENCE_[/code] constants.
    #[export_group(name = "Replication")]
    #[export(enum = (Public, Detail))]
    audience: i32,
    /// How an entity's field travels: one of the [code]FREQUENCY_[/code] constants. Strings, bytes, entities, lists
    /// and records always travel as [constant FREQUENCY_LOW], and so do the fields of a player and of the match.
    #[export(enum = (Snapshot, Low))]
    frequency: i32,
    /// How other players see a float, a vector or a rotation between two snapshots: one of the [code]BLEND_[/code]
    /// constants.
    #[export(enum = (Step, Linear, Angle))]
    blending: i32,
    /// Makes a cooldown of a character's number: each command lowers it toward zero, an int by one and a float by the
    /// length of a tick in seconds. It needs [constant FREQUENCY_SNAPSHOT].
    #[export]
    counts_down: bool,
    /// Lets the entity's owner set the field on its [NetView3D], or a player on its [NetPlayer], as for a chosen
    /// colour. It needs [constant FREQUENCY_LOW].
    #[export]
    owner_writes: bool,

    base: Base<Resource>,
}

#[godot_api]
impl NetField {
    /// A [bool].
    #[constant]
    const KIND_BOOL: i32 = 0;
    /// An [int].
    #[constant]
    const KIND_INT: i32 = 1;
    /// A [float], which other players get in steps of [member precision].
    #[constant]
    const KIND_FLOAT: i32 = 2;
    /// A [Vector3], each of whose axes is like a [constant KIND_FLOAT].
    #[constant]
    const KIND_VECTOR3: i32 = 3;
    /// A [Color]. Other players, messages and commands get 8 bits for each channel, from 0 to 1.
    #[constant]
    const KIND_COLOR: i32 = 4;
    /// A [String] of up to [member max_length] bytes. Commands cannot carry one.
    #[constant]
    const KIND_STRING: i32 = 5;
    /// An [int] that is an index into [member options].
    #[constant]
    const KIND_ENUM: i32 = 6;
    /// A [PackedByteArray] of up to [member max_length] bytes. Commands cannot carry one.
    #[constant]
    const KIND_BYTES: i32 = 7;
    /// An [Array] of up to [member max_length] items, each described by the one entry of [member children]. Only
    /// the items that change are sent. Commands cannot carry one.
    #[constant]
    const KIND_LIST: i32 = 8;
    /// A [Dictionary] with a key for each of [member children]. Only the values that change are sent. Commands cannot
    /// carry one.
    #[constant]
    const KIND_RECORD: i32 = 9;
    /// A [Vector2], each of whose axes is like a [constant KIND_FLOAT].
    #[constant]
    const KIND_VECTOR2: i32 = 10;
    /// A [Quaternion], kept at unit length. Other players, messages and commands get it to a thirtieth of a degree.
    #[constant]
    const KIND_ROTATION: i32 = 11;
    /// An entity or null: a [NetEntity] on the server, and a [NetView3D] on a client. It is null once the entity has
    /// been despawned, and for a player from whom the rules hide that entity. Commands cannot carry one.
    #[constant]
    const KIND_ENTITY: i32 = 12;

    /// Every player gets the field.
    #[constant]
    const AUDIENCE_PUBLIC: i32 = 0;
    /// Only the entity's owner gets the field, and whoever spectates the owner. Others see its default.
    #[constant]
    const AUDIENCE_DETAIL: i32 = 1;

    /// The field travels in snapshots, in step with movement. Abilities can use it, and it is predicted.
    #[constant]
    const FREQUENCY_SNAPSHOT: i32 = 0;
    /// The field is sent reliably when it changes, and costs nothing otherwise. It suits scores and names.
    #[constant]
    const FREQUENCY_LOW: i32 = 1;

    /// The field keeps its older value until the newer one is due.
    #[constant]
    const BLEND_STEP: i32 = 0;
    /// The field moves evenly from one value to the next. A rotation turns the short way round.
    #[constant]
    const BLEND_LINEAR: i32 = 1;
    /// The field is a float angle in radians, and turns the short way round.
    #[constant]
    const BLEND_ANGLE: i32 = 2;

    /// Sets [member kind].
    #[func]
    fn set_kind(&mut self, kind: i32) {
        self.kind = kind;
        // The inspector cannot show a default of another type, which would then fail the bake unseen.
        if Engine::singleton().is_editor_hint() && self.default_value.get_type() != self.default_type() {
            self.default_value = Variant::nil();
        }
        self.base_mut().notify_property_list_changed();
    }

    /// Sets [member min_value].
    #[func]
    fn set_min_value(&mut self, min_value: f64) {
        self.min_value = min_value;
        self.limits.min = Some(true);
    }

    /// Sets [member max_value].
    #[func]
    fn set_max_value(&mut self, max_value: f64) {
        self.max_value = max_value;
        if self.limits.max.replace(true) != Some(true) {
            self.limits.min.get_or_insert(true);
        }
    }

    /// Returns [member has_min].
    #[func]
    fn get_has_min(&self) -> bool {
        self.ends().has_min
    }

    /// Sets [member has_min].
    #[func]
    fn set_has_min(&mut self, has_min: bool) {
        self.limits.min = Some(has_min);
        self.base_mut().notify_property_list_changed();
    }

    /// Returns [member has_max].
    #[func]
    fn get_has_max(&self) -> bool {
        self.ends().has_max
    }

    /// Sets [member has_max].
    #[func]
    fn set_has_max(&mut self, has_max: bool) {
        self.limits.max = Some(has_max);
        self.base_mut().notify_property_list_changed();
    }

    /// Returns [member saved_limits].
    #[func]
    fn get_saved_limits(&self) -> i32 {
        self.limits.saved(self.ends(), self.is_blank())
    }

    /// Sets [member saved_limits].
    #[func]
    fn set_saved_limits(&mut self, saved_limits: i32) {
        self.limits.restore(saved_limits);
    }

    /// Sets [member field_name].
    #[func]
    fn set_field_name(&mut self, field_name: StringName) {
        let old = std::mem::replace(&mut self.field_name, field_name.clone());
        super::follow_name(&mut self.base_mut(), &old, &field_name);
    }
}

#[godot_api]
impl IResource for NetField {
    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        if property != "children" {
            return false;
        }
        let is_assigned = untyped::assign_array(&mut self.children, &value);
        self.adopt(&value.try_to().unwrap_or_else(|_| self.children.clone()));
        is_assigned
    }

    fn on_get(&self, property: StringName) -> Option<Variant> {
        // A child may have been appended, and saving reads this before it reads the child.
        if property == "children" {
            self.adopt(&self.children);
        }
        None
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let name = property.property_name.to_string();
        // A part of a list or a record travels with the whole.
        let is_for_wholes =
            ["audience", "frequency", "blending", "counts_down", "owner_writes"].contains(&name.as_str());
        if !self.uses(&name) || is_for_wholes && self.limits.has_parent() {
            property.usage = PropertyUsageFlags::from_ord(property.usage.ord() & !PropertyUsageFlags::EDITOR.ord());
        } else if name == "default_value" {
            property.variant_type = self.default_type();
            property.usage = PropertyUsageFlags::DEFAULT;
            if self.kind == Self::KIND_ENUM {
                let hint_string = strings(&self.options).join(",").as_str().into();
                property.hint_info = PropertyHintInfo { hint: PropertyHint::ENUM, hint_string };
            }
        }
    }
}

impl NetField {
    fn adopt(&self, children: &Array<Option<Gd<Self>>>) {
        let others = children.iter_shared().flatten().filter(|child| child.instance_id() != self.base().instance_id());
        others.for_each(|child| child.bind().limits.note_parent());
    }

    /// Whether it is as the engine has just made it, and no part of any description.
    fn is_blank(&self) -> bool {
        self.field_name.is_empty() && !self.limits.has_parent()
    }

    fn ends(&self) -> Ends {
        self.limits.ends(|| {
            let path = self.base().get_path();
            !self.is_blank() && !path.is_empty() && (path.contains("::") || ResourceLoader::singleton().exists(&path))
        })
    }

    /// Whether a property means anything for the field's kind. The bake ignores what the inspector hides.
    fn uses(&self, property: &str) -> bool {
        let is_number = matches!(self.kind, Self::KIND_INT | Self::KIND_FLOAT);
        let has_precision = matches!(self.kind, Self::KIND_FLOAT | Self::KIND_VECTOR2 | Self::KIND_VECTOR3);
        let has_length = matches!(self.kind, Self::KIND_STRING | Self::KIND_BYTES | Self::KIND_LIST);
        match property {
            "has_min" | "has_max" => is_number || has_precision,
            "min_value" => self.ends().has_min && self.uses("has_min"),
            "max_value" => self.ends().has_max && self.uses("has_max"),
            "precision" => has_precision,
            "blending" => has_precision || self.kind == Self::KIND_ROTATION,
            "max_length" => has_length,
            "options" => self.kind == Self::KIND_ENUM,
            "children" => matches!(self.kind, Self::KIND_LIST | Self::KIND_RECORD),
            "default_value" => self.kind != Self::KIND_ENTITY,
            "frequency" => !has_length && !matches!(self.kind, Self::KIND_RECORD | Self::KIND_ENTITY),
            "counts_down" => is_number,
            _ => true,
        }
    }

    fn default_type(&self) -> VariantType {
        match self.kind {
            Self::KIND_BOOL => VariantType::BOOL,
            Self::KIND_FLOAT => VariantType::FLOAT,
            Self::KIND_VECTOR2 => VariantType::VECTOR2,
            Self::KIND_VECTOR3 => VariantType::VECTOR3,
            Self::KIND_ROTATION => VariantType::QUATERNION,
            Self::KIND_COLOR => VariantType::COLOR,
            Self::KIND_STRING => VariantType::STRING,
            Self::KIND_BYTES => VariantType::PACKED_BYTE_ARRAY,
            Self::KIND_LIST => VariantType::ARRAY,
            Self::KIND_RECORD => VariantType::DICTIONARY,
            _ => VariantType::INT,
        }
    }

    /// The fields of an entity type or of a command.
    pub(super) fn bake_all(fields: &Array<Option<Gd<Self>>>, property: &str) -> Result<Vec<Field>, String> {
        let bake = |field: &Self| field.bake().map_err(|fault| field.blame(fault));
        entries(fields, property)?.iter().map(|field| bake(&field.bind())).collect()
    }

    /// The fields of a message, or of a record that lies `depth` levels deep.
    pub(super) fn bake_record(fields: &[Gd<Self>], depth: usize) -> Result<ValueType, String> {
        let bake = |field: &Self| field.member(depth + 1).map_err(|fault| field.blame(fault));
        fields.iter().map(|field| bake(&field.bind())).collect::<Result<_, _>>().map(ValueType::Record)
    }

    fn blame(&self, fault: String) -> String {
        format!("field \"{}\": {fault}", self.field_name)
    }

    fn bake(&self) -> Result<Field, String> {
        let frequency = if self.uses("frequency") { self.frequency } else { Self::FREQUENCY_LOW };
        let blending = if self.uses("blending") { self.blending } else { Self::BLEND_STEP };
        Ok(Field {
            audience: choice("audience", self.audience, "AUDIENCE", &[Audience::Public, Audience::Detail])?,
            frequency: choice("frequency", frequency, "FREQUENCY", &[Frequency::Snapshot, Frequency::Low])?,
            blend: choice("blending", blending, "BLEND", &[Blend::Step, Blend::Linear, Blend::Angle])?,
            counts_down: self.counts_down && self.uses("counts_down"),
            owner_writes: self.owner_writes,
            ..self.member(0)?
        })
    }

    /// Its name, its type and its default, which is all that a member of a record or the item of a list has.
    fn member(&self, depth: usize) -> Result<Field, String> {
        let field = Field::new(&self.field_name.to_string(), self.value_type(depth)?);
        if self.default_value.is_nil() || !self.uses("default_value") {
            return Ok(field);
        }
        let default = value_within(&field.value_type, &self.default_value)
            .map_err(|misfit| format!("`default_value` does not fit: {}", misfit.describe()))?;
        match default.mentions(&mut |_| true) {
            true => Err("`default_value` cannot refer to an entity; use null".into()),
            false => Ok(Field { default, ..field }),
        }
    }

    fn length(&self) -> Result<usize, String> {
        let length = usize::try_from(self.max_length).ok().filter(|&length| length > 0);
        length.ok_or_else(|| format!("`max_length` is {}, but must be at least 1", self.max_length))
    }

    fn value_type(&self, depth: usize) -> Result<ValueType, String> {
        // This also ends the descent into a field that contains itself.
        if depth > MAX_DEPTH {
            return Err(format!("lists and records may nest {MAX_DEPTH} deep; flatten it"));
        }
        let Ends { has_min, has_max } = self.ends();
        let min = if has_min { self.min_value } else { f64::NEG_INFINITY };
        let max = if has_max { self.max_value } else { f64::INFINITY };
        let scale = Scale { min, max, precision: self.precision };
        let value_type = match self.kind {
            Self::KIND_BOOL => ValueType::Bool,
            Self::KIND_INT if min.round() == min && max.round() == max => {
                ValueType::Int { min: min as i64, max: max as i64 }
            }
            Self::KIND_INT => return Err(format!("an int cannot run from {min} to {max}; use whole numbers")),
            Self::KIND_FLOAT => ValueType::Float(scale),
            Self::KIND_VECTOR3 => ValueType::Vector(scale),
            Self::KIND_COLOR => ValueType::Color,
            Self::KIND_STRING => ValueType::Text { max_bytes: self.length()? },
            Self::KIND_ENUM if self.options.len() < 2 => return Err("an enum needs at least two `options`".into()),
            Self::KIND_ENUM => ValueType::Int { min: 0, max: self.options.len() as i64 - 1 },
            Self::KIND_BYTES => ValueType::Bytes { max: self.length()? },
            Self::KIND_LIST => match entries(&self.children, "children")?.as_slice() {
                [item] => {
                    let item = Box::new(item.bind().value_type(depth + 1)?);
                    return Ok(ValueType::List { item, max: self.length()? });
                }
                others => {
                    return Err(format!("a list needs one child, which describes its items, and has {}", others.len()));
                }
            },
            Self::KIND_RECORD => return Self::bake_record(&entries(&self.children, "children")?, depth),
            Self::KIND_VECTOR2 => ValueType::Vector2(scale),
            Self::KIND_ROTATION => ValueType::Rotation,
            Self::KIND_ENTITY => ValueType::Entity,
            kind => return Err(format!("`kind` is {kind}; use one of the KIND_ constants")),
        };
        value_type.validate("", 0).map(|()| value_type).map_err(|error| error.problem)
    }
}
