//! A party: friends in a lobby, whose leader says where to play.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwire_wire::{Token, printable};

use crate::api::{Call, Lobby, Person};
use crate::mail::Line;
use crate::station::{News, tidy};
use crate::{LobbyId, SteamId};

/// The most members of a party. A plan for them all fits in Valve's 8 KiB for a value.
pub const MAX_PARTY: u8 = 32;
const MAX_ADDRESS_BYTES: usize = 512;
const MAX_KEY_BYTES: usize = 128;
const ENTER_TIMEOUT: Duration = Duration::from_secs(20);

/// Where a party's leader has called one member.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    /// A server, on any transport.
    pub address: String,
    /// The key that it must have, or nothing.
    pub key: String,
    /// The ticket to this member's reserved seat.
    pub seat: Option<Token>,
}

/// The lobby's data. It is one value, so that no member sees half of a change.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Plan {
    /// Counts up, so that being called to the same place twice is two calls.
    round: u32,
    /// A plan lapses when its author is no longer the leader.
    by: u64,
    address: String,
    key: String,
    tickets: Vec<(SteamId, String)>,
}

enum State {
    Alone,
    Entering { lobby: Option<LobbyId>, deadline: Duration },
    Inside(Lobby),
}

/// The user's party, or the lack of one. Each error is a sentence.
pub struct Party {
    line: Line,
    pub(crate) me: Option<SteamId>,
    state: State,
    /// Tells the answer to the last request to enter from the answers to those given up.
    attempt: u32,
    round_heard: u32,
    round_called: u32,
    destination: Option<Destination>,
}

impl Party {
    pub(crate) fn new(line: Line) -> Self {
        Self { line, me: None, state: State::Alone, attempt: 0, round_heard: 0, round_called: 0, destination: None }
    }

    /// The lobby, once the user is in one. The leader is its first member, and the rest keep one order.
    pub fn lobby(&self) -> Option<&Lobby> {
        if let State::Inside(lobby) = &self.state { Some(lobby) } else { None }
    }

    /// Where the present leader last called the user.
    pub fn destination(&self) -> Option<&Destination> {
        self.destination.as_ref()
    }

    /// Whether the user leads a party.
    pub fn is_leader(&self) -> bool {
        self.lobby().is_some_and(|lobby| Some(lobby.owner) == self.me)
    }

    /// Leaves any party, and starts one.
    pub fn create(&mut self, now: Duration, seats: u8) -> Result<(), String> {
        if !(2..=MAX_PARTY).contains(&seats) {
            return Err(format!("A party holds from 2 to {MAX_PARTY} players."));
        }
        self.enter(now, None, |attempt| Call::CreateLobby { attempt, seats })
    }

    /// Leaves any other party, and joins this one.
    pub fn join(&mut self, now: Duration, lobby: LobbyId) -> Result<(), String> {
        if self.wanted() == Some(lobby) {
            return Ok(());
        }
        self.enter(now, Some(lobby), |attempt| Call::JoinLobby { attempt, lobby })
    }

    fn enter(&mut self, now: Duration, lobby: Option<LobbyId>, call: impl Fn(u32) -> Call) -> Result<(), String> {
        self.leave();
        self.line.call(call(self.attempt))?;
        self.state = State::Entering { lobby, deadline: now + ENTER_TIMEOUT };
        Ok(())
    }

    /// Leaves the party, or gives up entering one.
    pub fn leave(&mut self) {
        if let State::Inside(lobby) = std::mem::replace(&mut self.state, State::Alone) {
            let _ = self.line.call(Call::LeaveLobby(lobby.id));
        }
        (self.attempt, self.round_heard, self.round_called) = (self.attempt.wrapping_add(1), 0, 0);
        self.destination = None;
    }

    /// Invites a friend, or with none, opens Steam's overlay for choosing some.
    pub fn invite(&self, friend: Option<SteamId>) -> Result<(), String> {
        let lobby = self.lobby().ok_or("There is no party to invite anyone to.")?.id;
        self.line.call(Call::Invite { lobby, friend })
    }

    /// Calls every member to `address`, and those who join later too; an empty one ends that. `tickets` is empty, or
    /// has one for each member, in their order.
    pub fn lead(&mut self, address: &str, key: &str, tickets: &[Token]) -> Result<(), String> {
        let lobby = self.lobby().filter(|_| self.is_leader());
        let Lobby { id, owner, members, .. } = lobby.ok_or("Only a party's leader can say where it plays.")?;
        if !tickets.is_empty() && tickets.len() != members.len() {
            return Err(format!("The party has {} members, but there are {} tickets.", members.len(), tickets.len()));
        }
        let plan = Plan {
            round: self.round_heard.max(self.round_called).wrapping_add(1),
            by: owner.0,
            address: address.trim().into(),
            key: key.trim().into(),
            tickets: members.iter().map(|member| member.id).zip(tickets.iter().map(Token::to_string)).collect(),
        };
        let data = serde_json::to_string(&plan).ok().filter(|_| plan.is_plain());
        let data = data.ok_or(format!(
            "An address is plain text of at most {MAX_ADDRESS_BYTES} bytes, and a key of at most {MAX_KEY_BYTES}."
        ))?;
        self.line.call(Call::SetLobbyData { lobby: *id, data })?;
        self.round_called = plan.round;
        Ok(())
    }

    fn wanted(&self) -> Option<LobbyId> {
        match &self.state {
            State::Alone => None,
            State::Entering { lobby, .. } => *lobby,
            State::Inside(lobby) => Some(lobby.id),
        }
    }

    pub(crate) fn hear_entered(&mut self, attempt: u32, answer: Result<Lobby, u32>, news: &mut VecDeque<News>) {
        match answer {
            Ok(lobby) if attempt == self.attempt => self.update(lobby, news),
            Ok(lobby) if self.wanted() != Some(lobby.id) => drop(self.line.call(Call::LeaveLobby(lobby.id))),
            Err(response) if attempt == self.attempt => self.give_up(refusal(response), news),
            _ => {}
        }
    }

    pub(crate) fn hear_lobby(&mut self, lobby: Lobby, news: &mut VecDeque<News>) {
        if self.lobby().is_some_and(|own| own.id == lobby.id) {
            self.update(lobby, news);
        }
    }

    pub(crate) fn check_deadline(&mut self, now: Duration, news: &mut VecDeque<News>) {
        if matches!(self.state, State::Entering { deadline, .. } if now >= deadline) {
            self.give_up("Steam did not answer about the party.", news);
        }
    }

    fn give_up(&mut self, sentence: &str, news: &mut VecDeque<News>) {
        news.extend(self.lobby().map(|_| News::PartyChanged));
        news.push_back(News::Failed(sentence.into()));
        self.leave();
    }

    fn update(&mut self, mut lobby: Lobby, news: &mut VecDeque<News>) {
        if !lobby.members.iter().any(|member| Some(member.id) == self.me) {
            return self.give_up("The connection to the party was lost.", news);
        }
        lobby.members = lobby.members.into_iter().map(tidy).collect();
        lobby.members.sort_by_key(|&Person { id, .. }| (id != lobby.owner, id));
        if self.lobby().is_none_or(|old| old.members != lobby.members) {
            news.push_back(News::PartyChanged);
        }
        let plan: Plan = serde_json::from_str(&lobby.data).unwrap_or_default();
        let is_new = std::mem::replace(&mut self.round_heard, plan.round) != plan.round;
        self.destination = plan.destination(lobby.owner, self.me);
        news.extend(self.destination.clone().filter(|_| is_new).map(News::Called));
        self.state = State::Inside(lobby);
    }
}

impl Plan {
    fn destination(self, leader: SteamId, member: Option<SteamId>) -> Option<Destination> {
        let ticket = self.tickets.iter().find(|(holder, _)| Some(*holder) == member);
        let seat = ticket.and_then(|(_, ticket)| ticket.parse().ok());
        let holds = self.by == leader.0 && !self.address.is_empty() && self.is_plain();
        holds.then_some(Destination { address: self.address, key: self.key, seat })
    }

    fn is_plain(&self) -> bool {
        printable(&self.address, MAX_ADDRESS_BYTES) == self.address && printable(&self.key, MAX_KEY_BYTES) == self.key
    }
}

/// What an `EChatRoomEnterResponse` means to the player.
fn refusal(response: u32) -> &'static str {
    match response {
        2 => "That party no longer exists.",
        3 => "That party is only for its members' friends, and those they invite.",
        4 => "That party is full.",
        6 | 9..=11 => "This Steam account is blocked from that party.",
        7 => "A limited Steam account cannot join a party.",
        15 => "Steam has had too many requests for parties. Wait a little.",
        _ => "Steam could not set up the party. Check that Steam is online.",
    }
}
