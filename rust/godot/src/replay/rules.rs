//! What a game's rules may ask of recordings and kill cams.

use godot::prelude::*;
use tickwire_session::Death;

use crate::authority::NetRules;
use crate::names::entity_id;

#[godot_api(secondary)]
impl NetRules {
    /// Marks this moment on the timeline of the match's recording, with a label of up to 64 bytes, such as `"kill"`,
    /// and the player through whose eyes it is best seen. See [method NetReplay.get_markers].
    #[func]
    fn add_replay_marker(&self, label: String, #[opt(default = 0)] player_id: i64) {
        self.handle.on_server("NetRules.add_replay_marker", |server| {
            server.add_marker(&label, Some(entity_id(player_id)).filter(|id| id.0 != 0));
            Ok(())
        });
    }

    /// A second from now, sends one player the last five seconds as another saw them, for its [NetKillCam] to show.
    /// Nothing happens if the victim is a bot or has left, or if the server's session has no [NetKillCam].
    #[func]
    fn send_kill_cam(&self, victim_id: i64, killer_id: i64) {
        self.handle.on_server("NetRules.send_kill_cam", |server| {
            let death = Death { victim: entity_id(victim_id), killer: entity_id(killer_id) };
            if death.killer.0 == 0 || !death.killer.is_player() {
                return Err(format!("{killer_id} is not the id of a player. With no killer, give the victim's"));
            }
            server.show_death(death);
            Ok(())
        });
    }
}
