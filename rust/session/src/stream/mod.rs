//! One player's records, in one direction, from admission to leaving, over any number of connections.
//!
//! A transport delivers reliable packets for as long as its connection lasts, and no more of them at once than its
//! queues hold. A stream adds the rest:
//!
//! - A lane's records are packed together, so that small ones cost their bytes and no more.
//! - A lane has a window, which the other end's *session* opens with receipts. A stalled reader or a narrow link then
//!   leaves records with the sender, and no queue between the two can overflow.
//! - A lasting record is kept until a receipt covers it, and goes again on the next connection. The reader counts
//!   them, and passes over those that it has had.
//! - Lanes hold each other up only at a barrier.

mod calls;
mod inbox;
mod lane;
mod loose;
mod sender;
#[cfg(test)]
mod tests;

pub(crate) use calls::CallOrder;
pub(crate) use inbox::Inbox;
pub(crate) use sender::{Backlog, Pace, Sender};

/// The least that a packet counts for against a window, which bounds their number too.
const LEAST_PACKET_COST: usize = 256;

fn cost_of(bytes: usize) -> usize {
    bytes.max(LEAST_PACKET_COST)
}
