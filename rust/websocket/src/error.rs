//! Why a WebSocket could not be opened, in words for a player.

use std::io;

use rustls::CertificateError;
use tickwire_transport::{Loss, Refusal, TransportError};

const MAX_SENTENCE_CHARACTERS: usize = 200;

/// A failure to open a WebSocket. It displays as a sentence.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    /// Nothing was sent, for a reason on this machine.
    #[error(transparent)]
    Local(#[from] TransportError),
    /// This host name has no address.
    #[error("{}", Loss::Unresolved(.0.clone()))]
    Unresolved(String),
    /// Nothing listens there, or it did not answer in time.
    #[error("{}", Loss::Unreachable)]
    Unreachable,
    /// The far end answered with an HTTP error.
    #[error("{sentence}")]
    Refused {
        /// The HTTP status.
        status: u16,
        /// Its body made printable, if that was plain text, or else a sentence that names the status.
        sentence: String,
    },
    /// TLS failed, for this reason.
    #[error("Cannot make a secure connection: {0}.")]
    Tls(String),
    /// Something answered, but not as a WebSocket server does.
    #[error("The server did not answer as a WebSocket server. Check its port, and whether it takes ws:// or wss://.")]
    NotWebSocket,
}

impl From<rustls::Error> for ConnectError {
    fn from(error: rustls::Error) -> Self {
        use CertificateError::*;
        let fault = match &error {
            rustls::Error::InvalidMessage(_) => return Self::NotWebSocket,
            rustls::Error::InvalidCertificate(UnknownIssuer | BadSignature) => "is not signed by a trusted authority",
            rustls::Error::InvalidCertificate(Expired | ExpiredContext { .. }) => "has expired",
            rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => "is for another name",
            _ => return Self::Tls(printable(&error.to_string())),
        };
        Self::Tls(format!("the server's certificate {fault}"))
    }
}

impl ConnectError {
    /// What a failure means once TCP has connected.
    pub(crate) fn while_upgrading(error: io::Error) -> Self {
        error.downcast::<rustls::Error>().map_or(Self::NotWebSocket, Self::from)
    }
}

impl From<ConnectError> for Loss {
    fn from(error: ConnectError) -> Self {
        match error {
            ConnectError::Unresolved(name) => Self::Unresolved(name),
            ConnectError::Unreachable => Self::Unreachable,
            other => Self::Refused(Refusal::Transport, other.to_string()),
        }
    }
}

/// A stranger's text as one line of at most 200 characters, with none that could steer a terminal or a label.
pub fn printable(text: &str) -> String {
    let is_steering =
        |c: char| matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let words = text.split(|c: char| c.is_whitespace() || c.is_control() || is_steering(c));
    let line = words.filter(|word| !word.is_empty()).flat_map(|word| " ".chars().chain(word.chars()));
    line.skip(1).take(MAX_SENTENCE_CHARACTERS).collect()
}
