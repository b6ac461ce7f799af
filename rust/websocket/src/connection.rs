//! One socket's life: opening, the handshake, frames, and parting.

use std::io::{self, Read};
use std::time::Duration;

use tickwire_transport::parts::origin_of;
use tickwire_transport::{ConnectionId, Loss, Service};
use tungstenite::protocol::Role;

use crate::answer::Answer;
use crate::call::Call;
use crate::desk::Desk;
use crate::ending::Ending;
use crate::exchange::Exchange;
use crate::greeting::Side;
use crate::line::Scratch;
use crate::peer::Peer;
use crate::{MAX_FRAME_BYTES, Socket, is_timeout};

/// The most that is read from one socket before the others have their turn.
const BYTES_PER_TURN: usize = 64 << 10;
/// The most that is read from a socket until its handshake is over.
const HANDSHAKE_BYTES: usize = 64 << 10;
/// How long a closed socket waits for the far end to close too. A socket that is dropped with bytes unread resets the
/// connection, which can destroy the last frames that it sent.
const PARTING: Duration = Duration::from_secs(2);

pub(crate) enum State {
    Calling(Box<Call>),
    Answering(Box<Answer>),
    Greeting(Box<Socket>),
    Open(Box<Socket>),
    /// With whether the far end is at fault, and so is not listened to.
    Parting(Box<Socket>, bool),
    Gone,
}

pub(crate) struct Connection {
    id: ConnectionId,
    state: State,
    pub side: Side,
    /// The game, until an accepted connection's request says otherwise.
    pub service: Service,
    /// When opening or parting is given up.
    deadline: Duration,
    pub peer: Option<Peer>,
    /// Whether the poller has reported its socket.
    pub is_ready: bool,
    pub next_poll: Duration,
}

impl Connection {
    pub fn new(id: ConnectionId, mut state: State, side: Side, service: Service, deadline: Duration) -> Self {
        if let State::Answering(answer) = &mut state {
            answer.exchange.stream.tcp.allowance = HANDSHAKE_BYTES;
        }
        Self { id, state, side, service, deadline, peer: None, is_ready: false, next_poll: Duration::ZERO }
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.state, State::Calling(_) | State::Answering(_) | State::Greeting(_))
    }

    /// Whether it holds a socket that no owner answers for.
    pub fn is_half_open(&self) -> bool {
        !self.peer.as_ref().is_some_and(Peer::is_owned)
    }

    pub fn is_over(&self) -> bool {
        matches!(self.state, State::Gone) && self.is_half_open()
    }

    /// Does all that can be done without waiting. `desk` is that of its service.
    pub fn advance(&mut self, now: Duration, desk: &mut Desk, scratch: &mut Scratch) {
        let (service, is_ready) = (self.service, std::mem::take(&mut self.is_ready));
        let state = std::mem::replace(&mut self.state, State::Gone);
        let before = std::mem::discriminant(&state);
        self.state = match state {
            State::Calling(mut call) => match call.advance(now, is_ready) {
                Ok(None) => State::Calling(call),
                Ok(Some(exchange)) => self.upgrade(exchange, Role::Client, service),
                Err(error) => self.fail(desk, error.into()),
            },
            State::Answering(mut answer) => match answer.advance(now) {
                Ok(Some(service)) => {
                    answer.proxied.iter().for_each(|proxied| self.side.set_origin(origin_of(proxied.caller)));
                    self.upgrade(answer.exchange, Role::Server, service)
                }
                Ok(None) if now < self.deadline && answer.exchange.stream.tcp.allowance > 0 => State::Answering(answer),
                _ => self.fail(desk, Loss::Unreachable),
            },
            State::Greeting(socket) => self.greet(now, socket, desk),
            State::Open(socket) => self.carry(now, socket, is_ready, desk, scratch),
            State::Parting(mut socket, is_at_fault) => {
                let waits = now < self.deadline && !has_parted(&mut socket, is_at_fault);
                if waits { State::Parting(socket, is_at_fault) } else { State::Gone }
            }
            State::Gone => State::Gone,
        };
        if let Some(peer) = &mut self.peer {
            peer.deliver(now, desk);
        }
        let own = match &self.state {
            // A new state starts at once: what it needs may have been read already.
            state if std::mem::discriminant(state) != before => {
                self.is_ready = true;
                now
            }
            // Neither a lookup's answer nor an address's time-out is an event of the socket.
            State::Calling(_) => now + Duration::from_millis(10),
            State::Open(_) | State::Gone => Duration::MAX,
            _ => self.deadline,
        };
        self.next_poll = self.peer.as_ref().map_or(own, |peer| peer.next_poll(now).min(own));
    }

    fn upgrade(&mut self, mut exchange: Exchange, role: Role, service: Service) -> State {
        self.service = service;
        exchange.stream.tcp.allowance = HANDSHAKE_BYTES;
        let mut socket = Box::new(exchange.into_socket(role, MAX_FRAME_BYTES));
        self.side.begin(&mut socket);
        State::Greeting(socket)
    }

    fn greet(&mut self, now: Duration, mut socket: Box<Socket>, desk: &mut Desk) -> State {
        match self.side.advance(&mut socket, self.service, desk.refusal()) {
            Ok(Some(cipher)) => {
                self.peer = Some(Peer::new(now, self.id, cipher, self.side.origin().map(str::to_owned), desk));
                State::Open(socket)
            }
            Ok(None) if now < self.deadline && socket.get_ref().tcp.allowance > 0 => State::Greeting(socket),
            Ok(None) | Err(Ending::Broken) => self.fail(desk, Loss::Unreachable),
            Err(ending) => {
                self.fail(desk, ending.clone().into_loss());
                self.part(now, socket, &ending)
            }
        }
    }

    fn carry(
        &mut self,
        now: Duration,
        mut socket: Box<Socket>,
        is_ready: bool,
        desk: &mut Desk,
        scratch: &mut Scratch,
    ) -> State {
        let Some(peer) = &mut self.peer else { return State::Gone };
        socket.get_mut().tcp.allowance = BYTES_PER_TURN;
        let ending = if is_ready { peer.read(now, &mut socket, desk, scratch) } else { None };
        peer.deliver(now, desk);
        let Some(ending) = ending.or_else(|| peer.write(now, &mut socket, desk, scratch)) else {
            return State::Open(socket);
        };
        peer.lose(ending.clone());
        self.part(now, socket, &ending)
    }

    fn part(&mut self, now: Duration, mut socket: Box<Socket>, ending: &Ending) -> State {
        let _ = socket.close(Some(ending.close_frame()));
        // All that an honest peer can have on its way.
        socket.get_mut().tcp.allowance = 8 * BYTES_PER_TURN;
        self.deadline = now + PARTING;
        State::Parting(socket, ending.fault().is_some())
    }

    /// A client hears why it never connected. A server only counts it.
    fn fail(&self, desk: &Desk, loss: Loss) -> State {
        match self.side {
            Side::Client { .. } => desk.worker.never_connected(loss),
            Side::Server { .. } => desk.total.count_dropped(),
        }
        State::Gone
    }
}

/// Sends the rest, throws away what comes, and tells whether the far end has closed or has said too much.
fn has_parted(socket: &mut Socket, is_at_fault: bool) -> bool {
    let _ = socket.flush();
    let has_closed = if is_at_fault {
        let copied = io::copy(&mut Read::by_ref(socket.get_mut()), &mut io::sink());
        !copied.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    } else {
        std::iter::repeat_with(|| socket.read()).find_map(Result::err).is_some_and(|error| !is_timeout(&error))
    };
    has_closed || socket.get_ref().tcp.allowance == 0
}
