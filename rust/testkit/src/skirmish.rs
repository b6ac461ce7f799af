//! The game that tests play: soldiers with four weapons and a dash, barricades, drones and a few messages.

use std::sync::{Arc, LazyLock};

use glam::Vec3;
use tickwire_rig::{Rig, sample_rig, sample_tree};
use tickwire_session::{Abilities, Ammo, BuiltInButtons, Discharge, EntityType, GameSpec, Rounds, Turn, Weapon};
use tickwire_sim::{Ballistics, MovementSettings, aim_direction};
use tickwire_wire::{
    Audience, Blend, Button, Command, EntityId, Field, Frequency, Identity, Message, MessageType, Route, Scale, Value,
    ValueType,
};

use crate::levels::block;

/// The entity type of every character.
pub const SOLDIER: u8 = 0;
/// An entity type that blocks movement and shots: 4 m wide, 2 m high and 0.4 m thick.
pub const BARRICADE: u8 = 1;
/// An entity type that is nothing but a place and [`CHARGE`].
pub const DRONE: u8 = 2;

/// A soldier's public field, from 100 down.
pub const HEALTH: usize = 0;
/// A soldier's detail field: the 30 rounds in the rifle.
pub const AMMO: usize = 1;
/// A soldier's detail field: the rounds that a reload draws from.
pub const RESERVE: usize = 2;
/// A soldier's detail field: the seconds until it may dash again.
pub const DASH_COOLDOWN: usize = 3;
/// A soldier's low-frequency text, which its owner may write.
pub const MOTTO: usize = 4;
/// A soldier's low-frequency number, which only the rules may write.
pub const SCORE: usize = 5;
/// A soldier's low-frequency detail text.
pub const ORDERS: usize = 6;
/// A drone's only field, from 0 to 1000, which ghosts blend.
pub const CHARGE: usize = 0;

/// The slot and index of an automatic hitscan weapon: ten shots a second, and a second to reload.
pub const RIFLE: u8 = 0;
/// The slot and index of a hitscan weapon that fires as fast as it is tapped, and spends nothing.
pub const PISTOL: u8 = 1;
/// The slot and index of the rocket launcher.
pub const ROCKET: u8 = 2;
/// The slot and index of a bouncing grenade with a fuse of two seconds.
pub const GRENADE: u8 = 3;

/// The effect of a dash.
pub const WHOOSH: u8 = 0;

/// A message that is passed on to the other players: a text, and a list of places. Five a second.
pub const CHAT: usize = 0;
/// A message to the rules alone: a number from 0 to 9.
pub const VOTE: usize = 1;
/// A message from the rules alone: a text.
pub const NOTICE: usize = 2;
/// A message that may be lost, either way: up to 200 raw bytes.
pub const RAW: usize = 3;

static RIG: LazyLock<Arc<Rig>> = LazyLock::new(|| Arc::new(sample_rig()));

/// The game's description.
pub fn spec() -> GameSpec {
    let barricade = Arc::new(block([-2.0, 0.0, -0.2], [2.0, 2.0, 0.2]));
    let charge = Field::new("charge", ValueType::Float(Scale { min: 0.0, max: 1000.0, precision: 0.01 }));
    GameSpec {
        name: "skirmish".into(),
        types: vec![
            soldier(),
            EntityType { name: "barricade".into(), solid: Some(barricade), ..EntityType::default() },
            EntityType {
                name: "drone".into(),
                fields: vec![Field { blend: Blend::Linear, ..charge }],
                ..EntityType::default()
            },
        ],
        actions: vec!["dash".into()],
        command_fields: vec![Field { default: Value::Int(12), ..Field::new("dash_speed", int(20)) }],
        messages: messages(),
        ..GameSpec::default()
    }
}

/// The same game with a graph of every kind of node, on its soldiers and its drones.
pub fn spec_with_tree() -> GameSpec {
    static TREE: LazyLock<Arc<Rig>> = LazyLock::new(|| Arc::new(Rig::new(&sample_tree()).expect("it is valid")));
    let mut spec = spec();
    [SOLDIER, DRONE].into_iter().for_each(|kind| spec.types[usize::from(kind)].rig = Some(TREE.clone()));
    spec
}

fn int(max: i64) -> ValueType {
    ValueType::Int { min: 0, max }
}

fn soldier() -> EntityType {
    let full = |name, max| Field { default: Value::Int(max), ..Field::new(name, int(max)) };
    let detail = |field| Field { audience: Audience::Detail, ..field };
    let low = |name, value_type| Field { frequency: Frequency::Low, ..Field::new(name, value_type) };
    let cooldown = Field::new("dash_cooldown", ValueType::Float(Scale { min: 0.0, max: 10.0, precision: 0.1 }));
    let text = ValueType::Text { max_bytes: 32 };
    let weapon = |name, slot, interval| Weapon { slot: Some(slot), ..Weapon::new(name, interval) };
    let grenade = Ballistics { speed: 12.0, gravity: 20.0, bounce: 0.5, fuse: 2.0, ..Ballistics::default() };
    EntityType {
        name: "soldier".into(),
        fields: vec![
            full("health", 100),
            detail(full("ammo", 30)),
            detail(full("reserve", 9000)),
            detail(Field { counts_down: true, ..cooldown }),
            Field { owner_writes: true, ..low("motto", text.clone()) },
            low("score", int(1000)),
            detail(low("orders", text)),
        ],
        movement: Some(MovementSettings::default()),
        rig: Some(RIG.clone()),
        weapons: vec![
            Weapon {
                automatic: true,
                ammo: Some(Ammo {
                    magazine: Rounds::Field(AMMO),
                    reserve: Some(Rounds::Field(RESERVE)),
                    reload_seconds: Some(1.0),
                    reloads_singly: false,
                }),
                fire_gesture: Some(0),
                reload_gesture: Some(1),
                ..weapon("rifle", RIFLE, 0.1)
            },
            weapon("pistol", PISTOL, 0.0),
            Weapon { projectile: Some(Ballistics::default().into()), ..weapon("rocket", ROCKET, 0.2) },
            Weapon { projectile: Some(grenade.into()), ..weapon("grenade", GRENADE, 0.5) },
        ],
        effects: vec!["whoosh".into()],
        abilities: vec!["dash".into()],
        ..EntityType::default()
    }
}

fn messages() -> Vec<MessageType> {
    let message = |name: &str, body, route, max_per_second| MessageType {
        name: name.into(),
        body,
        route,
        reliable: true,
        max_per_second,
        records_private: false,
    };
    let text = || ValueType::Text { max_bytes: 64 };
    let place = ValueType::Vector(Scale { min: -64.0, max: 64.0, precision: 0.25 });
    let places = ValueType::List { item: Box::new(place), max: 4 };
    let chat = ValueType::Record(vec![Field::new("text", text()), Field::new("places", places)]);
    vec![
        message("chat", chat, Route::PassedOn, 5.0),
        message("vote", int(9), Route::ToServer, 5.0),
        message("notice", text(), Route::ToClients, 5.0),
        MessageType { reliable: false, ..message("raw", ValueType::Bytes { max: 200 }, Route::Both, 100.0) },
    ]
}

/// A [`CHAT`] message.
pub fn chat(text: &str, places: &[Vec3]) -> Message {
    let places = places.iter().map(|&place| Value::Vector(place)).collect();
    Message { kind: CHAT, body: Value::List([Value::Text(text.into()), Value::List(places)].into()) }
}

/// A [`NOTICE`] message.
pub fn notice(text: &str) -> Message {
    Message { kind: NOTICE, body: Value::Text(text.into()) }
}

/// The button that dashes.
pub fn dash_button() -> Button {
    Button::new(Button::BUILT_IN.len()).expect("a game may have a button of its own")
}

/// The game's one ability: a push along the aim, at the speed that the command asks for, once a second.
#[derive(Debug, Default)]
pub struct Dash {
    /// Breaks the ability on purpose: its cooldown then depends on state that is not predicted.
    pub is_flaky: bool,
    /// The fields that check mode has named.
    pub mismatches: Vec<String>,
    /// When set, collects every command that the ability runs for.
    pub commands: Option<Vec<(EntityId, Command)>>,
    /// When set, a press of the button does this in place of a dash.
    pub instead: Option<fn(&mut Turn)>,
    dashes: u32,
}

impl Abilities for Dash {
    fn run(&mut self, _: usize, turn: &mut Turn) {
        if let Some(commands) = &mut self.commands {
            commands.push((turn.identity().id, turn.command().clone()));
        }
        if turn.rigid_body().is_some() {
            return crate::garage::drive(turn);
        }
        if let Some(instead) = self.instead.filter(|_| turn.command().pressed.has(dash_button())) {
            return instead(turn);
        }
        if !turn.command().pressed.has(dash_button()) || turn.field(DASH_COOLDOWN) != Some(Value::Float(0.0)) {
            return;
        }
        let data = turn.game().read_command_data(&turn.command().data).expect("the server checks command data");
        let Value::Int(speed) = data[0] else { unreachable!("the speed is a whole number") };
        self.dashes += 1;
        let cooldown = if self.is_flaky { 1 + self.dashes % 2 } else { 1 };
        turn.set_field(DASH_COOLDOWN, &Value::Float(cooldown as f64)).expect("the cooldown is a fraction");
        turn.push(aim_direction(turn.command().aim.yaw(), 0.0) * speed as f32);
        turn.emit(WHOOSH, turn.body().position);
    }

    fn fire(&mut self, shot: &mut Discharge, turn: &mut Turn) {
        crate::armoury::ricochet(shot, turn);
    }

    fn report_mismatch(&mut self, _: Identity, _: usize, field: &str) {
        self.mismatches.push(field.into());
    }
}
