//! Quick play. The hub's count of seats only chooses whom to ask: no ticket leaves before its server has said yes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use tickwire_hub_protocol::limits::SEAT_HOLD;
use tickwire_hub_protocol::{Event, Fault, ListedServer, Tags, Ticket, Wish};

use super::directory::{Directory, Entry};
use super::outbox::{Asker, Outbox};
use super::{Game, PeerId, new_ticket};

/// How long a server has to answer, before the next is asked.
const ANSWER_TIME: Duration = Duration::from_secs(2);
/// How long a server that did not answer is passed by.
const SHUN_TIME: Duration = Duration::from_secs(10);
/// No further server is asked after this long, or after so many.
const SEARCH_TIME: Duration = Duration::from_secs(8);
const MAX_ASKED: usize = 16;

/// Players who want seats on one server.
pub struct Party {
    pub game: Game,
    pub wish: Wish,
    pub asker: Asker,
    /// The rest of the asker's room, who each get their own ticket. The asker gets all that are left.
    pub companions: Vec<PeerId>,
    pub since: Duration,
    pub asked: Vec<PeerId>,
}

impl Party {
    fn suits(&self, now: Duration, entry: &Entry) -> bool {
        let (listing, wish) = (&entry.server.listing, &self.wish);
        entry.open_seats() >= wish.seats
            && entry.shunned_until <= now
            && !listing.has_password
            && listing.version == wish.version
            && wish.tags.iter().all(|(name, value)| has_tag(&listing.tags, name, value))
            && (wish.avoid.is_empty() || !wish.avoid.contains(&entry.server.address()))
    }
}

struct Reservation {
    party: Party,
    server: PeerId,
    tickets: Vec<Ticket>,
    due: Duration,
}

#[derive(Default)]
pub struct Matchmaker {
    waiting: BTreeMap<u64, Reservation>,
    last_number: u64,
    pub seats_given: u64,
}

impl Matchmaker {
    /// Asks the best server that the party has not tried. Dedicated ones come first, since a player's machine may be
    /// out of reach, and then the busiest, so that players meet.
    pub fn seek(&mut self, now: Duration, mut party: Party, directory: &mut Directory, out: &mut Outbox) {
        let may_go_on = now < party.since + SEARCH_TIME && party.asked.len() < MAX_ASKED;
        let best = directory
            .of(&party.game)
            .filter(|(peer, entry)| may_go_on && !party.asked.contains(peer) && party.suits(now, entry))
            .max_by_key(|(peer, entry)| {
                let listing = &entry.server.listing;
                (listing.dedicated, listing.max_players.saturating_sub(entry.open_seats()), Reverse(**peer))
            });
        let Some((&server, entry)) = best else { return out.answer(party.asker, Fault::NoServer.into()) };
        entry.asked += party.wish.seats;
        party.asked.push(server);
        self.last_number += 1;
        let tickets: Vec<_> = (0..party.wish.seats).map(|_| new_ticket()).collect();
        let seconds = SEAT_HOLD.as_secs() as u16;
        out.tell([server], Event::Reserve { reservation: self.last_number, tickets: tickets.clone(), seconds });
        self.waiting.insert(self.last_number, Reservation { party, server, tickets, due: now + ANSWER_TIME });
    }

    /// Takes a server's answer. One that is late, or from another server, is ignored.
    pub fn settle(
        &mut self,
        now: Duration,
        (server, number): (PeerId, u64),
        granted: bool,
        directory: &mut Directory,
        out: &mut Outbox,
    ) {
        let is_its_own = |_: &u64, reservation: &mut Reservation| reservation.server == server;
        let Some((_, reservation)) = self.waiting.extract_if(number..=number, is_its_own).next() else { return };
        match release(&reservation, directory).filter(|_| granted) {
            Some(entry) => self.hand_out(reservation, &entry.server, out),
            None => self.seek(now, reservation.party, directory, out),
        }
    }

    /// Moves on from servers that have not answered in time, or have gone.
    pub fn tick(&mut self, now: Duration, directory: &mut Directory, out: &mut Outbox) {
        let is_lost = |_: &u64, waiting: &mut Reservation| {
            now >= waiting.due || directory.entry(&waiting.party.game, waiting.server).is_none()
        };
        for (_, reservation) in self.waiting.extract_if(.., is_lost).collect::<Vec<_>>() {
            if let Some(entry) = release(&reservation, directory) {
                entry.shunned_until = now + SHUN_TIME;
            }
            self.seek(now, reservation.party, directory, out);
        }
    }

    fn hand_out(
        &mut self,
        Reservation { party, mut tickets, .. }: Reservation,
        server: &ListedServer,
        out: &mut Outbox,
    ) {
        self.seats_given += tickets.len() as u64;
        for (companion, ticket) in party.companions.iter().zip(tickets.drain(..party.companions.len())) {
            out.tell([*companion], Event::Seats { server: server.clone(), tickets: vec![ticket] });
        }
        out.answer(party.asker, Event::Seats { server: server.clone(), tickets });
    }
}

fn release<'a>(reservation: &Reservation, directory: &'a mut Directory) -> Option<&'a mut Entry> {
    let entry = directory.entry(&reservation.party.game, reservation.server)?;
    entry.asked = entry.asked.saturating_sub(reservation.party.wish.seats);
    Some(entry)
}

/// Operators type tags into config files, whose keys know no case.
fn has_tag(tags: &Tags, name: &str, value: &str) -> bool {
    tags.iter().any(|(own_name, own_value)| own_name.eq_ignore_ascii_case(name) && own_value == value)
}
