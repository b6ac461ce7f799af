//! A listener's TCP port, and how often it lets callers in.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use polling::{Event, Poller};
use socket2::{Domain, Protocol, Socket, Type};
use tickwire_bucket::RateLimit;
use tickwire_transport::TransportError;
use tickwire_transport::parts::origin_of;

/// The port's key in the poller. Connections count from 1.
pub(crate) const DOOR_KEY: usize = 0;
const BACKLOG: i32 = 1024;
/// New connections a second, and in a burst. A handshake costs the socket thread a few curve operations.
const CALL_RATE: (u32, u32) = (500, 1000);
const CALL_RATE_PER_ADDRESS: (u32, u32) = (50, 400);
/// Past this many, the addresses' rates are forgotten.
const MAX_ADDRESSES: usize = 4096;
/// How long the port is left alone when the system cannot accept, as when it has no descriptors left.
const REST: Duration = Duration::from_millis(100);

/// How often each origin has called. Clones share it, since a proxied caller is known only once its request has come.
#[derive(Clone, Default)]
pub(crate) struct OriginRates(Arc<Mutex<HashMap<String, RateLimit>>>);

impl OriginRates {
    /// Counts a call, and tells whether it is within its origin's rate.
    pub fn allow(&self, now: Duration, from: IpAddr) -> bool {
        let mut rates = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if rates.len() >= MAX_ADDRESSES {
            rates.clear();
        }
        let fresh = RateLimit::new(CALL_RATE_PER_ADDRESS.0, CALL_RATE_PER_ADDRESS.1);
        rates.entry(origin_of(from)).or_insert(fresh).allow(now, 1)
    }
}

pub(crate) struct Door {
    listener: TcpListener,
    pub address: SocketAddr,
    poller: Arc<Poller>,
    rate: RateLimit,
    pub rates: OriginRates,
    /// When to accept next. [`Duration::MAX`] while the poller is watching.
    pub next_poll: Duration,
}

impl Door {
    /// Listens on one address, or on all of both families. A machine without IPv6 gets IPv4 alone.
    pub fn open(poller: &Arc<Poller>, bind: Option<IpAddr>, port: u16) -> Result<Self, TransportError> {
        let on = |ip: IpAddr| listen((ip, port).into()).map_err(|error| explain((ip, port).into(), &error));
        let (listener, address) = match bind.filter(|ip| *ip != Ipv6Addr::UNSPECIFIED) {
            Some(ip) => on(ip.to_canonical()),
            None => match listen((Ipv6Addr::UNSPECIFIED, port).into()) {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {
                    Err(explain((Ipv4Addr::UNSPECIFIED, port).into(), &error))
                }
                both => both.or_else(|_| on(Ipv4Addr::UNSPECIFIED.into())),
            },
        }?;
        #[expect(unsafe_code, reason = "`polling` has no safe way to register a socket")]
        // SAFETY: the socket goes straight into `Self`, whose `drop` deletes it from the poller before it closes.
        unsafe { poller.add(&listener, Event::readable(DOOR_KEY)) }.map_err(TransportError::Thread)?;
        let (poller, rate) = (Arc::clone(poller), RateLimit::new(CALL_RATE.0, CALL_RATE.1));
        Ok(Self { listener, address, poller, rate, rates: OriginRates::default(), next_poll: Duration::MAX })
    }

    /// The next caller. If there is none, it sets `next_poll`.
    pub fn accept(&mut self, now: Duration) -> Option<(TcpStream, IpAddr)> {
        match self.listener.accept() {
            Ok((socket, from)) => return Some((socket, from.ip().to_canonical())),
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
            Err(error) => {
                let is_watched = error.kind() == ErrorKind::WouldBlock
                    && self.poller.modify(&self.listener, Event::readable(DOOR_KEY)).is_ok();
                self.next_poll = if is_watched { Duration::MAX } else { now + REST };
            }
        }
        None
    }

    /// Counts a call, and tells whether it is within the rates. A proxy's has no origin yet.
    pub fn allow(&mut self, now: Duration, from: Option<IpAddr>) -> bool {
        from.is_none_or(|from| self.rates.allow(now, from)) && self.rate.allow(now, 1)
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        let _ = self.poller.delete(&self.listener);
    }
}

fn listen(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, Some(Protocol::TCP))?;
    if address.is_ipv6() {
        socket.set_only_v6(!address.ip().is_unspecified())?;
    }
    // Lets a server restart while its old connections linger. On Windows it would let two servers share the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    let listener = TcpListener::from(socket);
    listener.local_addr().map(|address| (listener, address))
}

fn explain(address: SocketAddr, error: &io::Error) -> TransportError {
    match error.kind() {
        ErrorKind::AddrInUse => TransportError::PortTaken(address),
        ErrorKind::AddrNotAvailable => TransportError::ForeignAddress(address.ip()),
        _ => TransportError::Other(format!("Cannot open a TCP socket on {address}: {error}.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_that_calls_too_often_is_turned_away_and_others_are_not() {
        let mut door = Door::open(&Arc::new(Poller::new().unwrap()), Some(Ipv4Addr::LOCALHOST.into()), 0).unwrap();
        let mut allowed = |second, network, count| {
            let callers = (0..count).map(|host| Ipv6Addr::new(0x2001, 0xdb8, 0, network, 0, 0, 0, host));
            callers.filter(|&from| door.allow(Duration::from_secs(second), Some(from.into()))).count()
        };
        assert_eq!([allowed(0, 1, 5000), allowed(0, 2, 400), allowed(0, 3, 400)], [400, 400, 200]);
        assert_eq!(allowed(1, 1, 5000), 50);
    }
}
