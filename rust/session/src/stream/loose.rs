//! Records that may be lost. Small ones share a datagram, and a large one is split over several.

use tickwire_wire::{
    ENTRY_HEAD_BYTES, Entry, Life, MAX_SPLIT_BYTES, PART_BYTES, Reassembly, Tick, WireError, split_in_parts,
};

use crate::settings::MAX_WAITING_LOOSE_BYTES;

/// The largest record.
pub(super) const MAX_LOOSE_BYTES: usize = MAX_SPLIT_BYTES - ENTRY_HEAD_BYTES;

#[derive(Debug, Default)]
pub(super) struct LooseSender {
    waiting: Vec<u8>,
    /// Where each batch of the waiting bytes ends.
    ends: Vec<usize>,
    number: Tick,
}

impl LooseSender {
    /// Queues a record, or drops it if too many wait.
    pub fn push(&mut self, record: &[u8]) {
        if self.waiting.len() >= MAX_WAITING_LOOSE_BYTES {
            return;
        }
        Entry::Record(Life::Fleeting, record).write(&mut self.waiting);
        let last_start = self.ends.iter().nth_back(1).copied().unwrap_or(0);
        if self.waiting.len() - last_start <= PART_BYTES {
            self.ends.pop();
        }
        self.ends.push(self.waiting.len());
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
        self.ends.clear();
    }

    /// Sends the waiting batches for as long as `may_send` allows their lengths.
    pub fn send(&mut self, mut may_send: impl FnMut(usize) -> bool, mut send: impl FnMut(&[&[u8]])) {
        let mut start = 0;
        for &end in &self.ends {
            if !may_send(end - start) {
                break;
            }
            self.number = self.number + 1;
            split_in_parts(self.number, &self.waiting[start..end]).for_each(|(head, body)| send(&[&head, body]));
            start = end;
        }
        self.waiting.drain(..start);
        self.ends.retain(|&end| end > start);
        self.ends.iter_mut().for_each(|end| *end -= start);
    }
}

#[derive(Debug, Default)]
pub(super) struct LooseReader {
    parts: Reassembly,
    number: Tick,
    batch: Vec<u8>,
    read: usize,
}

impl LooseReader {
    pub fn take(&mut self, packet: &[u8]) -> Result<(), WireError> {
        self.number = Reassembly::tick_of(packet, self.number)?;
        let Some(batch) = self.parts.add(self.number, packet)? else { return Ok(()) };
        let mut rest = batch;
        while !rest.is_empty() {
            let Some((Entry::Record(Life::Fleeting, _), length)) = Entry::read(rest, MAX_LOOSE_BYTES)? else {
                return Err(WireError::Invalid("batch of loose records"));
            };
            rest = &rest[length..];
        }
        batch.clone_into(&mut self.batch);
        self.read = 0;
        Ok(())
    }

    /// The next record of the last whole batch.
    pub fn next(&mut self) -> Option<&[u8]> {
        let Ok(Some((Entry::Record(_, record), length))) = Entry::read(&self.batch[self.read..], MAX_LOOSE_BYTES)
        else {
            return None;
        };
        self.read += length;
        Some(record)
    }
}
