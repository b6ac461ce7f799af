//! What a game's rules may do with bans.

use std::time::Duration;

use godot::prelude::*;
use tickwire_wire::Reason;

use super::NetRules;
use crate::player::NetPlayer;

#[godot_api(secondary)]
impl NetRules {
    /// Disconnects a human, and refuses its [member NetPlayer.origin] for so many seconds, or with 0 for good. The ban
    /// outlasts the match, in [member NetSession.ban_file].
    #[func]
    fn ban(&self, player: Option<Gd<NetPlayer>>, reason: String, #[opt(default = 0.0)] seconds: f64) {
        self.handle.on_server("NetRules.ban", |server| {
            let id = NetPlayer::required(player)?;
            if seconds.is_nan() || seconds < 0.0 {
                return Err(format!("{seconds} is not a time: give the seconds, or 0 to ban for good"));
            }
            let time = Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds > 0.0);
            server.ban(id, Reason::new(reason), time).map_err(|error| error.to_string())
        });
    }

    /// Lifts the ban on a [member NetPlayer.origin].
    #[func]
    fn unban(&self, origin: String) {
        self.handle.on_server("NetRules.unban", |server| Ok(server.unban(&origin)));
    }

    /// The bans that hold, each as `origin`, `name`, `reason` and `seconds_left`, which is [constant @GDScript.INF] for
    /// one that never lapses.
    #[func]
    fn get_bans(&self) -> Array<VarDictionary> {
        self.handle.on_server("NetRules.get_bans", |server| {
            let described = server.bans().map(|(origin, ban)| {
                let left = ban.until.map_or(f64::INFINITY, |until| until.saturating_sub(server.now()).as_secs_f64());
                let mut keys = VarDictionary::new();
                keys.set("origin", origin);
                keys.set("name", ban.name.as_str());
                keys.set("reason", ban.reason.as_str());
                keys.set("seconds_left", left);
                keys
            });
            Ok(described.collect())
        })
    }
}
