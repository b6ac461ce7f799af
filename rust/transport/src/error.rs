//! Why a transport could not be set up.

use std::io;
use std::net::{IpAddr, SocketAddr};

/// A failure to listen, connect or configure. It displays as a sentence that names the cause.
#[derive(Debug, thiserror::Error)]
pub enum TransportError {
    /// Another socket has the port.
    #[error("Port {} is already in use on {}. Stop what is using it, or choose another port.", .0.port(), .0.ip())]
    PortTaken(SocketAddr),
    /// The address to bind belongs to no interface.
    #[error("Cannot bind to {0}: it is not an address of this machine.")]
    ForeignAddress(IpAddr),
    /// The system refused a socket for another reason.
    #[error("Cannot open a UDP socket on {0}: {1}.")]
    Socket(SocketAddr, #[source] io::Error),
    /// The text is not a server's address.
    #[error("\"{0}\" is not a server address: {1}.")]
    BadAddress(String, &'static str),
    /// This host name has no address.
    #[error("{}", crate::Loss::Unresolved(.0.clone()))]
    Unresolved(String),
    /// The target cannot be reached from the bound address.
    #[error("Cannot reach {target} while bound to {bind}{}.", if bind.is_loopback() { ", a loopback address" } else { "" })]
    OutOfReach {
        /// The host that was asked for.
        target: String,
        /// The local address that was asked for.
        bind: IpAddr,
    },
    /// A setting of the link simulator is out of range.
    #[error("The simulated {0} must be between {1}.")]
    BadLink(&'static str, &'static str),
    /// The text is not a key.
    #[error("A server's key is 64 hexadecimal digits.")]
    BadKey,
    /// Another transport's own failure, in a sentence.
    #[error("{0}")]
    Other(String),
    /// The system refused a thread or a means of waking it.
    #[error("Cannot start the network thread: {0}.")]
    Thread(#[source] io::Error),
}
