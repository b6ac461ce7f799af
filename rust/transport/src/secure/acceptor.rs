//! A listener's tunnels: answers hellos, and finds the tunnel that a datagram belongs to.

use std::collections::{HashMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use tickwire_wire::{Handshake, MAX_DATAGRAM_BYTES, Token};

use super::doorman::Doorman;
use super::format::{self, CONTEXT, Content, Datagram, Direction, Hello, Scratch, Sealed, Slot};
use super::path::{Path, Secret};
use super::sealer::Sealer;
use super::{Opened, Origin, Outlet, TunnelId, noise};
use crate::ServerKey;
use crate::prefetch::prefetch;

/// A tunnel in which no connection has begun after this long is closed.
const HALF_OPEN_TIMEOUT: Duration = Duration::from_secs(10);
/// One more closes the oldest. It is more than one origin may open within the time-out.
const MAX_HALF_OPEN: usize = 2048;
/// The most hellos that wait for their handshake. It is the doorman's burst.
const MAX_CALLERS: usize = 128;
/// The length of a probe on its way to a client.
const PROBE_BYTES: usize = 1 + Direction::ToClient.overhead() + size_of::<Secret>();

pub(crate) struct Acceptor {
    key: ServerKey,
    doorman: Doorman,
    /// Indexed by [`Slot`], which is also the low bits of a tunnel's id.
    tunnels: Vec<Option<Box<Tunnel>>>,
    /// A handshake is slow, so whoever reads the socket can leave it to another time or thread.
    callers: VecDeque<(SocketAddr, Hello)>,
    /// A hello that comes again must not open another tunnel.
    by_hello: HashMap<(SocketAddr, Hello), TunnelId>,
    /// The latest tunnels, oldest first, and when each must have been claimed.
    recent: VecDeque<(Duration, TunnelId)>,
    tunnels_made: u64,
}

struct Tunnel {
    id: TunnelId,
    sealer: Sealer,
    path: Path,
    hello: (SocketAddr, Hello),
    /// Kept until the client shows that it has arrived.
    answer: Option<Vec<u8>>,
    is_claimed: bool,
}

impl Acceptor {
    pub fn new(key: &ServerKey) -> Self {
        Self {
            key: key.clone(),
            doorman: Doorman::new(),
            tunnels: Vec::new(),
            callers: VecDeque::new(),
            by_hello: HashMap::new(),
            recent: VecDeque::new(),
            tunnels_made: 0,
        }
    }

    pub(super) fn open<'a>(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &[u8],
        scratch: &'a mut Scratch,
        outlet: Outlet,
    ) -> Option<Opened<'a>> {
        match format::read(datagram, Direction::ToServer)? {
            Datagram::Sealed(sealed) => return self.open_sealed(now, from, &sealed, scratch, outlet),
            Datagram::Hello(hello, cookie) => self.greet(now, from, hello, cookie, outlet)?,
            Datagram::ForeignHello(echo) if self.doorman.may_reply(now) => outlet(from, &format::other_version(echo)),
            _ => return None,
        }
        Some(Opened::Handled)
    }

    fn open_sealed<'a>(
        &mut self,
        now: Duration,
        from: SocketAddr,
        sealed: &Sealed,
        scratch: &'a mut Scratch,
        outlet: Outlet,
    ) -> Option<Opened<'a>> {
        let tunnel = self.tunnels.get_mut(usize::from(sealed.slot?))?.as_mut()?;
        let fresh = tunnel.sealer.open(sealed, scratch)?;
        tunnel.answer = None;
        if sealed.content == Content::Probe {
            tunnel.path.probe_returned(from, fresh.bytes);
            return Some(Opened::Handled);
        }
        if fresh.is_newest
            && sealed.header.len() + sealed.body.len() >= PROBE_BYTES
            && let Some(secret) = tunnel.path.heard_from(now, from)
        {
            outlet(from, tunnel.sealer.seal(Content::Probe, &secret, &mut [0; MAX_DATAGRAM_BYTES]));
        }
        Some(Opened::Payload(tunnel.id, sealed.content, fresh.bytes))
    }

    fn greet(&mut self, now: Duration, from: SocketAddr, hello: &Hello, cookie: Token, outlet: Outlet) -> Option<()> {
        if let Err(cookie) = self.doorman.check(now, from, hello, cookie) {
            return self.doorman.may_reply(now).then(|| outlet(from, &format::cookie(format::echo_of(hello), cookie)));
        }
        if let Some(&id) = self.by_hello.get(&(from, *hello)) {
            self.doorman.may_reply(now).then_some(())?;
            outlet(from, self.tunnel(id)?.answer.as_ref()?);
        } else if !self.callers.contains(&(from, *hello)) {
            (self.callers.len() < MAX_CALLERS && self.doorman.may_shake_hands(now, from.ip())).then_some(())?;
            self.callers.push_back((from, *hello));
        }
        Some(())
    }

    pub(super) fn prefetch(&self) {
        for tunnel in self.tunnels.iter().flatten() {
            prefetch(&tunnel.id);
            prefetch(&tunnel.path);
            prefetch(&tunnel.answer);
            tunnel.sealer.prefetch();
        }
    }

    pub(super) fn has_callers(&self) -> bool {
        !self.callers.is_empty()
    }

    pub(super) fn answer_caller(&mut self, now: Duration, outlet: Outlet) {
        if let Some((from, hello)) = self.callers.pop_front()
            && let Some(id) = self.shake_hands(now, from, &hello)
            && let Some(answer) = self.tunnel(id).and_then(|tunnel| tunnel.answer.as_ref())
        {
            outlet(from, answer);
        }
    }

    fn shake_hands(&mut self, now: Duration, from: SocketAddr, hello: &Hello) -> Option<TunnelId> {
        if self.recent.len() >= MAX_HALF_OPEN {
            self.expire_oldest();
        }
        let index = self.tunnels.iter().position(Option::is_none).unwrap_or(self.tunnels.len());
        let slot = Slot::try_from(index).ok()?;
        let (cipher, answer) = noise::respond(&self.key, CONTEXT, hello, &slot.to_be_bytes()).ok()?;
        self.tunnels_made += 1;
        let id = TunnelId(self.tunnels_made << Slot::BITS | u64::from(slot));
        self.tunnels.resize_with(self.tunnels.len().max(index + 1), || None);
        self.tunnels[index] = Some(Box::new(Tunnel {
            id,
            sealer: Sealer::new(cipher, None),
            path: Path::new(from),
            hello: (from, *hello),
            answer: Some(format::answer(&answer)),
            is_claimed: false,
        }));
        self.by_hello.insert((from, *hello), id);
        self.recent.push_back((now + HALF_OPEN_TIMEOUT, id));
        Some(id)
    }

    fn tunnel(&mut self, id: TunnelId) -> Option<&mut Tunnel> {
        self.tunnels.get_mut(id.slot())?.as_deref_mut().filter(|tunnel| tunnel.id == id)
    }

    pub(super) fn origin(&self, id: TunnelId) -> Option<&Origin> {
        Some(self.tunnels.get(id.slot())?.as_ref().filter(|tunnel| tunnel.id == id)?.path.origin())
    }

    pub(super) fn handshake(&self, id: TunnelId) -> Option<&Handshake> {
        Some(self.tunnels.get(id.slot())?.as_ref().filter(|tunnel| tunnel.id == id)?.sealer.handshake())
    }

    pub(super) fn seal<'a>(
        &mut self,
        id: TunnelId,
        content: Content,
        payload: &[u8],
        out: &'a mut Scratch,
    ) -> Option<(SocketAddr, &'a [u8])> {
        let tunnel = self.tunnel(id)?;
        Some((tunnel.path.address(), tunnel.sealer.seal(content, payload, out)))
    }

    pub(super) fn claim(&mut self, id: TunnelId) {
        if let Some(tunnel) = self.tunnel(id) {
            tunnel.is_claimed = true;
        }
    }

    pub(super) fn close(&mut self, id: TunnelId) {
        if let Some(hello) = self.tunnel(id).map(|tunnel| tunnel.hello) {
            self.by_hello.remove(&hello);
            self.tunnels[id.slot()] = None;
        }
    }

    pub(super) fn expire(&mut self, now: Duration) {
        while self.recent.front().is_some_and(|(deadline, _)| now >= *deadline) {
            self.expire_oldest();
        }
    }

    fn expire_oldest(&mut self) {
        if let Some((_, id)) = self.recent.pop_front()
            && self.tunnel(id).is_some_and(|tunnel| !tunnel.is_claimed)
        {
            self.close(id);
        }
    }
}

#[cfg(test)]
mod tests;
