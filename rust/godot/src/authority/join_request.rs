//! Someone at the door, as the rules see it.

use godot::prelude::*;
use tickwire_session::Applicant;
use tickwire_wire::{EntityId, Reason, Refusal};

use super::Handle;

/// A request to join, for [method NetRules._authenticate] to answer with [method accept] or [method refuse].
///
/// The answer may come later, such as after an account service has replied. A request that has none after 8 seconds is
/// refused. So is one whose script meets an error before it accepts, so an error lets nobody in.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetJoinRequest {
    /// The id that the player will have.
    #[var(no_set)]
    player_id: i64,
    /// The name that the player chose. Set it before [method accept] to give it another.
    #[var]
    player_name: GString,
    /// The client's [member NetSession.credentials]. Nothing has checked them.
    #[var(no_set)]
    credentials: GString,
    /// What will be its [member NetPlayer.origin].
    #[var(no_set)]
    origin: GString,
    /// What the client's [member NetSession.credentials_callback] was given, if the client really reached this server:
    /// its [member NetSession.server_key], or `steam:ID` on Steam.
    #[var(no_set)]
    server_key: GString,
    handle: Handle,
}

#[godot_api]
impl NetJoinRequest {
    /// Lets the player join. It does nothing once the request has been answered or its sender has gone.
    #[func]
    fn accept(&self) {
        if self.handle.authority().is_some_and(|authority| authority.stepping.runner.has_failed()) {
            return self.refuse_after_error();
        }
        self.handle.on_server("NetJoinRequest.accept", |server| {
            server.admit(self.id(), &self.player_name.to_string());
            Ok(())
        });
    }

    /// Turns the player away, with a reason that it is shown. It does nothing once the request has been answered.
    #[func]
    fn refuse(&self, reason: String) {
        let sentence = if reason.trim().is_empty() { "The server refused this player." } else { &reason };
        let reason = Reason::refused(Refusal::Declined, sentence);
        self.handle.on_server("NetJoinRequest.refuse", |server| {
            if server.is_applicant(self.id()) {
                server.kick(self.id(), reason);
            }
            Ok(())
        });
    }

    /// A check that fails gives null or false, which a script may well take for a yes.
    pub(super) fn refuse_after_error(&self) {
        self.refuse("The server could not check this player.".into());
    }

    fn id(&self) -> EntityId {
        EntityId(self.player_id as u32)
    }

    pub(super) fn create(handle: Handle, applicant: &Applicant) -> Gd<Self> {
        Gd::from_object(Self {
            player_id: applicant.info.id.0.into(),
            player_name: GString::from(&applicant.info.name),
            credentials: GString::from(&applicant.credentials.replace('\0', "")),
            origin: GString::from(&applicant.origin),
            server_key: GString::from(&applicant.server_key),
            handle,
        })
    }
}
