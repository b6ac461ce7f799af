//! One end of an open connection, with no socket and no clock: packets and sealed frames go in and come out.

pub(crate) mod by_hand;
pub(crate) mod frame;
mod outbox;
#[cfg(test)]
mod tests;
mod window;

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use tickwire_bucket::RateLimit;
use tickwire_transport::noise::{Cipher, TAG_BYTES};
use tickwire_transport::parts::{BufferPool, Meter};
use tickwire_transport::{Channel, Loss};

use self::frame::{Assembly, HEADER_BYTES, MAX_FRAME_BYTES, Record};
use self::outbox::Outbox;
use self::window::Window;
use crate::ending::Ending;
use crate::packet::{Meters, Packet};

/// A connection that has been silent for this long has timed out.
pub const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);
const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// How long an acknowledgement waits for a frame to ride on, unless it covers this many bytes.
const ACKNOWLEDGE_AFTER: (Duration, usize) = (Duration::from_millis(20), 16 << 10);
/// [`work`] a second, and in a burst. A sender keeps well under what its receiver takes for a flood.
const SENT_WORK: (u32, u32) = (1000, 1000);
const RECEIVED_WORK: (u32, u32) = (2000, 4000);
/// How soon to look again at something that no event will announce.
const RETRY: Duration = Duration::from_millis(10);

fn work(bytes: usize, records: usize) -> u32 {
    (1 + bytes / 4096 + records / 16) as u32
}

/// Room to build and open frames in, shared by all of a thread's connections.
#[derive(Default)]
pub(crate) struct Scratch {
    plain: Vec<u8>,
    sealed: BytesMut,
}

#[derive(PartialEq)]
enum Goodbye {
    None,
    Due(Loss),
    Said,
}

pub(crate) struct Line {
    cipher: Cipher,
    meters: Meters,
    outbox: Outbox,
    window: Window,
    assembly: Assembly,
    goodbye: Goodbye,
    /// These are the nonces too, so a frame that is repeated, left out or moved does not open.
    frames_sent: u64,
    frames_received: u64,
    sent_at: Duration,
    heard_at: Duration,
    /// Frames with records that have come, and how many of them the far end has been told of.
    taken: u32,
    told: u32,
    /// Since when it has not been told, and of how many bytes.
    untold: Option<(Duration, usize)>,
    /// While this is set nothing more is acknowledged, so that the far end keeps its backlog and renews it.
    pub is_reader_behind: bool,
    sending: RateLimit,
    unpaid_work: u32,
    receiving: RateLimit,
}

impl Line {
    pub fn new(now: Duration, cipher: Cipher, has_snapshots: bool, meters: Meters, buffers: BufferPool) -> Self {
        Self {
            cipher,
            meters,
            outbox: Outbox::new(has_snapshots, buffers),
            window: Window::default(),
            assembly: Assembly::default(),
            goodbye: Goodbye::None,
            frames_sent: 0,
            frames_received: 0,
            sent_at: now,
            heard_at: now,
            taken: 0,
            told: 0,
            untold: None,
            is_reader_behind: false,
            sending: RateLimit::new(SENT_WORK.0, SENT_WORK.1),
            unpaid_work: 0,
            receiving: RateLimit::new(RECEIVED_WORK.0, RECEIVED_WORK.1),
        }
    }

    /// Tells whether there was room.
    pub fn queue(&mut self, now: Duration, packet: Packet) -> bool {
        self.outbox.push(now, packet)
    }

    /// Says goodbye: after what is queued if the reason is `Closed`, and otherwise in its place.
    pub fn close(&mut self, reason: Loss) {
        if self.goodbye == Goodbye::None {
            if reason != Loss::Closed {
                self.outbox.clear();
            }
            self.goodbye = Goodbye::Due(reason);
        }
    }

    pub fn has_said_goodbye(&self) -> bool {
        self.goodbye == Goodbye::Said
    }

    pub fn is_silent(&self, now: Duration) -> bool {
        now >= self.heard_at + SILENCE_TIMEOUT
    }

    /// Counts a message that is no frame, such as a ping, towards a flood.
    pub fn handle_other(&mut self, now: Duration) -> Result<(), Ending> {
        self.receiving.allow(now, 1).then_some(()).ok_or(Ending::Flood)
    }

    pub fn handle_frame(
        &mut self,
        now: Duration,
        sealed: &[u8],
        scratch: &mut Scratch,
        mut deliver: impl FnMut(Channel, &[u8]),
    ) -> Result<(), Ending> {
        scratch.plain.resize(sealed.len(), 0);
        let plain = self.cipher.open(self.frames_received, &[], sealed, &mut scratch.plain).ok_or(Ending::Garbled)?;
        (self.frames_received, self.heard_at) = (self.frames_received + 1, now);
        let (acknowledged, records) = frame::read(plain)?;
        self.window.acknowledge(now, acknowledged)?;
        let mut count = 0;
        for record in records {
            match record? {
                Record::Piece { channel, bytes, is_last } => {
                    self.assembly.add(channel, bytes, is_last, |packet| deliver(channel, packet))?;
                }
                Record::Goodbye(reason) => return Err(Ending::Goodbye(reason)),
            }
            count += 1;
        }
        if count > 0 {
            self.taken = self.taken.wrapping_add(1);
            self.untold.get_or_insert((now, 0)).1 += sealed.len();
        }
        self.meters.count_frame(Meter::count_received, now, sealed.len(), count);
        self.receiving.allow(now, work(sealed.len(), count)).then_some(()).ok_or(Ending::Flood)
    }

    /// The next frame to send. Call it until it gives `None` or the socket is full, and then call [`Self::shed`].
    pub fn poll_frame(&mut self, now: Duration, scratch: &mut Scratch) -> Option<Bytes> {
        if self.has_said_goodbye() {
            return None;
        }
        let Scratch { plain, sealed } = scratch;
        let told = if self.is_reader_behind { self.told } else { self.taken };
        frame::begin(plain, told);
        let records = self.add_records(now, plain);
        if records == 0 && now < self.next_empty_frame() {
            return None;
        }
        sealed.resize(plain.len() + TAG_BYTES, 0);
        self.cipher.seal(self.frames_sent, &[], plain, sealed);
        (self.frames_sent, self.sent_at, self.told) = (self.frames_sent + 1, now, told);
        self.untold.take_if(|_| told == self.taken);
        if records > 0 {
            self.window.sent(now, sealed.len());
            self.unpaid_work = work(sealed.len(), records);
        }
        self.meters.count_frame(Meter::count_sent, now, sealed.len(), records);
        Some(sealed.split().freeze())
    }

    /// Thins out the unreliable packets that could not be sent.
    pub fn shed(&mut self, now: Duration) {
        (0..self.outbox.shed(now)).for_each(|_| self.meters.count_dropped());
    }

    /// When there is next something to do, if nothing arrives.
    pub fn next_poll(&self, now: Duration) -> Duration {
        let is_waiting = self.is_reader_behind || !self.outbox.is_empty();
        let due = self.next_empty_frame().min(self.heard_at + SILENCE_TIMEOUT);
        // What is overdue could not be sent, as the socket is full.
        if is_waiting || due <= now { now + RETRY } else { due }
    }

    fn add_records(&mut self, now: Duration, frame: &mut Vec<u8>) -> usize {
        // The last packets wait for no acknowledgement: the far end's reader may be slower than the wait for them.
        let is_leaving = self.goodbye != Goodbye::None;
        if self.outbox.is_empty() {
            let Goodbye::Due(reason) = &self.goodbye else { return 0 };
            Record::Goodbye(reason.clone()).write(frame);
            self.goodbye = Goodbye::Said;
            return 1;
        }
        if !(is_leaving || self.window.is_open(now)) || !self.sending.allow(now, self.unpaid_work) {
            return 0;
        }
        self.unpaid_work = 0;
        let room = MAX_FRAME_BYTES - HEADER_BYTES - TAG_BYTES;
        self.outbox.fill(frame, room, if is_leaving { room } else { self.window.reliable_room() })
    }

    /// When a frame goes even with no records, as an acknowledgement or a sign of life.
    fn next_empty_frame(&self) -> Duration {
        match self.untold.filter(|_| !self.is_reader_behind) {
            Some((since, bytes)) if bytes >= ACKNOWLEDGE_AFTER.1 => since,
            Some((since, _)) => since + ACKNOWLEDGE_AFTER.0,
            None => self.sent_at + KEEP_ALIVE,
        }
    }
}
