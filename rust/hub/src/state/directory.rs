//! The servers of each game.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::time::Duration;

use tickwire_hub_protocol::limits::{PAGE_SIZE, SILENCE};
use tickwire_hub_protocol::{ListedServer, Page};

use super::{Game, PeerId};

pub struct Entry {
    pub server: ListedServer,
    renewed: Duration,
    /// Seats that the server has been asked for, and has yet to answer about.
    pub asked: u16,
    /// Quick play passes it by until then.
    pub shunned_until: Duration,
}

impl Entry {
    pub fn open_seats(&self) -> u16 {
        self.server.listing.free_seats.saturating_sub(self.asked)
    }
}

#[derive(Default)]
pub struct Directory(HashMap<Game, BTreeMap<PeerId, Entry>>);

impl Directory {
    /// Adds or renews a listing, and tells whether it is new.
    pub fn list(&mut self, now: Duration, game: &Game, peer: PeerId, server: ListedServer) -> bool {
        let servers = self.0.entry(game.clone()).or_default();
        let (asked, shunned_until) = servers.get(&peer).map(|old| (old.asked, old.shunned_until)).unwrap_or_default();
        servers.insert(peer, Entry { server, renewed: now, asked, shunned_until }).is_none()
    }

    pub fn remove(&mut self, game: &str, peer: PeerId) {
        if let Some(servers) = self.0.get_mut(game) {
            servers.remove(&peer);
        }
    }

    pub fn expire(&mut self, now: Duration) {
        self.0.retain(|_, servers| {
            servers.retain(|_, entry| now < entry.renewed + SILENCE);
            !servers.is_empty()
        });
    }

    pub fn entry(&mut self, game: &str, peer: PeerId) -> Option<&mut Entry> {
        self.0.get_mut(game)?.get_mut(&peer)
    }

    pub fn of(&mut self, game: &str) -> impl Iterator<Item = (&PeerId, &mut Entry)> {
        self.0.get_mut(game).into_iter().flatten()
    }

    pub fn page(&self, game: &str, after: Option<u64>) -> Page {
        let start = after.map_or(Bound::Unbounded, |last| Bound::Excluded(PeerId(last)));
        let mut rest = self.0.get(game).into_iter().flat_map(|servers| servers.range((start, Bound::Unbounded)));
        let shown: Vec<_> = rest.by_ref().take(PAGE_SIZE).collect();
        let next = rest.next().and(shown.last()).map(|(peer, _)| peer.0);
        Page { servers: shown.iter().map(|(_, entry)| entry.server.clone()).collect(), next }
    }

    pub fn all(&self) -> impl Iterator<Item = &ListedServer> {
        self.0.values().flat_map(BTreeMap::values).map(|entry| &entry.server)
    }
}
