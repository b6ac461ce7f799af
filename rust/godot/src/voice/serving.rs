//! The server's part: starts the relay, and gives the rules their say.

use godot::prelude::*;
use tickwire_runtime::ServerSetup;
use tickwire_transport::Service;
use tickwire_voice::{PACKETS_PER_SECOND, Policy, Reach, Router};

use super::VoiceRelay;
use crate::authority::NetRules;
use crate::player::NetPlayer;
use crate::session::{Failure, NetSession, SessionPart};

/// Has a server carry voice, if its session has a [`VoiceRelay`].
pub struct VoicePart;

impl SessionPart for VoicePart {
    fn serve(&self, session: &Gd<NetSession>, setup: &mut ServerSetup) -> Result<(), Failure> {
        if setup.is_private || session.bind().find_part::<VoiceRelay>().is_none() {
            return Ok(());
        }
        let router = Router::start(setup.open_side(Service::Voice, PACKETS_PER_SECOND)?)
            .map_err(|error| Failure::Player(format!("The voice relay's thread could not start: {error}.")))?;
        setup.companions.push(Box::new(router));
        Ok(())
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
        self.handle.on_server(call, |_| Policy::change(change));
    }
}
