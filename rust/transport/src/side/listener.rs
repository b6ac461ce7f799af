//! The server's end of a side channel.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use tickwire_bucket::RateLimit;
use tickwire_wire::{Channel, ConnectionId, EntityId, Token};

use super::WELCOME;
use crate::{Event, Link, Mix, Traffic, Transport};

/// A connection must show its token within this.
const TOKEN_TIMEOUT: Duration = Duration::from_secs(5);

/// Something that happened on a side channel.
#[derive(Clone, Debug, PartialEq)]
pub enum SideEvent<'a> {
    /// A player has shown its token.
    Entered(EntityId),
    /// A player sent a packet.
    Packet {
        /// The player.
        from: EntityId,
        /// The channel that it was sent on.
        channel: Channel,
        /// Its contents, valid until the next call to the listener.
        bytes: &'a [u8],
        /// When it arrived.
        at: Duration,
    },
    /// A player's connection has ended, or its token has expired.
    Left(EntityId),
}

#[derive(Clone, Default)]
struct GuestList {
    tokens: Vec<(EntityId, Token)>,
    link: Link,
}

/// Tells a [`SideListener`] on another thread who may come in. Each list replaces the last, so nobody ever waits.
pub struct Passes {
    list: GuestList,
    newest: (Sender<GuestList>, Receiver<GuestList>),
}

impl Passes {
    /// Makes these the only tokens that are good.
    pub fn grant(&mut self, tokens: impl IntoIterator<Item = (EntityId, Token)>) {
        self.list.tokens = tokens.into_iter().collect();
        self.publish();
    }

    /// Has the listener simulate a link.
    pub fn set_link(&mut self, link: Link) {
        self.list.link = link;
        self.publish();
    }

    fn publish(&self) {
        let _stale = self.newest.1.try_recv();
        let _ = self.newest.0.try_send(self.list.clone());
    }
}

enum Caller {
    Stranger { since: Duration },
    Player { id: EntityId, token: Token, rate: RateLimit },
}

/// Takes a side channel's connections, and speaks of them as players. A player has one at a time.
pub struct SideListener {
    transport: Mix,
    lists: Receiver<GuestList>,
    list: GuestList,
    rate: RateLimit,
    callers: BTreeMap<ConnectionId, Caller>,
    players: BTreeMap<EntityId, ConnectionId>,
    news: VecDeque<SideEvent<'static>>,
    next_sweep: Duration,
    packet: Vec<u8>,
    dropped: u64,
}

impl SideListener {
    /// A listener that drops what a player sends beyond so many packets a second, with a second's worth as a burst.
    pub fn new(transport: Mix, packets_per_second: u32) -> (Self, Passes) {
        let newest = bounded(1);
        let listener = Self {
            transport,
            lists: newest.1.clone(),
            list: GuestList::default(),
            rate: RateLimit::new(packets_per_second, packets_per_second),
            callers: BTreeMap::new(),
            players: BTreeMap::new(),
            news: VecDeque::new(),
            next_sweep: Duration::ZERO,
            packet: Vec::new(),
            dropped: 0,
        };
        (listener, Passes { list: GuestList::default(), newest })
    }

    /// The next event. Call it regularly until it gives `None`.
    pub fn poll(&mut self, now: Duration) -> Option<SideEvent<'_>> {
        if self.take_list() || now >= self.next_sweep {
            self.sweep(now);
        }
        loop {
            if let Some(event) = self.news.pop_front() {
                return Some(event);
            }
            match self.transport.poll(now)? {
                Event::Connected(connection) => drop(self.callers.insert(connection, Caller::Stranger { since: now })),
                Event::Disconnected(connection, _) => self.hang_up(now, connection),
                Event::Packet { from, channel, bytes, at } => match self.callers.get_mut(&from) {
                    Some(Caller::Player { id, rate, .. }) => {
                        if rate.allow(now, 1) {
                            bytes.clone_into(&mut self.packet);
                            return Some(SideEvent::Packet { from: *id, channel, bytes: &self.packet, at });
                        }
                        self.dropped += 1;
                    }
                    _ => {
                        let token = bytes.try_into().ok().filter(|_| channel == Channel::Control).map(Token);
                        self.check_token(now, from, token);
                    }
                },
            }
        }
    }

    fn take_list(&mut self) -> bool {
        let Ok(list) = self.lists.try_recv() else { return false };
        if list.link != self.list.link {
            self.transport.set_link(list.link);
        }
        self.list = list;
        true
    }

    fn check_token(&mut self, now: Duration, connection: ConnectionId, token: Option<Token>) {
        // The token may be newer than the list that this poll began with.
        if self.take_list() {
            self.next_sweep = now;
        }
        let Some(&(id, token)) = self.list.tokens.iter().find(|(_, good)| Some(*good) == token) else {
            self.dropped += 1;
            return self.hang_up(now, connection);
        };
        if let Some(&earlier) = self.players.get(&id) {
            self.hang_up(now, earlier);
        }
        self.players.insert(id, connection);
        self.callers.insert(connection, Caller::Player { id, token, rate: self.rate });
        self.transport.send(now, connection, Channel::Control, WELCOME);
        self.transport.flush(now);
        self.news.push_back(SideEvent::Entered(id));
    }

    fn sweep(&mut self, now: Duration) {
        self.next_sweep = now + Duration::from_secs(1);
        let must_go = |caller: &Caller| match *caller {
            Caller::Stranger { since } => now > since + TOKEN_TIMEOUT,
            Caller::Player { id, token, .. } => !self.list.tokens.contains(&(id, token)),
        };
        let going: Vec<_> = self.callers.iter().filter(|(_, caller)| must_go(caller)).map(|(&id, _)| id).collect();
        going.into_iter().for_each(|connection| self.hang_up(now, connection));
    }

    fn hang_up(&mut self, now: Duration, connection: ConnectionId) {
        self.transport.disconnect(now, connection);
        if let Some(Caller::Player { id, .. }) = self.callers.remove(&connection) {
            self.players.remove(&id);
            self.news.push_back(SideEvent::Left(id));
        }
    }

    /// Queues a packet, unless the player is not connected.
    pub fn send(&mut self, now: Duration, to: EntityId, channel: Channel, bytes: &[u8]) {
        if let Some(&connection) = self.players.get(&to) {
            self.transport.send(now, connection, channel, bytes);
        }
    }

    /// Sends what is queued.
    pub fn flush(&mut self, now: Duration) {
        self.transport.flush(now);
    }

    /// Those who are connected, in the order of their ids.
    pub fn players(&self) -> impl Iterator<Item = EntityId> + use<'_> {
        self.players.keys().copied()
    }

    /// All that it has carried. Bad tokens and floods count as dropped packets.
    pub fn traffic(&self) -> Traffic {
        self.transport.total_traffic() + Traffic { packets_dropped: self.dropped, ..Traffic::default() }
    }
}
