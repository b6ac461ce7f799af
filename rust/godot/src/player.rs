//! A member of the roster, as scripts see it.

use std::rc::Rc;

use godot::prelude::*;
use tickwire_session::{PING_FIELD, TEAM_FIELD};
use tickwire_wire::{EntityId, PlayerInfo};

use crate::fields::Fields;

/// A human or a bot in the match.
///
/// The rules and each [NetSession] have their own copy. A player keeps one object for as long as it stays.
///
/// The game's [member NetGame.player_fields] read and write as properties: `player.score += 1`. They outlast the
/// player's characters, each level and a lost connection.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetPlayer {
    /// The player's id, which its character shares. A human's is also its peer id, and the host's is 1.
    #[var(no_set)]
    id: i64,
    /// The name that the player chose, without control characters. Show it as plain text.
    #[var(no_set)]
    name: GString,
    /// Whether this is a bot. A human whose character the AI drives is not one.
    #[var(no_set)]
    is_bot: bool,
    /// For the rules: where a human joined from, as a ban remembers it. It is an IP address, `steam:ID`, or a relay's
    /// label for an address. It is empty on clients, for bots and for the host.
    #[var(no_set)]
    origin: GString,
    /// The player's side, from 1 to 255, or 0 for none. Every client gets it. When the rules set it, and whenever the
    /// player gets a character, it becomes that character's [member NetEntity.team].
    #[var(get = get_team, set = set_team)]
    team: PhantomVar<i64>,
    /// The player's round trip in milliseconds, as the server measures it, to within a tenth or 4 ms. It is renewed
    /// every few seconds, and is 0 for a bot.
    #[var(no_set, get = get_ping_ms)]
    ping_ms: PhantomVar<i64>,
    pub fields: Rc<Fields>,
    base: Base<RefCounted>,
}

#[godot_api]
impl IRefCounted for NetPlayer {
    fn on_get(&self, property: StringName) -> Option<Variant> {
        Some(self.fields.get(self.own_field(&property)?, "NetPlayer"))
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        self.own_field(&property).map(|field| self.fields.set(field, &value, "NetPlayer")).is_some()
    }
}

#[godot_api]
impl NetPlayer {
    /// One of its fields has a new value, or [member team] or [member ping_ms] has. The rules hear of it at the end of
    /// the tick, also when the player has set an owner-written field.
    #[signal]
    fn field_changed(name: StringName, value: Variant);

    /// Calls a function with the value of a field, of [member team] or of [member ping_ms]: once now, and again
    /// whenever it changes.
    #[func(gd_self)]
    fn watch_field(this: Gd<Self>, name: StringName, callback: Callable) {
        let fields = this.bind().fields.clone();
        fields.watch(name, callback, "NetPlayer.watch_field");
    }

    #[func]
    fn get_team(&self) -> i64 {
        self.fields.get(TEAM_FIELD, "NetPlayer.team").try_to().unwrap_or(0)
    }

    #[func]
    fn set_team(&self, team: i64) {
        match team {
            0..=255 => self.fields.set(TEAM_FIELD, &team.to_variant(), "NetPlayer"),
            _ => godot_error!("NetPlayer: the team is {team}, but must be from 0 to 255"),
        }
    }

    #[func]
    fn get_ping_ms(&self) -> i64 {
        self.fields.get(PING_FIELD, "NetPlayer.ping_ms").try_to().unwrap_or(0)
    }
}

impl NetPlayer {
    pub fn create(info: &PlayerInfo, origin: &str, fields: Rc<Fields>) -> Gd<Self> {
        Gd::from_init_fn(|base| Self {
            id: info.id.0.into(),
            name: GString::from(&info.name),
            is_bot: info.id.is_bot(),
            origin: origin.into(),
            team: PhantomVar::default(),
            ping_ms: PhantomVar::default(),
            fields,
            base,
        })
    }

    /// One of the game's own fields, which follow those that are built in.
    fn own_field(&self, property: &StringName) -> Option<usize> {
        self.fields.find(property).filter(|&field| field > PING_FIELD)
    }

    pub fn id_of(player: &Gd<Self>) -> EntityId {
        EntityId(player.bind().id as u32)
    }

    /// The id of a player that a script had to give.
    pub fn required(player: Option<Gd<Self>>) -> Result<EntityId, String> {
        player.as_ref().map(Self::id_of).ok_or_else(|| "the player is null".into())
    }
}
