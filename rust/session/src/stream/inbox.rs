//! The reading end of a stream.

use std::time::Duration;

use tickwire_wire::{Channel, Entry, LANES, Receipt, WireError};

use super::cost_of;
use super::loose::LooseReader;
use crate::settings::{LEAST_WINDOW, MAX_UNRECEIPTED_BYTES, RECEIPT_DELAY};

/// The memory that a lane keeps after a burst.
const SPARE_BYTES: usize = 16 << 10;

/// What a lane has brought on one connection.
#[derive(Debug, Default)]
struct Intake {
    bytes: Vec<u8>,
    read: usize,
    /// The number of the next lasting entry.
    number: u32,
    packets: u16,
    /// The cost of those that still hold a whole entry which has not been taken.
    unsettled: usize,
    wants_receipt: bool,
    is_at_barrier: bool,
}

/// Give it each packet, then take [`Self::next`] until there is none, and now and then send its [`Self::receipt`].
#[derive(Debug)]
pub(crate) struct Inbox {
    max_record: usize,
    /// How many lasting entries each lane has yielded, over all connections. The counts wrap.
    taken: [u32; LANES],
    lanes: [Intake; LANES],
    loose: LooseReader,
    settled: Receipt,
    is_receipt_wanted: bool,
    has_bulk: bool,
    /// The last receipt that went, and when the next became owed.
    receipted: (Receipt, Option<Duration>),
}

impl Inbox {
    pub fn new(max_record: usize) -> Self {
        Self {
            max_record,
            taken: [0; LANES],
            lanes: Default::default(),
            loose: LooseReader::default(),
            settled: Receipt::default(),
            is_receipt_wanted: false,
            has_bulk: false,
            receipted: Default::default(),
        }
    }

    /// Starts on a new connection. What had not been taken comes again if it lasts.
    pub fn restart(&mut self) {
        *self = Self { taken: self.taken, ..Self::new(self.max_record) };
    }

    /// Takes more of a reliable channel's lane.
    pub fn take_data(&mut self, channel: Channel, wants_receipt: bool, bytes: &[u8]) -> Result<(), WireError> {
        if self.lanes.iter().map(|lane| lane.unsettled).sum::<usize>() > MAX_UNRECEIPTED_BYTES {
            return Err(WireError::Invalid("amount of data, past its window"));
        }
        let lane = &mut self.lanes[channel.lane().ok_or(WireError::Invalid("channel"))?];
        lane.bytes.extend_from_slice(bytes);
        lane.packets = lane.packets.wrapping_add(1);
        lane.unsettled += cost_of(bytes.len());
        lane.wants_receipt |= wants_receipt;
        self.has_bulk |= bytes.len() > LEAST_WINDOW;
        Ok(())
    }

    /// Whether more has come at once, since the last call, than congestion would leave the sender.
    pub fn take_has_bulk(&mut self) -> bool {
        std::mem::take(&mut self.has_bulk)
    }

    /// Takes a packet of [`Channel::Loose`].
    pub fn take_loose(&mut self, packet: &[u8]) -> Result<(), WireError> {
        self.loose.take(packet)
    }

    /// Copies the next record into `record`, and returns its channel. Without `takes_calls`, reliable calls wait.
    /// After an error, nothing more of the stream can be read.
    pub fn next(&mut self, takes_calls: bool, record: &mut Vec<u8>) -> Result<Option<Channel>, WireError> {
        if let Some(loose) = self.loose.next() {
            loose.clone_into(record);
            return Ok(Some(Channel::Loose));
        }
        loop {
            for index in 0..LANES {
                if self.lanes[index].unsettled > 0 && self.next_of(index, takes_calls, record)? {
                    return Ok(Some(Channel::of_lane(index)));
                }
            }
            if !self.lanes.iter().all(|lane| lane.is_at_barrier) {
                return Ok(None);
            }
            for index in 0..LANES {
                self.lanes[index].is_at_barrier = false;
                self.step_past(index)?;
            }
        }
    }

    /// Reads a lane up to its next new record, and says whether there was one that may be taken.
    fn next_of(&mut self, index: usize, takes_calls: bool, record: &mut Vec<u8>) -> Result<bool, WireError> {
        loop {
            let lane = &mut self.lanes[index];
            let Some((entry, _)) = Entry::read(&lane.bytes[lane.read..], self.max_record)? else {
                self.settle(index);
                return Ok(false);
            };
            match entry {
                _ if entry.is_lasting() && lane.number != self.taken[index] => {}
                Entry::Restart(number) if (self.taken[index].wrapping_sub(number) as i32) < 0 => {
                    return Err(WireError::Invalid("restart of a lane"));
                }
                Entry::Restart(number) => lane.number = number,
                Entry::Barrier(_) => {
                    lane.is_at_barrier = true;
                    return Ok(false);
                }
                Entry::Record(..) if !takes_calls && matches!(Channel::of_lane(index), Channel::Calls(_)) => {
                    return Ok(false);
                }
                Entry::Record(_, bytes) => {
                    bytes.clone_into(record);
                    return self.step_past(index).map(|()| true);
                }
            }
            self.step_past(index)?;
        }
    }

    fn step_past(&mut self, index: usize) -> Result<(), WireError> {
        let lane = &mut self.lanes[index];
        let (entry, length) = Entry::read(&lane.bytes[lane.read..], self.max_record)?.ok_or(WireError::Truncated)?;
        if entry.is_lasting() {
            self.taken[index] = self.taken[index].wrapping_add((lane.number == self.taken[index]).into());
            lane.number = lane.number.wrapping_add(1);
        }
        lane.read += length;
        Ok(())
    }

    /// Notes that every whole entry of a lane has been taken, so a receipt may cover all its packets.
    fn settle(&mut self, index: usize) {
        let lane = &mut self.lanes[index];
        lane.bytes.drain(..std::mem::take(&mut lane.read));
        if lane.bytes.is_empty() {
            lane.bytes.shrink_to(SPARE_BYTES);
        }
        lane.unsettled = 0;
        self.settled.0[index] = lane.packets;
        self.is_receipt_wanted |= std::mem::take(&mut lane.wants_receipt);
    }

    /// The receipt to send now, if the sender has asked for one or has gone a while without.
    pub fn receipt(&mut self, now: Duration) -> Option<Receipt> {
        let (last, owed_since) = &mut self.receipted;
        if *last == self.settled || !self.is_receipt_wanted && now < *owed_since.get_or_insert(now) + RECEIPT_DELAY {
            return None;
        }
        (self.receipted, self.is_receipt_wanted) = ((self.settled, None), false);
        Some(self.settled)
    }
}
