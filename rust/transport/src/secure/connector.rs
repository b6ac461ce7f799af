//! A client's tunnel: says hello to a server's addresses until one of them answers.

use std::net::SocketAddr;
use std::time::Duration;

use tickwire_wire::{Handshake, MAX_DATAGRAM_BYTES, Refusal, Token};

use super::format::{self, CONTEXT, Content, Datagram, Direction, Scratch, Sealed, Slot, VERSION};
use super::noise::{HandshakeError, Initiator};
use super::sealer::Sealer;
use super::{Opened, Origin, Outlet, TunnelId};
use crate::{KeyPin, Loss};

/// How often a hello is sent again. It is also the head start that one address has over the next.
const RESEND_INTERVAL: Duration = Duration::from_millis(250);
/// A client has one.
const TUNNEL: TunnelId = TunnelId(0);

pub(crate) struct Connector {
    pin: KeyPin,
    state: State,
}

enum State {
    Idle,
    Calling(Call),
    Open { server: SocketAddr, origin: Origin, sealer: Box<Sealer> },
    Refused(Loss),
}

struct Call {
    initiator: Initiator,
    /// Each address, and the last cookie that it gave.
    addresses: Vec<(SocketAddr, Token)>,
    rounds: usize,
    next_round: Duration,
}

impl Connector {
    pub fn new(pin: &KeyPin) -> Self {
        Self { pin: pin.clone(), state: State::Idle }
    }

    /// Starts a handshake with whichever of one server's addresses answers first.
    pub fn call(&mut self, now: Duration, addresses: &[SocketAddr]) {
        let addresses = addresses.iter().map(|&address| (address, Token::default())).collect();
        self.state = State::Calling(Call { initiator: Initiator::new(CONTEXT), addresses, rounds: 0, next_round: now });
    }

    /// Gives up a handshake that has not ended.
    pub fn stop_calling(&mut self) {
        if matches!(self.state, State::Calling(_)) {
            self.state = State::Idle;
        }
    }

    /// How the handshake ended, once it has.
    pub fn outcome(&self) -> Option<Result<TunnelId, Loss>> {
        match &self.state {
            State::Idle | State::Calling(_) => None,
            State::Open { .. } => Some(Ok(TUNNEL)),
            State::Refused(loss) => Some(Err(loss.clone())),
        }
    }

    pub(super) fn keep_calling(&mut self, now: Duration, outlet: Outlet) {
        if let State::Calling(call) = &mut self.state
            && now >= call.next_round
        {
            call.rounds += 1;
            call.next_round = now + RESEND_INTERVAL;
            for &(address, cookie) in call.addresses.iter().take(call.rounds) {
                outlet(address, &format::hello(call.initiator.hello(), cookie));
            }
        }
    }

    pub(super) fn open<'a>(
        &mut self,
        from: SocketAddr,
        datagram: &[u8],
        scratch: &'a mut Scratch,
        outlet: Outlet,
    ) -> Option<Opened<'a>> {
        match format::read(datagram, Direction::ToClient)? {
            Datagram::Sealed(sealed) => self.open_sealed(&sealed, scratch, outlet),
            reply => self.hear_reply(from, &reply, outlet).map(|()| Opened::Handled),
        }
    }

    fn open_sealed<'a>(&mut self, sealed: &Sealed, scratch: &'a mut Scratch, outlet: Outlet) -> Option<Opened<'a>> {
        let State::Open { server, sealer, .. } = &mut self.state else { return None };
        let bytes = sealer.open(sealed, scratch)?.bytes;
        match sealed.content {
            Content::Bundle | Content::State => return Some(Opened::Payload(TUNNEL, sealed.content, bytes)),
            Content::Probe => {
                let secret: &[u8; 8] = bytes.try_into().ok()?;
                outlet(*server, sealer.seal(Content::Probe, secret, &mut [0; MAX_DATAGRAM_BYTES]));
            }
        }
        Some(Opened::Handled)
    }

    fn hear_reply(&mut self, from: SocketAddr, reply: &Datagram, outlet: Outlet) -> Option<()> {
        let State::Calling(call) = &mut self.state else { return None };
        let (_, last_cookie) = call.addresses.iter_mut().find(|(address, _)| *address == from)?;
        let own_echo = format::echo_of(call.initiator.hello());
        match *reply {
            Datagram::Cookie(echo, cookie) if echo == own_echo && cookie != *last_cookie => {
                *last_cookie = cookie;
                outlet(from, &format::hello(call.initiator.hello(), cookie));
            }
            Datagram::OtherVersion(echo, version) if echo == own_echo && version != VERSION => {
                self.state = State::Refused(Loss::Refused(
                    Refusal::OtherVersion,
                    format!(
                        "The server speaks version {version} of the network protocol, and this game speaks version \
                     {VERSION}. Update whichever is older."
                    ),
                ));
            }
            Datagram::Answer(answer) => {
                self.state = match call.initiator.finish(answer, &self.pin) {
                    Ok((cipher, note)) => {
                        let sealer = Box::new(Sealer::new(cipher, Some(Slot::from_be_bytes(note.try_into().ok()?))));
                        State::Open { server: from, origin: Origin::new(from.ip()), sealer }
                    }
                    Err(HandshakeError::Garbled) => return None,
                    Err(error) => State::Refused(error.into()),
                };
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn seal<'a>(
        &mut self,
        content: Content,
        payload: &[u8],
        out: &'a mut Scratch,
    ) -> Option<(SocketAddr, &'a [u8])> {
        let State::Open { server, sealer, .. } = &mut self.state else { return None };
        Some((*server, sealer.seal(content, payload, out)))
    }

    pub(super) fn handshake(&self) -> Option<&Handshake> {
        if let State::Open { sealer, .. } = &self.state { Some(sealer.handshake()) } else { None }
    }

    pub(super) fn origin(&self) -> Option<&Origin> {
        if let State::Open { origin, .. } = &self.state { Some(origin) } else { None }
    }
}
