//! Reads keyboard, mouse and gamepad through Godot's InputMap.

use godot::classes::{
    Input, InputEvent, InputEventJoypadButton, InputEventJoypadMotion, InputEventKey, InputEventMouseButton, InputMap,
};
use godot::global::{JoyAxis, JoyButton, Key, MouseButton};
use godot::obj::NewGd;
use godot::prelude::*;
use tickwire_session::Game;
use tickwire_wire::Button;

const MOVE: [&str; 4] = ["move_left", "move_right", "move_back", "move_forward"];
const LOOK: [&str; 4] = ["look_right", "look_left", "look_down", "look_up"];
const SLOT_ACTIONS: i32 = 9;
/// The InputMap's number for "any device". A new event has 0, which only the first gamepad matches.
const ALL_DEVICES: i32 = -1;

#[derive(Clone, Copy)]
enum Control {
    Key(Key),
    Mouse(MouseButton),
    Pad(JoyButton),
    Axis(JoyAxis, f32),
}

/// What an action gets if the project does not define it.
fn usual_controls(action: &str) -> Vec<Control> {
    use Control::{Axis, Mouse, Pad};
    match action {
        "move_left" => vec![Control::Key(Key::A), Axis(JoyAxis::LEFT_X, -1.0)],
        "move_right" => vec![Control::Key(Key::D), Axis(JoyAxis::LEFT_X, 1.0)],
        "move_forward" => vec![Control::Key(Key::W), Axis(JoyAxis::LEFT_Y, -1.0)],
        "move_back" => vec![Control::Key(Key::S), Axis(JoyAxis::LEFT_Y, 1.0)],
        "look_left" => vec![Axis(JoyAxis::RIGHT_X, -1.0)],
        "look_right" => vec![Axis(JoyAxis::RIGHT_X, 1.0)],
        "look_up" => vec![Axis(JoyAxis::RIGHT_Y, -1.0)],
        "look_down" => vec![Axis(JoyAxis::RIGHT_Y, 1.0)],
        "fire" => vec![Mouse(MouseButton::LEFT), Axis(JoyAxis::TRIGGER_RIGHT, 1.0)],
        "alt_fire" => vec![Mouse(MouseButton::RIGHT), Axis(JoyAxis::TRIGGER_LEFT, 1.0)],
        "jump" => vec![Control::Key(Key::SPACE), Pad(JoyButton::A)],
        "crouch" => vec![Control::Key(Key::CTRL), Pad(JoyButton::B)],
        "reload" => vec![Control::Key(Key::R), Pad(JoyButton::X)],
        _ => {
            let digit = action.strip_prefix("weapon_").and_then(|digit| digit.parse::<i32>().ok());
            digit.and_then(|digit| Key::try_from_ord(Key::KEY_0.ord() + digit)).map(Control::Key).into_iter().collect()
        }
    }
}

fn event_for(control: Control) -> Gd<InputEvent> {
    fn made<T: Inherits<InputEvent> + NewGd>(set: impl FnOnce(&mut Gd<T>)) -> Gd<InputEvent> {
        let mut event = T::new_gd();
        set(&mut event);
        let mut event = event.upcast::<InputEvent>();
        event.set_device(ALL_DEVICES);
        event
    }
    match control {
        Control::Key(key) => made::<InputEventKey>(|event| event.set_physical_keycode(key)),
        Control::Mouse(button) => made::<InputEventMouseButton>(|event| event.set_button_index(button)),
        Control::Pad(button) => made::<InputEventJoypadButton>(|event| event.set_button_index(button)),
        Control::Axis(axis, way) => made::<InputEventJoypadMotion>(|event| {
            event.set_axis(axis);
            event.set_axis_value(way);
        }),
    }
}

/// What an action does when it goes down or up.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Button(Button, bool),
    Slot(u8),
}

/// How an action stood when it was last read.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Up,
    Down,
    /// It went down while the game was not listening, as a click on a menu does, and counts as up until it is let go.
    Ignored,
}

/// The InputMap's actions for one game.
pub(super) struct Devices {
    movement: [StringName; 4],
    look: [StringName; 4],
    /// Each action, what its press does, and how it stands.
    actions: Vec<(StringName, Change, State)>,
}

impl Devices {
    pub fn new(game: &Game, action_map: &Dictionary<StringName, StringName>) -> Self {
        let bind = |name: &str| {
            let (action, mut map) = (action_map.get(name).unwrap_or_else(|| name.into()), InputMap::singleton());
            if !map.has_action(&action) {
                map.add_action(&action);
                usual_controls(name).into_iter().for_each(|control| map.action_add_event(&action, &event_for(control)));
            }
            action
        };
        let buttons = game
            .actions()
            .zip((0..).map_while(Button::new))
            .map(|(name, button)| (bind(name), Change::Button(button, true), State::Up));
        let slots =
            (0..SLOT_ACTIONS).map(|slot| (bind(&format!("weapon_{}", slot + 1)), Change::Slot(slot as u8), State::Up));
        let mut devices =
            Self { movement: MOVE.map(bind), look: LOOK.map(bind), actions: buttons.chain(slots).collect() };
        devices.ignore_held();
        devices
    }

    /// Has what went down since the last reading count as no press. Call it as input resumes.
    pub fn ignore_held(&mut self) {
        let input = Input::singleton();
        for (action, _, state) in self.actions.iter_mut().filter(|(.., state)| *state != State::Down) {
            *state = if input.is_action_pressed(&*action) { State::Ignored } else { State::Up };
        }
    }

    /// With x to the right and y forward.
    pub fn movement(&self) -> Vector2 {
        stick(&self.movement)
    }

    /// With x for yaw and y for pitch.
    pub fn look(&self) -> Vector2 {
        stick(&self.look)
    }

    /// Tells `apply` of each action that has changed. While not `enabled`, all count as up.
    pub fn poll(&mut self, enabled: bool, mut apply: impl FnMut(Change)) {
        let input = Input::singleton();
        for (action, change, state) in &mut self.actions {
            let was_down = *state == State::Down;
            *state = match input.is_action_pressed(&*action) {
                false => State::Up,
                true if enabled && *state != State::Ignored => State::Down,
                true => State::Ignored,
            };
            let is_down = *state == State::Down;
            match (was_down != is_down, *change) {
                (true, Change::Button(button, _)) => apply(Change::Button(button, is_down)),
                (true, slot) if is_down => apply(slot),
                _ => {}
            }
        }
    }
}

fn stick([negative_x, positive_x, negative_y, positive_y]: &[StringName; 4]) -> Vector2 {
    Input::singleton().get_vector(negative_x, positive_x, negative_y, positive_y)
}
