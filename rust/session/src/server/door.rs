//! Who may come in: the password, bans, and seats that a matchmaker has reserved.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_bucket::Bucket;
use tickwire_wire::{EntityId, Reason, Refusal, Token};

use super::Server;
use super::bans::{BanList, Bans};
use crate::settings::{MAX_REMEMBERED_ORIGINS, WRONG_PASSWORDS_PER_MINUTE};

#[derive(Default)]
pub(super) struct Door {
    /// Why everyone new is refused, if they are.
    closed: Option<Reason>,
    /// Whether the game refuses them for now.
    is_refusing: bool,
    pub bans: Bans,
    wrong_passwords: VecDeque<(String, Bucket)>,
    /// Each ticket, and when it lapses.
    reserved: Vec<(Token, Duration)>,
}

impl Door {
    pub fn new(bans: BanList) -> Self {
        Self { bans: Bans::new(bans), ..Self::default() }
    }

    pub fn check_ban(&self, now: Duration, origin: &str) -> Result<(), Reason> {
        self.bans.check(now, origin)
    }

    /// Refuses an origin that is over its rate, and otherwise gives its count with one more wrong password in it.
    pub fn check_guesser(&self, now: Duration, origin: &str) -> Result<Bucket, Reason> {
        let known = self.wrong_passwords.iter().find(|(each, _)| each == origin);
        let mut guesses = known.map_or_else(Bucket::default, |(_, guesses)| *guesses);
        if guesses.take(now, 1.0, WRONG_PASSWORDS_PER_MINUTE / 60.0, WRONG_PASSWORDS_PER_MINUTE) {
            return Ok(guesses);
        }
        Err(Reason::refused(Refusal::TooManyGuesses, "Too many wrong passwords. Wait ten seconds, then try again."))
    }

    /// A guesser who is over the rate learns nothing, not even from the right password.
    pub fn judge_guess(&mut self, now: Duration, origin: &str, is_right: bool) -> Result<(), Reason> {
        let guesses = self.check_guesser(now, origin)?;
        if is_right {
            return Ok(());
        }
        self.wrong_passwords.retain(|(each, _)| each != origin);
        if self.wrong_passwords.len() == MAX_REMEMBERED_ORIGINS {
            self.wrong_passwords.pop_front();
        }
        self.wrong_passwords.push_back((origin.to_owned(), guesses));
        Err(Reason::refused(Refusal::PasswordWrong, "The password is wrong."))
    }
}

impl Server {
    /// Refuses whoever has not yet joined, or takes them again.
    pub fn refuse_joins(&mut self, is_refusing: bool) {
        self.door.is_refusing = is_refusing;
    }

    /// Refuses whoever has not yet joined, from now on.
    pub fn close_to_joins(&mut self, reason: Reason) {
        self.door.closed = Some(Reason::refused(Refusal::Closed, reason.as_str()));
    }

    /// The seats that nobody has, is coming back to, or holds a ticket for.
    pub fn free_seats(&self) -> usize {
        // The host's seat is its own from the start, however soon others knock.
        let connected = self.roster.peers.iter().filter(|peer| peer.id == EntityId::HOST || peer.progress.has_seat());
        let reserved = self.door.reserved.iter().filter(|(_, until)| self.now < *until);
        let taken = connected.count() + self.roster.absent().len() + reserved.count();
        if self.door.closed.is_some() || self.door.is_refusing {
            0
        } else {
            self.options().max_players.saturating_sub(taken)
        }
    }

    /// Keeps a seat for each ticket until a time, or keeps none if they do not all fit.
    pub fn reserve_seats(&mut self, tickets: &[Token], until: Duration) -> bool {
        self.door.reserved.retain(|(_, until)| self.now < *until);
        let fits = tickets.len() <= self.free_seats();
        self.door.reserved.extend(tickets.iter().filter(|_| fits).map(|&ticket| (ticket, until)));
        fits
    }

    /// Says why nobody new may join from an origin.
    pub(super) fn check_origin(&self, origin: &str) -> Result<(), Reason> {
        self.door.closed.clone().map_or(Ok(()), Err)?;
        if self.door.is_refusing {
            return Err(Reason::refused(Refusal::Closed, "The server is not taking new players."));
        }
        self.door.check_ban(self.now, origin)
    }

    /// Uses a newcomer's ticket up, and says why there is no seat for it.
    pub(super) fn claim_seat(&mut self, ticket: Option<Token>) -> Result<(), Reason> {
        self.door.reserved.retain(|(each, _)| Some(*each) != ticket);
        let sentence = match (self.free_seats(), self.options().max_players) {
            (1.., _) => return Ok(()),
            _ if ticket.is_some() => "The ticket for a seat is wrong or has lapsed, and the server is now full.".into(),
            (_, 1) => "The server is full: its one seat is taken.".into(),
            (_, seats) => format!("The server is full: all {seats} seats are taken."),
        };
        Err(Reason::refused(Refusal::Full, sentence))
    }
}
