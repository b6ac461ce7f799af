//! Signals, meters and a room of players in virtual time, which the tests and the measurements share.

pub mod meters;
pub mod room;
pub mod signals;

/// Samples a second.
pub const RATE: usize = tickwire_voice::SAMPLE_RATE as usize;
