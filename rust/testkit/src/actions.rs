//! What players and rules do in a test, and what a test asks afterwards, in the game's words.

use std::time::Duration;

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientEvent, ClientStats, Fault, Input};
use tickwire_sim::{BotMode, Placement, aim_angles};
use tickwire_wire::{BitWriter, Button, EntityId, ToServer, Value};

use crate::{Match, Player};

/// How far above its feet a standing soldier's chest is.
const CHEST: f32 = 1.3;

impl Match {
    /// Adds bots, and returns their ids.
    pub fn add_bots(&mut self, count: usize, mode: BotMode) -> Vec<EntityId> {
        let add = |index| self.server().add_bot(&format!("Bot {index}"), mode).expect("there is room for a bot");
        let bots = (0..count).map(add).collect();
        self.tick();
        bots
    }

    /// Spawns an entity that nobody owns.
    pub fn spawn(&mut self, kind: u8, at: Vec3) -> EntityId {
        self.server().spawn(kind, None, Placement::new(at, 0.0)).expect("there is room for an entity").id
    }

    /// Teleports a player, facing -Z, and waits until it stands there on every screen.
    pub fn place(&mut self, player: Player, at: Vec3) {
        self.teleport(self.id(player), at + Vec3::Y * 0.01);
        self.settle();
    }

    /// Teleports an entity, facing -Z.
    pub fn teleport(&mut self, id: EntityId, to: Vec3) {
        self.server().entity_mut(id).expect("the entity exists").teleport(Placement::new(to, 0.0));
    }

    /// Has the rules add to a player's velocity.
    pub fn shove(&mut self, player: Player, impulse: Vec3) {
        self.server().entity_mut(self.id(player)).expect("the player has a character").push(impulse);
    }

    /// Has the rules set a field.
    pub fn set_field(&mut self, id: EntityId, field: usize, value: Value) {
        let game = self.server().game().clone();
        let set = self.server().entity_mut(id).expect("the entity exists").set_field(&game, field, &value);
        set.expect("the value has the field's type");
    }

    /// A player's controls.
    pub fn input(&mut self, player: Player) -> &mut Input {
        self.client(player).input()
    }

    /// Holds a direction, with x to the right and y forward, and then lets go.
    pub fn walk(&mut self, player: Player, direction: Vec2, duration: Duration) {
        self.input(player).set_direction(direction);
        self.run(duration);
        self.input(player).set_direction(Vec2::ZERO);
    }

    /// Sets a player running right and left for good, a second each way, and lets time pass.
    pub fn strafe(&mut self, player: Player, duration: Duration) {
        let start = self.now();
        self.script(player, move |client, now| {
            let is_right = (now - start).as_secs().is_multiple_of(2);
            client.input().set_direction(if is_right { Vec2::X } else { Vec2::NEG_X });
        });
        self.run(duration);
    }

    /// Presses and releases a button between two frames.
    pub fn tap(&mut self, player: Player, button: Button) {
        self.input(player).set_button(button, true);
        self.input(player).set_button(button, false);
    }

    /// Holds a button, and then lets go.
    pub fn hold(&mut self, player: Player, button: Button, duration: Duration) {
        self.input(player).set_button(button, true);
        self.run(duration);
        self.input(player).set_button(button, false);
    }

    /// Asks for a weapon slot.
    pub fn wield(&mut self, player: Player, slot: u8) {
        self.input(player).set_weapon_slot(slot);
    }

    /// Where a player's eye is drawn.
    pub fn eye(&mut self, player: Player) -> Vec3 {
        let client = self.client(player);
        client.steered().and_then(|id| client.view(id)).expect("the player has a view").eye(client.game())
    }

    /// Aims at a point.
    pub fn aim_at(&mut self, player: Player, point: Vec3) {
        let (yaw, pitch) = aim_angles(point - self.eye(player));
        self.input(player).set_aim(yaw, pitch);
    }

    /// Taps fire at a point.
    pub fn fire_at(&mut self, player: Player, point: Vec3) {
        self.aim_at(player, point);
        self.tap(player, Button::FIRE);
    }

    /// Taps fire at another player's chest, where the shooter's screen shows it.
    pub fn fire_at_drawn(&mut self, shooter: Player, target: Player) {
        let chest = self.drawn(shooter, self.id(target)) + Vec3::Y * CHEST;
        self.fire_at(shooter, chest);
    }

    /// The bytes of a message to the server, for a test to forge.
    pub fn encode(&self, message: &ToServer) -> Vec<u8> {
        let mut out = BitWriter::default();
        message.write(self.server().game().schema(), &mut out);
        out.finish().to_vec()
    }

    /// Where the server has an entity.
    pub fn position_of(&self, id: EntityId) -> Vec3 {
        self.server().entity(id).expect("the entity exists").body().position
    }

    /// Where the server has a player.
    pub fn position(&self, player: Player) -> Vec3 {
        self.position_of(self.id(player))
    }

    /// Where a player's screen shows an entity.
    #[track_caller]
    pub fn drawn(&self, viewer: Player, id: EntityId) -> Vec3 {
        self[viewer].joined.client.view(id).expect("the entity is on screen").placement.position
    }

    /// The server's value of a field.
    pub fn field(&self, id: EntityId, field: usize) -> Value {
        let server = self.server();
        server.entity(id).expect("the entity exists").field(server.game(), field)
    }

    /// The value of a field on a player's screen.
    #[track_caller]
    pub fn shown_field(&self, viewer: Player, id: EntityId, field: usize) -> Value {
        self[viewer].joined.client.field(id, field).expect("the entity is on screen")
    }

    /// What a player's client has measured.
    pub fn stats(&self, player: Player) -> ClientStats {
        self[player].joined.client.stats().clone()
    }

    /// How many of a player's events pass a test.
    pub fn count(&self, player: Player, is_wanted: impl Fn(&ClientEvent) -> bool) -> usize {
        self[player].events.iter().filter(|event| is_wanted(event)).count()
    }

    /// How many hitscan shots the server has scored on a player.
    pub fn hits_on(&self, target: Player) -> usize {
        self.hosting.rules.shots().iter().filter(|shot| shot.contact.target == Some(self.id(target))).count()
    }

    /// How many packets the server has dropped for one fault.
    pub fn faults(&self, fault: Fault) -> u64 {
        self.server().stats().faults[fault as usize]
    }
}
