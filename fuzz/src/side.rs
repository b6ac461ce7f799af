//! A side channel in memory, which one player may enter.

use std::sync::Arc;

use tickwire_transport::{Entrances, Link, Passes, Service, SideDoor, SideListener};
use tickwire_wire::{EntityId, Token};

pub const PLAYER: EntityId = EntityId(2);
pub const TOKEN: Token = Token([2; 16]);

pub struct Side {
    pub listener: SideListener,
    pub passes: Passes,
    pub door: SideDoor,
}

impl Side {
    pub fn open(service: Service) -> Self {
        let mut entrances = Entrances::default();
        let dial = Arc::new(entrances.open_loopback(1));
        let (listener, mut passes) = SideListener::new(std::mem::take(entrances.of(service)), 75);
        passes.grant([(PLAYER, TOKEN)]);
        Self { listener, passes, door: SideDoor { dial, service, port: 0, token: TOKEN, link: Link::PERFECT } }
    }
}
