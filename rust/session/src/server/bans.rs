//! The origins that a server refuses. Whoever keeps them between matches takes the changes, and hands back the list.

use std::collections::BTreeMap;
use std::time::Duration;

use tickwire_wire::{EntityId, Reason, Refusal};

use super::{RulesError, Server};
use crate::settings::MAX_BANS;

/// Why an origin is refused, and for how long.
#[derive(Clone, Debug, PartialEq)]
pub struct Ban {
    /// The name that its player had.
    pub name: String,
    /// What that player was told. It may be empty.
    pub reason: Reason,
    /// When it lapses, by the server's clock, unless it never does.
    pub until: Option<Duration>,
}

impl Ban {
    fn holds_at(&self, now: Duration) -> bool {
        self.until.is_none_or(|until| now < until)
    }
}

/// Each ban, by its origin.
pub type BanList = BTreeMap<String, Ban>;

#[derive(Default)]
pub(super) struct Bans {
    list: BanList,
    /// The last word on each origin since the changes were taken: a ban, or none.
    changes: BTreeMap<String, Option<Ban>>,
}

impl Bans {
    pub fn new(list: BanList) -> Self {
        Self { list, changes: BTreeMap::new() }
    }

    pub fn check(&self, now: Duration, origin: &str) -> Result<(), Reason> {
        match self.list.get(origin).filter(|ban| ban.holds_at(now)) {
            Some(ban) => {
                Err(Reason::refused(Refusal::Banned, format!("You are banned from this server. {}", ban.reason)))
            }
            None => Ok(()),
        }
    }

    fn add(&mut self, now: Duration, origin: String, ban: Ban) -> Result<(), RulesError> {
        if self.list.len() >= MAX_BANS {
            self.list.retain(|_, ban| ban.holds_at(now));
        }
        if self.list.len() >= MAX_BANS && !self.list.contains_key(&origin) {
            return Err(RulesError::TooManyBans);
        }
        self.list.insert(origin.clone(), ban.clone());
        self.changes.insert(origin, Some(ban));
        Ok(())
    }
}

impl Server {
    /// Disconnects a human, and refuses its origin for a while or, with no time, for good.
    pub fn ban(&mut self, player: EntityId, reason: Reason, time: Option<Duration>) -> Result<(), RulesError> {
        let banned = self.player(player).ok_or(RulesError::NoPlayer(player))?;
        if player.is_bot() {
            return Err(RulesError::IsBot(player));
        }
        let origin = banned.origin.clone();
        let until = time.and_then(|time| self.now.checked_add(time));
        let ban = Ban { name: banned.info.name.clone(), reason: reason.clone(), until };
        self.kick(player, if reason.as_str().is_empty() { Reason::new("Banned by the server.") } else { reason });
        if origin.is_empty() { Ok(()) } else { self.door.bans.add(self.now, origin, ban) }
    }

    /// Lifts the ban on an origin, and tells whether there was one.
    pub fn unban(&mut self, origin: &str) -> bool {
        let Some((origin, ban)) = self.door.bans.list.remove_entry(origin.trim()) else { return false };
        self.door.bans.changes.insert(origin, None);
        ban.holds_at(self.now)
    }

    /// The bans that hold, in the order of their origins.
    pub fn bans(&self) -> impl Iterator<Item = (&str, &Ban)> {
        let holding = self.door.bans.list.iter().filter(|(_, ban)| ban.holds_at(self.now));
        holding.map(|(origin, ban)| (origin.as_str(), ban))
    }

    /// Each origin that has been banned or freed since the last call.
    pub fn take_ban_changes(&mut self) -> BTreeMap<String, Option<Ban>> {
        std::mem::take(&mut self.door.bans.changes)
    }

    /// Replaces the bans with a list that holds every change so far.
    pub fn set_bans(&mut self, list: BanList) {
        self.door.bans.list = list;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_list_refuses_a_new_ban_and_forgets_only_those_that_have_lapsed() {
        let ban = |until| Ban { name: String::new(), reason: Reason::new(""), until };
        let mut bans = Bans::new((1..MAX_BANS).map(|number| (number.to_string(), ban(None))).collect());
        let (now, later) = (Duration::ZERO, Duration::from_secs(1));
        assert!(bans.add(now, "short".into(), ban(Some(later))).is_ok());
        assert!(bans.add(now, "more".into(), ban(None)).is_err());
        assert!(bans.add(later, "more".into(), ban(None)).is_ok());
        assert!(bans.check(later, "1").is_err());
    }
}
