//! Transports on the fake that turn their own pumps, so that they run in virtual time as any other does.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tickwire_transport::{Channel, ConnectionId, Dial, Event, Handshake, Link, Service, Traffic, Transport};

use super::{FakeAccount, FakeSteam};
use crate::api::Login;
use crate::{Pump, Station};

/// A player's listener, and a client that is dialling it. Polling either turns both pumps.
pub fn pair() -> (impl Transport, impl Transport) {
    let steam = FakeSteam::default();
    let [host, guest] = [(); 2].map(|()| steam.sign_in(&Login { app_id: 480, server: None }));
    let (address, (host, host_pump), (guest, guest_pump)) =
        (host.id(), Station::by_hand(host), Station::by_hand(guest));
    let listener = Box::new(host.listen(Service::Game, 4, false).expect("the queue is empty"));
    let client = guest.dial(address).dial(Service::Game, 0).expect("the queue is empty");
    let pumps = Arc::new(Mutex::new([host_pump, guest_pump]));
    (Pumped { inner: listener, pumps: pumps.clone() }, Pumped { inner: client, pumps })
}

struct Pumped {
    inner: Box<dyn Transport>,
    pumps: Arc<Mutex<[Pump<FakeAccount>; 2]>>,
}

impl Transport for Pumped {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        self.pumps.lock().unwrap_or_else(PoisonError::into_inner).iter_mut().for_each(|pump| pump.turn(now));
        self.inner.poll(now)
    }

    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        self.inner.send(now, to, channel, bytes);
    }

    fn flush(&mut self, now: Duration) {
        self.inner.flush(now);
    }

    fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        self.inner.disconnect(now, connection);
    }

    fn set_link(&mut self, link: Link) {
        self.inner.set_link(link);
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        self.inner.traffic(connection)
    }

    fn total_traffic(&self) -> Traffic {
        self.inner.total_traffic()
    }

    fn handshake(&self, connection: ConnectionId) -> Option<Handshake> {
        self.inner.handshake(connection)
    }

    fn origin(&self, connection: ConnectionId) -> Option<String> {
        self.inner.origin(connection)
    }
}
