//! Who may come in: the password, bans, and seats that a matchmaker has reserved.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_wire::{EntityId, Greeting, Reason, Token};

use super::passes::digest;
use super::peer::Progress;
use super::{RulesError, Server};
use crate::bucket::Bucket;
use crate::settings::{MAX_REMEMBERED_ORIGINS, WRONG_PASSWORDS_PER_MINUTE};

const NO_PASSWORD: &str = "This server needs a password.";
const WRONG_PASSWORD: &str = "The password is wrong.";

/// Whether the right password would mend a refusal.
pub fn asks_for_password(reason: &str) -> bool {
    [NO_PASSWORD, WRONG_PASSWORD].contains(&reason)
}

struct Ban {
    origin: String,
    until: Duration,
    reason: Reason,
}

#[derive(Default)]
pub(super) struct Door {
    /// Why everyone new is refused, if they are.
    closed: Option<Reason>,
    bans: VecDeque<Ban>,
    wrong_passwords: VecDeque<(String, Bucket)>,
    /// Each ticket, and when it lapses.
    reserved: Vec<(Token, Duration)>,
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == MAX_REMEMBERED_ORIGINS {
        list.pop_front();
    }
    list.push_back(item);
}

impl Door {
    pub fn check_ban(&self, now: Duration, origin: &str) -> Result<(), Reason> {
        let ban = self.bans.iter().find(|ban| ban.origin == origin && now < ban.until);
        ban.map_or(Ok(()), |ban| Err(ban.reason.clone()))
    }

    fn check_password(&mut self, now: Duration, origin: &str, given: &str, wanted: &str) -> Result<(), Reason> {
        if wanted.is_empty() {
            return Ok(());
        } else if given.is_empty() {
            return Err(Reason::new(NO_PASSWORD));
        }
        let known = self.wrong_passwords.iter().position(|(each, _)| each == origin);
        let mut guesses = known.map_or_else(Bucket::default, |index| self.wrong_passwords[index].1);
        // A guesser who is over the rate learns nothing, not even from the right password.
        if !guesses.take(now, 1.0, WRONG_PASSWORDS_PER_MINUTE / 60.0, WRONG_PASSWORDS_PER_MINUTE) {
            return Err(Reason::new("Too many wrong passwords. Wait a minute, then try again."));
        } else if digest(&[given.as_bytes()]) == digest(&[wanted.as_bytes()]) {
            return Ok(());
        }
        known.map(|index| self.wrong_passwords.remove(index));
        remember(&mut self.wrong_passwords, (origin.to_owned(), guesses));
        Err(Reason::new(WRONG_PASSWORD))
    }
}

impl Server {
    /// Refuses whoever has not yet joined, from now on.
    pub fn close_to_joins(&mut self, reason: Reason) {
        self.door.closed = Some(reason);
    }

    /// Disconnects a human, and refuses its origin for a while or, with no time, for the rest of the match.
    pub fn ban(&mut self, player: EntityId, reason: Reason, time: Option<Duration>) -> Result<(), RulesError> {
        let origin = self.player(player).ok_or(RulesError::NoPlayer(player))?.origin.clone();
        if player.is_bot() {
            return Err(RulesError::IsBot(player));
        }
        if !origin.is_empty() {
            self.unban(&origin);
            let until = time.map_or(Duration::MAX, |time| self.now.saturating_add(time));
            let told = Reason::new(format!("You are banned from this server. {reason}").trim_end());
            remember(&mut self.door.bans, Ban { origin, until, reason: told });
        }
        self.kick(player, if reason.as_str().is_empty() { Reason::new("Banned by the server.") } else { reason });
        Ok(())
    }

    /// Lifts the ban on an origin.
    pub fn unban(&mut self, origin: &str) {
        self.door.bans.retain(|ban| ban.origin != origin);
    }

    /// The seats that nobody has, is coming back to, or holds a ticket for.
    pub fn free_seats(&self) -> usize {
        // The host's seat is its own from the start, however soon others knock.
        let connected = self
            .peers
            .iter()
            .filter(|peer| peer.id == EntityId::HOST || !matches!(peer.progress, Progress::Connected(_)));
        let reserved = self.door.reserved.iter().filter(|(_, until)| self.now < *until);
        let taken = connected.count() + self.absences.len() + reserved.count();
        if self.door.closed.is_some() { 0 } else { self.options().max_players.saturating_sub(taken) }
    }

    /// Keeps a seat for each ticket until a time, or keeps none if they do not all fit.
    pub fn reserve_seats(&mut self, tickets: &[Token], until: Duration) -> bool {
        self.door.reserved.retain(|(_, until)| self.now < *until);
        let fits = tickets.len() <= self.free_seats();
        self.door.reserved.extend(tickets.iter().filter(|_| fits).map(|&ticket| (ticket, until)));
        fits
    }

    /// Says why a newcomer may not join. One that may has used its ticket up.
    pub(super) fn check_newcomer(&mut self, origin: &str, greeting: &Greeting) -> Result<(), Reason> {
        self.door.closed.clone().map_or(Ok(()), Err)?;
        self.door.check_ban(self.now, origin)?;
        self.door.check_password(self.now, origin, &greeting.password, &self.setting.options.password)?;
        self.door.reserved.retain(|(ticket, _)| Some(*ticket) != greeting.seat);
        match (self.free_seats(), self.options().max_players) {
            (1.., _) => Ok(()),
            _ if greeting.seat.is_some() => {
                Err(Reason::new("The ticket for a seat is wrong or has lapsed, and the server is now full."))
            }
            (_, 1) => Err(Reason::new("The server is full: its one seat is taken.")),
            (_, seats) => Err(Reason::new(format!("The server is full: all {seats} seats are taken."))),
        }
    }
}
