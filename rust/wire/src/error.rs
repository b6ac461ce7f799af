//! Why bytes from the network could not be read.

/// A packet that does not follow the wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    /// The packet ended in the middle of a value.
    #[error("the packet is cut short")]
    Truncated,
    /// The packet went on after its last value.
    #[error("the packet has bytes left over")]
    Trailing,
    /// The named value is not one that a sender may write.
    #[error("the packet has an invalid {0}")]
    Invalid(&'static str),
    /// A snapshot is a delta against one that the receiver does not hold.
    #[error("the snapshot's baseline is unknown")]
    UnknownBaseline,
}

/// The result of reading bytes from the network.
pub type Result<T> = std::result::Result<T, WireError>;

/// Refuses the named value unless `valid` holds.
#[inline]
pub(crate) fn ensure(valid: bool, what: &'static str) -> Result<()> {
    if valid { Ok(()) } else { Err(WireError::Invalid(what)) }
}
