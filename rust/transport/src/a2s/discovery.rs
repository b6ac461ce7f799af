//! Finds servers for the browser, on a thread of its own so that a ping does not include the wait for a frame.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded};
use polling::{Events, Poller};
use tickwire_wire::MAX_DATAGRAM_BYTES;

use super::{FoundServer, format};
use crate::udp::{Sockets, new_poller, wait};
use crate::{DatagramSocket, TransportError, monotonic_now};

/// How long an answer is waited for.
const PATIENCE: Duration = Duration::from_secs(3);
/// The most requests, awaited answers or unread results. More are dropped: a browser asks again.
const CAPACITY: usize = 1024;
const MAX_SCANNED_PORTS: usize = 256;
/// A server may change its challenge once. One that keeps on is not answered.
const MAX_CHALLENGES: u8 = 2;

/// Asks servers to describe themselves. No call blocks. A lost datagram is not resent: scan again to refresh.
pub struct Discovery {
    requests: Option<Sender<Request>>,
    found: Receiver<FoundServer>,
    poller: Arc<Poller>,
    thread: Option<JoinHandle<()>>,
}

enum Request {
    Scan(RangeInclusive<u16>),
    Query(SocketAddr),
}

impl Discovery {
    /// Asks from `bind`, or from every address. Bound to loopback, it sends to loopback only.
    pub fn new(bind: Option<IpAddr>) -> Result<Self, TransportError> {
        let poller = new_poller()?;
        let sockets = Sockets::for_discovery(&poller, bind)?;
        let (requests, request_queue) = bounded(CAPACITY);
        let (results, found) = bounded(CAPACITY);
        let bind = bind.filter(|ip| !ip.is_unspecified());
        let asker =
            Asker { sockets, bind, results, awaited: HashMap::new(), scans: Vec::new(), listed: HashSet::new() };
        let waits_on = Arc::clone(&poller);
        let ask = move || asker.run(&request_queue, &waits_on);
        let thread = thread::Builder::new().name("tickwire-discovery".into()).spawn(ask);
        Ok(Self { requests: Some(requests), found, poller, thread: Some(thread.map_err(TransportError::Thread)?) })
    }

    /// Asks this machine, and the local network by broadcast, on the first 256 of these ports.
    /// Each server is reported once for each scan, on the address that answers first.
    pub fn scan(&mut self, ports: RangeInclusive<u16>) {
        self.request(Request::Scan(ports));
    }

    /// Asks one server.
    pub fn query(&mut self, address: SocketAddr) {
        self.request(Request::Query(SocketAddr::new(address.ip().to_canonical(), address.port())));
    }

    /// The next server that has answered.
    pub fn poll(&mut self) -> Option<FoundServer> {
        self.found.try_recv().ok()
    }

    fn request(&self, request: Request) {
        if self.requests.as_ref().is_some_and(|requests| requests.try_send(request).is_ok()) {
            let _ = self.poller.notify();
        }
    }
}

impl Drop for Discovery {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.poller.notify();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// A server whose description is expected.
struct Awaited {
    asked_at: Duration,
    challenges: u8,
    /// Asked for by address, so reported even if a scan has listed it.
    is_direct: bool,
}

struct Asker {
    sockets: Sockets,
    bind: Option<IpAddr>,
    results: Sender<FoundServer>,
    awaited: HashMap<SocketAddr, Awaited>,
    /// The ports of recent scans, and when each began.
    scans: Vec<(RangeInclusive<u16>, Duration)>,
    /// The instances reported since the last scan began.
    listed: HashSet<u64>,
}

impl Asker {
    fn run(mut self, requests: &Receiver<Request>, poller: &Poller) {
        let (mut buffer, mut events) = ([0; MAX_DATAGRAM_BYTES], Events::new());
        loop {
            let now = monotonic_now();
            self.awaited.retain(|_, awaited| now < awaited.asked_at + PATIENCE);
            self.scans.retain(|(_, began)| now < *began + PATIENCE);
            // One request between reads, so that a long list of queries does not lengthen the first pings.
            let is_idle = match requests.try_recv() {
                Ok(request) => {
                    self.ask(request);
                    false
                }
                Err(TryRecvError::Empty) => true,
                Err(TryRecvError::Disconnected) => return,
            };
            for _ in 0..CAPACITY {
                match self.sockets.receive(monotonic_now(), &mut buffer) {
                    Ok(Some(arrival)) => self.hear(arrival.at, arrival.from, &buffer[..arrival.length]),
                    Ok(None) => break,
                    Err(_) => {}
                }
            }
            if is_idle {
                wait(poller, &mut events, (!self.awaited.is_empty() || !self.scans.is_empty()).then_some(PATIENCE));
            }
        }
    }

    fn ask(&mut self, request: Request) {
        let (now, question) = (monotonic_now(), format::info_request(None));
        match request {
            Request::Query(address) if self.awaited.len() < CAPACITY => {
                self.awaited.insert(address, Awaited { asked_at: now, challenges: 0, is_direct: true });
                let _ = self.sockets.send(now, address, &question);
            }
            Request::Scan(ports) if self.scans.len() < CAPACITY => {
                self.listed.clear();
                self.awaited.retain(|_, awaited| awaited.is_direct);
                for ip in scan_targets(self.bind) {
                    for port in ports.clone().take(MAX_SCANNED_PORTS) {
                        let _ = self.sockets.send(now, SocketAddr::new(ip, port), &question);
                    }
                }
                self.scans.push((ports, now));
            }
            _ => {}
        }
    }

    fn hear(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        if let Some(challenge) = format::read_challenge(datagram) {
            if self.awaited.len() < CAPACITY && self.scans.iter().any(|(ports, _)| ports.contains(&from.port())) {
                self.awaited.entry(from).or_insert(Awaited { asked_at: now, challenges: 0, is_direct: false });
            }
            if let Some(awaited) = self.awaited.get_mut(&from).filter(|awaited| awaited.challenges < MAX_CHALLENGES) {
                awaited.challenges += 1;
                awaited.asked_at = now;
                let _ = self.sockets.send(now, from, &format::info_request(Some(challenge)));
            }
        } else if let Some(awaited) = self.awaited.get(&from)
            && let Some(server) = format::read_info(datagram, from, now.saturating_sub(awaited.asked_at))
        {
            if awaited.is_direct || (self.listed.len() < CAPACITY && self.listed.insert(server.instance)) {
                let _ = self.results.try_send(server);
            }
            self.awaited.remove(&from);
        }
    }
}

/// This machine first, then each network. The all-ones broadcast alone would leave by the default route only.
fn scan_targets(bind: Option<IpAddr>) -> Vec<IpAddr> {
    let mut targets = vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    targets.extend(bind.filter(|ip| !targets.contains(ip)));
    if bind.is_some_and(|ip| ip.is_loopback()) {
        return targets;
    }
    for interface in if_addrs::get_if_addrs().unwrap_or_default() {
        if let if_addrs::IfAddr::V4(address) = interface.addr
            && !address.is_loopback()
            && bind.is_none_or(|ip| ip == address.ip)
        {
            // A server that is bound to one address hears no broadcast, so this machine's are asked directly.
            targets.extend(bind.is_none().then_some(IpAddr::V4(address.ip)));
            targets.push(Ipv4Addr::from_bits(address.ip.to_bits() | !address.netmask.to_bits()).into());
        }
    }
    targets.push(Ipv4Addr::BROADCAST.into());
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_bound_to_loopback_has_only_loopback_targets() {
        for bind in ["127.0.0.1", "127.0.0.9", "::1"].map(|ip| ip.parse().unwrap()) {
            let targets = scan_targets(Some(bind));
            assert!(targets.contains(&bind) && targets.iter().all(IpAddr::is_loopback));
        }
    }
}
