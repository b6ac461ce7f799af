//! Whom the rules send a message to. Leaving the argument out and giving null must mean opposite things.

use godot::meta::GodotImmutable;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use tickwire_session::Server;
use tickwire_wire::Message;

use crate::player::NetPlayer;

/// The parameter's default. The bindings fill a default in as if the script had given it, so it cannot be null.
const EVERYONE: &str = "everyone";

/// A player, null for nobody, or the default. The bindings allow no default for a bare [`Variant`].
#[derive(Clone, Debug)]
pub struct Addressee(Variant);

impl Addressee {
    pub fn everyone() -> Self {
        Self(EVERYONE.to_variant())
    }

    /// That a player has gone is no mistake of the script's, so the message is then dropped quietly.
    pub fn send(&self, server: &mut Server, message: Message) -> Result<(), String> {
        let to = match self.0.try_to::<Option<Gd<NetPlayer>>>() {
            Ok(player) => match player.as_ref().map(NetPlayer::id_of).filter(|&id| server.player(id).is_some()) {
                Some(id) => Some(id),
                None => return Ok(()),
            },
            Err(_) if self.0 == Self::everyone().0 => None,
            Err(_) => return Err("`to` must be a NetPlayer. Leave it out to reach everyone".into()),
        };
        server.send_message(to, message).map_err(|error| error.to_string())
    }
}

// SAFETY: the bindings share only a parameter's default between threads, and that is a string that nothing changes.
#[allow(unsafe_code)]
unsafe impl GodotImmutable for Addressee {}

impl GodotConvert for Addressee {
    type Via = Variant;

    fn godot_shape() -> GodotShape {
        Variant::godot_shape()
    }
}

impl ToGodot for Addressee {
    type Pass = ByValue;

    fn to_godot(&self) -> Variant {
        self.0.clone()
    }
}

impl FromGodot for Addressee {
    fn try_from_godot(to: Variant) -> Result<Self, ConvertError> {
        Ok(Self(to))
    }
}
