//! The hub's data as dictionaries. Strangers wrote it, so all of its text is made printable.

use std::net::SocketAddr;

use godot::prelude::*;
use tickwire_hub_client::protocol::limits::MAX_NAME_BYTES;
use tickwire_hub_client::protocol::{Key, ListedServer, Member, MemberId, Room};
use tickwire_wire::{MAX_PLAYER_NAME_CHARS, MAX_SERVER_NAME_CHARS, printable, visible_name};

pub fn text(text: &str) -> GString {
    GString::from(&printable(text, MAX_NAME_BYTES))
}

pub fn key(key: &Option<Key>) -> &str {
    key.as_ref().map_or("", Key::as_str)
}

pub fn server(server: &ListedServer, own_version: &str) -> VarDictionary {
    let (listing, mut tags, mut keys) = (&server.listing, VarDictionary::new(), VarDictionary::new());
    listing.tags.iter().for_each(|(name, value)| tags.set(&text(name), &text(value)));
    let websocket = listing.websocket_port.map(|port| format!("ws://{}", SocketAddr::new(server.host, port)));
    keys.set("address", server.address().as_str());
    keys.set("name", visible_name(&listing.name, MAX_SERVER_NAME_CHARS).unwrap_or_else(|| server.address()).as_str());
    keys.set("level", &text(&listing.level));
    keys.set("players", listing.players);
    keys.set("bots", listing.bots);
    keys.set("max_players", listing.max_players);
    keys.set("dedicated", listing.dedicated);
    keys.set("compatible", listing.version == own_version);
    keys.set("has_password", listing.has_password);
    keys.set("free_seats", listing.free_seats);
    keys.set("key", key(&listing.key));
    keys.set("tags", &tags.to_variant());
    keys.set("websocket_address", websocket.unwrap_or_default().as_str());
    keys
}

pub fn members((room, you): (&Room, MemberId)) -> Array<VarDictionary> {
    let row = |member: &Member| {
        let mut keys = VarDictionary::new();
        keys.set("id", member.id.0 as i64);
        let name = visible_name(&member.name, MAX_PLAYER_NAME_CHARS);
        keys.set("name", name.unwrap_or_else(|| format!("Player {}", member.id.0)).as_str());
        keys.set("is_host", member.id == room.host);
        keys.set("is_local", member.id == you);
        keys.set("is_connected", member.connected);
        keys
    };
    room.members.iter().map(row).collect()
}
