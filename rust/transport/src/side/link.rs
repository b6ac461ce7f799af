//! A client's end of a side channel.

use std::sync::Arc;
use std::time::Duration;

use tickwire_wire::{Channel, ConnectionId, Token};

use crate::{Dial, Event, Link, Service, Transport};

/// The wait before dialling again doubles from the first of these to the second.
const RETRY: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(16));

/// All that it takes to open a side channel. When a client's door changes, its link must be made anew.
#[derive(Clone)]
pub struct SideDoor {
    /// The way to the server.
    pub dial: Arc<dyn Dial>,
    /// Which channel.
    pub service: Service,
    /// Its UDP port.
    pub port: u16,
    /// What proves who the player is.
    pub token: Token,
    /// The link to simulate.
    pub link: Link,
}

impl PartialEq for SideDoor {
    fn eq(&self, other: &Self) -> bool {
        (self.service, self.port, self.token, self.link) == (other.service, other.port, other.token, other.link)
    }
}

/// Opens a side channel, and opens it again whenever it is lost. Dropping it may wait half a second for a socket.
pub struct SideLink {
    door: SideDoor,
    transport: Option<Box<dyn Transport>>,
    /// The connection, once the server has taken the token.
    open: Option<ConnectionId>,
    next_dial: Duration,
    retry: Duration,
    packet: Vec<u8>,
}

impl SideLink {
    /// A link that dials when it is first polled.
    pub fn new(door: SideDoor) -> Self {
        Self { door, transport: None, open: None, next_dial: Duration::ZERO, retry: RETRY.0, packet: Vec::new() }
    }

    /// What it was made from.
    pub fn door(&self) -> &SideDoor {
        &self.door
    }

    /// Whether the server has taken the token.
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// The next packet, and when it arrived. Call it regularly until it gives `None`.
    pub fn poll(&mut self, now: Duration) -> Option<(Channel, &[u8], Duration)> {
        if self.transport.is_none() && now >= self.next_dial {
            self.transport = self.door.dial.dial(self.door.service, self.door.port).ok();
            match &mut self.transport {
                Some(transport) => transport.set_link(self.door.link),
                None => self.try_later(now),
            }
        }
        loop {
            let transport = self.transport.as_mut()?;
            match transport.poll(now)? {
                Event::Connected(connection) => {
                    transport.send(now, connection, Channel::Control, &self.door.token.0);
                    transport.flush(now);
                }
                Event::Packet { from, channel: Channel::Control, .. } if self.open.is_none() => {
                    (self.open, self.retry) = (Some(from), RETRY.0);
                }
                Event::Packet { channel, bytes, at, .. } => {
                    bytes.clone_into(&mut self.packet);
                    return Some((channel, &self.packet, at));
                }
                Event::Disconnected(..) => self.try_later(now),
            }
        }
    }

    fn try_later(&mut self, now: Duration) {
        (self.transport, self.open, self.next_dial) = (None, None, now + self.retry);
        self.retry = (self.retry * 2).min(RETRY.1);
    }

    /// Queues a packet, or drops it while the link is not open.
    pub fn send(&mut self, now: Duration, channel: Channel, bytes: &[u8]) {
        if let Some((transport, connection)) = self.transport.as_mut().zip(self.open) {
            transport.send(now, connection, channel, bytes);
        }
    }

    /// Sends what is queued.
    pub fn flush(&mut self, now: Duration) {
        self.transport.iter_mut().for_each(|transport| transport.flush(now));
    }
}
