//! Steam's records as the dictionaries that scripts read.

use godot::prelude::*;
use tickwire_steam::ListedServer;
use tickwire_steam::api::Person;
use tickwire_wire::PROTOCOL_VERSION;

pub fn server(server: &ListedServer) -> VarDictionary {
    let mut keys = VarDictionary::new();
    keys.set("address", server.id.to_string().as_str());
    keys.set("name", server.name.as_str());
    keys.set("level", server.level.as_str());
    keys.set("players", server.players);
    keys.set("bots", server.bots);
    keys.set("max_players", server.max_players);
    keys.set("dedicated", true);
    keys.set("has_password", server.has_password);
    keys.set("ping_ms", server.ping.as_secs_f64() * 1000.0);
    keys.set("compatible", server.version == PROTOCOL_VERSION.to_string());
    keys
}

pub fn person(person: &Person) -> VarDictionary {
    let mut keys = VarDictionary::new();
    keys.set("id", person.id.0.cast_signed());
    keys.set("name", person.name.as_str());
    keys
}
