//! One command, as scripts see it.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use godot::prelude::*;
use tickwire_session::{Game, WEAPON_SLOTS};
use tickwire_sim::{Placement, aim_direction};
use tickwire_wire::{Aim, Command, Stick};

use crate::convert::{self, variant, vector3};
use crate::names;
use crate::refusal::OrReport;

/// One tick of a player's input.
///
/// The game's [member NetGame.command_fields] read as properties. Only [method NetRules._bot_command] may change a
/// command.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetCommand {
    /// The length of the tick, in seconds.
    #[var(no_set)]
    delta: f32,
    /// Radians counter-clockwise from -Z, seen from above.
    #[var(get = get_yaw, set = set_yaw)]
    yaw: PhantomVar<f32>,
    /// Radians above the horizon.
    #[var(get = get_pitch, set = set_pitch)]
    pitch: PhantomVar<f32>,
    /// The direction of movement, with x to the right and y forward. It is never longer than 1.
    #[var(get = get_direction, set = set_direction)]
    direction: PhantomVar<Vector2>,
    /// The weapon slot that is asked for.
    #[var(get = get_weapon_slot, set = set_weapon_slot)]
    weapon_slot: PhantomVar<i64>,
    /// The aim, as a unit vector.
    #[var(no_set, get = get_aim_direction)]
    aim_direction: PhantomVar<Vector3>,
    /// [member direction] in the level's frame.
    #[var(no_set, get = get_move_direction)]
    move_direction: PhantomVar<Vector3>,
    pub command: Command,
    game: Arc<Game>,
    fields: Vec<StringName>,
    is_writable: bool,
}

#[godot_api]
impl IRefCounted for NetCommand {
    fn on_get(&self, property: StringName) -> Option<Variant> {
        let field = self.fields.iter().position(|name| *name == property)?;
        Some(variant(&self.game.read_command_data(&self.command.data).ok()?[field]))
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let Some(field) = self.fields.iter().position(|name| *name == property) else { return false };
        self.change(|command, game| {
            Self::set_field(game, &command.data, field, &value).map(|data| command.data = data)
        });
        true
    }
}

type Data = arrayvec::ArrayVec<u8, { tickwire_wire::MAX_COMMAND_DATA }>;

#[godot_api]
impl NetCommand {
    /// Whether the action went down during this tick, however briefly.
    #[func]
    fn is_pressed(&self, action: StringName) -> bool {
        names::button(&self.game, &action)
            .map(|button| self.command.pressed.has(button))
            .or_report("NetCommand.is_pressed")
    }

    /// Whether the action is down at the end of this tick.
    #[func]
    fn is_held(&self, action: StringName) -> bool {
        names::button(&self.game, &action).map(|button| self.command.held.has(button)).or_report("NetCommand.is_held")
    }

    /// Makes a bot press and hold an action for this tick, or not.
    #[func]
    fn set_button(&mut self, action: StringName, down: bool) {
        self.change(|command, game| {
            let button = names::button(game, &action)?;
            [&mut command.held, &mut command.pressed].into_iter().for_each(|buttons| buttons.set(button, down));
            Ok(())
        });
    }

    #[func]
    fn get_yaw(&self) -> f32 {
        self.command.aim.yaw()
    }

    #[func]
    fn set_yaw(&mut self, yaw: f32) {
        self.assign(|command| command.aim = Aim::new(yaw, command.aim.pitch()));
    }

    #[func]
    fn get_pitch(&self) -> f32 {
        self.command.aim.pitch()
    }

    #[func]
    fn set_pitch(&mut self, pitch: f32) {
        self.assign(|command| command.aim = Aim::new(command.aim.yaw(), pitch));
    }

    #[func]
    fn get_direction(&self) -> Vector2 {
        Vector2::from_array(self.command.stick.vector().to_array())
    }

    #[func]
    fn set_direction(&mut self, direction: Vector2) {
        self.assign(|command| command.stick = Stick::new(Vec2::from_array(direction.to_array())));
    }

    #[func]
    fn get_weapon_slot(&self) -> i64 {
        self.command.selection.into()
    }

    #[func]
    fn set_weapon_slot(&mut self, slot: i64) {
        self.assign(|command| command.selection = slot.clamp(0, WEAPON_SLOTS as i64 - 1) as u8);
    }

    #[func]
    fn get_aim_direction(&self) -> Vector3 {
        vector3(aim_direction(self.get_yaw(), self.get_pitch()))
    }

    #[func]
    fn get_move_direction(&self) -> Vector3 {
        let stick = self.command.stick.vector();
        vector3(Placement::new(Vec3::ZERO, self.get_yaw()).direction_to_world(Vec3::new(stick.x, 0.0, -stick.y)))
    }

    pub fn create(game: Arc<Game>, is_writable: bool) -> Gd<Self> {
        Gd::from_object(Self {
            delta: 0.0,
            yaw: PhantomVar::default(),
            pitch: PhantomVar::default(),
            direction: PhantomVar::default(),
            weapon_slot: PhantomVar::default(),
            aim_direction: PhantomVar::default(),
            move_direction: PhantomVar::default(),
            command: Command::default(),
            fields: game.spec().command_fields.iter().map(|field| StringName::from(&field.name)).collect(),
            game,
            is_writable,
        })
    }

    pub fn load(&mut self, command: &Command, seconds: f32) {
        (self.command, self.delta) = (command.clone(), seconds);
    }

    /// A command's data, with one field set to a script's value.
    pub fn set_field(game: &Game, data: &[u8], field: usize, value: &Variant) -> Result<Data, String> {
        let spec = &game.spec().command_fields[field];
        let mut values = game.read_command_data(data).map_err(|error| error.to_string())?;
        values[field] =
            convert::value(spec.value_type, value).map_err(|problem| format!("\"{}\": {problem}", spec.name))?;
        Ok(game.write_command_data(&values))
    }

    fn assign(&mut self, assign: impl FnOnce(&mut Command)) {
        self.change(|command, _| {
            assign(command);
            Ok(())
        });
    }

    fn change(&mut self, change: impl FnOnce(&mut Command, &Game) -> Result<(), String>) {
        let refusal = || Err("an ability may not change its command".into());
        if self.is_writable { change(&mut self.command, &self.game) } else { refusal() }.or_report("NetCommand");
    }
}
