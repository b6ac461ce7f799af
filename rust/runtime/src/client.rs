//! Joins a client to its transport.

use std::time::Duration;

use tickwire_session::{Abilities, Client};
use tickwire_transport::{ConnectionId, Event, Traffic, Transport};
use tickwire_wire::Reason;

use crate::hand_over;

/// A client and the transport to its server. It has no thread: its owner runs it once a frame.
pub struct Joined {
    /// The client.
    pub client: Client,
    /// The way to the server.
    pub transport: Box<dyn Transport>,
    connection: Option<ConnectionId>,
}

impl Joined {
    /// Starts to join once the transport connects.
    pub fn new(client: Client, transport: Box<dyn Transport>) -> Self {
        Self { client, transport, connection: None }
    }

    /// Takes what has arrived, runs a frame, and sends what that made.
    pub fn frame(&mut self, now: Duration, abilities: &mut dyn Abilities) {
        self.receive(now);
        self.client.frame(now, abilities);
        self.flush(now);
    }

    /// Takes what has arrived.
    pub fn receive(&mut self, now: Duration) {
        while let Some(event) = self.transport.poll(now) {
            match event {
                Event::Connected(connection) => {
                    self.connection = Some(connection);
                    self.client.connected(now, connection);
                }
                Event::Packet { channel, bytes, at, .. } => self.client.receive(at, channel, bytes),
                Event::Disconnected(_, loss) => self.client.close(Reason::new(loss.to_string())),
            }
        }
    }

    /// Sends what the client has queued.
    pub fn flush(&mut self, now: Duration) {
        hand_over(self.client.outbox(), &mut self.transport, now);
    }

    /// The bytes to and from the server.
    pub fn traffic(&self) -> Traffic {
        self.connection.and_then(|connection| self.transport.traffic(connection)).unwrap_or_default()
    }
}
