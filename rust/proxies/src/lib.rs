//! Finds who is behind a reverse proxy, and believes only the proxies that it is told to.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use ipnet::IpNet;

/// The header to which each proxy adds the address that called it.
pub const FORWARDED_FOR: &str = "x-forwarded-for";

/// Text that names no proxy.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("\"{0}\" is neither an IP address nor a network such as 10.0.0.0/8.")]
pub struct BadProxy(String);

/// The networks whose word on a caller is taken. As text they are addresses or networks, parted by commas or spaces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrustedProxies(Vec<IpNet>);

impl FromStr for TrustedProxies {
    type Err = BadProxy;

    fn from_str(text: &str) -> Result<Self, BadProxy> {
        let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
        let network = |word: &str| {
            let address = word.trim_matches(['[', ']']).parse().map(|address: IpAddr| address.to_canonical().into());
            address.or_else(|_| word.parse()).map_err(|_| BadProxy(word.into()))
        };
        words.map(network).collect::<Result<_, _>>().map(Self)
    }
}

impl TrustedProxies {
    /// Trusts these too.
    pub fn add(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// Whether an address is that of a trusted proxy.
    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address.to_canonical()))
    }

    /// Who is behind a call from a trusted proxy, given the lines of its [`FORWARDED_FOR`] header.
    ///
    /// The entries are followed from the last for as long as they name trusted proxies. Any before that could be the
    /// caller's own invention. Where an entry is missing or unreadable, the proxy stands for the caller.
    pub fn behind<'a>(&self, proxy: IpAddr, lines: impl DoubleEndedIterator<Item = &'a [u8]>) -> IpAddr {
        let entries = lines.rev().flat_map(|line| line.rsplit(|&byte| byte == b','));
        let mut caller = proxy;
        for address in entries.map_while(address_of) {
            caller = address;
            if !self.contains(address) {
                break;
            }
        }
        caller.to_canonical()
    }
}

/// Some proxies add the port, or brackets.
fn address_of(entry: &[u8]) -> Option<IpAddr> {
    let entry = str::from_utf8(entry).ok()?.trim();
    entry.trim_matches(['[', ']']).parse().or_else(|_| entry.parse().map(|full: SocketAddr| full.ip())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn behind(lines: &[&str]) -> String {
        let proxies: TrustedProxies = "127.0.0.1, 10.0.0.0/8 [::1]".parse().unwrap();
        proxies.behind([127, 0, 0, 1].into(), lines.iter().map(|line| line.as_bytes())).to_string()
    }

    #[test]
    fn the_caller_is_the_last_entry_that_is_no_trusted_proxy() {
        for lines in [
            &["192.0.2.1"][..],
            &["198.51.100.7, 192.0.2.1"],
            &["198.51.100.7", "192.0.2.1:4711,10.1.2.3", "[::1]:80"],
            &["é, 10.0.0.1, ::ffff:192.0.2.1"],
        ] {
            assert_eq!(behind(lines), "192.0.2.1", "{lines:?}");
        }
        assert_eq!(behind(&["[2001:db8::1]"]), "2001:db8::1");
    }

    #[test]
    fn nothing_before_an_unreadable_entry_is_believed() {
        assert_eq!([behind(&[]), behind(&[""]), behind(&["192.0.2.1, unknown"])], ["127.0.0.1"; 3]);
    }

    #[test]
    fn a_bad_entry_is_named_and_no_text_trusts_nobody() {
        assert_eq!("10.0.0.1, nginx".parse::<TrustedProxies>(), Err(BadProxy("nginx".into())));
        assert!(!"".parse::<TrustedProxies>().unwrap().contains([127, 0, 0, 1].into()));
    }
}
