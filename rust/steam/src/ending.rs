//! Why a connection ended: the code that Steam carries to the other end, and the sentence that it becomes there.
//!
//! Only a number travels, so a stranger's words never reach the player.

use tickwire_transport::{Loss, Refusal};

use crate::api::Verdict;

/// A reason of our own. The numbers are in Valve's range for applications, and must keep their meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Closed = 1000,
    Full,
    Overloaded,
    NotHosting,
    Replaced,
    Garbled,
    Unchecked,
    NoTicket,
    InvalidTicket,
    CancelledTicket,
    OtherGame,
    NoLicence,
    Banned,
    Offline,
    Elsewhere,
}

impl Ending {
    const ALL: [Self; 15] = {
        use Ending::*;
        [
            Closed,
            Full,
            Overloaded,
            NotHosting,
            Replaced,
            Garbled,
            Unchecked,
            NoTicket,
            InvalidTicket,
            CancelledTicket,
            OtherGame,
            NoLicence,
            Banned,
            Offline,
            Elsewhere,
        ]
    };

    /// What a verdict does to a connection.
    pub fn of(verdict: Verdict) -> Option<Self> {
        Some(match verdict {
            Verdict::Good => return None,
            Verdict::Invalid => Self::InvalidTicket,
            Verdict::Cancelled => Self::CancelledTicket,
            Verdict::OtherGame => Self::OtherGame,
            Verdict::NoLicence => Self::NoLicence,
            Verdict::Banned => Self::Banned,
            Verdict::Offline => Self::Offline,
            Verdict::Elsewhere => Self::Elsewhere,
        })
    }

    fn loss(self) -> Loss {
        refused(match self {
            Self::Closed => return Loss::Closed,
            Self::Full => return Loss::Full,
            Self::Overloaded => return Loss::Overloaded,
            Self::NotHosting => "That Steam account is not hosting a match.",
            Self::Replaced => "The same Steam account has connected again.",
            Self::Garbled => "The other side sent something that is not Tickwire's protocol.",
            Self::Unchecked => "Steam did not check the ticket in time. Try again.",
            Self::NoTicket => "Steam gave no ticket to join with. Check that Steam is online.",
            Self::InvalidTicket => "Steam rejected the ticket. Restart Steam, and try again.",
            Self::CancelledTicket => "The Steam ticket was cancelled.",
            Self::OtherGame => "The Steam ticket is for another game.",
            Self::NoLicence => "This Steam account does not own the game.",
            Self::Banned => "This Steam account is banned from the game.",
            Self::Offline => "This Steam account is not connected to Steam.",
            Self::Elsewhere => "This Steam account has signed in somewhere else.",
        })
    }
}

/// Why a connection was lost, as its owner is told.
pub struct Cause {
    pub loss: Loss,
    /// An outage, and not an answer. A client that is coming back hears it as a time-out, and so keeps trying.
    pub may_pass: bool,
}

impl Cause {
    pub fn outage(sentence: &str) -> Self {
        Self { loss: refused(sentence), may_pass: true }
    }

    pub fn unanswered() -> Self {
        Self::outage("Nobody answered at that Steam address.")
    }

    /// What an `ESteamNetConnectionEnd` means.
    pub fn of(code: i32, was_open: bool) -> Self {
        match code {
            1000..=2999 => Ending::ALL.into_iter().find(|&own| own as i32 == code).unwrap_or(Ending::Closed).into(),
            _ if was_open => Self { loss: Loss::TimedOut, may_pass: true },
            3001 => Self::outage("Steam is in offline mode."),
            3000..=3999 | 5005 => Self::outage("Steam's relays cannot be reached from this machine."),
            _ => Self::unanswered(),
        }
    }
}

impl From<Ending> for Cause {
    fn from(ending: Ending) -> Self {
        Self { loss: ending.loss(), may_pass: matches!(ending, Ending::Unchecked | Ending::NoTicket | Ending::Offline) }
    }
}

pub fn refused(sentence: &str) -> Loss {
    Loss::Refused(Refusal::Transport, sentence.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_code_has_a_sentence_of_its_own() {
        let codes = Ending::Closed as i32..=Ending::Elsewhere as i32;
        let sentences =
            std::collections::HashSet::<_>::from_iter(codes.map(|code| Cause::of(code, false).loss.to_string()));
        assert_eq!(sentences.len(), Ending::ALL.len());
    }
}
