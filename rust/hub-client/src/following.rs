//! Works out what each change of a room means for one of its members.

use std::collections::VecDeque;

use tickwire_hub_protocol::{Fault, MemberId, Room};

const DEPOSED: &str = "The hub was out of reach for too long, so another player now hosts the room.";

/// A member's part in the room's match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stake {
    /// It is not in the match.
    None,
    /// It runs the server.
    Host,
    /// It plays through the relay.
    Guest,
}

/// One thing for a member to do, or to tell its game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RoomStep {
    /// Leave the match, for this reason.
    LeaveMatch(String),
    /// The match that was announced is over.
    MatchEnded,
    /// The roster, the host or the match is not what it was.
    Changed,
    /// A match runs that has not been announced.
    MatchStarted(u64),
}

/// Give it each state of the room, and take its steps one by one. A member who leaves in between takes no more.
#[derive(Default)]
pub struct RoomFollower {
    host: Option<MemberId>,
    /// The number of the match that the game was last told of.
    announced: Option<u64>,
    steps: VecDeque<RoomStep>,
}

impl RoomFollower {
    /// Hears how the room now is.
    pub fn follow(&mut self, room: &Room, you: MemberId, stake: Stake) {
        let number = room.running.as_ref().map(|running| running.number);
        let is_over = self.announced.is_some() && self.announced != number;
        let has_same_host = self.host.replace(room.host) == Some(room.host);
        let why_leave = match stake {
            Stake::Host if room.host != you => Some(DEPOSED.into()),
            Stake::Guest if is_over && has_same_host => Some(Fault::MatchEnded.to_string()),
            Stake::Guest if is_over => Some(Fault::HostLeft.to_string()),
            _ => None,
        };
        self.steps.extend(why_leave.map(RoomStep::LeaveMatch));
        self.steps.extend(is_over.then_some(RoomStep::MatchEnded));
        self.steps.push_back(RoomStep::Changed);
        self.steps.extend(number.filter(|_| number != self.announced).map(RoomStep::MatchStarted));
    }

    /// The next step, which counts as taken from here on.
    pub fn next_step(&mut self) -> Option<RoomStep> {
        self.steps.pop_front().inspect(|step| match *step {
            RoomStep::MatchEnded => self.announced = None,
            RoomStep::MatchStarted(number) => self.announced = Some(number),
            RoomStep::LeaveMatch(_) | RoomStep::Changed => {}
        })
    }

    /// Forgets the room, and tells whether the game has yet to hear that its match is over.
    pub fn leave(&mut self) -> bool {
        std::mem::take(self).announced.is_some()
    }
}

#[cfg(test)]
mod tests {
    use tickwire_hub_protocol::{Match, RoomCode};

    use super::RoomStep::*;
    use super::*;

    const YOU: MemberId = MemberId(2);

    fn room(host: u8, number: Option<u64>) -> Room {
        let running = number.map(|number| Match { number, key: None });
        Room { code: RoomCode::from_random(0), capacity: 4, host: MemberId(host.into()), members: Vec::new(), running }
    }

    fn steps(follower: &mut RoomFollower, room: Room, stake: Stake) -> Vec<RoomStep> {
        follower.follow(&room, YOU, stake);
        std::iter::from_fn(|| follower.next_step()).collect()
    }

    #[test]
    fn a_guest_leaves_each_match_as_it_ends_and_hears_why() {
        let follower = &mut RoomFollower::default();
        assert_eq!(steps(follower, room(1, Some(1)), Stake::None), [Changed, MatchStarted(1)]);
        assert_eq!(steps(follower, room(1, Some(1)), Stake::Guest), [Changed]);
        let ended = LeaveMatch(Fault::MatchEnded.to_string());
        assert_eq!(steps(follower, room(1, Some(2)), Stake::Guest), [ended, MatchEnded, Changed, MatchStarted(2)]);
        let deserted = LeaveMatch(Fault::HostLeft.to_string());
        assert_eq!(steps(follower, room(3, None), Stake::Guest), [deserted, MatchEnded, Changed]);
    }

    #[test]
    fn a_host_whose_room_has_passed_to_another_stops_its_server() {
        let follower = &mut RoomFollower::default();
        assert_eq!(steps(follower, room(2, Some(1)), Stake::Host), [Changed, MatchStarted(1)]);
        assert_eq!(steps(follower, room(3, None), Stake::Host), [LeaveMatch(DEPOSED.into()), MatchEnded, Changed]);
    }

    #[test]
    fn one_who_leaves_between_steps_hears_of_no_match() {
        let mut follower = RoomFollower::default();
        follower.follow(&room(1, Some(1)), YOU, Stake::None);
        assert_eq!(follower.next_step(), Some(Changed));
        assert!(!follower.leave());
        assert_eq!(follower.next_step(), None);
    }
}
