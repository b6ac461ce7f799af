//! Drops the calls that may be lost, when they come too late.

use tickwire_wire::{Call, CallStamp, Delivery};

/// The newest ordered call of each of Godot's channels that has had one.
#[derive(Debug, Default)]
pub(crate) struct CallOrder(Vec<Option<u32>>);

impl CallOrder {
    /// Whether a call should run in the level of this offer. One that is not reliable must have been made in it, since
    /// it may name that level's nodes.
    pub fn admits(&mut self, call: &Call, stamp: CallStamp, offer: u8) -> bool {
        match call.delivery {
            Delivery::Reliable => true,
            _ if stamp.offer != offer => false,
            Delivery::Unreliable => true,
            Delivery::Ordered => {
                let channel = usize::from(call.channel);
                self.0.resize(self.0.len().max(channel + 1), None);
                let is_newest = self.0[channel].is_none_or(|newest| stamp.number.wrapping_sub(newest) as i32 > 0);
                if is_newest {
                    self.0[channel] = Some(stamp.number);
                }
                is_newest
            }
        }
    }
}
