//! Turns the text that a player typed into a server's addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use crate::TransportError;

const MAX_NAME_BYTES: usize = 253;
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
    /// Reads `host`, `host:port`, a bare IPv6 address or `[address]:port`.
    pub fn parse(text: &str, default_port: u16) -> Result<Self, TransportError> {
        let bad = |reason| TransportError::BadAddress(text.to_owned(), reason);
        let (host, port) = split(text.trim()).ok_or_else(|| bad("write an IPv6 address as [address]:port"))?;
        let port = port.map_or(Some(default_port), |port| port.parse().ok()).filter(|&port| port != 0);
        let port = port.ok_or_else(|| bad("the port must be a number from 1 to 65535"))?;

        if let Ok(address) = format!("{host}:{port}").parse().or_else(|_| format!("[{host}]:{port}").parse()) {
            let address = canonical(address);
            let ip = address.ip();
            if ip.is_multicast() || ip == Ipv4Addr::BROADCAST {
                return Err(bad("it names many machines"));
            }
            return Ok(Self::Addresses(vec![address]));
        }
        let is_name_character = |c: char| c.is_alphanumeric() || "-._".contains(c);
        if host.is_empty() || host.len() > MAX_NAME_BYTES || !host.chars().all(is_name_character) {
            return Err(bad("give a host name or an IP address, and optionally a port"));
        }
        if is_under(host, "localhost") {
            return Ok(Self::Addresses(vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]));
        }
        Ok(Self::Name(host.to_owned(), port))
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

/// An address without its port.
pub(crate) fn host_of(address: &str) -> &str {
    split(address.trim()).map_or(address, |(host, _)| host)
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

fn split(text: &str) -> Option<(&str, Option<&str>)> {
    if let Some(bracketed) = text.strip_prefix('[') {
        let (host, rest) = bracketed.split_once(']').filter(|(host, _)| host.contains(':'))?;
        return Some((host, if rest.is_empty() { None } else { Some(rest.strip_prefix(':')?) }));
    }
    Some(match text.split_once(':') {
        Some((host, port)) if !port.contains(':') => (host, Some(port)),
        _ => (text, None),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_written_form_of_an_address_is_read() {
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
    fn what_is_no_address_is_refused() {
        for text in ["", ":5", "a:", "a:0", "a:65536", "a:b:c", "[::1", "[::1]5", "[a]:5", "a b", "ws://a", "224.0.0.1"]
        {
            assert!(matches!(Target::parse(text, 9), Err(TransportError::BadAddress(..))), "{text}");
        }
    }
}
