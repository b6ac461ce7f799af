//! The server's part: starts the relay, and keeps it told of what the rules want.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use godot::prelude::*;
use tickwire_runtime::Companion;
use tickwire_session::{Server, ServerEvent};
use tickwire_transport::Service;
use tickwire_voice::{Member, PACKETS_PER_SECOND, Reach, Relay, RelayStats, RelayThread, Routing};
use tickwire_wire::EntityId;

use super::VoiceRelay;
use crate::authority::NetRules;
use crate::player::NetPlayer;
use crate::session::{Failure, NetSession, ServerSetup};

/// How often the relay hears of teams and positions. It hears of the rules' own calls after the same tick.
const ROUTING_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Policy {
    reach: Reach,
    members: BTreeMap<EntityId, Member>,
    hidden: Vec<(EntityId, EntityId)>,
    is_changed: bool,
}

thread_local! {
    /// A server that carries voice has a thread to itself, which its rules and its [`Router`] share.
    static POLICY: RefCell<Policy> = RefCell::default();
}

/// Has a server carry voice, if its session has a [`VoiceRelay`].
pub fn serve(session: &Gd<NetSession>, setup: &mut ServerSetup) -> Result<(), Failure> {
    if setup.is_private || session.bind().find_part::<VoiceRelay>().is_none() {
        return Ok(());
    }
    let relay = Relay::new(setup.open_side(Service::Voice, PACKETS_PER_SECOND)?);
    // It keeps an ordinary priority, so that it never runs at the expense of a tick.
    let relay = RelayThread::start(relay)
        .map_err(|error| Failure::Player(format!("The voice relay's thread could not start: {error}.")))?;
    setup.companions.push(Box::new(Router { relay, stats: RelayStats::default(), next_routing: Duration::ZERO }));
    Ok(())
}

struct Router {
    relay: RelayThread,
    stats: RelayStats,
    next_routing: Duration,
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

impl Policy {
    fn member(&mut self, id: EntityId) -> &mut Member {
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

#[godot_api(secondary)]
impl NetRules {
    /// Every player hears every other. A match starts this way.
    #[constant]
    const VOICE_EVERYONE: i64 = 0;
    /// Players hear those with the same [member NetEntity.team]. One without a character keeps its last team.
    #[constant]
    const VOICE_TEAM: i64 = 1;
    /// Players hear those whose characters are within a range of their own, unless the rules hide those from them.
    #[constant]
    const VOICE_PROXIMITY: i64 = 2;

    /// Chooses who hears whom, with one of the `VOICE_` constants. `distance` is the range, in metres, of
    /// [constant VOICE_PROXIMITY]. It has no effect unless the session has a [VoiceRelay].
    #[func]
    fn set_voice_routing(&self, routing: i64, #[opt(default = 20.0)] distance: f32) {
        self.change_voice("NetRules.set_voice_routing", |policy| {
            policy.reach = match routing {
                Self::VOICE_EVERYONE => Reach::Everyone,
                Self::VOICE_TEAM => Reach::Team,
                Self::VOICE_PROXIMITY if distance >= 0.0 => Reach::Proximity(distance),
                Self::VOICE_PROXIMITY => return Err(format!("{distance} is not a range")),
                _ => return Err(format!("{routing} is none of VOICE_EVERYONE, VOICE_TEAM and VOICE_PROXIMITY")),
            };
            Ok(())
        });
    }

    /// Moves a player to a voice channel. All start in 0, where [method set_voice_routing] applies. Those in any
    /// other hear each other wherever they are, and nobody else: a squad, say, or the dead.
    #[func]
    fn set_voice_channel(&self, player: Option<Gd<NetPlayer>>, channel: i64) {
        self.change_voice("NetRules.set_voice_channel", |policy| {
            let channel =
                channel.try_into().map_err(|_| format!("a channel is from 0 to {}, not {channel}", u32::MAX))?;
            policy.member(NetPlayer::required(player)?).channel = channel;
            Ok(())
        });
    }

    /// Has nobody hear a player, or lifts that. The player still hears the others.
    #[func]
    fn set_voice_silenced(&self, player: Option<Gd<NetPlayer>>, silenced: bool) {
        self.change_voice("NetRules.set_voice_silenced", |policy| {
            policy.member(NetPlayer::required(player)?).is_silenced = silenced;
            Ok(())
        });
    }

    fn change_voice(&self, call: &str, change: impl FnOnce(&mut Policy) -> Result<(), String>) {
        self.handle.on_server(call, |_| {
            POLICY.with_borrow_mut(|policy| {
                policy.is_changed = true;
                change(policy)
            })
        });
    }
}
