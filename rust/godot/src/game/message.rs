//! The resource that describes one kind of message.

use godot::prelude::*;
use tickwire_wire::{MessageType, Route};

use super::field::NetField;
use super::{choice, entries, untyped};

/// One kind of message between players and the rules, such as chat or a vote.
///
/// Send it with [method NetSession.send_message] or [method NetRules.send_message], as a dictionary of its fields. A
/// missing key takes the field's default. The server drops a message of the wrong shape, direction or rate before any
/// script sees it.
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct NetMessage {
    /// What scripts call it.
    #[export]
    #[var(set)]
    message_name: StringName,
    /// The keys of its dictionary, at most 48.
    #[export]
    fields: Array<Option<Gd<NetField>>>,
    /// Who may send it, and where it goes: one of the [code]ROUTE_[/code] constants.
    #[export]
    #[var(hint = ENUM, hint_string = "To Server,To Clients,Both,Passed On")]
    route: i32,
    /// Whether it arrives once and in order. If not, it may be lost, and must fit in one packet.
    #[export]
    #[init(val = true)]
    reliable: bool,
    /// How many of it one player may send in a second. The rules have no limit.
    #[export(range = (0.1, 256.0, 0.1))]
    #[init(val = 10.0)]
    max_per_second: f32,
    /// Whether recordings hold it when the rules send it to one player. Anyone who has the file can then read it.
    #[export]
    record_private: bool,
    base: Base<Resource>,
}

#[godot_api]
impl NetMessage {
    /// From a player to the rules.
    #[constant]
    const ROUTE_TO_SERVER: i32 = 0;
    /// From the rules to players.
    #[constant]
    const ROUTE_TO_CLIENTS: i32 = 1;
    /// From a player to the rules, or from the rules to players.
    #[constant]
    const ROUTE_BOTH: i32 = 2;
    /// As [constant ROUTE_BOTH], and what a player sends also reaches the other players.
    #[constant]
    const ROUTE_PASSED_ON: i32 = 3;

    /// Sets [member message_name].
    #[func]
    fn set_message_name(&mut self, message_name: StringName) {
        let old = std::mem::replace(&mut self.message_name, message_name.clone());
        super::follow_name(&mut self.base_mut(), &old, &message_name);
    }
}

#[godot_api]
impl IResource for NetMessage {
    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        property == "fields" && untyped::assign_array(&mut self.fields, &value)
    }
}

impl NetMessage {
    pub(super) fn bake(&self) -> Result<MessageType, String> {
        let name = self.message_name.to_string();
        let blame = |fault| format!("message \"{name}\": {fault}");
        let body =
            entries(&self.fields, "fields").and_then(|fields| NetField::bake_record(&fields, 0)).map_err(blame)?;
        let routes = [Route::ToServer, Route::ToClients, Route::Both, Route::PassedOn];
        let route = choice("route", self.route, "ROUTE", &routes).map_err(blame)?;
        let (reliable, max_per_second) = (self.reliable, self.max_per_second);
        let records_private = self.record_private;
        Ok(MessageType { name, body, route, reliable, max_per_second, records_private })
    }
}
