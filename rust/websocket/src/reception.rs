//! A listener's new connections, accepted or adopted, and the limits on those that are half open.

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Receiver;
use polling::Poller;
use tickwire_transport::parts::{Meter, origin_of};
use tickwire_transport::{ConnectionId, Service};

use crate::answer::{Answer, Proxied};
use crate::call::Call;
use crate::connection::{Connection, State};
use crate::dial::DIAL_TIMEOUT;
use crate::door::Door;
use crate::greeting::Side;
use crate::tcp::{Tcp, Watch};
use crate::{ListenOptions, Stream, Url};

/// Few, so that open connections have their turn between a crowd's handshakes.
const CALLERS_PER_ROUND: usize = 8;

pub(crate) struct Adoption {
    pub url: Url,
    pub service: Service,
    pub origin: String,
}

/// By id, and so oldest first.
pub(crate) type Connections = BTreeMap<ConnectionId, Connection>;

pub(crate) struct Reception {
    pub options: ListenOptions,
    pub door: Option<Door>,
    pub adoptions: Receiver<Adoption>,
    pub poller: Arc<Poller>,
    /// Counts the callers that are turned away.
    pub meter: Meter,
    pub last_id: ConnectionId,
}

impl Reception {
    pub fn admit(&mut self, now: Duration, connections: &mut Connections) {
        for _ in 0..CALLERS_PER_ROUND {
            if let Some(door) = self.door.as_mut().filter(|door| door.next_poll <= now)
                && let Some((socket, from)) = door.accept(now)
            {
                let proxies = Some(&self.options.proxies).filter(|proxies| proxies.contains(from)).cloned();
                let proxied = proxies.map(|proxies| Proxied { caller: from, proxies, rates: door.rates.clone() });
                let is_allowed = door.allow(now, proxied.is_none().then_some(from));
                let state = is_allowed.then(|| self.answer(socket, proxied)).flatten();
                let deadline = now.saturating_add(self.options.limits.handshake_timeout);
                self.add(connections, state, Service::Game, origin_of(from), deadline);
            }
            if let Ok(Adoption { url, service, origin }) = self.adoptions.try_recv() {
                let (deadline, watch) = (now + DIAL_TIMEOUT, self.next_watch());
                let call = Call::new(&url, self.options.bind, &self.options.trust, deadline, watch);
                self.add(connections, call.ok().map(Box::new).map(State::Calling), service, origin, deadline);
            }
        }
    }

    pub fn next_poll(&self, now: Duration) -> Duration {
        if self.adoptions.is_empty() { self.door.as_ref().map_or(Duration::MAX, |door| door.next_poll) } else { now }
    }

    fn next_watch(&mut self) -> Watch {
        self.last_id.0 += 1;
        Watch { poller: Arc::clone(&self.poller), key: self.last_id.0 as usize }
    }

    fn answer(&mut self, socket: TcpStream, proxied: Option<Proxied>) -> Option<State> {
        let tls = self.options.certificate.as_ref().map(|certificate| certificate.begin()).transpose().ok()?;
        let tcp = Tcp::watched(socket, self.next_watch()).ok()?;
        Some(State::Answering(Box::new(Answer::new(Stream::new(tcp, tls), proxied))))
    }

    fn add(
        &self,
        connections: &mut Connections,
        state: Option<State>,
        service: Service,
        origin: String,
        deadline: Duration,
    ) {
        // A proxy speaks for many, so it has only the overall limit.
        let is_proxied = matches!(&state, Some(State::Answering(answer)) if answer.proxied.is_some());
        let Some(state) = state.filter(|_| self.make_room(connections, (!is_proxied).then_some(&origin))) else {
            return self.meter.count_dropped();
        };
        let side = Side::Server { key: self.options.key.clone(), origin };
        connections.insert(self.last_id, Connection::new(self.last_id, state, side, service, deadline));
    }

    /// An origin at its own limit is refused. At the overall limit the oldest goes, so that idlers lock nobody out.
    fn make_room(&self, connections: &mut Connections, origin: Option<&str>) -> bool {
        let half_open = || connections.iter().filter(|(_, connection)| connection.is_half_open());
        let neighbours = half_open().filter(|(_, other)| origin.is_some() && other.side.origin() == origin);
        if neighbours.count() >= self.options.limits.half_open_per_origin {
            return false;
        }
        if half_open().count() >= self.options.limits.half_open {
            let Some((&oldest, _)) = half_open().next() else { return false };
            connections.remove(&oldest);
            self.meter.count_dropped();
        }
        true
    }
}
