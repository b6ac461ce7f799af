//! Steam's names for accounts and lobbies, and the addresses made from them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What every address on Steam starts with.
pub const SCHEME: &str = "steam:";

/// A user or a dedicated server. It displays as its address, `steam:ID`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SteamId(pub u64);

impl SteamId {
    /// Reads an address. The error is a sentence.
    pub fn from_address(address: &str) -> Result<Self, String> {
        let address = address.trim();
        let id = address.strip_prefix(SCHEME).and_then(number);
        id.map(Self).ok_or_else(|| format!("\"{address}\" is not a Steam address, which is \"steam:\" and a Steam ID."))
    }
}

impl fmt::Display for SteamId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCHEME}{}", self.0)
    }
}

/// A lobby, which holds one party.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LobbyId(pub u64);

impl LobbyId {
    /// The lobby that Steam names on the command line, when it starts the game for an accepted invitation.
    pub fn from_arguments<T: AsRef<str>>(arguments: impl IntoIterator<Item = T>) -> Option<Self> {
        let value = arguments.into_iter().skip_while(|word| word.as_ref() != "+connect_lobby").nth(1)?;
        number(value.as_ref()).map(Self)
    }
}

fn number(digits: &str) -> Option<u64> {
    digits.parse().ok().filter(|&id| id != 0 && !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_the_scheme_and_a_number() {
        let id = SteamId(76_561_197_960_265_729);
        assert_eq!(SteamId::from_address(&format!(" {id}\r\n")), Ok(id));
        for bad in ["steam:", "steam:0", "steam:-1", "steam:+1", "steam:1:2", "steam:99999999999999999999", "7"] {
            assert!(SteamId::from_address(bad).unwrap_err().contains(bad));
        }
    }

    #[test]
    fn the_lobby_follows_its_flag() {
        let read = |line: &str| LobbyId::from_arguments(line.split(' '));
        assert_eq!(read("game --fullscreen +connect_lobby 42 7"), Some(LobbyId(42)));
        assert_eq!([read("game 42"), read("game +connect_lobby"), read("+connect_lobby x 42")], [None; 3]);
    }
}
