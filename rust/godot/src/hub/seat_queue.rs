//! Quick play for a swarm: one request for each of its clients.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use tickwire_hub_client::protocol::Wish;
use tickwire_hub_client::{HubClient, Notice};
use tickwire_transport::{KeyPin, TransportError, UdpRoute};
use tickwire_wire::Token;

use super::{NetHub, describe};
use crate::session::Failure;

/// How many seats are asked for ahead of need. They lapse, so it is few.
const AHEAD: usize = 8;

pub struct SeatQueue {
    client: HubClient,
    wish: Wish,
    wanted: usize,
    asked: usize,
    taken: usize,
    routes: HashMap<String, UdpRoute>,
}

impl SeatQueue {
    pub fn new(hub: &NetHub, wanted: usize) -> Result<Self, Failure> {
        let (client, wish) = (HubClient::new(hub.address()?), hub.wish()?);
        Ok(Self { client, wish, wanted, asked: 0, taken: 0, routes: HashMap::new() })
    }

    /// The next seat, once the hub has given it.
    pub fn next(&mut self, now: Duration) -> Result<Option<(&UdpRoute, Token)>, String> {
        // The first client loads the level before any other may follow, which can take long.
        while self.asked < if self.taken == 0 { 1 } else { self.wanted.min(self.taken + AHEAD) } {
            self.client.quick_play(self.wish.clone());
            self.asked += 1;
        }
        let (server, ticket) = match self.client.poll(now) {
            Some(Notice::Seat(server, ticket)) => (server, ticket),
            Some(Notice::Failed(_, reason)) => return Err(reason),
            _ => return Ok(None),
        };
        self.taken += 1;
        let find = |address: &str| -> Result<UdpRoute, TransportError> {
            let pin = KeyPin::new(describe::key(&server.listing.key).parse().ok());
            UdpRoute::find(address, 0, self.client.address().bind, &pin)
        };
        let route = match self.routes.entry(server.address()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let route = find(new.key()).map_err(|error| error.to_string())?;
                new.insert(route)
            }
        };
        Ok(Some((route, ticket)))
    }
}
