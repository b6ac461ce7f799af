//! The address of a WebSocket, and the URLs under it.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tickwire_transport::parts::Target;
use tickwire_transport::{Address, Scheme, TransportError};

const ESCAPED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED_IN_QUERY.remove(b'/');

/// `ws://host[:port][/path][?query]`, or the same with `wss`. `http` and `https` are read as those two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url(Address);

impl Url {
    /// Whether it is `wss`.
    pub fn is_secure(&self) -> bool {
        self.0.scheme == Scheme::SecureWebSocket
    }

    /// The host's name or address, without brackets.
    pub fn host(&self) -> &str {
        self.0.host.trim_matches(['[', ']'])
    }

    /// The same URL with `path` added to its own, so that a server may live under a prefix.
    pub fn join(&self, path: &str) -> Self {
        let added = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_PATH);
        Self(Address { path: format!("{}/{added}", self.0.path.trim_end_matches('/')), ..self.0.clone() })
    }

    /// The same URL with this parameter, in place of any that had its name.
    pub fn with_query(&self, name: &str, value: &str) -> Self {
        let others = self.0.query.split('&').filter(|pair| !pair.is_empty() && pair.split('=').next() != Some(name));
        let others = String::from_iter(others.flat_map(|pair| [pair, "&"]));
        let [name, value] = [name, value].map(|text| utf8_percent_encode(text, ESCAPED_IN_QUERY));
        Self(Address { query: format!("{others}{name}={value}"), ..self.0.clone() })
    }

    pub(crate) fn target(&self) -> Target {
        Target::of(&self.0, if self.is_secure() { 443 } else { 80 })
    }
}

impl FromStr for Url {
    type Err = TransportError;

    fn from_str(text: &str) -> Result<Self, TransportError> {
        match text.parse()? {
            Address { scheme: Scheme::Udp, .. } => {
                Err(TransportError::BadAddress(text.into(), "a URL starts with ws:// or wss://"))
            }
            address => Ok(Self(address)),
        }
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Address { host, port, path, query, .. } = &self.0;
        let scheme = if self.is_secure() { "wss" } else { "ws" };
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        let mark = if query.is_empty() { "" } else { "?" };
        write!(formatter, "{scheme}://{host}{port}{path}{mark}{query}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_written_form_is_read() {
        for (text, shown, host) in [
            (" WS://game.test ", "ws://game.test/", "game.test"),
            ("https://game.test:5/a/b?c=d", "wss://game.test:5/a/b?c=d", "game.test"),
            ("ws://[::1]:5?c", "ws://[::1]:5/?c", "::1"),
        ] {
            let url: Url = text.parse().unwrap();
            assert_eq!((url.to_string().as_str(), url.host()), (shown, host));
        }
        assert_eq!("wss://a.test".parse::<Url>().unwrap().target(), Target::Name("a.test".into(), 443));
    }

    #[test]
    fn what_is_no_url_is_refused() {
        let long = format!("ws://a/{}", "a".repeat(3000));
        for text in ["", "a:5", "ftp://a", "ws://", "ws://a:0", "ws://::1", "ws://me@a", "ws://a/b\r\nc: d", &long] {
            assert!(matches!(text.parse::<Url>(), Err(TransportError::BadAddress(..))), "{text}");
        }
    }

    #[test]
    fn paths_and_parameters_are_added_escaped() {
        let url = "ws://a/hub/?b=1&c=2".parse::<Url>().unwrap().join("/v1/x y").with_query("b", "é&");
        assert_eq!(url.to_string(), "ws://a/hub/v1/x%20y?c=2&b=%C3%A9%26");
    }
}
