//! Sends again what ENet is slow to.
//!
//! ENet doubles its wait at every resend without limit, and then sends all that is due in one burst. After a hole,
//! under heavy loss or behind a short queue, that holds a channel up for a minute. So each reliable command is also
//! kept here until its acknowledgement passes, and goes again at a bounded interval and an even pace. To the other
//! end it is one of ENet's own resends.

use std::collections::VecDeque;
use std::time::Duration;

use super::screen::{Meaning, commands, stamped_header};

/// The most commands that are kept. ENet alone resends any more.
const MAX_KEPT: usize = 1024;
/// What the first wait adds to one and a half round trips.
const MARGIN: Duration = Duration::from_millis(40);
/// The wait doubles so many times.
const DOUBLINGS: u32 = 2;
/// The bytes a second that go while nothing is acknowledged. Each acknowledged resend earns its bytes again.
const PACE: f32 = 16_000.0;
/// The most bytes that go at once.
const BURST: f32 = 2400.0;

struct Kept {
    channel: u8,
    number: u16,
    bytes: Vec<u8>,
    sent: Duration,
    resends: u32,
}

/// Show it each datagram of one connection, in both directions, and often ask it for [`Self::next_datagram`].
#[derive(Default)]
pub(super) struct Resender {
    kept: VecDeque<Kept>,
    /// What the connection's datagrams start with.
    peer: [u8; 2],
    credit: f32,
    credited: Duration,
}

impl Resender {
    pub fn see_sent(&mut self, now: Duration, datagram: &[u8]) {
        for (meaning, bytes) in commands(datagram) {
            let Meaning::Reliable { channel, number } = meaning else { continue };
            self.peer = [datagram[0], datagram[1]];
            if let Some(place) = self.place_of(channel, number) {
                self.kept[place].sent = now;
            } else if self.kept.len() < MAX_KEPT {
                self.kept.push_back(Kept { channel, number, bytes: bytes.to_vec(), sent: now, resends: 0 });
            }
        }
    }

    pub fn see_received(&mut self, datagram: &[u8]) {
        if self.kept.is_empty() {
            return;
        }
        for (meaning, _) in commands(datagram) {
            if let Meaning::Acknowledgement { channel, number } = meaning
                && let Some(kept) = self.place_of(channel, number).and_then(|place| self.kept.remove(place))
            {
                self.credit += if kept.resends > 0 { 2.0 * kept.bytes.len() as f32 } else { 0.0 };
            }
        }
    }

    fn place_of(&self, channel: u8, number: u16) -> Option<usize> {
        self.kept.iter().position(|kept| (kept.channel, kept.number) == (channel, number))
    }

    /// A datagram of at most `room` bytes with the oldest commands that are due, if any is.
    pub fn next_datagram(&mut self, now: Duration, round_trip: Duration, room: usize) -> Option<Vec<u8>> {
        let earned = now.saturating_sub(std::mem::replace(&mut self.credited, now)).as_secs_f32() * PACE;
        self.credit = (self.credit + earned).min(BURST);
        if self.credit <= 0.0 || self.kept.is_empty() {
            return None;
        }
        let (header, wait) = (stamped_header(self.peer, now), round_trip * 3 / 2 + MARGIN);
        let mut out = Vec::new();
        for kept in self.kept.iter_mut().filter(|kept| now >= kept.sent + wait * (1 << kept.resends.min(DOUBLINGS))) {
            if out.is_empty() {
                out.extend(header);
            }
            if out.len() + kept.bytes.len() > room {
                break;
            }
            out.extend(&kept.bytes);
            (kept.sent, kept.resends) = (now, kept.resends + 1);
        }
        self.credit -= out.len().saturating_sub(header.len()) as f32;
        (out.len() > header.len()).then_some(out)
    }
}
