//! Remembers which of a machine's addresses each sender dialled, so that replies can come from it.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

/// A sender is remembered until at least this many others have been heard since it was.
const SENDERS: usize = 1 << 14;

/// The local address that each recent sender used. Two generations bound its size, whoever sends.
#[derive(Default)]
pub(super) struct Dialled {
    newer: HashMap<SocketAddr, IpAddr>,
    older: HashMap<SocketAddr, IpAddr>,
}

impl Dialled {
    pub fn remember(&mut self, sender: SocketAddr, local: IpAddr) {
        if self.newer.len() == SENDERS {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        self.newer.insert(sender, local);
    }

    pub fn by(&self, sender: SocketAddr) -> Option<IpAddr> {
        self.newer.get(&sender).or_else(|| self.older.get(&sender)).copied()
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn a_crowd_of_senders_takes_bounded_room_and_displaces_only_the_silent() {
        let sender = |number: usize| SocketAddr::from((Ipv4Addr::from_bits(number as u32), 1));
        let local = IpAddr::from([127, 0, 0, 2]);
        let mut dialled = Dialled::default();
        for number in 1..5 * SENDERS {
            dialled.remember(sender(number), local);
            if number % (SENDERS / 2) == 1 {
                dialled.remember(sender(0), local);
            }
            assert_eq!(dialled.by(sender(0)), Some(local));
        }
        assert_eq!(dialled.by(sender(1)), None);
        assert!(dialled.newer.len() + dialled.older.len() <= 2 * SENDERS);
    }
}
