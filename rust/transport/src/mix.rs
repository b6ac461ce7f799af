//! The host's mix: one transport made of several.

use std::collections::HashMap;
use std::time::Duration;

use tickwire_wire::{Channel, ConnectionId, Handshake};

use crate::{Event, Link, ServerInfo, Traffic, Transport};

/// Gives the connections of all its parts ids of its own, and polls the parts in turn.
#[derive(Default)]
pub struct Mix {
    parts: Vec<Box<dyn Transport>>,
    /// Which parts have run out in this round of polling. Asking one again may cost a system call.
    spent: Vec<bool>,
    next_part: usize,
    routes: Routes,
    link: Option<Link>,
    info: Option<ServerInfo>,
}

/// A part's index, and its own id for a connection.
type Route = (usize, ConnectionId);

#[derive(Default)]
struct Routes {
    by_id: HashMap<ConnectionId, Route>,
    ids: HashMap<Route, ConnectionId>,
    ids_made: u64,
}

impl Routes {
    fn id_of(&mut self, route: Route) -> ConnectionId {
        *self.ids.entry(route).or_insert_with(|| {
            self.ids_made += 1;
            self.by_id.insert(ConnectionId(self.ids_made), route);
            ConnectionId(self.ids_made)
        })
    }

    fn remove(&mut self, id: ConnectionId) -> Option<Route> {
        let route = self.by_id.remove(&id)?;
        self.ids.remove(&route);
        Some(route)
    }

    fn rename<'a>(&mut self, part: usize, event: Event<'a>) -> Event<'a> {
        match event {
            Event::Connected(inner) => Event::Connected(self.id_of((part, inner))),
            Event::Packet { from, channel, bytes, at } => {
                Event::Packet { from: self.id_of((part, from)), channel, bytes, at }
            }
            Event::Disconnected(inner, loss) => {
                let id = self.id_of((part, inner));
                self.remove(id);
                Event::Disconnected(id, loss)
            }
        }
    }
}

impl Mix {
    /// Adds a part. It takes on the link and the advertisement that the mix was last given.
    pub fn add(&mut self, mut part: Box<dyn Transport>) {
        if let Some(link) = self.link {
            part.set_link(link);
        }
        if let Some(info) = &self.info {
            part.advertise(info);
        }
        self.parts.push(part);
        self.spent.push(false);
    }

    /// Gives up its parts.
    pub fn into_parts(self) -> Vec<Box<dyn Transport>> {
        self.parts
    }
}

impl Transport for Mix {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        let (first, count) = (self.next_part, self.parts.len());
        let (served, waiting) = self.parts.split_at_mut(first);
        let (spent, mut turns) = (&mut self.spent, waiting.iter_mut().chain(served).zip((first..count).chain(0..)));
        let found = turns.find_map(|(part, index)| {
            let event = if spent[index] { None } else { part.poll(now) };
            spent[index] = event.is_none();
            Some((index, event?))
        });
        let Some((part, event)) = found else {
            spent.fill(false);
            return None;
        };
        self.next_part = (part + 1) % count;
        Some(self.routes.rename(part, event))
    }

    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        if let Some(&(part, inner)) = self.routes.by_id.get(&to) {
            self.parts[part].send(now, inner, channel, bytes);
        }
    }

    fn flush(&mut self, now: Duration) {
        self.parts.iter_mut().for_each(|part| part.flush(now));
    }

    fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        if let Some((part, inner)) = self.routes.remove(connection) {
            self.parts[part].disconnect(now, inner);
        }
    }

    fn set_link(&mut self, link: Link) {
        self.link = Some(link);
        self.parts.iter_mut().for_each(|part| part.set_link(link));
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        let &(part, inner) = self.routes.by_id.get(&connection)?;
        self.parts[part].traffic(inner)
    }

    fn total_traffic(&self) -> Traffic {
        self.parts.iter().fold(Traffic::default(), |sum, part| sum + part.total_traffic())
    }

    fn handshake(&self, connection: ConnectionId) -> Option<Handshake> {
        let &(part, inner) = self.routes.by_id.get(&connection)?;
        self.parts[part].handshake(inner)
    }

    fn origin(&self, connection: ConnectionId) -> Option<String> {
        let &(part, inner) = self.routes.by_id.get(&connection)?;
        self.parts[part].origin(inner)
    }

    fn advertise(&mut self, info: &ServerInfo) {
        self.info = Some(info.clone());
        self.parts.iter_mut().for_each(|part| part.advertise(info));
    }
}
