//! Why a WebSocket ends, what its owner hears, and what the far end is told.

use tickwire_transport::{Loss, Refusal};
use tungstenite::error::ProtocolError;
use tungstenite::protocol::CloseFrame;
use tungstenite::protocol::frame::coding::CloseCode;

use crate::line::frame::Malformed;
use crate::printable;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ending {
    /// One end chose to, for this reason.
    Goodbye(Loss),
    /// The link broke or fell silent.
    Broken,
    /// The far end or a relay closed it with this sentence.
    Refused(String),
    Garbled,
    Oversized,
    Flood,
    /// The far end's first message was not this version's.
    Foreign,
}

impl Ending {
    /// A close frame is not sealed, so by itself it never means that the far end chose to leave.
    pub fn of_close(frame: Option<CloseFrame>) -> Self {
        let sentence = frame.map(|frame| printable(&frame.reason)).filter(|sentence| !sentence.is_empty());
        sentence.map_or(Self::Broken, Self::Refused)
    }

    /// The far end's fault, if it was one. A sentence fits a close frame's 123 bytes.
    pub fn fault(&self) -> Option<(CloseCode, &'static str)> {
        Some(match self {
            Self::Garbled => (CloseCode::Protocol, "The connection was closed because damaged data arrived."),
            Self::Oversized => (CloseCode::Size, "The connection was closed because a frame was over 32 KiB."),
            Self::Flood => (CloseCode::Policy, "The connection was closed because too many frames arrived."),
            Self::Foreign => (CloseCode::Protocol, "The two ends do not speak the same version of Tickwire."),
            Self::Goodbye(_) | Self::Broken | Self::Refused(_) => return None,
        })
    }

    pub fn close_frame(&self) -> CloseFrame {
        let (code, reason) = self.fault().unwrap_or((CloseCode::Normal, ""));
        CloseFrame { code, reason: reason.into() }
    }

    pub fn into_loss(self) -> Loss {
        match (self.fault(), self) {
            (Some((_, sentence)), Self::Foreign) => Loss::Refused(Refusal::OtherVersion, sentence.into()),
            (Some((_, sentence)), _) => Loss::Refused(Refusal::Transport, sentence.into()),
            (None, Self::Goodbye(reason)) => reason,
            (None, Self::Refused(sentence)) => Loss::Refused(Refusal::Transport, sentence),
            (None, _) => Loss::TimedOut,
        }
    }
}

impl From<Malformed> for Ending {
    fn from(_: Malformed) -> Self {
        Self::Garbled
    }
}

impl From<tungstenite::Error> for Ending {
    fn from(error: tungstenite::Error) -> Self {
        use tungstenite::Error::{Capacity, Protocol, Utf8};
        match error {
            Capacity(_) => Self::Oversized,
            Protocol(ProtocolError::ResetWithoutClosingHandshake) => Self::Broken,
            Protocol(_) | Utf8(_) => Self::Garbled,
            _ => Self::Broken,
        }
    }
}
