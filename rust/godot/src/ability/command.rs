//! One command, as scripts see it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use glam::{Vec2, Vec3};
use godot::prelude::*;
use tickwire_session::{Game, WEAPON_SLOTS};
use tickwire_sim::{Placement, aim_direction};
use tickwire_wire::{Aim, Button, Buttons, Command, Stick};

use crate::convert::{self, variant, vector3};
use crate::names;
use crate::refusal::OrReport;
use crate::unbound::{self, HasUnbound, Unbound};

/// One tick of a player's input.
///
/// The game's [member NetGame.command_fields] read as properties. Only [method NetRules._bot_command] may change a
/// command.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetCommand {
    /// The length of the tick, in seconds.
    #[var(no_set, get = delta_getter)]
    delta: PhantomVar<f32>,
    /// Radians counter-clockwise from -Z, seen from above.
    #[var(get = yaw_getter, set = yaw_setter)]
    yaw: PhantomVar<f32>,
    /// Radians above the horizon.
    #[var(get = pitch_getter, set = pitch_setter)]
    pitch: PhantomVar<f32>,
    /// The direction of movement, with x to the right and y forward, unlike the usual [method Input.get_vector]. It is
    /// never longer than 1.
    #[var(get = direction_getter, set = direction_setter)]
    direction: PhantomVar<Vector2>,
    /// The weapon slot that is asked for.
    #[var(get = weapon_slot_getter, set = weapon_slot_setter)]
    weapon_slot: PhantomVar<i64>,
    /// The way that a shot would go from the eye, as a unit vector.
    #[var(no_set, get = aim_direction_getter)]
    aim_direction: PhantomVar<Vector3>,
    /// [member direction] in the level's frame.
    #[var(no_set, get = move_direction_getter)]
    move_direction: PhantomVar<Vector3>,
    state: Unbound<State>,
}

unbound::accessors! {
    NetCommand, __godot_NetCommand_Funcs,
    get {
        delta_getter: get_delta,
        yaw_getter: get_yaw,
        pitch_getter: get_pitch,
        direction_getter: get_direction,
        weapon_slot_getter: get_weapon_slot,
        aim_direction_getter: get_aim_direction,
        move_direction_getter: get_move_direction,
    }
    set {
        yaw_setter: set_yaw,
        pitch_setter: set_pitch,
        direction_setter: set_direction,
        weapon_slot_setter: set_weapon_slot,
    }
}

/// What came up during a command.
#[derive(Clone, Copy, Default)]
pub struct Releases {
    pub buttons: Buttons,
    /// The button on whose release the ability is not run.
    pub missed: Option<Button>,
}

pub struct State {
    command: RefCell<Command>,
    seconds: Cell<f32>,
    releases: Cell<Releases>,
    game: Arc<Game>,
    /// The name of each button, by number.
    actions: Vec<StringName>,
    fields: Vec<StringName>,
    is_writable: bool,
}

impl HasUnbound for NetCommand {
    type State = State;

    fn unbound(&self) -> &Unbound<State> {
        &self.state
    }
}

#[godot_api]
impl IRefCounted for NetCommand {
    #[func(gd_self)]
    fn on_get(this: Gd<Self>, property: StringName) -> Option<Variant> {
        unbound::with(&this, |state| {
            let field = state.fields.iter().position(|name| *name == property)?;
            Some(variant(&state.game.read_command_data(&state.command.borrow().data).ok()?[field]))
        })
    }

    #[func(gd_self)]
    fn on_set(this: Gd<Self>, property: StringName, value: Variant) -> bool {
        unbound::with(&this, |state| {
            let Some(field) = state.fields.iter().position(|name| *name == property) else { return false };
            state.change(|command| {
                NetCommand::set_field(&state.game, &command.data, field, &value).map(|data| command.data = data)
            });
            true
        })
    }
}

type Data = arrayvec::ArrayVec<u8, { tickwire_wire::MAX_COMMAND_DATA }>;

#[godot_api]
impl NetCommand {
    /// Whether the action went down during this tick, however briefly.
    #[func(gd_self)]
    fn is_pressed(this: Gd<Self>, action: StringName) -> bool {
        let is_pressed = |state: &State| Ok(state.command.borrow().pressed.has(state.button(&action)?));
        unbound::with(&this, is_pressed).or_report("NetCommand.is_pressed")
    }

    /// Whether the action is down at the end of this tick.
    #[func(gd_self)]
    fn is_held(this: Gd<Self>, action: StringName) -> bool {
        let is_held = |state: &State| Ok(state.command.borrow().held.has(state.button(&action)?));
        unbound::with(&this, is_held).or_report("NetCommand.is_held")
    }

    /// Whether the action came up during this tick, however briefly. It is for abilities, and false for a bot's rules.
    #[func(gd_self)]
    fn is_released(this: Gd<Self>, action: StringName) -> bool {
        let is_released = |state: &State| match (state.button(&action)?, state.releases.get()) {
            (button, releases) if releases.missed == Some(button) => {
                Err(format!("the ability runs only while \"{action}\" is down; turn its `run_on_release` on"))
            }
            (button, releases) => Ok(releases.buttons.has(button)),
        };
        unbound::with(&this, is_released).or_report("NetCommand.is_released")
    }

    /// Makes a bot press and hold an action for this tick, or not.
    #[func(gd_self)]
    fn set_button(this: Gd<Self>, action: StringName, down: bool) {
        unbound::with(&this, |state| {
            state.change(|command| {
                let button = state.button(&action)?;
                [&mut command.held, &mut command.pressed].into_iter().for_each(|buttons| buttons.set(button, down));
                Ok(())
            })
        });
    }

    #[func(gd_self)]
    fn get_delta(this: Gd<Self>) -> f32 {
        unbound::with(&this, |state| state.seconds.get())
    }

    #[func(gd_self)]
    fn get_yaw(this: Gd<Self>) -> f32 {
        Self::read(&this, |command| command.aim.yaw())
    }

    #[func(gd_self)]
    fn set_yaw(this: Gd<Self>, yaw: f32) {
        Self::assign(&this, |command| command.aim = Aim::new(yaw, command.aim.pitch()));
    }

    #[func(gd_self)]
    fn get_pitch(this: Gd<Self>) -> f32 {
        Self::read(&this, |command| command.aim.pitch())
    }

    #[func(gd_self)]
    fn set_pitch(this: Gd<Self>, pitch: f32) {
        Self::assign(&this, |command| command.aim = Aim::new(command.aim.yaw(), pitch));
    }

    #[func(gd_self)]
    fn get_direction(this: Gd<Self>) -> Vector2 {
        Self::read(&this, |command| Vector2::from_array(command.stick.vector().to_array()))
    }

    #[func(gd_self)]
    fn set_direction(this: Gd<Self>, direction: Vector2) {
        Self::assign(&this, |command| command.stick = Stick::new(Vec2::from_array(direction.to_array())));
    }

    #[func(gd_self)]
    fn get_weapon_slot(this: Gd<Self>) -> i64 {
        Self::read(&this, |command| command.selection.into())
    }

    #[func(gd_self)]
    fn set_weapon_slot(this: Gd<Self>, slot: i64) {
        Self::assign(&this, |command| command.selection = slot.clamp(0, WEAPON_SLOTS as i64 - 1) as u8);
    }

    #[func(gd_self)]
    fn get_aim_direction(this: Gd<Self>) -> Vector3 {
        Self::read(&this, |command| vector3(aim_direction(command.shot_aim().yaw(), command.shot_aim().pitch())))
    }

    #[func(gd_self)]
    fn get_move_direction(this: Gd<Self>) -> Vector3 {
        Self::read(&this, |command| {
            let (stick, frame) = (command.stick.vector(), Placement::new(Vec3::ZERO, command.aim.yaw()));
            vector3(frame.direction_to_world(Vec3::new(stick.x, 0.0, -stick.y)))
        })
    }

    pub fn create(game: Arc<Game>, is_writable: bool) -> Gd<Self> {
        let state = State {
            command: RefCell::default(),
            seconds: Cell::default(),
            releases: Cell::default(),
            actions: game.actions().map(StringName::from).collect(),
            fields: game.spec().command_fields.iter().map(|field| StringName::from(&field.name)).collect(),
            game,
            is_writable,
        };
        Unbound::create(state, |state| Self {
            delta: PhantomVar::default(),
            yaw: PhantomVar::default(),
            pitch: PhantomVar::default(),
            direction: PhantomVar::default(),
            weapon_slot: PhantomVar::default(),
            aim_direction: PhantomVar::default(),
            move_direction: PhantomVar::default(),
            state,
        })
    }

    pub fn load(this: &Gd<Self>, command: &Command, seconds: f32, releases: Releases) {
        unbound::with(this, |state| {
            state.command.borrow_mut().clone_from(command);
            state.seconds.set(seconds);
            state.releases.set(releases);
        });
    }

    pub fn read<T>(this: &Gd<Self>, read: impl FnOnce(&Command) -> T) -> T {
        unbound::with(this, |state| read(&state.command.borrow()))
    }

    /// A command's data, with one field set to a script's value.
    pub fn set_field(game: &Game, data: &[u8], field: usize, value: &Variant) -> Result<Data, String> {
        let spec = &game.spec().command_fields[field];
        let mut values = game.read_command_data(data).map_err(|error| error.to_string())?;
        values[field] =
            convert::value(&spec.value_type, value).map_err(|problem| format!("\"{}\": {problem}", spec.name))?;
        Ok(game.write_command_data(&values))
    }

    fn assign(this: &Gd<Self>, assign: impl FnOnce(&mut Command)) {
        unbound::with(this, |state| {
            state.change(|command| {
                assign(command);
                Ok(())
            })
        });
    }
}

impl State {
    fn button(&self, action: &StringName) -> Result<Button, String> {
        let known = self.actions.iter().position(|name| name == action).and_then(Button::new);
        known.map_or_else(|| names::button(&self.game, action), Ok)
    }

    fn change(&self, change: impl FnOnce(&mut Command) -> Result<(), String>) {
        let refusal = || Err("an ability may not change its command".into());
        let changed = if self.is_writable { change(&mut self.command.borrow_mut()) } else { refusal() };
        changed.or_report("NetCommand");
    }
}
