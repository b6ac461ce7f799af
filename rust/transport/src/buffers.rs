//! Reuses packet buffers, on one thread or between two.

use crossbeam_channel::{Receiver, Sender, bounded};
use tickwire_wire::MAX_DATAGRAM_BYTES;

/// Spare buffers. Clones share them. When it is empty a buffer is allocated, and when it is full one is freed.
#[derive(Clone)]
pub struct BufferPool {
    returns: Sender<Vec<u8>>,
    spares: Receiver<Vec<u8>>,
}

impl BufferPool {
    /// A pool that keeps up to so many.
    pub fn new(capacity: usize) -> Self {
        let (returns, spares) = bounded(capacity);
        Self { returns, spares }
    }

    /// A buffer that holds these bytes.
    pub fn copy_of(&self, bytes: &[u8]) -> Vec<u8> {
        if bytes.len() > MAX_DATAGRAM_BYTES {
            return bytes.to_vec();
        }
        let mut buffer = self.spares.try_recv().unwrap_or_default();
        buffer.clear();
        // Exact growth keeps a buffer small enough to be taken back, and a queue of tiny packets small.
        buffer.reserve_exact(bytes.len().next_power_of_two().min(MAX_DATAGRAM_BYTES));
        buffer.extend_from_slice(bytes);
        buffer
    }

    /// Keeps only datagram-sized buffers, so that a burst of large packets pins no memory.
    pub fn recycle(&self, buffer: Vec<u8>) {
        if (1..=MAX_DATAGRAM_BYTES).contains(&buffer.capacity()) {
            let _ = self.returns.try_send(buffer);
        }
    }
}
