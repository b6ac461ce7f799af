//! Turns a server's address into the socket addresses to try.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use crate::{Address, Scheme, TransportError};

const MAX_ADDRESSES: usize = 8;

/// Looks a name up. It may block for a long time.
pub(super) type Resolver = fn(&str, u16) -> Vec<SocketAddr>;

/// Where a server is.
#[derive(Debug, PartialEq)]
pub enum Target {
    /// Known without asking anyone.
    Addresses(Vec<SocketAddr>),
    /// A name to look up, and a port.
    Name(String, u16),
}

impl Target {
    /// Where an address leads.
    pub fn of(address: &Address, default_port: u16) -> Self {
        let port = address.port.unwrap_or(default_port);
        match address.socket_address(port) {
            Some(found) => Self::Addresses(vec![canonical(found)]),
            None if is_under(&address.host, "localhost") => {
                Self::Addresses(vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()])
            }
            None => Self::Name(address.host.clone(), port),
        }
    }

    /// Reads the [`Address`] of a UDP port.
    pub fn parse(text: &str, default_port: u16) -> Result<Self, TransportError> {
        let bad = |reason| Err(TransportError::BadAddress(text.to_owned(), reason));
        match text.parse()? {
            Address { scheme: Scheme::Udp, port: None, .. } if default_port == 0 => bad("it needs a port"),
            address @ Address { scheme: Scheme::Udp, .. } => Ok(Self::of(&address, default_port)),
            _ => bad("only a UDP address works here"),
        }
    }
}

/// Whether a name is reserved never to exist (RFC 6761), so that no name server need be asked.
pub fn is_reserved_invalid(name: &str) -> bool {
    is_under(name, "invalid")
}

/// Asks the system for a name's addresses. It may block for a long time.
pub fn system_resolver(name: &str, port: u16) -> Vec<SocketAddr> {
    (name, port).to_socket_addrs().into_iter().flatten().map(canonical).take(MAX_ADDRESSES).collect()
}

fn is_under(name: &str, top_level: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next().is_some_and(|label| label.eq_ignore_ascii_case(top_level))
}

/// The address that replies will come from. A server prints the unspecified address, which means this machine.
fn canonical(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(match address.ip().to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    });
    address
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_leads_to_where_replies_will_come_from() {
        for (text, address) in [
            (" 127.0.0.1:5 ", "127.0.0.1:5"),
            ("127.0.0.1", "127.0.0.1:9"),
            ("0.0.0.0:5", "127.0.0.1:5"),
            ("[::1]:5", "[::1]:5"),
            ("[::1]", "[::1]:9"),
            ("::1", "[::1]:9"),
            ("[fe80::1%2]:5", "[fe80::1%2]:5"),
            ("::ffff:127.0.0.1", "127.0.0.1:9"),
        ] {
            assert_eq!(Target::parse(text, 9).unwrap(), Target::Addresses(vec![address.parse().unwrap()]), "{text}");
        }
        assert_eq!(Target::parse("game.example:5", 9).unwrap(), Target::Name("game.example".into(), 5));
        assert_eq!(Target::parse("game.example", 9).unwrap(), Target::Name("game.example".into(), 9));
    }

    #[test]
    fn a_websocket_and_an_address_without_any_port_are_refused() {
        for (text, default_port) in [("ws://a", 9), ("a", 0)] {
            assert!(matches!(Target::parse(text, default_port), Err(TransportError::BadAddress(..))), "{text}");
        }
    }
}
