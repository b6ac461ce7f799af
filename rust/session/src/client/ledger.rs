//! Matches the shots and effects that the client predicted with those that the server made.
//!
//! Each snapshot counts the occurrences of the player's character so far. Once that many have arrived, anything
//! older that is still unmatched never happened, however long the reliable channel was held up.

use std::collections::VecDeque;

use tickwire_wire::{CommandNumber, Effect, Identity, Launch, OccurrenceKind, Source};

use super::ShotView;

/// The most that wait for the server's word. Past it, the oldest is forgotten.
const MAX_UNSETTLED: usize = 1024;
/// The most shots that are remembered after they have stood in for others.
const MAX_LENT: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Guess {
    Shot(ShotView),
    Effect(Identity, Effect),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub source: Source,
    pub guess: Guess,
    /// Whether the server has since been seen to have killed or replaced the character.
    pub is_void: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    unsettled: VecDeque<Entry>,
    /// The shots that were last taken for those of nearby commands. Their own may still come, if those were extra.
    lent: VecDeque<Entry>,
    arrived: u8,
}

impl Ledger {
    pub fn predict(&mut self, source: Source, guess: Guess) {
        if self.unsettled.len() == MAX_UNSETTLED {
            self.unsettled.pop_front();
        }
        self.unsettled.push_back(Entry { source, guess, is_void: false });
    }

    /// Whether an effect has been predicted, and still waits for the server's word.
    pub fn expects(&self, effect: Effect) -> bool {
        self.unsettled.iter().any(|entry| matches!(entry.guess, Guess::Effect(_, guessed) if guessed == effect))
    }

    pub fn void_all(&mut self) {
        self.unsettled.iter_mut().chain(&mut self.lent).for_each(|entry| entry.is_void = true);
    }

    /// Takes one of the server's occurrences, and returns the prediction that it bears out. A lost command can shift
    /// a cooldown, so the nearest of the same kind within `tolerance` commands will do.
    pub fn confirm(&mut self, source: Source, kind: &OccurrenceKind, tolerance: i32) -> Option<Entry> {
        self.arrived = self.arrived.wrapping_add((!kind.is_sequel()).into());
        let is_alike = |guess: &Guess| match (guess, kind) {
            (Guess::Shot(shot), OccurrenceKind::Shot { emitter, pellet, .. }) => {
                (shot.weapon, shot.pellet.number, shot.pellet.pierced) == (*emitter, pellet.number, pellet.pierced)
            }
            (Guess::Shot(shot), OccurrenceKind::Launch(Launch { emitter, .. })) => shot.weapon == *emitter,
            (Guess::Effect(_, guessed), OccurrenceKind::Effect { effect, .. }) => guessed == effect,
            _ => false,
        };
        let apart = |entry: &Entry| (entry.source.command - source.command).unsigned_abs();
        // Otherwise one extra shot would have each later one of a burst take the guess of the next.
        let is_own = |entry: &Entry| entry.source == source && is_alike(&entry.guess);
        if let Some(index) = self.lent.iter().position(is_own) {
            return self.lent.remove(index);
        }
        let near = self.unsettled.iter().enumerate().filter(|(_, entry)| {
            entry.source.entity == source.entity && is_alike(&entry.guess) && apart(entry) <= tolerance as u32
        });
        let (index, _) = near.min_by_key(|(_, entry)| apart(entry))?;
        let entry = self.unsettled.remove(index)?;
        if entry.source.command - source.command > 0 && matches!(kind, OccurrenceKind::Shot { .. }) {
            if self.lent.len() == MAX_LENT {
                self.lent.pop_front();
            }
            self.lent.push_back(entry);
        }
        Some(entry)
    }

    /// The next prediction that never happened, given a snapshot's newest command and its count of occurrences.
    pub fn next_wrong(&mut self, applied: CommandNumber, sent: u8, tolerance: i32) -> Option<Entry> {
        let all_arrived = self.arrived.wrapping_sub(sent) as i8 >= 0;
        self.unsettled.pop_front_if(|entry| all_arrived && applied - entry.source.command >= tolerance)
    }
}
