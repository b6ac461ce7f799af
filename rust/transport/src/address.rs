//! Reads a server's address as people type and paste it. Every transport's addresses come through here.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use http::Uri;
use tickwire_wire::trim_pasted;

use crate::TransportError;

const MAX_BYTES: usize = 2048;
const MAX_NAME_BYTES: usize = 253;
const QUOTES: [char; 7] = ['"', '\'', '`', '<', '>', '“', '”'];
const WRITE_HOST: &str = "give a host name or an IP address, and optionally a port";
const WRITE_IPV6: &str = "write an IPv6 address as [address]:port";

/// What carries the packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// `udp://`, or no scheme at all.
    Udp,
    /// `ws://` or `http://`.
    WebSocket,
    /// `wss://` or `https://`.
    SecureWebSocket,
}

/// `[scheme://]host[:port][/path][?query]`. Only a WebSocket has a path or a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// What carries the packets.
    pub scheme: Scheme,
    /// A name, an IPv4 address, or an IPv6 address in brackets.
    pub host: String,
    /// The port, if one was given. It is not 0.
    pub port: Option<u16>,
    /// It starts with a slash.
    pub path: String,
    /// Without its question mark.
    pub query: String,
}

impl Address {
    /// The socket address, if the host is an IP address.
    pub fn socket_address(&self, default_port: u16) -> Option<SocketAddr> {
        format!("{}:{}", self.host, self.port.unwrap_or(default_port)).parse().ok()
    }

    fn read(text: &str) -> Result<Self, &'static str> {
        if text.len() > MAX_BYTES {
            return Err("an address has at most 2,048 characters");
        }
        let uri = Uri::try_from(as_url(text)).map_err(|_| match text.matches(':').count() {
            _ if text.contains("://") && !text.contains('[') => "write a URL's spaces and special characters as %XX",
            0 | 1 => WRITE_HOST,
            _ => WRITE_IPV6,
        })?;
        let scheme = match uri.scheme_str().unwrap_or_default().to_ascii_lowercase().as_str() {
            "udp" => Scheme::Udp,
            "ws" | "http" => Scheme::WebSocket,
            "wss" | "https" => Scheme::SecureWebSocket,
            _ => return Err("a URL starts with udp://, ws:// or wss://"),
        };
        let authority = uri.authority().filter(|authority| !authority.as_str().contains('@')).ok_or(WRITE_HOST)?;
        let host = authority.host();
        // `Uri` takes a port that is no number for none.
        let port = match authority.port_u16() {
            None if authority.as_str() == host => None,
            Some(port @ 1..) => Some(port),
            _ => return Err("the port must be a number from 1 to 65535"),
        };
        let (path, query) = (uri.path(), uri.query().unwrap_or_default());
        if scheme == Scheme::Udp && !(path.trim_matches('/').is_empty() && query.is_empty()) {
            return Err("nothing follows the port, except in a ws:// or wss:// URL");
        }
        let address = Self { scheme, host: host.into(), port, path: path.into(), query: query.into() };
        address.check_host().map(|()| address)
    }

    fn check_host(&self) -> Result<(), &'static str> {
        let host = &self.host;
        let is_name_character = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        match self.socket_address(0).map(|address| address.ip().to_canonical()) {
            Some(ip) if ip.is_multicast() || ip == Ipv4Addr::BROADCAST => Err("it names many machines"),
            Some(_) => Ok(()),
            None if host.starts_with('[') => Err(WRITE_IPV6),
            None if host.is_empty() || host.len() > MAX_NAME_BYTES || !host.chars().all(is_name_character) => {
                Err(WRITE_HOST)
            }
            // The system would take 010 for eight, and 10.1 for 10.0.0.1.
            None if host.chars().all(|c| c.is_ascii_digit() || c == '.') => {
                Err("an IPv4 address is four numbers from 0 to 255, without leading zeros")
            }
            None => Ok(()),
        }
    }
}

impl FromStr for Address {
    type Err = TransportError;

    fn from_str(text: &str) -> Result<Self, TransportError> {
        let bad = |reason| TransportError::BadAddress(text.chars().take(200).collect(), reason);
        let typed = trim_pasted(text);
        let typed = typed.strip_prefix(QUOTES).and_then(|rest| rest.strip_suffix(QUOTES)).unwrap_or(typed);
        // A Chinese or Japanese keyboard gives these.
        let typed = trim_pasted(typed).replace('：', ":").replace('。', ".").replace(char::is_whitespace, " ");
        if !typed.is_ascii() {
            return Err(bad("write it in ASCII, with a name in its xn-- form"));
        }
        Self::read(&typed).map_err(bad)
    }
}

/// Puts the forms that are no URL as one: without a scheme, with spaces before the port, or IPv6 without brackets.
fn as_url(text: &str) -> String {
    let has_path = |text: &str| text.replacen("://", "", 1).contains(['/', '?']);
    let closed_up = match text.rsplit_once(' ') {
        Some((host, port))
            if !has_path(host) && port.trim_start_matches(':').starts_with(|c: char| c.is_ascii_digit()) =>
        {
            format!("{}:{}", host.trim_end_matches([':', ' ']), port.trim_start_matches(':'))
        }
        _ => text.to_owned(),
    };
    if text.contains("://") {
        closed_up
    } else if !text.starts_with('[') && text.matches(':').count() > 1 {
        format!("udp://[{}]", text.trim_end_matches('/'))
    } else {
        format!("udp://{closed_up}")
    }
}

/// Reads one of this machine's addresses, to bind to: an IP address, in brackets or not, or `localhost`.
pub fn read_local_ip(text: &str) -> Option<IpAddr> {
    let text = trim_pasted(text);
    if text.eq_ignore_ascii_case("localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    text.trim_start_matches('[').trim_end_matches(']').parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<(String, Option<u16>), String> {
        text.parse::<Address>().map(|address| (address.host, address.port)).map_err(|error| error.to_string())
    }

    #[test]
    fn every_written_form_of_a_host_and_port_is_read() {
        let forms = [
            "H:5",
            " H:5\r\n",
            "H:5/",
            "H: 5",
            "H : 5",
            "H :5",
            "H 5",
            "H:\u{a0}5",
            "H：5",
            "udp://H:5",
            "UDP://H: 5/",
            "ws://H:5/a?b",
            "\"H:5\"",
            "<H:5>",
            "\u{200e}H:5\u{200b}",
        ];
        for host in ["game.example", "127.0.0.1", "[::1]", "[fe80::]", "[fe80::1%2]"] {
            for text in forms.map(|form| form.replace('H', host)) {
                assert_eq!(read(&text), Ok((host.into(), Some(5))), "{text:?}");
            }
            for text in ["H", "H/", "udp://H"].map(|form| form.replace('H', host)) {
                assert_eq!(read(&text), Ok((host.into(), None)), "{text:?}");
            }
        }
        for host in ["::1", "fe80::1%2", "2001:db8::5"] {
            assert_eq!(read(host), Ok((format!("[{host}]"), None)));
        }
    }

    #[test]
    fn what_is_no_address_is_refused_with_its_cause() {
        let long = format!("ws://a/{}", "a".repeat(3000));
        for (texts, cause) in [
            (&["", ":5", "a b", "me@a", "ws://me@a", "a,5"][..], "give a host name"),
            (&["a:", "a:0", "a:65536", "a:x", "ws://a:0", "[::1]5"], "the port must be"),
            (&["a:b:c", "[::1", "[a]:5", "::1 5"], "IPv6"),
            (&["192.168.1.020", "10.1:5", "1.2.3.256", "27015"], "four numbers"),
            (&["224.0.0.1", "255.255.255.255"], "many machines"),
            (&["tcp://a:5"], "starts with udp://"),
            (&["a:5/b", "udp://a?b"], "nothing follows"),
            (&["ws://a/b\r\nc: d", "ws://a/b\u{a0}c", "ws://a?b\u{2002}#c", "ws://a/room 5"], "%XX"),
            (&["bücher.example"], "xn--"),
            (&[&long], "at most"),
        ] {
            for text in texts {
                assert!(read(text).is_err_and(|error| error.contains(cause)), "{text:?}: {:?}", read(text));
            }
        }
        assert!(read("ws://").is_err() && read("ws://::1").is_err() && read("a:5 6").is_err());
    }
}
