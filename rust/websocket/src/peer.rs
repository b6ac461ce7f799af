//! An open connection between its socket and its owner: the line, with the link simulator on either side of it.

use std::sync::Arc;
use std::time::Duration;

use tickwire_transport::noise::Cipher;
use tickwire_transport::parts::Account;
use tickwire_transport::{Channel, ConnectionId, Loss, Service};
use tungstenite::Message;

use crate::delay::Delay;
use crate::desk::{Desk, Details};
use crate::ending::Ending;
use crate::line::{Line, Scratch};
use crate::packet::Meters;
use crate::{Socket, is_timeout};

/// How long a connection that this end has closed may take to deliver what was queued.
const LINGER: Duration = Duration::from_secs(5);
/// An owner with this many small unreliable packets unread, or 64 KiB of large ones, has fallen behind.
const BEHIND_PACKETS: usize = 256;

pub(crate) struct Peer {
    id: ConnectionId,
    line: Line,
    outbound: Delay,
    inbound: Delay,
    account: Arc<Account<Details>>,
    /// Whether the owner is still to hear of it.
    is_owned: bool,
    /// Why this end is leaving, and when it stops waiting.
    leaving: Option<(Loss, Duration)>,
    /// Why the socket ended. The owner hears that after the packets that came before.
    lost: Option<Loss>,
}

impl Peer {
    /// Announces a connection. Only a server knows an origin, and only its match has snapshots.
    pub fn new(now: Duration, id: ConnectionId, cipher: Cipher, origin: Option<String>, desk: &mut Desk) -> Self {
        let has_snapshots = origin.is_some() && desk.service == Service::Game;
        let meters = Meters { total: desk.total.clone(), ..Meters::default() };
        let handshake = cipher.handshake().clone();
        let line = Line::new(now, cipher, has_snapshots, meters.clone(), desk.simulator.buffers.clone());
        desk.vacancies -= 1;
        let account = desk.worker.connected(id, Details { meters, origin, handshake });
        let (outbound, inbound) = Default::default();
        Self { id, line, outbound, inbound, account, is_owned: true, leaving: None, lost: None }
    }

    pub fn is_owned(&self) -> bool {
        self.is_owned
    }

    pub fn send(&mut self, now: Duration, desk: &mut Desk, channel: Channel, bytes: &[u8], flush: u64) {
        if self.is_owned && !self.outbound.hold(now, &mut desk.simulator, channel, bytes, flush) {
            self.refuse(now, desk, channel);
        }
    }

    /// The owner hears no more. For any reason but `Closed`, what waits is thrown away.
    pub fn leave(&mut self, now: Duration, desk: &mut Desk, reason: Loss) {
        self.disown(desk, reason.clone());
        self.inbound = Delay::default();
        if reason != Loss::Closed {
            self.outbound = Delay::default();
        }
        if self.leaving.is_none() || reason != Loss::Closed {
            self.leaving = Some((reason, now + LINGER));
        }
    }

    pub fn lose(&mut self, ending: Ending) {
        if ending.fault().is_some() {
            self.account.details.meters.count_dropped();
        }
        self.outbound = Delay::default();
        self.lost = Some(ending.into_loss());
    }

    pub fn read(
        &mut self,
        now: Duration,
        socket: &mut Socket,
        desk: &mut Desk,
        scratch: &mut Scratch,
    ) -> Option<Ending> {
        loop {
            let handled = match socket.read() {
                Ok(Message::Binary(frame)) => self.handle_frame(now, &frame, desk, scratch),
                Ok(Message::Ping(_) | Message::Pong(_)) => self.line.handle_other(now),
                Ok(Message::Close(frame)) => Err(Ending::of_close(frame)),
                Ok(_) => Err(Ending::Garbled),
                Err(error) if is_timeout(&error) => return None,
                Err(error) => Err(error.into()),
            };
            if handled.is_err() {
                return handled.err();
            }
        }
    }

    pub fn write(
        &mut self,
        now: Duration,
        socket: &mut Socket,
        desk: &mut Desk,
        scratch: &mut Scratch,
    ) -> Option<Ending> {
        while let Some((_, packet)) = self.outbound.pop_due(now) {
            let channel = packet.channel;
            if !self.line.queue(now, packet) {
                self.refuse(now, desk, channel);
            }
        }
        if let Some((reason, _)) = self.leaving.as_ref().filter(|_| self.outbound.is_empty()) {
            self.line.close(reason.clone());
        }
        self.line.is_reader_behind = self.account.unread.most_packets(Channel::State) >= BEHIND_PACKETS;
        // A socket that fails to write is left for reading to end, after the frames and the reason that it still holds.
        while socket.flush().is_ok()
            && let Some(frame) = self.line.poll_frame(now, scratch)
        {
            let _ = socket.write(Message::Binary(frame));
        }
        self.line.shed(now);
        let is_over = self.line.has_said_goodbye() || self.leaving.as_ref().is_some_and(|(_, until)| now >= *until);
        (is_over || self.line.is_silent(now)).then_some(Ending::Broken)
    }

    /// Gives the owner the packets that are due, and then the end if there is one.
    pub fn deliver(&mut self, now: Duration, desk: &mut Desk) {
        while let Some((at, packet)) = self.inbound.pop_due(now) {
            let channel = packet.channel;
            if !desk.worker.deliver(self.id, &self.account, channel, packet.bytes, at) {
                self.refuse(now, desk, channel);
            }
        }
        if let Some(loss) = self.lost.clone().filter(|_| self.inbound.is_empty()) {
            self.disown(desk, loss);
        }
    }

    pub fn next_poll(&self, now: Duration) -> Duration {
        if self.lost.is_some() {
            return self.inbound.next_due();
        }
        let given_up = self.leaving.as_ref().map_or(Duration::MAX, |(_, until)| *until);
        self.line.next_poll(now).min(self.inbound.next_due()).min(self.outbound.next_due()).min(given_up)
    }

    fn handle_frame(
        &mut self,
        now: Duration,
        frame: &[u8],
        desk: &mut Desk,
        scratch: &mut Scratch,
    ) -> Result<(), Ending> {
        let mut is_overloaded = false;
        let handled = self.line.handle_frame(now, frame, scratch, |channel, bytes| {
            if self.is_owned && !self.inbound.hold(now, &mut desk.simulator, channel, bytes, 0) {
                self.account.details.meters.count_dropped();
                is_overloaded |= channel.is_reliable();
            }
        });
        if is_overloaded {
            self.leave(now, desk, Loss::Overloaded);
        }
        handled
    }

    /// A packet found no room. The connection cannot go on without a reliable one.
    fn refuse(&mut self, now: Duration, desk: &mut Desk, channel: Channel) {
        self.account.details.meters.count_dropped();
        if channel.is_reliable() {
            self.leave(now, desk, Loss::Overloaded);
        }
    }

    fn disown(&mut self, desk: &mut Desk, loss: Loss) {
        if std::mem::take(&mut self.is_owned) {
            desk.vacancies += 1;
            desk.worker.disconnected(self.id, loss);
        }
    }
}
