//! Keeps a relay told of what the rules want, and of where the players are.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use tickwire_runtime::Companion;
use tickwire_session::{Server, ServerEvent};
use tickwire_transport::SideListener;
use tickwire_wire::EntityId;

use super::{Member, Reach, Relay, RelayStats, RelayThread, Routing};

/// How often the relay hears of teams and positions. It hears of the rules' own calls after the same tick.
const ROUTING_INTERVAL: Duration = Duration::from_millis(100);

/// The rules' word on who hears whom.
#[derive(Default)]
pub struct Policy {
    /// How far voices carry in the open channel.
    pub reach: Reach,
    members: BTreeMap<EntityId, Member>,
    hidden: Vec<(EntityId, EntityId)>,
    is_changed: bool,
}

thread_local! {
    /// A server that carries voice has a thread to itself, which its rules and its [`Router`] share.
    static POLICY: RefCell<Policy> = RefCell::default();
}

impl Policy {
    /// Changes the policy of the server that runs on this thread. Its relay hears of that after the tick.
    pub fn change<T>(change: impl FnOnce(&mut Self) -> T) -> T {
        POLICY.with_borrow_mut(|policy| {
            policy.is_changed = true;
            change(policy)
        })
    }

    /// One player's settings. Its team and its place are overwritten with its character's.
    pub fn member(&mut self, id: EntityId) -> &mut Member {
        self.members.entry(id).or_insert(Member { id, ..Member::default() })
    }

    /// It runs on every tick, so that a player is not heard nearby for a moment after the rules have hidden it.
    fn follow_hiding(&mut self, server: &Server) {
        let hidden = || server.hidden_characters();
        if matches!(self.reach, Reach::Proximity(_)) && !hidden().eq(self.hidden.iter().copied()) {
            self.hidden = hidden().collect();
            self.is_changed = true;
        }
    }

    fn routing(&mut self, server: &Server) -> Routing {
        self.members.retain(|id, _| !id.is_bot() && server.player(*id).is_some());
        for id in server.players().iter().map(|player| player.info.id).filter(|id| !id.is_bot()) {
            let (member, character) = (self.member(id), server.entity(id));
            member.position = character.map(|character| character.body().position);
            // A player who waits to respawn is still on its team.
            member.team = character.map_or(member.team, |character| character.team);
        }
        Routing { reach: self.reach, members: self.members.values().copied().collect(), hidden: self.hidden.clone() }
    }
}

/// A server's voice: it follows the match, and owns the relay's thread.
pub struct Router {
    relay: RelayThread,
    stats: RelayStats,
    next_routing: Duration,
}

impl Router {
    /// Starts the relay. Its thread keeps an ordinary priority, so that it never runs at the expense of a tick.
    pub fn start(listener: SideListener) -> io::Result<Self> {
        let relay = RelayThread::start(Relay::new(listener))?;
        Ok(Self { relay, stats: RelayStats::default(), next_routing: Duration::ZERO })
    }
}

impl Companion for Router {
    fn event(&mut self, _server: &Server, event: &ServerEvent) {
        if matches!(event, ServerEvent::PlayerJoined(..) | ServerEvent::PlayerLeft(..)) {
            self.next_routing = Duration::ZERO;
        }
    }

    fn after_tick(&mut self, now: Duration, server: &mut Server) {
        POLICY.with_borrow_mut(|policy| {
            policy.follow_hiding(server);
            if std::mem::take(&mut policy.is_changed) || now >= self.next_routing {
                self.next_routing = now + ROUTING_INTERVAL;
                self.relay.route(policy.routing(server));
                self.stats = self.relay.stats();
            }
        });
    }

    fn figures(&self, figures: &mut Vec<(&'static str, f64)>) {
        figures.extend([
            ("voice_packets_received", self.stats.received as f64),
            ("voice_packets_forwarded", self.stats.forwarded as f64),
            ("voice_packets_crowded_out", self.stats.crowded_out as f64),
            ("voice_packets_dropped", self.stats.dropped as f64),
        ]);
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use tickwire_testkit::{Match, levels};

    use super::*;

    #[test]
    fn a_player_without_a_character_keeps_its_team_and_is_near_nobody() {
        let mut game = Match::on(levels::flat());
        let players = [game.join(), game.join()];
        players.into_iter().zip([0.0, 3.0]).for_each(|(player, x)| game.place(player, Vec3::X * x));
        let [anna, ben] = players.map(|player| game.id(player));
        let mut policy = Policy::default();
        let mut audience = |game: &Match, reach| {
            policy.reach = reach;
            policy.routing(&game.server()).audience(anna).collect::<Vec<_>>()
        };
        for id in [anna, ben] {
            game.server().entity_mut(id).unwrap().team = 2;
        }
        assert_eq!(audience(&game, Reach::Proximity(5.0)), [ben]);
        game.server().despawn(ben);
        assert_eq!(audience(&game, Reach::Proximity(5.0)), []);
        assert_eq!(audience(&game, Reach::Team), [ben]);
    }
}
