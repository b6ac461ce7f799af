//! What quick play keeps between requests: the servers to avoid, and a swarm's queue for seats.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use tickwire_hub_protocol::limits::MAX_AVOIDED;
use tickwire_hub_protocol::{Key, Wish};
use tickwire_transport::{KeyPin, TransportError, UdpRoute};
use tickwire_wire::Token;

use crate::{HubAddress, HubClient, Notice};

/// The servers that quick play chose of late, and that could not be reached.
#[derive(Default)]
pub struct Unreachable(Vec<String>);

impl Unreachable {
    /// Adds one. The oldest gets another chance once the list is as long as a hub takes.
    pub fn add(&mut self, address: String) {
        if self.0.len() == MAX_AVOIDED {
            self.0.remove(0);
        }
        self.0.push(address);
    }

    /// Their addresses, for [`Wish::avoid`].
    pub fn addresses(&self) -> Vec<String> {
        self.0.clone()
    }
}

/// How many seats are asked for ahead of need. They lapse, so it is few.
const AHEAD: usize = 8;

/// Quick play for a swarm: one request for each of its clients.
pub struct SeatQueue {
    client: HubClient,
    wish: Wish,
    wanted: usize,
    asked: usize,
    taken: usize,
    routes: HashMap<String, UdpRoute>,
}

impl SeatQueue {
    /// A queue for so many seats, which asks nothing yet.
    pub fn new(address: HubAddress, wish: Wish, wanted: usize) -> Self {
        Self { client: HubClient::new(address), wish, wanted, asked: 0, taken: 0, routes: HashMap::new() }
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
            Some(Notice::Failed(_, denial)) => return Err(denial.sentence),
            _ => return Ok(None),
        };
        self.taken += 1;
        let find = |address: &str| -> Result<UdpRoute, TransportError> {
            let pin = KeyPin::read(server.listing.key.as_ref().map_or("", Key::as_str))?;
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
