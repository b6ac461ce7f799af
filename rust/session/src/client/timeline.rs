//! Holds reliable events until the view reaches their tick.

use std::collections::VecDeque;

use tickwire_wire::{Changes, EntityId, Holder, Identity, Message, Occurrence, Tick};

use super::ClientEvent;
use crate::settings::MAX_WAITING_EVENTS;

#[derive(Debug)]
pub(crate) enum Timed {
    Changed(Changes),
    Despawned(Identity),
    Message(Option<EntityId>, Message),
    Occurrence(Occurrence),
}

/// Events in the order of their ticks, and within a tick of their arrival.
#[derive(Debug, Default)]
pub(crate) struct Timeline {
    waiting: VecDeque<(Tick, Timed)>,
    released: VecDeque<(Tick, Timed)>,
}

impl Timeline {
    pub fn add(&mut self, tick: Tick, event: Timed) {
        let place = self.waiting.iter().rposition(|(other, _)| tick - *other >= 0).map_or(0, |index| index + 1);
        self.waiting.insert(place, (tick, event));
    }

    /// Releases the events that are due and ready, and those that too many wait behind. One that is not ready holds up
    /// no other.
    pub fn release(&mut self, view: Tick, is_ready: impl Fn(Tick, &Timed) -> bool) {
        self.released.extend(self.waiting.drain(..self.waiting.len().saturating_sub(MAX_WAITING_EVENTS)));
        let due = self.waiting.iter().take_while(|(tick, _)| view - *tick >= 0).count();
        let mut held = 0;
        for _ in 0..due {
            let (tick, event) = self.waiting.pop_front().expect("it was just counted");
            if is_ready(tick, &event) {
                self.released.push_back((tick, event));
            } else {
                self.waiting.push_back((tick, event));
                held += 1;
            }
        }
        self.waiting.rotate_right(held);
    }

    /// The next event that has been released.
    pub fn next(&mut self) -> Option<(Tick, Timed)> {
        self.released.pop_front()
    }

    /// The changes to the players and to the match that have yet to play.
    pub fn lasting_changes(&self) -> impl Iterator<Item = &Changes> {
        self.waiting.iter().filter_map(|(_, event)| match event {
            Timed::Changed(changes) if !matches!(changes.holder, Holder::Entity(_)) => Some(changes),
            _ => None,
        })
    }

    /// Plays every message, due or not, and forgets the rest.
    pub fn play_messages(&mut self, events: &mut VecDeque<ClientEvent>) {
        self.play_messages_before(self.waiting.len(), events);
        self.waiting.clear();
    }

    /// Plays the messages that were passed on from a player, due or not, and all that came before them.
    pub fn play_messages_through_those_of(&mut self, player: EntityId, events: &mut VecDeque<ClientEvent>) {
        let is_theirs =
            |(_, event): &(Tick, Timed)| matches!(event, Timed::Message(sender, _) if *sender == Some(player));
        self.play_messages_before(self.waiting.iter().rposition(is_theirs).map_or(0, |last| last + 1), events);
    }

    /// Plays the oldest messages while too many wait.
    pub fn play_excess_messages(&mut self, events: &mut VecDeque<ClientEvent>) {
        self.play_messages_before(self.waiting.len().saturating_sub(MAX_WAITING_EVENTS), events);
    }

    fn play_messages_before(&mut self, end: usize, events: &mut VecDeque<ClientEvent>) {
        let mut others = Vec::new();
        for (tick, event) in self.waiting.drain(..end) {
            match event {
                Timed::Message(sender, message) => events.push_back(ClientEvent::Message(sender, message)),
                other => others.push((tick, other)),
            }
        }
        others.into_iter().rev().for_each(|other| self.waiting.push_front(other));
    }
}

#[cfg(test)]
mod tests {
    use tickwire_wire::{Contact, OccurrenceKind, Source};

    use super::*;

    #[test]
    fn events_play_at_their_tick_and_wait_for_their_entity() {
        let mut timeline = Timeline::default();
        let kind = OccurrenceKind::Impact { contact: Contact::default(), capped: false, is_dud: false };
        let impact = Occurrence { source: Source::default(), kind };
        timeline.add(Tick(12), Timed::Despawned(Identity::default()));
        timeline.add(Tick(10), Timed::Occurrence(impact));
        let mut next = |view, has_spawned| {
            let is_ready = |_, event: &Timed| has_spawned || !matches!(event, Timed::Occurrence(_));
            timeline.release(Tick(view), is_ready);
            timeline.next().map(|(tick, _)| tick.0)
        };
        assert_eq!([next(9, true), next(11, false), next(12, false), next(12, true)], [None, None, Some(12), Some(10)]);
    }
}
