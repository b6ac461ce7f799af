//! Reads the address of a WebSocket.

use std::fmt::{self, Write};
use std::str::FromStr;

use tickwire_transport::TransportError;
use tickwire_transport::parts::Target;

const MAX_URL_BYTES: usize = 2048;

/// `ws://host[:port][/path][?query]`, or the same with `wss`. `http` and `https` are read as those two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url {
    is_secure: bool,
    authority: String,
    path: String,
    query: String,
}

impl Url {
    /// Whether the text is meant as a URL, and not as a bare host and port.
    pub fn is_meant(text: &str) -> bool {
        text.contains("://")
    }

    /// Whether it is `wss`.
    pub fn is_secure(&self) -> bool {
        self.is_secure
    }

    /// The host's name or address, without brackets.
    pub fn host(&self) -> &str {
        match self.authority.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None => self.authority.split(':').next(),
        }
        .unwrap_or_default()
    }

    /// The same URL with `path` added to its own, so that a server may live under a prefix.
    pub fn join(&self, path: &str) -> Self {
        let mut joined = format!("{}/", self.path.trim_end_matches('/'));
        escape(&mut joined, path.trim_start_matches('/'), b"/");
        Self { path: joined, ..self.clone() }
    }

    /// The same URL with this parameter, in place of any that had its name.
    pub fn with_query(&self, name: &str, value: &str) -> Self {
        let others = self.query.split('&').filter(|pair| !pair.is_empty() && pair.split('=').next() != Some(name));
        let mut query: String = others.flat_map(|pair| [pair, "&"]).collect();
        escape(&mut query, name, b"");
        query.push('=');
        escape(&mut query, value, b"");
        Self { query, ..self.clone() }
    }

    pub(crate) fn target(&self) -> Result<Target, TransportError> {
        Target::parse(&self.authority, if self.is_secure { 443 } else { 80 })
    }
}

fn escape(into: &mut String, text: &str, kept: &[u8]) {
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) || kept.contains(&byte) {
            into.push(byte.into());
        } else {
            let _ = write!(into, "%{byte:02X}");
        }
    }
}

impl FromStr for Url {
    type Err = TransportError;

    fn from_str(text: &str) -> Result<Self, TransportError> {
        let bad = |reason| TransportError::BadAddress(text.chars().take(200).collect(), reason);
        let (scheme, rest) = text.trim().split_once("://").unwrap_or_default();
        let is_secure = match scheme.to_ascii_lowercase().as_str() {
            "ws" | "http" => false,
            "wss" | "https" => true,
            _ => return Err(bad("a URL starts with ws:// or wss://")),
        };
        if rest.len() > MAX_URL_BYTES {
            return Err(bad("a URL has at most 2,048 characters"));
        }
        if !rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~:/?[]@!$&'()*+,;=%".contains(&byte)) {
            return Err(bad("write a URL's spaces and special characters as %XX"));
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.find('/').map_or((rest, "/"), |slash| rest.split_at(slash));
        if !authority.starts_with('[') && authority.matches(':').count() > 1 {
            return Err(bad("write an IPv6 address as [address]:port"));
        }
        let url = Self { is_secure, authority: authority.into(), path: path.into(), query: query.into() };
        match url.target() {
            Err(TransportError::BadAddress(_, reason)) => Err(bad(reason)),
            other => other.map(|_| url),
        }
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (scheme, mark) = (if self.is_secure { "wss" } else { "ws" }, if self.query.is_empty() { "" } else { "?" });
        write!(formatter, "{scheme}://{}{}{mark}{}", self.authority, self.path, self.query)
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
        assert_eq!("wss://a.test".parse::<Url>().unwrap().target().unwrap(), Target::Name("a.test".into(), 443));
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
